//! Touches, text and keys through the device's `input` command.

use uiproof_core::{Chord, Code, Deadline, Error, Key, Modifier, Point, Result};

use super::adb::Shell;
use crate::driver::{TextEntry, Touch, refuse_untypable};

pub(crate) const HOME: u32 = 3;
pub(crate) const BACK: u32 = 4;
const BACKSPACE: u32 = 67;
const DELETE: u32 = 112;

/// Longer bursts lose characters in apps that rewrite a field on each change.
const MAX_CHARS_PER_CALL: usize = 8;

pub(crate) const NEEDS_SERVER: &str = "set `uiautomator2 = true` for this app";

fn input(shell: &Shell, words: &[String], deadline: Deadline) -> Result<()> {
    let words: Vec<&str> = ["input"].into_iter().chain(words.iter().map(String::as_str)).collect();
    let output = shell.execute(&words, deadline)?;
    let printed = output.text();
    // Older versions print a failure, and still exit with 0.
    if output.status == 0 && !["Exception", "Error", "Unknown command"].iter().any(|sign| printed.contains(sign)) {
        return Ok(());
    }
    if printed.contains("INJECT_EVENTS") {
        return Err(Error::new(Code::DeviceUnavailable, "the device does not let adb send input")
            .hint("turn on `USB debugging (Security settings)` in the developer options"));
    }
    let cause = if words[1] == "text" { format!("exit status {}", output.status) } else { output.summary() };
    Err(Error::new(Code::DeliveryUnknown, format!("`input {}` failed: {cause}", words[1]))
        .hint("look at the screen before sending it again"))
}

pub(crate) fn touch(shell: &Shell, touch: Touch, deadline: Deadline) -> Result<()> {
    let (verb, points, millis) = match touch {
        Touch::Tap { at, count: 1 } => ("tap", vec![at], None),
        // Each tap is a process of its own, so a second one may come too late to count as a double tap.
        Touch::Tap { .. } => return Err(Error::unsupported("double taps over adb").hint(NEEDS_SERVER)),
        Touch::Hold { at, time } => ("swipe", vec![at, at], Some(time.as_millis())),
        Touch::Swipe { from, to, time } => ("swipe", vec![from, to], Some(time.as_millis())),
        // The time includes the long press that starts the drag.
        Touch::Drag { from, to } => ("draganddrop", vec![from, to], Some(2000)),
    };
    let numbers = points.iter().flat_map(|Point { x, y }| [x.floor().to_string(), y.floor().to_string()]);
    let words: Vec<String> =
        [verb.to_owned()].into_iter().chain(numbers).chain(millis.map(|ms| ms.to_string())).collect();
    input(shell, &words, deadline)
}

/// The virtual key map has printable ASCII and Enter. It has Tab too, which would send the rest to another field.
pub(crate) fn check_text(text: &str) -> Result<()> {
    let hint = format!("adb types printable ASCII and line breaks; for other letters, {NEEDS_SERVER}");
    refuse_untypable(text, |c| matches!(c, ' '..='~' | '\n'), &hint)
}

pub(crate) fn enter(shell: &Shell, entry: TextEntry<'_>, deadline: Deadline) -> Result<()> {
    // The caret may be anywhere, so as many characters are deleted on each side as the field holds.
    let held = if entry.replace { entry.current().chars().count() } else { 0 };
    let deletions: Vec<u32> = [BACKSPACE, DELETE].into_iter().flat_map(|key| std::iter::repeat_n(key, held)).collect();
    let clearing = deletions.chunks(200).map(|keys| with_keys("keyevent", keys));
    let typing = pieces(entry.text).into_iter().map(|piece| vec!["text".to_owned(), piece]);
    for (done, words) in clearing.chain(typing).enumerate() {
        input(shell, &words, deadline).map_err(|error| if done > 0 { error.delivered() } else { error })?;
    }
    Ok(())
}

/// `input text` turns `%s` into a space and has no escape for it, so the two go in different calls.
fn pieces(text: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for c in text.chars() {
        match pieces.last_mut().filter(|last| last.len() < MAX_CHARS_PER_CALL && !(c == 's' && last.ends_with('%'))) {
            Some(last) => last.push(c),
            None => pieces.push(c.into()),
        }
    }
    pieces
}

fn with_keys(verb: &str, codes: &[u32]) -> Vec<String> {
    [verb.to_owned()].into_iter().chain(codes.iter().map(u32::to_string)).collect()
}

/// Presses one key, or with more codes holds the first ones while pressing the last.
pub(crate) fn press(shell: &Shell, codes: &[u32], deadline: Deadline) -> Result<()> {
    input(shell, &with_keys(if codes.len() == 1 { "keyevent" } else { "keycombination" }, codes), deadline)
}

/// A chord in the terms of `KeyEvent`.
pub(crate) struct KeyPress {
    /// The codes of the held keys, then that of the pressed one.
    pub codes: Vec<u32>,
    /// The held keys as flags.
    pub meta: u32,
}

impl KeyPress {
    pub fn of(chord: &Chord) -> Result<Self> {
        let code = key_code(&chord.key)
            .ok_or_else(|| Error::unsupported(format!("the key {chord}")).hint("type it as text"))?;
        let capital = matches!(chord.key, Key::Char(c) if c.is_ascii_uppercase());
        let held = chord.modifiers.iter().chain(capital.then_some(&Modifier::Shift)).map(|held| match held {
            Modifier::Control => (113, 0x3000),
            Modifier::Alt => (57, 0x12),
            Modifier::Shift => (59, 0x41),
            Modifier::Meta => (117, 0x30000),
        });
        let meta = held.clone().fold(0, |all, (_, flags)| all | flags);
        Ok(KeyPress { codes: held.map(|(code, _)| code).chain([code]).collect(), meta })
    }

    /// The form that the UiAutomator2 server and Appium take.
    pub fn body(&self) -> serde_json::Value {
        serde_json::json!({"keycode": self.codes.last(), "metastate": self.meta})
    }
}

fn key_code(key: &Key) -> Option<u32> {
    Some(match *key {
        Key::Char(c @ '0'..='9') => 7 + c as u32 - '0' as u32,
        Key::Char(c) if c.is_ascii_alphabetic() => 29 + c.to_ascii_lowercase() as u32 - 'a' as u32,
        Key::Char(',') => 55,
        Key::Char('.') => 56,
        Key::Char(' ') => 62,
        Key::Char(c) => 68 + "`-=[]\\;'/@".find(c)? as u32,
        Key::Named("ArrowUp") => 19,
        Key::Named("ArrowDown") => 20,
        Key::Named("ArrowLeft") => 21,
        Key::Named("ArrowRight") => 22,
        Key::Named("Tab") => 61,
        Key::Named("Enter") => 66,
        Key::Named("Backspace") => BACKSPACE,
        Key::Named("ContextMenu") => 82,
        Key::Named("PageUp") => 92,
        Key::Named("PageDown") => 93,
        Key::Named("Escape") => 111,
        Key::Named("Delete") => DELETE,
        Key::Named("Home") => 122,
        Key::Named("End") => 123,
        Key::Named("Insert") => 124,
        Key::Named(function) => 130 + function.strip_prefix('F')?.parse::<u32>().ok()?,
    })
}
