//! `uiproof history`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::{Result, parse_duration};
use uiproof_evidence::History;

use crate::agent::Envelope;
use crate::terminal::print_reply;

/// Show each contract's pass rate, flakiness, duration and human decisions
#[derive(clap::Args)]
pub struct Args {
    /// Folders of evidence [default: the evidence folder]
    folders: Vec<PathBuf>,
    /// How far back to look
    #[arg(long, value_name = "TIME", default_value = "14d")]
    since: String,
    /// Print the envelope
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let read = parse_duration(&args.since)
        .and_then(|period| History::read(&super::evidence_folders::or_evidence(args.folders)?, period));
    let mut reply = Envelope::new("history");
    match read {
        Ok(history) => {
            reply.say(history.to_string());
            reply.put("since", history.since);
            reply.put("contracts", history.contracts);
            reply.put("unreadable", history.unreadable);
        }
        Err(error) => reply = reply.failed(&error),
    }
    Ok(print_reply(&reply, args.json))
}
