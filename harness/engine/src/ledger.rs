//! The account of a run: what held, what went wrong, and the verdict that follows.

use std::collections::BTreeMap;

use uiproof_core::{Code, Error, Layer, Outcome, Source, Verdict};

/// Something that went wrong, and where.
pub(crate) struct Fault {
    pub error: Error,
    pub source: Option<Source>,
    pub layer: Option<Layer>,
}

impl Fault {
    /// Whether it stands even if the caller was ready for the step to go wrong.
    fn is_lasting(&self) -> bool {
        use Code::*;
        matches!(self.error.code, NeverViolated | AppCrashed | AppHung | PageError | Panic)
            || matches!(self.error.code, PolicyDenied | EvidenceNotWritten)
    }
}

/// A point in a run, for [`Engine::forgive`](crate::Engine::forgive).
#[derive(Clone, Copy, Debug)]
pub struct Mark(usize);

#[derive(Default)]
pub(crate) struct Ledger {
    faults: Vec<Fault>,
    held: BTreeMap<Layer, usize>,
    pub checked_elsewhere: bool,
}

impl Ledger {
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

    pub fn forgive(&mut self, mark: Mark) {
        let recent = self.faults.split_off(mark.0.min(self.faults.len()));
        self.faults.extend(recent.into_iter().filter(Fault::is_lasting));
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
        Outcome {
            verdict: error.as_ref().map_or(Verdict::Pass, |error| error.code.verdict()),
            error,
            source: worst.and_then(|fault| fault.source.clone()),
            layers,
            checks,
            changed: None,
            warnings: Vec::new(),
            sampled: false,
            evidence: None,
        }
    }
}
