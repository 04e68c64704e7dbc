//! `uiproof vet`: what is wrong with some tests, found without running them.

use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::view::count;
use uiproof_core::{Code, Error, Result, Verdict};

use super::replay::{Reading, host_for};

/// Check contracts, scripts and flows before they run
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.reading.verdict("vet", |reply| {
        let vetting = uiproof_script::vet(&args.paths, &args.reading.inputs()?, &host_for(&args.paths[0])?)?;
        reply.say(vetting.findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
        let rules: Vec<&str> = ["uiproof"].into_iter().chain(vetting.scanners.iter().map(String::as_str)).collect();
        let (findings, files) = (count(vetting.findings.len(), "finding"), count(vetting.files, "file"));
        let summary = format!("{findings} in {files}, by {}", rules.join(", "));
        reply.say(format!("{} {summary}", vetting.verdict.to_string().to_uppercase()));
        reply.put("verdict", vetting.verdict);
        reply.put("scanners", &vetting.scanners);
        reply.put("findings", &vetting.findings);
        Ok(match vetting.verdict {
            Verdict::Pass => None,
            Verdict::Fail => Some(Error::new(Code::CheckFailed, summary).hint("correct what is listed")),
            Verdict::Inconclusive => {
                Some(Error::new(Code::Unsupported, summary).hint("see what could not be looked at"))
            }
        })
    })
}
