//! What changed between two snapshots, in the lines of a view.
//!
//! Lines hold refs, so an element that was redrawn is listed with its new number although it looks the same.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::text::{quote, shorten};
use crate::{Node, Snapshot, longest_rising};

use super::outline::{Line, Style, outline};
use super::{FOOTER, Options, View, count, snapshot, tokens};

/// Lines that went, that changed out of view or that came under a cover are only counted when there are more than this.
const MAX_ASIDES: usize = 4;

/// The text of a change in which nothing differs.
pub const NO_CHANGE: &str = "no change";

struct Side<'a> {
    tree: &'a Snapshot,
    lines: Vec<Line>,
    /// Each line in full, so that a change past the cut of a long text is seen too.
    keys: Vec<String>,
}

impl<'a> Side<'a> {
    fn of(tree: &'a Snapshot) -> Self {
        let lines = outline(tree, 0..tree.nodes().len(), false, &|node: &Node| node.unseen.is_none());
        let style = Style { longest: usize::MAX, passing_states: false, covers: true };
        Side { tree, keys: lines.iter().map(|line| line.write(tree, style)).collect(), lines }
    }

    fn on_screen(&self, index: usize) -> bool {
        self.lines[index].nodes().any(|at| !self.tree[at].scrolled_out)
    }

    fn id(&self, index: usize) -> u64 {
        self.tree[self.lines[index].first()].id
    }

    fn without_covers(&self, index: usize) -> String {
        self.lines[index].write(self.tree, Style { longest: usize::MAX, passing_states: false, covers: false })
    }

    fn write(&self, index: usize, longest: usize) -> String {
        self.lines[index].write(self.tree, Style { longest, passing_states: false, covers: true })
    }
}

/// For each new line, the old line that is equal to it, or failing that starts with the same element.
fn pair(old: &Side, new: &Side) -> Vec<Option<usize>> {
    let mut equal: HashMap<&str, VecDeque<usize>> = HashMap::new();
    old.keys.iter().enumerate().for_each(|(index, key)| equal.entry(key).or_default().push_back(index));
    let mut partners: Vec<Option<usize>> =
        new.keys.iter().map(|key| equal.get_mut(key.as_str())?.pop_front()).collect();
    let mut by_id: HashMap<u64, usize> = equal.into_values().flatten().map(|index| (old.id(index), index)).collect();
    for (index, partner) in partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
        *partner = by_id.remove(&new.id(index));
    }
    partners
}

/// The lines that are new (`+`), changed (`~`), moved (`>`) or gone (`-`); or the new screen, when that is shorter.
pub fn change(before: &Snapshot, after: &Snapshot, options: &Options) -> View {
    let (old, new) = (Side::of(before), Side::of(after));
    let partners = pair(&old, &new);
    let paired: Vec<usize> = partners.iter().flatten().copied().collect();
    let in_order: HashSet<usize> = longest_rising(&paired).into_iter().collect();
    let mut view = View { whole_change: true, ..View::default() };
    let mut depths: HashMap<usize, usize> = HashMap::new();
    let mut unseen = Vec::new();
    let only_cover_changed = |index: &usize| {
        partners[*index].is_some_and(|was| {
            old.keys[was] != new.keys[*index] && old.without_covers(was) == new.without_covers(*index)
        })
    };
    // An overlay comes over many controls at once, and what it shows matters more than each of them.
    let mut overlaid: Vec<usize> = (0..new.lines.len()).filter(only_cover_changed).collect();
    if overlaid.len() <= MAX_ASIDES {
        overlaid.clear();
    }
    for (index, line) in new.lines.iter().enumerate().filter(|(index, _)| overlaid.binary_search(index).is_err()) {
        let mark = match partners[index] {
            // What was out of view may not have been read.
            None if before.partial && !new.on_screen(index) => continue,
            None => '+',
            Some(was) if old.keys[was] != new.keys[index] => '~',
            Some(was) if new.on_screen(index) && !old.on_screen(was) => '+',
            Some(was) if !in_order.contains(&was) => '>',
            Some(_) => continue,
        };
        if !new.on_screen(index) || after[line.first()].inert {
            unseen.push((mark, index));
            continue;
        }
        let depth = line.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
        depths.insert(index, depth);
        view.add(0, &format!("{mark} {:depth$}{}", "", new.write(index, 200)));
        view.note(after, line);
    }
    let listed = depths.len();
    let cover_of = |index: &usize| new.lines[*index].nodes().find_map(|at| after[at].covered_by.as_ref());
    let covers: Vec<&String> = overlaid.iter().filter_map(cover_of).collect();
    if let Some(cover) = covers.first() {
        view.add(0, &format!("… {} now covered by {}", count(covers.len(), "line"), quote(&shorten(cover, 30))));
    }
    if covers.len() < overlaid.len() {
        view.add(0, &format!("… {} no longer covered", count(overlaid.len() - covers.len(), "line")));
    }

    let stays: HashSet<usize> = paired.into_iter().collect();
    let gone: Vec<usize> = (0..old.lines.len()).filter(|index| !stays.contains(index)).collect();
    let named = if gone.len() > MAX_ASIDES { 1 } else { gone.len() };
    gone[..named].iter().for_each(|index| view.add(0, &format!("- {}", old.write(*index, 40))));
    if gone.len() > named {
        view.add(0, &format!("- and {}", count(gone.len() - named, "more line")));
    }
    let left =
        |(index, was): &(usize, &Option<usize>)| was.is_some_and(|was| old.on_screen(was) && !new.on_screen(*index));
    match partners.iter().enumerate().filter(left).count() {
        0 => {}
        lines => view.add(0, &format!("… {} scrolled out of view", count(lines, "line"))),
    }
    if unseen.len() > MAX_ASIDES {
        view.add(0, &format!("… {} changed out of view", count(unseen.len(), "line")));
        view.whole_change = false;
    } else {
        for (mark, index) in unseen {
            view.add(0, &format!("{mark} {} (out of view)", new.write(index, 120)));
            view.note(after, &new.lines[index]);
        }
    }
    if view.text.is_empty() {
        view.add(0, NO_CHANGE);
    }

    let on_screen = (0..new.lines.len()).filter(|index| new.on_screen(*index)).count();
    let over_budget = options.budget.is_some_and(|budget| tokens(&view.text) + FOOTER > budget);
    if over_budget || (gone.len() > MAX_ASIDES && listed * 4 >= on_screen * 3) {
        let budget = options.budget.map(|budget| budget.saturating_sub(4));
        let screen = snapshot(after, &Options { budget, ..options.clone() });
        return View { text: format!("now showing:\n{}", screen.text), ..screen };
    }
    view
}
