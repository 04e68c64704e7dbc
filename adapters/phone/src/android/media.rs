//! Adding pictures and videos to the device's library, for the length of a session.

use std::fs::File;
use std::path::Path;

use uiproof_core::{Code, Deadline, Error, Result};

use super::adb::Shell;

/// The files that a session has added. They lie in a folder of its own, so that none replaces one of the owner's.
pub(crate) struct Library {
    folder: String,
    files: Vec<String>,
}

impl Library {
    pub fn new(session: &str) -> Library {
        Library { folder: format!("/sdcard/Pictures/{session}"), files: Vec::new() }
    }

    pub fn add(&mut self, shell: &Shell, file: &Path, deadline: Deadline) -> Result<()> {
        let content = File::open(file).map_err(|cause| {
            Error::new(Code::InvalidArgs, format!("cannot read {}: {cause}", file.display())).hint("check the path")
        })?;
        // The name goes into a `file:` address.
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "_");
        let copy = format!("{}/{name}", self.folder);
        self.files.push(copy.clone());
        shell.push(content, &copy, deadline)?;
        scan(shell, &copy, deadline)
    }

    pub fn remove(&mut self, shell: &Shell, deadline: Deadline) {
        if !self.files.is_empty() {
            let _ = shell.query(&["rm", "-rf", &self.folder], deadline);
        }
        self.files.drain(..).for_each(|file| drop(scan(shell, &file, deadline)));
    }
}

/// Has the library look at a file that is new or gone.
fn scan(shell: &Shell, file: &str, deadline: Deadline) -> Result<()> {
    let address = format!("file://{file}");
    let words = ["am", "broadcast", "-a", "android.intent.action.MEDIA_SCANNER_SCAN_FILE", "-d", &address];
    let output = shell.execute(&words, deadline)?;
    if output.text().contains("Broadcast completed") {
        return Ok(());
    }
    Err(Error::unsupported(format!("adding media: {}", output.summary())).hint("add the file by hand"))
}
