//! The visual layer on drawn pictures and hand-built trees. `tests/e2e` has it on a real browser.

mod baselines;
mod designs;
mod files;
mod masks;
mod project;
mod review;
mod stored;
