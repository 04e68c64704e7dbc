//! `drag`: pick up, hold for as long as the app needs to lift the element, find the place, and drop.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{Code, Deadline, Delivery, DragStep, Error, Filter, Locator, Result, Snapshot};

use crate::act::{Actor, Try};
use crate::observer::POLL;
use crate::settle;
use crate::target::{aim, enabled};
use crate::work::Purpose;

/// The longest that the button is held still for the timers that the press set off.
const LONGEST_LIFT: Duration = Duration::from_secs(1);

impl Actor<'_> {
    pub(crate) fn drag(
        &mut self,
        (from, to): (&Locator, &Locator),
        hold: Option<Duration>,
        tree: Arc<Snapshot>,
    ) -> Result<()> {
        let wanted = format!("to drag {from} to {to}");
        let (mut in_steps, mut place) = (true, None);
        self.retry(&wanted, tree, |actor, tree| {
            let start = aim(tree, from, None)?;
            enabled(start)?;
            actor.draft.target = Some(start.at);
            // The place to drop may appear only once the drag has begun.
            let end = match aim(tree, to, None) {
                Err(error) if !matches!(error.code, Code::TargetMissing | Code::TargetHidden) => return Err(error),
                end => end,
            };
            place = end.as_ref().ok().map(|end| Locator::from(Filter::Node(end.node().id)));
            let targets: Vec<_> = [start].into_iter().chain(end.clone()).collect();
            actor.send(tree, &targets, |adapter, deadline| match adapter.drag_step(DragStep::Press(start), deadline) {
                Err(error) if error.code == Code::Unsupported && hold.is_none() => {
                    in_steps = false;
                    adapter.drag(start, end?, deadline)
                }
                pressed => pressed,
            })
        })?;
        if !in_steps {
            return Ok(());
        }
        let carried = self.carry(&wanted, (to, place), hold);
        if carried.is_err() {
            // The first error is the one to report.
            drop(self.drag_step(DragStep::Cancel));
        }
        carried
    }

    fn drag_step(&mut self, step: DragStep<'_>) -> Result<Delivery> {
        let (adapter, deadline) = self.observer.device.adapter()?;
        adapter.drag_step(step, deadline)
    }

    /// Goes on from the press. `place` is the element that `to` found before it.
    fn carry(&mut self, wanted: &str, (to, place): (&Locator, Option<Locator>), hold: Option<Duration>) -> Result<()> {
        match hold.map(Deadline::after) {
            Some(until) => {
                while !until.passed() {
                    self.observer.wait(POLL.min(until.left()))?;
                }
            }
            None => {
                let limit = self.observer.device.within(LONGEST_LIFT);
                settle::wait(self.observer, &self.scope, limit, Purpose::Action)?;
            }
        }
        self.drag_step(DragStep::Lift)?;
        let tree =
            self.observer.observe(&self.scope, self.observer.device.within(self.observer.settings.action_time))?;
        let dropped = self.retry(wanted, tree, |actor, tree| -> Result<Try> {
            // The copy that follows the pointer may match too.
            let known = place.as_ref().and_then(|place| aim(tree, place, None).ok());
            let end = known.map_or_else(|| aim(tree, to, None), Ok)?;
            actor.send(tree, &[end], |adapter, deadline| adapter.drag_step(DragStep::Drop(end), deadline))
        });
        dropped.map_err(|error: Error| match error.hint.is_empty() {
            true => error.hint("the drag had begun, and was let go where it began"),
            false => error,
        })
    }
}
