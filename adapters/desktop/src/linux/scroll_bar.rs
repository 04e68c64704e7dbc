//! Reading and moving a scroll bar through the accessibility tree, which needs no pointer.

use uiproof_core::{Deadline, Direction, Point, Rect, Result, Role};

use super::atspi::{State, Toolkit, VALUE};
use super::bus::Object;
use super::connection::AppConnection;
use super::tree::AppTree;

/// A scroll bar as it was when it was read. Its unit is a pixel.
#[derive(Clone)]
pub(super) struct ScrollBar {
    pub object: Object,
    pub value: f64,
    pub min: f64,
    pub max: f64,
}

pub(super) fn is_vertical(direction: Direction) -> bool {
    matches!(direction, Direction::Up | Direction::Down)
}

/// Whether a bar's value grows in this direction.
pub(super) fn is_forward(direction: Direction) -> bool {
    matches!(direction, Direction::Down | Direction::Right)
}

/// The side of a view beyond which a point lies. Above and below come first.
pub(super) fn side_of(view: Rect, point: Point) -> Option<Direction> {
    let sides = [
        (point.y < view.y, Direction::Up),
        (point.y >= view.bottom(), Direction::Down),
        (point.x < view.x, Direction::Left),
        (point.x >= view.right(), Direction::Right),
    ];
    sides.into_iter().find_map(|(lies, direction)| lies.then_some(direction))
}

impl ScrollBar {
    /// The bar that moves a pane in this direction, if it has one that tells its value.
    pub fn of(
        app: &AppConnection,
        app_tree: &AppTree,
        (pane, direction): (usize, Direction),
        deadline: Deadline,
    ) -> Result<Option<ScrollBar>> {
        let (items, vertical) = (&app_tree.items, is_vertical(direction));
        let own = |at: &usize| {
            items[*at].role == Role::ScrollBar && app_tree.ancestors(*at).find(|up| items[*up].scrolls) == Some(pane)
        };
        // Qt's bars do not say which way they run, but have a shape.
        let runs_so = |at: &usize| match (app.toolkit, items[*at].bounds) {
            (Toolkit::Qt, bounds) => bounds.is_some_and(|bar| (bar.height > bar.width) == vertical),
            _ => items[*at].states.has(State::Vertical) == vertical,
        };
        let Some(bar) = app_tree.subtree(pane).into_iter().filter(own).find(runs_so) else { return Ok(None) };
        // GTK 4 keeps the value in the bar's only child.
        let holder = items[bar].children.first().filter(|_| app.toolkit == Toolkit::Gtk4).unwrap_or(&bar);
        let object = items[*holder].object.clone();
        let calls = ["CurrentValue", "MinimumValue", "MaximumValue"].map(|name| object.get(VALUE, name));
        let replies = app.send_all(&calls, deadline)?;
        Ok(match [0, 1, 2].map(|at| replies[at].property::<f64>().filter(|number| number.is_finite())) {
            [Some(value), Some(min), Some(max)] => Some(ScrollBar { object, value, min, max }),
            _ => None,
        })
    }

    /// Moves it as near to `value` as it goes, and says whether it was elsewhere before.
    pub fn move_to(&self, app: &AppConnection, value: f64, deadline: Deadline) -> Result<bool> {
        let read = || self.object.get(VALUE, "CurrentValue");
        let replies =
            app.send_all(&[read(), self.object.set(VALUE, "CurrentValue", value.into()), read()], deadline)?;
        Ok(replies[0].property::<f64>() != replies[2].property::<f64>())
    }
}

/// A place near an element, without the scroll bars that GTK draws over the edges of the areas around it.
pub(super) fn beside_scroll_bars(tree: &AppTree, at: usize, place: Rect) -> Rect {
    let beside =
        tree.ancestors(at).filter(|pane| tree.items[*pane].scrolls).flat_map(|pane| &tree.items[pane].children);
    let bars =
        beside.map(|at| &tree.items[*at]).filter(|item| item.role == Role::ScrollBar).filter_map(|bar| bar.bounds);
    bars.filter(|bar| !bar.is_empty()).fold(place, |place, bar| {
        let rest = match bar.height > bar.width {
            true => Rect { width: bar.x - place.x, ..place },
            false => Rect { height: bar.y - place.y, ..place },
        };
        place.intersection(&bar).and(place.intersection(&rest)).unwrap_or(place)
    })
}
