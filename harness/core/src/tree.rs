//! The tree: what a screen holds at one moment, in the same terms on every platform.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::{quote, shorten, tidy};
use crate::{Rect, Role};

/// An element's number. It lasts for the element's life, and is not used again in the session.
pub type NodeId = u64;

/// Why a person could not see an element, even by scrolling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unseen {
    /// The platform says that it is not shown.
    Hidden,
    /// It is drawn with no opacity, or in the colour of its background.
    Transparent,
    /// It has no size, or an ancestor cuts it away.
    Clipped,
    /// It lies where no scrolling reaches.
    OffScreen,
    /// Opaque paint lies over it. The text names what.
    Behind(String),
    /// A picture of the screen does not show it, or not so that it can be read. The text names the likely cause.
    Illegible(String),
    /// It is an entry of a list that is closed.
    Collapsed,
}

impl std::fmt::Display for Unseen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Unseen::Hidden => f.write_str("hidden"),
            Unseen::Transparent => f.write_str("transparent"),
            Unseen::Clipped => f.write_str("clipped away"),
            Unseen::OffScreen => f.write_str("parked off screen"),
            Unseen::Behind(cover) => write!(f, "behind {cover}"),
            Unseen::Illegible(cause) => write!(f, "not legible on the screen ({cause})"),
            Unseen::Collapsed => f.write_str("in a closed list"),
        }
    }
}

/// The state of a check box, radio button, switch or toggle button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Checked {
    Off,
    On,
    Mixed,
}

/// How much a list or grid holds of all that it stands for. A virtual list holds only what is near its visible part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Items {
    /// How many the platform has at the moment.
    pub present: usize,
    /// How many there are in all. `None` if there are more, and it does not say how many.
    pub total: Option<usize>,
    /// Whether the numbers are of columns, and not of rows.
    pub columns: bool,
}

impl Items {
    /// Whether some are missing from the tree.
    pub fn has_more(&self) -> bool {
        self.total.is_none_or(|total| total > self.present)
    }
}

/// Reads as `20 of 2,000 rows`.
impl std::fmt::Display for Items {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        fn grouped(number: usize) -> String {
            if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
        }
        let noun = if self.columns { "columns" } else { "rows" };
        write!(f, "{} of {} {noun}", grouped(self.present), self.total.map_or("more".into(), grouped))
    }
}

/// A fact about an element that its toolkit does not report truly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unreported {
    /// Which.
    pub fact: Fact,
    /// The toolkit and its limit.
    pub why: String,
}

