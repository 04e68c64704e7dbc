//! `uiproof verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::Result;
use uiproof_evidence::Audit;

use crate::terminal::print;

/// Find evidence that is edited, missing or cut off; exit with 1 if there is any
#[derive(clap::Args)]
pub struct Args {
    /// Folders that hold one run or many [default: the evidence folder]
    folders: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let audit = Audit::of(&super::evidence_folders::or_evidence(args.folders)?)?;
    print(audit.to_string());
    Ok(ExitCode::from(u8::from(audit.damaged() > 0)))
}
