//! The driver for Chromium and its kin, over the DevTools protocol.

mod attach;
mod blocking_proxy;
mod connection;
mod context;
mod events;
mod input;
mod launch;
mod operations;
mod session;

pub(crate) use attach::{ATTACH, attach, open_shell};
pub(crate) use connection::parse;
pub(crate) use launch::find_programs;
pub(crate) use session::open;
