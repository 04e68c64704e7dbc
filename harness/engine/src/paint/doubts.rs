//! Which nodes in doubt a locator or a condition rests on.

use std::path::Path;

use uiproof_core::text::Matcher;
use uiproof_core::{Claim, Condition, Filter, Locator, Node, Pattern, Result, Snapshot};

use crate::tree_pattern::TreePattern;

/// The positions of the nodes in doubt that decide whether a locator's matches are seen, and with `words` what they say.
pub(super) fn in_doubt(tree: &Snapshot, locator: &Locator, words: bool) -> Result<Vec<usize>> {
    if !tree.nodes().iter().any(Node::is_in_doubt) {
        return Ok(Vec::new());
    }
    let reads_text = locator.filters.iter().any(|filter| matches!(filter, Filter::Text(_) | Filter::Has(_)));
    let has_name = locator.filters.iter().any(|filter| matches!(filter, Filter::Name(_)));
    // Hiding one match makes another the nth, so those count that come up to the nth of which there is no doubt.
    let mut matches = tree.find_among(&Locator { nth: None, ..locator.clone() }, &|node| node.unseen.is_none())?;
    let mut sure_ones_needed =
        locator.nth.map_or(i64::MAX, |nth| if nth < 0 { nth.saturating_neg() } else { nth.saturating_add(1) });
    if locator.nth.is_some_and(|nth| nth < 0) {
        matches.reverse();
    }
    let mut found = Vec::new();
    for at in matches {
        let before = found.len();
        found.extend(parts_in_doubt(tree, at, words || reads_text || (has_name && tree[at].name.is_empty())));
        sure_ones_needed -= i64::from(found.len() == before && !tree[at].inert);
        if sure_ones_needed == 0 {
            break;
        }
    }
    Ok(found)
}

/// As [`in_doubt`], for one element. Any part of which there is no doubt shows that it is seen.
fn parts_in_doubt(tree: &Snapshot, at: usize, words: bool) -> impl Iterator<Item = usize> {
    let is_plain = |node: &Node| node.unseen.is_none() && node.doubts.as_ref().is_some_and(Vec::is_empty);
    let parts = at..tree.descendants(at).end;
    let matter = words || !tree.nodes()[parts.clone()].iter().any(is_plain);
    parts.filter(move |part| matter && tree[*part].is_in_doubt())
}

/// As [`in_doubt`], for all that a condition is about. `root` is where the files of tree patterns are.
pub(super) fn in_doubt_for(tree: &Snapshot, condition: &Condition, root: &Path) -> Result<Vec<usize>> {
    let condition = condition.positive();
    let words = matches!(condition, Condition::Element { claim: Claim::Text(_), .. });
    let mut found = Vec::new();
    if matches!(condition, Condition::Element { .. } | Condition::Ready { .. }) {
        for locator in condition.locators() {
            found.extend(in_doubt(tree, locator, words)?);
        }
    }
    if let (Condition::MatchesTree { pattern, .. }, true) = (condition, tree.nodes().iter().any(Node::is_in_doubt)) {
        let matches = TreePattern::load(pattern, root)?.innermost_matches(tree);
        found.extend(matches.into_iter().flat_map(|(at, words)| parts_in_doubt(tree, at, words)));
    }
    Ok(found)
}

/// The words that a claim is about, where it is not only about an element's being there.
pub(super) fn claimed_words(locator: &Locator, claim: &Claim) -> Result<Vec<Matcher>> {
    // All of a text only says which element is meant. A part of it is what is looked for.
    let parts = locator.filters.iter().filter_map(|filter| match filter {
        Filter::Text(part @ (Pattern::Part(_) | Pattern::Regex(_))) => Some(part.matcher()),
        _ => None,
    });
    match claim {
        Claim::Text(text) => Ok(vec![text.strict_matcher()?]),
        Claim::Visible => parts.collect(),
        _ => Ok(Vec::new()),
    }
}
