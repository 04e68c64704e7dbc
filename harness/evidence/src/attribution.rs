//! Files each log line and request under the action that it followed.
//!
//! An action returns when its input is delivered, so the journal has most of what it caused on the lines after it.

use crate::format::{EndRecord, Since, StepRecord};

/// Moves the logs and requests of every line to the latest action whose input came before them.
pub(crate) fn file_under_actions(steps: &mut [StepRecord], end: &mut EndRecord) {
    let mut action: Option<usize> = None;
    for at in 0..steps.len() {
        let (earlier, rest) = steps.split_at_mut(at);
        let step = &mut rest[0];
        let own = match step.after_input {
            _ if step.route.is_none() => (0, 0),
            Some(own) => (own.logs, own.requests),
            None => (usize::MAX, usize::MAX),
        };
        if let Some(action) = action {
            move_all_but(own, &mut step.since, &mut earlier[action].since);
        }
        action = step.route.map(|_| at).or(action);
    }
    if let Some(action) = action {
        move_all_but((0, 0), &mut end.since, &mut steps[action].since);
    }
}

/// Moves all but the last so many log lines and requests.
fn move_all_but((logs, requests): (usize, usize), from: &mut Since, to: &mut Since) {
    to.logs.extend(from.logs.drain(..from.logs.len().saturating_sub(logs)));
    to.requests.extend(from.requests.drain(..from.requests.len().saturating_sub(requests)));
}
