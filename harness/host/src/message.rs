//! The result message of a run.

use std::fmt::Write;
use std::path::Path;

use uiproof_core::text::printable;
use uiproof_core::{Outcome, Verdict};

/// Longer lists are in the evidence.
const MAX_CHANGES: usize = 8;

/// The verdict, the user's line, what was expected and found, and where to go next. `rerun` may be empty.
/// With `colour`, a diff has terminal codes.
pub fn describe_outcome(name: &str, outcome: &Outcome, rerun: &str, colour: bool) -> String {
    let mut out = format!("{} {}", outcome.verdict.to_string().to_uppercase(), printable(name));
    if let Some(source) = &outcome.source {
        let _ = write!(out, "  {}", printable(&source.to_string()));
    }
    out += sampling_note(outcome);
    let mut row = |label: &str, text: &str| {
        for (at, line) in text.lines().enumerate() {
            // The sides of a diff were made printable before it got its colours.
            let line = if label == "diff" { line.to_owned() } else { printable(line) };
            let _ = write!(out, "\n  {:<9} {line}", if at == 0 { label } else { "" });
        }
    };
    if let Some(error) = &outcome.error {
        row("likely", &error.causes.join("\n"));
        row("expected", error.expected.as_deref().unwrap_or_default());
        let (found, diff) = crate::mismatch::diff(error, colour).unwrap_or((&error.message, String::new()));
        row(if error.expected.is_some() { "found" } else { "cause" }, found);
        row("diff", &diff);
        row("nearest", &error.nearest.join("\n"));
        match outcome.changed.as_deref() {
            None => {}
            Some([]) => row("changed", "nothing, after the last action"),
            Some(changes) if changes.len() <= MAX_CHANGES => row("changed", &changes.join("\n")),
            Some(changes) => {
                let more = changes.len() - MAX_CHANGES;
                row("changed", &format!("{}\n… and {more} more", changes[..MAX_CHANGES].join("\n")));
            }
        }
        row("code", error.code.as_str());
        row("next", &error.hint);
    }
    for (error, source) in &outcome.other_errors {
        row("also", &format!("{}  {}", error.code, source.as_ref().map(ToString::to_string).unwrap_or_default()));
        error.expected.iter().for_each(|expected| row("", &format!("expected {expected}")));
        row("", &format!("found {}", error.message));
    }
    for warning in &outcome.warnings {
        row("warning", warning);
    }
    if outcome.verdict != Verdict::Pass {
        row("evidence", &outcome.evidence.as_deref().map(short_path).unwrap_or_default());
        row("rerun", rerun);
    }
    out
}

/// What ends the result line of a pass whose `never` could have missed a short-lived state. Otherwise it is empty.
pub fn sampling_note(outcome: &Outcome) -> &'static str {
    if outcome.sampled && outcome.verdict == Verdict::Pass { " (`never` was sampled)" } else { "" }
}

/// A path relative to where the user typed the command, which under cargo is not our own working folder.
pub fn short_path(path: &Path) -> String {
    let typed_in = std::env::var_os("PWD").map(Into::into).or_else(|| std::env::current_dir().ok());
    typed_in.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).display().to_string()
}
