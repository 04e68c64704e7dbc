//! Driving a real browser with script lines.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{Action, Command, Deadline, Error, Launch, Lease, Operation, Outcome, Output, Result, Snapshot};
use uiproof_engine::{Engine, Settings};
use uiproof_web::{App, Device};

pub struct Browser(pub Engine);

impl Browser {
    /// Opens a page on the device that `UIPROOF_TEST_DEVICE` names, or in Chromium.
    pub fn open(page: &str) -> Browser {
        let device = std::env::var("UIPROOF_TEST_DEVICE").ok();
        Self::open_with(page, device.as_deref(), &App::default(), Launch::default(), Settings::default())
    }

    /// Opens a page for a test in which actions are meant to go wrong, so that they need not wait so long.
    pub fn hasty(page: &str) -> Browser {
        let settings = Settings { action_time: Duration::from_millis(1500), ..Settings::default() };
        Self::open_with(page, None, &App::default(), Launch::default(), settings)
    }

    pub fn open_with(page: &str, device: Option<&str>, app: &App, launch: Launch, settings: Settings) -> Browser {
        let deadline = Deadline::after(Duration::from_secs(90));
        let launch = Launch { base_url: Some(uiproof_tests_web::server().into()), ..launch };
        let adapter = Device::lease(device, deadline).and_then(|device| device.open(app, &launch, deadline)).unwrap();
        let mut browser = Browser(Engine::new(adapter, settings));
        browser.operate(Operation::Launch(Some(page.into())));
        browser
    }

    pub fn attempt(&mut self, line: &str) -> Result<Output> {
        let command =
            uiproof_core::grammar::parse_line(line).unwrap_or_else(|error| panic!("{line}: {error}")).unwrap();
        self.0.run(&command, None)
    }

    /// Runs lines that must all succeed.
    #[track_caller]
    pub fn run(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Err(error) = self.attempt(line) {
                panic!("{line}: {error:?}\n{}", self.snapshot().render());
            }
        }
    }

    /// Runs a line that must go wrong.
    #[track_caller]
    pub fn refuse(&mut self, line: &str) -> Error {
        self.attempt(line).map(drop).expect_err(line)
    }

    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        let Ok(Output::Snapshot { snapshot, .. }) = self.attempt("snapshot") else { panic!("no snapshot") };
        snapshot
    }

    pub fn operate(&mut self, operation: Operation) -> Output {
        self.0.run(&Command::Act(Action::Device(operation)), None).unwrap()
    }

    pub fn evaluate(&mut self, script: &str) -> serde_json::Value {
        let Output::Json(value) = self.operate(Operation::Evaluate(script.into())) else { panic!("no value") };
        value
    }

    /// Opens a page, and waits until `script` has run to its end there.
    pub fn go(&mut self, url: &str, script: &str) {
        self.operate(Operation::Goto(url.into()));
        self.operate(Operation::Evaluate(script.into()));
    }

    /// Runs lines up to the first that goes wrong, and ends the session.
    pub fn play<'a>(mut self, lines: impl IntoIterator<Item = &'a str>) -> Outcome {
        lines.into_iter().find(|line| self.attempt(line).is_err());
        self.0.finish()
    }
}
