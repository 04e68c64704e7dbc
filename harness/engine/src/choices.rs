//! How a list shows what has been chosen: by marks on its options, as its value, or as words and chips that are drawn
//! in or beside an empty field.

use std::collections::BTreeSet;
use std::sync::Arc;

use uiproof_core::text::{fold, quote, shorten};
use uiproof_core::{Code, Error, Node, Pattern, Rect, Result, Role, Snapshot, State};

use crate::widgets::date_readings;

/// The widest gap between a choice and the next, or the field.
const GAP: f64 = 48.0;
/// The largest side of the button that removes a chip, and its furthest distance from the chip's words.
const REMOVE_SIZE: f64 = 32.0;
/// A field no wider than this is only a caret after the choices.
const CARET: f64 = 10.0;

/// Whether a node is a field that may have its choice drawn near it.
pub(crate) fn is_searchable(node: &Node) -> bool {
    node.role == Role::Combobox && node.value.as_deref() == Some("")
}

pub(crate) fn is_option(node: &Node) -> bool {
    use Role::*;
    matches!(node.role, Option | MenuItem | MenuItemCheckbox | MenuItemRadio | Radio | Tab | TreeItem)
}

/// Whether an option, or the one that these words are in, is marked as chosen.
pub(crate) fn is_marked(tree: &Snapshot, at: usize) -> bool {
    let has_mark = |at: usize| tree[at].selected || State::Checked.of(&tree[at]) == Some(true);
    let around = || std::iter::once(at).chain(tree.ancestors(at).take(3));
    let option =
        around().find(|up| is_option(&tree[*up]) || tree[*up].role == Role::Row || has_mark(*up)).unwrap_or(at);
    let own = tree.descendants(option).take_while(|inner| !is_option(&tree[*inner]));
    has_mark(option) || own.into_iter().any(has_mark) || has_mark(crate::resolve::control_of(tree, at))
}

fn has_words(node: &Node) -> bool {
    node.text.chars().any(char::is_alphanumeric)
}

/// Whether a text is only the cross that removes a chip. An emoji's variation selector may follow it.
pub(crate) fn is_cross(text: &str) -> bool {
    matches!(text.trim().trim_end_matches(['\u{fe0e}', '\u{fe0f}']), "×" | "✕" | "✖" | "⨯" | "x" | "X")
}

/// A choice that is drawn before a field.
#[derive(Clone, Copy)]
pub(crate) struct Chip {
    pub words: usize,
    pub remove: Option<usize>,
}

/// The box that a person takes for the field.
fn frame(node: &Node) -> Option<Rect> {
    let (own, [left, top, right, bottom]) = (node.bounds?, node.widget.frame.unwrap_or_default().map(f64::from));
    Some(Rect::new(own.x - left, own.y - top, own.width + left + right, own.height + top + bottom))
}

fn is_beside_list(tree: &Snapshot, at: usize) -> bool {
    let is_list = |up: usize| matches!(tree[up].role, Role::Listbox | Role::Option | Role::Menu);
    tree[at].unseen.is_none()
        && !std::iter::once(at).chain(tree.ancestors(at)).any(|up| is_list(up) || tree[up].label_for.is_some())
}

/// The list in which a drop-down keeps its choices: it lies in the drop-down's box before the field to type in, and all
/// its options are marked.
pub(crate) fn chip_list(tree: &Snapshot, at: usize) -> Option<usize> {
    let outer = tree[at].bounds.filter(|_| tree[at].role == Role::Combobox)?;
    let is_within = |inner: usize| tree[inner].bounds.is_some_and(|own| outer.contains(own.center()));
    let field =
        tree.descendants(at).find(|inner| tree[*inner].editable && tree[*inner].is_present() && is_within(*inner))?;
    let is_choice = |inner: usize| !is_option(&tree[inner]) || (tree[inner].selected && tree[inner].unseen.is_none());
    (at..field)
        .rfind(|list| tree[*list].role == Role::Listbox && is_within(*list) && tree.descendants(*list).all(is_choice))
}

