//! Asking the pixels whether words are drawn at all. No toolkit reports that a widget is transparent, or has the colour
//! of what is behind it.

use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Node, Paint, Rect, Result, Role, Snapshot, Unseen};

use super::apps::Apps;
use super::atspi::Toolkit;
use super::covers::{draws_words, shown_area};
use super::display::{Display, Frame, wait_for};
use super::tree::AppTree;
use super::walk::Item;

/// A widget that has just come into the tree is drawn within this time.
const DRAWING_TIME: Duration = Duration::from_millis(200);

/// The [doubts](Node::doubts) about an element. Of one that is partly scrolled out, only a margin may be in view.
pub(super) fn doubts(item: &Item) -> Option<Vec<String>> {
    (draws_words(item) && item.bounds.is_some() && shown_area(item) == item.bounds).then(|| vec!["its paint".into()])
}

/// Where a node must show more than one colour, if it lies inside its window and no other window lies over it.
fn place_of(node: &Node, tree: &AppTree, (frames, screen): (&[Frame], Rect)) -> Option<Rect> {
    let (at, area) = tree.positions.get(&node.id).zip(node.bounds)?;
    // A button may be a plain patch of colour, which then differs from what is around it.
    let rim = if node.role == Role::Button { 2.0 } else { 0.0 };
    let area = Rect::new(area.x - rim, area.y - rim, area.width + 2.0 * rim, area.height + 2.0 * rim);
    let own = tree.window_of(*at)?.frame.as_ref()?;
    let top = frames.iter().rfind(|frame| frame.area.intersection(&area).is_some())?;
    let is_inside = |outer: Rect| outer.intersection(&area) == Some(area);
    (own.id == top.id && is_inside(top.content()) && is_inside(screen)).then_some(area)
}

/// Whether nothing is drawn in the place of each node. If that is so of all, they get some time.
pub(super) fn blank(nodes: &[&Node], apps: &Apps, display: &Display, deadline: Deadline) -> Result<Vec<bool>> {
    let frames = display.frames()?;
    let place = |node: &&Node| place_of(node, &apps.showing(node.id)?.tree, (&frames, display.screen));
    let places = Vec::from_iter(nodes.iter().map(place));
    let is_blank = |area: Rect| Ok(display.pixels(area)?.is_one_colour(area, &[]));
    let mut found: Vec<bool> = Vec::new();
    wait_for(deadline.capped(DRAWING_TIME), || {
        found = places.iter().map(|place| place.map_or(Ok(false), is_blank)).collect::<Result<_>>()?;
        Ok(found.contains(&false))
    })?;
    let is_accesskit = |node: &&Node| apps.showing(node.id).is_some_and(|own| own.app.toolkit == Toolkit::AccessKit);
    match nodes.iter().any(is_accesskit) {
        true if found.contains(&false) => Ok(vec![false; nodes.len()]),
        true => {
            let found = "nothing drawn in its place, and AccessKit does not report whether it is scrolled out";
            Err(Error::new(Code::PartialSnapshot, found).hint("scroll to it first"))
        }
        false => Ok(found),
    }
}

/// The paint of a node whose place was blank, given the screen as it was read after that.
pub(super) fn of_blank(node: &Node, later: &Snapshot) -> Paint {
    match later.position(node.id).map(|at| &later[at]) {
        Some(now) if now.unseen.is_none() && (now.bounds, &now.text) == (node.bounds, &node.text) => Paint::Unseen {
            cause: Unseen::Illegible("nothing is drawn in its place".into()),
            doubts: node.doubts.clone().unwrap_or_default(),
        },
        _ => Paint::Changed,
    }
}
