//! What is iOS's alone.

use uiproof_core::{
    Check, Claim, Clause, Code, Command, Condition, Gesture, Launch, Lease, Operation, Orientation, Pattern, Theme,
};
use uiproof_phone::Source;
use uiproof_phone::ios::{App, Wda, Xcode};
use uiproof_support::Scratch;
use uiproof_test_support::phones::{Fault, Iphone, LAB, SHOP};
use uiproof_tests_native::steps::{Steps, button, textbox};

use super::rig::{Rig, Route, code, engine, on_routes, timeout, xcode};

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_simulator_takes_the_conditions_and_is_left_as_it_was() {
    let (rig, scratch) = (Rig::start(Route::Wda), Scratch::new().unwrap());
    let (locale, time_zone) = (Some("de-DE".into()), Some("Asia/Tokyo".into()));
    let mut adapter =
        rig.open_under(SHOP, &Launch { theme: Some(Theme::Dark), locale, time_zone, ..Launch::default() }).unwrap();
    adapter.start_video(timeout()).unwrap();
    for operation in
        [Operation::Launch(None), Operation::Rotate(Orientation::LandscapeLeft), Operation::SetClipboard("é".into())]
    {
        adapter.operate(&operation, timeout()).unwrap();
    }
    adapter.stop_video(&scratch.path().join("run.mp4"), timeout()).unwrap();
    assert_eq!(&std::fs::read(scratch.path().join("run.mp4")).unwrap()[4..8], b"ftyp");
    assert_eq!(adapter.clipboard(timeout()).unwrap(), "é");
    let (launched, during) = (rig.phone.state().launched_with.join(" "), adapter.device().theme);
    assert!(
        launched.contains("SIMCTL_CHILD_TZ=Asia/Tokyo") && launched.contains("-AppleLanguages (de-DE)"),
        "{launched}"
    );
    assert_eq!((during, rig.phone.state().settings["appearance"].as_str()), (Some(Theme::Dark), "dark"));

    let mut app = engine(adapter);
    let logged =
        Check { clause: Clause::Expect, condition: Condition::Log(Pattern::Part("started".into())), within: None };
    app.step(Command::Check(logged)).unwrap();
    assert_eq!(code(app.operate(Operation::Back)), Code::Unsupported);
    app.finish();
    assert_eq!(rig.phone.state().settings, [("orientation".into(), "PORTRAIT".into())].into());
}