/// The chips that are the options of a drop-down's [`chip_list`].
fn listed_chips(tree: &Snapshot, list: usize) -> Vec<Chip> {
    let chip = |option: usize| {
        let parts = || (option..tree.descendants(option).end).filter(|part| tree[*part].unseen.is_none());
        let remove = parts().find(|part| tree[*part].role == Role::Button);
        let in_button = remove.map_or(0..0, |button| button..tree.descendants(button).end);
        let words = parts().find(|part| has_words(&tree[*part]) && !in_button.contains(part))?;
        Some(Chip { words, remove })
    };
    tree.descendants(list).filter(|inner| is_option(&tree[*inner])).filter_map(chip).collect()
}

/// The words that come before a field, in its frame or in a row that leads up to it. They are in reading order.
pub(crate) fn chips(tree: &Snapshot, at: usize) -> Vec<Chip> {
    if let Some(list) = chip_list(tree, at) {
        return listed_chips(tree, list);
    }
    let (Some(field), Some(frame), Role::Combobox) = (tree[at].bounds, frame(&tree[at]), tree[at].role) else {
        return Vec::new();
    };
    let is_framed = tree[at].widget.frame.is_some();
    let (mut left, mut parts) = (field.x, Vec::new());
    for other in (0..at).rev().filter(|other| !tree.descendants(*other).contains(&at) && is_beside_list(tree, *other)) {
        let node = &tree[other];
        let Some(own) = node.bounds.filter(|_| has_words(node) || node.is_control() || node.role == Role::Image) else {
            continue;
        };
        let in_row =
            (field.y..field.bottom()).contains(&own.center().y) && own.right() > left - GAP && own.x < field.right();
        let is_near = frame.contains(own.center()) || (in_row && !is_framed);
        if !is_near || node.value.is_some() || (has_words(node) && fold(&node.text) == fold(&tree[at].name)) {
            break;
        }
        left = left.min(own.x);
        parts.insert(0, other);
    }
    let is_small = |part: usize| tree[part].bounds.is_some_and(|own| own.width.max(own.height) <= REMOVE_SIZE);
    let is_button = |part: usize| {
        let is_icon = !has_words(&tree[part]) || is_cross(&tree[part].text);
        is_small(part) && is_icon && (tree[part].is_control() || tree[part].role == Role::Image)
    };
    let (buttons, words): (Vec<usize>, Vec<usize>) = parts.into_iter().partition(|part| is_button(*part));
    let words: Vec<usize> = words.into_iter().filter(|part| has_words(&tree[*part])).collect();
    let buttons_lead = buttons.last() < words.last();
    let chip = |words: usize| {
        let touches = |button: &&usize| {
            let both = tree[**button].bounds.zip(tree[words].bounds);
            both.is_some_and(|(a, b)| {
                (a.center().y - b.center().y).abs() < REMOVE_SIZE / 2.0
                    && a.x.max(b.x) - a.right().min(b.right()) < REMOVE_SIZE
            })
        };
        let beside = match buttons_lead {
            true => buttons.iter().rfind(|button| **button < words),
            false => buttons.iter().find(|button| **button > words),
        };
        // An icon that leads the words removes them only if it is a button.
        let beside = beside.filter(touches).filter(|button| !buttons_lead || tree[**button].role == Role::Button);
        // It must be a cross, have the words in its name, or be an icon in the field's frame.
        let is_for_words = |button: &&usize| {
            let says_so = mentions(&fold(&tree[**button].name), &fold(&tree[words].text));
            (is_framed && tree[**button].text.trim().is_empty()) || says_so || is_cross(&tree[**button].text)
        };
        let beside = beside.filter(is_for_words);
        let whole = std::iter::once(words)
            .chain(tree.parent(words))
            .find(|up| tree[*up].role == Role::Button && frame.contains(tree[*up].bounds.unwrap_or_default().center()));
        Chip { words, remove: beside.copied().or(whole) }
    };
    words.into_iter().map(chip).collect()
}

