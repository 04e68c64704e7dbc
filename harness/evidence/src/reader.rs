//! Reads journals back, and trusts them only as far as their chain holds.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uiproof_core::text::quote;
use uiproof_core::{Code, Error, Outcome, Result, Snapshot, Verdict};

use crate::files::{children, find_files, read_file};
use crate::format::{Artifact, EndRecord, Header, JOURNAL, JOURNAL_VERSION, Line, StepRecord, sha256};
use crate::tree_update;

const NO_VERDICT: &str = "the verdict is missing: the run was killed or is still going, or its end was cut off";
const CUT_LINE: &str = "the last line is cut off";

/// A run, as its folder tells it.
#[derive(Clone, Debug)]
pub struct Journal {
    /// The run's folder.
    pub folder: PathBuf,
    /// What ran.
    pub header: Header,
    /// Every step that was finished.
    pub steps: Vec<StepRecord>,
    /// How it ended. It is never a pass if the journal is cut off or has a flaw.
    pub end: EndRecord,
    /// Whether the journal has its last line.
    pub has_ended: bool,
    /// The hash of the last line, which stands for the whole run.
    pub head: String,
    /// What is edited, missing or cut off.
    pub flaws: Vec<String>,
}

impl Journal {
    /// Reads a journal, checks its chain, and sees that its files are there and of the right size.
    pub fn read(path: &Path) -> Result<Journal> {
        let unusable = |cause: String| {
            Error::new(Code::InvalidConfig, format!("cannot read {}: {cause}", path.display()))
                .hint("run the contract again; a journal that another version wrote needs that version of uiproof")
        };
        let bytes = read_file(path).map_err(|cause| unusable(cause.to_string()))?;
        let text = String::from_utf8_lossy(&bytes);
        let (mut header, mut end, mut steps) = (None, None, Vec::new());
        let (mut head, mut flaws) = (String::new(), Vec::new());
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').split_inclusive('\n')) {
            let Some(line) = line.strip_suffix('\n').map(|line| line.trim_end_matches('\r')) else {
                flaws.push(CUT_LINE.to_owned());
                break;
            };
            if line.trim().is_empty() {
                continue;
            }
            if header.is_none() {
                let version = serde_json::from_str::<serde_json::Value>(line).map(|first| first["version"].as_u64());
                if let Some(version) =
                    version.ok().flatten().filter(|version| !(1..=JOURNAL_VERSION.into()).contains(version))
                {
                    return Err(unusable(format!(
                        "it has version {version}, and this uiproof reads 1 to {JOURNAL_VERSION}"
                    )));
                }
            }
            let claimed = Line::check_hash(line, &head);
            if !claimed.is_some_and(|(_, is_true)| is_true) {
                flaws.push(format!("line {number} was edited, or a line before it was removed"));
            }
            head = claimed.map(|(hash, _)| hash.to_owned()).unwrap_or_default();
            match serde_json::from_str(line) {
                Ok(Line::Start(first)) if header.is_none() => header = Some(first),
                _ if header.is_none() => break,
                Ok(Line::Step(step)) if end.is_none() => steps.push(step),
                Ok(Line::End(last)) if end.is_none() => end = Some(last),
                Ok(_) => flaws.push(format!("line {number} is out of place")),
                Err(cause) => flaws.push(format!("line {number} cannot be read: {cause}")),
            }
        }
        let header = header.ok_or_else(|| unusable("its first line is missing, cut off or not a header".to_owned()))?;
        let has_ended = end.is_some();
        if !has_ended {
            flaws.push(NO_VERDICT.to_owned());
        }
        let mut end = end.unwrap_or_else(|| {
            let at = steps.last().map_or(&header.at, |step: &StepRecord| &step.at).clone();
            EndRecord {
                at,
                ..interrupted(
                    "the run has no verdict",
                    steps.iter().fold(0, |sum, step| step.millis.saturating_add(sum)),
                )
            }
        });
        let lines = steps.iter_mut().map(|step| &mut step.since).chain([&mut end.since]);
        for effect in lines.flat_map(|since| std::mem::take(&mut since.effects)).collect::<Vec<_>>() {
            let next = steps.partition_point(|step| step.index <= effect.step);
            if let Some(step) = steps.get_mut(next) {
                step.since.effect = Some(effect);
            }
        }
        for screens in std::mem::take(&mut end.screens) {
            if let Ok(at) = steps.binary_search_by_key(&screens.step, |step| step.index) {
                (steps[at].shot_before, steps[at].shot_after) = (screens.before, screens.after);
            }
        }
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let mut journal = Journal { folder, header, steps, end, has_ended, head, flaws };
        journal.check_files(|file, artifact| Ok(fs::metadata(file)?.len() == artifact.bytes));
        Ok(journal)
    }

    /// Reads a journal, and also checks the content of each of its files, and that no other has been added.
    pub fn verify(path: &Path) -> Result<Journal> {
        let mut journal = Journal::read(path)?;
        if journal.has_ended {
            let known: HashSet<PathBuf> = journal.artifacts().filter_map(|file| journal.file(&file.path)).collect();
            let folders = ["", "trees", "shots"].map(|folder| journal.folder.join(folder));
            for file in folders.iter().flat_map(|folder| children(folder)) {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                if file.is_file() && !known.contains(&file) && name != JOURNAL && !name.starts_with('.') {
                    journal.flaws.push(format!("{} was added", quote(&name)));
                }
            }
        }
        journal.check_files(|file, artifact| Ok(sha256(&[&read_file(file)?]) == artifact.sha256));
        Ok(journal)
    }

    /// The tree that a step's `before` or `after`, or the end's `tree`, refers to.
    pub fn tree(&self, reference: &str) -> Result<Arc<Snapshot>> {
        self.trees([reference]).remove(reference).ok_or_else(|| {
            Error::new(Code::InvalidConfig, format!("cannot read the tree {}", quote(reference)))
                .hint("`uiproof verify` says whether the evidence is damaged")
        })
    }

    /// Those of several trees that can be read. Each file is read once.
    pub(crate) fn trees<'a>(&self, references: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, Arc<Snapshot>> {
        let mut wanted = BTreeMap::<&str, BTreeMap<usize, &str>>::new();
        for reference in references {
            // A tree of version 1 has a file to itself, which reads as one line that is a whole tree.
            let (path, line) = reference.split_once('#').unwrap_or((reference, "1"));
            wanted.entry(path).or_default().insert(line.parse().unwrap_or(0), reference);
        }
        let mut found = BTreeMap::new();
        for (path, lines) in wanted {
            let bytes = self.file(path).and_then(|file| read_file(&file).ok()).unwrap_or_default();
            let last = lines.keys().max().copied().unwrap_or(0);
            let trees = (1..=last).zip(tree_update::read(&bytes[..]).map_while(std::io::Result::ok));
            found.extend(trees.filter_map(|(line, tree)| Some((*lines.get(&line)?, tree))));
        }
        found
    }

    /// Only the header, unchecked.
    pub(crate) fn header(path: &Path) -> Option<Header> {
        use std::io::{BufRead, Read};
        let file = path.is_file().then(|| fs::File::open(path).ok())??;
        let first = std::io::BufReader::new(file.take(1 << 20)).lines().next()?.ok()?;
        serde_json::from_str(first.trim_start_matches('\u{feff}')).ok()
    }

    /// Stands in for a journal that cannot be read at all, so that a report counts it.
    pub(crate) fn unreadable(path: &Path, error: Error) -> Journal {
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let mut name: Vec<_> = folder.iter().rev().take(2).map(|part| part.to_string_lossy()).collect();
        name.reverse();
        let header = Header { version: JOURNAL_VERSION, name: name.join("::"), ..Header::default() };
        let end = interrupted(&error.message, 0);
        let flaws = vec![error.message.clone()];
        Journal { folder, header, steps: Vec::new(), end, has_ended: false, head: String::new(), flaws }
    }

    /// Stands in for a run that left no journal, or whose journal is not here. It is inconclusive.
    pub(crate) fn absent(header: Header, folder: PathBuf, error: Error) -> Journal {
        let end = EndRecord { at: header.at.clone(), ..EndRecord::new(&Outcome::unstarted(error), 0) };
        Journal { folder, header, steps: Vec::new(), end, has_ended: false, head: String::new(), flaws: Vec::new() }
    }

    /// The first flaw that a kill or a full disk does not explain.
    pub fn damage(&self) -> Option<&str> {
        self.flaws.iter().map(String::as_str).find(|flaw| self.has_ended || ![NO_VERDICT, CUT_LINE].contains(flaw))
    }

    /// Every file that the journal lists.
    pub fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        self.steps.iter().flat_map(|step| &step.since.files).chain(&self.end.since.files)
    }

    /// Where one of the run's files is. `None` for a path that would leave the folder, also by a link.
    pub fn file(&self, path: &str) -> Option<PathBuf> {
        path.split('/').try_fold(self.folder.clone(), |folder, part| {
            let is_plain = !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']);
            Some(folder.join(part)).filter(|inner| is_plain && !inner.is_symlink())
        })
    }

    fn check_files(&mut self, is_intact: impl Fn(&Path, &Artifact) -> std::io::Result<bool>) {
        let flaws = self.artifacts().filter_map(|artifact| {
            let what = match self.file(&artifact.path).map(|file| is_intact(&file, artifact)) {
                Some(Ok(true)) => return None,
                Some(Ok(false)) => "was edited or cut off",
                Some(Err(cause)) if cause.kind() == std::io::ErrorKind::NotFound => "is missing",
                Some(Err(_)) => "cannot be read",
                None => "lies outside the run's folder",
            };
            Some(format!("{} {what}", quote(&artifact.path)))
        });
        let flaws: Vec<String> = flaws.filter(|flaw| !self.flaws.contains(flaw)).collect();
        self.flaws.extend(flaws);
        if let Some(flaw) = self.flaws.first().filter(|_| self.end.verdict == Verdict::Pass) {
            let error = Error::new(Code::EvidenceNotWritten, format!("the evidence of this pass is damaged: {flaw}"));
            self.end.error = Some(error.hint("run the contract again"));
            self.end.verdict = Verdict::Inconclusive;
            self.end.layers.values_mut().for_each(|verdict| *verdict = Verdict::Inconclusive);
        }
    }
}

fn interrupted(why: &str, millis: u64) -> EndRecord {
    EndRecord::new(&Outcome::unstarted(Error::new(Code::Interrupted, why).hint("run the contract again")), millis)
}

/// Every journal at or under `paths`, once each. Finding none is an error.
pub fn find_journals(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let found = find_files(paths, &|file| file.ends_with(JOURNAL))?;
    if found.is_empty() {
        let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(Error::new(Code::InvalidArgs, format!("there is no {JOURNAL} in {}", places.join(", ")))
            .hint("run some contracts first, or name the folder that holds their evidence"));
    }
    Ok(found)
}
