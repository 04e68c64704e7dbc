//! The wait before an action. What was there before the pending work began may be about to be replaced, so it waits.
//! What came with that work, such as Stop or Undo, may not outlast it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::{Action, Deadline, Gesture, Locator, Result, Scope, Snapshot};

use crate::observer::Observer;
use crate::work::Purpose;
use crate::{resolve, settle};

/// A new target is acted on when two readings this far apart have shown it. No person is quicker, and apps rely on that.
const REACTION_TIME: Duration = Duration::from_millis(150);

/// Waits until `action` can be aimed, or at most until `limit`, and reads the screen.
pub(crate) fn settle(
    observer: &mut Observer,
    scope: &Scope,
    action: &Action,
    limit: Deadline,
) -> Result<Arc<Snapshot>> {
    let brief = limit.capped(observer.settings.load_time);
    // A polled device cannot say when its work began.
    let (Action::Element { target, gesture, .. }, true) = (action, observer.device.sees_all()) else {
        return Ok(settle::wait(observer, scope, brief, Purpose::Action)?.snapshot);
    };
    // A new field is often still being filled in by the app, and is not going to leave.
    let is_entry = matches!(gesture, Gesture::Fill { .. } | Gesture::Type(_) | Gesture::Select(_) | Gesture::Check(_));
    let mut earlier = None;
    let mut was_new = false;
    loop {
        let settled = settle::wait(observer, scope, limit.capped(REACTION_TIME), Purpose::Action)?;
        let awaited = || Purpose::Action.awaited(&settled.pending, &observer.settings);
        let Some(oldest) = awaited().map(|work| work.age).max().filter(|_| !limit.passed()) else {
            return Ok(settled.snapshot);
        };
        let began = Instant::now().checked_sub(oldest).unwrap_or_else(Instant::now);
        let earlier = earlier.get_or_insert_with(|| observer.history.before_action_at(began));
        let is_new =
            earlier.as_deref().is_some_and(|earlier| !earlier.partial && is_new(target, &settled.snapshot, earlier));
        // A load or an animation is not what a new target leaves with.
        let is_all_own = awaited().all(|work| work.since_load.is_none());
        if is_new && was_new && is_all_own && (!is_entry || brief.passed()) {
            return Ok(settled.snapshot);
        }
        was_new = is_new;
    }
}

/// Whether the target can be acted on now, and neither it nor anything like it could be on the earlier screen.
fn is_new(target: &Locator, now: &Snapshot, earlier: &Snapshot) -> bool {
    let Some(at) = resolve::one(now, target).ok().filter(|at| !now[*at].disabled) else { return false };
    let mut candidates = earlier.find(target).unwrap_or_default().into_iter().chain(earlier.position(now[at].id));
    !candidates.any(|old| earlier[old].is_present() && !earlier[old].disabled && earlier.label(old) == now.label(at))
}
