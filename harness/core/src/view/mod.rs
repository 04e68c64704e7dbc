//! Snapshots and changes as text that fits a budget of tokens. Whatever is left out is counted.

mod change;
mod outline;
mod tokens;

use crate::text::{quote, shorten};
use crate::{Node, Role, Snapshot};
use serde::Serialize;

pub use change::{NO_CHANGE, change};
use outline::{Line, Style, cover, outline};
pub use tokens::tokens;

/// The default budget.
pub const BUDGET: usize = 1500;
/// What the lines that count the rest may take.
const FOOTER: usize = 90;

/// What a view is to show.
#[derive(Clone, Debug)]
pub struct Options {
    /// The frame that its refs belong to.
    pub frame: u64,
    /// The most tokens, or `None` for no limit and no cut text.
    pub budget: Option<usize>,
    /// Also what is scrolled out of view.
    pub scrolled_out: bool,
    /// Also what is shut off by a dialog, or lies behind opaque paint.
    pub covered: bool,
    /// No text, only controls.
    pub controls_only: bool,
    /// Only three levels.
    pub skeleton: bool,
    /// Only this position and what is inside it.
    pub root: Option<usize>,
    /// Only what comes after the line of this position.
    pub after: Option<usize>,
}

impl Options {
    /// What is on screen, within the default budget.
    pub fn screen(frame: u64) -> Options {
        Options {
            frame,
            budget: Some(BUDGET),
            scrolled_out: false,
            covered: false,
            controls_only: false,
            skeleton: false,
            root: None,
            after: None,
        }
    }

    /// Every control and text that is drawn, uncut.
    pub fn all(frame: u64) -> Options {
        Options { budget: None, scrolled_out: true, covered: true, ..Options::screen(frame) }
    }

    /// The controls that are on screen.
    pub fn interactive(frame: u64) -> Options {
        Options { controls_only: true, ..Options::screen(frame) }
    }

    /// Three levels of the whole screen.
    pub fn skeleton(frame: u64) -> Options {
        Options { skeleton: true, scrolled_out: true, ..Options::screen(frame) }
    }
}

/// How many controls a view does not show, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct LeftOut {
    /// In a fold, or past the budget.
    pub folded: usize,
    /// Scrolled out of view.
    pub off_screen: usize,
    /// Shut off by a dialog, or behind opaque paint.
    pub covered: usize,
}

/// A view's text, and what it shows.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Its lines.
    pub text: String,
    /// The positions of the nodes in it.
    pub shown: Vec<usize>,
    /// The controls that are not in it.
    pub left_out: LeftOut,
    /// For a change: whether every difference is in it.
    pub whole_change: bool,
}

impl View {
    fn add(&mut self, indent: usize, line: &str) {
        let separator = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{separator}{:indent$}{line}", "");
    }

    /// Counts nodes that are left out, and gives the number of controls among them.
    fn tally(&mut self, nodes: &[&Node], place: &str, remedy: &str) -> usize {
        let controls = nodes.iter().filter(|node| node.is_control()).count();
        let texts = nodes.iter().filter(|node| !node.is_control() && !node.text.trim().is_empty()).count();
        if controls + texts > 0 {
            self.add(0, &format!("… {place}: {}, {} ({remedy})", count(controls, "control"), count(texts, "text")));
        }
        controls
    }

    fn note(&mut self, tree: &Snapshot, line: &Line) {
        self.shown.extend(line.nodes().flat_map(|at| [at, outline::holder(tree, at)]));
    }
}

/// `3 rows`, `1 row`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One element on a line of its own, with at most `longest` characters of each text.
pub fn element(tree: &Snapshot, at: usize, longest: usize) -> String {
    outline::element(&tree[at], &tree.label(at), Style { longest, passing_states: true, covers: true })
}

/// The tree, or the part that `options` asks for.
pub fn snapshot(tree: &Snapshot, options: &Options) -> View {
    let range = options.root.map_or(0..tree.nodes().len(), |root| root..tree.descendants(root).end);
    let is_covered = |node: &Node| node.inert || cover(node).is_some();
    let is_drawn = |node: &Node| node.unseen.is_none() || cover(node).is_some();
    let admit = |node: &Node| {
        is_drawn(node) && (options.scrolled_out || !node.scrolled_out) && (options.covered || !is_covered(node))
    };
    let lines = outline(tree, range.clone(), options.controls_only, &admit);
    let start = options.after.map_or(0, |after| lines.partition_point(|line| line.first() <= after));
    let page = Page { tree, lines: &lines, start, options };
    let mut view = page.fit();

    if view.text.is_empty() {
        let blank = "(blank: the app may not have drawn yet; wait with `expect`, or see `logs`)";
        view.add(0, if tree.is_blank() { blank } else { "(nothing to show)" });
    }
    let others = tree.nodes()[range.clone()].iter().filter(|node| is_drawn(node) && !admit(node));
    let (covered, off_screen): (Vec<&Node>, Vec<&Node>) = others.partition(|node| is_covered(node));
    let remedy = "scroll, find, --root, --all";
    if tree.partial {
        let unread: usize = tree.nodes().iter().map(|node| node.controls_left_out).sum();
        view.left_out.off_screen = unread + off_screen.iter().filter(|node| node.is_control()).count();
        view.add(
            0,
            &format!("… off screen: about {}, and more ({remedy})", count(view.left_out.off_screen, "control")),
        );
    } else {
        view.left_out.off_screen = view.tally(&off_screen, "off screen", remedy);
    }
    let place = covered.iter().find_map(|node| cover(node)).filter(|_| !covered.iter().any(|node| node.inert));
    let place = place.map_or("shut off".to_owned(), |cover| format!("behind {}", quote(&shorten(cover, 30))));
    view.left_out.covered = view.tally(&covered, &place, "--all");
    let behind: Vec<&Node> = tree.nodes()[range].iter().filter(|node| admit(node) && cover(node).is_some()).collect();
    if let Some(cover) = behind.first().and_then(|node| cover(node)) {
        view.tally(&behind, &format!("behind {}", quote(&shorten(cover, 30))), "listed, but not visible");
    }
    view
}

