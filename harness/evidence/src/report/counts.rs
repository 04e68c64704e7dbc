//! Counts verdicts.

use serde::Serialize;
use uiproof_core::Verdict;

use crate::reader::Journal;

/// How many runs had each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Counts {
    pub pass: usize,
    pub fail: usize,
    pub inconclusive: usize,
}

impl Counts {
    pub(super) fn add(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Pass => &mut self.pass,
            Verdict::Fail => &mut self.fail,
            Verdict::Inconclusive => &mut self.inconclusive,
        } += 1;
    }

    pub(super) fn of<'a>(runs: impl IntoIterator<Item = &'a Journal>) -> Counts {
        let mut counts = Counts::default();
        runs.into_iter().for_each(|run| counts.add(run.end.verdict));
        counts
    }
}
