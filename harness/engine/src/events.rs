//! What the app has logged, thrown and requested in a session.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use uiproof_core::{Condition, LogLine, Request, SentRequest, Stream};

/// Something that the app did, apart from its screen.
#[derive(Clone, Debug)]
pub(crate) enum AppEvent {
    Log(LogLine),
    PageError(String),
    Sent(Arc<SentRequest>),
    Request(Request),
    /// Some events of this kind were lost, for this reason.
    Missed(Stream, String),
}

/// The kind of event that a condition is about.
pub(crate) fn stream_of(condition: &Condition) -> Stream {
    match condition.positive() {
        Condition::Request(_) | Condition::Response { .. } | Condition::HttpError => Stream::Requests,
        Condition::Log(_) => Stream::Logs,
        Condition::PageError => Stream::PageErrors,
        _ => Stream::Screen,
    }
}

const MAX_EVENTS: usize = 5_000;
/// Past this, the bodies of the oldest requests are forgotten.
const MAX_BODIES_BYTES: usize = 32 << 20;

/// The most recent events. Each has a number, counted from the start of the session.
#[derive(Default)]
pub(crate) struct EventLog {
    kept: VecDeque<AppEvent>,
    dropped: usize,
    /// How many of `kept` are the starts of requests, which have a limit of their own.
    sent: usize,
    /// At least the length of their bodies.
    body_bytes: usize,
}

impl EventLog {
    pub fn push(&mut self, mut event: AppEvent) {
        match &mut event {
            AppEvent::Sent(sent) => {
                self.make_room(sent.body.as_ref().map_or(0, String::len));
                if let Some(known) = self.sent_as(&sent.id, &sent.method, &sent.url) {
                    return known.clone_from(sent);
                }
                self.sent += 1;
            }
            AppEvent::Request(ended) => {
                ended.stubbed = self.sent_as(&ended.id, &ended.method, &ended.url).is_some_and(|sent| sent.stubbed)
            }
            _ => {}
        }
        self.kept.push_back(event);
        while self.sent.max(self.kept.len() - self.sent) > MAX_EVENTS {
            self.sent -= usize::from(matches!(self.kept.pop_front(), Some(AppEvent::Sent(_))));
            self.dropped += 1;
        }
    }

    /// The start of a request. A redirect may keep the id.
    fn sent_as(&mut self, id: &str, method: &str, url: &str) -> Option<&mut Arc<SentRequest>> {
        self.kept.iter_mut().rev().find_map(|event| match event {
            AppEvent::Sent(sent) if sent.id == id && sent.method == method && sent.url == url => Some(sent),
            _ => None,
        })
    }

    /// Counts a new body, and at the limit keeps only the newest half.
    fn make_room(&mut self, bytes: usize) {
        if self.body_bytes + bytes > MAX_BODIES_BYTES {
            self.body_bytes = 0;
            for event in self.kept.iter_mut().rev() {
                let AppEvent::Sent(sent) = event else { continue };
                match sent.body.as_ref().map_or(0, String::len) {
                    length if length == 0 || self.body_bytes < MAX_BODIES_BYTES / 2 => self.body_bytes += length,
                    _ => Arc::make_mut(sent).body = None,
                }
            }
        }
        self.body_bytes += bytes;
    }

    /// The number that the next one will get.
    pub fn next_number(&self) -> usize {
        self.dropped + self.kept.len()
    }

    /// Why some events of a kind from `number` on are not here, if any are not.
    pub fn missed_since(&self, number: usize, stream: Stream) -> Option<String> {
        if number < self.dropped && stream != Stream::Screen {
            return Some(format!("only the last {MAX_EVENTS} log lines and requests are kept"));
        }
        self.since(number).find_map(|event| match event {
            AppEvent::Missed(what, why) if *what == stream => Some(why.clone()),
            _ => None,
        })
    }

    pub fn since(&self, number: usize) -> impl DoubleEndedIterator<Item = &AppEvent> {
        self.kept.iter().skip(number.saturating_sub(self.dropped))
    }

    /// The events from `first` until before `end`.
    pub fn between(&self, first: usize, end: usize) -> impl Iterator<Item = &AppEvent> {
        self.since(first).take(end.saturating_sub(first.max(self.dropped)))
    }

    pub fn logs_since(&self, number: usize) -> Vec<LogLine> {
        let lines = self.since(number).filter_map(|event| match event {
            AppEvent::Log(line) => Some(line.clone()),
            AppEvent::PageError(text) => {
                Some(LogLine { source: "page".into(), level: "error".into(), text: text.clone() })
            }
            AppEvent::Sent(_) | AppEvent::Request(_) | AppEvent::Missed(..) => None,
        });
        lines.collect()
    }

    /// The requests that have ended, each with what it carried.
    pub fn requests_with_contents(&self) -> Vec<Request> {
        let sent =
            self.kept.iter().filter_map(|event| if let AppEvent::Sent(sent) = event { Some(sent) } else { None });
        let sent: HashMap<_, _> = sent.map(|sent| ((&sent.id, &sent.method, &sent.url), sent)).collect();
        let with_contents = |ended: Request| {
            let sent = sent.get(&(&ended.id, &ended.method, &ended.url)).map(|sent| Arc::clone(sent));
            Request { sent, ..ended }
        };
        self.requests_since(0).into_iter().map(with_contents).collect()
    }

    pub fn requests_since(&self, number: usize) -> Vec<Request> {
        let requests = self.since(number).filter_map(|event| match event {
            AppEvent::Request(request) => Some(request.clone()),
            _ => None,
        });
        requests.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_bodies_become_unknown_and_cost_no_other_event() {
        let mut log = EventLog::default();
        for number in 0..600 {
            let id = number.to_string();
            let sent = SentRequest { id: id.clone(), body: Some("x".repeat(64 << 10)), ..SentRequest::default() };
            log.push(AppEvent::Sent(Arc::new(sent)));
            log.push(AppEvent::Request(Request { id, ..Request::default() }));
        }
        let has_body = |request: &Request| request.sent.as_ref().unwrap().body.is_some();
        let all = log.requests_with_contents();
        assert!(all.len() == 600 && !has_body(&all[0]) && has_body(&all[599]));
        assert!(all.iter().filter(|request| has_body(request)).count() <= 512);
    }
}
