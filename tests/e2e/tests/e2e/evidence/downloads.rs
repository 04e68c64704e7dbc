//! Which downloads a run leaves in its evidence.

use uiproof_core::Outcome;

use super::kit::{files, plan, play};
use super::server::{HTML, Server, response};
use crate::in_process::InProcess;

const PAGE: &str = r#"<!doctype html><label>Password <input id=word type=password></label>
    <button onclick="save('list.csv', `Ada,${word.value}`)">List</button>
    <button onclick="save('list.zip', new Uint8Array([80, 75, 3, 4, 255]))">Archive</button>
    <script>
    const save = (download, content) =>
      Object.assign(document.createElement('a'), { download, href: URL.createObjectURL(new Blob([content])) }).click();
    </script>"#;

/// Downloads both files between two lines, and gives the names and contents of those in the evidence.
fn run(first: &str, last: &str) -> (Vec<(String, Vec<u8>)>, Outcome) {
    let app = Server::start(|_| response(200, HTML, PAGE));
    let project = InProcess::new(&format!("[apps.a.web]\nurl = 'http://127.0.0.1:{}'", app.port));
    let mut session = project.open(plan("downloads"));
    for line in [first, "click label=List", "download", "click label=Archive", "download"] {
        play(&mut session, line).unwrap();
    }
    drop(play(&mut session, last));
    let outcome = session.engine.finish();
    let mut kept: Vec<_> = files(outcome.evidence.as_ref().unwrap())
        .into_iter()
        .map(|file| (file.file_name().unwrap().to_string_lossy().into_owned(), std::fs::read(file).unwrap()))
        .filter(|(name, _)| name.starts_with("download-"))
        .collect();
    kept.sort();
    (kept, outcome)
}

const FAILS: &str = "ensure visible text=Done --within 0s";

#[test]
fn only_a_run_that_does_not_pass_keeps_its_downloads() {
    let both =
        [("download-1-list.csv".into(), b"Ada,".into()), ("download-2-list.zip".into(), b"PK\x03\x04\xff".into())];
    assert_eq!(run("focus label=Password", FAILS).0, both);
    assert_eq!(run("focus label=Password", "ensure visible label=List").0, []);
}

#[test]
fn a_secret_is_taken_out_of_text_and_keeps_any_other_file_out() {
    let (kept, outcome) = run("fill label=Password zqx7planted", FAILS);
    assert_eq!(kept, [("download-1-list.csv".into(), b"Ada,[redacted]".into())]);
    assert!(outcome.warnings.iter().any(|warning| warning.contains("\"list.zip\" is not in the evidence")));
}
