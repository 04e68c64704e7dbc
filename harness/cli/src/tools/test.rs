//! `uiproof test`: runs many scripts and flows, and reports on them together.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Outcome, Result, Verdict};
use uiproof_host::{Host, short_path, write_report};
use uiproof_script::{Inputs, Script, find_scripts, uncalled_flows};

use super::replay::{Running, host_for};
use crate::terminal::print;

/// Run every script and flow in some files or folders, and write a report
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders; with --platform, scripts for another platform are left out
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    running: Running,
    /// How many run at a time
    #[arg(short, long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.running.reading.verdict("test", |reply| {
        let host = host_for(&args.paths[0])?;
        let inputs = args.running.reading.inputs()?;
        let (mut scripts, mut skipped) = (Vec::new(), Vec::new());
        for file in find_scripts(&args.paths)? {
            let own = Script::named_platform(&file, &Inputs { platform: None, ..inputs.clone() });
            match own.zip(inputs.platform) {
                Some((own, wanted)) if own != wanted => skipped.push(file),
                _ => scripts.push(args.running.load(&file, &inputs, host.config())?),
            }
        }
        if scripts.is_empty() {
            return Err(Error::new(Code::InvalidArgs, "every script is for another platform").hint("check --platform"));
        }
        let uncalled = uncalled_flows(&args.paths, &scripts)?;
        let outcomes = play_all(&args, &scripts, &host);
        let reasons =
            [(&skipped, "it is for another platform"), (&uncalled, "it is in a subfolder, and no flow calls it")];
        for (file, reason) in reasons.iter().flat_map(|(files, reason)| files.iter().map(move |file| (file, reason))) {
            reply.say(format!("NOT RUN {}: {reason}", printable(&file.display().to_string())));
        }
        let count = |verdict| outcomes.iter().filter(|outcome| outcome.verdict == verdict).count();
        let [passed, failed, inconclusive] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].map(count);
        let others = [(skipped.len(), "for other platforms"), (uncalled.len(), "that nothing calls")];
        let others: String = others.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("; {n} {what}")).collect();
        reply.say(format!("scripts: {passed} passed, {failed} failed, {inconclusive} inconclusive{others}"));
        match write_report(host.config()) {
            Ok(None) => {}
            Ok(Some(page)) => {
                reply.say(format!("report: {}", short_path(&page)));
                reply.attach("report", page);
            }
            Err(error) => reply.say(format!("no report: {error}")),
        }
        let each = scripts.iter().zip(&outcomes).map(|(script, outcome)| {
            let (code, message) = outcome.error.as_ref().map(|error| (error.code, error.to_string())).unzip();
            let Outcome { verdict, checks, warnings, sampled, evidence, .. } = outcome;
            json!({
                "file": script.file, "verdict": verdict, "checks": checks, "warnings": warnings, "evidence": evidence,
                "code": code, "message": message, "sampled": sampled,
            })
        });
        reply.put("scripts", each.collect::<Vec<_>>());
        reply.put("skipped", skipped);
        reply.put("uncalled", uncalled);
        let worst = outcomes.iter().rev().max_by_key(|outcome| outcome.verdict);
        reply.put("verdict", worst.map(|outcome| outcome.verdict));
        Ok(worst.and_then(|outcome| outcome.error.clone()))
    })
}

/// The outcomes in the scripts' order. Each is printed as it comes.
fn play_all(args: &Args, scripts: &[Script], host: &Host) -> Vec<Outcome> {
    let next = AtomicUsize::new(0);
    let work = || {
        let turns =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|at| *at < scripts.len());
        let played = turns.map(|at| {
            let (outcome, text) = args.running.play(&scripts[at], host);
            if !args.running.reading.json {
                print(text);
            }
            (at, outcome)
        });
        played.collect::<Vec<_>>()
    };
    let mut outcomes: Vec<(usize, Outcome)> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..usize::from(args.jobs).min(scripts.len())).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    outcomes.sort_by_key(|(at, _)| *at);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}
