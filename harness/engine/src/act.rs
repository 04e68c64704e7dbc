//! Actions: settle, find the target, wait until it can take input, and deliver that input at most once.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::text::quote;
use uiproof_core::{
    Action, Adapter, Code, Deadline, Delivery, Direction, Entry, Error, Gesture, Locator, Obstacle, Operation, Output,
    Pattern, Result, Role, Snapshot, State, Target, Waiver, show_duration,
};

use crate::engine::{Draft, Engine};
use crate::observer::POLL;
use crate::{judge, resolve};

/// How long starting, installing or loading may take when the contract sets no deadline.
const LONG_OPERATION: Duration = Duration::from_secs(60);
/// The most screens that `scroll until` goes through.
const MAX_SCROLLS: usize = 200;

/// What came of one try.
enum Try {
    Done,
    /// Nothing was sent, for this reason, and a later try may do better.
    Again(Error),
}

impl Engine {
    pub(crate) fn act(&mut self, action: &Action, draft: &mut Draft) -> Result<Output> {
        use Operation::*;
        let ends_app = matches!(action, Action::Device(Launch(_) | Terminate | ClearData | Install(_)));
        let tree = if self.running || !matches!(action, Action::Device(_)) {
            match self.observer.settle_to_aim() {
                Ok(settled) => settled.snapshot,
                // Starting afresh is the way out of an app that has died or cannot be read.
                Err(_) if ends_app && self.observer.faults.is_empty() => Arc::default(),
                Err(error) => return Err(error),
            }
        } else {
            Arc::default()
        };
        self.confirm_last_fill(&tree)?;
        draft.before = (!tree.nodes().is_empty()).then(|| tree.clone());
        self.with_recorder_and_adapter(|recorder, adapter, deadline| recorder.before_action(adapter, deadline))?;
        let result = match action {
            Action::Element { target, gesture, waive } => {
                self.on_element(action, (target, gesture, *waive), tree, draft)
            }
            Action::Drag { from, to } => {
                self.retry(&format!("to drag {from} to {to}"), tree, draft, |engine, tree, draft| {
                    let (from, to) = (aim(tree, from, None)?, aim(tree, to, None)?);
                    enabled(from)?;
                    draft.target = Some(from.at);
                    engine.send(action, tree, &[from, to], draft, |adapter, deadline| adapter.drag(from, to, deadline))
                })
            }
            Action::Scroll { direction, inside, until } => {
                self.scroll(action, (*direction, inside, until), tree, draft)
            }
            Action::Device(operation) => return self.operate(action, operation, tree, draft),
        };
        result?;
        Ok(Output::Done { element: draft.before.as_ref().zip(draft.target).map(|(tree, at)| tree[at].id) })
    }

    /// Tries `once` on new snapshots until it has sent its input, or the time for an action is over.
    fn retry(
        &mut self,
        wanted: &str,
        mut tree: Arc<Snapshot>,
        draft: &mut Draft,
        mut once: impl FnMut(&mut Self, &Snapshot, &mut Draft) -> Result<Try>,
    ) -> Result<()> {
        let time = self.observer.settings.action_time;
        let until = Deadline::after(time);
        let (mut last_look, mut hurried) = (false, false);
        loop {
            let earlier = (draft.before.clone(), draft.target, draft.route);
            if earlier.2.is_none() {
                (draft.before, draft.target) = ((!tree.nodes().is_empty()).then(|| tree.clone()), None);
            }
            let tried = once(self, &tree, draft);
            if earlier.2.is_some() {
                // A later part of a composite action keeps the step's own target.
                (draft.before, draft.target) = (earlier.0, earlier.1);
            }
            let mut error = match tried {
                Ok(Try::Done) => return Ok(()),
                Ok(Try::Again(error)) => error,
                Err(error) if is_about_target(&error) => error,
                Err(error) => return Err(error),
            };
            if last_look {
                error.message += &format!(" after {}", show_duration(time));
                return Err(error.expected(wanted));
            }
            // A target that has merely been redrawn or scrolled to is worth another look at once.
            hurried = error.code == Code::TargetMoving && !hurried;
            self.observer.wait(if hurried { Duration::ZERO } else { POLL.min(until.left()) })?;
            last_look = until.passed();
            tree = self.observer.snapshot(until)?;
            // A target that has only just appeared may belong to a page that is still starting up.
            if error.code == Code::TargetMissing && !last_look {
                tree = self.observer.settle(until.capped(self.observer.settings.load_time))?.snapshot;
            }
        }
    }

