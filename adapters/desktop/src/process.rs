//! The process of an app that we started: its output, and how it ended.

use std::process::{Command, ExitStatus};

use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Event, LogLine, Result};
use uiproof_support::Process;

pub(crate) struct AppProcess {
    pub process: Process,
    cursor: usize,
    crash_reported: bool,
}

impl AppProcess {
    pub fn start(command: Command) -> Result<AppProcess> {
        let process = Process::spawn_collecting(command).map_err(|mut error| {
            error.code = Code::AppUnavailable;
            error
        })?;
        Ok(AppProcess { process, cursor: 0, crash_reported: false })
    }

    /// New output, and a crash once.
    pub fn events(&mut self) -> Vec<Event> {
        let crash = if self.crash_reported { None } else { self.crash() };
        self.crash_reported |= crash.is_some();
        let lines = self.process.lines().since(&mut self.cursor).into_iter();
        let logs = lines.map(|text| Event::Log(LogLine { source: "output".into(), level: level(&text).into(), text }));
        logs.chain(crash.map(Event::Crash)).collect()
    }

    /// How the app ended, if it ended badly.
    pub fn crash(&mut self) -> Option<String> {
        let status = self.process.try_wait().filter(|status| !status.success())?;
        Some(format!("the app {}{}", ending(status), self.output_suffix()))
    }

    /// The error for an app that ended badly before it showed anything. Only a signal proves a crash:
    /// a status may as well come from the shell or the build.
    pub fn failed_to_start(&mut self) -> Option<Error> {
        let status = self.process.try_wait().filter(|status| !status.success())?;
        self.crash_reported = true;
        let code = if signal(status).is_some() { Code::AppCrashed } else { Code::AppUnavailable };
        let message = format!("the app {} before it showed a window{}", ending(status), self.output_suffix());
        Some(Error::new(code, message).hint("try the `run` command in a terminal"))
    }

    pub fn output_suffix(&mut self) -> String {
        match self.process.last_words(3) {
            tail if tail.trim().is_empty() => String::new(),
            tail => format!("; its last output: {}", printable(&tail.trim().replace('\n', " | "))),
        }
    }
}

fn level(line: &str) -> &'static str {
    let has = |words: &[&str]| words.iter().any(|word| line.contains(word));
    match () {
        () if has(&["CRITICAL", "ERROR", "panicked at"]) => "error",
        () if has(&["WARN"]) => "warning",
        () => "info",
    }
}

#[cfg(unix)]
fn signal(status: ExitStatus) -> Option<i32> {
    // A shell between us and the app reports a signal as 128 more than its number.
    let through_shell = status.code().filter(|code| (129..160).contains(code)).map(|code| code - 128);
    std::os::unix::process::ExitStatusExt::signal(&status).or(through_shell)
}

#[cfg(windows)]
fn signal(status: ExitStatus) -> Option<i32> {
    // An unhandled exception becomes the exit code, with its top bit set.
    status.code().filter(|code| *code < 0)
}

pub(crate) fn ending(status: ExitStatus) -> String {
    match signal(status) {
        Some(exception) if cfg!(windows) => format!("was ended by exception {exception:#x}"),
        Some(6) => "aborted (signal 6)".into(),
        Some(11) => "had a segmentation fault (signal 11)".into(),
        Some(signal) => format!("was ended by signal {signal}"),
        None => format!("exited with status {}", status.code().unwrap_or(-1)),
    }
}
