//! Reads: settle, then say what is there.

use std::sync::Arc;

use uiproof_core::{Camera, Capability, Error, Extent, Locator, Output, Read, Result, Scope, Snapshot, Target};

use crate::camera::ScreenCamera;
use crate::draft::Draft;
use crate::evidence::Evidence;
use crate::observer::{Observer, POLL};
use crate::work::{Purpose, is_worth_naming};
use crate::{find, paint, resolve, settle};

/// `scope` is that of the read's locators, and of as much around them as its caller wants to see.
pub(crate) fn read(
    observer: &mut Observer,
    evidence: &mut Evidence,
    (read, scope): (&Read, Scope),
    draft: &mut Draft,
) -> Result<Output> {
    let scope = scope.with_extent(match read {
        Read::Snapshot => Extent::Whole,
        Read::Viewport => Extent::Viewport,
        _ => Extent::Candidates,
    });
    let scope = Scope { paint: matches!(read, Read::All(_) | Read::Count(_)), ..scope };
    let settled = match settle::for_read(observer, &scope) {
        Ok(settled) => settled,
        // The log of an app that has died is the most wanted of all.
        Err(_) if matches!(read, Read::Logs) => return Ok(Output::Logs(observer.events.logs_since(0))),
        Err(error) => return Err(error),
    };
    let mut snapshot = settled.snapshot;
    draft.before = Some(snapshot.clone());
    Ok(match read {
        Read::Snapshot | Read::Viewport => {
            // An app that has just started may not have drawn yet.
            let until = observer.device.within(observer.settings.load_time);
            while snapshot.is_blank() && snapshot.url != "about:blank" && !until.passed() {
                observer.wait(POLL)?;
                snapshot = settle::wait(observer, &scope, until, Purpose::Read)?.snapshot;
            }
            let busy = settled.pending.into_iter().filter(is_worth_naming).map(|work| work.what).collect();
            Output::Snapshot { snapshot, busy }
        }
        Read::All(locator) | Read::Count(locator) => {
            let is_count = matches!(read, Read::Count(_));
            let snapshot = match is_count {
                true => with_each_looked_at(observer, (locator, &scope), snapshot)?,
                false => paint::settle_doubts(&mut observer.device, &snapshot, locator)?,
            };
            let found = resolve::seen(&snapshot, locator)?;
            if found.is_empty() || (is_count && locator.nth.is_none()) {
                resolve::complete(&snapshot).map_err(|error| error.expected(format!("to look for {locator}")))?;
            }
            Output::Elements { snapshot, found }
        }
        Read::One(locator) => {
            let (snapshot, at) = find::one(observer, locator, &scope, snapshot)?;
            (draft.before, draft.target) = (Some(snapshot.clone()), Some(at));
            Output::Elements { snapshot: crate::choices::with_value(snapshot, at), found: vec![at] }
        }
        Read::Attribute { target, name } => {
            let (snapshot, at) = find::one(observer, target, &scope, snapshot)?;
            let (adapter, deadline) = observer.device.adapter()?;
            let target = Target { snapshot: &snapshot, at, anchor: None, waive: None };
            Output::Text(adapter.attribute(target, name, deadline)?)
        }
        Read::Clipboard => {
            let (adapter, deadline) = observer.device.adapter()?;
            Output::Text(Some(adapter.clipboard(deadline)?))
        }
        Read::Screenshot(area) => Output::Picture(ScreenCamera::new(observer, evidence, scope, false).shoot(area)?.0),
        Read::Windows => {
            let (adapter, deadline) = observer.device.adapter()?;
            Output::Windows(adapter.windows(deadline)?)
        }
        Read::Logs => Output::Logs(observer.events.logs_since(0)),
        Read::Requests if observer.device.info.capabilities.contains(&Capability::Requests) => {
            Output::Requests(observer.events.requests_with_contents())
        }
        Read::Requests => return Err(Error::unsupported("observing requests")),
    })
}

/// The screen with what the pixels show of each match. It is read again while one changes before its picture is taken.
fn with_each_looked_at(
    observer: &mut Observer,
    (locator, scope): (&Locator, &Scope),
    mut snapshot: Arc<Snapshot>,
) -> Result<Arc<Snapshot>> {
    const ATTEMPTS: usize = 5;
    for _ in 0..ATTEMPTS {
        match paint::settle_each(&mut observer.device, &snapshot, locator)? {
            Some(seen) => return Ok(seen),
            None => snapshot = settle::for_read(observer, scope)?.snapshot,
        }
    }
    Err(paint::keeps_changing().expected(format!("to look for {locator}")))
}
