//! What the adapters share: child processes, locks, temporary folders, HTTP, WebSockets and a WebDriver client.
//! This crate is internal: depend on `uiproof` instead.
//!
//! What is started or made here goes away with its owner, even when the owner is killed.

mod cleanup;
pub mod http;
mod lock;
mod process;
mod program;
mod scratch;
#[cfg(feature = "tls")]
mod tls;
pub mod webdriver;
#[cfg(feature = "websocket")]
pub mod websocket;

pub use lock::{Lock, file_name, runtime_folder};
pub use process::{Lines, Process, run};
pub use program::{find_program, free_port};
pub use scratch::Scratch;
