//! Which kind of widget an element is, which control a verb is meant for, and whether that control takes the verb.

use uiproof_core::{Code, Error, Gesture, Locator, Node, Rect, Result, Role, Snapshot, State, Target, Waiver};

use super::date_field::segments;
use crate::resolve;

/// The furthest that a drawn list lies from the label of the hidden one that it stands in for.
const LABEL_GAP: f64 = 240.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    TextField,
    /// A date or time in segments.
    DateField,
    /// A slider, or a spin button that takes no text.
    Slider,
    Toggle,
    /// A field or button that opens a list or menu.
    DropDown,
    /// A list whose options are inside it.
    List,
    /// An item of a tree, or a row of a grid that is one.
    TreeItem,
    /// Any other control.
    Button,
    /// No control: text or a container.
    Other,
}

impl Kind {
    pub fn of(tree: &Snapshot, at: usize) -> Kind {
        use Role::*;
        let node = &tree[at];
        match node.role {
            _ if segments(tree, at).len() > 1 => Kind::DateField,
            Slider => Kind::Slider,
            SpinButton if !node.editable => Kind::Slider,
            Combobox => Kind::DropDown,
            Listbox | RadioGroup | Menu | MenuBar | TabList | Tree | Grid | Table | List => Kind::List,
            TreeItem => Kind::TreeItem,
            Row | Cell if node.expanded.is_some() => Kind::TreeItem,
            _ if node.widget.has_pop_up => Kind::DropDown,
            Textbox | Searchbox | SpinButton => Kind::TextField,
            _ if node.editable => Kind::TextField,
            _ if node.checked.is_some() => Kind::Toggle,
            Generic | Text => Kind::Other,
            _ if node.is_control() => Kind::Button,
            _ => Kind::Other,
        }
    }

    /// Whether a strategy takes over when the adapter has no way to deliver the gesture.
    pub fn can_be_done_by_hand(self, gesture: &Gesture) -> bool {
        matches!(
            (self, gesture),
            (_, Gesture::Select(_)) | (Kind::Slider, Gesture::Fill { .. }) | (Kind::TreeItem, Gesture::Expand(_))
        )
    }
}

/// Whether an element is of a kind that the verb is made for.
fn suits(tree: &Snapshot, at: usize, gesture: &Gesture) -> bool {
    let (node, kind) = (&tree[at], || Kind::of(tree, at));
    match gesture {
        Gesture::Fill { .. } => node.editable || matches!(kind(), Kind::TextField | Kind::DateField | Kind::Slider),
        Gesture::Check(on) => {
            node.checked.is_some() && (*on || !matches!(node.role, Role::Radio | Role::MenuItemRadio))
        }
        Gesture::Expand(_) => node.expanded.is_some() || kind() == Kind::DropDown,
        Gesture::Select(_) => match kind() {
            Kind::DropDown | Kind::List => true,
            // A field that only shows the choice, or a button that says whether its list is open.
            Kind::TextField => !node.editable || node.expanded.is_some() || node.widget.follows_keys,
            Kind::Button | Kind::Toggle => node.expanded.is_some(),
            _ => false,
        },
        _ => true,
    }
}

/// The control that a verb on this element is meant for: the one that it labels, holds alone, or is the words of.
pub(super) fn control_for(tree: &Snapshot, found: usize, gesture: &Gesture) -> usize {
    if gesture.targets_element_itself() {
        return found;
    }
    let labelled = resolve::control_of(tree, found);
    // A row may be the label of a button in it.
    if let Some(at) = [labelled, found].into_iter().find(|at| suits(tree, *at, gesture)) {
        return at;
    }
    let at = found;
    let fits = |other: &usize| tree[*other].is_present() && suits(tree, *other, gesture);
    let is_owner = |up: &usize| !matches!(Kind::of(tree, *up), Kind::Other | Kind::List) || fits(up);
    let is_words = matches!(tree[at].role, Role::Generic | Role::Text | Role::Cell | Role::RowHeader);
    let owner = tree.ancestors(at).take(4).take_while(|up| Kind::of(tree, *up) != Kind::List).find(is_owner);
    let owner = owner.filter(|_| is_words);
    let only_one_in = |outer: usize| {
        let is_nested = |inner: usize| {
            let mut between = tree.ancestors(inner).take_while(|up| *up != outer);
            between.any(|up| tree[up].role == Role::TreeItem || fits(&up))
        };
        let mut inside = tree.descendants(outer).filter(fits).filter(|inner| !is_nested(*inner));
        inside.next().filter(|_| inside.next().is_none() && !tree[outer].incomplete)
    };
    let stand_in = || drawn_list_after(tree, at).filter(|_| matches!(gesture, Gesture::Select(_)));
    only_one_in(at).or(owner.filter(fits)).or_else(|| only_one_in(owner?)).or_else(stand_in).unwrap_or(labelled)
}

