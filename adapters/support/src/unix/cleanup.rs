//! Ends our children and removes our folders even if this process is killed, with a clean-up process: a waiting shell.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// A shell that leads a process group of its own, and acts when the pipe from us closes.
#[derive(Debug)]
pub(crate) struct Cleanup(Option<Child>);

impl Cleanup {
    /// Runs `script`, with `argument` as `$1`, once we have died, or the process `owner` has.
    fn start(script: &str, argument: &std::ffi::OsStr, owner: Option<u32>) -> io::Result<Self> {
        let wait = owner.map_or("read -r _".to_owned(), |owner| format!("while kill -0 {owner}; do sleep 0.2; done"));
        let mut shell = Command::new("/bin/sh")
            .arg("-c")
            .arg(format!("trap '' HUP INT TERM; echo; {wait}; {script}"))
            .arg("uiproof-cleanup")
            .arg(argument)
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let ready = shell.stdout.take();
        let cleanup = Self(Some(shell));
        // Until its traps are set, a signal to the group would end the clean-up process too.
        ready.map_or(Ok(()), |mut ready| ready.read_exact(&mut [0]))?;
        Ok(cleanup)
    }

    /// Starts `command` in a group that dies `grace` after we do, or after the process `owner` does.
    /// The clean-up process comes first, so that the child is never unguarded.
    pub(crate) fn spawn(command: &mut Command, owner: Option<u32>, grace: Duration) -> io::Result<(Child, Self)> {
        let script = if grace.is_zero() { "kill -s KILL 0" } else { r#"sleep "$1"; kill -s KILL 0"# };
        let cleanup = Self::start(script, grace.as_secs_f32().to_string().as_ref(), owner)?;
        Ok((command.process_group(cleanup.group() as i32).spawn()?, cleanup))
    }

    /// Removes `folder` when we die. It tries again, because a dying browser may still be writing there.
    pub(crate) fn of_folder(folder: &Path, owner: Option<u32>) -> io::Result<Self> {
        // On macOS the browser has two seconds to close by itself.
        let tries = "1 ".repeat(if cfg!(target_os = "macos") { 10 } else { 3 });
        Self::start(&format!(r#"for _ in {tries}; do rm -rf -- "$1"; sleep 0.3; done"#), folder.as_os_str(), owner)
    }

    pub(crate) fn group(&self) -> u32 {
        self.0.as_ref().map_or(0, Child::id)
    }

    /// Whether the process `pid` is in the group.
    #[allow(unsafe_code)]
    pub(crate) fn holds(&self, pid: u32) -> bool {
        // SAFETY: `getpgid` takes no pointers.
        unsafe { libc::getpgid(pid as i32) == self.group() as i32 }
    }

    /// Asks the group to end.
    pub(crate) fn terminate(&self) {
        self.signal(libc::SIGTERM);
    }

    /// Lets the group live on until its owner ends.
    pub(crate) fn release(&mut self) {
        self.0 = None;
    }

    #[allow(unsafe_code)]
    fn signal(&self, signal: i32) {
        if let Some(leader) = &self.0 {
            // SAFETY: `killpg` takes no pointers. The leader is not reaped yet, so the group's id is still ours.
            unsafe { libc::killpg(leader.id() as i32, signal) };
        }
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        if let Some(leader) = &mut self.0 {
            let _ = leader.wait();
        }
    }
}
