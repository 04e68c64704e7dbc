//! The `ensures` that held since the last action while the app still had work to do. They are watched until the end.
//!
//! One may stop holding because its toast has left or its label has gone back. That is fine if nothing failed.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{Code, Condition, Error, Scope, Snapshot, Source, Trigger, TriggerKind, Verdict};

use crate::device::Device;
use crate::history::History;
use crate::judge;
use crate::lapse::{Lapse, Shown};
use crate::paint::RecentFindings;
use crate::results::Fault;

/// A wrong state that goes away by itself counts if it was shown for this many milliseconds.
const NOTICEABLE: u64 = 1000;
/// Digits that timers have changed this often are a clock.
const CLOCK_TICKS: u32 = 2;
const MAX_FAILING: usize = 100;

/// A trigger, and its number in the session.
type Numbered = (usize, Trigger);

struct Recheck {
    condition: Condition,
    source: Option<Source>,
    time: Duration,
    shown: Shown,
    pixels: RecentFindings,
    /// The number of the last trigger before it held, and the requests that were failing then.
    held_after: usize,
    failing_before: Vec<String>,
    broken: Option<Broken>,
    /// A wrong state that has come and gone.
    was_wrong: Option<Error>,
}

struct Denial {
    condition: Condition,
    source: Option<Source>,
    /// The first thing that the app has written since.
    overtaken_by: Option<String>,
}

/// How a check stands that no longer holds.
struct Broken {
    lapse: Lapse,
    /// What was found, and after what.
    error: Error,
    /// What its element says now.
    says: String,
    trigger: Option<Numbered>,
    /// When it began, or when the request was answered that it may have been waiting for.
    since: Option<u64>,
    is_answered: bool,
    /// How often timers have changed its digits, if they have changed nothing else.
    ticks: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Rechecks {
    checks: Vec<Recheck>,
    /// The closures that said no. They cannot be asked again, and what the app writes later may make them wrong.
    denials: Vec<Denial>,
    last: Option<Numbered>,
    /// The last timer, if answers have followed it.
    last_timer: Option<Numbered>,
    /// The number of the last trigger that was no tick, and of the last before the present action.
    last_event: usize,
    before_action: usize,
    /// The keys of the requests that have failed and not succeeded since.
    failing: Vec<String>,
}

impl Rechecks {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty() && self.denials.is_empty()
    }

    pub fn has_absence(&self) -> bool {
        self.checks.iter().any(|check| judge::is_absence(&check.condition))
    }

    /// The longest time that any of the checks was allowed.
    pub fn patience(&self) -> Duration {
        self.checks.iter().map(|check| check.time).max().unwrap_or_default()
    }

    /// What must be seen of every state of the screen.
    pub fn scope(&self) -> Option<Scope> {
        self.checks.iter().map(|check| check.shown.scope.clone()).reduce(|all, own| all.and(&own))
    }

    /// The number of the last trigger.
    pub fn count(&self) -> usize {
        self.last.as_ref().map_or(0, |(number, _)| *number)
    }

    /// Forgets the checks, as an action may rightly change what they were about.
    pub fn clear(&mut self) {
        self.checks.clear();
        self.denials.clear();
        self.before_action = self.count();
    }

    /// Watches a check that held after the trigger with the number `held_after`, within `time`.
    pub fn add(
        &mut self,
        condition: &Condition,
        (source, time): (Option<Source>, Duration),
        shown: Shown,
        held_after: usize,
    ) {
        let (condition, failing_before) = (condition.clone(), self.failing.clone());
        self.checks.retain(|check| check.condition != condition);
        self.checks.push(Recheck {
            condition,
            source,
            time,
            shown,
            pixels: RecentFindings::default(),
            held_after,
            failing_before,
            broken: None,
            was_wrong: None,
        });
    }

    /// Notes a `holds(..).not()` that has held.
    pub fn add_denial(&mut self, condition: &Condition, source: Option<Source>) {
        self.denials.retain(|denial| denial.condition != *condition);
        self.denials.push(Denial { condition: condition.clone(), source, overtaken_by: None });
    }

