//! Reading an app's tree through xa11y.

use std::collections::HashMap;

use uiproof_core::{Checked, Code, Error, Node, NodeId, Rect, Result, Role, Snapshot, Unseen};
use xa11y::{Element, Toggled};

use super::system::translate;
use crate::{MAX_DEPTH, MAX_NODES};

/// The app, and the elements behind its latest snapshot.
#[derive(Default)]
pub(super) struct Tree {
    pub app: Option<xa11y::App>,
    pub elements: HashMap<NodeId, Element>,
    /// xa11y gives an element no lasting identity, so it is known by its parent, role, id and position among similar siblings.
    ids: HashMap<(NodeId, Role, String, usize), NodeId>,
    last_id: NodeId,
}

fn rect(area: xa11y::Rect) -> Rect {
    Rect::new(area.x.into(), area.y.into(), area.width.into(), area.height.into())
}

impl Tree {
    /// Forgets an app that has ended. Its ids are not used again.
    pub fn restart(&mut self) {
        *self = Tree { last_id: self.last_id, ..Tree::default() };
    }

    pub fn read(&mut self) -> Result<Snapshot> {
        let app = self.app.as_ref().ok_or_else(|| Error::new(Code::AppUnavailable, "the app is not running"))?;
        let (name, windows) = (app.name.clone(), app.children().map_err(translate)?);
        let mut nodes = Vec::new();
        self.elements.clear();
        self.add(windows, &Node::default(), None, &mut nodes);
        // A dialog may be listed inside the window that it blocks.
        if let Some(dialog) = nodes.iter().rposition(|node| node.modal && node.unseen.is_none()) {
            let end =
                (dialog + 1..nodes.len()).find(|at| nodes[*at].depth <= nodes[dialog].depth).unwrap_or(nodes.len());
            for (at, node) in nodes.iter_mut().enumerate() {
                node.inert = !(dialog..end).contains(&at);
            }
        }
        let windows =
            || nodes.iter().filter(|node| matches!(node.role, Role::Window | Role::Dialog) && node.is_present());
        let front = windows().find(|node| self.elements[&node.id].states.active).or(windows().next());
        let (title, viewport) =
            front.map(|node| (node.name.clone(), node.bounds.unwrap_or_default())).unwrap_or_default();
        let mut snapshot = Snapshot::new(viewport, nodes);
        (snapshot.url, snapshot.title) = (name, title);
        Ok(snapshot)
    }

    fn add(&mut self, siblings: Vec<Element>, parent: &Node, window: Option<Rect>, nodes: &mut Vec<Node>) {
        let mut counts: HashMap<(Role, String), usize> = HashMap::new();
        for element in siblings {
            let mut node = node(&element, parent, window);
            let place = counts.entry((node.role, node.test_id.clone())).and_modify(|count| *count += 1).or_default();
            node.id = *self.ids.entry((parent.id, node.role, node.test_id.clone(), *place)).or_insert_with(|| {
                self.last_id += 1;
                self.last_id
            });
            let children = if nodes.len() < MAX_NODES && node.depth < MAX_DEPTH {
                element.children().map_err(|error| error.to_string())
            } else {
                Err(format!("past the limit of {MAX_NODES} elements or {MAX_DEPTH} levels"))
            };
            node.unread = children.as_ref().err().cloned();
            if children.as_ref().is_ok_and(Vec::is_empty)
                && node.value.is_none()
                && node.text.is_empty()
                && node.role != Role::Image
            {
                node.text.clone_from(&node.name);
            }
            self.elements.insert(node.id, element);
            nodes.push(node.clone());
            let window =
                if matches!(node.role, Role::Window | Role::Dialog | Role::Menu) { node.bounds } else { window };
            self.add(children.unwrap_or_default(), &node, window, nodes);
        }
    }
}

fn node(element: &Element, parent: &Node, window: Option<Rect>) -> Node {
    let (states, role, bounds) = (&element.states, role(element.role), element.bounds.map(rect));
    let is_secure = |key| element.raw.get(key).and_then(|raw| raw.as_str()) == Some("AXSecureTextField");
    let masked = is_secure("ax_role") || is_secure("ax_subrole");
    let (name, value) = (element.name.clone().unwrap_or_default(), element.value.clone());
    // Both systems call an element that is scrolled away not visible; only its position tells it from a hidden one.
    let beyond = bounds.zip(window).is_some_and(|(own, window)| !own.is_empty() && own.intersection(&window).is_none());
    let scrolled_out = beyond && parent.unseen.is_none() && role != Role::Menu;
    let is_window = matches!(role, Role::Window | Role::Dialog);
    let mut node = Node {
        depth: parent.depth + 1,
        role,
        test_id: element.stable_id.clone().unwrap_or_default(),
        bounds,
        unseen: (parent.unseen.is_some() || !(states.visible || scrolled_out)).then_some(Unseen::Hidden),
        scrolled_out,
        disabled: !states.enabled || (parent.disabled && !is_window),
        editable: states.editable,
        masked,
        focused: states.focused,
        selected: states.selected,
        modal: states.modal && is_window,
        checked: states.checked.map(|state| match state {
            Toggled::On => Checked::On,
            Toggled::Off => Checked::Off,
            Toggled::Mixed => Checked::Mixed,
        }),
        expanded: states.expanded,
        ..Node::default()
    };
    match role {
        Role::Text => node.text = value.filter(|value| !value.is_empty()).unwrap_or(name),
        _ if masked => (node.name, node.value) = (name, value.map(|value| "•".repeat(value.chars().count()))),
        Role::Textbox | Role::Combobox | Role::Slider | Role::SpinButton | Role::ProgressBar => {
            (node.name, node.value) = (name, value.or(element.numeric_value.map(|amount| amount.to_string())));
        }
        _ => node.name = name,
    }
    node
}

/// Where the names differ; the rest are the same in both vocabularies.
fn role(role: xa11y::Role) -> Role {
    use xa11y::Role as Theirs;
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
