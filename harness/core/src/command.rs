//! Commands: everything that a front end can ask of the engine.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::gesture::quoted;
use crate::text::{quote, shorten};
use crate::{
    Area, Chord, Clause, Condition, Direction, Entry, Gesture, Key, Locator, LogLine, Modifier, NodeId, Picture, Point,
    Rect, Request, Snapshot, StubRule, Theme,
};

/// One step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Changes something.
    Act(Action),
    /// Judges something.
    Check(Check),
    /// Reads something, after settling.
    Read(Read),
}

/// A condition, and what is claimed of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Check {
    pub clause: Clause,
    pub condition: Condition,
    /// Its deadline, when not the default.
    pub within: Option<Duration>,
}

/// Something that changes the app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Action {
    /// Input aimed at one element.
    Element { target: Locator, gesture: Gesture, waive: Option<Waiver> },
    /// Drags one element onto another. It is first held still for `hold`, or else while the press has work pending.
    Drag {
        from: Locator,
        to: Locator,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hold: Option<Duration>,
    },
    /// Scrolls by most of a screen: once, or again and again until something is on screen.
    Scroll { direction: Direction, inside: Option<Locator>, until: Option<Locator> },
    /// Anything that has no element for a target.
    Device(Operation),
}

/// The one check before an action that is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Waiver {
    /// The target need not be visible.
    Visible,
    /// The target need not be enabled.
    Enabled,
    /// The target may be moving.
    Still,
    /// Something else may lie over the target, and take the input.
    Uncovered,
}

/// Which way a phone is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Orientation {
    /// Upright.
    Portrait,
    /// Turned a quarter anticlockwise.
    LandscapeLeft,
    /// Turned by half.
    PortraitUpsideDown,
    /// Turned a quarter clockwise.
    LandscapeRight,
}

/// An action with no element for a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Operation {
    /// Starts the app afresh: at a URL or path, at a deep link, or with more arguments on the desktop.
    Launch(Option<String>),
    /// Goes to a URL, a path or a deep link, without starting afresh.
    Goto(String),
    Terminate,
    Install(PathBuf),
    ClearData,
    Back,
    Forward,
    Reload,
    Home,
    HideKeyboard,
    /// Presses a key on whatever has the focus.
    Press(Chord),
    /// Types into whatever has the focus.
    Type(Entry),
    /// Clicks bare coordinates. What receives the click is not verified.
    ClickAt(Point),
    Swipe {
        from: Point,
        to: Point,
        duration: Duration,
    },
    /// Answers the browser's or the system's own dialog.
    Answer {
        accept: bool,
        text: Option<String>,
    },
    SetClipboard(String),
    /// Opens a tab at a URL or path, and switches to it.
    NewWindow(String),
    /// Switches to the window, tab or pop-up whose title or URL fits. The engine waits for it to appear.
    SwitchWindow(crate::Pattern),
    /// Brings forward the window with this [`Window::id`]. The engine turns `SwitchWindow` into this.
    FocusWindow(String),
    CloseWindow,
    MoveWindow(Point),
    Resize {
        width: u32,
        height: u32,
    },
    Rotate(Orientation),
    SetTheme(Theme),
    SetPermission {
        name: String,
        granted: bool,
    },
    /// Answers requests in place of the server.
    Stub(StubRule),
    /// Removes the stubs that were given this glob, or all.
    Unstub(Option<String>),
    SetOffline(bool),
    /// Adds a header to the requests for the app's own origin.
    SetHeader {
        name: String,
        value: Entry,
    },
    SetBasicAuth {
        user: String,
        password: Entry,
    },
    SetCookie {
        name: String,
        value: Entry,
    },
    SetPosition {
        latitude: f64,
        longitude: f64,
    },
    /// Runs script in each document that loads from now on, before the document's own.
    AddInitScript(String),
    /// Fixes the page's clock at these milliseconds since 1970. Timers keep running.
    SetClock(i64),
    /// Moves the page's clock on, and runs the timers that fall due. An adapter only prepares for it: the engine then
    /// calls [`Adapter::skip_time`](crate::Adapter::skip_time).
    AdvanceClock(Duration),
    /// Evaluates script in the page. The reply is its JSON value.
    Evaluate(String),
    SaveState(PathBuf),
    LoadState(PathBuf),
    /// Waits for the next finished download. The reply is `{"name", "path"}`.
    Download,
    /// As `Download`, and copies the file to a path that lasts. The engine turns it into `Download` for the adapter.
    DownloadTo(PathBuf),
    Phone(crate::PhoneOperation),
}

/// Something to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Read {
    /// Gives [`Output::Snapshot`].
    Snapshot,
    /// What is on screen without scrolling; the rest may be left out. Gives [`Output::Snapshot`].
    Viewport,
    /// The matches that can be read, without waiting for one. Gives [`Output::Elements`].
    All(Locator),
    /// As `All`, but each is sure to be seen. Unless the locator picks one by its place, the whole screen must be readable.
    Count(Locator),
    /// The one match, waited for. Gives [`Output::Elements`].
    One(Locator),
    /// Gives [`Output::Text`].
    Attribute {
        target: Locator,
        name: String,
    },
    /// Gives [`Output::Text`].
    Clipboard,
    Screenshot(Area),
    Windows,
    Logs,
    Requests,
}

