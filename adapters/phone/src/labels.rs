//! Moving labels onto the controls that they name, so that every toolkit's tree has the roles and names that the web would give it.

use uiproof_core::text::tidy;
use uiproof_core::{Node, Role, Snapshot};

/// A control with more descendants than this is a container that happens to take clicks.
const MAX_NODES_IN_A_CONTROL: usize = 40;

/// Rewrites roles, names and texts. Gives the positions of each label and the control that it names.
pub(crate) fn normalize(nodes: &mut [Node], shape: &Snapshot) -> Vec<(usize, usize)> {
    drop_repeats(nodes, shape);
    let mut labels = Vec::new();
    for at in 0..nodes.len() {
        let in_list = shape.parent(at).is_some_and(|parent| nodes[parent].role == Role::List);
        if nodes[at].role == Role::Generic && in_list {
            nodes[at].role = Role::ListItem;
        }
        if nodes[at].editable {
            labels.extend(name_field(nodes, shape, at).map(|label| (label, at)));
        } else if nodes[at].is_control() {
            name_control(nodes, shape, at);
        } else if nodes[at].role == Role::AlertDialog {
            name_alert(nodes, shape, at);
        }
    }
    labels
}

/// A node's own name, or else its text.
fn own_label(node: &Node) -> &str {
    if node.name.trim().is_empty() { &node.text } else { &node.name }
}

/// React Native on iOS gives each wrapper the labels of all that it holds, and wraps each text in its own copy.
fn drop_repeats(nodes: &mut [Node], shape: &Snapshot) {
    let own: Vec<String> = nodes.iter().map(|node| tidy(own_label(node))).collect();
    // For each node: its own label, or else its children's labels joined.
    let mut combined = own.clone();
    for at in (0..nodes.len()).rev() {
        let inner = shape.children(at).map(|child| combined[child].as_str()).filter(|label| !label.is_empty());
        let inner = inner.collect::<Vec<_>>().join(" ");
        if own[at].is_empty() {
            combined[at] = inner;
        } else if inner == own[at] && !nodes[at].is_control() {
            match nodes[at].role {
                Role::Generic => clear_label(&mut nodes[at]),
                Role::Text | Role::Heading => {
                    for copy in shape.descendants(at) {
                        if matches!(nodes[copy].role, Role::Text | Role::Heading) && !nodes[copy].is_control() {
                            nodes[copy].role = Role::Generic;
                            clear_label(&mut nodes[copy]);
                        }
                    }
                }
                _ => {}
            }
        }
    }
    // Flutter, and React Native on iOS, report plain text as the label of a bare view.
    for (at, node) in nodes.iter_mut().enumerate() {
        if node.role == Role::Generic && !node.is_control() && node.text.is_empty() && !node.name.is_empty() {
            if shape.descendants(at).is_empty() {
                (node.role, node.text) = (Role::Text, std::mem::take(&mut node.name));
            } else {
                node.role = Role::Group;
            }
        }
    }
}

fn clear_label(node: &mut Node) {
    node.name.clear();
    node.text.clear();
}

/// The descendants of a control that are not, and are not inside, another control.
fn own_parts(nodes: &[Node], shape: &Snapshot, at: usize) -> Vec<usize> {
    let (mut parts, mut next) = (Vec::new(), at + 1);
    while next < shape.descendants(at).end {
        if nodes[next].is_control() {
            next = shape.descendants(next).end;
        } else {
            parts.push(next);
            next += 1;
        }
    }
    parts
}

fn joined(nodes: &[Node], parts: &[usize]) -> String {
    let mut pieces: Vec<String> = parts.iter().map(|part| tidy(own_label(&nodes[*part]))).collect();
    pieces.retain(|piece| !piece.is_empty());
    pieces.dedup();
    pieces.join(" ")
}

fn name_control(nodes: &mut [Node], shape: &Snapshot, at: usize) {
    let inside = shape.descendants(at);
    if inside.len() > MAX_NODES_IN_A_CONTROL {
        return;
    }
    // Compose states a control's role in an unlabelled child that takes no clicks.
    let is_marker = |child: &usize| {
        let node = &nodes[*child];
        node.is_control() && !node.clickable && !node.editable && node.checked.is_none() && own_label(node).is_empty()
    };
    if nodes[at].role == Role::Generic
        && let Some(marker) = shape.children(at).filter(|child| shape.descendants(*child).is_empty()).find(is_marker)
    {
        nodes[at].role = std::mem::take(&mut nodes[marker].role);
    }
    let parts = own_parts(nodes, shape, at);
    if nodes[at].name.trim().is_empty() {
        nodes[at].name = if nodes[at].text.trim().is_empty() { joined(nodes, &parts) } else { nodes[at].text.clone() };
    }
    // In a settings row the label is beside the switch, which has none of its own.
    if nodes[at].name.is_empty() && nodes[at].checked.is_some() {
        let rows =
            shape.ancestors(at).take(3).take_while(|row| shape.descendants(*row).len() <= MAX_NODES_IN_A_CONTROL);
        // A row of a list may hold other controls too, as long as this is its only switch.
        let rows = rows.filter(|row| {
            let inside = || nodes[shape.descendants(*row)].iter();
            let is_only_switch = inside().filter(|other| other.checked.is_some()).count() == 1;
            inside().filter(|other| other.is_control()).count() == 1
                || (nodes[*row].role == Role::ListItem && is_only_switch)
        });
        let texts = rows.flat_map(|row| shape.descendants(row)).map(|part| tidy(&nodes[part].text));
        nodes[at].name = texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
    }
    let holds_controls = parts.len() < inside.len();
    if nodes[at].role == Role::Generic && nodes[at].checked.is_some() {
        nodes[at].role = Role::Checkbox;
    } else if matches!(nodes[at].role, Role::Generic | Role::Text | Role::Image) && !holds_controls {
        nodes[at].role = Role::Button;
    }
}

/// Names a field by its hint, or by the text that is drawn in it: a child in Compose, a sibling in React Native.
fn name_field(nodes: &mut [Node], shape: &Snapshot, at: usize) -> Option<usize> {
    if nodes[at].name.trim().is_empty() {
        nodes[at].name = nodes[at].placeholder.clone();
    }
    if !nodes[at].name.trim().is_empty() {
        return None;
    }
    let field = nodes[at].bounds?;
    let nearby = shape.ancestors(at).take(2).map(|outer| shape.descendants(outer));
    let nearby = nearby.filter(|around| around.len() <= MAX_NODES_IN_A_CONTROL).flatten();
    let label = own_parts(nodes, shape, at).into_iter().chain(nearby).find(|other| {
        let node = &nodes[*other];
        let lies_in = node.bounds.is_some_and(|bounds| field.contains(bounds.center()));
        node.role == Role::Text && !node.is_control() && lies_in && !node.text.trim().is_empty()
    })?;
    nodes[at].name = nodes[label].text.clone();
    Some(label)
}

/// Makes the first text of an alert dialog its name, and gives that text the role `alert`.
fn name_alert(nodes: &mut [Node], shape: &Snapshot, at: usize) {
    let has_text =
        |inner: &usize| matches!(nodes[*inner].role, Role::Text | Role::Heading) && !nodes[*inner].text.is_empty();
    if let Some(title) = own_parts(nodes, shape, at).into_iter().find(has_text) {
        nodes[title].role = Role::Alert;
        if nodes[at].name.is_empty() {
            nodes[at].name = nodes[title].text.clone();
        }
    }
}
