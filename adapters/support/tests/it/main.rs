//! Real processes, started, dropped and killed.
#![cfg(unix)]

use std::process::Command;
use std::time::Duration;

use uiproof_core::{Code, Deadline};
use uiproof_support::{Lock, PidFile, Process, Scratch, find_program, free_port, run};

fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn soon() -> Deadline {
    Deadline::after(Duration::from_secs(60))
}

fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = soon();
    loop {
        match found() {
            Some(value) => return value,
            None => assert!(!deadline.passed(), "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn alive(pid: &str) -> bool {
    let state = run(sh(&format!("ps -o stat= -p {pid}")), soon()).unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

fn with_grandchild() -> (Process, String) {
    let process = Process::spawn_collecting(sh("sleep 600 & echo $!; wait")).unwrap();
    let pid = until(|| process.lines().since(&mut 0).pop());
    (process, pid)
}

#[test]
fn drop_ends_the_whole_group() {
    let (process, grandchild) = with_grandchild();
    assert!(alive(&grandchild));
    assert!(process.includes(grandchild.parse().unwrap()) && !process.includes(std::process::id()));
    drop(process);
    until(|| (!alive(&grandchild)).then_some(()));
}

#[test]
fn nothing_is_left_after_sigkill() {
    if std::env::var_os("AS_VICTIM").is_some() {
        let ((mut process, grandchild), scratch) = (with_grandchild(), Scratch::new().unwrap());
        eprintln!("own {grandchild} {}", scratch.path().display());
        process.wait(soon());
        return;
    }
    let home = Scratch::new().unwrap();
    let (mut victim, line) = victim("nothing_is_left_after_sigkill", &home);
    let (grandchild, folder) = line.split_once(' ').unwrap();
    assert!(alive(grandchild) && std::fs::exists(folder).unwrap());
    victim.child().kill().unwrap();
    until(|| (!alive(grandchild) && !std::fs::exists(folder).unwrap()).then_some(()));
}

/// Runs the test `name` again as a victim, and gives that process with what it printed after `own `.
fn victim(name: &str, folder: &Scratch) -> (Process, String) {
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args([name, "--nocapture"]).env("AS_VICTIM", "1").current_dir(folder.path());
    let mut victim = Process::spawn_collecting(again).unwrap();
    let said = victim.wait_for_line(soon(), |line| Some(line.split_once("own ")?.1.to_owned())).unwrap();
    (victim, said)
}

#[test]
fn with_grace_a_child_can_close_down_before_it_is_killed() {
    if std::env::var_os("AS_VICTIM").is_some() {
        let mut command = sh("cat; sleep 0.1; echo >closed; exec sleep 600");
        command.stdin(std::process::Stdio::piped());
        let mut process = Process::spawn_with_grace(command, Duration::from_secs(2)).unwrap();
        eprintln!("own {}", process.id());
        process.wait(soon());
        return;
    }
    let folder = Scratch::new().unwrap();
    let (mut victim, child) = victim("with_grace_a_child", &folder);
    victim.child().kill().unwrap();
    until(|| (!alive(&child)).then_some(()));
    assert!(folder.path().join("closed").exists());
}

#[test]
fn only_the_holder_of_a_pid_file_is_killed_through_it() {
    if std::env::var_os("AS_VICTIM").is_some() {
        let _claim = PidFile::claim("pid".as_ref()).unwrap();
        eprintln!("own pid");
        return std::thread::sleep(soon().left());
    }
    let (folder, mut bystander) = (Scratch::new().unwrap(), Process::spawn(sh("exec sleep 600")).unwrap());
    let ((mut holder, _), file) = (victim("only_the_holder", &folder), folder.path().join("pid"));
    assert_eq!(PidFile::holder(&file), Some(holder.id()));
    assert!(!PidFile::kill_holder(&file, bystander.id()));
    assert!(PidFile::kill_holder(&file, holder.id()) && holder.wait(soon()).is_some());
    assert!(PidFile::holder(&file).is_none() && bystander.try_wait().is_none());
}

#[test]
fn a_released_process_ends_with_its_owner() {
    let owner = Process::spawn(sh("sleep 600")).unwrap();
    let process = Process::spawn_for(sh("sleep 600"), owner.id()).unwrap();
    let pid = process.id().to_string();
    process.release();
    assert!(alive(&pid));
    drop(owner);
    until(|| (!alive(&pid)).then_some(()));
}

#[test]
fn run_gives_output_or_a_clear_error() {
    let output = run(sh("echo out; echo err >&2; sleep 600 & exit 3"), soon()).unwrap();
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(3), &b"out\n"[..], &b"err\n"[..]));
    let late = run(sh("sleep 600"), Deadline::after(Duration::from_millis(50))).unwrap_err();
    assert_eq!(late.code, Code::DeadlineExceeded);
    assert!(run(Command::new("no-such-program"), soon()).unwrap_err().message.contains("`no-such-program`"));
}

#[test]
fn a_lock_has_one_holder() {
    let name = "support test/../lock";
    let held = Lock::acquire(name, soon()).unwrap();
    assert!(Lock::try_acquire(name).unwrap().is_none());
    assert_eq!(Lock::acquire(name, Deadline::after(Duration::ZERO)).unwrap_err().code, Code::DeviceUnavailable);
    drop(held);
    Lock::acquire(name, soon()).unwrap();
}

#[test]
fn programs_are_found_in_order() {
    assert!(find_program(&["no-such-program", "sh", "ls"]).unwrap().ends_with("sh"));
    assert_eq!(find_program(&["/etc/passwd"]), None);
}

#[test]
fn the_last_words_of_a_child_that_has_ended_are_all_read() {
    let mut process = Process::spawn_collecting(sh("seq 3000; exit 3")).unwrap();
    process.wait(soon()).unwrap();
    assert_eq!(process.last_words(2), "2999\n3000");
}

#[test]
fn a_free_port_is_closed_while_other_threads_start_programs() {
    std::thread::scope(|scope| {
        let starter = scope.spawn(|| (0..50).for_each(|_| drop(run(sh("true"), soon()).unwrap())));
        while !starter.is_finished() {
            let port = free_port().unwrap();
            // A socket can connect to itself in the ephemeral range.
            let stream = std::net::TcpStream::connect(("127.0.0.1", port));
            assert!(stream.is_err() || stream.is_ok_and(|it| it.local_addr().ok() == it.peer_addr().ok()), "{port}");
        }
    });
}
