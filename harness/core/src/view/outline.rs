//! A tree as lines: each control once, text joined as it flows, a row on one line, and no bare containers.

use std::collections::HashMap;
use std::ops::Range;

use crate::text::{fold, printable, quote, shorten, tidy};
use crate::{Items, Node, NodeId, Role, Snapshot, Unseen};

/// A row or list item with more nodes than this takes several lines.
const MAX_NODES_IN_A_ROW: usize = 120;
/// A line that has this many parts is continued on the next, so that a budget can cut between them.
const MAX_PARTS: usize = 48;
const DEEPEST_INDENT: usize = 12;

/// One piece of a line.
#[derive(Clone, Debug)]
pub(super) enum Part {
    /// An element with a ref, and what it is called.
    Element { at: usize, label: String },
    /// Words, starting at this node.
    Text { at: usize, words: String },
    /// The border between two cells.
    Bar,
}

/// One line of a view.
#[derive(Clone, Debug)]
pub(super) struct Line {
    /// The line that this one is indented under.
    pub parent: Option<usize>,
    pub depth: usize,
    pub parts: Vec<Part>,
}

/// How a line is written.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// The most characters of one text.
    pub longest: usize,
    /// Whether the focus and `inert` are marked. They change with most actions, so a diff leaves them out.
    pub passing_states: bool,
    /// Whether what covers a control is named.
    pub covers: bool,
}

impl Line {
    /// The positions of the nodes that it shows.
    pub fn nodes(&self) -> impl Iterator<Item = usize> + '_ {
        self.parts.iter().filter_map(|part| match part {
            Part::Element { at, .. } | Part::Text { at, .. } => Some(*at),
            Part::Bar => None,
        })
    }

    pub fn first(&self) -> usize {
        self.nodes().next().unwrap_or_default()
    }

    pub fn controls(&self, tree: &Snapshot) -> usize {
        self.parts.iter().filter(|part| matches!(part, Part::Element { at, .. } if tree[*at].is_control())).count()
    }

    /// The line, without its indent.
    pub fn write(&self, tree: &Snapshot, style: Style) -> String {
        let parts = self.parts.iter().map(|part| match part {
            Part::Element { at, label } => element(&tree[*at], label, style),
            // Text that is cut has a ref, by which the rest can be read.
            Part::Text { at, words } if words.chars().nth(style.longest).is_some() => {
                format!("e{} text {}", tree[holder(tree, *at)].id, quote(&shorten(words, style.longest)))
            }
            Part::Text { words, .. } => quote(words),
            Part::Bar => "|".to_owned(),
        });
        parts.collect::<Vec<_>>().join(" ")
    }
}

/// The block that holds the whole of a run of text that starts at `at`.
pub(super) fn holder(tree: &Snapshot, at: usize) -> usize {
    std::iter::once(at).chain(tree.ancestors(at)).find(|up| !tree[*up].inline).unwrap_or(at)
}

/// An element's ref, role, name, value and states. All that comes from the app is in quotes.
pub(super) fn element(node: &Node, label: &str, style: Style) -> String {
    let cut = |text: &str| quote(&shorten(text, style.longest));
    let mut out = format!("e{} {}", node.id, node.role);
    let value = node.value.as_deref().filter(|value| !value.is_empty());
    if !label.is_empty() {
        out += &format!(" {}", cut(label));
    } else if !node.test_id.is_empty() {
        out += &format!(" id={}", cut(&node.test_id));
    } else if !node.url.is_empty() && node.role == Role::Link {
        out += &format!(" to {}", quote(&shorten(&node.url, 60)));
    }
    match value {
        Some(value) => out += &format!(" = {}", cut(value)),
        None if !node.placeholder.is_empty() && tidy(&node.placeholder) != label => {
            out += &format!(" placeholder={}", cut(&node.placeholder));
        }
        None => {}
    }
    let mut states = node.states();
    states.retain(|state| *state != "inert" || (style.passing_states && node.is_control()));
    let plain = Node { role: node.role, ..Node::default() };
    states.extend((node.clickable && !plain.is_control()).then_some("clickable"));
    states.extend((node.editable && !plain.is_control()).then_some("editable"));
    states.extend((node.scrollable && node.role == Role::Generic).then_some("scrolls"));
    states.extend((node.focused && style.passing_states && node.is_control()).then_some("focused"));
    let items = node.items.filter(Items::has_more).map(|items| items.to_string());
    let states: Vec<&str> =
        states.into_iter().chain(node.unloaded.then_some("not loaded")).chain(items.as_deref()).collect();
    if !states.is_empty() {
        out += &format!(" [{}]", states.join(" "));
    }
    if let Some(cover) =
        node.covered_by.as_ref().or(cover(node)).filter(|_| style.covers && !node.inert && node.is_control())
    {
        out += &format!(" [covered by {}]", quote(&shorten(&cover.replace('"', "'"), 40)));
    }
    if let Some(cause) = &node.unread {
        out += &format!(" [unread: {}]", quote(&shorten(&printable(cause), 80)));
    }
    out
}

