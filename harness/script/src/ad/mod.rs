//! Reads `.ad` scripts: the `context` and `env` lines, recorded targets, and one command a line.

mod dialect;
mod gestures;

use uiproof_core::grammar::{Word, split_words, starts_with_quote};
use uiproof_core::text::{quote, shorten};
use uiproof_core::{Code, Error, Result, Source, parse_duration_or_millis as time};

use crate::identity::{self, Identity};
use crate::script::{Inputs, MAX_STEPS, Op, Problem, Script, Step, invalid, parse_platform, unsupported};
use crate::variables::{Variables, parse_variable, sounds_secret};

struct Reader<'a> {
    script: &'a mut Script,
    variables: Variables,
    context: Vec<String>,
    /// The recorded target that waits for its step.
    recorded: Option<(Source, Identity)>,
    began: bool,
    closed: bool,
}

pub(crate) fn read(script: &mut Script, text: &str, inputs: &Inputs) -> Result<()> {
    let comments = text.trim_start().lines().map_while(|line| line.trim().strip_prefix('#'));
    let comments = comments.map(str::trim).take_while(|line| !identity::is_marked(line));
    script.description = comments.collect::<Vec<_>>().join("\n");
    script.platform = inputs.platform;
    let mut variables = Variables::new(inputs);
    variables.set("AD_FILENAME", script.file.display().to_string());
    variables.set("AD_SESSION", script.file.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    let mut reader = Reader { script, variables, context: Vec::new(), recorded: None, began: false, closed: false };
    for (number, line) in (1..).zip(text.lines()) {
        let source = reader.script.source(number);
        if let Err(error) = reader.line(line.trim(), &source) {
            reader.recorded = None;
            reader.script.problems.push(Problem { source, error });
        }
        if reader.script.steps.len() > MAX_STEPS {
            return Err(Error::new(Code::LimitExceeded, format!("the script has over {MAX_STEPS} steps"))
                .hint("split it into several files"));
        }
    }
    if let Some((source, _)) = reader.recorded {
        reader.script.problems.push(Problem { source, error: stray_record() });
    }
    reader.variables.collect_secrets(&mut reader.script.secrets);
    if reader.script.steps.is_empty() && reader.script.problems.is_empty() {
        return Err(invalid("the script has no steps").hint("write one command a line, or export the session again"));
    }
    Ok(())
}

fn stray_record() -> Error {
    invalid("a `# recorded` line is not followed by an action on an element").hint("remove it, or put its step back")
}

/// A value as it follows `=`: in quotes, or as it stands.
fn unquoted(value: &str) -> Result<String> {
    if !starts_with_quote(value) {
        return Ok(value.to_owned());
    }
    match &split_words(value)?[..] {
        [word] => Ok(word.text.clone()),
        _ => Err(invalid("text follows a closing quote").hint("put the whole value in one pair of quotes")),
    }
}

impl Reader<'_> {
    fn line(&mut self, line: &str, source: &Source) -> Result<()> {
        if let Some(comment) = line.strip_prefix('#') {
            let Some(identity) = Identity::read(comment.trim())? else { return Ok(()) };
            return self.recorded.replace((source.clone(), identity)).map_or(Ok(()), |_| Err(stray_record()));
        }
        let (verb, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match verb.to_ascii_lowercase().as_str() {
            "" => Ok(()),
            "context" | "env" if self.began => {
                Err(invalid(format!("`{verb}` comes after the first step")).hint("move it to the top of the file"))
            }
            "context" => split_words(rest)?.iter().try_for_each(|word| self.context(&word.text, source)),
            "env" => {
                let (name, value) = parse_variable(rest.trim())?;
                let value = unquoted(&value)?;
                if sounds_secret(&name) && !value.is_empty() {
                    self.script.written_secrets.push(source.clone());
                }
                match self.variables.set_default(&name, value) {
                    Some(_) => Err(invalid(format!("{name} is set twice")).hint("remove one of the `env` lines")),
                    None => Ok(()),
                }
            }
            _ if self.closed => Err(unsupported("a step after `close`").hint("put it in a script of its own")),
            "close" => {
                self.closed = true;
                Ok(())
            }
            _ => self.step(line, source),
        }
    }

    fn context(&mut self, term: &str, source: &Source) -> Result<()> {
        let (key, value) = term
            .split_once('=')
            .ok_or_else(|| invalid("`context` takes KEY=VALUE").hint("write: context platform=web timeout=60s"))?;
        let (key, value) = (key.to_ascii_lowercase(), self.variables.expand(&unquoted(value)?)?);
        if self.context.contains(&key) {
            return Err(invalid(format!("the context gives {key} twice")).hint("remove one"));
        }
        let script = &mut *self.script;
        match key.as_str() {
            "platform" => {
                let platform = parse_platform(&value)?;
                if let Some(other) = script.platform.replace(platform).filter(|other| *other != platform) {
                    return Err(invalid(format!("the script is for {}, not {}", platform.as_str(), other.as_str()))
                        .hint("leave out --platform, or this line's platform"));
                }
            }
            "app" => script.app = Some(value),
            "device" => _ = script.device.get_or_insert(value),
            "timeout" => script.timeout = Some(time(&value)?),
            "retries" if value == "0" => {}
            "retries" => script.note(source, "it runs once: nothing is retried until it passes"),
            "target" if value.eq_ignore_ascii_case("tv") => return Err(unsupported("a TV")),
            // These describe the device that a script was recorded on.
            "target" | "kind" | "theme" => {}
            _ => {
                return Err(invalid(format!("{} is not a context key", quote(&shorten(&key, 40))))
                    .hint("use platform, app, device or timeout"));
            }
        }
        self.context.push(key);
        Ok(())
    }

    fn step(&mut self, line: &str, source: &Source) -> Result<()> {
        if !std::mem::replace(&mut self.began, true) {
            let platform = self.script.platform.map(|platform| platform.as_str().to_owned());
            for (name, value) in [("AD_PLATFORM", platform), ("AD_DEVICE", self.script.device.clone())] {
                value.into_iter().for_each(|value| self.variables.set(name, value));
            }
        }
        let mut words = split_words(line)?;
        for word in words.iter_mut().skip(1).filter(|word| word.text.contains("${")) {
            // A value never becomes an option, or more than one word.
            let quoted = word.quoted || !word.text.starts_with("--");
            *word = Word { text: self.variables.expand(&word.text)?, quoted };
        }
        let mut ops = dialect::translate(words, self.script, source)?;
        if let Some((_, identity)) = self.recorded.take() {
            match &ops[..] {
                [Op::Run(command)] if identity::target(command).is_some() => {
                    ops = vec![Op::Recorded(command.clone(), identity)];
                }
                _ => return Err(stray_record()),
            }
        }
        self.script.steps.extend(ops.into_iter().map(|op| Step { source: source.clone(), op }));
        Ok(())
    }
}
