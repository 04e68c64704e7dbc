//! The daemon that keeps sessions between commands, and the files by which clients find it.
//!
//! A daemon holds a lock for as long as it lives, and the system frees that lock even when it is killed. So there is
//! never a second daemon, and an address left behind is never trusted: another program may have that port by now.
//! A daemon that is frozen keeps its lock, so a client ends it. `daemon.pid` proves which process that is.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use uiproof_core::{Deadline, Result, poll};
use uiproof_support::{Detached, PidFile};

use crate::agent::{Access, Sessions};
use crate::http::{Server, fresh_token, idle_time, unavailable, write_private};
use crate::terminal::current_folder;

/// How long a daemon without sessions waits for one. It is short, so that the next one has a fresh environment.
const LINGER: Duration = Duration::from_secs(3);
/// How long it keeps serving after deleting its address file, for a client that has just read it.
const GRACE: Duration = Duration::from_secs(1);
const START_TIME: Duration = Duration::from_secs(30);
/// A daemon that cannot be reached for this long is frozen.
pub const FROZEN_AFTER: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(5);

/// The content of `daemon.json`.
#[derive(Serialize, Deserialize)]
pub struct Address {
    version: u32,
    pub pid: u32,
    pub port: u16,
    pub token: String,
}

/// The folder with the daemon's state.
pub struct DaemonFolder(PathBuf);

impl DaemonFolder {
    pub fn find() -> Result<DaemonFolder> {
        let Some(folder) = std::env::var_os("UIPROOF_HOME").filter(|folder| !folder.is_empty()) else {
            return uiproof_support::runtime_folder().map(DaemonFolder);
        };
        let home = DaemonFolder(current_folder()?.join(folder));
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&home.0).map_err(|cause| home.unusable(cause))?;
        Ok(home)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    fn unusable(&self, cause: std::io::Error) -> uiproof_core::Error {
        unavailable(&format!("use {}", self.0.display()), cause).hint("set UIPROOF_HOME to a folder of your own")
    }

    fn append_to(&self, name: &str) -> Result<File> {
        File::options().create(true).append(true).read(true).open(self.file(name)).map_err(|cause| self.unusable(cause))
    }

    fn is_running(&self) -> Result<bool> {
        let lock = self.append_to("daemon.lock")?;
        match lock.try_lock_shared() {
            Ok(()) => {
                _ = std::fs::remove_file(self.file("daemon.json"));
                Ok(false)
            }
            Err(std::fs::TryLockError::WouldBlock) => Ok(true),
            Err(std::fs::TryLockError::Error(cause)) => Err(self.unusable(cause)),
        }
    }

    fn address(&self) -> Option<Address> {
        serde_json::from_slice(&std::fs::read(self.file("daemon.json")).ok()?).ok()
    }

    /// The id of the daemon's process, as the system and not the address file gives it.
    pub fn process(&self) -> Option<u32> {
        PidFile::holder(&self.file("daemon.pid"))
    }

    /// Kills the frozen daemon `pid`, whose browsers and apps end with it. Says whether it is gone, by whoever's doing.
    pub fn end(&self, pid: u32) -> bool {
        PidFile::kill_holder(&self.file("daemon.pid"), pid);
        // A dying process gives up its claim before its lock, and until then its address would be trusted.
        let is_gone = || self.process().map_or_else(|| matches!(self.is_running(), Ok(false)), |now| now != pid);
        poll(Deadline::after(FROZEN_AFTER), POLL, || is_gone().then_some(())).is_some()
    }

    /// The address of the running daemon. If there is none, one is started when `start` says so.
    pub fn daemon(&self, start: bool) -> Result<Option<Address>> {
        let deadline = Deadline::after(START_TIME);
        let mut started: Option<Detached> = None;
        let mut without_address = (None, Instant::now());
        while !deadline.passed() {
            if self.is_running()? {
                if let Some(address) = self.address() {
                    return Ok(Some(address));
                }
                // It is starting or ending, unless it froze while doing so.
                match (self.process(), without_address) {
                    (now, (before, _)) if now != before => without_address = (now, Instant::now()),
                    (Some(pid), (_, since)) if since.elapsed() > FROZEN_AFTER => _ = self.end(pid),
                    _ => {}
                }
            } else if !start {
                return Ok(None);
            } else {
                match started.as_mut().map(Detached::try_wait) {
                    Some(None) => {}
                    Some(Some(status)) if !status.success() => break,
                    _ => started = Some(self.start()?),
                }
            }
            std::thread::sleep(POLL);
        }
        Err(unavailable("reach the daemon", "it did not start")
            .hint(format!("see {}", self.file("daemon.log").display())))
    }

    fn start(&self) -> Result<Detached> {
        idle_time()?;
        let failed = |cause| unavailable("start the daemon", cause);
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        command.arg("daemon").env("UIPROOF_HOME", &self.0).current_dir(&self.0);
        if let Some(evidence) = std::env::var_os("UIPROOF_EVIDENCE").filter(|folder| !folder.is_empty()) {
            command.env("UIPROOF_EVIDENCE", current_folder()?.join(evidence));
        }
        Detached::spawn(command, self.append_to("daemon.log")?).map_err(failed)
    }

    /// Runs the daemon in this process until it is idle. Returns at once if another daemon is running.
    pub fn run_daemon(&self) -> Result<()> {
        let lock = self.append_to("daemon.lock")?;
        let deadline = Deadline::after(GRACE);
        // Clients hold the lock for a moment when they look for a daemon.
        while lock.try_lock().is_err() {
            if deadline.passed() || self.address().is_some() && self.is_running()? {
                return Ok(());
            }
            std::thread::sleep(POLL);
        }
        let _claim = PidFile::claim(&self.file("daemon.pid")).map_err(|cause| self.unusable(cause))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(|cause| unavailable("listen", cause))?;
        let port = listener.local_addr().map_err(|cause| unavailable("listen", cause))?.port();
        let (file, token) = (self.file("daemon.json"), fresh_token()?);
        let address = Address { version: 1, pid: std::process::id(), port, token: token.clone() };
        let address = serde_json::to_string(&address).map_err(|cause| unavailable("write the address", cause))?;
        write_private(&file, &address)?;
        let sessions = Sessions::new(Access::Machine, self.0.clone()).numbering_in(self.file("frames"));
        let mut used = Instant::now();
        let served = Server { sessions, token, public_names: None }.run(listener, |unused| {
            if !unused {
                used = Instant::now();
                // With its folder gone, no client can ever find this daemon again.
                return file.exists() || write_private(&file, &address).is_ok();
            }
            if used.elapsed() < LINGER {
                return true;
            }
            if std::fs::remove_file(&file).is_ok() {
                used = Instant::now() - LINGER;
            }
            used.elapsed() < LINGER + GRACE
        });
        _ = std::fs::remove_file(&file);
        served
    }
}
