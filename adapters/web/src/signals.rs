//! The queue of what a browser has reported and the session has not read yet.
//!
//! A page keeps running between two steps, so the queue has limits. Whatever it drops leaves an [`Event::Missed`] in
//! its place, and a check about that kind of event can then no longer hold.

use std::collections::HashMap;

use uiproof_core::{Event, Stream};

use crate::driver::Signal;

/// The most signals of one [`Class`] that are kept.
const MAX_QUEUED: usize = 20_000;

/// Each class has its own limit, so that a flood of log lines costs no page error or screen update.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Screen,
    Logs,
    Requests,
    FailedRequests,
    SentRequests,
    PageErrors,
    Invalidations,
    Blocked,
}

impl Class {
    /// `None` for a signal that is never dropped.
    fn of(signal: &Signal) -> Option<Class> {
        const KEPT: [&str; 3] = [r#"{"type":"hello""#, r#"{"type":"input""#, r#"{"type":"secret""#];
        Some(match signal {
            Signal::Message { json, .. } if !KEPT.iter().any(|start| json.starts_with(start)) => Class::Screen,
            Signal::Event(Event::Log(_)) => Class::Logs,
            Signal::Event(Event::Request(request)) if request.is_error() => Class::FailedRequests,
            Signal::Event(Event::Request(_)) => Class::Requests,
            Signal::Event(Event::Sent(_)) => Class::SentRequests,
            Signal::Event(Event::PageError(_)) => Class::PageErrors,
            Signal::Event(Event::Invalidated) => Class::Invalidations,
            Signal::Event(Event::Blocked(_)) => Class::Blocked,
            _ => return None,
        })
    }

    /// `None` where the signals that remain have the same effect as those that were dropped.
    fn stream(self) -> Option<Stream> {
        match self {
            Class::Screen => Some(Stream::Screen),
            Class::Logs => Some(Stream::Logs),
            Class::Requests | Class::FailedRequests | Class::SentRequests => Some(Stream::Requests),
            Class::PageErrors => Some(Stream::PageErrors),
            Class::Invalidations | Class::Blocked => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Signals {
    queue: Vec<Signal>,
    counts: HashMap<Class, usize>,
}

impl Signals {
    pub fn push(&mut self, signal: Signal) {
        if let Some(class) = Class::of(&signal) {
            let count = self.counts.entry(class).or_default();
            *count += 1;
            if *count > MAX_QUEUED {
                *count -= MAX_QUEUED / 2;
                self.drop_oldest(class, MAX_QUEUED / 2);
            }
        }
        self.queue.push(signal);
    }

    /// Empties the queue. `None` if it held nothing.
    pub fn take(&mut self) -> Option<Vec<Signal>> {
        (!self.queue.is_empty()).then(|| std::mem::take(self).queue)
    }

    fn drop_oldest(&mut self, class: Class, count: usize) {
        let why = format!("the page reported more than {MAX_QUEUED} of them at once");
        let mut notice = class.stream().map(|what| Signal::Event(Event::Missed { what, why }));
        let mut dropped = 0;
        let replace = |signal: Signal| {
            if dropped == count || Class::of(&signal) != Some(class) {
                return Some(signal);
            }
            dropped += 1;
            notice.take()
        };
        self.queue = std::mem::take(&mut self.queue).into_iter().filter_map(replace).collect();
    }
}

impl Extend<Signal> for Signals {
    fn extend<T: IntoIterator<Item = Signal>>(&mut self, signals: T) {
        signals.into_iter().for_each(|signal| self.push(signal));
    }
}

#[cfg(test)]
mod tests {
    use uiproof_core::{LogLine, Request};

    use super::*;

    fn one_of_each() -> [(Signal, Stream); 5] {
        let request = |status| Request { method: "GET".into(), url: "/".into(), status, ..Request::default() };
        let line = LogLine { source: "console".into(), level: "info".into(), text: "hi".into() };
        [
            (Signal::Message { tab: String::new(), realm: String::new(), json: "{}".into() }, Stream::Screen),
            (Signal::Event(Event::Log(line)), Stream::Logs),
            (Signal::Event(Event::Request(request(Some(200)))), Stream::Requests),
            (Signal::Event(Event::Request(request(Some(500)))), Stream::Requests),
            (Signal::Event(Event::PageError("boom".into())), Stream::PageErrors),
        ]
    }

    #[test]
    fn a_flood_is_reported_and_costs_no_other_kind_of_signal() {
        for (at, (flooding, stream)) in one_of_each().iter().enumerate() {
            let mut signals = Signals::default();
            signals.extend(one_of_each().map(|(signal, _)| signal));
            signals.extend((0..MAX_QUEUED).flat_map(|_| one_of_each().into_iter().nth(at)).map(|(signal, _)| signal));
            signals.push(Signal::Event(Event::Secret("key".into())));
            let (kept, others): (Vec<_>, Vec<_>) =
                signals.take().unwrap().into_iter().partition(|signal| Class::of(signal) == Class::of(flooding));
            assert_eq!((kept.len(), others.len()), (MAX_QUEUED / 2 + 1, 6));
            assert!(matches!(&others[at], Signal::Event(Event::Missed { what, .. }) if what == stream));
            assert!(signals.take().is_none());
        }
    }
}
