//! The four clauses: when a condition is looked at, for how long, and what follows when it does not hold.

use std::time::{Duration, Instant};

use uiproof_core::{
    Attachment, Capability, Check, Claim, Clause, Code, Condition, Deadline, Error, Result, Source, show_duration,
};

use crate::engine::{Draft, Engine};
use crate::history::{Happening, Trees};
use crate::ledger::Fault;
use crate::observer::{POLL, Settled, Watch};
use crate::{judge, resolve};

/// The closure of a `holds` condition.
pub(crate) type Probe<'a> = &'a mut dyn FnMut() -> bool;

/// A page that answers this long after a check's deadline has not shown the result in time.
const LATE: Duration = Duration::from_secs(2);

impl Engine {
    pub(crate) fn check(&mut self, check: &Check, probe: Option<Probe<'_>>, draft: &mut Draft) -> Result<()> {
        let Check { clause, condition, within } = check;
        self.can_observe(condition)?;
        if *clause == Clause::Never {
            if within.is_some() {
                return Err(Error::new(Code::InvalidArgs, "`never` takes no time limit")
                    .hint("it watches until the session ends; remove `within`"));
            }
            return self.start_watch(condition, draft.source.clone());
        }
        let time = within.unwrap_or(self.observer.settings.check_time);
        if let Err(mut error) = self.await_condition(check, time, probe, draft) {
            if !self.observer.faults.is_empty() {
                return Err(error);
            }
            if resolve::may_change(&error) && !matches!(condition, Condition::Looks(_)) {
                let end = error.message.find('\n').unwrap_or(error.message.len());
                error.message.insert_str(end, &format!(" after {}", show_duration(time)));
                error = error.expected(condition);
            }
            if let (Condition::MatchesTree { .. }, Some(tree)) = (condition, &self.observer.last) {
                let text = self.redact(&crate::tree_pattern::write(tree));
                draft.attachments.push(Attachment { name: "actual.tree".into(), bytes: text.into_bytes() });
            }
            if *clause == Clause::Require && error.code == Code::CheckFailed {
                error.code = Code::PreconditionUnmet;
                error = error.hint("the contract did not start where it assumes; check its start page and its setup");
            }
            return Err(error);
        }
        if *clause != Clause::Require {
            self.ledger.held(condition.layer());
        }
        Ok(())
    }

    pub(crate) fn can_observe(&self, condition: &Condition) -> Result<()> {
        let (needed, what) = match condition {
            Condition::Url(_) => (Capability::Url, "reading a URL"),
            Condition::Response { .. } | Condition::HttpError => (Capability::Requests, "observing requests"),
            Condition::Log(_) => (Capability::Logs, "reading the app's log"),
            Condition::PageError => (Capability::PageErrors, "observing uncaught errors"),
            _ => return Ok(()),
        };
        if self.observer.device.capabilities.contains(&needed) { Ok(()) } else { Err(Error::unsupported(what)) }
    }

    fn await_condition(
        &mut self,
        check: &Check,
        time: Duration,
        mut probe: Option<Probe<'_>>,
        draft: &mut Draft,
    ) -> Result<()> {
        let Check { clause, condition, .. } = check;
        let until = Deadline::after(time);
        let too_late = Deadline::after(time.saturating_add(LATE));
        let needs_picture = matches!(condition, Condition::Looks(_));
        let at_any_moment = *clause == Clause::Expect && !judge::is_absence(condition) && !needs_picture;
        let evented = self.observer.device.capabilities.contains(&Capability::Moments);
        loop {
            if at_any_moment && self.held_at_an_unspent_moment(condition)? {
                return Ok(());
            }
            let last_look = until.passed();
            let settled = match clause {
                _ if at_any_moment => Settled { snapshot: self.observer.snapshot(until)?, busy: Vec::new() },
                Clause::Require => Settled { busy: Vec::new(), ..self.observer.settle_briefly()? },
                _ => self.observer.settle(until)?,
            };
            draft.before.get_or_insert_with(|| settled.snapshot.clone());
            unsettled(&settled).map_err(|error| error.expected(condition))?;
            let result = match (condition, &mut probe) {
                (Condition::Looks(look), _) => return self.judge_look(look, time, draft),
                (Condition::Holds(_), Some(probe)) => {
                    if probe() {
                        Ok(())
                    } else {
                        Err(Error::new(Code::CheckFailed, "false"))
                    }
                }
                _ if judge::is_about_happenings(condition) => self.has_happened(check),
                _ => judge::on_tree(condition, &settled.snapshot, &self.observer.settings.root),
            };
            match result {
                Ok(()) if evented && too_late.passed() && *clause != Clause::Require => {
                    let message = format!("no answer from the app within {}", show_duration(time));
                    return Err(Error::new(Code::DeadlineExceeded, message)
                        .expected(condition)
                        .hint("it held later; the page was too busy to be read in time"));
                }
                Ok(()) if at_any_moment => return Ok(()),
                Ok(()) => {
                    self.observer.unspent = Trees::default();
                    return self.was_there_before(condition);
                }
                Err(error) if last_look || !resolve::may_change(&error) => {
                    let caught = at_any_moment && self.held_at_an_unspent_moment(condition)?;
                    return if caught { Ok(()) } else { Err(error) };
                }
                Err(_) => self.observer.wait(POLL.min(until.left()))?,
            }
        }
    }

