//! The Android and iOS adapters. This crate is internal: depend on `uiproof` instead.
//!
//! Each platform implements two traits. A [`Backend`] finds and leases phones. A `Driver` reads one phone's screen,
//! and delivers touches and keys. The rest is shared: `adapter` turns a driver into the engine's `Adapter`, `screen`
//! turns a dump into a tree, and `appium` is the driver for phones behind a remote Appium server.
#![cfg_attr(
    not(all(feature = "android", feature = "ios")),
    allow(dead_code, reason = "some of it serves one platform")
)]

mod adapter;
mod aim;
#[cfg(feature = "android")]
pub mod android;
mod appium;
mod cover;
mod device;
mod driver;
mod fingers;
mod ids;
#[cfg(feature = "ios")]
pub mod ios;
mod labels;
mod lease;
mod lists;
mod paint;
mod screen;
mod slider;
mod webdriver;
pub mod xml;

pub use device::{Backend, Device, Source};
