//! `uiproof journal`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::Result;
use uiproof_core::text::printable;
use uiproof_evidence::{Journal, find_journals, team};

use crate::terminal::print;

/// Copy journals to the team's Postgres database, and their files to its bucket
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add the steps that the table agent_ui_events lacks, at UIPROOF_POSTGRES_URL
    ///
    /// With UIPROOF_S3_ENDPOINT, UIPROOF_S3_BUCKET, UIPROOF_S3_ACCESS_KEY_ID and UIPROOF_S3_SECRET_ACCESS_KEY, also
    /// upload the files that the bucket lacks.
    Push {
        /// Folders of evidence [default: the evidence folder]
        folders: Vec<PathBuf>,
    },
}

pub fn run(Args { command: Command::Push { folders } }: Args) -> Result<ExitCode> {
    let database = team::Database::from_environment()?;
    let (mut runs, mut refused) = (Vec::new(), 0);
    for path in find_journals(&super::evidence_folders::or_evidence(folders)?)? {
        // A journal that was tampered with must not reach the table, where it would look authentic.
        match Journal::verify(&path).map(|run| (run.damage().map(str::to_owned), run)) {
            Ok((None, run)) => runs.push(run),
            Ok((Some(flaw), _)) => {
                refused += 1;
                print(printable(&format!("left out {}: {flaw}", path.display())));
            }
            Err(error) => {
                refused += 1;
                print(printable(&format!("left out: {error}")));
            }
        }
    }
    let team::Pushed { rows, objects } = team::push(&database, &runs)?;
    let objects = objects.map(|objects| format!(", new objects: {objects}")).unwrap_or_default();
    print(format!("runs pushed: {}, new rows: {rows}{objects}, runs left out: {refused}", runs.len()));
    Ok(ExitCode::from(u8::from(refused > 0)))
}
