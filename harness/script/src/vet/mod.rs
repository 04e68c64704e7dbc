//! Checks tests before they run: by our own rules, and with the scanners that the config names.

#[cfg(feature = "vet")]
mod contracts;
mod finding;
mod scanners;
mod scripts;

use std::path::{Path, PathBuf};

use serde::Serialize;
use uiproof_core::{Code, Error, Result, Source, Verdict};
use uiproof_host::Host;

pub use self::finding::Finding;
use crate::files::{self, Kind};
use crate::script::{Inputs, Script};

/// What vetting found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Vetting {
    /// Pass only when nothing was found and everything could be looked at.
    pub verdict: Verdict,
    /// How many files were looked at.
    pub files: usize,
    /// The scanners that ran.
    pub scanners: Vec<String>,
    /// The findings, by file and line.
    pub findings: Vec<Finding>,
}

/// Vets the contracts, scripts and flows in `paths`. Python and JavaScript files go to the scanners alone.
pub fn vet(paths: &[PathBuf], inputs: &Inputs, host: &Host) -> Result<Vetting> {
    let files = files::find(paths, &|file, _| Kind::of(file).is_some(), "contracts, scripts or flows")?;
    let mut findings = Vec::new();
    let scripts: Vec<Script> = (files.iter())
        .filter(|file| matches!(Kind::of(file), Some(Kind::Script | Kind::Flow)))
        .filter(|file| paths.contains(file) || !is_other_yaml(file))
        .map(|file| Script::load(file, inputs, host.config()))
        .collect();
    // A subflow is judged as a part of the flows that run it, with their variables and their checks.
    let subflows: Vec<PathBuf> = scripts.iter().flat_map(|script| script.subflows.clone()).collect();
    for script in scripts.iter().filter(|script| !script.file.canonicalize().is_ok_and(|file| subflows.contains(&file)))
    {
        findings.extend(scripts::findings(script, host));
    }
    let config = host.config();
    for file in &files {
        let source = Some(Source { file: file.display().to_string(), line: 1 });
        match Kind::of(file) {
            Some(Kind::Script | Kind::Flow) => {}
            Some(Kind::Rust) => findings.extend(
                in_rust(file, host).unwrap_or_else(|error| vec![Finding::unknown(source, "unreadable", &error)]),
            ),
            _ if config.vet.scanners.is_empty() => {
                let error = Error::new(Code::Unsupported, "only a scanner can judge this file, and none is configured");
                findings.push(Finding::unknown(
                    source,
                    "unvetted",
                    &error.hint("list `scanners` under [vet] in uiproof.toml"),
                ));
            }
            _ => {}
        }
    }
    Ok(conclude(findings, &files, host))
}

/// A folder holds other YAML too. A flow has a header and then its commands, or starts with a command.
fn is_other_yaml(file: &Path) -> bool {
    let has_commands = |text: String| text.lines().any(|line| line.starts_with("- ") || line.starts_with("appId:"));
    Kind::of(file) == Some(Kind::Flow) && !files::read_text(file).map_or(true, has_commands)
}

fn conclude(mut findings: Vec<Finding>, files: &[PathBuf], host: &Host) -> Vetting {
    let scanners = scanners::scan(files, host.config(), &mut findings);
    findings
        .sort_by_key(|finding| (finding.source.clone().map(|source| (source.file, source.line)), finding.rule.clone()));
    findings.dedup();
    let verdict = findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Pass);
    Vetting { verdict, files: files.len(), scanners, findings }
}

/// Refuses a script that does not vet clean, as `require_vet` in the policy asks.
pub(crate) fn before_a_run(script: &Script, host: &Host) -> Result<()> {
    let files: Vec<PathBuf> = std::iter::once(&script.file).chain(&script.subflows).cloned().collect();
    let vetting = conclude(scripts::findings(script, host), &files, host);
    if vetting.verdict == Verdict::Pass {
        return Ok(());
    }
    let findings: String = vetting.findings.iter().take(20).map(|finding| format!("\n{finding}")).collect();
    Err(Error::new(Code::PolicyDenied, format!("the policy requires a clean vet{findings}"))
        .hint("correct these; `uiproof vet` lists them without running anything"))
}

#[cfg(feature = "vet")]
use contracts::findings as in_rust;

#[cfg(not(feature = "vet"))]
fn in_rust(_: &Path, _: &Host) -> Result<Vec<Finding>> {
    Err(Error::new(Code::Unsupported, "this build cannot read Rust").hint("use the `uiproof` command"))
}
