//! Review: the pictures in an evidence folder that await a person, and what that person decides.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use uiproof_core::text::{quote, suggest};
use uiproof_core::{Code, Error, Result};

use crate::baseline_store::{self, BaselineStore, names_in, slug};
use crate::codec::{self, shown};
use crate::comparator::Baselines;
use crate::differences::Difference;
use crate::record::{self, Decision, Record, ReviewFile, State};

const REVIEW_FILE: &str = ".review.json";

/// How deep below the given folder review files are looked for.
const MAX_DEPTH: usize = 16;

/// A picture that a person can decide on.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Why it is up for review. `Rejected` means that it awaits nothing, but can still be accepted by name.
    pub state: State,
    /// Its `NAME.review.json` in the evidence.
    pub review_file: PathBuf,
    store: BaselineStore,
    record: Record,
}

/// What an evidence folder says about a project's baselines.
#[derive(Debug, Default)]
pub struct Review {
    /// The newest picture for each baseline that one is proposed for.
    pub candidates: Vec<Candidate>,
    /// The baselines that no check in the evidence asked for, among those of the platforms and devices that ran.
    pub unused: Vec<PathBuf>,
    /// The folders of other projects that have pictures in this evidence.
    pub other_projects: BTreeSet<String>,
    /// The files in the evidence that could not be read.
    pub unreadable: Vec<Error>,
}

impl Candidate {
    /// `home/web-chromium-light`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.store.name, self.store.variant)
    }

    /// Whether it was compared with a design, so that accepting it signs off a deviation.
    pub fn is_design(&self) -> bool {
        self.store.is_design()
    }

    /// What differs, without what is signed off already.
    pub fn differences(&self) -> Vec<Difference> {
        self.record.differences.iter().filter(|difference| difference.reason.is_none()).cloned().collect()
    }

    /// Its `actual`, `expected` or `diff` picture. A new picture has only the first.
    pub fn picture(&self, which: &str) -> PathBuf {
        let name = self.review_file.file_name().unwrap_or_default().to_string_lossy();
        self.review_file.with_file_name(format!("{}.{which}.png", name.trim_end_matches(REVIEW_FILE)))
    }

    /// Refuses what [`accept`](Self::accept) or [`reject`](Self::reject) would, and changes nothing.
    pub fn check(&self, accepting: bool, reason: &str) -> Result<()> {
        if accepting && self.is_design() && reason.trim().is_empty() {
            return Err(Error::new(
                Code::InvalidArgs,
                format!("{} deviates from a design, and signing that off needs a reason", self.id()),
            )
            .hint(format!("run `uiproof review accept {} --reason WHY`", self.store.name)));
        }
        let path = self.picture("actual");
        let picture = codec::decode(&codec::read(&path)?, &shown(&path))?;
        if [picture.width, picture.height] != self.record.conditions.pixels {
            return Err(
                codec::unusable(&shown(&path), "is not the picture that the check took").hint("run the check again")
            );
        }
        Ok(())
    }

    fn decided(&self, accepting: bool, by: &str, reason: &str) -> Result<(Vec<u8>, Record)> {
        self.check(accepting, reason)?;
        let decision = Some(Decision { by: by.to_owned(), reason: reason.trim().to_owned() });
        Ok((codec::read(&self.picture("actual"))?, Record { decision, ..self.record.clone() }))
    }

    /// Makes it the baseline, or signs off its deviations from a design. The result is the file that was written.
    pub fn accept(&self, by: &str, reason: &str) -> Result<PathBuf> {
        let (file, mut record) = self.decided(true, by, reason)?;
        record.differences.retain(|_| self.is_design());
        for difference in &mut record.differences {
            difference.reason.get_or_insert_with(|| reason.trim().to_owned());
        }
        baseline_store::store(&self.store.accepted_path(), &file, &record)?;
        baseline_store::discard(&self.store.rejected_path(&codec::digest(&file)))?;
        Ok(self.store.accepted_path())
    }

    /// Makes it fail from now on. The result is the file that was written.
    pub fn reject(&self, by: &str, reason: &str) -> Result<PathBuf> {
        let (file, record) = self.decided(false, by, reason)?;
        let path = self.store.rejected_path(&codec::digest(&file));
        baseline_store::store(&path, &file, &Record { elements: Vec::new(), ..record })?;
        Ok(path)
    }
}

/// A review file, and the run that it comes from.
struct Found {
    path: PathBuf,
    run: PathBuf,
    store: BaselineStore,
    review_file: ReviewFile,
}

/// What the runs of one contract share: all of `EVIDENCE/runs/BATCH/CONTRACT` but the batch, which starts with its date.
fn origin(run: &Path) -> (&Path, &Path) {
    let dated =
        |folder: &Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(char::is_numeric));
    let split = run
        .ancestors()
        .filter(|batch| dated(batch))
        .find_map(|batch| Some((batch.parent().filter(|runs| runs.ends_with("runs"))?, run.strip_prefix(batch).ok()?)));
    split.unwrap_or((run, Path::new("")))
}

/// Gathers the folders and the review files in `folder`. Links are not followed.
fn walk(folder: &Path, depth: usize, folders: &mut Vec<PathBuf>, review_files: &mut Vec<PathBuf>) -> Result<()> {
    for name in names_in(folder)? {
        let path = folder.join(&name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() && depth < MAX_DEPTH => walk(&path, depth + 1, folders, review_files)?,
            Ok(found) if found.is_file() && name.ends_with(REVIEW_FILE) => review_files.push(path),
            _ => {}
        }
    }
    folders.push(folder.to_owned());
    Ok(())
}

