//! What the tests across crates share: scratch projects, the workspace's programs, and stand-in phones.

mod cli;
pub mod phones;
mod programs;
mod project;
mod random;
mod still_screen;
mod wait;

pub use programs::{example, program};
pub use project::{Project, Ran, repository};
pub use random::Random;
pub use still_screen::StillScreen;
pub use wait::{comes_true, secs, wait_until};
