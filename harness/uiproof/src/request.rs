//! The condition that the page has sent a request.

use std::time::Duration;

use uiproof_core as core;

use crate::per_platform::PerPlatform;
use crate::{Condition, Pattern};

/// The condition that a request was sent, whether or not an answer came. [`request`](crate::check::request) makes it.
#[derive(Clone, Debug)]
#[must_use = "a condition is checked only when it is passed to `app.expect(..)`, `app.ensure(..)` or a clause"]
pub struct RequestPattern(pub(crate) core::RequestPattern);

impl RequestPattern {
    /// Only with this method.
    pub fn method(mut self, method: &str) -> Self {
        self.0.method = Some(method.trim().to_ascii_uppercase());
        self
    }

    /// Only with this header. Its name may be in any letter case.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<Pattern>) -> Self {
        self.0.headers.push((name.into(), value.into().0));
        self
    }

    /// Only with a form, URL-encoded or multipart, that has this field.
    pub fn field(mut self, name: impl Into<String>, value: impl Into<Pattern>) -> Self {
        self.0.fields.push((name.into(), value.into().0));
        self
    }

    /// Only with a body that fits this JSON, which is text or a `serde_json::Value`. An object may have more keys
    /// than are named here, at any depth. An array must have the same items, in order.
    pub fn json(mut self, json: impl ToString) -> Self {
        self.0.json = Some(json.to_string());
        self
    }

    /// Only with this text somewhere in its body.
    pub fn body_containing(mut self, part: impl Into<String>) -> Self {
        self.0.body_part = Some(part.into());
        self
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

impl From<RequestPattern> for Condition<'_> {
    fn from(pattern: RequestPattern) -> Self {
        Condition::new(PerPlatform::new(core::Condition::Request(pattern.0)))
    }
}
