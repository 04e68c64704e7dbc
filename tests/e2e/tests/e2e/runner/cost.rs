//! What a screen costs, and the budget that it is held to.

use uiproof::Code;
use uiproof::prelude::*;

fn open() -> Session<Web> {
    Device::<Web>::lease().unwrap().open(Options::new()).unwrap()
}

fn refusal(app: &mut Session<Web>, most: usize) -> uiproof::Error {
    app.attempt(|app| app.expect(tokens_at_most(most).within(millis(100)))).unwrap_err()
}

#[test]
fn a_budget_holds_to_the_token_and_counts_what_is_scrolled_out() -> uiproof::Outcome {
    let mut app = open();
    app.eval("document.body.insertAdjacentHTML('beforeend', '<p style=margin-top:200vh>Far below</p>')");
    assert!(app.snapshot().view(View::All).contains("Far below"));
    assert!(!app.snapshot().view(View::Screen).contains("Far below"));

    let cost = app.cost();
    let tokens = cost.tokens(View::All);
    assert!(cost.to_string().contains(&format!("{tokens} all")) && !cost.time().is_zero(), "{cost}");
    let over = refusal(&mut app, tokens - 1);
    assert_eq!(over.code(), Code::CheckFailed);
    assert!(over.to_string().contains(&format!("{tokens} tokens")), "{over}");
    app.ensure(tokens_at_most(tokens));
    app.finish()
}

#[test]
fn a_blank_screen_is_not_within_any_budget() {
    let mut app = open();
    app.ensure(tokens_at_most(1_000));
    app.eval("document.body.replaceChildren()");
    assert_eq!(refusal(&mut app, 1_000).code(), Code::EmptySnapshot);
}
