//! No browser, server or temporary folder outlives a run, however it ends.

use std::process::Command;
use std::time::Duration;

use uiproof_support::Process;

use crate::suite::{Ran, Suite, long_deadline};

/// Every live process: its id, its parent's, and its command line.
fn processes() -> Vec<(u32, u32, String)> {
    let mut ps = Command::new("ps");
    ps.args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args="]);
    let parse = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state, ..] if !state.starts_with('Z') => {
            Some((id.parse().ok()?, parent.parse().ok()?, line.to_owned()))
        }
        _ => None,
    };
    Ran::of(ps).text.lines().filter_map(parse).collect()
}

pub fn is_alive(id: u32) -> bool {
    processes().iter().any(|process| process.0 == id)
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = long_deadline().capped(Duration::from_secs(120));
    while !holds() {
        assert!(!deadline.passed(), "it never came true that {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn nothing_is_left_after(signal: &str) {
    let suite = Suite::with_config(&format!(
        "[apps.shop.web]\nrun = '\"{}\" --port {{port}}'",
        env!("CARGO_BIN_EXE_runner-shop")
    ));
    let temp = suite.folder.path().join("t");
    std::fs::create_dir(&temp).unwrap();
    let mut command = suite.command(&["waits_to_be_killed", "--nocapture"]);
    command.env("TMPDIR", &temp);
    let mut runner = Process::spawn_collecting(command).unwrap();
    until("the contract ran", || runner.lines().tail(50).contains("ready to be killed") || runner.try_wait().is_some());

    let (all, mut family) = (processes(), vec![(runner.id(), String::new())]);
    for at in 0.. {
        let Some(&(parent, _)) = family.get(at) else { break };
        family.extend(all.iter().filter(|process| process.1 == parent).map(|process| (process.0, process.2.clone())));
    }
    for member in ["runner-shop", "--type=renderer"] {
        assert!(family.iter().any(|(_, line)| line.contains(member)), "no {member}: {}", runner.lines().tail(50));
    }

    let mut kill = Command::new("sh");
    kill.args(["-c", &format!("kill -s {signal} {}", runner.id())]);
    Ran::of(kill).ended(0);
    until("its processes ended", || !processes().iter().any(|process| family.iter().any(|(id, _)| *id == process.0)));
    let is_shared = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().starts_with("uiproof-user-");
    until("its folders were removed", || std::fs::read_dir(&temp).unwrap().flatten().all(is_shared));
}

#[test]
fn a_server_that_ends_fails_a_contract_whose_checks_all_held() {
    let run = format!("echo $$ >server; exec \"{}\" --port {{port}}", env!("CARGO_BIN_EXE_runner-shop"));
    let suite = Suite::with_config(&format!("[apps.shop.web]\nrun = '{run}'"));
    let mut command = suite.command(&["outlives_its_server"]);
    command.current_dir(suite.folder.path());
    Ran::of(command).ended(101).says("FAIL").says("its server ended");
}

#[test]
fn after_sigkill() {
    nothing_is_left_after("KILL");
}

/// Ctrl-C ends the runner in the same way, but a test started in the background inherits an ignored SIGINT.
#[test]
fn after_sigterm() {
    nothing_is_left_after("TERM");
}
