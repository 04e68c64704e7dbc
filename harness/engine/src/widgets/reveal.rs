//! Reaching a target that shows only when it is scrolled to, or when the pointer is on its row.

use uiproof_core::{
    Code, Delivery, Error, Gesture, Locator, NodeId, Obstacle, Result, Role, Scope, Snapshot, Target, Unseen, Waiver,
};

use crate::act::Actor;

/// What has been tried for one action, so that nothing is tried twice.
#[derive(Default)]
pub(super) struct Revealed {
    scrolled_to: Option<NodeId>,
    hovered: Option<NodeId>,
    undrawn: bool,
}

impl Actor<'_> {
    /// Does what a person does on the way to a target that `error` says is not to be seen. This is not the action's
    /// input, and whether the target then shows is for the next try to find.
    pub(super) fn reveal(
        &mut self,
        tree: &Snapshot,
        locator: &Locator,
        error: &Error,
        done: &mut Revealed,
    ) -> Result<()> {
        let found = match error.code {
            Code::TargetHidden => tree.find_among(locator, &|node| !node.inert)?,
            // A row may draw its buttons only under the pointer.
            Code::TargetMissing => {
                let is_row = |at: &usize| tree[*at].bounds.is_some_and(|own| own.height < tree.viewport.height / 2.0);
                tree.find_scopes(locator)?.into_iter().filter(is_row).collect()
            }
            _ => return Ok(()),
        };
        let (adapter, deadline) = self.observer.device.adapter()?;
        if let [at] = found[..]
            && matches!(tree[at].unseen, None | Some(Unseen::Transparent | Unseen::Hidden | Unseen::Clipped))
            && done.hovered != Some(tree[at].id)
        {
            let is_seen = |up: &usize| tree[*up].is_present() && tree[*up].role != Role::Document;
            let holder = tree.ancestors(at).find(is_seen).filter(|_| tree[at].unseen.is_some());
            let target = |at| Target { snapshot: tree, at, anchor: None, waive: Some(Waiver::Uncovered) };
            let is_off_screen = tree[at].bounds.is_some_and(|own| own.intersection(&tree.viewport).is_none());
            // The pointer goes where the target is, and so onto all that is around it.
            let has_area = tree[at].bounds.is_some_and(|own| own.width.min(own.height) > 1.0);
            let place = holder.filter(|_| !has_area || tree[at].unseen == Some(Unseen::Clipped)).unwrap_or(at);
            let (gesture, tried) = match is_off_screen && has_area && done.scrolled_to != Some(tree[at].id) {
                true => (Gesture::ScrollIntoView, &mut done.scrolled_to),
                false if !adapter.has_mouse() => return Ok(()),
                false => (Gesture::Hover, &mut done.hovered),
            };
            let delivery = ignoring_unsupported(adapter.gesture(target(place), &gesture, deadline))?;
            if !matches!(delivery, Some(Delivery::Withheld(Obstacle::Changed | Obstacle::Moving))) {
                *tried = Some(tree[at].id);
            }
        } else if error.code == Code::TargetMissing && !std::mem::replace(&mut done.undrawn, true) {
            ignoring_unsupported(adapter.hover_near_undrawn(&Scope::of([locator]), deadline))?;
        }
        Ok(())
    }
}

fn ignoring_unsupported<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code, Code::Unsupported | Code::DialogOpen) => Ok(None),
        result => result.map(Some),
    }
}
