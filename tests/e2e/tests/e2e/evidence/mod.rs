//! Secrets, the list of domains and the report, in a real browser. These tests need a Chromium.

mod docs;
mod domains;
mod downloads;
mod kit;
mod report;
mod report_of_a_suite;
mod secrets;
pub mod server;