/// The opaque paint that hides a node, if that is why it cannot be seen.
pub(super) fn cover(node: &Node) -> Option<&String> {
    if let Some(Unseen::Behind(cover)) = &node.unseen { Some(cover) } else { None }
}

/// An element whose descendants are being read.
struct Open {
    end: usize,
    /// Its line, if what it holds is indented under that.
    line: Option<usize>,
    /// Its label without spaces, if that already says the words inside it.
    says: String,
    /// Whether its words are said by any part of the label, and not only by the whole.
    says_parts: bool,
}

struct Writer<'a> {
    tree: &'a Snapshot,
    admit: &'a dyn Fn(&Node) -> bool,
    controls_only: bool,
    by_id: HashMap<NodeId, usize>,
    lines: Vec<Line>,
    open: Vec<Open>,
    /// The ends of the open blocks.
    blocks: Vec<usize>,
    /// The row that is being written on one line: its end, and the cells so far.
    row: Option<(usize, usize)>,
    /// Whether a block began or ended since the last part.
    apart: bool,
    /// Whether the last line takes more parts.
    flowing: bool,
}

/// The lines for the nodes in `range` that `admit` accepts.
pub(super) fn outline(
    tree: &Snapshot,
    range: Range<usize>,
    controls_only: bool,
    admit: &dyn Fn(&Node) -> bool,
) -> Vec<Line> {
    let controls = tree.nodes().iter().enumerate().filter(|(_, node)| node.is_control());
    let mut writer = Writer {
        tree,
        admit,
        controls_only,
        by_id: controls.map(|(at, node)| (node.id, at)).collect(),
        lines: Vec::new(),
        open: Vec::new(),
        blocks: Vec::new(),
        row: None,
        apart: true,
        flowing: false,
    };
    range.for_each(|at| writer.node(at));
    prune(tree, writer.lines, controls_only)
}

/// A name has the case that a style sheet draws, and the text inside has its own.
fn squeezed(text: &str) -> String {
    fold(text).replace(' ', "")
}

/// Whether a role only groups other elements.
fn groups(role: Role) -> bool {
    use Role::*;
    matches!(role, Article | Banner | Complementary | ContentInfo | Figure | Form | Frame | Grid | Group | List | Main)
        || matches!(role, Menu | MenuBar | Navigation | RadioGroup | Region | Search | Table | TabList | TabPanel)
        || matches!(role, Toolbar | Tree | Generic | Document | Application | ListItem | Row | Status | Alert | Log)
}

fn is_cell(role: Role) -> bool {
    matches!(role, Role::Cell | Role::ColumnHeader | Role::RowHeader)
}

