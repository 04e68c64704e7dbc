//! Real input as the actions of W3C WebDriver, which its BiDi form shares.

use serde_json::{Value, json};
use uiproof_core::{Button, Chord, Key, Modifier, Point};

use crate::driver::Input;
use crate::gesture::PRESSURE;

/// One command's worth of input.
pub(crate) enum Step {
    /// Forgets the last click, so that the next is not taken for the second of a pair.
    Release,
    /// The input sources, with their actions.
    Perform(Value),
    /// Text that no key types.
    Insert(String),
}

/// The standard gives these characters to keys that type nothing.
const KEY_CHARACTERS: std::ops::RangeInclusive<char> = '\u{e000}'..='\u{e05d}';
const NAMED: &[(&str, char)] = &[
    ("Backspace", '\u{e003}'),
    ("Tab", '\u{e004}'),
    ("Enter", '\u{e006}'),
    ("Escape", '\u{e00c}'),
    ("PageUp", '\u{e00e}'),
    ("PageDown", '\u{e00f}'),
    ("End", '\u{e010}'),
    ("Home", '\u{e011}'),
    ("ArrowLeft", '\u{e012}'),
    ("ArrowUp", '\u{e013}'),
    ("ArrowRight", '\u{e014}'),
    ("ArrowDown", '\u{e015}'),
    ("Insert", '\u{e016}'),
    ("Delete", '\u{e017}'),
    // WebKit would type the standard's code for this key as text, so Shift, which also types nothing, stands in.
    ("Unidentified", '\u{e008}'),
];

/// An expression that calls a function of `js/standard.js`. `argument` is an expression too.
pub(crate) fn standard_call(function: &str, argument: &str) -> String {
    let code = include_str!("../js/standard.js").replace("export function", "function");
    format!("(() => {{{code}\nreturn {function}({argument});}})()")
}

fn character(key: &Key) -> uiproof_core::Result<char> {
    let name = match *key {
        Key::Char(c) => return Ok(c),
        Key::Named(name) => name,
    };
    let function = name.strip_prefix('F').and_then(|number| char::from_u32(0xe030 + number.parse::<u32>().ok()?));
    let named = NAMED.iter().find(|(known, _)| *known == name).map(|(_, c)| *c);
    named.or(function).ok_or_else(|| uiproof_core::Error::unsupported(format!("the {name} key")))
}

fn modifier(held: &Modifier) -> char {
    match held {
        Modifier::Shift => '\u{e008}',
        Modifier::Control => '\u{e009}',
        Modifier::Alt => '\u{e00a}',
        Modifier::Meta => '\u{e03d}',
    }
}

#[derive(Default)]
struct Steps(Vec<Step>);

impl Steps {
    /// Adds an action to the last command if that is for the same source, as sources in one command run side by side.
    fn add(&mut self, source: &str, action: Value) {
        if let Some(Step::Perform(sources)) = self.0.last_mut()
            && sources[0]["id"] == source
            && let Some(actions) = sources[0]["actions"].as_array_mut()
        {
            return actions.push(action);
        }
        let mut head = match source {
            "mouse" | "touch" => json!({ "type": "pointer", "parameters": { "pointerType": source } }),
            kind => json!({ "type": kind }),
        };
        (head["id"], head["actions"]) = (source.into(), json!([action]));
        self.0.push(Step::Perform(json!([head])));
    }

    fn move_to(&mut self, source: &str, at: Point) {
        self.add(source, json!({ "type": "pointerMove", "x": whole(at.x), "y": whole(at.y), "duration": 0 }));
    }

    fn keys(&mut self, kind: &str, keys: impl IntoIterator<Item = char>) {
        keys.into_iter().for_each(|key| self.add("key", json!({ "type": kind, "value": key })));
    }

    fn button(&mut self, kind: &str, button: Button) {
        let number = match button {
            Button::Left => 0,
            Button::Middle => 1,
            Button::Right => 2,
        };
        let pressure = if kind == "pointerDown" { PRESSURE } else { 0.0 };
        self.add("mouse", json!({ "type": kind, "button": number, "pressure": pressure }));
    }

    fn keystroke(&mut self, key: char, held: &[Modifier]) {
        let keys: Vec<char> = held.iter().map(modifier).chain([key]).collect();
        self.keys("keyDown", keys.iter().copied());
        self.keys("keyUp", keys.into_iter().rev());
    }

    fn text(&mut self, text: &str, has_key: impl Fn(char) -> bool) {
        for c in text.replace("\r\n", "\n").chars() {
            match self.0.last_mut() {
                _ if has_key(c) && !c.is_control() && !KEY_CHARACTERS.contains(&c) => self.keystroke(c, &[]),
                Some(Step::Insert(text)) => text.push(c),
                _ => self.0.push(Step::Insert(c.into())),
            }
        }
    }
}

fn whole(length: f64) -> i64 {
    length.round() as i64
}

/// The commands for some input. `has_key` says whether the browser can type a character.
pub(crate) fn steps(inputs: &[Input<'_>], has_key: impl Fn(char) -> bool) -> uiproof_core::Result<Vec<Step>> {
    let mut steps = Steps::default();
    if let [Input::Move(_), Input::Down { .. }, ..] = inputs {
        steps.0.push(Step::Release);
    }
    for input in inputs {
        match input {
            Input::Move(at) | Input::Pull(at) => steps.move_to("mouse", *at),
            // The first move enters the target and the second is over it; the release that follows drops.
            Input::Drop(at) => [1.0, 0.0].iter().for_each(|off| steps.move_to("mouse", Point { x: at.x + off, ..*at })),
            Input::Down { at, button, count, held } => {
                if inputs.len() == 1 {
                    steps.move_to("mouse", *at);
                }
                steps.keys("keyDown", held.iter().filter(|_| *count == 1).map(modifier));
                steps.button("pointerDown", *button);
            }
            Input::Up { button, held, .. } => {
                steps.button("pointerUp", *button);
                let is_last = inputs.last().is_some_and(|last| std::ptr::eq(last, input));
                steps.keys("keyUp", held.iter().filter(|_| is_last).map(modifier));
            }
            Input::Wheel { at, by } => steps.add(
                "wheel",
                json!({ "type": "scroll", "x": whole(at.x), "y": whole(at.y), "deltaX": whole(by.x), "deltaY": whole(by.y) }),
            ),
            Input::TouchStart(at) => {
                steps.move_to("touch", *at);
                steps.add("touch", json!({ "type": "pointerDown", "button": 0 }));
            }
            Input::TouchMove(at) => steps.move_to("touch", *at),
            Input::TouchEnd => steps.add("touch", json!({ "type": "pointerUp", "button": 0 })),
            Input::Key(Chord { modifiers, key: Key::Char(c) }) if modifiers.is_empty() => {
                steps.text(&c.to_string(), &has_key)
            }
            Input::Key(Chord { modifiers, key }) => steps.keystroke(character(key)?, modifiers),
            Input::Text(text) => steps.text(text, &has_key),
        }
    }
    Ok(steps.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_presses_a_key_that_acts() {
        let steps = steps(&[Input::Text("a\r\n\t\u{e006}b")], |_| true).unwrap();
        assert!(
            matches!(&steps[..], [Step::Perform(_), Step::Insert(text), Step::Perform(_)] if text == "\n\t\u{e006}")
        );
    }
}
