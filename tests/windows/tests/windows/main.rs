//! The Windows build, as its users run it. `scripts/wine` starts the Chromium that these tests need, and names their programs.
#![cfg(windows)]

mod agents;
mod contracts;
mod gauntlet;
mod kit;
mod processes;
mod runs;
