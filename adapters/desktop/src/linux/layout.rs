//! Where each element is, and whether a person can see it.

use uiproof_core::{Deadline, Point, Rect, Result, Role, Unseen};

use super::atspi::{self, COMPONENT, State, Toolkit};
use super::connection::AppConnection;
use super::display::Frame;
use super::roles;
use super::walk::Item;

/// One of the app's top-level windows.
#[derive(Clone, Debug)]
pub(super) struct TopLevel {
    /// Its position among the items.
    pub at: usize,
    /// The X window that shows it, if that is known.
    pub frame: Option<Frame>,
    /// Its position in the stacking order, from the bottom.
    pub stacking: usize,
    origin: Point,
    scale: f64,
}

impl TopLevel {
    pub fn on_screen(&self, area: Rect) -> Rect {
        let (x, y) = (self.origin.x + area.x * self.scale, self.origin.y + area.y * self.scale);
        Rect::new(x, y, area.width * self.scale, area.height * self.scale)
    }
}

/// The position of the top-level window that an element is in.
pub(super) fn window_of(items: &[Item], at: usize) -> usize {
    std::iter::successors(Some(at), |at| items[*at].parent.filter(|parent| *parent != 0)).last().unwrap_or(at)
}

/// Fills in the bounds and visibility of `items`. `frames` are the app's X windows, from the bottom.
pub(super) fn lay_out(
    app: &AppConnection,
    items: &mut [Item],
    frames: &[Frame],
    deadline: Deadline,
) -> Result<Vec<TopLevel>> {
    if app.toolkit == Toolkit::Gtk4 {
        measure_by_level(app, items, deadline)?;
    } else {
        measure_by_state(app, items, deadline)?;
    }
    let windows = pair(items, frames, app.toolkit);
    for at in 1..items.len() {
        let window = window_of(items, at);
        let window = windows.iter().find(|top| top.at == window);
        let reported = items[at].extents.zip(window).map(|(area, window)| window.on_screen(area));
        let inherited = items[items[at].parent.unwrap_or_default()].shift;
        let popover = reported
            .filter(|_| app.toolkit == Toolkit::Gtk4)
            .and_then(|reported| popover_shift(items, at, reported, frames));
        let shift = popover.unwrap_or(inherited);
        items[at].shift = shift;
        items[at].bounds = reported.map(|area| Rect { x: area.x + shift.x, y: area.y + shift.y, ..area });
        items[at].scrolls = scrolls(items, at, app.toolkit);
        set_visibility(items, at, frames, app.toolkit);
    }
    Ok(windows)
}

fn measure(app: &AppConnection, items: &mut [Item], wanted: &[usize], deadline: Deadline) -> Result<()> {
    let calls: Vec<_> = wanted.iter().map(|at| items[*at].object.get_extents(app.toolkit)).collect();
    for (at, reply) in wanted.iter().zip(app.send_all(&calls, deadline)?) {
        items[*at].extents = atspi::extents(&reply);
    }
    Ok(())
}

/// For toolkits whose states tell what is drawn. What is not drawn may yet be only scrolled out of view.
fn measure_by_state(app: &AppConnection, items: &mut [Item], deadline: Deadline) -> Result<()> {
    for at in 1..items.len() {
        let (item, parent) = (&items[at], &items[items[at].parent.unwrap_or_default()]);
        let closed_page = parent.role == Role::Tab && !parent.states.has(State::Selected);
        // Qt hangs an open menu or list under a control, whatever that control's own state.
        let drawn = item.states.has(State::Showing) && (parent.unseen.is_none() || app.toolkit == Toolkit::Qt);
        let may_be_scrolled = parent.unseen.is_none()
            && item.depth > 1
            && !matches!(parent.role, Role::Menu | Role::Combobox)
            && (item.states.has(State::Visible) || roles::is_entry_of_a_view(item.role, app.toolkit));
        if item.unread.is_some() && parent.unseen.is_none() {
            continue;
        }
        if closed_page || !(drawn || may_be_scrolled) {
            items[at].unseen = Some(Unseen::Hidden);
        }
    }
    let wanted: Vec<usize> = (1..items.len()).filter(|at| items[*at].unseen.is_none()).collect();
    measure(app, items, &wanted, deadline)
}

