//! Runs a script's steps through the engine, and stops at the first that goes wrong.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::text::{printable, shorten};
use uiproof_core::{
    Action, Area, Check, Clause, Code, Command, Condition, Deadline, Direction, Entry, Error, Locator, Operation,
    Outcome, Output, PhoneOperation, Platform, Point, Read, Result, Snapshot, Source, Verdict,
};
use uiproof_host::{Host, Opened, Plan};

use crate::identity::{self, Identity};
use crate::script::{Guard, MAX_REPEATS, Op, Script, Step, every, invalid, swipe_end};

/// The most scrolls on the way to the end of a list.
const MAX_SCROLLS: u32 = 100;

/// How a script's run ended, and what it did.
#[derive(Clone, Debug)]
pub struct Replayed {
    /// The verdict, and why.
    pub outcome: Outcome,
    /// The actions that were taken, as the engine counts them for the mutation check.
    pub actions: Vec<(String, Option<Source>)>,
}

/// Runs a script to its verdict. One with problems, or one that the policy refuses, does not start.
/// `base` names the run; the script supplies the app, the platform and the device.
pub fn replay(script: &Script, host: &Host, base: &Plan) -> Replayed {
    let plan = script.plan(base);
    let unstarted = |error, source: Option<Source>| {
        let plan = Plan { source: source.or(plan.source.clone()), ..plan.clone() };
        let outcome =
            if plan.mutant { Outcome::unstarted(error) } else { uiproof_host::unstarted(host.config(), &plan, error) };
        Replayed { outcome, actions: Vec::new() }
    };
    if let Some((error, source)) = refusal(script, host, &plan) {
        return unstarted(error, source);
    }
    let mut opened = match host.open(&plan) {
        Ok(opened) => opened,
        Err(error) => return unstarted(error, None),
    };
    script.secrets.0.iter().for_each(|(_, value)| opened.engine.conceal(value));
    let time = uiproof_host::time_allowed(script.timeout.unwrap_or(host.config().timeouts.contract));
    let deadline = Deadline::after(time);
    opened.engine.set_deadline(Some(deadline));
    let mut player = Player {
        opened,
        host,
        plan,
        deadline,
        launched: false,
        copied: None,
        logged: Vec::new(),
        #[cfg(feature = "maestro")]
        javascript: None,
    };
    let (body, closing) = script.steps.split_at(script.steps.len().saturating_sub(script.closing_steps));
    // The engine has recorded whatever went wrong, and `finish` judges it.
    match player.steps(body) {
        Ok(()) => drop(player.steps(closing)),
        Err(_) => player.clean_up(closing),
    }
    // Only now are all secrets known, and a line must not be cut in the middle of one.
    for (source, line) in &player.logged {
        let line = printable(&shorten(&player.opened.engine.redact(line), 300));
        player.opened.engine.warn(format!("{source}: {line}"));
    }
    let mut outcome = player.opened.finish();
    outcome.warnings.extend(script.notes.iter().map(|note| player.opened.engine.redact(note)));
    if let Some(error) = outcome.error.as_mut().filter(|error| error.code == Code::NoCheck) {
        error.hint = "add a check: `ensure visible SELECTOR` in a script, `assertVisible` in a flow".to_owned();
    }

    Replayed { outcome, actions: player.opened.engine.actions().to_vec() }
}

/// Why the script must not start, if there is a reason.
fn refusal(script: &Script, host: &Host, plan: &Plan) -> Option<(Error, Option<Source>)> {
    if let [first, rest @ ..] = &script.problems[..] {
        let mut error = first.error.clone();
        error.message.extend(rest.iter().take(20).map(|problem| format!("\nalso {problem}")));
        error.message.extend((rest.len() > 20).then(|| format!("\nand {} more", rest.len() - 20)));
        return Some((error, Some(first.source.clone())));
    }
    for step in every(&script.steps) {
        if let Op::Open { target: Some(start), .. } = &step.op
            && let Err(error) = host.start_named(plan, start)
        {
            return Some((error, Some(step.source.clone())));
        }
    }
    if host.config().policy.require_vet {
        return crate::vet::before_a_run(script, host).err().map(|error| (error, None));
    }
    None
}