    /// Drops the checks whose end the contract has itself asked for, with a later check that holds on `tree`: one about
    /// the same element, or one that `waited` for the very change that ended them.
    pub fn supersede(&mut self, later: &Condition, tree: &Snapshot, waited: bool) {
        self.denials.retain(|denial| denial.condition.positive() != later);
        let last_event = self.last_event;
        self.checks.retain(|check| {
            let has_lapsed = check.broken.is_some() || check.was_wrong.is_some();
            let is_by_last_event =
                |broken: &Broken| broken.trigger.as_ref().is_none_or(|(number, _)| *number >= last_event);
            let was_awaited = waited && check.broken.as_ref().is_some_and(is_by_last_event);
            !(was_awaited || (has_lapsed && check.shown.shares_subject(&check.condition, later, tree)))
        });
    }

    pub fn see_trigger(&mut self, trigger: Trigger) {
        let number = self.count() + 1;
        self.failing.retain(|failing| *failing != trigger.key);
        if trigger.kind == TriggerKind::Failure && self.failing.len() < MAX_FAILING {
            self.failing.push(trigger.key.clone());
        }
        if is_timer(&trigger) {
            self.last_timer = Some((number, trigger.clone()));
        } else {
            for broken in self.checks.iter_mut().filter_map(|check| check.broken.as_mut()) {
                if !std::mem::replace(&mut broken.is_answered, true) {
                    broken.since = Some(trigger.at);
                }
            }
        }
        self.last_event = if trigger.kind == TriggerKind::Tick { self.last_event } else { number };
        let may_have_written = trigger.kind == TriggerKind::Answer && !trigger.what.contains("GET ");
        self.last = Some((number, trigger));
        let cause = (may_have_written && !self.denials.is_empty()).then(|| self.last_cause()).flatten();
        self.denials.iter_mut().for_each(|denial| denial.overtaken_by = denial.overtaken_by.take().or(cause.clone()));
    }

    /// An uncaught error is a failure of whatever the page was handling.
    pub fn see_page_error(&mut self) {
        self.last.iter_mut().for_each(|(_, trigger)| trigger.kind = TriggerKind::Failure);
    }

    /// What the app last handled for the present action, in words.
    pub fn last_cause(&self) -> Option<String> {
        self.cause_after(self.before_action)
    }

    fn cause_after(&self, number: usize) -> Option<String> {
        let (last, trigger) = self.last.as_ref().filter(|(own, _)| *own > number)?;
        let timer = self.last_timer.as_ref().filter(|(own, _)| *own > number && own != last);
        let timer = timer.map(|(_, timer)| format!("{} and ", timer.what)).unwrap_or_default();
        let failed = if trigger.kind == TriggerKind::Failure { " (failed)" } else { "" };
        Some(uiproof_core::text::printable(&format!("{timer}{}{failed}", trigger.what)))
    }

    /// Judges each check on a state of the screen.
    pub fn see_tree(&mut self, tree: &Arc<Snapshot>, device: &mut Device, history: &History, root: &Path) {
        if self.checks.is_empty() {
            return;
        }
        let mut checks = std::mem::take(&mut self.checks);
        for check in &mut checks {
            // What seems to undo it may be hidden by its paint.
            let holds = check.shown.judge(&check.condition, tree, root).is_ok();
            let tree = if holds { tree.clone() } else { check.pixels.correct(device, tree, &check.condition, root) };
            self.judge(check, &tree, history, root);
        }
        self.checks = checks;
    }

