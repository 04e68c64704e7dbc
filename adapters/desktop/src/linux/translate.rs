//! Turning AT-SPI's elements into a snapshot, with the same roles and names whatever the toolkit.

use std::collections::HashMap;

use uiproof_core::{Checked, Fact, Items, Node, NodeId, Rect, Role, Snapshot, Unreported, Unseen};

use super::atspi::{State, Toolkit};
use super::reader::Ids;
use super::tree::AppTree;
use super::walk::Item;
use super::{paint, roles};

/// GTK 4 makes no more rows than this for a list, and does not say how many it stands for.
const GTK4_MAX_ROWS: usize = 200;

/// The snapshot of a tree, which learns the item behind each node.
pub(super) fn snapshot(app_tree: &mut AppTree, toolkit: Toolkit, ids: &Ids, screen: Rect) -> Snapshot {
    app_tree.by_object = app_tree.items.iter().enumerate().map(|(at, item)| (item.object.clone(), at)).collect();
    let mut builder = Builder { ids, app_tree, toolkit, nodes: Vec::new(), positions: HashMap::new() };
    for window in &app_tree.items[0].children {
        let inert = app_tree.window_of(*window).is_some_and(|top| app_tree.blocker(top).is_some());
        builder.add(*window, 0, Inherited { inert, ..Inherited::default() });
    }
    builder.link_labels();
    let mut snapshot = Snapshot::new(screen, builder.nodes);
    app_tree.positions = builder.positions;
    snapshot.url.clone_from(&app_tree.items[0].name);
    snapshot.title = app_tree.front().map(|top| name(&app_tree.items[top.at], toolkit)).unwrap_or_default();
    snapshot
}

#[derive(Clone, Copy, Default)]
struct Inherited {
    inert: bool,
    disabled: bool,
    in_combobox: bool,
}

struct Builder<'a> {
    ids: &'a Ids,
    app_tree: &'a AppTree,
    toolkit: Toolkit,
    nodes: Vec<Node>,
    positions: HashMap<NodeId, usize>,
}

