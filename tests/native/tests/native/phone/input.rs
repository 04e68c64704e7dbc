//! What every route can do.

use std::time::Duration;

use uiproof_core::{
    Action, Claim, Code, Command, Delivery, Entry, Filter, Gesture, Launch, Locator, Operation, Point, Role, Shot,
    Target, Verdict,
};
use uiproof_engine::{Engine, Settings};
use uiproof_test_support::Random;
use uiproof_test_support::phones::{Fault, LAB, REFERENCE, SHOP};
use uiproof_tests_native::steps::{Steps, button, text, textbox};

use super::rig::{Rig, Route, code, engine, on_every_route, on_routes, timeout};

on_every_route!(
    conforms,
    a_member_signs_in_unless_the_shop_is_broken,
    any_text_arrives_as_text,
    gestures_and_keys_land,
    a_picture_is_in_pixels_and_its_area_in_the_trees_units,
    a_system_alert_is_seen_and_answered,
    ending_the_app_is_no_crash,
    a_condition_that_cannot_be_met_is_refused,
);

/// Three phones share the cases.
fn conforms(rig: &Rig) {
    let share = |rig: &Rig, third: usize| {
        let mut open = || Ok(Engine::new(rig.open_under(REFERENCE, &Launch::default())?, Settings::default()));
        uiproof_tests_native::run_where(&mut open, |at| at % 3 == third).assert_conforms();
    };
    let route = rig.route;
    std::thread::scope(|scope| {
        for third in 1..3 {
            scope.spawn(move || on_routes(&[route], |rig| share(rig, third)));
        }
        share(rig, 0);
    });
}

fn a_member_signs_in_unless_the_shop_is_broken(rig: &Rig) {
    for (broken, verdict) in [(0, Verdict::Pass), (1, Verdict::Fail)] {
        rig.phone.inject(Fault::BrokenSignIn, broken);
        let mut app = engine(rig.open(SHOP));
        app.operate(Operation::Launch(Some("shop://login?next=a&b='c'".into()))).unwrap();
        assert!(rig.phone.state().launched_with.contains(&"shop://login?next=a&b='c'".to_owned()));
        app.fill(textbox("Email"), "member@example.test").unwrap();
        app.fill(textbox("Password"), "correct-horse").unwrap();
        app.click(button("Sign in")).unwrap();
        if broken == 1 {
            app.ensure(Filter::Role(Role::Alert).into(), Claim::Text("Wrong password".into())).unwrap();
        }
        assert_eq!(app.ensure(Locator::named(Role::Heading, "Home"), Claim::Visible).is_ok(), broken == 0);
        assert_eq!(app.finish().verdict, verdict);
    }
}

fn any_text_arrives_as_text(rig: &Rig) {
    let mut pieces =
        vec!["'", "\"", "$(id)", "`id`", "%s", "%", "s", "\n", " ", "\\", ";", "&&", "|", "*", "-d", "<a>", "n"];
    if rig.route != Route::Dump {
        pieces.extend(["é", "你好", "🙂"]);
    }
    let (mut adapter, mut random, mut held) = (rig.open(LAB), Random::new(5), String::new());
    adapter.operate(&Operation::Launch(None), timeout()).unwrap();
    for round in 0..60 {
        let typed: String = (0..random.below(12)).map(|_| pieces[random.below(pieces.len())]).collect();
        let (entry, adds) = (Entry::Plain(typed.clone()), round % 3 == 2);
        let gesture = if adds { Gesture::Type(entry) } else { Gesture::Fill { text: entry, reads_as: None } };
        let snapshot = adapter.snapshot(timeout()).unwrap();
        let target =
            Target { snapshot: &snapshot, at: snapshot.find(&textbox("Notes")).unwrap()[0], anchor: None, waive: None };
        match adapter.gesture(target, &gesture, timeout()) {
            Ok(Delivery::Sent(_)) => held = if adds { held + &typed } else { typed },
            Err(error) if error.code == Code::Unsupported && typed.ends_with("\\n") => {}
            other => panic!("{typed:?} gave {other:?}"),
        }
        assert_eq!(rig.phone.state().field("Notes"), held);
    }
}

