//! Real input as DevTools commands, with the codes of a US keyboard.

use serde_json::{Value, json};
use uiproof_core::{Button, Chord, Key, Modifier, Point};

use super::mac_keys::editor_command;
use crate::driver::Input;
use crate::gesture::PRESSURE;

const MOUSE: &str = "Input.dispatchMouseEvent";
const TOUCH: &str = "Input.dispatchTouchEvent";
const KEY: &str = "Input.dispatchKeyEvent";

const NAMED_CODES: &[(&str, u32)] = &[
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("ContextMenu", 93),
];
/// Each punctuation key: what it types, what it types with Shift, its name and its number.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (' ', '\0', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

fn bits(held: &[Modifier]) -> u8 {
    let bit = |modifier: &Modifier| match modifier {
        Modifier::Alt => 1,
        Modifier::Control => 2,
        Modifier::Meta => 4,
        Modifier::Shift => 8,
    };
    held.iter().map(bit).fold(0, |all, bit| all | bit)
}

/// The commands for one piece of input. `drag` is the data of a drag that the page has begun.
pub(super) fn commands(input: &Input<'_>, drag: &Value) -> Vec<(&'static str, Value)> {
    let press = |kind: &str, at: &Point, button: &Button, count: &u8, held: &[Modifier]| {
        let (name, bit) = match button {
            Button::Left => ("left", 1),
            Button::Right => ("right", 2),
            Button::Middle => ("middle", 4),
        };
        let buttons = if kind == "mousePressed" { bit } else { 0 };
        let force = if buttons == 0 { 0.0 } else { PRESSURE };
        (
            MOUSE,
            json!({ "type": kind, "x": at.x, "y": at.y, "button": name, "buttons": buttons, "clickCount": count, "modifiers": bits(held), "force": force }),
        )
    };
    let touch = |kind: &str, at: Option<&Point>| (TOUCH, json!({ "type": kind, "touchPoints": at.as_slice() }));
    vec![match input {
        Input::Move(at) => (MOUSE, json!({ "type": "mouseMoved", "x": at.x, "y": at.y })),
        Input::Pull(at) => (
            MOUSE,
            json!({ "type": "mouseMoved", "x": at.x, "y": at.y, "button": "left", "buttons": 1, "force": PRESSURE }),
        ),
        Input::Down { at, button, count, held } => press("mousePressed", at, button, count, held),
        Input::Up { at, button, count, held } => press("mouseReleased", at, button, count, held),
        Input::Wheel { at, by } => {
            (MOUSE, json!({ "type": "mouseWheel", "x": at.x, "y": at.y, "deltaX": by.x, "deltaY": by.y }))
        }
        Input::TouchStart(at) => touch("touchStart", Some(at)),
        Input::TouchMove(at) => touch("touchMove", Some(at)),
        Input::TouchEnd => touch("touchEnd", None),
        Input::Text(text) => ("Input.insertText", json!({ "text": text })),
        Input::Drop(at) => {
            let step = |kind| ("Input.dispatchDragEvent", json!({ "type": kind, "x": at.x, "y": at.y, "data": drag }));
            return ["dragEnter", "dragOver", "drop"].map(step).to_vec();
        }
        Input::Key(chord) => return keystroke(chord),
    }]
}

/// A character's key: its name, its number, and whether it takes Shift.
fn key_of(c: char) -> (String, u32, bool) {
    let digit = c.to_digit(10).or_else(|| SHIFTED_DIGITS.find(c).map(|at| at as u32));
    match (digit, PUNCTUATION.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&c))) {
        _ if c.is_ascii_alphabetic() => {
            (format!("Key{}", c.to_ascii_uppercase()), c.to_ascii_uppercase().into(), c.is_ascii_uppercase())
        }
        (Some(digit), _) => (format!("Digit{digit}"), 48 + digit, !c.is_ascii_digit()),
        (_, Some((_, shifted, name, number))) => ((*name).to_owned(), *number, c == *shifted),
        _ => (String::new(), 0, false),
    }
}

fn keystroke(chord @ Chord { modifiers, key }: &Chord) -> Vec<(&'static str, Value)> {
    let mut held = bits(modifiers);
    let (name, code, number, text) = match *key {
        Key::Named(name) => {
            let function =
                name.strip_prefix('F').and_then(|number| number.parse::<u32>().ok()).map(|number| 111 + number);
            let number = NAMED_CODES.iter().find(|(known, _)| *known == name).map(|(_, number)| *number).or(function);
            (
                name.to_owned(),
                name.to_owned(),
                number.unwrap_or(0),
                if name == "Enter" { "\r".to_owned() } else { String::new() },
            )
        }
        Key::Char(c) => {
            let c = if modifiers.contains(&Modifier::Shift) { c.to_ascii_uppercase() } else { c };
            let (code, number, shifted) = key_of(c);
            held |= if shifted { bits(&[Modifier::Shift]) } else { 0 };
            (c.to_string(), code, number, c.to_string())
        }
    };
    let types = !text.is_empty() && modifiers.iter().all(|held| *held == Modifier::Shift);
    let event = |kind: &str| json!({ "type": kind, "key": name, "code": code, "windowsVirtualKeyCode": number, "modifiers": held });
    let mut down = event(if types { "keyDown" } else { "rawKeyDown" });
    if types {
        down["text"] = text.into();
    }
    if let Some(command) = cfg!(target_os = "macos").then(|| editor_command(chord)).flatten() {
        down["commands"] = json!([command]);
    }
    let modifier = |kind: &str, at: usize, count: usize| {
        let name = format!("{:?}", modifiers[at]);
        let number = [("Shift", 16), ("Control", 17), ("Alt", 18), ("Meta", 91)]
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, number)| *number);
        json!({ "type": kind, "key": name, "code": format!("{name}Left"), "windowsVirtualKeyCode": number, "modifiers": bits(&modifiers[..count]) })
    };
    let presses = (0..modifiers.len()).map(|at| modifier("rawKeyDown", at, at + 1));
    let releases = (0..modifiers.len()).rev().map(|at| modifier("keyUp", at, at));
    presses.chain([down, event("keyUp")]).chain(releases).map(|params| (KEY, params)).collect()
}
