//! Sorts a report's journals into contracts, their runs, and the sessions of each run.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use uiproof_core::{Layer, Verdict};

use crate::latest::{Latest, Subject};
use crate::reader::Journal;
use crate::store::batch_of;

/// A contract, a script or an agent's session, with every run of it.
#[derive(Serialize)]
pub(super) struct Contract {
    pub suite: String,
    pub name: String,
    /// The worst of its latest runs.
    pub verdict: Verdict,
    pub layers: BTreeMap<Layer, Verdict>,
    /// The latest runs first, and of those the worst.
    pub runs: Vec<ContractRun>,
}

/// One run of a contract.
#[derive(Serialize)]
pub(super) struct ContractRun {
    pub verdict: Verdict,
    /// Whether no later batch ran the contract on this device.
    pub latest: bool,
    /// The position of each session's journal, in the order of opening.
    pub sessions: Vec<usize>,
    /// The one of `sessions` that has the cause of the verdict.
    pub deciding: usize,
}

/// The contract's name, and whether this is a session other than its first.
fn contract_name(journal: &Journal) -> (&str, bool) {
    let name = &journal.header.name;
    let further = name.rsplit_once("_session_").filter(|(_, number)| number.parse::<usize>().is_ok());
    further.filter(|_| !journal.header.agent).map_or((name, false), |(first, _)| (first, true))
}

/// The contracts, the worst first.
pub(super) fn of(journals: &[Journal]) -> Vec<Contract> {
    let batch = |at: usize| -> &Path { batch_of(&journals[at].folder).unwrap_or(&journals[at].folder) };
    let mut oldest_first: Vec<usize> = (0..journals.len()).collect();
    oldest_first.sort_by_key(|at| (&journals[*at].header.at, &journals[*at].header.name));
    let mut by_contract = BTreeMap::<(&str, &str), Vec<Vec<usize>>>::new();
    for at in oldest_first {
        let (name, is_further) = contract_name(&journals[at]);
        let runs = by_contract.entry((&journals[at].header.suite, name)).or_default();
        let same_batch = |run: &&mut Vec<usize>| batch_of(&journals[run[0]].folder) == batch_of(&journals[at].folder);
        match runs.iter_mut().rfind(same_batch).filter(|_| is_further) {
            Some(run) => run.push(at),
            None => runs.push(vec![at]),
        }
    }
    let contracts = by_contract.into_iter().map(|((suite, name), runs)| {
        let mut latest = Latest::new();
        let newest_first = runs.into_iter().rev().map(|sessions| {
            let deciding = deciding(journals, &sessions);
            let latest = latest.admits(&Subject::of(journals[sessions[0]].header.clone()), batch(sessions[0]));
            ContractRun { verdict: journals[deciding].end.verdict, latest, sessions, deciding }
        });
        let mut runs: Vec<ContractRun> = newest_first.collect();
        runs.sort_by_key(|run| Reverse(run.latest.then_some(run.verdict)));
        let mut layers = BTreeMap::<Layer, Verdict>::new();
        let sessions = runs.iter().filter(|run| run.latest).flat_map(|run| &run.sessions);
        for (layer, verdict) in sessions.flat_map(|at| &journals[*at].end.layers) {
            layers.entry(*layer).and_modify(|worst| *worst = *verdict.max(worst)).or_insert(*verdict);
        }
        Contract { suite: suite.to_owned(), name: name.to_owned(), verdict: runs[0].verdict, layers, runs }
    });
    let mut contracts: Vec<Contract> = contracts.collect();
    contracts.sort_by_key(|contract| Reverse(contract.verdict));
    contracts
}

/// The session with the worst verdict. All of a run's sessions end with its verdict, so among equals it is the one
/// where a step gave that error, and otherwise the first.
fn deciding(journals: &[Journal], sessions: &[usize]) -> usize {
    let weight = |at: &usize| {
        let Journal { steps, end, .. } = &journals[*at];
        let code = end.error.as_ref().map(|error| error.code);
        (end.verdict, steps.last().and_then(|step| step.error.as_ref()).is_some_and(|error| Some(error.code) == code))
    };
    sessions.iter().copied().rev().max_by_key(weight).expect("a run has a session")
}
