//! Pending work, as a page script reports it.

use serde::Deserialize;
use uiproof_core::text::printable;
use uiproof_core::{Work, WorkKind};

use crate::timers::duration;

/// As [`Work`], with times in milliseconds.
#[derive(Deserialize)]
pub(crate) struct Pending {
    what: String,
    kind: WorkKind,
    age: f64,
    since_load: Option<f64>,
    outlived: bool,
    #[serde(default)]
    key: String,
    #[serde(default)]
    idle: bool,
}

impl From<Pending> for Work {
    fn from(Pending { what, kind, age, since_load, outlived, key, idle }: Pending) -> Work {
        let (age, since_load) = (duration(age), since_load.map(duration));
        Work { what: printable(&what), kind, age, since_load, outlived, key, idle, ended: false }
    }
}
