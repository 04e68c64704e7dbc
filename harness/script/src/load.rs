//! Loads a file as a [`Script`], with the reader for its format.

use std::path::{Path, PathBuf};

use uiproof_core::{Entry, Platform, Result};
use uiproof_host::Config;

use crate::files::Kind;
use crate::script::{Inputs, Op, Problem, Script, Secrets, Step};

impl Script {
    /// Reads a `.ad` script or a Maestro flow. Whatever is wrong with it is in [`Script::problems`].
    pub fn load(file: &Path, inputs: &Inputs, config: &Config) -> Script {
        let mut script = Script { file: file.to_owned(), device: inputs.device.clone(), ..Script::default() };
        let read = crate::files::read_text(file).and_then(|text| match Kind::of(file) {
            Some(Kind::Flow) => read_flow(&mut script, &text, inputs, config),
            _ => crate::ad::read(&mut script, &text, inputs),
        });
        if let Err(error) = read {
            script.problems.push(Problem { source: script.source(1), error });
        }
        crate::plan::resolve_app(&mut script, config);
        let secrets = script.secrets.clone();
        name_secrets(&mut script.steps, &secrets);
        for problem in &mut script.problems {
            problem.error = problem.error.clone().map_text(|text| {
                secrets.0.iter().fold(text.to_owned(), |text, (name, value)| text.replace(value, &format!("${name}")))
            });
        }
        script
    }

    /// The platform that a `.ad` script names for itself.
    pub fn named_platform(file: &Path, inputs: &Inputs) -> Option<Platform> {
        let mut script = Script::default();
        let text = crate::files::read_text(file).ok().filter(|_| Kind::of(file) != Some(Kind::Flow))?;
        crate::ad::read(&mut script, &text, inputs).ok().and(script.platform)
    }
}

/// The flows in the subfolders of `paths` that none of `scripts` is or calls, and that therefore do not run.
pub fn uncalled_flows(paths: &[PathBuf], scripts: &[Script]) -> Result<Vec<PathBuf>> {
    let run = scripts.iter().flat_map(|script| script.subflows.iter().chain([&script.file]));
    crate::files::other_flows(paths, run.map(|file| crate::files::real_path(file)).collect())
}

/// Text that is the value of a secret variable is entered as that secret.
fn name_secrets(steps: &mut [Step], secrets: &Secrets) {
    for step in steps {
        match &mut step.op {
            Op::Run(command) | Op::Recorded(command, _) => {
                let Some(entry @ Entry::Plain(_)) = command.entry_mut() else { continue };
                if let Some((name, value)) = secrets.0.iter().find(|(_, value)| value == entry.expose()) {
                    *entry = Entry::Secret { name: name.clone(), value: Some(value.as_str().into()) };
                }
            }
            op => name_secrets(op.inner_mut(), secrets),
        }
    }
}

#[cfg(feature = "maestro")]
use crate::maestro::read as read_flow;

#[cfg(not(feature = "maestro"))]
fn read_flow(_: &mut Script, _: &str, _: &Inputs, _: &Config) -> Result<()> {
    Err(uiproof_core::Error::new(uiproof_core::Code::Unsupported, "uiproof was built without the `maestro` feature")
        .hint("run `cargo add --dev uiproof --features maestro`"))
}
