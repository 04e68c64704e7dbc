//! How a failure explains itself, and how a contract is paused and followed.

use uiproof_evidence::{Journal, find_journals};
use uiproof_support::Process;
use uiproof_test_support::{Ran, secs, wait_until};

use super::suite::{Message, Suite, TOKEN};
use crate::evidence::server::{HTML, Server, response};

/// A suite against the orders page, whose server answers every call with 500.
pub fn orders(config: &str) -> (Suite, Server) {
    let server = Server::start(|path| match path.starts_with("/api/") {
        true => response(500, "", ""),
        false => response(200, HTML, include_str!("../../../site/orders.html")),
    });
    (Suite::with_config(&format!("[apps.shop.web]\nurl = 'http://127.0.0.1:{}'\n{config}", server.port)), server)
}

fn only_journal(suite: &Suite) -> Journal {
    Journal::verify(&find_journals(&[suite.evidence()]).unwrap()[0]).unwrap()
}

#[test]
fn a_failure_leads_with_its_request_error_and_toast_and_has_each_screen() {
    let (suite, _server) = orders("");
    let ran = suite.run(&["deletes_an_order"]);
    insta::assert_snapshot!("causes", ran.ended(101).message("debugging::deletes_an_order::web"));
    let journal = only_journal(&suite);
    let junit = std::fs::read_to_string(journal.folder.ancestors().nth(3).unwrap().join("junit.xml")).unwrap();
    let message = junit.split(" message=\"").nth(1).unwrap().split('"').next().unwrap();
    assert!(message.starts_with("DELETE /api/orders/3 → 500") && message.contains("Could not delete"), "{message}");

    assert_eq!(journal.flaws, [""; 0]);
    let colour_at = |shot: &uiproof_evidence::Screenshot, x: f64, y: f64| {
        image::open(journal.folder.join(&shot.path)).unwrap().into_rgb8()[(x as u32, y as u32)].0
    };
    let [note, delete, confirm] = [1, 2, 3].map(|index| &journal.steps[index]);
    let field = note.shot_before.as_ref().unwrap().outline.unwrap().center();
    assert_eq!(colour_at(note.shot_before.as_ref().unwrap(), field.x, field.y), [255; 3]);
    for step in [note, delete, confirm] {
        let before = step.shot_before.as_ref().unwrap();
        assert!(before.taken_before == Some(step.index) && before.outline.is_some(), "{step:?}");
        assert_eq!(colour_at(step.shot_after.as_ref().unwrap(), field.x, field.y), [0x30; 3], "the secret shows");
    }
    // The dialog's backdrop darkens the page only between the two clicks.
    let is_dimmed =
        |step: &uiproof_evidence::StepRecord| colour_at(step.shot_before.as_ref().unwrap(), 2.0, 2.0)[0] < 255;
    assert_eq!([delete, confirm].map(is_dimmed), [false, true]);
    assert!(suite.evidence_texts().iter().all(|text| !text.contains(TOKEN)));
}

#[test]
fn a_pass_warns_of_a_server_error_and_keeps_no_picture() {
    let (suite, _server) = orders("");
    suite.run(&["syncs_an_order"]).ended(0).says("warning   POST /api/sync → 500, after click button \"Sync\"");
    assert_eq!(Vec::from_iter(only_journal(&suite).artifacts().map(|file| &file.path)), ["trees.jsonl"]);
}

#[test]
fn a_backtrace_has_only_the_users_frames() {
    let suite = Suite::new();
    let mut command = suite.command(&["red::assertion"]);
    command.env("RUST_BACKTRACE", "1");
    let message = Ran::of(command).message("red::assertion::web");
    let frames = Vec::from_iter(message.lines().filter(|line| line.trim_start().starts_with("at ")));
    assert!(!frames.is_empty() && frames.iter().all(|frame| frame.contains("red.rs")), "{message}");
}

/// Runs a contract until it is paused, and gives its process and the name of its session.
fn paused(suite: &Suite, contract: &str) -> (Process, String) {
    let mut command = suite.command(&[contract]);
    command.env("UIPROOF_PAUSE", "1");
    let mut runner = Process::spawn_collecting(command).unwrap();
    let name = runner.wait_for_line(secs(120), |line| Some(line.split_once("close --session ")?.1.to_owned()));
    let name = name.unwrap_or_else(|| panic!("{}", runner.lines().tail(50)));
    (runner, name)
}

