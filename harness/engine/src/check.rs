//! The clauses: when a condition is judged, for how long, and what follows when it does not hold.

use std::time::Duration;

use uiproof_core::{
    Attachment, Capability, Check, Claim, Clause, Code, Condition, Deadline, Error, Extent, Result, Scope,
    VisualComparator, show_duration,
};

use crate::camera::ScreenCamera;
use crate::draft::Draft;
use crate::evidence::Evidence;
use crate::lapse::Shown;
use crate::observer::{Observer, POLL};
use crate::paint::{self, Findings};
use crate::settle::{self, Settled};
use crate::work::{Purpose, may_change_screen};
use crate::{happened, judge, negation, never, property, resolve, tree_pattern};

/// The closure of a `holds` condition. Its error gives a reason why it does not hold, or why that is not known.
pub(crate) type Probe<'a> = &'a mut dyn FnMut() -> Result<bool>;

/// A page that answers this long after a check's deadline has not shown the result in time.
const LATE: Duration = Duration::from_secs(2);
/// Comparing large pictures takes a while in a debug build, whatever the check's own deadline.
const MIN_VISUAL_TIME: Duration = Duration::from_secs(30);

/// One check, with what it may use.
pub(crate) struct Checker<'a, 'p> {
    pub observer: &'a mut Observer,
    pub evidence: &'a mut Evidence,
    pub comparator: &'a mut Option<Box<dyn VisualComparator>>,
    pub probe: Option<Probe<'p>>,
    pub draft: &'a mut Draft,
}

impl Checker<'_, '_> {
    pub fn run(&mut self, check: &Check) -> Result<()> {
        let Check { clause, condition, within } = check;
        self.can_observe(condition)?;
        judge::validate(condition)?;
        let time = within.unwrap_or(self.observer.settings.check_time);
        let result = match clause {
            Clause::Never if within.is_some() => {
                return Err(Error::new(Code::InvalidArgs, "`never` takes no time limit")
                    .hint("it watches until the session ends; remove `within`"));
            }
            Clause::Never => never::start(self.observer, condition, self.draft.source.clone()),
            _ => self.await_condition(check, time).map_err(|error| self.explain(error, check, time)),
        };
        self.observer.watch(None).and(result)
    }

    fn explain(&mut self, mut error: Error, Check { clause, condition, .. }: &Check, time: Duration) -> Error {
        if !self.observer.faults.is_empty() {
            return error;
        }
        if resolve::may_change(&error) && !matches!(condition, Condition::Looks(_)) {
            let end = error.message.find('\n').unwrap_or(error.message.len());
            error.message.insert_str(end, &format!(" after {}", show_duration(time)));
            error = error.expected(condition);
        }
        if let (Condition::MatchesTree { .. }, Some(tree)) = (condition, &self.observer.last) {
            let text = self.evidence.redact(&tree_pattern::write(tree));
            self.draft.attachments.push(Attachment { name: "actual.tree".into(), bytes: text.into_bytes() });
        }
        if *clause == Clause::Require && error.code == Code::CheckFailed {
            error.code = Code::PreconditionUnmet;
            error = error.hint("the contract did not start where it assumes; check its start page and its setup");
        }
        error
    }

    fn can_observe(&self, condition: &Condition) -> Result<()> {
        let (needed, what) = match condition.positive() {
            Condition::Url(_) => (Capability::Url, "reading a URL"),
            Condition::Request(_) | Condition::Response { .. } | Condition::HttpError => {
                (Capability::Requests, "observing requests")
            }
            Condition::Log(_) => (Capability::Logs, "reading the app's log"),
            Condition::PageError => (Capability::PageErrors, "observing uncaught errors"),
            _ => return Ok(()),
        };
        if self.observer.device.info.capabilities.contains(&needed) { Ok(()) } else { Err(Error::unsupported(what)) }
    }

