//! Waiting until the app has finished its work, and reading the screen then.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::{Activity, Deadline, Observation, Result, Scope, Snapshot, Work};

use crate::observer::{Observer, POLL};
use crate::work::Purpose;

/// A verdict that has waited until its deadline for work that need not end gives other work this long to end.
const OVERTIME: Duration = Duration::from_millis(1500);

/// A tree, and the work that was pending when it was read.
pub(crate) struct Settled {
    pub snapshot: Arc<Snapshot>,
    pub pending: Vec<Work>,
    pub purpose: Purpose,
}

impl Settled {
    /// A tree that was read without asking what is pending.
    pub fn unasked(snapshot: Arc<Snapshot>) -> Settled {
        Settled { snapshot, pending: Vec::new(), purpose: Purpose::Read }
    }

    /// An error if a verdict cannot rest on this tree.
    pub fn finished(&self) -> Result<()> {
        self.purpose.allows_verdict(&self.pending)
    }
}

/// Settles as before more input: running out of time affects no verdict.
pub(crate) fn briefly(observer: &mut Observer, scope: &Scope) -> Result<Settled> {
    wait(observer, scope, observer.device.within(observer.settings.load_time), Purpose::Action)
}

/// Settles as before a read, which also waits for what an open channel may still bring.
pub(crate) fn for_read(observer: &mut Observer, scope: &Scope) -> Result<Settled> {
    wait(observer, scope, observer.device.within(observer.settings.load_time), Purpose::Read)
}

/// Waits until nothing that matters for `purpose` is pending or `limit` has passed, and reads the screen.
pub(crate) fn wait(observer: &mut Observer, scope: &Scope, limit: Deadline, purpose: Purpose) -> Result<Settled> {
    let retry_until = limit.max(observer.device.within(observer.settings.action_time));
    let (overtime, mut had_finished) = (Deadline::after(limit.left() + OVERTIME), false);
    loop {
        let widened = observer.widened(scope);
        let (adapter, deadline) = observer.device.adapter()?;
        match adapter.observe_settled(&widened, deadline)? {
            Observation { activity: Activity::Known(pending), tree } => {
                let has_finished = purpose.allows_verdict(&pending).is_ok();
                had_finished |= has_finished;
                // The moment for which ended work still counts is our time, and not the app's.
                let going_on = || Vec::from_iter(pending.iter().filter(|work| !work.ended).cloned());
                let is_in_time = had_finished || purpose.allows_verdict(&going_on()).is_ok();
                let limit = if is_in_time && !has_finished { overtime } else { limit };
                if purpose.awaited(&pending, &observer.settings).next().is_none() || limit.passed() {
                    let snapshot = match tree {
                        Some(tree) => observer.take_in_tree(tree)?,
                        None => observer.observe(scope, retry_until)?,
                    };
                    return Ok(Settled { snapshot, pending, purpose });
                }
                observer.wait(POLL.min(limit.left()))?;
            }
            Observation { activity: Activity::Unknown(window), .. } => {
                let began = Instant::now();
                let snapshot = observer.observe(scope, retry_until)?;
                let missing = window.saturating_sub(observer.stillness.lasted(began));
                if missing.is_zero() {
                    return Ok(Settled { snapshot, pending: Vec::new(), purpose });
                }
                if limit.passed() && observer.stillness.is_restless(window) {
                    let pending = vec![Work::task("the screen keeps changing", None)];
                    return Ok(Settled { snapshot, pending, purpose });
                }
                observer.wait(POLL.min(missing))?;
            }
        }
    }
}
