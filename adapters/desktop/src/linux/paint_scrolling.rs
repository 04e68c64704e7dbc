//! Scrolling to an element so that its pixels can be looked at, and back again. It goes by the scroll bars, so it needs
//! no pointer and returns exactly. Qt's tables report no bars and those of LibreOffice's documents take no value, so
//! these get the wheel. AccessKit has no bars either, and is asked to centre the element.

use std::collections::HashMap;
use std::time::Duration;

use uiproof_core::{Deadline, Direction, Node, NodeId, Point, Rect, Result, Role, Scope, Snapshot};

use super::apps::{Apps, Followed};
use super::atspi::{COMPONENT, Toolkit};
use super::bus::Object;
use super::connection::AppConnection;
use super::covers::shown_area;
use super::display::{Display, Frame, wait_for};
use super::input::Input;
use super::scroll_bar::{ScrollBar, beside_scroll_bars, is_forward, is_vertical, side_of};
use super::scrolling::{Position, to_position};
use super::tables::Place;
use super::tree::AppTree;

/// Enough moves to halve the range of any two scroll bars down to a screen.
const MAX_MOVES: usize = 40;
/// How long an app gets to draw an area that has been scrolled.
const REDRAW_TIMEOUT: Duration = Duration::from_secs(1);
/// An area is taken to be drawn when it has stayed the same for this long.
const STILL_TIME: Duration = Duration::from_millis(20);

/// How scrolling to an element has ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// It is in view, or as far as its area scrolls.
    InView,
    /// The app now says that it is not shown, or the place where it would be has gone by without it.
    Hidden,
    /// It has changed or left meanwhile.
    Changed,
    /// The app did not scroll to it.
    Unreached,
}

/// What scrolls an app, and reads its tree again after each move.
pub(super) struct Scroller<'a> {
    pub apps: &'a mut Apps,
    pub input: &'a mut Input,
    /// Whether the session may use the real pointer.
    has_wheel: bool,
    pub deadline: Deadline,
    is_ours: &'a dyn Fn(&Frame) -> bool,
    /// Whether the last move left the window's pixels as they were, so that they show other words than the tree says.
    pub is_undrawn: bool,
    /// The tree after the last move.
    latest: Option<Snapshot>,
    /// Each bar that was moved, as it was before that, with an element that it moves.
    bars: Vec<(ScrollBar, NodeId)>,
    /// Each area that got the wheel, with where an element in it was before that.
    wheeled: Vec<(NodeId, Position)>,
    /// For AccessKit: where each element was at first, and the one that was centred last.
    centred: Option<(HashMap<Object, Rect>, NodeId)>,
}

impl<'a> Scroller<'a> {
    pub fn new(
        apps: &'a mut Apps,
        (input, has_wheel): (&'a mut Input, bool),
        is_ours: &'a dyn Fn(&Frame) -> bool,
        deadline: Deadline,
    ) -> Scroller<'a> {
        Scroller {
            apps,
            input,
            has_wheel,
            deadline,
            is_ours,
            is_undrawn: false,
            latest: None,
            bars: Vec::new(),
            wheeled: Vec::new(),
            centred: None,
        }
    }

