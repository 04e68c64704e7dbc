//! After `fill`, `check`, `expand` and `select`, the control must show the result.

use uiproof_core::text::{fold, quote, shorten};
use uiproof_core::{
    Code, Deadline, Error, Gesture, Locator, Node, NodeId, Rect, Result, Role, Snapshot, Source, State, show_duration,
};

use crate::engine::Engine;
use crate::observer::POLL;
use crate::resolve;

/// A field that was filled and read back, and is looked at once more when the app has settled.
pub(crate) struct Filled {
    id: NodeId,
    gesture: Gesture,
    source: Option<Source>,
}

impl Engine {
    pub(crate) fn read_back(
        &mut self,
        locator: &Locator,
        (before, control): (&Snapshot, &Node),
        gesture: &Gesture,
        source: Option<Source>,
    ) -> Result<()> {
        if !matches!(gesture, Gesture::Fill { .. } | Gesture::Check(_) | Gesture::Expand(_) | Gesture::Select(_)) {
            return Ok(());
        }
        let time = self.observer.settings.action_time;
        let until = Deadline::after(time);
        let mut tree = self.observer.recent_snapshot(until)?;
        let mut settled = false;
        loop {
            // A control that was drawn anew is found again, unless only its place told it from others.
            let again = || resolve::one(&tree, locator).ok().filter(|_| locator.nth.is_none());
            let at = tree.position(control.id).or_else(|| again().map(|at| crate::judge::control_of(&tree, at)));
            match at.map(|at| (at, shows(before, &tree, at, gesture))) {
                Some((at, Ok(()))) => {
                    if tree[at].masked && tree[at].value.is_none() {
                        self.observer.warn(format!("{locator} hides its length, so it was not read back"));
                    }
                    if let Gesture::Fill { reads_as: None, .. } = gesture {
                        self.last_fill = Some(Filled { id: tree[at].id, gesture: gesture.clone(), source });
                    }
                    return Ok(());
                }
                Some((_, Err(mut error))) if until.passed() => {
                    error.message += &format!(" after {}", show_duration(time));
                    return Err(error);
                }
                // A to-do leaves its list when it is ticked, and a code box submits itself.
                None if settled => {
                    self.observer.warn(format!("{locator} left the screen before it could be read back"));
                    return Ok(());
                }
                None => (tree, settled) = (self.observer.settle_briefly()?.snapshot, true),
                Some(_) => {
                    self.observer.wait(POLL.min(until.left()))?;
                    tree = self.observer.snapshot(until)?;
                }
            }
        }
    }

