//! Frames and refs: which snapshots a ref may name, and whether its element is still what the agent was shown.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use uiproof_core::grammar::Ref;
use uiproof_core::text::{quote, shorten, tidy};
use uiproof_core::{Code, Error, NodeId, Result, Snapshot, locked};

/// How many snapshots since the last action refs may still name.
const MAX_LIVE_FRAMES: usize = 32;

/// Numbers the frames of all sessions in one series, so that one session's ref means nothing in another.
#[derive(Default)]
pub(crate) struct Counter {
    last: Mutex<u64>,
    /// Keeps the series going after a restart.
    file: Option<PathBuf>,
}

impl Counter {
    pub fn kept_in(file: PathBuf) -> Counter {
        let last = std::fs::read_to_string(&file).ok().and_then(|text| text.trim().parse().ok());
        // Long numbers cost tokens, and no agent still holds a ref that old.
        Counter { last: Mutex::new(last.filter(|last| *last < 900).unwrap_or(0)), file: Some(file) }
    }

    fn next(&self) -> u64 {
        let mut last = locked(&self.last);
        *last += 1;
        if let Some(file) = &self.file {
            // If this fails the numbers are still unique while this process lives.
            _ = std::fs::write(file, last.to_string());
        }
        *last
    }
}

/// One session's frames.
pub(crate) struct Frames {
    counter: Arc<Counter>,
    /// The frames since the last action, oldest first.
    live: Vec<(u64, Arc<Snapshot>)>,
    ended: Vec<u64>,
    /// For each element, the snapshot of the last reply that showed it.
    last_shown_in: HashMap<NodeId, Arc<Snapshot>>,
}

/// What makes an element the same one to a person: its role, its name and the words of its row.
/// A large row may have been read only in part, and then says nothing.
fn identity(tree: &Snapshot, at: usize) -> (String, Option<String>) {
    let node = &tree[at];
    let holds_more = node.editable || node.value.is_some() || (!node.is_control() && tree.descendants(at).len() > 8);
    let name = if holds_more { tidy(&node.name) } else { tree.label(at) };
    let row = tree.row_of(at).map_or(Some(String::new()), |row| (!tree[row].incomplete).then(|| tree.text(row)));
    (format!("{} {}", node.role, quote(&name)), row)
}

impl Frames {
    pub fn new(counter: Arc<Counter>) -> Frames {
        Frames { counter, live: Vec::new(), ended: Vec::new(), last_shown_in: HashMap::new() }
    }

    pub fn current(&self) -> Option<&(u64, Arc<Snapshot>)> {
        self.live.last()
    }

    /// The frame for a snapshot that is about to be shown: the current one if nothing has changed.
    pub fn enter(&mut self, tree: &Arc<Snapshot>) -> u64 {
        if let Some((frame, _)) = self.current().filter(|(_, current)| current == tree) {
            return *frame;
        }
        if self.live.len() == MAX_LIVE_FRAMES {
            self.ended.push(self.live.remove(0).0);
        }
        if self.live.is_empty() && !tree.partial {
            // What has gone is forgotten, or a long session would keep every page that it has seen.
            let present: HashSet<NodeId> = tree.nodes().iter().map(|node| node.id).collect();
            self.last_shown_in.retain(|id, _| present.contains(id));
        }
        let frame = self.counter.next();
        self.live.push((frame, tree.clone()));
        frame
    }

    /// Ends the live frames, as an action was delivered.
    pub fn end(&mut self) {
        self.ended.extend(self.live.drain(..).map(|(frame, _)| frame));
    }

    /// Notes that a reply shows the elements at these positions.
    pub fn record_shown(&mut self, tree: &Arc<Snapshot>, shown: &[usize]) {
        self.last_shown_in.extend(shown.iter().map(|at| (tree[*at].id, tree.clone())));
    }

    /// After a reply with the whole diff of two snapshots, the elements shown from `before` count as shown from `after`.
    pub fn carry_over(&mut self, before: &Arc<Snapshot>, after: &Arc<Snapshot>) {
        for node in after.nodes() {
            if let Some(last_shown_in) =
                self.last_shown_in.get_mut(&node.id).filter(|last_shown_in| Arc::ptr_eq(last_shown_in, before))
            {
                *last_shown_in = after.clone();
            }
        }
    }

    fn stale(&self, message: String) -> Error {
        Error::new(Code::StaleRef, message).hint("take a snapshot, and use a ref from it")
    }

    /// Refuses a ref that names no live frame of this session, or an element that the agent was never shown.
    /// Gives the snapshots that the agent knows the element from.
    pub fn admit(&self, reference: Ref) -> Result<[&Arc<Snapshot>; 2]> {
        let Some((_, tree)) = self.live.iter().find(|(frame, _)| *frame == reference.frame) else {
            let why = if self.ended.contains(&reference.frame) { "has ended" } else { "is not of this session" };
            let error = self.stale(format!("frame s{} {why}", reference.frame));
            return Err(match self.current().filter(|_| self.ended.contains(&reference.frame)) {
                Some((frame, _)) => error.hint(format!(
                    "elements keep their numbers: if the last reply did not remove it, use @s{frame}:e{}",
                    reference.element
                )),
                None => error,
            });
        };
        let last_shown_in = self.last_shown_in.get(&reference.element);
        Ok([
            tree,
            last_shown_in
                .ok_or_else(|| self.stale(format!("e{} is gone, or no reply has shown it", reference.element)))?,
        ])
    }

    /// The position in `now` of a ref's element, unless it is gone or has another name or row than the agent saw.
    pub fn confirm(&self, reference: Ref, now: &Snapshot) -> Result<usize> {
        let id = reference.element;
        let at = now.position(id).ok_or_else(|| self.stale(format!("e{id} is no longer there")))?;
        let (name, row) = identity(now, at);
        for tree in self.admit(reference)? {
            let was = tree.position(id).ok_or_else(|| self.stale(format!("e{id} is not in s{}", reference.frame)))?;
            let (old_name, old_row) = identity(tree, was);
            if old_name != name && !(tree[was].incomplete && tree[was].name == now[at].name) {
                return Err(self.stale(format!(
                    "e{id} was {}, and is now {}",
                    shorten(&old_name, 80),
                    shorten(&name, 80)
                )));
            }
            if let Some((old, new)) = old_row.as_ref().zip(row.as_ref()).filter(|(old, new)| old != new) {
                let [old, new] = [old, new].map(|row| quote(&shorten(row, 80)));
                return Err(self.stale(format!("e{id} was in the row {old}, and is now in {new}")));
            }
        }
        Ok(at)
    }
}
