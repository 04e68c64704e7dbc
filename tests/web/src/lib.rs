//! The gauntlet: pages with known right verdicts, and a server for them.

mod gauntlet;
mod live;
mod server;

pub use gauntlet::{Run, SAMPLE, play, runs};
pub use server::{folder, serve_folder, server};
