//! The `${…}` in a flow's text: a variable, or else JavaScript.

use uiproof_core::text::shorten;
use uiproof_core::{Code, Error, Result};

use super::fields::Scope;
use crate::variables::{is_name, replace};

/// How many closing braces an expression may hold.
const MAX_BRACES: usize = 64;

/// What the text is for, which decides what becomes of a value that is `undefined` or `null`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It is an error. Maestro writes the word, and a check that "undefined" is not visible would always hold.
    Text,
    /// It is false, unless it is a variable that was forgotten.
    Assertion,
    /// It is false.
    Condition,
    /// The value is not looked at.
    Effect,
}

/// The name and any default in `NAME` or `NAME:-default`.
fn variable(inner: &str) -> Option<(&str, Option<&str>)> {
    let (name, default) = inner.split_once(":-").map_or((inner.trim(), None), |(name, default)| (name, Some(default)));
    is_name(name).then_some((name, default))
}

/// Where the expression at the start of `text` ends: at the first brace that is not a part of it.
fn end(text: &str, scope: &Scope) -> Result<usize> {
    let mut error = None;
    for (at, _) in text.match_indices('}').take(MAX_BRACES) {
        let inner = &text[..at];
        match variable(inner).map_or_else(|| scope.js.check_syntax(inner, "<flow>"), |_| Ok(())) {
            Ok(()) => return Ok(at),
            Err(cause) => error = Some(cause),
        }
    }
    Err(error.unwrap_or_else(crate::variables::not_closed))
}

/// Refuses text with an expression that is not JavaScript. Nothing is evaluated.
pub(super) fn check_syntax(text: &str, scope: &Scope) -> Result<()> {
    replace(text, |rest| end(rest, scope), |_| Ok(String::new())).map(drop)
}

/// Whether a condition is text that would hold whatever its values are, as `${a} == ${b}` is.
pub(super) fn always_holds(text: &str, scope: &Scope) -> Result<bool> {
    let shape = replace(text.trim(), |rest| end(rest, scope), |_| Ok("0".to_owned()))?.to_ascii_lowercase();
    Ok(!matches!(shape.as_str(), "true" | "false" | "") && shape.parse::<f64>().is_err())
}

/// `text` with each `${…}` replaced by its value.
pub(super) fn expand(text: &str, scope: &Scope, purpose: Purpose) -> Result<String> {
    let value = |inner: &str| {
        let named = variable(inner);
        let set = named.and_then(|(name, default)| {
            scope.js.shared.borrow_mut().variable(&scope.variables, name).or(default.map(str::to_owned))
        });
        let value = match set {
            None if inner.trim().is_empty() => Some(String::new()),
            None => scope.js.evaluate(inner, &scope.variables, purpose != Purpose::Effect)?,
            set => set,
        };
        let forgotten = named.filter(|(name, _)| !matches!(*name, "null" | "undefined"));
        match (value, purpose, forgotten) {
            (Some(value), ..) => Ok(value),
            (None, Purpose::Text | Purpose::Assertion, Some((name, _))) => Err(scope.variables.unset(name)),
            (None, Purpose::Text, None) => {
                let message = format!("`${{{}}}` is undefined or null", shorten(inner.trim(), 60));
                Err(Error::new(Code::ScriptError, message).hint("check its spelling, and that a script has set it"))
            }
            (None, ..) => Ok("undefined".to_owned()),
        }
    };
    replace(text, |rest| end(rest, scope), value)
}
