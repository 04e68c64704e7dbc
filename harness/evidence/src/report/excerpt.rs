//! Cuts a run's logs, requests and changes down to what the page holds. `report.json` and the journal have the rest.

use uiproof_core::text::shorten;
use uiproof_core::{LogLine, Request, Verdict};

use crate::format::{EndRecord, Since, StepRecord};

/// How many errors, and how many other lines, are kept of a run's logs, and as many of its requests.
const MAX_ITEMS: usize = 100;
const MAX_ITEMS_OF_A_PASS: usize = 25;
const MAX_CHANGES: usize = 60;
const MAX_CHARACTERS: usize = 600;

/// Keeps the latest errors and the latest other items. Gives how many log lines and requests are left out.
pub(super) fn shorten_run(steps: &mut [StepRecord], end: &mut EndRecord) -> usize {
    let most = if end.verdict == Verdict::Pass { MAX_ITEMS_OF_A_PASS } else { MAX_ITEMS };
    steps.iter_mut().flat_map(|step| &mut step.changes).for_each(shorten_changes);
    let (mut log_room, mut request_room, mut left_out) = ([most; 2], [most; 2], 0);
    for Since { logs, requests, effect, .. } in
        steps.iter_mut().map(|step| &mut step.since).chain([&mut end.since]).rev()
    {
        fold_repeats(logs);
        // A flood of `console.error` must not push out an uncaught error.
        left_out += keep_latest(logs, &mut log_room, |line: &LogLine| line.source == "page");
        left_out += keep_latest(requests, &mut request_room, Request::is_error);
        logs.iter_mut().for_each(|line| line.text = shorten(&line.text, MAX_CHARACTERS));
        requests.iter_mut().for_each(|request| request.url = shorten(&request.url, MAX_CHARACTERS));
        effect.iter_mut().for_each(|effect| shorten_changes(&mut effect.changes));
    }
    left_out
}

/// `room` is how many more of the other items, and of the errors, may be kept.
fn keep_latest<T>(items: &mut Vec<T>, room: &mut [usize; 2], is_error: impl Fn(&T) -> bool) -> usize {
    let all = items.len();
    items.reverse();
    items.retain(|item| {
        let room = &mut room[usize::from(is_error(item))];
        room.checked_sub(1).map(|less| *room = less).is_some()
    });
    items.reverse();
    all - items.len()
}

fn fold_repeats(logs: &mut Vec<LogLine>) {
    let folded = logs.chunk_by(PartialEq::eq).map(|same| match same.len() {
        1 => same[0].clone(),
        times => LogLine { text: format!("({times} times) {}", same[0].text), ..same[0].clone() },
    });
    *logs = folded.collect();
}

fn shorten_changes(changes: &mut Vec<String>) {
    let more = changes.len().saturating_sub(MAX_CHANGES);
    changes.truncate(MAX_CHANGES);
    changes.iter_mut().for_each(|line| *line = shorten(line, MAX_CHARACTERS));
    changes.extend((more > 0).then(|| format!("… and {more} more")));
}
