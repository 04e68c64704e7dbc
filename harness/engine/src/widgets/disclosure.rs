//! `expand` and `collapse`. A click on a tree item's words may open its page, so the key and the arrow come first.

use std::sync::Arc;

use uiproof_core::{Code, Delivery, Error, Gesture, Result, Role, Snapshot, State};

use super::input::{if_supported, key};
use crate::act::Actor;
use crate::read_back::Control;
use crate::target::target_at;

/// The largest side of an arrow.
const ARROW_SIZE: f64 = 48.0;

impl Actor<'_> {
    /// Unless it is to be done `by_hand`, the adapter has already clicked.
    pub(super) fn expand(&mut self, control: &Control<'_>, open: bool, by_hand: bool) -> Result<()> {
        let is_pending =
            |tree: &Snapshot| control.find(tree).is_some_and(|at| tree[at].expanded.unwrap_or(false) != open);
        if by_hand {
            let mut tree = self.press_on_item(control, if open { "ArrowRight" } else { "ArrowLeft" })?;
            if is_pending(&tree) && control.find(&tree).and_then(|at| arrow_of(&tree, at)).is_some() {
                let find = |tree: &Snapshot| {
                    arrow_of(tree, control.require(tree)?).ok_or_else(|| Error::new(Code::TargetMissing, "no arrow"))
                };
                self.send_to(
                    (control, tree),
                    (&Gesture::CLICK, &format!("to click the arrow of {}", control.name())),
                    find,
                )?;
                tree = self.look()?;
            }
            if is_pending(&tree) {
                self.send_to_control(control, tree, &Gesture::CLICK)?;
            }
        } else if control.node().role == Role::Combobox {
            // A click on a field that takes text may only place the caret.
            let tree = self.look()?;
            if is_pending(&tree) && control.node().editable {
                let press = Gesture::Press(key(if open { "ArrowDown" } else { "Escape" }));
                if_supported(self.send_to_control(control, tree, &press))?;
            }
        }
        control.read_back_state(self.observer, State::Expanded, open)
    }

    /// Closes a list or menu that lies over its own control.
    pub(super) fn dismiss(&mut self, control: &Control<'_>) -> Result<()> {
        self.press(&control.before, "Escape")?;
        control.read_back_state(self.observer, State::Expanded, false)
    }

    /// Presses a key on a tree item, if that can have the focus. Where only its tree can, the key is for another item.
    fn press_on_item(&mut self, control: &Control<'_>, name: &'static str) -> Result<Arc<Snapshot>> {
        let tree = self.look()?;
        let Some(at) = control.find(&tree) else { return Ok(tree) };
        let target = target_at(&tree, at, None)?;
        let focused =
            self.send(&tree, &[target], |adapter, deadline| match adapter.gesture(target, &Gesture::Focus, deadline) {
                Err(error) if error.code == Code::Unsupported => {
                    Ok(Delivery::Withheld(uiproof_core::Obstacle::Changed))
                }
                delivery => delivery,
            });
        focused?;
        let tree = self.look()?;
        if control.find(&tree).is_some_and(|at| tree[at].focused) {
            self.send_to_control(control, tree, &Gesture::Press(key(name)))?;
            return self.look();
        }
        Ok(tree)
    }
}

/// The part of a tree item that expands it: a button that says so, or else the first small thing before its words.
fn arrow_of(tree: &Snapshot, item: usize) -> Option<usize> {
    let own =
        || tree.descendants(item).take_while(|at| tree[*at].role != Role::TreeItem).filter(|at| tree[*at].is_present());
    let is_arrow = |at: &usize| {
        let node = &tree[*at];
        let is_small = node.bounds.is_some_and(|own| own.width.max(own.height) <= ARROW_SIZE);
        let is_drawn = node.is_control() || node.role == Role::Image || !node.text.trim().is_empty();
        is_small && is_drawn && !(*at..tree.descendants(*at).end).any(|inner| tree[inner].checked.is_some())
    };
    let before_words = || own().take_while(|at| !tree[*at].text.chars().any(char::is_alphanumeric));
    own().find(|at| tree[*at].expanded.is_some()).or_else(|| before_words().find(is_arrow))
}
