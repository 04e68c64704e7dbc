//! What the adapters share: child processes, locks, temporary folders, HTTP, WebSockets, a WebDriver client,
//! and what the pixels of a native app tell about words.
//! This crate is internal: depend on `uiproof` instead.
//!
//! What is started or made here goes away with its owner, even when the owner is killed.

pub mod http;
mod lock;
mod pid_file;
pub mod pixels;
mod process;
mod program;
mod scratch;
mod shell;
#[cfg(feature = "tls")]
mod tls;
#[cfg(unix)]
mod unix;
pub mod webdriver;
#[cfg(feature = "websocket")]
pub mod websocket;
#[cfg(windows)]
mod windows;
pub mod words;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use lock::{Lock, file_name, runtime_folder};
pub use pid_file::PidFile;
pub use process::{Lines, Process, run};
pub use program::{find_program, free_port};
pub use scratch::{Scratch, TEMP_VARIABLE};
pub use shell::shell;
pub use system::{Detached, parent_and_name};
