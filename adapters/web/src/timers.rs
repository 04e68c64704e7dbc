//! A tab's clock: its date, and running its timers early, in all of its documents together.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Result, Timers};

use crate::driver::Prelude;
use crate::page::Page;
use crate::script::page_call;

/// How often an attached browser is asked whether its timers have run.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What `set_clock` and `advance_clock` have made of the date, which every later document is to have too.
#[derive(Default)]
pub(crate) struct Date {
    /// Milliseconds since 1970 at which it stands still.
    fixed: Option<f64>,
    /// The milliseconds by which it has been advanced.
    skipped: f64,
}

/// The arguments of the page script's `runTimers` and `nextTimer`.
fn arguments(timers: Timers, limit: f64, to_limit: bool) -> Value {
    let grain = if let Timers::All { grain } = timers { Some(millis(grain)) } else { None };
    json!({ "all": grain.is_some(), "grain": grain.unwrap_or_default(), "limit": limit, "toLimit": to_limit })
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub(crate) fn duration(millis: f64) -> Duration {
    Duration::try_from_secs_f64(millis / 1000.0).unwrap_or_default()
}

impl Page {
    pub(crate) fn fix_date(&mut self, time: i64, deadline: Deadline) -> Result<()> {
        self.date.fixed = Some(time as f64);
        self.send_date(deadline)
    }

    fn send_date(&mut self, deadline: Deadline) -> Result<()> {
        let date = json!({ "fixed": self.date.fixed, "skipped": self.date.skipped });
        let source = page_call("tellDate", &json!([self.channel, date.to_string()]));
        let added = self.driver.add_prelude(Prelude { source, runs_now: true }, deadline);
        added.map_err(
            |error| if error.code == Code::Unsupported { Error::unsupported("changing the clock") } else { error },
        )
    }

    /// Refuses a browser whose clock cannot be advanced, before any timer has been run.
    pub(crate) fn prepare_to_advance(&mut self, deadline: Deadline) -> Result<()> {
        if self.is_attached() {
            return Err(Error::unsupported("moving the clock of a browser that was only attached to"));
        }
        self.send_date(deadline)
    }

    /// Skips some of `limit`, with all timers.
    pub(crate) fn advance(&mut self, timers: Timers, limit: Duration, deadline: Deadline) -> Result<Option<Duration>> {
        self.refuse_dialog()?;
        let skipped = self.run_timers(timers, millis(limit), deadline)?.unwrap_or_default();
        self.date.skipped += skipped;
        self.date.fixed = self.date.fixed.map(|fixed| fixed + skipped);
        // The last microseconds may be lost in rounding.
        if skipped + 0.01 < millis(limit) {
            return Ok(Some(duration(skipped)));
        }
        self.send_date(deadline).map(|()| Some(limit))
    }

    /// Runs the next timers that actions have left, if they are due within `limit`, and gives the time that this skipped.
    pub(crate) fn look_ahead(&mut self, limit: Duration, deadline: Deadline) -> Result<Option<Duration>> {
        if self.driver.tab()?.dialog.is_some() {
            return Ok(None);
        }
        if !self.is_attached() {
            return Ok(self.run_timers(Timers::OfActions, millis(limit), deadline)?.map(duration));
        }
        // A person may go on using this browser, so its time really passes.
        let began = Instant::now();
        let is_due =
            self.next_timers(Timers::OfActions, deadline)?.first().is_some_and(|(time, _)| *time <= millis(limit));
        is_due.then(|| self.listen(POLL_INTERVAL).map(|()| began.elapsed())).transpose()
    }

    fn is_attached(&self) -> bool {
        self.device.name == "attached"
    }

    /// The documents that have timers to run, each with the time until its next, the soonest first.
    fn next_timers(&mut self, timers: Timers, deadline: Deadline) -> Result<Vec<(f64, String)>> {
        let mut next = Vec::new();
        for token in self.mirror.tokens(&self.driver.tab()?.id) {
            let time: Option<Option<f64>> = self.call(&token, "nextTimer", arguments(timers, 0.0, false), deadline)?;
            next.extend(time.flatten().map(|time| (time, token)));
        }
        next.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(next)
    }

    /// Has the document whose timer is next run on until another's is due, and the others keep up with it.
    fn run_timers(&mut self, timers: Timers, mut limit: f64, deadline: Deadline) -> Result<Option<f64>> {
        let tokens = self.mirror.tokens(&self.driver.tab()?.id);
        let next = if tokens.len() > 1 { self.next_timers(timers, deadline)? } else { Vec::new() };
        let Some(leader) = next.first().map(|(_, token)| token).or(tokens.first()) else { return Ok(None) };
        limit = next.get(1).map_or(limit, |(time, _)| limit.min(*time));
        let wanted = arguments(timers, limit, matches!(timers, Timers::All { .. }));
        // A timer may have led to another page or opened a dialog, which is worth another look.
        let Some(skipped) = self.call::<Option<f64>>(leader, "runTimers", wanted, deadline)? else {
            return Ok(Some(next.first().map_or(0.0, |(time, _)| time.min(limit))));
        };
        for token in tokens.iter().filter(|token| *token != leader) {
            let mut left = skipped.unwrap_or_default();
            while left > 0.0 {
                let done: Option<Option<f64>> =
                    self.call(token, "runTimers", arguments(timers, left, true), deadline)?;
                left -= done.flatten().unwrap_or(left);
            }
        }
        Ok(skipped)
    }
}