fn gestures_and_keys_land(rig: &Rig) {
    let mut app = rig.launch(REFERENCE);
    app.gesture(button("Count"), Gesture::LongPress(Duration::from_millis(700))).unwrap();
    app.step(Command::Act(Action::Drag { from: button("Count"), to: button("Later"), hold: None })).unwrap();
    let tree = app.tree().unwrap();
    let middle = |name| tree[tree.find(&button(name)).unwrap()[0]].bounds.unwrap().center();
    app.operate(Operation::ClickAt(middle("Count"))).unwrap();
    let duration = Duration::from_millis(100);
    app.operate(Operation::Swipe { from: middle("Greet"), to: middle("Dismiss"), duration }).unwrap();
    assert_eq!(code(app.operate(Operation::ClickAt(Point { x: 5000.0, y: 1.0 }))), Code::InvalidArgs);
    assert_eq!(code(app.gesture(button("Count"), Gesture::Hover)), Code::Unsupported);
    assert_eq!(rig.inputs(), ["hold Count", "stroke Count to Later", "tap Count", "stroke Greet to Dismiss"]);

    let double =
        app.gesture(button("Count"), Gesture::Click { button: Default::default(), count: 2, modifiers: Vec::new() });
    assert_eq!((double.is_ok(), rig.inputs().len()), if rig.route == Route::Dump { (false, 0) } else { (true, 2) });

    app.gesture(textbox("Name"), Gesture::Press("Enter".parse().unwrap())).unwrap();
    let enter = match rig.route {
        Route::Wda => "keys [\"\\n\"]",
        Route::IosFarm => "text",
        _ => "key 66",
    };
    assert_eq!(rig.inputs(), ["tap Name", enter]);
    app.operate(Operation::Type(Entry::Plain("Ann".into()))).unwrap();
    assert_eq!(rig.phone.state().field("Name").trim_start(), "Ann");
    // The second has no keyboard to hide, and must not leave the app.
    app.operate(Operation::HideKeyboard).unwrap();
    app.operate(Operation::HideKeyboard).unwrap();
    assert!(!rig.phone.state().keyboard);
    app.ensure(text("Reference"), Claim::Visible).unwrap();
    app.operate(Operation::Home).unwrap();
    app.ensure(text("Reference"), Claim::Gone).unwrap();
}

fn a_picture_is_in_pixels_and_its_area_in_the_trees_units(rig: &Rig) {
    let mut adapter = rig.open(SHOP);
    adapter.operate(&Operation::Launch(None), timeout()).unwrap();
    let (picture, tree) =
        (adapter.screenshot(Shot::default(), timeout()).unwrap(), adapter.snapshot(timeout()).unwrap());
    let width = if rig.is_android() { 720.0 } else { 360.0 };
    assert_eq!(
        (&picture.png[16..20], picture.area.width, tree.viewport),
        (&720u32.to_be_bytes()[..], width, picture.area)
    );
    // Appium does not say where the status bar of iOS is.
    assert_eq!(
        picture.volatile.iter().any(|bar| bar.y == 0.0 && bar.height == width / 15.0),
        rig.route != Route::IosFarm
    );
}

fn a_system_alert_is_seen_and_answered(rig: &Rig) {
    let mut app = rig.launch(LAB);
    let asking = Locator::named(Role::Dialog, "Allow Lab to take pictures?");
    for accept in [false, true] {
        app.click(button("Use camera")).unwrap();
        app.ensure(asking.clone(), Claim::Visible).unwrap();
        app.operate(Operation::Answer { accept, text: None }).unwrap();
        app.ensure(asking.clone(), Claim::Gone).unwrap();
        assert_eq!(rig.phone.state().granted.contains("camera"), accept);
    }
    assert_eq!(code(app.operate(Operation::Answer { accept: true, text: None })), Code::TargetMissing);
}

fn ending_the_app_is_no_crash(rig: &Rig) {
    let mut app = rig.launch(SHOP);
    for ending in [Operation::Terminate, Operation::ClearData] {
        app.operate(ending).unwrap();
        assert_eq!(rig.phone.state().running(), None);
        app.operate(Operation::Launch(None)).unwrap();
    }
    app.ensure(button("Sign in"), Claim::Visible).unwrap();
    assert_eq!(app.finish().verdict, Verdict::Pass);
    let phone = rig.phone.state();
    assert_eq!((phone.wipes, phone.running()), (1, None));
}

fn a_condition_that_cannot_be_met_is_refused(rig: &Rig) {
    assert_eq!(code(rig.open_under(SHOP, &Launch { viewport: Some((1, 1)), ..Launch::default() })), Code::Unsupported);
    let german = rig.open_under(SHOP, &Launch { locale: Some("de-DE".into()), ..Launch::default() });
    // Only a simulator can start an app in another language.
    assert_eq!(german.err().map(|error| error.code), (rig.route != Route::Wda).then_some(Code::Unsupported));
    assert_eq!(code(rig.open_under("-shop; id", &Launch::default())), Code::InvalidConfig);
    if !rig.is_farm() {
        assert_eq!(
            code(engine(rig.open("com.example.missing")).operate(Operation::Launch(None))),
            Code::AppUnavailable
        );
        assert_eq!(code(rig.launch(SHOP).operate(Operation::Goto("other://page".into()))), Code::AppUnavailable);
    }
}
