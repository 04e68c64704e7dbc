//! Attaching to a Chromium with a debugging port, and starting one as an Electron app is started.

use std::process::Command;

use uiproof_core::{Code, Launch};
use uiproof_support::{Process, Scratch};
use uiproof_web::App;

use super::kit::{Browser, CHROMIUM_FLAGS, await_line, is_inner, patiently, refusal, root_flag, run_again_with};

const ATTACH: &str = "UIPROOF_ATTACH";

fn shell(words: &[&str]) -> App {
    App { electron: Some(words.iter().map(ToString::to_string).collect()), ..App::default() }
}

fn kitchen() -> String {
    format!("{}/kitchen.html", uiproof_tests_web::server())
}

/// Drives the page that the browser shows by itself.
fn use_the_kitchen(device: &str, app: &App) -> Browser {
    let mut page = Browser::open_with(device, app, &Launch::default(), None).unwrap();
    page.run(
        "ensure title Kitchen
        fill 'label=Keys' Lisbon
        click 'label=Load'
        ensure response /api/200
        click 'label=Throw'
        ensure page-error
        click 'label=\"Pop up\"'
        switch-window plain-div
        click 'text=Pay'
        ensure visible 'text=\"Payment received\"'
        close-window
        ensure value 'label=Keys' Lisbon",
    );
    assert_eq!(page.refuse("ensure title Cellar --within 100ms").code, Code::CheckFailed);
    page
}

#[test]
#[ignore = "needs a whole Chromium; scripts/test runs it"]
fn a_running_browser_is_driven_and_left_running() {
    if is_inner() {
        // The second session finds what the first left, and no trace of its scripts.
        use_the_kitchen("attached", &App::default())
            .evaluate("localStorage.visits = Number(localStorage.visits ?? 0) + 1");
        let visits = use_the_kitchen("attached", &App::default()).evaluate("localStorage.visits");
        // A page that nothing stirs must greet the next session too.
        for _ in 0..3 {
            Browser::open_with("attached", &App::default(), &Launch::default(), None)
                .unwrap()
                .run("ensure title Kitchen");
        }
        return assert_eq!(visits, std::env::var("VISITS").unwrap());
    }
    let (mut command, profile) = (Command::new("chromium"), Scratch::new().unwrap());
    command.args(CHROMIUM_FLAGS).args(root_flag()).arg("--remote-debugging-port=0").env("TMPDIR", profile.path());
    command.arg(format!("--user-data-dir={}", profile.path().display())).arg(kitchen());
    let mut browser = Process::spawn_collecting(command).unwrap();
    let socket = await_line(&mut browser, "DevTools listening on ");
    let port = socket.split([':', '/']).nth(4).unwrap().to_owned();
    for (visits, address) in [("1", port), ("2", socket)] {
        run_again_with(&[(ATTACH, address), ("VISITS", visits.into())]);
    }
    assert!(browser.try_wait().is_none());
}

#[test]
fn what_is_no_debugging_port_is_refused() {
    if is_inner() {
        let error = refusal("attached", &App::default(), &Launch::default(), patiently());
        return assert!(
            error.code == Code::DeviceUnavailable && error.hint.contains("--remote-debugging-port"),
            "{error:?}"
        );
    }
    for address in ["", uiproof_tests_web::server()] {
        run_again_with(&[(ATTACH, address.into())]);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs a whole Chromium; scripts/test runs it"]
fn a_shell_that_is_slow_to_start_is_waited_for_and_ended() {
    let folder = tempfile::tempdir().unwrap();
    let slowly = format!("echo $$ > '{}/pid'; sleep 2; exec chromium \"$@\"", folder.path().display());
    let page = kitchen();
    let app = shell(&[&["sh", "-c", &slowly, "shell", &page], &CHROMIUM_FLAGS[..]].concat());
    let session = use_the_kitchen("chromium", &app);
    let pid = std::fs::read_to_string(folder.path().join("pid")).unwrap();
    let is_running = || Command::new("ps").args(["-p", pid.trim()]).output().unwrap().status.success();
    assert!(is_running());
    drop(session);
    assert!(!is_running());
}

#[test]
#[ignore = "needs a whole Chromium; scripts/test runs it"]
fn an_agent_is_kept_at_home() {
    super::features::an_agent_cannot_leave(
        "chromium",
        &shell(&[&["chromium", "about:blank"], &CHROMIUM_FLAGS[..]].concat()),
    );
}

#[cfg(unix)]
#[test]
fn an_app_that_cannot_start_says_why() {
    let tauri = App { tauri: Some(vec!["target/no-such-app".into()]), ..App::default() };
    for (device, app, code, words) in [
        ("chromium", shell(&["sh", "-c", "echo no main.js; exit 3"]), Code::AppUnavailable, "3) no main.js"),
        ("chromium", shell(&["no-such-app"]), Code::AppUnavailable, "is not a program"),
        ("chromium", shell(&[]), Code::InvalidConfig, "names no program"),
        ("firefox", shell(&["sh"]), Code::DeviceUnavailable, "cannot run on firefox"),
        ("chromium", App { electron: Some(vec![]), ..tauri }, Code::InvalidConfig, "both"),
    ] {
        let error = refusal(device, &app, &Launch::default(), patiently());
        assert!(error.code == code && error.message.contains(words), "{error:?}");
    }
}
