//! What Windows does in its own way. `unix` has the same items.
#![allow(unsafe_code, reason = "the standard library has no Job objects, handle lists or handles to other processes")]

mod cleanup;
mod detached;

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;

pub(crate) use cleanup::Cleanup;
pub use detached::Detached;
use windows_sys::Win32::Foundation::{ERROR_INVALID_PARAMETER, FILETIME, HANDLE, INVALID_HANDLE_VALUE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE,
    TerminateProcess, WaitForSingleObject,
};

/// The result of a call that gives zero when it fails.
fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The result of a call that makes a handle.
///
/// # Safety
/// `handle` must be null, `INVALID_HANDLE_VALUE`, or open and nobody else's to close.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// A handle that can ask about a process, and has the rights in `more`. While it is open, the id is not used again.
fn open_process(pid: u32, more: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes no pointers, and gives a new handle.
    unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE | more, 0, pid)) }
}

/// A list of the system's processes or threads.
fn system_snapshot(of: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes no pointers, and gives a new handle.
    unsafe { owned(CreateToolhelp32Snapshot(of, 0)) }
}

fn has_exited(process: &OwnedHandle) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_OBJECT_0 }
}

/// Whether it is certain that no running process has this id.
pub(crate) fn has_ended(pid: u32) -> bool {
    open_process(pid, 0)
        .map_or_else(|error| error.raw_os_error() == Some(ERROR_INVALID_PARAMETER as i32), |it| has_exited(&it))
}

/// The id of a process's parent, and a text that holds the name of its program.
pub fn parent_and_name(pid: u32) -> Option<(u32, String)> {
    let processes = system_snapshot(TH32CS_SNAPPROCESS).ok()?;
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the handle is open, and `entry` has its size in it.
    checked(unsafe { Process32FirstW(processes.as_raw_handle(), &mut entry) }).ok()?;
    while entry.th32ProcessID != pid {
        // SAFETY: as above.
        checked(unsafe { Process32NextW(processes.as_raw_handle(), &mut entry) }).ok()?;
    }
    let name = entry.szExeFile.split(|unit| *unit == 0).next()?;
    Some((entry.th32ParentProcessID, String::from_utf16_lossy(name)))
}

/// Wakes the threads that wait to read from a socket, which on Windows a shutdown does not.
#[cfg(feature = "websocket")]
pub(crate) fn cancel_reads(socket: &impl std::os::windows::io::AsRawSocket) {
    // SAFETY: the socket is open, and a null pointer stands for all of its operations.
    unsafe { windows_sys::Win32::System::IO::CancelIoEx(socket.as_raw_socket() as HANDLE, std::ptr::null()) };
}

/// A process's id with the moment of its creation, which together no other process ever has.
fn identity(pid: u32, process: &OwnedHandle) -> io::Result<String> {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is open, and each pointer is to a `FILETIME`.
    checked(unsafe { GetProcessTimes(process.as_raw_handle(), &mut created, &mut exited, &mut kernel, &mut user) })?;
    Ok(format!("{pid} {:08x}{:08x}", created.dwHighDateTime, created.dwLowDateTime))
}

pub(crate) fn claim(path: &Path) -> io::Result<File> {
    let (pid, mut file) = (std::process::id(), File::create(path)?);
    file.write_all(identity(pid, &open_process(pid, 0)?)?.as_bytes()).map(|()| file)
}

fn open_holder(path: &Path, rights: u32) -> Option<(u32, OwnedHandle)> {
    let written = std::fs::read_to_string(path).ok()?;
    let pid = written.split_once(' ')?.0.parse().ok()?;
    let process = open_process(pid, rights).ok()?;
    (identity(pid, &process).ok()? == written && !has_exited(&process)).then_some((pid, process))
}

pub(crate) fn holder(path: &Path) -> Option<u32> {
    open_holder(path, 0).map(|(pid, _)| pid)
}

pub(crate) fn kill_holder(path: &Path, pid: u32) -> bool {
    open_holder(path, PROCESS_TERMINATE).is_some_and(|(holder, process)| {
        // SAFETY: the handle is open.
        holder == pid && unsafe { TerminateProcess(process.as_raw_handle(), 1) } != 0
    })
}
