//! The desktop and phone adapters, and what must be the same on every platform.

mod accessible;
mod conformance;
mod desktop;
#[cfg(target_os = "linux")]
mod everywhere;
#[cfg(unix)]
mod phone;
