//! A script as a test: what `scripts!` runs for each file.

use std::path::{Path, PathBuf};

use uiproof_core::{Code, Error, Outcome, Result, Source};
use uiproof_host::{Config, Plan, short_path};
use uiproof_script::{Inputs, Replayed, Script};

use crate::project::{host, unstarted};

/// The outcome of the script in `file`, and its actions.
pub(super) fn run(
    file: &str,
    folder: Option<(&str, &[&str])>,
    plan: &Plan,
) -> (Outcome, Vec<(String, Option<Source>)>) {
    match host().and_then(|host| Ok((host, folder.map(|folder| check_folder(folder, host.config())).transpose()?))) {
        Ok((host, warnings)) => {
            let here = std::env::current_dir().unwrap_or_default();
            let file = Path::new(file);
            let mut script = Script::load(file.strip_prefix(here).unwrap_or(file), &Inputs::default(), host.config());
            script.notes.extend(warnings.into_iter().flatten());
            let Replayed { outcome, actions } = uiproof_script::replay(&script, host, plan);
            (outcome, actions)
        }
        Err(error) => (unstarted(plan, error), Vec::new()),
    }
}

/// Looks for files in the folder that have no test. A new script is an error, since Cargo does not rebuild for one.
/// Each flow in a subfolder that nothing calls gives a warning.
fn check_folder((folder, built): (&str, &[&str]), config: &Config) -> Result<Vec<String>> {
    let folder = [PathBuf::from(folder)];
    let files = uiproof_script::find_scripts(&folder)?;
    if let Some(new) = files.iter().find(|file| !built.iter().any(|built| Path::new(built) == *file)) {
        return Err(Error::new(
            Code::InvalidConfig,
            format!("{} is newer than this build, and has no test", new.display()),
        )
        .hint("touch the file that calls `scripts!`, and run the tests again"));
    }
    let scripts: Vec<_> = files.iter().map(|file| Script::load(file, &Inputs::default(), config)).collect();
    let uncalled = uiproof_script::uncalled_flows(&folder, &scripts)?;
    Ok(uncalled
        .iter()
        .map(|flow| format!("{} is not run: it is in a subfolder, and no flow calls it", short_path(flow)))
        .collect())
}
