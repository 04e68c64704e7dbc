//! What changed between two snapshots.

use std::cell::LazyCell;
use std::collections::{HashMap, VecDeque};

use crate::text::{quote, shorten};
use crate::{Node, Role, Snapshot};

/// One difference. The numbers are positions in the snapshots before and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Change {
    Added { after: usize },
    Removed { before: usize },
    Changed { before: usize, after: usize },
    Moved { before: usize, after: usize },
}

impl Change {
    /// The change as one line, marked `+`, `-`, `~` (changed) or `>` (moved).
    pub fn line(&self, old: &Snapshot, new: &Snapshot) -> String {
        match *self {
            Change::Added { after } => format!("+ {}", new.line(after)),
            Change::Removed { before } => format!("- {}", old.line(before)),
            Change::Changed { before, after } => format!("~ {} → {}", old.line(before), new.line(after)),
            Change::Moved { after, .. } => format!("> {} moved", new.line(after)),
        }
    }
}

/// The [`diff`], one change a line. A dialog that opens or closes is one line, with its words, and what it shuts off or
/// frees is not listed.
pub fn diff_lines(old: &Snapshot, new: &Snapshot) -> Vec<String> {
    let by_id =
        |tree: &'_ Snapshot| -> HashMap<_, _> { tree.nodes().iter().map(|node| (node.id, node.inert)).collect() };
    let (inert_before, inert_after) = (LazyCell::new(|| by_id(old)), LazyCell::new(|| by_id(new)));
    let is_dialog = |node: &Node| matches!(node.role, Role::Dialog | Role::AlertDialog);
    let (mut lines, mut added_until, mut removed_until) = (Vec::new(), 0, 0);
    for change in diff(old, new) {
        let line = change.line(old, new);
        let (tree, at, until, others) = match change {
            Change::Added { after } => (new, after, &mut added_until, &*inert_before),
            Change::Removed { before } => (old, before, &mut removed_until, &*inert_after),
            Change::Changed { before, after } if old[before].inert != new[after].inert => {
                let [was, is] = [old.line(before), new.line(after)].map(|line| line.replace(" [inert]", ""));
                lines.extend((was != is).then(|| format!("~ {was} → {is}")));
                continue;
            }
            Change::Changed { .. } | Change::Moved { .. } => {
                lines.push(line);
                continue;
            }
        };
        if at < *until || (!tree[at].inert && others.get(&tree[at].id) == Some(&true)) {
            continue;
        }
        let words = if is_dialog(&tree[at]) { tree.text(at) } else { String::new() };
        if words.is_empty() {
            lines.push(line);
        } else {
            *until = tree.descendants(at).end;
            lines.push(format!("{line} with {}", quote(&shorten(&words, 200))));
        }
    }
    lines
}

/// The differences that a person could see: first what is new, changed or moved, then what went.
///
/// Elements are paired by number, and failing that by an equal line, so a redrawn list is no change.
pub fn diff(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let seen = |tree: &Snapshot| -> Vec<usize> {
        (0..tree.nodes().len()).filter(|at| tree[*at].unseen.is_none() && tree.is_meaningful(*at)).collect()
    };
    let (before, after) = (seen(old), seen(new));
    let by_id =
        LazyCell::new(|| -> HashMap<_, _> { before.iter().zip(0..).map(|(at, index)| (old[*at].id, index)).collect() });
    let partner = |(index, at): (usize, &usize)| match before.get(index) {
        Some(was) if old[*was].id == new[*at].id => Some(index),
        _ => by_id.get(&new[*at].id).copied(),
    };
    let mut partners: Vec<Option<usize>> = after.iter().enumerate().map(partner).collect();
    let mut paired = vec![false; before.len()];
    partners.iter().flatten().for_each(|index| paired[*index] = true);
    let mut by_line: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (index, at) in before.iter().enumerate().filter(|(index, _)| !paired[*index]) {
        by_line.entry(old.line(*at)).or_default().push_back(index);
    }
    for (partner, at) in partners.iter_mut().zip(&after).filter(|(partner, _)| partner.is_none()) {
        *partner = by_line.get_mut(&new.line(*at)).and_then(VecDeque::pop_front);
        partner.iter().for_each(|index| paired[*index] = true);
    }

    let mut in_order = vec![false; before.len()];
    longest_rising(&partners.iter().flatten().copied().collect::<Vec<_>>())
        .into_iter()
        .for_each(|index| in_order[index] = true);
    let mut changes = Vec::new();
    let mut moved_until = 0;
    for (partner, at) in partners.iter().zip(&after) {
        let Some(index) = *partner else {
            changes.push(Change::Added { after: *at });
            continue;
        };
        let was = &before[index];
        if old[*was] != new[*at] && old.line(*was) != new.line(*at) {
            changes.push(Change::Changed { before: *was, after: *at });
        } else if !in_order[index] && *at >= moved_until {
            // What lies inside a moved element moves with it, and is not listed again.
            moved_until = new.descendants(*at).end;
            changes.push(Change::Moved { before: *was, after: *at });
        }
    }
    let gone = before.iter().zip(paired).filter(|(_, paired)| !paired);
    changes.extend(gone.map(|(at, _)| Change::Removed { before: *at }));
    changes
}

/// The longest run of `values`, in their order, that only rises. Whatever is not in it has moved.
pub fn longest_rising(values: &[usize]) -> Vec<usize> {
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = vec![None; values.len()];
    for (index, value) in values.iter().enumerate() {
        let rises = tails.last().is_none_or(|tail| values[*tail] < *value);
        let length = if rises { tails.len() } else { tails.partition_point(|tail| values[*tail] < *value) };
        previous[index] = length.checked_sub(1).map(|shorter| tails[shorter]);
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut run: Vec<usize> =
        std::iter::successors(tails.last().copied(), |index| previous[*index]).map(|index| values[index]).collect();
    run.reverse();
    run
}
