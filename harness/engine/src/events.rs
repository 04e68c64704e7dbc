//! What the app has logged, thrown and requested in a session.

use std::collections::VecDeque;

use uiproof_core::{Condition, LogLine, Request, Stream};

/// Something that the app did, apart from its screen.
#[derive(Clone, Debug)]
pub(crate) enum AppEvent {
    Log(LogLine),
    PageError(String),
    Request(Request),
    /// Some events of this kind were lost, for this reason.
    Missed(Stream, String),
}

/// The kind of event that a condition is about.
pub(crate) fn stream_of(condition: &Condition) -> Stream {
    match condition {
        Condition::Response { .. } | Condition::HttpError => Stream::Requests,
        Condition::Log(_) => Stream::Logs,
        Condition::PageError => Stream::PageErrors,
        _ => Stream::Screen,
    }
}

const MAX_EVENTS: usize = 5_000;

/// The most recent events. Each has a number, counted from the start of the session.
#[derive(Default)]
pub(crate) struct EventLog {
    kept: VecDeque<AppEvent>,
    dropped: usize,
}

impl EventLog {
    pub fn push(&mut self, event: AppEvent) {
        self.kept.push_back(event);
        if self.kept.len() > MAX_EVENTS {
            self.kept.pop_front();
            self.dropped += 1;
        }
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
            AppEvent::Request(_) | AppEvent::Missed(..) => None,
        });
        lines.collect()
    }

    pub fn requests_since(&self, number: usize) -> Vec<Request> {
        let requests = self.since(number).filter_map(|event| match event {
            AppEvent::Request(request) => Some(request.clone()),
            _ => None,
        });
        requests.collect()
    }
}
