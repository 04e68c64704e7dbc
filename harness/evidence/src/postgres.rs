//! Copies journals into the table `agent_ui_events`. The journals stay the record, so an outage loses nothing.

mod connection;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio_postgres::Client;
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Error, Result};

use self::connection::Cause;
use crate::config::DATABASE_URL;
use crate::format::{JOURNAL, Since};
use crate::reader::Journal;
use crate::redaction::Secrets;
use crate::{store, text_files};

/// How long the server has for the connection, and then for each run.
const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_EXCERPT: usize = 4000;
/// The `step_index` of the row that holds a run's verdict.
const VERDICT_ROW: i32 = -1;

/// The lock keeps shards that start together from creating the table twice.
///
/// Hosts such as Supabase grant every new table to a role whose key is public. Row-level security with no policy
/// leaves the rows to the table's owner alone.
const CREATE: &str = "BEGIN; SELECT pg_advisory_xact_lock(hashtext('agent_ui_events'));
    DO $$ BEGIN IF to_regclass('agent_ui_events') IS NULL THEN
    CREATE TABLE agent_ui_events (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        run_id uuid NOT NULL,
        step_index integer NOT NULL,
        surface text NOT NULL,
        action text NOT NULL,
        status text NOT NULL,
        artifact_path text,
        log_excerpt text,
        created_at timestamptz NOT NULL DEFAULT now(),
        UNIQUE (run_id, step_index));
    ALTER TABLE agent_ui_events ENABLE ROW LEVEL SECURITY;
    END IF; END $$;
    COMMIT";

/// Needs no right but INSERT and SELECT, so that rows can be made unchangeable.
const INSERT: &str = "INSERT INTO agent_ui_events
    (run_id, surface, step_index, action, status, artifact_path, log_excerpt, created_at)
    SELECT $1::text::uuid, $2::text, step_index, action, status, artifact_path, log_excerpt, created_at::timestamptz
    FROM unnest($3::int[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[])
        AS given (step_index, action, status, artifact_path, log_excerpt, created_at)
    ON CONFLICT (run_id, step_index) DO NOTHING";

/// The database's URL, from the environment.
pub fn url() -> Result<String> {
    std::env::var(DATABASE_URL).ok().filter(|url| !url.trim().is_empty()).ok_or_else(|| {
        Error::new(Code::SecretMissing, format!("{DATABASE_URL} is not set"))
            .hint("set it to postgres://USER:PASSWORD@HOST/DATABASE")
    })
}

/// Adds the rows that the table lacks, and says how many they were. A run's rows arrive together or not at all.
pub fn push(url: &str, runs: &[Journal]) -> Result<u64> {
    let server = connection::Server::parse(url)?;
    let mut secrets = Secrets::default();
    secrets.add(&server.password());
    let work = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let added = runtime.block_on(async {
            let client = with_timeout(async {
                let client = server.connect().await?;
                let exists = client.query_one("SELECT to_regclass('agent_ui_events') IS NOT NULL", &[]).await?;
                if !exists.try_get::<_, bool>(0)? {
                    client.batch_execute(CREATE).await?;
                }
                Ok(client)
            })
            .await?;
            let mut added = 0;
            for run in runs {
                added += with_timeout(insert(&client, run)).await?;
                if run.has_ended || store::is_abandoned(&run.folder) {
                    store::mark_pushed(&run.folder);
                }
            }
            Ok(added)
        });
        // A name look-up that hangs must not hold up the caller.
        runtime.shutdown_background();
        added
    };
    // The caller may be inside a runtime of its own, where blocking would panic.
    let added = std::thread::scope(|scope| scope.spawn(work).join());
    added.unwrap_or_else(|_| Err("the database client panicked".into())).map_err(|cause: Cause| {
        let causes = std::iter::successors(Some(&*cause as &dyn std::error::Error), |cause| cause.source());
        let causes = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        Error::new(Code::ConnectionLost, format!("the database was not updated: {}", secrets.clean(&causes)))
            .hint(format!("nothing is lost: check {DATABASE_URL} and the server, then run `uiproof journal push`"))
    })
}

/// Pushes a run that has just ended, if a database is named. After one failure, this process stops trying.
pub(crate) fn push_ended(folder: &Path) -> Result<()> {
    static IS_DOWN: AtomicBool = AtomicBool::new(false);
    if IS_DOWN.load(Ordering::Relaxed) || !folder.join(store::UNPUSHED).exists() {
        return Ok(());
    }
    let pushed = push(&url()?, &[Journal::read(&folder.join(JOURNAL))?]);
    pushed.map(drop).inspect_err(|_| IS_DOWN.store(true, Ordering::Relaxed))
}

async fn with_timeout<T>(work: impl Future<Output = Result<T, Cause>>) -> Result<T, Cause> {
    tokio::time::timeout(TIMEOUT, work).await.map_err(|_| format!("no answer in {}s", TIMEOUT.as_secs()))?
}

async fn insert(client: &Client, run: &Journal) -> Result<u64, Cause> {
    let folder = run.folder.ancestors().find(|folder| folder.ends_with("runs")).and_then(Path::parent);
    let folder = folder.and_then(|evidence| run.folder.strip_prefix(evidence).ok()).unwrap_or(&run.folder);
    let mut indexes: Vec<i32> = Vec::new();
    let mut columns: [Vec<String>; 5] = Default::default();
    let mut add = |index, action: &str, status: &str, file: Option<&String>, excerpt: String, at: &str| {
        let file = file.and_then(|file| file.split('#').next()).unwrap_or(JOURNAL);
        let path = format!("{}/{file}", folder.display()).replace('\\', "/");
        let row = [printable(action), printable(status), printable(&path), excerpt, at.to_owned()];
        indexes.push(index);
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    };
    for step in &run.steps {
        let file = step.shot_after.as_ref().map(|shot| &shot.path).or(step.after.as_ref());
        let excerpt = excerpt(step.error.as_ref(), &step.since);
        add(i32::try_from(step.index)?, &step.command, &step.status, file, excerpt, &step.at);
    }
    // A run with no end may still be going, so it gets no verdict yet.
    if run.has_ended {
        let (end, action) = (&run.end, format!("verdict {}", run.header.name));
        let file = end.screenshot.as_ref().map(|shot| &shot.path);
        add(VERDICT_ROW, &action, &end.verdict.to_string(), file, excerpt(end.error.as_ref(), &end.since), &end.at);
    }
    let ([actions, statuses, paths, excerpts, times], surface) = (&columns, run.header.device.platform.as_str());
    Ok(client.execute(INSERT, &[&run.header.id, &surface, &indexes, actions, statuses, paths, excerpts, times]).await?)
}

fn excerpt(error: Option<&Error>, since: &Since) -> String {
    let lines = error.map(|error| format!("{}: {error}", error.code)).into_iter();
    let lines = lines.chain(since.logs.iter().map(text_files::log_line)).map(|line| printable(&line));
    shorten(&lines.collect::<Vec<_>>().join("\n"), MAX_EXCERPT)
}
