//! Letting the pixels decide about the nodes that a claim rests on, where the layout leaves a doubt.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::text::{Matcher, quote, shorten};
use uiproof_core::{
    Claim, Code, Condition, Error, Filter, Inspection, Locator, Node, NodeId, Paint, Pattern, Result, Role, Snapshot,
    State, Unseen,
};

use crate::device::Device;
use crate::observer::Observer;
use crate::tree_pattern::TreePattern;
use crate::{absence, judge};

/// For this long, a node with the same doubts is not photographed again for a `never` clause.
const RECHECK_AFTER: Duration = Duration::from_secs(1);
/// Of a tree whose paint was not looked at, this many nodes are photographed for a `never` clause.
const MAX_UNEXAMINED: usize = 20;
/// The nodes in doubt that are out of view are scrolled to in batches of this size, and in this many at most.
const BATCH: usize = 8;
const MAX_BATCHES: usize = 5;
/// The same, for a claim that each of them may bear on.
const MAX_BATCHES_FOR_ALL: usize = 25;
/// Nodes with the doubts of one that is seen go in larger batches, as one set of pictures settles most of them.
const SKIPPED_BATCH: usize = 16;
/// The most of those that one check looks at.
const MAX_SKIPPED: usize = 1_000;

/// What the pixels showed of one node.
#[derive(Clone)]
struct Finding {
    id: NodeId,
    text: String,
    /// The node's doubts when its picture was taken.
    doubts: Vec<String>,
    paint: Paint,
}

/// What one look at the pixels showed.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    found: Vec<Finding>,
    /// The positions of the nodes out of view that were not scrolled to, because another with the same doubts is seen.
    /// Scrolling through a long list takes long, so they are looked at only when a pass would rest on them.
    skipped: Vec<usize>,
    /// The number of the first update that came after the tree which was looked at.
    next_update: usize,
}

