//! What goes wrong on a polled device, and the verdict that each fault gets on every route.

use uiproof_core::{Claim, Code, Filter, Gesture, Operation, State, Verdict};
use uiproof_test_support::phones::{Fault, LAB, REFERENCE, SHOP};
use uiproof_tests_native::steps::{Steps, button, text, textbox};

use super::rig::{Rig, Route, code, engine, on_every_route, on_routes};

on_every_route!(
    an_empty_first_tree_is_retried_and_then_inconclusive,
    a_cut_tree_proves_no_absence,
    the_keyboard_and_the_bars_cover_what_lies_under_them,
    overlap_alone_does_not_cover,
    words_that_no_screenshot_shows_are_not_seen,
    untypable_text_is_refused_before_anything_is_sent,
    a_lost_answer_is_delivery_unknown_and_is_not_sent_again,
    a_field_that_takes_no_focus_gets_no_text,
    a_dead_app_fails_even_a_check_of_absence,
);

fn an_empty_first_tree_is_retried_and_then_inconclusive(rig: &Rig) {
    rig.phone.inject(Fault::EmptyTree, 2);
    rig.launch(SHOP).ensure(button("Sign in"), Claim::Visible).unwrap();
    rig.phone.inject(Fault::EmptyTree, usize::MAX);
    assert_eq!(code(rig.launch(SHOP).ensure(text("Error"), Claim::Absent)), Code::EmptySnapshot);
}

fn a_cut_tree_proves_no_absence(rig: &Rig) {
    let mut app = rig.launch(SHOP);
    rig.phone.inject(Fault::CutTree, usize::MAX);
    assert_eq!(code(app.ensure(button("Sign in"), Claim::Absent)).verdict(), Verdict::Inconclusive);
}

