//! The editing shortcuts of macOS.
//!
//! There the system, not the page, turns a key into an edit, and a key that DevTools sends does not pass through the
//! system. So its event must name the edit, as one of the browser's editor commands.

use uiproof_core::{Chord, Key, Modifier};

/// What moves the caret. With Shift, each extends the selection.
const MOVES: &[(Modifier, &str, &str)] = &[
    (Modifier::Meta, "ArrowLeft", "moveToLeftEndOfLine"),
    (Modifier::Meta, "ArrowRight", "moveToRightEndOfLine"),
    (Modifier::Meta, "ArrowUp", "moveToBeginningOfDocument"),
    (Modifier::Meta, "ArrowDown", "moveToEndOfDocument"),
    (Modifier::Alt, "ArrowLeft", "moveWordLeft"),
    (Modifier::Alt, "ArrowRight", "moveWordRight"),
    (Modifier::Alt, "ArrowUp", "moveParagraphBackward"),
    (Modifier::Alt, "ArrowDown", "moveParagraphForward"),
    (Modifier::Control, "a", "moveToBeginningOfParagraph"),
    (Modifier::Control, "e", "moveToEndOfParagraph"),
    (Modifier::Control, "b", "moveBackward"),
    (Modifier::Control, "f", "moveForward"),
    (Modifier::Control, "p", "moveUp"),
    (Modifier::Control, "n", "moveDown"),
];

/// The other edits: the modifier, the key, the command, and the command with Shift.
const EDITS: &[(Modifier, &str, &str, Option<&str>)] = &[
    (Modifier::Meta, "a", "selectAll", None),
    (Modifier::Meta, "c", "copy", None),
    (Modifier::Meta, "x", "cut", None),
    (Modifier::Meta, "v", "paste", Some("pasteAndMatchStyle")),
    (Modifier::Meta, "z", "undo", Some("redo")),
    (Modifier::Meta, "Backspace", "deleteToBeginningOfLine", Some("deleteToBeginningOfLine")),
    (Modifier::Alt, "Backspace", "deleteWordBackward", Some("deleteWordBackward")),
    (Modifier::Alt, "Delete", "deleteWordForward", Some("deleteWordForward")),
    (Modifier::Control, "h", "deleteBackward", None),
    (Modifier::Control, "d", "deleteForward", None),
    (Modifier::Control, "k", "deleteToEndOfParagraph", None),
    (Modifier::Control, "t", "transpose", None),
    (Modifier::Control, "y", "yank", None),
];

/// The editor command for a chord. Keys that are held with Shift alone, or with nothing, need none.
pub(super) fn editor_command(Chord { modifiers, key }: &Chord) -> Option<String> {
    let (key, is_capital) = match *key {
        Key::Named(name) => (name.to_owned(), false),
        Key::Char(c) => (c.to_ascii_lowercase().to_string(), c.is_ascii_uppercase()),
    };
    let with_shift = is_capital || modifiers.contains(&Modifier::Shift);
    let others: Vec<Modifier> = modifiers.iter().copied().filter(|held| *held != Modifier::Shift).collect();
    let fits = |modifier: &Modifier, name: &str| others == [*modifier] && name == key;
    if let Some((.., command)) = MOVES.iter().find(|(modifier, name, _)| fits(modifier, name)) {
        return Some(format!("{command}{}", if with_shift { "AndModifySelection" } else { "" }));
    }
    let (.., plain, shifted) = EDITS.iter().find(|(modifier, name, ..)| fits(modifier, name))?;
    if with_shift { shifted.map(str::to_owned) } else { Some((*plain).to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chord_names_its_edit() {
        for (chord, command) in [
            ("Meta+z", Some("undo")),
            ("Shift+Meta+z", Some("redo")),
            ("Meta+Shift+Z", Some("redo")),
            ("Meta+ArrowLeft", Some("moveToLeftEndOfLine")),
            ("Meta+Shift+ArrowDown", Some("moveToEndOfDocumentAndModifySelection")),
            ("Meta+Backspace", Some("deleteToBeginningOfLine")),
            ("Control+a", Some("moveToBeginningOfParagraph")),
            ("Meta+Shift+a", None),
            ("Meta+Alt+ArrowLeft", None),
            ("Meta+s", None),
            ("Shift+ArrowLeft", None),
            ("z", None),
        ] {
            assert_eq!(editor_command(&chord.parse().unwrap()).as_deref(), command, "{chord}");
        }
    }
}
