//! NiceGUI, whose handlers run on the server and speak to the page over a socket. The app is `nicegui/notes.py`.

use uiproof::prelude::*;

fn save(app: &mut Session<Web>) {
    app.fill(textbox("Note"), "Buy milk");
    app.click(button("Save"));
    app.ensure(role(Role::Status).text("Saved"));
}

fn share(app: &mut Session<Web>) {
    app.never(text("Could not share").visible());
    app.click(button("Share"));
    app.ensure(text("Shared").visible());
}

fn rename(app: &mut Session<Web>) {
    app.never(text("Connection lost.").visible());
    app.fill(textbox("Title"), "Shopping");
    app.ensure(text("Not renamed").absent());
}

/// Takes the same steps with a handler that fails, and sees that they end red, having found these words.
fn goes_red(fault: &str, steps: fn(&mut Session<Web>), words: &str) {
    let options = Options::new().name(format!("nicegui_{fault}")).app("nicegui").start(format!("/?fault={fault}"));
    let mut app = Device::<Web>::lease().unwrap().open(options).unwrap();
    drop(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| steps(&mut app))));
    let outcome = app.finish();
    assert!(outcome.verdict() == Verdict::Fail && outcome.to_string().contains(words), "{outcome}");
}

#[contract(app = "nicegui")]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
fn saves_a_note(app: &mut Session<Web>) {
    save(app);
}

#[contract(app = "nicegui")]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
fn shares_with_a_toast(app: &mut Session<Web>) {
    share(app);
}

#[test]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
fn a_message_that_the_handler_takes_back_is_red() {
    goes_red("save", save, "Not saved");
}

#[test]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
fn an_error_after_the_toast_is_red() {
    goes_red("share", share, "Could not share");
}

mod thorough {
    use super::*;

    #[contract(app = "nicegui")]
    #[ignore = "needs scripts/apps install; scripts/thorough runs it"]
    fn renames_after_a_pause(app: &mut Session<Web>) {
        rename(app);
    }

    #[test]
    #[ignore = "needs scripts/apps install; scripts/thorough runs it"]
    fn a_refusal_after_the_debounce_is_red() {
        goes_red("rename", rename, "ms timer and a message from the socket");
    }
}