/// The words that are drawn where a field is, and are no part of it.
pub(crate) fn drawn_words(tree: &Snapshot, at: usize) -> Vec<usize> {
    let Some(field) = tree[at].bounds.filter(|_| is_searchable(&tree[at])) else { return Vec::new() };
    let is_over = |other: &usize| {
        let is_within =
            |own: Rect| own.intersection(&field).is_some() && (field.y..field.bottom()).contains(&own.center().y);
        has_words(&tree[*other]) && tree[*other].bounds.is_some_and(is_within) && is_beside_list(tree, *other)
    };
    // A pop-up may lie over the field, but comes much later in the tree.
    let near = at.saturating_sub(8)..(at + 8).min(tree.nodes().len());
    near.filter(is_over).collect()
}

/// The words that an empty field shows as its own, in reading order. Those that only stand next to it are not.
fn own_words(tree: &Snapshot, at: usize) -> Vec<usize> {
    let is_caret = tree[at].bounds.is_some_and(|own| own.width <= CARET);
    let in_its_line = |words: usize| {
        tree[at]
            .bounds
            .zip(tree[words].bounds)
            .is_some_and(|(field, own)| (field.y..field.bottom()).contains(&own.center().y))
    };
    let is_own =
        |chip: &Chip| is_caret || chip.remove.is_some() || (tree[at].widget.frame.is_some() && in_its_line(chip.words));
    let chips = chips(tree, at).into_iter().filter(is_own);
    chips.map(|chip| chip.words).chain(drawn_words(tree, at)).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Each text that a control shows, folded. A text that joins several of the `listed` names with commas gives each.
pub(crate) fn shown_choices(tree: &Snapshot, at: usize, listed: &BTreeSet<String>) -> Vec<String> {
    let node = &tree[at];
    if holds_options(tree, at) && node.value.is_none() {
        let names = marked_options(tree, at).map(|option| {
            let (whole, own) = (fold(&tree.label(option)), tree[option].widget.own_words.as_deref().map(fold));
            own.filter(|own| listed.contains(own) && !listed.contains(&whole)).unwrap_or(whole)
        });
        return names.collect();
    }
    if let Some(list) = chip_list(tree, at) {
        return listed_chips(tree, list).iter().map(|chip| fold(&tree[chip.words].text)).collect();
    }
    let inner = (at..tree.descendants(at).end)
        .filter(|inner| has_words(&tree[*inner]) && (*inner == at || is_inner_text(tree, at, *inner)));
    let words = inner.chain(own_words(tree, at)).map(|words| fold(&tree[words].text));
    // The value of a control that has its open list inside it may run on through that list.
    let has_list = tree
        .descendants(at)
        .any(|inner| tree[inner].unseen.is_none() && has_words(&tree[inner]) && !is_inner_text(tree, at, inner));
    let value = node.value.as_deref().filter(|_| !has_list || node.role != Role::Combobox || node.expanded.is_none());
    let mut texts: Vec<String> = words.chain(value.map(fold)).filter(|text| !text.is_empty()).collect();
    if node.widget.shows_hint && node.expanded != Some(true) {
        texts.clear();
    }
    let split = |text: String| match listed.contains(&text) {
        true => vec![text],
        false => text.split(", ").map(str::to_owned).chain([text.clone()]).collect(),
    };
    texts.into_iter().flat_map(split).collect()
}

/// Whether an element always has its options inside it. Any other list opens them.
pub(crate) fn holds_options(tree: &Snapshot, at: usize) -> bool {
    use Role::*;
    let node = &tree[at];
    match node.role {
        Listbox | RadioGroup | Menu | MenuBar | TabList | Tree | Grid | Table | List => true,
        Generic | Text if node.clickable => {
            !node.widget.has_pop_up && tree.descendants(at).any(|inner| is_option(&tree[inner]))
        }
        _ => !node.is_control(),
    }
}

/// Whether a part of a drop-down is in its own box, and so is no part of its list.
pub(crate) fn is_inner_text(tree: &Snapshot, control: usize, inner: usize) -> bool {
    let is_within =
        tree[control].bounds.zip(tree[inner].bounds).is_none_or(|(outer, own)| outer.intersection(&own).is_some());
    let mut between = std::iter::once(inner).chain(tree.ancestors(inner).take_while(|up| *up != control));
    tree[inner].unseen.is_none() && is_within && !between.any(|up| is_option(&tree[up]))
}

fn marked_options(tree: &Snapshot, at: usize) -> impl Iterator<Item = usize> + '_ {
    tree.descendants(at).filter(|inner| is_option(&tree[*inner]) && is_marked(tree, *inner))
}

