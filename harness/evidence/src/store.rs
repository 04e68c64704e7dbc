//! The evidence folder: where each run goes, and which process is writing to it.
//!
//! ```text
//! runs/<batch>/<contract>/<platform>/journal.jsonl
//! history/<day>.jsonl
//! approvals/<id>.json
//! ```

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use uiproof_core::locked;

use crate::clock;
use crate::files::{children, file_name};
use crate::format::sha256;

/// Marks a batch as ours, and is locked while a process writes to it.
pub(crate) const LOCK: &str = ".lock";
/// Marks a run that is not in the database yet, and keeps its batch from being pruned.
pub(crate) const UNPUSHED: &str = ".unpushed";
/// In a finished batch: a cache of its size and its runs.
pub(crate) const INDEX: &str = ".index";
/// In a batch that was pruned in part: the runs that were spared.
pub(crate) const PRUNED: &str = ".pruned";

/// The evidence folder: `UIPROOF_EVIDENCE`, or else `uiproof` in Cargo's `target` folder.
pub fn folder(target: &Path) -> PathBuf {
    let moved = std::env::var_os("UIPROOF_EVIDENCE").filter(|path| !path.is_empty());
    moved.map_or_else(|| target.join("uiproof"), |path| std::path::absolute(&path).unwrap_or(path.into()))
}

/// The folder that holds the runs of this process's contracts, if any has begun.
pub fn current_batch(evidence: &Path) -> Option<PathBuf> {
    let batches = locked(&BATCHES);
    batches.iter().rfind(|batch| batch.evidence == evidence).map(|batch| batch.folder.clone())
}

static BATCHES: Mutex<Vec<Arc<Batch>>> = Mutex::new(Vec::new());

/// Called when a batch is created, with the others from the oldest to the newest.
type Prune<'a> = &'a dyn Fn(&[PathBuf]);

/// The runs that were started together.
pub(crate) struct Batch {
    pub evidence: PathBuf,
    pub folder: PathBuf,
    _lock: File,
}

impl Batch {
    /// The batch that this process's contracts share.
    pub fn shared(evidence: &Path, prune: Prune<'_>) -> io::Result<Arc<Batch>> {
        let mut batches = locked(&BATCHES);
        if let Some(batch) = batches.iter().rfind(|batch| batch.evidence == evidence && batch.folder.is_dir()) {
            return Ok(batch.clone());
        }
        // nextest gives each test a process of its own, and all of them this variable.
        let tag = std::env::var("NEXTEST_RUN_ID").map(|id| sha256(&[id.as_bytes()]));
        let batch = Batch::open(evidence, &tag.unwrap_or_else(|_| uuid::Uuid::new_v4().to_string())[..8], prune)?;
        batches.push(batch.clone());
        Ok(batch)
    }

    /// A batch for one agent session. A daemon lives long, and its old sessions must be pruned meanwhile.
    pub fn own(evidence: &Path, prune: Prune<'_>) -> io::Result<Arc<Batch>> {
        Batch::open(evidence, &uuid::Uuid::new_v4().to_string()[..8], prune)
    }

    fn open(evidence: &Path, tag: &str, prune: Prune<'_>) -> io::Result<Arc<Batch>> {
        let runs = subfolder(evidence, "runs")?;
        let turn = lock_file(&runs)?;
        unless_unsupported(turn.lock())?;
        let mut batches = children(&runs);
        batches.retain(|batch| batch.join(LOCK).is_file());
        let joined = batches.iter().position(|batch| batch.to_string_lossy().ends_with(tag));
        let folder = joined.map(|at| batches.remove(at)).unwrap_or_else(|| {
            runs.join(format!("{}-{tag}", clock::now().replace(['-', ':', '.', 'Z'], "").replace('T', "-")))
        });
        fs::create_dir_all(&folder)?;
        let lock = lock_file(&folder)?;
        unless_unsupported(lock.lock_shared())?;
        if joined.is_none() {
            prune(&batches);
        } else {
            let _ = fs::remove_file(folder.join(INDEX));
        }
        Ok(Arc::new(Batch { evidence: evidence.to_owned(), folder, _lock: lock }))
    }

