//! What an open dialog or menu hides comes back when it closes, so it cannot be called absent.

use uiproof_core::{Code, Error, Locator, Node, Rect, Result, Role, Snapshot, Unseen};

/// How far a menu with no role of its own is taken to reach from the button that says it is open.
const MENU_REACH: f64 = 400.0;

/// Whether a locator would have no more matches once all pop-ups were closed.
/// `seen` are its matches now. When a dialog holds them all, the screen behind that does not count.
pub(crate) fn hides_no_match(tree: &Snapshot, locator: &Locator, seen: &[usize]) -> Result<()> {
    let open: Vec<(usize, Rect)> =
        tree.nodes().iter().enumerate().filter_map(|(at, node)| Some((at, area(node, tree.viewport)?))).collect();
    let holds = |outer: usize, at: usize| outer == at || tree.descendants(outer).contains(&at);
    let is_dialog = |at: usize| tree[at].modal || matches!(tree[at].role, Role::Dialog | Role::AlertDialog);
    if !seen.is_empty()
        && open.iter().any(|(pop_up, _)| is_dialog(*pop_up) && seen.iter().all(|at| holds(*pop_up, *at)))
    {
        return Ok(());
    }
    let hider = |at: usize| {
        let hides = |(pop_up, area): &&(usize, Rect)| {
            !holds(*pop_up, at) && may_hide(tree[*pop_up].modal, area, &tree[at], tree.viewport)
        };
        tree[at].unseen.as_ref().and_then(|_| open.iter().rfind(hides)).map(|(pop_up, _)| *pop_up)
    };
    let hidden: Vec<(usize, usize)> = (0..tree.nodes().len()).filter_map(|at| Some((at, hider(at)?))).collect();
    let Some(first) = hidden.first() else { return Ok(()) };
    // What is hidden may be only the words that a row is found by, so the whole search is made again.
    let mut nodes = tree.nodes().to_vec();
    hidden.iter().for_each(|(at, _)| nodes[*at].unseen = None);
    let bare = Snapshot::new(tree.viewport, nodes);
    let drawn = |node: &Node| node.unseen.is_none();
    let now = tree.find_among(locator, &drawn)?;
    let Some(more) = bare.find_among(locator, &drawn)?.into_iter().find(|at| !now.contains(at)) else { return Ok(()) };
    let (_, pop_up) = hidden.iter().find(|(at, _)| holds(more, *at)).unwrap_or(first);
    let found = format!("{}, hidden in whole or part while {} is open", bare.describe(more), tree.describe(*pop_up));
    Err(Error::new(Code::DialogOpen, found).hint("answer or close that first"))
}

/// The area that an open pop-up may cover, if the node stands for one.
fn area(node: &Node, screen: Rect) -> Option<Rect> {
    let own = node.bounds.unwrap_or(screen);
    match node.role {
        _ if node.unseen.is_some() => None,
        _ if node.modal => Some(own),
        Role::Dialog | Role::AlertDialog | Role::Menu | Role::Listbox | Role::Tooltip => Some(own),
        Role::Button | Role::Combobox if node.expanded == Some(true) => {
            let more = 2.0 * MENU_REACH;
            Some(Rect::new(own.x - MENU_REACH, own.y - MENU_REACH, own.width + more, own.height + more))
        }
        _ => None,
    }
}

/// Whether a pop-up may be why a node is unseen. A modal one may also have locked the scrolling that leads to it.
fn may_hide(modal: bool, area: &Rect, node: &Node, screen: Rect) -> bool {
    match (&node.unseen, node.bounds) {
        (Some(Unseen::Behind(_)), own) => modal || own.is_none_or(|own| own.intersection(area).is_some()),
        (Some(Unseen::OffScreen | Unseen::Clipped), Some(own)) => {
            modal && own.width.min(own.height) > 1.0 && own.right() > screen.x && own.x < screen.right()
        }
        _ => false,
    }
}