    /// Asks the gate, sends input, and notes how it went.
    fn send(
        &mut self,
        action: &Action,
        tree: &Snapshot,
        targets: &[Target<'_>],
        draft: &mut Draft,
        input: impl FnOnce(&mut dyn Adapter, Deadline) -> Result<Delivery>,
    ) -> Result<Try> {
        let patience = self.observer.within(Duration::from_secs(3600));
        if let Some(gate) = &mut self.gate {
            gate.admit_input(action, tree, targets, patience)?;
        }
        self.observer.wait(Duration::ZERO)?;
        if draft.route.is_none() {
            self.observer.expect_input();
        }
        let (adapter, deadline) = self.observer.adapter()?;
        let (route, confirmed) = match input(adapter, deadline)? {
            Delivery::Confirmed(route) => (route, true),
            Delivery::Sent(route) => (route, false),
            Delivery::Withheld(obstacle) => return Ok(Try::Again(withheld(obstacle))),
        };
        self.observer.input_sent();
        if draft.route.is_none() {
            self.before_last_action = draft.before.clone();
        }
        (draft.route, draft.confirmed) = (Some(route), confirmed);
        Ok(Try::Done)
    }

    fn on_element(
        &mut self,
        action: &Action,
        (locator, gesture, waive): (&Locator, &Gesture, Option<Waiver>),
        tree: Arc<Snapshot>,
        draft: &mut Draft,
    ) -> Result<()> {
        if let Some(waiver) = waive {
            self.observer
                .warn(format!("the check {} was waived for {locator}", format!("`{waiver:?}`").to_lowercase()));
        }
        let mut by_hand = false;
        self.retry(&format!("to {} {locator}", gesture.words().0), tree, draft, |engine, tree, draft| {
            let mut target =
                aim(tree, locator, waive.or(matches!(gesture, Gesture::Upload(_)).then_some(Waiver::Visible)))?;
            if !gesture.targets_element_itself() {
                target.at = judge::control_of(tree, target.at);
            }
            draft.target = Some(target.at);
            if let (true, Gesture::Fill { text, .. } | Gesture::Type(text)) = (target.node().masked, gesture) {
                engine.conceal(text.expose());
                draft.masked = matches!(text, Entry::Plain(_));
            }
            if !suits(target, gesture)? {
                return Ok(Try::Done);
            }
            let sent = engine
                .send(action, tree, &[target], draft, |adapter, deadline| adapter.gesture(target, gesture, deadline));
            match sent {
                Err(error) if error.code == Code::Unsupported && matches!(gesture, Gesture::Select(_)) => {
                    by_hand = true;
                    Ok(Try::Done)
                }
                sent => sent,
            }
        })?;
        let Some((before, at)) = draft.before.clone().zip(draft.target) else { return Ok(()) };
        if let (true, Gesture::Select(options)) = (by_hand, gesture) {
            self.select_by_clicking(action, &before, at, options, draft)?;
        }
        if draft.route.is_some() {
            self.read_back(locator, (&before, &before[at]), gesture, draft.source.clone())?;
        }
        Ok(())
    }

    /// Chooses from a list that the app draws itself, as a person does: open it, and click each option.
    fn select_by_clicking(
        &mut self,
        action: &Action,
        before: &Snapshot,
        at: usize,
        options: &[String],
        draft: &mut Draft,
    ) -> Result<()> {
        use uiproof_core::Filter;
        let list = Locator::from(Filter::Node(before[at].id));
        let mut click = |engine: &mut Self, locator: &Locator, wanted: &str| {
            let tree = engine.observer.settle_briefly()?.snapshot;
            engine.retry(wanted, tree, draft, |engine, tree, draft| {
                let target = aim(tree, locator, None)?;
                enabled(target)?;
                draft.target = tree.position(before[at].id);
                if target.node().selected && target.node().role == Role::Option && before[at].role != Role::Combobox {
                    return Ok(Try::Done);
                }
                engine.send(action, tree, &[target], draft, |adapter, deadline| {
                    adapter.gesture(target, &Gesture::CLICK, deadline)
                })
            })
        };
        let drops_down = before[at].role == Role::Combobox;
        let was_shut = drops_down && before[at].expanded != Some(true);
        for (index, name) in options.iter().enumerate() {
            let roles = [Role::Option, Role::MenuItem, Role::Radio, Role::Cell, Role::ListItem];
            let mut ways: Vec<Locator> = roles.into_iter().map(|role| Locator::named(role, name.as_str())).collect();
            ways.push(Filter::Name(name.as_str().into()).into());
            for way in ways.iter_mut().filter(|_| was_shut) {
                // What could be seen while the list was shut is no part of it.
                let others = before.find(way)?.into_iter().map(|other| Filter::Node(before[other].id));
                way.filters.extend(others.map(|other| Filter::HasNot(other.into())));
            }
            let option = Locator::from(Filter::FirstOf(ways));
            // Many lists shut after each choice.
            let is_shut = |tree: &Snapshot| {
                let says_so = tree.position(before[at].id).is_some_and(|now| tree[now].expanded == Some(false));
                drops_down && says_so && tree.find(&option).is_ok_and(|found| found.is_empty())
            };
            if if index == 0 { was_shut } else { is_shut(&self.observer.settle_briefly()?.snapshot) } {
                click(self, &list, &format!("to open {}", before.describe(at)))?;
            }
            let option = if drops_down { option } else { option.within(list.clone()) };
            click(self, &option, &format!("to choose {}", quote(name))).map_err(|error| match error.code {
                Code::TargetMissing | Code::TargetHidden => {
                    error.hint("if the list shows it only after typing or scrolling, do that, and `click` the option")
                }
                _ => error,
            })?;
        }
        Ok(())
    }

    fn scroll(
        &mut self,
        action: &Action,
        (direction, inside, until): (Direction, &Option<Locator>, &Option<Locator>),
        mut tree: Arc<Snapshot>,
        draft: &mut Draft,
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
            self.retry("to scroll", tree.clone(), draft, |engine, tree, draft| {
                let inside = inside.as_ref().map(|inside| aim(tree, inside, None)).transpose()?;
                draft.target = inside.map(|inside| inside.at);
                engine.send(action, tree, inside.as_slice(), draft, |adapter, deadline| {
                    adapter.scroll(inside, direction, deadline)
                })
            })?;
            if until.is_none() {
                return Ok(());
            }
            let next = self.observer.settle_briefly()?.snapshot;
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

    fn operate(
        &mut self,
        action: &Action,
        operation: &Operation,
        tree: Arc<Snapshot>,
        draft: &mut Draft,
    ) -> Result<Output> {
        use Operation::*;
        let slow =
            matches!(operation, Launch(_) | Goto(_) | Install(_) | Reload | NewWindow(_) | Download | Evaluate(_));
        let long = self.observer.deadline.filter(|_| slow).or(slow.then(|| Deadline::after(LONG_OPERATION)));
        let mut reply = serde_json::Value::Null;
        let (verb, rest) = operation.words();
        self.retry(format!("to {verb} {rest}").trim_end(), tree, draft, |engine, tree, draft| {
            let focus = if let SwitchWindow(which) = operation { Some(engine.window_that_fits(which)?) } else { None };
            if let Type(text) = operation
                && tree.nodes().iter().any(|node| node.focused && node.masked)
            {
                engine.conceal(text.expose());
                draft.masked = matches!(text, Entry::Plain(_));
            }
            engine.send(action, tree, &[], draft, |adapter, deadline| {
                let (delivery, value) =
                    adapter.operate(focus.as_ref().unwrap_or(operation), long.unwrap_or(deadline))?;
                reply = value;
                Ok(delivery)
            })
        })?;
        match operation {
            Launch(_) | Goto(_) => self.running = true,
            Terminate | ClearData => self.running = false,
            _ => {}
        }
        Ok(if matches!(operation, Evaluate(_)) || !reply.is_null() {
            Output::Json(reply)
        } else {
            Output::Done { element: None }
        })
    }

    fn window_that_fits(&mut self, which: &Pattern) -> Result<Operation> {
        let (adapter, deadline) = self.observer.adapter()?;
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

/// Whether the error says that the target is not ready, and nothing was sent.
fn is_about_target(error: &Error) -> bool {
    use Code::*;
    !error.delivered
        && matches!(
            error.code,
            TargetMissing
                | TargetHidden
                | TargetDisabled
                | TargetCovered
                | AmbiguousTarget
                | EmptySnapshot
                | PartialSnapshot
        )
}

/// The one element that input can be aimed at.
pub(crate) fn aim<'a>(tree: &'a Snapshot, locator: &Locator, waive: Option<Waiver>) -> Result<Target<'a>> {
    let at = match waive {
        Some(Waiver::Visible | Waiver::Uncovered) => resolve::one_even_unseen(tree, locator)?,
        _ => resolve::one(tree, locator)?,
    };
    let node = &tree[at];
    if let (Some(Waiver::Uncovered), Some(cause)) = (waive, &node.unseen)
        && !matches!(cause, uiproof_core::Unseen::Behind(_))
    {
        return Err(withheld(Obstacle::Unseen(cause.clone())));
    }
    if node.inert && waive != Some(Waiver::Uncovered) {
        let modal = tree.nodes().iter().rposition(|node| node.modal && node.is_present());
        return Err(withheld(Obstacle::Covered(modal.map_or("an inert layer".into(), |at| tree.describe(at)))));
    }
    let scopes = locator.inside.as_ref().map(|outer| tree.find(outer)).transpose()?.unwrap_or_default();
    let anchor = tree.row_of(at).or_else(|| tree.ancestors(at).find(|up| scopes.contains(up)));
    Ok(Target { snapshot: tree, at, anchor, waive })
}

fn enabled(target: Target<'_>) -> Result<()> {
    if target.node().disabled && target.waive != Some(Waiver::Enabled) {
        Err(withheld(Obstacle::Disabled))
    } else {
        Ok(())
    }
}

/// Whether the gesture needs sending. It is an error if the element cannot take it.
fn suits(target: Target<'_>, gesture: &Gesture) -> Result<bool> {
    let node = target.node();
    let unsuitable = |what: &str| {
        Err(Error::new(Code::TargetDisabled, format!("{}, which {what}", target.snapshot.describe(target.at))))
    };
    match gesture {
        Gesture::Hover | Gesture::ScrollIntoView => return Ok(true),
        Gesture::Check(_) if node.checked.is_none() => return unsuitable("cannot be checked"),
        Gesture::Check(on) if State::Checked.of(node) == Some(*on) => return Ok(false),
        Gesture::Expand(open) if node.expanded == Some(*open) => return Ok(false),
        _ => enabled(target)?,
    }
    match gesture {
        Gesture::Expand(_) if node.expanded.is_none() => unsuitable("cannot be expanded"),
        Gesture::Fill { .. } if !node.editable && target.waive != Some(Waiver::Enabled) => match node.role {
            Role::Slider | Role::SpinButton => Ok(true),
            _ => unsuitable("takes no text"),
        },
        _ => Ok(true),
    }
}

fn withheld(obstacle: Obstacle) -> Error {
    let (code, found) = match obstacle {
        Obstacle::Changed => (Code::TargetMoving, "it changing each time it was aimed at".into()),
        Obstacle::Moving => (Code::TargetMoving, "it still moving".into()),
        Obstacle::Unseen(cause) => (Code::TargetHidden, format!("it {cause}")),
        Obstacle::Disabled => (Code::TargetDisabled, "it disabled".into()),
        Obstacle::Covered(cover) => (Code::TargetCovered, format!("it covered by {cover}")),
        Obstacle::FocusLost(thief) => (Code::TargetCovered, format!("the keyboard focus going to {thief}")),
        Obstacle::Missing(what) => (Code::TargetMissing, what),
    };
    Error::new(code, found)
}