/// What a toolkit may fail to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// Whether the element is enabled.
    Enabled,
    /// What it holds.
    Value,
    /// The rows inside it.
    Rows,
    /// Whatever is scrolled out of view inside it.
    ScrolledOut,
    /// What it says.
    Words,
    /// How many of the pixels that bounds are given in make one logical unit.
    Density,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! sparse {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name { $($(#[$doc])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)* }
    };
}

sparse! {
    /// One element. States that ancestors impose (disabled, inert, unseen) are set on each descendant too.
    pub struct Node {
        /// Its number.
        pub id: NodeId,
        /// How many ancestors it has. Nodes are listed parents first, in reading order.
        pub depth: u32,
        /// What it is.
        pub role: Role,
        /// A narrower role, such as `gridcell` for a cell or `paragraph` for text. Locators find it by either.
        pub subrole: Option<Role>,
        /// Its accessible name. Plain text has none: it has `text`.
        pub name: String,
        /// The words that this node itself draws, before those of its children. Not a field's value.
        pub text: String,
        /// Its text in the letter case that is drawn, where a style changes that. It is in no output.
        #[serde(skip_serializing)]
        pub drawn: String,
        /// Its text with spaces in place of the words that are wholly cut off or covered, if any are. It is in no output.
        #[serde(skip_serializing)]
        pub shown: Option<String>,
        /// Whether its text continues the line, with no space implied around it.
        pub inline: bool,
        /// What a field, list or slider holds; never a placeholder. A masked field gives one `•` a character.
        pub value: Option<String>,
        /// The hint that an empty field shows.
        pub placeholder: String,
        /// `data-testid`, the resource id without its package, or the accessibility identifier.
        pub test_id: String,
        /// Where a link leads.
        pub url: String,
        /// A heading's level.
        pub level: u8,
        /// Where it is, in logical units from the top left of the viewport.
        pub bounds: Option<Rect>,
        /// Why it cannot be seen, if so.
        pub unseen: Option<Unseen>,
        /// What may hide it although its layout does not, the likeliest first. If there is any, only
        /// [the pixels](crate::Adapter::inspect_paint) can tell. `None` if that was [not looked at](crate::Scope::paint).
        #[serde(skip_serializing)]
        pub doubts: Option<Vec<String>>,
        /// The contrast of its text with a plain background, from 1 to 21, in a tree that was read [for its paint](crate::Scope::paint).
        #[serde(skip_serializing)]
        pub contrast: Option<f64>,
        /// It is a picture that has not loaded.
        pub unloaded: bool,
        /// It can be seen, but only after scrolling.
        pub scrolled_out: bool,
        /// What is proven to take its input instead, although it can be seen. Overlap alone is not proof.
        pub covered_by: Option<String>,
        /// It is shut off, as behind a modal dialog.
        pub inert: bool,
        /// It refuses input.
        pub disabled: bool,
        /// It takes typed text.
        pub editable: bool,
        /// It hides what is typed, as a password field does.
        pub masked: bool,
        /// It reacts to a click although its role does not say so.
        pub clickable: bool,
        /// Its content scrolls.
        pub scrollable: bool,
        /// For a list or grid, how many of its rows are in the tree. Only needed if some are not.
        pub items: Option<Items>,
        /// It has the keyboard.
        pub focused: bool,
        /// It is the chosen tab, option or row.
        pub selected: bool,
        /// It is a dialog that shuts off the rest.
        pub modal: bool,
        /// `None` for what cannot be checked.
        pub checked: Option<Checked>,
        /// `None` for what cannot be expanded.
        pub expanded: Option<bool>,
        /// How it is operated. It is in no output.
        #[serde(skip_serializing)]
        pub widget: crate::Widget,
        /// Only in a tree that was read [for an audit](crate::Scope::audit). It is in no output.
        #[serde(skip_serializing)]
        pub access: Option<crate::Access>,
        /// The [properties](crate::Scope::properties) that were asked for, by their keys. `None` for one that it lacks.
        /// They are in no output.
        #[serde(skip_serializing)]
        pub properties: BTreeMap<String, Option<String>>,
        /// The control that this node is the label of.
        pub label_for: Option<NodeId>,
        /// Why its content could not be read, if so.
        pub unread: Option<String>,
        /// It is unread only while it loads or a dialog blocks it, and nothing is drawn there unnoticed meanwhile.
        pub unread_for_now: bool,
        /// What its toolkit is known to leave out or get wrong. A check that depends on that is inconclusive.
        pub unreported: Option<Unreported>,
        /// In a [partial](Snapshot::partial) tree: not all of its content is there.
        pub incomplete: bool,
        /// For a document that was read only in the viewport: about how many controls lie outside that.
        pub controls_left_out: usize,
        /// Which of the CSS selectors that a [scope](crate::Scope::css) has named match it.
        pub css: Vec<String>,
    }
}

impl Node {
    /// Whether a person can operate it.
    pub fn is_control(&self) -> bool {
        use Role::*;
        self.clickable
            || self.editable
            || matches!(self.role, Button | Checkbox | Combobox | Link | Listbox | Option | Radio | Switch | Tab)
            || matches!(self.role, MenuItem | MenuItemCheckbox | MenuItemRadio | TreeItem)
            || matches!(self.role, Searchbox | Slider | SpinButton | Textbox)
    }

    /// Whether a locator for this role finds it.
    pub fn has_role(&self, wanted: Role) -> bool {
        self.role.fits(wanted) || self.subrole == Some(wanted)
    }

    /// Whether only its pixels can tell that it is seen.
    pub fn is_in_doubt(&self) -> bool {
        self.unseen.is_none() && self.doubts.as_ref().is_some_and(|doubts| !doubts.is_empty())
    }

    /// Whether it is there for a person: seen, and not shut off.
    pub fn is_present(&self) -> bool {
        self.unseen.is_none() && !self.inert
    }

    /// Whether it can be seen without scrolling.
    pub fn is_on_screen(&self) -> bool {
        self.unseen.is_none() && !self.scrolled_out
    }

    /// Its states, as words.
    pub fn states(&self) -> Vec<&'static str> {
        let states = [
            (self.checked == Some(Checked::On), "checked"),
            (self.checked == Some(Checked::Mixed), "mixed"),
            (self.selected, "selected"),
            (self.expanded == Some(true), "expanded"),
            (self.expanded == Some(false), "collapsed"),
            (self.disabled, "disabled"),
            (self.modal, "modal"),
            (self.inert, "inert"),
        ];
        states.into_iter().filter_map(|(set, word)| set.then_some(word)).collect()
    }
}

/// A screen at one moment. Nodes are addressed by their position in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Snapshot {
    /// The page's address, or the foreground activity, bundle or program.
    pub url: String,
    /// The page's or window's title.
    pub title: String,
    /// The part of the coordinate space that is on screen.
    pub viewport: Rect,
    /// Whether it holds only the part of the screen that one step asked about.
    #[serde(skip_serializing_if = "is_default")]
    pub partial: bool,
    nodes: Vec<Node>,
    #[serde(skip)]
    parents: Vec<Option<usize>>,
    #[serde(skip)]
    ends: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    url: String,
    title: String,
    viewport: Rect,
    partial: bool,
    nodes: Vec<Node>,
}

