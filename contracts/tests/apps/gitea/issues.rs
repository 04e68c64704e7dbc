//! Commenting on an issue, also when the network does not help.

use uiproof::Code;
use uiproof::prelude::*;

use super::fixtures::{Api, Fallible, Issue, ada, api, issue, repository};

const WORDS: &str = "It needs a new seal";

fn editor() -> Locator {
    textbox("Leave a comment")
}

async fn is_stored_once(api: &Api, issue: &Issue) -> Fallible<()> {
    match api.comments_saying(issue, WORDS).await? {
        1 => Ok(()),
        times => Err(format!("it is stored {times} times").into()),
    }
}

/// The comment goes to the server as it was typed, and is stored and shown.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[never(page_error())]
#[ensures(request(format!("{}/comments", issue.path)).method("POST").field("content", WORDS))]
#[ensures(holds_async("it is stored once", || is_stored_once(api, issue)))]
#[ensures(text(WORDS).visible())]
#[ensures(editor().value(WORDS).not())]
fn comments(app: &mut Session<Web>, issue: &Issue, api: &Api) {
    app.goto(&issue.path);
    app.fill(editor(), WORDS);
    app.click(button("Comment"));
}

/// When the server fails, the text is kept, and a second try stores it once.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(holds_async("it is stored once", || is_stored_once(api, issue)))]
fn comments_after_an_outage(app: &mut Session<Web>, api: &Api, issue: &Issue) {
    app.goto(&issue.path);
    app.stub("*/comments", Stub::status(503).method("POST").delay(millis(200)).times(1));
    app.fill(editor(), WORDS);
    app.click(button("Comment"));
    app.expect(text(containing("503")).visible());
    app.ensure(editor().value(WORDS));
    app.click(button("Comment"));
}

/// Without a network, the page says so, and nothing is lost or stored.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(editor().value(WORDS))]
#[ensures(response(containing("/comments")).not())]
#[ensures(holds_async("it is stored", || async { api.comments_saying(issue, WORDS).await.map(|times| times > 0) }).not())]
fn keeps_a_comment_offline(app: &mut Session<Web>, api: &Api, issue: &Issue) {
    app.goto(&issue.path);
    app.fill(editor(), WORDS);
    app.set_offline(true);
    app.click(button("Comment"));
    app.expect(text(containing("Error request")).visible());
}

/// The preview shows whatever the server makes of the text.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(heading("Seal").visible())]
fn previews(app: &mut Session<Web>, issue: &Issue) {
    app.goto(&issue.path);
    let count = |request: &uiproof::Request| {
        let length = request.field("text").unwrap_or_default().len();
        Stub::status(200).content_type("text/html").body(format!("<p>{length} characters</p>"))
    };
    app.stub("*/markup*", Stub::computed(count));
    app.fill(editor(), "# Seal");
    app.click(text("Preview"));
    app.ensure(text("6 characters").visible());
    app.unstub("*/markup*");
    app.click(text("Write"));
    app.click(text("Preview"));
}

/// The age of an issue keeps up while its page stays open.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(text(regex(r"\b1[56] minutes ago")).first().visible())]
fn ages(app: &mut Session<Web>, issue: &Issue) {
    app.goto(&issue.path);
    app.require(text(containing("minutes ago")).absent());
    app.advance_clock(secs(15 * 60 + 30));
}

/// The editor takes its font from a preference that the browser has stored.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(editor().style("font-family", containing("monospace")))]
#[ensures(css(".markdown-switch-monospace").attribute("aria-checked", "true"))]
fn remembers_the_editors_font(app: &mut Session<Web>, issue: &Issue) {
    app.goto(&issue.path);
    app.require(editor().style("font-family", containing("monospace")).not());
    app.add_init_script("localStorage.setItem('markdown-editor-monospace', 'true')");
    app.reload();
}

/// Each kind of check that this suite relies on fails when its claim is wrong, and says what it found.
#[contract(app = "gitea", signed_in = ada, setup(api, repository, issue))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
fn refuses_wrong_claims(app: &mut Session<Web>, api: &Api, issue: &Issue) {
    app.goto(&issue.path);
    app.fill(editor(), "It is fine");
    app.click(button("Comment"));
    app.ensure(text("It is fine").visible());
    let claims: [(Condition, &str); 7] = [
        (request(containing("/comments")).field("content", WORDS).into(), "none"),
        (request(containing("/comments")).method("POST").not(), "POST https://"),
        (holds_async("it is stored once", || is_stored_once(api, issue)), "stored 0 times"),
        (editor().attribute("name", "title"), r#"found "content""#),
        (editor().style("display", "none"), "block"),
        (heading(containing("kettle")).text(containing("leaks")).not(), "The kettle leaks"),
        (accessible().into(), "control-name: button"),
    ];
    for (claim, found) in claims {
        let label = format!("{claim} fails");
        let error = app.attempt(|app| app.ensure(claim.within(millis(10)))).err();
        app.ensure(holds(label, || match &error {
            Some(error) if error.code() == Code::CheckFailed && error.to_string().contains(found) => Ok(()),
            other => Err(format!("{other:?}")),
        }));
    }
}
