//! The real pointer and keyboard, through the XTEST extension.

use std::collections::HashMap;
use std::time::Duration;

use uiproof_core::{Button, Chord, Deadline, Direction, Error, Key, Modifier, Point, Result};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, KeyButMask,
    MOTION_NOTIFY_EVENT, Window,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::display::{Display, lost};

/// How long to wait for an app to process a click or a key. It is no error if the app takes longer.
const INPUT_TIMEOUT: Duration = Duration::from_secs(2);

/// The X server, with what was changed in its keyboard.
pub(super) struct Input {
    pub display: Display,
    /// Unused keys that were given a symbol, and must be reset.
    remapped: Vec<u8>,
}

/// The keyboard's layout.
struct Keys {
    /// The key for each symbol, and whether it needs Shift.
    symbols: HashMap<u32, (u8, bool)>,
    spare: Vec<u8>,
}

fn modifier_symbol(modifier: Modifier) -> u32 {
    match modifier {
        Modifier::Shift => 0xffe1,
        Modifier::Control => 0xffe3,
        Modifier::Alt => 0xffe9,
        Modifier::Meta => 0xffeb,
    }
}

fn char_symbol(c: char) -> u32 {
    match c {
        '\n' | '\r' => 0xff0d,
        '\t' => 0xff09,
        ' '..='~' | '\u{a0}'..='\u{ff}' => c.into(),
        _ => 0x0100_0000 + u32::from(c),
    }
}

fn key_symbol(key: &Key) -> Option<u32> {
    Some(match key {
        Key::Char(c) => char_symbol(*c),
        Key::Named("Backspace") => 0xff08,
        Key::Named("Tab") => 0xff09,
        Key::Named("Enter") => 0xff0d,
        Key::Named("Escape") => 0xff1b,
        Key::Named("Home") => 0xff50,
        Key::Named("ArrowLeft") => 0xff51,
        Key::Named("ArrowUp") => 0xff52,
        Key::Named("ArrowRight") => 0xff53,
        Key::Named("ArrowDown") => 0xff54,
        Key::Named("PageUp") => 0xff55,
        Key::Named("PageDown") => 0xff56,
        Key::Named("End") => 0xff57,
        Key::Named("Insert") => 0xff63,
        Key::Named("ContextMenu") => 0xff67,
        Key::Named("Delete") => 0xffff,
        Key::Named(name) => 0xffbd + name.strip_prefix('F')?.parse::<u32>().ok()?,
    })
}

impl Input {
    pub fn new(display: Display) -> Input {
        Input { display, remapped: Vec::new() }
    }

    fn fake(&self, kind: u8, detail: u8, at: Point) -> Result<()> {
        let Display { connection, root, .. } = &self.display;
        connection.xtest_fake_input(kind, detail, 0, *root, at.x as i16, at.y as i16, 0).map(drop).map_err(lost)
    }

    /// Waits for the server, and then for the app that owns `window`, to process what was sent.
    pub fn flush(&mut self, window: Option<Window>, deadline: Deadline) -> Result<()> {
        self.display.connection.sync().map_err(lost)?;
        window.map_or(Ok(()), |window| self.display.ping(window, deadline.capped(INPUT_TIMEOUT)).map(drop))
    }

    pub fn move_to(&self, point: Point) -> Result<()> {
        self.fake(MOTION_NOTIFY_EVENT, 0, point)
    }

    pub fn button(&self, button: Button, down: bool) -> Result<()> {
        let number = match button {
            Button::Left => 1,
            Button::Middle => 2,
            Button::Right => 3,
        };
        self.fake(if down { BUTTON_PRESS_EVENT } else { BUTTON_RELEASE_EVENT }, number, Point::default())
    }

    pub fn click(&self, button: Button, count: u8, modifiers: &[Modifier]) -> Result<()> {
        let click = || (0..count).try_for_each(|_| self.button(button, true).and_then(|()| self.button(button, false)));
        if modifiers.is_empty() { click() } else { self.holding(&self.keys()?, modifiers, click) }
    }

    pub fn wheel(&self, direction: Direction, notches: u32) -> Result<()> {
        let number = match direction {
            Direction::Up => 4,
            Direction::Down => 5,
            Direction::Left => 6,
            Direction::Right => 7,
        };
        let mut turns = (0..notches).flat_map(|_| [BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT]);
        turns.try_for_each(|kind| self.fake(kind, number, Point::default()))
    }

    fn keys(&self) -> Result<Keys> {
        let x = &self.display.connection;
        let (first, last) = (x.setup().min_keycode, x.setup().max_keycode);
        let map = x.get_keyboard_mapping(first, last - first + 1).map_err(lost)?.reply().map_err(lost)?;
        let mut keys = Keys { symbols: HashMap::new(), spare: Vec::new() };
        let rows = || (first..=last).zip(map.keysyms.chunks(usize::from(map.keysyms_per_keycode).max(1)));
        for level in 0..2 {
            for (key, symbol) in rows().filter_map(|(key, row)| Some((key, *row.get(level)?))) {
                keys.symbols.entry(symbol).or_insert((key, level == 1));
            }
        }
        // Toolkits take the lowest key code for no key at all.
        let is_spare = |(key, row): &(u8, &[u32])| {
            *key > first && (self.remapped.contains(key) || row.iter().all(|symbol| *symbol == 0))
        };
        keys.spare = rows().filter(is_spare).map(|(key, _)| key).collect();
        Ok(keys)
    }

