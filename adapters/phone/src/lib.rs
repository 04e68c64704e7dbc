//! What the Android and iOS adapters share. This crate is internal: depend on `uiproof` instead.
//!
//! A platform implements [`Handset`]: it reads a [`Screen`], and delivers touches and keys. [`Phone`] makes an
//! adapter of that. It folds labels, clips bounds, numbers the elements, aims, and sees that a field has the focus
//! before text is sent.

mod aim;
mod appium;
pub mod driver;
mod fold;
mod handset;
mod lease;
mod numbers;
mod phone;
mod screen;
pub mod xml;

pub use appium::{Appium, Dialect};
pub use handset::{Entering, Handset, Touch, refuse_untypable};
pub use lease::{Pin, check_app_id, lease_one, refuse_viewport, share, trouble, variable};
pub use phone::Phone;
pub use screen::{Cover, Element, MAX_BYTES, MAX_DEPTH, Screen, bullets, check_size, malformed};
