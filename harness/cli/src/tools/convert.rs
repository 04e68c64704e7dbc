//! `uiproof convert`: a script or flow as a Rust contract.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use uiproof_core::{Code, Error, Result};
use uiproof_script::Script;

use super::replay::{Reading, host_for};
use crate::terminal::reply;

/// Turn a script or a Maestro flow into a Rust contract
#[derive(clap::Args)]
pub struct Args {
    /// A .ad script or a .yaml flow
    file: PathBuf,
    /// A new file to write, in place of the standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The contract's name, when not the file's
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> Result<ExitCode> {
    reply("convert", args.reading.json, |reply| {
        let host = host_for(&args.file)?;
        let script = Script::load(&args.file, &args.reading.inputs()?, host.config());
        let code = uiproof_script::convert(&script, args.name.as_deref(), host.config()).map_err(|problems| {
            let lines: Vec<String> = problems.iter().take(20).map(ToString::to_string).collect();
            Error::new(problems[0].error.code, lines.join("; ")).hint(problems[0].error.hint.clone())
        })?;
        let Some(out) = &args.out else {
            reply.say(code);
            return Ok(());
        };
        std::fs::File::create_new(out).and_then(|mut file| file.write_all(code.as_bytes())).map_err(|cause| {
            Error::new(Code::InvalidArgs, format!("cannot write {}: {cause}", out.display()))
                .hint("name a new file, in a folder that exists")
        })?;
        reply.say(format!("wrote {}", out.display()));
        Ok(())
    })
}
