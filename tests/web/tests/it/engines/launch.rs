//! Choosing and starting our own browsers. That depends on the environment, so each test runs in a second process.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use serde_json::json;
use uiproof_core::{Code, Domains, Launch, Lease, Operation, Theme};
use uiproof_support::find_program;
use uiproof_web::{App, Device};

use super::kit::{Browser, await_that, is_inner, patiently, refusal, run_again_with, served};

/// What Chromium does where AppArmor denies it a user namespace.
const NO_SANDBOX: &str =
    "echo '[7:7:0101/000000.000000:FATAL:zygote_host_impl_linux.cc(128)] No usable sandbox! If you' >&2
    for frame in 1 2 3 4 5; do echo \"#$frame 0x55d0\" >&2; done; exit 134";

/// Writes shell scripts into `folder`, and gives the variables under which they are the only browsers.
fn install(folder: &Path, browsers: &[(&str, &str)]) -> [(&'static str, String); 2] {
    for (name, script) in browsers {
        let path = std::env::var("PATH").unwrap();
        std::fs::write(folder.join(name), format!("#!/bin/sh\nPATH='{path}'\n{script}\n")).unwrap();
        std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    // Temporary folders are removed with these.
    for tool in ["rm", "sleep"] {
        std::os::unix::fs::symlink(find_program(&[tool]).unwrap(), folder.join(tool)).unwrap();
    }
    [("PATH", folder.display().to_string()), ("UIPROOF_BROWSER", String::new())]
}

#[test]
fn the_next_browser_is_tried_when_one_does_not_start() {
    if is_inner() {
        return Browser::open("chromium", "/kitchen.html").run("ensure title Kitchen");
    }
    let (folder, real) =
        (tempfile::tempdir().unwrap(), find_program(&["chromium-headless-shell", "chromium"]).unwrap());
    let working = format!("exec '{}' \"$@\"", real.display());
    run_again_with(&install(folder.path(), &[("chromium", NO_SANDBOX), ("google-chrome", &working)]));
}

#[test]
fn when_no_browser_starts_each_cause_is_named() {
    if is_inner() {
        let error = refusal("chromium", &App::default(), &served(), patiently());
        assert_eq!(error.code, Code::DeviceUnavailable);
        for cause in ["chromium did not start (exit status: 134) No usable sandbox!", "(exit status: 127) no libnss3"] {
            assert!(error.message.contains(cause), "{error:?}");
        }
        return assert!(error.hint.contains("install Google Chrome"), "{error:?}");
    }
    let folder = tempfile::tempdir().unwrap();
    let browsers = [("chromium", NO_SANDBOX), ("microsoft-edge", "echo no libnss3 >&2; exit 127")];
    run_again_with(&install(folder.path(), &browsers));
}

#[test]
#[ignore = "needs a whole Chromium and Firefox; scripts/test runs it"]
fn a_long_temporary_path_is_no_obstacle() {
    if is_inner() {
        for device in ["chromium", "firefox"] {
            Browser::open(device, "/kitchen.html").run("ensure title Kitchen");
        }
        return;
    }
    let folder = tempfile::Builder::new().prefix(&"long".repeat(25)).tempdir().unwrap();
    run_again_with(&[("TMPDIR", folder.path().display().to_string()), ("UIPROOF_BROWSER", "chromium".into())]);
}

/// Opens plain sessions until one has a page that is older than the request for it. Another such page then waits.
fn open_until_one_was_ready() {
    await_that("a session was opened ahead of time", || {
        let device = Device::lease(None, patiently()).unwrap();
        let asked = UNIX_EPOCH.elapsed().unwrap().as_secs_f64() * 1000.0;
        let mut page = device.open(&App::default(), &served(), patiently()).unwrap();
        let script = "new Promise(done => setTimeout(done, 300, performance.timeOrigin))";
        let (_, created) = page.operate(&Operation::Evaluate(script.into()), patiently()).unwrap();
        created.as_f64().unwrap() < asked - 50.0
    });
}

#[test]
fn a_session_is_opened_ahead_only_for_equal_conditions_and_ends_with_the_run() {
    if !is_inner() {
        let folder = tempfile::Builder::new().prefix("ahead").tempdir_in("/tmp").unwrap();
        run_again_with(&[("TMPDIR", folder.path().display().to_string())]);
        return await_that("the browser and its profile had gone", || {
            let processes = Command::new("ps").args(["-eww", "-o", "args"]).output().unwrap().stdout;
            !String::from_utf8_lossy(&processes).contains(folder.path().to_str().unwrap())
                && folder.path().read_dir().unwrap().next().is_none()
        });
    }
    open_until_one_was_ready();
    let open = |device, app, launch| Browser::open_with(device, app, &launch, Some("/kitchen.html")).unwrap();
    let (plain, own_ids) = (App::default(), App { test_id_attribute: "data-size".into(), ..App::default() });
    let domains = Some(Domains { allowed: vec!["127.0.0.1".into()], navigation_only: false });
    for (device, launch, script) in [
        ("phone", served(), "navigator.maxTouchPoints > 0"),
        ("chromium", Launch { viewport: Some((700, 500)), ..served() }, "innerWidth == 700"),
        (
            "chromium",
            Launch { theme: Some(Theme::Dark), ..served() },
            "matchMedia('(prefers-color-scheme: dark)').matches",
        ),
        ("chromium", Launch { locale: Some("de-DE".into()), ..served() }, "navigator.language == 'de-DE'"),
        ("chromium", Launch { time_zone: Some("Asia/Tokyo".into()), ..served() }, "new Date(0).getHours() == 9"),
    ] {
        assert_eq!(open(device, &plain, launch).evaluate(script), true, "{script}");
    }
    open("chromium", &own_ids, served()).run("ensure visible id=large");
    let lines = ["eval \"fetch(otherOrigin, { mode: 'no-cors' }).catch(() => {})\"", "ensure title Kitchen"];
    assert_eq!(
        open("chromium", &plain, Launch { domains, ..served() }).play(lines).error.unwrap().code,
        Code::PolicyDenied
    );
    for _ in 0..3 {
        let mut page = open("chromium", &plain, served());
        assert_eq!(page.evaluate("[innerWidth, document.cookie, localStorage.length]"), json!([1280, "", 0]));
        page.run("click 'label=Remember'");
    }
}

#[test]
#[ignore = "needs Firefox; scripts/test runs it"]
fn firefox_starts_without_a_home_folder() {
    if is_inner() {
        return Browser::open("firefox", "/kitchen.html").run("ensure title Kitchen");
    }
    run_again_with(&[("HOME", "/dev/null/home".into())]);
}

/// The ids of the processes below this one in which Firefox runs pages.
fn own_firefox_tabs() -> Vec<String> {
    let listed =
        String::from_utf8(Command::new("ps").args(["-eww", "-o", "pid=,ppid=,args="]).output().unwrap().stdout);
    let listed = listed.unwrap();
    let rows: Vec<Vec<&str>> = listed.lines().map(|line| line.split_whitespace().collect()).collect();
    let (mut ours, mut tabs) = (vec![std::process::id().to_string()], Vec::new());
    while let Some(parent) = ours.pop() {
        for child in rows.iter().filter(|row| row[1] == parent) {
            ours.push(child[0].to_owned());
            tabs.extend((child.contains(&"-contentproc") && child.last() == Some(&"tab")).then(|| child[0].to_owned()));
        }
    }
    tabs
}

#[test]
#[ignore = "needs Firefox; scripts/test runs it"]
fn a_killed_firefox_tab_is_a_crash() {
    if !is_inner() {
        return run_again_with(&[]);
    }
    let mut page = Browser::open("firefox", "/kitchen.html");
    page.run("ensure title Kitchen");
    assert!(Command::new("kill").arg("-KILL").args(own_firefox_tabs()).status().unwrap().success());
    let error = page.refuse("ensure title Gone --within 20s");
    assert_eq!(error.code, Code::AppCrashed, "{error}");
}
