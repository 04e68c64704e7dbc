//! Runs contracts, as tests of libtest or under our own runner.

mod body;
mod contract;
pub mod fixtures;
mod libtest;
mod output;
mod runner;
#[cfg(feature = "scripts")]
mod script;
pub mod setup;
mod sign_in;
mod summary;
mod trial;

pub use body::{Returned, body};
pub use contract::{Contract, Run};
pub use libtest::test;
pub use output::capture_output;
pub use runner::main;
pub use sign_in::{SignIn, path_of};
