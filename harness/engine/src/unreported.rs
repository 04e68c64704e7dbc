//! What a toolkit is known to leave out or get wrong makes a check that depends on it inconclusive.

use uiproof_core::Role::{
    Alert, AlertDialog, Cell, Checkbox, Dialog, GridCell, Image, ListItem, Row, Text, TreeItem, Window,
};
use uiproof_core::{Code, Error, Fact, Filter, Locator, Result, Snapshot, State};

const NEEDS_WORDS: &str = "check for the role `alert`, or set `uiautomator2 = true`, which reads toasts";

/// An error if this fact about an element is not reported truly.
pub(crate) fn is_known(tree: &Snapshot, at: usize, fact: Fact) -> Result<()> {
    let Some(unreported) = tree[at].unreported.as_ref().filter(|unreported| unreported.fact == fact) else {
        return Ok(());
    };
    let hint = match fact {
        Fact::Value => "use `click` and `type`, and check what the app does with the value",
        Fact::Words => NEEDS_WORDS,
        _ => "check what using it does",
    };
    Err(Error::new(Code::Unsupported, format!("{}, but {}", tree.describe(at), unreported.why)).hint(hint))
}

/// An error if a match may be among what is left out. `was_seen` says that one has been in a tree, as no left-out row has.
pub(crate) fn hides_no_match(tree: &Snapshot, locator: &Locator, was_seen: bool) -> Result<()> {
    for (at, node) in tree.nodes().iter().enumerate().filter(|(_, node)| node.is_present()) {
        let Some(unreported) = &node.unreported else { continue };
        let could_be = |filter: &Filter| match (unreported.fact, filter) {
            (_, Filter::Node(_)) | (Fact::Rows | Fact::Words, Filter::TestId(_)) => false,
            (Fact::Words, Filter::Role(role)) => matches!(role, Alert | Text),
            (Fact::Rows, Filter::Role(role)) => {
                matches!(role, Cell | Checkbox | GridCell | Image | ListItem | Row | Text | TreeItem)
            }
            (Fact::ScrolledOut, Filter::Role(role)) => !matches!(role, AlertDialog | Dialog | Window),
            (Fact::ScrolledOut, Filter::State(State::OnScreen, true)) => false,
            _ => true,
        };
        let hint = match unreported.fact {
            Fact::Rows if !was_seen => "check the app's data with `holds`, or look inside another part",
            Fact::ScrolledOut => "scroll until it shows, or ask only about what is on screen",
            Fact::Words => NEEDS_WORDS,
            _ => continue,
        };
        let mut lacking = locator;
        // A row may be what the element is looked for in.
        let mut scopes = tree.find_scopes(lacking)?;
        while let Some(outer) = lacking.inside.as_ref().filter(|_| scopes.is_empty()) {
            (lacking, scopes) = (outer, tree.find_scopes(outer)?);
        }
        let is_searched =
            lacking.inside.is_none() || scopes.iter().any(|scope| (*scope..tree.descendants(*scope).end).contains(&at));
        if is_searched && lacking.filters.iter().all(could_be) {
            return Err(Error::new(Code::PartialSnapshot, format!("no match, but {}", unreported.why)).hint(hint));
        }
    }
    Ok(())
}