impl Baselines {
    /// Reads `evidence`, which may have been copied from another machine. `passed` tells whether a folder is that of
    /// a run that passed: such a run settles all that earlier runs of its contract left.
    pub fn review(&self, evidence: &Path, passed: &dyn Fn(&Path) -> bool) -> Result<Review> {
        let (mut review, mut folders, mut paths) = (Review::default(), Vec::new(), Vec::new());
        walk(evidence, 0, &mut folders, &mut paths)?;
        let (mut found, project) = (Vec::new(), self.project());
        for path in paths {
            match self.read_review_file(path) {
                Ok(Found { review_file: ReviewFile { project: Some(other), record, .. }, .. })
                    if project.as_ref().is_some_and(|ours| *ours != other) =>
                {
                    review.other_projects.extend(record.map(|_| other));
                }
                Ok(one) => found.push(one),
                Err(error) => review.unreadable.push(error),
            }
        }
        let mut runs: BTreeMap<_, Vec<&PathBuf>> = BTreeMap::new();
        folders.iter().for_each(|folder| runs.entry(origin(folder)).or_default().push(folder));
        let settled = |one: &Found| {
            let elsewhere =
                |run: &Path| found.iter().any(|other| other.run == run && other.store.variant != one.store.variant);
            let mut later = runs.get(&origin(&one.run)).into_iter().flatten().rev().filter(|run| ***run > one.run);
            later.any(|run| passed(run) && !elsewhere(run))
        };
        let mut current: Vec<&Found> = found.iter().filter(|one| !settled(one)).collect();
        current.sort_by_key(|one| std::cmp::Reverse((one.review_file.taken, &one.path)));

        let (mut heard, mut proposed) = (BTreeSet::new(), BTreeSet::new());
        for one in current.iter().filter(|one| one.review_file.state != State::Unjudged) {
            if heard.insert((origin(&one.run), &one.store)) && !proposed.contains(&one.store) {
                match candidate(one) {
                    Ok(Some(candidate)) => {
                        proposed.extend((candidate.state != State::Rejected).then_some(&one.store));
                        review.candidates.push(candidate);
                    }
                    Ok(None) => {}
                    Err(error) => review.unreadable.push(error),
                }
            }
        }
        review.candidates.retain(|one| one.state != State::Rejected || !proposed.contains(&one.store));
        review.candidates.sort_by_key(Candidate::id);
        review.candidates.dedup_by_key(|one| one.id());

        let used: BTreeSet<PathBuf> = current.iter().map(|one| one.store.accepted_path()).collect();
        let ran: BTreeSet<&str> = found.iter().map(|one| one.store.variant.as_str()).collect();
        let all = self.root.join(baseline_store::FOLDER);
        for name in names_in(&all)? {
            let stored = ran.iter().map(|variant| all.join(&name).join(format!("{variant}.png")));
            review.unused.extend(stored.filter(|path| path.is_file() && !used.contains(path)));
        }
        Ok(review)
    }

    fn read_review_file(&self, path: PathBuf) -> Result<Found> {
        let review_file: ReviewFile = record::parse(&codec::read(&path)?, &shown(&path))?;
        let store = BaselineStore::named(&self.root, &review_file.name, &review_file.variant)
            .map_err(|error| codec::unusable(&shown(&path), format_args!("is damaged: {error}")))?;
        let is_step =
            |folder: &&Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("step-"));
        let run = path.ancestors().skip(1).find(|folder| !is_step(folder)).unwrap_or(&path).to_owned();
        Ok(Found { path, run, store, review_file })
    }
}

/// The review file's picture, unless there is none or the baseline has changed since it was taken.
fn candidate(found: &Found) -> Result<Option<Candidate>> {
    let Found { path, store, review_file, .. } = found;
    let Some(record) = review_file.record.clone() else { return Ok(None) };
    let baseline = codec::read_if_there(&store.accepted_path())?;
    if baseline.as_deref().map(codec::digest) != review_file.baseline {
        return Ok(None);
    }
    let mut candidate = Candidate { state: review_file.state, review_file: path.clone(), store: store.clone(), record };
    let actual = codec::read(&candidate.picture("actual"))?;
    // The same file can be proposed again, under other conditions or against another design.
    if baseline.as_ref() == Some(&actual) {
        let stored = store.accepted()?.and_then(|kept| kept.record);
        if stored.is_some_and(|stored| {
            (&stored.conditions, &stored.design) == (&candidate.record.conditions, &candidate.record.design)
        }) {
            return Ok(None);
        }
    }
    if store.rejected_path(&codec::digest(&actual)).is_file() {
        candidate.state = State::Rejected;
    }
    Ok(Some(candidate))
}

impl Review {
    /// The candidates that `wanted` stands for: a check's name for all of its variants, or one [`Candidate::id`].
    pub fn named(&self, wanted: &str) -> Result<Vec<&Candidate>> {
        let design = baseline_store::design_name(Path::new(wanted));
        let fits = |one: &&Candidate| {
            let name = &one.store.name;
            one.id() == wanted.to_lowercase()
                || *name == wanted.to_lowercase()
                || *name == slug(wanted)
                || wanted.contains('.') && *name == design
        };
        let found: Vec<_> = self.candidates.iter().filter(fits).collect();
        if found.is_empty() {
            let hint = match suggest(wanted, self.candidates.iter().map(|one| one.store.name.as_str())) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "`uiproof review` lists the pictures that do".to_owned(),
            };
            return Err(
                Error::new(Code::InvalidArgs, format!("no picture named {} awaits review", quote(wanted))).hint(hint)
            );
        }
        Ok(found)
    }
}