    /// Looks through the moments since the last input. The one that fits is kept, so the next `expect` starts there.
    fn held_at_an_unspent_moment(&mut self, condition: &Condition) -> Result<bool> {
        if judge::is_about_happenings(condition) || matches!(condition, Condition::Holds(_)) {
            return Ok(false);
        }
        while let Some(tree) = self.observer.unspent.oldest() {
            match judge::on_tree(condition, tree, &self.observer.settings.root) {
                Ok(()) => {
                    self.observer.use_moment();
                    return Ok(true);
                }
                // A ref's element may have come only after that moment.
                Err(error) if resolve::may_change(&error) || error.code == Code::StaleRef => {
                    self.observer.unspent.drop_oldest()
                }
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// `expect` asks about the time since the last action began; the other clauses about the whole session.
    fn has_happened(&self, check: &Check) -> Result<()> {
        let from = if check.clause == Clause::Expect { self.observer.action_began } else { 0 };
        let happenings = &self.observer.happenings;
        for happening in happenings.since(from) {
            if judge::happening_fits(&check.condition, happening)?.is_some() {
                return Ok(());
            }
        }
        if !happenings.reaches(from) {
            return Err(Error::new(Code::PartialSnapshot, "none among the last 5,000 log lines and requests")
                .hint("use `expect` right after the action"));
        }
        let same_kind = |happening: &&Happening| {
            matches!(
                (&check.condition, happening),
                (Condition::Log(_), Happening::Log(_)) | (Condition::Response { .. }, Happening::Request(_))
            )
        };
        let recent = happenings.since(from).rev().filter(same_kind).take(3).map(judge::in_words).collect();
        Err(Error::new(Code::CheckFailed, "none").nearest(recent))
    }

    fn was_there_before(&self, condition: &Condition) -> Result<()> {
        let Condition::Element { target, claim: Claim::Gone } = condition else { return Ok(()) };
        if self.observer.has_seen(target)? {
            return Ok(());
        }
        let earlier = self.before_last_action.as_ref().or(self.observer.last.as_ref());
        let nearest =
            earlier.into_iter().flat_map(|tree| tree.nearest(target, 3).into_iter().map(|at| tree.describe(at)));
        Err(Error::new(Code::NeverSeen, "no sign that it was ever there")
            .expected(condition)
            .nearest(nearest.collect())
            .hint(
                "check the locator; require that it is visible first, or use `absent` if it need not have been there",
            ))
    }

    fn start_watch(&mut self, condition: &Condition, source: Option<Source>) -> Result<()> {
        if matches!(condition, Condition::Holds(_) | Condition::Looks(_)) {
            return Err(Error::new(Code::InvalidArgs, format!("`never` cannot watch for {condition}"))
                .hint("only the screen, logs and requests can be watched; use `ensures` for this"));
        }
        let (adapter, deadline) = self.observer.adapter()?;
        adapter.watch_closely(deadline)?;
        // What is still queued happened before the watch began.
        self.observer.wait(Duration::ZERO)?;
        self.observer.watches.push(Watch { condition: condition.clone(), source, since: Instant::now(), samples: 0 });
        // The page that is showing may have thrown while it loaded.
        let recent: Vec<Happening> = self.observer.happenings.since(self.observer.action_began).cloned().collect();
        recent.iter().for_each(|happening| self.observer.watch_happening(happening));
        if self.running {
            self.observer.snapshot(self.observer.within(self.observer.settings.action_time))?;
        }
        self.observer.wait(Duration::ZERO)
    }

    /// Lets the app settle under the `never` clauses, and counts those that stayed unbroken.
    pub(crate) fn end_watches(&mut self) -> Result<()> {
        let until = Deadline::after(self.observer.settings.check_time);
        let on_screen = |watch: &Watch| !judge::is_about_happenings(&watch.condition);
        let end = loop {
            let settled = self.observer.settle(until)?;
            let mut end = unsettled(&settled);
            if self.observer.watches.iter().any(on_screen) {
                end = end.and_then(|()| resolve::complete(&settled.snapshot));
            }
            if end.is_ok() || until.passed() {
                break end;
            }
            self.observer.wait(POLL)?;
        };
        let sampled = !self.observer.device.capabilities.contains(&Capability::Moments);
        for watch in std::mem::take(&mut self.observer.watches) {
            if sampled && on_screen(&watch) {
                let every = show_duration(watch.since.elapsed() / watch.samples.max(1));
                self.observer.warn(format!(
                    "`never` was sampled {} times, about every {every}: {}",
                    watch.samples, watch.condition
                ));
            }
            let layer = watch.condition.layer();
            match &end {
                Ok(()) => self.ledger.held(layer),
                Err(error) => {
                    let error = error.clone().expected(format!("never {}", watch.condition));
                    self.ledger.fault(Fault { error, source: watch.source, layer: Some(layer) });
                }
            }
        }
        Ok(())
    }
}

/// An end state cannot be judged while an action's own work is still going on.
fn unsettled(settled: &Settled) -> Result<()> {
    match settled.own_work() {
        work if work.is_empty() => Ok(()),
        work => {
            Err(Error::new(Code::Unsettled, format!("the app still busy: {}", work[..work.len().min(5)].join(", ")))
                .hint("allow more time with `within`, or list a long poll under `background` in uiproof.toml"))
        }
    }
}
