//! A run's files in a real MinIO, and reports from the database and the bucket alone.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use serde_json::Value;
use uiproof_evidence::Journal;
use uiproof_test_support::{Project, Ran, secs};

use crate::kit::{CliProject, journal_of};
use crate::servers::{Bucket, Database, SECRET_KEY};

const RED: &str = "batch open 'click role=button' 'ensure visible text=Welcome --within 0s' --session red";

/// Runs a session that fails, and gives its journal.
fn fail(project: &Project) -> Journal {
    project.refused(RED, "CHECK_FAILED", 1);
    pushed(&project.reply("close --session red").1)
}

/// The journal of a run that has pushed itself without trouble.
fn pushed(reply: &Value) -> Journal {
    assert!(!reply.to_string().contains("nothing is lost"), "{reply}");
    Journal::read(&journal_of(reply)).unwrap()
}

fn run(project: &Project, line: &str, variables: &[(&str, &str)]) -> Ran {
    let mut command = project.command(line);
    command.envs(variables.iter().copied());
    let ran = Ran::of(command);
    assert!(!ran.text().contains(SECRET_KEY) && !ran.text().contains("X-Amz-Signature"), "{}", ran.text());
    ran
}

fn read(file: impl AsRef<Path>) -> Vec<u8> {
    std::fs::read(file).unwrap()
}

#[test]
#[ignore = "needs Postgres, MinIO and ffmpeg; scripts/test runs it"]
fn a_machine_without_evidence_reports_on_all_the_others() {
    let (database, bucket) = (Database::start(), Bucket::start());
    let [first, second, reader] =
        [Project::web(), Project::web(), Project::new("")].map(|it| bucket.joined_by(it, &database));
    first.configure("[evidence]\nlevel = 'audit'");
    let failed = fail(&first);
    let passed = pushed(&second.pass());

    // Each run has pushed itself: every file is an object, every row names one, and none can be read without a key.
    assert!(
        ["screenshot.png", "trees.jsonl", "video.mp4"].iter().all(|it| failed.artifacts().any(|file| file.path == *it))
    );
    for file in failed.artifacts() {
        assert_eq!(bucket.ask("GET", &format!("/{}", file.sha256), ""), (200, read(failed.folder.join(&file.path))));
    }
    let rows = database.ask(&format!(
        "SELECT artifact_path, artifact_object FROM agent_ui_events WHERE run_id = '{}'",
        failed.header.id
    ));
    for (path, object) in rows.lines().map(|row| row.split_once('|').unwrap()) {
        assert_eq!(bucket.ask("GET", &format!("/{object}"), "").1, read(first.path("evidence").join(path)));
        assert_eq!(
            uiproof_support::http::get(&format!("{}/evidence/{object}", bucket.endpoint()), secs(60)).unwrap().0,
            403
        );
    }
    let objects = bucket.objects();
    run(&first, "journal push", &[]).is(0, &["new rows: 0, new objects: 0"]);
    assert_eq!(bucket.objects(), objects);

    // The failed run's own report needs no file beside it.
    let page = database.ask("SELECT run ->> 'report' FROM agent_ui_events WHERE step_index = -1 AND status = 'fail'");
    second.write("site/report.html", bucket.ask("GET", &format!("/{page}"), "").1);
    second.ok("open /report.html --session look");
    second.ok(&format!("ensure visible 'role=heading label=\"{}\"' --session look", failed.header.name));
    let drawn = second.ok(
        "eval 'Promise.all([...document.images].map(it => it.decode().then(() => it.naturalWidth)))' --session look",
    );
    assert!(drawn["data"].to_string().contains("1280"), "{drawn}");

    let screenshot = read(failed.folder.join("screenshot.png"));
    drop(first);
    run(&reader, "report --database --check --out out", &[]).is(1, &["1 passed, 1 failed, 0 inconclusive"]);
    let report: Value = serde_json::from_str(&reader.read("out/report.json")).unwrap();
    assert_eq!(report["runs"][0]["head"], failed.head);
    let folder = format!("out/{}", report["runs"][0]["folder"].as_str().unwrap());
    assert_eq!(read(reader.path(&folder).join("screenshot.png")), screenshot);
    assert!(reader.read("out/junit.xml").contains(&format!("evidence  {folder}<")));
    assert!(reader.text("history --database").contains("runs 2, passed 50%"));
    run(&reader, "report --database --commit 0123abc", &[]).is(2, &["no run at the commit 0123abc"]);

    // A pass whose evidence was changed in the bucket is no pass.
    let trees = passed.artifacts().find(|file| file.path == "trees.jsonl").unwrap();
    let journal = database.ask("SELECT artifact_object FROM agent_ui_events WHERE status = 'pass'");
    for object in [&trees.sha256, &journal] {
        assert_eq!(bucket.ask("PUT", &format!("/{object}"), "other").0, 200);
        run(&reader, "report --database --out out", &[]).is(0, &["0 passed, 1 failed, 1 inconclusive"]);
    }
    assert!(reader.read("out/junit.xml").contains("the database says pass, but the bucket does not have"));
}

