//! An app's tree as AT-SPI reported it, which is kept after a snapshot to aim input by.

use std::collections::HashMap;

use uiproof_core::{NodeId, Point, Result, Role};
use x11rb::protocol::xproto::Window;

use super::atspi::State;
use super::bus::Object;
use super::display::{Display, Frame};
use super::layout::{self, TopLevel};
use super::walk::Item;

/// The elements and windows that the latest snapshot was made from.
#[derive(Default)]
pub(super) struct AppTree {
    pub items: Vec<Item>,
    pub windows: Vec<TopLevel>,
    /// The app's X windows, from the bottom.
    pub frames: Vec<Frame>,
    /// Those that are tooltips, though GTK 4 calls them menus.
    pub tooltips: Vec<Window>,
    /// The item for each object.
    pub by_object: HashMap<Object, usize>,
    /// The item behind each node. A row that was made up here has its first cell.
    pub positions: HashMap<NodeId, usize>,
}

/// An item and all that is inside it.
pub(super) fn subtree(items: &[Item], at: usize) -> Vec<usize> {
    let (mut found, mut next) = (vec![at], 0);
    while let Some(at) = found.get(next) {
        found.extend_from_slice(&items[*at].children);
        next += 1;
    }
    found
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
        subtree(&self.items, at)
    }

    /// The windows that could now take a click, from the bottom.
    pub fn frames_now(&self, display: &Display) -> Result<Vec<Frame>> {
        Ok(display.frames()?.into_iter().filter(|frame| !self.tooltips.contains(&frame.id)).collect())
    }

    /// The window that a click at `point` would now go to.
    pub fn frame_at(&self, display: &Display, point: Point) -> Result<Option<Frame>> {
        Ok(self.frames_now(display)?.into_iter().rfind(|frame| frame.content().contains(point)))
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
