//! A child process that ends, with all that it started, when its owner does.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Result, locked, poll};

use crate::system::Cleanup;

/// Only the newest lines of a process's output are kept.
const KEPT_LINES: usize = 5000;
/// A longer line is split.
const LINE_BYTES: u64 = 16 * 1024;
/// The most that [`run`] reads from one pipe.
const OUTPUT_BYTES: u64 = 256 * 1024 * 1024;

/// A running program in a process group of its own. The group is killed on drop, and when we die.
///
/// Errors have the code `DEVICE_UNAVAILABLE`; set another where the program is the app.
#[derive(Debug)]
pub struct Process {
    child: Child,
    cleanup: Option<Cleanup>,
    lines: Lines,
}

impl Process {
    /// Starts `command`, with the pipes that it asks for.
    pub fn spawn(mut command: Command) -> Result<Process> {
        Self::start(&mut command, None, Duration::ZERO)
    }

    /// Like [`Process::spawn`], for a program that closes down when its input ends. If we die, it has `grace` for that
    /// before it is killed. Windows gives it none.
    pub fn spawn_with_grace(mut command: Command, grace: Duration) -> Result<Process> {
        Self::start(&mut command, None, grace)
    }

    /// Starts `command` with no input, and collects what it prints in [`Process::lines`].
    pub fn spawn_collecting(mut command: Command) -> Result<Process> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = Self::spawn(command)?;
        process.collect();
        Ok(process)
    }

    /// Starts `command` so that, after [`Process::release`], it lives as long as the process `owner`.
    pub fn spawn_for(mut command: Command, owner: u32) -> Result<Process> {
        Self::start(&mut command, Some(owner), Duration::ZERO)
    }

    fn start(command: &mut Command, owner: Option<u32>, grace: Duration) -> Result<Process> {
        let (child, cleanup) = Cleanup::spawn(command, owner, grace).map_err(|error| {
            let program = command.get_program().to_string_lossy();
            Error::new(Code::DeviceUnavailable, format!("could not start `{program}`: {error}"))
                .hint("check that it is installed and on the PATH")
        })?;
        Ok(Process { child, cleanup: Some(cleanup), lines: Lines::default() })
    }

    /// Collects, from now on, the lines of whichever of stdout and stderr are piped and not yet taken.
    pub fn collect(&mut self) {
        if let Some(pipe) = self.child.stdout.take() {
            self.lines.read_from(pipe);
        }
        if let Some(pipe) = self.child.stderr.take() {
            self.lines.read_from(pipe);
        }
    }

    /// The collected output.
    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    /// Waits for a collected line that `read` makes something of. `None` if the child ends or the deadline comes first.
    pub fn wait_for_line<T>(&mut self, deadline: Deadline, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut cursor = 0;
        poll(deadline, Duration::from_millis(4), || {
            let found = self.lines.since(&mut cursor).iter().find_map(|line| read(line));
            (found.is_some() || self.try_wait().is_some()).then_some(found)
        })?
    }

    /// The last `count` lines, for an error. If the child has ended, what is still in its pipes is read first.
    pub fn last_words(&mut self, count: usize) -> String {
        // Something that the child started may keep the pipes open.
        let timeout = Deadline::after(Duration::from_secs(1));
        while self.try_wait().is_some() && locked(&self.lines.0).open_pipes > 0 && !timeout.passed() {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.lines.tail(count)
    }

    /// The child, for its pipes.
    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    /// The child's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The id of its process group, which the clean-up process leads.
    #[cfg(unix)]
    pub fn group(&self) -> u32 {
        self.cleanup.as_ref().map_or(self.id(), Cleanup::group)
    }

    /// Whether the process `pid` is the child, or was started by it however indirectly.
    pub fn includes(&self, pid: u32) -> bool {
        self.cleanup.as_ref().is_some_and(|cleanup| cleanup.holds(pid))
    }

    /// How the child ended, if it has.
    pub fn try_wait(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Waits for the child to end, until the deadline.
    pub fn wait(&mut self, deadline: Deadline) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(250);
        loop {
            let status = self.try_wait();
            if status.is_some() || deadline.passed() {
                return status;
            }
            std::thread::sleep(pause.min(deadline.left()));
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    /// Asks the group to end (SIGTERM), and kills what is left when the child has ended or `grace` is over.
    /// Windows has no such request, so there it is killed at once.
    #[cfg_attr(windows, expect(unused_variables))]
    pub fn stop(&mut self, grace: Duration) {
        #[cfg(unix)]
        if let Some(cleanup) = &self.cleanup {
            cleanup.terminate();
            self.wait(Deadline::after(grace));
        }
        self.kill();
    }

    /// Kills the group now.
    pub fn kill(&mut self) {
        if self.cleanup.take().is_some() {
            // The child may have left the group.
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }

    /// Leaves a process from [`Process::spawn_for`] to its owner.
    pub fn release(mut self) {
        if let Some(mut cleanup) = self.cleanup.take() {
            cleanup.release();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The newest lines that a process has printed. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Lines(Arc<Mutex<Kept>>);

#[derive(Debug, Default)]
struct Kept {
    lines: VecDeque<String>,
    dropped: usize,
    open_pipes: usize,
}

impl Lines {
    fn read_from(&self, pipe: impl Read + Send + 'static) {
        let shared = self.clone();
        locked(&self.0).open_pipes += 1;
        std::thread::spawn(move || {
            let mut pipe = BufReader::new(pipe);
            let mut line = Vec::new();
            while pipe.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
                let mut kept = locked(&shared.0);
                kept.lines.push_back(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned());
                if kept.lines.len() > KEPT_LINES {
                    kept.lines.pop_front();
                    kept.dropped += 1;
                }
                line.clear();
            }
            locked(&shared.0).open_pipes -= 1;
        });
    }

    /// The lines after `cursor`, which starts at 0 and is moved past them.
    pub fn since(&self, cursor: &mut usize) -> Vec<String> {
        let kept = locked(&self.0);
        let new = kept.lines.iter().skip(cursor.saturating_sub(kept.dropped)).cloned().collect();
        *cursor = kept.dropped + kept.lines.len();
        new
    }

    /// The last `count` lines, joined.
    pub fn tail(&self, count: usize) -> String {
        let lines = self.since(&mut 0);
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

/// Runs `command` to its end with no input, and returns what it printed, whatever its status.
/// At the deadline it is killed, and the error is `DEADLINE_EXCEEDED`. What it left in its group is killed too.
pub fn run(mut command: Command, deadline: Deadline) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let late = || {
        Error::new(Code::DeadlineExceeded, format!("`{program}` did not finish in time"))
            .hint("run it by hand to see what it waits for")
    };
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = Process::spawn(command)?;
    let (stdout, stderr) = (drain(process.child.stdout.take()), drain(process.child.stderr.take()));
    let status = process.wait(deadline).ok_or_else(late)?;
    drop(process);
    let [stdout, stderr] = [stdout, stderr].map(|pipe| pipe.recv_timeout(deadline.left().max(Duration::from_secs(1))));
    let (stdout, stderr) = (stdout.map_err(|_| late())?, stderr.map_err(|_| late())?);
    if stdout.len().max(stderr.len()) as u64 > OUTPUT_BYTES {
        return Err(Error::new(Code::LimitExceeded, format!("`{program}` printed more than 256 MiB")));
    }
    Ok(Output { status, stdout, stderr })
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(OUTPUT_BYTES + 1).read_to_end(&mut bytes));
        let _ = sender.send(bytes);
    });
    receiver
}
