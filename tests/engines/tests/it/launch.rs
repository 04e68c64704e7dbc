//! Choosing and starting our own browsers. That depends on the environment, so each test runs in a second process.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use uiproof_core::Code;
use uiproof_support::find_program;
use uiproof_web::App;

use crate::kit::{Browser, is_inner, patiently, refusal, run_again_with, served};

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
