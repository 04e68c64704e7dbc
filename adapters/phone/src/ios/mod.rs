//! iOS, through Xcode's tools and WebDriverAgent.
//!
//! `simctl` and `devicectl` install and start apps. WebDriverAgent reads the screen and delivers input.

mod backend;
mod config;
mod session;
mod simulator;
mod tree;
mod wda;
mod xcrun;

pub use backend::{Wda, Xcode};
pub use config::App;
pub use tree::parse_dump;
pub use xcrun::parse_simulators;

/// A leased iOS simulator or device.
pub type Device = crate::Device<Xcode>;
