//! Starting a `never` clause, and judging those that are unbroken when the run ends.

use std::time::Duration;

use uiproof_core::{Code, Condition, Deadline, Error, Result, Scope, Source, show_duration};

use crate::events::stream_of;
use crate::observer::{Observer, POLL};
use crate::results::Results;
use crate::settle::Settled;
use crate::watch::Watch;
use crate::{judge, resolve, settle};

pub(crate) fn start(observer: &mut Observer, condition: &Condition, source: Option<Source>) -> Result<()> {
    let is_no_event = matches!(condition, Condition::Not(_)) && judge::is_about_events(condition);
    if is_no_event || matches!(condition.positive(), Condition::Holds(_) | Condition::Looks(_)) {
        return Err(Error::new(Code::InvalidArgs, format!("`never` cannot watch for {condition}"))
            .hint("only the screen, logs and requests can be watched; use `ensures` for this"));
    }
    if !observer.device.sees_all() && !Scope::of_condition(condition).properties.is_empty() {
        return Err(Error::unsupported("watching an attribute"));
    }
    let mut watch = Watch::new(condition, source);
    let scope = watch.scope();
    let until = observer.device.within(observer.settings.action_time);
    // The device learns what to watch with this reading. The updates that come with it are from before the clause.
    let reads = observer.device.running || observer.device.sees_all();
    let tree = (watch.is_on_screen() && reads).then(|| {
        observer.watch(Some(&scope))?;
        observer.observe(&scope, until)
    });
    let tree = tree.transpose()?.filter(|_| observer.device.running);
    observer.wait(Duration::ZERO)?;
    if !watch.is_on_screen() {
        watch.missed = observer.events.missed_since(observer.action_began, stream_of(condition));
    }
    observer.watches.active.push(watch);
    // The page that is showing may have thrown while it loaded.
    for event in observer.events.since(observer.action_began) {
        observer.faults.extend(observer.watches.see_past_event(event));
    }
    observer.faults.extend(tree.into_iter().flat_map(|tree| observer.watches.see_tree(&tree, &mut observer.device)));
    observer.wait(Duration::ZERO)
}

/// Enters each clause in the results, once the app has `settled` on a screen that can be read completely.
pub(crate) fn end(observer: &mut Observer, results: &mut Results, mut settled: Settled) -> Result<()> {
    let until = Deadline::after(observer.settings.check_time);
    // The last state is judged by new pictures.
    if observer.watches.active.iter().any(|watch| !watch.pixels.is_empty()) {
        observer.watches.active.iter_mut().for_each(|watch| watch.pixels = Default::default());
        observer.observe(&Scope::default(), until)?;
    }
    let is_on_screen = observer.watches.active.iter().any(Watch::is_on_screen);
    let complete = |settled: &Settled| if is_on_screen { resolve::complete(&settled.snapshot) } else { Ok(()) };
    while settled.finished().is_ok() && complete(&settled).is_err() && !until.passed() {
        observer.wait(POLL)?;
        settled = settle::wait(observer, &Scope::default(), until, settled.purpose)?;
    }
    let end = settled.finished().and_then(|()| complete(&settled));
    for watch in std::mem::take(&mut observer.watches.active) {
        let every = show_duration(watch.since.elapsed() / watch.samples.max(1));
        let polled = (!observer.device.sees_all()).then(|| format!("{} times, about every {every}", watch.samples));
        let sampled = polled.or_else(|| watch.sampled.as_ref().map(|why| format!("at times, as {why}")));
        if let Some(how) = sampled.filter(|_| watch.is_on_screen()) {
            results.sampled = true;
            observer.warn(format!("`never` was sampled {how}: {}", watch.condition));
        }
        let missed = watch.missed.as_ref().map(|why| {
            // The device has stopped reporting these for good.
            let code = if watch.condition == Condition::PageError { Code::Unsupported } else { Code::PartialSnapshot };
            Error::new(code, format!("no sign of it, but it may have been missed: {why}"))
                .hint("start the clause after that point, or check with `expect` or `ensures` instead")
        });
        match end.clone().err().or(missed) {
            None => results.held(watch.condition.layer()),
            Some(error) => results.fault(watch.fault(error)),
        }
    }
    Ok(())
}
