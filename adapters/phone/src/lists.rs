//! Which lists may have rows that are not in the tree. The engine then takes no absence in them for proven.

use uiproof_core::{Items, Node, Role, Snapshot};

/// The widest gap between two rows, in points. A list that ends within it of its area's edge may go on beyond it.
const ROW_GAP: f64 = 40.0;

/// What a platform leaves out of an area that scrolls.
#[derive(Clone, Copy, Debug, Default)]
pub enum LeftOut {
    /// All that is scrolled out, as on Android, which calls an area scrollable only while it has more.
    #[default]
    Offscreen,
    /// The rows that have not been made yet, as on iOS, which calls an area scrollable even if all of it fits.
    UnmadeCells,
}

/// Sets `items` on each area that may have more. The bounds must not be clipped yet.
pub(crate) fn mark(nodes: &mut [Node], shape: &Snapshot, left_out: LeftOut) {
    for at in 0..nodes.len() {
        let has_more = nodes[at].scrollable
            && match left_out {
                // A drop-down, a slider and a long field scroll too, through their own value.
                LeftOut::Offscreen => !nodes[at].editable && !matches!(nodes[at].role, Role::Combobox | Role::Slider),
                LeftOut::UnmadeCells if nodes[at].role == Role::List => overflows(nodes, shape, at),
                LeftOut::UnmadeCells => spills(nodes, shape, at),
            };
        if has_more {
            let present = shape.children(at).filter(|row| nodes[*row].role != Role::ScrollBar).count();
            nodes[at].items = Some(Items { present, total: None, columns: false });
        }
    }
}

/// Whether a list's cells reach past its start or up to its end, or its scroll bar says that it has been scrolled.
fn overflows(nodes: &[Node], shape: &Snapshot, list: usize) -> bool {
    let Some(area) = nodes[list].bounds else { return true };
    shape.children(list).map(|child| &nodes[child]).any(|child| match (child.role, child.bounds) {
        (Role::ScrollBar, _) => child.value.as_deref().is_some_and(|position| !position.starts_with('0')),
        (Role::ListItem, Some(cell)) => {
            let sideways = cell.x < area.x || cell.right() > area.right();
            sideways || cell.y < area.y || cell.bottom() > area.bottom() - ROW_GAP
        }
        _ => false,
    })
}

/// Whether a scroll view holds more than it shows. Nothing tells a plain one from React Native's or SwiftUI's lazy lists.
fn spills(nodes: &[Node], shape: &Snapshot, view: usize) -> bool {
    let Some(area) = nodes[view].bounds else { return true };
    let content = nodes[shape.descendants(view)].iter().filter(|node| node.role != Role::ScrollBar);
    content.filter_map(|node| node.bounds).filter(|own| !own.is_empty()).any(|own| {
        own.x < area.x - 1.0
            || own.y < area.y - 1.0
            || own.right() > area.right() + 1.0
            || own.bottom() > area.bottom() + 1.0
    })
}
