//! `check` and `uncheck`. A box that has a mixed state may need more than one click.

use uiproof_core::{Checked, Gesture, Result, State};

use crate::act::Actor;
use crate::read_back::Control;

impl Actor<'_> {
    /// Goes on from the first click.
    pub(super) fn confirm_toggle(&mut self, control: &Control<'_>, on: bool) -> Result<()> {
        let wanted = Some(if on { Checked::On } else { Checked::Off });
        let was = control.node().checked;
        let mut tree =
            self.observer.observe(&self.scope, self.observer.device.within(self.observer.settings.action_time))?;
        let state = |tree: &uiproof_core::Snapshot| control.find(tree).map(|at| tree[at].checked);
        if state(&tree) == Some(wanted) {
            return Ok(());
        }
        tree = self.look()?;
        // Three states are two clicks apart at most. A click that changed nothing is not repeated.
        if state(&tree).is_some_and(|now| now != wanted && now != was) {
            self.send_to_control(control, tree, &Gesture::Check(on))?;
        }
        control.read_back_state(self.observer, State::Checked, on)
    }
}
