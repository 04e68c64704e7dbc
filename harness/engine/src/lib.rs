//! The engine: it runs one command at a time against an adapter, and knows no platform.
//!
//! Every rule that makes a verdict true is written here, once. This crate is internal: depend on `uiproof` instead.

mod act;
mod camera;
mod check;
mod engine;
mod history;
mod judge;
mod ledger;
mod observer;
mod pop_up;
mod read;
mod read_back;
mod resolve;
mod tree_pattern;

pub use engine::{Engine, Settings};
pub use ledger::Mark;