/// GTK 4 calls everything visible. A page that was never shown has no size; one that was shown keeps its size,
/// and can only be told by `Contains` being false for its own centre.
fn measure_by_level(app: &AppConnection, items: &mut [Item], deadline: Deadline) -> Result<()> {
    let mut level = items[0].children.clone();
    items[1..].iter_mut().for_each(|item| item.unseen = Some(Unseen::Hidden));
    while !level.is_empty() {
        measure(app, items, &level, deadline)?;
        level.retain(|at| {
            let item = &items[*at];
            let sized = item.extents.is_none_or(|area| area.width > 0.0 || area.height > 0.0);
            item.unread.is_some() || (sized && item.states.has(State::Visible))
        });
        let doubted: Vec<(usize, Point)> =
            level.iter().filter_map(|at| Some((*at, doubtful_middle(items, *at)?))).collect();
        let contains = |(at, middle): &(usize, Point)| {
            items[*at].object.call(COMPONENT, "Contains", &(middle.x as i32, middle.y as i32, 1u32))
        };
        let replies = app.send_all(&doubted.iter().map(contains).collect::<Vec<_>>(), deadline)?;
        level.iter().for_each(|at| items[*at].unseen = None);
        for ((at, _), _) in doubted.iter().zip(replies).filter(|(_, reply)| reply.value() == Some(false)) {
            items[*at].unseen = Some(Unseen::Hidden);
        }
        level =
            level.iter().filter(|at| items[**at].unseen.is_none()).flat_map(|at| items[*at].children.clone()).collect();
    }
    Ok(())
}

/// The middle of an element whose size may be stale: it lies outside its parent, or on a sibling.
fn doubtful_middle(items: &[Item], at: usize) -> Option<Point> {
    /// Pages are few. Comparing each row of a long list with every other would take too long.
    const MAX_SIBLINGS: usize = 64;
    let area = items[at].extents.filter(|area| !area.is_empty())?;
    let parent = &items[items[at].parent.filter(|parent| *parent != 0)?];
    let overlaps =
        |other: &usize| *other != at && items[*other].extents.is_some_and(|other| other.intersection(&area).is_some());
    let outside = parent.extents.is_none_or(|outer| !outer.contains(area.center()));
    (outside || parent.children.len() > MAX_SIBLINGS || parent.children.iter().any(overlaps)).then(|| area.center())
}

/// Finds the X window of each top-level element: by title, and among equal titles by size.
fn pair(items: &[Item], frames: &[Frame], toolkit: Toolkit) -> Vec<TopLevel> {
    let mut free: Vec<usize> = (0..frames.len()).collect();
    let mut shown: Vec<usize> = items[0].children.iter().copied().filter(|at| items[*at].unseen.is_none()).collect();
    shown.sort_by_key(|at| !frames.iter().any(|frame| frame.title == items[*at].name));
    let paired = |at: usize| {
        let (item, area) = (&items[at], items[at].extents.unwrap_or_default());
        let is_popup = item.role_number == roles::POPUP_WINDOW || matches!(item.role, Role::Menu | Role::Tooltip);
        let mismatch = |index: &usize| {
            let Frame { title, area: shown, popup, .. } = &frames[*index];
            let size = (shown.width - area.width).abs() + (shown.height - area.height).abs();
            let place =
                if toolkit == Toolkit::Gtk4 { 0.0 } else { (shown.x - area.x).abs() + (shown.y - area.y).abs() };
            (*popup != is_popup, *title != item.name, (size + place) as u64)
        };
        let index = free.iter().copied().min_by_key(mismatch).filter(|index| {
            // Qt's drop-down lists do not say that they are pop-ups, so they must fit exactly.
            let (other_kind, _, distance) = mismatch(index);
            !other_kind || (frames[*index].popup && distance < 8)
        });
        free.retain(|other| Some(*other) != index);
        let frame = index.map(|index| frames[index].clone());
        let (mut origin, mut scale) = (Point::default(), 1.0);
        if let (Some(frame), Toolkit::Gtk3 | Toolkit::Gtk4) = (&frame, toolkit) {
            // GTK counts in its own pixels, each a whole number of the screen's.
            let content = frame.content();
            scale = (content.width / area.width.max(1.0)).round().clamp(1.0, 4.0);
            if toolkit == Toolkit::Gtk4 {
                // What is left over is a border of the same width all round.
                let border = ((content.width - area.width * scale) / 2.0).max(0.0).floor();
                origin = Point { x: content.x + border, y: content.y + border };
            }
        }
        TopLevel { at, frame, stacking: index.unwrap_or_default(), origin, scale }
    };
    shown.into_iter().map(paired).collect()
}

