//! After `fill`, `check`, `expand` and `select`, the control must show the result.

use uiproof_core::text::{fold, quote, shorten};
use uiproof_core::{
    Code, Deadline, Error, Extent, Filter, Gesture, Locator, Node, NodeId, Result, Role, Scope, Snapshot, Source,
    State, show_duration,
};

use crate::choices::words_at;
use crate::formatting::survives;
use crate::observer::{Observer, POLL};
use crate::{resolve, settle};

/// A field that was filled and read back, and is looked at once more when the app has settled.
pub(crate) struct Filled {
    id: NodeId,
    gesture: Gesture,
    source: Option<Source>,
}

impl Filled {
    pub fn scope(&self) -> Scope {
        scope_of(self.id)
    }

    /// Before the next action builds on the field, sees that the app has not since taken its value back.
    pub fn confirm(self, tree: &Snapshot) -> Result<()> {
        let Some(at) = tree.position(self.id).filter(|at| tree[*at].is_present()) else { return Ok(()) };
        shows(tree, tree, at, &self.gesture).map_err(|mut error| {
            let line = self.source.map(|source| format!(" at {source}")).unwrap_or_default();
            error.message += &format!(" once the app had settled after the fill{line}");
            error
        })
    }
}

fn scope_of(id: NodeId) -> Scope {
    Scope::of([&Filter::Node(id).into()])
}

/// Waits until the control shows the gesture's result. It gives the field, if that is to be confirmed later.
pub(crate) fn read_back(
    observer: &mut Observer,
    locator: &Locator,
    (before, control): (&Snapshot, &Node),
    gesture: &Gesture,
    source: Option<Source>,
) -> Result<Option<Filled>> {
    if !matches!(gesture, Gesture::Fill { .. } | Gesture::Check(_) | Gesture::Expand(_) | Gesture::Select(_)) {
        return Ok(None);
    }
    let time = observer.settings.action_time;
    let until = Deadline::after(time);
    let mut scope = scope_of(control.id);
    let mut tree = observer.observe(&scope, until)?;
    // A list that the app draws may show its choice anywhere near it.
    let extent = if matches!(gesture, Gesture::Select(_)) { Extent::Whole } else { Extent::Candidates };
    scope = scope.and(&Scope::of([locator])).with_extent(extent);
    let mut settled = false;
    loop {
        // A control that was drawn anew is found again, unless only its place told it from others.
        let again =
            || resolve::one(&tree, locator).ok().filter(|_| locator.nth.is_none() && (settled || !tree.partial));
        let at = tree.position(control.id).or_else(|| again().map(|at| resolve::control_of(&tree, at)));
        match at.map(|at| (at, shows(before, &tree, at, gesture))) {
            Some((at, Ok(()))) => {
                if tree[at].masked && tree[at].value.is_none() {
                    observer.warn(format!("{locator} hides its length, so it was not read back"));
                }
                let is_plain_fill = matches!(gesture, Gesture::Fill { reads_as: None, .. });
                return Ok(is_plain_fill.then(|| Filled { id: tree[at].id, gesture: gesture.clone(), source }));
            }
            Some((_, Err(mut error))) if until.passed() => {
                error.message += &format!(" after {}", show_duration(time));
                return Err(error);
            }
            // A to-do leaves its list when it is ticked, and a code box submits itself.
            None if settled => {
                observer.warn(format!("{locator} left the screen before it could be read back"));
                return Ok(None);
            }
            None => (tree, settled) = (settle::briefly(observer, &scope)?.snapshot, true),
            Some(_) => {
                observer.wait(POLL.min(until.left()))?;
                tree = observer.observe(&scope, until)?;
            }
        }
    }
}

fn shows(before: &Snapshot, tree: &Snapshot, at: usize, gesture: &Gesture) -> Result<()> {
    let node = &tree[at];
    let shown = node.value.clone().unwrap_or_else(|| tree.text(at));
    let brief = |text: &str| quote(&shorten(text, 300));
    let state = |state: State, has: bool| {
        let found = state.of(node).map_or("neither", |actual| state.word(actual));
        (state.of(node) == Some(has), format!("be {}", state.word(has)), format!("it {found}"))
    };
    let (holds, wanted, found) = match gesture {
        Gesture::Fill { text, reads_as } if node.masked => {
            let wanted = reads_as.as_deref().unwrap_or(text.expose());
            // Toolkits count a mask in characters or in UTF-16 units.
            let lengths = [wanted.chars().count(), wanted.encode_utf16().count()];
            let holds = node.value.as_ref().is_none_or(|mask| lengths.contains(&mask.chars().count()));
            (holds, "hold all that was entered".into(), "another number of characters".into())
        }
        Gesture::Fill { reads_as: Some(wanted), .. } => {
            (fold(wanted) == fold(&shown), format!("read {}", brief(wanted)), brief(&shown))
        }
        // A part of a secret would get past redaction.
        Gesture::Fill { text: text @ uiproof_core::Entry::Secret { .. }, .. } => {
            (survives(text.expose(), &shown), format!("read {text:?}"), "another text".into())
        }
        Gesture::Fill { text, .. } => {
            (survives(text.expose(), &shown), format!("read {}", brief(text.expose())), brief(&shown))
        }
        Gesture::Check(on) => state(State::Checked, *on),
        Gesture::Expand(open) => state(State::Expanded, *open),
        Gesture::Select(options) => {
            let holds = options.iter().all(|option| is_chosen(before, tree, at, option, &shown));
            (holds, format!("show {}", brief(&options.join(", "))), brief(&shown))
        }
        _ => return Ok(()),
    };
    if holds {
        return Ok(());
    }
    let hint = match gesture {
        Gesture::Fill { .. } => "if the field is meant to change what is entered, say how with `reads_as`",
        _ => "the input was delivered, and the control did not follow it",
    };
    let name = if node.name.is_empty() { node.role.to_string() } else { tree.describe(at) };
    Err(Error::new(Code::NotReadBack, found).expected(format!("{name} to {wanted}")).hint(hint).delivered())
}

fn is_chosen(before: &Snapshot, tree: &Snapshot, at: usize, option: &str, shown: &str) -> bool {
    let option = fold(option);
    let listed = |text: &str| format!(", {},", fold(text)).contains(&format!(", {option},"));
    let node = &tree[at];
    let inside = || tree.descendants(at).filter(|inner| fold(&tree.label(*inner)) == option);
    let marked = |inner: usize| tree[inner].selected || State::Checked.of(&tree[inner]) == Some(true);
    // A drop-down that the app draws itself shows its choice as its name, or as words beside an arrow.
    let drawn =
        |inner: usize| node.role == Role::Combobox && tree[inner].role != Role::Option && tree[inner].is_present();
    // Words that merely stand next to the field count only if the choice put them there.
    let is_its_own = |words: &Node| {
        let in_the_box = words.bounds.zip(node.bounds).is_some_and(|(own, field)| own.intersection(&field).is_some());
        in_the_box
            || before
                .position(words.id)
                .is_none_or(|was| before[was].text != words.text || before[was].unseen.is_some())
    };
    let searchable = node.role == Role::Combobox && shown.is_empty();
    listed(shown)
        || listed(&node.name)
        || inside().any(|inner| marked(inner) || drawn(inner))
        || (searchable && words_at(tree, at).any(|words| fold(&words.text) == option && is_its_own(words)))
}
