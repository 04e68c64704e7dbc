//! What applies only to Android.

use uiproof_core::{
    Claim, Clause, Code, Command, Filter, Launch, Lease, Locator, Operation, Orientation, Output, Read, Role, Theme,
    Verdict,
};
use uiproof_phone::android::App;
use uiproof_support::Scratch;
use uiproof_test_support::phones::{Android, Fault, LAB, SHOP};
use uiproof_tests_native::steps::{Steps, button, text, textbox};

use super::rig::{Rig, Route, adb, code, engine, on_routes, timeout};

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_failed_dump_never_yields_an_older_tree() {
    let rig = Rig::start(Route::Dump);
    let mut adapter = rig.open(SHOP);
    adapter.operate(&Operation::Launch(None), timeout()).unwrap();
    for (fault, expected) in [
        (Fault::NeverIdle, Code::PartialSnapshot),
        (Fault::NullRoot, Code::EmptySnapshot),
        (Fault::UnwrittenDump, Code::PartialSnapshot),
        (Fault::KilledDump, Code::PartialSnapshot),
    ] {
        // Even where the older files could not be removed.
        rig.phone.inject(Fault::StuckFiles, usize::MAX);
        assert!(!adapter.snapshot(timeout()).unwrap().is_blank() && !rig.phone.state().files.is_empty());
        rig.phone.inject(fault, 1);
        assert_eq!(code(adapter.snapshot(timeout())), expected, "{fault:?}");
    }
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_toast_that_a_dump_leaves_out_is_an_alert_whose_words_are_unknown() {
    let rig = Rig::start(Route::Dump);
    for (unwanted, toasts, verdict) in [
        (Filter::Role(Role::Alert).into(), 0, Verdict::Pass),
        (Filter::Role(Role::Alert).into(), 1, Verdict::Fail),
        (text("Not saved"), 1, Verdict::Inconclusive),
        (button("Retry"), 1, Verdict::Pass),
    ] {
        let mut app = rig.launch(LAB);
        app.judge(Clause::Never, unwanted, Claim::Visible, None).unwrap();
        rig.phone.inject(Fault::Toast, toasts);
        app.ensure(button("Crash"), Claim::Visible).ok();
        assert_eq!(app.finish().verdict, verdict);
    }
    let mut app = rig.launch(LAB);
    rig.phone.inject(Fault::WindowListTimesOut, 10_000);
    let error = app.ensure(Filter::Role(Role::Alert).into(), Claim::Absent).unwrap_err();
    assert!(error.code == Code::PartialSnapshot && error.message.contains("DUMP TIMEOUT"), "{error}");
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_crash_and_a_hang_are_named_and_the_log_is_the_apps() {
    let rig = Rig::start(Route::Dump);
    for (cause, expected, words) in [
        ("Freeze", Code::AppHung, "Input dispatching timed out"),
        ("Crash", Code::AppCrashed, "IllegalStateException: boom"),
    ] {
        let mut app = rig.launch(LAB);
        let Output::Logs(logs) = app.step(Command::Read(Read::Logs)).unwrap() else { panic!("no logs") };
        assert_eq!(logs.iter().map(|line| line.text.as_str()).collect::<Vec<_>>(), ["Shop: started"]);
        let error = app.click(button(cause)).and_then(|()| app.ensure(textbox("Other"), Claim::Absent)).unwrap_err();
        assert!(error.code == expected && error.message.contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_session_leaves_the_phone_as_it_was() {
    let rig = Rig::start(Route::Server);
    rig.phone.state().settings.insert("window_animation_scale".into(), "0.5".into());
    let before = rig.phone.state().settings.clone();
    let mut adapter = rig.open_under(SHOP, &Launch { theme: Some(Theme::Dark), ..Launch::default() }).unwrap();
    assert_eq!(adapter.device().theme, Some(Theme::Dark));
    adapter.start_video(timeout()).unwrap();
    for operation in [
        Operation::Launch(None),
        Operation::Rotate(Orientation::LandscapeLeft),
        Operation::Rotate(Orientation::LandscapeRight),
    ] {
        adapter.operate(&operation, timeout()).unwrap();
    }
    let during = rig.phone.state().settings.clone();
    assert_eq!(
        ["window_animation_scale", "night", "user_rotation"].map(|name| during[name].as_str()),
        ["0", "yes", "3"]
    );
    let scratch = Scratch::new().unwrap();
    adapter.stop_video(&scratch.path().join("run.mp4"), timeout()).unwrap();
    assert_eq!(&std::fs::read(scratch.path().join("run.mp4")).unwrap()[4..8], b"ftyp");
    drop(adapter);
    let phone = rig.phone.state();
    assert_eq!((&phone.settings, phone.files.len(), phone.running()), (&before, 0, None));
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn the_config_installs_wipes_and_grants() {
    let (android, scratch) = (Android::start(), Scratch::new().unwrap());
    let device = adb(&android).lease(None, timeout()).unwrap();
    let launch = Launch { root: scratch.path().into(), ..Launch::default() };
    let server = "io.appium.uiautomator2.server";
    for (file, id) in [("new app.apk", "com.example.new"), ("s.apk", server), ("t.apk", &format!("{server}.test"))] {
        std::fs::write(scratch.path().join(file), format!("PK{id}\n{}", "x".repeat(200_000))).unwrap();
    }
    std::fs::write(scratch.path().join("bad.apk"), "text").unwrap();
    let bare = App { package: "com.example.new".into(), ..App::default() };
    let refusal = |app: App| device.open(&app, &launch, timeout()).err().unwrap().message.clone();
    assert!(refusal(App { apk: Some("bad.apk".into()), ..bare.clone() }).contains("INSTALL_PARSE_FAILED_NOT_APK"));
    assert!(refusal(App { apk: Some("none.apk".into()), ..bare.clone() }).contains("none.apk"));
    assert!(refusal(App { uiautomator2: true, ..bare.clone() }).contains("not installed"));

    let (apk, uiautomator2_apks) = (Some("new app.apk".into()), vec!["s.apk".into(), "t.apk".into()]);
    let config = App { apk, uiautomator2_apks, clear_data: true, permissions: vec!["all".into()], ..bare };
    let mut app = engine(device.open(&config, &launch, timeout()).unwrap());
    app.operate(Operation::Launch(None)).unwrap();
    app.fill(textbox("Email"), "你好").unwrap();
    assert!(android.phone.state().wipes == 1 && android.phone.state().granted.contains("camera"));
    // Revoking ends the process, which is no crash.
    app.operate(Operation::SetPermission { name: "Camera".into(), granted: false }).unwrap();
    app.operate(Operation::Launch(None)).unwrap();
    assert!(android.phone.state().wipes == 1 && android.phone.state().granted.is_empty());
    assert_eq!(
        code(app.operate(Operation::SetPermission { name: "location".into(), granted: true })),
        Code::InvalidArgs
    );
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn keys_back_and_forbidden_input() {
    let rig = Rig::start(Route::Dump);
    let mut app = rig.launch(SHOP);
    app.operate(Operation::Press("Control+a".parse().unwrap())).unwrap();
    assert_eq!(code(app.operate(Operation::Press("é".parse().unwrap()))), Code::Unsupported);
    rig.phone.inject(Fault::InputForbidden, 1);
    assert_eq!(code(app.click(button("Sign in"))), Code::DeviceUnavailable);
    app.operate(Operation::Back).unwrap();
    assert_eq!(rig.inputs(), ["keys 113+29", "key 4"]);
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_phone_that_is_unplugged_proves_nothing() {
    let mut android = Android::start();
    let device = adb(&android).lease(None, timeout()).unwrap();
    let mut app =
        engine(device.open(&App { package: SHOP.into(), ..App::default() }, &Launch::default(), timeout()).unwrap());
    app.operate(Operation::Launch(None)).unwrap();
    android.unplug();
    assert_eq!(code(app.ensure(button("Other"), Claim::Absent)).verdict(), Verdict::Inconclusive);
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn an_app_that_never_comes_to_the_front_proves_no_absence() {
    let rig = Rig::start(Route::Dump);
    rig.phone.inject(Fault::StaysBehind, 1);
    assert_eq!(code(rig.launch(SHOP).ensure(button("Sign in"), Claim::Absent)), Code::EmptySnapshot);
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn the_launchers_bar_and_another_apps_panel_are_not_the_app() {
    on_routes(&[Route::Server, Route::AndroidFarm], |rig| {
        rig.phone.inject(Fault::EdgePanel, usize::MAX);
        let mut app = rig.launch(LAB);
        assert_eq!(app.tree().unwrap().url, LAB);
        app.ensure(button("Back"), Claim::Absent).unwrap();
        app.click(button("Use location")).unwrap();
        app.ensure(Locator::named(Role::Dialog, "Share your location?"), Claim::Visible).unwrap();
    });
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_start_after_clearing_is_not_killed_even_in_the_next_session() {
    on_routes(&[Route::Dump, Route::AndroidFarm], |rig| {
        rig.launch(SHOP).operate(Operation::ClearData).unwrap();
        let mut app = rig.launch(SHOP);
        app.operate(Operation::ClearData).unwrap();
        app.operate(Operation::Goto("shop://login".into())).unwrap();
        app.ensure(button("Sign in"), Claim::Visible).unwrap();
        assert_eq!((app.finish().verdict, rig.phone.state().starts()), (Verdict::Pass, 3));
    });
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn beside_an_emulator_a_phone_is_used_only_by_name() {
    let mut android = Android::start();
    android.add_phone("Medium Phone").state().settings.insert("emulator".into(), "1".into());
    let lease =
        |pin, time| adb(&android).lease(pin, uiproof_core::Deadline::after(std::time::Duration::from_secs(time)));
    let emulator = lease(None, 60).unwrap();
    let session = emulator.open(&App { package: SHOP.into(), ..App::default() }, &Launch::default(), timeout());
    assert_eq!(session.unwrap().device().name, "Medium Phone");
    for pin in [None, Some("Android 14")] {
        assert!(lease(pin, 2).err().unwrap().message.contains("busy"));
    }
    lease(Some("Pixel 8"), 60).unwrap();
}
