//! What is sent of a run, and what the row of its verdict gives back.
//!
//! An object's name is the SHA-256 of its content. So a row can name its object before, or without, any upload, and
//! never has to change.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, DeviceInfo, Error, Platform, Result, Verdict};

use crate::files::read_file;
use crate::format::{Header, JOURNAL, JOURNAL_VERSION, Since, TREES, VERSION, safe_json, sha256};
use crate::history::Note;
use crate::reader::Journal;
use crate::{report, store, text_files};

const MAX_EXCERPT: usize = 4000;
/// The `step_index` of the row that holds a run's verdict.
const VERDICT_ROW: i32 = -1;

/// The column `run`, in the row of a verdict.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Summary {
    pub version: u32,
    pub suite: String,
    pub name: String,
    pub commit: Option<String>,
    pub device: String,
    pub driver: String,
    pub agent: bool,
    pub started_at: String,
    pub millis: u64,
    /// The name of its batch's folder.
    pub batch: String,
    /// The objects of the journal, and of any file that the journal does not list, by their paths.
    pub files: BTreeMap<String, String>,
    /// The object of its report, if it did not pass.
    pub report: Option<String>,
}

/// One row of the table, without the columns that all rows of a run share.
#[derive(Serialize)]
struct Row<'a> {
    step_index: i64,
    action: String,
    status: String,
    artifact_path: String,
    artifact_object: Option<&'a str>,
    log_excerpt: String,
    created_at: &'a str,
    run: Option<&'a Summary>,
}

/// A run that is ready to be sent.
pub(super) struct Parcel<'a> {
    pub run: &'a Journal,
    /// The object of each of its files, by path.
    pub files: BTreeMap<String, String>,
    /// `None` while the run is going. It has no verdict yet, and its files may be written again to hide a secret.
    pub summary: Option<Summary>,
}

impl<'a> Parcel<'a> {
    pub fn of(run: &'a Journal) -> Result<Self> {
        if !run.has_ended && !store::is_abandoned(&run.folder) {
            return Ok(Parcel { run, files: BTreeMap::new(), summary: None });
        }
        let mut files: BTreeMap<_, _> = run.artifacts().map(|file| (file.path.clone(), file.sha256.clone())).collect();
        let mut unlisted = BTreeMap::new();
        // A run that was killed has not listed its trees.
        for path in [JOURNAL, TREES].into_iter().filter(|path| !files.contains_key(*path)) {
            if run.file(path).is_some_and(|file| file.is_file()) {
                unlisted.insert(path.to_owned(), sha256(&[&read(run, path)?]));
            }
        }
        files.extend(unlisted.clone());
        let (header, batch) = (&run.header, store::batch_of(&run.folder).and_then(Path::file_name));
        let summary = Summary {
            version: VERSION,
            suite: printable(&header.suite),
            name: printable(&header.name),
            commit: header.commit.as_deref().map(printable),
            device: printable(&header.device.name),
            driver: printable(&header.device.driver),
            agent: header.agent,
            started_at: printable(&header.at),
            millis: run.end.millis,
            batch: batch.unwrap_or_default().to_string_lossy().into_owned(),
            files: unlisted,
            report: report_page(run).map(|page| sha256(&[page.as_bytes()])),
        };
        Ok(Parcel { run, files, summary: Some(summary) })
    }

    /// Its rows, as a JSON array.
    pub fn rows(&self) -> String {
        let run = self.run;
        let evidence = run.folder.ancestors().find(|folder| folder.ends_with("runs")).and_then(Path::parent);
        let folder = evidence.and_then(|evidence| run.folder.strip_prefix(evidence).ok()).unwrap_or(&run.folder);
        let row = |step_index, action: &str, status: &str, file: Option<&String>, log_excerpt, created_at| {
            let file = file.and_then(|file| file.split('#').next()).unwrap_or(JOURNAL);
            Row {
                step_index,
                action: printable(action),
                status: printable(status),
                artifact_path: printable(&format!("{}/{file}", folder.display()).replace('\\', "/")),
                artifact_object: self.files.get(file).map(String::as_str),
                log_excerpt,
                created_at,
                run: None,
            }
        };
        let steps = run.steps.iter().map(|step| {
            let file = step.shot_after.as_ref().map(|shot| &shot.path).or(step.after.as_ref());
            let excerpt = excerpt(step.error.as_ref(), &step.since);
            row(step.index as i64, &step.command, &step.status, file, excerpt, step.at.as_str())
        });
        let verdict = self.summary.as_ref().map(|summary| {
            let (end, action) = (&run.end, format!("verdict {}", run.header.name));
            let file = end.screenshot.as_ref().map(|shot| &shot.path);
            let (status, excerpt) = (end.verdict.to_string(), excerpt(end.error.as_ref(), &end.since));
            Row { run: Some(summary), ..row(VERDICT_ROW.into(), &action, &status, file, excerpt, end.at.as_str()) }
        });
        safe_json(&steps.chain(verdict).collect::<Vec<_>>())
    }
}

/// The report that goes with a run's files. As with screenshots, a pass has none.
pub(super) fn report_page(run: &Journal) -> Option<String> {
    (run.end.verdict != Verdict::Pass).then(|| report::standalone_page(run))
}

/// The content of one of a run's files.
pub(super) fn read(run: &Journal, path: &str) -> Result<Vec<u8>> {
    let file = run.file(path).ok_or_else(|| std::io::Error::other("it lies outside the run's folder"));
    file.and_then(|file| read_file(&file)).map_err(|cause| damaged(run, path, cause))
}

pub(super) fn damaged(run: &Journal, path: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::EvidenceNotWritten, format!("cannot send {}: {cause}", run.folder.join(path).display()))
        .hint("`uiproof verify` says whether the evidence is damaged")
}

fn excerpt(error: Option<&Error>, since: &Since) -> String {
    let lines = error.map(|error| format!("{}: {error}", error.code)).into_iter();
    let lines = lines.chain(since.logs.iter().map(text_files::log_line)).map(|line| printable(&line));
    shorten(&lines.collect::<Vec<_>>().join("\n"), MAX_EXCERPT)
}

/// A run, as the row of its verdict tells it.
#[derive(Deserialize)]
pub(super) struct PushedRun {
    pub id: String,
    pub platform: Platform,
    pub verdict: Verdict,
    /// For a row of uiproof 0.1.0 it has only the name and the times, and the version 0.
    pub summary: Summary,
}

impl PushedRun {
    pub fn header(&self) -> Header {
        let Summary { suite, name, commit, device, driver, agent, started_at: at, .. } = self.summary.clone();
        let device = DeviceInfo { platform: self.platform, name: device, driver, ..DeviceInfo::default() };
        let (version, id) = (JOURNAL_VERSION, self.id.clone());
        Header { version, id, at, name, suite, device, commit, agent, ..Header::default() }
    }

    pub fn note(&self) -> Note {
        let mut header = self.header();
        // An unknown commit is not taken for another run's, which would make a fix look like flakiness.
        if self.summary.version == 0 {
            header.commit = Some(self.id.clone());
        }
        Note::of_verdict(&header, Some(self.verdict), self.summary.millis)
    }
}
