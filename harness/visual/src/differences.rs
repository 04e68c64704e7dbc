//! Describes what differs: `button "Sign in" is 4 px lower`. The pixels decide that there is a difference, and the
//! trees only help to name it.

use serde::{Deserialize, Serialize};
use uiproof_core::Rect;
use uiproof_core::text::{printable, quote};

use crate::cause::{Cause, moved, resized};
use crate::changes::Region;
use crate::comparison::Comparison;
use crate::diagnosis::{likeliest_cause, recolouring};
use crate::elements::{Element, ancestors, counterparts};
use crate::patch::Patch;

/// How many places are looked at closely. Any more are only said to look different.
const MAX_DIAGNOSED: usize = 24;

/// An element of up to this many square units is a precise enough place by itself.
const SMALL: f64 = 20_000.0;

/// One thing that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// What differs, in a sentence.
    pub text: String,
    /// Where, in logical units from the picture's top left.
    pub area: Rect,
    /// Why this deviation from a design was signed off, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Difference {
    pub(crate) fn new(text: String, area: Rect) -> Self {
        Difference { text, area, reason: None }
    }
}

/// The first few differences, one a line.
pub fn summary(differences: &[Difference]) -> String {
    const MOST: usize = 8;
    let runs = || differences.chunk_by(|a, b| a.text == b.text);
    let line = |run: &[Difference]| match (printable(&run[0].text), run.len()) {
        (text, 1) => text,
        (text, count) => format!("{text}, in {count} places"),
    };
    let mut lines: Vec<_> = runs().take(MOST).map(line).collect();
    let more: usize = runs().skip(MOST).map(<[_]>::len).sum();
    lines.extend((more > 0).then(|| format!("and {more} more")));
    lines.join("\n")
}

/// What became of an element. The order is that of the report: causes before their likely effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ChangeKind {
    Missing,
    New,
    Reworded,
    Resized,
    Moved,
}

struct Change<'a> {
    kind: ChangeKind,
    element: &'a Element,
    /// What follows "is", or the new words.
    how: String,
    /// Where it was and is.
    patch: Patch,
}

/// Every difference in `comparison`. `whole` is what the pictures show, such as "the page".
pub(crate) fn name(comparison: &Comparison, whole: &str, old: Option<&[Element]>, new: &[Element]) -> Vec<Difference> {
    let scale = comparison.scale;
    let changes = old.map(|old| tree_changes(comparison, old, new)).unwrap_or_default();
    let mut differences = tell(&changes, scale);

    let mut groups: Vec<(Option<&Element>, Vec<&Region>)> = Vec::new();
    for region in &comparison.regions {
        let owner = owner(comparison, new, region);
        // A container that grew says nothing about what happened to the things inside it.
        let explains = |change: &Change| {
            let inside = owner.is_some_and(|owner| owner.area() < change.element.area() / 2.0);
            change.patch.grown((6.0 * scale) as i32).touches(region.patch)
                && !(change.kind == ChangeKind::Resized && inside)
        };
        if changes.iter().any(explains) {
            continue;
        }
        let belongs = |(other, regions): &&mut (Option<&Element>, Vec<&Region>)| match (other, owner) {
            (Some(other), Some(owner)) => std::ptr::eq(*other, owner),
            (None, None) => regions.iter().any(|other| other.patch.grown(8).touches(region.patch)),
            _ => false,
        };
        match groups.iter_mut().rev().take(200).find(belongs) {
            Some(group) => group.1.push(region),
            None => groups.push((owner, vec![region])),
        }
    }
    differences.extend(crate::threads::map(&groups, |nth, (owner, regions)| {
        let patch = regions.iter().fold(Patch::default(), |all, region| all.joined(region.patch));
        let subject = owner.map_or_else(|| place(new, patch, scale), Element::describe);
        let text = match nth < MAX_DIAGNOSED {
            true => diagnose(
                comparison,
                &subject,
                owner.map(|owner| Patch::around(&owner.bounds, scale)),
                regions,
                old.is_some(),
            ),
            false => Cause::Other.sentence(&subject, true, scale),
        };
        Difference::new(text, patch.to_rect(scale))
    }));
    if let Some((wider, taller)) = comparison.growth() {
        let (old, new) = (comparison.expected.whole(), comparison.actual.whole());
        let beyond = crate::patch::without(vec![old.joined(new)], &[old.within(new)]);
        let area = beyond.into_iter().fold(Patch::default(), Patch::joined).to_rect(scale);
        // Another height is mostly the effect of something else, and another width the cause of all else.
        let place = if wider == 0 { differences.len() } else { 0 };
        differences.insert(place, Difference::new(Cause::Resized(wider, taller).sentence(whole, true, scale), area));
    }
    differences
}

