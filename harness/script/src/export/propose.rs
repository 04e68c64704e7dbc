//! Clauses proposed from what a session saw: where it began, and what its last steps changed.

use uiproof_core::address::Url;
use uiproof_core::{Change, Claim, Condition, Locator, Pattern, Role, Snapshot, State, diff};

use crate::locate::{Prefer, lasting, unique};
use crate::volatile::is_volatile;

const MAX_ENSURES: usize = 3;

fn about(target: Locator, claim: Claim) -> Condition {
    Condition::Element { target, claim }
}

/// The first heading of the screen that a session began on, or else the first thing that it acted on.
pub(super) fn requires(first: &Snapshot, target: Option<&Locator>) -> Option<Condition> {
    let mut headings =
        (0..first.nodes().len()).filter(|at| first[*at].role == Role::Heading && first[*at].is_present());
    let heading = headings.find_map(|at| unique(first, at, Prefer::Words).filter(|locator| locator.filters.len() > 1));
    let target = target.filter(|target| first.find(target).is_ok_and(|found| found.len() == 1));
    heading.or(target.cloned()).map(|locator| about(locator, Claim::Visible))
}

/// Conditions that hold `after` and did not `before`, the most telling first. `acted_on` is the last target.
pub(super) fn ensures(before: &Snapshot, after: &Snapshot, acted_on: Option<u64>, on_web: bool) -> Vec<Condition> {
    let mut changes: Vec<(u8, Change)> = diff(before, after)
        .into_iter()
        .filter_map(|change| Some((rank(change, before, after, acted_on)?, change)))
        .collect();
    changes.sort_by_key(|(rank, _)| *rank);
    let mut conditions: Vec<Condition> = Vec::new();
    let mut told: Vec<usize> = Vec::new();
    for (rank, change) in changes.into_iter().take(60) {
        // Beside a telling change, the rest of a new page is only more that can drift.
        if conditions.len() == MAX_ENSURES || (rank > 5 && !conditions.is_empty()) {
            break;
        }
        let at = match change {
            Change::Added { after } | Change::Changed { after, .. } => Some(after),
            _ => None,
        };
        if at.is_some_and(|at| told.iter().any(|outer| after.descendants(*outer).contains(&at))) {
            continue;
        }
        if let Some(condition) = condition(change, before, after).filter(|condition| !conditions.contains(condition)) {
            conditions.push(condition);
            told.extend(at);
        }
    }
    let (old, new) = (&*path(&before.url), &*path(&after.url));
    if on_web && old != new && !is_volatile(new) && !new.contains(|c: char| c.is_ascii_digit()) && new.starts_with('/')
    {
        conditions.push(Condition::Url(Pattern::Whole(new.to_owned())));
    }
    conditions
}

fn path(url: &str) -> String {
    Url::parse(url).ok().filter(Url::has_authority).map(|url| url.path().to_owned()).unwrap_or_default()
}

/// How little a change says about the outcome; `None` for one that says nothing.
fn rank(change: Change, before: &Snapshot, after: &Snapshot, acted_on: Option<u64>) -> Option<u8> {
    use Role::*;
    let at = match change {
        Change::Added { after } | Change::Changed { after, .. } => after,
        Change::Removed { before: at } => {
            return match before[at].role {
                Dialog | AlertDialog => Some(3),
                _ if Some(before[at].id) == acted_on => Some(8),
                _ => Some(9),
            };
        }
        Change::Moved { .. } => return None,
    };
    let node = &after[at];
    let words = after.label(at).to_lowercase();
    let reports = ["success", "saved", "added", "created", "deleted", "removed", "updated", "thank", "welcome", "sent"];
    Some(match node.role {
        _ if !node.is_present() => return None,
        Timer | ProgressBar | ScrollBar | Tooltip | Document | Window | Application => return None,
        Alert | Status | Log => 0,
        _ if !node.is_control() && !node.text.is_empty() && reports.iter().any(|word| words.contains(word)) => 1,
        Heading | Dialog | AlertDialog => 2,
        _ if matches!(change, Change::Changed { .. }) => 4,
        _ if node.is_control() => 7,
        _ if node.text.is_empty() => return None,
        _ => 6,
    })
}

fn condition(change: Change, before: &Snapshot, after: &Snapshot) -> Option<Condition> {
    let is_nowhere = |tree: &Snapshot, locator: &Locator| tree.find(locator).is_ok_and(|found| found.is_empty());
    let (was, at) = match change {
        // It may be in the part that could not be read, or the page may not have come yet.
        Change::Removed { .. } if after.unread().is_some() || after.is_blank() => return None,
        Change::Removed { before: at } => {
            let target = unique(before, at, Prefer::Words).filter(|target| is_nowhere(after, target))?;
            return Some(about(target, Claim::Gone));
        }
        Change::Added { after } => (None, after),
        Change::Changed { before, after } => (Some(before), after),
        Change::Moved { .. } => return None,
    };
    let node = &after[at];
    if let Some(old) = was.map(|was| &before[was]) {
        let states = [State::Checked, State::Selected, State::Expanded, State::Enabled];
        let turned = states
            .into_iter()
            .find_map(|state| Some((state, state.of(node).filter(|now| state.of(old) != Some(*now))?)));
        if let Some(value) = node.value.as_ref().filter(|_| old.value != node.value) {
            let value = (!node.masked && !is_volatile(value)).then(|| Pattern::Whole(value.clone()))?;
            return Some(about(unique(after, at, Prefer::Words)?, Claim::Value(value)));
        }
        if let Some((state, has)) = turned {
            return Some(about(unique(after, at, Prefer::Words)?, Claim::Is(state, has)));
        }
    }
    if matches!(node.role, Role::Alert | Role::Status | Role::Log) {
        let (target, words) = (unique(after, at, Prefer::Place)?, lasting(&after.text(at))?);
        let matcher = words.matcher().ok()?;
        let said_before = before.find(&target).ok()?.iter().any(|old| matcher.matches(&before.text(*old)));
        return (!said_before).then(|| about(target, Claim::Text(words)));
    }
    let target = unique(after, at, Prefer::Words)?;
    if is_nowhere(before, &target) {
        return Some(about(target, Claim::Visible));
    }
    None
}
