//! What Linux and macOS do in their own way. `windows` has the same items.

mod cleanup;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

pub(crate) use cleanup::Cleanup;
use uiproof_core::Deadline;

/// A process that outlives us, and holds none of our pipes.
#[derive(Debug)]
pub struct Detached(Child);

impl Detached {
    /// Starts `command` with no input or output, and with `log` as its standard error.
    pub fn spawn(mut command: Command, log: File) -> io::Result<Detached> {
        // Its own group keeps it from the signals that end us.
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().map(Detached)
    }

    /// How it ended, if it has.
    pub fn try_wait(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().ok().flatten()
    }
}

/// The id of a process's parent, and a text that holds the name of its program.
pub fn parent_and_name(pid: u32) -> Option<(u32, String)> {
    if let Ok(stat) = std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        let (name, rest) = stat.rsplit_once(')')?;
        return Some((rest.split_whitespace().nth(1)?.parse().ok()?, name.to_owned()));
    }
    let mut ps = Command::new("ps");
    ps.args(["-o", "ppid=", "-o", "comm=", "-p", &pid.to_string()]);
    let line = String::from_utf8(crate::run(ps, Deadline::after(Duration::from_secs(10))).ok()?.stdout).ok()?;
    let (parent, name) = line.trim().split_once(' ')?;
    Some((parent.parse().ok()?, name.to_owned()))
}

/// Takes (`F_SETLK`) or asks about (`F_GETLK`) a lock on the whole file. Unlike `flock`'s, such a lock belongs to one process.
#[allow(unsafe_code)]
fn record_lock(file: &File, request: i32) -> io::Result<libc::flock> {
    // SAFETY: `flock` is a struct of integers, and with zeroes it covers the file from its start to its end.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as _;
    // SAFETY: the descriptor is open, and both requests take a pointer to a `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), request, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}

pub(crate) fn claim(path: &Path) -> io::Result<File> {
    let file = File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(path)?;
    record_lock(&file, libc::F_SETLK).map(|_| file)
}

pub(crate) fn holder(path: &Path) -> Option<u32> {
    let file = File::options().append(true).custom_flags(libc::O_NOFOLLOW).open(path).ok()?;
    let lock = record_lock(&file, libc::F_GETLK).ok()?;
    // A holder in another container or on another machine has no positive id.
    (lock.l_type != libc::F_UNLCK as libc::c_short && lock.l_pid > 0).then_some(lock.l_pid as u32)
}

#[allow(unsafe_code)]
pub(crate) fn kill_holder(path: &Path, pid: u32) -> bool {
    // SAFETY: `kill` takes no pointers, and a holder's id is positive, so it names one process.
    holder(path) == Some(pid) && unsafe { libc::kill(pid as i32, libc::SIGKILL) } == 0
}
