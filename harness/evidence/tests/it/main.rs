//! The recorder, the policy and the reports under the real engine, on hand-built screens.
//! `tests/e2e` has the same on a real browser and a real database.

#[cfg(unix)]
mod crashes;
mod fake_device;
mod formats;
mod journals;
mod policy;
mod pruning;
mod reports;
mod secrets;
mod trees;
