//! Which of an app's pending work a step waits for, and which leaves a verdict unknown while it goes on.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use uiproof_core::WorkKind::{Busy, Grace, Later, Poll, Request, StartUp, Stream, Task, Timer};
use uiproof_core::{Code, Error, Result, Work, locked, show_duration};

use crate::settings::Settings;

/// How far the look-ahead goes, and how long a stream may run before it is taken for a feed.
pub(crate) const HORIZON: Duration = Duration::from_secs(30);

/// The [keys](Work::key) of the requests that a session of this process has taken for long polls.
static LONG_POLLS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Why the engine waits. `absence` says that the verdict rests on something not being there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Action,
    Read,
    Check {
        absence: bool,
    },
    /// As for a check, but timers are about to be run and not waited for. An answer is waited for for `patience`.
    LookAhead {
        absence: bool,
        patience: Duration,
    },
    /// Between the timers that `advance_clock` runs. Time passes over what was already pending when it began.
    Advance,
}

impl Purpose {
    fn is_for_verdict(self) -> bool {
        matches!(self, Purpose::Check { .. } | Purpose::LookAhead { .. })
    }

    fn is_for_absence(self) -> bool {
        matches!(self, Purpose::Check { absence: true } | Purpose::LookAhead { absence: true, .. })
    }

    /// The part of the pending work that is waited for.
    pub fn awaited<'a>(self, all: &'a [Work], settings: &'a Settings) -> impl Iterator<Item = &'a Work> {
        all.iter().filter(move |work| self.awaits(work, all, settings))
    }

    fn awaits(self, work: &Work, all: &[Work], settings: &Settings) -> bool {
        let Settings { check_time, action_time, load_time, .. } = *settings;
        let is_own = work.since_load.is_none();
        let is_new_load = work.since_load.is_some_and(|age| age < load_time);
        match (self, work.kind) {
            (Purpose::Advance, Task) => !work.outlived && (is_own || is_new_load),
            (Purpose::Advance, Request | StartUp | Poll) => !work.outlived && work.age < check_time,
            (Purpose::Advance, _) => false,
            (Purpose::LookAhead { patience, .. }, Poll) => work.age < patience,
            (_, Poll | Later) | (Purpose::Action, Grace) => false,
            (Purpose::Action, Timer) if work.idle && is_own => false,
            (Purpose::Action | Purpose::Read, kind) => match kind {
                StartUp if !is_own => !work.outlived && work.age < action_time,
                _ if !is_own => !work.outlived && is_new_load,
                Busy | Stream => !work.outlived && work.age < load_time,
                _ => self == Purpose::Read || work.age < action_time,
            },
            (Purpose::LookAhead { .. }, Timer) if is_own => false,
            (Purpose::LookAhead { .. }, Busy) if has_timers(all) => false,
            _ if self.is_for_absence() && is_still_loading(work) => true,
            (_, Stream) if is_own => work.age < HORIZON,
            (_, Stream) => is_new_load || (self.is_for_absence() && work.age < check_time),
            (_, Request) if !is_own && work.outlived && locked(&LONG_POLLS).contains(&work.key) => is_new_load,
            (_, Request | StartUp) if !is_own => is_new_load || work.age < check_time,
            (_, Busy) => work.age < check_time,
            _ => is_own || is_new_load,
        }
    }

    /// An error if the end state cannot be judged while this work goes on.
    pub fn allows_verdict(self, all: &[Work]) -> Result<()> {
        let skips = matches!(self, Purpose::LookAhead { .. });
        // A message may need no answer. A request does, however often it has been repeated, and only a request has a key.
        let is_stalled = |work: &Work| {
            matches!(self, Purpose::LookAhead { patience, .. } if work.age >= patience)
                && work.kind == Poll
                && !work.key.is_empty()
        };
        let is_unfinished = |work: &Work| {
            work.since_load.is_none() && (is_stalled(work) || (work.is_under_way() && !(skips && work.kind == Timer)))
        };
        let keeps_absence_open = |work: &Work| {
            self.is_for_absence() && is_still_loading(work) && !(skips && work.kind == Busy && has_timers(all))
        };
        let named = |wanted: &dyn Fn(&Work) -> bool| {
            let names: Vec<&str> = all.iter().filter(|work| wanted(work)).map(|work| &*work.what).take(5).collect();
            (!names.is_empty()).then(|| names.join(", "))
        };
        let found = (named(&is_unfinished).map(|names| format!("the app still busy: {names}")))
            .or_else(|| named(&keeps_absence_open).map(|names| format!("the page still loading: {names}")));
        let Some(found) = found.filter(|_| self.is_for_verdict()) else { return Ok(()) };
        let is_only_marked =
            !all.iter().any(|work| work.kind != Busy && (is_unfinished(work) || keeps_absence_open(work)));
        Err(Error::new(Code::Unsettled, found).hint(if is_only_marked {
            "allow more time with `within`, or have the app clear `aria-busy` when the region is ready"
        } else {
            "allow more time with `within`, or list a long poll under `background` in uiproof.toml"
        }))
    }
}

/// Whether it says that the page is not all there yet. A page that has taken an action since is no longer loading.
fn is_still_loading(work: &Work) -> bool {
    !work.outlived && (work.kind == Busy || (work.since_load.is_some() && matches!(work.kind, Request | StartUp)))
}

/// Whether there are timers for the look-ahead to run.
pub(crate) fn has_timers(all: &[Work]) -> bool {
    all.iter().any(|work| work.kind == Later || (work.kind == Timer && work.since_load.is_none()))
}

/// Whether the look-ahead may have to run it, or wait for it. What a load began and has had its time for, it does not.
pub(crate) fn may_change_screen(work: &Work) -> bool {
    work.since_load.is_none() || work.is_deferred()
}

/// Whether a snapshot should say that the app is busy with it.
pub(crate) fn is_worth_naming(work: &Work) -> bool {
    let must_end = work.since_load.is_none() && work.is_under_way();
    must_end || !(work.outlived || matches!(work.kind, Poll | Later | Grace))
}

/// Remembers the long polls among the work that a verdict has stopped waiting for, and warns of each such piece.
pub(crate) fn give_up_on(all: &[Work], purpose: Purpose, settings: &Settings) -> Vec<String> {
    let warning = |Work { what, kind, age, since_load, outlived, key, .. }: &Work| {
        let taken_for = |name: &str, time| {
            format!(
                "{what} was taken for {name} after {}; list it under `background` to save the wait",
                show_duration(time)
            )
        };
        match (kind, since_load, purpose) {
            (Stream, None, _) if *age >= HORIZON => Some(taken_for("a feed", HORIZON)),
            (Request, Some(_), _) if *age >= settings.check_time => {
                let is_news = !outlived || locked(&LONG_POLLS).insert(key.clone());
                is_news.then(|| taken_for("a long poll", settings.check_time))
            }
            (Poll, _, Purpose::LookAhead { patience, .. }) if *age >= patience => Some(format!(
                "{what} was waited for in vain for {}; if it may take longer, allow that with `within`",
                show_duration(patience)
            )),
            _ => None,
        }
    };
    if purpose.is_for_verdict() { all.iter().filter_map(warning).collect() } else { Vec::new() }
}
