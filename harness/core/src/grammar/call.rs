//! A verb with its arguments by name, read from words or from JSON.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::text::{quote, shorten, suggest};
use crate::{Error, Result};
use serde_json::{Map, Value};

use super::{CONDITIONS, Form, Param, VERBS, Verb, Word, invalid, looks_like_selector, quote_word, split_words};

/// A verb whose arguments are all known to the table, and none of which is missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The verb.
    pub verb: &'static Verb,
    values: BTreeMap<&'static str, Vec<Word>>,
}

fn unknown(kind: &str, name: &str, known: &'static [Verb]) -> Error {
    let hint = match (name, suggest(name, known.iter().map(|verb| verb.name))) {
        ("wait" | "is" | "assert", _) => "to wait for something, check it: expect visible 'text=Saved'".to_owned(),
        _ if looks_like_selector(name) || name.starts_with('@') => "put a verb such as `visible` before it".to_owned(),
        (_, Some(near)) => format!("did you mean `{near}`?"),
        _ => format!("`uiproof help {kind}s` lists them"),
    };
    invalid(format!("{} is not a {kind}", quote(&shorten(name, 40)))).hint(hint)
}

fn verb(name: &str) -> Result<&'static Verb> {
    super::verb_named(name).ok_or_else(|| unknown("command", name, VERBS))
}

fn option_name(word: &Word) -> Option<(String, Option<&str>)> {
    let text = if word.text == "-i" { "--interactive" } else { &word.text };
    let rest = text.strip_prefix("--").filter(|rest| !word.quoted && rest.starts_with(char::is_alphabetic))?;
    let (name, value) = rest.split_once('=').map_or((rest, None), |(name, value)| (name, Some(value)));
    Some((name.to_ascii_lowercase(), value))
}

impl Call {
    /// Reads a verb and its arguments. After `--`, no word is an option.
    pub fn from_words(words: &[Word]) -> Result<Call> {
        let (name, rest) = words.split_first().ok_or_else(|| invalid("no command").hint("see `uiproof help`"))?;
        Call::read(verb(&name.text)?, rest)
    }

    /// Reads arguments by name. A condition is one line or a list of words; `_` in a key stands for `-`.
    pub fn from_json(name: &str, arguments: &Map<String, Value>) -> Result<Call> {
        let mut call = Call { verb: verb(name)?, values: BTreeMap::new() };
        for (key, value) in arguments {
            let param = call.param(&key.replace('_', "-")).ok_or_else(|| call.no_such(key))?;
            let scalar = |value: &Value| match value {
                Value::String(text) => Ok(text.clone()),
                Value::Number(number) => Ok(number.to_string()),
                _ => Err(call.wrong(format!("{key} must be a string"))),
            };
            let words = match (param.form, value) {
                (_, Value::Null) | (Form::Switch, Value::Bool(false)) => continue,
                (Form::Switch, Value::Bool(true)) => Vec::new(),
                (Form::Switch, _) => return Err(call.wrong(format!("{key} must be true or false"))),
                (Form::Condition, Value::String(line)) => split_words(line)?,
                (Form::Condition, Value::Array(items)) => {
                    items.iter().map(|item| Ok(Word::from(scalar(item)?.as_str()))).collect::<Result<_>>()?
                }
                (Form::Many | Form::Values(_), Value::Array(items)) => {
                    items.iter().map(|item| scalar(item).map(Word::literal)).collect::<Result<_>>()?
                }
                _ => vec![Word::literal(scalar(value)?)],
            };
            call.values.insert(param.name, words);
        }
        call.complete()
    }

    /// The arguments by name, as [`Call::from_json`] reads them.
    pub fn to_json(&self) -> Map<String, Value> {
        let given = self.verb.params.iter().filter_map(|param| Some((param, self.values.get(param.name)?)));
        let spelled =
            |word: &Word| if option_name(word).is_some() { word.text.clone() } else { quote_word(&word.text) };
        given
            .map(|(param, words)| {
                let value = match param.form {
                    Form::Switch => true.into(),
                    Form::Condition => words.iter().map(spelled).collect::<Vec<_>>().join(" ").into(),
                    Form::Many | Form::Values(_) => self.all(param.name).into(),
                    _ => self.get(param.name).into(),
                };
                (param.name.to_owned(), value)
            })
            .collect()
    }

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

