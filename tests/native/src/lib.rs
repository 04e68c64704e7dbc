#![doc = include_str!("../reference/README.md")]

mod cases;
pub mod steps;

use std::fmt;

use uiproof_core::{Operation, Outcome, Result, Verdict};
use uiproof_engine::Engine;

use crate::cases::{CASES, Case};
use crate::steps::Steps;

/// How each case went.
#[must_use = "a report says nothing until it is printed or asserted"]
pub struct Report {
    /// Each case's name, and how it departed from what it must do, if it did.
    cases: Vec<(&'static str, Option<String>)>,
}

/// Runs every case. `open` gives a new engine on the reference screen, not yet launched.
pub fn run(open: &mut dyn FnMut() -> Result<Engine>) -> Report {
    run_where(open, |_| true)
}

/// Runs the cases whose positions `wanted` accepts.
pub fn run_where(open: &mut dyn FnMut() -> Result<Engine>, wanted: impl Fn(usize) -> bool) -> Report {
    run_holding(open, |engine| engine, wanted)
}

/// Like [`run_where`], for an engine that is part of something that must live as long as it does.
pub fn run_holding<T>(
    open: &mut dyn FnMut() -> Result<T>,
    engine: fn(&mut T) -> &mut Engine,
    wanted: impl Fn(usize) -> bool,
) -> Report {
    let mut try_case = |case| {
        let tried = open().and_then(|mut held| departure(case, engine(&mut held)));
        tried.unwrap_or_else(|error| Some(format!("the screen did not open: {error} ({})", error.hint)))
    };
    let cases = CASES.iter().enumerate().filter(|(at, _)| wanted(*at));
    Report { cases: cases.map(|(_, case)| (case.name, try_case(case))).collect() }
}

/// How a case departs from what it must do. The error is that the screen did not open.
fn departure(case: &Case, engine: &mut Engine) -> Result<Option<String>> {
    engine.operate(Operation::Launch(None))?;
    let stepped = (case.steps)(engine);
    let Outcome { verdict, error, .. } = engine.finish();
    let wanted = case.ends.iter().map(|code| code.as_str()).collect::<Vec<_>>().join(" or ");
    Ok(match error.or(stepped.err()) {
        None if verdict == Verdict::Pass && case.ends.is_empty() => None,
        None => Some(format!("gave {verdict} instead of {wanted}")),
        Some(error) if case.ends.contains(&error.code) && verdict == error.code.verdict() => None,
        Some(error) => {
            let wanted = if wanted.is_empty() { "a pass" } else { &wanted };
            Some(format!("gave {} instead of {wanted}: {error}; nearest: {:?}", error.code, error.nearest))
        }
    })
}

impl Report {
    /// The names of the cases that did not end as they must.
    pub fn departures(&self) -> Vec<&'static str> {
        self.cases.iter().filter(|(_, departure)| departure.is_some()).map(|(name, _)| *name).collect()
    }

    /// Whether some case ran, and each ended as it must.
    pub fn conforms(&self) -> bool {
        !self.cases.is_empty() && self.departures().is_empty()
    }

    /// Panics with the whole report unless the adapter conforms.
    #[track_caller]
    pub fn assert_conforms(&self) {
        assert!(self.conforms(), "the adapter does not conform:\n{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, departure) in &self.cases {
            match departure {
                None => writeln!(f, "ok     {name}")?,
                Some(departure) => writeln!(f, "WRONG  {name}: {departure}")?,
            }
        }
        write!(f, "{} of {} cases conform", self.cases.len() - self.departures().len(), self.cases.len())
    }
}
