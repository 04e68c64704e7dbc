//! What both input routes share: the target element, and checking just before input is sent that it has not changed.

use uiproof_core::{Deadline, Direction, Error, Node, Obstacle, Result, Role, Target, Waiver};

use super::atspi::{self, State, States, VALUE};
use super::connection::AppConnection;
use super::tree::AppTree;
use super::walk::Item;

/// The most elements of a row whose names are compared before sending.
const MAX_IN_AN_ANCHOR: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Aim<'a> {
    pub app: &'a AppConnection,
    pub app_tree: &'a AppTree,
    pub target: Target<'a>,
    /// The target's position among the items.
    pub at: usize,
    pub deadline: Deadline,
}

impl<'a> Aim<'a> {
    pub fn new(
        app: &'a AppConnection,
        app_tree: &'a AppTree,
        target: Target<'a>,
        deadline: Deadline,
    ) -> Option<Aim<'a>> {
        Some(Aim { app, app_tree, target, at: *app_tree.positions.get(&target.node().id)?, deadline })
    }

    pub fn item(&self) -> &'a Item {
        &self.app_tree.items[self.at]
    }

    pub fn node(&self) -> &'a Node {
        &self.target.snapshot[self.target.at]
    }

    pub fn states(&self) -> Result<States> {
        Ok(States::read(&self.app.send(self.item().object.get_states(), self.deadline)?).unwrap_or_default())
    }

    /// Reads the target again, and says what change since the snapshot forbids input. A toolkit would accept it anyway.
    pub fn obstacle(&self) -> Result<Option<Obstacle>> {
        let (items, item, tree) = (&self.app_tree.items, self.item(), self.target.snapshot);
        let around = self.target.anchor.into_iter().flat_map(|anchor| tree.descendants(anchor));
        let twins = around.filter(|at| matches!(tree[*at].role, Role::Text | Role::Cell)).take(MAX_IN_AN_ANCHOR);
        let named: Vec<usize> =
            twins.filter_map(|at| self.app_tree.positions.get(&tree[at].id).copied()).chain([self.at]).collect();
        let mut calls = vec![item.object.get_states(), item.object.get_extents(self.app.toolkit)];
        calls.extend(named.iter().map(|at| items[*at].object.get_name()));
        let replies = self.app.send_all(&calls, self.deadline)?;
        let renamed = named
            .iter()
            .zip(&replies[2..])
            .any(|(at, name)| name.property::<String>().as_ref() != Some(&items[*at].name));
        let Some(states) = States::read(&replies[0]).filter(|_| !renamed) else { return Ok(Some(Obstacle::Changed)) };
        let differs = |state| states.has(state) != item.states.has(state);
        Ok(
            if [State::Defunct, State::Showing, State::Checked].into_iter().any(differs)
                || states.enabled() != item.states.enabled()
            {
                Some(Obstacle::Changed)
            } else if item.extents.is_some() && atspi::extents(&replies[1]) != item.extents {
                (self.target.waive != Some(Waiver::Still)).then_some(Obstacle::Moving)
            } else {
                None
            },
        )
    }

    /// Sets a slider or spin button. No pointer is exact enough for that.
    pub fn set_amount(&self, text: &str) -> Result<()> {
        let amount = text.trim().parse::<f64>().ok().filter(|amount| amount.is_finite()).ok_or_else(|| {
            Error::new(uiproof_core::Code::InvalidArgs, format!("a {} takes only a number", self.node().role))
        })?;
        let set = self.item().object.set(VALUE, "CurrentValue", amount.into());
        self.app.send(set, self.deadline).map(drop).map_err(Error::delivered)
    }

    /// The area whose scrolling would bring the target into view, and which way to scroll it.
    pub fn scroll_direction(&self) -> Option<(usize, Direction)> {
        let items = &self.app_tree.items;
        // Inner areas come into view first.
        let pane = self.app_tree.ancestors(self.at).find(|at| items[*at].scrolls && !items[*at].scrolled_out)?;
        let Some(middle) = self.item().bounds.filter(|area| !area.is_empty()).map(|area| area.center()) else {
            // GTK 3 gives no position to what is out of view, but its siblings have one.
            let hidden = [self.at]
                .into_iter()
                .chain(self.app_tree.ancestors(self.at))
                .take_while(|at| items[*at].scrolled_out)
                .last()?;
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
        let side = |pane: usize| {
            let view = items[pane].bounds?;
            let sides = [
                (middle.y < view.y, Direction::Up),
                (middle.y >= view.bottom(), Direction::Down),
                (middle.x < view.x, Direction::Left),
                (middle.x >= view.right(), Direction::Right),
            ];
            sides.into_iter().find_map(|(lies, direction)| lies.then_some((pane, direction)))
        };
        [pane].into_iter().chain(self.app_tree.ancestors(pane).filter(|at| items[*at].scrolls)).find_map(side)
    }
}

/// The area that scrolls: the one at, around or inside `inside`, or else the largest of the front window.
pub(super) fn pane(app_tree: &AppTree, inside: Option<usize>) -> Option<usize> {
    let scrolls = |at: &usize| app_tree.items[*at].scrolls && app_tree.items[*at].unseen.is_none();
    let size = |at: &usize| app_tree.items[*at].bounds.map_or(0, |area| (area.width * area.height) as u64);
    let top = inside.or(app_tree.front().map(|top| top.at))?;
    let largest = app_tree.subtree(top).into_iter().filter(scrolls).max_by_key(size);
    largest.or_else(|| app_tree.ancestors(top).find(scrolls)).or(Some(top))
}
