//! `uiproof history`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::{Result, parse_duration};
use uiproof_evidence::{History, team};

use crate::terminal::reply;

/// Show each contract's pass rate, flakiness, duration and human decisions
#[derive(clap::Args)]
pub struct Args {
    /// Folders of evidence [default: the evidence folder]
    folders: Vec<PathBuf>,
    /// Cover all machines, from the database at UIPROOF_POSTGRES_URL
    #[arg(long, conflicts_with = "folders")]
    database: bool,
    /// How far back to look
    #[arg(long, value_name = "TIME", default_value = "14d")]
    since: String,
    /// Print the envelope
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    reply("history", args.json, |reply| {
        let period = parse_duration(&args.since)?;
        let history = match args.database {
            true => team::history(&team::Database::from_environment()?, period)?,
            false => History::read(&super::evidence_folders::or_evidence(args.folders)?, period)?,
        };
        reply.say(history.to_string());
        reply.put("since", history.since);
        reply.put("contracts", history.contracts);
        reply.put("unreadable", history.unreadable);
        Ok(())
    })
}