impl From<Stored> for Snapshot {
    fn from(stored: Stored) -> Self {
        let Stored { url, title, viewport, partial, nodes } = stored;
        Snapshot { url, title, partial, ..Snapshot::new(viewport, nodes) }
    }
}

impl Snapshot {
    /// A snapshot of `nodes`, parents first. A node's parent is the last one before it with a smaller
    /// depth, so depths may have gaps, which are closed here. There may be several roots.
    pub fn new(viewport: Rect, mut nodes: Vec<Node>) -> Self {
        let (mut parents, mut ends) = (Vec::with_capacity(nodes.len()), vec![nodes.len(); nodes.len()]);
        let mut open: Vec<(usize, u32)> = Vec::new();
        for (at, node) in nodes.iter_mut().enumerate() {
            while let Some((closed, _)) = open.pop_if(|(_, depth)| *depth >= node.depth) {
                ends[closed] = at;
            }
            parents.push(open.last().map(|(parent, _)| *parent));
            open.push((at, node.depth));
            node.depth = open.len() as u32 - 1;
        }
        Self { url: String::new(), title: String::new(), viewport, partial: false, nodes, parents, ends }
    }

    /// Every node, parents first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The position of the node with this number.
    pub fn position(&self, id: NodeId) -> Option<usize> {
        self.nodes.iter().position(|node| node.id == id)
    }

    /// The position of a node's parent.
    pub fn parent(&self, at: usize) -> Option<usize> {
        self.parents[at]
    }

