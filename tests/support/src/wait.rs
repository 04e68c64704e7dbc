//! Waiting for a condition.

use std::time::Duration;

use uiproof_core::Deadline;

/// A deadline this many seconds from now.
pub fn secs(seconds: u64) -> Deadline {
    Deadline::after(Duration::from_secs(seconds))
}

/// Whether `holds` comes true by the deadline.
pub fn comes_true(deadline: Deadline, mut holds: impl FnMut() -> bool) -> bool {
    while !holds() {
        if deadline.passed() {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Panics unless `holds` comes true, within a time that is long enough for a busy machine.
#[track_caller]
pub fn wait_until(what: &str, holds: impl FnMut() -> bool) {
    assert!(comes_true(secs(120), holds), "timed out waiting until {what}");
}
