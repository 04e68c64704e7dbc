//! The visual layer of uiproof: baselines, designs, and the comparison of pictures region by region.
//!
//! This crate is internal: depend on `uiproof` instead.
//!
//! Users build it without optimisation. So equal files are never decoded in a check, equal rows are passed over by
//! `memcmp`, and the loops that visit every pixel index slices by hand, where iterators would cost a call a step.

mod baseline_store;
mod capture;
mod cause;
mod changes;
mod codec;
mod colour;
mod comparator;
mod comparison;
mod design;
mod diagnosis;
mod differences;
mod elements;
mod figma;
mod files;
mod glyphs;
mod layer_checks;
mod lenient;
mod masks;
mod patch;
mod placement;
mod raster;
mod record;
mod review;
mod strict;
mod text_lines;
mod threads;

pub use comparator::Baselines;
pub use differences::{Difference, summary};
pub use figma::Frame;
pub use files::{Options, compare_files};
pub use record::State;
pub use review::{Candidate, Review};
