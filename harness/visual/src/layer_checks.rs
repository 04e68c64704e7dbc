//! Comparing the wording and the geometry of a design's layers with the tree.

use uiproof_core::text::{fold, quote, shorten, tidy};
use uiproof_core::{Rect, Role, Snapshot};

use crate::capture::Capture;
use crate::cause::{moved, resized};
use crate::differences::Difference;
use crate::elements::{overlap, relative};
use crate::figma::{Frame, Kind, Layer};

/// A node with more descendants than this is a container, and is not read as one text.
const MAX_NODES_IN_A_TEXT: usize = 40;

/// A node that can be seen in the picture, in the design's units.
struct Shown {
    at: usize,
    bounds: Rect,
    /// The words that it draws, with those of the nodes inside it.
    words: String,
    folded: String,
}

fn area(rect: &Rect) -> f64 {
    rect.width * rect.height
}

/// Whether most of the smaller rectangle lies in the other.
fn coincide(a: &Rect, b: &Rect) -> bool {
    overlap(a, b) * 2.0 > area(a).min(area(b))
}

/// Text for comparing. Layers and elements break lines in different places, so white space does not count.
fn squeezed(text: &str) -> String {
    fold(text).replace(' ', "")
}

fn words_of(tree: &Snapshot, at: usize) -> String {
    let node = &tree[at];
    let read = (tree.descendants(at).len() <= MAX_NODES_IN_A_TEXT).then(|| tree.text(at));
    // Native controls draw their name, and report no text beside it.
    let draws_name = matches!(node.role, Role::Text | Role::Heading) || node.is_control() && !node.editable;
    let value = node.value.as_deref().filter(|_| node.editable || node.role == Role::Combobox).map(tidy);
    let options = [value, Some(tidy(&node.placeholder)), read, draws_name.then(|| tidy(&node.name))];
    options.into_iter().flatten().find(|words| !words.is_empty()).unwrap_or_default()
}

/// How the app departs from the layers of `frame`. A unit of the design is `unit` logical units.
pub(crate) fn compare(frame: &Frame, capture: &Capture, unit: f64) -> Vec<Difference> {
    let tree = &*capture.tree;
    let show = |at: usize| {
        let node = &tree[at];
        let seen = node.unseen.is_none() && (capture.whole_page || !node.scrolled_out);
        let bounds = node.bounds.filter(|bounds| seen && bounds.intersection(&capture.frame).is_some())?;
        let words = words_of(tree, at);
        Some(Shown { at, bounds: relative(bounds, capture.frame).scaled(1.0 / unit), folded: squeezed(&words), words })
    };
    let shown: Vec<Shown> = (0..tree.nodes().len()).filter_map(show).collect();
    let masks: Vec<Rect> = capture.cover.rects().map(|mask| mask.scaled(1.0 / unit)).collect();
    let open =
        |layer: &&Layer| masks.iter().map(|mask| overlap(mask, &layer.bounds)).sum::<f64>() * 2.0 < area(&layer.bounds);
    let judge = |layer: &Layer| {
        let (text, bounds) = match &layer.kind {
            Kind::Text(words) => check_text(tree, &shown, frame, layer, words)?,
            _ => check_box(tree, &shown, frame, layer)?,
        };
        let (x, y) = (bounds.x.min(layer.bounds.x), bounds.y.min(layer.bounds.y));
        let both = Rect::new(
            x,
            y,
            bounds.right().max(layer.bounds.right()) - x,
            bounds.bottom().max(layer.bounds.bottom()) - y,
        );
        Some(Difference::new(text, both.scaled(unit)))
    };
    let mut differences: Vec<Difference> = Vec::new();
    for difference in frame.layers.iter().filter(open).filter_map(judge) {
        if !differences.contains(&difference) {
            differences.push(difference);
        }
    }
    differences
}

/// The words of the text layers that lie in `bounds`.
fn designed_in(frame: &Frame, bounds: &Rect) -> String {
    let mut texts: Vec<_> = frame.layers.iter().filter(|layer| coincide(&layer.bounds, bounds)).collect();
    // Layers are listed back to front, which need not be the order of reading.
    texts.sort_by(|a, b| a.bounds.x.total_cmp(&b.bounds.x));
    let line = |layer: &Layer| {
        let level =
            texts.iter().filter(|other| matches!(other.kind, Kind::Text(_)) && other.bounds.bottom() <= layer.bounds.y);
        level.count()
    };
    let mut lined: Vec<_> = texts.iter().map(|layer| (line(layer), *layer)).collect();
    lined.sort_by_key(|(line, _)| *line);
    lined
        .iter()
        .filter_map(|(_, layer)| if let Kind::Text(words) = &layer.kind { Some(squeezed(words)) } else { None })
        .collect()
}