/// The elements that changed between the trees, where the pixels changed too.
fn tree_changes<'a>(comparison: &Comparison, old: &'a [Element], new: &'a [Element]) -> Vec<Change<'a>> {
    let patch = |element: &Element| Patch::around(&element.bounds, comparison.scale);
    let was = counterparts(old, new);
    let mut lost = vec![true; old.len()];
    was.iter().flatten().for_each(|from| lost[*from] = false);
    let kind = |to: usize| {
        let Some(before) = was[to].map(|from| &old[from]) else { return Some((ChangeKind::New, "new".to_owned())) };
        let (from, now) = (before.bounds, new[to].bounds);
        let options = [
            (ChangeKind::Reworded, if before.label == new[to].label { String::new() } else { quote(&new[to].label) }),
            (ChangeKind::Resized, resized(now.width - from.width, now.height - from.height)),
            (ChangeKind::Moved, moved(now.x - from.x, now.y - from.y)),
        ];
        options.into_iter().find(|(_, how)| !how.is_empty())
    };
    let fates: Vec<_> = (0..new.len()).map(kind).collect();

    // A container's words change with those of its parts, which say it better.
    let mut echoes = vec![false; new.len()];
    for to in (0..new.len()).filter(|to| matches!(fates[*to], Some((ChangeKind::Reworded | ChangeKind::New, _)))) {
        ancestors(new, to).for_each(|outer| echoes[outer] = true);
    }
    let mut changes = Vec::new();
    for (from, element) in old.iter().enumerate().filter(|(from, element)| lost[*from] && !element.hidden) {
        let outer: Vec<usize> = ancestors(old, from).collect();
        (0..new.len()).filter(|to| was[*to].is_some_and(|from| outer.contains(&from))).for_each(|to| echoes[to] = true);
        if !outer.iter().any(|outer| lost[*outer] && !old[*outer].label.is_empty()) {
            changes.push(Change {
                kind: ChangeKind::Missing,
                element,
                how: "missing".to_owned(),
                patch: patch(element),
            });
        }
    }
    for (to, now) in new.iter().enumerate() {
        let Some((kind, how)) = fates[to].clone() else { continue };
        let element = was[to].map_or(now, |from| &old[from]);
        let carried = || ancestors(new, to).any(|outer| fates[outer] == fates[to] && !new[outer].label.is_empty());
        if !(now.hidden && element.hidden || if kind == ChangeKind::Reworded { echoes[to] } else { carried() }) {
            changes.push(Change { kind, element, how, patch: patch(element).joined(patch(now)) });
        }
    }
    changes.retain(|change| comparison.changes.any_in(change.patch));
    changes.sort_by_key(|change| (change.kind, change.element.label.is_empty()));
    changes
}

/// A sentence for each change, and one for all that moved or grew alike.
fn tell(changes: &[Change], scale: f64) -> Vec<Difference> {
    let mut groups: Vec<(&Change, usize, Patch)> = Vec::new();
    for change in changes {
        let alike = |first: &Change| change.kind >= ChangeKind::Resized && first.how == change.how;
        match groups.iter_mut().find(|group| alike(group.0)) {
            Some(group) => *group = (group.0, group.1 + 1, group.2.joined(change.patch)),
            None => groups.push((change, 0, change.patch)),
        }
    }
    let sentence = |(Change { kind, element, how, .. }, more, patch): (&Change, usize, Patch)| {
        let text = match (kind, more) {
            (ChangeKind::Reworded, _) if how == r#""""# => format!("{} has lost its words", element.describe()),
            (ChangeKind::Reworded, _) => format!("{} now reads {how}", element.describe()),
            (_, 0) => format!("{} is {how}", element.describe()),
            _ => format!("{} and {more} more are {how}", element.describe()),
        };
        Difference::new(text, patch.to_rect(scale))
    };
    groups.into_iter().map(sentence).collect()
}

