//! Where the tools that read evidence look for it.

use std::path::PathBuf;

use uiproof_core::Result;
use uiproof_host::{Config, evidence_root};

use crate::terminal::current_folder;

/// The evidence folder of the project that the command was run in.
pub fn evidence() -> Result<PathBuf> {
    Ok(evidence_root(&Config::find(current_folder()?)?))
}

/// The folders that were named, or else the project's evidence folder.
pub fn or_evidence(named: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    if named.is_empty() { Ok(vec![evidence()?]) } else { Ok(named) }
}
