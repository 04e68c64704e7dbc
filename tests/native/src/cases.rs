//! The cases: steps on the reference screen, and how each must end.

use std::time::Duration;

use uiproof_core::{
    Action, Area, Claim, Clause, Code, Command, Direction, Error, Filter, Gesture, Locator, Operation, Output, Read,
    Result, State,
};
use uiproof_engine::Engine;

use crate::steps::*;

pub(crate) struct Case {
    pub name: &'static str,
    /// The codes that it may end with. With none, it must pass.
    pub ends: &'static [Code],
    pub steps: fn(&mut Engine) -> Result<()>,
}

const PASS: &[Code] = &[];

/// What is false from the start needs no long wait.
fn ensure_briefly(app: &mut Engine, target: Locator, claim: Claim) -> Result<()> {
    app.judge(Clause::Ensure, target, claim, Some(Duration::from_secs(1)))
}

/// Fails the case unless a fact about the adapter holds.
fn demand(app: &mut Engine, holds: bool, fact: &str) -> Result<()> {
    let error = Error::new(Code::Panic, "otherwise").expected(fact);
    if holds { Ok(()) } else { Err(error).inspect_err(|error| app.fail(error.clone(), None)) }
}

/// For a claim of absence. Android cannot rule anything out among the rows that are scrolled out.
fn on_screen(target: Locator) -> Locator {
    target.and(Filter::State(State::OnScreen, true))
}

