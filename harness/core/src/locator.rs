//! Locators: descriptions of elements, which are looked up anew each time that they are used.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::quote;
use crate::{Direction, NodeId, Pattern, Role};

/// The elements that pass every filter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Locator {
    /// What an element must be like.
    pub filters: Vec<Filter>,
    /// What it must lie inside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inside: Option<Box<Locator>>,
    /// Which one of the matches, from 0. Negative numbers count from the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nth: Option<i64>,
}

/// One demand on an element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// Its role. `textbox` also finds a search box, `dialog` an alert dialog, `table` a grid.
    Role(Role),
    /// Its accessible name, or its words if it has no name. `label=` in scripts.
    Name(Pattern),
    /// The words that it shows. The innermost match wins.
    Text(Pattern),
    /// Its hint.
    Placeholder(Pattern),
    /// Its test id. A whole id is compared exactly, with or without an Android `package:id/` before it.
    TestId(Pattern),
    /// What it holds.
    Value(Pattern),
    /// A state that it has, or lacks.
    State(State, bool),
    /// A CSS selector, on the web.
    Css(String),
    /// It, or something inside it, matches.
    Has(Locator),
    /// Neither it nor anything inside it matches.
    HasNot(Locator),
    /// It lies on this side of a match, in the same row or column.
    Beside(Direction, Locator),
    /// It lies anywhere past this edge of a match.
    Beyond(Direction, Locator),
    /// It matches the first of these that matches anything. `||` in scripts.
    FirstOf(Vec<Locator>),
    /// It is this very element. When that is gone, the error is `STALE_REF`.
    Node(NodeId),
}

/// A state that an element has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum State {
    Enabled,
    Checked,
    Selected,
    Expanded,
    Focused,
    Editable,
    OnScreen,
}

impl State {
    /// The word for having or lacking the state.
    pub fn word(self, has: bool) -> &'static str {
        let (yes, no) = match self {
            State::Enabled => ("enabled", "disabled"),
            State::Checked => ("checked", "unchecked"),
            State::Selected => ("selected", "not selected"),
            State::Expanded => ("expanded", "collapsed"),
            State::Focused => ("focused", "not focused"),
            State::Editable => ("editable", "not editable"),
            State::OnScreen => ("on screen", "scrolled out of view"),
        };
        if has { yes } else { no }
    }

    /// Whether `node` has the state. `None` when it is neither, as a plain button is not unchecked.
    pub fn of(self, node: &crate::Node) -> Option<bool> {
        match self {
            State::Enabled => Some(!node.disabled),
            State::Checked => match node.checked? {
                crate::Checked::Mixed => None,
                checked => Some(checked == crate::Checked::On),
            },
            State::Selected => Some(node.selected),
            State::Expanded => node.expanded,
            State::Focused => Some(node.focused),
            State::Editable => Some(node.editable),
            State::OnScreen => Some(node.is_on_screen()),
        }
    }
}

impl From<Filter> for Locator {
    fn from(filter: Filter) -> Self {
        Locator { filters: vec![filter], ..Locator::default() }
    }
}

impl Locator {
    /// Elements with this role and name.
    pub fn named(role: Role, name: impl Into<Pattern>) -> Self {
        Locator::from(Filter::Role(role)).and(Filter::Name(name.into()))
    }

    /// Adds a filter.
    pub fn and(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    /// Looks only inside `outer`, which goes around any scope that is already set.
    pub fn within(mut self, outer: Locator) -> Self {
        self.inside = Some(Box::new(match self.inside.take() {
            Some(scope) => scope.within(outer),
            None => outer,
        }));
        self
    }

    /// Every filter, those of nested locators included.
    pub fn all_filters(&self) -> Vec<&Filter> {
        let nested = self.filters.iter().flat_map(|filter| match filter {
            Filter::Has(inner) | Filter::HasNot(inner) | Filter::Beside(_, inner) | Filter::Beyond(_, inner) => {
                std::slice::from_ref(inner)
            }
            Filter::FirstOf(options) => options.as_slice(),
            _ => &[],
        });
        self.filters.iter().chain(nested.chain(self.inside.as_deref()).flat_map(Locator::all_filters)).collect()
    }
}

/// `label "A" or id "b"`. Words that every option looks for are said once: `label or text "A"`.
fn alternatives(options: &[Locator]) -> String {
    let said: Vec<String> = options.iter().map(Locator::to_string).collect();
    let words = match options.first().map(|first| &first.filters[..]) {
        Some([Filter::Name(words)]) => format!(" {words}"),
        _ => return said.join(" or "),
    };
    let ways = said.iter().map(|option| option.strip_suffix(&words).filter(|way| !way.contains(' ')));
    ways.collect::<Option<Vec<_>>>().map_or_else(|| said.join(" or "), |ways| ways.join(" or ") + &words)
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_role = self.filters.iter().any(|filter| matches!(filter, Filter::Role(_)));
        let words = self.filters.iter().map(|filter| match filter {
            Filter::Role(role) => role.to_string(),
            Filter::Name(name) if has_role => name.to_string(),
            Filter::Name(name) => format!("label {name}"),
            Filter::Text(text) if has_role => format!("with text {text}"),
            Filter::Text(text) => format!("text {text}"),
            Filter::Placeholder(hint) => format!("placeholder {hint}"),
            Filter::TestId(id) => format!("id {id}"),
            Filter::Value(value) => format!("value {value}"),
            Filter::State(state, has) => format!("[{}]", state.word(*has)),
            Filter::Css(selector) => format!("css {}", quote(selector)),
            Filter::Has(inner) => format!("with {inner}"),
            Filter::HasNot(inner) => format!("without {inner}"),
            Filter::Beside(Direction::Up, anchor) => format!("above {anchor}"),
            Filter::Beside(Direction::Down, anchor) => format!("below {anchor}"),
            Filter::Beside(Direction::Left, anchor) => format!("left of {anchor}"),
            Filter::Beside(Direction::Right, anchor) => format!("right of {anchor}"),
            Filter::Beyond(side, anchor) => {
                format!("anywhere {}", Locator::from(Filter::Beside(*side, anchor.clone())))
            }
            Filter::FirstOf(options) => alternatives(options),
            Filter::Node(id) => format!("e{id}"),
        });
        f.write_str(&words.collect::<Vec<_>>().join(" "))?;
        if let Some(nth) = self.nth {
            write!(f, " (nth {nth})")?;
        }
        self.inside.as_ref().map_or(Ok(()), |outer| write!(f, " in {outer}"))
    }
}