/// Whether `words` occur in `text` as whole words.
fn mentions(text: &str, words: &str) -> bool {
    let is_apart = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric());
    !words.is_empty()
        && text.match_indices(words).any(|(at, _)| {
            is_apart(text[..at].chars().next_back()) && is_apart(text[at + words.len()..].chars().next())
        })
}

/// The choice that `select` is to make. All names are folded.
pub(crate) struct Wanted {
    pub names: Vec<String>,
    /// The names of all the options that were seen.
    pub listed: BTreeSet<String>,
}

impl Wanted {
    /// Whether a text, such as "Size: Large", names an option, and not a longer one that has the same words in it.
    fn names(&self, text: &str, name: &str) -> bool {
        let longer = self.listed.iter().filter(|other| *other != name && other.contains(name));
        let rest = longer.fold(text.to_owned(), |text, other| text.replace(other, " "));
        let is_joined = format!(", {text},").contains(&format!(", {name},"));
        is_joined || (self.listed.contains(name) && mentions(&rest, name))
    }

    /// Whether plain words, such as a cell's, show the choice.
    pub fn is_in(&self, words: &str) -> bool {
        let words = fold(words);
        self.names
            .iter()
            .all(|name| self.names(&words, name) || words.trim_matches(|c: char| !c.is_alphanumeric()) == name)
    }

    /// Whether a control shows an option that is not wanted.
    pub fn shows_other(&self, tree: &Snapshot, at: usize) -> bool {
        let shown = shown_choices(tree, at, &self.listed);
        let is_part_of_wanted = |other: &str| self.names.iter().any(|name| mentions(name, other));
        let is_shown = |other: &String| {
            shown.contains(other)
                || (!is_part_of_wanted(other)
                    && shown.iter().any(|text| {
                        text.ends_with(&format!(" {other}")) && self.names(text, other) && !self.is_in(text)
                    }))
        };
        let is_chip = |chip: &Chip| chip.remove.is_some() && !self.names.contains(&fold(&tree[chip.words].text));
        self.listed.iter().any(|other| {
            !self.names.contains(other)
                && is_shown(other)
                && !self.names.iter().any(|name| name.split(", ").any(|part| part == other))
        }) || chips(tree, at).iter().any(is_chip)
    }

    /// Whether a control shows exactly this choice. If not, it gives what the control does show.
    pub fn is_shown(&self, before: &Snapshot, tree: &Snapshot, at: usize) -> Result<(), String> {
        let node = &tree[at];
        let mut shown = shown_choices(tree, at, &self.listed);
        // Words that merely stand next to the field count only if the choice put them there.
        let is_new = |words: &Node| {
            before.position(words.id).is_none_or(|was| before[was].text != words.text || before[was].unseen.is_some())
        };
        shown.extend(
            chips(tree, at)
                .iter()
                .map(|chip| &tree[chip.words])
                .filter(|words| is_new(words))
                .map(|words| fold(&words.text)),
        );
        let is_marked_inside = |name: &String| {
            chip_list(tree, at).is_none()
                && tree.descendants(at).any(|inner| fold(&tree.label(inner)) == *name && is_marked(tree, inner))
        };
        // A drop-down on the desktop has its choice as its name.
        let has = |name: &String| {
            shown.iter().any(|text| self.names(text, name)) || fold(&node.name) == *name || is_marked_inside(name)
        };
        let holds_text = self.names.is_empty()
            && node.value.as_deref().is_some_and(|held| !held.is_empty())
            && self.listed.is_empty();
        if self.names.iter().all(has) && !self.shows_other(tree, at) && !holds_text {
            return Ok(());
        }
        Err(readings(tree, at).into_iter().next().unwrap_or_else(|| tree.text(at)))
    }
}

