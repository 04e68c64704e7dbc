//! The engine's rules, on adapters that do what a test tells them.

mod lost;
mod polled;
mod scripted;
