//! Adds up the history for each contract.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use uiproof_core::text::printable;
use uiproof_core::{Result, Verdict, show_duration};

use crate::clock;
use crate::files::find_files;
use crate::format::JOURNAL;
use crate::history::{Note, What, day_of, read_day};
use crate::reader::Journal;

/// How each contract fared over a period.
#[derive(Debug, Serialize)]
pub struct History {
    /// When the period began.
    pub since: String,
    /// The contracts, the least reliable first.
    pub contracts: Vec<ContractHistory>,
    /// How many lines or journals could not be read.
    pub unreadable: usize,
    /// Whether its source has people's decisions, which the database does not.
    #[serde(skip)]
    pub(crate) has_decisions: bool,
}

/// How one contract fared.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct ContractHistory {
    /// The test binary or script that it belongs to.
    pub suite: String,
    /// Its name.
    pub name: String,
    /// How often it ran.
    pub runs: usize,
    /// How often it passed.
    pub passed: usize,
    /// How often it failed.
    pub failed: usize,
    /// How often it was inconclusive, or was cut off.
    pub inconclusive: usize,
    /// How many runs repeated an earlier one at the same commit.
    pub repeats: usize,
    /// How many of those had another verdict than the run before.
    pub flips: usize,
    /// The median time of the runs that ended.
    pub median_millis: u64,
    /// The longest time.
    pub longest_millis: u64,
    /// How many pictures and actions a person approved.
    pub approved: usize,
    /// How many a person rejected.
    pub rejected: usize,
}

impl History {
    /// Reads the histories and journals under `paths`, back to `period` ago. Each run counts once.
    pub fn read(paths: &[PathBuf], period: Duration) -> Result<History> {
        let since = clock::ago(period);
        let (mut notes, mut unreadable) = (HashMap::<String, Note>::new(), 0);
        for day in find_files(paths, &|file| day_of(file).is_some_and(|date| date >= &since[..10]))? {
            for note in read_day(&day) {
                match note {
                    Some(note) if is_open(&note) => _ = notes.entry(note.id.clone()).or_insert(note),
                    Some(note) => _ = notes.insert(note.id.clone(), note),
                    None => unreadable += 1,
                }
            }
        }
        for path in find_files(paths, &|file| file.ends_with(JOURNAL))? {
            match Journal::read(&path) {
                Ok(run) => {
                    let note = Note::of_run(&run.header, run.has_ended.then_some(&run.end));
                    notes.insert(note.id.clone(), note);
                }
                Err(_) => unreadable += 1,
            }
        }
        Ok(History { unreadable, ..History::of(notes.into_values().collect(), since) })
    }

    /// Adds up those of `notes` that are no older than `since`.
    pub(crate) fn of(mut notes: Vec<Note>, since: String) -> History {
        notes.retain(|note| note.at >= since);
        notes.sort_by(|a, b| a.at.cmp(&b.at));
        let mut by_contract: BTreeMap<(&str, &str), Vec<&What>> = BTreeMap::new();
        for note in &notes {
            by_contract.entry((&note.suite, &note.name)).or_default().push(&note.what);
        }
        let mut contracts: Vec<_> = by_contract.into_iter().map(|(key, notes)| add_up(key, &notes)).collect();
        contracts.sort_by_key(|contract| (contract.passed * 1000).checked_div(contract.runs));
        History { since, contracts, unreadable: 0, has_decisions: true }
    }
}

fn is_open(note: &Note) -> bool {
    matches!(note.what, What::Run { verdict: None, .. })
}

fn add_up((suite, name): (&str, &str), notes: &[&What]) -> ContractHistory {
    let mut sum = ContractHistory { suite: suite.to_owned(), name: name.to_owned(), ..ContractHistory::default() };
    let (mut times, mut latest) = (Vec::new(), HashMap::new());
    for note in notes {
        match note {
            What::Decision { approved: true, .. } => sum.approved += 1,
            What::Decision { approved: false, .. } => sum.rejected += 1,
            What::Run { commit, verdict, millis, .. } => {
                times.extend(verdict.map(|_| *millis));
                let verdict = verdict.unwrap_or(Verdict::Inconclusive);
                sum.runs += 1;
                match verdict {
                    Verdict::Pass => sum.passed += 1,
                    Verdict::Fail => sum.failed += 1,
                    Verdict::Inconclusive => sum.inconclusive += 1,
                }
                if let Some(before) = latest.insert(commit, verdict) {
                    sum.repeats += 1;
                    sum.flips += usize::from(before != verdict);
                }
            }
        }
    }
    times.sort_unstable();
    sum.median_millis = times.get(times.len() / 2).copied().unwrap_or(0);
    sum.longest_millis = times.last().copied().unwrap_or(0);
    sum
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounding down keeps one failure in a thousand from reading as 100%.
        let share = |part: usize, whole: usize| (part * 100).checked_div(whole).map_or("-".into(), |n| format!("{n}%"));
        let time = |millis| show_duration(Duration::from_millis(millis));
        let head = ["runs", "passed", "failed", "inconclusive", "flaky", "median", "longest", "approved", "rejected"];
        let head = &head[..if self.has_decisions { head.len() } else { head.len() - 2 }];
        writeln!(f, "{}  contract", Vec::from_iter(head.iter().map(|title| format!("{title:>6}"))).join("  "))?;
        for of in &self.contracts {
            let cells = [
                of.runs.to_string(),
                share(of.passed, of.runs),
                of.failed.to_string(),
                of.inconclusive.to_string(),
                format!("{}/{}", of.flips, of.repeats),
                time(of.median_millis),
                time(of.longest_millis),
                of.approved.to_string(),
                of.rejected.to_string(),
            ];
            for (cell, title) in cells.iter().zip(head) {
                write!(f, "{cell:>0$}  ", title.len().max(6))?;
            }
            writeln!(f, "{}", printable(format!("{} {}", of.suite, of.name).trim_start()))?;
        }
        let total = |count: fn(&ContractHistory) -> usize| self.contracts.iter().map(count).sum::<usize>();
        let (runs, flaky) = (total(|of| of.runs), total(|of| usize::from(of.flips > 0)));
        let (passed, all) = (share(total(|of| of.passed), runs), self.contracts.len());
        write!(f, "\nsince {}: runs {runs}, passed {passed}, flaky contracts {flaky} of {all}", &self.since[..10])?;
        if self.unreadable > 0 {
            write!(f, ", unreadable records {}", self.unreadable)?;
        }
        Ok(())
    }
}
