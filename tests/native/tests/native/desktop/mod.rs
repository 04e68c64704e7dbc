//! Tests of the desktop adapter, on real apps.
#![cfg_attr(not(target_os = "linux"), allow(unused_imports, dead_code, reason = "some tests are for Linux alone"))]

#[cfg(target_os = "linux")]
mod cleanup;
mod conformance;
#[cfg(target_os = "linux")]
mod jobs;
#[cfg(target_os = "linux")]
mod real_apps;
#[cfg(target_os = "linux")]
mod toolkits;
#[cfg(target_os = "linux")]
mod traps;
#[cfg(target_os = "linux")]
mod users_desktop;

use std::time::Duration;

use uiproof_core::{Deadline, Launch, Lease, Operation, Result, Verdict};
use uiproof_desktop::{App, Device};
use uiproof_engine::{Engine, Settings};
use uiproof_tests_native::steps::Steps;

/// Long enough for a machine that is busy with other tests.
fn timeout() -> Deadline {
    Deadline::after(Duration::from_secs(120))
}

/// A screen of `reference/gtk.py`. Only the system's Python has the system's GTK bindings.
#[cfg(target_os = "linux")]
fn gtk(version: u8, screen: &str) -> App {
    App::running(format!("/usr/bin/python3 '{}/reference/gtk.py' {version} {screen}", env!("CARGO_MANIFEST_DIR")))
}

/// A screen of `reference/qt.py`.
#[cfg(target_os = "linux")]
fn qt(version: u8, screen: &str) -> App {
    App::running(format!("/usr/bin/python3 '{}/reference/qt.py' {version} {screen}", env!("CARGO_MANIFEST_DIR")))
}

fn egui() -> App {
    App::running(format!("\"{}\"", uiproof_test_support::example("reference-egui").display()))
}

/// An engine that waits up to `wait` for each action and check.
fn engine(device: &Device, app: &App, launch: &Launch, wait: Duration) -> Result<Engine> {
    let settings = Settings { check_time: wait.max(Duration::from_secs(10)), action_time: wait, ..Settings::default() };
    Ok(Engine::new(device.open(app, launch, timeout())?, settings))
}

/// An app that has been launched on a private desktop.
#[cfg(target_os = "linux")]
fn launched(app: &App, wait: Duration) -> Result<Engine> {
    let mut engine = engine(&Device::lease(None, timeout())?, app, &Launch::default(), wait)?;
    engine.operate(Operation::Launch(None))?;
    Ok(engine)
}

/// Runs a contract that must pass.
#[track_caller]
#[cfg(target_os = "linux")]
fn passes(app: &App, steps: impl FnOnce(&mut Engine) -> Result<()>) {
    let mut engine = launched(app, Duration::from_secs(20)).unwrap();
    if let Err(error) = steps(&mut engine) {
        panic!("{error:?}\n{}", engine.tree().map(|tree| tree.render()).unwrap_or_default());
    }
    assert_eq!(engine.finish().verdict, Verdict::Pass);
}
