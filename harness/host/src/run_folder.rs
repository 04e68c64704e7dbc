//! Files that are made once for a whole run of tests, also when each test has a process of its own.

use std::fs::File;
use std::path::{Path, PathBuf};

use uiproof_core::{Code, Error, Result};
use uiproof_support::{Scratch, TEMP_VARIABLE, file_name, runtime_folder};

use crate::server::nextest_run;

/// A private folder that ends with the run: under nextest with the runner, and otherwise with this process.
pub(crate) struct RunFolder {
    path: PathBuf,
    _scratch: Option<Scratch>,
}

fn unusable(path: &Path, cause: std::io::Error) -> Error {
    Error::new(Code::DeviceUnavailable, format!("cannot use {}: {cause}", path.display()))
        .hint(format!("free some space there, or set {TEMP_VARIABLE} to another folder"))
}

impl RunFolder {
    pub fn open(root: &Path) -> Result<RunFolder> {
        let Some((run, runner)) = nextest_run() else {
            let scratch = Scratch::new()?;
            return Ok(RunFolder { path: scratch.path().to_owned(), _scratch: Some(scratch) });
        };
        let path = runtime_folder()?.join(file_name(&format!("run {run} files {}", root.display())));
        if !path.is_dir() {
            Scratch::leave_to(&path, runner).map_err(|cause| unusable(&path, cause))?;
        }
        Ok(RunFolder { path, _scratch: None })
    }

    /// The file for `key`. The first caller has `make` write it, while the others wait, and all get its result.
    pub fn once(&self, key: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let [file, lock, note] =
            ["json", "lock", "result"].map(|kind| self.path.join(format!("{}.{kind}", file_name(key))));
        let turn = File::options().create(true).append(true).read(true).open(&lock);
        let turn = turn.and_then(|file| file.lock().map(|()| file));
        let turn = turn.map_err(|cause| unusable(&lock, cause))?;
        let known = std::fs::read(&note).ok().and_then(|note| serde_json::from_slice::<Result<()>>(&note).ok());
        let result = known.unwrap_or_else(|| {
            let result = make(&file);
            let written = std::fs::write(&note, serde_json::to_vec(&result).unwrap_or_default());
            result.and(written.map_err(|cause| unusable(&note, cause)))
        });
        // Closing is not enough while a child that another thread has just forked still shares the file.
        drop(turn.unlock());
        result.map(|()| file)
    }
}
