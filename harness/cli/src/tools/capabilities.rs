//! `uiproof capabilities`: each command and condition, with the platforms that have it.

use std::process::ExitCode;

use serde_json::json;
use uiproof_core::Result;
use uiproof_core::grammar::{CONDITIONS, VERBS, Verb};

use crate::agent::Envelope;
use crate::help;
use crate::terminal::print_reply;

/// List each command with the platforms that have it
#[derive(clap::Args)]
pub struct Args {
    /// Print the envelope
    #[arg(long)]
    json: bool,
    /// Print the reference page of the docs
    #[arg(long, hide = true, conflicts_with = "json")]
    markdown: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut reply = Envelope::new("capabilities");
    for (kind, verbs) in [("commands", &VERBS[..]), ("conditions", CONDITIONS)] {
        reply.say(format!("{kind}:"));
        verbs.iter().for_each(|verb| reply.say(format!("  {:<14} {}", verb.name, help::platforms(verb))));
        let describe = |verb: &Verb| json!({"name": verb.name, "usage": verb.usage(), "help": verb.help, "platforms": verb.platforms});
        reply.put(kind, verbs.iter().map(describe).collect::<Vec<_>>());
    }
    if args.markdown {
        reply.put("text", help::reference());
    }
    Ok(print_reply(&reply, args.json))
}
