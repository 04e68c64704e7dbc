//! Conditions, and what can be passed where one is wanted.

use std::fmt;
use std::time::Duration;

use uiproof_core as core;

use crate::per_platform::PerPlatform;

/// Something that holds or does not. [`Locate`](crate::Locate) and [`check`](crate::check) make them.
#[must_use = "a condition is checked only when it is passed to `app.expect(..)`, `app.ensure(..)` or a clause"]
pub struct Condition<'a> {
    pub(crate) inner: PerPlatform<core::Condition>,
    pub(crate) within: Option<Duration>,
    pub(crate) probe: Option<Box<dyn FnMut() -> core::Result<bool> + 'a>>,
}

impl Condition<'_> {
    pub(crate) fn new(inner: PerPlatform<core::Condition>) -> Self {
        Condition { inner, within: None, probe: None }
    }

    /// Allows this long for it to hold, in place of the config's `timeouts.check`. `never` refuses it.
    pub fn within(self, time: Duration) -> Self {
        Condition { within: Some(time), ..self }
    }

    /// The opposite, where that is known. It needs as complete a look as [`absent`](crate::Locate::absent) does, and
    /// for a claim about one element, that element must be there. A picture has no opposite, and is refused.
    ///
    /// ```
    /// # use uiproof::prelude::*;
    /// assert_eq!(heading("Orders").text("Error").not().to_string(), r#"heading "Orders" not to have text "Error""#);
    /// ```
    #[allow(clippy::should_implement_trait, reason = "it must work at the end of a chain, without an import")]
    pub fn not(self) -> Self {
        Condition { inner: self.inner.map(core::Condition::negated), ..self }
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.for_display().fmt(f)
    }
}

impl fmt::Debug for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Condition({self})")
    }
}

/// This many seconds.
pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// This many milliseconds.
pub const fn millis(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// The condition that a response came. [`response`](crate::check::response) makes it.
#[derive(Clone, Debug)]
#[must_use = "a condition is checked only when it is passed to `app.expect(..)`, `app.ensure(..)` or a clause"]
pub struct Response {
    pub(crate) method: Option<String>,
    pub(crate) url: core::Pattern,
    pub(crate) status: Option<u16>,
}

impl Response {
    /// Only to a request with this method.
    pub fn method(self, method: &str) -> Self {
        Response { method: Some(method.to_ascii_uppercase()), ..self }
    }

    /// Only with this status.
    pub fn status(self, status: u16) -> Self {
        Response { status: Some(status), ..self }
    }

    /// See [`Condition::within`].
    pub fn within(self, time: Duration) -> Condition<'static> {
        Condition::from(self).within(time)
    }

    /// See [`Condition::not`].
    #[allow(clippy::should_implement_trait, reason = "it must work at the end of a chain, without an import")]
    pub fn not(self) -> Condition<'static> {
        Condition::from(self).not()
    }
}

impl From<Response> for Condition<'_> {
    fn from(Response { method, url, status }: Response) -> Self {
        Condition::new(PerPlatform::new(core::Condition::Response { method, url, status }))
    }
}

/// What a clause takes: a [`Condition`], or a builder of one, such as a [`Look`](crate::Look) or a [`Response`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    note = "say what must hold of a locator, as in `.visible()`; for your own test, use `holds(\"label\", || ..)`"
)]
pub trait Claim<'a>: Sized {
    #[doc(hidden)]
    fn condition(self, _: Private) -> Condition<'a>;
}

/// No other crate can name this, and so none can implement [`Claim`].
#[derive(Debug)]
pub struct Private;

#[diagnostic::do_not_recommend]
impl<'a, T: Into<Condition<'a>>> Claim<'a> for T {
    fn condition(self, _: Private) -> Condition<'a> {
        self.into()
    }
}
