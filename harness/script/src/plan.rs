//! Which app and platform a script is for. What `open` names is an app or a start, and only the config can tell.

use uiproof_core::address::is_url;
use uiproof_core::grammar::verb_named;
use uiproof_core::text::{quote, shorten};
use uiproof_core::{Command, Condition, Error, Filter, Gesture, Locator, Operation, Platform, Role};
use uiproof_host::{Config, Host, Plan};

use crate::script::{Op, Problem, Script, Step, unsupported};

pub(crate) fn second_app(app: &str) -> Error {
    unsupported(format!("a second app, {},", quote(&shorten(app, 60)))).hint("put its steps in a script of their own")
}

/// Finds the script's app and platform, and reduces the target of each `open` to a start.
pub(crate) fn resolve_app(script: &mut Script, config: &Config) {
    let mut steps = std::mem::take(&mut script.steps);
    Opens { script, config, is_first: true }.visit(&mut steps);
    script.platform = script.platform.or_else(|| platform_of_app(script, config));
    if let Some(platform) = script.platform {
        adapt_to_platform(&mut steps, platform, &mut script.problems);
    }
    script.steps = steps;
}

/// The platform that the host will choose, if the app is known.
fn platform_of_app(script: &Script, config: &Config) -> Option<Platform> {
    let app = match (&script.app, &config.app_names()[..]) {
        (Some(app), _) if !config.names_app(app) => return Some(Platform::Web),
        (Some(app), _) => app,
        (None, [only]) => *only,
        (None, _) => return None,
    };
    config.apps_with_id(app).first().map(|(_, platform)| *platform)
}

/// Reports the steps that the platform cannot do, before any runs.
pub(crate) fn adapt_to_platform(steps: &mut [Step], platform: Platform, problems: &mut Vec<Problem>) {
    for Step { source, op } in steps {
        adapt_to_platform(op.inner_mut(), platform, problems);
        // With no back button of the system's, both agent-device and a person use the app's own.
        if matches!(platform, Platform::Ios | Platform::Desktop) && *op == Op::device(Operation::Back) {
            let ways = vec![Locator::named(Role::Button, "Back"), Filter::TestId("BackButton".into()).into()];
            *op = Op::on(Filter::FirstOf(ways).into(), Gesture::CLICK);
        }
        let needs_a_page = |condition: &Condition| {
            use Condition::*;
            matches!(condition.positive(), Url(_) | Request(_) | Response { .. } | HttpError | PageError)
        };
        let lacking = match op.command() {
            Some(Command::Check(check)) if platform != Platform::Web && needs_a_page(&check.condition) => {
                Some("a check of a page or its requests".to_owned())
            }
            Some(command) => verb_named(command.verb())
                .filter(|verb| !verb.platforms.contains(&platform))
                .map(|verb| format!("`{}`", verb.name)),
            None => None,
        };
        let error = lacking.map(|what| unsupported(format!("on {}, {what}", platform.as_str())));
        let error = error.map(|error| error.hint("see `uiproof capabilities` for what each platform can do"));
        problems.extend(error.map(|error| Problem { source: source.clone(), error }));
    }
}

struct Opens<'a> {
    script: &'a mut Script,
    config: &'a Config,
    is_first: bool,
}

impl Opens<'_> {
    fn visit(&mut self, steps: &mut [Step]) {
        for Step { source, op } in steps {
            match op {
                Op::Open { target, link, .. } => {
                    let (app, start) = target.take().map_or((None, None), |target| self.split(target));
                    *target = link.take().or(start);
                    match (app, &self.script.app) {
                        (Some(app), None) if self.is_first => self.script.app = Some(app),
                        (Some(app), own) if Some(&app) != own.as_ref() => {
                            self.script.problems.push(Problem { source: source.clone(), error: second_app(&app) });
                        }
                        _ => {}
                    }
                    if std::mem::take(&mut self.is_first) {
                        self.script.start.clone_from(target);
                    }
                }
                op => self.visit(op.inner_mut()),
            }
        }
    }

    /// The app, or else the start, that `target` stands for.
    fn split(&self, target: String) -> (Option<String>, Option<String>) {
        let platform = self.script.platform;
        let configured = self.config.apps_with_id(&target);
        if let Some((name, _)) = configured.into_iter().find(|(_, on)| platform.is_none_or(|wanted| wanted == *on)) {
            return (Some(name), None);
        }
        let on_web = platform.is_none_or(|platform| platform == Platform::Web);
        let has_app = self.script.app.is_some() || !self.is_first;
        if on_web && !has_app && (is_url(&target) || target.starts_with("localhost:")) {
            return (Some(target), None);
        }
        let is_word = target.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
        let plan = self.script.plan(&Plan::default());
        let is_named_start = is_word && Host::new(self.config.clone()).start_named(&plan, &target).is_ok();
        if on_web || is_named_start || is_url(&target) || target.starts_with('-') {
            (None, Some(target))
        } else {
            (Some(target), None)
        }
    }
}

impl Script {
    /// The session that the script asks for, named and shown as `base` says.
    pub(crate) fn plan(&self, base: &Plan) -> Plan {
        Plan {
            description: self.description.clone(),
            source: Some(self.source(1)),
            platform: self.platform,
            device: self.device.clone(),
            app: self.app.clone(),
            start: self.start.clone(),
            viewport: self.viewport,
            ..base.clone()
        }
    }
}
