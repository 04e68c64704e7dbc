//! Actions: settle, find the target, wait until it can take input, and deliver that input at most once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::text::quote;
use uiproof_core::{
    Action, Adapter, Code, Deadline, Delivery, Direction, Entry, Error, Extent, Locator, Operation, Output, Pattern,
    PolicyCheck, Result, Scope, Snapshot, Target, show_duration,
};

use crate::draft::Draft;
use crate::evidence::Evidence;
use crate::observer::{Observer, POLL};
use crate::stillness::Stillness;
use crate::target::{aim, is_about_target, withheld};
use crate::{before_action, look_ahead, paint, resolve, settle};

/// How long starting, installing or loading may take when the contract sets no deadline.
const LONG_OPERATION: Duration = Duration::from_secs(60);
/// The most screens that `scroll until` goes through.
pub(crate) const MAX_SCROLLS: usize = 200;

/// What came of one try.
pub(crate) enum Try {
    Done,
    /// Nothing was sent, for this reason, and a later try may do better.
    Again(Error),
}

/// One action, with what it may use.
pub(crate) struct Actor<'a> {
    pub action: &'a Action,
    /// That of the action's locators.
    pub scope: Scope,
    pub observer: &'a mut Observer,
    pub evidence: &'a mut Evidence,
    pub policy: &'a mut Option<Box<dyn PolicyCheck>>,
    pub draft: &'a mut Draft,
}

