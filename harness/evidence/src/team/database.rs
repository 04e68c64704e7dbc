//! The table `agent_ui_events`: creating and migrating it, adding rows, and reading the verdicts back.
//!
//! A pooler in transaction mode may give each transaction another connection to the server. So every statement is
//! unnamed and sent with its values in one message, and no lock or setting outlives its transaction.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use uiproof_core::{Code, Error, Result};

use super::connection::{Cause, Server};
use super::rows::{Parcel, PushedRun};
use crate::config::DATABASE_URL;
use crate::redaction::Secrets;

/// How long the server has for the connection, and then for each run.
const TIMEOUT: Duration = Duration::from_secs(15);
const READ_TIMEOUT: Duration = Duration::from_secs(120);

/// Whether the table has all its columns, and whether this role may change rows.
const INSPECT: &str =
    "SELECT count(*) = 2, coalesce(has_table_privilege(to_regclass('agent_ui_events'), 'UPDATE'), false)
    FROM pg_attribute WHERE attrelid = to_regclass('agent_ui_events') AND attname IN ('artifact_object', 'run')";

/// Creates the table as the first release had it, and adds the later columns. That rewrites no row.
/// The advisory lock keeps shards that start together from doing so twice.
///
/// Hosts such as Supabase grant every new table to a role whose key is public. Row-level security with no policy
/// leaves the rows to the table's owner alone.
const MIGRATE: &str =
    "BEGIN; SET LOCAL lock_timeout = '10s'; SELECT pg_advisory_xact_lock(hashtext('agent_ui_events'));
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
    ALTER TABLE agent_ui_events ADD COLUMN IF NOT EXISTS artifact_object text, ADD COLUMN IF NOT EXISTS run jsonb;
    COMMIT";

/// Needs no right but INSERT and SELECT, so that rows can be made unchangeable.
const INSERT: &str = "INSERT INTO agent_ui_events
    (run_id, surface, step_index, action, status, artifact_path, artifact_object, log_excerpt, created_at, run)
    SELECT $1::uuid, $3, step_index, action, status, artifact_path, artifact_object, log_excerpt, created_at, run
    FROM jsonb_to_recordset($2::jsonb) AS given (step_index int, action text, status text, artifact_path text,
        artifact_object text, log_excerpt text, created_at timestamptz, run jsonb)
    ON CONFLICT (run_id, step_index) DO NOTHING";

/// Fills in the objects of rows that were added without them: before the migration, or while their run was going.
const COMPLETE: &str = "UPDATE agent_ui_events AS old SET artifact_object = given.artifact_object, run = given.run
    FROM jsonb_to_recordset($2::jsonb) AS given (step_index int, artifact_object text, run jsonb)
    WHERE old.run_id = $1::uuid AND old.step_index = given.step_index
        AND old.artifact_object IS NULL AND given.artifact_object IS NOT NULL";

