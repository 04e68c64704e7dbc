//! Reading a command's arguments, so that a key that nothing reads is reported and never skipped.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Error, Platform, Result};

use super::expression::{Purpose, always_holds, expand};
use super::javascript::JavaScript;
use super::yaml::{Node, Value};
use crate::script::{invalid, unsupported};
use crate::variables::{UNKNOWN, Variables};

/// What a `${…}` can refer to.
#[derive(Clone)]
pub(super) struct Scope {
    pub variables: Arc<Variables>,
    pub platform: Platform,
    pub js: Rc<JavaScript>,
}

/// A node's text as it is written.
pub(super) fn written<'a>(node: &'a Node, what: &str) -> Result<&'a str> {
    node.text().ok_or_else(|| invalid(format!("{what} needs text")).hint("write it after the colon"))
}

impl Scope {
    pub fn text(&self, node: &Node, what: &str) -> Result<String> {
        expand(written(node, what)?, self, Purpose::Text)
    }

    /// The text, or `sample` while the flow is read and only the run will know it.
    pub fn text_like(&self, node: &Node, what: &str, sample: &str) -> Result<String> {
        let text = self.text(node, what)?;
        Ok(if self.js.is_loading() && text.contains(UNKNOWN) { sample.to_owned() } else { text })
    }

    /// Text that decides what the flow consists of, and so must be known when it is read.
    pub fn fixed_text(&self, node: &Node, what: &str) -> Result<String> {
        match self.js.watch(|| self.text(node, what))? {
            (text, false) => Ok(text),
            (_, true) => {
                Err(unsupported(format!("a script's result in {what}")).hint("give it with -e or under `env`"))
            }
        }
    }

    /// Whether a condition holds, as Maestro reads its text. One that only the run can decide holds until then.
    pub fn is_true(&self, node: &Node, what: &str, purpose: Purpose) -> Result<bool> {
        let text = written(node, what)?;
        if purpose == Purpose::Assertion && always_holds(text, self)? {
            let message = format!("the condition `{}` is only text, which always counts as true", shorten(text, 60));
            return Err(invalid(message).hint("put all of it in one ${…}"));
        }
        let text = expand(text, self, purpose)?.trim().to_ascii_lowercase();
        Ok(!(matches!(text.as_str(), "" | "false" | "undefined" | "null" | "nan") || text.parse() == Ok(0.0)))
    }

    pub fn number<T: std::str::FromStr>(&self, node: &Node, key: &str) -> Result<T> {
        let number = self.text_like(node, &format!("`{key}`"), "1")?.trim().replace('_', "").parse();
        number.map_err(|_| invalid(format!("`{key}` needs a whole number")).hint("check its value and its indentation"))
    }
}

/// The keys of a map that have not been read yet. Keys are compared in any letter case.
pub(super) struct Fields<'a> {
    owner: String,
    unread: Vec<(String, Node)>,
    pub scope: &'a Scope,
}

impl<'a> Fields<'a> {
    /// The arguments of `owner`. Bare text is the value of the key `short`.
    pub fn of(node: &Node, owner: &str, short: &str, scope: &'a Scope) -> Result<Self> {
        let mut fields = Fields { owner: shorten(owner, 40), unread: Vec::new(), scope };
        match &*node.value {
            Value::Null => {}
            Value::Text(_) if !short.is_empty() => fields.unread.push((short.to_owned(), node.clone())),
            Value::Map(pairs) => {
                let mut seen = std::collections::HashSet::new();
                for (key, value) in pairs {
                    let key = key.text().ok_or_else(|| fields.wrong("has a key that is not text"))?;
                    if !seen.insert(key) {
                        return Err(fields.wrong(&format!("has {} twice", quote(&shorten(key, 40)))));
                    }
                    fields.unread.push((key.to_owned(), value.clone()));
                }
            }
            _ => return Err(fields.wrong("takes keys with values")),
        }
        Ok(fields)
    }

    pub fn wrong(&self, what: &str) -> Error {
        invalid(format!("`{}` {what}", self.owner)).hint("check its keys and their indentation")
    }

    pub fn has(&self, key: &str) -> bool {
        self.unread.iter().any(|(known, _)| known.eq_ignore_ascii_case(key))
    }

    pub fn node(&mut self, key: &str) -> Option<Node> {
        let at = self.unread.iter().position(|(known, _)| known.eq_ignore_ascii_case(key))?;
        Some(self.unread.remove(at).1)
    }

    /// Every key that is left, with its value.
    pub fn rest(self) -> Vec<(String, Node)> {
        self.unread
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.node(key).map(|node| self.scope.text(&node, &format!("`{key}`"))).transpose()
    }

    pub fn text_like(&mut self, key: &str, sample: &str) -> Result<Option<String>> {
        self.node(key).map(|node| self.scope.text_like(&node, &format!("`{key}`"), sample)).transpose()
    }

    pub fn fixed_text(&mut self, key: &str) -> Result<Option<String>> {
        self.node(key).map(|node| self.scope.fixed_text(&node, &format!("`{key}`"))).transpose()
    }

    pub fn need_like(&mut self, key: &str, sample: &str) -> Result<String> {
        self.text_like(key, sample)?.ok_or_else(|| self.wrong(&format!("needs `{key}`")))
    }

    pub fn need(&mut self, key: &str) -> Result<String> {
        self.text(key)?.ok_or_else(|| self.wrong(&format!("needs `{key}`")))
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        let Some(text) = self.text_like(key, "true")? else { return Ok(None) };
        match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(Some(true)),
            "false" | "no" | "off" => Ok(Some(false)),
            _ => Err(self.wrong(&format!("needs true or false for `{key}`"))),
        }
    }

    pub fn number<T: std::str::FromStr>(&mut self, key: &str) -> Result<Option<T>> {
        self.node(key).map(|node| self.scope.number(&node, key)).transpose()
    }

    pub fn millis(&mut self, key: &str) -> Result<Option<Duration>> {
        Ok(self.number::<u32>(key)?.map(|millis| Duration::from_millis(millis.into())))
    }

    /// An error if any key has not been read.
    pub fn finish(&self) -> Result<()> {
        match self.unread.first() {
            Some((key, _)) => Err(unsupported(format!("`{}` in `{}`", shorten(key, 40), self.owner))),
            None => Ok(()),
        }
    }
}
