//! Scrolling with the wheel, by a screen or straight to an element.

use uiproof_core::{Deadline, Direction, Obstacle, Point, Rect, Result, Role, Unseen};

use super::aim::Aim;
use super::apps::Followed;
use super::bus::Object;
use super::connection::AppConnection;
use super::input::Input;
use super::physical::{Reached, describe, front_window};
use super::scroll_bar::{is_vertical, side_of};
use super::tree::AppTree;
use super::{atspi, tables};

/// The most that one notch of the wheel scrolls in a small area, in pixels.
const NOTCH: f64 = 70.0;
/// The most notches that are sent before looking where they have led.
const MAX_NOTCHES: f64 = 2000.0;
/// How often the wheel is turned toward an element before a new snapshot is asked for.
const MAX_TURNS: usize = 6;

/// The part of the target that is in view. If that is too little, it scrolls, and asks for a new snapshot.
pub(super) fn into_view(input: &mut Input, aim: Aim<'_>) -> Reached<Rect> {
    let item = aim.item();
    let view = item.clip.unwrap_or(input.display.screen);
    let shown = item.bounds.filter(|_| !item.scrolled_out).and_then(|area| area.intersection(&view));
    // An element may be larger than the view, as the entries of Qt's drop-down lists are.
    let enough = |(shown, whole): (Rect, Rect)| {
        let (middle, most) = (whole.center(), Point { x: view.width / 2.0, y: view.height / 2.0 });
        ((shown.x..shown.right()).contains(&middle.x) || shown.width > most.x)
            && ((shown.y..shown.bottom()).contains(&middle.y) || shown.height > most.y)
    };
    let way = aim.app_tree.scroll_direction(aim.at).filter(|_| !shown.zip(item.bounds).is_some_and(enough));
    let Some((pane, direction)) = way else {
        let on_screen = shown.and_then(|area| area.intersection(&input.display.screen));
        return Ok(on_screen.ok_or(Obstacle::Unseen(if shown.is_some() {
            Unseen::OffScreen
        } else {
            Unseen::Clipped
        })));
    };
    // The first turn shows how far a notch goes, and the next can cover all the rest.
    let (mut left, mut notches) = (distance(aim, pane)?, None);
    for _ in 0..MAX_TURNS {
        let direction = left.map_or(direction, |(direction, _)| direction);
        let turned = match scroll(input, aim.app_tree, pane, (direction, notches), aim.deadline)? {
            Ok(turned) => f64::from(turned),
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let before = std::mem::replace(&mut left, distance(aim, pane)?);
        let Some(((_, was), (now_toward, now))) = before.zip(left).filter(|(before, now)| before != now) else { break };
        let is_same_axis = is_vertical(now_toward) == is_vertical(direction);
        let moved = if now_toward == direction { was - now } else { was + now };
        notches = (is_same_axis && moved > 0.0).then(|| (now * turned / moved).clamp(1.0, MAX_NOTCHES) as u32);
    }
    Ok(Err(Obstacle::Changed))
}

/// Which way and how far the target now is from the middle of a pane, in pixels or in cells. `None` if it is in view,
/// or the app does not tell. Asking this costs far less than a snapshot.
fn distance(aim: Aim<'_>, pane: usize) -> Result<Option<(Direction, f64)>> {
    let (items, item) = (&aim.app_tree.items, aim.item());
    let table = &items[item.parent.unwrap_or_default()];
    let (point, view) = match item.place.zip(table.extents).filter(|_| item.scrolled_out) {
        Some(((row, column), area)) => {
            let shown = tables::in_view(aim.app, &table.object, area, aim.deadline)?;
            let span =
                |of: fn(&tables::Place) -> usize| Some((shown.iter().map(of).min()?, shown.iter().map(of).max()?));
            let Some(((top, bottom), (left, right))) = span(|place| place.0).zip(span(|place| place.1)) else {
                return Ok(None);
            };
            let view = Rect::new(left as f64, top as f64, (right - left + 1) as f64, (bottom - top + 1) as f64);
            (Point { x: column as f64 + 0.5, y: row as f64 + 0.5 }, view)
        }
        None => {
            let moving = item.moving_object();
            let now = atspi::extents(&aim.app.send(moving.get_extents(aim.app.toolkit), aim.deadline)?);
            let now = now.filter(|area| !area.is_empty()).zip(aim.app_tree.window_of(aim.at));
            let view = item.clip.filter(|clip| !clip.is_empty()).or(items[pane].bounds);
            let Some(((area, window), view)) = now.zip(view) else { return Ok(None) };
            let area = window.on_screen(area);
            let middle =
                Rect { width: area.width.min(view.width), height: area.height.min(view.height), ..area }.center();
            (Point { x: middle.x + item.shift.x, y: middle.y + item.shift.y }, view)
        }
    };
    let middle = view.center();
    let far = |direction| if is_vertical(direction) { point.y - middle.y } else { point.x - middle.x }.abs();
    Ok(side_of(view, point).map(|direction| (direction, far(direction))))
}

/// Where an element starts along one axis, as the app gives it.
#[derive(Clone)]
pub(super) struct Position {
    pub object: Object,
    pub is_vertical: bool,
    pub start: f64,
    /// For a cell that has no position while it is out of view, its place and the area of its table, which is then
    /// `object`. Its position is how many rows or columns it comes after the first in view.
    pub in_table: Option<(tables::Place, Rect)>,
}

impl Position {
    /// Where it is now, if the app tells.
    pub fn now(&self, app: &AppConnection, deadline: Deadline) -> Result<Option<f64>> {
        if let Some((place, area)) = self.in_table {
            let along = |(row, column): tables::Place| if self.is_vertical { row } else { column };
            let first = tables::in_view(app, &self.object, area, deadline)?.into_iter().map(along).min();
            return Ok(first.map(|first| along(place) as f64 - first as f64));
        }
        let area = atspi::extents(&app.send(self.object.get_extents(app.toolkit), deadline)?);
        Ok(area.filter(|area| !area.is_empty()).map(|area| if self.is_vertical { area.y } else { area.x }))
    }
}

/// Turns the wheel over a pane until an element is at a position, or less than a notch after it. The pointer returns to
/// where it was. False if nothing has moved.
pub(super) fn to_position(
    input: &mut Input,
    Followed { app, tree, .. }: &Followed,
    (pane, wanted): (usize, &Position),
    deadline: Deadline,
) -> Result<bool> {
    let (back, forward) =
        if wanted.is_vertical { (Direction::Up, Direction::Down) } else { (Direction::Left, Direction::Right) };
    let Some(first) = wanted.now(app, deadline)? else { return Ok(false) };
    let (pointer, mut now, mut per_notch) = (input.display.pointer()?, first, 0.0_f64);
    for _ in 0..MAX_TURNS {
        // The first turn shows how far a notch goes.
        let notches =
            if per_notch > 0.0 { ((now - wanted.start) / per_notch).floor() } else { (now - wanted.start).signum() };
        let turn = (if notches > 0.0 { forward } else { back }, Some(notches.abs().min(MAX_NOTCHES) as u32));
        if now == wanted.start || notches == 0.0 {
            break;
        }
        let Ok(turned) = scroll(input, tree, pane, turn, deadline)? else { break };
        let Some(after) = wanted.now(app, deadline)?.filter(|after| *after != now) else { break };
        (per_notch, now) = (per_notch.max((after - now).abs() / f64::from(turned)), after);
    }
    input.move_to(pointer)?;
    input.flush(front_window(tree), deadline).map(|()| now != first)
}

/// Turns the wheel over a pane, at a point where no control would capture it, and says by how many notches.
/// Unless their number is given, that is for less than the pane's size.
pub(super) fn scroll(
    input: &mut Input,
    app_tree: &AppTree,
    pane: usize,
    (direction, notches): (Direction, Option<u32>),
    deadline: Deadline,
) -> Reached<u32> {
    let item = &app_tree.items[pane];
    let Some(area) = item.bounds.and_then(|area| area.intersection(&item.clip.unwrap_or(input.display.screen))) else {
        return Ok(Err(Obstacle::Unseen(Unseen::Clipped)));
    };
    let inner = app_tree.subtree(pane).into_iter().skip(1).map(|at| &app_tree.items[at]);
    let wheel_users = inner.filter(|item| {
        item.unseen.is_none() && (item.scrolls || matches!(item.role, Role::Slider | Role::SpinButton | Role::Combobox))
    });
    let wheel_users: Vec<Rect> = wheel_users.filter_map(|item| item.bounds).collect();
    // Aim low: where a whole window stands in for its scroll areas, they are usually near its bottom.
    let points = [0.5, 0.25, 0.75, 0.02, 0.98]
        .map(|part| Point { x: area.x + area.width * part, y: area.y + area.height * 0.85 });
    // What scrolls past above or below would come under the pointer too.
    let is_free = |point: &&Point| !wheel_users.iter().any(|other| (other.x..other.right()).contains(&point.x));
    let point = *points.iter().find(is_free).unwrap_or(&points[3]);
    let own = app_tree.window_of(pane).and_then(|top| top.frame.as_ref());
    match app_tree.frame_at(&input.display, point)? {
        Some(top) if own.is_some_and(|own| top.id == own.id || (item.in_popup && top.pid == own.pid)) => {}
        Some(top) => return Ok(Err(Obstacle::Covered(describe(&top)))),
        None => return Ok(Err(Obstacle::Unseen(Unseen::OffScreen))),
    }
    let size = if is_vertical(direction) { area.height } else { area.width };
    let notches = notches.unwrap_or((size * 0.7 / NOTCH).clamp(1.0, 7.0) as u32);
    input.move_to(point)?;
    input.flush(front_window(app_tree), deadline)?;
    input.wheel(direction, notches)?;
    input.flush(front_window(app_tree), deadline).map(|()| Ok(notches))
}
