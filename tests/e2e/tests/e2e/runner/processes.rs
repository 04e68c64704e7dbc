//! No browser, server or temporary folder outlives a run, however it ends.

use std::process::Command;

use uiproof_support::Process;
use uiproof_test_support::{Ran, program, wait_until};

use super::suite::Suite;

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
    Ran::of(ps).text().lines().filter_map(parse).collect()
}

pub fn is_alive(id: u32) -> bool {
    processes().iter().any(|process| process.0 == id)
}

fn nothing_is_left_after(signal: &str) {
    let suite =
        Suite::with_config(&format!("[apps.shop.web]\nrun = '\"{}\" --port {{port}}'", program("shop").display()));
    let temp = suite.project.root().join("t");
    std::fs::create_dir(&temp).unwrap();
    let mut command = suite.command(&["waits_to_be_killed", "--nocapture"]);
    command.env("TMPDIR", &temp);
    let mut runner = Process::spawn_collecting(command).unwrap();
    wait_until("the contract ran", || {
        runner.lines().tail(50).contains("ready to be killed") || runner.try_wait().is_some()
    });

    let (all, mut family) = (processes(), vec![(runner.id(), String::new())]);
    for at in 0.. {
        let Some(&(parent, _)) = family.get(at) else { break };
        family.extend(all.iter().filter(|process| process.1 == parent).map(|process| (process.0, process.2.clone())));
    }
    for member in ["shop --port", "--type=renderer"] {
        assert!(family.iter().any(|(_, line)| line.contains(member)), "no {member}: {}", runner.lines().tail(50));
    }

    let mut kill = Command::new("sh");
    kill.args(["-c", &format!("kill -s {signal} {}", runner.id())]);
    Ran::of(kill).ended(0);
    wait_until("its processes ended", || {
        !processes().iter().any(|process| family.iter().any(|(id, _)| *id == process.0))
    });
    let is_shared = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().starts_with("uiproof-user-");
    wait_until("its folders were removed", || std::fs::read_dir(&temp).unwrap().flatten().all(is_shared));
}

#[test]
fn a_server_that_ends_fails_a_contract_whose_checks_all_held() {
    let run = format!("echo $$ >server; exec \"{}\" --port {{port}}", program("shop").display());
    let suite = Suite::with_config(&format!("[apps.shop.web]\nrun = '{run}'"));
    let mut command = suite.command(&["outlives_its_server"]);
    command.current_dir(suite.project.root());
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