/// The smallest element that a region belongs to. A large container would tell nobody where to look.
fn owner<'a>(comparison: &Comparison, elements: &'a [Element], region: &Region) -> Option<&'a Element> {
    // Against a design there is no earlier tree, and what moved leaves a trace just outside its element.
    let slack = (comparison.scale * if comparison.lenient { 9.0 } else { 4.0 }) as i32;
    // A line of text may take in the icon beside it.
    let (percent, region) = (if region.cause.is_some() { 55 } else { 90 }, region.patch);
    let owns = |(at, element): &(usize, &Element)| {
        let patch = Patch::around(&element.bounds, comparison.scale);
        let near =
            patch.grown(1).touches(region) && patch.grown(slack).within(region).area() * 100 >= region.area() * percent;
        let named_leaf =
            !element.label.is_empty() && elements.get(at + 1).is_none_or(|next| next.depth <= element.depth);
        near && !element.hidden && (named_leaf || element.area() <= SMALL || patch.area() <= region.area() * 8)
    };
    elements.iter().enumerate().filter(owns).map(|(_, element)| element).min_by(|a, b| a.area().total_cmp(&b.area()))
}

/// Words for a place that no element owns.
fn place(elements: &[Element], patch: Patch, scale: f64) -> String {
    let Rect { x, y, width, height } = patch.to_rect(scale);
    let at = format!("the area at {x:.0},{y:.0} ({width:.0}×{height:.0})");
    let apart = |element: &Element| {
        let other = Patch::around(&element.bounds, scale);
        let gap = |start: i32, end: i32| (start - end).max(0);
        gap(other.left, patch.right)
            + gap(patch.left, other.right)
            + gap(other.top, patch.bottom)
            + gap(patch.top, other.bottom)
    };
    let named = elements.iter().filter(|element| !element.hidden && !element.label.is_empty());
    match named.min_by_key(|element| apart(element)) {
        Some(element) if f64::from(apart(element)) <= 200.0 * scale => {
            let around = patch.within(Patch::around(&element.bounds, scale)).area() as f64
                >= element.area() * scale * scale / 2.0;
            format!("{at} {} {}", if around { "around" } else { "near" }, element.describe())
        }
        _ => at,
    }
}

/// What the pixels tell about the regions of one subject, which fills `bounds` if it is an element.
fn diagnose(
    comparison: &Comparison,
    subject: &str,
    bounds: Option<Patch>,
    regions: &[&Region],
    known_before: bool,
) -> String {
    let plain = regions.iter().filter(|region| region.cause.is_none());
    let patch = plain.clone().fold(Patch::default(), |all, region| all.joined(region.patch));
    let samples: Vec<_> = plain.flat_map(|region| region.samples.iter().copied()).collect();
    let known = regions.iter().find_map(|region| region.cause);
    let (cause, whole) = match (!samples.is_empty())
        .then(|| likeliest_cause(comparison, &samples, bounds.unwrap_or(patch)))
    {
        // The box and the words on it moved together.
        Some(Cause::PartMoved(right, down)) if known == Some(Cause::Moved(right, down)) => (known, true),
        Some(Cause::PartMoved(..)) if bounds.is_some() => (Some(likeliest_cause(comparison, &samples, patch)), false),
        None | Some(Cause::Other) => (known, true),
        cause => (cause, true),
    };
    let cause = cause.unwrap_or(Cause::Other);
    let Some(bounds) = bounds.filter(|_| matches!(cause, Cause::Missing | Cause::Added)) else {
        return cause.sentence(subject, whole, comparison.scale);
    };
    let all = regions.iter().fold(patch, |all, region| all.joined(region.patch));
    let middle = bounds.grown(-bounds.width().min(bounds.height()) / 3);
    let fills = all.within(bounds).area() * 10 >= bounds.area() * 7 && comparison.changes.any_in(middle);
    // An element that both trees have is not new or missing. It may have gained or lost a background.
    let recoloured = (fills && known_before).then(|| recolouring(comparison, &samples)).flatten();
    recoloured.unwrap_or(cause).sentence(subject, fills && !known_before, comparison.scale)
}
