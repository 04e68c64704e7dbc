//! Where each element is on the screen.

use uiproof_core::{Deadline, Point, Rect, Result, Role, Unseen};
use x11rb::protocol::xproto::Window;

use super::atspi::{self, COMPONENT, State, Toolkit};
use super::connection::AppConnection;
use super::display::Frame;
use super::walk::Item;
use super::{roles, visibility};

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

/// Fills in the bounds and visibility of `items`, and gives their windows and the X windows that are tooltips.
/// `frames` are the app's X windows, from the bottom. `is_part` says that the siblings of some items are missing.
pub(super) fn lay_out(
    app: &AppConnection,
    items: &mut [Item],
    frames: &[Frame],
    is_part: bool,
    deadline: Deadline,
) -> Result<(Vec<TopLevel>, Vec<Window>)> {
    if app.toolkit == Toolkit::Gtk4 {
        measure_by_level(app, items, is_part, deadline)?;
    } else {
        measure_by_state(app, items, deadline)?;
    }
    let (windows, mut tooltips) = (pair(items, frames, app.toolkit), Vec::new());
    let mut tops = vec![0; items.len()];
    for at in 1..items.len() {
        let parent = items[at].parent.unwrap_or_default();
        tops[at] = if parent == 0 { at } else { tops[parent] };
        let window = windows.iter().find(|top| top.at == tops[at]);
        let Some(reported) = items[at].extents.zip(window).map(|(area, window)| window.on_screen(area)) else {
            continue;
        };
        let mut shift = items[parent].shift;
        if app.toolkit == Toolkit::Gtk3 {
            shift = embedded_shift(items, at, reported).unwrap_or(shift);
        } else if app.toolkit == Toolkit::Gtk4 && items[at].depth > 1 && items[at].unseen.is_none() {
            match popover_frame(items, at, reported, frames) {
                Some(frame) => {
                    (shift, items[at].in_popup) = (popover_shift(items, at, reported, frame.area), true);
                    if is_tooltip(&items[at]) {
                        items[at].role = Role::Tooltip;
                        tooltips.push(frame.id);
                    }
                }
                // Without its window, nothing is known of where its content is.
                None if is_popover(items, at) && !frames.is_empty() => items[at].unseen = Some(Unseen::Hidden),
                None => {}
            }
        }
        items[at].shift = shift;
        items[at].bounds = Some(Rect { x: reported.x + shift.x, y: reported.y + shift.y, ..reported });
    }
    if app.toolkit == Toolkit::Qt {
        (1..items.len()).for_each(|table| align_headers(items, table));
    }
    // Siblings come together, so the area of a table's cells is worked out once.
    let mut body = (0, None);
    for at in 1..items.len() {
        let parent = items[at].parent.unwrap_or_default();
        if body.0 != parent {
            body = (parent, items[parent].row_based.then(|| visibility::body(items, parent, app.toolkit)).flatten());
        }
        items[at].scrolls = visibility::scrolls(items, at, app.toolkit);
        visibility::decide(items, at, (items[tops[at]].bounds, body.1), frames, app.toolkit);
    }
    Ok((windows, tooltips))
}

/// Qt reports a table's headers where they would be with no scrolling. This moves each to the first cell that it heads.
fn align_headers(items: &mut [Item], table: usize) {
    if !items[table].row_based {
        return;
    }
    let children = &items[table].children;
    let of = |roles: &'static [Role]| children.iter().copied().filter(|at| roles.contains(&items[*at].role));
    let columns = of(&[Role::ColumnHeader]).zip(of(&[Role::Cell, Role::TreeItem]));
    let rows = children.windows(2).map(|pair| (pair[0], pair[1])).filter(|(at, _)| items[*at].role == Role::RowHeader);
    for (header, cell) in Vec::from_iter(columns.chain(rows)) {
        let Some((own, area)) = items[header].bounds.zip(items[cell].bounds) else { continue };
        // A tree indents its first column, so the far edges are lined up. A cell that spans several is left alone.
        let aligned = match items[header].role {
            Role::ColumnHeader => (area.width <= own.width).then(|| Rect { x: area.right() - own.width, ..own }),
            _ => (area.height <= own.height).then_some(Rect { y: area.y, ..own }),
        };
        if aligned.is_some() && !area.is_empty() && items[cell].role != Role::RowHeader {
            (items[header].bounds, items[header].moves_with) = (aligned, Some(items[cell].object.clone()));
        }
    }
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
        let drawn = item.states.has(State::Showing) && (parent.unseen.is_none() || app.toolkit == Toolkit::Qt);
        let may_be_scrolled = parent.unseen.is_none()
            && item.depth > 1
            && !matches!(parent.role, Role::Menu | Role::Combobox)
            && (item.states.has(State::Visible) || roles::is_entry_of_a_view(item.role, app.toolkit));
        if item.unread.is_some() && parent.unseen.is_none() {
            continue;
        }
        if closed_page || !(drawn || may_be_scrolled) || item.states.has(State::Defunct) {
            items[at].unseen = Some(Unseen::Hidden);
        }
    }
    let wanted: Vec<usize> = (1..items.len()).filter(|at| items[*at].unseen.is_none()).collect();
    measure(app, items, &wanted, deadline)
}