impl Builder<'_> {
    /// Adds an element and all inside it. The walk has limited the depth.
    fn add(&mut self, at: usize, depth: u32, mut inherited: Inherited) {
        let items = &self.app_tree.items;
        let item = &items[at];
        inherited.disabled |= (item.no_actions || !item.states.enabled()) && item.unread.is_none();
        let node = Node { depth, inert: inherited.inert, disabled: inherited.disabled, ..self.node(at, inherited) };
        self.positions.insert(node.id, at);
        self.nodes.push(node);
        inherited.in_combobox |= item.role == Role::Combobox;
        // GTK 3 and Qt list a table's cells flat, so the rows that tell equal cells apart are made here.
        let (mut in_row, mut room, mut row) = (false, 0, None);
        for child in &item.children {
            let cell = &items[*child];
            let begins_row = match cell.row {
                Some(_) => std::mem::replace(&mut row, cell.row) != cell.row,
                None => room == 0 || cell.role == Role::RowHeader,
            };
            if (item.columns == 0 && cell.row.is_none()) || !matches!(cell.role, Role::Cell | Role::RowHeader) {
                (in_row, room) = (false, 0);
            } else if begins_row {
                self.add_row(*child, depth + 1, inherited);
                (in_row, room) = (true, item.columns);
            }
            room = room.saturating_sub(usize::from(in_row && cell.role == Role::Cell));
            self.add(*child, depth + 1 + u32::from(in_row), inherited);
        }
    }

    fn add_row(&mut self, first: usize, depth: u32, inherited: Inherited) {
        let items = &self.app_tree.items;
        let table = &items[items[first].parent.unwrap_or_default()];
        // Its first columns may be hidden, or scrolled out of view.
        let siblings = &table.children[table.children.partition_point(|sibling| *sibling < first)..];
        let cells = siblings.iter().enumerate().take_while(|(place, at)| match items[first].row {
            Some(_) => items[**at].row == items[first].row,
            None => *place < table.columns,
        });
        let best = cells.map(|(_, at)| *at).min_by_key(|at| (items[*at].unseen.is_some(), items[*at].scrolled_out));
        let (best, id) = (best.unwrap_or(first), self.ids.of(&items[first], true));
        let cell = &items[best];
        self.positions.insert(id, best);
        self.nodes.push(Node {
            id,
            depth,
            role: Role::Row,
            bounds: cell.bounds.zip(table.bounds).map(|(cell, table)| Rect { x: table.x, width: table.width, ..cell }),
            unseen: cell.unseen.clone(),
            scrolled_out: cell.scrolled_out,
            selected: cell.states.has(State::Selected),
            inert: inherited.inert,
            disabled: inherited.disabled,
            ..Node::default()
        });
    }

    fn role(&self, at: usize, inherited: Inherited) -> Role {
        let item = &self.app_tree.items[at];
        let parent = &self.app_tree.items[item.parent.unwrap_or_default()];
        let is_modal = || self.app_tree.window_of(at).is_some_and(|top| self.app_tree.is_modal(top));
        match item.role {
            Role::Alert if item.depth == 1 => Role::AlertDialog,
            // Qt's docks, and dialogs that an app has put inside its window.
            Role::Window | Role::Dialog
                if item.depth > 1 && (item.role == Role::Window || self.toolkit == Toolkit::Qt) =>
            {
                if item.name.is_empty() { Role::Generic } else { Role::Group }
            }
            Role::Button if self.holds_its_button(item) => Role::Generic,
            // A file or colour chooser is only a part of its dialog.
            Role::Dialog if item.depth > 1 && item.role_number != roles::DIALOG => Role::Group,
            Role::Window | Role::Generic if item.depth == 1 && is_modal() => Role::Dialog,
            // A plain widget of Qt, and a file chooser of GTK 4, have no role even as windows.
            Role::Generic if item.depth == 1 && !item.in_popup => Role::Window,
            Role::MenuItem | Role::ListItem if inherited.in_combobox => Role::Option,
            Role::ListItem if parent.role == Role::Listbox => Role::Option,
            // In GTK 3 the entry that opens a menu is that menu.
            Role::Menu if self.toolkit == Toolkit::Gtk3 && matches!(parent.role, Role::MenuBar | Role::Menu) => {
                Role::MenuItem
            }
            Role::Generic if !name(item, self.toolkit).is_empty() => Role::Group,
            role => role,
        }
    }

    /// A menu button of GTK 4 is a button around another, which is the one that is pressed.
    fn holds_its_button(&self, item: &Item) -> bool {
        let first = item.children.first().map(|first| &self.app_tree.items[*first]);
        self.toolkit == Toolkit::Gtk4
            && item.role == Role::Button
            && first.is_some_and(|first| first.role == Role::Button)
    }

    fn text(&self, at: usize) -> String {
        let item = &self.app_tree.items[at];
        item.text.clone().filter(|text| !text.is_empty()).unwrap_or_else(|| name(item, self.toolkit))
    }

    fn node(&mut self, at: usize, inherited: Inherited) -> Node {
        let item = &self.app_tree.items[at];
        let (role, states) = (self.role(at, inherited), item.states);
        let mut node = Node {
            id: self.ids.of(item, false),
            role,
            name: name(item, self.toolkit),
            placeholder: item.placeholder.clone(),
            test_id: item.test_id.clone(),
            bounds: item.bounds.filter(|_| matches!(item.unseen, None | Some(Unseen::Behind(_)))),
            covered_by: item
                .bounds
                .and_then(|own| item.covers.iter().find(|(cover, _)| cover.contains(own.center())))
                .map(|(_, cover)| cover.clone()),
            items: item.items.or_else(|| {
                let is_cut_off =
                    self.toolkit == Toolkit::Gtk4 && roles::is_view(item.role) && item.children.len() >= GTK4_MAX_ROWS;
                (is_cut_off && item.name != "GtkListBox").then_some(Items {
                    present: item.children.len(),
                    total: None,
                    columns: false,
                })
            }),
            unseen: item.unseen.clone(),
            doubts: paint::doubts(item),
            scrolled_out: item.scrolled_out,
            editable: states.has(State::Editable) && !states.has(State::ReadOnly) && role != Role::Cell,
            masked: item.role_number == roles::PASSWORD,
            scrollable: item.scrolls,
            focused: states.has(State::Focused),
            selected: states.has(State::Selected),
            modal: item.depth == 1 && self.app_tree.window_of(at).is_some_and(|top| self.app_tree.is_modal(top)),
            checked: checked(item),
            expanded: states.has(State::Expandable).then(|| states.has(State::Expanded)),
            unread: item.unread.clone(),
            ..Node::default()
        };
        let inside = || self.app_tree.subtree(at).into_iter().skip(1).map(|inner| (inner, &self.app_tree.items[inner]));
        match role {
            Role::Text => (node.text, node.name) = (self.text(at), String::new()),
            Role::Textbox | Role::SpinButton if node.masked => {
                node.value = item.text.as_ref().map(|text| "•".repeat(text.chars().count()));
            }
            Role::Textbox | Role::SpinButton => node.value = item.text.clone().or(item.amount.map(number)),
            Role::Slider | Role::ProgressBar | Role::Meter => node.value = item.amount.map(number),
            Role::Combobox => {
                let field = inside().find(|(_, inner)| inner.role == Role::Textbox && inner.unseen.is_none());
                let chosen = item.chosen.as_ref().and_then(|chosen| self.app_tree.by_object.get(chosen));
                let label =
                    inside().find(|(_, inner)| inner.role == Role::Text && inner.unseen.is_none() && !inner.in_popup);
                node.value = field
                    .and_then(|(_, field)| field.text.clone())
                    .or(chosen.copied().or(label.map(|(label, _)| label)).map(|at| self.text(at)))
                    .or((self.toolkit == Toolkit::Qt).then(|| node.name.clone()));
                if self.toolkit != Toolkit::AccessKit && node.expanded != Some(true) {
                    let is_open = inside().any(|(_, inner)| inner.unseen.is_none() && inner.in_popup && !item.in_popup);
                    node.expanded = is_open.then_some(true).or(node.expanded);
                }
            }
            Role::Cell if item.text.is_some() => node.text = item.text.clone().unwrap_or_default(),
            // A tab list takes the name of its current tab in Qt, and would compete with it.
            Role::TabList if self.toolkit == Toolkit::Qt => node.name.clear(),
            // Qt 5 says that its current tab is focused, not selected.
            Role::Tab if self.toolkit == Toolkit::Qt => {
                node.selected |= std::mem::take(&mut node.focused);
                node.text.clone_from(&node.name);
            }
            // These draw their own name, unless a label inside them does.
            _ if (node.is_control() || draws_its_name(role))
                && !item.children.iter().any(|child| self.holds_label(*child, role)) =>
            {
                node.text.clone_from(&node.name);
            }
            _ => {}
        }
        if role == Role::MenuItem && !item.children.is_empty() && node.expanded.is_none() {
            node.expanded =
                Some(inside().any(|(_, inner)| inner.unseen.is_none() && inner.role != Role::Text && inner.in_popup));
        }
        // GTK 3 and Qt call a combo box by what it holds.
        let label = item.labelled_by.as_ref().and_then(|label| self.app_tree.by_object.get(label));
        if let Some(label) = label.filter(|_| node.name.is_empty() || node.value.as_ref() == Some(&node.name)) {
            node.name = self.text(*label);
        }
        if node.name.is_empty() {
            node.name.clone_from(&item.description);
        }
        let parent = &self.app_tree.items[item.parent.unwrap_or_default()];
        if self.holds_its_button(item) {
            (node.name, node.expanded) = (String::new(), None);
        } else if self.holds_its_button(parent) && role == Role::Button {
            let names = [std::mem::take(&mut node.name), name(parent, self.toolkit), parent.description.clone()];
            node.name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
            (node.expanded, node.checked) = (Some(parent.states.has(State::Expanded)), None);
        }
        node.unreported = unreported(item, &node, self.toolkit).filter(|_| !inherited.disabled);
        node
    }

    /// Whether a child draws its parent's label. A tab's page in GTK 3, and a menu's entries, do not.
    fn holds_label(&self, child: usize, parent: Role) -> bool {
        let is_label = |at: &usize| self.app_tree.items[*at].role == Role::Text && !self.text(*at).is_empty();
        (self.toolkit == Toolkit::Gtk4 || !matches!(parent, Role::Tab | Role::MenuItem))
            && self.app_tree.subtree(child).iter().any(is_label)
    }

    fn link_labels(&mut self) {
        let labelled = self.positions.iter().filter_map(|(id, at)| {
            Some((*self.app_tree.by_object.get(self.app_tree.items[*at].labelled_by.as_ref()?)?, *id))
        });
        let mut controls: HashMap<usize, NodeId> = HashMap::new();
        for (label, id) in labelled {
            controls.entry(label).and_modify(|first| *first = id.min(*first)).or_insert(id);
        }
        for node in self.nodes.iter_mut().filter(|node| node.role == Role::Text) {
            node.label_for = controls.get(&self.positions[&node.id]).copied();
        }
    }
}