fn the_keyboard_and_the_bars_cover_what_lies_under_them(rig: &Rig) {
    let mut app = rig.launch(LAB);
    app.ensure(button("Under the keyboard"), Claim::Visible).unwrap();
    app.gesture(textbox("Notes"), Gesture::Focus).unwrap();
    let error = app.click(button("Under the keyboard")).unwrap_err();
    assert!(error.code == Code::TargetHidden && error.message.contains("behind the keyboard"), "{error}");
    app.click(button("Half under the keyboard")).unwrap();
    if rig.route != Route::IosFarm {
        let error = app.click(button("Under the status bar")).unwrap_err();
        assert!(error.code == Code::TargetCovered && error.message.contains("the status bar"), "{error}");
    }
    assert_eq!(rig.inputs(), ["tap Notes", "tap Half under the keyboard"]);
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_floating_keyboard_covers_too() {
    on_routes(&[Route::Dump, Route::Server], |rig| {
        rig.phone.inject(Fault::FloatingKeyboard, usize::MAX);
        the_keyboard_and_the_bars_cover_what_lies_under_them(rig);
    });
}

fn overlap_alone_does_not_cover(rig: &Rig) {
    rig.launch(LAB).click(button("Under glass")).unwrap();
    assert_eq!(rig.inputs(), ["tap Under glass"]);
}

fn words_that_no_screenshot_shows_are_not_seen(rig: &Rig) {
    let mut app = rig.launch(REFERENCE);
    app.ensure(text("Count: 0"), Claim::Visible).unwrap();
    rig.phone.inject(Fault::NoInk, usize::MAX);
    let error = app.ensure(text("Count: 0"), Claim::Visible).unwrap_err();
    assert!(error.code == Code::PartialSnapshot && error.message.contains("nothing drawn"), "{error}");
}

fn untypable_text_is_refused_before_anything_is_sent(rig: &Rig) {
    let mut app = rig.launch(LAB);
    let mut texts = vec!["hunter2\tmore", "hunter2\0"];
    match rig.route {
        Route::Dump => texts.push("hunter2 é"),
        Route::Server | Route::AndroidFarm => texts.push("hunter2\\n"),
        Route::Wda | Route::IosFarm => texts.push("hunter2\u{e007}"),
    }
    for text in texts {
        let error = app.fill(textbox("Notes"), text).unwrap_err();
        assert!(error.code == Code::Unsupported && !error.delivered && !error.message.contains("hunter2"), "{error}");
    }
    assert_eq!(rig.inputs(), [""; 0]);
}

fn a_lost_answer_is_delivery_unknown_and_is_not_sent_again(rig: &Rig) {
    let mut app = rig.launch(REFERENCE);
    rig.phone.inject(Fault::LostAnswer, 1);
    assert_eq!(code(app.click(button("Count"))), Code::DeliveryUnknown);
    assert_eq!((app.finish().verdict, rig.inputs()), (Verdict::Inconclusive, vec!["tap Count".into()]));
}

fn a_field_that_takes_no_focus_gets_no_text(rig: &Rig) {
    let mut app = rig.launch(LAB);
    app.gesture(textbox("Notes"), Gesture::Focus).unwrap();
    assert_eq!(code(app.fill(textbox("Deaf"), "hunter2")), Code::NotReadBack);
    assert_eq!(rig.inputs(), ["tap Notes", "tap Deaf"]);
}

fn a_dead_app_fails_even_a_check_of_absence(rig: &Rig) {
    for cause in ["Crash", "Vanish"] {
        let mut app = rig.launch(LAB);
        let ended = app.click(button(cause)).and_then(|()| app.ensure(button(cause), Claim::Gone));
        assert_eq!((code(ended), app.finish().verdict), (Code::AppCrashed, Verdict::Fail));
    }
    let mut app = engine(rig.open(LAB));
    rig.phone.inject(Fault::CrashAtLaunch, 1);
    let ended = app.operate(Operation::Launch(None)).and_then(|()| app.ensure(text("Error"), Claim::Absent));
    assert_eq!(code(ended), Code::AppCrashed);
    app.finish();
    // The log still holds those crashes.
    rig.launch(LAB).ensure(button("Crash"), Claim::Visible).unwrap();

    let mut app = engine(rig.open(SHOP));
    app.operate(Operation::Goto("shop://login".into())).unwrap();
    rig.phone.state().stop(SHOP);
    assert_eq!(code(app.ensure(text("Error"), Claim::Absent)), Code::AppCrashed);
}

#[test]
fn a_moving_target_is_not_tapped() {
    let rig = Rig::start(Route::AndroidFarm);
    let mut app = rig.launch(REFERENCE);
    rig.phone.inject(Fault::Drifting, usize::MAX);
    assert_eq!((code(app.click(button("Count"))), rig.inputs().len()), (Code::TargetMoving, 0));
}

#[test]
fn what_a_list_cuts_off_is_scrolled_to_before_it_is_tapped() {
    let rig = Rig::start(Route::IosFarm);
    let mut app = rig.launch(REFERENCE);
    let tree = app.tree().unwrap();
    // The list ends at 690, ten points before this row does.
    assert_eq!(tree[tree.find(&text("Row 7")).unwrap()[0]].bounds.unwrap().bottom(), 690.0);
    app.ensure(text("Row 12").and(Filter::State(State::OnScreen, true)), Claim::Absent).unwrap();
    let error = app.ensure(text("Row 12"), Claim::Visible).unwrap_err();
    assert!(error.code == Code::PartialSnapshot && error.hint.contains("scroll_into_view"), "{error}");
    app.gesture(text("Row 12"), Gesture::ScrollIntoView).unwrap();
    app.ensure(text("Row 12"), Claim::Is(State::OnScreen, true)).unwrap();
}

#[test]
fn the_blank_place_of_a_row_at_the_edge_of_a_list_proves_nothing() {
    let rig = Rig::start(Route::IosFarm);
    let mut app = rig.launch(REFERENCE);
    app.ensure(text("Row 7"), Claim::Visible).unwrap();
    rig.phone.inject(Fault::NoInk, usize::MAX);
    assert_eq!(app.ensure(text("Row 7"), Claim::Visible).unwrap_err().code, Code::PartialSnapshot);
}