fn output(mut runner: Process) -> String {
    runner.wait_for_line(secs(120), |line| line.starts_with("contracts: ").then_some(()));
    runner.lines().tail(100)
}

#[test]
fn a_failed_contract_stays_open_for_the_cli_and_keeps_its_verdict() {
    let (suite, _server) = orders("");
    let (runner, name) = paused(&suite, "deletes_an_order");
    let evidence = only_journal(&suite).head;
    // It is the only one in this project, so it needs no name.
    let screen = suite.project.text("snapshot");
    assert!(screen.contains("Order 3") && screen.contains("[redacted]") && !screen.contains(TOKEN), "{screen}");
    assert!(suite.project.text("sessions").contains(&format!("{name} web debugging::deletes_an_order::web")));
    let sync = suite.project.ok("find Sync")["data"]["elements"][0]["ref"].as_str().unwrap().to_owned();
    assert!(suite.project.text(&format!("click {sync}")).contains("Synced"));
    suite.project.text("eval 'document.querySelector(\"table\").remove()'");
    assert!(suite.project.text("close").contains("goes on"));
    assert!(output(runner).contains("0 passed, 1 failed"));
    assert_eq!(only_journal(&suite).head, evidence);
    suite.project.refused("snapshot", "NO_SESSION", 3);
}

#[test]
fn what_is_done_in_a_pause_makes_no_pass() {
    let suite = Suite::new();
    let (runner, name) = paused(&suite, "pauses_and_forgets_to_save");
    suite.project.text(&format!("click 'role=button label=Save' --session {name}"));
    suite.project.text(&format!("close --session {name}"));
    let said = output(runner);
    assert!(
        said.contains("1 inconclusive") && said.contains("`click` was used while the contract was paused"),
        "{said}"
    );
}

#[test]
fn a_pause_to_look_goes_on_and_one_that_was_not_asked_for_warns() {
    let suite = Suite::new();
    let (runner, name) = paused(&suite, "pauses_and_saves");
    suite.project.refused(&format!("get 'role=button label=Delete' --session {name}"), "AMBIGUOUS_TARGET", 3);
    suite.project.text(&format!("close --session {name}"));
    assert!(output(runner).contains("1 passed"));
    suite.run(&["pauses_and_saves"]).ended(0).says("was skipped; set UIPROOF_PAUSE=1");
}

#[test]
fn slow_motion_waits_before_each_action_and_refuses_what_is_no_time() {
    let suite = Suite::new();
    let run = |time| {
        let mut command = suite.command(&["pauses_and_saves"]);
        command.env("UIPROOF_SLOW", time);
        Ran::of(command)
    };
    run("700ms").ended(0);
    assert!(only_journal(&suite).steps[1].millis >= 700);
    run("very").ended(101).says("UIPROOF_SLOW is not a time");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs `script`"]
fn a_long_run_shows_its_step_on_a_terminal() {
    let suite = Suite::new();
    let inner = suite.command(&[]);
    let mut command = suite.project.program("script");
    command.args(["-qfec", &format!("'{}' waits_long", inner.get_program().display()), "/dev/null"]);
    let runner = Process::spawn_collecting(command).unwrap();
    wait_until("a line of progress came", || {
        runner.lines().tail(50).contains("s debugging::waits_long::web: ensure text \"Never there\"  ")
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_headed_run_without_a_display_says_so() {
    let suite = Suite::new();
    let mut command = suite.command(&["pauses_and_saves"]);
    command.env("UIPROOF_HEADED", "1").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    Ran::of(command).ended(101).says("cause     a headed browser needs a display");
}

#[test]
fn a_server_that_never_answers_is_named() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = uiproof_host::Host::new(uiproof_host::Config::empty(std::env::temp_dir()));
    let app = Some(format!("http://{}", silent.local_addr().unwrap()));
    let mut session = host.open(&uiproof_host::Plan { app, mutant: true, ..Default::default() }).unwrap();
    session.engine.set_deadline(Some(secs(3)));
    let error = session.engine.run(&session.launch, None).unwrap_err();
    assert!(error.message.contains("its server had not finished answering"), "{error}");
}
