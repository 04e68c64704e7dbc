//! The one rule of whether an element is in view, scrolled out of it, or not to be seen. Checks, actions and snapshots all
//! go by it.

use uiproof_core::{Rect, Role, Unseen};

use super::atspi::{State, Toolkit};
use super::covers::holds;
use super::display::Frame;
use super::roles;
use super::walk::Item;

pub(super) fn scrolls(items: &[Item], at: usize, toolkit: Toolkit) -> bool {
    let item = &items[at];
    let holds_bar = |at: &usize| items[*at].children.iter().any(|inner| items[*inner].role == Role::ScrollBar);
    item.role_number == roles::SCROLL_PANE
        || match toolkit {
            // Qt's views have no pane around them, and its scroll areas keep each bar in a box of its own.
            Toolkit::Qt => roles::is_view(item.role) || item.children.iter().any(holds_bar),
            // egui does not report its scroll areas, so the window stands for them.
            Toolkit::AccessKit => item.depth == 1,
            _ => false,
        }
}

/// Whether an element is the top of a menu or list that has a window of its own.
fn opens_popup(item: &Item, parent: &Item, frames: &[Frame], toolkit: Toolkit) -> bool {
    let fills = |frame: &Frame, area: Rect| {
        holds(frame.area, area) && area.width * area.height * 2.0 > frame.area.width * frame.area.height
    };
    let may_fill = item.depth == 1 || item.role == Role::Menu || roles::is_view(item.role);
    item.in_popup
        || parent.role == Role::Menu
        || item.role_number == roles::POPUP_WINDOW
        || (item.role == Role::Menu && toolkit == Toolkit::Qt)
        || (may_fill && item.bounds.is_some_and(|area| frames.iter().any(|frame| frame.popup && fills(frame, area))))
}

/// The part of a table that its headers and its scroll bars leave to its cells.
pub(super) fn body(items: &[Item], table: usize, toolkit: Toolkit) -> Option<Rect> {
    /// The usual breadth of Qt's bars, which it does not report, with the table's border.
    const QT_BAR: f64 = 16.0;
    let area = items[table].bounds?;
    let headers = |role| {
        let headers = items[table].children.iter().map(|at| &items[*at]).filter(move |header| header.role == role);
        headers.filter_map(|header| header.bounds?.intersection(&area))
    };
    let top = headers(Role::ColumnHeader).map(|header| header.bottom()).fold(area.y, f64::max);
    let left = headers(Role::RowHeader).map(|header| header.right()).fold(area.x, f64::max);
    let bar = |overflows: &dyn Fn(Rect) -> bool| {
        let cells = items[table].children.iter().map(|at| &items[*at]).filter(|_| toolkit == Toolkit::Qt);
        let cells = cells.filter(|cell| !matches!(cell.role, Role::ColumnHeader | Role::RowHeader | Role::Button));
        if cells.filter_map(|cell| cell.bounds).any(|own| !own.is_empty() && overflows(own)) { QT_BAR } else { 0.0 }
    };
    let right = area.right() - bar(&|cell| cell.y < top || cell.bottom() > area.bottom());
    let bottom = area.bottom() - bar(&|cell| cell.x < left || cell.right() > area.right());
    Some(Rect::new(left, top, right - left, bottom - top))
}

/// Decides it for an element whose ancestors have been decided. `window` is the area of its window, and `body` that
/// of its parent's cells, if that is a table.
pub(super) fn decide(
    items: &mut [Item],
    at: usize,
    (window, body): (Option<Rect>, Option<Rect>),
    frames: &[Frame],
    toolkit: Toolkit,
) {
    let (item, parent) = (&items[at], &items[items[at].parent.unwrap_or_default()]);
    if item.unseen.is_some() || (item.unread.is_some() && parent.unseen.is_none()) {
        return;
    }
    let opens_popup = !parent.in_popup && opens_popup(item, parent, frames, toolkit);
    let in_popup = parent.in_popup || opens_popup;
    let within = |outer: Option<Rect>, inner: Option<Rect>| match outer.zip(inner) {
        Some((outer, inner)) => Some(outer.intersection(&inner).unwrap_or_default()),
        None => outer.or(inner),
    };
    let below_headers = body.zip(parent.bounds).map(|(body, table)| match item.role {
        Role::ColumnHeader => Rect { x: body.x, width: body.width, ..table },
        Role::RowHeader => Rect { y: body.y, height: body.height, ..table },
        _ => body,
    });
    let scrolled = within(parent.clip, parent.bounds.filter(|_| parent.scrolls));
    let clip = scrolled.and_then(|_| within(scrolled, below_headers)).filter(|_| !opens_popup);

    // GTK 3 calls each cell of a view shown, and gives no position to those that are not.
    let has_place = item.bounds.is_some() || !roles::is_entry_of_a_view(item.role, toolkit);
    let drawn = toolkit == Toolkit::Gtk4 || (item.states.has(State::Showing) && has_place);
    let outside = |area: Rect, clip: Option<Rect>| {
        !area.is_empty() && clip.is_some_and(|clip| clip.intersection(&area).is_none())
    };
    let any_drawn = |siblings: &[usize]| siblings.iter().any(|at| items[*at].states.has(State::Showing));
    let between_drawn = || {
        let (before, after) = parent.children.split_at(parent.children.partition_point(|sibling| *sibling < at));
        any_drawn(before) && any_drawn(after)
    };
    // A mere container may have no size of its own, and still show what it holds.
    let clips =
        item.children.is_empty() || roles::is_view(item.role) || matches!(item.role, Role::MenuBar | Role::Toolbar);
    // Qt hangs an open menu under a control, whatever that one's state. GTK 3 calls a viewport hidden once it is scrolled far.
    let is_apart = opens_popup || (toolkit == Toolkit::Gtk3 && parent.unseen == Some(Unseen::Hidden));
    let (unseen, scrolled_out) = match item.bounds {
        _ if parent.unseen.is_some() && !(drawn && is_apart) => (parent.unseen.clone(), false),
        Some(area) if outside(area, clip) => (None, true),
        // Qt parks a dock that is behind another's tab outside its window.
        Some(area) if clip.is_none() && !in_popup && outside(area, window) => (Some(Unseen::OffScreen), false),
        Some(area) if area.is_empty() && clips && (drawn || toolkit == Toolkit::Qt) => (Some(Unseen::Clipped), false),
        _ if drawn => (None, false),
        // Not drawn and with no position: that is scrolling only where there is more than fits.
        _ if clip.is_some_and(|clip| {
            parent.scrolled_out
                || roles::is_entry_of_a_view(item.role, toolkit)
                || (parent.bounds.is_some_and(|area| !holds(clip, area)) && !between_drawn())
        }) =>
        {
            (None, true)
        }
        _ => (Some(Unseen::Hidden), false),
    };
    // GTK 3 reports a row that a filter hides like one that is scrolled out.
    let may_be_filtered =
        toolkit == Toolkit::Gtk3 && scrolled_out && (parent.role == Role::Listbox || parent.may_be_filtered);
    let item = &mut items[at];
    item.may_be_filtered = may_be_filtered;
    (item.unseen, item.scrolled_out, item.clip, item.in_popup) = (unseen, scrolled_out, clip, in_popup);
}
