//! Android, through the adb server's socket protocol.
//!
//! The screen is read with `uiautomator dump` or, when configured, with Appium's UiAutomator2 server.

mod adb;
mod apps;
mod backend;
mod config;
mod display;
mod input;
mod logcat;
mod media;
mod session;
mod settings;
pub(crate) mod tree;
mod uiautomator2;
mod video;

pub use adb::Adb;
pub use config::App;
pub use logcat::parse_log;
pub use tree::parse_dump;

/// A leased Android phone or emulator.
pub type Device = crate::Device<Adb>;
