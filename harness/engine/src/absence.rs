//! Absence needs a complete look: what is only covered, lies in rows that are not drawn, is in a closed list, or is
//! drawn without the role that was asked for, may well be there.

use uiproof_core::{Claim, Code, Condition, Error, Filter, Locator, Node, Rect, Result, Role, Snapshot, State, Unseen};

use crate::history::History;
use crate::{resolve, unreported};

/// How far the edges of two boxes may differ for one to lie in the other's place.
const SAME_PLACE: f64 = 2.0;

fn not_ruled_out(found: String, hint: impl Into<String>) -> Result<()> {
    Err(Error::new(Code::NotRuledOut, found).hint(hint))
}

/// Whether the look was complete, for a claim of absence or a count that has found no more matches than it wants.
/// Where an element was seen `earlier` tells where it could be.
pub(crate) fn is_conclusive(condition: &Condition, tree: &Snapshot, earlier: &History) -> Result<()> {
    let (target, wanted) = match condition.positive() {
        Condition::Element { target, claim: Claim::Absent | Claim::Gone } => (target, 0),
        Condition::Element { target, claim: Claim::Count(count) } => (target, *count),
        _ => return Ok(()),
    };
    let seen = resolve::seen(tree, target)?;
    if seen.len() <= wanted {
        if unreported::hides_no_match(tree, target, !seen.is_empty()).is_err() {
            unreported::hides_no_match(tree, target, earlier.has_seen(target)?)?;
        }
        none_is_undrawn(tree, target, &seen, earlier)?;
    }
    // A count is of what is seen. The screen behind a panel may have its own.
    if wanted == 0 && seen.is_empty() {
        none_is_covered(tree, target)?;
        none_is_in_a_closed_list(tree, target)?;
        none_lacks_its_role(tree, target, earlier)?;
    }
    Ok(())
}

fn none_is_covered(tree: &Snapshot, locator: &Locator) -> Result<()> {
    let is_covered = |node: &Node| matches!(node.unseen, Some(Unseen::Behind(_)));
    let covered: Vec<usize> = (0..tree.nodes().len()).filter(|at| is_covered(&tree[*at])).collect();
    // What is covered is not on the screen, whether it is there or not.
    if covered.is_empty() || locator.filters.contains(&Filter::State(State::OnScreen, true)) {
        return Ok(());
    }
    let bare = tree.with_nodes(|nodes| covered.iter().for_each(|at| nodes[*at].unseen = None));
    for at in bare.find_among(locator, &|node| node.unseen.is_none())? {
        let cover = (at..tree.descendants(at).end)
            .find_map(|part| tree[part].unseen.as_ref().filter(|_| is_covered(&tree[part])));
        if let Some(cover) = cover.filter(|_| !is_replaced(tree, at)) {
            let hint = "close or scroll away what covers it, or check for the cover itself";
            return not_ruled_out(format!("{}, still there {cover}", bare.describe(at)), hint);
        }
    }
    Ok(())
}

/// Whether other words are drawn in exactly the place of a piece of text, as the next step of a wizard is over the last.
fn is_replaced(tree: &Snapshot, at: usize) -> bool {
    let edges = |own: Rect| [own.x, own.y, own.right(), own.bottom()];
    let same = |a: Rect, b: Rect| edges(a).iter().zip(edges(b)).all(|(a, b)| (a - b).abs() <= SAME_PLACE);
    let takes_its_place = |other: &Node| {
        other.unseen.is_none()
            && other.role == Role::Text
            && other.bounds.zip(tree[at].bounds).is_some_and(|(a, b)| same(a, b))
    };
    tree[at].role == Role::Text && tree.nodes().iter().any(takes_its_place)
}

/// Words alone are about what is drawn. A locator that asks for an entry is about what is offered.
fn none_is_in_a_closed_list(tree: &Snapshot, locator: &Locator) -> Result<()> {
    let is_closed = |node: &Node| node.unseen == Some(Unseen::Collapsed);
    let asks_for_entries =
        locator.filters.iter().any(|filter| matches!(filter, Filter::Role(_) | Filter::Css(_) | Filter::TestId(_)));
    if !asks_for_entries || !tree.nodes().iter().any(is_closed) {
        return Ok(());
    }
    let found = tree.find_among(locator, &|node| node.unseen.is_none() || is_closed(node))?;
    let offered =
        |at: usize| Some((at, tree.parent(at).filter(|list| is_closed(&tree[at]) && tree[*list].unseen.is_none())?));
    match found.into_iter().find_map(offered) {
        Some((at, list)) => not_ruled_out(
            format!("{}, offered by the closed {}", tree.describe(at), tree.describe(list)),
            "if another list is meant, look inside that one; to check what is chosen, use `value`",
        ),
        None => Ok(()),
    }
}