/// A stand-in app in `scratch`, and a launch that finds it.
fn built(scratch: &Scratch) -> (App, Launch) {
    std::fs::create_dir(scratch.path().join("New App.app")).unwrap();
    std::fs::write(scratch.path().join("New App.app/id"), "com.example.new").unwrap();
    let app = App { bundle: "com.example.new".into(), path: Some("New App.app".into()), ..App::default() };
    (app, Launch { root: scratch.path().into(), ..Launch::default() })
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_lease_boots_the_simulator_and_runs_the_agent() {
    let (iphone, scratch) = (Iphone::start(), Scratch::new().unwrap());
    iphone.phone.state().settings.insert("shutdown".into(), "yes".into());
    let kept = iphone.data_container().join("Documents/cart.json");
    std::fs::create_dir_all(kept.parent().unwrap()).and_then(|()| std::fs::write(&kept, "{}")).unwrap();
    iphone.phone.state().cached_defaults.insert("signedIn".into(), "1".into());

    let source = Source::Local(Xcode { xcrun: iphone.xcrun(), wda: Some(Wda::Project(scratch.path().into())) });
    let device = source.lease(None, timeout()).unwrap();
    assert!(iphone.phone.state().settings["xcodebuild"].contains("USE_IP=127.0.0.1"));
    assert_eq!(iphone.phone.state().settings["video stream"], "off");
    let (config, launch) = built(&scratch);
    let config = App { clear_data: true, permissions: vec!["camera".into()], ..config };
    let mut app = engine(device.open(&config, &launch, timeout()).unwrap());
    app.operate(Operation::Launch(None)).unwrap();
    app.ensure(button("Sign in"), Claim::Visible).unwrap();
    assert!(!kept.exists() && iphone.phone.state().cached_defaults.is_empty());
    // Clearing takes the permissions away, and those of the config come back.
    app.operate(Operation::ClearData).unwrap();
    assert!(iphone.phone.state().granted.contains("camera"));

    drop((app, device));
    let deadline = timeout();
    while iphone.phone.state().settings.contains_key("xcodebuild") {
        assert!(!deadline.passed(), "xcodebuild outlived the lease");
        std::thread::yield_now();
    }
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_real_device_goes_through_devicectl() {
    let (iphone, scratch) = (Iphone::start(), Scratch::new().unwrap());
    iphone.phone.state().settings.insert("hardware".into(), "yes".into());
    let device = xcode(&iphone).lease(Some("iPhone 15 Pro, iOS 17"), timeout()).unwrap();
    let (config, launch) = built(&scratch);
    let mut app = engine(device.open(&App { bundle: SHOP.into(), ..config }, &launch, timeout()).unwrap());
    app.operate(Operation::Launch(Some("shop://login".into()))).unwrap();
    assert!(iphone.phone.state().installed.contains("com.example.new"));
    app.ensure(button("Sign in"), Claim::Visible).unwrap();
    assert_eq!(code(app.operate(Operation::ClearData)), Code::Unsupported);
    assert_eq!(iphone.phone.state().complaints, [""; 0]);
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn an_agent_on_another_device_is_not_used() {
    let (listed, other) = (Iphone::start(), Iphone::start());
    other.phone.state().settings.insert("hardware".into(), "yes".into());
    let source = Source::Local(Xcode { xcrun: listed.xcrun(), wda: Some(Wda::Running(other.agent_url())) });
    assert_eq!(code(source.lease(None, timeout())), Code::DeviceUnavailable);
    let findings = Source::Local(Xcode { xcrun: listed.xcrun(), wda: None }).doctor(timeout());
    assert!(findings[0].fix.is_none() && findings[1].fix.as_ref().unwrap().contains("UIPROOF_WDA"));
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_second_launch_starts_the_app_once() {
    let rig = Rig::start(Route::Wda);
    let mut app = rig.launch(SHOP);
    app.operate(Operation::Launch(None)).unwrap();
    // A further start would be WebDriverAgent's own, without the language and time zone.
    assert_eq!(rig.phone.state().starts(), 2);
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn what_wda_would_get_wrong_is_refused() {
    on_routes(&[Route::Wda, Route::IosFarm], |rig| {
        let mut app = rig.launch(LAB);
        rig.phone.inject(Fault::NoDoneKey, 1);
        app.gesture(textbox("Notes"), Gesture::Focus).unwrap();
        assert_eq!(code(app.operate(Operation::HideKeyboard)), Code::Unsupported);

        app.click(button("Use location")).unwrap();
        let error = app.operate(Operation::Answer { accept: true, text: None }).unwrap_err();
        assert!(error.code == Code::Unsupported && error.hint.contains(r#""Once", "Always", "Never""#), "{error:?}");
        app.click(button("Always")).unwrap();
    });
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_death_in_the_middle_of_a_reading_is_a_crash() {
    on_routes(&[Route::Wda, Route::IosFarm], |rig| {
        let mut adapter = rig.open(SHOP);
        adapter.operate(&Operation::Launch(None), timeout()).unwrap();
        rig.phone.inject(Fault::CrashAfterTree, 1);
        assert_eq!(code(adapter.snapshot(timeout())), Code::AppCrashed);
    });
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_paired_iphone_is_used_only_by_its_udid() {
    let (iphone, scratch) = (Iphone::start(), Scratch::new().unwrap());
    let source = Source::Local(Xcode { xcrun: iphone.xcrun(), wda: Some(Wda::Project(scratch.path().into())) });
    for pin in [None, Some("iPhone 15")] {
        iphone.phone.state().settings.extend(["shutdown", "paired"].map(|name| (name.into(), "yes".into())));
        let _device = source.lease(pin, timeout()).unwrap();
        assert!(!iphone.phone.state().settings.contains_key("shutdown"), "the simulator was booted");
    }
    let error = source.lease(Some("iOS 18"), timeout()).err().unwrap();
    assert!(error.code == Code::DeviceUnavailable && error.hint.contains("00008120-OWN"), "{error:?}");

    let udid = source.devices(timeout()).unwrap().remove(0).id;
    iphone.phone.state().settings.insert("hardware".into(), "yes".into());
    assert_eq!(code(source.lease(Some("iPhone 15 Pro"), timeout())), Code::DeviceUnavailable);
    source.lease(Some(&udid), timeout()).unwrap();
}

#[test]
#[ignore = "needs perl; scripts/test runs it"]
fn a_fresh_simulator_opens_a_link_without_asking() {
    let rig = Rig::start(Route::Wda);
    rig.launch(SHOP).operate(Operation::Goto("shop://cart".into())).unwrap();
    assert!(rig.phone.state().launched_with.contains(&"shop://cart".to_owned()));
}
