//! What the pixels showed of one node, and a tree that is corrected by that.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use uiproof_core::{Error, Inspection, Node, NodeId, Paint, Result, Role, Snapshot, Unseen};

use crate::device::Device;

/// What the pixels showed of one node.
#[derive(Clone)]
pub(super) struct Finding {
    pub(super) id: NodeId,
    pub(super) text: String,
    /// The node's doubts when its picture was taken.
    pub(super) doubts: Vec<String>,
    pub(super) paint: Paint,
}

impl Finding {
    /// Asks the adapter about these nodes.
    pub(super) fn of_each(device: &mut Device, nodes: Vec<&Node>, how: Inspection) -> Result<Vec<Finding>> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let (adapter, deadline) = device.adapter()?;
        let paints = adapter.inspect_paint(&nodes, how, deadline)?;
        Ok(nodes.into_iter().zip(paints).map(|(node, paint)| Finding::new(node, paint)).collect())
    }

    pub(super) fn why_unknown(&self) -> Option<&Error> {
        if let Paint::Unknown(error) = &self.paint { Some(error) } else { None }
    }

    pub(super) fn is_unseen(&self) -> bool {
        matches!(self.paint, Paint::Unseen { .. })
    }

    pub(super) fn new(node: &Node, mut paint: Paint) -> Finding {
        let mut doubts = node.doubts.clone().unwrap_or_default();
        match &mut paint {
            Paint::Seen { shown, .. } => *shown = shown.take().or_else(|| node.shown.clone()),
            Paint::Unseen { doubts: then, .. } => doubts.clone_from(then),
            _ => {}
        }
        Finding { id: node.id, text: node.text.clone(), doubts, paint }
    }
}

/// The tree with the finding that fits each node, its own before any other.
pub(super) fn apply_where<'a>(
    tree: &Arc<Snapshot>,
    findings: impl Iterator<Item = &'a Finding> + Clone,
    fits: impl Fn(&Finding, &Node) -> bool,
) -> Arc<Snapshot> {
    apply(tree, |node| {
        let fitting = || findings.clone().filter(|finding| fits(finding, node));
        fitting().find(|finding| finding.id == node.id).or_else(|| fitting().next())
    })
}

pub(super) fn apply_by_id<'a>(tree: &Arc<Snapshot>, findings: impl Iterator<Item = &'a Finding>) -> Arc<Snapshot> {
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

pub(super) fn unknown_cause() -> Unseen {
    Unseen::Illegible("its paint".into())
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
