//! What only a simulator can do: wipe an app's data, follow its log, record the screen.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use uiproof_core::text::printable;
use uiproof_core::{Code, Deadline, Error, Event, LogLine, Result};
use uiproof_support::{Process, Scratch, run};

use super::xcrun::Xcrun;

fn container(xcrun: &Xcrun, udid: &str, bundle: &str, which: &str, deadline: Deadline) -> Result<PathBuf> {
    Ok(xcrun.run(&["simctl", "get_app_container", udid, bundle, which], Code::AppUnavailable, deadline)?.trim().into())
}

/// Empties the folders of the app's data container. The keychain is not part of it.
pub(crate) fn clear_data(xcrun: &Xcrun, udid: &str, bundle: &str, deadline: Deadline) -> Result<()> {
    let data = container(xcrun, udid, bundle, "data", deadline)?;
    let failed = |cause: String| {
        Error::new(Code::AppUnavailable, printable(&format!("cannot clear {}: {cause}", data.display())))
            .hint("reinstall the app")
    };
    // Nothing is deleted unless the path is plainly one app's container in this simulator.
    let apps = Path::new(udid).join("data/Containers/Data/Application");
    let plain = data.is_absolute() && data.components().all(|part| part != Component::ParentDir);
    if !plain || !data.parent().is_some_and(|parent| parent.ends_with(apps)) {
        return Err(failed("it is not an app's data container".into()));
    }
    let empty = |folder: PathBuf| {
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::create_dir(folder)
    };
    let folders = ["Documents", "Library", "Library/Caches", "Library/Preferences", "tmp"];
    folders.into_iter().try_for_each(|name| empty(data.join(name))).map_err(|cause| failed(cause.to_string()))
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
