//! Journals in a real Postgres server, which each test starts in a folder of its own.
#![cfg(target_os = "linux")]

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use uiproof_support::Process;
use uiproof_test_support::{Project, wait_until};

use crate::kit::{CliProject, journal_of, said};

const URL: &str = "UIPROOF_POSTGRES_URL";
const PASSWORD: &str = "db-zq-password";
/// Postgres refuses to run as root.
const NOBODY: u32 = 65534;

/// The user `team` may connect without TLS, and `hosted` only with it.
const SET_UP: &str = r#"
set -e
"$0/initdb" --no-sync --auth=trust --username=admin --encoding=UTF8 --no-locale data
key='-nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'
openssl req -x509 $key -subj /CN=authority -keyout authority.key -out authority.crt
openssl req -x509 $key -subj /CN=stranger -keyout stranger.key -out stranger.crt
openssl req -x509 $key -subj /CN=localhost -CA authority.crt -CAkey authority.key -keyout data/server.key \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out data/server.crt
printf '%s\n' 'local all admin trust' 'host all team 127.0.0.1/32 scram-sha-256' \
    'hostssl all hosted 127.0.0.1/32 scram-sha-256' >data/pg_hba.conf
"#;

struct Database {
    server: Process,
    port: u16,
    folder: tempfile::TempDir,
}

fn programs() -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").expect("scripts/setup.d/evidence.sh installs Postgres");
    versions.map(|version| version.unwrap().path().join("bin")).filter(|bin| bin.join("initdb").exists()).max().unwrap()
}

impl Database {
    fn start() -> Database {
        let folder = tempfile::tempdir().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let as_owner = |program: PathBuf| {
            let mut command = Command::new(program);
            if is_root {
                std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
                command.uid(NOBODY).gid(NOBODY);
            }
            command.current_dir(&folder);
            command
        };
        let made = as_owner("sh".into()).args(["-c", SET_UP]).arg(programs()).output().unwrap();
        assert!(made.status.success(), "{}", said(&made));
        let (server, port) = loop {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let mut postgres = as_owner(programs().join("postgres"));
            postgres.args(["-D", "data", "-F", "-l", "-h", "127.0.0.1", "-p", &port.to_string(), "-k"]);
            postgres.arg(folder.path());
            let server = Process::spawn_collecting(postgres).unwrap();
            let says = |words| server.lines().tail(50).contains(words);
            wait_until("Postgres is ready", || says("ready to accept") || says("FATAL"));
            if !says("FATAL") {
                break (server, port);
            }
            // Another program may take the port first.
            assert!(says("could not bind"), "{}", server.lines().tail(50));
        };
        let database = Database { server, port, folder };
        let user = |name| format!("CREATE USER {name} PASSWORD '{PASSWORD}'; GRANT CREATE ON SCHEMA public TO {name};");
        database.ask(&(user("team") + &user("hosted")));
        database
    }

    fn url(&self, user: &str) -> String {
        format!("postgres://{user}:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    fn ask(&self, sql: &str) -> String {
        let mut psql = Command::new(programs().join("psql"));
        psql.args(["-XAt", "-U", "admin", "-d", "postgres", "-p", &self.port.to_string(), "-c", sql, "-h"]);
        let output = psql.arg(self.folder.path()).output().unwrap();
        assert!(output.status.success(), "{}", said(&output));
        said(&output).trim().to_owned()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.server.stop(Duration::from_secs(10));
    }
}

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
        "id run_id step_index surface action status artifact_path log_excerpt created_at"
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
