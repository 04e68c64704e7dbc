//! Running contracts: what the macro describes, and the two ways in, libtest and our own runner.

mod once;
mod output;
mod panics;
mod runner;
#[cfg(feature = "scripts")]
mod script;
pub mod setup;
mod trial;

use std::io::Write;

pub use once::Run;
pub use output::keep_output;
pub(crate) use panics::{last_panic, watch_panics};
pub use runner::main;
use uiproof_core::{Source, Verdict};

use crate::Options;

/// One test: a contract on one platform and device, with one case.
pub struct Contract {
    /// The test's path, starting with its crate.
    pub path: &'static str,
    /// The doc comment.
    pub description: &'static str,
    /// The file that it is written in.
    pub file: &'static str,
    /// The line of its name.
    pub line: u32,
    /// Whether it has `#[ignore]`.
    pub ignored: bool,
    /// The pinned device.
    pub device: Option<&'static str>,
    /// The group whose contracts run one at a time.
    pub serial: Option<&'static str>,
    /// The other arguments.
    pub options: fn() -> Options,
    /// Opens the sessions, runs `setup`, and calls the user's function.
    pub body: fn(&Run),
}

/// Every contract in this binary.
#[linkme::distributed_slice]
pub static CONTRACTS: [Contract];

impl Contract {
    /// The crate, and the test's name as libtest has it.
    fn suite_and_name(&self) -> (&'static str, &'static str) {
        self.path.split_once("::").unwrap_or(("", self.path))
    }

    fn name(&self) -> &'static str {
        self.suite_and_name().1
    }

    fn source(&self) -> Source {
        Source { file: self.file.to_owned(), line: self.line }
    }
}

/// Runs one contract as a `#[test]`.
pub fn test(path: &str) {
    let contract = CONTRACTS.iter().find(|contract| contract.path == path);
    let contract = contract.unwrap_or_else(|| panic!("the linker dropped the contract {path}; please report this"));
    let mode = trial::Mode::from_environment().unwrap_or_else(|problem| panic!("{problem}"));
    let result = trial::run(contract, mode, None);
    if result.verdict != Verdict::Pass {
        eprintln!("{}", result.message);
        // The message says it all; `panic!` would add a line of ours and a note about backtraces.
        std::panic::resume_unwind(Box::new(result.message));
    }
    if result.noteworthy {
        // libtest hides what a passing test prints through the macros.
        let _ = std::io::stderr().write_all(format!("\n{}\n", result.message).as_bytes());
    }
}

/// Calls a contract's body.
pub fn body<T, F: FnOnce() -> T>(body: F) -> T {
    body()
}

/// What a contract may return.
#[diagnostic::on_unimplemented(
    message = "a contract returns nothing or a `Result<(), E>`, not `{Self}`",
    note = "to check a value, use `app.ensure(holds(\"label\", || ..))`"
)]
pub trait Returned {
    /// The error, in words.
    fn problem(&self) -> Option<String>;
}

#[diagnostic::do_not_recommend]
impl Returned for () {
    fn problem(&self) -> Option<String> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<E: std::fmt::Debug> Returned for Result<(), E> {
    fn problem(&self) -> Option<String> {
        self.as_ref().err().map(|error| format!("{error:?}"))
    }
}
