//! An app's tree as AT-SPI reported it, which is kept after a snapshot to aim input by.

use std::collections::HashMap;

use uiproof_core::{Direction, NodeId, Point, Result, Role};
use x11rb::protocol::xproto::Window;

use super::atspi::State;
use super::bus::Object;
use super::covers::shown_area;
use super::display::{Display, Frame};
use super::layout::{self, TopLevel};
use super::scroll_bar::side_of;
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

    /// The area whose scrolling would bring an element into view, and which way to scroll it.
    pub fn scroll_direction(&self, at: usize) -> Option<(usize, Direction)> {
        let items = &self.items;
        // Inner areas come into view first.
        let pane = self.ancestors(at).find(|at| items[*at].scrolls && !items[*at].scrolled_out)?;
        let Some(middle) = items[at].bounds.filter(|area| !area.is_empty()).map(|area| area.center()) else {
            // GTK 3 gives no position to what is out of view, but its siblings have one.
            let hidden = self.outermost_scrolled_out(at)?;
            let siblings = &items[items[hidden].parent?].children;
            let in_view = |at: &&usize| {
                items[**at].unseen.is_none() && !items[**at].scrolled_out && items[**at].role != Role::ColumnHeader
            };
            let mut places = siblings.iter().filter(in_view).filter_map(|at| Some((*at, items[*at].bounds?)));
            let (first, last) = (places.next(), places.next_back());
            let sideways = first.zip(last).is_some_and(|((_, first), (_, last))| first.y == last.y);
            let direction = match (first.is_some_and(|(first, _)| hidden < first), sideways) {
                (true, false) => Direction::Up,
                (false, false) => Direction::Down,
                (true, true) => Direction::Left,
                (false, true) => Direction::Right,
            };
            return Some((pane, direction));
        };
        let side = |pane: usize| Some((pane, side_of(items[pane].bounds?, middle)?));
        [pane].into_iter().chain(self.ancestors(pane).filter(|at| items[*at].scrolls)).find_map(side)
    }

    /// The outermost of an item and its ancestors that is scrolled out together with it.
    pub fn outermost_scrolled_out(&self, at: usize) -> Option<usize> {
        std::iter::once(at).chain(self.ancestors(at)).take_while(|at| self.items[*at].scrolled_out).last()
    }

    /// Which of `frames` draws an item: a pop-up of the app at its place, or else its window.
    pub fn frame_of<'a>(&self, at: usize, frames: &'a [Frame]) -> Option<&'a Frame> {
        let item = self.items.get(at)?;
        let mut places = std::iter::once(at).chain(self.ancestors(at)).filter_map(|at| shown_area(&self.items[at]));
        let popup = places.next().filter(|_| item.in_popup).and_then(|place| {
            frames.iter().rfind(|frame| frame.popup && self.has(frame) && frame.area.intersection(&place).is_some())
        });
        let window = self.window_of(at).and_then(|top| top.frame.as_ref());
        popup.or_else(|| frames.iter().find(|frame| window.is_some_and(|window| window.id == frame.id)))
    }

    /// Whether an X window is one of the app's.
    pub fn has(&self, frame: &Frame) -> bool {
        self.frames.iter().any(|own| own.id == frame.id)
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
