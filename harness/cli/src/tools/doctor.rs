//! `uiproof doctor`: whether each platform is ready, and what to do if not.

use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;
use uiproof_core::text::printable;
use uiproof_core::{Code, Deadline, Error, Platform, Result};
use uiproof_host::Config;

use crate::agent::Envelope;
use crate::terminal::{current_folder, print_reply};

/// Say whether each platform is ready, and how to fix what is not
#[derive(clap::Args)]
pub struct Args {
    /// Only this platform, which then must be ready; otherwise one is enough
    #[arg(long, ignore_case = true, value_parser = Platform::ALL.map(Platform::as_str))]
    platform: Option<String>,
    /// Print the envelope
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let wanted = args.platform.unwrap_or_default();
    let only = Platform::ALL.into_iter().find(|platform| platform.as_str().eq_ignore_ascii_case(&wanted));
    let mut reply = Envelope::new("doctor");
    let (mut platforms, mut any_ready) = (Vec::new(), false);
    for (platform, findings) in uiproof_host::doctor(only, Deadline::after(Duration::from_secs(60))) {
        let ready = !findings.is_empty() && findings.iter().all(|finding| finding.fix.is_none());
        reply.say(format!("{}: {}", platform.as_str(), if ready { "ready" } else { "not ready" }));
        for finding in &findings {
            reply.say(format!("  {}: {}", printable(&finding.subject), printable(&finding.detail)));
            finding.fix.iter().for_each(|fix| reply.say(format!("    fix: {}", printable(fix))));
        }
        platforms.push(json!({"platform": platform, "ready": ready, "findings": findings}));
        any_ready |= ready;
    }
    reply.put("platforms", platforms);
    match Config::find(current_folder()?).map(|config| config.file) {
        Ok(Some(file)) => reply.say(format!("config: {}", file.display())),
        Ok(None) => reply.say("config: none here; `uiproof init` adds one"),
        Err(error) => reply = reply.failed(&error),
    }
    if reply.ok && !any_ready {
        let message = only.map_or("no platform is ready".to_owned(), |only| format!("{} is not ready", only.as_str()));
        reply = reply.failed(&Error::new(Code::DeviceUnavailable, message).hint("apply the fixes that are listed"));
    }
    Ok(print_reply(&reply, args.json))
}