/// `to_jsonb` also reads a table that has no column `run` yet. A row without one gets what the other columns tell.
const VERDICTS: &str = r#"SELECT jsonb_build_object('id', run_id, 'platform', surface, 'verdict', status, 'summary',
    coalesce(nullif(to_jsonb(verdict) -> 'run', 'null'), (
        SELECT jsonb_build_object('name', substr(verdict.action, length('verdict ') + 1),
            'started_at', to_char(min(created_at) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
            'millis', (extract(epoch FROM max(created_at) - min(created_at)) * 1000)::bigint)
        FROM agent_ui_events WHERE run_id = verdict.run_id)))::text
    FROM agent_ui_events AS verdict WHERE step_index = -1 AND created_at >= $1::timestamptz
        AND ($2 = '' OR starts_with(to_jsonb(verdict) #>> '{run,commit}', $2))"#;

/// The team's database.
pub struct Database(Server);

impl Database {
    /// The database that the environment names. Nothing is connected yet.
    pub fn from_environment() -> Result<Database> {
        let url = super::variable(DATABASE_URL).ok_or_else(|| {
            Error::new(Code::SecretMissing, format!("{DATABASE_URL} is not set"))
                .hint("set it to postgres://USER:PASSWORD@HOST/DATABASE")
        })?;
        Server::parse(&url).map(Database)
    }

    /// Adds the rows that the table lacks, and says how many they were. A run's rows arrive together or not at all.
    pub(super) fn insert(&self, parcels: &[Parcel<'_>]) -> Result<u64> {
        let added = self.with_client(async |client| {
            let table = within(TIMEOUT, client.query_typed_one(INSPECT, &[])).await?;
            if !table.try_get::<_, bool>(0)? {
                within(TIMEOUT, client.batch_execute(MIGRATE)).await.map_err(explain_missing_right)?;
            }
            let mut added = 0;
            for parcel in parcels {
                let (header, rows) = (&parcel.run.header, parcel.rows());
                let values = [header.id.as_str(), &rows, header.device.platform.as_str()];
                added += within(TIMEOUT, client.execute_typed(INSERT, &as_text(&values))).await?;
                if table.try_get(1)? {
                    within(TIMEOUT, client.execute_typed(COMPLETE, &as_text(&values[..2]))).await?;
                }
            }
            Ok(added)
        });
        added.map_err(|(cause, check)| {
            Error::new(Code::ConnectionLost, format!("the database was not updated: {cause}"))
                .hint(format!("nothing is lost: {check}, then run `uiproof journal push`"))
        })
    }

    /// The runs that have ended since a time, the newest first. With `commit`, those whose commit starts that way.
    pub(super) fn runs(&self, since: &str, commit: Option<&str>) -> Result<Vec<PushedRun>> {
        let runs = self.with_client(async |client| {
            let values = [since, commit.unwrap_or_default()];
            let rows = within(READ_TIMEOUT, client.query_typed(VERDICTS, &as_text(&values))).await?;
            rows.iter().map(|row| Ok(serde_json::from_str(row.try_get(0)?)?)).collect()
        });
        let mut runs: Vec<PushedRun> = runs.map_err(|(cause, check)| {
            Error::new(Code::ConnectionLost, format!("the database was not read: {cause}")).hint(check)
        })?;
        runs.sort_by(|a, b| b.summary.started_at.cmp(&a.summary.started_at));
        fill_in_suites(&mut runs);
        Ok(runs)
    }

    /// Connects, and does `work`. A failure gives its cause, without the password, and what to check.
    fn with_client<T: Send>(
        &self,
        work: impl AsyncFnOnce(&Client) -> Result<T, Cause> + Send,
    ) -> Result<T, (String, String)> {
        let in_runtime = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let done = runtime.block_on(async { work(&within(TIMEOUT, self.0.connect()).await?).await });
            // A name look-up that hangs must not hold up the caller.
            runtime.shutdown_background();
            done
        };
        // The caller may be inside a runtime of its own, where blocking would panic.
        let done = std::thread::scope(|scope| scope.spawn(in_runtime).join());
        done.unwrap_or_else(|_| Err("the database client panicked".into())).map_err(|cause: Cause| {
            let causes = std::iter::successors(Some(&*cause as &dyn std::error::Error), |cause| cause.source());
            let causes = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            let mut secrets = Secrets::default();
            secrets.add(&self.0.password());
            let check = match &causes {
                _ if causes.contains("UnknownIssuer") => format!(
                    "add `?sslrootcert=FILE` to {DATABASE_URL}, with the certificate of the server's own authority \
                     (Supabase has it in the database's settings, under SSL Configuration)"
                ),
                _ => format!("check {DATABASE_URL} and the server"),
            };
            (secrets.clean(&causes), check)
        })
    }
}

fn as_text<'a>(values: &'a [&'a str]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    values.iter().map(|value| (value as _, Type::TEXT)).collect()
}

async fn within<T>(time: Duration, work: impl Future<Output = Result<T, impl Into<Cause>>>) -> Result<T, Cause> {
    let done = tokio::time::timeout(time, work).await.map_err(|_| format!("no answer in {}s", time.as_secs()))?;
    done.map_err(Into::into)
}

fn explain_missing_right(cause: Cause) -> Cause {
    match cause.downcast_ref().and_then(tokio_postgres::Error::code) {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => "the table agent_ui_events is missing or lacks this version's \
            columns, and this role may not add them; push once as the table's owner"
            .into(),
        _ => cause,
    }
}

/// Rows of uiproof 0.1.0 name no suite. Where later rows have the name in only one suite, it is that one.
fn fill_in_suites(runs: &mut [PushedRun]) {
    let mut suites = HashMap::<String, BTreeSet<String>>::new();
    for PushedRun { summary, .. } in runs.iter().filter(|run| run.summary.version > 0) {
        suites.entry(summary.name.clone()).or_default().insert(summary.suite.clone());
    }
    for PushedRun { summary, .. } in runs.iter_mut().filter(|run| run.summary.version == 0) {
        if let Some(only) = suites.get(&summary.name).filter(|suites| suites.len() == 1).and_then(BTreeSet::first) {
            summary.suite.clone_from(only);
        }
    }
}
