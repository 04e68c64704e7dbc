//! Reports over any set of journals: a page for people, JUnit for CI, and JSON for programs.

mod contracts;
mod counts;
mod excerpt;
mod expected;
mod junit;
mod page;
#[cfg(feature = "postgres")]
mod standalone;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use uiproof_core::{Code, Error, Layer, Result, Verdict};

use crate::attribution::file_under_actions;
use crate::files::{not_written, read_file};
use crate::format::{EndRecord, Header, StepRecord, VERSION, safe_json};
use crate::latest::{Latest, Subject};
use crate::reader::{Journal, find_journals};
use crate::store::portable;
use crate::{clock, text_files};
use contracts::Contract;
pub use counts::Counts;
pub use expected::Expected;
#[cfg(feature = "postgres")]
pub(crate) use standalone::standalone_page;

/// Holds each run's trees as text, and copies of the files of runs that lie outside the report's folder.
const COPIES: &str = "report-files";
/// How much of a tree the report itself holds. It links to the rest.
const MAX_TREE_LINES: usize = 300;
/// How many of a run's last steps have their trees offered.
const MAX_STEPS_WITH_TREES: usize = 50;
/// How many bytes of the steps' trees the page holds. Past that, it only links to them.
const MAX_BYTES_OF_TREES: usize = 2 << 20;

/// A set of journals, the worst first.
pub struct Report {
    runs: Vec<Journal>,
    contracts: Vec<Contract>,
    has_trees_of_passes: bool,
    /// Whether the runs were fetched into a folder that will not last.
    is_fetched: bool,
}

#[derive(Serialize)]
struct Stored<'a> {
    version: u32,
    created: String,
    verdicts: Counts,
    layers: BTreeMap<Layer, Counts>,
    contracts: &'a [Contract],
    runs: Vec<StoredRun<'a>>,
    /// In a page that has no folder: its pictures as `data:` addresses, by their paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    embedded: Option<BTreeMap<&'a str, String>>,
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
    /// Those that a browser can open.
    files: Vec<&'a str>,
    tree: Option<String>,
    #[serde(flatten)]
    for_page: Option<ForPage>,
}

/// What only the page has of a run.
#[derive(Serialize)]
struct ForPage {
    /// How many log lines and requests it lacks.
    left_out: usize,
    /// By the step's index.
    trees: BTreeMap<usize, StepTree>,
}

#[derive(Clone, Serialize)]
struct StepTree {
    /// Its file, from the report.
    path: String,
    text: Option<String>,
}

impl Report {
    /// Gathers journals with `read`, which is [`Journal::read`] or [`Journal::verify`].
    /// One that cannot be read counts as inconclusive, and a run that is there twice counts once, at its worst.
    pub fn new(journals: &[PathBuf], read: fn(&Path) -> Result<Journal>) -> Report {
        let read = |path: &PathBuf| read(path).unwrap_or_else(|error| Journal::unreadable(path, error));
        Report::of(journals.iter().map(read).collect())
    }

    #[cfg(feature = "s3")]
    pub(crate) fn of_fetched(runs: Vec<Journal>) -> Report {
        Report { is_fetched: true, ..Report::of(runs) }
    }

    fn of(mut runs: Vec<Journal>) -> Report {
        runs.sort_by_cached_key(|run| {
            let Header { suite, name, at, .. } = &run.header;
            (std::cmp::Reverse(run.end.verdict), suite.clone(), name.clone(), at.clone())
        });
        let mut seen = std::collections::HashSet::new();
        runs.retain(|run| run.header.id.is_empty() || seen.insert(run.header.id.clone()));
        Report { contracts: contracts::of(&runs), runs, has_trees_of_passes: true, is_fetched: false }
    }

