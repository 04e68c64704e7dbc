//! From a locator to one element, or to the reason why there is not exactly one.

use uiproof_core::{Code, Error, Filter, Locator, Node, Result, Role, Snapshot, Verdict};

use crate::unreported;

/// The matches that a person can see. Those shut off by a modal dialog count only when no other does.
pub(crate) fn seen(tree: &Snapshot, locator: &Locator) -> Result<Vec<usize>> {
    let present = tree.find(locator)?;
    if present.is_empty() && tree.nodes().iter().any(|node| node.inert) {
        return tree.find_among(locator, &|node| node.unseen.is_none());
    }
    Ok(present)
}

/// The one visible match.
pub(crate) fn one(tree: &Snapshot, locator: &Locator) -> Result<usize> {
    match seen(tree, locator)?.as_slice() {
        [at] => Ok(*at),
        [] => Err(no_match(tree, locator)?),
        several => Err(ambiguous(tree, several)),
    }
}

/// The one match, seen or not, for an action that waives visibility.
pub(crate) fn one_even_unseen(tree: &Snapshot, locator: &Locator) -> Result<usize> {
    one(tree, locator).or_else(|error| match tree.find_among(locator, &|_| true)?.as_slice() {
        [at] => Ok(*at),
        [] => Err(error),
        several => Err(ambiguous(tree, several)),
    })
}

fn ambiguous(tree: &Snapshot, matches: &[usize]) -> Error {
    let mut lines: Vec<String> = matches.iter().take(5).map(|at| in_context(tree, *at)).collect();
    if (1..lines.len()).any(|index| lines[..index].contains(&lines[index])) {
        lines.iter_mut().enumerate().for_each(|(index, line)| *line += &format!(" (nth {index})"));
    }
    Error::new(Code::AmbiguousTarget, format!("{} matches", matches.len()))
        .nearest(lines)
        .hint("say which one is meant: by what it lies inside, by a filter, or with `nth`")
}

/// An element with the row or landmark around it, which tells it from its twins.
pub(crate) fn in_context(tree: &Snapshot, at: usize) -> String {
    let landmark = || tree.ancestors(at).find(|up| !matches!(tree[*up].role, Role::Generic | Role::Document));
    match tree.row_of(at).or_else(landmark) {
        Some(outer) => format!("{} in {}", tree.describe(at), tree.describe(outer)),
        None => tree.describe(at),
    }
}

fn no_match(tree: &Snapshot, locator: &Locator) -> Result<Error> {
    let unseen = tree.find_among(locator, &|_| true)?;
    if let Some((at, cause)) = unseen.iter().find_map(|at| Some((*at, tree[*at].unseen.as_ref()?))) {
        return Ok(Error::new(Code::TargetHidden, format!("{}, but it is {cause}", tree.describe(at))));
    }
    if let Err(unknown) = complete(tree).and_then(|()| unreported::hides_no_match(tree, locator, false)) {
        return Ok(unknown);
    }
    if let [Filter::Node(_)] = locator.filters.as_slice() {
        return Ok(Error::new(Code::StaleRef, "the element is no longer there").hint("take a new snapshot"));
    }
    // When the scope is what is missing, its near misses say more than those of the element inside it.
    let mut lacking = locator;
    while let Some(outer) = &lacking.inside
        && seen(tree, outer)?.is_empty()
    {
        lacking = outer;
    }
    let message = if lacking == locator { "no match".to_owned() } else { format!("no {lacking}") };
    let nearest = tree.nearest(lacking, 3).into_iter().map(|at| tree.describe(at)).collect();
    let missing = Error::new(Code::TargetMissing, message).nearest(nearest);
    Ok(match (nameless_in_its_place(tree, lacking)?, has_scrolling_list(tree, lacking)?) {
        (Some(role), _) => missing
            .hint(format!("a {role} here has no name: give it a label, or find it by what it lies beside or below")),
        (None, true) => missing.hint(
            "a list here may draw more as it scrolls: bring it up with `scroll down --until TARGET` (`scroll_until` in Rust)",
        ),
        (None, false) => missing,
    })
}

