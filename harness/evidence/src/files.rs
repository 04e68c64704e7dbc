//! Reads, lists and names files, within limits.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use uiproof_core::{Code, Error, Result};

/// The largest journal or artifact that is read.
pub(crate) const MAX_BYTES: u64 = 1 << 30;
/// How many folders deep journals are looked for.
const MAX_DEPTH: usize = 24;

pub(crate) fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        file if !file.is_file() => Err(std::io::Error::other("it is not a file")),
        file if file.len() > MAX_BYTES => Err(std::io::Error::other("it is larger than 1 GiB")),
        _ => fs::read(path),
    }
}

/// The files at or under `paths` that `wanted` accepts. Links to folders are not followed.
pub(crate) fn find_files(paths: &[PathBuf], wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = BTreeSet::new();
    let mut open: Vec<(PathBuf, usize)> = paths.iter().map(|path| (path.clone(), 0)).collect();
    while let Some((path, depth)) = open.pop() {
        let unreadable = |cause: std::io::Error| {
            Error::new(Code::InvalidArgs, format!("cannot read {}: {cause}", path.display()))
                .hint("name a folder that holds evidence, such as target/uiproof")
        };
        if path.is_file() {
            found.extend(wanted(&path).then(|| path.clone()));
            continue;
        }
        if depth > MAX_DEPTH {
            let message = format!("{} lies more than {MAX_DEPTH} folders deep", path.display());
            return Err(Error::new(Code::LimitExceeded, message).hint("name the evidence folder itself"));
        }
        for entry in fs::read_dir(&path).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                open.push((entry.path(), depth + 1));
            } else if wanted(&entry.path()) {
                found.insert(entry.path());
            }
        }
    }
    Ok(found.into_iter().collect())
}

/// What a folder holds, by name. A folder that cannot be read holds nothing.
pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|at| at.path()).collect();
    paths.sort();
    paths
}

/// `name` as one part of a path, on every system.
pub(crate) fn file_name(name: &str) -> String {
    let kept = |c: char| if c.is_alphanumeric() || "-_.@".contains(c) { c } else { '_' };
    let mut safe: String = name.chars().map(kept).collect();
    while safe.len() > 160 {
        safe.remove(0);
    }
    let safe = safe.trim_matches('.');
    let stem = safe.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let numbered = stem.strip_suffix(|c: char| c.is_ascii_digit());
    let is_device = matches!(&*stem, "con" | "prn" | "aux" | "nul") || matches!(numbered, Some("com" | "lpt"));
    if safe.is_empty() || is_device { format!("_{safe}") } else { safe.to_owned() }
}

/// The error for evidence that could not be written.
pub(crate) fn not_written(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::EvidenceNotWritten, format!("cannot write {}: {cause}", path.display()))
        .hint("make room on the disk, or set UIPROOF_EVIDENCE to a folder that can be written")
}
