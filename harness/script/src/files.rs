//! Finding scripts, and reading them as editors save them.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use uiproof_core::{Code, Error, Result};

use crate::script::invalid;

const MAX_BYTES: u64 = 1 << 20;
const MAX_LEVELS: usize = 32;

/// What a file is, by its extension in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Script,
    Flow,
    Rust,
    Python,
    JavaScript,
}

impl Kind {
    pub fn of(file: &Path) -> Option<Kind> {
        Some(match file.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "ad" => Kind::Script,
            "yaml" | "yml" => Kind::Flow,
            "rs" => Kind::Rust,
            "py" => Kind::Python,
            "js" | "mjs" | "ts" => Kind::JavaScript,
            _ => return None,
        })
    }
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    invalid(format!("cannot read {}: {why}", path.display())).hint("check the path")
}

/// A file's text, from UTF-8 or from UTF-16 with a byte order mark, with `\n` for every line end.
pub(crate) fn read_text(file: &Path) -> Result<String> {
    if !file.metadata().map_err(|error| unreadable(file, error))?.is_file() {
        return Err(unreadable(file, "it is not a file"));
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(file, error))? as u64 > MAX_BYTES {
        return Err(Error::new(Code::LimitExceeded, format!("{} is larger than 1 MiB", file.display()))
            .hint("split it into several files"));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(unreadable(file, "it is not UTF-8 text").hint("save it as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The scripts and flows that `paths` name. A folder gives its `.ad` files at any depth and, as in Maestro,
/// only the flows that lie directly in it: deeper ones are subflows.
pub fn find_scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_test = |file: &Path, depth| Kind::of(file) == Some(Kind::Script) || (depth == 1 && is_flow(file));
    find(paths, &is_test, "scripts (.ad) or flows (.yaml)")
}

fn is_flow(file: &Path) -> bool {
    Kind::of(file) == Some(Kind::Flow) && !file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("config"))
}

/// The flows at any depth in the folders among `paths`, other than those in `run`, which holds real paths.
pub(crate) fn other_flows(paths: &[PathBuf], mut run: HashSet<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut flows = Vec::new();
    for folder in paths.iter().filter(|path| path.is_dir()) {
        walk(folder, 1, &|file, _| is_flow(file), &mut flows)?;
    }
    flows.retain(|flow| run.insert(real_path(flow)));
    Ok(flows)
}

/// The path without links, by which two names of one file are known to be the same.
pub(crate) fn real_path(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
}

/// The files that are named, and those that `wanted` accepts in the folders that are. None at all is an error.
pub(crate) fn find(paths: &[PathBuf], wanted: &dyn Fn(&Path, usize) -> bool, what: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        match path.metadata().map_err(|error| unreadable(path, error))?.is_dir() {
            true => walk(path, 1, wanted, &mut found)?,
            false => found.push(path.clone()),
        }
        if found.len() == before {
            return Err(invalid(format!("{} holds no {what}", path.display())).hint("check the path"));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(real_path(file)));
    Ok(found)
}

fn walk(folder: &Path, depth: usize, wanted: &dyn Fn(&Path, usize) -> bool, found: &mut Vec<PathBuf>) -> Result<()> {
    if depth > MAX_LEVELS {
        return Err(Error::new(Code::LimitExceeded, format!("{} is over {MAX_LEVELS} folders deep", folder.display()))
            .hint("look for a link that leads back to its own folder"));
    }
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|error| unreadable(folder, error))?;
    entries.sort();
    for path in entries {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || name == "node_modules" || path.join("CACHEDIR.TAG").exists() {
            continue;
        }
        if path.is_dir() {
            walk(&path, depth + 1, wanted, found)?;
        } else if wanted(&path, depth) {
            found.push(path);
        }
    }
    Ok(())
}

/// Where a script may save a picture: a PNG file inside the folder that is kept for them.
pub(crate) fn picture_path(mut file: PathBuf) -> Result<PathBuf> {
    use std::path::Component::{CurDir, Normal};
    if file.file_name().is_none() || !file.components().all(|part| matches!(part, Normal(_) | CurDir)) {
        return Err(invalid(format!("the screenshot {} would lie outside the evidence", file.display()))
            .hint("give a relative path without `..`"));
    }
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        file.as_mut_os_string().push(".png");
    }
    Ok(file)
}
