//! The interface to one app on one phone, which adb, WebDriverAgent and Appium each implement.

use std::path::Path;
use std::time::Duration;

use uiproof_core::{Chord, Code, Deadline, Delivery, DeviceInfo, Error, Event, Node, Operation, Point, Result};
use uiproof_support::webdriver::Session;

use crate::screen::Screen;

/// From version 14, Android kills an app's processes once more a second after its data was cleared, when it gives up
/// waiting for the removed task (`KILL_TASK_PROCESSES_TIMEOUT_MS`). A start in between would read as a crash.
pub const KILL_AFTER_CLEARING: Duration = Duration::from_millis(1300);

/// What one finger does, in the units of the tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touch {
    Tap {
        at: Point,
        count: u8,
    },
    Hold {
        at: Point,
        time: Duration,
    },
    Swipe {
        from: Point,
        to: Point,
        time: Duration,
    },
    /// A long press that then moves.
    Drag {
        from: Point,
        to: Point,
    },
}

/// Text on its way to the field that has the focus.
#[derive(Clone, Copy)]
pub struct TextEntry<'a> {
    /// The text, which may be a secret: no error may quote any of it.
    pub text: &'a str,
    /// The field as it was last read, if one is known to have the focus.
    pub field: Option<&'a Node>,
    /// Whether the text takes the place of what the field holds.
    pub replace: bool,
}

impl TextEntry<'_> {
    /// What the field holds.
    pub fn current(&self) -> &str {
        self.field.and_then(|field| field.value.as_deref()).unwrap_or_default()
    }
}

/// One app on one phone. Input is sent at most once. If it may or may not have arrived, the error is
/// `DELIVERY_UNKNOWN`.
pub trait Driver: Send {
    /// The phone.
    fn device(&self) -> &DeviceInfo;

    /// The screen as it is now.
    fn read(&mut self, deadline: Deadline) -> Result<Screen>;

    /// How long the tree must stay the same to count as settled. Zero when reading itself waits for quiet.
    fn settle_time(&self) -> Duration;

    /// The app's log lines, crashes and hangs since the last call.
    fn poll(&mut self, deadline: Deadline) -> Result<Vec<Event>>;

    /// Moves a finger.
    fn touch(&mut self, touch: Touch, deadline: Deadline) -> Result<()>;

    /// The session with the phone's WebDriver server, which is needed for `what`.
    fn server(&self, what: &str) -> Result<&Session>;

    /// Refuses text that [`Driver::enter`] could not deliver whole. It sends nothing.
    fn check_text(&self, entry: TextEntry<'_>) -> Result<()>;

    /// Enters text that [`Driver::check_text`] has accepted.
    fn enter(&mut self, entry: TextEntry<'_>, deadline: Deadline) -> Result<()>;

    /// Refuses a key that [`Driver::press`] does not have. It sends nothing.
    fn check_key(&self, chord: &Chord) -> Result<()>;

    /// Presses a key.
    fn press(&mut self, chord: &Chord, deadline: Deadline) -> Result<()>;

    /// Carries out an operation that is not a touch, a key or text, or answers `UNSUPPORTED`.
    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Delivery>;

    /// The screen, as a PNG file.
    fn png(&mut self, deadline: Deadline) -> Result<Vec<u8>>;

    /// The text on the clipboard.
    fn clipboard(&mut self, _deadline: Deadline) -> Result<String> {
        Err(Error::unsupported("reading the clipboard"))
    }

    /// Starts recording the screen.
    fn start_video(&mut self, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("screen recording"))
    }

    /// Ends the recording, and writes it to `file`.
    fn stop_video(&mut self, _file: &Path, _deadline: Deadline) -> Result<()> {
        Err(Error::unsupported("screen recording"))
    }
}

/// Refuses text with a character that `typable` rejects. The error gives its place, as the text may be a secret.
pub fn refuse_untypable(text: &str, typable: impl Fn(char) -> bool, hint: &str) -> Result<()> {
    let Some(at) = text.chars().position(|c| !typable(c)) else { return Ok(()) };
    let message = format!("character {} of the text cannot be typed on this device, so nothing was sent", at + 1);
    Err(Error::new(Code::Unsupported, message).hint(hint))
}

pub(crate) fn not_recording() -> Error {
    Error::new(Code::InvalidArgs, "nothing is being recorded").hint("start a recording first")
}