fn check_text(tree: &Snapshot, shown: &[Shown], frame: &Frame, layer: &Layer, words: &str) -> Option<(String, Rect)> {
    let (wanted, place) = (squeezed(words), layer.bounds);
    // An icon font's symbols are pictures, and the tree has no words for them.
    if wanted.chars().all(|letter| ('\u{e000}'..='\u{f8ff}').contains(&letter)) {
        return None;
    }
    let here: Vec<&Shown> =
        shown.iter().filter(|one| !one.folded.is_empty() && coincide(&one.bounds, &place)).collect();
    let leaves = || {
        let is_leaf = |one: &&&Shown| !here.iter().any(|inner| tree.descendants(one.at).contains(&inner.at));
        here.iter().filter(is_leaf).map(|one| one.folded.as_str()).collect::<String>()
    };
    // One layer may be several elements, and one element several layers.
    let among_layers = |one: &&Shown| one.folded.contains(&wanted) && one.folded == designed_in(frame, &one.bounds);
    if here.iter().any(|one| one.folded == wanted || among_layers(one)) || leaves() == wanted {
        return None;
    }
    let quoted = quote(&shorten(&tidy(words), 80));
    let apart = |one: &&Shown| (one.bounds.x - place.x).abs() + (one.bounds.center().y - place.center().y).abs();
    let unclaimed = |one: &&Shown| one.folded == wanted && designed_in(frame, &one.bounds) != wanted;
    if let Some(one) = shown.iter().filter(unclaimed).min_by(|a, b| apart(a).total_cmp(&apart(b))) {
        let (now, then) = (one.bounds, place);
        let across = if now.x <= then.x && now.right() >= then.right() { 0.0 } else { now.x - then.x };
        let how = moved(across.round(), (now.center().y - then.center().y).round());
        return Some((format!("{} is about {how} than in the design", tree.describe(one.at)), one.bounds));
    }
    let likeliest = here.iter().filter(|one| area(&one.bounds) <= area(&place) * 400.0);
    Some(
        match likeliest.min_by(|a, b| a.folded.len().abs_diff(wanted.len()).cmp(&b.folded.len().abs_diff(wanted.len())))
        {
            Some(one)
                if uiproof_core::text::likeness(&one.words, words) > 0.3 || tree.descendants(one.at).len() <= 1 =>
            {
                let role = if tree[one.at].role == Role::Generic { Role::Text } else { tree[one.at].role };
                (format!("{role} reads {}, where the design has {quoted}", quote(&shorten(&one.words, 80))), place)
            }
            _ => (format!("the design's text {quoted} is missing"), place),
        },
    )
}

/// A layer stands for the element whose test id is its name, or, if painted, for the button with its words.
fn check_box(tree: &Snapshot, shown: &[Shown], frame: &Frame, layer: &Layer) -> Option<(String, Rect)> {
    let (name, place) = (fold(&layer.name), layer.bounds);
    let alike = |one: &&Shown| overlap(&one.bounds, &place) * 2.0 > area(&one.bounds).max(area(&place));
    let is_button = |one: &&Shown| {
        layer.kind == Kind::Painted
            && tree[one.at].role == Role::Button
            && alike(one)
            && !one.folded.is_empty()
            && designed_in(frame, &place) == one.folded
    };
    let stands_for = |one: &&Shown| !name.is_empty() && fold(&tree[one.at].test_id) == name || is_button(one);
    let off = |bounds: &Rect, place: &Rect| {
        [bounds.x - place.x, bounds.y - place.y, bounds.width - place.width, bounds.height - place.height]
    };
    let worst = |bounds: &Rect, place: &Rect| off(bounds, place).into_iter().map(f64::abs).fold(0.0, f64::max);
    let one =
        shown.iter().filter(stands_for).min_by(|a, b| worst(&a.bounds, &place).total_cmp(&worst(&b.bounds, &place)))?;
    // Of nested layers that could be the same element, it has to fit only one.
    let fitted = frame
        .layers
        .iter()
        .any(|other| worst(&one.bounds, &other.bounds) <= 1.5 && (other == layer || coincide(&other.bounds, &place)));
    if fitted {
        return None;
    }
    let [right, down, wider, taller] = off(&one.bounds, &place).map(|by| if by.abs() > 1.5 { by.round() } else { 0.0 });
    let how: Vec<String> =
        [resized(wider, taller), moved(right, down)].into_iter().filter(|how| !how.is_empty()).collect();
    Some((format!("{} is {} than in the design", tree.describe(one.at), how.join(" and ")), one.bounds))
}
