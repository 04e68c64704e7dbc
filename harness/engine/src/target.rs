//! From a locator to the element that input can be aimed at, and why it may not be ready for that.

use uiproof_core::{Code, Error, Locator, Obstacle, Result, Snapshot, Target, Waiver};

use crate::resolve;

/// Whether the error says that the target is not ready, and nothing was sent.
pub(crate) fn is_about_target(error: &Error) -> bool {
    use Code::*;
    !error.delivered
        && matches!(
            error.code,
            TargetMissing
                | TargetHidden
                | TargetDisabled
                | TargetCovered
                | AmbiguousTarget
                | EmptySnapshot
                | PartialSnapshot
        )
}

/// The one element that input can be aimed at.
pub(crate) fn aim<'a>(tree: &'a Snapshot, locator: &Locator, waive: Option<Waiver>) -> Result<Target<'a>> {
    let at = match waive {
        Some(Waiver::Visible | Waiver::Uncovered) => resolve::one_even_unseen(tree, locator)?,
        _ => resolve::one(tree, locator)?,
    };
    let node = &tree[at];
    if let (Some(Waiver::Uncovered), Some(cause)) = (waive, &node.unseen)
        && !matches!(cause, uiproof_core::Unseen::Behind(_))
    {
        return Err(withheld(Obstacle::Unseen(cause.clone())));
    }
    let scopes = tree.find_scopes(locator)?;
    let target = target_at(tree, at, waive)?;
    Ok(Target { anchor: target.anchor.or_else(|| tree.ancestors(at).find(|up| scopes.contains(up))), ..target })
}

/// The element at a position, unless a dialog shuts it off.
pub(crate) fn target_at(tree: &Snapshot, at: usize, waive: Option<Waiver>) -> Result<Target<'_>> {
    if tree[at].inert && waive != Some(Waiver::Uncovered) {
        let modal = tree.nodes().iter().rposition(|node| node.modal && node.is_present());
        return Err(withheld(Obstacle::Covered(modal.map_or("an inert layer".into(), |at| tree.describe(at)))));
    }
    Ok(Target { snapshot: tree, at, anchor: tree.row_of(at), waive })
}

pub(crate) fn enabled(target: Target<'_>) -> Result<()> {
    if target.node().disabled && target.waive != Some(Waiver::Enabled) {
        Err(withheld(Obstacle::Disabled))
    } else {
        Ok(())
    }
}

pub(crate) fn withheld(obstacle: Obstacle) -> Error {
    let (code, found) = match obstacle {
        Obstacle::Changed => (Code::TargetMoving, "it changing each time it was aimed at".into()),
        Obstacle::Moving => (Code::TargetMoving, "it still moving".into()),
        Obstacle::Unseen(cause) => (Code::TargetHidden, format!("it {cause}")),
        Obstacle::Disabled => (Code::TargetDisabled, "it disabled".into()),
        Obstacle::Covered(cover) => (Code::TargetCovered, format!("it covered by {cover}")),
        Obstacle::FocusLost(thief) => (Code::TargetCovered, format!("the keyboard focus going to {thief}")),
        Obstacle::Missing(what) => (Code::TargetMissing, what),
    };
    Error::new(code, found)
}
