//! The one deadline that is passed through every operation.

use std::time::{Duration, Instant};

/// The moment by which an operation must have returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Instant);

impl Deadline {
    /// A deadline `time` from now. Times past a year count as a year.
    pub fn after(time: Duration) -> Self {
        Self(Instant::now() + time.min(Duration::from_secs(365 * 24 * 3600)))
    }

    /// The time left, or zero.
    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    /// Whether the moment has come.
    pub fn passed(self) -> bool {
        self.left().is_zero()
    }

    /// This deadline, or `time` from now if that is sooner.
    pub fn capped(self, time: Duration) -> Self {
        self.min(Self::after(time))
    }
}

/// A time as people write it: `5s`, `1.5s`, `250ms`.
pub fn show_duration(time: Duration) -> String {
    match time.as_millis() {
        ms if ms < 1000 => format!("{ms}ms"),
        ms => format!("{}s", (ms / 100) as f64 / 10.0),
    }
}

/// A time to the millisecond, as [`parse_duration`] reads it back.
pub fn exact_duration(time: Duration) -> String {
    match time.as_millis() {
        millis if millis % 1000 == 0 => format!("{}s", millis / 1000),
        millis => format!("{millis}ms"),
    }
}

/// Reads `250ms`, `1.5s`, `2m`, `1h 30m` or `14d`, in any letter case, up to 3650 days.
pub fn parse_duration(text: &str) -> crate::Result<Duration> {
    humantime::parse_duration(&text.to_ascii_lowercase()).ok().filter(|time| time.as_secs() <= 3650 * 86400).ok_or_else(
        || {
            crate::Error::new(crate::Code::InvalidArgs, format!("{} is not a time", crate::text::quote(text)))
                .hint("write a number and a unit, such as 250ms, 30s or 2m, up to 3650d")
        },
    )
}

/// As [`parse_duration`], and a bare whole number is milliseconds, as in agent-device's scripts.
pub fn parse_duration_or_millis(text: &str) -> crate::Result<Duration> {
    match text.parse::<u64>() {
        Ok(millis) => parse_duration(&format!("{millis}ms")).map(|_| Duration::from_millis(millis)),
        Err(_) => parse_duration(text),
    }
}
