//! Windows (UI Automation) and macOS (AX), through xa11y. There is only the user's own desktop.
//!
//! This is type-checked for both systems, and has not been run on either.

mod device;
mod input;
mod session;
mod system;
mod tree;

pub use device::Device;
