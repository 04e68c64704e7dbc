//! A team's shared evidence: a row for each step in Postgres, and each run's files in an S3 bucket.
//!
//! The journals stay the record. A run is kept from pruning until both have it, so an outage loses nothing.

#[cfg(feature = "s3")]
mod bucket;
mod connection;
mod database;
#[cfg(feature = "s3")]
mod download;
mod rows;
#[cfg(feature = "s3")]
mod upload;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use uiproof_core::Result;

pub use self::database::Database;
#[cfg(feature = "s3")]
pub use self::download::report;
use self::rows::Parcel;
#[cfg(feature = "s3")]
use self::upload::upload;
use crate::format::JOURNAL;
use crate::reader::Journal;
use crate::statistics::History;
use crate::{clock, store};

/// The variables that name the bucket. Either one says that files are to be uploaded.
const ENDPOINT: &str = "UIPROOF_S3_ENDPOINT";
const BUCKET: &str = "UIPROOF_S3_BUCKET";

/// What a push has added.
#[derive(Clone, Copy, Debug)]
pub struct Pushed {
    /// How many rows.
    pub rows: u64,
    /// How many objects, if there is a bucket.
    pub objects: Option<usize>,
}

/// An environment variable, unless it is blank, as a CI secret that was never set is.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim_start_matches('\u{feff}').trim().to_owned()).filter(|value| !value.is_empty())
}

/// Adds the rows that the table lacks, and the files that the bucket lacks. Each is tried even if the other is down.
pub fn push(database: &Database, runs: &[Journal]) -> Result<Pushed> {
    let parcels: Vec<Parcel<'_>> = runs.iter().map(Parcel::of).collect::<Result<_>>()?;
    // The files go first, so that whoever sees a new row can fetch them.
    let objects = variable(ENDPOINT).or(variable(BUCKET)).map(|_| upload(&parcels)).transpose();
    let pushed = Pushed { rows: database.insert(&parcels)?, objects: objects? };
    parcels.iter().filter(|parcel| parcel.summary.is_some()).for_each(|parcel| store::mark_pushed(&parcel.run.folder));
    Ok(pushed)
}

#[cfg(not(feature = "s3"))]
fn upload(_: &[Parcel<'_>]) -> Result<usize> {
    Err(uiproof_core::Error::new(uiproof_core::Code::Unsupported, "this build cannot upload files to the bucket")
        .hint("nothing is lost: run `uiproof journal push`, or turn on the `s3` feature of uiproof"))
}

/// Pushes a run that has just ended, if a database is named. After one failure, this process stops trying.
pub(crate) fn push_ended(folder: &Path) -> Result<()> {
    static IS_DOWN: AtomicBool = AtomicBool::new(false);
    if IS_DOWN.load(Ordering::Relaxed) || !folder.join(store::UNPUSHED).exists() {
        return Ok(());
    }
    let pushed = push(&Database::from_environment()?, &[Journal::read(&folder.join(JOURNAL))?]);
    pushed.map(drop).inspect_err(|_| IS_DOWN.store(true, Ordering::Relaxed))
}

/// How each contract fared on all machines, back to `period` ago. It needs no bucket.
pub fn history(database: &Database, period: Duration) -> Result<History> {
    let since = clock::ago(period);
    let notes = database.runs(&since, None)?.iter().map(rows::PushedRun::note).collect();
    Ok(History { has_decisions: false, ..History::of(notes, since) })
}
