//! `uiproof completions`: a script that completes commands in a shell.

use std::process::ExitCode;

use uiproof_core::Result;

use crate::terminal::print;

/// Print completions for a shell
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::help::whole_command(), "uiproof", &mut script);
    print(String::from_utf8_lossy(&script));
    Ok(ExitCode::SUCCESS)
}
