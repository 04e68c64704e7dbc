//! Choosing the point to tap, and the swipe that scrolls an element into view.

use std::time::Duration;

use uiproof_core::{Direction, Point, Rect, Snapshot};

use crate::cover::{Cover, uncovered};
use crate::driver::Touch;

/// A point of a node that is under no system window. Controls that come later in the tree may be drawn on top, so
/// they are avoided if possible. If not, the tap goes ahead, since a frame may be far larger than what it draws.
pub(crate) fn tap_point(snapshot: &Snapshot, at: usize, covers: &[Cover]) -> Option<Point> {
    // A SwiftUI toggle's frame is its whole row, and only the switch within it takes the tap.
    let is_knob = |inner: &usize| {
        let (outer, inner) = (&snapshot[at], &snapshot[*inner]);
        outer.checked.is_some() && inner.role == outer.role && (inner.name.is_empty() || inner.name == outer.name)
    };
    let at = snapshot.descendants(at).find(is_knob).unwrap_or(at);
    let free = uncovered(snapshot[at].bounds?, covers.iter().map(|cover| cover.area))?;
    let later_controls =
        snapshot.nodes()[at + 1..].iter().filter(|node| node.is_control() && node.is_on_screen() && !node.inert);
    let clear = later_controls
        .filter_map(|node| node.bounds)
        .fold(free, |area, control| uncovered(area, [control]).unwrap_or(area));
    Some(clear.center())
}

/// The largest area that scrolls.
pub(crate) fn main_scroller(snapshot: &Snapshot) -> Option<Rect> {
    let scrollers = snapshot.nodes().iter().filter(|node| node.scrollable && node.is_on_screen() && !node.inert);
    scrollers.filter_map(|node| node.bounds).max_by(|a, b| (a.width * a.height).total_cmp(&(b.width * b.height)))
}

/// The swipe that brings what lies in `direction` into `area`, by `distance` or by most of the area.
/// It keeps away from the edges, where the system has gestures of its own, and is slow enough not to fling.
pub(crate) fn scroll_swipe(area: Rect, direction: Direction, distance: f64) -> Touch {
    let (x, y) = (distance.min(area.width * 0.6) / 2.0, distance.min(area.height * 0.6) / 2.0);
    let (x, y) = match direction {
        Direction::Down => (0.0, y),
        Direction::Up => (0.0, -y),
        Direction::Right => (x, 0.0),
        Direction::Left => (-x, 0.0),
    };
    let middle = area.center();
    let (from, to) = (Point { x: middle.x + x, y: middle.y + y }, Point { x: middle.x - x, y: middle.y - y });
    Touch::Swipe { from, to, time: Duration::from_millis(800) }
}

/// Which way `target` lies from `area`, and how far its middle is from the area's.
pub(crate) fn direction_to(target: Point, area: Rect) -> Option<(Direction, f64)> {
    let (x, y) = (target.x - area.center().x, target.y - area.center().y);
    if y.abs() >= area.height / 2.0 {
        Some((if y > 0.0 { Direction::Down } else { Direction::Up }, y.abs()))
    } else {
        (x.abs() >= area.width / 2.0).then_some((if x > 0.0 { Direction::Right } else { Direction::Left }, x.abs()))
    }
}

#[cfg(test)]
mod tests {
    use uiproof_core::{Checked, Node, Role};

    use super::*;

    #[test]
    fn a_tap_keeps_off_a_button_in_a_row_and_goes_to_the_knob_of_a_toggle() {
        let (row, part) = (Rect::new(0.0, 0.0, 400.0, 40.0), Rect::new(150.0, 0.0, 200.0, 40.0));
        for (outer, inner, lands_on_part) in [(Role::ListItem, Role::Button, false), (Role::Switch, Role::Switch, true)]
        {
            let checked = lands_on_part.then_some(Checked::Off);
            let node = |depth, role, bounds| Node { depth, role, checked, bounds: Some(bounds), ..Node::default() };
            let snapshot = Snapshot::new(row, vec![node(0, outer, row), node(1, inner, part)]);
            assert_eq!(part.contains(tap_point(&snapshot, 0, &[]).unwrap()), lands_on_part);
        }
    }
}