    /// Scrolls until a node is in view.
    pub fn reach(&mut self, node: &Node) -> Result<Reach> {
        if self.apps.showing(node.id).is_some_and(|followed| followed.app.toolkit == Toolkit::AccessKit) {
            return self.centre(node);
        }
        // The values of each bar that may still show the node.
        let mut ranges: HashMap<Object, (f64, f64)> = HashMap::new();
        for _ in 0..MAX_MOVES {
            let Some((Followed { app, tree, .. }, at)) = self.find(node) else { return Ok(Reach::Changed) };
            if tree.items[at].unseen.is_some() {
                return Ok(Reach::Hidden);
            }
            let Some((pane, direction)) = way_to(tree, at) else {
                return Ok(if tree.items[at].scrolled_out { Reach::Unreached } else { Reach::InView });
            };
            let missed = if shown_area(&tree.items[at]).is_some() { Reach::InView } else { Reach::Unreached };
            let is_in_document = tree.ancestors(at).any(|up| tree.items[up].role == Role::Document);
            let Some(bar) = ScrollBar::of(app, tree, (pane, direction), self.deadline)?.filter(|_| !is_in_document)
            else {
                if self.turn_wheel(node, (pane, direction))? { continue } else { return Ok(missed) }
            };
            let estimate = estimate(tree, at, (pane, direction), &bar).filter(|_| !ranges.contains_key(&bar.object));
            let (low, high) = ranges.entry(bar.object.clone()).or_insert((f64::MIN, f64::MAX));
            if is_forward(direction) {
                *low = bar.value + 1.0;
            } else {
                *high = bar.value - 1.0;
            }
            let (low, high) = (low.max(bar.min), high.min(bar.max));
            if low > high {
                let has_gone_by = missed == Reach::Unreached && is_among_rows_in_view(tree, at);
                return Ok(if has_gone_by { Reach::Hidden } else { missed });
            }
            let value = estimate.unwrap_or(low.midpoint(high)).round().max(low).min(high);
            if self.bars.iter().all(|(moved, _)| moved.object != bar.object) {
                self.bars.push((bar.clone(), node.id));
            }
            if !self.redraw(node.id, |shown, _, deadline| bar.move_to(&shown.app, value, deadline))? {
                return Ok(missed);
            }
        }
        Ok(Reach::Unreached)
    }

    /// Turns the wheel until a node is at the start of a pane, and says whether it has moved.
    fn turn_wheel(&mut self, node: &Node, (pane, direction): (usize, Direction)) -> Result<bool> {
        let Some((Followed { app, tree, .. }, at)) = self.find(node).filter(|_| self.has_wheel) else {
            return Ok(false);
        };
        let (item, id) = (&tree.items[at], tree.positions.iter().find_map(|(id, at)| (*at == pane).then_some(*id)));
        let (Some(id), Some(view), Some(given), Some(own)) =
            (id, item.clip, tree.items[pane].extents, tree.items[pane].bounds)
        else {
            return Ok(false);
        };
        let is_vertical = is_vertical(direction);
        let start = if is_vertical { view.y + given.y - own.y } else { view.x + given.x - own.x };
        let table = &tree.items[item.parent.unwrap_or_default()];
        let wanted = match item.place.zip(table.extents).filter(|_| app.toolkit != Toolkit::Qt) {
            None => Position { object: item.moving_object().clone(), is_vertical, start, in_table: None },
            in_table => Position { object: table.object.clone(), is_vertical, start: 1.0, in_table },
        };
        let Some(start) = wanted.now(app, self.deadline)? else { return Ok(false) };
        if !self.wheeled.iter().any(|(other, was)| *other == id && was.is_vertical == is_vertical) {
            self.wheeled.push((id, Position { start, ..wanted.clone() }));
        }
        self.wheel_to(id, &wanted)
    }

    fn wheel_to(&mut self, pane: NodeId, wanted: &Position) -> Result<bool> {
        self.redraw(pane, |shown, input, deadline| match shown.tree.positions.get(&pane) {
            Some(at) => to_position(input, shown, (*at, wanted), deadline),
            None => Ok(false),
        })
    }

    /// Puts back all that was scrolled. Without a bar that is to within a notch or a row, and exactly at the start of a list.
    pub fn undo(&mut self) -> Result<()> {
        while let Some((pane, before)) = self.wheeled.pop() {
            self.wheel_to(pane, &before)?;
        }
        while let Some((bar, id)) = self.bars.pop() {
            self.redraw(id, |shown, _, deadline| bar.move_to(&shown.app, bar.value, deadline))?;
        }
        let Some((was, mut centred)) = self.centred.take() else { return Ok(()) };
        // An element near the end of its list did not reach the middle, so the first move only finds out where that is.
        for _ in 0..3 {
            let Some(Followed { tree, .. }) = self.apps.showing(centred) else { break };
            let middle = tree.items[tree.positions[&centred]].bounds.unwrap_or_default().center();
            let moved = tree.positions.iter().filter_map(|(id, at)| {
                let (item, was) = (&tree.items[*at], was.get(&tree.items[*at].object)?);
                (item.children.is_empty() && item.bounds != Some(*was)).then_some((*id, &item.object, was.center()))
            });
            let nearest = moved.min_by_key(|(id, _, was)| {
                (
                    was.y > middle.y,
                    (was.y - middle.y).abs() as u64,
                    was.x > middle.x,
                    (was.x - middle.x).abs() as u64,
                    *id,
                )
            });
            let Some((id, object, _)) = nearest.filter(|(id, ..)| *id != centred) else { break };
            let object = object.clone();
            self.redraw(id, |shown, _, deadline| scroll_to(&shown.app, &object, deadline))?;
            centred = id;
        }
        Ok(())
    }

