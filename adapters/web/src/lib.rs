//! The adapter for browsers. This crate is internal: depend on `uiproof` instead.
//!
//! Two scripts run in every document: `js/hooks` in the page's world and the page script in an isolated one.
//! `page` turns what they report into trees and deliveries, and a `driver` carries calls to one kind of browser.

mod actions;
mod adapter;
mod app;
mod bidi;
mod chromium;
mod connection;
mod device;
mod drag;
mod driver;
mod environment;
mod firefox;
mod gesture;
mod keyboard;
mod legibility;
mod mirror;
mod network;
mod observe;
mod opening;
mod operate;
mod page;
mod paint;
mod pending;
mod program;
mod requests;
mod script;
mod signals;
mod state;
mod stubs;
mod timers;
mod upload;
#[cfg(feature = "webdriver")]
mod webdriver;

pub use app::{App, BasicAuth, Position, Text};
pub use device::Device;