/// The positions of the elements that a person can see where a locator looks.
fn searched(tree: &Snapshot, locator: &Locator) -> Result<Vec<usize>> {
    let scopes = tree.find_scopes(locator)?;
    let is_inside = |at: usize| scopes.iter().any(|scope| at == *scope || tree.descendants(*scope).contains(&at));
    let positions = (0..tree.nodes().len()).filter(|at| tree[*at].is_present());
    Ok(positions.filter(|at| locator.inside.is_none() || is_inside(*at)).collect())
}

/// The role of a control without a name that may be the one meant: the wanted name is drawn, or is its placeholder, or no
/// control of that role has a name.
fn nameless_in_its_place(tree: &Snapshot, locator: &Locator) -> Result<Option<Role>> {
    let [Filter::Role(role), Filter::Name(name)] = locator.filters.as_slice() else { return Ok(None) };
    let (name, searched) = (name.matcher()?, searched(tree, locator)?);
    let nodes = || searched.iter().map(|at| &tree[*at]);
    let (nameless, named): (Vec<&Node>, Vec<&Node>) = nodes()
        .filter(|node| node.role == *role && node.is_control())
        .partition(|node| node.name.is_empty() && node.text.is_empty());
    let is_drawn = nodes().any(|node| node.role == Role::Text && name.matches(&node.text));
    let is_meant = |node: &&Node| named.is_empty() || is_drawn || name.matches(&node.placeholder);
    Ok(nameless.iter().any(is_meant).then_some(*role))
}

/// Whether a locator looks in a list that lacks some of its rows, or that scrolls and so may.
fn has_scrolling_list(tree: &Snapshot, locator: &Locator) -> Result<bool> {
    let is_row = |at: usize| matches!(tree[at].role, Role::Row | Role::ListItem | Role::Option | Role::TreeItem);
    let scrolls_rows = |at: usize| tree[at].scrollable && tree[at].depth > 0 && tree.descendants(at).any(is_row);
    let lacks_rows = |at: usize| tree[at].items.is_some_and(|items| items.has_more());
    Ok(searched(tree, locator)?.into_iter().any(|at| lacks_rows(at) || scrolls_rows(at)))
}

/// The control that a label, or the words in a label, stands for. Anything else stands for itself.
pub(crate) fn control_of(tree: &Snapshot, at: usize) -> usize {
    if tree[at].label_for.is_none() && tree[at].is_control() {
        return at;
    }
    let label_for = std::iter::once(at).chain(tree.ancestors(at)).find_map(|at| tree[at].label_for);
    label_for.and_then(|id| tree.position(id)).unwrap_or(at)
}

/// Whether a snapshot can support "it is not there".
pub(crate) fn complete(tree: &Snapshot) -> Result<()> {
    if let Some(region) = tree.unread() {
        let blocks = |node: &Node| node.role == Role::AlertDialog && node.modal && node.depth == 0;
        return Err(match tree.nodes().iter().position(blocks) {
            Some(at) => Error::new(Code::DialogOpen, format!("{}, which waits for an answer", tree.describe(at)))
                .hint("accept or dismiss the dialog first"),
            None => Error::new(Code::PartialSnapshot, format!("no match, but {region} could not be read"))
                .hint("what is looked for may be in that region; see the screenshot"),
        });
    }
    if tree.is_blank() {
        return Err(Error::new(Code::EmptySnapshot, "an empty screen")
            .hint("the app may have failed to draw; see the screenshot and the logs"));
    }
    Ok(())
}

/// Whether an error is a state of the screen that waiting may change.
pub(crate) fn may_change(error: &Error) -> bool {
    use Code::*;
    error.code.verdict() == Verdict::Fail
        || matches!(
            error.code,
            AmbiguousTarget | EmptySnapshot | PartialSnapshot | DialogOpen | NotRuledOut | CheckError
        )
}
