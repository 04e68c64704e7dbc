//! The adapter for desktop apps. This crate is internal: depend on `uiproof` instead.
//!
//! Linux is driven through AT-SPI and X11. Windows (UI Automation) and macOS (AX) go through xa11y.

mod app;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(test, target_os = "linux"))]
#[path = "native/listing.rs"]
mod listing;
#[cfg(not(target_os = "linux"))]
mod native;
mod process;
#[cfg(all(test, target_os = "linux"))]
#[path = "native/translate.rs"]
mod translate;

pub use app::{App, RunningApp};
#[cfg(target_os = "linux")]
pub use linux::{Device, PrivateDesktop};
#[cfg(not(target_os = "linux"))]
pub use native::Device;

/// The most elements that one snapshot reads. What lies beyond is marked as unread.
const MAX_NODES: usize = 20_000;
/// The deepest nesting that one snapshot reads.
const MAX_DEPTH: u32 = 200;
/// The lock that keeps two runs from sharing the user's pointer and keyboard.
const INPUT_LOCK: &str = "desktop input";