/// A window, tab or pop-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Window {
    pub id: String,
    pub title: String,
    /// The page's address, or the name of the app that owns the window.
    pub url: String,
    pub bounds: Option<Rect>,
    pub active: bool,
}

/// What a command gives back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Output {
    /// An action was delivered or a check held. `element` is what an action's target resolved to.
    Done {
        element: Option<NodeId>,
    },
    /// A snapshot, and the work that was still going on if it did not settle.
    Snapshot {
        snapshot: Arc<Snapshot>,
        busy: Vec<String>,
    },
    /// Positions in a snapshot.
    Elements {
        snapshot: Arc<Snapshot>,
        found: Vec<usize>,
    },
    Text(Option<String>),
    Json(serde_json::Value),
    Picture(Picture),
    Windows(Vec<Window>),
    Logs(Vec<LogLine>),
    Requests(Vec<Request>),
}

impl Command {
    /// The command's verb, such as `click` or `ensure`.
    pub fn verb(&self) -> &'static str {
        match self {
            Command::Act(Action::Element { gesture, .. }) => gesture.words().0,
            Command::Act(Action::Drag { .. }) => "drag",
            Command::Act(Action::Scroll { .. }) => "scroll",
            Command::Act(Action::Device(operation)) => operation.words().0,
            Command::Check(check) => check.clause.verb(),
            Command::Read(Read::Snapshot | Read::Viewport) => "snapshot",
            Command::Read(Read::All(_) | Read::Count(_)) => "find",
            Command::Read(Read::One(_) | Read::Attribute { .. }) => "get",
            Command::Read(Read::Clipboard) => "clipboard",
            Command::Read(Read::Screenshot(_)) => "screenshot",
            Command::Read(Read::Windows) => "windows",
            Command::Read(Read::Logs) => "logs",
            Command::Read(Read::Requests) => "network",
        }
    }

    /// Every locator in the command.
    pub fn locators(&self) -> Vec<&Locator> {
        match self {
            Command::Act(Action::Element { target, .. })
            | Command::Read(
                Read::All(target) | Read::Count(target) | Read::One(target) | Read::Attribute { target, .. },
            )
            | Command::Read(Read::Screenshot(Area::Element(target))) => vec![target],
            Command::Act(Action::Drag { from, to, .. }) => vec![from, to],
            Command::Act(Action::Scroll { inside, until, .. }) => inside.iter().chain(until).collect(),
            Command::Check(check) => check.condition.locators(),
            Command::Act(Action::Device(_)) | Command::Read(_) => Vec::new(),
        }
    }

    /// The text that the command enters, if any.
    pub fn entry_mut(&mut self) -> Option<&mut Entry> {
        match self {
            Command::Act(Action::Element { gesture: Gesture::Fill { text, .. } | Gesture::Type(text), .. })
            | Command::Act(Action::Device(Operation::Type(text))) => Some(text),
            Command::Act(Action::Device(
                Operation::SetHeader { value, .. }
                | Operation::SetCookie { value, .. }
                | Operation::SetBasicAuth { password: value, .. },
            )) => Some(value),
            _ => None,
        }
    }

    /// If it presses the key of a character, the same as typing, whose text can be a secret.
    pub fn as_typing(&self) -> Option<Command> {
        let typed = |chord: &Chord| match (&chord.key, &chord.modifiers[..]) {
            (Key::Char(c), [] | [Modifier::Shift]) => Some(Entry::Plain(c.to_string())),
            _ => None,
        };
        Some(Command::Act(match self {
            Command::Act(Action::Device(Operation::Press(chord))) => Action::Device(Operation::Type(typed(chord)?)),
            Command::Act(Action::Element { target, gesture: Gesture::Press(chord), waive }) => {
                Action::Element { target: target.clone(), gesture: Gesture::Type(typed(chord)?), waive: *waive }
            }
            _ => return None,
        }))
    }
}

impl Operation {
    /// Whether it only sets up what a page will find, and so leaves the screen as it is.
    pub fn prepares(&self) -> bool {
        use Operation::*;
        matches!(self, Stub(_) | Unstub(_) | SetHeader { .. } | SetBasicAuth { .. } | SetCookie { .. })
            || matches!(self, SetPosition { .. } | AddInitScript(_) | LoadState(_))
    }

    /// The script that it runs in the page, if any.
    pub fn script(&self) -> Option<&str> {
        if let Operation::Evaluate(script) | Operation::AddInitScript(script) = self { Some(script) } else { None }
    }

