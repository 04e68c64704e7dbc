//! What a platform must provide. An adapter reports facts and delivers input; the engine judges.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    Activity, Deadline, DeviceInfo, Direction, Error, Event, Gesture, Node, Operation, Picture, Result, Scope,
    Snapshot, Theme, Timers, Unseen, Waiver, Window,
};

/// The conditions that a session asks for. One that cannot be met is an error, never ignored.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The project's folder, where relative paths in the config start.
    pub root: PathBuf,
    /// On the web, what a path is relative to.
    pub base_url: Option<String>,
    /// Width and height, in logical units.
    pub viewport: Option<(u32, u32)>,
    /// The colour scheme.
    pub theme: Option<Theme>,
    /// A language tag, such as `de-DE`.
    pub locale: Option<String>,
    /// An IANA time zone.
    pub time_zone: Option<String>,
    /// Whether the app is asked to reduce motion.
    pub reduced_motion: bool,
    /// Show the browser; on the user's own desktop, use the real pointer and keys.
    pub headed: bool,
    /// Where the browser may go.
    pub domains: Option<Domains>,
}

/// The hosts that a browser may reach.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Domains {
    /// `host`, `host:port` or `*.host`. `loopback` stands for every loopback name and address.
    pub allowed: Vec<String>,
    /// Whether only pages and frames are held to the list, and not the requests that they make.
    pub navigation_only: bool,
}

/// How input reached the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Route {
    Pointer,
    Touch,
    Keyboard,
    /// An accessibility action, which does not prove that the control can be reached.
    Accessibility,
    /// Set by script or by the driver, where the platform has no other way.
    Direct,
}

/// The element that input is meant for.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The snapshot that it was found in, which is the adapter's latest.
    pub snapshot: &'a Snapshot,
    /// Its position there.
    pub at: usize,
    /// The position of the row or scope that tells it from its twins. It must not change before delivery either.
    pub anchor: Option<usize>,
    /// The check to leave out.
    pub waive: Option<Waiver>,
}

impl Target<'_> {
    /// The element.
    pub fn node(&self) -> &Node {
        &self.snapshot[self.at]
    }
}

/// What became of input. When it is not known, the adapter returns `DELIVERY_UNKNOWN` instead.
#[derive(Clone, Debug, PartialEq)]
pub enum Delivery {
    /// The target was seen to receive it.
    Confirmed(Route),
    /// A field was seen to receive the text of a fill and then to hold exactly that, so it need not be read again.
    Kept(Route),
    /// It was sent, and the platform cannot say what received it.
    Sent(Route),
    /// Nothing reached the app. The engine looks again and retries until its deadline.
    Withheld(Obstacle),
}

/// One part of a drag.
#[derive(Clone, Copy, Debug)]
pub enum DragStep<'a> {
    /// Presses on an element, and holds.
    Press(Target<'a>),
    /// Moves a little way, so that the drag begins.
    Lift,
    /// Moves onto an element, and lets go.
    Drop(Target<'a>),
    /// Lets go where the drag began.
    Cancel,
}

/// Why input was not sent.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// The element is gone or has changed, or had to be scrolled to: a new snapshot is needed.
    Changed,
    /// It is moving.
    Moving,
    /// It cannot be seen.
    Unseen(Unseen),
    /// It refuses input.
    Disabled,
    /// This would take the input instead.
    Covered(String),
    /// This took the keyboard focus from it.
    FocusLost(String),
    /// What the input needs is not there (yet): an option, a dialog. The text says what.
    Missing(String),
}

/// What a screenshot is to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shot {
    /// The whole page, where there is more than the screen.
    pub whole_page: bool,
    /// Wait for fonts and images, finish animations and hide the caret, as far as the platform allows.
    pub steady: bool,
    /// A JPEG will do in place of a PNG. It is several times quicker to make of a screen with photographs or textures.
    pub lossy: bool,
}

/// What an app is busy with, and its screen if that could be read in the same call.
#[derive(Debug)]
pub struct Observation {
    /// The pending work.
    pub activity: Activity,
    /// The screen, as it was when no work was pending but [deferred](crate::Work::is_deferred) work.
    pub tree: Option<Snapshot>,
}

/// How closely the pixels are to be looked at. Any scrolling is undone afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Inspection {
    /// A node that is not seen where it is gets scrolled to.
    pub may_scroll: bool,
    /// Of a text that is seen, each word is looked at, scrolling if need be.
    pub every_word: bool,
    /// The app is not told of the scrolling, so that a list does not load more.
    pub is_silent: bool,
}

/// What the pixels show of a node that was [in doubt](Node::doubts).
#[derive(Clone, Debug, PartialEq)]
pub enum Paint {
    /// A person can see it.
    Seen {
        /// As [`Node::scrolled_out`].
        scrolled_out: bool,
        /// As [`Node::shown`].
        shown: Option<String>,
    },
    /// A person cannot.
    Unseen {
        /// The likely reason.
        cause: Unseen,
        /// Its [doubts](Node::doubts) when the pictures were taken.
        doubts: Vec<String>,
    },
    /// It is a picture that has not loaded.
    Unloaded,
    /// It changed or left before the pictures were taken.
    Changed,
    /// The pixels cannot tell. A check that depends on it ends with this error.
    Unknown(Error),
}

/// One app on one device. Every call returns by its deadline, and none panics on what a device sends.
/// Dropping the adapter closes the app and frees all that it holds.
pub trait Adapter: Send {
    /// The device.
    fn device(&self) -> &DeviceInfo;

