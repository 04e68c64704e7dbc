//! Linux, through AT-SPI for the tree and X11 for windows, input and pictures.
//!
//! `reader` makes a snapshot with `walk` and `tables` (roles, names and states), `layout` (bounds), `visibility` and `covers`,
//! `details` (text and values) and `translate`. Input goes through `physical` and `scrolling`, the real pointer and keys, or
//! `actions`, the app's accessibility actions. `paint` and `paint_scrolling` look at the pixels of words.

mod actions;
mod aim;
mod apps;
mod atspi;
mod bus;
mod clipboard;
mod connection;
mod covers;
mod desktop;
mod details;
mod device;
mod display;
mod endings;
mod input;
mod layout;
mod listener;
mod paint;
mod paint_scrolling;
mod physical;
mod private;
mod reader;
mod roles;
mod scroll_bar;
mod scrolling;
mod session;
mod tables;
mod translate;
mod tree;
mod visibility;
mod walk;

pub use device::Device;
pub use private::PrivateDesktop;
