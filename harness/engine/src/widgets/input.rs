//! The single inputs that strategies are made of.

use std::sync::Arc;

use uiproof_core::{Chord, Gesture, Key, Operation, Result, Snapshot, Waiver};

use crate::act::Actor;
use crate::read_back::Control;
use crate::settle;
use crate::target::{enabled, target_at};

pub(super) fn key(name: &'static str) -> Chord {
    Chord { modifiers: Vec::new(), key: Key::Named(name) }
}

impl Actor<'_> {
    /// The screen, once the app has dealt with the last input.
    pub(super) fn look(&mut self) -> Result<Arc<Snapshot>> {
        Ok(settle::briefly(self.observer, &self.scope)?.snapshot)
    }

    /// Sends a gesture to a part of a control. `find` picks that part in `tree`, which is the latest, and in the newer
    /// ones while it is not ready.
    pub(super) fn send_to(
        &mut self,
        (control, tree): (&Control<'_>, Arc<Snapshot>),
        (gesture, wanted): (&Gesture, &str),
        find: impl Fn(&Snapshot) -> Result<usize>,
    ) -> Result<()> {
        // A key finds its element wherever that is, and a slider's thumb moves with each one.
        let waive = matches!(gesture, Gesture::Press(_)).then_some(Waiver::Still);
        self.retry(wanted, tree, |actor, tree| {
            let target = target_at(tree, find(tree)?, waive)?;
            enabled(target)?;
            actor.draft.target = control.find(tree);
            actor.send(tree, &[target], |adapter, deadline| adapter.gesture(target, gesture, deadline))
        })
    }

    /// Sends a gesture to the control itself.
    pub(super) fn send_to_control(
        &mut self,
        control: &Control<'_>,
        tree: Arc<Snapshot>,
        gesture: &Gesture,
    ) -> Result<()> {
        let wanted = format!("to {} {}", gesture.words().0, control.name());
        self.send_to((control, tree), (gesture, &wanted), |tree| control.require(tree))
    }

    /// Presses a key on whatever has the focus.
    pub(super) fn press(&mut self, tree: &Snapshot, name: &'static str) -> Result<()> {
        let operation = Operation::Press(key(name));
        self.send(tree, &[], |adapter, deadline| Ok(adapter.operate(&operation, deadline)?.0)).map(drop)
    }
}

/// Whether an input was sent. It is no error if the device has no such input, or the element does not take it.
pub(super) fn if_supported(result: Result<()>) -> Result<bool> {
    match result {
        Err(error) if error.code == uiproof_core::Code::Unsupported && !error.delivered => Ok(false),
        result => result.map(|()| true),
    }
}
