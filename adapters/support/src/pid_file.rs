//! A file by which one process can end another, with the system's word that it is the process meant.
//!
//! An id alone proves nothing, as ids are used again. On Unix the system says who holds a lock on the file. On Windows the
//! file has the id and the moment at which the process was created.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::system;

/// This process's claim to a file. It must not open that file again, as that would end the claim on Unix.
#[derive(Debug)]
pub struct PidFile {
    _held: File,
}

impl PidFile {
    /// Makes this process the holder of `path`, for as long as it lives and keeps the result.
    pub fn claim(path: &Path) -> io::Result<PidFile> {
        system::claim(path).map(|_held| PidFile { _held })
    }

    /// The id of the living process that has claimed `path`.
    pub fn holder(path: &Path) -> Option<u32> {
        system::holder(path)
    }

    /// Kills the process `pid` if it is the holder of `path`, and says whether it did.
    pub fn kill_holder(path: &Path, pid: u32) -> bool {
        system::kill_holder(path, pid)
    }
}
