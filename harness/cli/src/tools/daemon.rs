//! `uiproof daemon`, which other commands start when they need it.

use std::process::ExitCode;

use uiproof_core::Result;

/// Keep sessions between commands, until none is left
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    crate::daemon::DaemonFolder::find()?.run_daemon().map(|()| ExitCode::SUCCESS)
}
