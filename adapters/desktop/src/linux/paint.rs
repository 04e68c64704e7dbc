//! Asking the pixels whether words are drawn at all. No toolkit reports that a widget is transparent, or has the colour
//! of what is behind it.

use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Node, Paint, Rect, Result, Role, Snapshot, Unseen};

use super::apps::{Apps, Followed};
use super::atspi::Toolkit;
use super::covers::{draws_words, holds, shown_area};
use super::display::{Display, Frame, topmost, wait_for};
use super::pixels::Content;
use super::walk::Item;

/// A widget that has just come into the tree is drawn within this time.
const DRAWING_TIME: Duration = Duration::from_millis(200);
/// A border of two colours makes this many [swings](Content::Marks) in a row of pixels.
const MAX_SWINGS_OF_A_BORDER: usize = 6;
/// The room for one letter at a usual size, in pixels.
const LETTER_WIDTH: f64 = 10.0;

/// The [doubts](Node::doubts) about an element. Of one that is partly scrolled out, only a margin may be in view.
pub(super) fn doubts(item: &Item) -> Option<Vec<String>> {
    let has_words_in_view = draws_words(item) && item.bounds.is_some() && shown_area(item) == item.bounds;
    (has_words_in_view || item.may_be_filtered).then(|| vec!["its paint".into()])
}

/// What the pixels show of each node. Those that are not seen at once get some time.
pub(super) fn inspect(nodes: &[&Node], apps: &Apps, display: &Display, deadline: Deadline) -> Result<Vec<Paint>> {
    let frames = display.frames()?;
    let mut paints = vec![Paint::Changed; nodes.len()];
    let is_seen = |paint: &Paint| matches!(paint, Paint::Seen { .. });
    wait_for(deadline.capped(DRAWING_TIME), || {
        for (node, paint) in nodes.iter().zip(&mut paints).filter(|(_, paint)| !is_seen(paint)) {
            if let Some(app) = apps.showing(node.id) {
                *paint = paint_of(node, app, &frames, display)?;
            }
        }
        Ok(paints.iter().all(is_seen))
    })?;
    Ok(paints)
}

fn unknown(found: &str, hint: &str) -> Paint {
    Paint::Unknown(Error::new(Code::PartialSnapshot, found).hint(hint))
}

/// The paint of any node when there is no X server to ask, for the reason given.
pub(super) fn without_display(reason: Error) -> Paint {
    let found = format!("no picture to tell whether its words are drawn: {}", reason.message);
    Paint::Unknown(Error::new(Code::Unsupported, found).hint("use the device `private`, or an X11 session"))
}

fn paint_of(node: &Node, Followed { app, tree, .. }: &Followed, frames: &[Frame], display: &Display) -> Result<Paint> {
    let Some(&at) = tree.positions.get(&node.id) else { return Ok(Paint::Changed) };
    if tree.items[at].may_be_filtered {
        let found = "it in a filtered list, and GTK 3 does not report whether it is hidden or scrolled out";
        return Ok(unknown(found, "scroll to it first, or filter until the list fits"));
    }
    let Some(bounds) = node.bounds else { return Ok(Paint::Changed) };
    let is_the_apps = |frame: &&Frame| tree.frames.iter().any(|own| own.id == frame.id);
    let popup = frames
        .iter()
        .filter(is_the_apps)
        .rfind(|frame| tree.items[at].in_popup && frame.popup && frame.area.intersection(&bounds).is_some());
    let window = tree.window_of(at).and_then(|top| top.frame.as_ref());
    let Some(own) = popup.or_else(|| frames.iter().find(|frame| window.is_some_and(|window| window.id == frame.id)))
    else {
        return Ok(unknown("no window on the screen that holds it", "bring its window up, or check another element"));
    };
    // A button may be a plain patch of colour, which then differs from what is around it.
    let rim = if node.role == Role::Button { 2.0 } else { 0.0 };
    let place = Rect::new(bounds.x - rim, bounds.y - rim, bounds.width + 2.0 * rim, bounds.height + 2.0 * rim);
    let Some(place) = place.intersection(&own.content()) else {
        return Ok(unknown("it outside its window", "make the window larger with `viewport`"));
    };
    let top = topmost(frames, place).filter(|top| top.id != own.id);
    let is_readable = top.is_none() || display.keeps_windows;
    let content = display.pixels_of(own, place)?.filter(|_| is_readable).map(|pixels| pixels.content());
    Ok(match content {
        Some(Content::Marks(swings)) if swings < swings_needed(node, place) => unknown(
            "too few marks in its place for its words, as if only a border were drawn",
            "check the words that are drawn, or check it against a baseline with `looks_like`",
        ),
        Some(Content::Marks(_)) => Paint::Seen {
            scrolled_out: top.filter(is_the_apps).is_some_and(|top| holds(top.content(), place)),
            shown: None,
        },
        Some(Content::Blank) if app.toolkit == Toolkit::AccessKit => unknown(
            "nothing drawn in its place, and AccessKit does not report whether it is scrolled out",
            "scroll to it first",
        ),
        Some(Content::Blank) => Paint::Unseen {
            cause: Unseen::Illegible("nothing is drawn in its place".into()),
            doubts: node.doubts.clone().unwrap_or_default(),
        },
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

/// The fewest swings that a node's words make: half of what their first letters should. A control may be only an icon.
fn swings_needed(node: &Node, place: Rect) -> usize {
    let words = if node.text.is_empty() { &node.name } else { &node.text };
    let letters = words.chars().filter(|letter| letter.is_alphanumeric()).count();
    let that_fit = (place.width.max(place.height) / LETTER_WIDTH) as usize;
    if matches!(node.role, Role::Text | Role::Heading) {
        letters.min(that_fit).min(MAX_SWINGS_OF_A_BORDER + 1)
    } else {
        0
    }
}

/// What the pixels showed of a node, unless it was not seen and the screen as it was read after that says otherwise.
pub(super) fn unless_changed(paint: Paint, node: &Node, later: &Snapshot) -> Paint {
    let is_same = |now: &Node| now.unseen.is_none() && (now.bounds, &now.text) == (node.bounds, &node.text);
    let stands = matches!(paint, Paint::Seen { .. }) || later.position(node.id).is_some_and(|at| is_same(&later[at]));
    if stands { paint } else { Paint::Changed }
}
