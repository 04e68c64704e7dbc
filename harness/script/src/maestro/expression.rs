//! The inside of a flow's `${…}`. It looks like JavaScript, but none is run: only comparisons of variables and
//! literals are understood, and everything else is refused.

use uiproof_core::text::shorten;
use uiproof_core::{Error, Platform, Result};

use crate::script::unsupported;
use crate::variables::{Variables, is_name, replace};

const MAX_LEVELS: usize = 32;

#[derive(Clone, PartialEq)]
enum Value {
    /// `null`, or the variable with this name, which is not set.
    Nothing(String),
    Flag(bool),
    Number(f64),
    Text(String),
}

impl Value {
    fn is_true(&self) -> bool {
        match self {
            Value::Nothing(_) => false,
            Value::Flag(flag) => *flag,
            Value::Number(number) => *number != 0.0,
            Value::Text(text) => !text.is_empty(),
        }
    }

    fn number(&self) -> Option<f64> {
        match self {
            Value::Nothing(_) => None,
            Value::Flag(flag) => Some(f64::from(u8::from(*flag))),
            Value::Number(number) => Some(*number),
            Value::Text(text) if text.trim().is_empty() => Some(0.0),
            Value::Text(text) => text.trim().parse().ok(),
        }
    }

    fn equals(&self, other: &Value, strictly: bool) -> bool {
        match (self, other) {
            (Value::Nothing(a), Value::Nothing(b)) => !strictly || (a == "null") == (b == "null"),
            _ if strictly || std::mem::discriminant(self) == std::mem::discriminant(other) => self == other,
            _ => self.number().is_some() && self.number() == other.number(),
        }
    }
}

/// `text` with each `${…}` replaced by its value.
pub(super) fn expand(text: &str, variables: &Variables, platform: Platform) -> Result<String> {
    replace(text, |inner| {
        if let Some(value) = variables.lookup(inner).filter(|_| inner.contains(":-")) {
            return value;
        }
        let mut parser = Parser { whole: inner, rest: inner, variables, platform, levels: 0 };
        let value = parser.choice()?;
        match value {
            _ if !parser.rest.trim().is_empty() => Err(parser.refuse()),
            Value::Nothing(name) => Err(variables.unset(&name)),
            Value::Flag(flag) => Ok(flag.to_string()),
            Value::Number(number) => Ok(number.to_string()),
            Value::Text(text) => Ok(text),
        }
    })
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    variables: &'a Variables,
    platform: Platform,
    levels: usize,
}

impl Parser<'_> {
    fn refuse(&self) -> Error {
        unsupported(format!("the JavaScript `{}`", shorten(self.whole.trim(), 60)))
            .hint("no JavaScript is run; use variables, literals, == != ! && || and ?:, or write a contract")
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn nested(&mut self, read: fn(&mut Self) -> Result<Value>, end: &str) -> Result<Value> {
        self.levels += 1;
        let value = if self.levels > MAX_LEVELS { Err(self.refuse()) } else { read(self) }?;
        self.levels -= 1;
        if self.eat(end) { Ok(value) } else { Err(self.refuse()) }
    }

    fn choice(&mut self) -> Result<Value> {
        let mut value = self.both()?;
        while self.eat("||") {
            let other = self.both()?;
            value = if value.is_true() { value } else { other };
        }
        if !self.eat("?") {
            return Ok(value);
        }
        let (yes, no) = (self.nested(Self::choice, ":")?, self.nested(Self::choice, "")?);
        Ok(if value.is_true() { yes } else { no })
    }

    fn both(&mut self) -> Result<Value> {
        let mut value = self.comparison()?;
        while self.eat("&&") {
            let other = self.comparison()?;
            value = if value.is_true() { other } else { value };
        }
        Ok(value)
    }

    fn comparison(&mut self) -> Result<Value> {
        let left = self.term()?;
        let Some(mark) = ["===", "!==", "==", "!="].into_iter().find(|mark| self.eat(mark)) else { return Ok(left) };
        Ok(Value::Flag(left.equals(&self.term()?, mark.len() == 3) == mark.starts_with('=')))
    }

    fn term(&mut self) -> Result<Value> {
        if self.eat("!") {
            return Ok(Value::Flag(!self.nested(Self::term, "")?.is_true()));
        }
        if self.eat("(") {
            return self.nested(Self::choice, ")");
        }
        if let Some(mark) = ["'", "\""].into_iter().find(|mark| self.eat(mark)) {
            let text = self.rest.split_once(mark).filter(|(text, _)| !text.contains('\\'));
            let (text, rest) = text.ok_or_else(|| self.refuse())?;
            self.rest = rest;
            return Ok(Value::Text(text.to_owned()));
        }
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.'));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok(match word {
            "true" | "false" => Value::Flag(word == "true"),
            "null" | "undefined" => Value::Nothing(word.to_owned()),
            "maestro.platform" => Value::Text(self.platform.as_str().to_owned()),
            _ if is_name(word) => {
                self.variables.get(word).map_or(Value::Nothing(word.to_owned()), |text| Value::Text(text.to_owned()))
            }
            _ => Value::Number(word.parse().map_err(|_| self.refuse())?),
        })
    }
}