    /// Before the next action builds on a field, sees that the app has not since taken its value back.
    pub(crate) fn confirm_last_fill(&mut self, tree: &Snapshot) -> Result<()> {
        let Some(filled) = self.last_fill.take() else { return Ok(()) };
        let Some(at) = tree.position(filled.id).filter(|at| tree[*at].is_present()) else { return Ok(()) };
        shows(tree, tree, at, &filled.gesture).map_err(|mut error| {
            let line = filled.source.map(|source| format!(" at {source}")).unwrap_or_default();
            error.message += &format!(" once the app had settled after the fill{line}");
            error
        })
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

/// What an empty field that searches a list has drawn in its place, in reading order.
pub(crate) fn drawn_choice(tree: &Snapshot, at: usize) -> Option<String> {
    /// A field no wider than this is only a caret after the choices.
    const CARET: f64 = 10.0;
    let node = &tree[at];
    let field = node.bounds.filter(|_| node.role == Role::Combobox && node.value.as_deref() == Some(""))?;
    let is_its_own =
        |words: &&Node| field.width <= CARET || words.bounds.is_some_and(|own| own.intersection(&field).is_some());
    let mut drawn: Vec<&Node> = words_at(tree, at).filter(is_its_own).collect();
    drawn.sort_by_key(|words| tree.position(words.id));
    (!drawn.is_empty()).then(|| drawn.iter().map(|words| words.text.trim()).collect::<Vec<_>>().join(", "))
}

/// The words drawn in a field's box or right beside it, as one that searches a list does with the choices made.
fn words_at(tree: &Snapshot, at: usize) -> impl Iterator<Item = &Node> {
    /// The widest gap between a choice and the next, or the field. A button to remove it may lie there.
    const GAP: f64 = 48.0;
    let is_listed = |at: usize| tree.ancestors(at).any(|up| matches!(tree[up].role, Role::Listbox | Role::Option));
    let mut reach = tree[at].bounds.unwrap_or_default();
    let candidates = (0..at).rev().chain(at + 1..tree.nodes().len());
    candidates.filter_map(move |other| {
        let node = &tree[other];
        let own = node.bounds.filter(|_| node.is_present() && !node.text.is_empty())?;
        let near =
            (reach.y..reach.bottom()).contains(&own.center().y) && own.right() > reach.x - GAP && own.x < reach.right();
        if !near || node.role == Role::Option || node.label_for.is_some() || is_listed(other) {
            return None;
        }
        let left = reach.x.min(own.x);
        reach = Rect::new(left, reach.y, reach.right() - left, reach.height);
        Some(node)
    })
}

/// Whether `shown` is `entered` with nothing but trimming, another letter case or formatting added.
fn survives(entered: &str, shown: &str) -> bool {
    let (mut entered, shown) = (fold(entered), fold(shown));
    if entered == shown {
        return true;
    }
    if let (Some(entered), Some(shown)) = (Number::readings(&entered), Number::readings(&shown)) {
        return shown.contains(&entered[0]);
    }
    // A card or phone number may be grouped in another way than it was typed.
    let is_grouping = |c: char| matches!(c, ' ' | '-' | '(' | ')' | '/');
    if !entered.starts_with('-') && entered.chars().all(|c| c.is_ascii_digit() || is_grouping(c)) {
        entered.retain(|c| !is_grouping(c));
    }
    let mut wanted = entered.chars().peekable();
    let only_formatting_added = shown.chars().all(|c| wanted.next_if_eq(&c).is_some() || !c.is_alphanumeric());
    only_formatting_added && wanted.next().is_none()
}

/// A number, digit by digit, so that long ones compare exactly.
#[derive(PartialEq)]
struct Number {
    negative: bool,
    whole: String,
    fraction: String,
}

impl Number {
    /// The ways to read `text` as one number: with a decimal point, and with a decimal comma.
    fn readings(text: &str) -> Option<Vec<Number>> {
        let start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let start = if text[..start].ends_with(['.', ',']) { start - 1 } else { start };
        if text[..start].chars().chain(text[end..].chars()).any(char::is_alphanumeric) {
            return None;
        }
        let negative = text[..start].contains(['-', '−']);
        let read = |(point, comma): (char, char)| {
            let (whole, fraction) = text[start..end].split_once(point).unwrap_or((&text[start..end], ""));
            let groups: Vec<&str> = whole.split([comma, ' ', '\'']).collect();
            let grouped = groups.len() == 1
                || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
            let whole = if whole.is_empty() { "0".to_owned() } else { groups.concat() };
            let digits = whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit());
            (grouped && digits).then(|| Number { negative, whole, fraction: fraction.trim_end_matches('0').into() })
        };
        let readings: Vec<Number> = [('.', ','), (',', '.')].into_iter().filter_map(read).collect();
        (!readings.is_empty()).then_some(readings)
    }
}

#[cfg(test)]
mod tests {
    use super::survives;

    #[test]
    fn formatting_is_forgiven() {
        let cases = [
            (" Ada ", "ADA"),
            ("4242424242424242", "4242 4242 4242 4242"),
            ("555-123-4567", "(555) 123-4567"),
            ("1234", "$1,234.00"),
            ("12.5", "12,50 €"),
            ("01022027", "01.02.2027"),
            ("de8937", "DE89 37"),
            ("", "__/__"),
        ];
        for (entered, shown) in cases {
            assert!(survives(entered, shown), "{entered} as {shown}");
        }
    }

    #[test]
    fn lost_reordered_and_added_characters_and_changed_numbers_are_not() {
        let cases = [
            ("12.34", "1.234"),
            ("1234", "12.34"),
            ("12", "-12"),
            ("-12", "12"),
            ("007", "7"),
            ("5", ".5"),
            ("Lisbon", "Lisbo"),
            ("Lisbon", "Libson"),
            ("Lisbon", "OsloLisbon"),
            ("a.b@x", "ab@x"),
            ("Ada L", "AdaL"),
            ("", "Oslo"),
            ("Ada", ""),
            ("1.234", "1234"),
        ];
        for (entered, shown) in cases {
            assert!(!survives(entered, shown), "{entered} as {shown}");
        }
    }
}