/// GTK 4 says that a popover lies on the widget that opened it. The X window of the same size has its real position.
fn popover_shift(items: &[Item], at: usize, reported: Rect, frames: &[Frame]) -> Option<Point> {
    let item = &items[at];
    let mismatch = |frame: &&Frame| {
        ((frame.area.width - reported.width).abs() + (frame.area.height - reported.height).abs()) as u64
    };
    let frame = frames.iter().filter(|frame| frame.popup).min_by_key(mismatch)?;
    let is_popover = item.role == Role::Menu || mismatch(&frame) <= 2;
    let (real, reported) = (frame.area.center(), reported.center());
    (is_popover && item.depth > 1 && item.unseen.is_none())
        .then(|| Point { x: (real.x - reported.x).round(), y: (real.y - reported.y).round() })
}

fn scrolls(items: &[Item], at: usize, toolkit: Toolkit) -> bool {
    let item = &items[at];
    let holds_bar = |at: &usize| items[*at].children.iter().any(|inner| items[*inner].role == Role::ScrollBar);
    item.role_number == roles::SCROLL_PANE
        || match toolkit {
            // Qt's views have no pane around them, and its scroll areas keep each bar in a box of its own.
            Toolkit::Qt => {
                matches!(item.role, Role::List | Role::Table | Role::Tree) || item.children.iter().any(holds_bar)
            }
            // egui does not report its scroll areas, so the window stands for them.
            Toolkit::AccessKit => item.depth == 1,
            _ => false,
        }
}

/// Decides whether an element that may be seen is in view, scrolled out of it, or hidden after all.
fn set_visibility(items: &mut [Item], at: usize, frames: &[Frame], toolkit: Toolkit) {
    let (item, parent) = (&items[at], &items[items[at].parent.unwrap_or_default()]);
    if item.unseen.is_some() || item.unread.is_some() {
        return;
    }
    let fills = |frame: &Frame, area: Rect| {
        frame.area.intersection(&area) == Some(area)
            && area.width * area.height * 2.0 > frame.area.width * frame.area.height
    };
    let opens_popup = !parent.in_popup
        && (parent.role == Role::Menu
            || item.role_number == roles::POPUP_WINDOW
            || item.bounds.is_some_and(|area| frames.iter().any(|frame| frame.popup && fills(frame, area))));
    let clip = match (parent.clip, parent.bounds.filter(|_| parent.scrolls)) {
        _ if opens_popup => None,
        (Some(outer), Some(inner)) => Some(outer.intersection(&inner).unwrap_or_default()),
        (outer, inner) => outer.or(inner),
    };
    let drawn = toolkit == Toolkit::Gtk4 || item.states.has(State::Showing);
    let beyond = |area: Rect| clip.is_some_and(|clip| clip.intersection(&area) != Some(area));
    let outside = |area: Rect| !area.is_empty() && clip.is_some_and(|clip| clip.intersection(&area).is_none());
    let any_drawn = |siblings: &[usize]| siblings.iter().any(|at| items[*at].states.has(State::Showing));
    let between_drawn = || {
        let (before, after) = parent.children.split_at(parent.children.partition_point(|sibling| *sibling < at));
        any_drawn(before) && any_drawn(after)
    };
    let (unseen, scrolled_out) = match item.bounds {
        _ if parent.unseen.is_some() && !drawn => (Some(Unseen::Hidden), false),
        Some(area) if outside(area) => (None, true),
        Some(area) if drawn && area.is_empty() && item.children.is_empty() => (Some(Unseen::Clipped), false),
        _ if drawn => (None, false),
        // Not drawn and with no position: that is scrolling only where there is more than fits.
        _ if clip.is_some()
            && (parent.scrolled_out
                || roles::is_entry_of_a_view(item.role, toolkit)
                || (parent.bounds.is_some_and(beyond) && !between_drawn())) =>
        {
            (None, true)
        }
        _ => (Some(Unseen::Hidden), false),
    };
    let in_popup = parent.in_popup || opens_popup;
    let item = &mut items[at];
    (item.unseen, item.scrolled_out, item.clip, item.in_popup) = (unseen, scrolled_out, clip, in_popup);
}
