//! Waiting for the one element that a read is about.

use std::sync::Arc;

use uiproof_core::{Code, Deadline, Extent, Locator, Result, Scope, Snapshot, show_duration};

use crate::observer::{Observer, POLL};
use crate::{paint, resolve};

/// Waits for exactly one visible match, beginning with `tree`. Only the whole screen shows that there is none.
pub(crate) fn one(
    observer: &mut Observer,
    locator: &Locator,
    scope: &Scope,
    mut tree: Arc<Snapshot>,
) -> Result<(Arc<Snapshot>, usize)> {
    let time = observer.settings.action_time;
    let until = Deadline::after(time);
    let (mut extent, mut scope) = (Extent::Candidates, scope.clone());
    loop {
        let found = resolve::one(&tree, locator);
        // Of several matches, all but one may be hidden by their paint.
        scope.paint |= found.as_ref().is_err_and(|error| error.code == Code::AmbiguousTarget);
        match found {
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
        tree = paint::settle_doubts(&mut observer.device, &tree, locator)?;
    }
}
