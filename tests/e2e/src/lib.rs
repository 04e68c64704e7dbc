//! `uiproof` with every feature that exported code may need, for the tests to compile that code against.

pub use uiproof::*;
