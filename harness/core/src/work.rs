//! The work that an app has pending, as adapters report it. The engine decides which of it a step waits for.

use std::time::Duration;

use serde::Deserialize;

/// One piece of pending work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    /// What it is, such as `POST /api/save` or `a 400 ms timer`.
    pub what: String,
    /// What sort of thing it is.
    pub kind: WorkKind,
    /// How long it has been going on, or zero if that is not known.
    pub age: Duration,
    /// For the work of a newly loaded document, the time since it loaded. `None` for an action's own work.
    pub since_load: Option<Duration>,
    /// Whether an action has begun since it did, or since its document loaded.
    pub outlived: bool,
    /// For a request, a name that is the same each time that the app makes it.
    pub key: String,
    /// Whether it is an interval whose last ticks have changed nothing, such as one that keeps the focus in a dialog.
    pub idle: bool,
    /// Whether it has ended, and counts for a moment more because nothing says when the app has handled its result.
    pub ended: bool,
}

impl Work {
    /// Work of the plainest kind.
    pub fn task(what: impl Into<String>, since_load: Option<Duration>) -> Work {
        Work { what: what.into(), since_load, ..Work::default() }
    }

    /// Whether only the look-ahead cares about it.
    pub fn is_deferred(&self) -> bool {
        matches!(self.kind, WorkKind::Later | WorkKind::Poll)
    }

    /// Whether the app is in the middle of it, and it is of a kind that ends.
    pub fn is_under_way(&self) -> bool {
        matches!(self.kind, WorkKind::Task | WorkKind::Timer | WorkKind::Request | WorkKind::StartUp)
    }
}

/// The sorts of pending work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkKind {
    /// Something that will end soon: a navigation, an animation, a message that awaits its answer.
    #[default]
    Task,
    /// A short timer.
    Timer,
    /// A request that has no answer yet.
    Request,
    /// What a page needs before it can take input: a script, or a socket that is connecting.
    StartUp,
    /// A body or a run of messages that is still arriving, and need never end.
    Stream,
    /// A time in which an open channel may still bring the result of an action.
    Grace,
    /// A region that says that it is busy.
    Busy,
    /// A request that has been repeated and may be for ever, or a message that may need no answer.
    Poll,
    /// A long or repeating timer, which [`Adapter::skip_time`](crate::Adapter::skip_time) would run.
    Later,
}

/// Which of an app's timers are run early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timers {
    /// Those that actions have left.
    OfActions,
    /// All. The time is skipped even if none is due in it.
    All {
        /// Shorter timers are run no more often than this.
        grain: Duration,
    },
}

/// A timer or an answer that the app is about to handle. The updates that follow are most likely its doing.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Trigger {
    /// What it is, such as `POST /api/save` or `a 1500 ms timer`.
    pub what: String,
    /// What sort of thing it is.
    pub kind: TriggerKind,
    /// A shorter name, which is the same for each try of one request.
    pub key: String,
    /// When it came, in milliseconds on a clock that counts skipped time too.
    pub at: u64,
}

/// The sorts of trigger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TriggerKind {
    /// A timer.
    Timer,
    /// A timer that repeats.
    Tick,
    /// A response or a message.
    Answer,
    /// A request that failed or was refused, or a channel that broke.
    Failure,
}
