//! Runs one test: its contract once, or several times for `--repeat`, and again without each action for `--mutate`.

use uiproof_core::{Code, Error, Outcome, Verdict};
use uiproof_host::describe_outcome;

use super::contract::{Contract, RunResult, run_once};
use super::output::Printed;
use crate::project::{env_flag, unstarted};

/// The options for running each contract.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub repeat: usize,
    pub mutate: bool,
    /// Whether the message goes to a terminal that shows colours.
    pub colour: bool,
}

impl Mode {
    pub fn from_environment() -> Result<Mode, String> {
        let repeat = std::env::var("UIPROOF_REPEAT").ok().filter(|count| !count.trim().is_empty());
        let repeat = repeat.map_or(Ok(1), |count| Self::count("UIPROOF_REPEAT", &count))?;
        Ok(Mode { repeat, mutate: env_flag("UIPROOF_MUTATE"), colour: false })
    }

    pub fn count(name: &str, text: &str) -> Result<usize, String> {
        let count = text.trim().parse().ok().filter(|count| (1..=10_000).contains(count));
        count.ok_or_else(|| format!("{name} takes a number from 1 to 10000, not {text:?}"))
    }
}

pub(super) struct TestResult {
    pub verdict: Verdict,
    pub message: String,
    /// Whether the message is worth showing on a pass.
    pub noteworthy: bool,
}

pub(super) fn run(contract: &'static Contract, mode: Mode, printed: Option<Printed>) -> TestResult {
    let runs: Vec<RunResult> = (0..mode.repeat).map(|_| run_once(contract, None, printed.clone())).collect();
    let worst = runs.iter().rev().max_by_key(|ran| ran.outcome.verdict).expect("a trial has at least one run");
    let mut outcome = worst.outcome.clone();
    let mut notes = Vec::new();
    if mode.repeat > 1 {
        let passed = runs.iter().filter(|ran| ran.outcome.verdict == Verdict::Pass).count();
        let rate = format!("passed {passed} of {} runs ({}%)", runs.len(), passed * 100 / runs.len());
        if runs.iter().all(|ran| ran.outcome.verdict == outcome.verdict) {
            notes.push(("repeat", rate));
        } else {
            notes.push(("flaky", format!("{rate}; above is the first of the worst")));
            outcome.verdict = Verdict::Fail;
            outcome.error.iter_mut().for_each(|error| error.code = Code::Flaky);
        }
    }
    if mode.mutate && outcome.verdict == Verdict::Pass {
        match mutate(contract, worst) {
            Ok(()) => {
                notes.push(("mutation", format!("each of {} actions is missed when left out", worst.actions.len())))
            }
            Err(error) => outcome = Outcome { warnings: outcome.warnings, ..unstarted(&worst.plan, error) },
        }
    }
    let flags = if contract.ignored { "--exact --include-ignored" } else { "--exact" };
    let switches =
        [(mode.mutate, "UIPROOF_MUTATE=1 ".to_owned()), (mode.repeat > 1, format!("UIPROOF_REPEAT={} ", mode.repeat))];
    let switches: String = switches.into_iter().filter_map(|(on, switch)| on.then_some(switch)).collect();
    let rerun = format!("{switches}cargo test {} -- {flags}", contract.name());
    let mut message = describe_outcome(contract.name(), &outcome, &rerun, mode.colour);
    for (label, note) in &notes {
        message += &format!("\n  {label:<9} {note}");
    }
    TestResult {
        verdict: outcome.verdict,
        message,
        noteworthy: outcome.sampled || !notes.is_empty() || !outcome.warnings.is_empty(),
    }
}

/// Runs the contract again without each of its actions in turn. It should notice every time.
fn mutate(contract: &'static Contract, passed: &RunResult) -> Result<(), Error> {
    let mut unnoticed = Vec::new();
    for action in &passed.actions {
        let place = action.source.as_ref().map(|source| format!("  {source}")).unwrap_or_default();
        match run_once(contract, Some(action), Some(Printed::default())).outcome.error {
            None => unnoticed.push(format!("{}{place}", action.words)),
            // A rerun that broke for a reason of its own says nothing about the action.
            Some(mut error) if is_infrastructure_error(error.code) => {
                error.message = format!("{}, in the rerun without {}", error.message, action.words);
                return Err(error);
            }
            Some(_) => {}
        }
    }
    if unnoticed.is_empty() {
        return Ok(());
    }
    let message = format!("it still passes without any one of these actions:\n{}", unnoticed.join("\n"));
    Err(Error::new(Code::Unproven, message).hint("check what each is for, move it to `setup`, or remove it"))
}

fn is_infrastructure_error(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        DeviceUnavailable | AppUnavailable | ConnectionLost | EvidenceNotWritten | Interrupted | PreconditionUnmet
    )
}