impl Writer<'_> {
    fn node(&mut self, at: usize) {
        let (tree, node) = (self.tree, &self.tree[at]);
        let end = tree.descendants(at).end;
        while self.blocks.pop_if(|end| *end <= at).is_some() {
            self.apart = true;
        }
        while let Some(closed) = self.open.pop_if(|open| open.end <= at) {
            self.flowing &= closed.line.is_none();
        }
        if self.row.take_if(|(end, _)| *end <= at).is_some() {
            self.flowing = false;
        }
        if !node.inline {
            self.apart = true;
            self.blocks.push(end);
        }
        if !(self.admit)(node) {
            return;
        }
        let is_row = matches!(node.role, Role::Row | Role::ListItem);
        if is_row && self.row.is_none() && self.fits_a_line(at) {
            (self.row, self.flowing) = (Some((end, 0)), false);
        }
        if let (true, Some((_, cells))) = (is_cell(node.role) && !self.controls_only, &mut self.row) {
            *cells += 1;
            if *cells > 1 {
                self.push(Part::Bar);
            }
        }
        let name = tidy(&node.name);
        if self.has_ref(at, &name) {
            self.element(at, name);
        } else if (is_row || is_cell(node.role)) && self.name_is_news(at, &name) {
            self.apart = true;
            self.text(at, &name);
            self.apart = true;
        }
        if !node.text.is_empty() && !self.is_said(at, &node.text) {
            self.text(at, &node.text);
        }
    }

    /// Whether a name says more than the content does. One that sums it up, as a cell's often does, would say it twice.
    fn name_is_news(&self, at: usize, name: &str) -> bool {
        let tree = self.tree;
        let sums_up = |inner: usize| !tree[inner].name.is_empty() && name.contains(tree[inner].name.trim());
        !name.is_empty()
            && !self.controls_only
            && !self.is_said(at, name)
            && !tree.descendants(at).any(sums_up)
            && !squeezed(&tree.text(at)).contains(&squeezed(name))
    }

    /// Whether a node is only the clickable inside of a control that has the same words.
    fn is_echo(&self, at: usize) -> bool {
        let (tree, node) = (self.tree, &self.tree[at]);
        let same = |outer: usize| {
            (self.admit)(&tree[outer]) && !tree.label(at).is_empty() && tree.label(outer) == tree.label(at)
        };
        node.role == Role::Generic
            && node.clickable
            && !node.editable
            && tree.ancestors(at).take(3).find(|up| tree[*up].is_control()).is_some_and(same)
    }

    fn fits_a_line(&self, at: usize) -> bool {
        let mut inside = self.tree.descendants(at);
        let nests = |inner: usize| {
            let node = &self.tree[inner];
            node.unseen.is_none() && matches!(node.role, Role::Row | Role::ListItem | Role::Dialog | Role::Menu)
        };
        inside.len() <= MAX_NODES_IN_A_ROW && !inside.any(nests)
    }

    fn has_ref(&self, at: usize, name: &str) -> bool {
        let node = &self.tree[at];
        if self.is_echo(at) {
            return false;
        }
        if node.is_control() || node.unread.is_some() || node.selected || node.checked.is_some() {
            return true;
        }
        match node.role {
            _ if node.expanded.is_some() || node.items.is_some_and(|items| items.has_more()) => true,
            Role::Separator | Role::ScrollBar | Role::Document => false,
            Role::Text | Role::Generic => (node.scrollable && self.row.is_none()) || self.name_is_news(at, name),
            Role::ListItem => self.row.is_none() && self.tree.descendants(at).len() > 1 && !name.is_empty(),
            role if is_cell(role) => self.row.is_none(),
            Role::Image => !name.is_empty() && !self.controls_only && !self.is_said(at, name),
            Role::Heading => !self.controls_only,
            Role::Group | Role::Region | Role::Figure | Role::Form | Role::Article => !name.is_empty(),
            _ => true,
        }
    }

    fn element(&mut self, at: usize, name: String) {
        let (tree, node) = (self.tree, &self.tree[at]);
        let inside = tree.descendants(at);
        let holds_controls =
            inside.clone().any(|inner| tree[inner].is_control() && (self.admit)(&tree[inner]) && !self.is_echo(inner));
        let is_message = matches!(node.role, Role::Status | Role::Alert | Role::Tooltip | Role::Timer);
        let is_leaf = (node.is_control() || is_message || is_cell(node.role) || node.role == Role::Heading)
            && !holds_controls
            && inside.len() <= MAX_NODES_IN_A_ROW;
        let label = match name {
            // The cells follow on the same line.
            _ if node.role == Role::Row && !inside.is_empty() => String::new(),
            name if name.is_empty() && is_leaf && !node.editable && node.value.is_none() => tree.text(at),
            name => name,
        };
        let says = squeezed(&label) + &squeezed(node.value.as_deref().unwrap_or_default());
        let is_parent = self.row.is_none() && !(node.inline && is_leaf);
        self.flowing &= !is_parent;
        self.push(Part::Element { at, label });
        self.flowing &= !is_parent;
        let line = is_parent.then(|| self.lines.len() - 1);
        self.open.push(Open { end: inside.end, line, says, says_parts: is_leaf || !groups(node.role) });
    }

    /// Whether these words are already in the name of the element around them, or of the control that they label.
    fn is_said(&self, at: usize, words: &str) -> bool {
        let words = squeezed(words);
        let says = |open: &Open| if open.says_parts { open.says.contains(&words) } else { open.says == words };
        let around = std::iter::once(at).chain(self.tree.ancestors(at)).take(4);
        let mut labelled = around.filter_map(|up| self.by_id.get(&self.tree[up].label_for?)).map(|at| &self.tree[*at]);
        !words.is_empty()
            && (self.open.iter().rev().take(3).any(says)
                || labelled.any(|control| (self.admit)(control) && squeezed(&control.name).contains(&words)))
    }

    fn text(&mut self, at: usize, more: &str) {
        if self.controls_only {
            return;
        }
        let last = self.lines.last_mut().and_then(|line| line.parts.last_mut());
        match last {
            Some(Part::Text { words, .. }) if self.flowing && !self.apart => words.push_str(more),
            _ if more.trim().is_empty() => {}
            _ => self.push(Part::Text { at, words: more.to_owned() }),
        }
    }

    fn push(&mut self, part: Part) {
        let goes_on = self.flowing && (self.row.is_some() || !self.apart);
        match self.lines.last_mut().filter(|line| goes_on && line.parts.len() < MAX_PARTS) {
            Some(line) => line.parts.push(part),
            None => {
                let parent = self.open.iter().rev().find_map(|open| open.line);
                self.lines.push(Line { parent, depth: 0, parts: vec![part] });
            }
        }
        (self.apart, self.flowing) = (false, true);
    }
}

