//! The screens before and after each action, at the default level. They wait in memory, and a pass stores none.
//!
//! A picture takes longer than most steps, and one that is not waited for shows the screen some steps later. So each is
//! waited for, and actions that follow each other quickly on one screen share a picture.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use uiproof_core::{Adapter, Aim, Deadline, Extent, NodeId, Platform, Result, Shot, Snapshot};

use crate::format::{Screens, Screenshot};
use crate::paint::is_jpeg;
use crate::redaction::Secrets;
use crate::screenshots::{Capture, outline};

/// A picture that is not needed is taken only while all of them stay within this share of the time that steps took.
const SHARE_OF_TIME: f64 = 0.05;
/// A process takes this many more of a browser, so that a short run of a few contracts shares none.
const FREE_PICTURES: usize = 8;
static TAKEN_FREE: AtomicUsize = AtomicUsize::new(0);
/// The app may be stuck, and then the step should find that out.
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_PICTURES: usize = 30;
const MAX_BYTES: usize = 32 << 20;
const MAX_ACTIONS: usize = 200;

pub(crate) struct StepScreens {
    takes_all: bool,
    /// Whether pictures are quick enough to take one of each new screen, whatever the share.
    follows_screens: bool,
    in_steps: Duration,
    spent: Duration,
    /// How long the last one took.
    cost: Duration,
    /// The latest pictures, each with the step that it was taken before.
    taken: VecDeque<(usize, Capture)>,
    /// The latest actions: the step, and its target.
    actions: VecDeque<(usize, Option<NodeId>)>,
}

impl StepScreens {
    pub fn new(takes_all: bool, platform: Platform) -> Self {
        StepScreens {
            takes_all,
            follows_screens: platform == Platform::Web,
            in_steps: Duration::ZERO,
            spent: Duration::ZERO,
            cost: Duration::ZERO,
            taken: VecDeque::new(),
            actions: VecDeque::new(),
        }
    }

    /// Whether the last picture could not stand for this screen: it has another address, or lacks the target.
    fn is_new_screen(&self, Aim { screen, target, .. }: Aim<'_>) -> bool {
        let Some(pictured) = self.taken.back().and_then(|(_, capture)| capture.tree()) else { return true };
        let target = target.map(|at| &screen[at]).filter(|target| target.is_on_screen());
        pictured.url != screen.url || target.is_some_and(|target| outline(pictured, target.id).is_none())
    }

    /// Takes the picture before the action of `step`, if it is to have its own, and says whether it tried.
    pub fn before_input(
        &mut self,
        step: usize,
        aim: Aim<'_>,
        secrets: &Secrets,
        adapter: &mut dyn Adapter,
        deadline: Deadline,
    ) -> bool {
        let is_affordable = self.spent + self.cost <= self.in_steps.mul_f64(SHARE_OF_TIME);
        let is_new = self.follows_screens && self.is_new_screen(aim);
        // An action may try several times, as when it has scrolled to its target.
        let is_repeat = self.taken.back().is_some_and(|(last, _)| *last == step);
        let is_free = || self.follows_screens && TAKEN_FREE.fetch_add(1, Ordering::Relaxed) < FREE_PICTURES;
        let is_wanted = is_new || (!is_repeat && (self.takes_all || is_affordable || is_free()));
        if !is_wanted || aim.screen.url == "about:blank" {
            return false;
        }
        let (began, scope) = (Instant::now(), aim.scope.clone().with_extent(Extent::Viewport));
        let known = (!aim.screen.partial).then(|| aim.screen.clone());
        let shot = Shot { lossy: !self.takes_all, ..Shot::default() };
        let capture = Capture::take(adapter, (&scope, known), shot, secrets, deadline.capped(TIMEOUT));
        self.cost = began.elapsed();
        self.spent += self.cost;
        // A secret that is learnt later could not be found without a tree.
        let Some(capture) = capture.ok().filter(|capture| capture.tree().is_some()) else {
            self.follows_screens &= self.cost < TIMEOUT;
            return true;
        };
        self.taken.truncate(self.taken.len() - usize::from(is_repeat));
        self.taken.push_back((step, capture));
        let bytes =
            |taken: &VecDeque<(usize, Capture)>| taken.iter().map(|(_, it)| it.picture.png.len()).sum::<usize>();
        while self.taken.len() > MAX_PICTURES || (self.taken.len() > 1 && bytes(&self.taken) > MAX_BYTES) {
            self.taken.pop_front();
        }
        true
    }

    pub fn step_took(&mut self, time: Duration) {
        self.in_steps += time;
    }

    pub fn action_ended(&mut self, step: usize, target: Option<NodeId>) {
        self.actions.push_back((step, target));
        self.actions.drain(..self.actions.len().saturating_sub(MAX_ACTIONS));
    }

    /// Has `put` store each picture and its tree, and says which belong to each action. `last` is the screen at the end.
    pub fn store(
        self,
        secrets: &Secrets,
        last: Option<&Screenshot>,
        mut put: impl FnMut(&str, &[u8], &Arc<Snapshot>) -> Result<String>,
    ) -> Result<Vec<Screens>> {
        let mut stored: Vec<(usize, Screenshot, &Snapshot)> = Vec::new();
        for (step, capture) in &self.taken {
            // A picture whose secrets cannot be painted over is left out.
            let Some((png, tree)) = capture.painted(secrets).ok().zip(capture.tree()) else { continue };
            let ending = if is_jpeg(&png) { "jpg" } else { "png" };
            let (path, area) = (format!("shots/{step:03}-before.{ending}"), capture.picture.area);
            let reference = Some(put(&path, &png, tree)?);
            stored.push((
                *step,
                Screenshot { path, area, outline: None, taken_before: Some(*step), tree: reference },
                tree,
            ));
        }
        let screens = self.actions.iter().map(|&(step, target)| {
            let marked = |(_, shot, tree): &(usize, Screenshot, &Snapshot)| Screenshot {
                outline: target.and_then(|target| outline(tree, target)),
                ..shot.clone()
            };
            let (earlier, later) = stored.split_at(stored.partition_point(|(before, ..)| *before <= step));
            let at_end = || last.map(|last| Screenshot { outline: None, ..last.clone() });
            Screens { step, before: earlier.last().map(marked), after: later.first().map(marked).or_else(at_end) }
        });
        Ok(screens.collect())
    }
}
