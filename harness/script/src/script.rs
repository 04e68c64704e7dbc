//! A script as it is run: the steps that `.ad` files and Maestro flows are both translated into.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::{
    Action, Area, Check, Claim, Clause, Code, Command, Condition, Direction, Error, Filter, Gesture, LaunchArguments,
    Locator, Operation, Pattern, PhoneOperation, Platform, Point, Rect, Result, Source, State,
};

use crate::identity::Identity;
#[cfg(feature = "maestro")]
use crate::maestro::Deferred;

/// Only flows leave anything for the run.
#[cfg(not(feature = "maestro"))]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Deferred {}

/// The most steps in a script, with every subflow read in.
pub(crate) const MAX_STEPS: usize = 10_000;
/// The most times that a step is repeated.
pub(crate) const MAX_REPEATS: u32 = 1_000;

/// What is given from outside when a script is read.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The platform, for a script that names none.
    pub platform: Option<Platform>,
    /// The device to pin.
    pub device: Option<String>,
    /// Variables, which outrank the script's own and the shell's.
    pub variables: BTreeMap<String, String>,
}

/// A script or flow, read and checked.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Its file.
    pub file: PathBuf,
    /// Its opening comment, or a flow's `name`.
    pub description: String,
    /// Its platform, if that is known.
    pub platform: Option<Platform>,
    /// What keeps it from running, each with its line. Nothing runs unless this is empty.
    pub problems: Vec<Problem>,
    /// Where it runs in another way than in the tool that it was written for.
    pub notes: Vec<String>,
    pub(crate) app: Option<String>,
    /// Where the first `open` starts the app.
    pub(crate) start: Option<String>,
    pub(crate) device: Option<String>,
    pub(crate) viewport: Option<(u32, u32)>,
    /// The time for all of it, when not the config's.
    pub timeout: Option<Duration>,
    pub(crate) steps: Vec<Step>,
    /// How many of the last steps are a flow's `onFlowComplete`.
    pub(crate) closing_steps: usize,
    /// The values of the variables whose names say that they are secret.
    pub(crate) secrets: Secrets,
    /// The lines that give such a variable a value in the file itself.
    pub(crate) written_secrets: Vec<Source>,
    /// The real paths of the subflows that were read in.
    pub(crate) subflows: Vec<PathBuf>,
}

/// Secret values by name. Debug output shows none.
#[derive(Clone, Default)]
pub(crate) struct Secrets(pub Vec<(String, String)>);

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}

/// A line that is malformed, or needs something that uiproof does not do.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Problem {
    pub source: Source,
    pub error: Error,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&format!("{}: {}", self.source, self.error)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub source: Source,
    pub op: Op,
}

/// What a step does. Everything that touches the app ends in an engine [`Command`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(not(feature = "maestro"), allow(dead_code, reason = "only flows have some of these"))]
pub(crate) enum Op {
    /// Starts the app afresh. `target` is an app or a start as written, and only a start once the script is loaded.
    Open {
        target: Option<String>,
        link: Option<String>,
        /// If given, an app that is running is only brought to the front, and one that is not starts with these.
        activate: Option<LaunchArguments>,
    },
    Run(Command),
    /// An action whose target must still be what it was when it was recorded.
    Recorded(Command, Identity),
    Pause(Duration),
    Screenshot(Area, PathBuf),
    TapAt(Spot),
    Swipe(Spot, Spot, Duration),
    /// From the middle of an element to near the screen's edge.
    SwipeFrom(Locator, Direction, Duration),
    /// Scrolls until nothing moves.
    ScrollToEnd(Direction),
    /// Keeps an element's text for `Paste`.
    Copy(Locator),
    Paste,
    /// A claim about variables, decided when its command was translated.
    Assert(String, bool),
    When(Vec<Guard>, Vec<Step>),
    /// With guards, it ends early once one of them is false.
    Repeat(u32, Vec<Guard>, Vec<Step>),
    /// A failure in these steps skips the rest of them, and the run goes on.
    Optional(Vec<Step>),
    /// JavaScript, or what needs its results. The steps are those that it holds, or that it will be like.
    Deferred(Deferred, Vec<Step>),
}

/// Whether something is, or is not, on the settled screen.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Guard {
    pub target: Locator,
    pub present: bool,
}

/// A place on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub x: f64,
    pub y: f64,
    /// Whether `x` and `y` are shares of the screen, from 0 to 1.
    pub relative: bool,
}

impl Spot {
    pub fn on(self, screen: Rect) -> Point {
        match self.relative {
            true => Point { x: screen.x + self.x * screen.width, y: screen.y + self.y * screen.height },
            false => Point { x: self.x, y: self.y },
        }
    }
}

/// Where a swipe in `direction` ends, as a share of the screen's width or height, and whether it goes sideways.
pub(crate) fn swipe_end(direction: Direction) -> (f64, bool) {
    let share = if matches!(direction, Direction::Up | Direction::Left) { 0.1 } else { 0.9 };
    (share, matches!(direction, Direction::Left | Direction::Right))
}

impl Op {
    pub fn device(operation: Operation) -> Op {
        Op::Run(Command::Act(Action::Device(operation)))
    }

