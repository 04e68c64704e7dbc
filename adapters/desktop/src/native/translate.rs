//! Turning xa11y's elements into our tree. It makes no call to the system, so it is tested on every one.

use std::collections::HashMap;

use uiproof_core::{Checked, Node, NodeId, Rect, Role, Snapshot, Unseen};
use uiproof_support::words;
use xa11y_core::{ElementData, Toggled};

/// Windows counts a border that is not drawn among a window's bounds. It is no wider than this, in pixels.
const MAX_UNDRAWN_BORDER: f64 = 32.0;

/// An element as it was read. They are listed parents first.
pub(crate) struct Item {
    /// How many ancestors it has, not counting the app.
    pub depth: u32,
    pub data: ElementData,
    /// Why its children are missing, if they are.
    pub unread: Option<String>,
}

/// A field that UI Automation marks as a password. xa11y does not pass that mark on, so these are looked up apart.
#[derive(Default)]
pub(crate) struct PasswordField {
    pub name: String,
    pub automation_id: String,
    pub bounds: Option<Rect>,
}

/// xa11y gives an element no lasting identity, so it is known by its parent, role, id and position among similar siblings.
#[derive(Default)]
pub(crate) struct Ids {
    known: HashMap<(NodeId, Role, String, usize), NodeId>,
    last: NodeId,
}

impl Ids {
    /// Forgets an app that has ended. Its ids are not used again.
    pub fn forget(&mut self) {
        self.known.clear();
    }
}

/// What an element takes from its ancestors.
#[derive(Default)]
struct Parent {
    node: Node,
    /// The area outside which its content is scrolled out of view.
    view: Option<Rect>,
    /// How many children of each role and id it has had so far.
    counts: HashMap<(Role, String), usize>,
}

/// The tree of the app called `app`. It has a node for each item, in the same order.
pub(crate) fn snapshot(app: &str, items: &[Item], passwords: &[PasswordField], ids: &mut Ids) -> Snapshot {
    let masked = masked(items, passwords);
    let (mut nodes, mut parents) = (Vec::new(), vec![Parent::default()]);
    for (at, Item { depth, data, unread }) in items.iter().enumerate() {
        parents.truncate(*depth as usize + 1);
        let parent = &mut parents[*depth as usize];
        let mut node = Node { depth: *depth, unread: unread.clone(), ..node(data, parent, masked.contains(&at)) };
        let is_leaf = unread.is_none() && items.get(at + 1).is_none_or(|next| next.depth <= *depth);
        // The name of a field is its label, which the field does not draw.
        if is_leaf && node.value.is_none() && node.text.is_empty() && !matches!(node.role, Role::Image | Role::Textbox)
        {
            node.text.clone_from(&node.name);
        }
        words::mark(&mut node);
        let own = data.stable_id.clone().unwrap_or_default();
        let place = parent.counts.entry((node.role, own.clone())).and_modify(|count| *count += 1).or_default();
        node.id = *ids.known.entry((parent.node.id, node.role, own, *place)).or_insert_with(|| {
            ids.last += 1;
            ids.last
        });
        let view = view_inside(data, &node, parent.view);
        parents.push(Parent { node: node.clone(), view, ..Parent::default() });
        nodes.push(node);
    }
    // A dialog may be listed inside the window that it blocks.
    if let Some(dialog) = nodes.iter().rposition(|node| node.modal && node.unseen.is_none()) {
        let end = (dialog + 1..nodes.len()).find(|at| nodes[*at].depth <= nodes[dialog].depth).unwrap_or(nodes.len());
        for (at, node) in nodes.iter_mut().enumerate() {
            node.inert = !(dialog..end).contains(&at);
        }
    }
    let windows = || nodes.iter().zip(items).filter(|(node, _)| is_window(node.role) && node.is_present());
    let front = windows().find(|(_, item)| item.data.states.active).or(windows().next());
    let (title, viewport) =
        front.map(|(node, _)| (node.name.clone(), node.bounds.unwrap_or_default())).unwrap_or_default();
    let mut snapshot = Snapshot::new(viewport, nodes);
    (snapshot.url, snapshot.title) = (app.to_owned(), title);
    snapshot
}

