//! What a caller may touch on the machine that runs its commands: files, programs and variables.

use std::path::{Component, Path, PathBuf};

use uiproof_core::address::scheme;
use uiproof_core::text::quote;
use uiproof_core::{
    Action, Code, Command, Condition, Entry, Error, Gesture, Operation, PhoneOperation, Result, TreeSource,
};

use super::Request;

/// What the callers of a transport may access. The project's policy applies to all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The caller has this machine's files and programs anyway: the command line, the C library.
    Machine,
    /// The caller may read the project's files, write into the evidence folder, and start configured apps: MCP.
    Project,
    /// The caller has only the evidence folder and the configured apps: HTTP.
    Evidence,
}

/// An access level, with the folders that it refers to.
pub(crate) struct AccessLimits {
    pub access: Access,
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

impl AccessLimits {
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
        let found = match self.access {
            Access::Machine => Some(self.folder.join(path)),
            Access::Project => own().filter(|path| path.exists()).or_else(|| inside(path, &self.folder, &self.folder)),
            Access::Evidence => own(),
        };
        found.ok_or_else(|| self.access_denied(path))
    }

    /// The extension is required, so that no command can overwrite the config with its policy.
    pub fn for_writing(&self, path: &Path, extension: &str) -> Result<PathBuf> {
        if !path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)) {
            let message = format!("{} does not end in .{extension}", quote(&path.to_string_lossy()));
            return Err(Error::new(Code::InvalidArgs, message).hint(format!("name a .{extension} file")));
        }
        self.place_to_write(path)
    }

    fn place_to_write(&self, path: &Path) -> Result<PathBuf> {
        if self.access == Access::Machine {
            return Ok(self.folder.join(path));
        }
        let found = inside(path, &self.files(), &self.files()).ok_or_else(|| self.access_denied(path))?;
        // A failure shows when the file is written.
        _ = found.parent().map(std::fs::create_dir_all);
        Ok(found)
    }

    fn access_denied(&self, path: &Path) -> Error {
        let message = format!("this caller may not access {}", quote(&path.to_string_lossy()));
        denied(message, "give a plain name: it stands for a file in `files`, in the evidence folder")
    }

    /// Refuses an address that would show this machine's files, whatever the policy allows.
    pub fn admit_address(&self, address: &str) -> Result<()> {
        let local = matches!(scheme(address).as_deref(), Some("file" | "view-source" | "filesystem" | "chrome"));
        if local && self.access != Access::Machine {
            return Err(denied(format!("this caller may not access {}", quote(address)), "serve the page over HTTP"));
        }
        Ok(())
    }

    /// Makes each path in a command absolute, fills in its secret, and refuses what the caller may not access.
    pub fn admit(&self, command: &mut Command, request: &Request) -> Result<()> {
        if let Some(Entry::Secret { name, value }) = command.entry_mut() {
            *value = Some(self.secret(name, request)?.into());
        }
        match command {
            Command::Act(Action::Element { gesture: Gesture::Upload(files), .. }) => {
                for file in files {
                    *file = self.for_reading(file)?;
                }
            }
            Command::Act(Action::Device(operation)) => match operation {
                Operation::Install(file) | Operation::LoadState(file) => *file = self.for_reading(file)?,
                Operation::Phone(PhoneOperation::AddMedia(file)) => *file = self.for_reading(file)?,
                Operation::SaveState(file) => *file = self.for_writing(file, "json")?,
                // A download may be of any kind. The policy refuses the endings of the config and of journals.
                Operation::DownloadTo(file) => *file = self.place_to_write(file)?,
                Operation::Goto(address) | Operation::NewWindow(address) => self.admit_address(address)?,
                _ => {}
            },
            Command::Check(check) => match check.condition.positive_mut() {
                Condition::MatchesTree { pattern: TreeSource::File(file), .. } => *file = self.for_reading(file)?,
                Condition::Looks(_) if self.access == Access::Evidence => {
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

    /// MCP and HTTP callers get only the `UIPROOF_SECRET_*` variables, and so never this process's own tokens.
    fn secret(&self, name: &str, request: &Request) -> Result<String> {
        let variable = if self.access == Access::Machine { name.to_owned() } else { format!("UIPROOF_SECRET_{name}") };
        // A caller that names its folder has its own environment too, and has sent what is set there.
        let ours = || std::env::var(&variable).ok().filter(|_| request.folder.is_none());
        request.secrets.get(name).cloned().or_else(ours).filter(|value| !value.is_empty()).ok_or_else(|| {
            Error::new(Code::SecretMissing, format!("the secret {} is not set", quote(name)))
                .hint(format!("set the environment variable {variable}"))
        })
    }
}