    pub fn on(target: Locator, gesture: Gesture) -> Op {
        Op::Run(Command::Act(Action::Element { target, gesture, waive: None }))
    }

    pub fn check(clause: Clause, target: Locator, claim: Claim, within: Option<Duration>) -> Op {
        Op::Run(Command::Check(Check { clause, condition: Condition::Element { target, claim }, within }))
    }

    pub fn command(&self) -> Option<&Command> {
        if let Op::Run(command) | Op::Recorded(command, _) = self { Some(command) } else { None }
    }

    pub fn inner(&self) -> &[Step] {
        match self {
            Op::When(_, steps) | Op::Repeat(_, _, steps) | Op::Optional(steps) | Op::Deferred(_, steps) => steps,
            _ => &[],
        }
    }

    pub fn inner_mut(&mut self) -> &mut [Step] {
        match self {
            Op::When(_, steps) | Op::Repeat(_, _, steps) | Op::Optional(steps) | Op::Deferred(_, steps) => steps,
            _ => &mut [],
        }
    }

    /// Whether it prepares the app, and so may come before the app starts.
    pub fn prepares(&self) -> bool {
        use Operation::*;
        use PhoneOperation::*;
        match self.command() {
            Some(Command::Act(Action::Device(Phone(AddMedia(_) | ClearKeychain) | SetPosition { .. }))) => true,
            Some(Command::Act(Action::Device(operation))) => {
                operation.prepares()
                    || matches!(operation, Install(_) | ClearData | Terminate | SetPermission { .. } | SetClock(_))
            }
            Some(Command::Check(check)) => check.clause == Clause::Never,
            _ => false,
        }
    }
}

/// Every step, nested ones included, in the order in which they are written.
pub(crate) fn every(steps: &[Step]) -> Vec<&Step> {
    steps.iter().flat_map(|step| std::iter::once(step).chain(every(step.op.inner()))).collect()
}

/// Picks the first match, for a check that something exists, where two matches are not ambiguous.
pub(crate) fn any_of(locator: Locator) -> Locator {
    Locator { nth: locator.nth.or(Some(0)), ..locator }
}

/// Only what is on screen, which is all that Maestro and agent-device call visible.
pub(crate) fn on_screen(mut locator: Locator) -> Locator {
    locator.filters.insert(0, Filter::State(State::OnScreen, true));
    locator
}

/// Whatever shows these words: as its name, or else as its text, its value or its hint.
pub(crate) fn showing(words: Pattern) -> Locator {
    let ways = [Filter::Name, Filter::Text, Filter::Value, Filter::Placeholder];
    Filter::FirstOf(ways.iter().map(|way| way(words.clone()).into()).collect()).into()
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgs, message)
}

pub(crate) fn unsupported(what: impl fmt::Display) -> Error {
    Error::new(Code::Unsupported, format!("{what} is not supported")).hint("docs/scripts.md lists what is")
}

impl Script {
    pub(crate) fn source(&self, line: u32) -> Source {
        Source { file: self.file.display().to_string(), line }
    }

    pub(crate) fn note(&mut self, source: &Source, note: &str) {
        let note = format!("{source}: {note}");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Aims the action on `line` at another target, for one run. The file stays as it is.
    pub fn retarget(&mut self, line: u32, selector: &str) -> Result<()> {
        let wanted = self.source(line);
        let step = self.steps.iter_mut().find(|step| step.source == wanted);
        let mut command = step.as_ref().and_then(|step| step.op.command().cloned());
        let (Some(step), Some(target)) = (step, command.as_mut().and_then(crate::identity::target_mut)) else {
            return Err(invalid(format!("{wanted} is not an action on an element"))
                .hint("give the line that the divergence names"));
        };
        *target = uiproof_core::grammar::parse_selector(selector)?;
        step.op = command.map_or(step.op.clone(), Op::Run);
        self.note(&wanted, &format!("aimed at {selector} for this run, and not as the file says"));
        Ok(())
    }

    /// Leaves out the steps before `line`, other than those that start the app or watch it.
    pub fn resume_at(&mut self, line: u32) -> Result<()> {
        let wanted = self.source(line);
        let mut left_out = self.steps.iter().position(|step| step.source == wanted).ok_or_else(|| {
            invalid(format!("no step begins at {wanted}")).hint("give the line of a step that is not nested")
        })?;
        self.steps.retain(|step| {
            let watches = matches!(step.op.command(), Some(Command::Check(_))) && step.op.prepares();
            let keep = left_out == 0 || watches || matches!(step.op, Op::Open { .. });
            left_out = left_out.saturating_sub(1);
            keep
        });
        self.note(&wanted, "resumed here; the steps before were not run");
        Ok(())
    }
}

/// A platform by our name for it, or by agent-device's.
pub fn parse_platform(name: &str) -> Result<Platform> {
    let lower = name.to_ascii_lowercase();
    let ours = if matches!(lower.as_str(), "linux" | "macos" | "windows") { "desktop" } else { &lower };
    Platform::ALL.into_iter().find(|platform| platform.as_str() == ours).ok_or_else(|| {
        invalid(format!("{} is not a platform", quote(&shorten(name, 40)))).hint("use web, desktop, android or ios")
    })
}