/// The ways to write what a control holds, the usual one first. There are none if it has no value.
fn readings(tree: &Snapshot, at: usize) -> Vec<String> {
    let node = &tree[at];
    let join =
        |parts: Vec<usize>, gap: &str| parts.iter().map(|part| tree[*part].text.trim()).collect::<Vec<_>>().join(gap);
    // The words in a drop-down, without its arrow.
    let words = || {
        let inner =
            (at..tree.descendants(at).end).filter(|inner| has_words(&tree[*inner]) && is_inner_text(tree, at, *inner));
        [" ", ", "].map(|gap| join(inner.clone().collect(), gap)).into_iter().filter(|words| !words.is_empty())
    };
    if let Some(list) = chip_list(tree, at) {
        return vec![join(listed_chips(tree, list).iter().map(|chip| chip.words).collect(), ", ")];
    }
    let dates = date_readings(tree, at);
    match (node.role, node.value.clone()) {
        _ if !dates.is_empty() => dates,
        _ if node.widget.shows_hint && node.expanded != Some(true) => vec![String::new()],
        // A word such as "To" may lead the field's own.
        _ if is_searchable(node) => {
            let over = Some(join(drawn_words(tree, at), ", ")).filter(|words| !words.is_empty());
            [join(own_words(tree, at), ", ")].into_iter().chain(over).collect()
        }
        (Role::Listbox | Role::RadioGroup, None) => {
            vec![marked_options(tree, at).map(|option| tree.label(option)).collect::<Vec<_>>().join(", ")]
        }
        (Role::Combobox, Some(value)) if !node.editable => [value].into_iter().chain(words()).collect(),
        (Role::Button, None) if node.widget.has_pop_up => words().collect(),
        (Role::Slider | Role::SpinButton, Some(value)) => {
            [value].into_iter().chain(node.widget.now.map(|now| now.to_string())).collect()
        }
        (_, value) => value.into_iter().collect(),
    }
}

/// A tree in which a drawn list box, a date in segments or a drop-down with a hint has the value that a check reads.
pub(crate) fn with_value(tree: Arc<Snapshot>, at: usize) -> Arc<Snapshot> {
    let lacks_it = tree[at].value.is_none() || tree[at].widget.shows_hint || chip_list(&tree, at).is_some();
    let Some(value) = readings(&tree, at).into_iter().next().filter(|_| lacks_it) else { return tree };
    Arc::new(tree.with_nodes(|nodes| nodes[at].value = Some(value)))
}

/// Judges the condition `value`.
pub(crate) fn has_value(tree: &Snapshot, at: usize, value: &Pattern) -> Result<()> {
    let (node, wanted, readings) = (&tree[at], value.strict_matcher()?, readings(tree, at));
    let Some(held) = readings.first() else {
        return Err(Error::new(Code::CheckFailed, format!("{}, which has no value", tree.describe(at))));
    };
    let shown = quote(&shorten(held, 300));
    let fits = readings.iter().any(|held| wanted.matches(held));
    // Words in an empty field may be a hint such as "Select…", which a loose pattern would take for a choice.
    // While the list is open, a choice may be as grey as a hint.
    let is_loose = wanted.matches("") || (fits && (node.widget.shows_hint || !matches!(value, Pattern::Whole(_))));
    let has_chips = chips(tree, at).iter().any(|chip| chip.remove.is_some());
    if !held.is_empty() && (is_searchable(node) || node.widget.shows_hint) && is_loose && !has_chips {
        return Err(Error::new(
            Code::Unsupported,
            format!("{shown} drawn in an empty field, as its choice or as a hint"),
        )
        .hint("check that text, with `visible` or `absent`"));
    }
    match fits {
        true => Ok(()),
        false if node.widget.shows_hint && held.is_empty() => Err(Error::new(Code::CheckFailed, "only a grey hint")),
        false => Err(Error::new(Code::CheckFailed, shown)),
    }
}
