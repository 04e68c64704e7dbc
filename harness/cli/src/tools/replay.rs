//! `uiproof replay`: runs one script or flow to its verdict. The options that read a script are here too.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use uiproof_core::grammar::quote_word;
use uiproof_core::{Code, Error, Outcome, Result, parse_duration_or_millis};
use uiproof_host::{Config, Host, Plan, describe_outcome};
use uiproof_script::{Inputs, Script, parse_platform, parse_variable};

use crate::agent::Envelope;
use crate::terminal::{current_folder, print, print_reply};

/// Run a script or a Maestro flow
#[derive(clap::Args)]
pub struct Args {
    /// A .ad script or a .yaml flow
    file: PathBuf,
    #[command(flatten)]
    running: Running,
    /// After a divergence: aim the action on LINE at another target, for this run only
    #[arg(long, value_name = "LINE=SELECTOR")]
    retarget: Vec<String>,
    /// Open the app, and go on from this line
    #[arg(long, value_name = "LINE")]
    from: Option<u32>,
}

#[derive(clap::Args)]
pub(super) struct Reading {
    /// Set a variable
    #[arg(short = 'e', long = "env", value_name = "KEY=VALUE")]
    variables: Vec<String>,
    /// The platform, for a file that names none: web, desktop, android or ios
    #[arg(long)]
    platform: Option<String>,
    /// The device, by a name from `devices`
    #[arg(long)]
    device: Option<String>,
    /// Print the envelope
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub(super) struct Running {
    #[command(flatten)]
    pub reading: Reading,
    /// The time for one script, such as 90s
    #[arg(long, value_name = "TIME")]
    deadline: Option<String>,
    /// Show the browser; on the user's desktop, use the real pointer and keys
    #[arg(long)]
    headed: bool,
}

impl Reading {
    pub fn inputs(&self) -> Result<Inputs> {
        Ok(Inputs {
            platform: self.platform.as_deref().map(parse_platform).transpose()?,
            device: self.device.clone(),
            variables: self.variables.iter().map(|text| parse_variable(text)).collect::<Result<_>>()?,
        })
    }

    /// As [`crate::terminal::reply`], for a reply whose text already describes the error that `answer` returns.
    pub fn verdict(
        &self,
        command: &str,
        answer: impl FnOnce(&mut Envelope) -> Result<Option<Error>>,
    ) -> Result<ExitCode> {
        let mut reply = Envelope::new(command);
        match answer(&mut reply) {
            Err(error) => Ok(print_reply(&reply.failed(&error), self.json)),
            Ok(None) => Ok(print_reply(&reply, self.json)),
            Ok(Some(error)) => {
                let reply = reply.failed(&error);
                print(if self.json { reply.to_json() } else { reply.text().to_owned() });
                Ok(ExitCode::from(reply.exit_code()))
            }
        }
    }
}

impl Running {
    pub fn load(&self, file: &Path, inputs: &Inputs, config: &Config) -> Result<Script> {
        let mut script = Script::load(file, inputs, config);
        script.timeout = self.deadline.as_deref().map(parse_duration_or_millis).transpose()?.or(script.timeout);
        Ok(script)
    }

    /// Runs the script, and returns its outcome and the message for it.
    pub fn play(&self, script: &Script, host: &Host) -> (Outcome, String) {
        let name = script.file.display().to_string();
        let plan = Plan { name: name.clone(), suite: "scripts".to_owned(), headed: self.headed, ..Plan::default() };
        let outcome = uiproof_script::replay(script, host, &plan).outcome;
        let Reading { variables, platform, device, .. } = &self.reading;
        // A variable's value may be secret, so only its name is repeated.
        let variables = variables.iter().map(|text| format!(" -e {}=…", text.split('=').next().unwrap_or_default()));
        let given = [("platform", platform), ("device", device), ("deadline", &self.deadline)].into_iter();
        let given = given.filter_map(|(name, value)| Some(format!(" --{name} {}", quote_word(value.as_ref()?))));
        let rerun = format!("uiproof replay {}{}", quote_word(&name), given.chain(variables).collect::<String>());
        let text = describe_outcome(&name, &outcome, &rerun, !self.reading.json && uiproof_host::wants_colour());
        (outcome, text)
    }
}

/// The host of the project that `path` lies in, or else of the one that the command was run in.
pub(super) fn host_for(path: &Path) -> Result<Host> {
    let whole = current_folder()?.join(path);
    if !whole.exists() {
        return Err(Error::new(Code::InvalidArgs, format!("there is no {}", path.display())).hint("check the path"));
    }
    // The current folder's config comes first, so that a script cannot escape the policy by shipping its own.
    let here = Config::find(current_folder()?)?;
    let folder = if whole.is_dir() { &whole } else { whole.parent().unwrap_or(&whole) };
    let config = if here.file.is_some() {
        here
    } else {
        Some(Config::find(folder)?).filter(|own| own.file.is_some()).unwrap_or(here)
    };
    Ok(Host::new(config))
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.running.reading.verdict("replay", |reply| {
        let host = host_for(&args.file)?;
        let mut script = args.running.load(&args.file, &args.running.reading.inputs()?, host.config())?;
        if script.problems.is_empty() {
            for choice in &args.retarget {
                let parts =
                    choice.split_once('=').and_then(|(line, selector)| Some((line.trim().parse().ok()?, selector)));
                let usage =
                    || Error::new(Code::InvalidArgs, "--retarget takes LINE=SELECTOR").hint("as in '7=label=Save'");
                let (line, selector) = parts.ok_or_else(usage)?;
                script.retarget(line, selector)?;
            }
            args.from.map_or(Ok(()), |line| script.resume_at(line))?;
        }
        let (outcome, text) = args.running.play(&script, &host);
        reply.say(text);
        reply.put_outcome(&outcome);
        Ok(outcome.error)
    })
}
