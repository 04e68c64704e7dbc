//! `uiproof report`.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Result, parse_duration};
use uiproof_evidence::{Counts, Expected, Journal, Report, find_journals, journals_at_commit, latest_journals, team};
use uiproof_support::Scratch;

use super::evidence_folders;
use crate::terminal::print;

/// How many of the missing tests are printed. The report has them all.
const MAX_MISSING_SHOWN: usize = 20;

/// Build an HTML, a JUnit and a JSON report from journals
#[derive(clap::Args)]
pub struct Args {
    /// Folders of evidence, such as one from each CI shard [default: the latest run of each contract]
    folders: Vec<PathBuf>,
    /// Where to write report.html, junit.xml and report.json [default: `report` in the evidence folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Take the runs of all machines, from the database and the bucket that `journal push` fills
    #[arg(long, conflicts_with = "folders")]
    database: bool,
    /// How far back to look in the database
    #[arg(long, value_name = "TIME", default_value = "14d", requires = "database")]
    since: String,
    /// Take every run at this git commit, and no other
    #[arg(long, value_name = "HASH", value_parser = commit_hash)]
    commit: Option<String>,
    /// Exit with 1 if a contract failed, or else with 3 if one is inconclusive
    #[arg(long)]
    check: bool,
    /// As --check, and a test in this output of `cargo nextest list --message-format json` is inconclusive if it has no run
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
}

fn commit_hash(text: &str) -> Result<String, &'static str> {
    let hash = text.trim().to_ascii_lowercase();
    let is_hash = hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some(hash).ok_or("give 7 or more digits of its hash, as `git rev-parse HEAD` prints it")
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.expect.is_some() && args.folders.is_empty() && args.commit.is_none() {
        return Err(Error::new(
            Code::InvalidArgs,
            "with --expect, an older run could be taken for one that is missing",
        )
        .hint("name the folders of this run's evidence, or its --commit"));
    }
    let expected = args.expect.as_deref().map(Expected::read).transpose()?;
    let scratch = args.database.then(Scratch::new).transpose()?;
    let report = match &scratch {
        Some(scratch) => {
            let (database, period) = (team::Database::from_environment()?, parse_duration(&args.since)?);
            team::report(&database, period, args.commit.as_deref(), scratch.path())?
        }
        None => Report::new(&journals(args.folders, args.commit.as_deref())?, Journal::verify),
    };
    let (report, missing) = match &expected {
        Some(expected) => report.expecting(expected),
        None => (report, Vec::new()),
    };
    let out = match args.out {
        Some(out) => out,
        None => uiproof_evidence::report_folder(&evidence_folders::evidence()?)?,
    };
    let (page, Counts { pass, fail, inconclusive }) = (report.write(&out)?, report.counts());
    missing.iter().take(MAX_MISSING_SHOWN).for_each(|test| print(printable(&format!("NOT RUN {test}"))));
    let not_run = if missing.is_empty() { String::new() } else { format!(", of which {} not run", missing.len()) };
    print(format!("{pass} passed, {fail} failed, {inconclusive} inconclusive{not_run}\n{}", page.display()));
    Ok(ExitCode::from(match (args.check || expected.is_some(), fail, inconclusive) {
        (true, 1.., _) => 1,
        (true, _, 1..) => 3,
        _ => 0,
    }))
}

fn journals(folders: Vec<PathBuf>, commit: Option<&str>) -> Result<Vec<PathBuf>> {
    match commit {
        Some(commit) => journals_at_commit(&evidence_folders::or_evidence(folders)?, commit),
        None if folders.is_empty() => latest_journals(&evidence_folders::evidence()?),
        None => find_journals(&folders),
    }
}
