//! Each way of starting and driving a browser, on the real one.
#![cfg_attr(not(target_os = "linux"), allow(unused_imports, dead_code, reason = "some tests are for Linux alone"))]

mod environment;
mod features;
mod grid;
mod kit;
mod launch;
mod qt_web_engine;
mod remote;
mod selenium;
mod shells;
