//! Linux, through AT-SPI for the tree and X11 for windows, input and pictures.
//!
//! A snapshot is made by `walk` (roles, names and states), `layout` (bounds and visibility), `details` (text and values)
//! and `translate`. Input goes through `physical`, the real pointer and keys, or `actions`, the app's accessibility actions.

mod actions;
mod aim;
mod atspi;
mod bus;
mod clipboard;
mod connection;
mod desktop;
mod details;
mod device;
mod display;
mod input;
mod layout;
mod physical;
mod private;
mod roles;
mod session;
mod translate;
mod tree;
mod walk;

pub use device::Device;
pub use private::PrivateDesktop;
