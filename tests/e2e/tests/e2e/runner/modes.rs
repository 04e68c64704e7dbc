//! The runner's command line: filters, `--repeat` and `--mutate`.

use super::suite::{Message, Suite};

#[test]
fn filters_work_as_in_libtest() {
    let listed = |arguments: &[&str]| Suite::new().run(&[arguments, &["--list"]].concat()).ended(0).text().clone();
    assert_eq!(listed(&["hangs", "dialogs"]), "green::dialogs::web: test\nspecial::hangs::web: test\n");
    assert_eq!(listed(&["--skip", "lax", "mutated"]), "special::mutated::strict::web: test\n");
    assert_eq!(listed(&["--exact", "special::hangs"]), "");
    assert_eq!(listed(&["--ignored"]), "green::left_out::web: test\n");
    Suite::new().run(&["--repeat", "0"]).ended(2).says("--repeat takes a number");
}

#[test]
fn a_mixed_result_is_flaky_and_red() {
    let ran = Suite::new().run(&["every_other_time", "page_throws", "--repeat", "3"]);
    ran.ended(101).says("FLAKY").says("passed 2 of 3 runs (66%)").says("passed 3 of 3 runs (100%)");
}

#[test]
fn mutation_lists_the_actions_that_no_check_misses() {
    let ran = Suite::new().run(&["mutated", "--mutate"]);
    ran.ended(101).says("1 passed, 0 failed, 1 inconclusive").says("each of 2 actions is missed when left out");
    insta::assert_snapshot!("unproven", ran.message("special::mutated::lax::web"));
}

#[test]
fn a_serial_group_runs_one_at_a_time() {
    Suite::new().run(&["in_turn", "--test-threads", "3"]).ended(0).says("3 passed");
}
