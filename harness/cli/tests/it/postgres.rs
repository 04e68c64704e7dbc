//! Journals in a real Postgres server, which each test starts in a folder of its own.
#![cfg(target_os = "linux")]

use std::net::TcpListener;

use uiproof_test_support::Project;

use crate::kit::{CliProject, journal_of, said};
use crate::servers::{Database, PASSWORD, URL};

/// The exit code of `journal push`, and what it printed.
fn push(project: &Project, url: &str) -> (i32, String) {
    let output = project.command("journal push").env(URL, url).output().unwrap();
    assert!(!said(&output).contains(PASSWORD), "{}", said(&output));
    (output.status.code().unwrap(), said(&output))
}

#[test]
#[ignore = "needs Postgres; scripts/test runs it"]
fn a_run_arrives_as_it_ends_and_only_once() {
    let (database, mut project) = (Database::start(), Project::web());
    project.set(URL, database.url("team"));
    project.set("PIN", "zq-planted");
    project.write(
        "site/index.html",
        r#"<input oninput="console.log(value, `'); DROP TABLE agent_ui_events; --\0\x1b`)">"#,
    );
    let closed = project.ok("batch open 'fill role=textbox --secret PIN' 'ensure visible role=textbox' close");
    let run = uiproof_evidence::Journal::read(&journal_of(&closed)).unwrap();

    let columns = "SELECT string_agg(column_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns";
    assert_eq!(
        database.ask(&format!("{columns} WHERE table_name = 'agent_ui_events'")),
        "id run_id step_index surface action status artifact_path log_excerpt created_at artifact_object run"
    );
    let rows = "SELECT count(*), min(run_id::text), min(surface) FROM agent_ui_events";
    let expected = format!("{}|{}|web", run.steps.len() + 1, run.header.id);
    assert_eq!(database.ask(rows), expected);
    let verdict = database.ask("SELECT status, artifact_path FROM agent_ui_events WHERE step_index = -1");
    assert!(project.path("evidence").join(verdict.strip_prefix("pass|").unwrap()).is_file(), "{verdict}");
    let all = database.ask("SELECT * FROM agent_ui_events");
    assert!(all.contains(r"[redacted] '); DROP TABLE agent_ui_events; --\u0000\u001b"), "{all}");
    assert!(!all.contains("zq-planted"), "{all}");

    assert_eq!(push(&project, &database.url("team")), (0, "runs pushed: 1, new rows: 0, runs left out: 0\n".into()));
    assert_eq!(database.ask(rows), expected);
}

#[test]
#[ignore = "needs Postgres; scripts/test runs it"]
fn an_outage_loses_nothing_and_an_edited_run_stays_out() {
    let broken = TcpListener::bind("127.0.0.1:0").unwrap();
    let down = format!("postgres://team:{PASSWORD}@{}/postgres", broken.local_addr().unwrap());
    std::thread::spawn(move || broken.incoming().for_each(drop));
    let mut project = Project::web();
    project.configure("[evidence]\nkeep = 1");
    project.set(URL, &down);
    let runs = [(); 3].map(|()| project.pass());
    assert!(runs[0]["data"]["warnings"][0].as_str().unwrap().contains("nothing is lost"), "{}", runs[0]);
    assert!(runs.iter().all(|run| run["data"]["verdict"] == "pass" && journal_of(run).is_file()));
    assert_eq!(push(&project, &down).0, 3);

    let edited = journal_of(&runs[1]);
    std::fs::write(&edited, std::fs::read_to_string(&edited).unwrap().replace("heading", "banner")).unwrap();
    let database = Database::start();
    let (exit, printed) = push(&project, &database.url("team"));
    assert!(exit == 1 && printed.contains("runs pushed: 2") && printed.contains("was edited"), "{printed}");
    assert_eq!(database.ask("SELECT count(*) FROM agent_ui_events WHERE status = 'pass'"), "2");
    project.pass();
    assert!(!journal_of(&runs[0]).exists(), "a run that was pushed can be pruned");
}

#[test]
#[ignore = "needs Postgres; scripts/test runs it"]
fn tls_checks_the_certificate() {
    let (database, project) = (Database::start(), Project::web());
    project.pass();
    let trusting =
        |name: &str| format!("{}?sslrootcert={}/{name}.crt", database.url("hosted"), database.folder.path().display());
    for (url, cause) in [
        (database.url("hosted"), "no encryption"),
        (database.url("hosted") + "?sslmode=require", "certificate"),
        (trusting("stranger"), "certificate"),
        (trusting("authority").replace("@127.0.0.1", "@localhost") + "&hostaddr=127.0.0.1", "not valid for name"),
        (trusting("authority").replace(PASSWORD, "wrong"), "authentication failed"),
        (format!("mysql://hosted:{PASSWORD}@127.0.0.1:{}", database.port), "is not a Postgres URL"),
    ] {
        let (exit, printed) = push(&project, &url);
        assert!(exit == 3 && printed.contains(cause), "{url}: {printed}");
    }
    assert_eq!(push(&project, &trusting("authority")).0, 0);
    assert_eq!(database.ask("SELECT status FROM agent_ui_events WHERE step_index = -1"), "pass");
}