    /// Adds an inconclusive contract for each expected test that has no run, and gives their names too.
    pub fn expecting(mut self, expected: &Expected) -> (Report, Vec<String>) {
        let missing = expected.missing_from(&self.contracts);
        let names = missing.iter().map(|run| format!("{} {}", run.header.suite, run.header.name)).collect();
        self.runs.extend(missing);
        (Report { is_fetched: self.is_fetched, ..Report::of(self.runs) }, names)
    }

    /// How many contracts have each verdict. A contract has the worst of its latest runs on each device.
    pub fn counts(&self) -> Counts {
        Counts::of(self.contracts.iter().map(|contract| contract.verdict))
    }

    /// Writes `report.html`, `junit.xml` and `report.json` into `out`, and gives the path of the first.
    /// The folder holds all that the page needs, and can be moved.
    pub fn write(&self, out: &Path) -> Result<PathBuf> {
        let made = fs::create_dir_all(out).and_then(|()| out.canonicalize());
        let whole_out = made.map_err(|cause| not_written(out, cause))?;
        let _ = fs::remove_dir_all(out.join(COPIES));
        let runs = self.runs.iter().enumerate().map(|(number, run)| store(run, number, &whole_out));
        let mut stored = self.stored(clock::now(), runs.collect::<Result<_>>()?);
        let json = safe_json(&stored);
        let mut room = MAX_BYTES_OF_TREES;
        for (number, (shown, run)) in stored.runs.iter_mut().zip(&self.runs).enumerate() {
            file_under_actions(&mut shown.steps, &mut shown.end);
            let left_out = excerpt::shorten_run(&mut shown.steps, &mut shown.end);
            let trees = match self.has_trees_of_passes || run.end.verdict != Verdict::Pass {
                true => write_trees(run, number, out, &mut room)?,
                false => BTreeMap::new(),
            };
            shown.for_page = Some(ForPage { left_out, trees });
        }
        let evidence = |at: usize| match self.is_fetched {
            true => out.join(&stored.runs[at].folder),
            false => self.runs[at].folder.clone(),
        };
        let (page, junit) = (page::render(&safe_json(&stored)), junit::render(&self.contracts, &self.runs, &evidence));
        for (name, text) in [("report.html", page), ("junit.xml", junit), ("report.json", json)] {
            let (file, part) = (out.join(name), out.join(format!(".{}.part", uuid::Uuid::new_v4())));
            let written = fs::write(&part, text).and_then(|()| fs::rename(&part, &file));
            written.inspect_err(|_| drop(fs::remove_file(&part))).map_err(|cause| not_written(&file, cause))?;
        }
        Ok(out.join("report.html"))
    }

    fn stored<'a>(&'a self, created: String, runs: Vec<StoredRun<'a>>) -> Stored<'a> {
        let mut layers = BTreeMap::<Layer, Counts>::new();
        for (layer, verdict) in self.contracts.iter().flat_map(|contract| &contract.layers) {
            layers.entry(*layer).or_default().add(*verdict);
        }
        let (verdicts, contracts) = (self.counts(), &self.contracts[..]);
        Stored { version: VERSION, created, verdicts, layers, contracts, runs, embedded: None }
    }
}

/// Creates the folder of `file`, and then has `write` make the file.
fn create<T>(file: &Path, write: impl FnOnce(&Path) -> std::io::Result<T>) -> Result<T> {
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| write(file))
        .map_err(|cause| not_written(file, cause))
}

fn first_lines(tree: &str) -> String {
    match tree.match_indices('\n').nth(MAX_TREE_LINES) {
        Some((cut, _)) => format!("{}\n… the rest is in its file", &tree[..cut]),
        None => tree.to_owned(),
    }
}

