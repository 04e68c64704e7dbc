//! Ids that stay the same from one reading of the screen to the next, which phones do not provide.
//!
//! An element is recognised in the next reading by its role, its label and the text around it.
//! If that is ambiguous it gets a new id, so that an id never moves to another row's button.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use uiproof_core::{Node, NodeId, Snapshot};

/// What is remembered of an element.
struct Fingerprint {
    id: NodeId,
    /// Its role and test id.
    kind: u64,
    /// Its name, or else its words.
    label: String,
    /// A hash of the text in the nearest ancestor that has more text than it does.
    context: u64,
    corner: Option<(i64, i64)>,
    /// Whether its words or surroundings may change while it stays the same thing.
    changeable: bool,
    editable: bool,
    focused: bool,
    filled: bool,
}

/// The elements of the last reading.
#[derive(Default)]
pub(crate) struct Ids {
    last: Vec<Fingerprint>,
    last_id: NodeId,
}

impl Ids {
    /// Forgets the elements, as when the app starts afresh. Their ids are not used again.
    pub fn forget(&mut self) {
        self.last.clear();
    }

    pub fn assign(&mut self, nodes: &mut [Node], shape: &Snapshot) {
        let mut new = fingerprints(nodes, shape);
        let mut pairs =
            Pairs { old: &self.last, new: &new, of_new: vec![None; new.len()], taken: vec![false; self.last.len()] };
        pairs.join(usize::MAX, |fingerprint| {
            (!fingerprint.label.is_empty()).then(|| hash((fingerprint.kind, &fingerprint.label, fingerprint.context)))
        });
        pairs.join(1, |fingerprint| {
            (!fingerprint.label.is_empty()).then(|| hash((fingerprint.kind, &fingerprint.label)))
        });
        pairs.join(usize::MAX, |fingerprint| {
            fingerprint.changeable.then(|| hash((fingerprint.kind, fingerprint.corner)))
        });
        // A field may lose its placeholder and be moved by the keyboard at once.
        pairs.join(1, |fingerprint| (fingerprint.editable && fingerprint.focused).then_some(fingerprint.kind));
        pairs.join(1, |fingerprint| fingerprint.label.is_empty().then_some(fingerprint.kind));

        for (at, old) in pairs.of_new.into_iter().enumerate() {
            let old = old.map(|old| &self.last[old]);
            // The text that named an empty field may be gone once it is filled.
            if let Some(old) = old.filter(|_| new[at].editable && new[at].filled && new[at].label.is_empty()) {
                new[at].label.clone_from(&old.label);
                nodes[at].name.clone_from(&old.label);
            }
            new[at].id = old.map(|old| old.id).unwrap_or_else(|| {
                self.last_id += 1;
                self.last_id
            });
            nodes[at].id = new[at].id;
        }
        self.last = new;
    }
}

struct Pairs<'a> {
    old: &'a [Fingerprint],
    new: &'a [Fingerprint],
    of_new: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs<'_> {
    /// Pairs, in order, the elements that share a key, where both readings have equally many and at most `max`.
    fn join(&mut self, max: usize, key: impl Fn(&Fingerprint) -> Option<u64>) {
        let mut groups: HashMap<u64, [Vec<usize>; 2]> = HashMap::new();
        for (side, fingerprints) in [self.old, self.new].into_iter().enumerate() {
            for (at, key) in
                fingerprints.iter().enumerate().filter_map(|(at, fingerprint)| Some((at, key(fingerprint)?)))
            {
                groups.entry(key).or_default()[side].push(at);
            }
        }
        for [old, new] in groups.into_values().filter(|[old, new]| old.len() == new.len() && old.len() <= max) {
            for (old, new) in old.into_iter().zip(new) {
                let (was, is) = (&self.old[old].label, &self.new[new].label);
                let other_field = self.new[new].editable && !was.is_empty() && !is.is_empty() && was != is;
                if !self.taken[old] && self.of_new[new].is_none() && !other_field {
                    (self.taken[old], self.of_new[new]) = (true, Some(old));
                }
            }
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn fingerprints(nodes: &[Node], shape: &Snapshot) -> Vec<Fingerprint> {
    let label = |node: &Node| if node.name.is_empty() { node.text.clone() } else { node.name.clone() };
    let labels: Vec<String> = nodes.iter().map(label).collect();
    // For each node, a digest of the words in it. A node that only repeats its child's words adds nothing.
    let mut digests: Vec<Option<u64>> = labels.iter().map(|label| (!label.is_empty()).then(|| hash(label))).collect();
    for at in (0..nodes.len()).rev() {
        if let Some((parent, own)) = shape.parent(at).zip(digests[at]) {
            digests[parent] =
                Some(digests[parent].filter(|so_far| *so_far != own).map_or(own, |so_far| hash((so_far, own))));
        }
    }
    let fingerprint = |(at, (node, label)): (usize, (&Node, String))| Fingerprint {
        id: 0,
        kind: hash((node.role, &node.test_id)),
        label,
        context: hash(shape.ancestors(at).map(|outer| digests[outer]).find(|outer| *outer != digests[at])),
        corner: node.bounds.map(|bounds| (bounds.x as i64, bounds.y as i64)),
        changeable: node.editable || node.checked.is_some() || !node.is_control(),
        editable: node.editable,
        focused: node.focused,
        filled: node.value.as_ref().is_some_and(|value| !value.is_empty()),
    };
    nodes.iter().zip(labels).enumerate().map(fingerprint).collect()
}

#[cfg(test)]
mod tests {
    use uiproof_core::{Rect, Role};

    use super::*;
    use crate::screen::{Element, Screen};

    fn read(ids: &mut Ids, nodes: Vec<Node>) -> Snapshot {
        let elements = nodes.into_iter().map(|node| Element { node, attributes: Vec::new() }).collect();
        Screen { viewport: Rect::new(0.0, 0.0, 400.0, 800.0), elements, ..Screen::default() }.snapshot_with(ids)
    }

    fn node(depth: u32, role: Role, text: &str, y: usize) -> Node {
        Node { depth, role, text: text.into(), bounds: Some(Rect::new(0.0, y as f64, 100.0, 40.0)), ..Node::default() }
    }

    #[test]
    fn an_id_never_moves_to_another_rows_button() {
        let mut ids = Ids::default();
        let mut buttons = |titles: [&str; 2]| {
            let rows = titles.iter().enumerate().flat_map(|(row, title)| {
                let y = row * 50;
                [node(0, Role::Generic, "", y), node(1, Role::Text, title, y), node(1, Role::Button, "Delete", y)]
            });
            let snapshot = read(&mut ids, rows.collect());
            (snapshot[2].id, snapshot[5].id)
        };
        let (ann, bob) = buttons(["Ann", "Bob"]);
        let (first, second) = buttons(["Bob", "Cy"]);
        assert_eq!(first, bob);
        assert!(second != ann && second != bob);
    }

    #[test]
    fn a_field_keeps_its_id_and_name_when_its_placeholder_goes() {
        let mut ids = Ids::default();
        let field = |value: &str, y| Node {
            editable: true,
            focused: true,
            value: Some(value.into()),
            ..node(0, Role::Textbox, "", y)
        };
        let empty = read(&mut ids, vec![field("", 700), node(1, Role::Text, "Message", 700)]);
        let filled = read(&mut ids, vec![field("hi", 400)]);
        assert_eq!((filled[0].id, filled[0].name.as_str()), (empty[0].id, "Message"));
        ids.forget();
        assert!(read(&mut ids, vec![field("hi", 400)])[0].id > empty[1].id);
    }
}
