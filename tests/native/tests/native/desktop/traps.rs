//! What toolkits and apps do that could make a verdict false. A disabled control, a modal dialog, equal names and
//! repeated presses are also in the conformance suite.

use std::time::Duration;

use uiproof_core::{
    Area, Claim, Code, Command, Error, Gesture, Launch, Lease, Operation, Output, Read, Result, State, Theme,
};
use uiproof_desktop::{App, Device};
use uiproof_engine::Engine;
use uiproof_tests_native::steps::*;

use super::{engine, gtk, launched, passes, timeout};

/// The error that decides a contract on the screen of traps.
fn ending(version: u8, steps: impl FnOnce(&mut Engine) -> Result<()>) -> Error {
    let mut app = launched(&gtk(version, "traps"), Duration::from_secs(2)).unwrap();
    steps(&mut app).unwrap_err();
    let outcome = app.finish();
    let error = outcome.error.unwrap();
    assert_eq!(outcome.verdict, error.code.verdict());
    error
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn an_app_that_hangs_fails() {
    let error = ending(3, |app| app.click(button("Hang")).and_then(|()| app.ensure(text("Nowhere"), Claim::Absent)));
    assert_eq!(error.code, Code::AppHung, "{error}");
}

#[test]
#[ignore = "needs Xvfb; scripts/test runs it"]
fn an_accesskit_tree_that_gives_no_answer_is_inconclusive() {
    let scratch = uiproof_support::Scratch::new().unwrap();
    let (pid, program) = (scratch.path().join("pid"), uiproof_test_support::example("reference-egui"));
    let run = format!("echo $$ > \"{}\"; exec \"{}\"", pid.display(), program.display());
    let mut app = launched(&App::running(run), Duration::from_secs(2)).unwrap();
    let mut stop = std::process::Command::new("sh");
    stop.args(["-c", &format!("kill -STOP {}", std::fs::read_to_string(pid).unwrap())]);
    assert!(uiproof_support::run(stop, timeout()).unwrap().status.success());
    let error = app.ensure(text("Nowhere"), Claim::Absent).unwrap_err();
    assert!(error.code == Code::AppUnavailable && error.hint.contains("egui 0.34"), "{error}");
    assert_eq!(app.finish().verdict, uiproof_core::Verdict::Inconclusive);
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn an_app_that_crashes_fails_with_its_last_output() {
    for version in [3, 4] {
        let error =
            ending(version, |app| app.click(button("Crash")).and_then(|()| app.ensure(text("Nowhere"), Claim::Absent)));
        assert_eq!(error.code, Code::AppCrashed, "{error}");
        assert!(error.message.contains("signal 6") && error.message.contains("about to crash"), "{error}");
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn an_app_that_has_quit_proves_no_absence() {
    let error = ending(4, |app| app.click(button("Quit")).and_then(|()| app.ensure(text("Nowhere"), Claim::Absent)));
    assert_eq!(error.code, Code::AppUnavailable, "{error}");
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn a_covered_control_fails_and_names_the_cover() {
    for (version, opener, cover) in
        [(3, "Open dialog", "Question"), (4, "Open dialog", "Question"), (3, "Cover", "Palette")]
    {
        let error = ending(version, |app| {
            app.click(button(opener))?;
            app.ensure(named(cover), Claim::Visible)?;
            app.click(button("Count"))
        });
        assert!(error.code == Code::TargetCovered && error.message.contains(cover), "{error}");
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn a_box_that_unchecks_itself_fails() {
    let error = ending(3, |app| {
        app.gesture(named("Stubborn"), Gesture::Check(true))?;
        app.ensure(named("Stubborn"), checked(true))
    });
    assert!(matches!(error.code, Code::NotReadBack | Code::CheckFailed), "{error}");
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn a_page_that_was_left_is_gone_and_keys_reach_any_control() {
    for version in [3, 4] {
        passes(&gtk(version, "traps"), |app| {
            app.ensure(text("Second page"), Claim::Absent)?;
            app.click(button("Next"))?;
            app.ensure(button("Next"), Claim::Gone)?;
            app.ensure(text("Second page"), Claim::Visible)?;
            app.gesture(button("More"), Gesture::Expand(true))?;
            app.ensure(text("The rest"), Claim::Visible)?;
            app.gesture(button("Count"), Gesture::Press("Space".parse()?))?;
            app.ensure(button("Count"), Claim::Is(State::Focused, true))?;
            app.ensure(text("Count: 1"), Claim::Visible)
        });
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn a_click_scrolls_to_its_target_and_back() {
    for version in [3, 4] {
        passes(&gtk(version, "reference"), |app| {
            app.click(button("Far"))?;
            app.ensure(button("Reached"), Claim::Is(State::OnScreen, true))?;
            app.gesture(text("Row 2"), Gesture::ScrollIntoView)?;
            app.ensure(text("Row 2"), Claim::Is(State::OnScreen, true))
        });
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn an_app_with_no_tree_is_inconclusive_with_the_likely_cause() {
    let mut app = gtk(3, "traps");
    app.env.insert("NO_AT_BRIDGE".into(), "1".into());
    let error = launched(&app, Duration::ZERO).err().unwrap();
    assert!(error.code == Code::EmptySnapshot && error.hint.contains("toolkit"), "{error:?}");
}

#[test]
#[ignore = "needs Xvfb; scripts/test runs it"]
fn a_command_that_does_not_exist_is_inconclusive() {
    let error = launched(&App::running("no-such-program"), Duration::ZERO).err().unwrap();
    assert!(error.code == Code::AppUnavailable && error.message.contains("not found"), "{error:?}");
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn the_conditions_asked_for_are_met_or_refused() {
    let open = |launch: Launch| {
        let mut app = engine(&Device::lease(None, timeout())?, &gtk(4, "traps"), &launch, Duration::ZERO)?;
        app.operate(Operation::Launch(None))?;
        match app.step(Command::Read(Read::Screenshot(Area::default())))? {
            Output::Picture(picture) => Ok::<_, Error>(picture),
            other => panic!("{other:?}"),
        }
    };
    let viewport = Some((640, 600));
    let [light, dark] = [Theme::Light, Theme::Dark]
        .map(|theme| open(Launch { viewport, theme: Some(theme), ..Launch::default() }).unwrap());
    assert_eq!((light.area.width, light.area.height), (640.0, 600.0));
    assert!(light.png != dark.png);
    assert_eq!(open(Launch { viewport: Some((20, 20)), ..Launch::default() }).unwrap_err().code, Code::Unsupported);
    assert_eq!(
        open(Launch { locale: Some("zz-ZZ".into()), ..Launch::default() }).unwrap_err().code,
        Code::DeviceUnavailable
    );
}
