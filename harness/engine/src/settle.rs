//! Waiting until the app has finished its work, and reading the screen then.

use std::sync::Arc;
use std::time::Instant;

use uiproof_core::{Activity, Code, Deadline, Error, Observation, Result, Scope, Snapshot, Work};

use crate::observer::{Observer, POLL};

/// A tree, and what had not finished when it was read.
pub(crate) struct Settled {
    pub snapshot: Arc<Snapshot>,
    pub busy: Vec<Work>,
}

impl Settled {
    /// An end state cannot be judged while an action's own work goes on. A document's start-up affects no verdict.
    pub fn finished(&self) -> Result<()> {
        let own = self.busy.iter().filter(|work| work.since_load.is_none());
        match own.map(|work| work.what.as_str()).take(5).collect::<Vec<_>>() {
            work if work.is_empty() => Ok(()),
            work => Err(Error::new(Code::Unsettled, format!("the app still busy: {}", work.join(", ")))
                .hint("allow more time with `within`, or list a long poll under `background` in uiproof.toml")),
        }
    }
}

/// Settles as before an action or a read: running out of time affects no verdict.
pub(crate) fn briefly(observer: &mut Observer, scope: &Scope) -> Result<Settled> {
    until(observer, scope, observer.device.within(observer.settings.load_time))
}

/// Waits until nothing is pending or `limit` has passed, and reads the screen.
pub(crate) fn until(observer: &mut Observer, scope: &Scope, limit: Deadline) -> Result<Settled> {
    let retry_until = limit.max(observer.device.within(observer.settings.action_time));
    loop {
        let widened = observer.widened(scope);
        let (adapter, deadline) = observer.device.adapter()?;
        match adapter.observe_settled(&widened, deadline)? {
            Observation { tree: Some(tree), .. } => {
                return Ok(Settled { snapshot: observer.take_in_tree(tree)?, busy: Vec::new() });
            }
            Observation { activity: Activity::Known(busy), .. } => {
                let is_capped = |work: &Work| work.since_load.is_some_and(|age| age >= observer.settings.load_time);
                if busy.iter().all(is_capped) || limit.passed() {
                    return Ok(Settled { snapshot: observer.observe(scope, retry_until)?, busy });
                }
                observer.wait(POLL.min(limit.left()))?;
            }
            Observation { activity: Activity::Unknown(window), .. } => {
                let began = Instant::now();
                let snapshot = observer.observe(scope, retry_until)?;
                let missing = window.saturating_sub(observer.stillness.lasted(began));
                if missing.is_zero() {
                    return Ok(Settled { snapshot, busy: Vec::new() });
                }
                if limit.passed() && observer.stillness.is_restless(window) {
                    let busy = vec![Work { what: "the screen keeps changing".into(), since_load: None }];
                    return Ok(Settled { snapshot, busy });
                }
                observer.wait(POLL.min(missing))?;
            }
        }
    }
}