    fn centre(&mut self, node: &Node) -> Result<Reach> {
        let Some((Followed { tree, .. }, at)) = self.find(node) else { return Ok(Reach::Changed) };
        let (object, before) = (tree.items[at].object.clone(), tree.items[at].bounds);
        let places = tree.items.iter().filter_map(|item| Some((item.object.clone(), item.bounds?))).collect();
        let places = self.centred.take().map_or(places, |(first, _)| first);
        self.centred = Some((places, node.id));
        let was_undrawn = self.is_undrawn;
        self.redraw(node.id, |shown, _, deadline| scroll_to(&shown.app, &object, deadline))?;
        Ok(match self.find(node).map(|(followed, at)| &followed.tree.items[at]) {
            None => Reach::Changed,
            // AccessKit says that it has scrolled even if nothing moves.
            Some(item) if item.bounds == before => {
                self.is_undrawn = was_undrawn;
                Reach::Unreached
            }
            Some(item) if item.scrolled_out => Reach::Unreached,
            Some(_) => Reach::InView,
        })
    }

    /// The app that shows a node and its position there, unless a list has reused its widget for other words.
    pub fn find(&self, node: &Node) -> Option<(&Followed, usize)> {
        let is_same = |tree: &Snapshot| tree.position(node.id).is_some_and(|at| tree[at].text == node.text);
        let followed = self.apps.showing(node.id).filter(|_| self.latest.as_ref().is_none_or(is_same))?;
        Some((followed, followed.tree.positions[&node.id]))
    }

    /// Has the app that shows a node `scroll`, which says whether anything may have moved. If so, it waits until that is
    /// drawn, as the old pixels would show other words in the same places, and reads the tree.
    fn redraw(
        &mut self,
        id: NodeId,
        scroll: impl FnOnce(&Followed, &mut Input, Deadline) -> Result<bool>,
    ) -> Result<bool> {
        let Some(shown) = self.apps.showing(id).or(self.apps.front()) else { return Ok(false) };
        let at = shown.tree.positions.get(&id).copied().unwrap_or_default();
        let frame = shown.tree.frame_of(at, &shown.tree.frames);
        let picture = |display: &Display| -> Result<Option<Vec<u8>>> {
            let Some(frame) = frame else { return Ok(None) };
            Ok(display.pixels_of(frame, frame.content())?.map(|pixels| pixels.data))
        };
        let mut last = picture(&self.input.display)?;
        if !scroll(shown, self.input, self.deadline)? {
            return Ok(false);
        }
        let mut has_changed = false;
        wait_for(self.deadline.capped(REDRAW_TIMEOUT), || {
            std::thread::sleep(STILL_TIME);
            let before = std::mem::replace(&mut last, picture(&self.input.display)?);
            has_changed |= before != last;
            Ok(has_changed && before == last)
        })?;
        self.is_undrawn = !has_changed;
        self.latest =
            Some(self.apps.snapshot(Some(&self.input.display), self.is_ours, &Scope::default(), self.deadline)?);
        Ok(true)
    }
}

fn scroll_to(app: &AppConnection, object: &Object, deadline: Deadline) -> Result<bool> {
    const ANYWHERE: u32 = 6;
    Ok(app.send(object.call(COMPONENT, "ScrollTo", &ANYWHERE), deadline)?.value() == Some(true))
}

