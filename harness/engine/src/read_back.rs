//! After `fill`, `check`, `expand` and `select`, the control must show the result.

use std::sync::Arc;

use uiproof_core::text::{fold, quote, shorten};
use uiproof_core::{
    Code, Deadline, Error, Extent, Fact, Filter, Locator, Node, NodeId, Rect, Result, Role, Scope, Snapshot, State,
    show_duration,
};

use crate::observer::{Observer, POLL};
use crate::{resolve, settle, unreported};

/// The control that a verb works on.
pub(crate) struct Control<'a> {
    pub locator: &'a Locator,
    /// The tree before the first input, and the control's position in it.
    pub before: Arc<Snapshot>,
    pub at: usize,
}

pub(crate) fn brief(text: &str) -> String {
    quote(&shorten(text, 300))
}

/// The error for a control that does not show what it should.
pub(crate) fn not_shown(name: &str, wanted: String, found: String) -> Error {
    let error = Error::new(Code::NotReadBack, found).expected(format!("{name} to {wanted}"));
    error.hint("the input was delivered, and the control did not follow it").delivered()
}

impl Control<'_> {
    /// The control as it was before the first input.
    pub fn node(&self) -> &Node {
        &self.before[self.at]
    }

    pub fn name(&self) -> String {
        if self.node().name.is_empty() { self.node().role.to_string() } else { self.before.describe(self.at) }
    }

    pub fn scope(&self) -> Scope {
        Scope::of([&Filter::Node(self.node().id).into()])
    }

    pub fn was_inside(&self, outer: NodeId) -> bool {
        self.before.ancestors(self.at).any(|up| self.before[up].id == outer)
    }

    /// Its position in a later tree. One that was drawn anew is found again, unless only its place told it from others.
    pub fn find(&self, tree: &Snapshot) -> Option<usize> {
        let control_near = |found: usize| {
            let at = resolve::control_of(tree, found);
            let mut near = std::iter::once(at).chain(tree.descendants(at)).chain(tree.ancestors(at).take(4));
            near.find(|other| tree[*other].role == self.node().role)
        };
        tree.position(self.node().id).or_else(|| match resolve::one(tree, self.locator) {
            _ if self.locator.nth.is_some() => None,
            Ok(found) => control_near(found),
            // What it has opened may repeat its words.
            Err(_) => (tree.find(self.locator).ok()?.into_iter().filter_map(control_near))
                .find(|at| tree[*at].bounds.is_some() && tree[*at].bounds == self.node().bounds),
        })
    }

    /// As [`find`](Self::find), for a control that has more input to take.
    pub fn require(&self, tree: &Snapshot) -> Result<usize> {
        self.find(tree).ok_or_else(|| Error::new(Code::TargetMissing, format!("{} no longer there", self.name())))
    }

    pub fn not_shown(&self, wanted: String, found: String) -> Error {
        not_shown(&self.name(), wanted, found)
    }

    /// Waits until the control passes `check`, and gives where it is then. If it has left the screen, as a grid's
    /// editor does, the words that it has left in its place must pass `is_result`.
    pub fn read_back(
        &self,
        observer: &mut Observer,
        extent: Extent,
        check: impl Fn(&Snapshot, usize) -> Result<()>,
        is_result: impl Fn(&str) -> bool,
    ) -> Result<Option<(Arc<Snapshot>, usize)>> {
        let time = observer.settings.action_time;
        let until = Deadline::after(time);
        let mut scope = self.scope().and(&Scope::of([self.locator])).with_extent(extent);
        let (mut tree, mut settled) = (observer.observe(&scope, until)?, false);
        loop {
            let result = match self.find(&tree) {
                Some(at) => {
                    let checked = check(&tree, at);
                    if checked.is_err() {
                        unreported::is_known(&tree, at, Fact::Value).map_err(Error::delivered)?;
                    }
                    checked.map(|()| Some((tree.clone(), at)))
                }
                None if settled => self.check_place(&tree, &is_result).map(|was_read| {
                    // A to-do leaves its list when it is ticked, and a code box submits itself.
                    if !was_read {
                        observer.warn(format!("{} left the screen before it could be read back", self.locator));
                    }
                    None
                }),
                None => {
                    scope.extent = Extent::Whole;
                    (tree, settled) = (settle::briefly(observer, &scope)?.snapshot, true);
                    continue;
                }
            };
            match result {
                Err(mut error) if until.passed() => {
                    error.message += &format!(" after {}", show_duration(time));
                    return Err(error);
                }
                Err(_) => observer.wait(POLL.min(until.left()))?,
                Ok(found) => return Ok(found),
            }
            tree = observer.observe(&scope, until)?;
        }
    }

    /// Waits until the control has a state, or lacks it.
    pub fn read_back_state(&self, observer: &mut Observer, state: State, has: bool) -> Result<()> {
        let check = |tree: &Snapshot, at: usize| {
            // Some buttons say that they are expanded, and say nothing when they are not.
            let actual = state.of(&tree[at]).or((state == State::Expanded).then_some(false));
            let found = format!("it {}", actual.map_or("neither", |actual| state.word(actual)));
            if actual == Some(has) { Ok(()) } else { Err(self.not_shown(format!("be {}", state.word(has)), found)) }
        };
        self.read_back(observer, Extent::Candidates, check, |_| false).map(drop)
    }

    /// Judges what a field or list has left behind, and says whether there was anything to judge.
    fn check_place(&self, tree: &Snapshot, is_result: impl Fn(&str) -> bool) -> Result<bool> {
        let node = self.node();
        let old = node.value.clone().unwrap_or_else(|| self.before.text(self.at));
        let holds_text =
            node.checked.is_none() && (node.value.is_some() || node.widget.has_pop_up || node.role == Role::Group);
        let Some(place) = node.bounds.filter(|_| holds_text && !node.masked && tree.url == self.before.url) else {
            return Ok(false);
        };
        let dropped = |what: &str, words: &str| {
            let found = format!("it gone, and {} in {what}", brief(words));
            Err(self
                .not_shown("leave what was entered".into(), found)
                .hint("the editor closed, and the edit was dropped"))
        };
        if let Some(cell) = self.cell(tree, place) {
            let words = tree[cell].value.clone().unwrap_or_else(|| tree.text(cell));
            let in_a_part = || tree.descendants(cell).any(|inner| is_result(&tree.label(inner)));
            return if is_result(&words) || in_a_part() { Ok(true) } else { dropped("its cell", &words) };
        }
        let is_there =
            |other: &&Node| other.is_present() && other.bounds.is_some_and(|own| own.intersection(&place).is_some());
        let words: Vec<&str> = tree
            .nodes()
            .iter()
            .filter(is_there)
            .map(|other| other.text.trim())
            .filter(|text| !text.is_empty())
            .collect();
        match words.iter().find(|words| fold(words) == fold(&old)) {
            _ if words.iter().any(|words| is_result(words)) => Ok(true),
            Some(words) => dropped("its place", words),
            None => Ok(false),
        }
    }

    /// The cell that the control edited: the one that it was in, or was laid over.
    fn cell(&self, tree: &Snapshot, place: Rect) -> Option<usize> {
        let before = &self.before;
        let own = before.ancestors(self.at).find(|up| before[*up].role == Role::Cell);
        let cells = || (0..tree.nodes().len()).filter(|at| tree[*at].role == Role::Cell && tree[*at].is_present());
        let Some(own) = own else {
            let covered = |own: Rect| own.intersection(&place).map_or(0.0, |both| both.width * both.height);
            let fits = |own: Rect| covered(own) > 0.6 * (own.width * own.height).max(place.width * place.height);
            return cells().find(|at| tree[*at].bounds.is_some_and(fits));
        };
        // In a table that was drawn anew, the row is known by the words of its other cells.
        let others = |tree: &Snapshot, cell: usize| -> Vec<Option<String>> {
            let row = tree.parent(cell).into_iter().flat_map(|row| tree.children(row));
            row.map(|other| (other != cell).then(|| tree.text(other))).collect()
        };
        let row = others(before, own);
        tree.position(before[own].id).filter(|at| tree[*at].is_present()).or_else(|| {
            let mut same = cells().filter(|at| row.len() > 1 && others(tree, *at) == row);
            same.next().filter(|_| same.next().is_none())
        })
    }
}
