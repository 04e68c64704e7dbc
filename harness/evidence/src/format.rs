//! The journal's stored form: one JSON object a line, each ending in a hash of itself and the line before.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uiproof_core::text::shorten;
use uiproof_core::{DeviceInfo, Error, Layer, LogLine, Outcome, Rect, Request, Route, Source, Verdict, Waiver};

use crate::clock;
use crate::config::Level;

/// The version of the history, approvals and the JSON report.
pub(crate) const VERSION: u32 = 1;
/// The version of the journals that are written. Version 1 has each tree in a file of its own, and no `effects`.
pub(crate) const JOURNAL_VERSION: u32 = 2;

/// The name of the journal in a run's folder.
pub const JOURNAL: &str = "journal.jsonl";

/// The name of the file that holds a run's trees.
pub(crate) const TREES: &str = "trees.jsonl";

/// The most log lines, requests and changes that one journal line holds.
const MAX_ITEMS: usize = 500;
/// The most characters that are kept of each.
const MAX_CHARACTERS: usize = 4000;

const HASH_KEY: &str = ",\"hash\":\"";

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "a line exists only while it is read or written")]
pub(crate) enum Line {
    Start(Header),
    Step(StepRecord),
    End(EndRecord),
}

/// What ran, where and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The format's version.
    pub version: u32,
    /// The run's UUID.
    pub id: String,
    /// When it began.
    pub at: String,
    /// The test's or session's name.
    pub name: String,
    /// The test binary or script that it belongs to.
    pub suite: String,
    /// The contract's doc comment.
    pub doc: String,
    /// Where the contract is written.
    pub source: Option<Source>,
    /// The app's name in the config, or its address.
    pub app: String,
    /// The device, with its system and browser.
    pub device: DeviceInfo,
    /// The project's git commit.
    pub commit: Option<String>,
    /// Whether an agent drove it.
    pub agent: bool,
    /// The evidence level.
    pub level: Level,
    /// The version of uiproof.
    pub uiproof: String,
}

/// A file of the run, as a line lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    /// Its path from the run's folder, with `/`.
    pub path: String,
    /// The hash of its content.
    pub sha256: String,
    /// Its size.
    pub bytes: u64,
}

/// A screenshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screenshot {
    /// The path of its PNG.
    pub path: String,
    /// What it shows, in the units of the tree.
    pub area: Rect,
    /// Where the step's target is in it.
    pub outline: Option<Rect>,
    /// For a picture that several steps may share: the step just before whose input it was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_before: Option<usize>,
    /// For such a picture: the tree of what it shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
}

/// The screens around an action, which at the default level are stored only once the run has not passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Screens {
    pub step: usize,
    pub before: Option<Screenshot>,
    pub after: Option<Screenshot>,
}

/// How many of a step's last log lines and requests came after its input. The rest followed the action before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct AfterInput {
    pub logs: usize,
    pub requests: usize,
}

/// The element that a step's locator resolved to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resolved {
    /// Its number in the tree.
    pub id: u64,
    /// Its role and name.
    pub label: String,
    /// Where it was.
    pub bounds: Option<Rect>,
}

/// What an action changed, which is known only once the app has settled and so is told by a later line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// The action's step.
    pub step: usize,
    /// The tree diff, one change a line.
    pub changes: Vec<String>,
}

