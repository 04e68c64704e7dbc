//! From a locator to the element that input can be aimed at, and whether that element can take a gesture.

use uiproof_core::{Code, Error, Gesture, Locator, Obstacle, Result, Role, Snapshot, State, Target, Waiver};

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
    if node.inert && waive != Some(Waiver::Uncovered) {
        let modal = tree.nodes().iter().rposition(|node| node.modal && node.is_present());
        return Err(withheld(Obstacle::Covered(modal.map_or("an inert layer".into(), |at| tree.describe(at)))));
    }
    let scopes = tree.find_scopes(locator)?;
    let anchor = tree.row_of(at).or_else(|| tree.ancestors(at).find(|up| scopes.contains(up)));
    Ok(Target { snapshot: tree, at, anchor, waive })
}

pub(crate) fn enabled(target: Target<'_>) -> Result<()> {
    if target.node().disabled && target.waive != Some(Waiver::Enabled) {
        Err(withheld(Obstacle::Disabled))
    } else {
        Ok(())
    }
}

/// Whether the gesture needs sending. It is an error if the element cannot take it.
pub(crate) fn suits(target: Target<'_>, gesture: &Gesture) -> Result<bool> {
    let node = target.node();
    let unsuitable = |what: &str| {
        Err(Error::new(Code::TargetDisabled, format!("{}, which {what}", target.snapshot.describe(target.at))))
    };
    match gesture {
        Gesture::Hover | Gesture::ScrollIntoView => return Ok(true),
        Gesture::Check(_) if node.checked.is_none() => return unsuitable("cannot be checked"),
        Gesture::Check(on) if State::Checked.of(node) == Some(*on) => return Ok(false),
        Gesture::Expand(open) if node.expanded == Some(*open) => return Ok(false),
        _ => enabled(target)?,
    }
    match gesture {
        Gesture::Expand(_) if node.expanded.is_none() => unsuitable("cannot be expanded"),
        Gesture::Fill { .. } if !node.editable && target.waive != Some(Waiver::Enabled) => match node.role {
            Role::Slider | Role::SpinButton => Ok(true),
            _ => unsuitable("takes no text"),
        },
        _ => Ok(true),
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
