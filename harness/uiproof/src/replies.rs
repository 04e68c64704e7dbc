//! What reads return, other than elements. The accessors and `Display` give the real values; `Debug` hides secrets.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use uiproof_core as core;

use crate::Error;

/// A request of the page: one that has ended, or one that a [computed stub](crate::Stub::computed) is to answer.
#[derive(Clone)]
pub struct Request(pub(crate) core::Request);

impl Request {
    pub(crate) fn unanswered(sent: &core::SentRequest) -> Request {
        let (method, url, sent) = (sent.method.clone(), sent.url.clone(), Some(Arc::new(sent.clone())));
        Request(core::Request { method, url, stubbed: true, sent, ..core::Request::default() })
    }

    /// `GET`, `POST` and so on.
    pub fn method(&self) -> &str {
        &self.0.method
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The answer's status, if one came.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// Whether a stub answered it, and not the server.
    pub fn is_stubbed(&self) -> bool {
        self.0.stubbed
    }

    /// The names and values of its headers.
    pub fn headers(&self) -> &[(String, String)] {
        self.0.sent.as_ref().map_or(&[], |sent| &sent.headers)
    }

    /// The value of a header, whose name may be in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.sent.as_ref()?.header(name)
    }

    /// Its body, which is empty if there is none. `None` for one over 64 KiB, or one that the browser did not report.
    pub fn body(&self) -> Option<&str> {
        self.0.sent.as_ref()?.body.as_deref()
    }

    /// The value of a field of its form, which is URL-encoded or multipart.
    pub fn field(&self, name: &str) -> Option<String> {
        self.0.sent.as_ref()?.form()?.into_iter().find_map(|(own, value)| (own == name).then_some(value))
    }

    /// Its body, if that is JSON.
    pub fn json(&self) -> Option<Json> {
        serde_json::from_str(self.body()?).ok().map(Json)
    }
}

/// A line that the app has logged.
#[derive(Clone)]
pub struct LogLine(pub(crate) core::LogLine);

impl LogLine {
    /// The message.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// `debug`, `info`, `warning` or `error`.
    pub fn level(&self) -> &str {
        &self.0.level
    }
}

/// A window, tab or pop-up.
#[derive(Clone)]
pub struct Window(pub(crate) core::Window);

impl Window {
    /// Its title.
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// The page's address, or the name of the app that owns the window.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// Whether the session acts on this one.
    pub fn is_active(&self) -> bool {
        self.0.active
    }
}

/// A file that the page has downloaded. Unless it came from `download_to`, it is removed when the session ends.
#[derive(Clone)]
pub struct Download {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
}

impl Download {
    /// The name that the page gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// The value of a script, or a request's body. It prints as JSON, for any parser to read.
#[derive(Clone, PartialEq)]
pub struct Json(pub(crate) serde_json::Value);

impl Json {
    /// The value as any type that serde can read: `app.eval("[innerWidth, innerHeight]").deserialize::<(u32, u32)>()`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&self.0).map_err(|cause| {
            let message = format!("the value is not a `{}`: {cause}", std::any::type_name::<T>());
            Error(
                core::Error::new(core::Code::InvalidArgs, uiproof_host::redact(&message))
                    .hint("print it to see its shape"),
            )
        })
    }

    /// The value, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        self.0.as_str()
    }

    /// The value, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        self.0.as_f64()
    }

    /// The value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        self.0.as_bool()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! redacted_debug {
    ($($reply:ident.$field:tt),*) => {$(
        impl fmt::Debug for $reply {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($reply), uiproof_host::redact(&format!("{:?}", self.$field)))
            }
        }
    )*};
}

redacted_debug!(Request.0, LogLine.0, Window.0, Download.name, Json.0);