/// GTK 4 calls everything visible. A page that was never shown has no size; one that was shown keeps its size,
/// and can only be told by `Contains` being false for its own centre.
fn measure_by_level(app: &AppConnection, items: &mut [Item], is_part: bool, deadline: Deadline) -> Result<()> {
    // A part is small and may soon be gone, so it is measured all at once.
    let mut level = if is_part { (1..items.len()).collect() } else { items[0].children.clone() };
    items[1..].iter_mut().for_each(|item| item.unseen = Some(Unseen::Hidden));
    while !level.is_empty() {
        measure(app, items, &level, deadline)?;
        level.retain(|at| {
            let item = &items[*at];
            let sized = item.extents.is_none_or(|area| area.width > 0.0 || area.height > 0.0);
            item.unread.is_some() || (sized && item.states.has(State::Visible))
        });
        let doubt = |at: usize| match is_part {
            true => items[at].extents.filter(|_| items[at].children.is_empty()).map(|area| area.center()),
            false => doubtful_middle(items, at),
        };
        let doubted: Vec<(usize, Point)> = level.iter().filter_map(|at| Some((*at, doubt(*at)?))).collect();
        let contains = |(at, middle): &(usize, Point)| {
            items[*at].object.call(COMPONENT, "Contains", &(middle.x as i32, middle.y as i32, 1u32))
        };
        let replies = app.send_all(&doubted.iter().map(contains).collect::<Vec<_>>(), deadline)?;
        level.iter().for_each(|at| items[*at].unseen = None);
        for ((at, _), _) in doubted.iter().zip(replies).filter(|(_, reply)| reply.value() == Some(false)) {
            items[*at].unseen = Some(Unseen::Hidden);
        }
        level.retain(|at| items[*at].unseen.is_none() && !is_part);
        level = level.iter().flat_map(|at| items[*at].children.clone()).collect();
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
        // Qt learns only later that the window manager has placed a new window.
        if let Some(Frame { area: real, .. }) = frame.as_ref().filter(|_| toolkit == Toolkit::Qt)
            && (real.width, real.height) == (area.width, area.height)
        {
            origin = Point { x: real.x - area.x, y: real.y - area.y };
        }
        TopLevel { at, frame, stacking: index.unwrap_or_default(), origin, scale }
    };
    shown.into_iter().map(paired).collect()
}

/// LibreOffice draws its own widgets inside a GTK one, and may count their places from the window's corner instead.
/// An only child that is as large as its parent lies exactly on it, which gives the error, and ends it again.
fn embedded_shift(items: &[Item], at: usize, reported: Rect) -> Option<Point> {
    let parent = &items[items[at].parent?];
    let outer = parent.bounds.filter(|_| parent.children.len() == 1)?;
    let is_as_large = (outer.width - reported.width).abs() + (outer.height - reported.height).abs() <= 2.0;
    (is_as_large && (items[at].role_number == roles::ROOT_PANE || parent.shift != Point::default()))
        .then_some(Point { x: outer.x - reported.x, y: outer.y - reported.y })
}

fn is_tooltip(item: &Item) -> bool {
    item.role == Role::Tooltip || item.name == "GtkTooltipWindow"
}

fn is_popover(items: &[Item], at: usize) -> bool {
    items[at].children.first().is_some_and(|child| items[*child].name == "GtkPopoverContent")
}

/// The X window of a GTK 4 element that has its own. It is larger than the element by that one's padding.
fn popover_frame<'a>(items: &[Item], at: usize, reported: Rect, frames: &'a [Frame]) -> Option<&'a Frame> {
    const MAX_PADDING: u64 = 64;
    let mismatch = |frame: &&Frame| {
        ((frame.area.width - reported.width).abs() + (frame.area.height - reported.height).abs()) as u64
    };
    let frame = frames.iter().filter(|frame| frame.popup).min_by_key(mismatch)?;
    let is_known = is_popover(items, at) || is_tooltip(&items[at]) || items[at].role == Role::Menu;
    let is_inside_one = items[items[at].parent?].shift != Point::default();
    (mismatch(&frame) <= if is_known { MAX_PADDING } else { 2 } && (is_known || !is_inside_one)).then_some(frame)
}

/// GTK 4 counts the places in a popover as if its window began at the corner of the widget that opened it.
fn popover_shift(items: &[Item], at: usize, reported: Rect, window: Rect) -> Point {
    let parent = &items[items[at].parent.unwrap_or_default()];
    let opener = parent.bounds.unwrap_or(reported);
    let (x, y) = (reported.x + parent.shift.x - opener.x, reported.y + parent.shift.y - opener.y);
    let padding =
        |claimed: f64, room: f64| if (0.0..=room).contains(&claimed) { claimed } else { (room / 2.0).round() };
    Point {
        x: window.x + padding(x, window.width - reported.width) - reported.x,
        y: window.y + padding(y, window.height - reported.height) - reported.y,
    }
}
