//! `uiproof skills`: the guide for agents.

use std::process::ExitCode;

use uiproof_core::Result;

use crate::terminal::print;

/// Print the guide for coding agents, as a SKILL.md
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    print(crate::help::skill());
    Ok(ExitCode::SUCCESS)
}
