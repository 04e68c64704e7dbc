//! What only phones do: two fingers, sliders, launch arguments, the location, airplane mode, pushes and media.

use uiproof_core::grammar::parse_line;
use uiproof_core::{Claim, Code, Filter, Launch, Lease, Operation, Result, State, Verdict};
use uiproof_engine::Engine;
use uiproof_phone::android;
use uiproof_support::Scratch;
use uiproof_test_support::phones::{Android, LAB, REFERENCE, SHOP};
use uiproof_tests_native::steps::{Steps, button, named, text};

use super::rig::{Rig, Route, adb, code, engine, on_every_route, on_routes, timeout};

on_every_route!(
    two_fingers_pinch_turn_and_pan,
    a_slider_is_set_and_read_back,
    the_app_comes_back_as_it_was,
    what_is_scrolled_out_is_not_absent
);

fn run(app: &mut Engine, line: &str) -> Result<()> {
    app.step(parse_line(line)?.expect("a command")).map(drop)
}

fn two_fingers_pinch_turn_and_pan(rig: &Rig) {
    let mut app = rig.launch(SHOP);
    if rig.route == Route::Dump {
        return assert_eq!(code(run(&mut app, "pinch 2")), Code::Unsupported);
    }
    for line in ["pinch 2", "pinch 0.5 --at 100,300", "pinch 1 --turn 90 --move 40,0"] {
        run(&mut app, line).unwrap();
    }
    for line in ["pinch 1", "pinch 0", "pinch 2 --at 3,3", "pinch 2 --at nan,3", "pinch 1 --move 9000,0"] {
        assert_eq!(code(run(&mut app, line)), Code::InvalidArgs, "{line}");
    }
    let seen = ["scale 2.0, turn 0, right 0", "scale 0.5, turn 0, right 0", "scale 1.0, turn 90, right 40"];
    assert_eq!(rig.inputs(), seen.map(|gesture| format!("two fingers: {gesture}")));
}

fn a_slider_is_set_and_read_back(rig: &Rig) {
    let mut app = rig.launch(LAB);
    let (seven, between, shown) = if rig.is_android() { ("7", "3.4", "7.0") } else { ("70%", "34%", "70%") };
    if rig.route == Route::Dump {
        return assert_eq!(code(app.fill(named("Volume"), seven)), Code::Unsupported);
    }
    app.fill(named("Volume"), seven).unwrap();
    app.ensure(named("Volume"), Claim::Value(shown.into())).unwrap();
    assert_eq!(code(app.fill(named("Volume"), "loud")), Code::InvalidArgs);
    // iOS drags the knob, and may miss through no fault of the app's.
    assert_eq!(
        code(app.fill(named("Volume"), between)),
        if rig.is_android() { Code::NotReadBack } else { Code::Unsupported }
    );
}

fn what_is_scrolled_out_is_not_absent(rig: &Rig) {
    let mut app = rig.launch(REFERENCE);
    // iOS lists all of a scroll view, so there the row is known.
    let expected = if rig.is_android() { Code::NotRuledOut } else { Code::CheckFailed };
    assert_eq!(code(app.ensure(button("Far"), Claim::Absent)), expected);
    // No picture shows whether the rows that are scrolled out are drawn.
    let expected = if rig.is_android() { Code::NotRuledOut } else { Code::PartialSnapshot };
    assert_eq!(code(run(&mut app, "ensure count 'text*=Row' 7")), expected);
    app.ensure(button("Far").and(Filter::State(State::OnScreen, true)), Claim::Absent).unwrap();
}

fn the_app_comes_back_as_it_was(rig: &Rig) {
    let mut app = engine(rig.open(REFERENCE));
    run(&mut app, "activate").unwrap();
    app.click(button("Count")).unwrap();
    app.operate(Operation::Home).unwrap();
    run(&mut app, "activate").unwrap();
    app.ensure(text("Count: 1"), Claim::Visible).unwrap();
    assert_eq!((app.finish().verdict, rig.phone.state().starts()), (Verdict::Pass, 1));
}

#[test]
#[ignore = "needs adb and perl; scripts/test runs it"]
fn launch_arguments_keep_their_types() {
    on_routes(&[Route::Dump, Route::Wda], |rig| {
        let mut app = engine(rig.open(SHOP));
        run(&mut app, r#"activate '{"a": true, "b": 3, "c": 0.5, "d": "x; $(id)", "e": 5000000000}'"#).unwrap();
        let wanted = match rig.route {
            Route::Wda => "a true -b 3 -c 0.5 -d x; $(id) -e 5000000000",
            _ => "--ez a true --ei b 3 --ed c 0.5 --es d x; $(id) --el e 5000000000",
        };
        let launched = rig.phone.state().launched_with.join(" ");
        assert!(launched.contains(wanted), "{launched}");
        assert_eq!(code(run(&mut app, r#"activate '{"a": []}'"#)), Code::InvalidArgs);
    });
    let android = Android::start();
    let config =
        android::App { package: SHOP.into(), arguments: [("demo".into(), true.into())].into(), ..Default::default() };
    let device = adb(&android).lease(None, timeout()).unwrap();
    let mut app = engine(device.open(&config, &Launch::default(), timeout()).unwrap());
    app.operate(Operation::Launch(Some("shop://login".into()))).unwrap();
    assert!(android.phone.state().launched_with.join(" ").contains("--ez demo true"));
}

#[test]
#[ignore = "needs adb and perl; scripts/test runs it"]
fn the_phones_surroundings_are_set_and_put_back() {
    on_routes(&[Route::Dump, Route::Wda], |rig| {
        let scratch = Scratch::new().unwrap();
        std::fs::write(scratch.path().join("cat.png"), "picture").unwrap();
        let mut app =
            engine(rig.open_under(SHOP, &Launch { root: scratch.path().into(), ..Launch::default() }).unwrap());
        for line in ["open", "set-position 1 2", "set-position -33.9 151.2", "add-media cat.png"] {
            run(&mut app, line).unwrap();
        }
        for line in ["set-position 151.2 -33.9", "add-media none.png", "push '{}'"] {
            assert_eq!(code(run(&mut app, line)), Code::InvalidArgs, "{line}");
        }
        let worked =
            ["set-offline on", r#"push '{"aps":{}}'"#, "clear-keychain"].map(|line| run(&mut app, line).is_ok());
        let (during, android) = (rig.phone.state().settings.clone(), rig.is_android());
        assert_eq!((worked, during.contains_key("airplane")), ([android, !android, !android], android));
        assert_eq!(during[if android { "provider fused" } else { "location" }], "-33.9,151.2");
        drop(app);
        let phone = rig.phone.state();
        let after: &[&str] = if android { &["no media cat.png"] } else { &[r#"push {"aps":{}}"#, "keychain reset"] };
        assert_eq!(phone.received, [&["media cat.png"], after].concat());
        assert!(phone.settings.is_empty() && phone.files.is_empty(), "{:?}", phone.settings);
    });
}