pub(crate) const CASES: &[Case] = &[
    Case {
        name: "reads the screen",
        ends: PASS,
        steps: |app| {
            app.ensure(text("Reference"), Claim::Visible)?;
            app.ensure(named("Subscribe"), Claim::Is(State::Enabled, true))?;
            app.ensure(button("Twin"), Claim::Count(2))?;
            app.ensure(textbox("Name"), value(""))?;
            app.ensure(named("Subscribe"), checked(false))?;
            app.ensure(on_screen(button("Close dialog")), Claim::Absent)
        },
    },
    Case {
        name: "fills a field, and replaces what it held",
        ends: PASS,
        steps: |app| {
            app.fill(textbox("Name"), "first")?;
            app.fill(textbox("Name"), "Ada O'Neil")?;
            app.click(button("Greet"))?;
            app.ensure(text("Hello, Ada O'Neil"), Claim::Visible)?;
            app.fill(textbox("Name"), "")?;
            app.ensure(textbox("Name"), value(""))
        },
    },
    Case {
        name: "keeps a masked field's text out of the tree",
        ends: PASS,
        steps: |app| {
            app.fill(textbox("Secret"), "hunter22")?;
            app.ensure(textbox("Secret"), Claim::Visible)?;
            let tree = app.tree()?;
            let masked = tree.find(&textbox("Secret"))?.iter().all(|at| tree[*at].masked);
            demand(app, masked && !tree.render().contains("hunter"), "the field to be masked")
        },
    },
    Case {
        name: "checks and unchecks",
        ends: PASS,
        steps: |app| {
            for on in [true, true, false] {
                app.gesture(named("Subscribe"), Gesture::Check(on))?;
                app.ensure(named("Subscribe"), checked(on))?;
            }
            Ok(())
        },
    },
    Case {
        name: "delivers each of several presses once",
        ends: PASS,
        steps: |app| {
            (0..3).try_for_each(|_| app.click(button("Count")))?;
            app.ensure(text("Count: 3"), Claim::Visible)
        },
    },
    Case {
        name: "waits for what comes late, and sees what goes",
        ends: PASS,
        steps: |app| {
            app.click(button("Dismiss"))?;
            app.ensure(text("Notice"), Claim::Gone)?;
            app.click(button("Later"))?;
            app.ensure(text("Arrived"), Claim::Visible)
        },
    },
    Case {
        name: "opens and closes a dialog",
        ends: PASS,
        steps: |app| {
            app.click(button("Open dialog"))?;
            app.click(button("Close dialog"))?;
            app.ensure(button("Close dialog"), Claim::Gone)?;
            app.click(button("Count"))?;
            app.ensure(text("Count: 1"), Claim::Visible)
        },
    },
    Case {
        name: "scrolls to what is out of view",
        ends: PASS,
        steps: |app| {
            let tree = app.tree()?;
            let in_view = tree.find(&button("Far"))?.iter().any(|at| tree[*at].is_on_screen());
            demand(app, !in_view, "the button \"Far\" to start out of view")?;
            let until = Some(button("Far"));
            app.step(Command::Act(Action::Scroll { direction: Direction::Down, inside: None, until }))?;
            app.click(button("Far"))?;
            app.ensure(button("Reached"), Claim::Visible)
        },
    },
    Case {
        name: "keeps an element's number, and starts afresh",
        ends: PASS,
        steps: |app| {
            let number = |app: &mut Engine| {
                let tree = app.tree()?;
                Ok::<_, Error>(tree.find(&button("Count"))?.first().map(|at| tree[*at].id))
            };
            let before = number(app)?;
            app.click(button("Count"))?;
            app.ensure(text("Count: 1"), Claim::Visible)?;
            let same = number(app)? == before;
            demand(app, same, "the button to keep its number")?;
            app.operate(Operation::Launch(None))?;
            app.ensure(text("Count: 0"), Claim::Visible)
        },
    },
    Case {
        name: "takes a picture that holds the elements",
        ends: PASS,
        steps: |app| {
            app.ensure(button("Count"), Claim::Is(State::OnScreen, true))?;
            let tree = app.tree()?;
            let place = tree.find(&button("Count"))?.first().and_then(|at| tree[*at].bounds);
            let shot = app.step(Command::Read(Read::Screenshot(Area::default())))?;
            let fits = matches!((shot, place), (Output::Picture(picture), Some(place))
                if picture.png.starts_with(b"\x89PNG") && picture.area.contains(place.center()));
            demand(app, fits, "a PNG whose area holds the button")
        },
    },
    Case {
        name: "fails on other words",
        ends: &[Code::CheckFailed],
        steps: |app| ensure_briefly(app, text("Count: 1"), Claim::Visible),
    },
    Case {
        name: "fails on the absence of what is there",
        ends: &[Code::CheckFailed],
        steps: |app| ensure_briefly(app, text("Notice"), Claim::Absent),
    },
    Case { name: "fails on a missing target", ends: &[Code::TargetMissing], steps: |app| app.click(button("Nowhere")) },
    Case {
        name: "fails on a disabled control",
        ends: &[Code::TargetDisabled],
        steps: |app| app.click(button("Locked")),
    },
    Case {
        name: "fails on text that is cut short",
        ends: &[Code::NotReadBack],
        steps: |app| app.fill(textbox("Code"), "123456"),
    },
    Case {
        name: "fails on a control behind a modal dialog",
        // Platforms differ in what they keep of the screen behind. None may let the press count.
        ends: &[Code::TargetCovered, Code::TargetHidden, Code::TargetMissing, Code::TargetDisabled, Code::CheckFailed],
        steps: |app| {
            app.click(button("Open dialog"))?;
            app.judge(Clause::Require, button("Close dialog"), Claim::Visible, None)?;
            app.click(button("Count"))?;
            app.click(button("Close dialog"))?;
            ensure_briefly(app, text("Count: 1"), Claim::Visible)
        },
    },
    Case {
        name: "fails on what must never be",
        ends: &[Code::NeverViolated],
        steps: |app| {
            app.judge(Clause::Never, text("Count: 1"), Claim::Visible, None)?;
            app.click(button("Count"))?;
            app.ensure(text("Count: 1"), Claim::Visible)
        },
    },
    Case {
        name: "is inconclusive on two equal names",
        ends: &[Code::AmbiguousTarget],
        steps: |app| app.click(button("Twin")),
    },
    Case {
        name: "is inconclusive on the going of what was never there",
        ends: &[Code::NeverSeen],
        steps: |app| ensure_briefly(app, on_screen(text("Nowhere")), Claim::Gone),
    },
];
