//! Calling the system's accessibility API with a deadline, and translating its errors.

use std::sync::mpsc;

use uiproof_core::{Code, Deadline, Error, Result};
use xa11y::AppExt;

use crate::RunningApp;

pub(super) const NO_ACCESS: &str = if cfg!(windows) {
    "an app at a higher integrity level cannot be read or driven: start it unelevated, or run the tests as administrator"
} else {
    "allow the terminal or editor that runs the tests under System Settings, Privacy & Security, Accessibility \
     (and Screen Recording, for pictures), then restart it"
};

pub(super) fn translate(error: xa11y::Error) -> Error {
    use xa11y::Error::*;
    /// `E_ACCESSDENIED`.
    const ACCESS_DENIED: u32 = 0x8007_0005;
    let (code, hint) = match &error {
        PermissionDenied { .. } => (Code::DeviceUnavailable, NO_ACCESS),
        Platform { code, .. } if *code as u32 == ACCESS_DENIED => (Code::DeviceUnavailable, NO_ACCESS),
        AccessibilityNotEnabled { .. } => (Code::EmptySnapshot, "turn on the app's accessibility support"),
        ActionNotSupported { .. } | TextValueNotSupported => {
            (Code::Unsupported, "allow the real pointer and keys with `UIPROOF_HEADED=1` or `--headed`")
        }
        Unsupported { .. } | NoElementBounds => (Code::Unsupported, ""),
        Timeout { .. } => (Code::DeadlineExceeded, "the app may be busy or hung"),
        _ => (Code::ConnectionLost, ""),
    };
    Error::new(code, error.to_string()).hint(hint)
}

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// A thread that makes every call to the system, because those have no deadline of their own.
pub(super) struct Worker<S>(mpsc::Sender<Job<S>>);

impl<S: Default + 'static> Worker<S> {
    pub fn start() -> Worker<S> {
        let (jobs, queue) = mpsc::channel::<Job<S>>();
        std::thread::spawn(move || {
            let mut state = S::default();
            queue.into_iter().for_each(|job| job(&mut state));
        });
        Worker(jobs)
    }

    pub fn call<T: Send + 'static>(
        &self,
        deadline: Deadline,
        job: impl FnOnce(&mut S) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, answer) = mpsc::channel();
        // A job that waited behind a stuck one must not send its input late.
        let job = move |state: &mut S| {
            if !deadline.passed() {
                done.send(job(state)).ok();
            }
        };
        self.0.send(Box::new(job)).map_err(|_| Error::new(Code::ConnectionLost, "the accessibility thread ended"))?;
        answer.recv_timeout(deadline.left()).unwrap_or_else(|_| {
            Err(Error::new(Code::DeadlineExceeded, "the app gave no answer in time").hint("it may be busy or hung"))
        })
    }
}

pub(super) fn listed_apps() -> Result<Vec<(xa11y::App, RunningApp)>> {
    let describe = |app: xa11y::App| {
        let running = RunningApp { name: app.name.clone(), pid: app.pid? };
        Some((app, running))
    };
    Ok(xa11y::App::list().map_err(translate)?.into_iter().filter_map(describe).collect())
}
