//! Our own rules, for scripts and flows.

use uiproof_core::{Action, Clause, Code, Command, Entry, Filter, Gesture, Locator, Operation};
use uiproof_host::{Host, Plan};

use super::finding::{Finding, outside_policy};
use crate::script::{Op, Problem, Script, Step, every};
use crate::variables::{UNKNOWN, sounds_secret};

const PASSWORD: &str =
    "a password is written out; use --secret NAME, or a variable such as PASSWORD, given from outside";

pub(super) fn findings(script: &Script, host: &Host) -> Vec<Finding> {
    let mut findings = Vec::new();
    let unreadable = |problem: &Problem| Finding::unknown(Some(problem.source.clone()), "unreadable", &problem.error);
    findings.extend(script.problems.iter().map(unreadable));
    if script.problems.is_empty() && !checks(&script.steps) {
        findings.push(Finding::seen(script.source(1), "no-check", "nothing is checked, so it can never pass"));
    }
    findings.extend(
        script.written_secrets.iter().map(|source| Finding::seen(source.clone(), "literal-password", PASSWORD)),
    );
    let steps = every(&script.steps);
    let opening = steps
        .iter()
        .find(|step| matches!(step.op, Op::Open { .. }))
        .map_or(script.source(1), |step| step.source.clone());
    let refused = host.admits(&script.plan(&Plan::default())).err().filter(|error| error.code == Code::PolicyDenied);
    let refused = refused.map(|error| error.message.clone()).or_else(|| outside_policy(script.app.as_ref()?, host));
    findings.extend(refused.map(|why| Finding::seen(opening, "outside-policy", why)));
    // The field that has the keyboard, as far as the steps tell.
    let mut in_password = false;
    for Step { source, op } in steps {
        let (entry, address) = match (op, op.command()) {
            (Op::Pause(_), _) => {
                findings.push(Finding::seen(source.clone(), "sleep", "it sleeps; wait for a condition with `expect`"));
                continue;
            }
            (Op::Open { target, .. }, _) => (None, target.as_ref()),
            (_, Some(Command::Act(Action::Element { target, gesture, .. }))) => {
                in_password = names_a_password(target);
                (if let Gesture::Fill { text, .. } | Gesture::Type(text) = gesture { Some(text) } else { None }, None)
            }
            (_, Some(Command::Act(Action::Device(Operation::Type(text))))) => (Some(text), None),
            (_, Some(Command::Act(Action::Device(Operation::Goto(url) | Operation::NewWindow(url))))) => {
                (None, Some(url))
            }
            _ => continue,
        };
        let is_written = matches!(entry, Some(Entry::Plain(text)) if !text.is_empty() && !text.contains(UNKNOWN));
        if in_password && is_written {
            findings.push(Finding::seen(source.clone(), "literal-password", PASSWORD));
        }
        // An address that a script makes is checked when the flow runs.
        let refused =
            address.filter(|address| !address.contains(UNKNOWN)).and_then(|address| outside_policy(address, host));
        findings.extend(refused.map(|why| Finding::seen(source.clone(), "outside-policy", why)));
    }
    findings
}

/// Whether any step is a check that counts. An optional one does not.
fn checks(steps: &[Step]) -> bool {
    steps.iter().any(|step| match (&step.op, step.op.command()) {
        (Op::Optional(_), _) => false,
        (Op::Assert(..), _) => true,
        (_, Some(Command::Check(check))) => check.clause != Clause::Require,
        (op, _) => checks(op.inner()),
    })
}

fn names_a_password(target: &Locator) -> bool {
    target.filters.iter().any(|filter| match filter {
        Filter::Name(words) | Filter::Text(words) | Filter::Placeholder(words) | Filter::TestId(words) => {
            sounds_secret(words.source())
        }
        Filter::Css(selector) => sounds_secret(selector),
        Filter::FirstOf(options) => options.iter().any(names_a_password),
        _ => false,
    })
}
