//! What only a simulator can do: wipe an app's data, approve a link, push, follow its log, record the screen.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use uiproof_core::address::scheme;
use uiproof_core::text::printable;
use uiproof_core::{Code, Deadline, Error, Event, LogLine, Result};
use uiproof_support::{Process, Scratch, run};

use super::xcrun::{Xcrun, finish};

const REINSTALL_TIME: Duration = Duration::from_secs(60);

fn container(xcrun: &Xcrun, udid: &str, bundle: &str, which: &str, deadline: Deadline) -> Result<PathBuf> {
    Ok(xcrun.run(&["simctl", "get_app_container", udid, bundle, which], Code::AppUnavailable, deadline)?.trim().into())
}

/// Installs the app anew from a copy of itself. Deleting its files would leave its UserDefaults in the cache of
/// `cfprefsd`. The keychain stays, and permissions go.
pub(crate) fn clear_data(xcrun: &Xcrun, udid: &str, bundle: &str, deadline: Deadline) -> Result<()> {
    let (app, scratch) = (container(xcrun, udid, bundle, "app", deadline)?, Scratch::new()?);
    let copy = scratch.path().join(app.file_name().unwrap_or_default());
    let mut copying = Command::new("cp");
    copying.args(["-Rp", "--"]).arg(&app).arg(&copy);
    let copied = run(copying, deadline)?;
    if !copied.status.success() {
        let message = format!("cannot copy {}: {}", app.display(), String::from_utf8_lossy(&copied.stderr).trim());
        return Err(Error::new(Code::AppUnavailable, printable(&message)).hint("free some space on the disk"));
    }
    let removed = xcrun.run(&["simctl", "uninstall", udid, bundle], Code::AppUnavailable, deadline);
    removed.map_err(|error| error.hint("an app that comes with iOS cannot be cleared"))?;
    let mut installing = xcrun.command(&["simctl", "install", udid]);
    installing.arg(copy);
    // The app is gone by now, so this gets its time even past the deadline.
    let installed = finish(installing, Code::AppUnavailable, Deadline::after(deadline.left().max(REINSTALL_TIME)));
    installed.map(drop).map_err(|error| error.hint("the app was removed to clear its data: install it again"))
}

/// Stores the answer to `Open in …?`, which a simulator otherwise asks before the first link of each scheme.
pub(crate) fn approve_scheme(xcrun: &Xcrun, udid: &str, bundle: &str, link: &str, deadline: Deadline) {
    let Some(scheme) = scheme(link).filter(|scheme| scheme != "http" && scheme != "https") else { return };
    let key = format!("com.apple.CoreSimulator.CoreSimulatorBridge-->{scheme}");
    let store = "com.apple.launchservices.schemeapproval";
    // The store is not documented. Without it the link still opens, behind a dialog that the tree shows.
    let words = ["simctl", "spawn", udid, "defaults", "write", store, &key, "-string", bundle];
    let _ = xcrun.run(&words, Code::Unsupported, deadline);
}

/// Delivers a push notification, whose payload `simctl` takes as a file.
pub(crate) fn push(xcrun: &Xcrun, udid: &str, bundle: &str, payload: &str, deadline: Deadline) -> Result<()> {
    let scratch = Scratch::new()?;
    let file = scratch.path().join("payload.apns");
    std::fs::write(&file, payload).map_err(|cause| {
        Error::new(Code::DeviceUnavailable, format!("cannot write {}: {cause}", file.display())).hint("check TMPDIR")
    })?;
    let mut command = xcrun.command(&["simctl", "push", udid, bundle]);
    command.arg(file);
    finish(command, Code::InvalidArgs, deadline).map(drop)
}

/// The app's log, as it is written.
pub(crate) struct Log {
    process: Process,
    cursor: usize,
}

impl Log {
    /// Starts following, and waits for the stream to open.
    pub fn start(xcrun: &Xcrun, udid: &str, bundle: &str, deadline: Deadline) -> Result<Log> {
        let app = container(xcrun, udid, bundle, "app", deadline)?;
        let name = app.file_name().unwrap_or_default().to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        // The sender leaves out what the system's own frameworks log from within the app.
        let predicate = format!("senderImagePath CONTAINS \"/{name}/\"");
        let words = [
            "simctl",
            "spawn",
            udid,
            "log",
            "stream",
            "--style",
            "ndjson",
            "--level",
            "debug",
            "--predicate",
            &predicate,
        ];
        let mut process = Process::spawn_collecting(xcrun.command(&words))?;
        // It first prints the filter that it uses.
        process.wait_for_line(deadline.capped(Duration::from_secs(5)), |line| (!line.is_empty()).then_some(()));
        Ok(Log { process, cursor: 0 })
    }

    pub fn read(&mut self) -> Result<Vec<Event>> {
        if self.process.try_wait().is_some() {
            let message = format!("the simulator's log has ended: {}", printable(&self.process.last_words(2)));
            return Err(Error::new(Code::ConnectionLost, message).hint("check that the simulator is still booted"));
        }
        let event = |line: String| {
            let entry: serde_json::Value = serde_json::from_str(&line).ok()?;
            let level = match entry["messageType"].as_str()? {
                "Debug" => "debug",
                "Error" | "Fault" => "error",
                _ => "info",
            };
            Some(Event::Log(LogLine {
                source: "oslog".into(),
                level: level.into(),
                text: entry["eventMessage"].as_str()?.into(),
            }))
        };
        Ok(self.process.lines().since(&mut self.cursor).into_iter().filter_map(event).collect())
    }
}

/// A screen recording under way.
pub(crate) struct Recording {
    process: Process,
    scratch: Scratch,
}

impl Recording {
    pub fn start(xcrun: &Xcrun, udid: &str, deadline: Deadline) -> Result<Recording> {
        let scratch = Scratch::new()?;
        let mut command = xcrun.command(&["simctl", "io", udid, "recordVideo", "--codec=h264"]);
        command.arg(scratch.path().join("screen.mp4"));
        let mut process = Process::spawn_collecting(command)?;
        let started = process.wait_for_line(deadline, |line| line.contains("Recording started").then_some(()));
        started.ok_or_else(|| unwritten(process.last_words(3)))?;
        Ok(Recording { process, scratch })
    }

    /// Only on SIGINT does the recorder finish its file.
    fn interrupt(&mut self, deadline: Deadline) -> Result<()> {
        if self.process.try_wait().is_none() {
            let mut interrupt = Command::new("sh");
            interrupt.args(["-c", &format!("kill -INT {}", self.process.id())]);
            run(interrupt, deadline)?;
        }
        let ended_well = self.process.wait(deadline).is_some_and(|status| status.success());
        if ended_well { Ok(()) } else { Err(unwritten(self.process.last_words(3))) }
    }

    pub fn discard(mut self, deadline: Deadline) {
        let _ = self.interrupt(deadline);
    }

    pub fn stop(mut self, to: &Path, deadline: Deadline) -> Result<()> {
        self.interrupt(deadline)?;
        let copied = std::fs::copy(self.scratch.path().join("screen.mp4"), to);
        copied.map(drop).map_err(|cause| unwritten(format!("{}: {cause}", to.display())))
    }
}

fn unwritten(cause: String) -> Error {
    Error::new(Code::EvidenceNotWritten, format!("the screen was not recorded: {}", printable(&cause)))
        .hint("stop any other recording of this simulator")
}
