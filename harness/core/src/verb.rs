//! What a row of the table of verbs consists of, and a verb together with the values of its arguments.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use clap::{Arg, ArgAction};

use crate::Platform::{self, Android, Desktop, Ios, Web};
use crate::text::{quote, shorten};
use crate::{Code, Error, Result, parse_duration_or_millis};

/// A command or a condition, and what it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verb {
    /// Its name.
    pub name: &'static str,
    /// What kind of thing it does.
    pub group: Group,
    /// The platforms that have it.
    pub platforms: &'static [Platform],
    /// What it does, in one line.
    pub help: &'static str,
    /// Its arguments; the positional ones in their order.
    pub params: &'static [Param],
}

/// The kinds of verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Starts, lists or ends sessions.
    Session,
    /// Reads.
    Read,
    /// Acts on an element.
    Element,
    /// Acts on the app or device.
    Device,
    /// Judges a condition.
    Check,
    /// Follows a check's verb.
    Condition,
}

/// One argument of a verb.
#[derive(Debug, PartialEq)]
pub struct Param {
    /// Its name: the option without its dashes, and the key in JSON.
    pub name: &'static str,
    /// How it is written.
    pub form: Form,
    /// What it means; nothing where the name says it all.
    pub help: &'static str,
}

/// How an argument is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One word.
    Required,
    /// One word or none.
    Optional,
    /// All remaining words; at least one.
    Many,
    /// All remaining words, if there are any.
    Any,
    /// A condition with its own arguments.
    Condition,
    /// `--name VALUE`; the text stands for the value in help, and `N` is a number.
    Value(&'static str),
    /// `--name VALUE`, any number of times.
    Values(&'static str),
    /// `--name`.
    Switch,
}

impl Param {
    /// Whether it is written without its name.
    pub fn is_positional(&self) -> bool {
        matches!(self.form, Form::Required | Form::Optional | Form::Many | Form::Any | Form::Condition)
    }

    /// Whether it must be given.
    pub fn is_required(&self) -> bool {
        matches!(self.form, Form::Required | Form::Many | Form::Condition)
    }

    /// How it is written, such as `<target>` or `--within TIME`.
    pub fn usage(&self) -> String {
        let name = self.name;
        match self.form {
            Form::Required | Form::Condition => format!("<{name}>"),
            Form::Optional => format!("[{name}]"),
            Form::Many => format!("<{name}>..."),
            Form::Any => format!("[{name}]..."),
            Form::Value(value) | Form::Values(value) => format!("--{name} {value}"),
            Form::Switch if name == "interactive" => "-i".to_owned(),
            Form::Switch => format!("--{name}"),
        }
    }

    /// It as an argument of clap, for parsing options, help and shell completions.
    pub fn arg(&self) -> Arg {
        let arg = Arg::new(self.name).help(self.help);
        match self.form {
            Form::Required | Form::Optional | Form::Many | Form::Any | Form::Condition => {
                let most = if matches!(self.form, Form::Required | Form::Optional) { 1 } else { usize::MAX };
                arg.value_name(self.name).num_args(1..=most).required(self.is_required())
            }
            Form::Value(value) => arg.long(self.name).value_name(value).allow_hyphen_values(true),
            Form::Values(value) => arg.long(self.name).value_name(value).action(ArgAction::Append),
            Form::Switch => {
                arg.long(self.name).short((self.name == "interactive").then_some('i')).action(ArgAction::SetTrue)
            }
        }
    }
}

impl Verb {
    /// The verb with its positional arguments.
    pub fn synopsis(&self) -> String {
        let positional = self.params.iter().filter(|param| param.is_positional());
        positional.fold(self.name.to_owned(), |usage, param| format!("{usage} {}", param.usage()))
    }

    /// The verb with all its arguments.
    pub fn usage(&self) -> String {
        let options = self.params.iter().filter(|param| !param.is_positional());
        options.fold(self.synopsis(), |usage, param| format!("{usage} [{}]", param.usage()))
    }
}

pub(crate) const ALL: &[Platform] = &Platform::ALL;
pub(crate) const WEB: &[Platform] = &[Web];
pub(crate) const POINTER: &[Platform] = &[Web, Desktop];
pub(crate) const PHONES: &[Platform] = &[Android, Ios];
pub(crate) const NOT_DESKTOP: &[Platform] = &[Web, Android, Ios];

pub(crate) const fn param(name: &'static str, form: Form, help: &'static str) -> Param {
    Param { name, form, help }
}

pub(crate) const fn word(name: &'static str) -> Param {
    param(name, Form::Required, "")
}

pub(crate) const fn value(name: &'static str, value: &'static str, help: &'static str) -> Param {
    param(name, Form::Value(value), help)
}

pub(crate) const fn switch(name: &'static str, help: &'static str) -> Param {
    param(name, Form::Switch, help)
}

pub(crate) const TARGET: Param = param("target", Form::Required, "ref or selector");

macro_rules! verbs {
    ($($group:ident { $($name:literal $platforms:expr, $help:literal, $params:expr;)* })*) => {
        &[$($(Verb { name: $name, group: Group::$group, platforms: $platforms, help: $help, params: $params },)*)*]
    };
}

pub(crate) use verbs;

/// One argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Its text, without the quotes around it.
    pub text: String,
    /// Whether it stood in quotes. Such a word is never an option.
    pub quoted: bool,
}

