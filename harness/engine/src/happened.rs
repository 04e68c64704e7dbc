//! Whether the app has logged, thrown or requested what a condition describes.

use uiproof_core::{Code, Condition, Error, Result};

use crate::events::{AppEvent, EventLog, stream_of};
use crate::evidence::Evidence;
use crate::judge;

/// How many other events of the kind a failure shows.
const MAX_NEAREST: usize = 3;

/// The first fitting event from the number `from` on, in words. It is an error if there is none, but might have been.
pub(crate) fn first(events: &EventLog, from: usize, condition: &Condition) -> Result<Option<String>> {
    let mut unknown = None;
    for event in events.since(from) {
        match judge::event_fits(condition, event) {
            Ok(None) => {}
            Err(error) if error.code == Code::PartialSnapshot => unknown = Some(error),
            found => return found,
        }
    }
    let missed = events.missed_since(from, stream_of(condition)).map(|why| {
        Error::new(Code::PartialSnapshot, format!("none, but it may have been missed: {why}"))
            .hint("use `expect` right after the action")
    });
    unknown.or(missed).map_or(Ok(None), Err)
}

/// `Ok` if an event from the number `from` on fits. A failure shows the latest ones of its kind.
pub(crate) fn since(events: &EventLog, from: usize, condition: &Condition, evidence: &Evidence) -> Result<()> {
    if first(events, from, condition)?.is_some() {
        return Ok(());
    }
    let latest = |show: &dyn Fn(&AppEvent) -> Option<String>| -> Vec<String> {
        events.since(from).rev().filter_map(show).take(MAX_NEAREST).collect()
    };
    let to_same_address = latest(&|event| match (condition, event) {
        (Condition::Request(pattern), AppEvent::Sent(sent)) if judge::url_fits(&pattern.url, &sent.url) == Ok(true) => {
            Some(pattern.show(sent, |body| evidence.redact(body)))
        }
        _ => None,
    });
    let of_same_kind = |event: &AppEvent| match (condition, event) {
        (Condition::Log(_), AppEvent::Log(_))
        | (Condition::Request(_), AppEvent::Sent(_))
        | (Condition::Response { .. }, AppEvent::Request(_)) => Some(judge::in_words(event)),
        _ => None,
    };
    let nearest = if to_same_address.is_empty() { latest(&of_same_kind) } else { to_same_address };
    Err(Error::new(Code::CheckFailed, "none").nearest(nearest))
}
