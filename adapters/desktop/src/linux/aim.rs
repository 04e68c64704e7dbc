//! What both input routes share: the target element, and checking just before input is sent that it has not changed.

use uiproof_core::{Deadline, Error, Node, Obstacle, Result, Role, Target, Waiver};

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
}

/// The area that scrolls: the one at, around or inside `inside`, or else the largest of the front window.
pub(super) fn pane(app_tree: &AppTree, inside: Option<usize>) -> Option<usize> {
    let scrolls = |at: &usize| app_tree.items[*at].scrolls && app_tree.items[*at].unseen.is_none();
    let size = |at: &usize| app_tree.items[*at].bounds.map_or(0, |area| (area.width * area.height) as u64);
    let top = inside.or(app_tree.front().map(|top| top.at))?;
    let largest = app_tree.subtree(top).into_iter().filter(scrolls).max_by_key(size);
    largest.or_else(|| app_tree.ancestors(top).find(scrolls)).or(Some(top))
}