    fn holding(&self, keys: &Keys, modifiers: &[Modifier], then: impl FnOnce() -> Result<()>) -> Result<()> {
        let key = |held: &Modifier| {
            let key = keys.symbols.get(&modifier_symbol(*held)).map(|(key, _)| *key);
            key.ok_or_else(|| Error::unsupported(format!("the {held:?} key, which its keyboard lacks")))
        };
        let held: Vec<u8> = modifiers.iter().map(key).collect::<Result<_>>()?;
        held.iter().try_for_each(|key| self.fake(KEY_PRESS_EVENT, *key, Point::default()))?;
        let done = then();
        held.iter().rev().try_for_each(|key| self.fake(KEY_RELEASE_EVENT, *key, Point::default()))?;
        done
    }

    pub fn press(&mut self, chord: &Chord, window: Option<Window>, deadline: Deadline) -> Result<()> {
        let symbol = key_symbol(&chord.key).ok_or_else(|| Error::unsupported(format!("the key {chord}")))?;
        self.type_symbols(&[symbol], &chord.modifiers, window, deadline)
    }

    pub fn write(&mut self, text: &str, window: Option<Window>, deadline: Deadline) -> Result<()> {
        let symbols: Vec<u32> = text.replace("\r\n", "\n").chars().map(char_symbol).collect();
        self.type_symbols(&symbols, &[], window, deadline)
    }

    /// Presses a key for each symbol. A symbol that no key has is mapped to an unused key. An app looks up the mapping
    /// when it processes the event, so a key is remapped only after the app has caught up.
    fn type_symbols(
        &mut self,
        mut symbols: &[u32],
        held: &[Modifier],
        window: Option<Window>,
        deadline: Deadline,
    ) -> Result<()> {
        const MAX_AT_ONCE: usize = 200;
        let state = self.display.connection.query_pointer(self.display.root).map_err(lost)?.reply().map_err(lost)?;
        // Bits 13 and 14 hold the keyboard's layout group.
        if state.mask.contains(KeyButMask::LOCK) || u16::from(state.mask) >> 13 != 0 {
            return Err(
                Error::unsupported("typing with Caps Lock or a second keyboard layout on").hint("turn that off")
            );
        }
        while !symbols.is_empty() {
            let mut keys = self.keys()?;
            let mut strokes = Vec::new();
            for symbol in symbols.iter().take(MAX_AT_ONCE) {
                if !keys.symbols.contains_key(symbol) {
                    let Some(key) = keys.spare.pop() else { break };
                    self.remap(key, *symbol)?;
                    keys.symbols.retain(|_, (other, _)| *other != key);
                    keys.symbols.insert(*symbol, (key, false));
                }
                let stroke = keys.symbols[symbol];
                keys.spare.retain(|key| *key != stroke.0);
                strokes.push(stroke);
            }
            if strokes.is_empty() {
                return Err(Error::unsupported("typing a character that its keyboard lacks, as no key is spare"));
            }
            if strokes.iter().any(|(key, _)| self.remapped.contains(key)) {
                self.flush(window, deadline)?;
            }
            for (key, shifted) in &strokes {
                let shift = (*shifted && !held.contains(&Modifier::Shift)).then_some(Modifier::Shift);
                let modifiers: Vec<Modifier> = held.iter().copied().chain(shift).collect();
                let mut events = [KEY_PRESS_EVENT, KEY_RELEASE_EVENT].into_iter();
                self.holding(&keys, &modifiers, || {
                    events.try_for_each(|kind| self.fake(kind, *key, Point::default()))
                })?;
            }
            symbols = &symbols[strokes.len()..];
            self.flush(window, deadline)?;
            if deadline.passed() && !symbols.is_empty() {
                let message = format!("{} characters were still to be typed at the deadline", symbols.len());
                return Err(
                    Error::new(uiproof_core::Code::DeliveryUnknown, message).hint("enter less text, or paste it")
                );
            }
        }
        Ok(())
    }

    fn remap(&mut self, key: u8, symbol: u32) -> Result<()> {
        if !self.remapped.contains(&key) {
            self.remapped.push(key);
        }
        self.display.connection.change_keyboard_mapping(1, key, 2, &[symbol, symbol]).map(drop).map_err(lost)
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        // If the server has gone, so has its keyboard.
        for key in std::mem::take(&mut self.remapped) {
            self.remap(key, 0).ok();
        }
        self.display.round_trip().ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_named_key_has_its_own_symbol() {
        let symbols: std::collections::HashSet<u32> =
            uiproof_core::NAMED_KEYS.iter().map(|name| key_symbol(&Key::Named(name)).unwrap()).collect();
        assert_eq!(symbols.len(), uiproof_core::NAMED_KEYS.len());
    }
}
