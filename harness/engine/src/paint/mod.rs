//! Letting the pixels decide about the nodes that a claim rests on, where the layout leaves a doubt.

mod doubts;
mod finding;
mod findings;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Claim, Code, Condition, Error, Locator, Node, Result, Snapshot, State};

use self::doubts::{claimed_words, in_doubt, in_doubt_for};
use self::finding::{Finding, apply_by_id, apply_where};
pub(crate) use self::findings::Findings;
use crate::device::Device;
use crate::observer::Observer;
use crate::{absence, judge};

/// For this long, a node with the same doubts is not photographed again for a `never` clause.
const RECHECK_AFTER: Duration = Duration::from_secs(1);
/// Of a tree whose paint was not looked at, this many nodes are photographed for a `never` clause.
const MAX_UNEXAMINED: usize = 20;

/// As [`judge::on_tree`], for the screen as it is now: with its pixels where they are needed, which are left in `pixels`,
/// and with what earlier screens say about an absence. `is_last` says that a failure would be final.
pub(crate) fn judge(
    observer: &mut Observer,
    (condition, is_last): (&Condition, bool),
    tree: &Arc<Snapshot>,
    pixels: &mut Findings,
) -> Result<()> {
    let next_update = observer.history.since_input.next_number();
    let root = &observer.settings.root;
    *pixels = Findings::of_condition(&mut observer.device, tree, condition, root)?;
    pixels.next_update = next_update;
    let holds = |tree: Arc<Snapshot>| judge::on_tree(condition, &tree, root).is_ok();
    // A count that is too high is more often waiting for the app than for a hidden row, so that is looked into last.
    let may_be_fewer = |pixels: &Findings| match condition {
        Condition::Element { target, claim: Claim::Count(wanted) } if is_last => {
            pixels.counts(tree, target).is_ok_and(|counts| counts.contains(wanted))
        }
        _ => false,
    };
    let rests_on_unknown =
        |pixels: &Findings| may_be_fewer(pixels) || (holds(pixels.apply(tree)) && !holds(pixels.apply_at_worst(tree)));
    let can_be_proven = |pixels: &Findings| may_be_fewer(pixels) || holds(apply_by_id(tree, pixels.found.iter()));
    while !pixels.skipped.is_empty() && rests_on_unknown(pixels) && can_be_proven(pixels) {
        pixels.look_at_skipped(&mut observer.device)?;
    }
    if pixels.are_outdated() {
        return Err(keeps_changing());
    }
    if let Some(error) = pixels.found.iter().find_map(Finding::why_unknown).filter(|_| rests_on_unknown(pixels)) {
        return Err(error.clone().expected(condition));
    }
    let tree = pixels.apply(tree);
    let result = judge::on_tree(condition, &tree, root);
    if result.as_ref().is_err_and(|error| error.code != Code::CheckFailed) {
        return result;
    }
    absence::is_conclusive(condition, &tree, &observer.history).and(result)
}

/// A tree that was read [for its paint](uiproof_core::Scope::paint), in which the matches that the pixels do not show are unseen.
pub(crate) fn settle_doubts(device: &mut Device, tree: &Arc<Snapshot>, locator: &Locator) -> Result<Arc<Snapshot>> {
    Ok(Findings::of(device, tree, in_doubt(tree, locator, false)?, None)?.apply(tree))
}

/// The same, for a read that must not count a match which is not seen. So each one is looked at.
/// `None` if one has changed since the tree was read.
pub(crate) fn settle_each(
    device: &mut Device,
    tree: &Arc<Snapshot>,
    locator: &Locator,
) -> Result<Option<Arc<Snapshot>>> {
    let counting = Condition::Element { target: locator.clone(), claim: Claim::Count(1) };
    let mut pixels = Findings::of(device, tree, in_doubt(tree, locator, false)?, Some(&counting))?;
    while !pixels.counts(tree, locator)?.is_empty() {
        if let (Some(error), true) = (pixels.found.iter().find_map(Finding::why_unknown), pixels.skipped.is_empty()) {
            return Err(error.clone().expected(format!("to look for {locator}")));
        }
        pixels.look_at_skipped(device)?;
    }
    Ok((!pixels.are_outdated()).then(|| pixels.apply_at_worst(tree)))
}

