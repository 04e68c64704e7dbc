//! Reports over any set of journals: a page for people, JUnit for CI, and JSON for programs.

mod counts;
mod junit;
mod page;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use uiproof_core::{Layer, Result};

use crate::clock;
use crate::files::not_written;
use crate::format::{EndRecord, Header, StepRecord, VERSION, safe_json};
use crate::latest::{Latest, Subject};
use crate::reader::{Journal, find_journals};
use crate::store::portable;
pub use counts::Counts;

/// Holds copies of the pictures of runs that lie outside the report's folder.
const COPIES: &str = "report-files";
/// How much of the last tree the report itself holds. It links to the rest.
const MAX_TREE_LINES: usize = 300;

/// A set of runs, the worst first.
pub struct Report {
    runs: Vec<Journal>,
}

#[derive(Serialize)]
struct Stored<'a> {
    version: u32,
    created: String,
    verdicts: Counts,
    layers: BTreeMap<Layer, Counts>,
    runs: Vec<StoredRun<'a>>,
}

#[derive(Serialize)]
struct StoredRun<'a> {
    start: &'a Header,
    steps: Vec<StepRecord>,
    end: EndRecord,
    head: &'a str,
    flaws: &'a [String],
    /// Where its files are, from the report.
    folder: String,
    /// Those that a browser can show.
    files: Vec<&'a str>,
    tree: Option<String>,
}

impl Report {
    /// Gathers journals with `read`, which is [`Journal::read`] or [`Journal::verify`].
    /// One that cannot be read counts as inconclusive, and a run that is there twice counts once, at its worst.
    pub fn new(journals: &[PathBuf], read: fn(&Path) -> Result<Journal>) -> Report {
        let read = |path: &PathBuf| read(path).unwrap_or_else(|error| Journal::unreadable(path, error));
        let mut runs: Vec<Journal> = journals.iter().map(read).collect();
        runs.sort_by_cached_key(|run| {
            let Header { suite, name, at, .. } = &run.header;
            (std::cmp::Reverse(run.end.verdict), suite.clone(), name.clone(), at.clone())
        });
        let mut seen = std::collections::HashSet::new();
        runs.retain(|run| run.header.id.is_empty() || seen.insert(run.header.id.clone()));
        Report { runs }
    }

    /// How many runs had each verdict.
    pub fn counts(&self) -> Counts {
        Counts::of(&self.runs)
    }

    /// Writes `report.html`, `junit.xml` and `report.json` into `out`, and gives the path of the first.
    /// The folder holds all that the page needs, and can be moved.
    pub fn write(&self, out: &Path) -> Result<PathBuf> {
        let made = fs::create_dir_all(out).and_then(|()| out.canonicalize());
        let whole_out = made.map_err(|cause| not_written(out, cause))?;
        let _ = fs::remove_dir_all(out.join(COPIES));
        let mut layers = BTreeMap::<Layer, Counts>::new();
        for (layer, verdict) in self.runs.iter().flat_map(|run| &run.end.layers) {
            layers.entry(*layer).or_default().add(*verdict);
        }
        let runs = self.runs.iter().enumerate().map(|(number, run)| store(run, number, &whole_out));
        let runs = runs.collect::<Result<_>>()?;
        let json =
            safe_json(&Stored { version: VERSION, created: clock::now(), verdicts: self.counts(), layers, runs });
        let files =
            [("report.html", page::render(&json)), ("junit.xml", junit::render(&self.runs)), ("report.json", json)];
        for (name, text) in files {
            let (file, part) = (out.join(name), out.join(format!(".{}.part", uuid::Uuid::new_v4())));
            let written = fs::write(&part, text).and_then(|()| fs::rename(&part, &file));
            written.inspect_err(|_| drop(fs::remove_file(&part))).map_err(|cause| not_written(&file, cause))?;
        }
        Ok(out.join("report.html"))
    }
}

fn store<'a>(run: &'a Journal, number: usize, out: &Path) -> Result<StoredRun<'a>> {
    let is_shown = |path: &&str| [".png", ".mp4", ".txt"].iter().any(|ending| path.ends_with(ending));
    let paths = run.artifacts().map(|artifact| artifact.path.as_str()).filter(is_shown);
    let files: Vec<_> = paths.filter_map(|path| Some((path, run.file(path).filter(|file| file.is_file())?))).collect();
    let whole = run.folder.join(".").canonicalize().unwrap_or_default();
    let folder = match whole.strip_prefix(out) {
        Ok(inside) => portable(inside),
        Err(_) => {
            let folder = format!("{COPIES}/{number}");
            for (path, file) in &files {
                let copy = out.join(&folder).join(path);
                let made = fs::create_dir_all(copy.parent().unwrap_or(out)).and_then(|()| fs::copy(file, &copy));
                made.map_err(|cause| not_written(&copy, cause))?;
            }
            folder
        }
    };
    let tree = files.iter().find(|(path, _)| *path == "tree.txt").and_then(|(_, file)| fs::read_to_string(file).ok());
    let tree = tree.map(|tree| match tree.match_indices('\n').nth(MAX_TREE_LINES) {
        Some((cut, _)) => format!("{}\n… the rest is in tree.txt", &tree[..cut]),
        None => tree,
    });
    let (mut steps, mut end) = (run.steps.clone(), run.end.clone());
    steps.iter_mut().map(|step| &mut step.since).chain([&mut end.since]).for_each(|since| since.files.clear());
    let files = files.into_iter().map(|(path, _)| path).collect();
    Ok(StoredRun { start: &run.header, steps, end, head: &run.head, flaws: &run.flaws, folder, files, tree })
}

/// Reports on a batch in its own folder, and gives the path of the page.
pub fn report_batch(batch: &Path) -> Result<PathBuf> {
    Report::new(&find_journals(&[batch.to_owned()])?, Journal::read).write(batch)
}

/// Makes the folder for a report that is not given one.
pub fn report_folder(evidence: &Path) -> Result<PathBuf> {
    crate::store::subfolder(evidence, "report").map_err(|cause| not_written(evidence, cause))
}

/// For each contract and device, the journals from the latest batch that ran it there. Also the unreadable journals of
/// the latest batch.
pub fn latest_journals(evidence: &Path) -> Result<Vec<PathBuf>> {
    let runs = evidence.join("runs");
    let mut journals = find_journals(&[if runs.is_dir() { runs.clone() } else { evidence.to_owned() }])?;
    journals.reverse();
    let batch_of = |path: &Path| path.strip_prefix(&runs).ok().and_then(|path| path.iter().next()).map(PathBuf::from);
    let (newest, mut latest) = (batch_of(&journals[0]), Latest::new());
    journals.retain(|path| match Journal::header(path) {
        Some(header) => latest.admits(&Subject::of(header), batch_of(path)),
        None => batch_of(path) == newest,
    });
    Ok(journals)
}
