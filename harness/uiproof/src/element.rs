//! What a screen held at one moment.

use std::fmt;
use std::sync::Arc;

use uiproof_core::{self as core, Filter, State};

use crate::per_platform::{Frame, PerPlatform};
use crate::{Locate, Locator, Role};

/// A settled screen. It prints as a tree, one element a line; `Debug` hides secrets.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) tree: Arc<core::Snapshot>,
    pub(crate) frame: Frame,
}

impl Snapshot {
    /// The page's address, or the foreground activity, bundle or program.
    pub fn url(&self) -> &str {
        &self.tree.url
    }

    /// The page's or window's title.
    pub fn title(&self) -> &str {
        &self.tree.title
    }

    /// The viewport's width and height, in logical units.
    pub fn size(&self) -> (f64, f64) {
        (self.tree.viewport.width, self.tree.viewport.height)
    }

    /// The elements that a person could see, in reading order, without bare containers.
    pub fn elements(&self) -> Vec<Element> {
        let all = 0..self.tree.nodes().len();
        all.filter(|at| self.tree[*at].is_present() && self.tree.is_meaningful(*at))
            .map(|at| self.element(at))
            .collect()
    }

    pub(crate) fn element(&self, at: usize) -> Element {
        Element { snapshot: self.clone(), at }
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tree.render())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&uiproof_host::redact(&self.to_string()))
    }
}

/// An element's box, in logical units from the top left of the viewport.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// Its left edge.
    pub x: f64,
    /// Its top edge.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
}

/// One element, as it was when it was read. It serves as a target only until the session's next action.
#[derive(Clone)]
pub struct Element {
    snapshot: Snapshot,
    at: usize,
}

impl Element {
    fn node(&self) -> &core::Node {
        &self.snapshot.tree[self.at]
    }

    /// What kind of thing it is.
    pub fn role(&self) -> Role {
        self.node().role
    }

    /// Its accessible name, or else its words.
    pub fn name(&self) -> String {
        self.snapshot.tree.label(self.at)
    }

    /// The words that a person sees in it.
    pub fn text(&self) -> String {
        self.snapshot.tree.text(self.at)
    }

    /// What it holds, if it is a field, a list or a slider.
    pub fn value(&self) -> Option<&str> {
        self.node().value.as_deref()
    }

    /// Where it is, if the platform says.
    pub fn bounds(&self) -> Option<Bounds> {
        self.node().bounds.map(|core::Rect { x, y, width, height }| Bounds { x, y, width, height })
    }

    /// Whether it takes input.
    pub fn is_enabled(&self) -> bool {
        !self.node().disabled
    }

    /// Whether it is checked. `None` for what cannot be checked, and for a mixed state.
    pub fn is_checked(&self) -> Option<bool> {
        State::Checked.of(self.node())
    }

    /// Whether it is the chosen tab, option or row.
    pub fn is_selected(&self) -> bool {
        self.node().selected
    }

    /// Whether it has the keyboard focus.
    pub fn is_focused(&self) -> bool {
        self.node().focused
    }
}

impl Locate for Element {
    fn locator(&self) -> Locator {
        Locator {
            inner: PerPlatform::of_frame(Filter::Node(self.node().id).into(), self.snapshot.frame),
            waive: Vec::new(),
            position: None,
        }
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&uiproof_host::redact(&self.snapshot.tree.line(self.at)))
    }
}