/// A finished step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    /// Its place in the run, from 0.
    pub index: usize,
    /// When it ended.
    pub at: String,
    /// How long it took.
    pub millis: u64,
    /// Its verb.
    pub verb: String,
    /// The command in full.
    pub command: String,
    /// Where it was asked.
    pub source: Option<Source>,
    /// For a check, its layer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<Layer>,
    /// What its target resolved to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Resolved>,
    /// How input was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    /// Whether the target was seen to receive the input.
    pub confirmed: bool,
    /// The check before the action that was left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<Waiver>,
    /// `ok`, `fail` or `inconclusive`.
    pub status: String,
    /// What went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// The tree that it began on, for [`Journal::tree`](crate::Journal::tree).
    pub before: Option<String>,
    /// The latest tree at its end.
    pub after: Option<String>,
    /// Where the trees are partial: what changed on the screen since the previous step, one change a line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<String>>,
    /// The screen before an action.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shot_before: Option<Screenshot>,
    /// The screen after an action.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shot_after: Option<Screenshot>,
    /// The paths of its attachments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    /// A person's answers, and evidence that the device could not give.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// For an action: which of its logs and requests are its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_input: Option<AfterInput>,
    /// What came with it.
    #[serde(flatten)]
    pub since: Since,
}

/// The verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndRecord {
    /// When the run ended.
    pub at: String,
    /// How long it took.
    pub millis: u64,
    /// The verdict.
    pub verdict: Verdict,
    /// The error that decided it.
    pub error: Option<Error>,
    /// The line that the error belongs to.
    pub source: Option<Source>,
    /// The verdict of each layer that had a check.
    pub layers: BTreeMap<Layer, Verdict>,
    /// How many checks held.
    pub checks: usize,
    /// What a reader should know even on a pass.
    pub warnings: Vec<String>,
    /// Whether a `never` clause was only sampled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    /// The last tree.
    pub tree: Option<String>,
    /// The last screen.
    pub screenshot: Option<Screenshot>,
    /// A reader moves each to its step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) screens: Vec<Screens>,
    /// The path of the video.
    pub video: Option<String>,
    /// What came with it.
    #[serde(flatten)]
    pub since: Since,
}

/// What has gathered since the previous line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Since {
    /// An excerpt of the log.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
    /// The requests that ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Request>,
    /// What an earlier action changed. On the last line, it is the last action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The effects that were worked out since the previous line. A reader moves each to the step after its action.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) effects: Vec<Effect>,
    /// The files that were written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Artifact>,
}

impl EndRecord {
    pub(crate) fn new(outcome: &Outcome, millis: u64) -> Self {
        EndRecord {
            at: clock::now(),
            millis,
            verdict: outcome.verdict,
            error: outcome.error.clone(),
            source: outcome.source.clone(),
            layers: outcome.layers.clone(),
            checks: outcome.checks,
            warnings: outcome.warnings.clone(),
            sampled: outcome.sampled,
            tree: None,
            screenshot: None,
            screens: Vec::new(),
            video: None,
            since: Since::default(),
        }
    }

    /// The record with the verdict as it now stands.
    pub(crate) fn with_outcome(self, outcome: &Outcome) -> Self {
        let EndRecord { millis, tree, screenshot, screens, video, since, .. } = self;
        EndRecord { tree, screenshot, screens, video, since, ..EndRecord::new(outcome, millis) }
    }
}

impl Since {
    /// The latest of `logs` and `requests`. Each is redacted before it is shortened, which could leave half a secret.
    pub(crate) fn excerpt(logs: &[LogLine], requests: &[Request], redact: impl Fn(&str) -> String) -> Since {
        let cut = |text: &str| shorten(&redact(text), MAX_CHARACTERS);
        let (logs_left, requests_left) =
            (logs.len().saturating_sub(MAX_ITEMS), requests.len().saturating_sub(MAX_ITEMS));
        let left_out = (logs_left + requests_left > 0).then(|| LogLine {
            source: "uiproof".to_owned(),
            level: "info".to_owned(),
            text: format!("{logs_left} earlier log lines and {requests_left} earlier requests are left out"),
        });
        let logs = logs[logs_left..].iter().map(|line| LogLine { text: cut(&line.text), ..line.clone() });
        let requests = requests[requests_left..].iter().map(|sent| Request { url: cut(&sent.url), ..sent.clone() });
        Since { logs: left_out.into_iter().chain(logs).collect(), requests: requests.collect(), ..Since::default() }
    }
}

