//! Copies of the agents' trees, kept up to date from their messages and joined into one snapshot.

use std::collections::HashMap;

use serde::Deserialize;
use uiproof_core::{Node, NodeId, Rect, Role, Snapshot, Unseen};

use crate::driver::{Dialog, Realm};

/// Frames nested deeper than this are marked as unread.
const MAX_FRAME_DEPTH: usize = 16;

#[derive(Default, Deserialize)]
pub(crate) struct Head {
    pub url: String,
    title: String,
    size: (f64, f64),
    pub loading: bool,
}

/// The number of the blank page that a session begins on.
const BLANK_START: NodeId = 1;

/// What changed in one document's tree.
#[derive(Deserialize)]
pub(crate) struct Update {
    doc: String,
    sequence: u64,
    pub moment: bool,
    head: Head,
    /// For each node in order: its number, depth, left, top, width and height. Absent if unchanged.
    layout: Option<String>,
    /// Each changed node, with its number and, for a frame, the token of the document in it.
    nodes: Vec<(u32, Node, Option<String>)>,
}

/// A node of a document, ready to be copied into a snapshot.
struct Row {
    /// The agent's number for it.
    number: u32,
    node: Node,
    /// For a frame, the token of the document in it.
    frame: Option<String>,
}

#[derive(Default)]
pub(crate) struct Document {
    pub realm: Realm,
    pub tab: String,
    pub head: Head,
    /// The number of the last update, or `None` if one was lost and the tree must be sent whole.
    pub sequence: Option<u64>,
    pub searched_for_roots: bool,
    rows: Vec<Row>,
    /// The session's number for each of the agent's.
    numbers: HashMap<u32, NodeId>,
}

/// Where a node of a snapshot lives.
pub(crate) struct Home {
    /// The tokens of the documents around it, from the top one to its own.
    pub path: Vec<String>,
    /// The agent's number for it.
    pub number: u32,
}

#[derive(Default)]
pub(crate) struct Mirror {
    pub documents: HashMap<String, Document>,
    /// The token of each tab's top document.
    tops: HashMap<String, String>,
    last_number: NodeId,
    /// The dialog that was last shown, and the number of its first node.
    dialog: Option<(u64, NodeId)>,
}

impl Mirror {
    pub fn greet(&mut self, token: String, tab: String, realm: Realm, top: bool) {
        self.forget(&realm);
        if top {
            self.tops.insert(tab.clone(), token.clone());
        }
        let head = Head { loading: true, ..Head::default() };
        self.documents.insert(token, Document { realm, tab, head, sequence: Some(0), ..Document::default() });
    }

    pub fn forget(&mut self, realm: &Realm) {
        self.documents.retain(|_, document| document.realm != *realm);
        self.tops.retain(|_, token| self.documents.contains_key(token));
    }

    pub fn top(&self, tab: &str) -> Option<&String> {
        self.tops.get(tab)
    }

    /// The tokens of a tab's documents.
    pub fn tokens(&self, tab: &str) -> Vec<String> {
        self.documents.iter().filter(|(_, document)| document.tab == tab).map(|(token, _)| token.clone()).collect()
    }

    pub fn update(&mut self, update: Update) {
        let Some(document) = self.documents.get_mut(&update.doc) else { return };
        let follows = update.sequence == 1 || document.sequence == Some(update.sequence - 1);
        document.sequence = follows.then_some(update.sequence);
        document.head = update.head;
        let mut loose: HashMap<u32, Row> =
            update.nodes.into_iter().map(|(number, node, frame)| (number, Row { number, node, frame })).collect();
        let layout = match update.layout {
            Some(layout) => places(&layout),
            None => document.rows.iter().map(|row| (row.number, row.node.depth, row.node.bounds)).collect(),
        };
        let mut old = std::mem::take(&mut document.rows).into_iter();
        for (number, depth, bounds) in layout {
            // Nodes mostly come in the order that they had. Those that are passed over may come later.
            let mut row = loose.remove(&number);
            if row.is_some() && old.as_slice().first().is_some_and(|next| next.number == number) {
                old.next();
            }
            while row.is_none() {
                match old.next() {
                    Some(next) if next.number == number => row = Some(next),
                    Some(next) => drop(loose.entry(next.number).or_insert(next)),
                    None => break,
                }
            }
            let Some(mut row) = row else { continue };
            if row.node.id == 0 {
                row.node.id = *document.numbers.entry(number).or_insert_with(|| {
                    // A tab's blank start may or may not be reported. It has a number of its own, so the app's stay put.
                    let is_start = depth == 0 && self.last_number <= BLANK_START && document.head.url == "about:blank";
                    self.last_number = self.last_number.max(BLANK_START) + u64::from(!is_start);
                    self.last_number
                });
            }
            (row.node.depth, row.node.bounds) = (depth, bounds);
            document.rows.push(row);
        }
    }

    /// The tab's tree, with each frame's document under its frame.
    pub fn snapshot(&self, tab: &str) -> Snapshot {
        let Some(top) = self.top(tab).and_then(|token| self.documents.get(token)) else {
            return self.unreadable(tab, "it is still loading");
        };
        let mut nodes = Vec::with_capacity(top.rows.len());
        self.append(top, None, 0, &mut nodes);
        self.with_head(tab, nodes)
    }

    /// A tree that says only why the page cannot be read.
    pub fn unreadable(&self, tab: &str, why: &str) -> Snapshot {
        self.with_head(tab, vec![Node { role: Role::Document, unread: Some(why.to_owned()), ..Node::default() }])
    }

