//! Reading one app's screen, or a part of it, through the walk, the layout and the details.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use uiproof_core::{Deadline, Extent, NodeId, Rect, Result, Role, Scope, Snapshot, Unseen, locked};

use super::atspi::{self, ACCESSIBLE, State, Toolkit};
use super::bus::Object;
use super::connection::AppConnection;
use super::details::Details;
use super::display::{Display, Frame, topmost};
use super::tree::AppTree;
use super::walk::{Item, Walker};
use super::{covers, layout, translate};

/// The most elements that are read of a part that has appeared.
const MAX_IN_A_PART: usize = 40;
/// The most levels that such a part may lie below the last snapshot's elements.
const MAX_NEW_ANCESTORS: usize = 8;

/// The numbers of a session's elements.
#[derive(Clone, Default)]
pub(super) struct Ids(Arc<Mutex<Numbers>>);

#[derive(Default)]
struct Numbers {
    /// That of each element, and (with `true`) of the table row that it begins.
    known: HashMap<(Object, bool), NodeId>,
    last: NodeId,
}

impl Ids {
    pub fn of(&self, item: &Item, is_row: bool) -> NodeId {
        let Numbers { known, last } = &mut *locked(&self.0);
        *known.entry((item.key().clone(), is_row)).or_insert_with(|| {
            *last += 1;
            *last
        })
    }

    /// Forgets the elements of apps that have ended. Their numbers are not used again.
    pub fn forget_all(&self) {
        locked(&self.0).known.clear();
    }
}

/// What a snapshot is taken with.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub display: Option<&'a Display>,
    /// Whether an X window may be this app's.
    pub is_own: &'a dyn Fn(&Frame) -> bool,
    pub scope: &'a Scope,
    pub last_input: Instant,
    pub deadline: Deadline,
}

/// Takes the snapshots of one app.
pub(super) struct Reader {
    walker: Walker,
    details: Details,
    ids: Ids,
}

impl Reader {
    pub fn new(ids: Ids) -> Reader {
        Reader { walker: Walker::default(), details: Details::default(), ids }
    }

    /// The whole screen. Of a large table it has the rows in view, and those that the scope asks for.
    pub fn read(&mut self, app: &AppConnection, reading: Reading<'_>) -> Result<(Snapshot, AppTree)> {
        let (snapshot, tree) = self.read_once(app, reading)?;
        // A failure is confirmed on the whole screen, and must not rest on what a table held before the last input.
        let stale_before = (reading.scope.extent == Extent::Whole).then_some(reading.last_input);
        match self.walker.tables.look_up(
            app,
            (&tree.items, &snapshot),
            (reading.scope, stale_before),
            reading.deadline,
        )? {
            true => self.read_once(app, reading),
            false => Ok((snapshot, tree)),
        }
    }

    fn read_once(&mut self, app: &AppConnection, reading: Reading<'_>) -> Result<(Snapshot, AppTree)> {
        let Reading { display, is_own, deadline, .. } = reading;
        let mut items = self.walker.walk(app, deadline)?;
        // The X windows are listed only now, so that one that the walk has seen open is among them.
        let all_frames = display.map_or(Ok(Vec::new()), Display::frames)?;
        let frames = Vec::from_iter(all_frames.iter().filter(|frame| is_own(frame)).cloned());
        let (windows, tooltips) = layout::lay_out(app, &mut items, &frames, false, deadline)?;
        self.details.read(app, &mut items, deadline)?;
        let photograph = |items: &[Item], at: usize, area: Rect| {
            let window = layout::window_of(items, at);
            let own = windows.iter().find(|top| top.at == window).and_then(|top| top.frame.as_ref());
            let is_free = own.zip(topmost(&all_frames, area)).is_some_and(|(own, top)| own.id == top.id);
            display.filter(|_| is_free).map(|display| display.pixels(area)).transpose()
        };
        covers::find(&mut items, app.toolkit, photograph)?;
        // egui leaves its window unnamed.
        for top in windows.iter().filter(|_| app.toolkit == Toolkit::AccessKit) {
            if let Some(frame) = top.frame.as_ref().filter(|frame| !frame.popup && items[top.at].name.is_empty()) {
                items[top.at].name.clone_from(&frame.title);
            }
        }
        windows.iter().for_each(|top| items[top.at].omits_scrolled_out = app.omits_scrolled_out);
        let mut tree = AppTree { items, windows, frames, tooltips, ..AppTree::default() };
        let screen = display.map(|display| display.screen).or_else(|| tree.items[tree.front()?.at].bounds);
        let snapshot = translate::snapshot(&mut tree, app.toolkit, &self.ids, screen.unwrap_or_default());
        Ok((snapshot, tree))
    }