    /// Makes a new folder for a run: `a::web` gets `a/web`, and then `a/web-2`.
    pub fn new_run(&self, name: &str, is_for_database: bool) -> io::Result<PathBuf> {
        let mut parts: Vec<String> = name.split("::").map(file_name).collect();
        let last = parts.pop().unwrap_or_default();
        let parent = parts.iter().take(8).fold(self.folder.clone(), |path, part| path.join(part));
        fs::create_dir_all(&parent)?;
        let mut folder = parent.join(&last);
        for number in 2.. {
            match fs::create_dir(&folder) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    folder = parent.join(format!("{last}-{number}"));
                }
                Err(cause) => return Err(cause),
                Ok(()) => break,
            }
        }
        if is_for_database {
            fs::write(folder.join(UNPUSHED), "")?;
        }
        Ok(folder)
    }
}

/// Lets a run be pruned, now that the database has it.
#[cfg(feature = "postgres")]
pub(crate) fn mark_pushed(run: &Path) {
    let _ = fs::remove_file(run.join(UNPUSHED));
}

/// Whether no process is left that could add to a run.
#[cfg(feature = "postgres")]
pub(crate) fn is_abandoned(run: &Path) -> bool {
    run.ancestors().find(|batch| batch.join(LOCK).is_file()).is_none_or(is_unused)
}

/// Whether no process is writing to a batch.
pub(crate) fn is_unused(batch: &Path) -> bool {
    File::open(batch.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
}

/// Whether pruning has removed a run of this batch, alone or with the whole batch.
pub(crate) fn was_pruned(batch: &Path, run: &Path) -> bool {
    let spared = fs::read(batch.join(PRUNED)).ok().and_then(|bytes| serde_json::from_slice::<Vec<String>>(&bytes).ok());
    let is_left_out = |spared: Vec<String>| run.strip_prefix(batch).is_ok_and(|run| !spared.contains(&portable(run)));
    !batch.is_dir() || (!run.exists() && spared.is_some_and(is_left_out))
}

/// The batch that a run's folder lies in. It is known by its name, since a copy may lack the hidden files.
pub(crate) fn batch_of(run: &Path) -> Option<&Path> {
    run.ancestors().find(|folder| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
        name.split('-').map(|part| is_hex(part).then_some(part.len())).eq([8, 9, 8].map(Some))
    })
}

/// A relative path with `/` between its parts, on every system.
pub(crate) fn portable(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// The evidence folder that is, or holds, `path`.
pub(crate) fn around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join("history").is_dir() && folder.join("runs").is_dir())
}

/// Makes a folder in the evidence folder, hidden from git.
pub(crate) fn subfolder(evidence: &Path, name: &str) -> io::Result<PathBuf> {
    // `UIPROOF_EVIDENCE` may name a folder that holds the user's own files, which git must go on seeing.
    let is_new = children(evidence).iter().all(|child| child.is_dir() && !child.ends_with(".git") && is_ours(child));
    let folder = evidence.join(name);
    fs::create_dir_all(&folder)?;
    for ignore in is_new.then_some(evidence).into_iter().chain([&*folder]).map(|folder| folder.join(".gitignore")) {
        if !fs::metadata(&ignore).is_ok_and(|file| file.len() > 0) {
            fs::write(ignore, "*\n")?;
        }
    }
    Ok(folder)
}

fn is_ours(folder: &Path) -> bool {
    ["runs", "history", "approvals", "report", "apps", "locks"].iter().any(|name| folder.ends_with(name))
}

fn lock_file(folder: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).read(true).write(true).open(folder.join(LOCK))
}

fn unless_unsupported(locked: io::Result<()>) -> io::Result<()> {
    locked.or_else(|cause| if cause.kind() == io::ErrorKind::Unsupported { Ok(()) } else { Err(cause) })
}