fn none_is_undrawn(tree: &Snapshot, target: &Locator, seen: &[usize], earlier: &History) -> Result<()> {
    for list in (0..tree.nodes().len()).filter(|at| tree[*at].is_present()) {
        let Some(items) = tree[list].items.filter(|items| items.has_more()) else { continue };
        let is_inside =
            |tree_then: &Snapshot, at: usize| tree_then.ancestors(at).any(|up| tree_then[up].id == tree[list].id);
        // A toast that was shown beside the list is not looked for in its rows.
        let lives_elsewhere = || -> Result<bool> {
            Ok(match seen.is_empty() {
                true => earlier.has_seen(target)? && !earlier.has_seen_where(target, &is_inside)?,
                false => !seen.iter().any(|at| is_inside(tree, *at)),
            })
        };
        if could_hold(tree, list, target)? && !lives_elsewhere()? {
            let name = match &tree[list] {
                Node { role: Role::Generic, .. } => "list".into(),
                Node { role, name, .. } if name.is_empty() => role.to_string(),
                _ => tree.describe(list),
            };
            let found = if seen.is_empty() { "no match".into() } else { seen.len().to_string() };
            return not_ruled_out(
                format!("{found}, but only {items} of the {name} are drawn"),
                "filter the list until all of it is drawn, ask the back end with `holds`, or look inside another part",
            );
        }
    }
    Ok(())
}

/// Whether the undrawn part of a list could hold a match. Its rows are taken to be of the same make as those drawn.
fn could_hold(tree: &Snapshot, list: usize, locator: &Locator) -> Result<bool> {
    let rows = &tree.nodes()[tree.descendants(list)];
    let fits = |filter: &Filter| match filter {
        // A row may have a link or a picture that the drawn ones lack, but no dialog or landmark.
        Filter::Role(role) => {
            let is_row_content =
                Node { role: *role, ..Node::default() }.is_control() || matches!(role, Role::Image | Role::Text);
            is_row_content || rows.iter().any(|node| node.has_role(*role))
        }
        Filter::Node(_) | Filter::State(State::OnScreen, true) => false,
        _ => true,
    };
    if !locator.filters.iter().all(fits) {
        return Ok(false);
    }
    let Some(outer) = &locator.inside else { return Ok(true) };
    let scopes = tree.find_scopes(locator)?;
    if scopes.iter().any(|scope| *scope == list || tree.descendants(*scope).contains(&list)) {
        return Ok(true);
    }
    // A row that is picked out by its words or its place has been found, and all of it is drawn but for its columns.
    let is_picked =
        outer.nth.is_some() || outer.filters.iter().any(|filter| !matches!(filter, Filter::Role(_) | Filter::Css(_)));
    if is_picked && !scopes.is_empty() {
        let lacks_columns = tree[list].items.is_some_and(|items| items.columns);
        return Ok(lacks_columns
            && scopes.iter().any(|scope| tree.descendants(list).contains(scope) && tree[*scope].role == Role::Row));
    }
    could_hold(tree, list, outer)
}

/// A node that shows a locator's words and has no role, although the locator asks for one.
fn twin_without_role(tree: &Snapshot, locator: &Locator) -> Result<Option<(Role, usize)>> {
    let Some((role, words)) = locator.without_role() else { return Ok(None) };
    let is_twin = |at: &usize| {
        let around = || std::iter::once(*at).chain(tree.ancestors(*at)).map(|up| &tree[up]);
        let has_another_role = around().any(|node| {
            let is_control = Node { role: node.role, ..Node::default() }.is_control() && node.role != Role::Listbox;
            is_control
                || node.label_for.is_some()
                || matches!(node.role, Role::Heading | Role::Alert | Role::Status | Role::Cell)
        });
        let looks_like_one = !matches!(role, Role::Button | Role::Link) || around().any(|node| node.clickable);
        matches!(tree[*at].role, Role::Text | Role::Generic) && !has_another_role && looks_like_one
    };
    Ok(tree.find(&words)?.into_iter().find(is_twin).map(|at| (role, at)))
}

/// Whether an absence asks for a role and for words, and the words are drawn with no role.
pub(crate) fn has_twin(condition: &Condition, tree: &Snapshot) -> bool {
    let Condition::Element { target, claim: Claim::Absent | Claim::Count(0) } = condition else { return false };
    twin_without_role(tree, target).is_ok_and(|twin| twin.is_some())
}

fn none_lacks_its_role(tree: &Snapshot, locator: &Locator, earlier: &History) -> Result<()> {
    let Some((role, twin)) = twin_without_role(tree, locator)? else { return Ok(()) };
    // Nearly every page has some button, link and heading, which says nothing about this one.
    let any = if matches!(role, Role::Button | Role::Link) { locator.clone() } else { Filter::Role(role).into() };
    if !tree.find(&any)?.is_empty() || earlier.has_seen(&any)? {
        return Ok(());
    }
    not_ruled_out(
        format!("no {role}, but {} is drawn without that role", tree.describe(twin)),
        "look for it by its text, or have the app give it the role",
    )
}