    /// An element and what is inside it, below its ancestors as `latest` has them, with the objects that were read.
    /// `None` if it shows nothing, or is a field or a cell, which only snapshots read.
    pub fn read_part(
        &mut self,
        app: &AppConnection,
        latest: &AppTree,
        object: Object,
        deadline: Deadline,
    ) -> Result<Option<(Snapshot, Vec<Object>)>> {
        let position = |object: &Object| latest.by_object.get(object).copied();
        let mut top = object;
        let mut known = position(&top).and_then(|at| latest.items[at].parent);
        for _ in 0..MAX_NEW_ANCESTORS {
            if known.is_some() {
                break;
            }
            let parent = app.send(top.get(ACCESSIBLE, "Parent"), deadline)?.property().map(atspi::object);
            let Some(parent) = parent else { return Ok(None) };
            known = position(&parent);
            top = if known.is_none() { parent } else { top };
        }
        let Some(parent) = known.filter(|at| !latest.items[*at].row_based) else { return Ok(None) };
        let is_left_out = |at: usize| {
            latest.items[at].states.has(State::Editable) || matches!(latest.items[at].unseen, Some(Unseen::Behind(_)))
        };
        if position(&top).is_some_and(is_left_out) {
            return Ok(None);
        }
        let path = Vec::from_iter(std::iter::once(parent).chain(latest.ancestors(parent)));
        let mut items = Vec::from_iter(path.iter().rev().enumerate().map(|(place, at)| Item {
            parent: place.checked_sub(1),
            children: vec![place + 1],
            unseen: None,
            in_popup: false,
            ..latest.items[*at].clone()
        }));
        items.push(Item { object: top, parent: Some(path.len() - 1), depth: path.len() as u32, ..Item::default() });
        self.walker.walk_below(app, &mut items, path.len() + MAX_IN_A_PART, deadline)?;
        let (windows, _) = layout::lay_out(app, &mut items, &latest.frames, true, deadline)?;
        // What lies over it is not read, so it counts as seen only where nothing did.
        let overlaid = Vec::from_iter(items.iter().flat_map(|item| item.overlaid.clone()));
        let is_overlaid = |area: Rect| overlaid.iter().any(|cover| covers::holds(*cover, area));
        for item in items[path.len()..].iter_mut().filter(|item| item.bounds.is_some_and(is_overlaid)) {
            item.unseen = Some(Unseen::Hidden);
        }
        self.details.read(app, &mut items[path.len() - 1..], deadline)?;
        if !items[path.len()..].iter().any(|item| item.unseen.is_none() && item.role != Role::Generic) {
            return Ok(None);
        }
        let objects = items[path.len()..].iter().map(|item| item.object.clone()).collect();
        let mut tree = AppTree { items, windows, ..AppTree::default() };
        let whole = translate::snapshot(&mut tree, app.toolkit, &self.ids, Rect::default());
        let mut part = whole.with_nodes(|nodes| {
            let is_ancestor = |id| tree.positions.get(&id).is_some_and(|at| *at < path.len());
            nodes.iter_mut().for_each(|node| node.incomplete = is_ancestor(node.id));
        });
        part.partial = true;
        Ok(Some((part, objects)))
    }
}