    /// The condition of a check.
    pub(crate) fn condition(&self) -> Result<Call> {
        let words = self.values.get("condition").and_then(|words| words.split_first());
        let (name, rest) = words.ok_or_else(|| self.wrong("the condition is missing"))?;
        let wanted = name.text.to_ascii_lowercase().replace('_', "-");
        let found = CONDITIONS.iter().find(|verb| verb.name == wanted);
        Call::read(found.ok_or_else(|| unknown("condition", &name.text, CONDITIONS))?, rest)
    }

    /// An `INVALID_ARGS` error whose hint is the verb's usage.
    pub fn wrong(&self, message: impl Into<String>) -> Error {
        invalid(message).hint(format!("usage: {}", self.verb.usage()))
    }

    fn no_such(&self, name: &str) -> Error {
        self.wrong(format!("`{}` takes no {}", self.verb.name, quote(&shorten(name, 40))))
    }

    fn param(&self, name: &str) -> Option<&'static Param> {
        self.verb.params.iter().find(|param| param.name == name)
    }

    fn read(verb: &'static Verb, words: &[Word]) -> Result<Call> {
        let mut call = Call { verb, values: BTreeMap::new() };
        let nests = call.param("condition").is_some();
        let mut positional = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.text == "--" && !word.quoted {
                positional.extend(words.by_ref().map(|word| Word::literal(&word.text)));
                break;
            }
            let Some((name, inline)) = option_name(word) else {
                positional.push(word.clone());
                continue;
            };
            let Some(param) = call.param(&name).filter(|param| !param.is_positional()) else {
                if !nests {
                    return Err(call.no_such(&format!("--{name}")));
                }
                positional.push(word.clone());
                continue;
            };
            if call.has(param.name) && !matches!(param.form, Form::Values(_)) {
                return Err(call.wrong(format!("--{name} is given twice")));
            }
            let value = match (param.form, inline) {
                (Form::Switch, None) => None,
                (Form::Switch, Some(_)) => return Err(call.wrong(format!("--{name} takes no value"))),
                (_, Some(value)) if super::starts_with_quote(value) => split_words(value)?.into_iter().next(),
                (_, Some(value)) => Some(Word::literal(value)),
                (_, None) => Some(words.next().ok_or_else(|| call.wrong(format!("--{name} needs a value")))?.clone()),
            };
            call.values.entry(param.name).or_default().extend(value);
        }
        call.place(positional)?;
        call.complete()
    }

    /// The positional parameters that take words. A secret stands in for the text.
    fn slots(&self) -> Vec<&'static Param> {
        let wanted = |param: &&Param| param.is_positional() && !(param.name == "text" && self.has("secret"));
        self.verb.params.iter().filter(wanted).collect()
    }

    fn place(&mut self, mut words: Vec<Word>) -> Result<()> {
        let slots = self.slots();
        let open_ended = slots.iter().any(|param| matches!(param.form, Form::Many | Form::Condition));
        if slots.first().is_some_and(|param| param.name == "target") && !open_ended {
            // A selector may be left unquoted, as in `click role=button label=Save`.
            let goes_on = |word: &&Word| matches!(word.text.as_str(), "||" | ">>") || looks_like_selector(&word.text);
            let spare = words.len().saturating_sub(slots.len());
            let more = words.iter().skip(1).take(spare).take_while(goes_on).count();
            if more > 0 {
                let terms: Vec<String> = words.drain(..=more).map(|word| word.text).collect();
                words.insert(0, Word::literal(terms.join(" ")));
            }
        }
        let mut spare = words.len().saturating_sub(slots.iter().filter(|param| param.form != Form::Optional).count());
        let mut words = words.into_iter();
        for param in slots {
            let count = match param.form {
                Form::Optional if spare == 0 => 0,
                Form::Optional => {
                    spare -= 1;
                    1
                }
                Form::Required => 1,
                _ => usize::MAX,
            };
            let taken: Vec<Word> = words.by_ref().take(count).collect();
            if !taken.is_empty() {
                self.values.insert(param.name, taken);
            }
        }
        // The surplus is not shown: it may be part of a password.
        match words.len() {
            0 => Ok(()),
            _ => Err(self.wrong(format!("`{}` has too many arguments; quote text with spaces", self.verb.name))),
        }
    }

    fn complete(self) -> Result<Call> {
        if self.has("secret") && self.has("text") {
            return Err(self.wrong("give text or a secret, not both"));
        }
        match self.slots().iter().find(|param| param.form != Form::Optional && self.get(param.name).is_none()) {
            Some(param) => Err(self.wrong(format!("`{}` needs {}", self.verb.name, param.usage()))),
            None => Ok(self),
        }
    }
}