struct Page<'a> {
    tree: &'a Snapshot,
    lines: &'a [Line],
    start: usize,
    options: &'a Options,
}

/// How tightly a view is packed: the longest text, and the most lines under a list and under any other group.
type Packing = (usize, usize, usize);

/// The longest text in a skeleton.
const SKELETON_TEXT: usize = 60;
const ANY: usize = usize::MAX;
const PACKINGS: [Packing; 9] = [
    (300, ANY, ANY),
    (120, ANY, ANY),
    (120, 16, ANY),
    (120, 12, ANY),
    (80, 8, ANY),
    (80, 5, ANY),
    (60, 5, 24),
    (60, 4, 12),
    (40, 3, 6),
];

impl Page<'_> {
    fn fit(&self) -> View {
        let Some(budget) = self.options.budget else { return self.write((ANY, ANY, ANY), None).0 };
        let room = budget.saturating_sub(FOOTER);
        // Whoever drills in or pages on wants the next lines whole, and not a thinner view of them all.
        if self.options.root.is_some() || self.options.after.is_some() {
            return self.write(PACKINGS[0], Some(room)).0;
        }
        let fitting = PACKINGS.iter().map(|packing| self.write(*packing, Some(room))).find(|(_, fits)| *fits);
        fitting.unwrap_or_else(|| self.write(PACKINGS[5], Some(room))).0
    }

    /// How many lines are shown directly under `parent`.
    fn most_children(&self, parent: &Line, (_, in_lists, in_groups): Packing) -> usize {
        use Role::*;
        match self.tree[parent.first()].role {
            List | Table | Grid | Log if self.options.skeleton => [3, 3, 0][parent.depth.min(2)],
            _ if self.options.skeleton => [6, 6, 0][parent.depth.min(2)].min(in_lists),
            List | Table | Grid | Listbox | Tree | Log => in_lists,
            Dialog | AlertDialog | Alert | Menu | Window => ANY,
            _ => in_groups,
        }
    }

    /// The lines that fit in `room`, and whether that is all of them.
    fn write(&self, packing: Packing, room: Option<usize>) -> (View, bool) {
        let (tree, lines, frame) = (self.tree, self.lines, self.options.frame);
        let longest = if self.options.skeleton { packing.0.min(SKELETON_TEXT) } else { packing.0 };
        let mut style = Style { longest, passing_states: true, covers: true };
        let mut view = View::default();
        let mut children = vec![0; lines.len()];
        let (mut next, mut spent, mut last, mut fold) = (self.start, 0, None, None);
        while let Some(line) = lines.get(next) {
            let full = line.parent.filter(|parent| children[*parent] >= self.most_children(&lines[*parent], packing));
            // What is left of a parent's lines is folded as one.
            let rest = full.map(|parent| {
                let inside = lines[next..].iter().take_while(|line| line.parent.is_some_and(|up| up >= parent));
                (tree[lines[parent].first()].id, &lines[next..next + inside.count()])
            });
            let folded = rest.map_or(0, |(_, rest)| rest.iter().map(|line| line.controls(tree)).sum());
            let text = match rest {
                Some((id, rest)) => {
                    format!("… {}, {} in e{id}", count(rest.len(), "more line"), count(folded, "control"))
                }
                None => line.write(tree, style),
            };
            let cost = tokens(&text) + 1 + usize::from(line.depth > 1);
            if room.is_some_and(|room| spent + cost > room) {
                if last.is_some() {
                    break;
                }
                // The first line must be shown, or paging would never get past it.
                if style.longest > 8 {
                    style.longest /= 2;
                    continue;
                }
            }
            spent += cost;
            view.add(line.depth, &text);
            view.left_out.folded += folded;
            match rest {
                Some((id, _)) => fold = fold.or(Some(id)),
                None => view.note(tree, line),
            }
            line.parent.iter().for_each(|parent| children[*parent] += 1);
            next += rest.map_or(1, |(_, rest)| rest.len());
            last = Some(lines[next - 1].first());
        }
        if let Some(id) = fold {
            view.add(0, &format!("… to open a fold: snapshot --root @s{frame}:e{id}"));
        }
        if let Some(last) = last.filter(|_| next < lines.len()) {
            let controls: usize = lines[next..].iter().map(|line| line.controls(tree)).sum();
            let (more, id) = (count(lines.len() - next, "more line"), tree[last].id);
            view.add(0, &format!("… {more}, {}: add --after @s{frame}:e{id}", count(controls, "control")));
            view.left_out.folded += controls;
            view.shown.push(last);
        }
        (view, next == lines.len())
    }
}