    /// The positions of a node's ancestors, nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.parent(at), |at| self.parent(*at))
    }

    /// The positions of everything inside a node.
    pub fn descendants(&self, at: usize) -> Range<usize> {
        at + 1..self.ends[at]
    }

    /// The positions of a node's children.
    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        let inside = move |next: usize| (next < self.ends[at]).then_some(next);
        std::iter::successors(inside(at + 1), move |child| inside(self.ends[*child]))
    }

    /// The nearest row, list item or article around a node: what tells equal buttons apart.
    pub fn row_of(&self, at: usize) -> Option<usize> {
        self.ancestors(at).find(|at| matches!(self[*at].role, Role::Row | Role::ListItem | Role::Article))
    }

    /// The words that a person sees in a node and its descendants. For an unseen node: the words it would show.
    pub fn text(&self, at: usize) -> String {
        self.join_text(at, |node| &node.text)
    }

    /// As [`text`](Self::text), in the letter case that is drawn.
    pub fn drawn_text(&self, at: usize) -> String {
        self.join_text(at, |node| if node.drawn.is_empty() { &node.text } else { &node.drawn })
    }

    fn join_text(&self, at: usize, text_of: fn(&Node) -> &str) -> String {
        let mut text = String::new();
        let mut blocks: Vec<usize> = Vec::new();
        for inner in at..self.ends[at] {
            let node = &self.nodes[inner];
            let mut apart = !node.inline;
            while blocks.pop_if(|end| *end <= inner).is_some() {
                apart = true;
            }
            if !node.inline {
                blocks.push(self.ends[inner]);
            }
            if apart {
                text.push(' ');
            }
            if node.unseen.is_none() || self.nodes[at].unseen.is_some() {
                text.push_str(text_of(node));
            }
        }
        tidy(&text)
    }

    /// What a node is called: its name, or else its words.
    pub fn label(&self, at: usize) -> String {
        let name = tidy(&self.nodes[at].name);
        if name.is_empty() { self.text(at) } else { name }
    }

    /// A node in a few words: `button "Sign in"`.
    pub fn describe(&self, at: usize) -> String {
        match self.label(at) {
            label if label.is_empty() => self[at].role.to_string(),
            label => format!("{} {}", self[at].role, quote(&shorten(&label, 80))),
        }
    }

    /// A node's own line in a tree: role, name, words, value and states.
    pub fn line(&self, at: usize) -> String {
        let node = &self.nodes[at];
        let (name, text) = (tidy(&node.name), tidy(&node.text));
        let mut parts = vec![node.role.to_string()];
        parts.extend((!name.is_empty()).then(|| quote(&name)));
        parts.extend((!text.is_empty() && text != name).then(|| quote(&text)));
        parts
            .extend(node.value.as_deref().filter(|value| !value.is_empty()).map(|value| format!("= {}", quote(value))));
        parts.extend(node.states().iter().map(|state| format!("[{state}]")));
        parts.extend(node.unseen.as_ref().map(|cause| format!("[{cause}]")));
        parts.extend(node.unread.as_ref().map(|cause| format!("[unread: {cause}]")));
        parts.join(" ")
    }

    /// Whether a node says anything: a bare container, blank text, or text that repeats its parent's name does not.
    pub fn is_meaningful(&self, at: usize) -> bool {
        let node = &self.nodes[at];
        if !matches!(node.role, Role::Generic | Role::Text) || node.is_control() || node.unread.is_some() {
            return true;
        }
        let text = node.text.trim();
        let names_it = |outer: &Node| {
            outer.name.trim() == text
                || ((outer.is_control() || outer.role == Role::Heading) && outer.name.contains(text))
        };
        let repeats = || self.ancestors(at).take(3).any(|outer| names_it(&self[outer]));
        !node.name.is_empty() || !(text.is_empty() || repeats())
    }

    /// Whether a person would see nothing at all.
    pub fn is_blank(&self) -> bool {
        use Role::*;
        !self.nodes.iter().filter(|node| node.unseen.is_none()).any(|node| {
            let named = !node.name.trim().is_empty() && matches!(node.role, Text | Heading | Alert | Dialog);
            named || node.is_control() || !node.text.trim().is_empty() || matches!(node.role, Image | Canvas)
        })
    }

    /// The first region that could not be read, and why.
    pub fn unread(&self) -> Option<String> {
        let mut nodes = self.nodes.iter().enumerate().filter(|(_, node)| node.unseen.is_none());
        nodes.find_map(|(at, node)| Some(format!("{} ({})", self.describe(at), node.unread.as_ref()?)))
    }

    /// The whole tree, one meaningful node a line.
    pub fn render(&self) -> String {
        let mut out = String::new();
        let mut open: Vec<usize> = Vec::new();
        for at in (0..self.nodes.len()).filter(|at| self.is_meaningful(*at)) {
            while open.pop_if(|end| *end <= at).is_some() {}
            let indent = open.len().min(40) * 2;
            writeln!(out, "{:indent$}{}", "", self.line(at)).expect("a String takes any text");
            open.push(self.ends[at]);
        }
        out
    }

    /// A copy in which `change` has been applied to the nodes. It must leave their depths alone.
    pub fn with_nodes(&self, change: impl FnOnce(&mut [Node])) -> Snapshot {
        let mut copy = self.clone();
        change(&mut copy.nodes);
        copy
    }

    /// A copy with every text from the app rewritten. `change` returns `None` to keep one.
    pub fn map_text(&self, change: impl Fn(&str) -> Option<String>) -> Snapshot {
        let mut copy = self.clone();
        let in_nodes = copy.nodes.iter_mut().flat_map(|node| {
            node.drawn.clear();
            node.properties.clear();
            (node.shown, node.doubts) = (None, None);
            let cover = match &mut node.unseen {
                Some(Unseen::Behind(cause) | Unseen::Illegible(cause)) => Some(cause),
                _ => None,
            };
            let optional = [node.value.as_mut(), node.covered_by.as_mut(), node.unread.as_mut(), cover];
            [&mut node.name, &mut node.text, &mut node.placeholder, &mut node.test_id, &mut node.url]
                .into_iter()
                .chain(optional.into_iter().flatten())
        });
        for text in in_nodes.chain([&mut copy.url, &mut copy.title]).filter(|text| !text.is_empty()) {
            if let Some(changed) = change(text) {
                *text = changed;
            }
        }
        copy
    }
}

impl std::ops::Index<usize> for Snapshot {
    type Output = Node;
    fn index(&self, at: usize) -> &Node {
        &self.nodes[at]
    }
}