#[test]
#[ignore = "needs Postgres and MinIO; scripts/test runs it"]
fn a_bucket_that_is_down_wrong_or_public_loses_nothing() {
    let (database, bucket) = (Database::start(), Bucket::start());
    let broken = TcpListener::bind("127.0.0.1:0").unwrap();
    let down = format!("http://{}", broken.local_addr().unwrap());
    std::thread::spawn(move || broken.incoming().for_each(drop));
    let mut project = bucket.joined_by(Project::web(), &database).with("UIPROOF_S3_ENDPOINT", down);
    project.configure("[evidence]\nkeep = 1");
    let runs = [(); 3].map(|()| project.pass());
    assert!(runs[0]["data"]["warnings"][0].as_str().unwrap().contains("nothing is lost"), "{}", runs[0]);
    assert!(runs.iter().all(|run| run["data"]["verdict"] == "pass" && journal_of(run).is_file()));
    run(&project, "journal push", &[]).is(3, &["cannot reach the bucket"]);
    assert_eq!(database.ask("SELECT count(*) FROM agent_ui_events WHERE status = 'pass'"), "3", "rows do not wait");

    project.set("UIPROOF_S3_ENDPOINT", bucket.endpoint());
    for (name, value, words) in [
        ("UIPROOF_S3_SECRET_ACCESS_KEY", "wrong", "SignatureDoesNotMatch"),
        ("UIPROOF_S3_BUCKET", "other", "create the bucket"),
        ("UIPROOF_S3_BUCKET", "s3://evidence", "is not the name of a bucket"),
        ("UIPROOF_S3_ENDPOINT", "", "UIPROOF_S3_ENDPOINT is not set"),
        ("UIPROOF_S3_ACCESS_KEY_ID", " ", "UIPROOF_S3_ACCESS_KEY_ID is not set"),
    ] {
        // The variables of AWS's own tools are no fallback.
        let others = [("AWS_ENDPOINT_URL", &*bucket.endpoint()), ("AWS_ACCESS_KEY_ID", "team"), (name, value)];
        run(&project, "journal push", &others).is(3, &[words, "nothing is lost"]);
    }
    let public = r#"{"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::evidence/*"}]}"#;
    assert_eq!(bucket.ask("PUT", "?policy=", public).0, 204);
    run(&project, "journal push", &[]).is(3, &["make the bucket private"]);
    assert_eq!(bucket.objects().len(), 1, "only the probe is there");
    assert_eq!(bucket.ask("DELETE", "?policy=", "").0, 204);
    run(&project, "report --database --check", &[]).is(3, &["0 passed, 0 failed, 1 inconclusive"]);

    // A value as it comes out of a file that Windows saved.
    run(&project, "journal push", &[("UIPROOF_S3_BUCKET", "\u{feff}evidence\r")])
        .is(0, &["runs pushed: 3, new rows: 0"]);
    run(&project, "report --database --check", &[]).is(0, &["1 passed, 0 failed, 0 inconclusive"]);
    project.pass();
    assert!(!journal_of(&runs[0]).exists(), "a run that was uploaded can be pruned");
}

#[test]
#[ignore = "needs Postgres and MinIO; scripts/test runs it"]
fn a_closed_connection_and_a_busy_server_are_tried_again() {
    let (database, bucket) = (Database::start(), Bucket::start());
    let (front, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), bucket.endpoint().replace("http://", ""));
    let endpoint = format!("http://{}", front.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut clients = front.incoming().map(Result::unwrap);
        drop(clients.next());
        let mut refused = clients.next().unwrap();
        BufReader::new(&refused).lines().find(|line| line.as_ref().unwrap().is_empty());
        refused.write_all(b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
        for client in clients {
            let server = TcpStream::connect(&behind).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || {
                    std::io::copy(&mut from, &mut to).ok();
                    to.shutdown(std::net::Shutdown::Both).ok();
                });
            }
        }
    });
    let project = bucket.joined_by(Project::web(), &database).with("UIPROOF_S3_ENDPOINT", endpoint);
    pushed(&project.pass());
    run(&project, "report --database --check", &[]).is(0, &["1 passed, 0 failed, 0 inconclusive"]);
}

#[test]
#[ignore = "needs Postgres and MinIO; scripts/test runs it"]
fn a_run_is_uploaded_once_it_is_over_and_one_that_was_killed_counts() {
    let (database, bucket) = (Database::start(), Bucket::start());
    let project = bucket.joined_by(Project::web(), &database);
    project.ok("batch open 'ensure visible role=heading'");
    run(&project, "journal push", &[]).is(0, &["new objects: 0"]);
    assert_eq!(database.ask("SELECT count(*) FROM agent_ui_events WHERE step_index = -1"), "0");

    let lock = std::fs::File::open(project.path("home/daemon.lock")).unwrap();
    project.run("kill", &["-KILL", &project.daemon().unwrap()["pid"].to_string()]).ended(0);
    lock.lock_shared().unwrap();
    uiproof_test_support::wait_until("its verdict is pushed", || project.text("journal push").contains("new rows: 1,"));
    assert!(project.text("history --database").contains("runs 1, passed 0%"));
    run(&project, "report --database --check --out out", &[]).is(3, &["0 passed, 0 failed, 1 inconclusive"]);
    let report: Value = serde_json::from_str(&project.read("out/report.json")).unwrap();
    assert_eq!(report["runs"][0]["steps"].as_array().unwrap().last().unwrap()["verb"], "ensure", "{report}");
}
