//! Scripts and Maestro flows: reading, replaying and vetting them, and writing them, or a session, as a contract.
//!
//! This crate is internal: depend on `uiproof` instead. Both kinds of file become one list of steps, which the
//! engine runs; nothing here matches, waits or judges.

mod ad;
mod export;
mod files;
mod identity;
mod load;
mod locate;
#[cfg(feature = "maestro")]
mod maestro;
mod plan;
mod replay;
mod script;
mod variables;
mod vet;
mod volatile;

pub use export::{Format, Transcript, convert};
pub use files::find_scripts;
pub use load::uncalled_flows;
pub use replay::{Replayed, replay};
pub use script::{Inputs, Problem, Script, parse_platform};
pub use variables::parse_variable;
pub use vet::{Finding, Vetting, vet};
