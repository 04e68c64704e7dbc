//! Commands that WebDriverAgent, the UiAutomator2 server and Appium all take in the same form.

use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Delivery, Error, Obstacle, Point, Result, Route};
use uiproof_support::webdriver::{Fault, Reply, Session, decode_base64, element_id};

use crate::driver::{TextEntry, Touch, refuse_untypable};
use crate::fingers::Paths;

/// How long a tree from a server must stay the same to count as settled.
pub const SETTLE_TIME: Duration = Duration::from_millis(400);

/// Posts a command that changes something.
pub fn send(session: &Session, path: &str, body: Value, deadline: Deadline) -> Result<()> {
    session.post(path, &body, deadline).map(drop).map_err(Fault::of_input)
}

/// How long two fingers take over their paths.
const TWO_FINGER_MILLIS: u128 = 720;

fn go(to: Point, millis: u128) -> Value {
    let (x, y) = (to.x.floor() as i64, to.y.floor() as i64);
    json!({"type": "pointerMove", "origin": "viewport", "duration": millis as u64, "x": x, "y": y})
}

fn pause(millis: u128) -> Value {
    json!({"type": "pause", "duration": millis as u64})
}

fn down() -> Value {
    json!({"type": "pointerDown", "button": 0})
}

fn up() -> Value {
    json!({"type": "pointerUp", "button": 0})
}

fn finger(id: &str, actions: Vec<Value>) -> Value {
    json!({"type": "pointer", "id": id, "parameters": {"pointerType": "touch"}, "actions": actions})
}

/// Moves two fingers at once. They rest before they lift, so that nothing is flung.
pub fn two_fingers(session: &Session, [one, other]: &Paths, deadline: Deadline) -> Result<()> {
    let follow = |path: &[Point]| {
        let moves = path[1..].iter().map(|to| go(*to, TWO_FINGER_MILLIS / (path.len() as u128 - 1)));
        [go(path[0], 0), down()].into_iter().chain(moves).chain([pause(100), up()]).collect()
    };
    let fingers = [finger("finger", follow(one)), finger("thumb", follow(other))];
    send(session, "/actions", json!({"actions": fingers}), deadline)
}

/// Moves a finger.
pub fn touch(session: &Session, touch: Touch, deadline: Deadline) -> Result<()> {
    let actions = match touch {
        Touch::Tap { at, count } => {
            let mut taps = vec![go(at, 0), down(), pause(50), up()];
            (1..count).for_each(|_| taps.extend([pause(80), down(), pause(50), up()]));
            taps
        }
        Touch::Hold { at, time } => vec![go(at, 0), down(), pause(time.as_millis()), up()],
        Touch::Swipe { from, to, time } => vec![go(from, 0), down(), go(to, time.as_millis()), up()],
        Touch::Drag { from, to } => vec![go(from, 0), down(), pause(800), go(to, 600), pause(200), up()],
    };
    send(session, "/actions", json!({"actions": [finger("finger", actions)]}), deadline)
}

/// The path of the element that has the keyboard, if one has.
pub fn focused(session: &Session, deadline: Deadline) -> Result<Option<String>> {
    match session.get("/element/active", deadline) {
        Ok(reference) => Ok(element_id(&reference).map(|id| format!("/element/{id}"))),
        Err(fault) if fault.is("no such element") => Ok(None),
        Err(fault) => Err(fault.into()),
    }
}

/// Refuses control characters, and the code points that WebDriver servers take for keys.
pub fn check_text(text: &str) -> Result<()> {
    let typable = |c: char| c == '\n' || !(c.is_control() || ('\u{e000}'..='\u{e05d}').contains(&c));
    refuse_untypable(text, typable, "press keys such as Tab in a step of their own")
}

/// Enters text in the element that has the keyboard.
pub fn enter(session: &Session, entry: TextEntry<'_>, deadline: Deadline) -> Result<()> {
    let field = focused(session, deadline)?.ok_or_else(|| {
        Error::new(Code::TargetMissing, "no field has the keyboard").hint("fill or click the field first")
    })?;
    let clears = entry.replace && !entry.current().is_empty();
    if clears {
        send(session, &format!("{field}/clear"), json!({}), deadline)?;
    }
    if entry.text.is_empty() {
        return Ok(());
    }
    let body = json!({"text": entry.text, "replace": entry.replace});
    // The server's own words are dropped: they may quote a part of a secret, which redaction would not know.
    let sent = session.post(&format!("{field}/value"), &body, deadline).map_err(|fault| match fault {
        Fault::Refused { error, .. } => Fault::Refused { error, message: "the text was not entered".into() }.of_input(),
        fault => fault.of_input(),
    });
    sent.map(drop).map_err(|error| if clears { error.delivered() } else { error })
}

/// Answers the alert that is open.
pub fn answer(session: &Session, accept: bool, text: Option<&str>, deadline: Deadline) -> Result<Delivery> {
    if let Err(fault) = session.get("/alert/text", deadline) {
        return if fault.is("no such alert") { Ok(no_dialog()) } else { Err(fault.into()) };
    }
    if let Some(text) = text {
        check_text(text)?;
        // The standard calls it `text`, and WebDriverAgent `value`.
        send(session, "/alert/text", json!({"text": text, "value": text}), deadline)?;
    }
    send(session, if accept { "/alert/accept" } else { "/alert/dismiss" }, json!({}), deadline)?;
    Ok(Delivery::Sent(Route::Touch))
}

/// The keys by which iOS is asked to close its keyboard. Return, Go and Search would also submit the form.
pub const CLOSING_KEYS: [&str; 3] = ["Done", "done", "Hide keyboard"];

/// The outcome of a command that hides the keyboard.
pub fn keyboard_hidden(reply: Reply) -> Result<()> {
    match reply {
        Err(fault) if fault.is("invalid element state") => {
            Err(Error::unsupported("hiding a keyboard that has no Done key")
                .hint("press Enter, or tap what the app closes it by"))
        }
        sent => sent.map(drop).map_err(Fault::of_input),
    }
}

/// The result of answering a dialog when none is open.
pub fn no_dialog() -> Delivery {
    Delivery::Withheld(Obstacle::Missing("a dialog to answer".into()))
}

/// The body of a command that sets the clipboard.
pub fn clipboard_body(text: &str) -> Value {
    json!({"content": base64::engine::general_purpose::STANDARD.encode(text), "contentType": "plaintext"})
}

/// The text in the reply of a command that reads the clipboard.
pub fn clipboard_text(reply: &Value) -> Result<String> {
    Ok(String::from_utf8_lossy(&decode_base64(reply)?).into_owned())
}
