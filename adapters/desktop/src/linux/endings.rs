//! How the processes ended that a launcher started. They are not our children, and the launcher may go on after a crash.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Result};

use super::display::wait_for;
use crate::process::ending;

/// A process leaves the accessibility bus a little before it ends.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
/// A launcher ends a process on purpose with these, as it does a splash screen.
const ASKED_TO_END: [i32; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

struct Watched {
    pid: u32,
    /// It keeps the exit status after the parent has collected it, from Linux 6.15 on.
    pidfd: Option<OwnedFd>,
    is_on_bus: bool,
}

/// The processes that have shown a window.
#[derive(Default)]
pub(super) struct Endings {
    watched: Vec<Watched>,
    /// The first ending that was not a good one. It stands until the app is launched again.
    bad: Option<Error>,
}

impl Endings {
    /// Watches the processes that show a window now. An error if an earlier one has not ended well.
    pub fn check(&mut self, showing: &[u32], on_bus: impl Fn(u32) -> bool, deadline: Deadline) -> Result<()> {
        for mut process in std::mem::take(&mut self.watched) {
            if std::mem::replace(&mut process.is_on_bus, on_bus(process.pid)) && !process.is_on_bus {
                wait_for(deadline.capped(EXIT_TIMEOUT), || Ok(process.status().is_some()))?;
            }
            match process.status() {
                Some(status) => self.bad = self.bad.take().or_else(|| error_for(status)),
                None => self.watched.push(process),
            }
        }
        for &pid in showing {
            if self.watched.iter().all(|process| process.pid != pid) {
                self.watched.push(Watched { pid, pidfd: open_pidfd(pid), is_on_bus: true });
            }
        }
        self.bad.clone().map_or(Ok(()), Err)
    }
}

impl Watched {
    /// `None` while it runs, and `Some(None)` if it has ended and the system does not say how.
    fn status(&self) -> Option<Option<ExitStatus>> {
        let Ok(stat) = std::fs::read_to_string(format!("/proc/{}/stat", self.pid)) else {
            return Some(self.pidfd.as_ref().and_then(collected_status));
        };
        // After the name come the state and, 49 fields on, the status of a process that nobody has collected.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        fields.next().filter(|state| *state == "Z")?;
        Some(fields.nth(48).and_then(|status| status.parse().ok()).map(ExitStatus::from_raw))
    }
}

fn error_for(status: Option<ExitStatus>) -> Option<Error> {
    let Some(status) = status else {
        return Some(
            Error::new(Code::AppUnavailable, "a process of the app has ended, and the system does not say how")
                .hint("that needs Linux 6.15; have `run` start the program itself, or `exec` it in the launcher"),
        );
    };
    let code = match status.signal() {
        Some(signal) if ASKED_TO_END.contains(&signal) => return None,
        Some(_) => Code::AppCrashed,
        None if status.success() => return None,
        // It may be an answer to the launcher, as well as an error.
        None => Code::AppUnavailable,
    };
    Some(Error::new(code, format!("a process of the app {}", ending(status))).hint("the evidence has its last output"))
}

#[allow(unsafe_code)]
fn open_pidfd(pid: u32) -> Option<OwnedFd> {
    // SAFETY: the call takes two numbers and touches no memory.
    let fd = unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) };
    // SAFETY: a result that is not negative is a new descriptor, which nothing else owns.
    (fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd as i32) })
}

#[allow(unsafe_code)]
fn collected_status(pidfd: &OwnedFd) -> Option<ExitStatus> {
    // SAFETY: the struct holds only integers, for which zero is valid.
    let mut info: libc::pidfd_info = unsafe { std::mem::zeroed() };
    let wanted = u64::from(libc::PIDFD_INFO_EXIT);
    info.mask = wanted;
    // SAFETY: the descriptor is open, and the request writes at most one `pidfd_info`.
    let has_answered = unsafe { libc::ioctl(pidfd.as_raw_fd(), libc::PIDFD_GET_INFO, &mut info) } == 0;
    (has_answered && info.mask & wanted != 0).then(|| ExitStatus::from_raw(info.exit_code))
}
