//! What a recorded step was aimed at, whether it is still there, and what comes closest when it is not.

use serde::{Deserialize, Serialize};
use uiproof_core::grammar::to_selector;
use uiproof_core::text::{fold, likeness, printable, quote, shorten};
use uiproof_core::{Action, Code, Command, Error, Gesture, Locator, Result, Role, Snapshot};

use crate::locate::{Prefer, locator_for, row_key};

const MARK: &str = "recorded v";
const VERSION: &str = "1";
const MAX_CANDIDATES: usize = 5;
/// The characters that are kept of a neighbour's words.
const NEIGHBOUR: usize = 40;

/// An element as it was. Role, name, id and row must stay; the rest only ranks candidates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Identity {
    role: Role,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    id: String,
    /// The words that tell its row from the others.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    row: String,
    /// The nearest landmark around it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    within: String,
    /// What is read just before it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    after: String,
    /// What is read just after it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    before: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    at: Option<(i32, i32)>,
}

/// Whether a comment holds an identity.
pub(crate) fn is_marked(comment: &str) -> bool {
    let rest = comment.get(MARK.len()..).filter(|_| comment[..MARK.len()].eq_ignore_ascii_case(MARK));
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('{'))
}

/// The element that an action is aimed at. One that need not be seen has no identity to check.
pub(crate) fn target(command: &Command) -> Option<&Locator> {
    match command {
        Command::Act(Action::Element { gesture: Gesture::Upload(_), .. }) => None,
        Command::Act(Action::Element { target, waive: None, .. } | Action::Drag { from: target, .. }) => Some(target),
        _ => None,
    }
}

pub(crate) fn target_mut(command: &mut Command) -> Option<&mut Locator> {
    match command {
        Command::Act(Action::Element { target, .. } | Action::Drag { from: target, .. }) => Some(target),
        _ => None,
    }
}

impl Identity {
    pub fn of(tree: &Snapshot, at: usize) -> Identity {
        let node = &tree[at];
        let landmark = tree.ancestors(at).find(|up| !matches!(tree[*up].role, Role::Generic | Role::Document));
        let says_something = |near: &usize| {
            let other = &tree[*near];
            other.is_present()
                && !tree.descendants(*near).contains(&at)
                && !(other.name.clone() + &other.text).trim().is_empty()
        };
        let name = tree.label(at);
        // A field's own label is read beside it, and says nothing new.
        let neighbour = |outwards: &mut dyn Iterator<Item = usize>| {
            let mut labels = outwards.filter(says_something).take(3).map(|near| tree.label(near));
            labels.find(|label| *label != name).map(|label| shorten(&label, NEIGHBOUR)).unwrap_or_default()
        };
        Identity {
            role: node.role,
            id: node.test_id.clone(),
            row: tree.row_of(at).and_then(|row| row_key(tree, row, at)).unwrap_or_default(),
            within: landmark
                .map(|up| format!("{} {}", tree[up].role, tree[up].name).trim().to_owned())
                .unwrap_or_default(),
            after: neighbour(&mut (0..at).rev()),
            before: neighbour(&mut (tree.descendants(at).end..tree.nodes().len())),
            at: node.bounds.map(|bounds| (bounds.center().x as i32, bounds.center().y as i32)),
            // What a field shows changes as it is filled in, so only its name counts.
            name: if node.editable || node.value.is_some() { uiproof_core::text::tidy(&node.name) } else { name },
        }
    }

    /// The identity in a comment, if it holds one.
    pub fn read(comment: &str) -> Result<Option<Identity>> {
        let Some((version, json)) = is_marked(comment).then(|| comment[MARK.len()..].split_once(' ')).flatten() else {
            return Ok(None);
        };
        if version != VERSION {
            return Err(Error::new(
                Code::InvalidArgs,
                format!("the target is recorded in version {version}, and this uiproof reads {VERSION}"),
            )
            .hint("update uiproof"));
        }
        serde_json::from_str(json).map(Some).map_err(|cause| {
            Error::new(Code::InvalidArgs, format!("the recorded target cannot be read: {cause}"))
                .hint("correct the line, or remove it")
        })
    }

