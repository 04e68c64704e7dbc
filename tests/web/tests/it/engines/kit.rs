//! Driving any browser with script lines, and running a test under variables of its own.

use std::process::Command;
use std::time::Duration;

use uiproof_core::{Action, Deadline, Error, Launch, Lease, Operation, Outcome, Output, Result};
use uiproof_engine::{Engine, Settings};
use uiproof_support::Process;
use uiproof_web::{App, Device};

pub fn patiently() -> Deadline {
    Deadline::after(Duration::from_secs(120))
}

/// The conditions of an app that is the gauntlet's server.
pub fn served() -> Launch {
    Launch { base_url: Some(uiproof_tests_web::server().into()), ..Launch::default() }
}

/// Why a device does not open.
#[track_caller]
pub fn refusal(device: &str, app: &App, launch: &Launch, deadline: Deadline) -> Error {
    Device::lease(Some(device), deadline).unwrap().open(app, launch, deadline).err().expect("it opened")
}

pub struct Browser(pub Engine);

impl Browser {
    /// Opens a page of the gauntlet's server.
    pub fn open(device: &str, page: &str) -> Browser {
        Self::open_with(device, &App::default(), &served(), Some(page)).unwrap()
    }

    pub fn open_with(device: &str, app: &App, launch: &Launch, page: Option<&str>) -> Result<Browser> {
        let adapter = Device::lease(Some(device), patiently())?.open(app, launch, patiently())?;
        let mut browser = Browser(Engine::new(adapter, Settings::default()));
        browser.operate(Operation::Launch(page.map(Into::into))).map(|_| browser)
    }

    pub fn operate(&mut self, operation: Operation) -> Result<Output> {
        self.0.run(&uiproof_core::Command::Act(Action::Device(operation)), None)
    }

    pub fn attempt(&mut self, line: &str) -> Result<Output> {
        let command =
            uiproof_core::grammar::parse_line(line).unwrap_or_else(|error| panic!("{line}: {error}")).unwrap();
        self.0.run(&command, None)
    }

    /// Runs lines up to the first that goes wrong, and ends the session.
    pub fn play<'a>(mut self, lines: impl IntoIterator<Item = &'a str>) -> Outcome {
        lines.into_iter().find(|line| self.attempt(line).is_err());
        self.0.finish()
    }

    /// Runs lines that must all succeed.
    #[track_caller]
    pub fn run(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Err(error) = self.attempt(line) {
                panic!("{line}: {error:?}");
            }
        }
    }

    /// Runs a line that must go wrong.
    #[track_caller]
    pub fn refuse(&mut self, line: &str) -> Error {
        self.attempt(line).map(drop).expect_err(line)
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> serde_json::Value {
        let Output::Json(value) = self.operate(Operation::Evaluate(script.into())).unwrap() else { panic!("no value") };
        value
    }
}

/// The flags with which a test starts a whole Chromium, which then talks to nobody by itself.
pub const CHROMIUM_FLAGS: [&str; 9] = [
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
];

/// Chromium does not start as root without this flag.
pub fn root_flag() -> Option<&'static str> {
    Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n").then_some("--no-sandbox")
}

const INNER: &str = "UIPROOF_TEST_INNER";

/// Whether this process was started by [`run_again_with`].
pub fn is_inner() -> bool {
    std::env::var_os(INNER).is_some()
}

/// The calling test in a process with these variables, as tests that share a process share its variables.
pub fn again_with(variables: &[(&str, String)]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    command.envs(variables.iter().cloned()).env(INNER, "1");
    command
}

/// Runs [`again_with`], which must pass.
pub fn run_again_with(variables: &[(&str, String)]) {
    let output = again_with(variables).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    println!("{printed}");
    assert!(output.status.success() && printed.contains("1 passed"));
}

#[track_caller]
pub fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = patiently();
    while !holds() {
        assert!(!deadline.passed(), "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Waits for a line that a program prints, and gives what follows `opening` in it.
pub fn await_line(process: &mut Process, opening: &str) -> String {
    let mut rest = None;
    await_that(&format!("it printed {opening:?}"), || {
        assert!(process.try_wait().is_none(), "{}", process.lines().tail(9));
        rest = process.lines().since(&mut 0).iter().find_map(|line| Some(line.split_once(opening)?.1.to_owned()));
        rest.is_some()
    });
    rest.unwrap()
}
