//! The requests that a browser has in flight: which of them a step waits for, and how each one ended.

use std::collections::HashMap;
use std::time::Instant;

use uiproof_core::{Event, Request, SentRequest, Work, WorkKind};

use crate::driver::Signal;
use crate::signals::Signals;
use crate::stubs::preflight_for;

/// A request that has succeeded this often since the action began is a poll, and is no longer waited for.
const POLL_REPEATS: u32 = 3;

#[derive(Default)]
pub(crate) struct Requests {
    /// By the browser's id.
    in_flight: HashMap<String, InFlight>,
    /// How often each awaited URL, without its query, has succeeded in a row since the last action began.
    successes: HashMap<String, u32>,
}

/// Who waits for a request.
pub(crate) struct Awaited {
    /// The id of a tab or frame.
    pub by: String,
    /// Whether an action caused the request, and not the page load.
    pub own: bool,
    /// Whether it is for a script or a style sheet.
    pub is_code: bool,
}

struct InFlight {
    /// The driver's name for the target or frame that sent it.
    sender: String,
    method: String,
    url: String,
    is_preflight: bool,
    began: Instant,
    answered: bool,
    awaited: Option<Awaited>,
}

pub(crate) fn without_query(url: &str) -> &str {
    url.split('?').next().unwrap_or(url)
}

impl Requests {
    pub fn begin(&mut self, id: &str, sender: &str, request: &SentRequest, awaited: Option<Awaited>) {
        let (sender, method, url) = (sender.to_owned(), request.method.to_owned(), request.url.to_owned());
        let (is_preflight, began) = (preflight_for(request).is_some(), Instant::now());
        self.in_flight
            .insert(id.to_owned(), InFlight { sender, method, url, is_preflight, began, answered: false, awaited });
    }

    pub fn is_poll(&self, url: &str) -> bool {
        self.successes.get(without_query(url)).is_some_and(|count| *count >= POLL_REPEATS)
    }

    /// Reports a request's status, or why it has none. Only the first answer counts.
    pub fn answer(&mut self, id: &str, status: Option<u64>, failure: Option<&str>, signals: &mut Signals) {
        let is_answer = status.is_some() || failure.is_some();
        let Some(request) = self.in_flight.get_mut(id).filter(|request| is_answer && !request.answered) else { return };
        request.answered = true;
        let ended = Request {
            id: id.to_owned(),
            method: request.method.clone(),
            url: request.url.clone(),
            status: status.map(|status| status as u16),
            failure: failure.map(str::to_owned),
            millis: request.began.elapsed().as_millis() as u64,
            ..Request::default()
        };
        if request.awaited.is_some() {
            let count = self.successes.entry(without_query(&ended.url).to_owned()).or_default();
            *count = if ended.is_error() { 0 } else { *count + 1 };
        }
        // The browser sends these by itself. A preflight's 204 must not pass for the answer to the real request.
        if !ended.url.ends_with("/favicon.ico") && (!request.is_preflight || ended.is_error()) {
            signals.push(Signal::Event(Event::Request(ended)));
        }
    }

    /// Forgets a request whose body has arrived or that has failed, and wakes a step that waits for it.
    pub fn finish(&mut self, id: &str, signals: &mut Signals) {
        signals.extend(self.in_flight.remove(id).and_then(|it| it.awaited).map(|_| Signal::Event(Event::Invalidated)));
    }

    /// Forgets the requests of a target that has gone.
    pub fn forget_sender(&mut self, sender: &str) {
        self.in_flight.retain(|_, request| request.sender != sender);
    }

    /// Stops waiting for the requests of a tab or frame that has loaded another document.
    pub fn stop_awaiting(&mut self, by: &str) {
        self.in_flight.values_mut().for_each(|request| drop(request.awaited.take_if(|awaited| awaited.by == by)));
    }

    /// Stops waiting for what the page load started.
    pub fn begin_action(&mut self) {
        self.in_flight.values_mut().for_each(|request| drop(request.awaited.take_if(|awaited| !awaited.own)));
        self.successes.clear();
    }

    /// The pending work of a tab whose document came at `loaded`. `is_in_tab` says whether a tab or frame is part of it.
    pub fn work(&self, is_in_tab: impl Fn(&str) -> bool, loaded: Option<Instant>) -> impl Iterator<Item = Work> {
        self.in_flight.values().filter_map(move |request| {
            let awaited = request.awaited.as_ref().filter(|awaited| is_in_tab(&awaited.by))?;
            let since_load = (!awaited.own).then(|| loaded.unwrap_or(request.began).elapsed());
            let kind = match request.answered {
                _ if awaited.is_code => WorkKind::StartUp,
                true => WorkKind::Stream,
                false => WorkKind::Request,
            };
            let what = format!("{} {}", request.method, request.url);
            Some(Work { kind, age: request.began.elapsed(), ..Work::task(what, since_load) })
        })
    }
}
