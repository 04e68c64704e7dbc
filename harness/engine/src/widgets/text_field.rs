//! `fill` on a text field: reading it back, and seeing that the app does not drop the value later.

use std::sync::Arc;

use uiproof_core::text::fold;
use uiproof_core::{
    ChangeOnBlur, Claim, Code, Condition, Entry, Error, Extent, Filter, Gesture, Node, NodeId, Result, Role, Scope,
    Snapshot, Source,
};

use crate::act::Actor;
use crate::formatting::{is_dropped, survives, survives_in_mask};
use crate::read_back::{Control, brief, not_shown};
use crate::resolve;
use crate::results::Fault;
use crate::target::target_at;

/// How many filled fields are remembered.
const MAX_FILLS: usize = 100;

/// What was entered into a field.
#[derive(Clone)]
struct Filled {
    /// The field before that.
    was: Node,
    name: String,
    text: Entry,
    reads_as: Option<String>,
    source: Option<Source>,
    is_followed_by_check: bool,
}

impl Filled {
    fn is_text_of(&self, shown: &str) -> bool {
        let entered = self.text.expose();
        let templates = [self.was.value.as_deref().unwrap_or_default(), &self.was.placeholder];
        match &self.reads_as {
            // Toolkits count a mask in characters or in UTF-16 units.
            _ if self.was.masked => {
                let wanted = self.reads_as.as_deref().unwrap_or(entered);
                [wanted.chars().count(), wanted.encode_utf16().count()].contains(&shown.chars().count())
            }
            Some(wanted) => fold(wanted) == fold(shown),
            None => survives(entered, shown) || survives_in_mask(entered, shown, templates),
        }
    }

    fn check(&self, tree: &Snapshot, at: usize) -> Result<()> {
        let node = &tree[at];
        let shown = node.value.clone().unwrap_or_else(|| tree.text(at));
        let typed: String = shown.chars().take(shown.chars().count().saturating_sub(node.widget.completion)).collect();
        let is_unreadable = node.masked && node.value.is_none();
        match is_unreadable || self.is_text_of(&shown) || self.is_text_of(&typed) {
            true if node.widget.altered && self.reads_as.is_none() => Err(self.error("other characters".into())),
            true => Ok(()),
            false => Err(self.error(self.in_words(&shown))),
        }
    }

    /// A part of a secret would get past redaction.
    fn in_words(&self, shown: &str) -> String {
        match (&self.text, &self.reads_as) {
            _ if self.was.masked => "another number of characters".into(),
            (Entry::Secret { .. }, None) => "another text".into(),
            _ => brief(shown),
        }
    }

    fn error(&self, found: String) -> Error {
        let wanted = match (&self.text, &self.reads_as) {
            _ if self.was.masked => "hold all that was entered".into(),
            (_, Some(shown)) => format!("read {}", brief(shown)),
            (Entry::Plain(text), None) => format!("read {}", brief(text)),
            (secret, None) => format!("read {secret:?}"),
        };
        not_shown(&self.name, wanted, found)
            .hint("if the field is meant to change what is entered, say how with `reads_as`")
    }
}

/// The fields that were filled in a session.
#[derive(Default)]
pub(crate) struct Fills {
    known: Vec<Filled>,
    /// The field to look at once more before the next action.
    unconfirmed: Option<NodeId>,
    /// The fields that dropped their values as they lost the focus, and that no check has asked about.
    dropped: Vec<(NodeId, Fault)>,
}

impl Fills {
    /// What the next action must read besides its own targets.
    pub fn scope(&self) -> Scope {
        Scope::of(&self.unconfirmed.map(|id| Filter::Node(id).into()))
    }

    fn of(&self, id: NodeId) -> Option<&Filled> {
        self.known.iter().find(|filled| filled.was.id == id)
    }

    fn add(&mut self, filled: Filled) {
        self.known.drain(..self.known.len().saturating_sub(MAX_FILLS));
        self.unconfirmed = Some(filled.was.id);
        self.known.push(filled);
    }

    fn forget(&mut self, id: NodeId) {
        self.known.retain(|filled| filled.was.id != id);
        self.dropped.retain(|(field, _)| *field != id);
    }

    pub fn changed_on_blur(&mut self, ChangeOnBlur { field, from, to }: ChangeOnBlur) {
        let Some(filled) = self.of(field).filter(|filled| filled.is_text_of(&from) && !filled.is_text_of(&to)) else {
            return;
        };
        // A search has done its work once its results are there, and many fields then empty themselves.
        let is_search =
            filled.was.role == Role::Searchbox || (filled.was.role == Role::Combobox && filled.is_followed_by_check);
        if !is_search && is_dropped(&from, &to, filled.was.value.as_deref().unwrap_or_default()) {
            let error = filled
                .error(format!("{} once it had lost the focus", filled.in_words(&to)))
                .hint("if the field is meant to refuse this value, check its `value` after the next action");
            self.dropped.push((field, Fault::of_run(error, filled.source.clone(), None)));
        }
    }

