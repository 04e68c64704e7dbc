//! In what way a check that held has stopped holding.

use std::path::Path;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{
    Claim, Code, Condition, Error, Filter, Locator, Node, NodeId, Rect, Result, Role, Scope, Snapshot, State, Verdict,
};

use crate::history::History;
use crate::{judge, resolve};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lapse {
    /// What was checked has left.
    Left,
    /// It is as it was before an action.
    Back,
    /// It says something else, or something else has taken its place.
    Differs,
    /// What had to be absent is there.
    Present,
    /// The screen cannot be judged.
    Unknown,
}

/// What the screen showed when a check held.
pub(crate) struct Shown {
    /// The one element that the check was about, and where it was.
    element: Option<(NodeId, Option<Rect>)>,
    document: Option<NodeId>,
    url: String,
    pub says: String,
    /// That of the condition, and of its element, which may stop fitting the locator.
    pub scope: Scope,
}

impl Shown {
    /// `scope` is the one that the condition was judged in.
    pub fn new(condition: &Condition, tree: &Snapshot, scope: &Scope) -> Shown {
        let element = about_one(condition).and_then(|(target, _)| resolve::one(tree, target).ok());
        let element = element.map(|at| (tree[at].id, tree[at].bounds));
        let (document, url) = (document_of(tree), tree.url.clone());
        let shown = Shown { element, document, url, says: String::new(), scope: scope.clone() };
        Shown { says: shown.says_now(condition, tree), scope: scope.clone().and(&Scope::of(&shown.locator())), ..shown }
    }

    fn locator(&self) -> Option<Locator> {
        self.element.map(|(id, _)| Filter::Node(id).into())
    }

    /// The element on another screen: the same node, or the one that has been drawn in its place.
    fn find(&self, target: &Locator, tree: &Snapshot) -> Option<usize> {
        let same = self.element.and_then(|(id, _)| tree.position(id)).filter(|at| tree[*at].unseen.is_none());
        same.or_else(|| resolve::one(tree, target).ok())
    }

    /// Whether the condition holds. A twin that has appeared since takes nothing from it.
    pub fn judge(&self, condition: &Condition, tree: &Snapshot, root: &Path) -> Result<()> {
        match (judge::on_tree(condition, tree, root), about_one(condition), self.locator()) {
            (Err(error), Some((_, claim)), Some(target)) if error.code == Code::AmbiguousTarget => {
                let own = judge::on_tree(&Condition::Element { target, claim: claim.clone() }, tree, root);
                own.or_else(|error| if error.code == Code::StaleRef { Ok(()) } else { Err(error) })
            }
            (Err(error), ..) if error.code == Code::StaleRef => {
                Err(Error::new(Code::CheckFailed, error.message.clone()))
            }
            (result, ..) => result,
        }
    }

    /// What the subject of the condition says on a screen, in a form that is only good for comparing.
    pub fn says_now(&self, condition: &Condition, tree: &Snapshot) -> String {
        match condition {
            Condition::Url(_) => tree.url.clone(),
            Condition::Title(_) => tree.title.clone(),
            // A count is no clock, so it is written without digits.
            Condition::Element { target, claim: Claim::Count(_) } => {
                "|".repeat(resolve::seen(tree, target).map_or(0, |found| found.len()))
            }
            _ => about_one(condition)
                .and_then(|(target, claim)| Some(says(claim, tree, self.find(target, tree)?)))
                .unwrap_or_default(),
        }
    }

    /// Whether a later condition, which holds on `tree`, is about the same thing.
    pub fn shares_subject(&self, own: &Condition, later: &Condition, tree: &Snapshot) -> bool {
        let (Condition::Element { target: own, .. }, Condition::Element { target: later, .. }) = (own, later) else {
            return std::mem::discriminant(own) == std::mem::discriminant(later);
        };
        let found = |target| resolve::seen(tree, target).unwrap_or_default();
        let ours: Vec<usize> = found(own).into_iter().chain(self.find(own, tree)).collect();
        let encloses = |outer: usize, inner: usize| outer == inner || tree.descendants(outer).contains(&inner);
        // A container that merely is there says nothing about what is in it.
        own == later
            || found(later).into_iter().any(|at| {
                ours.iter().any(|own| encloses(*own, at) || (encloses(at, *own) && tree.text(at) == tree.text(*own)))
            })
    }

