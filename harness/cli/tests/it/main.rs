//! The `uiproof` command, run as its users run it. The web tests need a Chromium.
#![cfg_attr(not(target_os = "linux"), allow(unused_imports, dead_code, reason = "some tests are for Linux alone"))]

mod bucket;
mod clients;
mod daemon;
mod evidence;
mod expected;
mod interface;
mod kit;
mod n8n;
mod platforms;
mod postgres;
mod refs;
mod serve;
mod servers;
mod tools;
mod views;
mod web;