    /// A check takes over from reading back, as it may well be about a value that the app rejects.
    /// `tree` is the one that it was judged on.
    pub fn checked(&mut self, condition: &Condition, tree: Option<&Snapshot>) {
        self.unconfirmed = None;
        self.known.iter_mut().for_each(|filled| filled.is_followed_by_check = true);
        if let (Condition::Element { target, claim: Claim::Value(_) | Claim::Text(_) }, Some(tree)) = (condition, tree)
            && !self.dropped.is_empty()
            && let Ok(at) = resolve::one(tree, target)
        {
            self.forget(tree[resolve::control_of(tree, at)].id);
        }
    }

    /// The faults that are left when the session ends.
    pub fn take_faults(&mut self) -> Vec<Fault> {
        self.dropped.drain(..).map(|(_, fault)| fault).collect()
    }
}

impl Actor<'_> {
    /// Goes on from the adapter's input.
    pub(super) fn confirm_fill(&mut self, control: &Control<'_>, text: &Entry, reads_as: Option<&str>) -> Result<()> {
        let (was, source) = (control.node().clone(), self.draft.source.clone());
        let mut filled = Filled {
            was,
            name: control.name(),
            text: text.clone(),
            reads_as: reads_as.map(Into::into),
            source,
            is_followed_by_check: false,
        };
        self.observer.fills.forget(filled.was.id);
        if self.draft.kept && reads_as.is_none() {
            self.observer.fills.add(filled);
            return Ok(());
        }
        let mut tree =
            self.observer.observe(&control.scope(), self.observer.device.within(self.observer.settings.action_time))?;
        let mut at = tree.position(filled.was.id);
        if at.is_none_or(|at| filled.check(&tree, at).is_err()) {
            if at.is_some_and(|at| tree[at].widget.follows_keys && !filled.was.widget.follows_keys) {
                // It has only now shown that it refuses inserted text.
                let gesture = Gesture::Fill { text: text.clone(), reads_as: filled.reads_as.clone() };
                self.send_to_control(control, tree, &gesture)?;
            } else if let Some(at) = at {
                self.move_pointer_onto(&tree, at)?;
            }
            let check = |tree: &Snapshot, at: usize| filled.check(tree, at);
            let Some(found) =
                control.read_back(self.observer, Extent::Candidates, check, |words| filled.is_text_of(words))?
            else {
                return Ok(());
            };
            (tree, at) = (found.0, Some(found.1));
        }
        let Some(field) = at.map(|at| &tree[at]).filter(|_| reads_as.is_none()) else { return Ok(()) };
        if field.masked && field.value.is_none() {
            self.observer.warn(format!("{} hides its length, so it was not read back", control.locator));
        }
        filled.was.id = field.id;
        self.observer.fills.add(filled);
        Ok(())
    }

    /// Before an action builds on the last fill, sees that the app has not since taken the value back.
    /// It gives the latest tree.
    pub(crate) fn confirm_last_fill(&mut self, mut tree: Arc<Snapshot>) -> Result<Arc<Snapshot>> {
        let scope = self.observer.fills.scope().and(&self.scope);
        let fills = &mut self.observer.fills;
        let Some(filled) = fills.unconfirmed.take().and_then(|id| fills.of(id)).cloned() else { return Ok(tree) };
        let mismatch = |tree: &Snapshot| {
            let at = tree.position(filled.was.id).filter(|at| tree[*at].is_present())?;
            Some((at, filled.check(tree, at).err()?))
        };
        if let Some((at, _)) = mismatch(&tree) {
            self.move_pointer_onto(&tree, at)?;
            tree = crate::settle::briefly(self.observer, &scope)?.snapshot;
        }
        let Some((_, mut error)) = mismatch(&tree) else { return Ok(tree) };
        let line = filled.source.map(|source| format!(" at {source}")).unwrap_or_default();
        error.message += &format!(" once the app had settled after the fill{line}");
        Err(error)
    }

    /// A calendar or list that opens under the resting pointer may preview that entry in the field.
    /// A person's pointer would be on the field.
    fn move_pointer_onto(&mut self, tree: &Snapshot, at: usize) -> Result<()> {
        let Ok(target) = target_at(tree, at, None) else { return Ok(()) };
        let (adapter, deadline) = self.observer.device.adapter()?;
        if !adapter.has_mouse() {
            return Ok(());
        }
        match adapter.gesture(target, &Gesture::Hover, deadline) {
            Err(error) if !matches!(error.code, Code::Unsupported | Code::DeliveryUnknown) => Err(error),
            _ => Ok(()),
        }
    }
}
