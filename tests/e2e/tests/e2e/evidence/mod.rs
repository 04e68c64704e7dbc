//! Secrets, the list of domains and the report, in a real browser. These tests need a Chromium.

mod docs;
mod domains;
mod kit;
mod report;
mod secrets;
mod server;
