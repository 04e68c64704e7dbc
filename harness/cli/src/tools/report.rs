//! `uiproof report`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::Result;
use uiproof_evidence::{Counts, Journal, Report, find_journals, latest_journals};

use super::evidence_folders;
use crate::terminal::print;

/// Build an HTML, a JUnit and a JSON report from journals
#[derive(clap::Args)]
pub struct Args {
    /// Folders of evidence, such as one from each CI shard [default: the latest run of each contract]
    folders: Vec<PathBuf>,
    /// Where to write report.html, junit.xml and report.json [default: `report` in the evidence folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let journals = if args.folders.is_empty() {
        latest_journals(&evidence_folders::evidence()?)?
    } else {
        find_journals(&args.folders)?
    };
    let out = match args.out {
        Some(out) => out,
        None => uiproof_evidence::report_folder(&evidence_folders::evidence()?)?,
    };
    let report = Report::new(&journals, Journal::verify);
    let (page, Counts { pass, fail, inconclusive }) = (report.write(&out)?, report.counts());
    print(format!("{pass} passed, {fail} failed, {inconclusive} inconclusive\n{}", page.display()));
    Ok(ExitCode::SUCCESS)
}
