//! The subcommands that are not verbs of a session. Each is a file with a clap `Args` and a `run`.

use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use uiproof_core::Result;

mod approve;
mod capabilities;
mod compare;
mod completions;
mod convert;
mod daemon;
mod doctor;
mod evidence_folders;
mod history;
mod init;
mod journal;
mod mcp;
mod replay;
mod report;
mod review;
mod serve;
mod skills;
mod test;
mod verify;
mod vet;

macro_rules! tools {
    ($($tool:ident,)*) => {
        /// Whether a tool has this name.
        pub fn has(name: &str) -> bool {
            [$(stringify!($tool),)*].contains(&name)
        }

        /// Adds each tool as a subcommand. The doc comment of its `Args` is its help.
        pub fn add_to(command: Command) -> Command {
            command$(.subcommand($tool::Args::augment_args(Command::new(stringify!($tool)))))*
        }

        /// Runs the tool that was asked for.
        pub fn run(matches: &ArgMatches) -> Result<ExitCode> {
            match matches.subcommand() {
                $(Some((stringify!($tool), matches)) => {
                    $tool::run($tool::Args::from_arg_matches(matches).unwrap_or_else(|error| error.exit()))
                })*
                _ => Ok(ExitCode::from(2)),
            }
        }
    };
}

// In the order of `uiproof help`. Each also has its `mod` line above, where rustfmt can see it.
tools! {
    init,
    doctor,
    replay,
    test,
    convert,
    vet,
    skills,
    capabilities,
    review,
    compare,
    report,
    verify,
    history,
    journal,
    approve,
    mcp,
    serve,
    completions,
    daemon,
}
