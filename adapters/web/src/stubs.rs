//! Which requests a session answers in place of the server, and with what.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use uiproof_core::address::http_url;
use uiproof_core::text::quote;
use uiproof_core::{Code, Error, Reply, Result, SentRequest, StubRule};

use crate::script::glob_fits;

/// What the browser is told to do with a paused request.
pub(crate) enum Decision {
    /// Send it to the server, with these headers in place of its own if there are any.
    Continue(Option<Vec<(String, String)>>),
    Respond {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    Fail,
}

struct Stub {
    rule: StubRule,
    answered: u32,
    removed: bool,
}

/// An answer that another thread is computing or holding back.
struct Pending {
    thread: std::thread::JoinHandle<()>,
    /// Dropping this ends the delay, so that the thread does not outlive the session.
    _cancel: mpsc::Sender<()>,
}

pub(crate) struct Stubs {
    all: Vec<Stub>,
    pending: Vec<Pending>,
    /// What went wrong in a contract's own code, on the threads that compute answers.
    faults: (mpsc::Sender<Error>, mpsc::Receiver<Error>),
}

impl Default for Stubs {
    fn default() -> Self {
        Stubs { all: Vec::new(), pending: Vec::new(), faults: mpsc::channel() }
    }
}

/// The method that a CORS preflight asks about: the browser asking another origin if the page may send its request.
pub(crate) fn preflight_for(request: &SentRequest) -> Option<&str> {
    request.header("Access-Control-Request-Method").filter(|_| request.method == "OPTIONS")
}

impl Stub {
    fn is_active(&self) -> bool {
        !self.removed && self.rule.times.is_none_or(|times| self.answered < times)
    }

    fn fits(&self, request: &SentRequest) -> bool {
        let method = preflight_for(request).unwrap_or(&request.method);
        self.is_active()
            && self.rule.method.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(method))
            && glob_fits(&self.rule.url, &request.url)
    }
}

impl Stubs {
    pub fn add(&mut self, rule: &StubRule) {
        self.all.push(Stub { rule: rule.clone(), answered: 0, removed: false });
    }

    /// Removes the stubs that were given this glob, or all.
    pub fn remove(&mut self, glob: Option<&str>) -> Result<()> {
        let is_named = |stub: &Stub| glob.is_none_or(|glob| stub.rule.url == glob);
        if let Some(glob) = glob.filter(|_| !self.all.iter().any(is_named)) {
            return Err(Error::new(Code::InvalidArgs, format!("there is no stub for {}", quote(glob)))
                .nearest(self.all.iter().map(|stub| stub.rule.to_string()).take(5).collect())
                .hint("write the glob as it was given to `stub`"));
        }
        self.all.iter_mut().filter(|stub| is_named(stub)).for_each(|stub| stub.removed = true);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        !self.all.iter().any(Stub::is_active)
    }

    pub fn has_one_for(&self, request: &SentRequest) -> bool {
        self.all.iter().any(|stub| stub.fits(request))
    }

    /// A warning for each stub that has answered nothing. Its test may well have passed against the real server.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unused = self.all.iter().filter(|stub| stub.answered == 0);
        unused.map(|stub| format!("the stub for {} answered no request", stub.rule))
    }

    pub fn take_faults(&self) -> impl Iterator<Item = Error> {
        self.faults.1.try_iter()
    }

    /// Has the latest stub that fits answer through `send`, now or on another thread. Without one, the request goes on.
    pub fn answer(&mut self, request: &SentRequest, send: impl FnOnce(Decision) + Send + 'static) {
        let Some(stub) = self.all.iter_mut().rfind(|stub| stub.fits(request)) else {
            return send(Decision::Continue(None));
        };
        if preflight_for(request).is_some() {
            return send(allow_preflight(request));
        }
        stub.answered += 1;
        let StubRule { delay, reply, responder, .. } = stub.rule.clone();
        if delay.is_zero() && responder.is_none() {
            return send(respond(request, reply));
        }
        let (request, faults, (cancel, cancelled)) = (request.clone(), self.faults.0.clone(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            let computed = responder.map_or(Ok((reply, Duration::ZERO)), |responder| responder.0(&request));
            let (reply, more) = computed.map_err(|error| faults.send(error)).unwrap_or_default();
            if cancelled.recv_timeout(delay.saturating_add(more)) == Err(RecvTimeoutError::Timeout) {
                send(respond(&request, reply));
            }
        });
        self.pending.retain(|pending| !pending.thread.is_finished());
        self.pending.push(Pending { thread, _cancel: cancel });
    }
}

/// A stub allows every origin, so that the page always gets to read it.
fn allow_origin(request: &SentRequest) -> Vec<(String, String)> {
    // chromedriver leaves out the `Origin` header, but not `Referer`.
    let of_referrer = || Some(http_url(request.header("Referer")?)?.origin().ascii_serialization());
    let origin = request.header("Origin").map(str::to_owned).or_else(of_referrer);
    vec![
        ("Access-Control-Allow-Origin".into(), origin.unwrap_or("*".into())),
        ("Access-Control-Allow-Credentials".into(), "true".into()),
    ]
}

fn allow_preflight(request: &SentRequest) -> Decision {
    let allowed = [
        ("Access-Control-Allow-Methods", preflight_for(request)),
        ("Access-Control-Allow-Headers", request.header("Access-Control-Request-Headers")),
        ("Access-Control-Max-Age", Some("0")),
    ];
    let mut headers = allow_origin(request);
    headers.extend(allowed.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))));
    Decision::Respond { status: 204, headers, body: String::new() }
}

fn respond(request: &SentRequest, reply: Option<Reply>) -> Decision {
    let Some(Reply { status, content_type, headers: own, body }) = reply else { return Decision::Fail };
    let names: Vec<&str> = own.iter().map(|(name, _)| name.as_str()).collect();
    let mut headers = allow_origin(request);
    headers.push(("Content-Type".into(), content_type));
    headers.extend((!own.is_empty()).then(|| ("Access-Control-Expose-Headers".into(), names.join(", "))));
    headers.retain(|(name, _)| !names.iter().any(|own| own.eq_ignore_ascii_case(name)));
    Decision::Respond { status, headers: [headers, own].concat(), body }
}
