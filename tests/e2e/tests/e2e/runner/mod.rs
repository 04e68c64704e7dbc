//! The macros, the public interface and the runners, as their users meet them.

mod by_hand;
mod cost;
pub mod debugging;
mod fixtures;
mod messages;
mod modes;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod scratch_crate;
pub mod suite;
