//! An answer that is given in place of the server's.

use uiproof_core::{Code, Error, Reply, Result};

/// What [`Session::stub`](crate::Session::stub) answers with: `Stub::status(503).body(r#"{"error": "down"}"#)`.
#[derive(Clone, Debug)]
#[must_use = "pass it to `app.stub(..)`"]
pub struct Stub {
    status: Option<u16>,
    content_type: Option<String>,
    body: Option<String>,
}

impl Stub {
    /// An answer with this status, and no body.
    pub fn status(status: u16) -> Self {
        Stub { status: Some(status), ..Stub::fail() }
    }

    /// No answer: the request fails, as if the network were down.
    pub fn fail() -> Self {
        Stub { status: None, content_type: None, body: None }
    }

    /// The answer's text.
    pub fn body(self, body: impl Into<String>) -> Self {
        Stub { body: Some(body.into()), ..self }
    }

    /// The type of the body, in place of `application/json`.
    pub fn content_type(self, content_type: impl Into<String>) -> Self {
        Stub { content_type: Some(content_type.into()), ..self }
    }

    pub(crate) fn reply(self) -> Result<Option<Reply>> {
        match self {
            Stub { status: None, content_type: None, body: None } => Ok(None),
            Stub { status: None, .. } => Err(Error::new(Code::InvalidArgs, "a request that fails has no answer")
                .hint("begin with `Stub::status(..)`, or leave out the body and its type")),
            Stub { status: Some(status), content_type, body } => Ok(Some(Reply {
                status,
                content_type: content_type.unwrap_or_else(|| "application/json".to_owned()),
                body: body.unwrap_or_default(),
            })),
        }
    }
}
