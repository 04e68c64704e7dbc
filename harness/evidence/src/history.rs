//! A line for each run and each human decision, which outlives the pruning of the runs themselves.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use uiproof_core::{Result, Verdict};

use crate::clock;
use crate::files::{children, not_written, read_file};
use crate::format::{EndRecord, Header, JOURNAL, VERSION, safe_json};
use crate::reader::Journal;
use crate::store::{around, subfolder};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    version: u32,
    /// The UUID of the run or of the decision.
    pub id: String,
    pub at: String,
    pub suite: String,
    pub name: String,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum What {
    /// Noted when it starts and again when it ends, so that one that was killed counts as inconclusive.
    Run {
        commit: Option<String>,
        verdict: Option<Verdict>,
        millis: u64,
        sealed: Option<Ended>,
    },
    Decision {
        run: String,
        subject: String,
        approved: bool,
        by: String,
    },
}

/// Where an ended run is, from the evidence folder, and the hash of its last line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ended {
    folder: Vec<String>,
    head: String,
}

/// What a person decided.
#[derive(Clone, Debug)]
pub struct Decision {
    /// What it was about: a picture's name, or an action.
    pub subject: String,
    /// Whether it was approved.
    pub approved: bool,
}

/// Notes a person's decision about the run whose folder is, or holds, `path`.
pub fn note_decision(path: &Path, decision: &Decision) -> Result<()> {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let run = path.ancestors().find(|folder| folder.join(JOURNAL).is_file()).unwrap_or(&path);
    let header = Journal::read(&run.join(JOURNAL))?.header;
    // A run that was copied out of its evidence folder keeps its decisions with it.
    decided(around(run).unwrap_or(run), &header, decision, &person())
}

/// The name of the person at this terminal.
pub fn person() -> String {
    ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok()).unwrap_or_else(|| "a person".to_owned())
}

pub(crate) fn decided(evidence: &Path, run: &Header, decision: &Decision, by: &str) -> Result<()> {
    let Decision { subject, approved } = decision.clone();
    let what = What::Decision { run: run.id.clone(), subject, approved, by: by.to_owned() };
    append(evidence, &Note { id: uuid::Uuid::new_v4().to_string(), at: clock::now(), what, ..Note::of_run(run, None) })
}

pub(crate) fn note_start(evidence: &Path, run: &Header) -> Result<()> {
    append(evidence, &Note::of_run(run, None))
}

pub(crate) fn note_end(evidence: &Path, run: &Header, end: &EndRecord, folder: &Path, head: String) -> Result<()> {
    let mut note = Note::of_run(run, Some(end));
    if let (What::Run { sealed, .. }, Ok(inside)) = (&mut note.what, folder.strip_prefix(evidence)) {
        let folder = inside.iter().map(|part| part.to_string_lossy().into_owned()).collect();
        *sealed = Some(Ended { folder, head });
    }
    append(evidence, &note)
}

/// The batch, the folder and the hash of each run that the history saw end.
pub(crate) fn ended_runs(evidence: &Path) -> Vec<(PathBuf, PathBuf, String)> {
    let days = children(&evidence.join("history")).into_iter().filter(|file| day_of(file).is_some());
    let ended = days.flat_map(|day| read_day(&day)).flatten().filter_map(|note| match note.what {
        What::Run { sealed: Some(Ended { folder, head }), .. } => {
            let path = |parts: &[String]| evidence.join(parts.iter().collect::<PathBuf>());
            Some((path(folder.get(..2)?), path(&folder), head))
        }
        _ => None,
    });
    ended.collect()
}

/// A day's notes, with `None` for each that cannot be read.
pub(crate) fn read_day(day: &Path) -> Vec<Option<Note>> {
    let Ok(bytes) = read_file(day) else { return vec![None] };
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| serde_json::from_str::<Note>(line).ok().filter(|note| note.version == VERSION)).collect()
}

impl Note {
    pub(crate) fn of_run(run: &Header, end: Option<&EndRecord>) -> Self {
        Note::of_verdict(run, end.map(|end| end.verdict), end.map_or(0, |end| end.millis))
    }

    pub(crate) fn of_verdict(run: &Header, verdict: Option<Verdict>, millis: u64) -> Self {
        let what = What::Run { commit: run.commit.clone(), verdict, millis, sealed: None };
        let Header { id, at, suite, name, .. } = run.clone();
        Note { version: VERSION, id, at, suite, name, what }
    }
}

fn append(evidence: &Path, note: &Note) -> Result<()> {
    let day = evidence.join(format!("history/{}.jsonl", &clock::now()[..10]));
    // One write keeps the lines of several processes apart, and the first newline ends a line that was cut off.
    let line = format!("\n{}", safe_json(note));
    let open = |create| File::options().create(create).append(true).open(&day);
    let file = open(false).or_else(|_| subfolder(evidence, "history").and_then(|_| open(true)));
    file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(|cause| not_written(&day, cause))
}

/// The date of a file of the history.
pub(crate) fn day_of(file: &Path) -> Option<&str> {
    let date = file.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    (date.len() == 10 && date.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')).then_some(date)
}
