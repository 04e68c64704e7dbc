//! Processes, locks and folders.

use std::path::Path;
use std::process::Command;

use uiproof_support::{Lock, PidFile, Process, Scratch, find_program, parent_and_name, run, shell};
use uiproof_test_support::{secs, wait_until};

/// In the copy of a test that another has started, does `work` and waits to be killed.
fn as_child<T>(work: impl FnOnce() -> T) {
    if std::env::var_os("AS_CHILD").is_some() {
        let _kept = work();
        println!("ready as {}", std::process::id());
        loop {
            std::thread::park();
        }
    }
}

/// Starts the test `name` again through `cmd`, and gives that shell and the id of the test's process.
fn child(name: &str, folder: &Path) -> (Process, u32) {
    let mut command = shell(&format!("\"{}\" {name} --nocapture", std::env::current_exe().unwrap().display()), folder);
    command.env("AS_CHILD", "1");
    let mut process = Process::spawn_collecting(command).unwrap();
    let pid = process.wait_for_line(secs(120), |line| line.split_once("ready as ")?.1.parse().ok());
    (process, pid.unwrap())
}

#[test]
fn drop_ends_what_a_child_has_started_and_frees_its_lock() {
    as_child(|| Lock::acquire("a child's", secs(1)).unwrap());
    let (process, pid) = child("drop_ends_what", Path::new("."));
    assert!(process.includes(pid) && !process.includes(std::process::id()));
    assert_eq!(parent_and_name(pid).unwrap().0, process.id());
    assert!(Lock::try_acquire("a child's").unwrap().is_none());
    drop(process);
    Lock::acquire("a child's", secs(120)).unwrap();
}

#[test]
fn only_the_holder_of_a_pid_file_is_killed_through_it() {
    as_child(|| PidFile::claim(Path::new("pid")).unwrap());
    let folder = Scratch::new().unwrap();
    let ((mut shell, holder), file) = (child("only_the_holder", folder.path()), folder.path().join("pid"));
    assert_eq!(PidFile::holder(&file), Some(holder));
    assert!(!PidFile::kill_holder(&file, shell.id()));
    // The file of an earlier process that had the same id.
    let stale = folder.path().join("stale");
    std::fs::write(&stale, format!("{holder} 01d0000000000000")).unwrap();
    assert!(!PidFile::kill_holder(&stale, holder) && PidFile::holder(&file).is_some() && shell.try_wait().is_none());
    assert!(PidFile::kill_holder(&file, holder));
    wait_until("it has ended", || PidFile::holder(&file).is_none() && shell.try_wait().is_some());
}

#[test]
fn a_batch_file_is_found_and_run() {
    let folder = Scratch::new().unwrap();
    std::fs::write(folder.path().join("npm"), "#!/bin/sh").unwrap();
    std::fs::write(folder.path().join("npm.cmd"), "@echo out\r\n@exit /b 3\r\n").unwrap();
    let output = run(Command::new(find_program(&[folder.path().join("npm")]).unwrap()), secs(120)).unwrap();
    assert_eq!((output.status.code(), output.stdout.trim_ascii()), (Some(3), &b"out"[..]));
}

#[test]
fn a_program_that_does_not_end_is_killed_at_the_deadline() {
    as_child(|| ());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("a_program_that_does_not_end").env("AS_CHILD", "1");
    let error = run(command, secs(1)).unwrap_err();
    assert_eq!(error.code, uiproof::Code::DeadlineExceeded);
}
