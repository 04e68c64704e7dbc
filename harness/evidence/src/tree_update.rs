//! The format of `trees.jsonl`: one tree a line, written as an update to an earlier one.
//!
//! A line is a tree's JSON, in whose `nodes` a range may stand for nodes of the base. The base is the latest line with
//! the same `partial`.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;
use std::io::{self, BufRead};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uiproof_core::{Node, NodeId, Rect, Snapshot};

/// Offsets that differ by less are the same offset, but for rounding.
const EPSILON: f64 = 1e-6;

#[derive(Serialize, Deserialize)]
pub(crate) struct TreeUpdate<'a> {
    url: Cow<'a, str>,
    title: Cow<'a, str>,
    viewport: Rect,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    pub nodes: Vec<Part<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant, reason = "an update exists only while it is read or written")]
pub(crate) enum Part<'a> {
    /// Nodes of the base: the position of the first, how many they are, and how far they moved right and down.
    /// Bounds are relative to the viewport, so without the offset each scroll would change every node.
    Range(usize, usize, f64, f64),
    Node(Cow<'a, Node>),
}

impl<'a> TreeUpdate<'a> {
    /// The update that turns `base` into `tree`. With an empty base, it is the whole tree.
    pub fn between(base: &[Node], tree: &'a Snapshot) -> Self {
        let positions = LazyCell::new(|| base.iter().map(|node| node.id).zip(0..).collect::<HashMap<NodeId, usize>>());
        let (mut parts, mut next, mut unused) = (Vec::new(), 0, base.len());
        for node in tree.nodes() {
            let at = if base.get(next).is_some_and(|old| old.id == node.id) { Some(next) } else { None };
            let at = at.or_else(|| positions.get(&node.id).copied()).filter(|_| unused > 0);
            next = at.map_or(next, |at| at + 1);
            let Some((at, (x, y))) = at.and_then(|at| Some((at, offset(&base[at], node)?))) else {
                parts.push(Part::Node(Cow::Borrowed(node)));
                continue;
            };
            unused -= 1;
            match parts.last_mut() {
                Some(Part::Range(first, count, right, down))
                    if *first + *count == at
                        && (node.bounds.is_none() || ((*right - x).abs() < EPSILON && (*down - y).abs() < EPSILON)) =>
                {
                    *count += 1
                }
                _ => parts.push(Part::Range(at, 1, x, y)),
            }
        }
        let (url, title) = (Cow::from(&tree.url), Cow::from(&tree.title));
        TreeUpdate { url, title, viewport: tree.viewport, partial: tree.partial, nodes: parts }
    }

    /// `None` if a range does not fit `base`.
    fn apply(self, base: &[Node]) -> Option<Snapshot> {
        // Each node is used once at most, or a few lines of a damaged file could fill the memory.
        let (mut nodes, mut unused) = (Vec::new(), base.len());
        for part in self.nodes {
            match part {
                Part::Node(node) => nodes.push(node.into_owned()),
                Part::Range(first, count, right, down) => {
                    unused = unused.checked_sub(count)?;
                    nodes.extend(base.get(first..)?.get(..count)?.iter().map(|node| {
                        let bounds = node.bounds.map(|at| Rect { x: at.x + right, y: at.y + down, ..at });
                        Node { bounds, ..node.clone() }
                    }));
                }
            }
        }
        let mut tree = Snapshot::new(self.viewport, nodes);
        (tree.url, tree.title, tree.partial) = (self.url.into_owned(), self.title.into_owned(), self.partial);
        Some(tree)
    }
}

/// How far a node has moved, or `None` if anything else about it has changed.
fn offset(old: &Node, new: &Node) -> Option<(f64, f64)> {
    if old == new {
        return Some((0.0, 0.0));
    }
    let (from, to) = (old.bounds?, new.bounds?);
    let has_only_moved =
        (from.width, from.height) == (to.width, to.height) && *new == Node { bounds: new.bounds, ..old.clone() };
    Some((to.x - from.x, to.y - from.y)).filter(|(x, y)| has_only_moved && x.is_finite() && y.is_finite())
}

/// The latest whole tree and the latest partial one.
#[derive(Default)]
pub(crate) struct Bases([Arc<Snapshot>; 2]);

impl Bases {
    pub fn get(&self, partial: bool) -> &[Node] {
        self.0[usize::from(partial)].nodes()
    }

    pub fn set(&mut self, tree: &Arc<Snapshot>) {
        self.0[usize::from(tree.partial)] = tree.clone();
    }
}

/// The trees of a file, in order.
pub(crate) fn read(file: impl BufRead) -> impl Iterator<Item = io::Result<Arc<Snapshot>>> {
    let mut bases = Bases::default();
    file.lines().map(move |line| {
        let update: TreeUpdate<'_> = serde_json::from_str(&line?)?;
        let base = bases.get(update.partial);
        let tree = Arc::new(update.apply(base).ok_or(io::Error::other("an update does not fit the tree before it"))?);
        bases.set(&tree);
        Ok(tree)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_edits_are_read_back_exactly() {
        let mut seed: u64 = 11;
        let mut random = |below: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % below
        };
        let (mut nodes, mut bases) = (Vec::<Node>::new(), Bases::default());
        let (mut file, mut trees) = (String::new(), Vec::new());
        for id in 0..600 {
            let (at, other) = (random(nodes.len() + 1), random(nodes.len() + 1));
            let bounds = (random(4) > 0).then(|| Rect::new(1.5, id as f64, 9.0, 9.0));
            match random(8) {
                // Some ids come twice.
                0..3 => nodes.insert(at, Node { id: id % 400, depth: random(3) as u32, bounds, ..Node::default() }),
                3 if at < nodes.len() => _ = nodes.remove(at),
                4 if at < nodes.len() => nodes[at].text = format!("{id}\n"),
                5 => nodes[at.min(other)..at.max(other)].reverse(),
                _ => nodes[at..].iter_mut().flat_map(|node| &mut node.bounds).for_each(|bounds| bounds.y -= 0.25),
            }
            let partial = random(3) == 0;
            let mut tree =
                Snapshot::new(Rect::default(), nodes[if partial { other.min(nodes.len()) } else { 0 }..].to_vec());
            (tree.title, tree.partial) = (id.to_string(), partial);
            let tree = Arc::new(tree);
            file += &(serde_json::to_string(&TreeUpdate::between(bases.get(partial), &tree)).unwrap() + "\n");
            bases.set(&tree);
            trees.push(tree);
        }
        assert_eq!(read(file.as_bytes()).collect::<io::Result<Vec<_>>>().unwrap(), trees);
    }
}
