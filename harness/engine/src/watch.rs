//! The `never` clauses: each watches every tree or event from its start, and notes what it could not see.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use uiproof_core::{Claim, Code, Condition, Error, Extent, Result, Scope, Snapshot, Source, Stream};

use crate::device::Device;
use crate::events::{AppEvent, stream_of};
use crate::paint::RecentFindings;
use crate::results::Fault;
use crate::{judge, unreported};

pub(crate) struct Watch {
    pub condition: Condition,
    pub source: Option<Source>,
    pub since: Instant,
    /// How many trees it has seen.
    pub samples: u32,
    /// Why it may have missed something, if it may have.
    pub missed: Option<String>,
    /// Why it has seen only some states of the screen, on a device that usually reports them all.
    pub sampled: Option<String>,
    /// Whether it stands for an `ensures` that an event has not happened, which the next action may rightly change.
    pub ends_with_action: bool,
    pub pixels: RecentFindings,
}

impl Watch {
    pub fn new(condition: &Condition, source: Option<Source>) -> Watch {
        let (condition, pixels) = (condition.clone(), RecentFindings::default());
        Watch {
            condition,
            source,
            since: Instant::now(),
            samples: 0,
            missed: None,
            sampled: None,
            ends_with_action: false,
            pixels,
        }
    }

    pub fn is_on_screen(&self) -> bool {
        !judge::is_about_events(&self.condition)
    }

    /// The part of the screen that it must see of every state.
    pub fn scope(&self) -> Scope {
        // A value may be drawn anywhere near its field.
        let is_value = matches!(self.condition.positive(), Condition::Element { claim: Claim::Value(_), .. });
        Scope::of_condition(&self.condition).with_extent(if is_value { Extent::Whole } else { Extent::Candidates })
    }

    /// The fault of this clause, for an error.
    pub fn fault(&self, error: Error) -> Fault {
        let error = error.expected(format!("never {}", self.condition));
        Fault::of_run(error, self.source.clone(), Some(self.condition.layer()))
    }
}

pub(crate) struct Watches {
    pub active: Vec<Watch>,
    /// Where the files of tree patterns are.
    pub root: PathBuf,
}

impl Watches {
    /// What the clauses about the screen need of it, if there are any.
    pub fn scope(&self) -> Option<Scope> {
        self.active.iter().filter(|watch| watch.is_on_screen()).map(Watch::scope).reduce(|all, own| all.and(&own))
    }

    /// On a device that reports every state, a region which it cannot read is a gap.
    pub fn see_tree(&mut self, tree: &Arc<Snapshot>, device: &mut Device) -> Vec<Fault> {
        if self.active.is_empty() {
            return Vec::new();
        }
        let is_gap = |at: &usize| tree[*at].unread.is_some() && !tree[*at].unread_for_now && tree[*at].unseen.is_none();
        if let Some(at) = (0..tree.nodes().len()).find(is_gap).filter(|_| device.sees_all()) {
            let why = tree[at].unread.as_deref().unwrap_or_default();
            self.miss(Stream::Screen, &format!("{} could not be read ({why})", tree.describe(at)));
        }
        let root = &self.root;
        end_broken(&mut self.active, |watch| {
            watch.samples += 1;
            if let Condition::Element { target, .. } = &watch.condition
                && let Err(gap) = unreported::hides_no_match(tree, target, false)
            {
                watch.missed.get_or_insert_with(|| gap.message.trim_start_matches("no match, but ").to_owned());
            }
            // Pixels only ever take from what the layout shows.
            if !judge::is_absence(&watch.condition) && judge::violation(&watch.condition, tree, root)?.is_none() {
                return Ok(None);
            }
            judge::violation(&watch.condition, &watch.pixels.correct(device, tree, &watch.condition, root), root)
        })
    }

    /// As [`see_tree`](Self::see_tree), for a part of a polled screen.
    pub fn see_part(&mut self, part: &Snapshot) -> Vec<Fault> {
        let root = &self.root;
        end_broken(&mut self.active, |watch| match judge::is_shown_by_a_part(&watch.condition) {
            true => judge::violation(&watch.condition, part, root),
            false => Ok(None),
        })
    }

    pub fn see_event(&mut self, event: &AppEvent) -> Vec<Fault> {
        if let AppEvent::Missed(stream, why) = event {
            self.miss(*stream, why);
        }
        self.see_past_event(event)
    }

    /// As [`see_event`](Self::see_event), for one from before the newest clause began.
    pub fn see_past_event(&mut self, event: &AppEvent) -> Vec<Fault> {
        end_broken(&mut self.active, |watch| judge::event_fits(&watch.condition, event))
    }

    fn miss(&mut self, stream: Stream, why: &str) {
        for watch in self.active.iter_mut().filter(|watch| stream_of(&watch.condition) == stream) {
            watch.missed.get_or_insert_with(|| why.to_owned());
        }
    }
}

/// Ends each watch that `violation` finds broken or cannot judge, and gives their faults.
fn end_broken(watches: &mut Vec<Watch>, mut violation: impl FnMut(&mut Watch) -> Result<Option<String>>) -> Vec<Fault> {
    let mut faults = Vec::new();
    watches.retain_mut(|watch| {
        let error =
            violation(watch).map_or_else(Some, |found| found.map(|found| Error::new(Code::NeverViolated, found)));
        error.map(|error| faults.push(watch.fault(error))).is_none()
    });
    faults
}
