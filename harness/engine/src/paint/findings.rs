//! One look at the pixels of many nodes: which are scrolled to, in what order, and which are left for later.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use uiproof_core::{Claim, Code, Condition, Error, Inspection, Locator, Node, Paint, Result, Snapshot, State, Unseen};

use super::doubts::{claimed_words, in_doubt_for};
use super::finding::{Finding, apply_by_id, apply_where, unknown_cause};
use crate::device::Device;
use crate::{judge, resolve};

/// The nodes in doubt that are out of view are scrolled to in batches of this size, and in this many at most.
const BATCH: usize = 8;
const MAX_BATCHES: usize = 5;
/// The same, for a claim that each of them may bear on.
const MAX_BATCHES_FOR_ALL: usize = 25;
/// Nodes with the doubts of one that is seen go in larger batches, as one set of pictures settles most of them.
const SKIPPED_BATCH: usize = 16;
/// The most of those that one check looks at.
const MAX_SKIPPED: usize = 1_000;

/// What one look at the pixels showed.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(super) found: Vec<Finding>,
    /// The nodes out of view that were not scrolled to, because another with the same doubts is seen.
    /// Scrolling through a long list takes long, so they are looked at only when a pass would rest on them.
    pub(super) skipped: Vec<Node>,
    /// Whether each word of a text is asked about.
    every_word: bool,
    /// The number of the first update that came after the tree which was looked at.
    pub(super) next_update: usize,
}

impl Findings {
    /// Looks at the pixels of what a condition rests on. It costs nothing if there is no doubt.
    pub(super) fn of_condition(
        device: &mut Device,
        tree: &Snapshot,
        condition: &Condition,
        root: &Path,
    ) -> Result<Findings> {
        let mut findings = Findings::of(device, tree, in_doubt_for(tree, condition, root)?, Some(condition))?;
        // An update from before the check does not say which words were cut off, so this goes for it too.
        let is_shortened = |node: &&Node| node.shown.is_some() && findings.found.iter().all(|one| one.id != node.id);
        let shortened: Vec<Finding> = (tree.nodes().iter().filter(is_shortened))
            .map(|node| Finding::new(node, Paint::Seen { scrolled_out: false, shown: None }))
            .collect();
        findings.found.extend(shortened);
        Ok(findings)
    }

    /// Looks at the pixels of the nodes at `positions`, those in view first.
    pub(super) fn of(
        device: &mut Device,
        tree: &Snapshot,
        mut positions: Vec<usize>,
        condition: Option<&Condition>,
    ) -> Result<Findings> {
        // What is not looked at in the end counts as there, unless that could make a claim hold.
        let errs_toward_seen = condition.is_none_or(judge::is_absence);
        // A polled device may have an element in its tree before it is drawn, so pixels cannot show that one is not there.
        // But scrolling to a row that has no place yet can show that it is hidden.
        let trusts_pixels = !errs_toward_seen || device.sees_all();
        positions.retain(|at| trusts_pixels || tree[*at].bounds.is_none());
        let condition = condition.map(Condition::positive);
        let (claim, words) = match condition {
            Some(Condition::Element { target, claim }) => (Some(claim), claimed_words(target, claim)?),
            _ => (None, Vec::new()),
        };
        let every_word = !errs_toward_seen && !words.is_empty();
        let may_scroll = claim != Some(&Claim::Is(State::OnScreen, true));
        let is_claimed = |at: &usize| words.iter().any(|words| words.matches(&tree[*at].text));
        positions.sort_unstable();
        positions.dedup();
        let (mut batch, mut left): (Vec<usize>, Vec<usize>) =
            positions.into_iter().partition(|at| !tree[*at].scrolled_out);
        left.retain(|_| may_scroll);
        left.sort_by_key(|at| !is_claimed(at));
        let mut inspect = |batch: &[usize], may_scroll: bool| {
            Finding::of_each(
                device,
                batch.iter().map(|at| &tree[*at]).collect(),
                Inspection { may_scroll, every_word, is_silent: false },
            )
        };
        let like = |found: &[Finding], at: usize, is_unseen: bool| {
            let is_alike =
                |one: &&Finding| one.is_unseen() == is_unseen && tree[at].doubts.as_ref() == Some(&one.doubts);
            found.iter().find(is_alike).map(|one| one.paint.clone())
        };
        // Many nodes in view are first looked at where they are. Those that are hidden there wait for their turn.
        let (mut found, mut hidden_here): (Vec<Finding>, Vec<Finding>) = Default::default();
        if may_scroll && batch.len() > BATCH {
            (hidden_here, found) = inspect(&batch, false)?.into_iter().partition(Finding::is_unseen);
            batch.retain(|at| hidden_here.iter().any(|one| one.id == tree[*at].id));
            left = [std::mem::take(&mut batch), left].concat();
        }
        let own = |at: usize| hidden_here.iter().find(|one| one.id == tree[at].id).map(|one| one.paint.clone());
        let needs_all = matches!(claim, Some(Claim::Count(1..) | Claim::Text(_)))
            || matches!(condition, Some(Condition::MatchesTree { .. }));
        let mut skipped = Vec::new();
        for _ in 0..=if needs_all { MAX_BATCHES_FOR_ALL } else { MAX_BATCHES } {
            let latest = inspect(&std::mem::take(&mut batch), may_scroll)?;
            let is_hopeless = !errs_toward_seen && latest.len() == BATCH && latest.iter().all(Finding::is_unseen);
            found.extend(latest);
            let is_skipped =
                |at: &mut usize| !is_claimed(at) && own(*at).is_none() && like(&found, *at, false).is_some();
            skipped.extend(left.extract_if(.., is_skipped));
            if is_hopeless && left.iter().all(|at| like(&found, *at, true).is_some()) {
                break;
            }
            batch = left.drain(..left.len().min(BATCH)).collect();
        }
        if errs_toward_seen {
            found.retain(|one| trusts_pixels || matches!(one.paint, Paint::Unseen { cause: Unseen::Hidden, .. }));
            return Ok(Findings { found, ..Findings::default() });
        }
        let rest = [batch, left].concat();
        // One part of a row shows that the row is there, so the first parts of all rows go first.
        if matches!(claim, Some(Claim::Count(_))) {
            let mut taken = HashMap::new();
            skipped
                .sort_by_cached_key(|at| *taken.entry(tree.parent(*at)).and_modify(|count| *count += 1).or_insert(0));
        }
        let surplus = skipped.split_off(skipped.len().min(MAX_SKIPPED));
        let past_limit = format!("{} more elements whose pixels were not looked at", rest.len() + surplus.len());
        let past_limit = Paint::Unknown(
            Error::new(Code::LimitExceeded, past_limit)
                .hint("each must be scrolled to; check a smaller part of the page"),
        );
        let guess = |at: usize| {
            let unseen = own(at).or_else(|| like(&found, at, true));
            Finding::new(&tree[at], unseen.unwrap_or_else(|| past_limit.clone()))
        };
        let rest: Vec<Finding> = rest.into_iter().map(guess).collect();
        found.extend(surplus.into_iter().map(|at| Finding::new(&tree[at], past_limit.clone())));
        let skipped = skipped.into_iter().map(|at| tree[at].clone()).collect();
        Ok(Findings { found: [found, rest].concat(), skipped, every_word, next_update: 0 })
    }