/// The innermost window that a node is in.
pub(crate) fn window_around(tree: &Snapshot, at: usize) -> Option<usize> {
    tree.ancestors(at).find(|up| is_window(tree[*up].role))
}

/// Which of the areas that the system gives for an app's windows is that of the window which the tree puts at `bounds`.
/// `None` unless it is exactly one.
pub(crate) fn same_window(bounds: Rect, areas: &[Rect]) -> Option<usize> {
    let apart = |area: &Rect| {
        let sides =
            [area.x - bounds.x, area.y - bounds.y, area.right() - bounds.right(), area.bottom() - bounds.bottom()];
        sides.into_iter().map(f64::abs).fold(0.0, f64::max)
    };
    let least = areas.iter().map(apart).fold(MAX_UNDRAWN_BORDER, f64::min);
    let mut nearest = (0..areas.len()).filter(|at| apart(&areas[*at]) == least);
    nearest.next().filter(|_| nearest.next().is_none())
}

/// One of the system's own texts about an element, or nothing.
fn raw<'a>(data: &'a ElementData, key: &str) -> &'a str {
    data.raw.get(key).and_then(|raw| raw.as_str()).unwrap_or_default()
}

fn is_from_windows(data: &ElementData) -> bool {
    data.raw.contains_key("control_type_id")
}

fn is_window(role: Role) -> bool {
    matches!(role, Role::Window | Role::Dialog)
}

/// Whether an element of this role may be drawn outside the area of its ancestors.
fn is_unclipped(role: Role) -> bool {
    is_window(role) || role == Role::Menu
}

fn bounds(data: &ElementData) -> Option<Rect> {
    data.bounds.map(|area| Rect::new(area.x.into(), area.y.into(), area.width.into(), area.height.into()))
}

/// The positions of the items that hide what is typed.
fn masked(items: &[Item], passwords: &[PasswordField]) -> Vec<usize> {
    let fields = || (0..items.len()).filter(|at| role(items[*at].data.role) == Role::Textbox);
    let is_secure =
        |at: &usize| ["ax_role", "ax_subrole"].iter().any(|key| raw(&items[*at].data, key) == "AXSecureTextField");
    let mut masked: Vec<usize> = fields().filter(is_secure).collect();
    for password in passwords {
        let is_alike = |data: &ElementData| {
            raw(data, "uia_name") == password.name && raw(data, "automation_id") == password.automation_id
        };
        let alike = || fields().filter(|at| is_alike(&items[*at].data));
        // If it has moved since the items were read, any of those may be it.
        let is_there = |at: &usize| bounds(&items[*at].data) == password.bounds;
        let has_moved = !alike().any(|at| is_there(&at));
        masked.extend(alike().filter(|at| has_moved || is_there(at)));
    }
    masked
}

/// The area in which an element's children can be seen, given that in which it can itself.
fn view_inside(data: &ElementData, node: &Node, outer: Option<Rect>) -> Option<Rect> {
    // Windows does not say which containers scroll.
    let may_scroll = raw(data, "ax_role") == "AXScrollArea"
        || is_from_windows(data) && matches!(node.role, Role::List | Role::Table | Role::Group | Role::Document);
    match (node.bounds, outer) {
        _ if is_unclipped(node.role) => node.bounds,
        (Some(own), Some(outer)) if may_scroll => Some(own.intersection(&outer).unwrap_or_default()),
        _ => outer,
    }
}