/// What a toolkit is known to leave out of an element, or to get wrong.
fn unreported(item: &Item, node: &Node, toolkit: Toolkit) -> Option<Unreported> {
    use Role::*;
    let (fact, why) = match (toolkit, node.role) {
        (Toolkit::AccessKit, Button | Link | MenuItem | Radio | Tab) => {
            (Fact::Enabled, "AccessKit reports it as enabled even when it is not")
        }
        _ if item.omits_scrolled_out => (Fact::ScrolledOut, "Slint does not report what is scrolled out of view"),
        (Toolkit::AccessKit, Textbox) if node.value.is_none() => {
            (Fact::Value, "its toolkit does not report a field's text")
        }
        (Toolkit::Gtk4, Combobox) if node.value.is_none() => {
            (Fact::Value, "GTK 4 does not report what a GtkComboBox holds")
        }
        (Toolkit::Gtk4, _) if matches!(item.name.as_str(), "GtkTreeView" | "GtkIconView") => {
            (Fact::Rows, "GTK 4 does not report the cells of a GtkTreeView or GtkIconView")
        }
        _ => return None,
    };
    Some(Unreported { fact, why: why.into() })
}

fn draws_its_name(role: Role) -> bool {
    use Role::*;
    matches!(role, Heading | Cell | ColumnHeader | RowHeader | ListItem | Alert | Status | Tooltip)
}

