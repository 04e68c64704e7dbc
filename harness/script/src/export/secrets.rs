//! Takes secrets out of URLs, scripts and locators before a session or a script is exported. Each becomes a variable.
//!
//! The variable's name stands between two noncharacters until a writer spells it in its own language.

use serde_json::Value;
use uiproof_core::{Command, Operation, PhoneOperation, Source};

use crate::script::{Op, Script, Step};
use crate::variables::sounds_secret;

const REDACTED: &str = "[redacted]";
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';

/// Whether `text` has a variable in it.
pub(super) fn has_variable(text: &str) -> bool {
    text.contains(OPEN) && fill_in(text, |_| String::new()) != text
}

/// `text` with what `spell` makes of each variable's name.
pub(super) fn fill_in(text: &str, mut spell: impl FnMut(&str) -> String) -> String {
    let mut parts = text.split(OPEN);
    let mut out = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(CLOSE).filter(|(name, _)| crate::variables::is_name(name)) {
            Some((name, rest)) => out.extend([&spell(name), rest]),
            None => out.extend([OPEN.to_string(), part.to_owned()]),
        }
    }
    out
}

/// Puts a script's secret variables back where their values were filled in, and gives the names of those in use.
pub(super) fn keep_variables(script: &mut Script) -> Vec<String> {
    let mut secrets = script.secrets.0.clone();
    // A short value or a plain word is as likely to be a part of a label.
    secrets.retain(|(_, value)| value.len() >= if value.chars().all(char::is_alphabetic) { 16 } else { 6 });
    let mark = |text: String, (name, value): &(String, String)| text.replace(value, &format!("{OPEN}{name}{CLOSE}"));
    replace_by_variables(script, &|text| secrets.iter().fold(text.to_owned(), mark))
}

/// Replaces every secret in `script` by a variable, and gives the variables' names.
pub(super) fn replace_by_variables(script: &mut Script, redact: &dyn Fn(&str) -> String) -> Vec<String> {
    let mut variables = Variables { redact, names: Vec::new(), by_text: Vec::new() };
    // An app's address must be a literal, so one with a secret becomes its origin and a start.
    if let Some(address) = script.app.take_if(|app| redact(app) != *app) {
        let (scheme, rest) = address.split_once("://").unwrap_or_default();
        let host = rest.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit('@').next());
        script.app = host.filter(|host| !host.is_empty()).map(|host| redact(&format!("{scheme}://{host}")));
        if let (None, Some(Op::Open { target, .. })) =
            (&script.start, script.steps.first_mut().map(|step| &mut step.op))
        {
            script.start = Some(target.insert(address).clone());
        }
    }
    script.start.iter_mut().for_each(|start| variables.replace(start));
    let mut left_out = Vec::new();
    variables.replace_in_steps(&mut script.steps, &mut left_out);
    left_out.iter().for_each(|source| script.note(source, "left out, as it cannot be written without a secret"));
    variables.names
}

struct Variables<'a> {
    redact: &'a dyn Fn(&str) -> String,
    names: Vec<String>,
    /// Each text that had a secret, and what it became, so that the same URL gets the same variable again.
    by_text: Vec<(String, String)>,
}

impl Variables<'_> {
    fn replace_in_steps(&mut self, steps: &mut Vec<Step>, left_out: &mut Vec<Source>) {
        steps.retain_mut(|step| {
            if let Op::Recorded(command, identity) = &step.op
                && (self.redact)(&identity.comment()) != identity.comment()
            {
                step.op = Op::Run(command.clone());
            }
            // As a command, its arguments are searched like any other text.
            if let Op::Open { activate: Some(arguments), .. } = &step.op
                && !arguments.is_empty()
            {
                step.op = Op::device(Operation::Phone(PhoneOperation::Activate(arguments.clone())));
            }
            match &mut step.op {
                Op::Open { target, .. } => target.iter_mut().for_each(|target| self.replace(target)),
                Op::When(_, inner) | Op::Repeat(_, _, inner) | Op::Optional(inner) => {
                    self.replace_in_steps(inner, left_out)
                }
                Op::Run(command) | Op::Recorded(command, _) => {
                    let Some(clean) = self.replace_in(command) else {
                        left_out.push(step.source.clone());
                        return false;
                    };
                    *command = clean;
                }
                _ => {}
            }
            true
        });
    }

    fn replace(&mut self, text: &mut String) {
        if let Some((_, replaced)) = self.by_text.iter().find(|(known, _)| known == text) {
            return text.clone_from(replaced);
        }
        // An app's own text must not be taken for a variable.
        let clean = (self.redact)(&text.replace(OPEN, "\u{fffd}"));
        fill_in(&clean, |name| {
            if !self.names.iter().any(|known| known == name) {
                self.names.push(name.to_owned());
            }
            String::new()
        });
        let mut parts = clean.split(REDACTED);
        let mut replaced = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            replaced += &format!("{OPEN}{}{CLOSE}{part}", self.name_after(&replaced));
        }
        if replaced != *text {
            self.by_text.push((std::mem::replace(text, replaced.clone()), replaced));
        }
    }

    /// A new name, after the parameter or header that `before` ends with.
    fn name_after(&mut self, before: &str) -> String {
        let before = before.trim_end_matches(['"', '\'', ' ']).strip_suffix(['=', ':']).unwrap_or_default();
        let mut words =
            before.trim_end_matches(['"', '\'']).rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
        let name = words.next().unwrap_or_default().replace('-', "_").to_ascii_uppercase();
        // A script treats a variable as a secret only if its name says so.
        let base = match name.starts_with(|c: char| c.is_ascii_alphabetic()) && sounds_secret(&name) {
            true => name,
            false => format!("SECRET_{name}").trim_end_matches('_').to_owned(),
        };
        let mut names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}_{number}")));
        let name = names.find(|name| !self.names.contains(name)).unwrap_or_default();
        self.names.push(name.clone());
        name
    }

    /// `None` if a secret is in a part of the command that takes no free text, such as a key's name.
    fn replace_in(&mut self, command: &Command) -> Option<Command> {
        let Ok(mut json) = serde_json::to_value(command) else { return Some(command.clone()) };
        let (mut open, mut is_changed) = (vec![&mut json], false);
        while let Some(value) = open.pop() {
            match value {
                Value::String(text) => {
                    self.replace(text);
                    is_changed |= text.contains([OPEN, '\u{fffd}']);
                }
                Value::Array(items) => open.extend(items.iter_mut().rev()),
                // `secret` holds the name of a variable.
                Value::Object(fields) => {
                    open.extend(fields.iter_mut().filter(|(key, _)| *key != "secret").map(|at| at.1))
                }
                _ => {}
            }
        }
        if is_changed { serde_json::from_value(json).ok() } else { Some(command.clone()) }
    }
}