    /// The comment that [`Identity::read`] reads.
    pub fn comment(&self) -> String {
        // JSON leaves direction overrides as they are, and reads their escapes back.
        printable(&format!("# {MARK}{VERSION} {}", serde_json::to_string(self).unwrap_or_default()))
    }

    /// Whether the element at `at` is still the one that was recorded.
    pub fn fits(&self, tree: &Snapshot, at: usize) -> bool {
        let now = Identity::of(tree, at);
        now.role == self.role
            && fold(&now.name) == fold(&self.name)
            && (self.id.is_empty() || now.id == self.id)
            && (self.row.is_empty() || self.is_in_its_row(tree, at))
    }

    fn is_in_its_row(&self, tree: &Snapshot, at: usize) -> bool {
        let (row, key) = (tree.row_of(at), fold(&self.row));
        row.is_some_and(|row| (row..tree.descendants(row).end).any(|inner| fold(&tree[inner].text) == key))
    }

    /// How likely the element is to be what became of the recorded one.
    fn score(&self, tree: &Snapshot, at: usize) -> f64 {
        let now = Identity::of(tree, at);
        let weigh = |holds: bool, weight: f64| if holds { weight } else { 0.0 };
        let same = |then: &str, now: &str| !then.is_empty() && then == now;
        let distance =
            self.at.zip(now.at).map(|(a, b)| (f64::from(a.0) - f64::from(b.0)).hypot(f64::from(a.1) - f64::from(b.1)));
        // When an element is removed its neighbour slides into its place, but was there all along.
        let was_beside = [&self.after, &self.before].iter().any(|then| same(then, &shorten(&now.name, NEIGHBOUR)));
        weigh(same(&self.id, &now.id), 5.0)
            + weigh(now.role == self.role, 2.0)
            + weigh(!self.name.is_empty(), 3.0 * likeness(&self.name, &now.name))
            + weigh(!self.row.is_empty() && self.is_in_its_row(tree, at), 3.0)
            + weigh(same(&self.within, &now.within), 1.0)
            + weigh(same(&self.after, &now.after), 2.0)
            + weigh(same(&self.before, &now.before), 1.0)
            + distance.map_or(0.0, |distance| 1.5 / (1.0 + distance / 40.0))
            - weigh(was_beside, 5.0)
    }

    /// The elements that the recorded one may have become, best first.
    fn candidates(&self, tree: &Snapshot) -> Vec<usize> {
        let plausible = |at: &usize| {
            let node = &tree[*at];
            let same_id = !self.id.is_empty() && node.test_id == self.id;
            let alike = || node.is_control() && likeness(&self.name, &tree.label(*at)) > 0.5;
            node.is_present() && tree.is_meaningful(*at) && (node.role == self.role || same_id || alike())
        };
        let mut scored: Vec<_> =
            (0..tree.nodes().len()).filter(plausible).map(|at| (self.score(tree, at), at)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(MAX_CANDIDATES).map(|(_, at)| at).collect()
    }

    /// The error for a screen that no longer fits the recording. `found` says what the step's selector finds now.
    pub fn divergence(&self, tree: &Snapshot, found: &str, line: u32) -> Error {
        let candidates = self.candidates(tree).into_iter().zip(1..).map(|(at, rank)| {
            let selector = to_selector(&locator_for(tree, at, Prefer::Words)).unwrap_or_default();
            format!("{rank}. {}  →  {selector}", Identity::of(tree, at))
        });
        let hint = format!(
            "no input was sent. To resume with a candidate that you choose: --retarget '{line}=SELECTOR'\n\
             To keep it, change line {line} and remove the `# recorded` line above it"
        );
        Error::new(Code::ReplayDivergence, found)
            .expected(format!("{self}, as recorded"))
            .nearest(candidates.collect())
            .hint(hint)
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.role)?;
        let place = if self.row.is_empty() { (" after ", &self.after) } else { (" in the row ", &self.row) };
        let mut parts =
            [(" ", &self.name), (" with id ", &self.id), place].into_iter().filter(|part| !part.1.is_empty());
        parts.try_for_each(|(lead, text)| write!(f, "{lead}{}", quote(&shorten(text, 80))))
    }
}
