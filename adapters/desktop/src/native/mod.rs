//! Windows (UI Automation) and macOS (AX), through xa11y. There is only the user's own desktop.
//!
//! This is type-checked for both systems, and has not been run on either.

mod input;
mod session;
mod tree;

use std::sync::mpsc;

use uiproof_core::text::quote;
use uiproof_core::{Adapter, Capability, Code, Deadline, DeviceInfo, Error, Finding, Launch, Lease, Platform, Result};
use uiproof_support::Lock;
use xa11y::AppExt;

use crate::{App, INPUT_LOCK, RunningApp};

/// The user's desktop, which is called `user`.
pub struct Device(());

const NO_ACCESS: &str = if cfg!(windows) {
    "an app at a higher integrity level cannot be read or driven: start it unelevated, or run the tests as administrator"
} else {
    "allow the terminal or editor that runs the tests under System Settings, Privacy & Security, Accessibility \
     (and Screen Recording, for pictures), then restart it"
};

fn translate(error: xa11y::Error) -> Error {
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
struct Worker<S>(mpsc::Sender<Job<S>>);

impl<S: Default + 'static> Worker<S> {
    fn start() -> Worker<S> {
        let (jobs, queue) = mpsc::channel::<Job<S>>();
        std::thread::spawn(move || {
            let mut state = S::default();
            queue.into_iter().for_each(|job| job(&mut state));
        });
        Worker(jobs)
    }

    fn call<T: Send + 'static>(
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

fn listed_apps() -> Result<Vec<(xa11y::App, RunningApp)>> {
    let describe = |app: xa11y::App| {
        let running = RunningApp { name: app.name.clone(), pid: app.pid? };
        Some((app, running))
    };
    Ok(xa11y::App::list().map_err(translate)?.into_iter().filter_map(describe).collect())
}

impl Device {
    /// The apps that can be attached to.
    pub fn apps(&self, deadline: Deadline) -> Result<Vec<RunningApp>> {
        Worker::<()>::start().call(deadline, |()| Ok(listed_apps()?.into_iter().map(|(_, app)| app).collect()))
    }
}

fn describe() -> DeviceInfo {
    DeviceInfo {
        platform: Platform::Desktop,
        name: "user".into(),
        os: std::env::consts::OS.into(),
        driver: if cfg!(windows) { "UI Automation" } else { "AX" }.into(),
        capabilities: vec![Capability::Logs],
        ..DeviceInfo::default()
    }
}

impl Lease for Device {
    type App = App;

    fn devices(_deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Ok(vec![describe()])
    }

    fn doctor(deadline: Deadline) -> Vec<Finding> {
        let (detail, fix) = match Device(()).apps(deadline) {
            Ok(apps) => (format!("{} apps can be attached to", apps.len()), None),
            Err(error) => (error.message.clone(), Some(NO_ACCESS.into())),
        };
        vec![Finding { subject: "the user's desktop".into(), detail, fix }]
    }

    fn lease(wanted: Option<&str>, _deadline: Deadline) -> Result<Device> {
        match wanted.filter(|name| !name.trim().eq_ignore_ascii_case("user")) {
            None => Ok(Device(())),
            Some(name) => {
                Err(Error::new(Code::DeviceUnavailable, format!("there is no desktop called {}", quote(name)))
                    .hint("use `user`; private desktops exist only on Linux"))
            }
        }
    }

    fn open(&self, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        let quiet = app.validate(launch)?;
        if launch.theme.is_some() || launch.locale.is_some() || (cfg!(windows) && launch.time_zone.is_some()) {
            return Err(Error::unsupported("choosing the theme, locale or time zone of the user's own desktop"));
        }
        let mut info = describe();
        if app.attach.is_some() {
            info.capabilities.clear();
        }
        let lease = launch.headed.then(|| Lock::acquire(INPUT_LOCK, deadline)).transpose()?;
        Ok(Box::new(session::Session::new(app.clone(), launch.clone(), quiet, info, lease)))
    }
}
