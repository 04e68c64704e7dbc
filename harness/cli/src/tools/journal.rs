//! `uiproof journal`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::Result;
use uiproof_core::text::printable;
use uiproof_evidence::{Journal, find_journals, postgres};

use crate::terminal::print;

/// Copy journals to the team's Postgres database
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add the steps that the table agent_ui_events lacks, at UIPROOF_POSTGRES_URL
    Push {
        /// Folders of evidence [default: the evidence folder]
        folders: Vec<PathBuf>,
    },
}

pub fn run(Args { command: Command::Push { folders } }: Args) -> Result<ExitCode> {
    let url = postgres::url()?;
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
    let added = postgres::push(&url, &runs)?;
    print(format!("runs pushed: {}, new rows: {added}, runs left out: {refused}", runs.len()));
    Ok(ExitCode::from(u8::from(refused > 0)))
}
