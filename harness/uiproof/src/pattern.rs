//! What a text must look like.

use uiproof_core as core;

/// What a text must look like. A plain string is the whole text, whatever its white space.
/// Locators ignore its letter case, and the conditions `text` and `value` do not.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(pub(crate) core::Pattern);

/// Any text with `part` in it.
pub fn containing(part: impl Into<String>) -> Pattern {
    Pattern(core::Pattern::Part(part.into()))
}

/// Any text in which this regular expression is found. Letter case counts, unless it starts with `(?i)`.
/// A malformed one is inconclusive.
pub fn regex(expression: impl Into<String>) -> Pattern {
    Pattern(core::Pattern::Regex(expression.into()))
}

impl From<&str> for Pattern {
    fn from(whole: &str) -> Self {
        Pattern(whole.into())
    }
}

impl From<&&str> for Pattern {
    fn from(whole: &&str) -> Self {
        (*whole).into()
    }
}

impl From<&String> for Pattern {
    fn from(whole: &String) -> Self {
        whole.as_str().into()
    }
}

impl From<String> for Pattern {
    fn from(whole: String) -> Self {
        Pattern(core::Pattern::Whole(whole))
    }
}
