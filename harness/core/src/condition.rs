//! Conditions, and the clauses that claim them.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text::quote;
use crate::{Area, Audit, Locator, Mask, Pattern, RequestPattern, State, VisualCheck};

/// What is claimed of a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clause {
    /// It holds now. Otherwise the run is inconclusive.
    Require,
    /// It holds at some moment between the last input and its deadline.
    Expect,
    /// It holds on a settled state before its deadline.
    Ensure,
    /// It holds at no moment from now to the settled end.
    Never,
}

impl Clause {
    /// The clause's verb.
    pub fn verb(self) -> &'static str {
        match self {
            Clause::Require => "require",
            Clause::Expect => "expect",
            Clause::Ensure => "ensure",
            Clause::Never => "never",
        }
    }
}

/// The three layers of acceptance, which are reported apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Layer {
    Functional,
    Structural,
    Visual,
}

/// Something that holds or does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Condition {
    Element {
        target: Locator,
        claim: Claim,
    },
    /// A whole pattern that starts with `/` is compared with the path, and with the query too if it has one.
    Url(Pattern),
    Title(Pattern),
    /// A response came. `url` is compared as in [`Condition::Url`].
    Response {
        method: Option<String>,
        url: Pattern,
        status: Option<u16>,
    },
    /// A request was sent, whether or not an answer came.
    Request(RequestPattern),
    /// The app logged such a line.
    Log(Pattern),
    /// The page threw, and nothing caught it.
    PageError,
    /// A request failed, or was answered with a status of 400 or more.
    HttpError,
    /// The caller's own closure, with this label, returns true.
    Holds(String),
    /// Each element of a screen is found once, visible and uncovered.
    Ready {
        screen: String,
        elements: Vec<(String, Locator)>,
    },
    /// The tree, or the part inside `root`, fits a pattern.
    MatchesTree {
        root: Option<Locator>,
        pattern: TreeSource,
    },
    /// The whole screen costs a model at most this many tokens, by [`view::tokens`](crate::view::tokens).
    Tokens(usize),
    Looks(VisualCheck),
    /// The audit finds nothing.
    Accessible(Audit),
    /// The condition is known not to hold. [`Condition::negated`] makes it.
    Not(Box<Condition>),
}

/// Where a tree pattern is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum TreeSource {
    Inline(String),
    /// A file; a relative path starts at the project's folder.
    File(PathBuf),
}

/// What is claimed of a locator's matches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Claim {
    Visible,
    /// Nothing matches.
    Absent,
    /// Nothing matches, and something did before.
    Gone,
    /// The one match has, or lacks, a state.
    Is(State, bool),
    Text(Pattern),
    Value(Pattern),
    Count(usize),
    /// The one match has this property, and if a pattern is given, with such a value.
    Property(Property, Option<Pattern>),
}

/// Something that an element has by a name of the platform's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Property {
    Attribute(String),
    /// A computed CSS property.
    Style(String),
}

impl Property {
    /// Its key in [`Node::properties`](crate::Node::properties).
    pub fn key(&self) -> String {
        match self {
            Property::Attribute(name) => format!("attribute:{name}"),
            Property::Style(name) => format!("style:{name}"),
        }
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Property::Attribute(name) => write!(f, "attribute {}", quote(name)),
            Property::Style(name) => write!(f, "style {}", quote(name)),
        }
    }
}

impl Condition {
    /// The opposite. Where that is a claim of its own, it has that claim's rules.
    pub fn negated(self) -> Condition {
        match self {
            Condition::Not(inner) => *inner,
            Condition::Element { target, claim: Claim::Visible } => Condition::Element { target, claim: Claim::Absent },
            // A phone and a virtual list drop what is scrolled out, so this must not need the element.
            Condition::Element { mut target, claim: Claim::Is(crate::State::OnScreen, true) }
                if target.nth.is_none() =>
            {
                target.filters.push(crate::Filter::State(crate::State::OnScreen, true));
                Condition::Element { target, claim: Claim::Absent }
            }
            Condition::Element { target, claim: Claim::Is(state, has) } => {
                Condition::Element { target, claim: Claim::Is(state, !has) }
            }
            other => Condition::Not(Box::new(other)),
        }
    }

