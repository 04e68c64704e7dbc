//! How a field that searches a list shows what has been chosen: as words that are drawn in it or beside it.

use uiproof_core::{Node, Rect, Role, Snapshot};

/// Whether a node is an empty field that may have its choice drawn near it.
pub(crate) fn is_searchable(node: &Node) -> bool {
    node.role == Role::Combobox && node.value.as_deref() == Some("")
}

/// What an empty field that searches a list has drawn in its place, in reading order.
pub(crate) fn drawn_choice(tree: &Snapshot, at: usize) -> Option<String> {
    /// A field no wider than this is only a caret after the choices.
    const CARET: f64 = 10.0;
    let node = &tree[at];
    let field = node.bounds.filter(|_| is_searchable(node))?;
    let is_its_own =
        |words: &&Node| field.width <= CARET || words.bounds.is_some_and(|own| own.intersection(&field).is_some());
    let mut drawn: Vec<&Node> = words_at(tree, at).filter(is_its_own).collect();
    drawn.sort_by_key(|words| tree.position(words.id));
    (!drawn.is_empty()).then(|| drawn.iter().map(|words| words.text.trim()).collect::<Vec<_>>().join(", "))
}

/// The words drawn in a field's box or right beside it, as one that searches a list does with the choices made.
pub(crate) fn words_at(tree: &Snapshot, at: usize) -> impl Iterator<Item = &Node> {
    /// The widest gap between a choice and the next, or the field. A button to remove it may lie there.
    const GAP: f64 = 48.0;
    let is_listed = |at: usize| tree.ancestors(at).any(|up| matches!(tree[up].role, Role::Listbox | Role::Option));
    let mut reach = tree[at].bounds.unwrap_or_default();
    let candidates = (0..at).rev().chain(at + 1..tree.nodes().len());
    candidates.filter_map(move |other| {
        let node = &tree[other];
        let own = node.bounds.filter(|_| node.is_present() && !node.text.is_empty())?;
        let near =
            (reach.y..reach.bottom()).contains(&own.center().y) && own.right() > reach.x - GAP && own.x < reach.right();
        if !near || node.role == Role::Option || node.label_for.is_some() || is_listed(other) {
            return None;
        }
        let left = reach.x.min(own.x);
        reach = Rect::new(left, reach.y, reach.right() - left, reach.height);
        Some(node)
    })
}
