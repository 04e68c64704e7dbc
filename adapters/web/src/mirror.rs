//! Copies of the trees that each document's page script has sent, and how they are joined into one snapshot.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use uiproof_core::{Node, NodeId, Rect, Role, Snapshot, TreeUpdate, Unseen};

use crate::driver::{Dialog, Realm};

/// Frames nested deeper than this are marked as unread.
const MAX_FRAME_DEPTH: usize = 16;
/// The number of the blank page that a session begins on.
const BLANK_START: NodeId = 1;

#[derive(Default, Deserialize)]
pub(crate) struct Head {
    pub url: String,
    title: String,
    size: (f64, f64),
    pub loading: bool,
}

/// One tree of one document, as its page script sends it.
#[derive(Deserialize)]
pub(crate) struct TreeMessage {
    doc: String,
    sequence: u64,
    head: Head,
    /// Absent when the adapter asked for the tree.
    update: Option<Changes>,
    /// For each node in order: its number, depth, left, top, width and height. Absent if as in the last message.
    layout: Option<String>,
    /// Each node that is new or has changed, with its number and, for a frame, the token of the document in it.
    nodes: Vec<(usize, Node, Option<String>)>,
}

/// As in [`TreeUpdate`], in the page script's numbers.
#[derive(Deserialize)]
struct Changes {
    removed: Vec<usize>,
    patches: Vec<(usize, Option<usize>)>,
}

/// A node, without its place.
struct Content {
    node: Node,
    /// For a frame, the token of the document in it.
    frame: Option<String>,
}

/// A node in one tree.
struct Row {
    content: Arc<Content>,
    place: Place,
}

#[derive(Clone, Copy)]
struct Place {
    /// The page script's number for the node.
    number: usize,
    depth: u32,
    bounds: Rect,
}

#[derive(Default)]
pub(crate) struct Document {
    pub realm: Realm,
    pub tab: String,
    pub head: Head,
    /// The number of the last tree, or `None` if one was lost and every node must be sent anew.
    pub sequence: Option<u64>,
    pub searched_for_roots: bool,
    /// Whether it is read whole, as its frame is part of a candidate.
    pub is_read_whole: bool,
    /// What its page script has been told to watch and to mark.
    pub settings: serde_json::Value,
    /// The tree that was last asked for, and the last tree of any kind.
    observed: Arc<Vec<Row>>,
    latest: Arc<Vec<Row>>,
    /// By the page script's number: each node as it was last sent, and the session's number for it, or 0.
    contents: Vec<Option<Arc<Content>>>,
    ids: Vec<NodeId>,
}

impl Document {
    /// The page script's number for a node of this document.
    pub fn number_of(&self, id: NodeId) -> Option<usize> {
        let observed = self.observed.iter().map(|row| row.place.number).find(|number| self.ids[*number] == id);
        observed.or_else(|| self.ids.iter().position(|known| *known == id))
    }

    /// The documents in its drawn frames, and whether each frame was read with all inside it.
    pub fn frames(&self) -> impl Iterator<Item = (&String, bool)> {
        self.observed.iter().filter_map(|row| Some((row.content.frame.as_ref()?, !row.content.node.incomplete)))
    }

    fn id_of(&self, number: usize) -> Option<NodeId> {
        self.ids.get(number).copied().filter(|id| *id != 0)
    }
}

/// Where a node of a snapshot lives.
pub(crate) struct Home {
    /// The tokens of the documents around it, from the top one to its own.
    pub path: Vec<String>,
    /// The page script's number for it.
    pub number: usize,
}

#[derive(Default)]
pub(crate) struct Mirror {
    pub documents: HashMap<String, Document>,
    /// The token of each tab's top document.
    tops: HashMap<String, String>,
    last_id: NodeId,
    /// The dialog that was last shown, and the number of its first node.
    dialog: Option<(u64, NodeId)>,
}

