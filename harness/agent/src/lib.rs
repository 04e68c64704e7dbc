//! What every door for agents shares: named sessions, refs, compact views and one envelope.
//!
//! This crate is internal: use the `uiproof` command or the C library instead.

mod envelope;
mod files;
mod frames;
mod reach;
mod reads;
mod session;
mod sessions;

pub use envelope::{Artifact, Envelope, Failure, MAX_BYTES_IN_A_REQUEST, Request, State};
pub use files::{save, save_new};
pub use reach::Reach;
pub use sessions::Sessions;
pub use uiproof_core::view;
