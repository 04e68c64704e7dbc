//! Writing the files that a caller has asked for.

use std::path::Path;

use uiproof_core::{Code, Error, Result};

/// Writes a file, and the folders that it needs.
pub fn save(file: &Path, bytes: &[u8]) -> Result<()> {
    file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(file, bytes)).map_err(|cause| {
        Error::new(Code::EvidenceNotWritten, format!("cannot write {}: {cause}", file.display()))
            .hint("name a file in a folder that can be written")
    })
}

/// Writes a file that does not exist yet.
pub fn save_new(file: &Path, text: &str) -> Result<()> {
    if file.symlink_metadata().is_ok() {
        return Err(Error::new(Code::InvalidArgs, format!("{} exists", file.display())).hint("name a new file"));
    }
    save(file, text.as_bytes())
}
