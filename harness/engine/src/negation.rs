//! `not`: a condition is known not to hold. Having failed to see it hold is not enough.

use std::path::Path;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Claim, Code, Condition, Error, Fact, Locator, Result, Snapshot, Unseen};

use crate::events::EventLog;
use crate::{happened, judge, resolve};

fn failed(found: impl Into<String>) -> Result<()> {
    Err(Error::new(Code::CheckFailed, found))
}

/// `Ok` for a check that has failed. One that held fails with `found`, and an unknown stays one.
fn inverted(result: Result<()>, found: impl FnOnce() -> String) -> Result<()> {
    match result {
        Ok(()) => failed(found()),
        Err(error) if error.code == Code::CheckFailed => Ok(()),
        Err(error) => Err(error),
    }
}

/// `Ok` when `condition` is known not to hold on `tree`.
pub(crate) fn on_tree(condition: &Condition, tree: &Snapshot, root: &Path) -> Result<()> {
    let holds = |tree: &Snapshot| judge::on_tree(condition, tree, root);
    let shown = |text: &str| quote(&shorten(text, 300));
    match condition {
        Condition::Element { target, claim: Claim::Absent | Claim::Gone | Claim::Count(_) } => {
            let found = resolve::seen(tree, target)?.len();
            inverted(holds(tree), || found.to_string())
        }
        // The element itself must be there: a misspelt name does not show that it lacks anything.
        Condition::Element { target, claim: Claim::Text(_) } => lacks_text(target, tree, holds),
        Condition::Element { target, .. } => {
            let at = resolve::one(tree, target)?;
            inverted(holds(tree), || format!("{}, which has it", tree.describe(at)))
        }
        Condition::Url(_) | Condition::Title(_) => {
            // A page that cannot be read has no known address or title.
            if tree.nodes().first().is_none_or(|top| top.unread.is_some()) {
                resolve::complete(tree)?;
            }
            inverted(holds(tree), || shown(if let Condition::Url(_) = condition { &tree.url } else { &tree.title }))
        }
        _ => {
            let scope = match condition {
                Condition::MatchesTree { root, .. } => root.as_ref(),
                Condition::Accessible(audit) => audit.root.as_ref(),
                _ => None,
            };
            scope.map(|scope| resolve::one(tree, scope)).transpose()?;
            inverted(holds(tree), || "that it holds".into()).and_then(|()| resolve::complete(tree))
        }
    }
}

/// Words that are cut off or covered are there all the same, and so may be those in rows that are not drawn.
fn lacks_text(target: &Locator, tree: &Snapshot, holds: impl Fn(&Snapshot) -> Result<()>) -> Result<()> {
    let at = resolve::one(tree, target)?;
    let parts = at..tree.descendants(at).end;
    let mut whole = tree.with_nodes(|nodes| nodes[parts.clone()].iter_mut().for_each(|node| node.shown = None));
    inverted(holds(&whole), || quote(&shorten(&tree.text(at), 300)))?;
    let not_ruled_out = |why: String| {
        Err(Error::new(Code::NotRuledOut, format!("no such text in what is seen of {}, but {why}", tree.describe(at)))
            .hint("uncover it, or check a smaller element"))
    };
    let is_covered = |part: &usize| matches!(tree[*part].unseen, Some(Unseen::Behind(_)));
    whole = whole.with_nodes(|nodes| parts.clone().filter(is_covered).for_each(|part| nodes[part].unseen = None));
    if holds(&whole).is_ok() {
        return not_ruled_out("a part that is covered has it".into());
    }
    let seen = || tree.nodes()[parts.clone()].iter().filter(|node| node.unseen.is_none());
    if let Some(items) = seen().find_map(|node| node.items.filter(|items| items.has_more())) {
        return not_ruled_out(format!("a list in it has only {items} drawn"));
    }
    let mut gaps = seen().filter_map(|node| node.unreported.as_ref());
    if let Some(gap) = gaps.find(|gap| matches!(gap.fact, Fact::Rows | Fact::ScrolledOut)) {
        return not_ruled_out(gap.why.to_string());
    }
    if seen().any(|node| node.unread.is_some()) { resolve::complete(tree) } else { Ok(()) }
}

/// `Ok` when no event from the number `from` on fits, and none that might have was missed.
pub(crate) fn of_events(events: &EventLog, from: usize, condition: &Condition) -> Result<()> {
    happened::first(events, from, condition)?.map_or(Ok(()), failed)
}

/// `Ok` when a closure said no. An error may be its reason, but just as well a database that is down.
pub(crate) fn of_answer(answer: Result<bool>) -> Result<()> {
    match answer {
        Ok(false) => Ok(()),
        Ok(true) => failed("true"),
        Err(error) if error.code == Code::CheckFailed => {
            Err(Error::new(Code::CheckError, format!("an error: {}", error.message))
                .hint("`not` cannot take an error for a no; have the closure return a `bool` or a `Result<bool, _>`"))
        }
        Err(error) => Err(error),
    }
}
