//! An app's tree as AT-SPI reported it, which is kept after a snapshot to aim input by.

use std::collections::HashMap;

use uiproof_core::{NodeId, Role};

use super::atspi::State;
use super::layout::{self, TopLevel};
use super::walk::Item;

/// The elements and windows that the latest snapshot was made from.
#[derive(Default)]
pub(super) struct AppTree {
    pub items: Vec<Item>,
    pub windows: Vec<TopLevel>,
    /// The item behind each node. A row that was made up here has its first cell.
    pub positions: HashMap<NodeId, usize>,
}

impl AppTree {
    pub fn window_of(&self, at: usize) -> Option<&TopLevel> {
        let window = layout::window_of(&self.items, at);
        self.windows.iter().find(|top| top.at == window)
    }

    /// An item's ancestors, nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.items[at].parent, |at| self.items[*at].parent)
    }

    /// An item and all that is inside it.
    pub fn subtree(&self, at: usize) -> Vec<usize> {
        let (mut found, mut next) = (vec![at], 0);
        while let Some(at) = found.get(next) {
            found.extend_from_slice(&self.items[*at].children);
            next += 1;
        }
        found
    }

    /// The window that the user is working in.
    pub fn front(&self) -> Option<&TopLevel> {
        let framed = self.windows.iter().filter(|top| !top.frame.as_ref().is_some_and(|frame| frame.popup));
        framed.max_by_key(|top| (self.is_modal(top), self.items[top.at].states.has(State::Active), top.stacking))
    }

    /// Whether a window is modal. Qt and GTK 4 tell only the window manager.
    pub fn is_modal(&self, top: &TopLevel) -> bool {
        self.items[top.at].states.has(State::Modal) || top.frame.as_ref().is_some_and(|frame| frame.modal)
    }

    /// The modal dialog that blocks a window: the topmost one, unless the window is above it.
    pub fn blocker(&self, window: &TopLevel) -> Option<&TopLevel> {
        let dialog = self.windows.iter().filter(|top| self.is_modal(top)).max_by_key(|top| (top.stacking, top.at))?;
        let is_popup =
            self.items[window.at].in_popup || matches!(self.items[window.at].role, Role::Menu | Role::Tooltip);
        (dialog.at != window.at && !is_popup).then_some(dialog)
    }
}
