//! The vocabulary of uiproof, and the traits between the engine and what surrounds it.
//!
//! This crate is internal: depend on `uiproof` instead. It does no I/O.

mod adapter;
pub mod address;
mod audit;
mod command;
mod condition;
pub mod credential;
mod deadline;
mod device;
mod diff;
mod error;
mod event;
mod geometry;
mod gesture;
pub mod grammar;
mod keys;
mod locator;
mod matching;
mod network;
mod outcome;
mod phone;
mod role;
mod scope;
mod sync;
#[cfg(test)]
mod tests;
pub mod text;
mod tree;
mod verb;
pub mod view;
mod visual;
mod widget;
mod work;

pub use adapter::*;
pub use audit::*;
pub use command::*;
pub use condition::*;
pub use deadline::*;
pub use device::*;
pub use diff::*;
pub use error::*;
pub use event::*;
pub use geometry::*;
pub use gesture::*;
pub use keys::*;
pub use locator::*;
pub use network::*;
pub use outcome::*;
pub use phone::*;
pub use role::*;
pub use scope::*;
pub use secrecy::{ExposeSecret, SecretString};
pub use sync::*;
pub use text::Pattern;
pub use tree::*;
pub use visual::*;
pub use widget::*;
pub use work::*;
