//! Letting the pixels decide about the nodes that a claim rests on, where the layout leaves a doubt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::text::{quote, shorten};
use uiproof_core::{
    Claim, Code, Condition, Error, Filter, Locator, Node, NodeId, Paint, Pattern, Result, Role, Snapshot, State, Unseen,
};

use crate::device::Device;
use crate::observer::Observer;
use crate::{absence, judge};

/// For this long, a node with the same doubts is not photographed again for a `never` clause.
const RECHECK_AFTER: Duration = Duration::from_secs(1);
/// Of a tree whose paint was not looked at, this many nodes are photographed for a `never` clause.
const MAX_UNEXAMINED: usize = 20;
/// The nodes in doubt that are out of view are scrolled to in batches of this size, and in this many at most.
const BATCH: usize = 8;
const MAX_BATCHES: usize = 5;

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
    *pixels = Findings { next_update, ..Findings::of_condition(&mut observer.device, tree, condition.positive())? };
    if pixels.found.iter().any(|finding| finding.paint == Paint::Changed) {
        return Err(Error::new(Code::PartialSnapshot, "it changing or loading each time that its picture was taken")
            .hint("use `expect` for what is shown only for a moment"));
    }
    let tree = pixels.apply(tree);
    let result = judge::on_tree(condition, &tree, &observer.settings.root);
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
    // All of a text only says which element is meant. A part of it is what is looked for.
    let parts = locator.filters.iter().filter_map(|filter| match filter {
        Filter::Text(part @ (Pattern::Part(_) | Pattern::Regex(_))) => Some(part.matcher()),
        _ => None,
    });
    let wanted: Vec<_> = match claim {
        Claim::Text(text) if tree[at].value.is_none() => vec![text.strict_matcher()?],
        Claim::Visible => parts.collect::<Result<_>>()?,
        _ => Vec::new(),
    };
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
    let is_plain = |node: &Node| node.unseen.is_none() && node.doubts.as_ref().is_some_and(Vec::is_empty);
    // Hiding one match makes another the nth, so those count that come up to the nth of which there is no doubt.
    let mut matches = tree.find_among(&Locator { nth: None, ..locator.clone() }, &|node| node.unseen.is_none())?;
    let mut sure_ones_needed =
        locator.nth.map_or(i64::MAX, |nth| if nth < 0 { nth.saturating_neg() } else { nth.saturating_add(1) });
    if locator.nth.is_some_and(|nth| nth < 0) {
        matches.reverse();
    }
    let mut found = Vec::new();
    for at in matches {
        let parts = at..tree.descendants(at).end;
        let needs_words = words || reads_text || (has_name && tree[at].name.is_empty());
        let before = found.len();
        if needs_words || !tree.nodes()[parts.clone()].iter().any(is_plain) {
            found.extend(parts.filter(|part| tree[*part].is_in_doubt()));
        }
        sure_ones_needed -= i64::from(found.len() == before && !tree[at].inert);
        if sure_ones_needed == 0 {
            break;
        }
    }
    Ok(found)
}

/// As [`in_doubt`], for all that a condition is about.
fn in_doubt_for(tree: &Snapshot, condition: &Condition) -> Result<Vec<usize>> {
    let condition = condition.positive();
    let words = matches!(condition, Condition::Element { claim: Claim::Text(_), .. });
    let mut found = Vec::new();
    if matches!(condition, Condition::Element { .. } | Condition::Ready { .. }) {
        for locator in condition.locators() {
            found.extend(in_doubt(tree, locator, words)?);
        }
    }
    Ok(found)
}

impl Findings {
    /// Looks at the pixels of what a condition rests on. It costs nothing if there is no doubt.
    fn of_condition(device: &mut Device, tree: &Snapshot, condition: &Condition) -> Result<Findings> {
        let mut findings = Findings::of(device, tree, in_doubt_for(tree, condition)?, Some(condition))?;
        // An update from before the check does not say which words were cut off, so this goes for it too.
        let is_shortened = |node: &&Node| node.shown.is_some() && findings.found.iter().all(|one| one.id != node.id);
        let shortened: Vec<Finding> = (tree.nodes().iter().filter(is_shortened))
            .map(|node| Finding::new(node, Paint::Seen { scrolled_out: false, shown: None }))
            .collect();
        findings.found.extend(shortened);
        Ok(findings)
    }

