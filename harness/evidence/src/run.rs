//! What a recording is told about its run, and the journal's first line that is made from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use uiproof_core::{DeviceInfo, Source, locked};

use crate::clock;
use crate::config::Level;
use crate::format::{Header, JOURNAL_VERSION};
use crate::redaction::Secrets;

/// What is about to run.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The test's name, such as `member_signs_in::web`, or the session's.
    pub name: String,
    /// The test binary or script that it belongs to.
    pub suite: String,
    /// The contract's doc comment.
    pub doc: String,
    /// Where the contract is written.
    pub source: Option<Source>,
    /// The app's name in the config, or else its address.
    pub app: String,
    /// The device; only its platform, if none could be leased.
    pub device: DeviceInfo,
    /// The project's folder, whose git commit is noted.
    pub root: PathBuf,
    /// Whether an agent drives it.
    pub agent: bool,
    /// Whether each action gets a picture of its own, whatever time that takes.
    pub every_screen: bool,
}

impl Run {
    pub(crate) fn into_header(self, level: Level) -> Header {
        // Asking git takes longer than all else that a recording does to start, so the contracts of a process share one
        // answer. An agent's daemon outlives commits.
        static COMMITS: LazyLock<Mutex<HashMap<PathBuf, Option<String>>>> = LazyLock::new(Mutex::default);
        let commit = match self.agent {
            true => commit(&self.root),
            false => locked(&COMMITS).entry(self.root).or_insert_with_key(|root| commit(root)).clone(),
        };
        Header {
            version: JOURNAL_VERSION,
            id: uuid::Uuid::new_v4().to_string(),
            at: clock::now(),
            name: self.name,
            suite: self.suite,
            doc: self.doc,
            source: self.source,
            app: Secrets::default().clean(&self.app),
            device: self.device,
            commit,
            agent: self.agent,
            level,
            uiproof: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }
}

fn commit(root: &Path) -> Option<String> {
    let git = Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root).stdin(Stdio::null()).output().ok()?;
    git.status.success().then(|| String::from_utf8_lossy(&git.stdout).trim().to_owned())
}
