//! The whole screen as far as it is known from updates, for saying what an action changed. No check passes on it,
//! apart from `gone` knowing that something was there, since a style can change what no update reports.

use std::collections::VecDeque;
use std::sync::Arc;

use uiproof_core::{Node, NodeId, Rect, Role, Snapshot, TreeUpdate, diff_lines};

/// How many documents are remembered: those of frames and tabs, and those that have been left.
const MAX_DOCUMENTS: usize = 32;
/// The changes are not listed for an update with more nodes than this.
const MAX_LISTED: usize = 1000;

/// A node, in the tree that last reported it.
#[derive(Clone)]
struct Entry {
    tree: Arc<Snapshot>,
    at: usize,
    id: NodeId,
    /// Its depth in its document. A partial tree may give it another.
    depth: u32,
}

impl Entry {
    fn node(&self, base: u32) -> Node {
        Node { depth: base + self.depth, ..self.tree[self.at].clone() }
    }
}

/// Each document's nodes in reading order. A copy shares them until they change.
#[derive(Clone, Default)]
pub(crate) struct ScreenModel {
    documents: VecDeque<(NodeId, Arc<Vec<Entry>>)>,
}

impl ScreenModel {
    /// Takes in an update, and gives what it changes, one line each.
    pub fn apply(&mut self, update: &TreeUpdate) -> Vec<String> {
        if update.patches.is_empty() && update.removed.is_empty() {
            return Vec::new();
        }
        let known = self.documents.iter().position(|(id, _)| *id == update.document);
        let (id, mut entries) =
            known.and_then(|at| self.documents.remove(at)).unwrap_or((update.document, Arc::default()));
        let (old, new) = patch(Arc::make_mut(&mut entries), update);
        self.documents.truncate(MAX_DOCUMENTS);
        self.documents.push_front((id, entries));
        if known.is_none() || old.len().max(new.len()) > MAX_LISTED {
            return Vec::new();
        }
        let [old, new] =
            [old, new].map(|part| Snapshot::new(Rect::default(), part.iter().map(|entry| entry.node(0)).collect()));
        diff_lines(&old, &new)
    }

    /// The screen, with the address and the frames that `frames` shows.
    pub fn snapshot(&self, frames: &Snapshot) -> Option<Snapshot> {
        let mut nodes = Vec::new();
        self.append(frames, frames.nodes().first()?.id, 0, &mut nodes)?;
        let partial = nodes.iter().any(|node| node.incomplete);
        let mut snapshot = Snapshot::new(frames.viewport, nodes);
        (snapshot.url, snapshot.title, snapshot.partial) = (frames.url.clone(), frames.title.clone(), partial);
        Some(snapshot)
    }

    fn append(&self, frames: &Snapshot, document: NodeId, base: u32, nodes: &mut Vec<Node>) -> Option<()> {
        for entry in self.documents.iter().find(|(id, _)| *id == document)?.1.iter() {
            let node = entry.node(base);
            let frame = (node.role == Role::Frame).then(|| frames.position(node.id)).flatten();
            let (inner, depth) = (frame.and_then(|frame| frames.children(frame).next()), node.depth);
            nodes.push(node);
            inner.and_then(|inner| self.append(frames, frames[inner].id, depth + 1, nodes));
        }
        Some(())
    }
}

/// Changes one document's entries, and gives those that were taken out and those that were put in.
fn patch(entries: &mut Vec<Entry>, update: &TreeUpdate) -> (Vec<Entry>, Vec<Entry>) {
    let tree = &update.tree;
    let tops = update.patches.iter().filter_map(|(top, after)| Some((tree.position(*top)?, *after)));
    let subtrees: Vec<_> = tops.map(|(top, after)| (top, after, subtree(tree, top))).collect();
    let old = if subtrees.iter().any(|(top, ..)| tree[*top].id == update.document) {
        std::mem::take(entries)
    } else {
        let replaced = subtrees.iter().flat_map(|(.., subtree)| subtree).map(|entry| entry.id);
        let mut ids: Vec<NodeId> = replaced.chain(update.removed.iter().copied()).collect();
        ids.sort_unstable();
        let (Some(&least), Some(&most)) = (ids.first(), ids.last()) else { return Default::default() };
        entries
            .extract_if(.., |entry| least <= entry.id && entry.id <= most && ids.binary_search(&entry.id).is_ok())
            .collect()
    };
    let mut new = Vec::new();
    for (top, after, mut subtree) in subtrees {
        let position = |id: NodeId| entries.iter().rposition(|entry| entry.id == id);
        let depth = tree.ancestors(top).find_map(|up| position(tree[up].id)).map_or(0, |up| entries[up].depth + 1);
        let start = after.and_then(position).map_or(entries.len(), |after| after + 1);
        let at = start + entries[start..].iter().take_while(|entry| entry.depth > depth).count();
        subtree.iter_mut().for_each(|entry| entry.depth += depth);
        new.extend(subtree.iter().take(MAX_LISTED + 1).cloned());
        entries.splice(at..at, subtree);
    }
    (old, new)
}

/// A node and all inside it that is in the same document, with depths from 0.
fn subtree(tree: &Arc<Snapshot>, top: usize) -> Vec<Entry> {
    let (mut entries, mut at) = (Vec::new(), top);
    while at < tree.descendants(top).end {
        entries.push(Entry { tree: tree.clone(), at, id: tree[at].id, depth: tree[at].depth - tree[top].depth });
        at = if tree[at].role == Role::Frame { tree.descendants(at).end } else { at + 1 };
    }
    entries
}
