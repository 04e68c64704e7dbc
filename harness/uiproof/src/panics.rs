//! Turns a panic into an error with a source line.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::{Cell, RefCell};
use std::sync::Once;

use uiproof_core::{Code, Error, Source};

thread_local! {
    static LAST: RefCell<Option<(String, Option<Source>)>> = const { RefCell::new(None) };
    /// A contract's thread prints no panic itself: the text may hold a secret, and the runner reports it anyway.
    static QUIET: Cell<bool> = const { Cell::new(false) };
}

/// Installs a panic hook that notes each thread's latest panic, and keeps secrets out of what is printed for it.
pub(crate) fn install_hook() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let mut message = payload_text(panic.payload());
            let quiet = QUIET.get();
            if let Some(trace) =
                quiet.then(Backtrace::capture).filter(|trace| trace.status() == BacktraceStatus::Captured)
            {
                message += &own_frames(&trace.to_string());
            }
            let source = panic.location().map(Source::from);
            let _ = LAST.try_with(|last| last.replace(Some((message.clone(), source.clone()))));
            if quiet {
                return;
            }
            match uiproof_host::redact(&message) {
                redacted if redacted == message => earlier(panic),
                // The earlier hook would print the payload, which cannot be changed.
                redacted => {
                    let at = source.map(|source| format!(" at {source}")).unwrap_or_default();
                    let thread = std::thread::current();
                    eprintln!("\nthread '{}' panicked{at}:\n{redacted}", thread.name().unwrap_or("<unnamed>"));
                }
            }
        }));
    });
}

pub(crate) fn silence_this_thread() {
    install_hook();
    QUIET.set(true);
}

/// This thread's latest panic.
pub(crate) fn last_panic() -> (Error, Option<Source>) {
    let (message, source) = LAST.take().unwrap_or_else(|| ("another session failed".to_owned(), None));
    (Error::new(Code::Panic, format!("panicked: {message}")), source)
}

/// The error for a caught panic. It has no line if it came from another thread, or if another hook replaced ours.
pub(crate) fn caught(payload: &(dyn std::any::Any + Send)) -> (Error, Option<Source>) {
    let message = payload_text(payload);
    let noted = LAST.take().filter(|(noted, _)| noted.starts_with(&message));
    LAST.set(noted.or(Some((message, None))));
    last_panic()
}

/// The places in a backtrace that lie in the user's code.
fn own_frames(trace: &str) -> String {
    let lines: Vec<&str> = trace.lines().map(str::trim).collect();
    let frames = lines.windows(2).filter_map(|pair| Some((pair[0], pair[1].strip_prefix("at ")?)));
    // The C library's frames are in no Rust file, and those of dependencies are in Cargo's folders.
    let is_foreign = |place: &str| {
        let place = place.replace('\\', "/");
        !place.contains(".rs:") || ["/rustc/", "/rustlib/", "/registry/src/"].iter().any(|part| place.contains(part))
    };
    let own = frames.filter(|(function, place)| !is_foreign(place) && !function.contains("uiproof::"));
    own.map(|(_, place)| format!("\n  at {place}")).collect()
}

fn payload_text(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("with a value that is not text").to_owned()
}
