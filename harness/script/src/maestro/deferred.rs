//! The parts of a flow that need its run: scripts, and whatever uses their results.
//!
//! Such a command is translated twice. When the flow is read, its unknown values are placeholders, and the steps that
//! come of it serve only to report what is wrong with it. When its turn comes, it is translated with the real values.

use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use uiproof_core::address::http_url;
use uiproof_core::{Platform, Result, Source};

use super::commands::Translator;
use super::expression::{Purpose, expand};
use super::fields::Scope;
use super::http::Http;
use super::javascript::JavaScript;
use super::yaml::Node;
use super::{conditions, repeats, uncounted};
use crate::replay::Player;
use crate::script::{Op, Script, Step, every};
use crate::variables::{Variables, sounds_secret};

/// What is left for the run.
pub(super) enum Task {
    /// `runScript`.
    File { name: String, code: Arc<str> },
    /// `evalScript`.
    Evaluate(String),
    /// Works out the variable `name`, for which `mark` stands.
    Define { name: String, mark: String, value: Node },
    /// A command that holds no others, in the file `flow`.
    Command { name: String, argument: Node, flow: PathBuf, app: Option<String> },
    /// The `when` of the steps inside.
    When(Node),
    /// The `times` and `while` of the steps inside.
    Repeat { times: Option<Node>, condition: Option<Node> },
}

/// A task, with the variables that are in force at its line.
#[derive(Clone)]
pub(crate) struct Deferred {
    task: Arc<Task>,
    variables: Arc<Variables>,
    platform: Platform,
    /// Whether its checks count, which those of an optional step do not.
    pub(super) counts: bool,
}

impl Deferred {
    pub(super) fn op(task: Task, scope: &Scope, steps: Vec<Step>) -> Op {
        let (variables, platform) = (scope.variables.clone(), scope.platform);
        Op::Deferred(Deferred { task: Arc::new(task), variables, platform, counts: true }, steps)
    }

    /// Whether it only runs JavaScript, and so leaves the screen alone.
    pub fn is_script(&self) -> bool {
        matches!(*self.task, Task::File { .. } | Task::Evaluate(_) | Task::Define { .. })
    }
}

/// Its variables may be secret.
impl fmt::Debug for Deferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Deferred")
    }
}

impl PartialEq for Deferred {
    fn eq(&self, other: &Deferred) -> bool {
        Arc::ptr_eq(&self.task, &other.task)
    }
}

impl Player<'_> {
    pub(crate) fn deferred(&mut self, deferred: &Deferred, inside: &[Step], source: &Source) -> Result<()> {
        let (variables, platform) = (deferred.variables.clone(), deferred.platform);
        let scope = &Scope { variables, platform, js: self.javascript(platform) };
        let holds = |player: &mut Self, condition: Option<Node>| {
            let guards = player.evaluate(scope, source, || conditions(condition, scope))?;
            guards.map_or(Ok(false), |guards| player.hold(&guards, source))
        };
        match &*deferred.task {
            Task::File { name, code } => self.evaluate(scope, source, || scope.js.run(code, name, &scope.variables)),
            Task::Evaluate(text) => self.evaluate(scope, source, || expand(text, scope, Purpose::Effect)).map(drop),
            Task::Define { name, mark, value } => {
                let value = self.evaluate(scope, source, || scope.text(value, name))?;
                if sounds_secret(name) && !value.is_empty() {
                    self.opened.engine.conceal(&value);
                }
                scope.js.shared.borrow_mut().values.insert(mark.clone(), value);
                Ok(())
            }
            Task::Command { name, argument, flow, app } => {
                // Its notes were taken when the flow was read.
                let mut translator =
                    Translator { flow: flow.clone(), app: app.clone(), script: &mut Script::default() };
                let ops = self.evaluate(scope, source, || translator.command(name, argument, scope, source))?;
                let mut steps: Vec<Step> = ops.into_iter().map(|op| Step { source: source.clone(), op }).collect();
                take_over_starts(&mut steps, inside);
                let mut problems = Vec::new();
                crate::plan::adapt_to_platform(&mut steps, platform, &mut problems);
                if let Some(problem) = problems.into_iter().next() {
                    return self.fail(problem.error, source);
                }
                if !deferred.counts {
                    uncounted(&mut steps);
                }
                self.steps(&steps)
            }
            Task::When(condition) if holds(self, Some(condition.clone()))? => self.steps(inside),
            Task::When(_) => Ok(()),
            Task::Repeat { times, condition } => {
                let times = self.evaluate(scope, source, || repeats(times.as_ref(), true, scope))?;
                self.repeat(times, &|player| holds(player, condition.clone()), inside, source)
            }
        }
    }

    /// Does what may run JavaScript, and passes on to the engine what came of that: secrets, the log and any error.
    fn evaluate<T>(&mut self, scope: &Scope, source: &Source, work: impl FnOnce() -> Result<T>) -> Result<T> {
        scope.js.shared.borrow_mut().copied = self.copied.take();
        let result = work();
        let mut shared = scope.js.shared.borrow_mut();
        self.copied = shared.copied.take();
        shared.secrets.drain(..).for_each(|secret| self.opened.engine.conceal(&secret));
        let logged = shared.log.iter().skip(self.logged.len());
        self.logged.extend(logged.map(|line| (source.clone(), line.clone())).collect::<Vec<_>>());
        result.or_else(|error| self.fail(error, source))
    }

    fn javascript(&mut self, platform: Platform) -> Rc<JavaScript> {
        if let Some(started) = &self.javascript {
            return started.clone();
        }
        let (config, app) = (self.host.config(), self.opened.base_url.as_deref().and_then(http_url));
        let deadline = config.policy.max_time.map_or(self.deadline, |most| self.deadline.capped(most));
        // As for the browser, an app from the config is allowed on its port, which a list could not name.
        let is_configured = self.plan.app.as_ref().is_none_or(|app| config.names_app(app));
        let own = Vec::from_iter(self.opened.base_url.clone().filter(|_| is_configured));
        let (policy, domains) = (config.policy.clone(), config.policy.domains(false, &own));
        let admit = move |url: &str| match &domains {
            Some(domains) if domains.allows(url) => Ok(()),
            _ => policy.admit_url(url),
        };
        self.javascript.insert(JavaScript::new(platform, Some(Http { admit: Box::new(admit), app, deadline }))).clone()
    }
}

/// Gives each `Open` the start that was worked out from the config when the flow was read.
fn take_over_starts(steps: &mut [Step], as_read: &[Step]) {
    let start = every(as_read).into_iter().find_map(|step| match &step.op {
        Op::Open { target, .. } => target.clone(),
        _ => None,
    });
    for step in steps {
        if let Op::Open { target, .. } = &mut step.op {
            target.clone_from(&start);
        }
    }
}
