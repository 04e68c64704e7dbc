//! Nothing of a private desktop outlives a run that panics or is killed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use uiproof_support::Scratch;

use super::{gtk, launched, timeout};

/// Set in the copy of this program that plays the run.
const MARK: &str = "UIPROOF_TEST_INNER_RUN";

/// The command lines of the processes that inherited a mark.
fn marked(mark: &str) -> Vec<String> {
    let read = |entry: &std::fs::DirEntry, file| {
        Some(String::from_utf8_lossy(&std::fs::read(entry.path().join(file)).ok()?).into_owned())
    };
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let inherited =
        |entry: &std::fs::DirEntry| read(entry, "environ").is_some_and(|all| all.split('\0').any(|pair| pair == mark));
    processes.filter(inherited).filter_map(|entry| read(&entry, "cmdline")).collect()
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn nothing_is_left_after_a_panic_or_a_kill() {
    if std::env::var_os(MARK).is_some() {
        let _app = launched(&gtk(3, "traps"), Duration::ZERO).unwrap();
        println!("\nlaunched");
        std::io::stdin().lines().next();
        panic!("as planned");
    }
    for killed in [false, true] {
        let folder = Scratch::new().unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([
            "--ignored",
            "--nocapture",
            "--exact",
            "desktop::cleanup::nothing_is_left_after_a_panic_or_a_kill",
        ]);
        command
            .env(MARK, folder.path())
            .env("TMPDIR", folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut run = command.spawn().unwrap();
        let mut lines = BufReader::new(run.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "launched"));
        let mark = format!("{MARK}={}", folder.path().display());
        let started = marked(&mark).concat();
        for program in ["Xvfb", "dbus-daemon", "openbox", "at-spi-bus-launcher", "at-spi2-registryd", "gtk.py"] {
            assert!(started.contains(program), "{program} is not among {started:?}");
        }

        if killed { run.kill() } else { writeln!(run.stdin.as_ref().unwrap()) }.unwrap();
        assert!(!run.wait().unwrap().success());
        let deadline = timeout();
        let files =
            || std::fs::read_dir(folder.path()).unwrap().flatten().map(|entry| entry.path()).collect::<Vec<_>>();
        while !(marked(&mark).is_empty() && files().is_empty()) {
            assert!(!deadline.passed(), "left behind: {:?} {:?}", marked(&mark), files());
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
