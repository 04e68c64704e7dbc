//! Ends our children and removes our folders even if this process is killed.
//!
//! Both rest on a handle that Windows closes when we die. Children are in a Job object, which then ends them. A folder has
//! a clean-up process: a `cmd` that waits for the end of a pipe. To leave either to another process, that is given the handle too.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr::null;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, HANDLE_FLAG_INHERIT, SetHandleInformation,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess, OpenThread, PROCESS_DUP_HANDLE,
    PROCESS_QUERY_INFORMATION, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::detached::{Detached, nowhere};
use super::{checked, open_process, owned, system_snapshot};

/// How often, a second apart, the clean-up process tries to remove a folder. A dying browser still has files open there.
const TRIES: usize = 8;

/// The handle whose closing starts the clean-up.
#[derive(Debug)]
pub(crate) struct Cleanup {
    handle: OwnedHandle,
    /// It is a Job object that no other process is to keep alive.
    is_our_job: bool,
}

impl Cleanup {
    /// Starts `command` in a Job object that ends with us, or with the process `owner`.
    pub(crate) fn spawn(command: &mut Command, owner: Option<u32>, _grace: Duration) -> io::Result<(Child, Self)> {
        let job = Self { handle: new_job()?, is_our_job: true };
        // Until it is in the job it must not run, or what it starts would be outside.
        let flags = CREATE_SUSPENDED | CREATE_NO_WINDOW;
        let mut child = match owner {
            None => command.creation_flags(flags).spawn()?,
            Some(owner) => {
                job.share_with(owner)?;
                keep_standard_handles();
                // nextest ends the job of a test that takes too long.
                let outside = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
                outside.or_else(|_| command.creation_flags(flags).spawn())?
            }
        };
        // SAFETY: both handles are open.
        let assigned = checked(unsafe { AssignProcessToJobObject(job.handle.as_raw_handle(), child.as_raw_handle()) });
        assigned.and_then(|()| resume(child.id())).inspect_err(|_| drop(child.kill()))?;
        Ok((child, job))
    }

    /// Removes `folder` when we die, or when the process `owner` does.
    pub(crate) fn of_folder(folder: &Path, owner: Option<u32>) -> io::Result<Self> {
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into())).join("System32");
        // The path is in a variable, so that `cmd` takes none of its characters for its own.
        // `ping` is the one pause that needs no console.
        let once = r#" & rd /s /q "%UIPROOF_FOLDER%" & (if exist "%UIPROOF_FOLDER%" ping -n 2 127.0.0.1)"#;
        let mut command = Command::new(system.join("cmd.exe"));
        command.arg(format!(r#"/D /V:OFF /S /C "set /p line={}""#, once.repeat(TRIES)));
        command.env("UIPROOF_FOLDER", folder).current_dir(system);
        let (reader, writer) = io::pipe()?;
        let cleanup = Self { handle: writer.into(), is_our_job: false };
        owner.map_or(Ok(()), |owner| cleanup.share_with(owner))?;
        Detached::with_handles(&command, [reader.into(), nowhere()?, nowhere()?]).map(|_| cleanup)
    }

    /// Gives the process `owner` a copy of the handle, which stays open until that process ends.
    fn share_with(&self, owner: u32) -> io::Result<()> {
        let (owner, mut copy) = (open_process(owner, PROCESS_DUP_HANDLE)?, std::ptr::null_mut());
        let (ours, owner) = (self.handle.as_raw_handle(), owner.as_raw_handle());
        // SAFETY: the handles are open. The copy belongs to the other process, and is not used here.
        checked(unsafe { DuplicateHandle(GetCurrentProcess(), ours, owner, &mut copy, 0, 0, DUPLICATE_SAME_ACCESS) })
    }

    /// Whether the process `pid` is in the job.
    pub(crate) fn holds(&self, pid: u32) -> bool {
        let (Ok(process), mut is_inside) = (open_process(pid, PROCESS_QUERY_INFORMATION), 0) else { return false };
        // SAFETY: both handles are open.
        unsafe { IsProcessInJob(process.as_raw_handle(), self.handle.as_raw_handle(), &mut is_inside) };
        is_inside != 0
    }

    /// Lets the job live on until its owner ends.
    pub(crate) fn release(&mut self) {
        self.is_our_job = false;
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        if self.is_our_job {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(self.handle.as_raw_handle(), 1) };
        }
    }
}

/// A Job object whose processes are ended when its last handle closes. None of them may leave it.
fn new_job() -> io::Result<OwnedHandle> {
    // SAFETY: both pointers may be null, and the call gives a new handle.
    let job = unsafe { owned(CreateJobObjectW(null(), null())) }?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is open, and `limits` is of that kind and size.
    checked(unsafe { SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size) })?;
    Ok(job)
}

/// Lets a process run that was created suspended. `Child` does not give out the handle of its thread.
fn resume(pid: u32) -> io::Result<()> {
    let threads = system_snapshot(TH32CS_SNAPTHREAD)?;
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the handle is open, and `entry` has its size in it.
    checked(unsafe { Thread32First(threads.as_raw_handle(), &mut entry) })?;
    while entry.th32OwnerProcessID != pid {
        // SAFETY: as above.
        checked(unsafe { Thread32Next(threads.as_raw_handle(), &mut entry) })?;
    }
    // SAFETY: the call takes no pointers, and gives a new handle.
    let thread = unsafe { owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID)) }?;
    // SAFETY: the handle is open.
    checked((unsafe { ResumeThread(thread.as_raw_handle()) } != u32::MAX).into())
}

/// Keeps our output from children that are not given it, so that it ends when we do.
fn keep_standard_handles() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only changes a flag, and fails for a handle that is missing.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
