//! What the config can change about a session.

use std::path::PathBuf;
use std::time::Duration;

/// What the config can change.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The default deadline of a check.
    pub check_time: Duration,
    /// How long an action waits for its target, and for its result to be read back.
    pub action_time: Duration,
    /// The cap on waiting for a new document's work before an action, and on settling before a read.
    pub load_time: Duration,
    /// Whether an uncaught page error is a failure, and not a warning.
    pub page_errors_fail: bool,
    /// The project's folder, where relative paths start.
    pub root: PathBuf,
    /// How long to wait before each action, so that a person can follow.
    pub slow_motion: Duration,
    /// For the mutation check: the index in [`Engine::actions`](crate::Engine::actions) of an action to leave out.
    pub skip_action: Option<usize>,
    /// For testing scoped observation against: read the whole screen for every step and every watch.
    pub read_whole: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            check_time: Duration::from_secs(5),
            action_time: Duration::from_secs(5),
            load_time: Duration::from_secs(2),
            page_errors_fail: false,
            root: PathBuf::new(),
            slow_motion: Duration::ZERO,
            skip_action: None,
            read_whole: false,
        }
    }
}
