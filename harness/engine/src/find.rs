//! Waiting for the one element that a read is about.

use std::sync::Arc;

use uiproof_core::{Deadline, Extent, Locator, Result, Scope, Snapshot, show_duration};

use crate::observer::{Observer, POLL};
use crate::resolve;

/// Waits for exactly one visible match, beginning with `tree`. Only the whole screen shows that there is none.
pub(crate) fn one(
    observer: &mut Observer,
    locator: &Locator,
    scope: &Scope,
    mut tree: Arc<Snapshot>,
) -> Result<(Arc<Snapshot>, usize)> {
    let time = observer.settings.action_time;
    let until = Deadline::after(time);
    let mut extent = Extent::Candidates;
    loop {
        match resolve::one(&tree, locator) {
            Ok(at) => return Ok((tree, at)),
            Err(error) if resolve::may_change(&error) && !until.passed() => observer.wait(POLL.min(until.left()))?,
            Err(_) if tree.partial && extent != Extent::Whole => extent = Extent::Whole,
            Err(error) if !resolve::may_change(&error) => return Err(error),
            Err(mut error) => {
                error.message += &format!(" after {}", show_duration(time));
                return Err(error.expected(format!("to read {locator}")));
            }
        }
        tree = observer.observe(&scope.clone().with_extent(extent), until)?;
    }
}
