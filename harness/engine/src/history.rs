//! What a session remembers of the screen: earlier trees for `gone` and `expect`, and what the last action changed.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use uiproof_core::{Locator, NodeId, Result, Snapshot, TreeUpdate, diff_lines};

use crate::causes::Shown;
use crate::model::ScreenModel;
use crate::resolve;

const MAX_TREES: usize = 200;
const MAX_NODES: usize = 60_000;
const MAX_CHANGE_LINES: usize = 200;
/// For how many of the last actions the screen before them is kept.
const MAX_BEFORE: usize = 4;

/// The most recent trees, within a limit of count and of nodes.
#[derive(Default)]
pub(crate) struct Trees {
    kept: VecDeque<Arc<Snapshot>>,
    nodes: usize,
    /// How many have been dropped. A tree's number is this plus its position.
    dropped: usize,
}

impl Trees {
    fn keep(&mut self, tree: &Arc<Snapshot>) {
        self.nodes += tree.nodes().len();
        self.kept.push_back(tree.clone());
        while self.kept.len() > MAX_TREES || (self.nodes > MAX_NODES && self.kept.len() > 4) {
            self.drop_oldest();
        }
    }

    /// The oldest tree, and its number.
    pub fn oldest(&self) -> Option<(usize, Arc<Snapshot>)> {
        Some((self.dropped, self.kept.front()?.clone()))
    }

    /// The number that the next tree will get.
    pub fn next_number(&self) -> usize {
        self.dropped + self.kept.len()
    }

    pub fn drop_oldest(&mut self) {
        self.kept.pop_front().into_iter().for_each(|oldest| {
            self.nodes -= oldest.nodes().len();
            self.dropped += 1;
        });
    }

    pub fn clear(&mut self) {
        *self = Trees { dropped: self.next_number(), ..Trees::default() };
    }
}

/// The screen as an action began on it.
struct Before {
    /// The tree that the action was aimed in.
    tree: Arc<Snapshot>,
    /// The rest of the screen, if that tree is partial.
    model: Option<ScreenModel>,
    /// Both together, once that has been asked for.
    joined: OnceCell<Arc<Snapshot>>,
    began: Instant,
}

impl Before {
    fn screen(&self) -> Arc<Snapshot> {
        let join = || self.model.as_ref().and_then(|model| model.snapshot(&self.tree));
        self.joined.get_or_init(|| join().map_or_else(|| self.tree.clone(), Arc::new)).clone()
    }
}

/// An action whose input was sent.
pub(crate) struct Sent {
    /// The number of the first event after its input.
    pub first_event: usize,
    /// The action in words, unless it started the app.
    pub words: Option<String>,
}

#[derive(Default)]
pub(crate) struct History {
    pub actions: Vec<Sent>,
    pub shown: Shown,
    /// The trees that steps rest on, and apart from them the updates, which a clock could flood.
    read: Trees,
    updates: Trees,
    /// The updates since the last input that no `expect` has gone past.
    pub since_input: Trees,
    model: ScreenModel,
    /// The model as it was when the adapter last said that an action begins.
    checkpoint: Option<ScreenModel>,
    /// The last action's comes first.
    before_actions: VecDeque<Option<Before>>,
    /// The highest number that a node has had in an update.
    pub newest_node: NodeId,
    /// What updates have changed since the last step and since the last action began, one line each.
    step_changes: Vec<String>,
    action_changes: Vec<String>,
}

impl History {
    /// Keeps a tree that a step was judged on, so that a later `gone` knows what was there.
    pub fn keep(&mut self, tree: &Arc<Snapshot>) {
        self.read.keep(tree);
        self.shown.add(tree);
    }

    pub fn update(&mut self, update: &TreeUpdate) {
        let replaces_all = update.patches.iter().any(|(top, _)| *top == update.document);
        if replaces_all && update.tree.nodes().len() > MAX_NODES / MAX_TREES {
            &mut self.read
        } else {
            &mut self.updates
        }
        .keep(&update.tree);
        self.since_input.keep(&update.tree);
        self.newest_node = update.tree.nodes().iter().map(|node| node.id).fold(self.newest_node, NodeId::max);
        self.shown.add(&update.tree);
        let lines = self.model.apply(update);
        for changes in [&mut self.step_changes, &mut self.action_changes] {
            changes.extend(lines.iter().take(MAX_CHANGE_LINES.saturating_sub(changes.len())).cloned());
        }
    }

    /// Keeps a part of a polled screen that was read as it appeared.
    pub fn appeared(&mut self, part: &Arc<Snapshot>) {
        self.updates.keep(part);
        self.since_input.keep(part);
        self.shown.add(part);
    }

    pub fn action_begins(&mut self) {
        self.checkpoint = Some(self.model.clone());
        self.action_changes.clear();
    }

    /// Notes that the first input of an action that was aimed in `tree` has been sent, from the moment `began` on.
    pub fn action_sent(&mut self, tree: Option<Arc<Snapshot>>, began: Instant) {
        self.shown = Shown::default();
        self.since_input.kept.iter().for_each(|update| self.shown.add(update));
        let model = self.checkpoint.take();
        let before = |tree: Arc<Snapshot>| Before {
            model: model.filter(|_| tree.partial),
            tree,
            joined: OnceCell::new(),
            began,
        };
        self.before_actions.truncate(MAX_BEFORE - 1);
        self.before_actions.push_front(tree.map(before));
    }

    /// As much as is known of the screen that the last action began on.
    pub fn before_last_action(&self) -> Option<Arc<Snapshot>> {
        self.before_actions.front()?.as_ref().map(Before::screen)
    }

    /// The same for each of the last few actions.
    pub fn before_actions(&self) -> impl Iterator<Item = Arc<Snapshot>> {
        self.before_actions.iter().flatten().map(Before::screen)
    }

    /// The same for the action that was the last at `moment`.
    pub fn before_action_at(&self, moment: Instant) -> Option<Arc<Snapshot>> {
        self.before_actions.iter().flatten().find(|before| before.began <= moment).map(Before::screen)
    }

    /// The lines that say what has changed since this was last asked.
    pub fn take_step_changes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.step_changes)
    }

    /// The lines that say what has changed between the screen before the last action and a later one.
    pub fn action_changes(&self, before: &Snapshot, after: &Snapshot) -> Vec<String> {
        if before.partial || after.partial {
            return self.action_changes.clone();
        }
        diff_lines(before, after)
    }

    /// Whether `target` was visible in an earlier tree.
    pub fn has_seen(&self, target: &Locator) -> Result<bool> {
        self.has_seen_where(target, &|_, _| true)
    }

    /// As [`has_seen`](Self::has_seen), at a position that `fits`.
    pub fn has_seen_where(&self, target: &Locator, fits: &dyn Fn(&Snapshot, usize) -> bool) -> Result<bool> {
        // Whether a half-loaded document is ever drawn is a matter of chance, so it counts only where a step saw it.
        let steps = self.read.kept.iter().rev().map(|tree| (tree, true));
        for (tree, counts_loading) in steps.chain(self.updates.kept.iter().rev().map(|tree| (tree, false))) {
            let counts = |at: &usize| counts_loading || tree.ancestors(*at).all(|up| tree[up].unread.is_none());
            if resolve::seen(tree, target)?.iter().any(|at| counts(at) && fits(tree, *at)) {
                return Ok(true);
            }
        }
        self.before_last_action()
            .map_or(Ok(false), |tree| Ok(resolve::seen(&tree, target)?.iter().any(|at| fits(&tree, *at))))
    }
}