fn store<'a>(run: &'a Journal, number: usize, out: &Path) -> Result<StoredRun<'a>> {
    let is_shown = |path: &&str| [".png", ".jpg", ".mp4", ".txt"].iter().any(|ending| path.ends_with(ending));
    let paths = run.artifacts().map(|artifact| artifact.path.as_str()).filter(is_shown);
    let files: Vec<_> = paths.filter_map(|path| Some((path, run.file(path).filter(|file| file.is_file())?))).collect();
    let whole = run.folder.join(".").canonicalize().unwrap_or_default();
    let folder = match whole.strip_prefix(out) {
        Ok(inside) => portable(inside),
        Err(_) => {
            let folder = format!("{COPIES}/{number}");
            for (path, file) in &files {
                create(&out.join(&folder).join(path), |copy| fs::copy(file, copy))?;
            }
            folder
        }
    };
    Ok(StoredRun::new(run, folder, files.into_iter().map(|(path, _)| path).collect()))
}

impl<'a> StoredRun<'a> {
    fn new(run: &'a Journal, folder: String, files: Vec<&'a str>) -> Self {
        let tree = run.artifacts().find(|file| file.path == "tree.txt").and_then(|file| run.file(&file.path));
        let tree = tree.and_then(|file| read_file(&file).ok()).map(|tree| first_lines(&String::from_utf8_lossy(&tree)));
        let (mut steps, mut end) = (run.steps.clone(), run.end.clone());
        steps.iter_mut().map(|step| &mut step.since).chain([&mut end.since]).for_each(|since| since.files.clear());
        let (start, head, flaws) = (&run.header, &run.head, &run.flaws);
        StoredRun { start, steps, end, head, flaws, folder, files, tree, for_page: None }
    }
}

/// Writes the tree of each of a run's last steps as text. `room` is how many more bytes of them the page may hold.
fn write_trees(run: &Journal, number: usize, out: &Path, room: &mut usize) -> Result<BTreeMap<usize, StepTree>> {
    let steps = run.steps.iter().rev().take(MAX_STEPS_WITH_TREES).filter_map(|step| {
        // The tree of a picture has all that was on screen, and a step's own may have only its target.
        let pictured = step.shot_before.as_ref().filter(|shot| shot.taken_before == Some(step.index));
        let own = if step.route.is_some() { &step.before } else { &step.after };
        Some((step.index, pictured.and_then(|shot| shot.tree.as_deref()).or(own.as_deref())?))
    });
    let steps: Vec<(usize, &str)> = steps.collect();
    let mut written = BTreeMap::new();
    for (reference, tree) in run.trees(steps.iter().map(|(_, reference)| *reference)) {
        let (path, text) = (format!("{COPIES}/{number}/trees/{}.txt", written.len()), text_files::tree(Some(&tree)));
        // The mark tells a browser the encoding.
        create(&out.join(&path), |file| fs::write(file, format!("\u{feff}{text}")))?;
        written.insert(reference, (path, first_lines(&text)));
    }
    let trees = steps.into_iter().filter_map(|(index, reference)| {
        let (path, text) = written.get(reference)?;
        let fits = room.checked_sub(text.len()).map(|less| *room = less).is_some();
        Some((index, StepTree { path: path.clone(), text: fits.then(|| text.clone()) }))
    });
    Ok(trees.collect())
}

/// Reports on a batch in its own folder, and gives the path of the page.
pub fn report_batch(batch: &Path) -> Result<PathBuf> {
    // Every run of the tests waits for this report.
    Report { has_trees_of_passes: false, ..Report::new(&find_journals(&[batch.to_owned()])?, Journal::read) }
        .write(batch)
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

/// The journals under `paths` of the runs at a commit, which is given by any start of its hash. A journal that cannot
/// be read may be one of them.
pub fn journals_at_commit(paths: &[PathBuf], commit: &str) -> Result<Vec<PathBuf>> {
    let mut journals = find_journals(paths)?;
    journals
        .retain(|path| Journal::header(path).is_none_or(|run| run.commit.is_some_and(|own| own.starts_with(commit))));
    if journals.is_empty() {
        return Err(Error::new(Code::InvalidArgs, format!("the evidence has no run at the commit {commit}"))
            .hint("run the contracts first; `git rev-parse HEAD` gives the commit that a run notes"));
    }
    Ok(journals)
}
