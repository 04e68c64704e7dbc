//! Runs of a user's contracts, and what they leave behind.

use std::process::Stdio;

use uiproof_support::Process;
use uiproof_test_support::{Project, Ran, wait_until};

use crate::kit::{browser_runs, leaves_nothing, project, shop_runs, temporary_folders};

fn contracts(project: &Project, names: &[&str]) -> std::process::Command {
    let mut command = project.program(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact"]).args(names.iter().map(|name| format!("contracts::{name}::web")));
    command
}

fn wait_until_it_is_under_way(project: &Project) {
    wait_until("the contract has begun", || project.path("addresses").exists());
    assert!(shop_runs(project) && browser_runs(project) && !temporary_folders(project).is_empty());
}

#[test]
fn contracts_pass_and_fail_on_an_app_that_is_run_and_on_a_folder() {
    let project = project();
    Ran::of(contracts(&project, &["signs_in", "removes", "is_wrong"])).is(101, &["2 passed; 1 failed", "Dynamic"]);
    leaves_nothing(&project);
    project.uiproof(&["verify", "evidence"]).says("3 intact, 0 damaged");
}

#[test]
fn nothing_outlives_a_killed_run() {
    let project = project();
    let mut run = contracts(&project, &["waits_to_be_killed"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until_it_is_under_way(&project);
    run.kill().unwrap();
    run.wait().unwrap();
    leaves_nothing(&project);
}

/// Cargo ends its whole Job object at Ctrl-C.
#[test]
fn the_next_run_removes_the_folders_of_one_that_was_killed_with_its_clean_up_processes() {
    let project = project();
    let run = Process::spawn_collecting(contracts(&project, &["waits_to_be_killed"])).unwrap();
    wait_until_it_is_under_way(&project);
    let of_a_living_run = temporary_folders(&project);
    Ran::of(contracts(&project, &["removes"])).is(0, &["1 passed"]);
    assert!(of_a_living_run.iter().all(|folder| folder.exists()));
    drop(run);
    wait_until("the shop has ended", || !shop_runs(&project));
    assert!(of_a_living_run.iter().all(|folder| folder.exists()));
    Ran::of(contracts(&project, &["removes"])).is(0, &["1 passed"]);
    leaves_nothing(&project);
}

#[test]
fn under_nextest_the_app_starts_once_and_ends_with_the_run() {
    let (project, tests) = (project(), std::env::current_exe().unwrap());
    let arguments = [tests.to_str().unwrap(), "contracts::signs_in::web", "contracts::signs_in::web"];
    let nextest = project.write("cargo-nextest.exe", std::fs::read(env!("CARGO_BIN_EXE_stand-in")).unwrap());
    project.run(nextest, &arguments).is(0, &["1 passed"]);
    let addresses = project.read("addresses");
    assert!(matches!(addresses.lines().collect::<Vec<_>>()[..], [first, second] if first == second), "{addresses}");
    leaves_nothing(&project);
}

#[test]
fn a_dot_file_is_not_served_by_its_short_name() {
    let project = project();
    project.write("site/.env", "hidden words");
    project.write("site/open~1.txt", "open words");
    let listed = project.run("cmd", &["/C", "dir", "/A", "/X", "site"]).text();
    let line = listed.lines().find(|line| line.ends_with(".env")).unwrap();
    let short = line.split_whitespace().find(|word| word.contains('~')).unwrap();
    assert_eq!(project.read(&format!("site/{short}")), "hidden words");
    project.ok("open / --app site");
    let fetch = |name: &str| project.text(&format!("eval 'fetch(`/{name}`).then((reply) => reply.text())'"));
    assert!(fetch("open~1.txt").contains("open words") && fetch(short).contains("404"));
}
