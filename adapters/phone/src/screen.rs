//! A screen as a platform reports it, and what can be seen of each element on it.

use std::borrow::Cow;

use uiproof_core::{Code, Error, Node, Rect, Result, Role, Snapshot, Unseen};

use crate::cover::{Cover, uncovered};
use crate::ids::Ids;
use crate::lists::{self, LeftOut};
use crate::{labels, paint};

/// The largest dump that is read.
pub const MAX_BYTES: usize = 16 << 20;

/// One element as the platform reports it, before labels are normalised and bounds are clipped.
#[derive(Clone, Debug, Default)]
pub struct Element {
    /// What the platform says of it. `unseen` is `Hidden` where the platform calls it invisible.
    pub node: Node,
    /// The platform's own attributes.
    pub attributes: Vec<(String, String)>,
}

impl Element {
    /// An element with nothing but its attributes.
    pub fn new(depth: u32, attributes: Vec<(String, String)>) -> Self {
        Element { node: Node { depth, ..Node::default() }, attributes }
    }

    /// An attribute, if the platform gave it.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// An attribute, or the empty string.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// A true-or-false attribute, if the platform gave it.
    pub fn flag(&self, name: &str) -> Option<bool> {
        let value = self.get(name).filter(|value| !value.is_empty())?;
        Some(value == "1" || value.eq_ignore_ascii_case("true"))
    }
}

/// One reading of a screen.
#[derive(Clone, Debug, Default)]
pub struct Screen {
    /// The package or bundle in front.
    pub app: String,
    /// The whole screen.
    pub viewport: Rect,
    /// Its elements, parents first.
    pub elements: Vec<Element>,
    /// What lies over them.
    pub covers: Vec<Cover>,
    /// What is missing from its areas that scroll.
    pub left_out: LeftOut,
}

impl Screen {
    /// The tree, with new ids. It is for a screen with no earlier reading, such as a saved dump.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_with(&mut Ids::default())
    }

    /// The tree, with ids that continue those of earlier readings. Its nodes are in the order of `elements`.
    pub(crate) fn snapshot_with(&self, ids: &mut Ids) -> Snapshot {
        let mut nodes: Vec<Node> = self.elements.iter().map(|element| element.node.clone()).collect();
        let bare = nodes.iter().map(|node| Node { depth: node.depth, ..Node::default() }).collect();
        let shape = Snapshot::new(self.viewport, bare);
        let labels = labels::normalize(&mut nodes, &shape);
        place_parts_of_rows(&mut nodes, &shape);
        lists::mark(&mut nodes, &shape, self.left_out);
        self.clip(&mut nodes, &shape);
        mark_unusable(&mut nodes, &shape);
        paint::mark(&mut nodes);
        ids.assign(&mut nodes, &shape);
        for (label, control) in labels {
            nodes[label].label_for = Some(nodes[control].id);
        }
        let mut snapshot = Snapshot::new(self.viewport, nodes);
        snapshot.url.clone_from(&self.app);
        snapshot
    }

    /// Cuts bounds to the scrolling ancestors and the screen, and says what is out of sight and why.
    /// Other ancestors do not clip: layouts often let children spill over.
    fn clip(&self, nodes: &mut [Node], shape: &Snapshot) {
        // For each node: the area that its children show through, and whether scrolling can move them into it.
        let mut windows: Vec<(Option<Rect>, bool)> = Vec::with_capacity(nodes.len());
        for (at, node) in nodes.iter_mut().enumerate() {
            let (window, scrolls) = shape.parent(at).map_or((Some(self.viewport), false), |parent| windows[parent]);
            let mut shown = window;
            if let Some(bounds) = node.bounds {
                shown = window.and_then(|window| window.intersection(&bounds));
                node.bounds = shown.or(node.bounds);
                let hidden_by = shown.and_then(|shown| self.cover_of(shown, |cover| cover.opaque));
                let blocked_by = shown.and_then(|shown| self.cover_of(shown, |_| true));
                if node.role == Role::Keyboard {
                    // The keyboard's own node is not hidden by the keyboard's cover.
                } else if bounds.is_empty() {
                    node.unseen = Some(Unseen::Clipped);
                } else if scrolls && (shown.is_none() || hidden_by.is_some()) {
                    // Platforms call these invisible too, but scrolling would bring them out.
                    (node.unseen, node.scrolled_out) = (None, true);
                } else if shown.is_none() {
                    node.unseen.get_or_insert(Unseen::OffScreen);
                } else if let Some(cover) = hidden_by {
                    node.unseen = Some(Unseen::Behind(cover.name.to_owned()));
                } else if !scrolls {
                    node.covered_by = blocked_by.map(|cover| cover.name.to_owned());
                }
            }
            windows.push(if node.scrollable { (shown, node.unseen.is_none()) } else { (window, scrolls) });
        }
        // A container may be called invisible, or have no size, while what it holds is seen.
        for at in (0..nodes.len()).rev() {
            if let Some(parent) = shape.parent(at).filter(|_| nodes[at].unseen.is_none())
                && nodes[parent].unseen.take().is_some()
            {
                nodes[parent].scrolled_out = nodes[at].scrolled_out;
            }
        }
    }

    /// If the covers that `counts` accepts hide all of `area`, the one over its centre.
    pub(crate) fn cover_of(&self, area: Rect, counts: impl Fn(&Cover) -> bool) -> Option<&Cover> {
        let covers = || self.covers.iter().filter(|cover| counts(cover));
        let over = covers().find(|cover| cover.area.contains(area.center()))?;
        uncovered(area, covers().map(|cover| cover.area)).is_none().then_some(over)
    }
}

