//! The requests that pass the injecting proxy and that the hooks cannot see: scripts, styles, and those of workers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use uiproof_core::{Work, WorkKind, locked};

use crate::requests::without_query;

/// A request counts as pending this long after its response, as no event says when the page has handled it.
const GRACE_PERIOD: Duration = Duration::from_millis(200);
/// A request that has been answered this often since the action began is a poll.
const MAX_REPEATS: usize = 3;

#[derive(Clone, Default)]
pub(super) struct Traffic(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// When the top document loaded. `None` once an action has begun.
    loaded: Option<Instant>,
    requests: HashMap<u64, Request>,
    /// How often each address has been answered since the action began.
    answers: HashMap<String, usize>,
    count: u64,
}

struct Request {
    what: String,
    is_code: bool,
    is_own: bool,
    began: Instant,
    ended: Option<Instant>,
}

/// A request on its way. Dropping it ends it.
pub(super) struct Pending(Traffic, u64);

impl Traffic {
    /// Stops waiting for what the page load started. What starts from now on counts as caused by the action.
    pub fn begin_action(&self) {
        let mut state = locked(&self.0);
        state.loaded = None;
        state.answers.clear();
        state.requests.retain(|_, request| request.is_own && request.is_code);
    }

    /// Notes a new top document, to which what starts from now on belongs.
    pub fn begin_document(&self) {
        let mut state = locked(&self.0);
        *state = State { loaded: Some(Instant::now()), count: state.count, ..State::default() };
    }

    /// Notes a request, unless it is a poll.
    pub fn begin(&self, what: String, is_code: bool) -> Option<Pending> {
        let mut state = locked(&self.0);
        if !is_code && state.answers.get(without_query(&what)).is_some_and(|count| *count >= MAX_REPEATS) {
            return None;
        }
        state.count += 1;
        let (number, is_own) = (state.count, state.loaded.is_none());
        state.requests.insert(number, Request { what, is_code, is_own, began: Instant::now(), ended: None });
        Some(Pending(self.clone(), number))
    }

    /// What is pending. A worker's requests cannot be told from the page's, so with a worker all count.
    pub fn work(&self, has_workers: bool) -> Vec<Work> {
        let mut state = locked(&self.0);
        state.requests.retain(|_, request| request.ended.is_none_or(|ended| ended.elapsed() < GRACE_PERIOD));
        let since_load = |request: &Request| state.loaded.filter(|_| !request.is_own).map(|loaded| loaded.elapsed());
        let awaited = state.requests.values().filter(|request| request.is_code || has_workers);
        let work = |request: &Request| {
            let kind = if request.is_code { WorkKind::StartUp } else { WorkKind::Task };
            let (age, ended) = (request.began.elapsed(), request.ended.is_some());
            Work { kind, age, ended, ..Work::task(&request.what, since_load(request)) }
        };
        awaited.map(work).collect()
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let state = &mut *locked(&self.0.0);
        if let Some(request) = state.requests.get_mut(&self.1) {
            request.ended = Some(Instant::now());
            *state.answers.entry(without_query(&request.what).to_owned()).or_default() += 1;
        }
    }
}