/// As [`judge::on_tree`], for the screen as it is now: with its pixels where they are needed, which are left in `pixels`,
/// and with what earlier screens say about an absence.
pub(crate) fn judge(
    observer: &mut Observer,
    condition: &Condition,
    tree: &Arc<Snapshot>,
    pixels: &mut Findings,
) -> Result<()> {
    let next_update = observer.history.since_input.next_number();
    let root = &observer.settings.root;
    *pixels = Findings { next_update, ..Findings::of_condition(&mut observer.device, tree, condition, root)? };
    let holds = |tree: Arc<Snapshot>| judge::on_tree(condition, &tree, root).is_ok();
    let rests_on_unknown = |pixels: &Findings| holds(pixels.apply(tree)) && !holds(pixels.apply_at_worst(tree));
    let can_be_proven = |pixels: &Findings| holds(apply_by_id(tree, pixels.found.iter()));
    while !pixels.skipped.is_empty() && rests_on_unknown(pixels) && can_be_proven(pixels) {
        pixels.look_at_skipped(&mut observer.device, tree, condition)?;
    }
    if pixels.found.iter().any(|finding| finding.paint == Paint::Changed) {
        return Err(Error::new(Code::PartialSnapshot, "it changing or loading each time that its picture was taken")
            .hint("use `expect` for what is shown only for a moment"));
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

/// The positions of the nodes in doubt that decide whether a locator's matches are seen, and with `words` what they say.
fn in_doubt(tree: &Snapshot, locator: &Locator, words: bool) -> Result<Vec<usize>> {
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
fn in_doubt_for(tree: &Snapshot, condition: &Condition, root: &Path) -> Result<Vec<usize>> {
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
fn claimed_words(locator: &Locator, claim: &Claim) -> Result<Vec<Matcher>> {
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

impl Findings {
    /// Looks at the pixels of what a condition rests on. It costs nothing if there is no doubt.
    fn of_condition(device: &mut Device, tree: &Snapshot, condition: &Condition, root: &Path) -> Result<Findings> {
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
    fn of(
        device: &mut Device,
        tree: &Snapshot,
        mut positions: Vec<usize>,
        condition: Option<&Condition>,
    ) -> Result<Findings> {
        // What is not looked at in the end counts as there, unless that could make a claim hold.
        let errs_toward_seen = condition.is_none_or(judge::is_absence);
        // A polled device may have an element in its tree before it is drawn, so pixels cannot show that one is not there.
        if errs_toward_seen && !device.sees_all() {
            return Ok(Findings::default());
        }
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
            Finding::of_each(device, tree, batch, Inspection { may_scroll, every_word, is_silent: false })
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
            return Ok(Findings { found, ..Findings::default() });
        }
        let rest = [batch, left].concat();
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
        Ok(Findings { found: [found, rest].concat(), skipped, next_update: 0 })
    }

    /// Looks at the next of the nodes that were skipped.
    fn look_at_skipped(&mut self, device: &mut Device, tree: &Snapshot, condition: &Condition) -> Result<()> {
        let every_word = match condition.positive() {
            Condition::Element { target, claim } => !claimed_words(target, claim)?.is_empty(),
            _ => false,
        };
        let batch = Vec::from_iter(self.skipped.drain(..self.skipped.len().min(SKIPPED_BATCH)));
        let how = Inspection { may_scroll: true, every_word, is_silent: true };
        self.found.extend(Finding::of_each(device, tree, &batch, how)?);
        Ok(())
    }

    /// Whether the update with this number needs pictures that were not taken yet.
    pub fn must_wait(&self, update: usize, tree: &Snapshot, condition: &Condition, root: &Path) -> bool {
        update >= self.next_update && in_doubt_for(tree, condition, root).is_ok_and(|found| !found.is_empty())
    }

    /// The tree that was looked at, with what the pixels showed.
    fn apply(&self, tree: &Arc<Snapshot>) -> Arc<Snapshot> {
        apply_by_id(tree, self.found.iter().filter(|finding| finding.why_unknown().is_none()))
    }

    /// The same, if nothing is seen whose paint is unknown or was skipped.
    fn apply_at_worst(&self, tree: &Arc<Snapshot>) -> Arc<Snapshot> {
        let unseen = Paint::Unseen { cause: unknown_cause(), doubts: Vec::new() };
        let skipped = Vec::from_iter(self.skipped.iter().map(|at| Finding::new(&tree[*at], unseen.clone())));
        apply_by_id(tree, self.found.iter().chain(&skipped))
    }

    /// An earlier tree, with what the pixels showed of the nodes that were then in doubt for the same chief reason,
    /// or whose paint was not looked at. Of any other moment only the layout is known.
    pub fn apply_to_earlier(&self, tree: &Arc<Snapshot>) -> Arc<Snapshot> {
        fn chief(doubts: &[String]) -> Option<&str> {
            doubts.first()?.lines().next()
        }
        self.apply_where(tree, |finding, node| {
            // The app may have drawn the same words again, in a new element.
            let is_same = finding.id == node.id || (!node.text.trim().is_empty() && finding.text == node.text);
            is_same && node.doubts.as_ref().is_none_or(|doubts| chief(doubts) == chief(&finding.doubts))
        })
    }

    fn apply_where(&self, tree: &Arc<Snapshot>, fits: fn(&Finding, &Node) -> bool) -> Arc<Snapshot> {
        apply(tree, |node| {
            let fitting = || self.found.iter().filter(|finding| fits(finding, node));
            fitting().find(|finding| finding.id == node.id).or_else(|| fitting().next())
        })
    }
}

fn apply_by_id<'a>(tree: &Arc<Snapshot>, findings: impl Iterator<Item = &'a Finding>) -> Arc<Snapshot> {
    let by_id: HashMap<NodeId, &Finding> = findings.map(|finding| (finding.id, finding)).collect();
    if by_id.is_empty() { tree.clone() } else { apply(tree, |node| by_id.get(&node.id).copied()) }
}

/// The tree with what the pixels showed of the nodes that its layout shows.
fn apply<'a>(tree: &Arc<Snapshot>, finding_for: impl Fn(&Node) -> Option<&'a Finding>) -> Arc<Snapshot> {
    let shown = tree.nodes().iter().enumerate().filter(|(_, node)| node.unseen.is_none());
    let found: Vec<(usize, &Finding)> = shown.filter_map(|(at, node)| Some((at, finding_for(node)?))).collect();
    if found.is_empty() {
        return tree.clone();
    }
    Arc::new(tree.with_nodes(|nodes| {
        for (at, finding) in &found {
            let node = &mut nodes[*at];
            match &finding.paint {
                Paint::Seen { scrolled_out, shown } => {
                    node.scrolled_out |= scrolled_out;
                    node.shown = shown.clone().filter(|_| node.text == finding.text).or(node.shown.take());
                }
                Paint::Unseen { cause, .. } => node.unseen = Some(cause.clone()),
                Paint::Unknown(_) => node.unseen = Some(unknown_cause()),
                Paint::Unloaded => node.unloaded = true,
                Paint::Changed => {}
            }
        }
        let containers: BTreeSet<usize> = found.iter().flat_map(|(at, _)| tree.ancestors(*at)).collect();
        // From the back, so that each comes after those inside it.
        containers.into_iter().rev().for_each(|at| follow_content(tree, nodes, at));
    }))
}

fn unknown_cause() -> Unseen {
    Unseen::Illegible("its paint".into())
}

impl Finding {
    /// Asks the adapter about the nodes at these positions.
    fn of_each(device: &mut Device, tree: &Snapshot, positions: &[usize], how: Inspection) -> Result<Vec<Finding>> {
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let nodes: Vec<&Node> = positions.iter().map(|at| &tree[*at]).collect();
        let (adapter, deadline) = device.adapter()?;
        let paints = adapter.inspect_paint(&nodes, how, deadline)?;
        Ok(nodes.into_iter().zip(paints).map(|(node, paint)| Finding::new(node, paint)).collect())
    }

    fn why_unknown(&self) -> Option<&Error> {
        if let Paint::Unknown(error) = &self.paint { Some(error) } else { None }
    }

    fn is_unseen(&self) -> bool {
        matches!(self.paint, Paint::Unseen { .. })
    }

    fn new(node: &Node, mut paint: Paint) -> Finding {
        let mut doubts = node.doubts.clone().unwrap_or_default();
        match &mut paint {
            Paint::Seen { shown, .. } => *shown = shown.take().or_else(|| node.shown.clone()),
            Paint::Unseen { doubts: then, .. } => doubts.clone_from(then),
            _ => {}
        }
        Finding { id: node.id, text: node.text.clone(), doubts, paint }
    }
}

/// Makes a container as unseen or as far out of view as all that it holds.
fn follow_content(tree: &Snapshot, nodes: &mut [Node], at: usize) {
    if nodes[at].incomplete || nodes[at].role == Role::Document {
        return;
    }
    let children = || tree.children(at).filter(|child| tree[*child].unseen.is_none()).map(|child| &nodes[child]);
    let causes: Option<Vec<&Unseen>> = children().map(|child| child.unseen.as_ref()).collect();
    let cause = causes.and_then(|causes| causes.first().copied().cloned());
    let is_in_view = children().any(Node::is_on_screen);
    nodes[at].unseen = nodes[at].unseen.take().or(cause);
    nodes[at].scrolled_out |= !is_in_view;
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
        self.0.as_ref().map_or(tree.clone(), |(_, findings)| findings.apply_where(tree, is_about))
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
