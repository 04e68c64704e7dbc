//! A temporary folder that does not outlive its owner.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use uiproof_core::{Code, Error, Result};

use crate::system::Cleanup;

/// The variable that names the system's temporary folder.
pub const TEMP_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

/// A private, empty folder. It is removed on drop, and when we are killed.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _cleanup: Cleanup,
}

impl Scratch {
    /// Makes one in the system's temporary folder.
    pub fn new() -> Result<Scratch> {
        #[cfg(windows)]
        {
            static SWEPT: std::sync::Once = std::sync::Once::new();
            SWEPT.call_once(|| remove_abandoned(&std::env::temp_dir()));
        }
        Self::inside(&std::env::temp_dir())
    }

    /// Makes one that a program can create Unix sockets in. The path of a socket has at most 103 bytes, so this
    /// uses `/tmp` when the path of the system's temporary folder leaves too little of that.
    pub fn for_sockets() -> Result<Scratch> {
        let is_long = cfg!(unix) && std::path::absolute(std::env::temp_dir()).is_ok_and(|it| it.as_os_str().len() > 32);
        if is_long { Self::inside(Path::new("/tmp")).or_else(|_| Self::new()) } else { Self::new() }
    }

    /// Makes one in `temp`.
    pub fn inside(temp: &Path) -> Result<Scratch> {
        let make = || {
            let owner = if cfg!(windows) { format!("-{}", std::process::id()) } else { String::new() };
            let name = format!("uiproof-{:012x}{owner}", RandomState::new().hash_one(0) >> 16);
            let path = std::path::absolute(temp)?.join(name);
            private_folder(&path)?;
            let cleanup = Cleanup::of_folder(&path, None).inspect_err(|_| drop(std::fs::remove_dir(&path)))?;
            Ok(Scratch { path, _cleanup: cleanup })
        };
        make().map_err(|error: std::io::Error| {
            Error::new(Code::DeviceUnavailable, format!("could not make a folder in {}: {error}", temp.display()))
                .hint(format!("free some space there, or set {TEMP_VARIABLE} to another folder"))
        })
    }

    /// Makes a private folder at `path` that outlives us, and is removed when the process `owner` ends.
    pub fn leave_to(path: &Path, owner: u32) -> std::io::Result<()> {
        private_folder(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })?;
        Cleanup::of_folder(path, Some(owner))?.release();
        Ok(())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Processes that were just killed may still be writing here.
        for _ in 0..20 {
            if std::fs::remove_dir_all(&self.path).is_ok() || !self.path.exists() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(25));
        }
    }
}

/// Removes the folders of processes that have ended. Ctrl-C makes Cargo end all that it started, the clean-up process too.
#[cfg(windows)]
fn remove_abandoned(temp: &Path) {
    let owner = |name: &str| {
        let (random, owner) = name.strip_prefix("uiproof-")?.split_once('-')?;
        owner.parse().ok().filter(|_| random.len() == 12 && random.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    for entry in temp.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_str().and_then(owner).is_some_and(crate::system::has_ended) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// Makes a new folder that only this user can enter.
pub(crate) fn private_folder(path: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700).create(path);
    #[cfg(not(unix))]
    std::fs::create_dir(path)
}
