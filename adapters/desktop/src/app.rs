//! The config of a desktop app, and the command that starts it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uiproof_core::text::quote;
use uiproof_core::{Code, Error, Launch, Result, parse_duration};

/// `[apps.NAME.desktop]` in the config. It needs either `run` or `attach`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// The shell command that starts the app. A start's text is added to it, as more arguments.
    pub run: Option<String>,
    /// The name or process id of an app that is already running on the user's desktop.
    pub attach: Option<String>,
    /// Where the command runs, from the project's folder.
    pub cwd: Option<PathBuf>,
    /// More environment variables for the command.
    pub env: BTreeMap<String, String>,
    /// How long the tree must stay the same to count as settled, such as `400ms`.
    pub quiet: Option<String>,
}

/// An app that is running on the user's desktop, and can be attached to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunningApp {
    /// The name that it gives itself.
    pub name: String,
    /// Its process id.
    pub pid: u32,
}

const DEFAULT_QUIET: Duration = Duration::from_millis(150);

impl App {
    /// An app that is started by a shell command.
    pub fn running(command: impl Into<String>) -> App {
        App { run: Some(command.into()), ..App::default() }
    }

    /// An app that is already running, by its name or process id.
    pub fn attached(name: impl Into<String>) -> App {
        App { attach: Some(name.into()), ..App::default() }
    }

    /// Refuses a config or conditions that make no sense, and gives the quiet window.
    pub(crate) fn validate(&self, launch: &Launch) -> Result<Duration> {
        let invalid = |message: &str, hint: &str| Err(Error::new(Code::InvalidConfig, message).hint(hint));
        let choose = "set `run` to the command that starts it, or `attach` to the name of a running app";
        match (&self.run, &self.attach) {
            (Some(_), Some(_)) => return invalid("the desktop app has both `run` and `attach`", choose),
            (Some(text), None) | (None, Some(text)) if !text.trim().is_empty() => {}
            _ => return invalid("the desktop app has neither `run` nor `attach`", choose),
        }
        let sets_up = self.cwd.is_some() || !self.env.is_empty();
        if self.attach.is_some() && (sets_up || launch.locale.is_some() || launch.time_zone.is_some()) {
            return invalid(
                "an app that is already running cannot be given a folder, variables, a locale or a time zone",
                "leave them out, or use `run`",
            );
        }
        let folder = self.folder(launch);
        if !folder.is_dir() {
            return invalid(&format!("the app's folder {} does not exist", folder.display()), "correct `cwd`");
        }
        self.quiet.as_deref().map_or(Ok(DEFAULT_QUIET), parse_duration)
    }

    fn folder(&self, launch: &Launch) -> PathBuf {
        PathBuf::from(".").join(&launch.root).join(self.cwd.clone().unwrap_or_default())
    }

    /// The command that starts the app. `prepare` sets what the desktop needs, which `env` may then override.
    pub(crate) fn command(&self, start: Option<&str>, launch: &Launch, prepare: impl FnOnce(&mut Command)) -> Command {
        let line = format!("{} {}", self.run.as_deref().unwrap_or_default().trim(), start.unwrap_or_default());
        let mut command = uiproof_support::shell(line.trim_end(), &self.folder(launch));
        prepare(&mut command);
        command.envs(launch.time_zone.iter().map(|zone| ("TZ", zone))).envs(&self.env);
        command
    }

    /// The position among `apps` of the one that `attach` names.
    pub(crate) fn choose(&self, apps: &[RunningApp]) -> Result<usize> {
        let wanted = self.attach.as_deref().unwrap_or_default().trim();
        let fits = |app: &RunningApp| app.name.to_lowercase() == wanted.to_lowercase() || app.pid.to_string() == wanted;
        let found: Vec<usize> = (0..apps.len()).filter(|at| fits(&apps[*at])).collect();
        let line = |app: &RunningApp| format!("{} (process {})", quote(&app.name), app.pid);
        match found[..] {
            [only] => Ok(only),
            [] => Err(Error::new(Code::AppUnavailable, format!("no running app is called {}", quote(wanted)))
                .nearest(apps.iter().map(line).collect())
                .hint("start it with accessibility turned on, or name one of the running apps")),
            _ => Err(Error::new(Code::AmbiguousTarget, format!("{} apps are called {}", found.len(), quote(wanted)))
                .nearest(found.iter().map(|at| line(&apps[*at])).collect())
                .hint("attach by process id")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_config_needs_exactly_one_way_to_reach_the_app() {
        let launch = Launch::default();
        let both = App { attach: Some("a".into()), ..App::running("a") };
        let lost = App { cwd: Some("no such folder".into()), ..App::running("a") };
        for app in [App::default(), App::running(" "), both, lost] {
            assert_eq!(app.validate(&launch).unwrap_err().code, Code::InvalidConfig, "{app:?}");
        }
        let slow = App { quiet: Some("1S".into()), ..App::running("a") };
        assert_eq!(slow.validate(&launch).unwrap(), Duration::from_secs(1));
    }

    #[test]
    fn two_apps_of_one_name_are_told_apart_only_by_process_id() {
        let apps = [1, 2].map(|pid| RunningApp { name: "Notes".into(), pid });
        assert_eq!(App::attached("notes").choose(&apps).unwrap_err().code, Code::AmbiguousTarget);
        assert_eq!(App::attached("2").choose(&apps).unwrap(), 1);
        assert_eq!(App::attached("mail").choose(&apps).unwrap_err().nearest.len(), 2);
    }
}
