//! Errors and outcomes, for code that handles them itself.

use std::fmt;
use std::path::Path;
use std::process::{ExitCode, Termination};

use uiproof_core as core;

use crate::{Code, Verdict};

/// Why a step failed, or a session could not be opened.
#[derive(Clone)]
pub struct Error(pub(crate) core::Error);

impl Error {
    /// What kind of thing went wrong.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The next step, which may be empty.
    pub fn hint(&self) -> &str {
        &self.0.hint
    }

    /// Whether it is known that no input reached the app.
    pub fn is_safe_to_retry(&self) -> bool {
        !self.0.delivered
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Readable, because `unwrap` and `?` in a test show this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.code())?;
        if self.hint().is_empty() { Ok(()) } else { write!(f, " ({})", self.hint()) }
    }
}

impl std::error::Error for Error {}

/// How a session ended. It prints as the runner's message, and can be returned from `main` or a `#[test]`.
#[derive(Clone, Debug)]
#[must_use = "return it from the test, or call `assert_pass()`"]
pub struct Outcome {
    pub(crate) name: String,
    pub(crate) inner: core::Outcome,
}

impl Outcome {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.inner.verdict
    }

    /// The error that decided it. There is none on a pass.
    pub fn error(&self) -> Option<Error> {
        self.inner.error.clone().map(Error)
    }

    /// What is worth knowing even on a pass, such as uncaught page errors.
    pub fn warnings(&self) -> &[String] {
        &self.inner.warnings
    }

    /// The evidence folder.
    pub fn evidence(&self) -> Option<&Path> {
        self.inner.evidence.as_deref()
    }

    /// Panics with the message, unless the verdict is pass.
    #[track_caller]
    pub fn assert_pass(&self) {
        assert!(self.verdict() == Verdict::Pass, "{self}");
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&uiproof_host::describe_outcome(&self.name, &self.inner, "", false))
    }
}

/// Exits with 0 for pass, 1 for fail and 3 for inconclusive.
impl Termination for Outcome {
    fn report(self) -> ExitCode {
        eprintln!("{self}");
        ExitCode::from(match self.verdict() {
            Verdict::Pass => 0,
            Verdict::Fail => 1,
            Verdict::Inconclusive => 3,
        })
    }
}
