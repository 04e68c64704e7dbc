//! What an app does by itself, as adapters report it.

use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::{Error, NodeId, SentRequest, Snapshot, Trigger, Work};

/// Something that happened. Adapters report events in order.
#[derive(Clone, Debug)]
pub enum Event {
    /// The screen changed. Only adapters with [`Capability::Updates`](crate::Capability) send these.
    Update(TreeUpdate),
    /// On a polled device: a part of the screen, read as it appeared. It shows what was there, and nothing of what was not.
    Appeared(Arc<Snapshot>),
    /// An action is about to touch the app, and every update before it has been reported.
    ActionBegins,
    /// Input arrived. Updates before this show the screen before the action.
    Input,
    /// The app is about to handle a timer or an answer.
    Trigger(Trigger),
    /// Something changed, so it is worth reading the screen again.
    Invalidated,
    /// Some events of one kind were lost, so nothing can show that a certain one did not occur.
    Missed {
        /// The kind.
        what: Stream,
        /// The reason.
        why: String,
    },
    /// This screen cannot be watched from its start, for this reason, so `never` is sampled as on a polled device.
    Sampled(String),
    /// A line from the console, logcat or the app's output.
    Log(LogLine),
    /// An uncaught error in the page.
    PageError(String),
    /// A request began. It is reported again whenever more is known of what it carries.
    Sent(Arc<SentRequest>),
    /// A request ended.
    Request(Request),
    /// A field that was filled changed its own value as it lost the focus.
    ChangeOnBlur(crate::ChangeOnBlur),
    /// A contract's own code went wrong on a thread of the adapter.
    Fault(Error),
    /// The app crashed.
    Crash(String),
    /// The platform says that the app is not responding.
    Hang(String),
    /// A request to this URL was stopped, as [`Launch::domains`](crate::Launch) demands.
    Blocked(String),
    /// A value, such as a cookie or an authorization header, that must appear in no output.
    Secret(SecretString),
}

/// A change of one document on the screen.
#[derive(Clone, Debug)]
pub struct TreeUpdate {
    /// The screen just after it: the subtrees that changed, and the scope that is [watched](crate::Adapter::watch_scope).
    pub tree: Arc<Snapshot>,
    /// The root node of the document.
    pub document: NodeId,
    /// The nodes that have left it.
    pub removed: Vec<NodeId>,
    /// The subtrees of `tree` that replace what was known of them, each by its top and the node that this comes after.
    /// When the top is the document, all of it is replaced.
    pub patches: Vec<(NodeId, Option<NodeId>)>,
}

/// A kind of event that a check can be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stream {
    Screen,
    Logs,
    Requests,
    PageErrors,
}

/// One logged message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// `console`, `page`, `logcat`, `stdout` or the like.
    pub source: String,
    /// `debug`, `info`, `warning` or `error`.
    pub level: String,
    /// The message.
    pub text: String,
}

/// A request that has been answered, or has failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// As [`SentRequest::id`].
    #[serde(skip)]
    pub id: String,
    /// `GET`, `POST` and so on.
    pub method: String,
    /// The address.
    pub url: String,
    /// The answer's status, if one came.
    pub status: Option<u16>,
    /// Why no answer came. A request that the app itself cancelled is not reported.
    pub failure: Option<String>,
    /// How long it took, in milliseconds.
    pub millis: u64,
    /// Whether a stub answered it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stubbed: bool,
    /// What it carried. Only a contract's own code is given this.
    #[serde(skip)]
    pub sent: Option<Arc<SentRequest>>,
}

impl Request {
    /// Whether it failed, or was answered with an error.
    pub fn is_error(&self) -> bool {
        self.status.is_none_or(|status| status >= 400)
    }
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let end = self.status.map(|status| status.to_string()).or_else(|| self.failure.clone()).unwrap_or_default();
        let by = if self.stubbed { " (stubbed)" } else { "" };
        f.write_str(&crate::text::printable(&format!("{} {} → {end}{by}", self.method, self.url)))
    }
}

/// What the app is still busy with.
#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    /// The pending work, without what is background.
    Known(Vec<Work>),
    /// The platform cannot say. It counts as settled once the tree has stayed the same for this long
    /// (zero when taking a snapshot itself waits for quiet).
    Unknown(Duration),
}
