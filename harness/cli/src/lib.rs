//! The `uiproof` command, for people and coding agents.
//!
//! This library is internal. The C library is built on its `agent` module.

pub mod agent;
mod client;
mod daemon;
mod help;
mod http;
mod terminal;
mod tools;
mod verbs;

use std::process::ExitCode;

use uiproof_core::{Code, Error, Result};

use crate::agent::Envelope;
use crate::terminal::print_reply;

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    let first = std::env::args_os().nth(1).unwrap_or_default();
    if tools::has(&first.to_string_lossy()) {
        let result = tools::run(&help::tool_command().get_matches());
        return result.unwrap_or_else(|error| print_reply(&Envelope::new("").failed(&error), false));
    }
    let arguments: Result<Vec<String>, _> = std::env::args_os().skip(1).map(|word| word.into_string()).collect();
    let line = match arguments {
        Ok(arguments) => verbs::Line::of(arguments),
        Err(_) => {
            let error = Error::new(Code::InvalidArgs, "an argument is not valid Unicode").hint("write it in UTF-8");
            return print_reply(&Envelope::new("").failed(&error), std::env::args_os().any(|word| word == "--json"));
        }
    };
    print_reply(&line.run(), line.json)
}