#[test]
#[ignore = "needs Postgres; scripts/test runs it"]
fn a_role_that_is_granted_every_new_table_reaches_no_row() {
    let (database, project) = (Database::start(), Project::web());
    // This is how Supabase sets up the role of a project's public key.
    database.ask("CREATE ROLE anon; ALTER DEFAULT PRIVILEGES FOR ROLE team GRANT ALL ON TABLES TO anon");
    project.pass();
    assert_eq!(push(&project, &database.url("team")).0, 0);
    let as_anon = |sql: &str| database.ask(&format!("SET ROLE anon; {sql}")).lines().last().unwrap().to_owned();
    assert_eq!(as_anon("SELECT count(*) FROM agent_ui_events"), "0");
    assert_eq!(as_anon("UPDATE agent_ui_events SET status = 'fail'"), "UPDATE 0");

    // The manual's statements protect a table of the first release, and let in a writer that does not own it.
    database.ask("ALTER TABLE agent_ui_events DISABLE ROW LEVEL SECURITY");
    assert_ne!(as_anon("SELECT count(*) FROM agent_ui_events"), "0");
    let manual = include_str!("../../../../docs/evidence.md");
    for block in manual.split("```sql").skip(1) {
        database.ask(&block.split("```").next().unwrap().replace("WRITER", "team"));
    }
    database.ask("ALTER TABLE agent_ui_events OWNER TO admin; GRANT SELECT, INSERT ON agent_ui_events TO team");
    project.pass();
    assert_eq!(push(&project, &database.url("team")).0, 0);
    assert_eq!(database.ask("SELECT count(*) FROM agent_ui_events WHERE step_index = -1"), "2");
    assert_eq!(as_anon("SELECT count(*) FROM agent_ui_events"), "0");
}

/// The statement with which uiproof 0.1.0 made the table, and the rows of a run that it pushed.
const FIRST_RELEASE: &str = include_str!("../formats/agent_ui_events-0.1.0.sql");

#[test]
#[ignore = "needs Postgres; scripts/test runs it"]
fn the_table_of_the_first_release_is_migrated_with_its_rows() {
    let (database, mut project) = (Database::start(), Project::web());
    database.ask(&format!("SET ROLE team; {FIRST_RELEASE}"));
    let old_columns = "SELECT id, run_id, step_index, surface, action, status, artifact_path, log_excerpt, created_at";
    let old_rows = || database.ask(&format!("{old_columns} FROM agent_ui_events WHERE id <= 2 ORDER BY id"));
    let (before, new_rows) = (old_rows(), "SELECT count(*) FROM agent_ui_events WHERE id > 2");
    let run = uiproof_evidence::Journal::read(&journal_of(&project.pass())).unwrap();
    project.set(URL, database.url("team"));
    assert!(project.text("history --database").contains("runs 1, passed 0%"), "reading needs no migration");

    // A writer that does not own the table is told what to do, and its run waits.
    database.ask("GRANT SELECT, INSERT ON agent_ui_events TO hosted");
    let writer = format!("{}?sslrootcert={}", database.url("hosted"), database.file("authority.crt"));
    let (exit, printed) = push(&project, &writer);
    assert!(exit == 3 && printed.contains("push once as the table's owner"), "{printed}");
    assert_eq!(database.ask(new_rows), "0");

    // The first release had pushed this run's verdict too. Its row is completed, and not added again.
    let old_insert = "INSERT INTO agent_ui_events (run_id, step_index, surface, action, status) VALUES";
    database.ask(&format!("{old_insert} ('{}', -1, 'web', 'verdict default', 'pass')", run.header.id));
    assert_eq!(push(&project, &database.url("team")).0, 0);
    assert_eq!(old_rows(), before);
    let completed = "SELECT count(*), count(artifact_object), min(run ->> 'name') FROM agent_ui_events WHERE id > 2";
    assert_eq!(database.ask(completed), format!("{0}|{0}|{1}", run.steps.len() + 1, run.header.name));

    // The first release's writer and the role that only adds rows both go on working.
    database
        .ask(&format!("SET ROLE hosted; {old_insert} (gen_random_uuid(), -1, 'web', 'verdict signs_in::web', 'pass')"));
    assert_eq!(Project::web().with(URL, writer).pass()["data"]["warnings"], serde_json::json!([]));
    let history = project.ok("history --database");
    let old = &history["data"]["contracts"][0];
    assert_eq!([&old["runs"], &old["passed"], &old["failed"], &old["flips"]], [2, 1, 1, 0], "{history}");
    assert_eq!(history["data"]["contracts"][1]["passed"], 2, "{history}");
}

#[test]
#[ignore = "needs Postgres and pgbouncer; scripts/test runs it"]
fn a_pooler_in_transaction_mode_loses_no_statement() {
    let (database, mut project) = (Database::start(), Project::web());
    let (_pooler, pooled) = database.pooler();
    (0..3).for_each(|_| drop(project.pass()));

    // The address as Supabase shows it: its certificate is from an authority of its own.
    let (exit, printed) = push(&project, &format!("{pooled}?sslmode=require"));
    assert!(exit == 3 && printed.contains("sslrootcert=FILE"), "{printed}");
    let (exit, printed) = push(&project, &pooled.replace(PASSWORD, "[YOUR-PASSWORD]"));
    assert!(exit == 3 && printed.contains("placeholder"), "{printed}");

    // Shards that start together also race to create the table.
    let url = format!("{pooled}?pgbouncer=true&sslrootcert={}", database.file("authority.crt"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(matches!(push(&project, &url), (0, _)), "{}", push(&project, &url).1));
        }
    });
    assert_eq!(database.ask("SELECT count(*) FROM agent_ui_events WHERE status = 'pass'"), "3");
    project.set(URL, url);
    assert!(project.text("history --database").contains("runs 3, passed 100%"));
}
