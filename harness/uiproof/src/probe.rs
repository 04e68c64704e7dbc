//! What the closure of a `holds` condition may return.

use std::fmt::Display;

use uiproof_core::text::shorten;
use uiproof_core::{Code, Error};

use crate::condition::Private;

/// What the closure of [`holds`](crate::check::holds) returns.
///
/// | Type | Holds | Otherwise |
/// |---|---|---|
/// | `bool` | `true` | fails |
/// | `Result<(), E>` | `Ok(())` | fails, with the error as the reason |
/// | `Result<bool, E>` | `Ok(true)` | `Ok(false)` fails. An error means that it could not be found out, which is inconclusive. |
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say whether something holds",
    note = "return a `bool`, a `Result<bool, E>`, or a `Result<(), E>` whose error is the reason"
)]
pub trait Answer {
    #[doc(hidden)]
    fn holds(self, _: Private) -> uiproof_core::Result<bool>;
}

fn error(code: Code, cause: impl Display) -> Error {
    // With `#`, anyhow and eyre add the causes.
    Error::new(code, shorten(&format!("{cause:#}"), 1000))
}

impl Answer for bool {
    fn holds(self, _: Private) -> uiproof_core::Result<bool> {
        Ok(self)
    }
}

impl<E: Display> Answer for Result<(), E> {
    fn holds(self, _: Private) -> uiproof_core::Result<bool> {
        self.map(|()| true).map_err(|reason| error(Code::CheckFailed, reason))
    }
}

impl<E: Display> Answer for Result<bool, E> {
    fn holds(self, _: Private) -> uiproof_core::Result<bool> {
        self.map_err(|cause| {
            error(Code::CheckError, format_args!("an error: {cause:#}"))
                .hint("fix that error; the closure never said whether it holds")
        })
    }
}
