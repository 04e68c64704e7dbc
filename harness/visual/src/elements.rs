//! The elements in a picture, and what became of each since an earlier picture.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use uiproof_core::text::{quote, shorten, tidy};
use uiproof_core::{Rect, Role, Snapshot, Unseen};

/// Elements this far outside the picture are kept too, so that one pushed over the edge is not taken for lost.
const MARGIN: f64 = 100.0;

/// An element with more nodes inside is a container, and is not named by its words.
const MAX_NODES_IN_A_LABEL: usize = 8;

/// An element, as it is stored beside a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Element {
    pub role: Role,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Its depth in the tree. Elements are listed parents first.
    pub depth: u32,
    /// In logical units from the picture's top left.
    pub bounds: Rect,
    /// It is scrolled away or painted over, so no pixel is its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

impl Element {
    /// `button "Sign in"`.
    pub fn describe(&self) -> String {
        let role = if self.role == Role::Generic { "element" } else { self.role.as_str() };
        if self.label.is_empty() { role.to_owned() } else { format!("{role} {}", quote(&self.label)) }
    }

    pub fn area(&self) -> f64 {
        self.bounds.width * self.bounds.height
    }
}

/// `rect`, measured from the top left of `frame`, to a hundredth of a unit.
pub(crate) fn relative(rect: Rect, frame: Rect) -> Rect {
    let round = |value: f64| (value * 100.0).round() / 100.0;
    Rect::new(round(rect.x - frame.x), round(rect.y - frame.y), round(rect.width), round(rect.height))
}

/// The area that two rectangles share.
pub(crate) fn overlap(a: &Rect, b: &Rect) -> f64 {
    a.intersection(b).map_or(0.0, |shared| shared.width * shared.height)
}

/// The elements of `tree` in and near `frame`. Only a picture of the whole page shows what is scrolled out.
pub(crate) fn elements_in(tree: &Snapshot, frame: Rect, whole_page: bool) -> Vec<Element> {
    let near = Rect::new(frame.x - MARGIN, frame.y - MARGIN, frame.width + 2.0 * MARGIN, frame.height + 2.0 * MARGIN);
    let element = |(at, node): (usize, &uiproof_core::Node)| {
        let bounds = node.bounds.filter(|bounds| bounds.intersection(&near).is_some())?;
        let behind = matches!(node.unseen, Some(Unseen::Behind(_)));
        let nameable = tree.is_meaningful(at) || !node.test_id.is_empty();
        if !nameable || node.role == Role::Document || node.unseen.is_some() && !behind {
            return None;
        }
        let small = tree.descendants(at).len() <= MAX_NODES_IN_A_LABEL || node.is_control();
        let words = if small { tree.label(at) } else { tidy(&node.name) };
        let label = [words, tidy(&node.placeholder), tidy(&node.test_id)].into_iter().find(|label| !label.is_empty());
        Some(Element {
            role: node.role,
            label: shorten(&label.unwrap_or_default(), 80),
            depth: node.depth,
            bounds: relative(bounds, frame),
            hidden: behind || node.scrolled_out && !whole_page,
        })
    };
    tree.nodes().iter().enumerate().filter_map(element).collect()
}

/// The positions of the elements around the one at `at`, nearest first.
pub(crate) fn ancestors(elements: &[Element], at: usize) -> impl Iterator<Item = usize> + '_ {
    let parent = |at: &usize| elements[..*at].iter().rposition(|outer| outer.depth < elements[*at].depth);
    std::iter::successors(parent(&at), parent)
}

/// For each new element, the position of the old one that it was.
pub(crate) fn counterparts(old: &[Element], new: &[Element]) -> Vec<Option<usize>> {
    let mut alike: HashMap<(Role, &str), [Vec<usize>; 2]> = HashMap::new();
    for (side, elements) in [old, new].into_iter().enumerate() {
        for (at, element) in elements.iter().enumerate() {
            alike.entry((element.role, &element.label)).or_default()[side].push(at);
        }
    }
    let apart = |a: &Rect, b: &Rect| {
        (a.x - b.x).abs() + (a.y - b.y).abs() + (a.width - b.width).abs() + (a.height - b.height).abs()
    };
    let (mut was, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    let mut pair_nearest = |mut options: Vec<(usize, usize)>, was: &mut [Option<usize>]| {
        options.sort_by(|a, b| {
            apart(&old[a.0].bounds, &new[a.1].bounds).total_cmp(&apart(&old[b.0].bounds, &new[b.1].bounds))
        });
        for (from, to) in options {
            if was[to].is_none() && !std::mem::replace(&mut taken[from], true) {
                was[to] = Some(from);
            }
        }
    };
    for [olds, news] in alike.values() {
        // Twins keep their order, so each has only a few possible counterparts.
        let slack = olds.len().abs_diff(news.len()).min(50);
        let options = news.iter().enumerate().flat_map(|(nth, to)| {
            olds.iter().take(nth + slack + 1).skip(nth.saturating_sub(slack)).map(|from| (*from, *to))
        });
        pair_nearest(options.collect(), &mut was);
    }
    // What is left, and stands in the place of something of its kind, has new words.
    let paired: std::collections::HashSet<usize> = was.iter().flatten().copied().collect();
    let lost: Vec<usize> = (0..old.len()).filter(|from| !paired.contains(from)).collect();
    let in_place = |&(from, to): &(usize, usize)| {
        let (old, new) = (&old[from], &new[to]);
        old.role == new.role && overlap(&old.bounds, &new.bounds) * 2.0 >= old.area().min(new.area())
    };
    let unpaired = (0..new.len()).filter(|to| was[*to].is_none());
    let options = unpaired.flat_map(|to| lost.iter().map(move |from| (*from, to))).filter(in_place).collect();
    pair_nearest(options, &mut was);
    was
}