/// The area to scroll and which way, if a part of an element is out of view. Of one that is larger than the view, only the
/// middle counts.
fn way_to(tree: &AppTree, at: usize) -> Option<(usize, Direction)> {
    let item = &tree.items[at];
    let pane = tree.ancestors(at).find(|at| tree.items[*at].scrolls && !tree.items[*at].scrolled_out)?;
    if let Some(middle) = item.bounds.filter(|area| !area.is_empty()).map(|area| area.center()) {
        let cut_off = || {
            // This leaves out a table's headers too.
            let (view, own) = (beside_scroll_bars(tree, at, item.clip?), item.bounds?);
            let (top, bottom) = if own.height <= view.height { (own.y, own.bottom()) } else { (middle.y, middle.y) };
            let (left, right) = if own.width <= view.width { (own.x, own.right()) } else { (middle.x, middle.x) };
            let corners = [Point { x: left, y: top }, Point { x: right - 1.0, y: bottom - 1.0 }];
            Some((pane, corners.into_iter().find_map(|corner| side_of(view, corner))?))
        };
        return tree.scroll_direction(at).or_else(cut_off);
    }
    // GTK 3 gives no position to a cell in a column that is out of view either.
    let sideways = cell_around(tree, at).and_then(|(cell, (row, column))| {
        let siblings = tree.items[tree.items[cell].parent?].children.iter();
        let mut shown = siblings.filter(|at| shown_area(&tree.items[**at]).is_some()).filter_map(|at| place(tree, *at));
        let (_, beside) = shown.find(|place| place.0 == row)?;
        Some((pane, if column < beside { Direction::Left } else { Direction::Right }))
    });
    sideways.or_else(|| tree.scroll_direction(at))
}

/// The value of a bar at which an element is likely to be in view.
fn estimate(tree: &AppTree, at: usize, (pane, direction): (usize, Direction), bar: &ScrollBar) -> Option<f64> {
    let part = |index: usize, count: usize| bar.min + (bar.max - bar.min) * index as f64 / (count.max(2) - 1) as f64;
    if let Some((cell, (row, _))) = cell_around(tree, at) {
        let table = &tree.items[tree.items[cell].parent?];
        let rows = match table.items {
            Some(items) => items.total?,
            None => table.children.len() / table.columns.max(1),
        };
        return is_vertical(direction).then(|| part(row, rows));
    }
    if let Some((own, view)) = tree.items[at].bounds.zip(tree.items[pane].bounds) {
        let (own, view) = (own.center(), view.center());
        return Some(bar.value + if is_vertical(direction) { own.y - view.y } else { own.x - view.x });
    }
    let outermost = tree.outermost_scrolled_out(at)?;
    let siblings = &tree.items[tree.items[outermost].parent?].children;
    Some(part(siblings.partition_point(|sibling| *sibling < outermost), siblings.len()))
}

/// The cell of a table that an element is or is in, and its place.
fn cell_around(tree: &AppTree, at: usize) -> Option<(usize, Place)> {
    std::iter::once(at).chain(tree.ancestors(at)).find_map(|cell| Some((cell, place(tree, cell)?)))
}

fn place(tree: &AppTree, cell: usize) -> Option<Place> {
    let (item, table) = (&tree.items[cell], &tree.items[tree.items[cell].parent?]);
    item.place.or_else(|| {
        let columns = Some(table.columns).filter(|columns| *columns > 0 && item.role == Role::Cell)?;
        let before = table.children.iter().take_while(|at| **at < cell);
        let index = before.filter(|at| tree.items[**at].role == Role::Cell).count();
        Some((index / columns, index % columns))
    })
}

/// Whether an element is in a row that a filter may hide, of a list that shows some other row.
fn is_among_rows_in_view(tree: &AppTree, at: usize) -> bool {
    let list = tree.outermost_scrolled_out(at).and_then(|row| tree.items[row].parent).map(|list| &tree.items[list]);
    let shows_a_row = |rows: &[usize]| rows.iter().any(|row| shown_area(&tree.items[*row]).is_some());
    tree.items[at].may_be_filtered && list.is_some_and(|list| list.role == Role::Listbox && shows_a_row(&list.children))
}
