//! The evidence of a run, and the bounds on it: journals, secrets, policy and reports.
//!
//! This crate is internal: depend on `uiproof` instead. A [`Recording`] is the engine's recorder and a [`Guard`]
//! its gate. A [`Journal`] reads back what a recording wrote.

mod approval;
mod archive;
mod audit;
mod config;
mod credentials;
mod decode;
mod encoder;
mod files;
mod format;
mod guard;
mod history;
mod latest;
mod paint;
mod plain;
mod policy;
#[cfg(feature = "postgres")]
pub mod postgres;
mod prune;
mod reader;
mod recording;
mod report;
mod secrets;
mod stamp;
mod store;
mod video;
mod writer;

pub use approval::Question;
pub use audit::Audit;
pub use config::{Config, Level};
pub use format::{Artifact, Effect, EndRecord, Header, JOURNAL, Resolved, Screenshot, Since, StepRecord, VERSION};
pub use guard::Guard;
pub use history::{ContractHistory, Decision, History, note_decision, person};
pub use policy::Policy;
pub use reader::{Journal, find_journals};
pub use recording::redact;
pub use recording::{Recording, Run, unstarted};
pub use report::{Counts, Report, latest_journals, report_batch, report_folder};
pub use secrets::{REDACTED, Secrets};
pub use store::{DATABASE_URL, current_batch, folder};