/// iOS does not lay out a row that is scrolled out, and reports its parts at the top of the list. This moves them back.
fn place_parts_of_rows(nodes: &mut [Node], shape: &Snapshot) {
    for row in 0..nodes.len() {
        let is_hidden_row = nodes[row].role == Role::ListItem && nodes[row].unseen.is_some();
        let Some(area) = nodes[row].bounds.filter(|_| is_hidden_row) else { continue };
        for part in &mut nodes[shape.descendants(row)] {
            let is_astray = part.bounds.is_some_and(|own| !own.is_empty() && own.intersection(&area).is_none());
            if is_astray && part.unseen.is_some() {
                part.bounds = Some(area);
            }
        }
    }
}

/// Passes `disabled` down to the parts of a control, and makes all that lies outside the topmost modal dialog inert.
fn mark_unusable(nodes: &mut [Node], shape: &Snapshot) {
    for at in 0..nodes.len() {
        // A disabled container does not disable a control in it, on either platform.
        if !nodes[at].is_control() && shape.parent(at).is_some_and(|parent| nodes[parent].disabled) {
            nodes[at].disabled = true;
        }
    }
    let Some(dialog) = nodes.iter().rposition(|node| node.modal && node.is_on_screen()) else { return };
    let around: Vec<usize> = shape.ancestors(dialog).collect();
    for (at, node) in nodes.iter_mut().enumerate() {
        let inside = (dialog..shape.descendants(dialog).end).contains(&at);
        // A toast or the keyboard is drawn above the dialog.
        node.inert = !(inside || around.contains(&at) || matches!(node.role, Role::Keyboard | Role::Alert));
    }
}

/// What a masked field shows for `text`. Platforms show the last typed character for a moment.
pub fn bullets(text: &str) -> String {
    "•".repeat(text.chars().count())
}

/// The error for a dump that cannot be read to its end.
pub fn malformed(cause: impl std::fmt::Display) -> Error {
    let cause = uiproof_core::text::printable(&uiproof_core::text::shorten(&cause.to_string(), 300));
    Error::new(Code::PartialSnapshot, format!("the screen's dump is cut off or malformed: {cause}"))
        .hint("take the dump again")
}

/// The text of a dump, unless it is larger than [`MAX_BYTES`]. PowerShell saves a redirected one as UTF-16.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if bytes.len() <= MAX_BYTES {
        return Ok(encoding_rs::UTF_8.decode(bytes).0);
    }
    Err(Error::new(Code::LimitExceeded, format!("the screen's dump is larger than {} MiB", MAX_BYTES >> 20))
        .hint("test a screen with fewer elements"))
}
