//! What a caller may touch on the machine that runs its commands: files, programs and variables.

use std::path::{Component, Path, PathBuf};

use uiproof_core::address::scheme;
use uiproof_core::text::quote;
use uiproof_core::{Action, Code, Command, Condition, Entry, Error, Gesture, Operation, Result, TreeSource};

use super::Request;

/// How far a door's callers are trusted. The project's policy applies to all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The caller has this machine's files and programs anyway: the command line, the C library.
    Machine,
    /// The caller may read the project's files, write into the evidence folder, and start configured apps: MCP.
    Project,
    /// The caller has only the evidence folder and the configured apps: HTTP.
    Evidence,
}

/// A reach, with the folders that it is measured by.
pub(crate) struct Bounds {
    pub reach: Reach,
    /// The caller's folder.
    pub folder: PathBuf,
    /// The project's evidence folder.
    pub evidence: PathBuf,
}

pub(crate) fn denied(message: String, hint: &str) -> Error {
    Error::new(Code::PolicyDenied, message).hint(hint)
}

/// `path` under `base`, unless it leads out of `limit` by `..`, by being absolute or through a link.
fn inside(path: &Path, base: &Path, limit: &Path) -> Option<PathBuf> {
    let whole = base.join(path);
    let real = |path: &Path| {
        let existing = path.ancestors().find(|above| above.symlink_metadata().is_ok())?;
        Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?))
    };
    let climbs = path.components().any(|part| part == Component::ParentDir);
    (!climbs && real(&whole)?.starts_with(real(limit)?)).then_some(whole)
}

impl Bounds {
    /// Where callers' own files go. Journals lie outside it, so no caller can overwrite one.
    pub fn files(&self) -> PathBuf {
        self.evidence.join("files")
    }

    /// A file in the evidence folder, by its path from there.
    pub fn artifact(&self, path: &Path) -> Option<PathBuf> {
        inside(path, &self.evidence, &self.evidence)
    }

    pub fn for_reading(&self, path: &Path) -> Result<PathBuf> {
        let own = || inside(path, &self.files(), &self.evidence);
        let found = match self.reach {
            Reach::Machine => Some(self.folder.join(path)),
            Reach::Project => own().filter(|path| path.exists()).or_else(|| inside(path, &self.folder, &self.folder)),
            Reach::Evidence => own(),
        };
        found.ok_or_else(|| self.out_of_reach(path))
    }

    /// The extension is insisted on, so that no command can overwrite the config with its policy.
    pub fn for_writing(&self, path: &Path, extension: &str) -> Result<PathBuf> {
        if !path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)) {
            let message = format!("{} does not end in .{extension}", quote(&path.to_string_lossy()));
            return Err(Error::new(Code::InvalidArgs, message).hint(format!("name a .{extension} file")));
        }
        if self.reach == Reach::Machine {
            return Ok(self.folder.join(path));
        }
        let found = inside(path, &self.files(), &self.files()).ok_or_else(|| self.out_of_reach(path))?;
        // A failure shows when the file is written.
        _ = found.parent().map(std::fs::create_dir_all);
        Ok(found)
    }

    fn out_of_reach(&self, path: &Path) -> Error {
        let message = format!("{} is out of this caller's reach", quote(&path.to_string_lossy()));
        denied(message, "give a plain name: it stands for a file in `files`, in the evidence folder")
    }

    /// Refuses an address that would show this machine's files, whatever the policy allows.
    pub fn admit_address(&self, address: &str) -> Result<()> {
        let local = matches!(scheme(address).as_deref(), Some("file" | "view-source" | "filesystem" | "chrome"));
        if local && self.reach != Reach::Machine {
            return Err(denied(
                format!("{} is out of this caller's reach", quote(address)),
                "serve the page over HTTP",
            ));
        }
        Ok(())
    }

    /// Makes each path in a command whole, gives a secret its value, and refuses what is out of reach.
    pub fn admit(&self, command: &mut Command, request: &Request) -> Result<()> {
        if let Some(Entry::Secret { name, value }) = command.entry_mut() {
            *value = Some(self.secret(name, request)?);
        }
        match command {
            Command::Act(Action::Element { gesture: Gesture::Upload(files), .. }) => {
                for file in files {
                    *file = self.for_reading(file)?;
                }
            }
            Command::Act(Action::Device(operation)) => match operation {
                Operation::Install(file) | Operation::LoadState(file) => *file = self.for_reading(file)?,
                Operation::SaveState(file) => *file = self.for_writing(file, "json")?,
                Operation::Goto(address) | Operation::NewWindow(address) => self.admit_address(address)?,
                _ => {}
            },
            Command::Check(check) => match &mut check.condition {
                Condition::MatchesTree { pattern: TreeSource::File(file), .. } => *file = self.for_reading(file)?,
                Condition::Looks(_) if self.reach == Reach::Evidence => {
                    let message = "baselines lie outside the evidence folder".to_owned();
                    return Err(denied(message, "take a screenshot, and compare it on your side"));
                }
                Condition::Looks(look) => {
                    let picture = self.for_reading(Path::new(&look.name))?;
                    if look.design {
                        look.name = picture.to_string_lossy().into_owned();
                    }
                    look.design_nodes = look.design_nodes.as_deref().map(|file| self.for_reading(file)).transpose()?;
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// A confined caller gets only the variables that were set aside for it, and not this process's own tokens.
    fn secret(&self, name: &str, request: &Request) -> Result<String> {
        let variable = if self.reach == Reach::Machine { name.to_owned() } else { format!("UIPROOF_SECRET_{name}") };
        // A caller that names its folder has its own environment too, and has sent what is set there.
        let ours = || std::env::var(&variable).ok().filter(|_| request.folder.is_none());
        request.secrets.get(name).cloned().or_else(ours).filter(|value| !value.is_empty()).ok_or_else(|| {
            Error::new(Code::SecretMissing, format!("the secret {} is not set", quote(name)))
                .hint(format!("set the environment variable {variable}"))
        })
    }
}
