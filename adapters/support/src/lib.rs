//! What the adapters share: child processes, locks, temporary folders and a WebDriver client.
//! This crate is internal: depend on `uiproof` instead.
//!
//! What is started or made here goes away with its owner, even when the owner is killed.

mod guardian;
mod lock;
mod process;
mod program;
mod scratch;
pub mod webdriver;

pub use lock::{Lock, file_name, runtime_folder};
pub use process::{Lines, Process, run};
pub use program::{find_program, free_port};
pub use scratch::Scratch;
