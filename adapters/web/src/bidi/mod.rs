//! The driver for any browser that speaks WebDriver BiDi: Firefox, and remote browsers that offer it.
//!
//! `events` keeps the session's state up to date, `session` sends commands, and `driver` puts that behind the trait.

mod driver;
mod events;
mod interception;
mod operations;
mod session;

pub(crate) use session::{Connection, Files, Session};