    /// The condition without its `Not`.
    pub fn positive(&self) -> &Condition {
        if let Condition::Not(inner) = self { inner.positive() } else { self }
    }

    /// The condition without its `Not`.
    pub fn positive_mut(&mut self) -> &mut Condition {
        if let Condition::Not(inner) = self { inner.positive_mut() } else { self }
    }

    /// The layer that the condition belongs to.
    pub fn layer(&self) -> Layer {
        match self {
            Condition::Ready { .. } | Condition::MatchesTree { .. } | Condition::Tokens(_) => Layer::Structural,
            Condition::Accessible(_) => Layer::Structural,
            Condition::Not(inner) => inner.layer(),
            Condition::Looks(_) => Layer::Visual,
            _ => Layer::Functional,
        }
    }

    /// Every locator in the condition.
    pub fn locators(&self) -> Vec<&Locator> {
        match self {
            Condition::Element { target, .. } => vec![target],
            Condition::Ready { elements, .. } => elements.iter().map(|(_, locator)| locator).collect(),
            Condition::MatchesTree { root, .. } => root.iter().collect(),
            Condition::Accessible(audit) => audit.root.iter().chain(&audit.except).collect(),
            Condition::Not(inner) => inner.locators(),
            Condition::Looks(look) => {
                let masks = look.masks.iter().filter_map(|mask| match mask {
                    Mask::Element(locator) => Some(locator),
                    Mask::Rect(_) => None,
                });
                masks.chain(if let Area::Element(target) = &look.area { Some(target) } else { None }).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Reads as the object of "expected".
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_negated = matches!(self, Condition::Not(_));
        let (to, a, the) = if is_negated { ("not to", "no", "another") } else { ("to", "a", "the") };
        let than = if is_negated { "than " } else { "" };
        match self.positive() {
            Condition::Element { target, claim } => match claim {
                Claim::Visible => write!(f, "{target} {to} be visible"),
                Claim::Absent => write!(f, "{target} {to} be absent"),
                Claim::Gone => write!(f, "{target} {to} be gone"),
                Claim::Is(state, has) => write!(f, "{target} {to} be {}", state.word(*has)),
                Claim::Text(text) => write!(f, "{target} {to} have text {text}"),
                Claim::Value(value) => write!(f, "{target} {to} have value {value}"),
                Claim::Count(count) if is_negated => write!(f, "more or fewer than {count} of {target}"),
                Claim::Count(count) => write!(f, "{count} of {target}"),
                Claim::Property(property, None) => write!(f, "{target} {to} have {property}"),
                Claim::Property(property, Some(value)) => write!(f, "{target} {to} have {property} with value {value}"),
            },
            Condition::Url(url) => write!(f, "{the} URL {than}{url}"),
            Condition::Title(title) => write!(f, "{the} title {than}{title}"),
            Condition::Response { method, url, status } => {
                let status = status.map(|status| format!("{status} ")).unwrap_or_default();
                let method = method.as_ref().map(|method| format!("{method} ")).unwrap_or_default();
                write!(f, "{a} {status}response to {method}{url}")
            }
            Condition::Request(pattern) => write!(f, "{a} {pattern}"),
            Condition::Log(line) => write!(f, "{a} log line {line}"),
            Condition::PageError => write!(f, "{} uncaught page error", if is_negated { "no" } else { "an" }),
            Condition::HttpError => write!(f, "{a} failed request"),
            Condition::Holds(label) => write!(f, "{} {to} hold", quote(label)),
            Condition::Ready { screen, .. } => write!(f, "{screen} {to} be ready"),
            Condition::MatchesTree { root: Some(root), .. } => write!(f, "{root} {to} match its tree pattern"),
            Condition::MatchesTree { root: None, .. } => write!(f, "the screen {to} match its tree pattern"),
            Condition::Tokens(most) => write!(f, "the screen {to} cost at most {most} tokens"),
            Condition::Looks(look) => write!(f, "{the} look {than}{}", quote(&look.name)),
            Condition::Accessible(Audit { root: Some(root), .. }) => write!(f, "{root} {to} be accessible"),
            Condition::Accessible(_) => write!(f, "the screen {to} be accessible"),
            Condition::Not(inner) => inner.fmt(f),
        }
    }
}