impl Actor<'_> {
    pub fn run(&mut self) -> Result<Output> {
        use Operation::*;
        let action = self.action;
        // Scrolling looks for what can scroll, and for whether anything has moved.
        if matches!(action, Action::Scroll { .. }) || self.policy.as_ref().is_some_and(|policy| policy.reads_screen()) {
            self.scope.extent = Extent::Whole;
        }
        let ends_app = matches!(action, Action::Device(Launch(_) | Terminate | ClearData | Install(_)));
        let tree = if self.observer.device.running || !matches!(action, Action::Device(_)) {
            let scope = self.observer.fills.scope().and(&self.scope);
            let limit = self.observer.device.within(self.observer.settings.action_time);
            match before_action::settle(self.observer, &scope, action, limit) {
                Ok(tree) => tree,
                // Starting afresh is the way out of an app that has died or cannot be read.
                Err(_) if ends_app && self.observer.faults.is_empty() => Arc::default(),
                Err(error) => return Err(error),
            }
        } else {
            Arc::default()
        };
        let tree = self.confirm_last_fill(tree)?;
        self.draft.before = (!tree.nodes().is_empty()).then(|| tree.clone());
        self.evidence.record(self.observer, |recorder, adapter, deadline| recorder.before_action(adapter, deadline))?;
        let tree = self.picture_polled_screen(tree)?;
        let result = match action {
            Action::Element { target, gesture, waive } => self.on_element((target, gesture, *waive), tree),
            Action::Drag { from, to, hold } => self.drag((from, to), *hold, tree),
            Action::Scroll { direction, inside, until } => self.scroll((*direction, inside, until), tree),
            Action::Device(operation) => return self.operate(operation, tree),
        };
        result?;
        Ok(Output::Done { element: self.draft.before.as_ref().zip(self.draft.target).map(|(tree, at)| tree[at].id) })
    }

    /// A polled device cannot tell what changes while a picture is taken, so its screen is read again after one.
    fn picture_polled_screen(&mut self, tree: Arc<Snapshot>) -> Result<Arc<Snapshot>> {
        let is_polled = !self.observer.device.sees_all() && !tree.nodes().is_empty();
        if is_polled && self.evidence.before_input(self.observer, (&tree, None), &self.scope)? {
            return self.observer.observe(&self.scope, Deadline::after(self.observer.settings.action_time));
        }
        Ok(tree)
    }

    /// Tries `once` on new snapshots until it has sent its input, or the time for an action is over.
    pub fn retry(
        &mut self,
        wanted: &str,
        mut tree: Arc<Snapshot>,
        mut once: impl FnMut(&mut Self, &Snapshot) -> Result<Try>,
    ) -> Result<()> {
        let time = self.observer.settings.action_time;
        let until = Deadline::after(time);
        let (mut is_last, mut hurried) = (false, false);
        loop {
            let earlier = (self.draft.before.clone(), self.draft.target, self.draft.route);
            if earlier.2.is_none() {
                (self.draft.before, self.draft.target) = ((!tree.nodes().is_empty()).then(|| tree.clone()), None);
            }
            let tried = once(self, &tree);
            if earlier.2.is_some() {
                // A later part of a composite action keeps the step's own target.
                (self.draft.before, self.draft.target) = (earlier.0, earlier.1);
            }
            let mut error = match tried {
                Ok(Try::Done) => return Ok(()),
                Ok(Try::Again(error)) => error,
                Err(error) if is_about_target(&error) => error,
                // Only the whole screen shows that a ref's element has gone.
                Err(error) if error.code == Code::StaleRef && tree.partial && self.scope.extent != Extent::Whole => {
                    self.scope.extent = Extent::Whole;
                    tree = self.observer.observe(&self.scope, until)?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            if is_last {
                error.message += &format!(" after {}", show_duration(time));
                return Err(error.expected(wanted));
            }
            // A target that has merely been redrawn or scrolled to is worth another look at once.
            hurried = error.code == Code::TargetMoving && !hurried;
            self.observer.wait(if hurried { Duration::ZERO } else { POLL.min(until.left()) })?;
            is_last = until.passed();
            // A failure is confirmed on the whole screen, which also has the near misses for its message.
            let extent = if is_last { Extent::Whole } else { Extent::Candidates };
            // Of several matches, all but one may be hidden by their paint.
            self.scope.paint |= error.code == Code::AmbiguousTarget;
            tree = self.observer.observe(&self.scope.clone().with_extent(extent), until)?;
            if let (Action::Element { target, .. }, true) = (self.action, self.scope.paint) {
                tree = paint::settle_doubts(&mut self.observer.device, &tree, target)?;
            }
            // A target that has only just appeared may belong to a page that is still starting up.
            if error.code == Code::TargetMissing && !is_last {
                tree = before_action::settle(self.observer, &self.scope, self.action, until)?;
            }
        }
    }

    /// Asks the policy, sends input, and notes how it went.
    pub fn send(
        &mut self,
        tree: &Snapshot,
        targets: &[Target<'_>],
        input: impl FnOnce(&mut dyn Adapter, Deadline) -> Result<Delivery>,
    ) -> Result<Try> {
        if let (Some(screen), None, true) = (&self.draft.before, self.draft.route, self.observer.device.sees_all()) {
            self.evidence.before_input(self.observer, (screen, self.draft.target), &self.scope)?;
        }
        let timeout = self.observer.device.within(Duration::from_secs(3600));
        if let Some(policy) = self.policy {
            policy.admit_input(self.action, tree, targets, timeout)?;
        }
        self.observer.wait(Duration::ZERO)?;
        let is_first = self.draft.route.is_none();
        if is_first {
            look_ahead::begin_action(self.observer, self.action)?;
            // What came before is not the action's result.
            self.observer.history.since_input.clear();
            self.observer.action_began = self.observer.events.next_number();
        }
        self.draft.attempted = true;
        let began = Instant::now();
        let (adapter, deadline) = self.observer.device.adapter()?;
        let (route, confirmed) = match input(adapter, deadline)? {
            Delivery::Confirmed(route) => (route, true),
            Delivery::Kept(route) => {
                self.draft.kept = true;
                (route, true)
            }
            Delivery::Sent(route) => (route, false),
            Delivery::Withheld(obstacle) => return Ok(Try::Again(withheld(obstacle))),
        };
        self.observer.stillness = Stillness::restarted();
        if self.observer.device.sees_all() {
            self.observer.catch_up();
        }
        if is_first {
            self.observer.history.action_sent(self.draft.before.clone(), began);
        }
        (self.draft.route, self.draft.confirmed) = (Some(route), confirmed);
        Ok(Try::Done)
    }

    fn scroll(
        &mut self,
        (direction, inside, until): (Direction, &Option<Locator>, &Option<Locator>),
        mut tree: Arc<Snapshot>,
    ) -> Result<()> {
        let mut unmoved = 0;
        for _ in 0..MAX_SCROLLS {
            if let Some(wanted) = until
                && tree.find(wanted)?.iter().any(|at| tree[*at].is_on_screen())
            {
                return Ok(());
            }
            // One more try after the end seems reached lets a list that loads lazily grow.
            if unmoved == 2 {
                break;
            }
            self.retry("to scroll", tree.clone(), |actor, tree| {
                let inside = inside.as_ref().map(|inside| aim(tree, inside, None)).transpose()?;
                actor.draft.target = inside.map(|inside| inside.at);
                actor.send(tree, inside.as_slice(), |adapter, deadline| adapter.scroll(inside, direction, deadline))
            })?;
            if until.is_none() {
                return Ok(());
            }
            let next = settle::briefly(self.observer, &self.scope)?.snapshot;
            let places = |tree: &Snapshot| -> Vec<_> {
                let corner = |bounds: uiproof_core::Rect| (bounds.x, bounds.y);
                tree.nodes()
                    .iter()
                    .map(|node| {
                        (
                            node.name.clone(),
                            node.text.replace(|c: char| c.is_ascii_digit() && !node.is_control(), ""),
                            node.id,
                            node.bounds.map(corner),
                        )
                    })
                    .collect()
            };
            unmoved = if places(&next) == places(&tree) { unmoved + 1 } else { 0 };
            tree = next;
        }
        let Some(wanted) = until else { return Ok(()) };
        let mut error = match resolve::one(&tree, wanted) {
            _ if unmoved < 2 => Error::new(Code::LimitExceeded, format!("no match in {MAX_SCROLLS} screens")),
            Ok(at) => {
                Error::new(Code::TargetHidden, format!("{}, out of view when the end was reached", tree.describe(at)))
            }
            Err(error) => error,
        };
        error.hint = "check the direction, and name the part that scrolls".into();
        Err(error.expected(format!("to scroll to {wanted}")))
    }

    fn operate(&mut self, operation: &Operation, tree: Arc<Snapshot>) -> Result<Output> {
        use Operation::*;
        let slow = matches!(
            operation,
            Launch(_)
                | Goto(_)
                | Phone(_)
                | Install(_)
                | Reload
                | NewWindow(_)
                | Download
                | DownloadTo(_)
                | Evaluate(_)
                | AdvanceClock(_)
        );
        let long = self.observer.device.deadline.filter(|_| slow).or(slow.then(|| Deadline::after(LONG_OPERATION)));
        let mut reply = serde_json::Value::Null;
        let (verb, rest) = operation.words();
        let wanted =
            if let Answer { .. } = operation { format!("to {rest} a dialog") } else { format!("to {verb} {rest}") };
        self.retry(wanted.trim_end(), tree, |actor, tree| {
            let translated = match operation {
                SwitchWindow(which) => Some(actor.window_that_fits(which)?),
                DownloadTo(_) => Some(Download),
                _ => None,
            };
            if let Type(text) = operation
                && tree.nodes().iter().any(|node| node.focused && node.masked)
            {
                actor.evidence.conceal(text.expose());
                actor.draft.masked = matches!(text, Entry::Plain(_));
            }
            actor.send(tree, &[], |adapter, deadline| {
                let (delivery, value) =
                    adapter.operate(translated.as_ref().unwrap_or(operation), long.unwrap_or(deadline))?;
                reply = value;
                Ok(delivery)
            })
        })?;
        match operation {
            _ if operation.starts_app() => self.observer.device.running = true,
            Download => self.observer.downloads.add(&mut reply, None)?,
            DownloadTo(file) => {
                self.observer.downloads.add(&mut reply, Some(&self.observer.settings.root.join(file)))?
            }
            AdvanceClock(time) => {
                long.map_or(Ok(()), |limit| look_ahead::advance_clock(self.observer, *time, limit))?
            }
            Terminate | ClearData => self.observer.device.running = false,
            _ => {}
        }
        Ok(if matches!(operation, Evaluate(_)) || !reply.is_null() {
            Output::Json(reply)
        } else {
            Output::Done { element: None }
        })
    }

    fn window_that_fits(&mut self, which: &Pattern) -> Result<Operation> {
        let (adapter, deadline) = self.observer.device.adapter()?;
        let (windows, matcher) = (adapter.windows(deadline)?, which.matcher()?);
        let fits = |window: &&uiproof_core::Window| {
            window.id == which.source() || matcher.matches(&window.title) || matcher.matches(&window.url)
        };
        let all = || {
            windows.iter().map(|window| format!("window {} at {}", quote(&window.title), quote(&window.url))).collect()
        };
        match windows.iter().filter(fits).collect::<Vec<_>>().as_slice() {
            [window] => Ok(Operation::FocusWindow(window.id.clone())),
            [] => Err(Error::new(Code::TargetMissing, "no such window").nearest(all())),
            several => Err(Error::new(Code::AmbiguousTarget, format!("{} such windows", several.len())).nearest(all())),
        }
    }
}