    /// Refuses values that no device could take.
    pub fn validate(&self) -> crate::Result<()> {
        match self {
            Operation::SetPosition { latitude, longitude } if !(latitude.abs() <= 90.0 && longitude.abs() <= 180.0) => {
                Err(crate::verb::invalid(format!("{latitude}, {longitude} is no position"))
                    .hint("give the latitude (-90 to 90), and then the longitude (-180 to 180)"))
            }
            Operation::Phone(operation) => operation.validate(),
            _ => Ok(()),
        }
    }

    /// Whether the app is running after it, even if it was not before.
    pub fn starts_app(&self) -> bool {
        matches!(self, Operation::Launch(_) | Operation::Goto(_) | Operation::Phone(crate::PhoneOperation::Activate(_)))
    }

    /// The verb, and what follows it.
    pub fn words(&self) -> (&'static str, String) {
        let bare = |verb| (verb, String::new());
        let point = |point: &Point| format!("{} {}", point.x, point.y);
        match self {
            Operation::Launch(start) => ("open", quoted(start)),
            Operation::Goto(url) => ("goto", quote(url)),
            Operation::Terminate => bare("terminate"),
            Operation::Install(path) => ("install", quote(&path.to_string_lossy())),
            Operation::ClearData => bare("clear-data"),
            Operation::Back => bare("back"),
            Operation::Forward => bare("forward"),
            Operation::Reload => bare("reload"),
            Operation::Home => bare("home"),
            Operation::HideKeyboard => bare("hide-keyboard"),
            Operation::Press(chord) => ("press", chord.to_string()),
            Operation::Type(text) => ("type", format!("{text:?}")),
            Operation::ClickAt(at) => ("click-at", point(at)),
            Operation::Swipe { from, to, .. } => ("swipe", format!("{} {}", point(from), point(to))),
            Operation::Answer { accept, .. } => ("dialog", if *accept { "accept" } else { "dismiss" }.to_owned()),
            Operation::SetClipboard(text) => ("set-clipboard", quote(text)),
            Operation::NewWindow(url) => ("new-window", quote(url)),
            Operation::SwitchWindow(which) => ("switch-window", which.to_string()),
            Operation::FocusWindow(id) => ("switch-window", quote(id)),
            Operation::CloseWindow => bare("close-window"),
            Operation::MoveWindow(to) => ("move-window", point(to)),
            Operation::Resize { width, height } => ("resize", format!("{width}x{height}")),
            Operation::Rotate(orientation) => ("rotate", format!("{orientation:?}")),
            Operation::SetTheme(theme) => ("set-theme", theme.as_str().to_owned()),
            Operation::SetPermission { name, granted } => (if *granted { "grant" } else { "revoke" }, quote(name)),
            Operation::Stub(rule) => ("stub", rule.to_string()),
            Operation::Unstub(glob) => ("unstub", quoted(glob)),
            Operation::SetOffline(offline) => ("set-offline", if *offline { "on" } else { "off" }.to_owned()),
            // The values are left out, as they are often credentials.
            Operation::SetHeader { name, .. } => ("set-header", quote(crate::network::up_to_value(name))),
            Operation::SetBasicAuth { user, .. } => ("set-basic-auth", quote(user)),
            Operation::SetCookie { name, .. } => ("set-cookie", quote(crate::network::up_to_value(name))),
            Operation::SetPosition { latitude, longitude } => ("set-position", format!("{latitude} {longitude}")),
            Operation::AddInitScript(script) => ("add-init-script", quote(&shorten(script, 200))),
            Operation::SetClock(time) => ("set-clock", time.to_string()),
            Operation::AdvanceClock(time) => ("advance-clock", crate::exact_duration(*time)),
            Operation::Evaluate(script) => ("eval", quote(&shorten(script, 200))),
            Operation::SaveState(path) => ("save-state", quote(&path.to_string_lossy())),
            Operation::LoadState(path) => ("load-state", quote(&path.to_string_lossy())),
            Operation::Phone(operation) => (operation.verb(), operation.details()),
            Operation::Download => bare("download"),
            Operation::DownloadTo(path) => ("download", quote(&path.to_string_lossy())),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = match self {
            Command::Act(Action::Element { target, gesture, .. }) => format!("{target} {}", gesture.words().1),
            Command::Act(Action::Drag { from, to, .. }) => format!("{from} to {to}"),
            Command::Act(Action::Scroll { direction, inside, until }) => {
                let inside = inside.as_ref().map(|inside| format!(" in {inside}")).unwrap_or_default();
                let until = until.as_ref().map(|until| format!(" until {until}")).unwrap_or_default();
                format!("{direction:?}").to_lowercase() + &inside + &until
            }
            Command::Act(Action::Device(operation)) => operation.words().1,
            Command::Check(check) => check.condition.to_string(),
            Command::Read(Read::Attribute { target, name }) => format!("{} of {target}", quote(name)),
            Command::Read(_) => self.locators().first().map(ToString::to_string).unwrap_or_default(),
        };
        f.write_str(format!("{} {rest}", self.verb()).trim_end())
    }
}
