//! `uiproof review`: the pictures that await a person, and that person's decisions.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Result, Verdict};
use uiproof_evidence::{Decision, JOURNAL, Journal};
use uiproof_host::Config;
use uiproof_visual::{Baselines, Candidate, Review, State, summary};

use crate::agent::Envelope;
use crate::terminal::{current_folder, reply};

/// List the pictures that await review and the unused baselines; accept or reject pictures
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    decision: Option<Verb>,
    /// The evidence folder, such as one downloaded from CI [default: the project's]
    #[arg(long, global = true, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Print the envelope
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Make pictures the baselines, or sign off their deviations from a design
    Accept(Choice),
    /// Make pictures fail from now on
    Reject(Choice),
}

#[derive(clap::Args)]
struct Choice {
    /// The name of a check, or NAME/VARIANT for one device and theme
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,
    /// Every picture that awaits review
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Why; needed to sign off a deviation from a design
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    reply("review", args.json, |reply| review(&args, reply))
}

fn review(args: &Args, reply: &mut Envelope) -> Result<()> {
    let here = current_folder()?;
    let config = Config::find(&here)?;
    let evidence = match &args.from {
        Some(folder) if !folder.is_dir() => {
            return Err(Error::new(Code::InvalidArgs, format!("{} is not a folder", shown(folder, &here)))
                .hint("unpack the evidence, and give its folder"));
        }
        Some(folder) => here.join(folder),
        None => uiproof_host::evidence_root(&config),
    };
    let passed = |run: &Path| Journal::read(&run.join(JOURNAL)).is_ok_and(|run| run.end.verdict == Verdict::Pass);
    let review = Baselines::new(&config.root).review(&evidence, &passed)?;
    match &args.decision {
        None => list(&review, &here, reply),
        Some(Verb::Accept(choice)) => decide(&review, choice, true, &here, reply)?,
        Some(Verb::Reject(choice)) => decide(&review, choice, false, &here, reply)?,
    }
    for project in &review.other_projects {
        reply.say(format!("the project in {} has pictures here too; review them from its folder", printable(project)));
    }
    review.unreadable.iter().skip(1).for_each(|error| reply.say(format!("skipped: {error}")));
    review.unreadable.first().map_or(Ok(()), |error| Err(error.clone()))
}

fn shown(path: &Path, here: &Path) -> String {
    printable(&path.strip_prefix(here).unwrap_or(path).to_string_lossy())
}

fn list(review: &Review, here: &Path, reply: &mut Envelope) {
    let mut pictures = Vec::new();
    for candidate in &review.candidates {
        let state = match candidate.state {
            State::New => "new",
            State::OtherConditions => "taken under other conditions",
            State::Deviates => "deviates from its design",
            State::Rejected => "rejected",
            _ => "differs",
        };
        reply.say(format!("{}  {state}", candidate.id()));
        let differences = candidate.differences();
        summary(&differences).lines().for_each(|line| reply.say(format!("  {line}")));
        let mut picture = json!({"id": candidate.id(), "state": candidate.state, "differences": differences});
        for which in ["expected", "actual", "diff"].into_iter().filter(|which| candidate.picture(which).is_file()) {
            reply.say(format!("  {which:9} {}", shown(&candidate.picture(which), here)));
            picture[which] = candidate.picture(which).to_string_lossy().into();
        }
        pictures.push(picture);
    }
    review.unused.iter().for_each(|path| reply.say(format!("unused: {}", shown(path, here))));
    reply.say(match review.candidates.iter().filter(|candidate| candidate.state != State::Rejected).count() {
        0 => "no picture awaits review".to_owned(),
        count => format!("{count} to review: `uiproof review accept|reject NAME`, or `--all`"),
    });
    reply.put("pictures", pictures);
    reply.put("unused", review.unused.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>());
}

fn decide(review: &Review, choice: &Choice, accepting: bool, here: &Path, reply: &mut Envelope) -> Result<()> {
    let reason = choice.reason.as_deref().unwrap_or_default();
    let mut chosen: Vec<&Candidate> = Vec::new();
    for name in &choice.names {
        chosen.extend(review.named(name)?);
    }
    for candidate in review.candidates.iter().filter(|candidate| choice.all && candidate.state != State::Rejected) {
        if accepting && candidate.is_design() && choice.reason.is_none() {
            reply.say(format!("left {}: signing off a deviation needs `--reason`", candidate.id()));
        } else {
            chosen.push(candidate);
        }
    }
    chosen.sort_by_key(|candidate| candidate.id());
    chosen.dedup_by_key(|candidate| candidate.id());
    // One picture that cannot be used stops all, before anything is changed.
    chosen.iter().try_for_each(|candidate| candidate.check(accepting, reason))?;
    if chosen.is_empty() {
        reply.say("nothing was decided");
    }
    let (by, mut decided) = (uiproof_evidence::person(), Vec::new());
    reply.put("decided", &decided);
    for candidate in chosen {
        let (verb, file) = match accepting {
            true => (if candidate.is_design() { "signed off" } else { "accepted" }, candidate.accept(&by, reason)?),
            false => ("rejected", candidate.reject(&by, reason)?),
        };
        reply.say(format!("{verb} {}: {}", candidate.id(), shown(&file, here)));
        decided.push(json!({"id": candidate.id(), "accepted": accepting, "file": file.to_string_lossy()}));
        reply.put("decided", &decided);
        let subject = if reason.is_empty() { candidate.id() } else { format!("{} ({reason})", candidate.id()) };
        uiproof_evidence::note_decision(&candidate.review_file, &Decision { subject, approved: accepting }).map_err(
            |cause| {
                Error::new(Code::EvidenceNotWritten, format!("the decision holds, but is not journalled: {cause}"))
                    .hint("keep the whole evidence folder together, and writable")
            },
        )?;
    }
    Ok(())
}