/// As many of a diff's lines as a journal line holds.
pub(crate) fn excerpt_of_changes(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = (lines.len() > MAX_ITEMS).then(|| format!("… and {} more", lines.len() - MAX_ITEMS));
    lines.take(MAX_ITEMS).map(|line| shorten(&line, MAX_CHARACTERS)).chain(more).collect()
}

impl Line {
    /// The line as it is stored, with its newline, and its hash.
    pub(crate) fn to_hashed_text(&self, previous: &str) -> (String, String) {
        let mut text = safe_json(self);
        text.pop();
        let hash = sha256(&[previous.as_bytes(), text.as_bytes()]);
        (format!("{text}{HASH_KEY}{hash}\"}}\n"), hash)
    }

    /// The hash that a stored line claims, and whether it is the true one.
    pub(crate) fn check_hash<'a>(text: &'a str, previous: &str) -> Option<(&'a str, bool)> {
        let (body, hash) = text.strip_suffix("\"}")?.rsplit_once(HASH_KEY)?;
        Some((hash, hash == sha256(&[previous.as_bytes(), body.as_bytes()])))
    }

    pub(crate) fn since_mut(&mut self) -> Option<&mut Since> {
        match self {
            Line::Start(_) => None,
            Line::Step(StepRecord { since, .. }) | Line::End(EndRecord { since, .. }) => Some(since),
        }
    }

    /// Each diff that the line holds.
    pub(crate) fn changes(&mut self) -> Vec<&mut Vec<String>> {
        let (own, since) = match self {
            Line::Start(_) => return Vec::new(),
            Line::Step(step) => (step.changes.as_mut(), &mut step.since),
            Line::End(end) => (None, &mut end.since),
        };
        since.effect.iter_mut().chain(&mut since.effects).map(|effect| &mut effect.changes).chain(own).collect()
    }

    /// Every text that came from an app or a user. Keys, verdicts and paths are ours, and must stay readable
    /// even when a password is `pass`.
    pub(crate) fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        let (error, since) = match self {
            Line::Start(header) => return vec![&mut header.doc, &mut header.app],
            Line::Step(step) => {
                texts.push(&mut step.command);
                texts.extend(step.target.as_mut().map(|target| &mut target.label));
                texts.extend(step.notes.iter_mut().chain(step.changes.iter_mut().flatten()));
                (&mut step.error, &mut step.since)
            }
            Line::End(end) => {
                texts.extend(&mut end.warnings);
                (&mut end.error, &mut end.since)
            }
        };
        if let Some(problem) = error.as_deref_mut() {
            texts.extend([&mut problem.message, &mut problem.hint]);
            texts.extend(problem.expected.iter_mut().chain(&mut problem.nearest).chain(&mut problem.causes));
        }
        texts.extend(since.logs.iter_mut().map(|line| &mut line.text));
        for request in &mut since.requests {
            texts.extend(request.failure.iter_mut().chain([&mut request.url]));
        }
        texts.extend(since.effect.iter_mut().chain(&mut since.effects).flat_map(|effect| &mut effect.changes));
        texts
    }
}

/// JSON with nothing in it that a terminal would obey: serde escapes only the controls below U+0020.
pub(crate) fn safe_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("our records have only text for keys");
    let obeyed = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // Their first bytes are far quicker to look for.
    if ![0x7f, 0xc2, 0xe2].iter().any(|first| json.as_bytes().contains(first)) || !json.contains(obeyed) {
        return json;
    }
    json.chars().map(|c| if obeyed(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() }).collect()
}

/// The SHA-256 of `parts` joined, in hexadecimal.
pub(crate) fn sha256(parts: &[&[u8]]) -> String {
    let mut hash = hmac_sha256::Hash::new();
    parts.iter().for_each(|part| hash.update(part));
    hex(hash.finalize())
}

pub(crate) fn hex(hash: [u8; 32]) -> String {
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}
