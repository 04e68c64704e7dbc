//! Verbs on an element, with one strategy for each kind of widget. Roles and states choose the strategy.
//!
//! A gesture goes to the adapter first, which delivers it if the platform has a way for that control. If the adapter
//! answers `UNSUPPORTED`, the strategy does it by hand, with the clicks and keys that a person would use.

mod date_field;
mod disclosure;
mod drag;
mod input;
mod kind;
mod list;
mod options;
mod reveal;
mod slider;
mod text_field;
mod toggle;

use std::sync::Arc;

use uiproof_core::{Code, Entry, Extent, Gesture, Locator, Result, Snapshot, Waiver};

use crate::act::{Actor, Try};
use crate::read_back::Control;
use crate::target::{aim, enabled};
pub(crate) use date_field::date_readings;
use kind::Kind;
use reveal::Revealed;
pub(crate) use text_field::Fills;

impl Actor<'_> {
    pub(crate) fn on_element(
        &mut self,
        (locator, gesture, waive): (&Locator, &Gesture, Option<Waiver>),
        tree: Arc<Snapshot>,
    ) -> Result<()> {
        if let Some(waiver) = waive {
            self.observer
                .warn(format!("the check {} was waived for {locator}", format!("`{waiver:?}`").to_lowercase()));
        }
        let Some((kind, by_hand)) = self.deliver((locator, gesture, waive), tree)? else { return Ok(()) };
        let Some((before, at)) = self.draft.before.clone().zip(self.draft.target) else { return Ok(()) };
        let control = Control { locator, before, at };
        self.scope = self.scope.clone().and(&control.scope());
        match (kind, gesture) {
            (Kind::DateField, Gesture::Fill { text, reads_as }) => self.fill_date(&control, text, reads_as.as_deref()),
            (Kind::Slider, Gesture::Fill { text, reads_as }) => {
                self.set_slider(&control, (text, reads_as.as_deref()), by_hand)
            }
            (_, Gesture::Fill { text, reads_as }) => self.confirm_fill(&control, text, reads_as.as_deref()),
            (_, Gesture::Check(on)) => self.confirm_toggle(&control, *on),
            (Kind::DropDown, Gesture::Expand(false)) if by_hand => self.dismiss(&control),
            (_, Gesture::Expand(open)) => self.expand(&control, *open, by_hand),
            (_, Gesture::Select(names)) => self.select(control, names, by_hand),
            _ => Ok(()),
        }
    }

    /// Waits for the target, and has the adapter deliver the gesture. It gives the kind of the control and whether the
    /// gesture is left to be done by hand, or nothing if the control is already as wanted.
    fn deliver(
        &mut self,
        (locator, gesture, waive): (&Locator, &Gesture, Option<Waiver>),
        tree: Arc<Snapshot>,
    ) -> Result<Option<(Kind, bool)>> {
        let (mut result, mut revealed, mut looked_again) = (None, Revealed::default(), false);
        let waived = waive.or(matches!(gesture, Gesture::Upload(_)).then_some(Waiver::Visible));
        self.retry(&format!("to {} {locator}", gesture.words().0), tree, |actor, tree| {
            if let Some(at) = kind::open_drop_down(tree, locator, gesture) {
                (actor.draft.target, result) = (Some(at), Some((Kind::DropDown, true)));
                return Ok(Try::Done);
            }
            let mut target = match aim(tree, locator, waived) {
                Ok(target) => target,
                Err(error) => return actor.reveal(tree, locator, &error, &mut revealed).and(Err(error)),
            };
            target.at = kind::control_for(tree, target.at, gesture);
            actor.draft.target = Some(target.at);
            if let (true, Gesture::Fill { text, .. } | Gesture::Type(text)) = (target.node().masked, gesture) {
                actor.evidence.conceal(text.expose());
                actor.draft.masked = matches!(text, Entry::Plain(_));
            }
            let kind = Kind::of(tree, target.at);
            if let Err(mistake) = kind::takes(tree, target.at, gesture) {
                // The control may be drawn beside what was found, or be about to take its place.
                if !std::mem::replace(&mut looked_again, true) {
                    actor.scope.extent = Extent::Whole;
                    return actor.look().map(|_| Try::Again(mistake));
                }
                // The text may have been meant for a password field.
                actor.draft.target = actor.draft.target.filter(|_| !matches!(gesture, Gesture::Fill { .. }));
                return Err(mistake);
            }
            if kind::is_as_wanted(target.node(), gesture) {
                return Ok(Try::Done);
            }
            if gesture.needs_enabled() {
                enabled(target)?;
            }
            kind::writable(target, gesture)?;
            kind::has_position(target, gesture)?;
            if kind == Kind::DateField && matches!(gesture, Gesture::Fill { .. }) {
                result = Some((kind, true));
                return Ok(Try::Done);
            }
            let sent = actor.send(tree, &[target], |adapter, deadline| adapter.gesture(target, gesture, deadline));
            let by_hand = kind.can_be_done_by_hand(gesture)
                && sent.as_ref().is_err_and(|error| error.code == Code::Unsupported && !error.delivered);
            result = Some((kind, by_hand));
            if by_hand { Ok(Try::Done) } else { sent }
        })?;
        Ok(result)
    }
}
