//! The simplest locator that finds an element, and no other, on a screen.

use uiproof_core::text::tidy;
use uiproof_core::{Filter, Locator, Pattern, Role, Snapshot};

use crate::volatile::{is_volatile, stable_part};

/// Longer words are matched by their beginning.
const MAX_CHARACTERS: usize = 80;

/// What a locator should lean on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Prefer {
    /// What the element says, as a person would name it.
    Words,
    /// Anything else, because a check is about what it says.
    Place,
}

/// A pattern for as much of `text` as will stay the same.
pub(crate) fn lasting(text: &str) -> Option<Pattern> {
    let text = tidy(text);
    let kept = if is_volatile(&text) { stable_part(&text)? } else { &text };
    let kept = match kept.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => kept[..end].rsplit_once(' ').map_or(&kept[..end], |(words, _)| words),
        None => kept,
    };
    (!kept.is_empty()).then(|| if kept == text { Pattern::Whole(text.clone()) } else { Pattern::Part(kept.to_owned()) })
}

fn by_words(tree: &Snapshot, at: usize, words: Pattern) -> Locator {
    let node = &tree[at];
    match (node.role, node.name.trim().is_empty()) {
        (Role::Generic | Role::Text, true) => Filter::Text(words).into(),
        (Role::Generic | Role::Text, false) => Filter::Name(words).into(),
        (role, _) => Locator::named(role, words),
    }
}

/// The ways to describe an element by itself, simplest first.
fn descriptions(tree: &Snapshot, at: usize, prefer: Prefer) -> Vec<Locator> {
    let node = &tree[at];
    // What a field shows is its content, which the next run changes.
    let words = if node.editable || node.value.is_some() { node.name.clone() } else { tree.label(at) };
    let words = lasting(&words).map(|words| by_words(tree, at, words));
    let (whole, part) = match words {
        Some(words)
            if words
                .filters
                .iter()
                .any(|f| matches!(f, Filter::Name(Pattern::Part(_)) | Filter::Text(Pattern::Part(_)))) =>
        {
            (None, Some(words))
        }
        words => (words, None),
    };
    let stable = |text: &String| (!text.is_empty() && !is_volatile(text)).then(|| Pattern::Whole(text.clone()));
    let id = stable(&node.test_id).map(|id| Filter::TestId(id).into());
    let hint = stable(&node.placeholder).map(|hint| Filter::Placeholder(hint).into());
    let role = (!matches!(node.role, Role::Generic | Role::Text)).then(|| Filter::Role(node.role).into());
    let names_content = tidy(&node.name).is_empty() || tidy(&node.name) == tree.text(at);
    let ways = match prefer {
        Prefer::Place if names_content => [id, hint, role, whole, part],
        // A role alone would follow a control through any renaming, so it is the last resort.
        _ if whole.is_some() => [whole, id, hint, None, None],
        _ => [id, hint, part, role, None],
    };
    ways.into_iter().flatten().collect()
}

/// The words that tell a row from its neighbours. They lie outside the element at `except`.
pub(crate) fn row_key(tree: &Snapshot, row: usize, except: usize) -> Option<String> {
    let own = except..tree.descendants(except).end;
    let texts = (row..tree.descendants(row).end).filter(|at| tree[*at].is_present() && !own.contains(at));
    let mut texts =
        texts.map(|at| tidy(&tree[at].text)).filter(|text| lasting(text) == Some(Pattern::Whole(text.clone())));
    texts.by_ref().take(8).find(|text| finds_only(tree, &row_with(tree, row, text), row))
}

fn row_with(tree: &Snapshot, row: usize, text: &str) -> Locator {
    Locator::from(Filter::Role(tree[row].role)).and(Filter::Has(Filter::Text(text.into()).into()))
}

fn finds_only(tree: &Snapshot, locator: &Locator, at: usize) -> bool {
    matches(tree, locator, at) == [at]
}

/// The matches among the elements that are as reachable as the one at `at`.
fn matches(tree: &Snapshot, locator: &Locator, at: usize) -> Vec<usize> {
    let found = if tree[at].is_present() { tree.find(locator) } else { tree.find_among(locator, &|_| true) };
    found.unwrap_or_default()
}

/// A locator by meaning alone, if there is one.
pub(crate) fn unique(tree: &Snapshot, at: usize, prefer: Prefer) -> Option<Locator> {
    let own = descriptions(tree, at, prefer);
    let row = tree.row_of(at).and_then(|row| Some(row_with(tree, row, &row_key(tree, row, at)?)));
    let around = tree.ancestors(at).filter(|up| tree[*up].role != Role::Document).take(16).flat_map(|up| {
        let named = !tree[up].name.trim().is_empty();
        let ways = descriptions(tree, up, Prefer::Words).into_iter().filter(move |way| {
            named || !way.filters.iter().any(|filter| matches!(filter, Filter::Name(_) | Filter::Text(_)))
        });
        let role = (!named && tree[up].role != Role::Generic).then(|| Filter::Role(tree[up].role).into());
        ways.chain(role).chain(by_heading(tree, up, at))
    });
    let scoped =
        row.into_iter().chain(around).flat_map(|scope| own.iter().map(move |way| way.clone().within(scope.clone())));
    own.iter().cloned().chain(scoped).find(|locator| finds_only(tree, locator, at))
}

/// A section with no name of its own, by the heading in it.
fn by_heading(tree: &Snapshot, section: usize, except: usize) -> Option<Locator> {
    let heading = tree.descendants(section).find(|at| tree[*at].role == Role::Heading && *at != except)?;
    let heading = Locator::named(Role::Heading, lasting(&tree.label(heading))?);
    let role = (tree[section].role != Role::Generic).then_some(tree[section].role)?;
    Some(Locator::from(Filter::Role(role)).and(Filter::Has(heading)))
}

/// A locator for any element. When nothing else tells it from its twins, it counts them; it never uses coordinates.
pub(crate) fn locator_for(tree: &Snapshot, at: usize, prefer: Prefer) -> Locator {
    unique(tree, at, prefer).unwrap_or_else(|| {
        let label = tree.label(at);
        let as_it_is = (!label.is_empty()).then(|| by_words(tree, at, Pattern::Whole(label)));
        let mut ways = descriptions(tree, at, prefer).into_iter().chain(as_it_is);
        let role = Locator::from(Filter::Role(tree[at].role));
        let way = ways.find(|way| matches(tree, way, at).contains(&at)).unwrap_or(role);
        let found = matches(tree, &way, at);
        let nth = found.iter().position(|other| *other == at).filter(|_| found.len() > 1);
        Locator { nth: nth.map(|nth| nth as i64), ..way }
    })
}
