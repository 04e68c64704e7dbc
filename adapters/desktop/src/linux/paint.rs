//! Asking the pixels whether words are drawn at all. No toolkit reports that a widget is transparent, or has the colour
//! of what is behind it.

use std::time::Duration;

use uiproof_core::{Code, Error, Inspection, Node, Paint, Rect, Result, Role, Snapshot, Unseen};
use uiproof_support::pixels::Content;

use super::apps::Followed;
use super::atspi::Toolkit;
use super::covers::{draws_words, holds, shown_area};
use super::display::{Frame, topmost, wait_for};
use super::paint_scrolling::{Reach, Scroller};
use super::scroll_bar::beside_scroll_bars;
use super::walk::Item;

/// A widget that has just come into the tree is drawn within this time.
const DRAWING_TIME: Duration = Duration::from_millis(200);
/// A border of two colours makes this many [swings](Content::Marks) in a row of pixels.
const MAX_SWINGS_OF_A_BORDER: usize = 6;
/// The room for one letter at a usual size, in pixels.
const LETTER_WIDTH: f64 = 10.0;

/// The [doubts](Node::doubts) about an element.
pub(super) fn doubts(item: &Item) -> Option<Vec<String>> {
    let has_words = draws_words(item) && (item.bounds.is_some() || item.scrolled_out);
    (has_words || (item.may_be_filtered && item.children.is_empty())).then(|| vec!["its paint".into()])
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
    Paint::Unknown(Error::new(Code::PartialSnapshot, found).hint(hint))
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
    let content = display.pixels_of(own, place)?.filter(|_| is_readable).map(|pixels| pixels.content());
    Ok(match content {
        Some(Content::Marks(swings)) if swings < swings_needed(node, place, how) => unknown(
            "too few marks in its place for its words, as if only a border were drawn",
            "check the words that are drawn, or check it against a baseline with `looks_like`",
        ),
        Some(Content::Marks(_)) => Paint::Seen {
            scrolled_out: top.filter(|top| tree.has(top)).is_some_and(|top| holds(top.content(), place)),
            shown: None,
        },
        Some(Content::Blank) if Some(bounds) != item.bounds => {
            unknown("nothing drawn in the part of it that is in view", "make the window larger with `viewport`")
        }
        Some(Content::Blank) => unseen(node, Unseen::Illegible("nothing is drawn in its place".into())),
        Some(Content::Picture) => unknown(
            "a picture in its place, in which words cannot be told from the rest",
            "check it against a baseline with `looks_like`",
        ),
        None => unknown(
            "its window covered or off the screen, and this X server does not keep its pixels",
            "bring its window to the front",
        ),
    })
}

/// The fewest swings that a node's words make: half of what their first letters should. A control may be only an icon, so its
/// words are asked for only by a claim about them.
fn swings_needed(node: &Node, place: Rect, how: Inspection) -> usize {
    let words = if node.text.is_empty() { &node.name } else { &node.text };
    let letters = words.chars().filter(|letter| letter.is_alphanumeric()).count();
    let that_fit = (place.width.max(place.height) / LETTER_WIDTH) as usize;
    if how.every_word || matches!(node.role, Role::Text | Role::Heading | Role::Cell) {
        letters.min(that_fit).min(MAX_SWINGS_OF_A_BORDER + 1)
    } else {
        0
    }
}

/// What the pixels showed of a node, unless it was not seen and the screen as it was read after that says otherwise.
pub(super) fn unless_changed(paint: Paint, node: &Node, later: &Snapshot) -> Paint {
    let is_same = |now: &Node| now.unseen.is_none() && (now.bounds, &now.text) == (node.bounds, &node.text);
    let stands = is_seen(&paint) || later.position(node.id).is_some_and(|at| is_same(&later[at]));
    if stands { paint } else { Paint::Changed }
}
