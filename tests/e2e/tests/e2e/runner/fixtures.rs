//! Results of `setup` by type, closures that give a reason, computed stubs, and signing in once.

use uiproof_test_support::Ran;

use super::suite::{Message, Suite};

#[test]
fn closures_and_fixtures_end_as_they_should() {
    let ran = Suite::new().run(&["fixtures::", "--skip", "signed_in", "--skip", "refused", "--skip", "green::"]);
    ran.ended(101).says("contracts: 2 passed, 4 failed, 1 inconclusive");
    for (name, verdict, text) in [
        ("stub_panics", "FAIL", "a stub's closure at tests/e2e/src/bin/runner-suite/fixtures.rs:"),
        ("gives_a_reason", "FAIL", "found     2 orders"),
        ("cannot_find_out", "INCONCLUSIVE", "an error: the database is down"),
        ("breaks_three_promises", "FAIL", r#"expected  heading to have text "Settings""#),
        ("breaks_three_promises", "FAIL", "also      CHECK_ERROR  tests/e2e/src/bin/runner-suite/fixtures.rs:"),
        ("breaks_three_promises", "FAIL", r#"expected the URL "/settings""#),
        ("throws_while_loading", "FAIL", "early"),
    ] {
        let message = ran.message(&format!("fixtures::{name}::web")).replace('\\', "/");
        assert!(message.starts_with(verdict) && message.contains(text), "{message}");
    }
}

#[test]
fn a_sign_in_runs_once_whether_or_not_it_passes() {
    let suite = Suite::new();
    let mut command = suite.command(&["fixtures::signed_in", "fixtures::refused", "--show-output"]);
    command.env("SIGN_INS", suite.project.path("sign-ins"));
    let ran = Ran::of(command);
    ran.ended(101).says("contracts: 3 passed, 0 failed, 2 inconclusive").says(r#"the token is "[redacted]""#);
    assert_eq!(suite.project.read("sign-ins").lines().count(), 2);
    let message = ran.message("fixtures::refused::case_2::web");
    assert!(
        message.contains("the sign-in `stranger` did not pass") && message.contains("heading \"Home\""),
        "{message}"
    );
    assert!(!suite.evidence_texts().concat().contains("e7c1a9f04b6d42e8"));
}
