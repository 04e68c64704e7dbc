//! Results of `setup` by type, and signing in once.

use uiproof_test_support::Ran;

use super::suite::{Message, Suite};

#[test]
fn results_go_by_type() {
    Suite::new().run(&["fixtures::passes"]).ended(0).says("contracts: 1 passed");
}

#[test]
fn a_sign_in_runs_once_whether_or_not_it_passes() {
    let suite = Suite::new();
    let mut command = suite.command(&["fixtures::signed_in", "fixtures::refused", "--show-output"]);
    command.env("SIGN_INS", suite.project.path("sign-ins"));
    let ran = Ran::of(command);
    ran.ended(101).says("contracts: 3 passed, 0 failed, 2 inconclusive");
    assert_eq!(suite.project.read("sign-ins").lines().count(), 2);
    let message = ran.message("fixtures::refused::case_2::web");
    assert!(
        message.contains("the sign-in `stranger` did not pass") && message.contains("heading \"Home\""),
        "{message}"
    );
}
