//! The driver for Chromium and the browsers built on it, over the DevTools protocol.
//!
//! `events` keeps each `context` up to date, `session` sends commands about one, and `driver` puts that behind the trait.

mod attach;
mod blocking_proxy;
mod context;
mod driver;
mod events;
mod input;
mod interception;
mod launch;
mod mac_keys;
mod older;
mod open;
mod operations;
mod session;

pub(crate) use attach::{ATTACH, attach, open_shell};
pub(crate) use launch::find_programs;
pub(crate) use open::open;