    fn await_condition(&mut self, check: &Check, time: Duration) -> Result<()> {
        let Check { clause, condition, .. } = check;
        let until = Deadline::after(time);
        let too_late = Deadline::after(time.saturating_add(LATE));
        let needs_picture = matches!(condition, Condition::Looks(_));
        let at_any_moment = *clause == Clause::Expect && !judge::is_absence(condition) && !needs_picture;
        let mut scope = Scope::of_condition(condition);
        if at_any_moment {
            self.observer.watch(Some(&scope))?;
        }
        let purpose = Purpose::Check { absence: judge::is_absence(condition) };
        let mut waited = false;
        // The number of the first update that was read for this condition.
        let mut first_watched = None;
        // A failure is confirmed on the whole screen, which also has the near misses for its message.
        let mut unconfirmed: Option<Error> = None;
        let mut pixels = Findings::default();
        loop {
            let (is_last, confirming) = (until.passed(), unconfirmed.is_some());
            let settled = match clause {
                _ if at_any_moment || confirming => Settled::unasked(self.observer.observe(&scope, until)?),
                Clause::Require => settle::for_read(self.observer, &scope)?,
                _ => settle::wait(self.observer, &scope, until, purpose)?,
            };
            let tree = &settled.snapshot;
            if judge::needs_whole(condition, tree) && scope.extent != Extent::Whole {
                scope = scope.with_extent(Extent::Whole);
                continue;
            }
            self.draft.before.get_or_insert_with(|| tree.clone());
            // It was false when the app had finished. A poll that is under way just now must not make that unknown.
            if waited && settled.finished().is_err() && !too_late.passed() {
                self.observer.wait(POLL)?;
                continue;
            }
            settled.finished().map_err(|error| error.expected(condition))?;
            // The time that pictures take is ours, and not the app's.
            let was_read_late = too_late.passed();
            let result = match (condition, &mut self.probe) {
                (Condition::Looks(visual), _) => {
                    let comparator = self.comparator.as_mut().ok_or_else(|| Error::unsupported("visual checks"))?;
                    let deadline = self.observer.device.within(time.max(MIN_VISUAL_TIME));
                    let mut camera = ScreenCamera::new(self.observer, self.evidence, scope, true);
                    return comparator.judge(visual, &mut camera, &mut self.draft.attachments, deadline);
                }
                (Condition::Holds(_), Some(probe)) => {
                    probe().and_then(|holds| holds.then_some(()).ok_or_else(|| Error::new(Code::CheckFailed, "false")))
                }
                (Condition::Not(_), Some(probe)) => negation::of_answer(probe()),
                _ if judge::is_about_events(condition) => self.has_happened(check),
                _ => property::add_to_tree(&mut self.observer.device, condition, tree)
                    .and_then(|tree| paint::judge(self.observer, (condition, is_last), &tree, &mut pixels)),
            };
            let is_late = if self.probe.is_some() { too_late.passed() } else { was_read_late };
            let is_late = is_late && self.observer.device.sees_all() && *clause != Clause::Require;
            let first_watched = *first_watched.get_or_insert(self.observer.history.since_input.next_number());
            // An update that was read for something else may show one of several matches.
            let is_ambiguous = result.as_ref().is_err_and(|error| error.code == Code::AmbiguousTarget);
            let trusted = if judge::is_local(condition) && !is_ambiguous { 0 } else { first_watched };
            let held_earlier = at_any_moment && self.held_since_input(condition, trusted, &mut pixels)?;
            match if held_earlier { Ok(()) } else { result } {
                Ok(()) if is_late => {
                    let message = format!("no answer from the app within {}", show_duration(time));
                    return Err(Error::new(Code::DeadlineExceeded, message)
                        .expected(condition)
                        .hint("it held later; the page was too busy to be read in time"));
                }
                Ok(()) if at_any_moment => return self.held(check, &scope, &settled, waited),
                Ok(()) => {
                    self.observer.history.since_input.clear();
                    self.was_there_before(condition)?;
                    return self.held(check, &scope, &settled, waited);
                }
                Err(error) if is_last || confirming || !resolve::may_change(&error) => {
                    if confirming || !tree.partial || condition.locators().is_empty() {
                        // A screen that is too large to read whole takes nothing from what its scope showed.
                        return Err(unconfirmed.filter(|_| error.code == Code::PartialSnapshot).unwrap_or(error));
                    }
                    (scope, unconfirmed) = (scope.with_extent(Extent::Whole), Some(error));
                }
                Err(_) => {
                    waited = true;
                    let comes_as_update = at_any_moment && self.probe.is_none() && !judge::is_about_events(condition);
                    self.pause(until.capped(POLL), comes_as_update)?;
                    if at_any_moment && !too_late.passed() && self.held_since_input(condition, trusted, &mut pixels)? {
                        return self.held(check, &scope, &settled, waited);
                    }
                }
            }
        }
    }

