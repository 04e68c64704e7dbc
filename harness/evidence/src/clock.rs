//! Timestamps: RFC 3339 in UTC at a fixed width, so that they sort as text.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) fn now() -> String {
    ago(Duration::ZERO)
}

/// The timestamp of `time` ago, but none before 1970.
pub(crate) fn ago(time: Duration) -> String {
    let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(time);
    humantime::format_rfc3339_millis(UNIX_EPOCH + since_1970).to_string()
}
