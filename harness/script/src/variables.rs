//! Variables: where their values come from, and how `${…}` is replaced in a word.

use std::collections::BTreeMap;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Code, Error, Result};

use crate::script::{Inputs, Secrets, invalid};

/// Variables may be made of each other, so their size needs a bound.
const MAX_BYTES: usize = 64 * 1024;

/// Stands for a value that only the run of a flow knows. It is a noncharacter, so no real text holds it.
pub(crate) const UNKNOWN: char = '\u{fdd2}';

/// The variables in force at some line.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    /// From `-e` and the shell. They outrank a file's own defaults.
    given: BTreeMap<String, String>,
    own: BTreeMap<String, String>,
}

impl Variables {
    /// `-e` outranks `AD_VAR_NAME`. Maestro's `MAESTRO_NAME` keeps its prefix. No other variable of the shell is seen.
    pub fn new(inputs: &Inputs) -> Self {
        let shell = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok()?;
            let name = name.strip_prefix("AD_VAR_").or(name.starts_with("MAESTRO_").then_some(&name))?;
            Some((name.to_owned(), value.into_string().ok()?))
        });
        Variables { given: shell.chain(inputs.variables.clone()).collect(), own: BTreeMap::new() }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.given.get(name).or_else(|| self.own.get(name)).map(String::as_str)
    }

    /// Sets a default. It gives the default that was there before.
    pub fn set_default(&mut self, name: &str, value: String) -> Option<String> {
        self.own.insert(name.to_owned(), value)
    }

    /// Sets a value that nothing outranks.
    pub fn set(&mut self, name: &str, value: String) {
        self.given.insert(name.to_owned(), value);
    }

    pub fn collect_secrets(&self, secrets: &mut Secrets) {
        for (name, value) in self.given.iter().chain(&self.own) {
            let is_known = !value.is_empty() && !value.starts_with(UNKNOWN);
            if sounds_secret(name) && is_known && !secrets.0.iter().any(|(_, known)| known == value) {
                secrets.0.push((name.clone(), value.clone()));
            }
        }
    }

    /// The value of `NAME` or `NAME:-default`; `None` if `inner` is neither.
    fn lookup(&self, inner: &str) -> Option<Result<String>> {
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        is_name(name).then(|| self.get(name).or(default).map(str::to_owned).ok_or_else(|| self.unset(name)))
    }

    pub fn unset(&self, name: &str) -> Error {
        let hint = match self.given.keys().chain(self.own.keys()).find(|known| known.eq_ignore_ascii_case(name)) {
            Some(known) => format!("names keep their letter case: did you mean {known}?"),
            None => format!("give it with -e {name}=VALUE, or in the shell as AD_VAR_{name}"),
        };
        invalid(format!("the variable {name} is not set")).hint(hint)
    }

    /// `text` with each `${NAME}` and `${NAME:-default}` replaced.
    pub fn expand(&self, text: &str) -> Result<String> {
        replace(
            text,
            |rest| rest.find('}').ok_or_else(not_closed),
            |inner| {
                self.lookup(inner).unwrap_or_else(|| {
                    Err(invalid(format!("{} is not a variable's name", quote(&shorten(inner, 40))))
                        .hint(r"write ${NAME} or ${NAME:-default}, or \${ for the characters themselves"))
                })
            },
        )
    }
}

pub(crate) fn not_closed() -> Error {
    invalid("a ${ is not closed").hint(r"add the }, or write \${ for the characters")
}

/// Replaces each `${…}` by what `value` makes of its inside. `\${` is a plain `${`, and values are not read again.
/// `end` finds the closing brace in the text after a `${`.
pub(crate) fn replace(
    text: &str,
    end: impl Fn(&str) -> Result<usize>,
    mut value: impl FnMut(&str) -> Result<String>,
) -> Result<String> {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('\\') {
            out.extend([before, "${"]);
            rest = after;
            continue;
        }
        let (inner, after) = after.split_at(end(after)?);
        out.extend([before, &value(inner)?]);
        if out.len() > MAX_BYTES {
            return Err(Error::new(Code::LimitExceeded, "the text is over 64 KiB with its variables filled in")
                .hint("look for variables that are made of each other"));
        }
        rest = &after[1..];
    }
    Ok(out + rest)
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether a variable's name, or a field's label, says that what it holds is secret.
pub(crate) fn sounds_secret(name: &str) -> bool {
    let lower = name.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).collect();
    let joined = words.concat();
    ["password", "passwd", "passphrase", "passcode", "secret", "token", "apikey"].iter().any(|it| joined.contains(it))
        || words.iter().any(|word| matches!(*word, "pin" | "pwd" | "pass"))
}

/// The name and value in `KEY=VALUE`, as `-e` takes them.
pub fn parse_variable(text: &str) -> Result<(String, String)> {
    match text.split_once('=') {
        Some((name, _)) if name.starts_with("AD_") => {
            Err(invalid("names that start with AD_ are kept for built-in variables").hint("choose another name"))
        }
        Some((name, value)) if is_name(name) => Ok((name.to_owned(), value.to_owned())),
        // The text is not shown: it may be a password whose name was left out.
        _ => Err(invalid("a variable is written KEY=VALUE").hint("use letters, digits and _ in its name")),
    }
}
