//! Devices and sessions without the macros.

use std::panic::{AssertUnwindSafe, catch_unwind};

use uiproof::Code;
use uiproof::prelude::*;

fn open() -> Session<Web> {
    Device::<Web>::lease().unwrap().open(Options::new()).unwrap()
}

fn panic_of(steps: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(steps)).unwrap_err().downcast::<String>().unwrap()
}

#[test]
fn a_session_gives_its_outcome() -> uiproof::Outcome {
    let mut app = open();
    let error = app.attempt(|app| app.press("Entre")).unwrap_err();
    assert_eq!((error.code(), error.is_safe_to_retry()), (Code::InvalidArgs, true));
    app.click(button("Save"));
    app.ensure(role(Role::Status).text("saved"));
    app.finish()
}

#[test]
fn a_swallowed_failure_is_still_the_verdict() {
    let mut app = open();
    app.ensure(button("Save").enabled());
    let message = panic_of(|| app.ensure(button("Publish").enabled().within(millis(100))));
    assert!(message.starts_with("FAIL") && message.contains("by_hand.rs"), "{message}");
    assert_eq!(app.finish().verdict(), Verdict::Fail);
}

#[test]
fn dropping_a_session_that_did_not_pass_panics() {
    assert!(panic_of(|| drop(open())).contains("NO_CHECK"));
}

#[test]
fn what_a_step_would_ignore_is_refused() {
    let steps: [fn(&mut Session<Web>); 11] = [
        |app| app.ensure(text("Small print").waive(Waiver::Visible).absent()),
        |app| app.never(role(Role::List).has(text("Tea").waive(Waiver::Visible)).visible()),
        |app| app.ensure(looks_like("save").of(button("Save").waive(Waiver::Still))),
        |app| _ = app.count(text("Small print").waive(Waiver::Visible)),
        |app| app.click(button("Delete").inside(list_item("Milk").waive(Waiver::Still))),
        |app| app.never(button("Publish").enabled().within(secs(2))),
        |app| app.type_text("a".reads_as("b")),
        |app| app.drag(button("Save").waive(Waiver::Still), button("Publish")),
        |app| app.scroll_in(button("Save").waive(Waiver::Still), Direction::Down),
        |app| app.click(button("Save").waive(Waiver::Still).waive(Waiver::Enabled)),
        |app| app.stub("/a", Stub::fail().body("b")),
    ];
    let mut app = open();
    for (at, step) in steps.into_iter().enumerate() {
        assert_eq!(app.attempt(step).map_err(|error| error.code()), Err(Code::InvalidArgs), "step {at}");
    }
    app.ensure(button("Save").enabled());
    app.finish().assert_pass();
}

#[test]
fn a_concealed_value_is_in_no_message() {
    let mut app = open();
    app.eval("document.title = 'ticket 7f3a9c1e'");
    app.conceal("7f3a9c1e");
    let message = panic_of(|| app.ensure(title("Another").within(millis(100))));
    assert!(message.contains("ticket [redacted]") && !message.contains("7f3a9c1e"), "{message}");
    assert_eq!(app.finish().verdict(), Verdict::Fail);
}
