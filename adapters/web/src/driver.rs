//! What a kind of browser must provide: a way to reach the page scripts, real input, and the browser's own features.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use uiproof_core::text::quote;
use uiproof_core::{
    Button, Chord, Code, Deadline, Error, Event, Modifier, Operation, Point, Rect, Result, Window, Work,
};

use crate::environment::needs_password;
use crate::network::Network;
use crate::state::Cookie;

/// How long a download may take to begin.
pub(crate) const DOWNLOAD_START_TIMEOUT: Duration = Duration::from_secs(5);

/// The driver's name for the place where one page script runs.
pub(crate) type Realm = String;

/// Something that the browser reported. Signals keep their order.
pub(crate) enum Signal {
    /// A page script sent a message.
    Message { tab: String, realm: Realm, json: String },
    /// A document was unloaded.
    Gone(Realm),
    /// Something that goes to the engine as it is.
    Event(Event),
}

/// A dialog of the browser's own.
#[derive(Clone)]
pub(crate) struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    /// What a prompt offers.
    pub preset: String,
    /// How many dialogs came before it.
    pub number: u64,
}

impl Dialog {
    /// What it says. A page has no say in the one that asks before leaving.
    pub fn words(&self) -> &str {
        if self.kind == "beforeunload" { "Leave site?" } else { &self.message }
    }
}

/// The state of the tab that is being driven.
#[derive(Default)]
pub(crate) struct Tab {
    pub id: String,
    pub dialog: Option<Dialog>,
    /// The address that is loading in place of the page.
    pub leaving_for: Option<String>,
    /// Pending work that the hooks cannot see: frames, scripts, the requests of workers.
    pub work: Vec<Work>,
}

/// A script that runs in the page's world of every new document, before the document's own.
#[derive(Clone)]
pub(crate) struct Prelude {
    /// An expression.
    pub source: String,
    /// Whether it also runs in the documents that are there already.
    pub runs_now: bool,
}

/// One piece of real input, at a point of the top document.
pub(crate) enum Input<'a> {
    Move(Point),
    /// A press of a button; `count` is 2 for the second of a double click.
    Down {
        at: Point,
        button: Button,
        count: u8,
        held: &'a [Modifier],
    },
    Up {
        at: Point,
        button: Button,
        count: u8,
        held: &'a [Modifier],
    },
    /// A move with the left button down.
    Pull(Point),
    /// Ends a drag that the page began with `dragstart`.
    Drop(Point),
    Wheel {
        at: Point,
        by: Point,
    },
    TouchStart(Point),
    TouchMove(Point),
    TouchEnd,
    Key(Chord),
    /// Text that arrives at once, as from an input method.
    Text(&'a str),
}

/// The error for a reply that does not have the expected form.
pub(crate) fn protocol_error(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ConnectionLost, format!("the browser sent an unexpected reply: {cause}"))
        .hint("if this happens again, report it with the browser's version")
}

pub(crate) fn no_tab() -> Error {
    Error::new(Code::AppUnavailable, "the last tab has been closed").hint("open a new session")
}

pub(crate) fn crashed() -> Error {
    Error::new(Code::AppCrashed, "the page has crashed").hint("open a new session")
}

pub(crate) fn not_loaded(url: &str, cause: &str) -> Error {
    let says = |words: &[&str]| words.iter().any(|word| cause.to_ascii_lowercase().contains(word));
    if says(&["err_invalid_auth_credentials"]) {
        return needs_password(url);
    }
    if says(&["err_cert_", "certificate", "sec_error_", "mozilla_pkix_error_", "ssl_error_bad_cert"]) {
        return Error::new(
            Code::AppUnavailable,
            format!("the browser refused the certificate of {}: {cause}", quote(url)),
        )
        .hint("for a self-signed one, set `accept_invalid_certs = true` for the app in uiproof.toml");
    }
    Error::new(Code::AppUnavailable, format!("{} could not be loaded: {cause}", quote(url)))
        .hint("check the address, and that the app is running")
}

/// The way to the files of a browser on another machine.
pub(crate) trait RemoteFiles: Send {
    /// Copies files to that machine, and gives their paths there.
    fn send(&self, files: &[PathBuf], deadline: Deadline) -> Result<Vec<PathBuf>>;

