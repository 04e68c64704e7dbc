//! The suite's own command, on the web.

use std::process::Command;

use uiproof_core::{Code, Error};

#[test]
fn the_web_adapter_conforms() {
    let evidence = concat!(env!("CARGO_TARGET_TMPDIR"), "/conformance");
    let output =
        Command::new(env!("CARGO_BIN_EXE_conformance")).arg("web").env("UIPROOF_EVIDENCE", evidence).output().unwrap();
    let (printed, complaints) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && printed.contains("cases conform"), "{printed}{complaints}");
}

#[test]
fn a_device_that_does_not_open_conforms_to_no_case() {
    let report = uiproof_tests_native::run(&mut || Err(Error::new(Code::TargetMissing, "no screen")));
    assert!(!report.conforms() && report.to_string().contains("\n0 of "), "{report}");
    assert!(!uiproof_tests_native::run_where(&mut || unreachable!(), |_| false).conforms());
}
