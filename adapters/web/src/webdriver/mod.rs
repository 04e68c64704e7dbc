//! Browsers behind a W3C WebDriver server: WebKit, Safari, Tauri apps, and remote grids.

mod display;
mod driver;
mod embedding;
mod grid_files;
mod injecting_proxy;
mod local;
mod operations;
mod remote;
mod session;
mod traffic;

pub(crate) use local::{open_safari, open_tauri, open_webkit};
pub(crate) use remote::open_remote;
