//! A session's say in its requests, whatever the browser: stubs, extra headers and credentials. It also reports what
//! each request carries.

use std::collections::VecDeque;
use std::sync::Arc;

use uiproof_core::address::http_url;
use uiproof_core::{Event, MAX_BODY_BYTES, SentRequest};

use crate::driver::Signal;
use crate::signals::Signals;
use crate::stubs::{Decision, Stubs, preflight_for};

/// How many requests are remembered, for what the browser reports about them later.
const MAX_RECENT: usize = 256;

pub(crate) type Headers = Vec<(String, String)>;

/// How the server refused a page with status 401.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unauthorized {
    /// It asked for a user and a password, which the browser would ask a person for.
    Challenge,
    /// It sent a page of its own.
    Page,
}

#[derive(Default)]
pub(crate) struct Network {
    pub stubs: Stubs,
    /// The origins that get `headers` and `credentials`. No other server may learn those.
    pub origins: Vec<String>,
    pub headers: Headers,
    /// The user and password for HTTP authentication.
    pub credentials: Option<(String, String)>,
    /// Set while the latest page of a tab was refused.
    pub unauthorized: Option<Unauthorized>,
    /// The ids of the requests that have been given the credentials.
    authenticated: VecDeque<String>,
    /// Each request as it was last reported, and whether its final headers have come.
    recent: VecDeque<(Arc<SentRequest>, bool)>,
    /// Final headers that came before their request, by its id.
    early_headers: VecDeque<(String, Headers)>,
}

fn remember<T>(queue: &mut VecDeque<T>, item: T) {
    queue.drain(..queue.len().saturating_sub(MAX_RECENT));
    queue.push_back(item);
}

/// `headers`, with those of `newer` added or put in their place.
fn merged(headers: &[(String, String)], newer: &[(String, String)]) -> Headers {
    let kept = headers.iter().filter(|(name, _)| !newer.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)));
    kept.chain(newer).cloned().collect()
}

/// A body as text, unless it is too long to keep.
pub(crate) fn body_text(bytes: &[u8]) -> Option<String> {
    (bytes.len() <= MAX_BODY_BYTES).then(|| String::from_utf8_lossy(bytes).into_owned())
}

impl Network {
    /// Whether the browser must pause each request for [`resume`](Self::resume).
    pub fn intercepts(&self) -> bool {
        !self.stubs.is_empty() || !self.headers.is_empty() || self.credentials.is_some()
    }

    fn is_own(&self, url: &str) -> bool {
        http_url(url).is_some_and(|url| self.origins.contains(&url.origin().ascii_serialization()))
    }

    /// Decides about a paused request, which gets its extra headers. `send` may be called later, on another thread.
    pub fn resume(&mut self, request: &mut SentRequest, send: impl FnOnce(Decision) + Send + 'static) {
        let before = request.headers.clone();
        if self.is_own(&request.url) && preflight_for(request).is_none() {
            request.headers = merged(&before, &self.headers);
        } else {
            // Firefox carries a request's headers along a redirect, also to another origin.
            let is_extra = |(name, value): &(String, String)| {
                self.headers.iter().any(|(own, extra)| own.eq_ignore_ascii_case(name) && extra == value)
            };
            request.headers.retain(|header| !is_extra(header));
        }
        request.stubbed = self.stubs.has_one_for(request);
        if request.stubbed {
            self.stubs.answer(request, send);
        } else {
            send(Decision::Continue((request.headers != before).then(|| request.headers.clone())));
        }
    }

    /// Whether a challenge to this request would be answered. Each request gets one try.
    pub fn can_authenticate(&self, id: &str, url: &str) -> bool {
        self.credentials.is_some() && self.is_own(url) && !self.authenticated.iter().any(|known| known == id)
    }

    /// The user and password with which to answer a challenge, if any.
    pub fn authenticate(&mut self, id: &str, url: &str) -> Option<(String, String)> {
        let credentials = self.credentials.clone().filter(|_| self.can_authenticate(id, url))?;
        remember(&mut self.authenticated, id.to_owned());
        Some(credentials)
    }

    /// Notes the response to a tab's own page. `challenge` is its `WWW-Authenticate` header.
    pub fn note_page(&mut self, status: u64, challenge: Option<&str>) {
        let asks_password = |challenge: &str| {
            let mut schemes = challenge.split([',', '\n']).filter_map(|part| part.split_whitespace().next());
            schemes.any(|scheme| ["basic", "digest"].contains(&scheme.to_ascii_lowercase().as_str()))
        };
        let how = if challenge.is_some_and(asks_password) { Unauthorized::Challenge } else { Unauthorized::Page };
        self.unauthorized = (status == 401).then_some(how);
    }

    /// Reports a request, or what has been learnt of one that was reported before.
    pub fn report(&mut self, mut request: SentRequest, signals: &mut Signals) {
        // The browser sends these by itself.
        if preflight_for(&request).is_some() || request.url.ends_with("/favicon.ico") {
            return;
        }
        let latest = self.recent.iter().rposition(|(known, _)| known.id == request.id);
        let same = latest
            .filter(|at| (&self.recent[*at].0.url, &self.recent[*at].0.method) == (&request.url, &request.method));
        let mut is_final = false;
        if let Some((known, was_final)) = same.and_then(|at| self.recent.remove(at)) {
            request.headers = merged(&request.headers, &known.headers);
            request.body = request.body.or_else(|| known.body.clone());
            request.stubbed |= known.stubbed;
            is_final = was_final;
        }
        let early = self.early_headers.iter().position(|(id, _)| *id == request.id).filter(|_| !is_final);
        if let Some((_, headers)) = early.and_then(|at| self.early_headers.remove(at)) {
            (request.headers, is_final) = (merged(&request.headers, &headers), true);
        }
        let request = Arc::new(request);
        remember(&mut self.recent, (request.clone(), is_final));
        signals.push(Signal::Event(Event::Sent(request)));
    }

    /// Reports the headers that a request really went out with, cookies included. They may come before the request.
    pub fn report_final_headers(&mut self, id: &str, headers: Headers, signals: &mut Signals) {
        remember(&mut self.early_headers, (id.to_owned(), headers));
        if let Some((known, false)) = self.recent.iter().rfind(|(known, _)| known.id == id) {
            self.report(SentRequest::clone(known), signals);
        }
    }

    /// Reports what has gone wrong while a stub computed its answer.
    pub fn report_faults(&self, signals: &mut Signals) {
        signals.extend(self.stubs.take_faults().map(|error| Signal::Event(Event::Fault(error))));
    }
}
