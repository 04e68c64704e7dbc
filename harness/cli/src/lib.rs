//! The `uiproof` command, for people and coding agents.
//!
//! This library is internal. The C library is built on its `agent` module.

pub mod agent;
mod client;
mod daemon;
mod help;
mod http;
mod tools;
mod verbs;

use std::io::Write;
use std::process::ExitCode;

use crate::agent::Envelope;
use uiproof_core::{Code, Error, Result};

/// Prints a line. A reader that has gone away, as `head` does, is no error.
pub(crate) fn print(text: impl AsRef<str>) {
    _ = writeln!(std::io::stdout(), "{}", text.as_ref().trim_end_matches('\n'));
}

/// The folder that the command was run in.
pub(crate) fn here() -> Result<std::path::PathBuf> {
    std::env::current_dir().map_err(|cause| {
        Error::new(Code::InvalidConfig, format!("cannot tell the current folder: {cause}")).hint("change to another")
    })
}

/// Prints a reply, as its envelope or as text, and gives its exit code.
fn finish(reply: &Envelope, json: bool) -> ExitCode {
    if json {
        print(reply.to_json());
    } else {
        if !reply.text().is_empty() {
            print(reply.text());
        }
        if let Some(error) = reply.error_text() {
            _ = writeln!(std::io::stderr(), "{error}");
        }
    }
    ExitCode::from(reply.exit_code())
}

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    let first = std::env::args_os().nth(1).unwrap_or_default();
    if tools::has(&first.to_string_lossy()) {
        let result = tools::run(&help::tool_command().get_matches());
        return result.unwrap_or_else(|error| finish(&Envelope::new("").failed(&error), false));
    }
    let arguments: Result<Vec<String>, _> = std::env::args_os().skip(1).map(|word| word.into_string()).collect();
    let line = match arguments {
        Ok(arguments) => verbs::Line::of(arguments),
        Err(_) => {
            let error = Error::new(Code::InvalidArgs, "an argument is not valid Unicode").hint("write it in UTF-8");
            return finish(&Envelope::new("").failed(&error), std::env::args_os().any(|word| word == "--json"));
        }
    };
    finish(&line.run(), line.json)
}
