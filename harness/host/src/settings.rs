//! The tables of `uiproof.toml` that the host reads itself.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// `[timeouts]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    /// For a check to hold. The default depends on the platform.
    #[serde(deserialize_with = "some_duration")]
    pub check: Option<Duration>,
    /// For an action's target to be ready. The default depends on the platform.
    #[serde(deserialize_with = "some_duration")]
    pub action: Option<Duration>,
    /// For a newly loaded document to settle.
    #[serde(deserialize_with = "duration")]
    pub load: Duration,
    /// For a whole contract that states no `deadline`.
    #[serde(deserialize_with = "duration")]
    pub contract: Duration,
    /// For the app under test to answer.
    #[serde(deserialize_with = "duration")]
    pub start: Duration,
    /// For a device, or a `serial` group, to become free.
    #[serde(deserialize_with = "duration")]
    pub lease: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        let [load, contract, start, lease] = [2, 120, 180, 900].map(Duration::from_secs);
        Timeouts { check: None, action: None, load, contract, start, lease }
    }
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let time = uiproof_core::parse_duration(&String::deserialize(from)?);
    time.map_err(|error| serde::de::Error::custom(format!("{error}: {}", error.hint)))
}

fn some_duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    duration(from).map(Some)
}

/// `[vet]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vet {
    /// The scanners that `uiproof vet` runs besides its own rules.
    pub scanners: Vec<String>,
    /// Local rule files for semgrep.
    pub semgrep_rules: Vec<PathBuf>,
}

/// What an uncaught page error does to a contract.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PageErrors {
    #[default]
    Warn,
    Fail,
}

/// Where a web app comes from.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Site {
    /// A shell command that serves it.
    pub run: Option<String>,
    /// More environment for `run`.
    pub env: BTreeMap<String, String>,
    /// A folder of static files.
    pub dir: Option<PathBuf>,
    /// The file in `dir` that answers for pages that do not exist.
    pub fallback: Option<PathBuf>,
    /// Its address. With `run`, where the started app answers.
    pub url: Option<String>,
}

impl Site {
    pub const KEYS: &[&str] = &["run", "env", "dir", "fallback", "url"];

    /// What is wrong with this combination of keys, and how to fix it.
    pub fn problem(&self) -> Option<(&'static str, &'static str)> {
        let has_port = |text: &String| ["{port}", "$PORT", "${PORT", "%PORT%"].iter().any(|port| text.contains(port));
        Some(match (&self.run, &self.dir, &self.url) {
            (None, None, None) => (
                "the app has no `run`, `dir` or `url`",
                r#"add run = "COMMAND --port {port}", dir = "FOLDER" or url = "https://…""#,
            ),
            (Some(_), Some(_), _) | (_, Some(_), Some(_)) => {
                ("`dir` cannot go with `run` or `url`", "keep `dir` for static files, and remove the other")
            }
            (None, ..) if !self.env.is_empty() => ("`env` needs `run`", "remove `env`"),
            (_, None, _) if self.fallback.is_some() => ("`fallback` needs `dir`", "remove `fallback`"),
            (.., Some(url)) if uiproof_core::address::http_url(&url.replace("{port}", "1")).is_none() => {
                ("`url` is not an http or https address", r#"write it like url = "http://localhost:3000""#)
            }
            (None, _, Some(url)) if has_port(url) => ("`{port}` in `url` needs `run`", "add `run`, or write the port"),
            (Some(run), _, None) if !has_port(run) && !self.env.values().any(has_port) => (
                "`run` does not say where the app listens",
                "put {port} in `run`, or add `env = { PORT = \"{port}\" }`; for a fixed port, add `url` beside `run`",
            ),
            _ => return None,
        })
    }
}
