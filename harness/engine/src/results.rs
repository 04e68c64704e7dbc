//! The results of a run: what held, what went wrong, and the verdict that follows.

use std::collections::BTreeMap;

use uiproof_core::{Code, Error, Layer, Outcome, Source, Verdict};

/// Something that went wrong, and where.
pub(crate) struct Fault {
    pub error: Error,
    pub source: Option<Source>,
    pub layer: Option<Layer>,
    pub origin: Origin,
}

/// What a fault is about, which decides whether it can be forgiven.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// One step, whose effect on the app is known.
    Step,
    /// An action that may or may not have changed the app.
    UnknownEffect,
    /// The whole run: a crash, or a `never` clause that is broken or can no longer be watched.
    Run,
}

impl Fault {
    pub fn of_run(error: Error, source: Option<Source>, layer: Option<Layer>) -> Fault {
        Fault { error, source, layer, origin: Origin::Run }
    }

    fn is_lasting(&self) -> bool {
        use Code::*;
        self.origin == Origin::Run
            || matches!(self.error.code, AppCrashed | AppHung | Panic | PolicyDenied | EvidenceNotWritten)
    }
}

/// A point in a run, for [`Engine::forgive`](crate::Engine::forgive).
#[derive(Clone, Copy, Debug)]
pub struct Mark(usize);

#[derive(Default)]
pub(crate) struct Results {
    faults: Vec<Fault>,
    held: BTreeMap<Layer, usize>,
    pub checked_elsewhere: bool,
    /// Whether a `never` clause saw only some states of the screen.
    pub sampled: bool,
}

impl Results {
    pub fn held(&mut self, layer: Layer) {
        *self.held.entry(layer).or_default() += 1;
    }

    pub fn fault(&mut self, fault: Fault) {
        self.faults.push(fault);
    }

    pub fn is_clean(&self) -> bool {
        self.faults.is_empty()
    }

    pub fn mark(&self) -> Mark {
        Mark(self.faults.len())
    }

    /// Drops the faults since `mark` that have one of these origins.
    pub fn forgive(&mut self, mark: Mark, origins: &[Origin]) {
        let recent = self.faults.split_off(mark.0.min(self.faults.len()));
        self.faults.extend(recent.into_iter().filter(|fault| fault.is_lasting() || !origins.contains(&fault.origin)));
    }

    /// The first of the worst faults decides. With none, at least one check must have held.
    pub fn outcome(&self) -> Outcome {
        let checks = self.held.values().sum();
        let mut layers: BTreeMap<Layer, Verdict> = self.held.keys().map(|layer| (*layer, Verdict::Pass)).collect();
        for fault in &self.faults {
            // An action that fails is a functional fault; a lost device says nothing about any layer.
            let verdict = fault.error.code.verdict();
            if let Some(layer) = fault.layer.or((verdict == Verdict::Fail).then_some(Layer::Functional)) {
                layers.entry(layer).and_modify(|known| *known = verdict.max(*known)).or_insert(verdict);
            }
        }
        let worst = self.faults.iter().rev().max_by_key(|fault| fault.error.code.verdict());
        let error = worst
            .map(|fault| fault.error.clone())
            .or_else(|| (checks == 0 && !self.checked_elsewhere).then(Error::no_check));
        let is_other_check = |fault: &&Fault| {
            fault.origin == Origin::Step
                && fault.layer.is_some()
                && worst.is_some_and(|worst| !std::ptr::eq(worst, *fault))
        };
        let others = self.faults.iter().filter(is_other_check);
        Outcome {
            verdict: error.as_ref().map_or(Verdict::Pass, |error| error.code.verdict()),
            error,
            source: worst.and_then(|fault| fault.source.clone()),
            other_errors: others.map(|fault| (fault.error.clone(), fault.source.clone())).collect(),
            layers,
            checks,
            changed: None,
            warnings: Vec::new(),
            sampled: self.sampled,
            evidence: None,
        }
    }
}
