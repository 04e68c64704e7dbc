//! Journals, redaction, reports and the policy.
//!
//! This crate is internal: depend on `uiproof` instead. The engine hands each step to a [`Recording`], and asks a
//! [`PolicyEnforcer`] before each command. A [`Journal`] reads back what a recording wrote.

mod approval;
mod attribution;
mod clock;
mod config;
mod credentials;
mod enforcer;
mod escapes;
mod files;
mod format;
mod history;
mod labels;
mod latest;
mod paint;
mod policy;
mod prune;
mod reader;
mod recording;
mod redacting_writer;
mod redaction;
mod report;
mod run;
mod screenshots;
mod shared;
mod statistics;
mod step_screens;
mod store;
#[cfg(feature = "postgres")]
pub mod team;
mod text_files;
mod tree_update;
mod tree_writer;
mod verify;
mod video;
mod writer;

pub use approval::Question;
pub use config::{Config, DATABASE_URL, Level};
pub use enforcer::PolicyEnforcer;
pub use format::{AfterInput, Artifact, Effect, EndRecord, Header, JOURNAL, Resolved, Screenshot, Since, StepRecord};
pub use history::{Decision, note_decision, person};
pub use labels::draw_labels;
pub use policy::Policy;
pub use reader::{Journal, find_journals};
pub use recording::{Recording, redact, unstarted};
pub use redaction::{REDACTED, Secrets};
pub use report::{Counts, Expected, Report, journals_at_commit, latest_journals, report_batch, report_folder};
pub use run::Run;
pub use statistics::{ContractHistory, History};
pub use store::{current_batch, folder};
pub use verify::Audit;