    fn judge(&self, check: &mut Recheck, tree: &Snapshot, history: &History, root: &Path) {
        let trigger = self.last.clone().filter(|(number, _)| *number > check.held_after);
        let by_timer = trigger.as_ref().is_none_or(|(_, trigger)| is_timer(trigger));
        let says = check.shown.says_now(&check.condition, tree);
        let next = match check.shown.judge(&check.condition, tree, root) {
            Ok(()) => None,
            Err(error) => {
                let is_unknown = error.code.verdict() != Verdict::Fail;
                let is_news = |old: &Broken| !is_unknown && (old.says != says || old.lapse == Lapse::Unknown);
                if check.broken.as_ref().is_some_and(|old| !is_news(old)) {
                    return;
                }
                let (lapse, mut error) = check.shown.lapse((&check.condition, error), tree, history);
                if let Some(cause) = self.cause_after(check.held_after) {
                    let end = error.message.find('\n').unwrap_or(error.message.len());
                    error.message.insert_str(end, &format!(", after {cause}"));
                }
                let ticks = check.broken.as_ref().map_or(Some(0), |old| old.ticks);
                let is_tick = by_timer && without_digits(&says).eq(without_digits(&check.shown.says));
                let ticks = ticks.filter(|_| is_tick && lapse == Lapse::Differs).map(|ticks| ticks + 1);
                let since = trigger.as_ref().map(|(_, trigger)| trigger.at);
                Some(Broken { lapse, error, says, trigger: trigger.clone(), since, is_answered: !by_timer, ticks })
            }
        };
        // A message that a timer takes away was meant to be read. One that an answer takes away only said to wait.
        if let Some(old) = check.broken.take().filter(Broken::is_wrong)
            && let Some((_, now)) = trigger.filter(|(_, now)| now.kind != TriggerKind::Answer)
            && old.since.is_some_and(|since| now.at.saturating_sub(since) >= NOTICEABLE)
            && next
                .as_ref()
                .map_or(old.lapse == Lapse::Present, |next| !matches!(next.lapse, Lapse::Differs | Lapse::Present))
        {
            check.was_wrong.get_or_insert(old.error);
        }
        check.broken = next;
    }

    /// The faults of the checks that the app has undone. While its work is `unfinished`, the others are not known to last.
    pub fn end(&mut self, unfinished: Option<Error>) -> Vec<Fault> {
        let fault = |check: Recheck| {
            let failure = self.failing.iter().find(|request| !check.failing_before.contains(request));
            let error = check.was_wrong.or_else(|| check.broken?.into_error(failure)).or_else(|| unfinished.clone())?;
            let hint =
                "it had held, and the app's later work undid it; check a state that is meant to pass with `expect`";
            let error = if error.code == Code::CheckFailed { error.hint(hint) } else { error };
            Some(Fault::of_run(error.expected(&check.condition), check.source, Some(check.condition.layer())))
        };
        let unknown = |Denial { condition, source, overtaken_by }| {
            let error = Error::new(Code::Unsettled, format!("that it held, but only before {}", overtaken_by?))
                .hint("let the app finish first with `advance_clock`, or use `expect` if it need only hold for now");
            Some(Fault::of_run(error.expected(&condition), source, Some(condition.layer())))
        };
        let denials = std::mem::take(&mut self.denials).into_iter().filter_map(unknown);
        std::mem::take(&mut self.checks).into_iter().filter_map(fault).chain(denials).collect()
    }
}

impl Broken {
    fn is_wrong(&self) -> bool {
        matches!(self.lapse, Lapse::Differs | Lapse::Present) && self.ticks.is_none_or(|ticks| ticks < CLOCK_TICKS)
    }

    /// `None` if it may end like this. `failure` is a request that has failed for good since the check held.
    fn into_error(mut self, failure: Option<&String>) -> Option<Error> {
        let kind = self.trigger.as_ref().map(|(_, trigger)| trigger.kind);
        // A label goes back by itself. What the server's answer puts back has been refused.
        let is_refused =
            kind == Some(TriggerKind::Failure) || (kind == Some(TriggerKind::Answer) && self.lapse == Lapse::Back);
        if self.is_wrong() || self.lapse == Lapse::Unknown || is_refused {
            return Some(self.error);
        }
        self.error.message += &format!("; {} failed", uiproof_core::text::printable(failure?));
        Some(self.error)
    }
}

fn is_timer(trigger: &Trigger) -> bool {
    matches!(trigger.kind, TriggerKind::Timer | TriggerKind::Tick)
}

fn without_digits(text: &str) -> impl Iterator<Item = char> + '_ {
    text.chars().filter(|c| !c.is_numeric())
}
