//! A contract's body, and what it may return.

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