/// Which of a document's trees goes into a snapshot.
type Pick = fn(&Document) -> &[Row];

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

    /// Takes in a tree. If the page sent it by itself, it is an update for the engine.
    pub fn receive(&mut self, message: TreeMessage) -> Option<TreeUpdate> {
        let document = self.documents.get_mut(&message.doc)?;
        let follows = message.sequence == 1 || document.sequence == Some(message.sequence - 1);
        document.sequence = follows.then_some(message.sequence);
        document.head = message.head;
        for (number, mut node, frame) in message.nodes {
            if number >= document.ids.len() {
                document.ids.resize(number + 1, 0);
                document.contents.resize(number + 1, None);
            }
            if document.ids[number] == 0 {
                // A tab's blank start may or may not be reported. It has a number of its own, so the app's stay put.
                let is_start = self.last_id <= BLANK_START && document.head.url == "about:blank" && number == 1;
                self.last_id = self.last_id.max(BLANK_START) + u64::from(!is_start);
                document.ids[number] = self.last_id;
            }
            node.id = document.ids[number];
            document.contents[number] = Some(Arc::new(Content { node, frame }));
        }
        let places = match message.layout {
            Some(layout) => places(&layout),
            None => document.latest.iter().map(|row| row.place).collect(),
        };
        let row = |place: Place| Some(Row { content: document.contents.get(place.number)?.clone()?, place });
        document.latest = Arc::new(places.into_iter().filter_map(row).collect());
        let Some(changes) = message.update else {
            document.observed = document.latest.clone();
            return None;
        };
        for number in &changes.removed {
            document.contents.get_mut(*number).map(Option::take);
        }
        let document = &self.documents[&message.doc];
        let patch = |(top, after): &(usize, Option<usize>)| {
            Some((document.id_of(*top)?, after.and_then(|after| document.id_of(after))))
        };
        Some(TreeUpdate {
            tree: Arc::new(self.join(&document.tab, |document| &document.latest)),
            document: document.latest.first().map_or(0, |root| root.content.node.id),
            removed: changes.removed.iter().filter_map(|number| document.id_of(*number)).collect(),
            patches: changes.patches.iter().filter_map(patch).collect(),
        })
    }

    /// The tree that was last asked for, with each frame's document under its frame.
    pub fn observed(&self, tab: &str) -> Snapshot {
        self.join(tab, |document| &document.observed)
    }

    fn join(&self, tab: &str, pick: Pick) -> Snapshot {
        let Some(top) = self.top(tab).and_then(|token| self.documents.get(token)) else {
            return self.unreadable(tab, "it is still loading");
        };
        let mut nodes = Vec::with_capacity(pick(top).len());
        self.append(top, pick, None, 0, &mut nodes);
        self.with_head(tab, nodes)
    }

    /// A tree that says only why the page cannot be read yet.
    pub fn unreadable(&self, tab: &str, why: &str) -> Snapshot {
        self.with_head(tab, vec![unread_document(why)])
    }

    /// A tree of the browser's own dialog. The page behind it is frozen, and cannot be read.
    pub fn blocked_by(&mut self, tab: &str, dialog: &Dialog) -> Snapshot {
        let first = match self.dialog {
            Some((number, first)) if number == dialog.number => first,
            _ => {
                self.last_id += 4;
                self.dialog.insert((dialog.number, self.last_id - 3)).1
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
        let mut nodes = vec![Node { depth: 0, modal: true, ..part(0, Role::AlertDialog, dialog.words()) }];
        nodes.extend(
            (dialog.kind == "prompt")
                .then(|| Node { value: Some(dialog.preset.clone()), ..part(1, Role::Textbox, "") }),
        );
        nodes.push(part(2, Role::Button, "OK"));
        nodes.extend((dialog.kind != "alert").then(|| part(3, Role::Button, "Cancel")));
        nodes.push(Node { inert: true, ..unread_document("a dialog blocks it") });
        self.with_head(tab, nodes)
    }

    fn with_head(&self, tab: &str, nodes: Vec<Node>) -> Snapshot {
        let none = Head::default();
        let head = self.top(tab).and_then(|token| self.documents.get(token)).map_or(&none, |top| &top.head);
        let partial = nodes.iter().any(|node| node.incomplete);
        let mut snapshot = Snapshot::new(Rect::new(0.0, 0.0, head.size.0, head.size.1), nodes);
        (snapshot.url, snapshot.title, snapshot.partial) = (head.url.clone(), head.title.clone(), partial);
        snapshot
    }

    fn append(
        &self,
        document: &Document,
        pick: Pick,
        frame: Option<(&Node, Rect)>,
        nesting: usize,
        out: &mut Vec<Node>,
    ) {
        let start = out.len();
        let own_view = Rect::new(0.0, 0.0, document.head.size.0, document.head.size.1);
        let view = frame.map_or(own_view, |(_, view)| view);
        for Row { content, place } in if document.sequence.is_some() { pick(document) } else { &[] } {
            let mut node = content.node.clone();
            (node.depth, node.bounds) = (place.depth, Some(place.bounds));
            node.label_for = node.label_for.and_then(|control| document.id_of(control as usize));
            if let Some((frame, view)) = frame {
                adopt(&mut node, frame, own_view, view);
            }
            let Some(token) = content.frame.as_ref().filter(|_| node.unread.is_none()) else {
                out.push(node);
                continue;
            };
            match self.documents.get(token) {
                Some(inner) if nesting < MAX_FRAME_DEPTH => {
                    out.push(node.clone());
                    let shown = node.bounds.and_then(|bounds| bounds.intersection(&view)).unwrap_or_default();
                    self.append(inner, pick, Some((&node, shown)), nesting + 1, out);
                }
                Some(_) => out.push(Node { unread: Some(format!("inside {MAX_FRAME_DEPTH} other frames")), ..node }),
                None => {
                    out.push(Node { unread: Some("its document is not loaded".into()), unread_for_now: true, ..node })
                }
            }
        }
        if out.len() == start {
            let mut node = Node { role: Role::Document, ..Node::default() };
            frame.inspect(|(frame, view)| adopt(&mut node, frame, own_view, *view));
            out.push(node);
        }
        if document.head.loading || document.sequence.is_none() {
            let why = if document.sequence.is_some() { "it is still loading" } else { "a report of it was lost" };
            (out[start].unread, out[start].unread_for_now) = (Some(why.into()), document.sequence.is_some());
        }
    }

    /// Where the node with this number lives, if it was in the tab's last observed tree.
    pub fn home(&self, tab: &str, id: NodeId) -> Option<Home> {
        self.search(tab, |document| Some(document.observed.iter().find(|row| row.content.node.id == id)?.place.number))
    }

    /// As [`home`](Self::home), also for a node that only an update has reported.
    pub fn home_of_any(&self, tab: &str, id: NodeId) -> Option<Home> {
        self.search(tab, |document| document.number_of(id))
    }

    fn search(&self, tab: &str, number_in: impl Fn(&Document) -> Option<usize>) -> Option<Home> {
        let mut paths = vec![vec![self.top(tab)?.clone()]];
        while let Some(path) = paths.pop() {
            let Some(document) = path.last().and_then(|token| self.documents.get(token)) else { continue };
            if let Some(number) = number_in(document) {
                return Some(Home { path, number });
            }
            let frames = document.frames().filter(|_| path.len() <= MAX_FRAME_DEPTH);
            paths.extend(frames.map(|(token, _)| [path.clone(), vec![token.clone()]].concat()));
        }
        None
    }
}

fn unread_document(why: &str) -> Node {
    Node { role: Role::Document, unread: Some(why.to_owned()), unread_for_now: true, ..Node::default() }
}

/// Reads [`TreeMessage::layout`].
fn places(layout: &str) -> Vec<Place> {
    let values: Vec<f64> = layout.split(' ').map(|value| value.parse::<i64>().unwrap_or_default() as f64).collect();
    let place = |row: &[f64]| Place {
        number: row[0] as usize,
        depth: row[1] as u32,
        bounds: Rect::new(row[2], row[3], row[4], row[5]),
    };
    values.chunks_exact(6).map(place).collect()
}

/// Puts a node of a frame's document into the frame's place, and gives it what the frame imposes.
fn adopt(node: &mut Node, frame: &Node, own_view: Rect, shown: Rect) {
    node.depth += frame.depth + 1;
    node.inert |= frame.inert;
    node.focused &= frame.focused;
    node.unseen = frame.unseen.clone().or(node.unseen.take());
    if let (Some(own), Some(of_frame)) = (&mut node.doubts, &frame.doubts) {
        own.extend_from_slice(of_frame);
    }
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
