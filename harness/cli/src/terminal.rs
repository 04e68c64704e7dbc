//! The command's surroundings: its output and its current folder.

use std::io::Write;
use std::process::ExitCode;

use uiproof_core::{Code, Error, Result};

use crate::agent::Envelope;

/// Prints a line. A reader that has gone away, as `head` does, is no error.
pub(crate) fn print(text: impl AsRef<str>) {
    _ = writeln!(std::io::stdout(), "{}", text.as_ref().trim_end_matches('\n'));
}

/// The folder that the command was run in.
pub(crate) fn current_folder() -> Result<std::path::PathBuf> {
    std::env::current_dir().map_err(|cause| {
        Error::new(Code::InvalidConfig, format!("cannot tell the current folder: {cause}")).hint("change to another")
    })
}

/// Prints the reply that `answer` makes, or its error, and gives the exit code.
pub(crate) fn reply(command: &str, json: bool, answer: impl FnOnce(&mut Envelope) -> Result<()>) -> Result<ExitCode> {
    let mut reply = Envelope::new(command);
    if let Err(error) = answer(&mut reply) {
        reply = reply.failed(&error);
    }
    Ok(print_reply(&reply, json))
}

/// Prints a reply, as its envelope or as text, and gives its exit code.
pub(crate) fn print_reply(reply: &Envelope, json: bool) -> ExitCode {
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