impl Word {
    /// A word that is never taken for an option.
    pub fn literal(text: impl Into<String>) -> Self {
        Word { text: text.into(), quoted: true }
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Word { text: text.to_owned(), quoted: false }
    }
}

/// A verb whose arguments are all known to the table, and none of which is missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The verb.
    pub verb: &'static Verb,
    pub(crate) values: BTreeMap<&'static str, Vec<Word>>,
}

impl Call {
    /// An argument's value.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.first().map(|word| word.text.as_str())
    }

    /// Every value of an argument.
    pub fn all(&self, name: &str) -> Vec<&str> {
        self.values.get(name).into_iter().flatten().map(|word| word.text.as_str()).collect()
    }

    /// Whether an argument or switch was given.
    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// Replaces an argument's value.
    pub fn set(&mut self, name: &'static str, text: impl Into<String>) {
        self.values.insert(name, vec![Word::literal(text)]);
    }

    /// An argument's value as a number.
    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let read = |text: &str| {
            let finite = text.parse::<f64>().is_ok_and(f64::is_finite);
            let wrong = || self.wrong(format!("{} is not a number that {name} can be", quote(&shorten(text, 40))));
            text.parse().ok().filter(|_| finite).ok_or_else(wrong)
        };
        self.get(name).map(read).transpose()
    }

    /// An `INVALID_ARGS` error whose hint is the verb's usage.
    pub fn wrong(&self, message: impl Into<String>) -> Error {
        invalid(message).hint(format!("usage: {}", self.verb.usage()))
    }

    /// An argument's value as a width and a height, written `800x600`.
    pub fn size(&self, name: &str) -> Result<Option<(u32, u32)>> {
        let read = |text: &str| {
            let size = text.split_once(['x', 'X']).and_then(|(w, h)| Some((w.parse().ok()?, h.parse().ok()?)));
            let wrong = || self.wrong(format!("{} is not a size such as 800x600", quote(&shorten(text, 40))));
            size.filter(|(width, height)| *width > 0 && *height > 0).ok_or_else(wrong)
        };
        self.get(name).map(read).transpose()
    }

    /// The one of `choices` that an argument names, in any letter case.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        self.get(name).map(|text| choose(name, text, choices)).transpose()
    }

    /// An argument's value, or the empty text.
    pub(crate) fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().to_owned()
    }

    /// An argument's value as a duration.
    pub(crate) fn time(&self, name: &str) -> Result<Option<Duration>> {
        self.get(name).map(parse_duration_or_millis).transpose()
    }
}

/// The one of `choices` that `text`, a value of the argument `name`, stands for.
pub(crate) fn choose<T: Copy>(name: &str, text: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
    found.map(|(_, choice)| *choice).ok_or_else(|| {
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        invalid(format!("{name} cannot be {}", quote(&shorten(text, 40))))
            .hint(format!("use one of: {}", words.join(", ")))
    })
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgs, message)
}
