//! The commands that read evidence, and the policy as an agent and a person meet it.

use std::io::Write;
use std::process::Stdio;

use uiproof_test_support::{Project, wait_until};

use crate::kit::{CliProject, journal_of, said};

#[test]
fn verify_report_and_history_tell_of_the_same_runs() {
    let project = Project::web();
    assert!(said(&project.command("verify .").output().unwrap()).contains("run some contracts first"));
    let passed = journal_of(&project.pass());
    project.refused("batch open 'ensure visible text=Welcome --within 0s' --session red", "CHECK_FAILED", 1);
    project.refused("close --session red", "CHECK_FAILED", 1);
    assert!(project.text("verify").ends_with("2 intact, 0 damaged\n"));
    assert!(project.text("report --out out").starts_with("1 passed, 1 failed, 0 inconclusive"));
    assert!(project.text("history --since 1h").contains("runs 2, passed 50%"));

    std::fs::write(&passed, std::fs::read_to_string(&passed).unwrap().replace("heading", "banner")).unwrap();
    let verified = project.command("verify").output().unwrap();
    assert!(verified.status.code() == Some(1) && said(&verified).contains("was edited"), "{}", said(&verified));
    assert!(project.text("report evidence --out out").starts_with("0 passed, 1 failed, 1 inconclusive"));
}

#[test]
fn a_refused_app_or_device_is_journalled() {
    for policy in ["apps = []", "devices = ['android']"] {
        let project = Project::web();
        project.configure(&format!("[policy]\n{policy}"));
        project.refused("open", "POLICY_DENIED", 3);
        assert!(project.text("report --out out").starts_with("0 passed, 0 failed, 1 inconclusive"));
        assert!(std::fs::read_to_string(project.path("out/junit.xml")).unwrap().contains("POLICY_DENIED"));
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs `script`, for a terminal; scripts/test runs it"]
fn only_a_person_at_a_terminal_approves() {
    let project = Project::web();
    project.configure("[policy]\nconfirm = ['role=button label=\"Sign in\"']");
    project.ok("open");
    let agent = project.command("click role=button").stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the click waits", || !uiproof_evidence::Question::waiting(&project.path("evidence")).is_empty());
    assert_eq!(project.command("approve").output().unwrap().status.code(), Some(3));
    project.refused("batch approve --session other", "INVALID_ARGS", 2);

    let mut terminal = project.program("script");
    terminal.args(["--quiet", "--return", "--command", r#""$UIPROOF" approve"#, "/dev/null"]);
    terminal.env("UIPROOF", crate::kit::UIPROOF).env("SHELL", "/bin/sh");
    let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(terminal.stdin.as_mut().unwrap(), "y").unwrap();
    let shown = said(&terminal.wait_with_output().unwrap());
    assert!(shown.contains(r#"which reaches button "Sign in""#) && shown.contains("approved"), "{shown}");
    assert!(said(&agent.wait_with_output().unwrap()).contains("Wrong password"));
    assert!(std::fs::read_to_string(journal_of(&project.ok("close"))).unwrap().contains("approved by"));
}

#[test]
fn a_pass_on_one_device_hides_no_failure_on_another() {
    let project = Project::web();
    project.configure("[evidence]\nkeep = 1");
    project.write("site/index.html", "<style>@media (max-width: 500px) { h1 { display: none } }</style><meta name=viewport content='width=device-width'><h1>Wide</h1><p>Both");
    project.write("a.ad", "open\nensure visible text=Both\nensure visible role=heading --within 0s\n");
    assert_eq!(project.command("test a.ad --device phone").output().unwrap().status.code(), Some(1));
    (0..2).for_each(|_| drop(project.text("test a.ad")));
    assert!(project.text("report --out out").starts_with("0 passed, 1 failed, 0 inconclusive"));
}
