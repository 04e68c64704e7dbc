//! Short ways to write the engine's commands.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{
    Action, Check, Claim, Clause, Command, Condition, Entry, Filter, Gesture, Locator, Operation, Output, Read, Result,
    Role, Snapshot, State,
};
use uiproof_engine::Engine;

/// The button of this name.
pub fn button(name: &str) -> Locator {
    Locator::named(Role::Button, name)
}

/// The text field of this name.
pub fn textbox(name: &str) -> Locator {
    Locator::named(Role::Textbox, name)
}

/// The element of this name, whatever its role.
pub fn named(name: &str) -> Locator {
    Filter::Name(name.into()).into()
}

/// The element that shows these words.
pub fn text(words: &str) -> Locator {
    Filter::Text(words.into()).into()
}

/// The claim that a field holds this.
pub fn value(held: &str) -> Claim {
    Claim::Value(held.into())
}

/// The claim that a box is checked, or is not.
pub fn checked(on: bool) -> Claim {
    Claim::Is(State::Checked, on)
}

/// The steps that tests of adapters are written in.
pub trait Steps {
    /// Runs any command.
    fn step(&mut self, command: Command) -> Result<Output>;

    /// Carries out an operation.
    fn operate(&mut self, operation: Operation) -> Result<()> {
        self.step(Command::Act(Action::Device(operation))).map(drop)
    }

    /// Does something to an element.
    fn gesture(&mut self, target: Locator, gesture: Gesture) -> Result<()> {
        self.step(Command::Act(Action::Element { target, gesture, waive: None })).map(drop)
    }

    /// Clicks an element.
    fn click(&mut self, target: Locator) -> Result<()> {
        self.gesture(target, Gesture::CLICK)
    }

    /// Replaces what a field holds.
    fn fill(&mut self, target: Locator, text: &str) -> Result<()> {
        self.gesture(target, Gesture::Fill { text: Entry::Plain(text.into()), reads_as: None })
    }

    /// Judges a claim about an element.
    fn judge(&mut self, clause: Clause, target: Locator, claim: Claim, within: Option<Duration>) -> Result<()> {
        self.step(Command::Check(Check { clause, condition: Condition::Element { target, claim }, within })).map(drop)
    }

    /// Demands a claim of the settled screen.
    fn ensure(&mut self, target: Locator, claim: Claim) -> Result<()> {
        self.judge(Clause::Ensure, target, claim, None)
    }

    /// The settled screen.
    fn tree(&mut self) -> Result<Arc<Snapshot>> {
        match self.step(Command::Read(Read::Snapshot))? {
            Output::Snapshot { snapshot, .. } => Ok(snapshot),
            other => unreachable!("the engine answered a snapshot with {other:?}"),
        }
    }
}

impl Steps for Engine {
    fn step(&mut self, command: Command) -> Result<Output> {
        self.run(&command, None)
    }
}