    /// How the condition has come to give this error, and the error that says it best.
    pub fn lapse(&self, (condition, error): (&Condition, Error), tree: &Snapshot, history: &History) -> (Lapse, Error) {
        let now = self.says_now(condition, tree);
        let is_back = || history.before_actions().any(|earlier| self.says_now(condition, &earlier) == now);
        let lapse = match condition {
            _ if error.code.verdict() != Verdict::Fail => Lapse::Unknown,
            // What had to lack something has left, and lacks it still.
            Condition::Not(inner) if about_one(inner).is_some_and(|(target, _)| self.find(target, tree).is_none()) => {
                Lapse::Left
            }
            _ if judge::is_absence(condition) => Lapse::Present,
            Condition::Url(_) | Condition::Title(_) if is_back() => Lapse::Back,
            Condition::Url(_) | Condition::Title(_) => Lapse::Differs,
            _ if document_of(tree) != self.document => Lapse::Left,
            Condition::Element { claim: Claim::Count(_), .. } if now.len() < self.says.len() || is_back() => {
                Lapse::Back
            }
            Condition::Element { claim: Claim::Count(_), .. } => Lapse::Differs,
            Condition::Element { target, claim } => match (self.find(target, tree), claim) {
                (Some(_), Claim::Value(_) | Claim::Is(..)) if is_back() => Lapse::Back,
                (Some(_), Claim::Is(State::Checked | State::Selected, _) | Claim::Is(State::Enabled, true)) => {
                    Lapse::Differs
                }
                // A pause before a button may be used again is meant to end, and the focus to move on.
                (Some(_), Claim::Is(..)) => Lapse::Left,
                (Some(_), _) if !now.is_empty() && now != self.says && is_back() => Lapse::Back,
                (Some(at), _) if !now.is_empty() && now != self.says && tree.url == self.url => {
                    return (Lapse::Differs, if *claim == Claim::Visible { in_its_place(tree, at) } else { error });
                }
                _ => match self.successor(tree, history) {
                    Some(at) => return (Lapse::Differs, in_its_place(tree, at)),
                    None => Lapse::Left,
                },
            },
            _ => Lapse::Left,
        };
        (lapse, error)
    }

    /// New words that came as the element left: where it was, or in an alert.
    fn successor(&self, tree: &Snapshot, history: &History) -> Option<usize> {
        let place = self.element.and_then(|(_, bounds)| bounds);
        let is_there =
            |node: &Node| node.bounds.zip(place).is_some_and(|(own, place)| own.intersection(&place).is_some());
        let is_news = |at: &usize| {
            let node = &tree[*at];
            let words = if node.role == Role::Alert { tree.text(*at) } else { node.text.clone() };
            node.id > history.newest_node
                && node.unseen.is_none()
                && !words.trim().is_empty()
                && (node.role == Role::Alert || is_there(node))
                && !history
                    .before_actions()
                    .any(|earlier| earlier.nodes().iter().any(|old| old.unseen.is_none() && old.text == words))
        };
        (0..tree.nodes().len()).find(is_news).filter(|_| tree.url == self.url)
    }
}

fn about_one(condition: &Condition) -> Option<(&Locator, &Claim)> {
    match condition {
        Condition::Element { claim: Claim::Absent | Claim::Gone | Claim::Count(_), .. } => None,
        Condition::Element { target, claim } => Some((target, claim)),
        _ => None,
    }
}

fn document_of(tree: &Snapshot) -> Option<NodeId> {
    tree.nodes().first().map(|node| node.id)
}

fn says(claim: &Claim, tree: &Snapshot, at: usize) -> String {
    let control = &tree[resolve::control_of(tree, at)];
    match claim {
        Claim::Is(state, _) => format!("{:?}", state.of(control)),
        Claim::Value(_) => control.value.clone().unwrap_or_default(),
        Claim::Property(property, _) => format!("{:?}", tree[at].properties.get(&property.key())),
        Claim::Visible => tree.label(at),
        _ => Some(tree.text(at)).filter(|text| !text.is_empty()).or_else(|| tree[at].value.clone()).unwrap_or_default(),
    }
}

fn in_its_place(tree: &Snapshot, at: usize) -> Error {
    Error::new(Code::CheckFailed, format!("{} in its place", quote(&shorten(&tree.label(at), 300))))
}
