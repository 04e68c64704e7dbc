//! What the tests of evidence share.

use std::path::{Path, PathBuf};

use uiproof_core::{Output, Result};
use uiproof_host::{Opened, Plan};

pub fn plan(name: &str) -> Plan {
    Plan { name: name.to_owned(), ..Plan::default() }
}

/// Runs one line of a script.
pub fn play(session: &mut Opened, line: &str) -> Result<Output> {
    session.engine.run(&uiproof_core::grammar::parse_line(line).unwrap().unwrap(), None)
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
