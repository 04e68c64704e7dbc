//! A small synchronous client for W3C WebDriver servers.
//!
//! It sends each request once, and a [`Fault`] says whether the server can have received it.

mod client;
mod fault;
mod session;

pub use client::Client;
pub use fault::{Fault, Reply};
pub use session::{Session, decode_base64, element_id};
