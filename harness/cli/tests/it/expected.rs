//! `report --check` and `--expect`. The list of a real nextest is used by scripts/test.d/engines.sh.

use serde_json::json;
use uiproof_test_support::{Project, Ran};

use crate::kit::CliProject;

/// nextest's list of these tests, each with the reason for which it is not selected.
fn list(tests: &[(&str, Option<&str>)]) -> String {
    let test = |(name, reason): &(&str, Option<&str>)| {
        let status = if reason.is_some() { "mismatch" } else { "matches" };
        (name.to_string(), json!({ "filter-match": { "status": status, "reason": reason } }))
    };
    let tests: serde_json::Map<_, _> = tests.iter().map(test).collect();
    json!({ "rust-suites": { "desk::scripts": { "binary-name": "scripts", "testcases": tests } } }).to_string()
}

#[test]
fn a_missing_partition_is_not_green() {
    let project = Project::web();
    project.run("git", &["init", "--quiet"]).ended(0);
    project
        .run("git", &["-c", "user.name=t", "-c", "user.email=t@example.test", "commit", "--allow-empty", "-qm", "t"])
        .ended(0);
    let commit = project.run("git", &["rev-parse", "HEAD"]).out;
    for (part, check) in [("one", "role=heading"), ("two", "role=button"), ("red", "text=Welcome --within 0s")] {
        project.write(&format!("{part}.ad"), format!("open\nensure visible {check}\n"));
        project.command(&format!("test {part}.ad")).env("UIPROOF_EVIDENCE", project.path(part)).output().unwrap();
    }
    let report = |line: &str| Ran::of(project.command(&format!("report {line} --out out")));
    report("one red").is(0, &["1 passed, 1 failed"]);
    report("one red --check").ended(1);
    report("one --check").ended(0);

    let tests = list(&[("one.ad", None), ("two.ad", Some("partition")), ("slow.ad", Some("ignored"))]);
    let utf16: Vec<u8> = format!("\u{feff}{tests}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [tests.clone().into_bytes(), format!("\u{feff}{tests}\r\n").into_bytes(), utf16] {
        project.write("tests.json", saved);
        report("one two --expect tests.json").is(0, &["2 passed, 0 failed, 0 inconclusive"]);
        report("one --expect tests.json").is(3, &["NOT RUN scripts two.ad", "1 passed, 0 failed, 1 inconclusive"]);
    }
    assert!(project.read("out/junit.xml").contains("this test was expected, and left no journal"));
    report("one red --expect tests.json").ended(1);
    report(&format!("one two --expect tests.json --commit {}", &commit[..8])).ended(0);
    report("one two --expect tests.json --commit 0123abc").is(2, &["no run at the commit"]);
    report("--expect tests.json").is(2, &["an older run"]);

    for (saved, words) in
        [(list(&[]), "selects no test"), (String::new(), "EOF"), ("desk one.ad\n".into(), "--message-format json")]
    {
        project.write("tests.json", saved);
        report("one two --expect tests.json").is(2, &[words]);
    }
}