fn checked(item: &Item) -> Option<Checked> {
    use Role::*;
    let on = item.states.has(State::Checked) || (item.role == Button && item.states.has(State::Pressed));
    let checkable = matches!(item.role, Checkbox | Radio | Switch | MenuItemCheckbox | MenuItemRadio)
        || item.role_number == roles::TOGGLE_BUTTON
        || item.states.has(State::Checkable);
    match on {
        _ if checkable && item.states.has(State::Indeterminate) => Some(Checked::Mixed),
        true => Some(Checked::On),
        false => checkable.then_some(Checked::Off),
    }
}

/// An amount without the noise of binary fractions.
fn number(amount: f64) -> String {
    format!("{amount:.9}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// An element's name, without what its toolkit adds.
pub(super) fn name(item: &Item, toolkit: Toolkit) -> String {
    let name = item.name.trim();
    match toolkit {
        Toolkit::Gtk4 => gtk4_name(name, item.role, item.role_number),
        Toolkit::Qt if item.role != Role::Text => name.split('\t').next().unwrap_or_default().into(),
        _ => name.into(),
    }
}

/// GTK 4 falls back on a widget's class, says a button's label twice, and leaves in the mark of its access key.
fn gtk4_name(name: &str, role: Role, number: u32) -> String {
    /// The role of a widget that has none of its own, whose class may be the app's.
    const FILLER: u32 = 20;
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric());
    let is_class = ["Gtk", "Adw"]
        .iter()
        .filter_map(|prefix| name.strip_prefix(prefix))
        .any(|rest| rest.starts_with(char::is_uppercase));
    let is_class =
        is_word && (is_class || (number == FILLER && name.chars().filter(char::is_ascii_uppercase).count() > 1));
    match role {
        Role::Text if name != "GtkLabel" => return name.into(),
        _ if is_class => return String::new(),
        Role::Tab if name == "Tab" => return String::new(),
        _ => {}
    }
    let halves = name.match_indices(' ').map(|(at, _)| (&name[..at], &name[at + 1..]));
    let mut repeated = halves.filter(|(first, second)| first == second || first.replacen('_', "", 1) == *second);
    match repeated.next() {
        Some((_, second)) if role != Role::Window => second.into(),
        _ if role == Role::Tab => name.replacen('_', "", 1),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gtk4_names_lose_only_what_gtk_added() {
        for (given, role, meant) in [
            ("7 7", Role::Button, "7"),
            ("Sign _in Sign in", Role::Button, "Sign in"),
            ("GtkToggleButton", Role::Button, ""),
            ("Gtkish", Role::Button, "Gtkish"),
            ("7 7", Role::Text, "7 7"),
            ("Page _2", Role::Tab, "Page 2"),
            ("a_b c", Role::Button, "a_b c"),
        ] {
            assert_eq!(gtk4_name(given, role, 0), meant);
        }
    }

    #[test]
    fn amounts_read_as_people_write_them() {
        assert_eq!([0.0, 50.0, 0.1 + 0.2, -2.5].map(number), ["0", "50", "0.3", "-2.5"]);
    }
}
