//! Steps and verdicts, and the traits through which the engine is recorded and bounded.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    Action, Adapter, Attachment, Command, Deadline, Error, Layer, LogLine, Picture, Request, Result, Route, Scope,
    Snapshot, Target, Verdict,
};

/// The line of a contract or script that a step comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Source {
    pub file: String,
    pub line: u32,
}

impl From<&std::panic::Location<'_>> for Source {
    fn from(location: &std::panic::Location<'_>) -> Self {
        Source { file: location.file().to_owned(), line: location.line() }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A finished step, before redaction.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its place in the run, from 0.
    pub index: usize,
    /// What was asked. Text entered into a masked field has become a secret with no name.
    pub command: Command,
    /// Where it was asked.
    pub source: Option<Source>,
    /// The position in `before` that its target resolved to.
    pub target: Option<usize>,
    /// How input was sent, if any was.
    pub route: Option<Route>,
    /// Whether the target was seen to receive the input.
    pub confirmed: bool,
    /// How long it took.
    pub duration: Duration,
    /// What went wrong, if anything.
    pub error: Option<Error>,
    /// The tree that the step began on.
    pub before: Option<Arc<Snapshot>>,
    /// The latest tree at its end. An action returns on delivery, so its settled result is the next step's `before`.
    pub after: Option<Arc<Snapshot>>,
    /// Where the trees are partial: what changed on the screen since the previous step, one line each.
    pub changes: Option<Vec<String>>,
    /// What was logged since the previous step.
    pub logs: Vec<LogLine>,
    /// The requests that ended since the previous step.
    pub requests: Vec<Request>,
    /// How many of the last `logs`, and of the last `requests`, came after its input.
    pub after_input: (usize, usize),
    /// Files, such as the pictures of a visual check.
    pub attachments: Vec<Attachment>,
}

/// How a run ended, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// The error that decided it. `None` exactly on a pass.
    pub error: Option<Error>,
    /// The line that the error belongs to.
    pub source: Option<Source>,
    /// The other checks that did not hold, each with its line. The journal has them as steps.
    #[serde(skip)]
    pub other_errors: Vec<(Error, Option<Source>)>,
    /// The verdict of each layer that had a check.
    pub layers: std::collections::BTreeMap<Layer, Verdict>,
    /// How many checks other than `require` held.
    pub checks: usize,
    /// What the last action changed, one line each; `None` if there was no action.
    pub changed: Option<Vec<String>>,
    /// What a reader should know even on a pass: page errors, waivers.
    pub warnings: Vec<String>,
    /// Whether a `never` clause was only sampled, as the platform does not report every state of its screen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    /// The evidence folder.
    pub evidence: Option<PathBuf>,
}

impl Outcome {
    /// The outcome of a run that could not even begin.
    pub fn unstarted(error: Error) -> Self {
        Outcome {
            verdict: error.code.verdict(),
            error: Some(error),
            source: None,
            other_errors: Vec::new(),
            layers: Default::default(),
            checks: 0,
            changed: None,
            warnings: Vec::new(),
            sampled: false,
            evidence: None,
        }
    }
}

/// What is left to record when a run ends.
pub struct Ending<'a> {
    /// The outcome. The recorder sets `evidence`.
    pub outcome: &'a mut Outcome,
    /// The tree that the last action began on.
    pub before_last_action: Option<Arc<Snapshot>>,
    /// The last tree.
    pub last: Option<Arc<Snapshot>>,
    /// The files that were downloaded, if the run did not pass.
    pub downloads: Vec<Attachment>,
    /// What was logged since the last step.
    pub logs: Vec<LogLine>,
    /// The requests that ended since the last step.
    pub requests: Vec<Request>,
}

/// An action that is about to send its first input.
#[derive(Clone, Copy)]
pub struct Aim<'a> {
    /// The tree that it has just read.
    pub screen: &'a Arc<Snapshot>,
    /// The position of its target there.
    pub target: Option<usize>,
    /// What any further reading must hold, so that the adapter still knows the target.
    pub scope: &'a Scope,
}

/// Keeps the evidence and the secrets. An error from it makes the run inconclusive.
pub trait Recorder: Send {
    /// From now on, `secret` must appear in no output.
    fn conceal(&mut self, secret: &str);

    /// `text` without secrets, or `None` if it has none. The engine passes all that it gives back through this.
    fn redact(&self, text: &str) -> Option<String>;

    /// `tree` without secrets, also those that run across several nodes, or `None` if it has none.
    fn redact_tree(&self, tree: &Snapshot) -> Option<Snapshot>;

    /// Paints over the secrets that `snapshot` shows in `picture`.
    fn paint_over(&self, picture: Picture, snapshot: &Snapshot) -> Result<Picture>;

    /// An action is about to be tried on a settled screen.
    fn before_action(&mut self, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()>;

    /// An action has found its target. True if the recorder took a picture, which takes a while.
    fn before_input(&mut self, _aim: Aim<'_>, _adapter: &mut dyn Adapter, _deadline: Deadline) -> bool {
        false
    }

    /// A step has ended.
    fn step(&mut self, step: &Step, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()>;

    /// The run has ended. The adapter may be dead.
    fn end(&mut self, ending: Ending<'_>, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()>;
}

/// Decides what a session may do. It refuses with `POLICY_DENIED`.
pub trait PolicyCheck: Send {
    /// Asked before each command.
    fn admit(&mut self, command: &Command) -> Result<()>;

    /// Whether [`admit_input`](Self::admit_input) needs the whole screen, and not only the action's targets.
    fn reads_screen(&self) -> bool;

    /// Asked before input is sent, with the elements that it is aimed at (none for an operation), and again
    /// on each retry. It may wait for a person.
    fn admit_input(
        &mut self,
        action: &Action,
        screen: &Snapshot,
        targets: &[Target<'_>],
        deadline: Deadline,
    ) -> Result<()>;
}
