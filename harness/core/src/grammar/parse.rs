//! Reads a [`Call`] from words or from JSON. clap parses the options; the positional words are placed here.

use std::collections::BTreeMap;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction};
use serde_json::{Map, Value};

use super::{CONDITIONS, VERBS, looks_like_selector, quote_word, split_words, starts_with_quote};
use crate::text::{quote, shorten, suggest};
use crate::verb::{Call, Form, Param, Verb, Word, invalid};
use crate::{Error, Result};

/// clap knows nothing of quotes. A word that it must not take for an option gets one of these marks in front.
const QUOTED: char = '"';
const UNQUOTED: char = '.';
/// The id under which clap collects the positional words.
const POSITIONAL: &str = "positional";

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
    super::verb_named(name).ok_or_else(|| unknown("command", name, &VERBS))
}

fn option_name(word: &Word) -> Option<(String, Option<&str>)> {
    let text = if word.text == "-i" { "--interactive" } else { &word.text };
    let rest = text.strip_prefix("--").filter(|rest| !word.quoted && rest.starts_with(char::is_alphabetic))?;
    let (name, value) = rest.split_once('=').map_or((rest, None), |(name, value)| (name, Some(value)));
    Some((name.to_ascii_lowercase(), value))
}

fn unmarked(text: &str) -> Word {
    text.strip_prefix(QUOTED).map_or_else(|| text.strip_prefix(UNQUOTED).unwrap_or(text).into(), Word::literal)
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
                (Form::Many | Form::Any | Form::Values(_), Value::Array(items)) => {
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
                    Form::Many | Form::Any | Form::Values(_) => self.all(param.name).into(),
                    _ => self.get(param.name).into(),
                };
                (param.name.to_owned(), value)
            })
            .collect()
    }

    /// The condition of a check.
    pub(crate) fn condition(&self) -> Result<Call> {
        let words = self.values.get("condition").and_then(|words| words.split_first());
        let (name, rest) = words.ok_or_else(|| self.wrong("the condition is missing"))?;
        let wanted = name.text.to_ascii_lowercase().replace('_', "-");
        let found = CONDITIONS.iter().find(|verb| verb.name == wanted);
        Call::read(found.ok_or_else(|| unknown("condition", &name.text, CONDITIONS))?, rest)
    }

    fn no_such(&self, name: &str) -> Error {
        self.wrong(format!("`{}` takes no {}", self.verb.name, quote(&shorten(name, 40))))
    }

    fn param(&self, name: &str) -> Option<&'static Param> {
        self.verb.params.iter().find(|param| param.name == name)
    }

    fn read(verb: &'static Verb, words: &[Word]) -> Result<Call> {
        let mut call = Call { verb, values: BTreeMap::new() };
        let options = || verb.params.iter().filter(|param| !param.is_positional());
        let parser = clap::Command::new(verb.name).no_binary_name(true).disable_help_flag(true);
        let parser = parser.args(options().map(Param::arg)).arg(Arg::new(POSITIONAL).action(ArgAction::Append));
        let matches = parser.try_get_matches_from(call.marked(words)?).map_err(|error| call.misused(&error))?;
        let given = |name| matches.get_many::<String>(name).map(|texts| texts.map(|text| unmarked(text)).collect());
        for option in options() {
            let words = match option.form {
                Form::Switch => matches.get_flag(option.name).then(Vec::new),
                _ => given(option.name),
            };
            call.values.extend(words.map(|words| (option.name, words)));
        }
        call.place(given(POSITIONAL).unwrap_or_default())?;
        call.complete()
    }

    /// The words as clap gets them. An option that a check does not know is left for its condition.
    fn marked(&self, words: &[Word]) -> Result<Vec<String>> {
        let mark = |word: &Word| format!("{}{}", if word.quoted { QUOTED } else { UNQUOTED }, word.text);
        let is_own = |name: &str| self.param(name).is_some_and(|param| !param.is_positional());
        let end = words.iter().position(|word| word.text == "--" && !word.quoted).unwrap_or(words.len());
        let before = words[..end].iter().map(|word| {
            Ok(match option_name(word) {
                Some((name, None)) if is_own(&name) => format!("--{name}"),
                Some((name, Some(value))) if is_own(&name) => {
                    let value = if starts_with_quote(value) { &split_words(value)?.swap_remove(0).text } else { value };
                    format!("--{name}={QUOTED}{value}")
                }
                Some(_) if self.param("condition").is_some() => mark(word),
                Some(_) => word.text.clone(),
                None => mark(word),
            })
        });
        before.chain(words.iter().skip(end + 1).map(|word| Ok(format!("{QUOTED}{}", word.text)))).collect()
    }

    /// clap's error in our words. Its own message would repeat a value, which may be a password.
    fn misused(&self, error: &clap::Error) -> Error {
        let context = |kind| error.get(kind).map(ToString::to_string);
        let option = context(ContextKind::InvalidArg).unwrap_or_default();
        let option = option.split([' ', '=']).next().unwrap_or_default();
        match (error.kind(), context(ContextKind::SuggestedArg)) {
            (ErrorKind::UnknownArgument, Some(near)) => self.no_such(option).hint(format!("did you mean `{near}`?")),
            (ErrorKind::UnknownArgument, None) => self.no_such(option),
            (ErrorKind::ArgumentConflict, _) => self.wrong(format!("{option} is given twice")),
            (ErrorKind::TooManyValues, _) => self.wrong(format!("{option} takes no value")),
            _ => self.wrong(format!("{option} needs a value")),
        }
    }

    /// The positional parameters that take words. A secret stands in for the text.
    fn slots(&self) -> Vec<&'static Param> {
        let wanted = |param: &&Param| param.is_positional() && !(param.name == "text" && self.has("secret"));
        self.verb.params.iter().filter(wanted).collect()
    }

    fn place(&mut self, mut words: Vec<Word>) -> Result<()> {
        let slots = self.slots();
        let open_ended = slots.iter().any(|param| matches!(param.form, Form::Many | Form::Any | Form::Condition));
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
        match self.slots().iter().find(|param| param.is_required() && self.get(param.name).is_none()) {
            Some(param) => Err(self.wrong(format!("`{}` needs {}", self.verb.name, param.usage()))),
            None => Ok(self),
        }
    }
}