    /// Scrolling through a long list takes long, and may make it load more. So a node out of view is taken to be seen
    /// like another with the very same doubts, unless it has the words that are claimed.
    fn of(
        device: &mut Device,
        tree: &Snapshot,
        mut positions: Vec<usize>,
        condition: Option<&Condition>,
    ) -> Result<Findings> {
        let claim = if let Some(Condition::Element { claim, .. }) = condition { Some(claim) } else { None };
        let may_scroll = claim != Some(&Claim::Is(State::OnScreen, true));
        let words = if let Some(Claim::Text(words)) = claim { Some(words.strict_matcher()?) } else { None };
        let is_claimed = |at: &usize| words.as_ref().is_some_and(|words| words.matches(&tree[*at].text));
        positions.sort_unstable();
        positions.dedup();
        let (mut batch, mut left): (Vec<usize>, Vec<usize>) =
            positions.into_iter().partition(|at| !tree[*at].scrolled_out);
        left.retain(|_| may_scroll);
        left.sort_by_key(|at| !is_claimed(at));
        let mut inspect = |batch: &[usize], may_scroll: bool| -> Result<Vec<Finding>> {
            if batch.is_empty() {
                return Ok(Vec::new());
            }
            let nodes: Vec<&Node> = batch.iter().map(|at| &tree[*at]).collect();
            let (adapter, deadline) = device.adapter()?;
            let paints = adapter.inspect_paint(&nodes, may_scroll, deadline)?;
            Ok(nodes.into_iter().zip(paints).map(|(node, paint)| Finding::new(node, paint)).collect())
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
        // What is not looked at in the end counts as there, unless that could make a claim hold.
        let errs_toward_seen = condition.is_none_or(judge::is_absence);
        for _ in 0..=MAX_BATCHES {
            let latest = inspect(&std::mem::take(&mut batch), may_scroll)?;
            let is_hopeless = !errs_toward_seen && latest.len() == BATCH && latest.iter().all(Finding::is_unseen);
            found.extend(latest);
            left.retain(|at| is_claimed(at) || own(*at).is_some() || like(&found, *at, false).is_none());
            if is_hopeless && left.iter().all(|at| like(&found, *at, true).is_some()) {
                break;
            }
            batch = left.drain(..left.len().min(BATCH)).collect();
        }
        let rest = batch.into_iter().chain(left).filter(|_| !errs_toward_seen);
        let unseen = |at: usize| Some(Finding::new(&tree[at], own(at).or_else(|| like(&found, at, true))?));
        let unseen: Vec<Finding> = rest.filter_map(unseen).collect();
        Ok(Findings { found: [found, unseen].concat(), next_update: 0 })
    }

    /// Whether the update with this number needs pictures that were not taken yet.
    pub fn must_wait(&self, update: usize, tree: &Snapshot, condition: &Condition) -> bool {
        update >= self.next_update && in_doubt_for(tree, condition).is_ok_and(|found| !found.is_empty())
    }

    /// The tree that was looked at, with what the pixels showed.
    fn apply(&self, tree: &Arc<Snapshot>) -> Arc<Snapshot> {
        self.apply_where(tree, |finding, node| finding.id == node.id)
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
        let finding_for = |node: &Node| {
            let fitting = || self.found.iter().filter(|finding| node.unseen.is_none() && fits(finding, node));
            fitting().find(|finding| finding.id == node.id).or_else(|| fitting().next())
        };
        let found: Vec<(usize, &Finding)> =
            tree.nodes().iter().enumerate().filter_map(|(at, node)| Some((at, finding_for(node)?))).collect();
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
                    Paint::Unloaded => node.unloaded = true,
                    Paint::Changed => {}
                }
            }
            for (at, _) in &found {
                tree.ancestors(*at).for_each(|up| follow_content(tree, nodes, up));
            }
        }))
    }
}

impl Finding {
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
    pub fn correct(&mut self, device: &mut Device, tree: &Arc<Snapshot>, condition: &Condition) -> Arc<Snapshot> {
        let mut positions = in_doubt_for(tree, condition).unwrap_or_default();
        // A new document reports itself before it has learned what is watched.
        if let (Condition::Element { target, .. }, true) = (condition, device.sees_all()) {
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