pub(crate) fn keeps_changing() -> Error {
    Error::new(Code::PartialSnapshot, "it changing or loading each time that its picture was taken")
        .hint("use `expect` for what is shown only for a moment")
}

/// Whether a claim that holds of a node's markup also holds of what is drawn: its picture, and the words asked about.
pub(crate) fn is_all_shown((locator, claim): (&Locator, &Claim), tree: &Snapshot, at: usize) -> Result<()> {
    if tree[at].unloaded && matches!(claim, Claim::Visible | Claim::Is(State::OnScreen, true)) {
        return Err(Error::new(Code::CheckFailed, format!("{}, but its picture has not loaded", tree.describe(at))));
    }
    if tree.nodes()[at..tree.descendants(at).end].iter().all(|node| node.shown.is_none()) {
        return Ok(());
    }
    let is_value = matches!(claim, Claim::Text(_)) && tree[at].value.is_some();
    let wanted = if is_value { Vec::new() } else { claimed_words(locator, claim)? };
    let shown = as_shown(tree);
    if wanted.iter().all(|words| shown.has_text(at, words)) {
        return Ok(());
    }
    let found = format!("{}, with the rest cut off or covered", quote(&shorten(&shown.text(at), 300)));
    Err(Error::new(Code::CheckFailed, found)
        .hint("check the words that are drawn, or find the element by all of its text"))
}

/// What the pixels last showed for a `never` clause or a recheck, so that a page which keeps changing is not photographed each time.
#[derive(Default)]
pub(crate) struct RecentFindings(Option<(Instant, Findings)>);

impl RecentFindings {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// `tree` without the nodes that are hidden now, and had exactly the same doubts in it. A moment that is over,
    /// or of which no picture can be taken, keeps its layout facts.
    pub fn correct(
        &mut self,
        device: &mut Device,
        tree: &Arc<Snapshot>,
        condition: &Condition,
        root: &Path,
    ) -> Arc<Snapshot> {
        if !device.sees_all() {
            return tree.clone();
        }
        let mut positions = in_doubt_for(tree, condition, root).unwrap_or_default();
        // A new document reports itself before it has learned what is watched.
        if let Condition::Element { target, .. } = condition {
            let matches = tree.find_among(target, &|node| node.unseen.is_none()).unwrap_or_default();
            let parts = matches.into_iter().flat_map(|at| at..tree.descendants(at).end);
            let is_unexamined = |at: &usize| {
                tree[*at].unseen.is_none() && tree[*at].doubts.is_none() && tree.descendants(*at).is_empty()
            };
            positions.extend(parts.filter(is_unexamined).take(MAX_UNEXAMINED));
        }
        let is_about: fn(&Finding, &Node) -> bool = |finding, node| {
            finding.id == node.id && node.doubts.as_ref().is_none_or(|doubts| *doubts == finding.doubts)
        };
        let is_recent = |(taken, findings): &(Instant, Findings)| {
            taken.elapsed() < RECHECK_AFTER
                && positions.iter().all(|at| findings.found.iter().any(|one| is_about(one, &tree[*at])))
        };
        if positions.is_empty() {
            return tree.clone();
        }
        if !self.0.as_ref().is_some_and(is_recent) {
            self.0 = Findings::of(device, tree, positions, None).ok().map(|findings| (Instant::now(), findings));
        }
        self.0.as_ref().map_or(tree.clone(), |(_, findings)| apply_where(tree, findings.found.iter(), is_about))
    }
}

/// The tree with only the words that are shown.
fn as_shown(tree: &Snapshot) -> Snapshot {
    tree.with_nodes(|nodes| {
        for node in nodes {
            let Some(shown) = node.shown.take() else { continue };
            let keep = |(drawn, shown): (char, char)| if shown == ' ' { ' ' } else { drawn };
            node.drawn = node.drawn.chars().zip(shown.chars()).map(keep).collect();
            node.text = shown;
        }
    })
}
