//! The `[evidence]` table of the config.

use std::num::{NonZeroU64, NonZeroUsize};

use serde::{Deserialize, Serialize};

/// The environment variable that names the team's database.
pub const DATABASE_URL: &str = "UIPROOF_POSTGRES_URL";

/// How much evidence a run leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Steps and trees always, and pictures when the verdict is not pass.
    #[default]
    #[serde(alias = "Default", alias = "DEFAULT")]
    Default,
    /// A screenshot before and after each action of every run, and a video.
    #[serde(alias = "Audit", alias = "AUDIT")]
    Audit,
}

/// What is recorded, and for how long it is kept.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// How much is recorded. A policy may raise it.
    pub level: Level,
    /// Whether the `audit` level makes a video.
    pub video: bool,
    /// How many batches of runs are kept. A batch is one run of a test binary, or one agent session.
    pub keep: NonZeroUsize,
    /// How many megabytes of earlier batches are kept.
    pub keep_megabytes: NonZeroU64,
    /// Whether the run is thrown away, and so goes to no database.
    #[serde(skip)]
    pub(crate) is_scratch: bool,
}

impl Config {
    /// For a run whose evidence nobody will see, such as a rerun of the mutation check.
    pub fn scratch() -> Self {
        Config { video: false, is_scratch: true, ..Config::default() }
    }

    /// Whether runs are to go to the team's database.
    pub(crate) fn has_database(&self) -> bool {
        !self.is_scratch && std::env::var_os(DATABASE_URL).is_some_and(|url| !url.is_empty())
    }
}

impl Default for Config {
    fn default() -> Self {
        Config {
            level: Level::Default,
            video: true,
            keep: NonZeroUsize::new(50).expect("it is not zero"),
            keep_megabytes: NonZeroU64::new(1000).expect("it is not zero"),
            is_scratch: false,
        }
    }
}
