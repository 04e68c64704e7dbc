//! Named locks that hold across this user's threads and processes.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Result, poll};

/// A held lock. It is freed on drop, and by the system when its holder dies.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock, waiting for its holder until the deadline, when the error is `DEVICE_UNAVAILABLE`.
    pub fn acquire(name: &str, deadline: Deadline) -> Result<Lock> {
        poll(deadline, Duration::from_millis(20), || Self::try_acquire(name).transpose()).ok_or_else(|| {
            Error::new(Code::DeviceUnavailable, format!("`{name}` is still in use by another run"))
                .hint("wait for that run, or end it")
        })?
    }

    /// Takes the lock if it is free.
    pub fn try_acquire(name: &str) -> Result<Option<Lock>> {
        let path = runtime_folder()?.join(format!("{}.lock", file_name(name)));
        let file = File::options().create(true).append(true).read(true).open(&path).map_err(|e| unusable(&path, e))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(unusable(&path, error)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has just forked still shares the file.
        let _ = self.0.unlock();
    }
}

/// A short, safe file name that stands for `name`, the same in every process.
pub fn file_name(name: &str) -> String {
    let hash =
        name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ byte as u64).wrapping_mul(0x100_0000_01b3));
    let plain: String = name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{plain}-{hash:016x}")
}

/// The private folder where this user's runs meet.
pub fn runtime_folder() -> Result<PathBuf> {
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    #[cfg(not(unix))]
    let user = 0;
    let path = std::env::temp_dir().join(format!("uiproof-user-{user}"));
    let made = crate::scratch::private_folder(&path);
    let data = path.symlink_metadata().map_err(|error| unusable(&path, made.err().unwrap_or(error)))?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&data) != user {
        return Err(unusable(&path, "it belongs to another user"));
    }
    if data.is_dir() { Ok(path) } else { Err(unusable(&path, "it is not a folder")) }
}

fn unusable(path: &std::path::Path, why: impl std::fmt::Display) -> Error {
    Error::new(Code::DeviceUnavailable, format!("cannot use {}: {why}", path.display()))
        .hint(format!("remove it, or set {} to another folder", crate::TEMP_VARIABLE))
}