    /// A tree of the browser's own dialog. The page behind it is frozen, and cannot be read.
    pub fn blocked_by(&mut self, tab: &str, dialog: &Dialog) -> Snapshot {
        let first = match self.dialog {
            Some((number, first)) if number == dialog.number => first,
            _ => {
                self.last_number += 4;
                self.dialog.insert((dialog.number, self.last_number - 3)).1
            }
        };
        let part = |offset, role, name: &str| Node {
            id: first + offset,
            depth: 1,
            role,
            name: name.into(),
            text: name.into(),
            ..Node::default()
        };
        let message = if dialog.kind == "beforeunload" { "Leave site?" } else { &dialog.message };
        let mut nodes = vec![Node { depth: 0, modal: true, ..part(0, Role::AlertDialog, message) }];
        nodes.extend(
            (dialog.kind == "prompt")
                .then(|| Node { value: Some(dialog.preset.clone()), ..part(1, Role::Textbox, "") }),
        );
        nodes.push(part(2, Role::Button, "OK"));
        nodes.extend((dialog.kind != "alert").then(|| part(3, Role::Button, "Cancel")));
        nodes.push(Node {
            role: Role::Document,
            inert: true,
            unread: Some("a dialog blocks it".into()),
            ..Node::default()
        });
        self.with_head(tab, nodes)
    }

    fn with_head(&self, tab: &str, nodes: Vec<Node>) -> Snapshot {
        let none = Head::default();
        let head = self.top(tab).and_then(|token| self.documents.get(token)).map_or(&none, |top| &top.head);
        let mut snapshot = Snapshot::new(Rect::new(0.0, 0.0, head.size.0, head.size.1), nodes);
        (snapshot.url, snapshot.title) = (head.url.clone(), head.title.clone());
        snapshot
    }

    fn append(&self, document: &Document, frame: Option<(&Node, Rect)>, nesting: usize, out: &mut Vec<Node>) {
        let start = out.len();
        let own_view = Rect::new(0.0, 0.0, document.head.size.0, document.head.size.1);
        let view = frame.map_or(own_view, |(_, view)| view);
        for Row { node, frame: inner, .. } in document.rows.iter().filter(|_| document.sequence.is_some()) {
            let mut node = node.clone();
            node.label_for = node.label_for.and_then(|label| document.numbers.get(&(label as u32)).copied());
            if let Some((frame, view)) = frame {
                adopt(&mut node, frame, own_view, view);
            }
            let content = inner.as_ref().map(|token| self.documents.get(token).filter(|_| nesting < MAX_FRAME_DEPTH));
            if let Some(None) = content {
                node.unread = Some("its document is not loaded, or runs no script".into());
            }
            let frame = content.flatten().map(|content| (content, node.clone()));
            out.push(node);
            if let Some((content, frame)) = frame {
                let shown = frame.bounds.and_then(|bounds| bounds.intersection(&view)).unwrap_or_default();
                self.append(content, Some((&frame, shown)), nesting + 1, out);
            }
        }
        if out.len() == start {
            let mut node = Node { role: Role::Document, ..Node::default() };
            frame.inspect(|(frame, view)| adopt(&mut node, frame, own_view, *view));
            out.push(node);
        }
        if document.head.loading || document.sequence.is_none() {
            out[start].unread = Some("it is still loading".into());
        }
    }

    /// Where the node with this number lives, if it is in the tab's tree.
    pub fn home(&self, tab: &str, id: NodeId) -> Option<Home> {
        let mut paths = vec![vec![self.top(tab)?.clone()]];
        while let Some(path) = paths.pop() {
            let Some(document) = path.last().and_then(|token| self.documents.get(token)) else { continue };
            if let Some(row) = document.rows.iter().find(|row| row.node.id == id) {
                return Some(Home { path, number: row.number });
            }
            let frames =
                document.rows.iter().filter_map(|row| row.frame.clone()).filter(|_| path.len() <= MAX_FRAME_DEPTH);
            paths.extend(frames.map(|token| [path.clone(), vec![token]].concat()));
        }
        None
    }
}

/// The number, depth and bounds of each node in [`Update::layout`].
fn places(layout: &str) -> Vec<(u32, u32, Option<Rect>)> {
    let values: Vec<f64> = layout.split(' ').map(|value| value.parse::<i64>().unwrap_or_default() as f64).collect();
    let place = |row: &[f64]| (row[0] as u32, row[1] as u32, Some(Rect::new(row[2], row[3], row[4], row[5])));
    values.chunks_exact(6).map(place).collect()
}

/// Puts a node of a frame's document into the frame's place, and gives it what the frame imposes.
fn adopt(node: &mut Node, frame: &Node, own_view: Rect, shown: Rect) {
    node.depth += frame.depth + 1;
    node.inert |= frame.inert;
    node.focused &= frame.focused;
    node.unseen = frame.unseen.clone().or(node.unseen.take());
    if let (Some(bounds), Some(outer)) = (&mut node.bounds, frame.bounds) {
        // What the frame has beyond its viewport is its border.
        bounds.x += outer.x + ((outer.width - own_view.width) / 2.0).max(0.0);
        bounds.y += outer.y + ((outer.height - own_view.height) / 2.0).max(0.0);
        node.scrolled_out |= frame.scrolled_out || bounds.intersection(&shown).is_none();
    }
    if own_view.is_empty() && node.bounds.is_some() {
        node.unseen.get_or_insert(Unseen::Clipped);
    }
}