/// The drop-down that a locator finds, if its list is open. That list may cover it, or shut it off.
pub(super) fn open_drop_down(tree: &Snapshot, locator: &Locator, gesture: &Gesture) -> Option<usize> {
    let found =
        matches!(gesture, Gesture::Select(_) | Gesture::Expand(false)).then(|| resolve::one(tree, locator).ok());
    let at = control_for(tree, found??, gesture);
    let is_shut_off = tree[at].inert || tree[at].covered_by.is_some();
    (Kind::of(tree, at) == Kind::DropDown && tree[at].expanded == Some(true) && is_shut_off).then_some(at)
}

/// The drop-down that comes right after a label whose own control is hidden, if it has no other label.
fn drawn_list_after(tree: &Snapshot, label: usize) -> Option<usize> {
    let words = tree[label].bounds.filter(|_| !tree.partial && Kind::of(tree, label) == Kind::Other)?;
    let says_something =
        |at: &usize| tree[*at].is_present() && (tree[*at].is_control() || !tree[*at].text.trim().is_empty());
    let next = (tree.descendants(label).end..tree.nodes().len()).find(says_something)?;
    let is_labelled = (0..tree.nodes().len())
        .any(|other| tree[other].label_for == Some(tree[next].id) && !tree.descendants(next).contains(&other));
    let is_near =
        tree[next].bounds.is_some_and(|own| own.x - words.right() < LABEL_GAP && own.y - words.bottom() < own.height);
    (Kind::of(tree, next) == Kind::DropDown && is_near && !is_labelled).then_some(next)
}

/// A verb on the wrong kind of control is the contract's mistake, and no waiting helps.
pub(super) fn takes(tree: &Snapshot, at: usize, gesture: &Gesture) -> Result<()> {
    let (node, kind) = (&tree[at], Kind::of(tree, at));
    // Options may be drawn inside anything that is not a control of another kind.
    let may_hold_options = kind == Kind::Other && (node.clickable || !tree.descendants(at).is_empty());
    // Not every menu button says that it is one.
    let may_open_options = kind == Kind::Button && node.role == Role::Button;
    if suits(tree, at, gesture) || (matches!(gesture, Gesture::Select(_)) && (may_hold_options || may_open_options)) {
        return Ok(());
    }
    let hint = match kind {
        Kind::TextField | Kind::DateField | Kind::Slider => "use `fill`",
        Kind::Toggle if matches!(gesture, Gesture::Check(_)) => "`check` another one of its group",
        Kind::Toggle if matches!(node.role, Role::Radio | Role::MenuItemRadio) => "use `check`",
        Kind::Toggle => "use `check` or `uncheck`",
        Kind::DropDown | Kind::List => "use `select`",
        _ if node.expanded.is_some() => "use `expand`, `collapse` or `click`",
        Kind::TreeItem | Kind::Button => "use `click`",
        Kind::Other if node.role == Role::Cell => "open its editor first, as with `double-click`, and name that",
        Kind::Other => "name the control itself, or `click` this element",
    };
    let message = format!("`{}` does not work on {}", gesture.words().0, tree.describe(at));
    Err(Error::new(Code::InvalidArgs, message).hint(hint))
}

/// Whether the control already has the state that the gesture would give it.
pub(super) fn is_as_wanted(node: &Node, gesture: &Gesture) -> bool {
    match gesture {
        Gesture::Check(on) => State::Checked.of(node) == Some(*on),
        Gesture::Expand(open) => node.expanded.unwrap_or(false) == *open,
        _ => false,
    }
}

/// A read-only field is of the right kind, and may yet become writable.
pub(super) fn writable(target: Target<'_>, gesture: &Gesture) -> Result<()> {
    let is_read_only = matches!(gesture, Gesture::Fill { .. })
        && !target.node().editable
        && Kind::of(target.snapshot, target.at) == Kind::TextField;
    if is_read_only && target.waive != Some(Waiver::Enabled) {
        let found = format!("{}, which takes no text", target.snapshot.describe(target.at));
        return Err(Error::new(Code::TargetDisabled, found));
    }
    Ok(())
}

/// A position must lie within its element.
pub(super) fn has_position(target: Target<'_>, gesture: &Gesture) -> Result<()> {
    let (Some(position), Some(bounds)) = (gesture.and_position().1, target.node().bounds) else { return Ok(()) };
    if (Rect { x: 0.0, y: 0.0, ..bounds }).contains(position) {
        return Ok(());
    }
    let message = format!("{},{} lies outside {}", position.x, position.y, target.snapshot.describe(target.at));
    let hint = format!("it is {} by {}, and a position counts from its top left", bounds.width, bounds.height);
    Err(Error::new(Code::InvalidArgs, message).hint(hint))
}
