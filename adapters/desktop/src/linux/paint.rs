//! Asking a window's pixels whether words are drawn, and scrolling to those that are out of view.

use std::time::Duration;

use uiproof_core::{Code, Error, Inspection, Node, Paint, Rect, Result, Role, Snapshot, Unseen};
use uiproof_support::words::{self, Place};

use super::apps::Followed;
use super::atspi::Toolkit;
use super::covers::{draws_words, holds, shown_area};
use super::display::{Frame, topmost, wait_for};
use super::paint_scrolling::{Reach, Scroller};
use super::scroll_bar::beside_scroll_bars;
use super::walk::Item;

/// A widget that has just come into the tree is drawn within this time.
const DRAWING_TIME: Duration = Duration::from_millis(200);

/// The [doubts](Node::doubts) about an element.
pub(super) fn doubts(item: &Item) -> Option<Vec<String>> {
    let has_words = draws_words(item) && (item.bounds.is_some() || item.scrolled_out);
    (has_words || (item.may_be_filtered && item.children.is_empty())).then(words::doubts)
}

/// What the pixels show of each node. Those that may be out of view are scrolled to, if that is allowed.
pub(super) fn inspect(nodes: &[&Node], how: Inspection, scroller: &mut Scroller<'_>) -> Result<Vec<Paint>> {
    let mut paints = where_they_are(nodes, how, scroller, DRAWING_TIME)?;
    let may_be_out_of_view = |node: &Node| {
        scroller.find(node).is_some_and(|(Followed { app, tree, .. }, at)| {
            let item = &tree.items[at];
            item.scrolled_out || shown_area(item) != item.bounds || app.toolkit == Toolkit::AccessKit
        })
    };
    let far = Vec::from_iter((0..nodes.len()).filter(|at| !is_seen(&paints[*at]) && may_be_out_of_view(nodes[*at])));
    let scrolled = far.into_iter().try_for_each(|at| {
        paints[at] = match how.may_scroll {
            true => after_scrolling(nodes[at], how, scroller)?,
            false => unseen(nodes[at], Unseen::Illegible("its words are not in view".into())),
        };
        Ok(())
    });
    scrolled.and(scroller.undo()).map(|()| paints)
}

/// What the pixels show of each node with no scrolling. Those in view that are not seen at once get some `time`.
fn where_they_are(nodes: &[&Node], how: Inspection, scroller: &Scroller<'_>, time: Duration) -> Result<Vec<Paint>> {
    let frames = scroller.input.display.frames()?;
    let mut paints = vec![Paint::Changed; nodes.len()];
    wait_for(scroller.deadline.capped(time), || {
        for (node, paint) in nodes.iter().zip(&mut paints).filter(|(_, paint)| !is_seen(paint)) {
            *paint = paint_of(node, how, scroller, &frames)?;
        }
        Ok(paints.iter().all(|paint| is_seen(paint) || *paint == Paint::Changed))
    })?;
    Ok(paints)
}

fn after_scrolling(node: &Node, how: Inspection, scroller: &mut Scroller<'_>) -> Result<Paint> {
    let seen = Paint::Seen { scrolled_out: true, shown: None };
    // Scrolling to the one before may have brought it along.
    if is_seen(&where_they_are(&[node], how, scroller, Duration::ZERO)?[0]) {
        return Ok(seen);
    }
    Ok(match scroller.reach(node)? {
        Reach::InView => Some(where_they_are(&[node], how, scroller, DRAWING_TIME)?.remove(0))
            .filter(|paint| !is_seen(paint))
            .unwrap_or(seen),
        Reach::Hidden => unseen(node, Unseen::Hidden),
        Reach::Changed => Paint::Changed,
        Reach::Unreached => {
            unknown("no sign of its words on the screen, and the app did not scroll to them", "scroll to it first")
        }
    })
}

pub(super) fn is_seen(paint: &Paint) -> bool {
    matches!(paint, Paint::Seen { .. })
}

fn unseen(node: &Node, cause: Unseen) -> Paint {
    Paint::Unseen { cause, doubts: node.doubts.clone().unwrap_or_default() }
}

fn unknown(found: &str, hint: &str) -> Paint {
    Paint::Unknown(words::unknown(found, hint))
}

/// The paint of any node when there is no X server to ask, for the reason given.
pub(super) fn without_display(reason: Error) -> Paint {
    let found = format!("no picture to tell whether its words are drawn: {}", reason.message);
    Paint::Unknown(Error::new(Code::Unsupported, found).hint("use the device `private`, or an X11 session"))
}

/// What the pixels show of the part of a node that is in view. `Changed` if there is none.
fn paint_of(node: &Node, how: Inspection, scroller: &Scroller<'_>, frames: &[Frame]) -> Result<Paint> {
    let Some((Followed { tree, .. }, at)) = scroller.find(node) else { return Ok(Paint::Changed) };
    let (display, item) = (&scroller.input.display, &tree.items[at]);
    let Some(bounds) = shown_area(item) else { return Ok(Paint::Changed) };
    if !draws_words(item) {
        return Ok(Paint::Seen { scrolled_out: false, shown: None });
    }
    if scroller.is_undrawn {
        return Ok(unknown("that the app did not draw what it was scrolled to", "scroll to it first"));
    }
    let Some(own) = tree.frame_of(at, frames) else {
        return Ok(unknown("no window on the screen that holds it", "bring its window up, or check another element"));
    };
    // A button may be a plain patch of colour, which then differs from what is around it.
    let rim = if node.role == Role::Button { 2.0 } else { 0.0 };
    let place = Rect::new(bounds.x - rim, bounds.y - rim, bounds.width + 2.0 * rim, bounds.height + 2.0 * rim);
    let Some(place) =
        place.intersection(&item.clip.unwrap_or(place)).and_then(|place| place.intersection(&own.content()))
    else {
        return Ok(unknown("it outside its window", "make the window larger with `viewport`"));
    };
    let place = beside_scroll_bars(tree, at, place);
    let top = topmost(frames, place).filter(|top| top.id != own.id);
    let is_readable = top.is_none() || display.keeps_windows;
    let pixels = display.pixels_of(own, place)?.filter(|_| is_readable);
    let may_be_cut = item.bounds.is_some_and(|whole| bounds.height < whole.height);
    Ok(match pixels.map(|pixels| Place { pixels, scale: 1.0, may_be_cut }.shows(words::needed(node, how))) {
        Some(Ok(true)) => Paint::Seen {
            scrolled_out: top.filter(|top| tree.has(top)).is_some_and(|top| holds(top.content(), place)),
            shown: None,
        },
        Some(Ok(false)) if Some(bounds) != item.bounds => {
            unknown("nothing drawn in the part of it that is in view", "make the window larger with `viewport`")
        }
        Some(Ok(false)) => unseen(node, Unseen::Illegible("nothing is drawn in its place".into())),
        Some(Err(error)) => Paint::Unknown(error),
        None => unknown(
            "its window covered or off the screen, and this X server does not keep its pixels",
            "bring its window to the front",
        ),
    })
}

/// What the pixels showed of a node, unless it was not seen and the screen as it was read after that says otherwise.
pub(super) fn unless_changed(paint: Paint, node: &Node, later: &Snapshot) -> Paint {
    let is_same = |now: &Node| now.unseen.is_none() && (now.bounds, &now.text) == (node.bounds, &node.text);
    let stands = is_seen(&paint) || later.position(node.id).is_some_and(|at| is_same(&later[at]));
    if stands { paint } else { Paint::Changed }
}
