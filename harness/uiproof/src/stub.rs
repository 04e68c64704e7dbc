//! An answer that is given in place of the server's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use uiproof_core::{Code, Error, Reply, Responder, Result, SentRequest, StubRule, locked};

use crate::{Request, panics};

/// What [`Session::stub`](crate::Session::stub) answers with, and which requests.
///
/// ```
/// # use uiproof::prelude::*;
/// let down = Stub::status(503).body(r#"{"error": "down"}"#).method("POST").delay(secs(1)).times(1);
/// let echo = Stub::computed(|request| Stub::status(200).body(request.body().unwrap_or_default()));
/// ```
#[derive(Clone, Debug)]
#[must_use = "pass it to `app.stub(..)`"]
pub struct Stub {
    rule: StubRule,
    status: Option<u16>,
    content_type: Option<String>,
    headers: Vec<(String, String)>,
    body: Option<String>,
}

impl Stub {
    /// An answer with this status, and no body.
    pub fn status(status: u16) -> Self {
        Stub { status: Some(status), ..Stub::fail() }
    }

    /// No answer: the request fails, as if the network were down.
    pub fn fail() -> Self {
        Stub { rule: StubRule::default(), status: None, content_type: None, headers: Vec::new(), body: None }
    }

    /// An answer that `answer` computes from each request. It runs on another thread, one call at a time, and a panic
    /// in it fails the contract.
    pub fn computed(answer: impl FnMut(&Request) -> Stub + Send + 'static) -> Self {
        let answer = Mutex::new(answer);
        let respond = move |sent: &SentRequest| {
            panics::silence_this_thread();
            let _runtime = crate::session::RUNTIME.enter();
            let stub = catch_unwind(AssertUnwindSafe(|| locked(&answer)(&Request::unanswered(sent))));
            let rule = stub.map_err(|panic| panic_in_stub(&*panic))?.rule("")?;
            if rule.method.is_some() || rule.times.is_some() || rule.responder.is_some() {
                return Err(Error::new(Code::InvalidArgs, "a computed answer cannot choose its requests")
                    .hint("put `method` and `times` after `Stub::computed(..)`, and return `Stub::status` or `fail`"));
            }
            rule.validate().map(|()| (rule.reply, rule.delay))
        };
        Stub { rule: StubRule { responder: Some(Responder(Arc::new(respond))), ..StubRule::default() }, ..Stub::fail() }
    }

    /// The answer's text.
    pub fn body(self, body: impl Into<String>) -> Self {
        Stub { body: Some(body.into()), ..self }
    }

    /// The type of the body, in place of `application/json`.
    pub fn content_type(self, content_type: impl Into<String>) -> Self {
        Stub { content_type: Some(content_type.into()), ..self }
    }

    /// Adds a header to the answer.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Holds the answer back for this long, in real time.
    pub fn delay(mut self, time: Duration) -> Self {
        self.rule.delay = time;
        self
    }

    /// Answers only the requests with this method.
    pub fn method(mut self, method: &str) -> Self {
        self.rule.method = Some(method.trim().to_ascii_uppercase());
        self
    }

    /// Answers only this many requests. Later ones go to an earlier stub, or to the server.
    pub fn times(mut self, requests: u32) -> Self {
        self.rule.times = Some(requests);
        self
    }

    pub(crate) fn rule(self, glob: &str) -> Result<StubRule> {
        let Stub { rule, status, content_type, headers, body } = self;
        if status.is_none() && (content_type.is_some() || body.is_some() || !headers.is_empty()) {
            return Err(match rule.responder {
                Some(_) => Error::new(Code::InvalidArgs, "a computed stub has no answer of its own")
                    .hint("give the body and the headers to the stub that the closure returns"),
                None => Error::new(Code::InvalidArgs, "a request that fails has no answer")
                    .hint("begin with `Stub::status(..)`, or leave out the body and the headers"),
            });
        }
        let content_type = content_type.unwrap_or_else(|| "application/json".to_owned());
        let reply = status.map(|status| Reply { status, content_type, headers, body: body.unwrap_or_default() });
        Ok(StubRule { url: glob.to_owned(), reply, ..rule })
    }
}

fn panic_in_stub(payload: &(dyn std::any::Any + Send)) -> Error {
    let (error, source) = panics::caught(payload);
    let place = source.map(|source| format!(" at {source}")).unwrap_or_default();
    Error::new(Code::Panic, format!("a stub's closure{place} {}", error.message))
}
