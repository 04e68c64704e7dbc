//! Reads `uiproof.toml`, starts the app under test, leases a device, and wires them into an engine.
//!
//! This crate is internal: depend on `uiproof` instead. The library and the command line both start here.

mod choice;
mod config;
mod debugging;
mod files;
mod host;
mod message;
mod mismatch;
mod pause;
mod plan;
mod platforms;
mod run_folder;
mod server;
mod settings;
mod wiring;

pub use config::Config;
pub use debugging::{env_flag, time_allowed};
pub use host::{Host, Opened};
pub use message::{describe_outcome, sampling_note, short_path};
pub use mismatch::wants_colour;
pub use pause::Paused;
pub use plan::Plan;
pub use platforms::{Device, devices, doctor};
pub use settings::{Timeouts, Vet};
pub use uiproof_evidence::{REDACTED, redact};
pub use wiring::{evidence_root, unstarted, write_report};
