//! Writes a session, a script or a flow as a Rust contract, and a session as a script.

mod ad;
mod expressions;
mod propose;
mod rust;
mod secrets;
mod transcript;

use std::path::Path;
use std::str::FromStr;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Error, Result};
use uiproof_host::Config;

use crate::files::Kind;
use crate::script::{Problem, Script, invalid};
pub use transcript::Transcript;

/// The source of a check that the session did not make, and the comment that stands above it.
const PROPOSED: &str = "Proposed from the screen, and not checked in the session.";

/// What a session is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A contract.
    #[default]
    Rust,
    /// A `.ad` script.
    Ad,
}

impl Format {
    /// The format that a file's name asks for: Rust, unless it ends in `.ad`.
    pub fn of_file(file: impl AsRef<Path>) -> Format {
        if Kind::of(file.as_ref()) == Some(Kind::Script) { Format::Ad } else { Format::Rust }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format> {
        match name.to_ascii_lowercase().as_str() {
            "rust" | "rs" => Ok(Format::Rust),
            "ad" => Ok(Format::Ad),
            _ => Err(invalid(format!("{} is not a format", quote(&shorten(name, 40)))).hint("use rust or ad")),
        }
    }
}

/// The contract that does what a script or flow does, or every line that stands in the way.
pub fn convert(script: &Script, name: Option<&str>, config: &Config) -> Result<String, Vec<Problem>> {
    if !script.problems.is_empty() {
        return Err(script.problems.clone());
    }
    let stem = script.file.file_stem().unwrap_or_default().to_string_lossy();
    let mut clean = script.clone();
    let variables = secrets::keep_variables(&mut clean);
    rust::write(&clean, name.unwrap_or(&stem), &variables).map(|code| rust::formatted(code, &config.root))
}
