//! Builds a report from the database and the bucket, by fetching each run's folder again.

use std::path::{Path, PathBuf};
use std::time::Duration;

use uiproof_core::{Code, Error, Result, Verdict, show_duration};

use super::Database;
use super::bucket::{Bucket, for_each};
use super::rows::PushedRun;
use crate::clock;
use crate::files::{file_name, not_written};
use crate::format::{JOURNAL, TREES};
use crate::latest::{Latest, Subject};
use crate::reader::Journal;
use crate::report::Report;

/// Reports on every run at `commit`, or else on the latest of each contract on each device, back to `period` ago.
/// The runs are put in `scratch`, which must last until the report is written.
pub fn report(database: &Database, period: Duration, commit: Option<&str>, scratch: &Path) -> Result<Report> {
    let bucket = Bucket::from_environment()?;
    let mut runs = database.runs(&clock::ago(period), commit)?;
    if commit.is_none() {
        let mut latest = Latest::new();
        runs.retain(|run| latest.admits(&Subject::of(run.header()), batch(run)));
    }
    if runs.is_empty() {
        let at = commit.map(|commit| format!(" at the commit {commit}")).unwrap_or_default();
        return Err(Error::new(
            Code::InvalidArgs,
            format!("the database has no run{at} in the last {}", show_duration(period)),
        )
        .hint("push some with `uiproof journal push`, or look further back with --since"));
    }
    let folder = |run: &PushedRun| scratch.join(batch(run)).join(file_name(&run.id));
    for_each(&runs, |run| fetch(&bucket, run, &folder(run)))?;
    let read = |run: &PushedRun| {
        let journal = Journal::verify(&folder(run).join(JOURNAL)).ok().filter(|journal| journal.header.id == run.id);
        journal.unwrap_or_else(|| without_journal(run, folder(run)))
    };
    Ok(Report::of_fetched(runs.iter().map(read).collect()))
}

/// The name of a run's batch, for a folder. A run that names none is a batch of its own.
fn batch(run: &PushedRun) -> String {
    file_name(if run.summary.batch.is_empty() { &run.id } else { &run.summary.batch })
}

/// Fetches the journal, and then the files that it lists. What the bucket lacks is found missing when the run is read.
fn fetch(bucket: &Bucket, run: &PushedRun, folder: &Path) -> Result<()> {
    let save = |object: &str, file: PathBuf| {
        let Some(content) = bucket.get(object)? else { return Ok(()) };
        let written =
            file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&file, content));
        written.map_err(|cause| not_written(&file, cause))
    };
    for path in [JOURNAL, TREES] {
        run.summary.files.get(path).map_or(Ok(()), |object| save(object, folder.join(path)))?;
    }
    let Ok(journal) = Journal::read(&folder.join(JOURNAL)) else { return Ok(()) };
    journal
        .artifacts()
        .try_for_each(|listed| journal.file(&listed.path).map_or(Ok(()), |file| save(&listed.sha256, file)))
}

/// As on disk, a fail stays a fail without its evidence, and a pass does not stay a pass.
fn without_journal(run: &PushedRun, folder: PathBuf) -> Journal {
    let message = format!("the database says {}, but the bucket does not have this run's journal", run.verdict);
    let error = Error::new(Code::EvidenceNotWritten, message)
        .hint("run `uiproof journal push` where its evidence is, with the bucket's variables set");
    let mut journal = Journal::absent(run.header(), folder, error);
    (journal.end.verdict, journal.end.millis) = (run.verdict.max(Verdict::Inconclusive), run.summary.millis);
    journal
}
