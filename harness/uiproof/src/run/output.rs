//! Redacts what a contract's body prints and, under our own runner, captures it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

/// What one contract has printed.
pub(super) type Printed = Arc<Mutex<String>>;

thread_local! {
    static KEPT: RefCell<Option<Printed>> = const { RefCell::new(None) };
}

/// Keeps this thread's printing in `printed`.
pub(super) fn keep_in(printed: Option<Printed>) {
    KEPT.set(printed);
}

/// Takes what `print!` and its kin were given. The text comes back if it is to be printed as usual.
pub fn keep_output(text: String, how: &str) -> Option<String> {
    let text = uiproof_host::redact(&text);
    let Some(printed) = KEPT.with_borrow(Clone::clone) else { return Some(text) };
    let mut printed = printed.lock().unwrap_or_else(PoisonError::into_inner);
    printed.push_str(&text);
    printed.extend(how.ends_with("ln").then_some('\n'));
    None
}