    /// Refuses if downloads cannot be fetched.
    fn require_downloads(&self) -> Result<()>;

    /// Copies a finished download, given by its path or name there, to a file that lasts as long as the session.
    fn fetch(&mut self, path: &str, deadline: Deadline) -> Result<PathBuf>;
}

pub(crate) fn no_download(found: impl Into<String>) -> Error {
    Error::new(Code::CheckFailed, found).expected("a download")
}

pub(crate) fn script_threw(exception: &str) -> Error {
    let message = format!("the script threw {}", quote(exception.lines().next().unwrap_or_default()));
    Error::new(Code::ScriptError, message).hint("try it in the browser's console").delivered()
}

/// One session in one browser. Dropping it closes its tabs.
pub(crate) trait Driver: Send {
    /// The signals since the last call, waiting up to `wait` for the first.
    fn signals(&mut self, wait: Duration) -> Result<Vec<Signal>>;

    /// The tab that is being driven.
    fn tab(&mut self) -> Result<Tab>;

    /// Evaluates an expression that gives a string, or a promise of one, where a page script runs.
    /// `None` if the document has been unloaded, is being replaced, or is blocked by a dialog.
    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Option<String>>;

    /// Notes that an action begins, so that the requests which start from now on are waited for as its effects.
    fn begin_action(&mut self) {}

    /// Sends input, and returns when the page has handled it or has opened a dialog.
    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()>;

    /// Carries out what only the browser can do. Addresses are absolute. A navigation may return before it ends.
    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value>;

    /// Calls `access` with the session's stubs, headers and credentials, if the browser lets us decide about requests.
    fn with_network(&mut self, _access: &mut dyn FnMut(&mut Network)) {}

    /// Pauses the requests that the session's [`Network`] has to decide about, after that has changed.
    fn intercept(&mut self, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("deciding about requests"))
    }

    fn add_prelude(&mut self, _prelude: Prelude, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("running a script before the page's own"))
    }

    /// Keeps the prelude with this source out of new documents.
    fn remove_prelude(&mut self, _source: &str, _deadline: Deadline) -> Result<()> {
        Ok(())
    }

    /// The cookies of every host.
    fn cookies(&mut self, _deadline: Deadline) -> Result<Vec<Cookie>> {
        Err(Error::unsupported("saving cookies"))
    }

    fn set_cookies(&mut self, _cookies: &[Cookie], _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("setting cookies"))
    }

    /// Sets the `latitude`, `longitude` and `accuracy` that pages are told, and lets those of `origin` ask.
    fn set_position(&mut self, _position: Value, _origin: &str, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("setting a position"))
    }

    /// Gives files to the field that `expression` evaluates to. False if it is not a file field.
    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool>;

    /// Answers the next file chooser with `files`; with `None`, stops waiting for one.
    fn choose_files(&mut self, _files: Option<Vec<PathBuf>>, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("uploading through a button; name the file field itself"))
    }

    /// Whether the files for a chooser are still waiting for one.
    fn has_files_to_choose(&mut self) -> bool {
        false
    }

    /// Hands the page script the closed shadow roots that markup declared, beyond the `known` ones. True if there were any.
    fn reveal_declared_roots(&mut self, _realm: &Realm, _known: usize, _deadline: Deadline) -> Result<bool> {
        Ok(false)
    }

    /// A PNG of the viewport, or of this part of the page.
    fn screenshot(&mut self, part: Option<Rect>, deadline: Deadline) -> Result<Vec<u8>>;

    /// A JPEG of the viewport, if the browser makes one, or else a PNG.
    fn lossy_screenshot(&mut self, deadline: Deadline) -> Result<Vec<u8>> {
        self.screenshot(None, deadline)
    }

    /// A PNG of a part of the page that is in the viewport, if that can be taken by itself.
    fn screenshot_of_view(&mut self, _part: Rect, _deadline: Deadline) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// The session's tabs and pop-ups.
    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>>;

    /// The text on the clipboard.
    fn clipboard(&mut self, _deadline: Deadline) -> Result<String> {
        Err(Error::unsupported("reading the clipboard"))
    }
}
