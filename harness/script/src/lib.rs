//! Scripts and Maestro flows: reading, replaying and vetting them, and writing them, or a session, as a contract.
//!
//! This crate is internal: depend on `uiproof` instead. Both kinds of file become one list of steps, which the
//! engine runs; nothing here matches, waits or judges.

mod ad;
mod export;
mod files;
mod identity;
#[cfg(feature = "maestro")]
mod maestro;
mod plan;
mod replay;
mod script;
mod variables;
mod vet;

pub use ad::parse_platform;
pub use export::{Format, Transcript, convert};
pub use files::find_scripts;
pub use replay::{Replayed, replay};
pub use script::{Inputs, Problem, Script, uncalled_flows};
pub use variables::parse_variable;
pub use vet::{Finding, Vetting, vet};