    /// The whole screen as it is now; never an older one. A region that cannot be read is marked [`Node::unread`].
    /// The engine retries a blank snapshot, `EMPTY_SNAPSHOT` and `PARTIAL_SNAPSHOT` until its deadline.
    fn snapshot(&mut self, deadline: Deadline) -> Result<Snapshot>;

    /// As [`snapshot`](Self::snapshot), but what lies outside the scope may be left out.
    fn observe(&mut self, scope: &Scope, deadline: Deadline) -> Result<Snapshot> {
        if scope.css.is_empty() { self.snapshot(deadline) } else { Err(Error::unsupported("CSS locators")) }
    }

    /// The [`activity`](Self::activity). A device for which each call is a round trip also observes, if it is at rest.
    fn observe_settled(&mut self, _scope: &Scope, deadline: Deadline) -> Result<Observation> {
        Ok(Observation { activity: self.activity(deadline)?, tree: None })
    }

    /// From the next observation on, every [`Event::Update`] must hold this scope, and no state of it may be skipped.
    fn watch_scope(&mut self, _scope: Option<&Scope>) {}

    /// The events since the last call, waiting up to `wait` for the first. A polled device just waits,
    /// and looks for crashes. The engine also calls this after any error, to learn of a crash.
    fn events(&mut self, wait: Duration, deadline: Deadline) -> Result<Vec<Event>>;

    /// What the app is still busy with.
    fn activity(&mut self, deadline: Deadline) -> Result<Activity>;

    /// Moves the app's clock to its next timers and runs them, until one may have begun work that must be waited for.
    /// It gives the time that this skipped, at most `limit`, or `None` if there is nothing to skip to.
    fn skip_time(&mut self, _timers: Timers, _limit: Duration, _deadline: Deadline) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// Scrolls the target into view if need be, aims, and sends input at most once.
    /// The engine has already seen that it is present and enabled, and reads back the result.
    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery>;

    /// Drags one element onto another in one go, on a device that has no [`drag_step`](Self::drag_step).
    fn drag(&mut self, _from: Target<'_>, _to: Target<'_>, _deadline: Deadline) -> Result<Delivery> {
        Err(Error::unsupported("dragging"))
    }

    /// Carries out one part of a drag. The engine reads the screen between the parts.
    fn drag_step(&mut self, _step: DragStep<'_>, _deadline: Deadline) -> Result<Delivery> {
        Err(Error::unsupported("holding still during a drag"))
    }

    /// Whether a person at this device has a pointer that can rest on an element.
    fn has_mouse(&self) -> bool {
        self.device().platform == crate::Platform::Desktop
    }

    /// If an element that may match the scope is not drawn, and so in no tree, moves the pointer onto what holds it.
    fn hover_near_undrawn(&mut self, _scope: &Scope, _deadline: Deadline) -> Result<()> {
        Ok(())
    }

    /// Scrolls an element, or the main scrolling area, by most of its size.
    fn scroll(&mut self, inside: Option<Target<'_>>, direction: Direction, deadline: Deadline) -> Result<Delivery>;

    /// Carries out an operation, or answers `UNSUPPORTED`. The value is null unless the operation has a reply.
    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, serde_json::Value)>;

    /// A picture of the screen.
    fn screenshot(&mut self, shot: Shot, deadline: Deadline) -> Result<Picture>;

    /// What the pixels show of each of these nodes. Only an adapter that reports [doubts](Node::doubts) is asked.
    fn inspect_paint(&mut self, _nodes: &[&Node], _how: Inspection, _deadline: Deadline) -> Result<Vec<Paint>> {
        Err(Error::unsupported("judging pixels"))
    }

    /// An element's attribute, by the platform's own name for it.
    fn attribute(&mut self, _target: Target<'_>, _name: &str, _deadline: Deadline) -> Result<Option<String>> {
        Err(Error::unsupported("reading attributes"))
    }

    /// The text on the clipboard.
    fn clipboard(&mut self, _deadline: Deadline) -> Result<String> {
        Err(Error::unsupported("reading the clipboard"))
    }

    /// The app's windows, tabs and pop-ups.
    fn windows(&mut self, _deadline: Deadline) -> Result<Vec<Window>> {
        Err(Error::unsupported("listing windows"))
    }

    /// What a reader should know even on a pass. The engine asks when the run ends.
    fn warnings(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Starts the device's own screen recorder. Where there is none, the evidence is made from screenshots.
    fn start_video(&mut self, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("screen recording"))
    }

    /// Ends the recording, and writes it to `file` as MP4.
    fn stop_video(&mut self, _file: &Path, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("screen recording"))
    }
}

/// One line of `uiproof doctor`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// What was looked at.
    pub subject: String,
    /// What was found.
    pub detail: String,
    /// What to do, when it is not ready.
    pub fix: Option<String>,
}

/// A leased browser, desktop or phone: the entry point of each adapter crate. Dropping it ends the lease.
pub trait Lease: Sized + Send + Sync + 'static {
    /// The adapter's part of `[apps.NAME.PLATFORM]` in the config, without `starts`.
    type App: serde::de::DeserializeOwned + Clone + Send + Sync;

    /// The devices that could be leased.
    fn devices(deadline: Deadline) -> Result<Vec<DeviceInfo>>;

    /// Whether the platform is ready here, and if not, why.
    fn doctor(deadline: Deadline) -> Vec<Finding>;

    /// Takes a device that fits `wanted`, waiting for one that is in use.
    fn lease(wanted: Option<&str>, deadline: Deadline) -> Result<Self>;

    /// Prepares a session. The app starts with the first [`Operation::Launch`].
    fn open(&self, app: &Self::App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>>;
}
