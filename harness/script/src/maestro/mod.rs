//! Reads Maestro flows: the header, subflows, conditions and loops. Variables are all known at this time.

mod commands;
mod expression;
mod fields;
mod selector;
mod yaml;

use std::path::{Path, PathBuf};

use uiproof_core::address::is_url;
use uiproof_core::text::shorten;
use uiproof_core::{Clause, Code, Command, Error, Platform, Result, Source};
use uiproof_host::Config;

use crate::script::{Guard, Inputs, MAX_REPEATS, MAX_STEPS, Op, Problem, Script, Step, invalid};
use crate::variables::{Variables, sounds_secret};
use commands::Translator;
use fields::{Fields, Scope};
use yaml::{Node, Value};

const MAX_LEVELS: usize = 32;

struct Reader<'a> {
    script: &'a mut Script,
    /// The flows that are being read, outermost first, as they are shown and as they really are.
    files: Vec<(PathBuf, PathBuf)>,
    /// The id of the app that the flow being read is for.
    app: Option<String>,
    levels: usize,
    commands: usize,
}

pub(crate) fn read(script: &mut Script, text: &str, inputs: &Inputs, config: &Config) -> Result<()> {
    let file = script.file.clone();
    let mut reader = Reader { script, files: Vec::new(), app: None, levels: 0, commands: 0 };
    reader.enter(&file)?;
    let Some((header, body)) = reader.documents(text) else { return Ok(()) };
    let mut scope = Scope { variables: Variables::new(inputs), platform: inputs.platform.unwrap_or(Platform::Android) };
    if inputs.platform.is_none() {
        scope.platform = platform_of(&header, &scope, config)?;
    }
    reader.script.platform = Some(scope.platform);
    reader.script.steps = reader.flow(&header, &body, scope)?;
    Ok(())
}

/// A flow does not name its platform: its app does, through the config. An app that is not there is an Android one.
fn platform_of(header: &Node, scope: &Scope, config: &Config) -> Result<Platform> {
    let mut scope = scope.clone();
    let mut fields = Fields::of(header, "the header", "", &scope)?;
    let (env, url, app) = (fields.node("env"), fields.node("url"), fields.node("appId"));
    defaults(env, &mut scope)?;
    let app = app.map(|app| scope.text(&app, "`appId`")).transpose()?.unwrap_or_default();
    if url.is_some() || is_url(&app) {
        return Ok(Platform::Web);
    }
    let names = if app.is_empty() { config.app_names() } else { vec![app.as_str()] };
    let mut platforms: Vec<Platform> =
        names.iter().flat_map(|name| config.apps_with_id(name)).map(|app| app.1).collect();
    platforms.sort();
    platforms.dedup();
    match platforms[..] {
        [] => Ok(Platform::Android),
        [platform] => Ok(platform),
        _ => Err(invalid("the flow's app is configured for several platforms").hint("choose one with --platform")),
    }
}

fn defaults(env: Option<Node>, scope: &mut Scope) -> Result<()> {
    for (name, value) in variables(env, scope)? {
        let value = if value.is_null() { String::new() } else { scope.text(&value, &name)? };
        scope.variables.set_default(&name, value);
    }
    Ok(())
}

fn variables(env: Option<Node>, scope: &Scope) -> Result<Vec<(String, Node)>> {
    env.map_or(Ok(Vec::new()), |env| Ok(Fields::of(&env, "env", "", scope)?.rest()))
}

/// A check that may fail proves nothing when it holds, so it is not counted.
fn uncounted(steps: &mut [Step]) {
    for step in steps {
        match &mut step.op {
            Op::Run(Command::Check(check)) => check.clause = Clause::Require,
            Op::Assert(_, true) => step.op = Op::Optional(Vec::new()),
            Op::When(_, steps) | Op::Repeat(_, _, steps) => uncounted(steps),
            _ => {}
        }
    }
}