    /// Looks at the next of the nodes that were skipped.
    pub(super) fn look_at_skipped(&mut self, device: &mut Device) -> Result<()> {
        let batch = Vec::from_iter(self.skipped.drain(..self.skipped.len().min(SKIPPED_BATCH)));
        let how = Inspection { may_scroll: true, every_word: self.every_word, is_silent: true };
        self.found.extend(Finding::of_each(device, batch.iter().collect(), how)?);
        Ok(())
    }

    /// Whether a node changed before its picture was taken.
    pub(super) fn are_outdated(&self) -> bool {
        self.found.iter().any(|finding| finding.paint == Paint::Changed)
    }

    /// From the fewest matches that may be seen up to, and without, the most.
    pub(super) fn counts(&self, tree: &Arc<Snapshot>, locator: &Locator) -> Result<Range<usize>> {
        Ok(resolve::seen(&self.apply_at_worst(tree), locator)?.len()..resolve::seen(&self.apply(tree), locator)?.len())
    }

    /// Whether the update with this number needs pictures that were not taken yet.
    pub fn must_wait(&self, update: usize, tree: &Snapshot, condition: &Condition, root: &Path) -> bool {
        update >= self.next_update && in_doubt_for(tree, condition, root).is_ok_and(|found| !found.is_empty())
    }

    /// The tree that was looked at, with what the pixels showed.
    pub(super) fn apply(&self, tree: &Arc<Snapshot>) -> Arc<Snapshot> {
        apply_by_id(tree, self.known())
    }

    /// The same, if nothing is seen whose paint is unknown or was skipped.
    pub(super) fn apply_at_worst(&self, tree: &Arc<Snapshot>) -> Arc<Snapshot> {
        apply_by_id(tree, self.found.iter().chain(&self.skipped_as_unseen()))
    }

    fn known(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.found.iter().filter(|finding| finding.why_unknown().is_none())
    }

    fn skipped_as_unseen(&self) -> Vec<Finding> {
        let unseen =
            |node: &Node| Paint::Unseen { cause: unknown_cause(), doubts: node.doubts.clone().unwrap_or_default() };
        self.skipped.iter().map(|node| Finding::new(node, unseen(node))).collect()
    }

    /// Whether a condition held of an earlier tree, with what the pixels show of the nodes that were then in doubt for the
    /// same chief reason, or whose paint was not looked at. Of any other moment only the layout is known.
    pub fn held_earlier(
        &mut self,
        device: &mut Device,
        tree: &Arc<Snapshot>,
        condition: &Condition,
        root: &Path,
    ) -> Result<bool> {
        fn chief(doubts: &[String]) -> Option<&str> {
            doubts.first()?.lines().next()
        }
        let fits = |finding: &Finding, node: &Node| {
            // The app may have drawn the same words again, in a new element.
            let is_same = finding.id == node.id || (!node.text.trim().is_empty() && finding.text == node.text);
            is_same && node.doubts.as_ref().is_none_or(|doubts| chief(doubts) == chief(&finding.doubts))
        };
        let holds = |tree: Arc<Snapshot>| match judge::on_tree(condition, &tree, root) {
            // A ref's element may have come only after that update.
            Err(error) if resolve::may_change(&error) || error.code == Code::StaleRef => Ok(false),
            result => result.map(|()| true),
        };
        while holds(apply_where(tree, self.known(), fits))? {
            if holds(apply_where(tree, self.found.iter().chain(&self.skipped_as_unseen()), fits))? {
                return Ok(true);
            }
            if self.skipped.is_empty() {
                break;
            }
            self.look_at_skipped(device)?;
        }
        Ok(false)
    }
}
