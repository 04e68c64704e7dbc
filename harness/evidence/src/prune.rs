//! Removes old runs once there are too many batches or too many bytes, but never a contract's latest result.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uiproof_core::Verdict;

use crate::clock;
use crate::config::Config;
use crate::files::{children, find_files};
use crate::format::{JOURNAL, safe_json};
use crate::latest::{Latest, Subject};
use crate::reader::Journal;
use crate::store::{self, INDEX, PRUNED, UNPUSHED};

const HISTORY_KEPT: Duration = Duration::from_secs(400 * 86400);

/// What a batch holds. It is cached in the batch, so that starting a test does not read every old journal.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    bytes: u64,
    /// The runs that are spared for as long as they are the latest, each by its folder's path inside the batch.
    results: Vec<(PathBuf, Subject)>,
    /// The same for runs that replace earlier results and are not spared themselves.
    sessions: Vec<(PathBuf, Subject)>,
}

impl Index {
    fn of(batch: &Path) -> Index {
        let cached = fs::read(batch.join(INDEX)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        cached.unwrap_or_else(|| {
            let is_finished = store::is_unused(batch);
            let mut index = Index::default();
            for file in find_files(&[batch.to_owned()], &|_| true).unwrap_or_default() {
                index.bytes += fs::symlink_metadata(&file).map_or(0, |file| file.len());
                let Some(header) = file.ends_with(JOURNAL).then(|| Journal::header(&file)).flatten() else { continue };
                let run = file.parent().and_then(|run| run.strip_prefix(batch).ok()).unwrap_or(batch).to_owned();
                // Agents make up new names for their sessions without end, so only a failure counts as a result.
                let has_failed = || Journal::read(&file).is_ok_and(|run| run.end.verdict == Verdict::Fail);
                let list = if !header.agent || has_failed() { &mut index.results } else { &mut index.sessions };
                list.push((run, Subject::of(header)));
            }
            if is_finished && let Ok(json) = serde_json::to_vec(&index) {
                let _ = fs::write(batch.join(INDEX), json);
            }
            index
        })
    }
}

/// Makes room for a new batch. `batches` are the others, the oldest first. What cannot be removed now is tried again
/// when the next batch begins.
pub(crate) fn prune(evidence: &Path, batches: &[PathBuf], config: &Config) {
    let (mut latest, mut bytes) = (Latest::new(), 0u64);
    for (age, batch) in (1..).zip(batches.iter().rev()) {
        let index = Index::of(batch);
        let spared = index.results.iter().filter(|(_, subject)| latest.admits(subject, age));
        let spared: Vec<PathBuf> = spared.map(|(run, _)| batch.join(run)).collect();
        index.sessions.iter().for_each(|(_, subject)| _ = latest.admits(subject, age));
        bytes = bytes.saturating_add(index.bytes);
        let is_old = age >= config.keep.get() || bytes > config.keep_megabytes.get().saturating_mul(1_000_000);
        let has_others = spared.is_empty() || spared.len() < index.results.len() + index.sessions.len();
        if is_old && has_others && store::is_unused(batch) && is_pushed(batch) {
            remove_runs(batch, &spared);
        }
    }
    let oldest = clock::ago(HISTORY_KEPT);
    for day in children(&evidence.join("history")) {
        if crate::history::day_of(&day).is_some_and(|date| date < &oldest[..10]) {
            let _ = fs::remove_file(day);
        }
    }
}

fn is_pushed(batch: &Path) -> bool {
    find_files(&[batch.to_owned()], &|file| file.ends_with(UNPUSHED)).is_ok_and(|marks| marks.is_empty())
}

/// Removes a batch, or all of it but the `spared` runs.
fn remove_runs(batch: &Path, spared: &[PathBuf]) {
    if spared.is_empty() {
        let _ = fs::remove_dir_all(batch);
        return;
    }
    // `verify` must be able to tell what was pruned from what somebody removed.
    let kept: Vec<_> = spared.iter().filter_map(|run| run.strip_prefix(batch).ok()).map(store::portable).collect();
    if fs::write(batch.join(PRUNED), safe_json(&kept)).is_err() {
        return;
    }
    let mut open = children(batch);
    open.retain(|path| !path.ends_with(store::LOCK) && !path.ends_with(PRUNED));
    while let Some(path) = open.pop() {
        if !spared.iter().any(|run| run.starts_with(&path)) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        } else if !path.join(JOURNAL).is_file() {
            open.extend(children(&path));
        }
    }
}
