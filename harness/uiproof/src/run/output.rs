//! Redacts what a contract's body prints and, under our own runner, captures it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use uiproof_core::locked;

/// What one contract has printed.
pub(super) type Printed = Arc<Mutex<String>>;

thread_local! {
    static CAPTURED: RefCell<Option<Printed>> = const { RefCell::new(None) };
}

/// Captures what this thread prints in `printed`.
pub(super) fn capture_in(printed: Option<Printed>) {
    CAPTURED.set(printed);
}

/// Redacts what a printing macro was given, and captures it. If nothing captures, the text is returned for printing.
pub fn capture_output(text: String, how: &str) -> Option<String> {
    let text = uiproof_host::redact(&text);
    let Some(printed) = CAPTURED.with_borrow(Clone::clone) else { return Some(text) };
    let mut printed = locked(&printed);
    printed.push_str(&text);
    printed.extend(how.ends_with("ln").then_some('\n'));
    None
}
