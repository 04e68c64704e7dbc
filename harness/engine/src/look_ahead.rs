//! Running an app's timers early, in order, and letting each request that they make finish.
//!
//! The look-ahead does so at the end of a run, with the timers that actions have left, while the `never` clauses and the
//! [rechecks](crate::recheck) watch. `advance_clock` does so with all timers.

use std::time::Duration;

use uiproof_core::{Action, Code, Deadline, Error, Operation, Result, Scope, Timers, WorkKind, exact_duration};

use crate::never;
use crate::observer::Observer;
use crate::results::Results;
use crate::settle::{self, Settled};
use crate::work::{HORIZON, Purpose, has_timers};

/// While the clock is advanced, short timers run this many times, or once a second if that is more.
const SHORT_TIMER_RUNS: u32 = 2000;

/// An action may rightly change what has been checked, and leaves timers of its own.
pub(crate) fn begin_action(observer: &mut Observer, action: &Action) -> Result<()> {
    use Operation::*;
    match action {
        Action::Device(SaveState(_) | Download | DownloadTo(_) | Stub(_) | Unstub(_)) => return Ok(()),
        // The contract has said what time it is, so no more is skipped.
        Action::Device(AdvanceClock(_)) => observer.horizon = Duration::ZERO,
        _ => observer.horizon = HORIZON,
    }
    observer.rechecks.clear();
    observer.watches.active.retain(|watch| !watch.ends_with_action);
    observer.watch(None)
}

/// Looks ahead if anything that the app may still do can change the verdict, and enters what came of it in the results.
pub(crate) fn end(observer: &mut Observer, results: &mut Results) -> Result<()> {
    let has_clauses = !observer.watches.active.is_empty();
    let errors_matter = observer.device.running && observer.settings.page_errors_fail;
    if !has_clauses && observer.rechecks.is_empty() && !errors_matter {
        return observer.wait(Duration::ZERO);
    }
    let settled = skip_to_horizon(observer);
    if let Some(cause) = observer.rechecks.last_cause() {
        let broken = observer.faults.iter_mut().filter(|fault| fault.error.code == Code::NeverViolated);
        broken.for_each(|fault| fault.error.message += &format!(", after {cause}"));
    }
    let settled = settled?;
    observer.warn_of_unfinished(&settled);
    let unfinished = settled.finished().err().filter(|_| !has_clauses);
    observer.faults.extend(observer.rechecks.end(unfinished));
    observer.wait(Duration::ZERO)?;
    if has_clauses { never::end(observer, results, settled) } else { Ok(()) }
}

/// Lets the app finish, and gives the screen that it ends on.
fn skip_to_horizon(observer: &mut Observer) -> Result<Settled> {
    observer.watch(None)?;
    let absence = !observer.watches.active.is_empty() || observer.rechecks.has_absence();
    let patience = observer.settings.check_time.max(observer.rechecks.patience());
    // Time that really passes is not taken from the horizon, or a slow machine would skip less. It has its own limit, by
    // which each timer that was due within the horizon has run by itself.
    let real_horizon = Deadline::after(HORIZON.max(patience));
    let wait = |observer: &mut Observer, purpose| {
        settle::wait(observer, &Scope::default(), Deadline::after(patience), purpose)
    };
    if observer.horizon.is_zero() {
        return wait(observer, Purpose::Check { absence });
    }
    let purpose = Purpose::LookAhead { absence, patience };
    loop {
        let settled = wait(observer, purpose)?;
        let awaited = || purpose.awaited(&settled.pending, &observer.settings);
        // A chain's next request may have begun just now, and has all of its time still to come.
        let is_overdue = awaited().any(|work| {
            (work.is_under_way() || work.kind == WorkKind::Busy) && (work.age.is_zero() || work.age >= patience)
        });
        if settled.finished().is_err() && (is_overdue || real_horizon.passed()) {
            return Ok(settled);
        }
        let is_waiting = awaited().next().is_some();
        if (is_waiting && !real_horizon.passed())
            || (!is_waiting && has_timers(&settled.pending) && skip(observer, real_horizon)?)
        {
            continue;
        }
        // A region that no timer is going to fill is waited for as a check would.
        let is_busy = settled.pending.iter().any(|work| work.kind == WorkKind::Busy);
        return if is_busy { wait(observer, Purpose::Check { absence }) } else { Ok(settled) };
    }
}

/// Runs the next timers. False if none is due before the horizon.
fn skip(observer: &mut Observer, real_horizon: Deadline) -> Result<bool> {
    let left = observer.horizon;
    if left.is_zero() || real_horizon.passed() {
        return Ok(false);
    }
    let (adapter, deadline) = observer.device.adapter()?;
    let skipped = adapter.skip_time(Timers::OfActions, left, deadline)?;
    observer.horizon = left.saturating_sub(skipped.unwrap_or_default());
    observer.wait(Duration::ZERO)?;
    Ok(skipped.is_some())
}

/// Moves the app's clock on by `time`, before `limit`.
pub(crate) fn advance_clock(observer: &mut Observer, time: Duration, limit: Deadline) -> Result<()> {
    let timers = Timers::All { grain: (time / SHORT_TIMER_RUNS).min(Duration::from_secs(1)) };
    let mut left = time;
    loop {
        let patience = limit.capped(observer.settings.check_time);
        settle::wait(observer, &Scope::default(), patience, Purpose::Advance)?;
        if left.is_zero() {
            return Ok(());
        }
        if limit.passed() {
            let message =
                format!("the clock had moved only {} of {}", exact_duration(time - left), exact_duration(time));
            return Err(Error::new(Code::DeadlineExceeded, message)
                .hint("each timer and request takes real time; advance less, or list a poll under `background`"));
        }
        let (adapter, deadline) = observer.device.adapter()?;
        left = left.saturating_sub(adapter.skip_time(timers, left, deadline)?.unwrap_or_default());
    }
}
