//! Gestures for the keyboard: focusing, pressing, typing and filling.

use std::time::Duration;

use serde_json::json;
use uiproof_core::{Chord, Deadline, Delivery, Error, Gesture, Key, Obstacle, Result, Route, Target};

use crate::driver::{Input, protocol_error};
use crate::gesture::{Aim, cleared};
use crate::page::Page;

/// How long to wait for the page's word of what a filled field holds. Without it, the engine reads the field.
const RESULT_TIMEOUT: Duration = Duration::from_millis(5);

/// The presses that type `text` key by key.
pub(crate) fn keys_for(text: &str) -> Vec<Input<'static>> {
    let key = |c| match c {
        '\n' => Key::Named("Enter"),
        '\t' => Key::Named("Tab"),
        c => Key::Char(c),
    };
    text.chars().filter(|c| *c != '\r').map(|c| Input::Key(Chord { modifiers: Vec::new(), key: key(c) })).collect()
}

/// The inputs that replace the selected content of a field with `text`.
fn replacement(text: &str, by_keys: bool, is_native: bool) -> Result<Vec<Input<'_>>> {
    Ok(match text.char_indices().last() {
        None => vec![Input::Key("Delete".parse()?)],
        Some(_) if by_keys => keys_for(text),
        // The last character is a real key, for forms that listen to keys and not to input.
        Some((at, last)) if last.is_ascii_graphic() && is_native => {
            (at > 0).then_some(Input::Text(&text[..at])).into_iter().chain(keys_for(&text[at..])).collect()
        }
        Some(_) => {
            vec![Input::Text(text), Input::Key(Chord { modifiers: Vec::new(), key: Key::Named("Unidentified") })]
        }
    })
}

impl Page {
    pub(crate) fn use_keyboard(
        &mut self,
        target: Target<'_>,
        gesture: &Gesture,
        deadline: Deadline,
    ) -> Result<Delivery> {
        let mut wanted = json!({ "gesture": gesture.words().0, "node": target.node().id });
        match gesture {
            // A password does not pass through the page's script.
            Gesture::Fill { text, .. } if !target.node().masked => wanted["text"] = text.expose().into(),
            Gesture::Select(options) => wanted["options"] = json!(options),
            _ => {}
        }
        let aim = Aim { gesture: "keys", guard: Some("keys"), engage: Some(wanted), position: None };
        let aimed = cleared!(self.aim(target, aim, deadline));
        let (next, mut inputs) = (aimed.next.as_str(), Vec::new());
        match (next, gesture) {
            // The engine tries again, and then the field can take the focus.
            ("click", _) => {
                return Ok(match self.deliver(target, &Gesture::CLICK, deadline)? {
                    Delivery::Withheld(obstacle) => Delivery::Withheld(obstacle),
                    _ => Delivery::Withheld(Obstacle::Changed),
                });
            }
            ("unsupported", _) => {
                return Err(Error::unsupported(format!("`{}` on this kind of element", gesture.words().0)));
            }
            ("set", _) | (_, Gesture::Focus) => return Ok(Delivery::Confirmed(Route::Direct)),
            (_, Gesture::Press(chord)) => inputs.push(Input::Key(chord.clone())),
            (_, Gesture::Type(text)) => inputs = keys_for(text.expose()),
            (_, Gesture::Fill { text, reads_as }) => {
                let text = text.expose();
                // A list that opens under the resting pointer would highlight the option there.
                inputs.extend(aimed.point.filter(|_| next == "keys" && !self.touch).map(Input::Move));
                if next == "select_all" {
                    inputs.push(Input::Key("Mod+a".parse()?));
                }
                // Tag inputs and code boxes act on each key. As keys, a tab or a new line would leave the field.
                let by_keys = reads_as.is_some() || (next == "keys" && !text.contains(char::is_control));
                inputs.extend(replacement(text, by_keys, next != "select_all")?);
            }
            _ => return Err(protocol_error(next)),
        }
        if inputs.is_empty() {
            return Ok(Delivery::Confirmed(Route::Direct));
        }
        self.send(&inputs, deadline)?;
        let expects_result = next == "selected" && !target.node().masked;
        let timeout = deadline.capped(if expects_result { RESULT_TIMEOUT } else { Duration::ZERO });
        while self.receipts.len() < 2 && !timeout.passed() {
            self.listen(timeout.left())?;
        }
        self.receipt(Route::Keyboard, deadline)
    }
}
