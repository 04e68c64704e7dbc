//! One contract for each way of not passing. Their messages are kept as snapshots.

use uiproof::prelude::*;

#[contract]
#[ensures(heading("Order placed").visible().within(secs(1)))]
fn check_is_false(app: &mut Session<Web>) {
    app.click(button("Order"));
}

#[contract]
#[never(role(Role::Alert).visible())]
fn never_is_broken(app: &mut Session<Web>) {
    app.click(button("Order"));
}

#[contract]
#[ensures(button("Save").disabled().within(secs(1)))]
fn early_return(app: &mut Session<Web>) {
    if app.is_visible(button("Save")) {
        return;
    }
    app.click(button("Save"));
}

#[contract]
#[ensures(button("Save").visible())]
fn swallowed_step(app: &mut Session<Web>) {
    let step = || app.expect(button("Safe").visible().within(secs(1)));
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(step));
}

#[contract]
fn assertion(app: &mut Session<Web>) {
    app.fill(textbox("Token"), secret("SUITE_TOKEN"));
    let token = std::env::var("SUITE_TOKEN").unwrap();
    println!("the body printed {token}");
    assert_eq!(token, "something else");
}

#[contract]
#[ensures(button("Nothing").visible())]
fn returns_an_error(app: &mut Session<Web>) -> Result<(), std::num::ParseIntError> {
    app.text(role(Role::Heading)).parse::<u32>().map(drop)
}

#[contract]
#[ensures(holds("the order is stored", || false).within(millis(100)))]
fn holds_is_false(app: &mut Session<Web>) {}

#[screen]
enum Editor {
    #[find(button("Save"))]
    Save,
    #[find(button("Delete"))]
    Delete,
    #[find(button("Preview"))]
    Preview,
}

#[contract]
#[requires(Editor::ready().within(secs(1)))]
#[ensures(Editor::Save.visible())]
fn precondition(app: &mut Session<Web>) {}

#[contract]
#[ensures(button("Save").visible())]
fn missing_secret(app: &mut Session<Web>) {
    app.fill(textbox("Token"), secret("SUITE_UNSET"));
}

fn checked_setup(app: &mut Session<Web>) {
    app.goto("/");
    app.ensure(button("Save").visible());
}

#[contract(setup(checked_setup))]
fn no_check(app: &mut Session<Web>) {
    assert!(app.is_visible(button("Save")));
}

#[contract(start = "dcs")]
#[ensures(button("Save").visible())]
fn unknown_start(app: &mut Session<Web>) {}

#[contract]
#[ensures(button("Save").visible())]
fn second_session(first: &mut Session<Web>, second: &mut Session<Web>) {
    second.goto("docs");
    second.expect(button("Save").visible().within(secs(1)));
}

struct Stubborn;

impl Drop for Stubborn {
    fn drop(&mut self) {
        panic!("could not remove {}", std::env::var("SUITE_TOKEN").unwrap());
    }
}

fn stubborn() -> Stubborn {
    Stubborn
}

#[contract(setup(stubborn))]
#[ensures(button("Save").visible())]
fn teardown(app: &mut Session<Web>) {
    app.fill(textbox("Token"), secret("SUITE_TOKEN"));
}

#[contract(start = "/flash.html")]
#[requires(heading("Docs").visible())]
#[never(heading("Private").visible())]
fn flash_while_loading(app: &mut Session<Web>) {}

#[contract]
#[ensures(role(Role::Status).text("nothing yet").within(secs(1)))]
fn secret_of_another_session(reader: &mut Session<Web>, writer: &mut Session<Web>) {
    writer.fill(textbox("Token"), secret("SUITE_TOKEN"));
    reader.eval(&format!("say('{}')", std::env::var("SUITE_TOKEN").unwrap()));
}