impl Reader<'_> {
    fn file(&self) -> &Path {
        self.files.last().map_or(&self.script.file, |(shown, _)| shown)
    }

    fn source(&self, line: u32) -> Source {
        Source { file: self.file().display().to_string(), line }
    }

    fn report(&mut self, line: u32, error: Error) {
        let problem = Problem { source: self.source(line), error };
        if !self.script.problems.contains(&problem) {
            self.script.problems.push(problem);
        }
    }

    fn note_written_secrets(&mut self, env: &[(String, Node)]) {
        for (name, value) in env {
            if sounds_secret(name) && value.text().is_some_and(|text| !text.is_empty() && !text.contains("${")) {
                self.script.written_secrets.push(self.source(value.line));
            }
        }
    }

    fn enter(&mut self, file: &Path) -> Result<()> {
        let real = crate::files::real_path(file);
        if let Some(first) = self.files.iter().position(|(_, known)| *known == real) {
            let chain = self.files[first..].iter().map(|(_, known)| known).chain([&real]);
            let names: Vec<_> = chain.map(|file| file.file_name().unwrap_or_default().to_string_lossy()).collect();
            return Err(
                invalid(format!("the subflows form a cycle: {}", names.join(" → "))).hint("use `repeat` to loop")
            );
        }
        if !self.files.is_empty() && !self.script.subflows.contains(&real) {
            self.script.subflows.push(real.clone());
        }
        self.files.push((file.to_owned(), real));
        Ok(())
    }

    /// The header and the commands. What is wrong with them is reported.
    fn documents(&mut self, text: &str) -> Option<(Node, Node)> {
        let mut documents = yaml::parse(text).map_err(|(line, error)| self.report(line, error)).ok()?;
        documents.retain(|document| !document.is_null());
        match &documents[..] {
            [body] if matches!(*body.value, Value::List(_)) => Some((Node::null(1), body.clone())),
            [header, body] => Some((header.clone(), body.clone())),
            _ => {
                self.report(
                    1,
                    invalid("this is not a flow").hint("write a header, a line `---`, and a list of commands"),
                );
                None
            }
        }
    }

    fn flow(&mut self, header: &Node, body: &Node, mut scope: Scope) -> Result<Vec<Step>> {
        let env = Fields::of(header, "the header", "", &scope)?.node("env");
        self.note_written_secrets(&variables(env.clone(), &scope)?);
        defaults(env, &mut scope)?;
        scope.variables.collect_secrets(&mut self.script.secrets);
        let mut fields = Fields::of(header, "the header", "", &scope)?;
        for about_the_flow in ["env", "tags", "properties", "jsEngine"] {
            fields.node(about_the_flow);
        }
        let (url, app, name) = (fields.text("url")?, fields.text("appId")?, fields.text("name")?);
        if self.files.len() == 1 {
            self.script.description = name.unwrap_or_default();
        }
        let outer = self.app.clone();
        self.app = url.or(app).or(outer.clone());
        let parts = [fields.node("onFlowStart"), Some(body.clone()), fields.node("onFlowComplete")];
        if let Err(error) = fields.finish() {
            self.report(header.line, error);
        }
        let mut steps: Vec<Step> = parts.iter().flatten().flat_map(|list| self.list(list, &scope)).collect();
        let opens = |steps: &[Step]| crate::script::every(steps).iter().any(|step| matches!(step.op, Op::Open { .. }));
        if self.files.len() == 1 && !opens(&steps) {
            let op = Op::Open { target: self.app.clone(), link: None };
            steps.insert(0, Step { source: self.source(header.line), op });
        }
        self.app = outer;
        Ok(steps)
    }

    fn list(&mut self, list: &Node, scope: &Scope) -> Vec<Step> {
        let Value::List(items) = &*list.value else {
            self.report(list.line, invalid("a list of commands belongs here").hint("start each command with `- `"));
            return Vec::new();
        };
        let mut steps = Vec::new();
        self.levels += 1;
        for item in items {
            self.commands += 1;
            if self.commands > MAX_STEPS || self.levels > MAX_LEVELS {
                let message =
                    format!("the flow has over {MAX_STEPS} commands or {MAX_LEVELS} levels, with its subflows");
                if self.script.problems.iter().all(|problem| problem.error.message != message) {
                    self.report(item.line, Error::new(Code::LimitExceeded, message).hint("split it"));
                }
                break;
            }
            match self.command(item, scope) {
                Ok(more) => steps.extend(more),
                Err(error) => self.report(item.line, error),
            }
        }
        self.levels -= 1;
        steps
    }

    fn command(&mut self, item: &Node, scope: &Scope) -> Result<Vec<Step>> {
        let (name, argument) = match &*item.value {
            Value::Text(name) => (name.as_str(), Node::null(item.line)),
            Value::Map(pairs) if pairs.len() == 1 => (pairs[0].0.text().unwrap_or_default(), pairs[0].1.clone()),
            _ => return Err(invalid("this is not one command").hint("indent a command's keys further than its name")),
        };
        let (source, lower) = (self.source(item.line), name.to_ascii_lowercase());
        let mut fields = Fields::of(&argument, &shorten(name, 40), commands::short_key(&lower), scope)?;
        let (optional, label) = (fields.flag("optional")? == Some(true), fields.text("label")?);
        let step = |op| Step { source: source.clone(), op };
        let mut steps = match lower.as_str() {
            "runflow" => {
                let when = conditions(fields.node("when"), scope)?;
                let Some(guards) = when else { return Ok(Vec::new()) };
                let steps = self.subflow(&mut fields)?;
                if guards.is_empty() { steps } else { vec![step(Op::When(guards, steps))] }
            }
            "retry" => {
                fields.node("maxRetries");
                self.script.note(&source, "`retry` runs its commands once: nothing is retried until it passes");
                self.subflow(&mut fields)?
            }
            "repeat" => {
                let times = fields.number::<u32>("times")?;
                let Some(guards) = conditions(fields.node("while"), scope)? else { return Ok(Vec::new()) };
                let times = times
                    .filter(|times| *times <= MAX_REPEATS)
                    .or((times.is_none() && !guards.is_empty()).then_some(u32::MAX));
                let times =
                    times.ok_or_else(|| fields.wrong(&format!("needs `while`, or `times` up to {MAX_REPEATS}")))?;
                vec![step(Op::Repeat(times, guards, self.subflow(&mut fields)?))]
            }
            _ => {
                let mut translator =
                    Translator { flow: self.file().to_owned(), app: self.app.clone(), script: self.script };
                translator.translate(name, label, &mut fields, &source)?.into_iter().map(step).collect()
            }
        };
        fields.finish()?;
        if optional {
            uncounted(&mut steps);
            steps = vec![step(Op::Optional(steps))];
        }
        Ok(steps)
    }

    /// The steps under `commands`, or in `file`, with the variables under `env`.
    fn subflow(&mut self, fields: &mut Fields) -> Result<Vec<Step>> {
        let mut scope = fields.scope.clone();
        let env = variables(fields.node("env"), fields.scope)?;
        self.note_written_secrets(&env);
        for (name, value) in env {
            scope.variables.set(&name, fields.scope.text(&value, &name)?);
        }
        scope.variables.collect_secrets(&mut self.script.secrets);
        let file = match (fields.text("file")?, fields.node("commands")) {
            (Some(file), None) => commands::beside(self.file(), &file),
            (None, Some(commands)) => return Ok(self.list(&commands, &scope)),
            _ => return Err(fields.wrong("needs either `file` or `commands`")),
        };
        let text = crate::files::read_text(&file)?;
        // A large file that is read again and again must run into the limit too.
        self.commands += text.len() / 1024;
        self.enter(&file)?;
        let steps = self.documents(&text).map_or(Ok(Vec::new()), |(header, body)| self.flow(&header, &body, scope));
        let steps = steps.map_err(|error| self.report(1, error)).unwrap_or_default();
        self.files.pop();
        Ok(steps)
    }
}

/// What `when` or `while` asks of the screen; `None` if the platform or the variables already rule it out.
fn conditions(node: Option<Node>, scope: &Scope) -> Result<Option<Vec<Guard>>> {
    let Some(node) = node else { return Ok(Some(Vec::new())) };
    let mut fields = Fields::of(&node, "when", "", scope)?;
    fields.node("label");
    let platform = fields.text("platform")?.map(|name| crate::parse_platform(&name)).transpose()?;
    if platform.is_some_and(|platform| platform != scope.platform) {
        return Ok(None);
    }
    if fields.text("true")?.is_some_and(|text| !commands::is_true(&text)) {
        return Ok(None);
    }
    let mut guards = Vec::new();
    for (key, present) in [("visible", true), ("notVisible", false)] {
        if let Some(target) = fields.node(key) {
            guards.push(Guard { target: selector::on_screen(selector::nested(&target, key, scope)?), present });
        }
    }
    fields.finish().map(|()| Some(guards))
}