    /// Waits for an event, or with `for_update` for the screen to change. A timer or an answer is announced before the
    /// change that it brings, and a reading that began then would only hold that up.
    fn pause(&mut self, until: Deadline, for_update: bool) -> Result<()> {
        let next = self.observer.history.since_input.next_number();
        loop {
            self.observer.wait(until.left())?;
            let is_unchanged = self.observer.history.since_input.next_number() == next;
            if !(for_update && self.observer.device.sees_all() && is_unchanged) || until.passed() {
                return Ok(());
            }
        }
    }

    /// Goes on from a check that has held. While the app has work left, an `ensures` is watched until the run ends.
    fn held(&mut self, check: &Check, scope: &Scope, settled: &Settled, waited: bool) -> Result<()> {
        let Check { clause, condition, within } = check;
        let observer = &mut *self.observer;
        observer.warn_of_unfinished(settled);
        observer.rechecks.supersede(condition, &settled.snapshot, waited);
        if let (Clause::Ensure, Condition::Not(event), true) = (clause, condition, judge::is_about_events(condition)) {
            never::start(observer, event, self.draft.source.clone())?;
            observer.watches.active.last_mut().into_iter().for_each(|watch| watch.ends_with_action = true);
        }
        if *clause != Clause::Ensure
            || judge::is_about_events(condition)
            || !settled.pending.iter().any(may_change_screen)
        {
            return Ok(());
        }
        if let Condition::Holds(_) = condition.positive() {
            if let Condition::Not(_) = condition {
                observer.rechecks.add_denial(condition, self.draft.source.clone());
            }
            return Ok(());
        }
        let (shown, held_after) = (Shown::new(condition, &settled.snapshot, scope), observer.rechecks.count());
        // The device learns what to watch with this reading. The updates that come with it do not hold that scope yet.
        observer.watch(Some(&shown.scope))?;
        let tree = observer.observe(&shown.scope, observer.device.within(observer.settings.action_time))?;
        observer.rechecks.add(condition, (self.draft.source.clone(), within.unwrap_or_default()), shown, held_after);
        observer.recheck(&tree);
        Ok(())
    }

    /// Goes through the updates since the last input, of the partial ones only those from the number `trusted` on.
    /// The one that fits is kept, so the next `expect` starts there.
    fn held_since_input(&mut self, condition: &Condition, trusted: usize, pixels: &mut Findings) -> Result<bool> {
        if judge::is_about_events(condition) || matches!(condition.positive(), Condition::Holds(_)) {
            return Ok(false);
        }
        if !self.observer.device.sees_all() && !judge::is_shown_by_a_part(condition) {
            return Ok(false);
        }
        let Observer { history, device, settings, .. } = &mut *self.observer;
        while let Some((number, tree)) = history.since_input.oldest() {
            if (number >= trusted || !tree.partial) && !judge::needs_whole(condition, &tree) {
                if pixels.must_wait(number, &tree, condition, &settings.root) {
                    return Ok(false);
                }
                if pixels.held_earlier(device, &tree, condition, &settings.root)? {
                    history.keep(&tree);
                    return Ok(true);
                }
            }
            history.since_input.drop_oldest();
        }
        Ok(false)
    }

    /// `expect` asks about the time since the last action began; the other clauses about the whole session.
    fn has_happened(&self, check: &Check) -> Result<()> {
        let from = if check.clause == Clause::Expect { self.observer.action_began } else { 0 };
        match &check.condition {
            Condition::Not(inner) => negation::of_events(&self.observer.events, from, inner),
            condition => happened::since(&self.observer.events, from, condition, self.evidence),
        }
    }

    fn was_there_before(&self, condition: &Condition) -> Result<()> {
        let Condition::Element { target, claim: Claim::Gone } = condition else { return Ok(()) };
        if self.observer.history.has_seen(target)? {
            return Ok(());
        }
        let earlier = self.observer.history.before_last_action().or_else(|| self.observer.last.clone());
        let nearest = earlier.iter().flat_map(|tree| tree.nearest(target, 3).into_iter().map(|at| tree.describe(at)));
        Err(Error::new(Code::NeverSeen, "no sign that it was ever there")
            .expected(condition)
            .nearest(nearest.collect())
            .hint(
                "check the locator; require that it is visible first, or use `absent` if it need not have been there",
            ))
    }
}
