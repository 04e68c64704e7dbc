//! The daemon's life, and whom it answers.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::Value;
use uiproof_support::Process;
use uiproof_test_support::{Project, wait_until};

use crate::kit::{CliProject, exchange, ref_of, said};

fn has_ended(project: &Project) -> bool {
    std::fs::File::open(project.path("home/daemon.lock")).unwrap().try_lock_shared().is_ok()
}

#[test]
fn clients_that_race_to_start_it_share_one_daemon() {
    let project = Project::web();
    let start =
        |name| project.command(&format!("open --session {name}")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    for client in ["a", "b", "c"].map(start) {
        let output = client.unwrap().wait_with_output().unwrap();
        assert!(output.status.success(), "{}", said(&output));
    }
    assert_eq!(project.ok("sessions")["data"]["sessions"].as_array().unwrap().len(), 3);
}

#[test]
fn it_answers_only_its_own_token_host_and_no_web_page() {
    let project = Project::web();
    project.ok("open");
    let daemon = project.daemon().unwrap();
    let (port, token) = (daemon["port"].as_u64().unwrap(), daemon["token"].as_str().unwrap());
    assert_eq!(token.len(), 64);
    assert_eq!(project.path("home/daemon.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let bearer = format!("Authorization: Bearer {token}");
    for (headers, status) in [
        (format!("Host: 127.0.0.1:{port}\r\n{bearer}"), 200),
        ("Host: localhost".to_owned(), 401),
        (format!("Host: localhost\r\nAuthorization: Bearer {}", "0".repeat(64)), 401),
        (format!("Host: rebound.example.test:{port}\r\n{bearer}"), 403),
        (format!("Host: localhost\r\nOrigin: http://localhost\r\n{bearer}"), 403),
        (format!("Host: localhost\r\nContent-Length: 2000000\r\n{bearer}"), 413),
    ] {
        let answer = exchange(port, &format!("POST /v1/command HTTP/1.1\r\n{headers}"), r#"{"command":"sessions"}"#);
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{headers}: {answer}");
    }
}

#[test]
fn after_it_is_killed_its_address_and_refs_are_not_trusted() {
    let project = Project::web();
    let before = project.ok("open");
    let killed = project.daemon().unwrap();
    assert!(project.program("sh").arg("-c").arg(format!("kill -9 {}", killed["pid"])).status().unwrap().success());
    wait_until("the daemon is dead", || has_ended(&project));
    // Another program has the port now, and must not be sent the token or a secret.
    let squatter = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    squatter.set_nonblocking(true).unwrap();
    let mut left_behind = killed.clone();
    left_behind["port"] = squatter.local_addr().unwrap().port().into();
    project.write("home/daemon.json", left_behind.to_string());

    project.refused("snapshot", "NO_SESSION", 3);
    project.ok("open");
    assert!(squatter.accept().is_err());
    assert_ne!(project.daemon().unwrap()["token"], killed["token"]);
    project.refused(&format!("click {}", ref_of(&before, "Sign in")), "STALE_REF", 3);
}

/// A project whose daemon has a session, and is stopped.
fn with_frozen_daemon() -> (Project, Value) {
    let project = Project::web();
    project.ok("open");
    let daemon = project.daemon().unwrap();
    assert!(project.program("sh").arg("-c").arg(format!("kill -STOP {}", daemon["pid"])).status().unwrap().success());
    (project, daemon)
}

/// Each case mostly waits, so they run at once.
#[test]
fn a_frozen_daemon_is_replaced_and_nothing_else_is_ended() {
    let open_replaces_it = || {
        let (project, frozen) = with_frozen_daemon();
        project.ok("open");
        assert_ne!(project.daemon().unwrap()["pid"], frozen["pid"]);
    };
    let also_without_its_address = || {
        let (project, frozen) = with_frozen_daemon();
        std::fs::remove_file(project.path("home/daemon.json")).unwrap();
        project.ok("open");
        assert_ne!(project.daemon().unwrap()["pid"], frozen["pid"]);
    };
    let an_action_is_not_sent_again_and_a_wrong_id_is_not_believed = || {
        let (project, mut frozen) = with_frozen_daemon();
        let mut sleep = project.program("sleep");
        sleep.arg("600");
        let mut bystander = Process::spawn(sleep).unwrap();
        frozen["pid"] = bystander.id().into();
        project.write("home/daemon.json", frozen.to_string());
        let error = project.refused("click role=button", "CONNECTION_LOST", 3);
        assert_eq!((&error["retry"], &error["hint"]), (&"unsafe".into(), &"`open` again".into()));
        wait_until("the daemon is dead", || has_ended(&project));
        project.refused("snapshot", "NO_SESSION", 3);
        assert!(bystander.try_wait().is_none());
    };
    let a_slow_command_is_waited_for = || {
        let project = Project::web();
        project.ok("open");
        project.refused("expect visible text=Never --within 3s", "CHECK_FAILED", 1);
        project.ok("snapshot");
    };
    std::thread::scope(|scope| {
        scope.spawn(open_replaces_it);
        scope.spawn(also_without_its_address);
        scope.spawn(an_action_is_not_sent_again_and_a_wrong_id_is_not_believed);
        scope.spawn(a_slow_command_is_waited_for);
    });
}

#[test]
fn it_goes_when_idle() {
    let mut project = Project::web();
    project.set("UIPROOF_IDLE", "200ms");
    project.ok("open");
    wait_until("the daemon has ended", || has_ended(&project));
    assert!(project.daemon().is_none());
    project.refused("snapshot", "NO_SESSION", 3);
}

#[test]
fn a_config_cannot_redirect_the_token() {
    let elsewhere = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let url = format!("http://{}", elsewhere.local_addr().unwrap());
    for config in [format!("remote = \"{url}\""), format!("[daemon]\nendpoint = \"{url}\""), "token = \"t\"".into()] {
        let mut project = Project::new(&config);
        project.set("UIPROOF_TOKEN", "a-token-that-must-stay-here");
        project.refused("open", "INVALID_CONFIG", 3);
        assert_eq!(project.command("serve --listen 127.0.0.1:0").output().unwrap().status.code(), Some(3));
    }
    assert!(elsewhere.accept().is_err());
}