pub(crate) struct Player<'a> {
    pub opened: Opened,
    pub host: &'a Host,
    pub plan: Plan,
    pub deadline: Deadline,
    launched: bool,
    pub copied: Option<String>,
    /// What a flow's JavaScript has logged.
    pub logged: Vec<(Source, String)>,
    #[cfg(feature = "maestro")]
    pub javascript: Option<std::rc::Rc<crate::maestro::JavaScript>>,
}

impl Player<'_> {
    fn run(&mut self, command: &Command, source: &Source) -> Result<Output> {
        self.opened.engine.run(command, Some(source.clone()))
    }

    fn operate(&mut self, operation: Operation, source: &Source) -> Result<()> {
        self.run(&Command::Act(Action::Device(operation)), source).map(drop)
    }

    /// Records an error that no command of the engine gave.
    pub fn fail<T>(&mut self, error: Error, source: &Source) -> Result<T> {
        self.opened.engine.fail(error.clone(), Some(source.clone()));
        Err(error)
    }

    fn screen(&mut self, source: &Source) -> Result<Arc<Snapshot>> {
        match self.run(&Command::Read(Read::Snapshot), source)? {
            Output::Snapshot { snapshot, .. } => Ok(snapshot),
            _ => self.fail(Error::new(Code::ConnectionLost, "the engine gave no snapshot"), source),
        }
    }

    fn elements(&mut self, read: Read, source: &Source) -> Result<(Arc<Snapshot>, Vec<usize>)> {
        match self.run(&Command::Read(read), source)? {
            Output::Elements { snapshot, found } => Ok((snapshot, found)),
            _ => self.fail(Error::new(Code::ConnectionLost, "the engine gave no elements"), source),
        }
    }

    pub fn steps(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| self.step(step))
    }

    fn launch(&mut self, start: Option<&str>, source: &Source) -> Result<()> {
        self.launched = true;
        let start = start.map(|start| self.host.start_named(&self.plan, start)).transpose();
        let start = start.or_else(|error| self.fail(error, source))?;
        self.operate(Operation::Launch(start.or_else(|| self.opened.base_url.clone())), source)
    }

    fn launch_once(&mut self, source: &Source) -> Result<()> {
        if self.launched { Ok(()) } else { self.launch(self.plan.start.clone().as_deref(), source) }
    }

    /// After a failure, runs the scripts among the closing steps, which delete what the flow has made on a server.
    /// The screen is left as it failed, and so is the verdict.
    fn clean_up(&mut self, closing: &[Step]) {
        let mark = self.opened.engine.mark();
        let failed = closing.iter().filter(|step| is_script(&step.op)).find_map(|step| {
            self.step(step).err().map(|error| (step.source.clone(), format!("the clean-up stopped: {}", error.message)))
        });
        self.opened.engine.forgive(mark);
        self.logged.extend(failed);
    }

    fn step(&mut self, Step { source, op }: &Step) -> Result<()> {
        let may_launch = matches!(op, Op::Open { .. } | Op::Optional(_) | Op::Deferred(..));
        if !may_launch && !op.prepares() {
            self.launch_once(source)?;
        }
        let is_phone = matches!(self.plan.platform, Some(Platform::Android | Platform::Ios));
        match op {
            Op::Open { activate: Some(arguments), .. } if is_phone => {
                self.launched = true;
                self.operate(Operation::Phone(PhoneOperation::Activate(arguments.clone())), source)
            }
            Op::Open { activate: Some(_), .. } if self.launched => Ok(()),
            Op::Open { target, .. } => self.launch(target.as_deref(), source),
            Op::Run(command) => self.run(command, source).map(drop),
            Op::Recorded(command, identity) => {
                identity::target(command).map_or(Ok(()), |target| self.recognise(target, identity, source))?;
                self.run(command, source).map(drop)
            }
            Op::Pause(time) if *time > self.deadline.left() => {
                let error = Error::new(Code::DeadlineExceeded, "the wait is longer than the time that is left");
                self.fail(error.hint("wait for a condition instead, or raise `context timeout=`"), source)
            }
            Op::Pause(time) => {
                std::thread::sleep(*time);
                Ok(())
            }
            Op::Screenshot(area, file) => self.screenshot(area, file, source),
            Op::TapAt(spot) => {
                let screen = self.screen(source)?.viewport;
                self.operate(Operation::ClickAt(spot.on(screen)), source)
            }
            Op::Swipe(from, to, duration) => {
                let screen = self.screen(source)?.viewport;
                self.operate(Operation::Swipe { from: from.on(screen), to: to.on(screen), duration: *duration }, source)
            }
            Op::SwipeFrom(target, direction, duration) => {
                let (tree, found) = self.elements(Read::One(target.clone()), source)?;
                let Some(from) = found.first().and_then(|at| tree[*at].bounds).map(|bounds| bounds.center()) else {
                    return self.fail(Error::unsupported("swiping an element whose place it does not report"), source);
                };
                let to = match swipe_end(*direction) {
                    (share, true) => Point { x: tree.viewport.width * share, ..from },
                    (share, false) => Point { y: tree.viewport.height * share, ..from },
                };
                self.operate(Operation::Swipe { from, to, duration: *duration }, source)
            }
            Op::ScrollToEnd(direction) => self.scroll_to_end(*direction, source),
            Op::Copy(target) => {
                // What is pasted must be the real text. The recorder keeps a secret in it out of every output.
                let read = Command::Read(Read::One(target.clone()));
                if let Output::Elements { snapshot: tree, found } =
                    self.opened.engine.run_unredacted(&read, Some(source.clone()))?
                {
                    self.copied = found.first().map(|at| copied_text(&tree, *at));
                }
                Ok(())
            }
            Op::Paste => match self.copied.clone() {
                Some(text) => self.operate(Operation::Type(Entry::Plain(text)), source),
                None => self.fail(invalid("nothing has been copied").hint("put `copyTextFrom` before it"), source),
            },
            Op::Assert(label, holds) => {
                let condition = Condition::Holds(label.clone());
                let check = Check { clause: Clause::Expect, condition, within: Some(Duration::ZERO) };
                self.opened.engine.holds(&check, Some(source.clone()), &mut || *holds)
            }
            Op::When(guards, steps) => {
                if self.hold(guards, source)? {
                    self.steps(steps)
                } else {
                    Ok(())
                }
            }
            Op::Repeat(times, guards, steps) => {
                self.repeat(*times, &|player| player.hold(guards, source), steps, source)
            }
            Op::Optional(steps) => self.optional(steps),
            #[cfg(feature = "maestro")]
            Op::Deferred(deferred, steps) => self.deferred(deferred, steps, source),
            #[cfg(not(feature = "maestro"))]
            Op::Deferred(deferred, _) => match *deferred {},
        }
    }

    fn scroll_to_end(&mut self, direction: Direction, source: &Source) -> Result<()> {
        let places = |tree: Arc<Snapshot>| Vec::from_iter(tree.nodes().iter().map(|node| (node.id, node.bounds)));
        let mut before = places(self.screen(source)?);
        for _ in 0..MAX_SCROLLS {
            self.run(&Command::Act(Action::Scroll { direction, inside: None, until: None }), source)?;
            let now = places(self.screen(source)?);
            if now == before {
                return Ok(());
            }
            before = now;
        }
        let error = Error::new(Code::LimitExceeded, format!("the end is not reached after {MAX_SCROLLS} screens"));
        self.fail(error.hint("scroll to an element instead, with --until"), source)
    }

    /// Whether every guard holds. On a screen that cannot be read, that is unknown, and ends the run.
    pub fn hold(&mut self, guards: &[Guard], source: &Source) -> Result<bool> {
        if !guards.is_empty() {
            self.launch_once(source)?;
            // This read waits for an app that has only just started to draw.
            self.screen(source)?;
        }
        for guard in guards {
            if self.elements(Read::All(guard.target.clone()), source)?.1.is_empty() == guard.present {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn repeat(
        &mut self,
        times: u32,
        goes_on: &dyn Fn(&mut Self) -> Result<bool>,
        steps: &[Step],
        source: &Source,
    ) -> Result<()> {
        for round in 0..times {
            if !goes_on(self)? {
                break;
            }
            if round == MAX_REPEATS {
                let error = Error::new(Code::LimitExceeded, format!("`while` still holds after {MAX_REPEATS} rounds"));
                return self.fail(error.hint("check that the commands change what it looks for"), source);
            }
            if self.deadline.passed() {
                let error = Error::new(Code::DeadlineExceeded, "the time ran out in `repeat`");
                return self.fail(error.hint("raise it with --deadline"), source);
            }
            self.steps(steps)?;
        }
        Ok(())
    }

    /// Runs optional steps. A failed check or a missing target is forgiven; an inconclusive step or a crash ends the run.
    fn optional(&mut self, steps: &[Step]) -> Result<()> {
        use Code::*;
        let mark = self.opened.engine.mark();
        match self.steps(steps) {
            Err(error) if matches!(error.code, NeverViolated | AppCrashed | AppHung | PageError) => Err(error),
            Err(error) if error.code.verdict() == Verdict::Fail || error.code == PreconditionUnmet => {
                self.opened.engine.forgive(mark);
                Ok(())
            }
            result => result,
        }
    }

    /// Goes on only if the selector finds one element, and that is the one that was recorded.
    fn recognise(&mut self, target: &Locator, identity: &Identity, source: &Source) -> Result<()> {
        let mark = self.opened.engine.mark();
        let (tree, found) = match self.elements(Read::One(target.clone()), source) {
            Ok((tree, found)) => match found.iter().find(|at| !identity.fits(&tree, **at)) {
                Some(other) => (tree.clone(), Identity::of(&tree, *other).to_string()),
                None => return Ok(()),
            },
            Err(error) if matches!(error.code, Code::TargetMissing | Code::TargetHidden | Code::AmbiguousTarget) => {
                self.opened.engine.forgive(mark);
                (self.screen(source)?, error.message.clone())
            }
            Err(error) => return Err(error),
        };
        self.fail(identity.divergence(&tree, &found, source.line), source)
    }

    fn screenshot(&mut self, area: &Area, file: &Path, source: &Source) -> Result<()> {
        let Output::Picture(picture) = self.run(&Command::Read(Read::Screenshot(area.clone())), source)? else {
            return self.fail(Error::new(Code::ConnectionLost, "the engine gave no picture"), source);
        };
        let file: PathBuf =
            uiproof_host::evidence_root(self.host.config()).join("files").join(file).components().collect();
        let written = file.parent().map_or(Ok(()), std::fs::create_dir_all);
        if let Err(cause) = written.and_then(|()| std::fs::write(&file, picture.png)) {
            let error = Error::new(Code::EvidenceNotWritten, format!("cannot write {}: {cause}", file.display()));
            return self.fail(error.hint("make room, or move the evidence with UIPROOF_EVIDENCE"), source);
        }
        Ok(())
    }
}

/// What Maestro copies from an element: what it holds or draws, or else its hint, or else its name.
fn copied_text(tree: &Snapshot, at: usize) -> String {
    let ways = [tree[at].value.clone().unwrap_or_else(|| tree.text(at)), tree[at].placeholder.clone()];
    ways.into_iter().find(|text| !text.is_empty()).or(tree[at].value.clone()).unwrap_or_else(|| tree.label(at))
}

/// Whether a step only runs JavaScript.
fn is_script(op: &Op) -> bool {
    match op {
        #[cfg(feature = "maestro")]
        Op::Deferred(deferred, _) => deferred.is_script(),
        Op::Optional(steps) => steps.iter().all(|step| is_script(&step.op)),
        _ => false,
    }
}
