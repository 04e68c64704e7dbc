//! Reads Maestro flows: the header, subflows, conditions and loops. What needs the run is left for it: see `deferred`.

mod commands;
mod deferred;
mod expression;
mod fields;
mod http;
mod javascript;
mod random;
mod selector;
mod yaml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uiproof_core::address::is_url;
use uiproof_core::text::shorten;
use uiproof_core::{Clause, Code, Command, Error, Platform, Result, Source};
use uiproof_host::Config;

use crate::script::{
    Guard, Inputs, MAX_REPEATS, MAX_STEPS, Op, Problem, Script, Step, invalid, on_screen, unsupported,
};
use crate::variables::{UNKNOWN, Variables, sounds_secret};
use commands::Translator;
pub(crate) use deferred::Deferred;
use deferred::Task;
use expression::Purpose;
use fields::{Fields, Scope, written};
pub(crate) use javascript::JavaScript;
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
    /// How many variables have been left for the run.
    marks: usize,
    /// The script files that have been read. A suite's subflows run the same few again and again.
    scripts: HashMap<PathBuf, Arc<str>>,
}

pub(crate) fn read(script: &mut Script, text: &str, inputs: &Inputs, config: &Config) -> Result<()> {
    let file = script.file.clone();
    let mut reader =
        Reader { script, files: Vec::new(), app: None, levels: 0, commands: 0, marks: 0, scripts: HashMap::new() };
    reader.enter(&file)?;
    let Some((header, body)) = reader.documents(text) else { return Ok(()) };
    let variables = Arc::new(Variables::new(inputs));
    let scope_on = |platform| Scope { variables: variables.clone(), platform, js: JavaScript::new(platform, None) };
    let scope = scope_on(match inputs.platform {
        Some(platform) => platform,
        None => reader.platform_of(&header, scope_on(Platform::Android), config)?,
    });
    reader.script.platform = Some(scope.platform);
    reader.script.steps = reader.flow(&header, &body, scope)?;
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
            Op::Deferred(deferred, steps) => {
                deferred.counts = false;
                uncounted(steps);
            }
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

    /// A flow does not name its platform: its app does, through the config. An app that is not there is an Android one.
    fn platform_of(&mut self, header: &Node, mut scope: Scope, config: &Config) -> Result<Platform> {
        let mut fields = Fields::of(header, "the header", "", &scope)?;
        let (env, url, app) = (fields.node("env"), fields.node("url"), fields.node("appId"));
        self.define(env, &mut scope, false)?;
        let app = app.map(|app| scope.fixed_text(&app, "`appId`")).transpose()?.unwrap_or_default();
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

    /// Sets the variables under `env`: those that a caller passes, or else a flow's defaults, which may use each other.
    /// Gives the steps that work out those which need the run.
    fn define(&mut self, env: Option<Node>, scope: &mut Scope, is_passed: bool) -> Result<Vec<Step>> {
        let (env, caller, mut steps) = (variables(env, scope)?, is_passed.then(|| scope.clone()), Vec::new());
        self.note_written_secrets(&env);
        for (name, value) in env {
            let seen = caller.as_ref().unwrap_or(scope);
            let read = || if value.is_null() && !is_passed { Ok(String::new()) } else { seen.text(&value, &name) };
            let text = match seen.js.watch(read)? {
                (text, false) => text,
                (_, true) => {
                    self.marks += 1;
                    let (source, mark) = (self.source(value.line), format!("{UNKNOWN}{}", self.marks));
                    let task = Task::Define { name: name.clone(), mark: mark.clone(), value };
                    steps.push(Step { source, op: Deferred::op(task, seen, Vec::new()) });
                    mark
                }
            };
            let variables = Arc::make_mut(&mut scope.variables);
            if is_passed { variables.set(&name, text) } else { drop(variables.set_default(&name, text)) }
        }
        scope.variables.collect_secrets(&mut self.script.secrets);
        Ok(steps)
    }

    fn note_written_secrets(&mut self, env: &[(String, Node)]) {
        for (name, value) in env {
            let is_written = value.text().is_some_and(|text| !text.is_empty() && !text.contains("${"));
            let source = self.source(value.line);
            if sounds_secret(name) && is_written && !self.script.written_secrets.contains(&source) {
                self.script.written_secrets.push(source);
            }
        }
    }

    /// Real suites have `true: NAME` for `true: ${NAME}`, and rely on the steps that then always run.
    fn note_if_only_text(&mut self, condition: Option<&Node>, scope: &Scope) -> Result<()> {
        let test =
            condition.map(|it| Fields::of(it, "when", "", scope)).transpose()?.and_then(|mut it| it.node("true"));
        if let Some(test) = test
            && expression::always_holds(written(&test, "`true`")?, scope)?
        {
            self.script
                .note(&self.source(test.line), "this condition is only text, so it always holds; put it in ${…}");
        }
        Ok(())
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
        let mut steps = self.define(env, &mut scope, false)?;
        let mut fields = Fields::of(header, "the header", "", &scope)?;
        for about_the_flow in ["env", "tags", "properties", "jsEngine"] {
            fields.node(about_the_flow);
        }
        let (url, app, name) = (fields.fixed_text("url")?, fields.fixed_text("appId")?, fields.text_like("name", "")?);
        if self.files.len() == 1 {
            self.script.description = name.unwrap_or_default();
        }
        let outer = self.app.clone();
        self.app = url.or(app).or(outer.clone());
        let [start, complete, end] = ["onFlowStart", "onFlowComplete", "onFlowEnd"].map(|hook| fields.node(hook));
        // Maestro takes any key here. A misspelt hook must not go unnoticed.
        for (key, value) in fields.rest() {
            self.script.note(&self.source(value.line), &format!("`{}` has no effect here", shorten(&key, 40)));
        }
        steps.extend(start.iter().chain([body]).flat_map(|list| self.list(list, &scope)).collect::<Vec<_>>());
        let closing: Vec<Step> = complete.iter().chain(&end).flat_map(|list| self.list(list, &scope)).collect();
        if self.files.len() == 1 {
            self.script.closing_steps = closing.len();
        }
        steps.extend(closing);
        let opens = |steps: &[Step]| crate::script::every(steps).iter().any(|step| matches!(step.op, Op::Open { .. }));
        if self.files.len() == 1 && !opens(&steps) {
            let op = Op::Open { target: self.app.clone(), link: None, activate: None };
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
        // This command alone takes a bare list.
        let argument = if lower == "addmedia" { argument.list_under("files") } else { argument };
        let mut fields = Fields::of(&argument, name, commands::short_key(&lower), scope)?;
        let optional = match scope.js.watch(|| fields.flag("optional"))? {
            (optional, false) => optional == Some(true),
            (_, true) => return Err(unsupported("a script's result in `optional`").hint("use `runFlow` with `when`")),
        };
        let step = |op| Step { source: source.clone(), op };
        fields.node("label");
        let mut steps = match lower.as_str() {
            "runflow" | "runscript" => {
                let when = fields.node("when");
                self.note_if_only_text(when.as_ref(), scope)?;
                let (Some(guards), deferred) = scope.js.watch(|| conditions(when.clone(), scope))? else {
                    return Ok(Vec::new());
                };
                let steps =
                    if lower == "runflow" { self.subflow(&mut fields) } else { self.script(&mut fields, &source) }?;
                match when.filter(|_| deferred) {
                    Some(when) => vec![step(Deferred::op(Task::When(when), scope, steps))],
                    None if guards.is_empty() => steps,
                    None => vec![step(Op::When(guards, steps))],
                }
            }
            "evalscript" => {
                let code = fields.node("script").ok_or_else(|| fields.wrong("needs a script"))?;
                let code = written(&code, "`evalScript`")?;
                if !code.contains("${") {
                    return Err(invalid("`evalScript` has nothing to run").hint("put its code in ${…}"));
                }
                expression::check_syntax(code, scope)?;
                vec![step(Deferred::op(Task::Evaluate(code.to_owned()), scope, Vec::new()))]
            }
            "retry" => {
                fields.node("maxRetries");
                self.script.note(&source, "`retry` runs its commands once: nothing is retried until it passes");
                self.subflow(&mut fields)?
            }
            "repeat" => {
                let (times, condition) = (fields.node("times"), fields.node("while"));
                self.note_if_only_text(condition.as_ref(), scope)?;
                let (Some(guards), waits) = scope.js.watch(|| conditions(condition.clone(), scope))? else {
                    return Ok(Vec::new());
                };
                let (count, varies) = scope.js.watch(|| repeats(times.as_ref(), waits || !guards.is_empty(), scope))?;
                let steps = self.subflow(&mut fields)?;
                vec![step(match waits || varies {
                    true => Deferred::op(Task::Repeat { times, condition }, scope, steps),
                    false => Op::Repeat(count, guards, steps),
                })]
            }
            _ => {
                let (flow, app) = (self.file().to_owned(), self.app.clone());
                let mut translator = Translator { flow: flow.clone(), app: app.clone(), script: self.script };
                let (ops, deferred) = scope.js.watch(|| translator.command(name, &argument, scope, &source))?;
                // The translator has read every key, or refused it.
                fields = Fields::of(&Node::null(item.line), name, "", scope)?;
                let (steps, task) =
                    (ops.into_iter().map(step).collect(), Task::Command { name: name.into(), argument, flow, app });
                if deferred { vec![step(Deferred::op(task, scope, steps))] } else { steps }
            }
        };
        fields.finish()?;
        if optional {
            uncounted(&mut steps);
            steps = vec![step(Op::Optional(steps))];
        }
        Ok(steps)
    }

    /// The step that runs the JavaScript in `file`, with the variables under `env`.
    fn script(&mut self, fields: &mut Fields, source: &Source) -> Result<Vec<Step>> {
        let mut scope = fields.scope.clone();
        let mut steps = self.define(fields.node("env"), &mut scope, true)?;
        let file = fields.fixed_text("file")?.ok_or_else(|| fields.wrong("needs `file`"))?;
        let file = commands::beside(self.file(), &file);
        let (name, real) = (file.display().to_string(), crate::files::real_path(&file));
        if !self.scripts.contains_key(&real) {
            let code = crate::files::read_text(&file)?;
            self.commands += code.len() / 1024;
            scope.js.check_syntax(&code, &name)?;
            self.scripts.insert(real.clone(), code.into());
        }
        let task = Task::File { name, code: self.scripts[&real].clone() };
        steps.push(Step { source: source.clone(), op: Deferred::op(task, &scope, Vec::new()) });
        Ok(steps)
    }

    /// The steps under `commands`, or in `file`, with the variables under `env`.
    fn subflow(&mut self, fields: &mut Fields) -> Result<Vec<Step>> {
        let mut scope = fields.scope.clone();
        let mut defining = self.define(fields.node("env"), &mut scope, true)?;
        defining.extend(match (fields.fixed_text("file")?, fields.node("commands")) {
            (Some(file), None) => self.flow_in(&commands::beside(self.file(), &file), scope)?,
            (None, Some(commands)) => self.list(&commands, &scope),
            _ => return Err(fields.wrong("needs either `file` or `commands`")),
        });
        Ok(defining)
    }

    fn flow_in(&mut self, file: &Path, scope: Scope) -> Result<Vec<Step>> {
        let text = crate::files::read_text(file)?;
        // A large file that is read again and again must run into the limit too.
        self.commands += text.len() / 1024;
        self.enter(file)?;
        let steps = self.documents(&text).map_or(Ok(Vec::new()), |(header, body)| self.flow(&header, &body, scope));
        let steps = steps.map_err(|error| self.report(1, error)).unwrap_or_default();
        self.files.pop();
        Ok(steps)
    }
}

/// How often a `repeat` runs at most. With a condition, it needs no `times`.
fn repeats(times: Option<&Node>, has_condition: bool, scope: &Scope) -> Result<u32> {
    match times.map(|times| scope.number(times, "times")).transpose()? {
        Some(times @ ..=MAX_REPEATS) => Ok(times),
        None if has_condition => Ok(u32::MAX),
        _ => Err(invalid(format!("`repeat` needs `while`, or `times` up to {MAX_REPEATS}")).hint("check its keys")),
    }
}

/// What `when` or `while` asks of the screen; `None` if the platform or the variables already rule it out.
fn conditions(node: Option<Node>, scope: &Scope) -> Result<Option<Vec<Guard>>> {
    let Some(node) = node else { return Ok(Some(Vec::new())) };
    let mut fields = Fields::of(&node, "when", "", scope)?;
    fields.node("label");
    let platform =
        fields.text_like("platform", scope.platform.as_str())?.map(|name| crate::parse_platform(&name)).transpose()?;
    if platform.is_some_and(|platform| platform != scope.platform) {
        return Ok(None);
    }
    if fields.node("true").map(|node| scope.is_true(&node, "`true`", Purpose::Condition)).transpose()? == Some(false) {
        return Ok(None);
    }
    let mut guards = Vec::new();
    for (key, present) in [("visible", true), ("notVisible", false)] {
        if let Some(target) = fields.node(key) {
            guards.push(Guard { target: on_screen(selector::nested(&target, key, scope)?), present });
        }
    }
    fields.finish().map(|()| Some(guards))
}
