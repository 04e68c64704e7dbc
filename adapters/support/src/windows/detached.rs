//! Starting a process that outlives us.
//!
//! `Command` hands a child every inheritable handle, among them the pipes by which our caller, and its caller, capture
//! output. They would wait for the end of that output until the child had ended. So this names the handles to pass on.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW,
    UpdateProcThreadAttribute,
};

use super::{checked, has_exited, owned};

/// A process that outlives us, and holds none of our pipes.
#[derive(Debug)]
pub struct Detached(OwnedHandle);

impl Detached {
    /// Starts `command` with no input or output, and with `log` as its standard error.
    /// Its program is a whole path, and its arguments are joined as they are, without quotes.
    pub fn spawn(command: Command, log: File) -> io::Result<Detached> {
        Self::with_handles(&command, [nowhere()?, nowhere()?, log.into()])
    }

    /// Starts `command` with these as its standard input, output and error.
    pub(super) fn with_handles(command: &Command, standard: [OwnedHandle; 3]) -> io::Result<Detached> {
        let handles = standard.each_ref().map(AsRawHandle::as_raw_handle);
        for handle in handles {
            // SAFETY: the handle is open.
            checked(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) })?;
        }
        let mut size = 0;
        // SAFETY: with no list, the call only gives the size that one needs.
        unsafe { InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size) };
        let mut memory = vec![0_usize; size.div_ceil(size_of::<usize>())];
        let list = memory.as_mut_ptr().cast();
        // SAFETY: `memory` has that size, and the alignment of a pointer.
        checked(unsafe { InitializeProcThreadAttributeList(list, 1, 0, &mut size) })?;

        let mut startup = STARTUPINFOEXW { lpAttributeList: list, ..Default::default() };
        let info = &mut startup.StartupInfo;
        (info.cb, info.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
        [info.hStdInput, info.hStdOutput, info.hStdError] = handles;
        let (key, value) = (PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize, handles.as_ptr().cast());
        // SAFETY: the list is initialised, and `handles` outlives it.
        let listed =
            unsafe { UpdateProcThreadAttribute(list, 0, key, value, size_of_val(&handles), null_mut(), null()) };
        // A Job object that we are in may end its processes with us. Not every one lets a process leave.
        let started = checked(listed).and_then(|()| {
            create(command, &startup, CREATE_BREAKAWAY_FROM_JOB).or_else(|_| create(command, &startup, 0))
        });
        // SAFETY: the list is initialised, and is not used again.
        unsafe { DeleteProcThreadAttributeList(list) };
        started.map(Detached)
    }

    /// How it ended, if it has.
    pub fn try_wait(&mut self) -> Option<ExitStatus> {
        let mut code = 0;
        // SAFETY: the handle is open.
        let has_code = has_exited(&self.0) && unsafe { GetExitCodeProcess(self.0.as_raw_handle(), &mut code) } != 0;
        has_code.then(|| ExitStatus::from_raw(code))
    }
}

/// A handle that reads nothing, and drops what is written.
pub(super) fn nowhere() -> io::Result<OwnedHandle> {
    File::options().read(true).write(true).open(r"\\.\NUL").map(Into::into)
}

fn create(command: &Command, startup: &STARTUPINFOEXW, flags: u32) -> io::Result<OwnedHandle> {
    let arguments = command.get_args().flat_map(|argument| [OsStr::new(" "), argument]);
    let mut line = wide([OsStr::new("\""), command.get_program(), OsStr::new("\"")].into_iter().chain(arguments));
    let (program, environment) = (wide([command.get_program()]), environment(command));
    let folder = command.get_current_dir().map(|folder| wide([folder.as_os_str()]));
    let mut made = PROCESS_INFORMATION::default();
    // SAFETY: each text ends in a zero and the environment in two, `line` may be written to, and `startup` is a whole
    // `STARTUPINFOEXW`, as the flags say. On success both handles are new.
    unsafe {
        checked(CreateProcessW(
            program.as_ptr(),
            line.as_mut_ptr(),
            null(),
            null(),
            1,
            // A console of its own keeps Ctrl-C and the closing of our terminal from it.
            flags | CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
            environment.as_ptr().cast(),
            folder.as_ref().map_or(null(), Vec::as_ptr),
            std::ptr::from_ref(startup).cast(),
            &mut made,
        ))?;
        drop(owned(made.hThread));
        owned(made.hProcess)
    }
}

/// The parts as one text that ends in a zero.
fn wide<'a>(parts: impl IntoIterator<Item = &'a OsStr>) -> Vec<u16> {
    parts.into_iter().flat_map(OsStrExt::encode_wide).chain([0]).collect()
}

/// Our variables with the changes in `command`. Windows wants them sorted, and ignores the letter case of their names.
fn environment(command: &Command) -> Vec<u16> {
    let ours = std::env::vars_os().map(|(name, value)| (name, Some(value)));
    let changes = command.get_envs().map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned)));
    let all: BTreeMap<OsString, _> = ours.chain(changes).map(|pair| (pair.0.to_ascii_uppercase(), pair)).collect();
    let set = all.values().filter_map(|(name, value)| Some(wide([name, OsStr::new("="), value.as_ref()?])));
    set.flatten().chain([0]).collect()
}
