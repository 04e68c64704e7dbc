//! Checks an adapter on a real phone, emulator or simulator, by walking through the system's Settings app.
//!
//! It opens one page, searches for one word, and changes no setting.

use std::process::ExitCode;
use std::time::Duration;

use uiproof_core::{
    Action, Adapter, Area, Code, Command, Deadline, Direction, Error, Filter, Launch, Lease, Locator, Node, Operation,
    Pattern, Read, Result, Role,
};
use uiproof_engine::{Engine, Settings};
use uiproof_support::Scratch;
use uiproof_tests_native::steps::{Steps, named};

const USAGE: &str = "usage: device-check android|uiautomator2|ios [APP LABEL]
APP is the app to walk through instead of Settings, and LABEL something in it to scroll to and tap.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (route, app, label) = match arguments[..] {
        [route @ ("android" | "uiautomator2")] => (route, "com.android.settings", "Accessibility"),
        ["ios"] => ("ios", "com.apple.Preferences", "Accessibility"),
        [route @ ("android" | "uiautomator2" | "ios"), app, label] => (route, app, label),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    let checked = if route == "ios" {
        check::<uiproof_phone::ios::Device>(
            &uiproof_phone::ios::App { bundle: app.into(), ..Default::default() },
            label,
        )
    } else {
        let app =
            uiproof_phone::android::App { package: app.into(), uiautomator2: route != "android", ..Default::default() };
        check::<uiproof_phone::android::Device>(&app, label)
    };
    if checked.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn report<T>(step: &str, result: Result<T>) -> Option<T> {
    match &result {
        Ok(_) => println!("ok      {step}"),
        Err(error) => println!("FAILED  {step}: {} {error}\n        {}", error.code, error.hint),
    }
    result.ok()
}

fn check<D: Lease>(app: &D::App, label: &str) -> Option<()> {
    let long = || Deadline::after(Duration::from_secs(600));
    let device = report("lease a device", D::lease(None, long()))?;
    let mut adapter = report("open a session", device.open(app, &Launch::default(), long()))?;
    println!("        {}, {}, through {}", adapter.device().name, adapter.device().os, adapter.device().driver);
    match record(adapter.as_mut(), long()) {
        Err(error) if error.code == Code::Unsupported => println!("left out  recording: {error}"),
        result => report("launch and record", result)?,
    }
    let time = Duration::from_secs(20);
    let mut engine = Engine::new(adapter, Settings { check_time: time, action_time: time, ..Settings::default() });
    report("launch", engine.operate(Operation::Launch(None)))?;
    report("take a screenshot", engine.step(Command::Read(Read::Screenshot(Area::Screen))))?;
    report(&format!("scroll to {label:?}, tap it, and see the screen change"), tap(&mut engine, named(label)))?;
    report("launch afresh", engine.operate(Operation::Launch(None)))?;
    report("fill a field and read it back", search(&mut engine))?;
    report("go home", engine.operate(Operation::Home))
}

fn record(adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
    let scratch = Scratch::new()?;
    adapter.start_video(deadline)?;
    adapter.operate(&Operation::Launch(None), deadline)?;
    adapter.events(Duration::from_secs(1), deadline)?;
    adapter.stop_video(&scratch.path().join("screen.mp4"), deadline)
}

fn first(locator: impl Into<Locator>) -> Locator {
    Locator { nth: Some(0), ..locator.into() }
}

fn tap(engine: &mut Engine, target: Locator) -> Result<()> {
    let until = Some(first(target.clone()));
    engine.step(Command::Act(Action::Scroll { direction: Direction::Down, inside: None, until }))?;
    let before = engine.tree()?.render();
    engine.click(first(target))?;
    if engine.tree()?.render() == before {
        return Err(Error::new(Code::CheckFailed, "the screen stayed the same").hint("the tap may have missed"));
    }
    Ok(())
}

fn search(engine: &mut Engine) -> Result<()> {
    if !engine.tree()?.nodes().iter().any(|node: &Node| node.editable && node.is_present()) {
        engine.click(first(Filter::Name(Pattern::Part("search".into()))))?;
    }
    engine.fill(first(Filter::Role(Role::Textbox)), "it's 5%s $(x)")
}
