//! Windows (UI Automation) and macOS (AX), through xa11y, with pictures of windows from xcap. There is only the user's own desktop.
//!
//! This is type-checked for both systems, and has not been run on either. Only `translate` and `listing` have tests.

mod device;
mod input;
mod listing;
mod paint;
#[cfg(windows)]
mod passwords;
mod session;
mod system;
mod translate;
mod tree;

pub use device::Device;