/// Whether an element is hidden, and whether it is only scrolled out of view.
fn visibility(data: &ElementData, role: Role, parent: &Parent) -> (bool, bool) {
    let own = bounds(data).filter(|own| !own.is_empty());
    let is_beyond =
        own.zip(parent.view).is_some_and(|(own, view)| own.intersection(&view).is_none()) && !is_unclipped(role);
    if parent.node.unseen.is_some() || data.states.minimized == Some(true) {
        return (true, false);
    }
    if !is_from_windows(data) {
        return (!data.states.visible, data.states.visible && is_beyond);
    }
    // Windows calls both kinds off screen. Only the position tells them apart, and a list gives such a row none.
    let is_row = matches!(role, Role::ListItem | Role::TreeItem | Role::Row);
    let is_scrolled = is_beyond || own.is_none() && (is_row || parent.node.scrolled_out);
    let scrolled_out = !data.states.visible && is_scrolled && parent.node.expanded != Some(false);
    (!data.states.visible && !scrolled_out, scrolled_out)
}

fn node(data: &ElementData, parent: &Parent, masked: bool) -> Node {
    let (states, role) = (&data.states, role(data.role));
    let (name, value) = (data.name.clone().unwrap_or_default(), data.value.clone());
    let (is_hidden, scrolled_out) = visibility(data, role, parent);
    // macOS gives the whole area of what is partly scrolled out, and other things are drawn in the rest of it.
    let view = parent.view.filter(|_| !is_from_windows(data) && !is_unclipped(role));
    // macOS gives the state of a switch or a tab only as its value.
    let is_on = value.as_deref().map(|value| value == "1");
    let mut node = Node {
        role,
        // On Windows, xa11y's own id is the window handle of a control that has one, which is new at each start.
        test_id: raw(data, if is_from_windows(data) { "automation_id" } else { "ax_identifier" }).to_owned(),
        bounds: bounds(data).map(|own| view.and_then(|view| own.intersection(&view)).unwrap_or(own)),
        unseen: is_hidden.then_some(Unseen::Hidden),
        scrolled_out,
        disabled: !states.enabled || (parent.node.disabled && !is_window(role)),
        editable: states.editable,
        masked,
        focused: states.focused,
        selected: states.selected || raw(data, "ax_subrole") == "AXTabButton" && is_on == Some(true),
        modal: is_window(role)
            && (states.modal || raw(data, "ax_role") == "AXSheet" && parent.node.role == Role::Window),
        checked: match states.checked {
            Some(Toggled::On) => Some(Checked::On),
            Some(Toggled::Off) => Some(Checked::Off),
            Some(Toggled::Mixed) => Some(Checked::Mixed),
            None => is_on.filter(|_| role == Role::Switch).map(|is_on| if is_on { Checked::On } else { Checked::Off }),
        },
        expanded: states.expanded,
        ..Node::default()
    };
    match role {
        Role::Text => node.text = value.filter(|value| !value.is_empty()).unwrap_or(name),
        // A password field may give no value at all, whatever it holds.
        _ if masked => (node.name, node.value) = (name, value.map(|value| "•".repeat(value.chars().count()))),
        // On Windows, xa11y gives an empty field no value.
        Role::Textbox => (node.name, node.value) = (name, value.or(is_from_windows(data).then(String::new))),
        Role::Combobox | Role::Slider | Role::SpinButton | Role::ProgressBar => {
            (node.name, node.value) = (name, value.or(data.numeric_value.map(|amount| amount.to_string())));
        }
        _ => node.name = name,
    }
    node
}

/// Where the names differ; the rest are the same in both vocabularies.
fn role(role: xa11y_core::Role) -> Role {
    use xa11y_core::Role as Theirs;
    match role {
        Theirs::RadioButton => Role::Radio,
        Theirs::TextField | Theirs::TextArea => Role::Textbox,
        Theirs::StaticText => Role::Text,
        Theirs::TabGroup => Role::TabList,
        Theirs::TableRow => Role::Row,
        Theirs::TableCell => Role::Cell,
        Theirs::WebArea => Role::Document,
        other => uiproof_core::role_named(&other.to_snake_case().replace('_', "")).unwrap_or_default(),
    }
}

#[cfg(test)]
#[path = "translate_tests.rs"]
mod tests;
