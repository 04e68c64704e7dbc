//! Awaits the result of a `setup` function if that is a future, and unwraps it if it is a `Result`.
//!
//! A macro cannot see types, so the choice is left to method resolution ("autoref specialisation"). Generated code
//! calls a method on `&&&TypeOf<T>`, and gets the impl with the most `&` whose bounds `T` meets.

#![allow(missing_docs, reason = "each trait says what its methods do")]

use std::fmt::{Debug, Display};
use std::marker::PhantomData;

use tokio::task::JoinHandle;

use crate::session::RUNTIME;

/// Stands for the type of a value.
pub struct TypeOf<T>(PhantomData<T>);

/// The type of `value`.
pub fn type_of<T>(_value: &T) -> TypeOf<T> {
    TypeOf(PhantomData)
}

/// A spawned task is running already and may never end, as a mock server does not, so it is not awaited.
pub trait SpawnedTask<T> {
    fn awaited(&self, task: T) -> T {
        task
    }
}

impl<T> SpawnedTask<JoinHandle<T>> for &&TypeOf<JoinHandle<T>> {}

/// Any other future is run to its end.
pub trait AnyFuture<T: IntoFuture> {
    fn awaited(&self, future: T) -> T::Output {
        RUNTIME.block_on(future.into_future())
    }
}

impl<T: IntoFuture> AnyFuture<T> for &TypeOf<T> {}

/// A `Result` whose error has a message.
pub trait DisplayError<T, E: Display> {
    fn error_text(&self, result: &Result<T, E>) -> Option<String> {
        // With `#`, anyhow and eyre add the causes.
        result.as_ref().err().map(|error| format!("{error:#}"))
    }
}

impl<T, E: Display> DisplayError<T, E> for &&TypeOf<Result<T, E>> {}

/// Any `Result`. The bound is on the method, so that an error without `Debug` does not compile instead of being ignored.
pub trait AnyResult<T, E> {
    fn error_text(&self, result: &Result<T, E>) -> Option<String>
    where
        E: Debug,
    {
        result.as_ref().err().map(|error| format!("{error:?}"))
    }

    fn unwrapped(&self, result: Result<T, E>) -> T {
        result.ok().expect("an error has ended the run before this call")
    }
}

impl<T, E> AnyResult<T, E> for &TypeOf<Result<T, E>> {}

/// Everything else is passed on as it is.
pub trait AnyValue<T> {
    fn awaited(&self, value: T) -> T {
        value
    }

    fn error_text(&self, _: &T) -> Option<String> {
        None
    }

    fn unwrapped(&self, value: T) -> T {
        value
    }
}

impl<T> AnyValue<T> for TypeOf<T> {}

/// The traits without their names, so that a glob import hides nothing of the user's.
pub mod methods {
    pub use super::{AnyFuture as _, AnyResult as _, AnyValue as _, DisplayError as _, SpawnedTask as _};
}