/// Tidies the text, and drops the groups that hold nothing, or that have no name and only one line.
fn prune(tree: &Snapshot, mut lines: Vec<Line>, controls_only: bool) -> Vec<Line> {
    let mut children = vec![0_usize; lines.len()];
    let mut kept = vec![true; lines.len()];
    for (index, line) in lines.iter_mut().enumerate().rev() {
        for part in &mut line.parts {
            if let Part::Text { words, .. } = part {
                *words = tidy(words);
            }
        }
        line.parts.retain(|part| !matches!(part, Part::Text { words, .. } if words.is_empty()));
        while line.parts.pop_if(|part| matches!(part, Part::Bar)).is_some() {}
        kept[index] = match &line.parts[..] {
            [] => false,
            [Part::Element { at, label }] if groups(tree[*at].role) => {
                let node = &tree[*at];
                let matters =
                    node.is_control() || node.unread.is_some() || !node.states().iter().all(|s| *s == "inert");
                let matters = matters || node.items.is_some_and(|items| items.has_more());
                let tells = matches!(node.role, Role::Alert | Role::Status) || node.scrollable;
                matters || children[index] > usize::from(!tells) || (!label.is_empty() && (tells || !controls_only))
            }
            _ => true,
        };
        if let Some(parent) = line.parent {
            children[parent] += if kept[index] { 1 } else { children[index] };
        }
    }
    // What each old line has become, or for a dropped one, what its children now hang from.
    let mut places: Vec<Option<usize>> = Vec::with_capacity(lines.len());
    let mut out: Vec<Line> = Vec::new();
    for (line, kept) in lines.into_iter().zip(kept) {
        let parent = line.parent.and_then(|parent| places[parent]);
        places.push(if kept { Some(out.len()) } else { parent });
        if kept {
            let depth = parent.map_or(0, |parent| out[parent].depth + 1).min(DEEPEST_INDENT);
            out.push(Line { parent, depth, parts: line.parts });
        }
    }
    out
}
