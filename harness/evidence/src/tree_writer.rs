//! Redacts, compares and stores a run's trees on a thread of its own, so that no step waits for a large page.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;

use uiproof_core::{Error, Node, Rect, Result, Snapshot, diff_lines, locked};

use crate::files::not_written;
use crate::format::{Artifact, Effect, TREES, excerpt_of_changes, hex, safe_json};
use crate::paint::secret_places;
use crate::redacting_writer::RedactingWriter;
use crate::redaction::{Secrets, StoredText, any_text};
use crate::tree_update::{self, Bases, Part, TreeUpdate};

/// When this many jobs wait, a step does too. That bounds the memory, and the trees that a kill can lose.
const MAX_JOBS: usize = 16;
/// How many redacted trees are cached: an action's tree is needed again after those of the checks that follow it.
const MAX_CACHED: usize = 4;
/// How many bytes of text at each end of an unchanged range could be part of a secret that spans several nodes.
const CONTEXT: usize = 256;

enum Job {
    Store {
        tree: Arc<Snapshot>,
        whole: bool,
    },
    /// The screenshot at this path shows this area of the latest tree.
    Screenshot(String, Rect),
    Compare {
        step: usize,
        before: Arc<Snapshot>,
        after: Arc<Snapshot>,
    },
    /// Takes the secrets out of all that is stored.
    Rewrite,
}

/// The handle of the thread. Dropping it waits for the jobs that are left.
pub(crate) struct TreeWriter {
    folder: PathBuf,
    jobs: Option<SyncSender<(Job, Arc<Secrets>)>>,
    thread: Option<JoinHandle<()>>,
    failure: Arc<OnceLock<Error>>,
    latest: Option<Arc<Snapshot>>,
    count: usize,
}

impl TreeWriter {
    pub fn start(folder: &Path, journal: Arc<Mutex<RedactingWriter>>) -> Result<Self> {
        let (jobs, queue) = sync_channel::<(Job, Arc<Secrets>)>(MAX_JOBS);
        let failure = Arc::new(OnceLock::new());
        let (failed, path) = (failure.clone(), folder.join(TREES));
        let thread = std::thread::Builder::new().name("uiproof-evidence".to_owned()).spawn(move || {
            let (file, screenshots, cache) = (TreeFile::new(path), Vec::new(), VecDeque::new());
            let mut worker = Worker { journal, file, screenshots, cache, secrets: Arc::default() };
            for (job, secrets) in queue {
                // After a failure no more trees are stored, as they would get other lines than the journal gives.
                if failed.get().is_none() || matches!(job, Job::Rewrite) {
                    worker.run(job, secrets).unwrap_or_else(|error| drop(failed.set(error)));
                }
            }
            locked(&worker.journal).list_files(worker.file.artifact());
        });
        let thread = Some(thread.map_err(|cause| not_written(folder, cause))?);
        Ok(TreeWriter { folder: folder.to_owned(), jobs: Some(jobs), thread, failure, latest: None, count: 0 })
    }

    fn send(&self, job: Job, secrets: &Arc<Secrets>) {
        if self.jobs.as_ref().is_none_or(|jobs| jobs.send((job, secrets.clone())).is_err()) {
            self.note_stopped();
        }
    }

    fn note_stopped(&self) {
        let _ = self.failure.set(not_written(&self.folder.join(TREES), "the thread that writes it has stopped"));
    }

    /// Queues a tree, and gives the reference that the journal holds for it. With `whole`, it is not stored as an
    /// update, so that its line can be read alone.
    pub fn store(&mut self, tree: &Arc<Snapshot>, whole: bool, secrets: &Arc<Secrets>) -> String {
        if whole || self.latest.as_ref().is_none_or(|latest| !Arc::ptr_eq(latest, tree)) {
            (self.latest, self.count) = (Some(tree.clone()), self.count + 1);
            self.send(Job::Store { tree: tree.clone(), whole }, secrets);
        }
        format!("{TREES}#{}", self.count)
    }

    /// Keeps the tree that a stored screenshot shows, so that a secret that is learnt later can be painted over.
    pub fn link_screenshot(&mut self, path: &str, area: Rect, tree: &Arc<Snapshot>, secrets: &Arc<Secrets>) {
        self.store(tree, false, secrets);
        self.send(Job::Screenshot(path.to_owned(), area), secrets);
    }

    /// Works out what the action at `step` changed, for a later line of the journal.
    pub fn compare(&self, step: usize, before: Arc<Snapshot>, after: Arc<Snapshot>, secrets: &Arc<Secrets>) {
        self.send(Job::Compare { step, before, after }, secrets);
    }

    /// Takes `secrets` out of the trees, screenshots and journal lines that are stored already.
    pub fn rewrite(&self, secrets: &Arc<Secrets>) {
        self.send(Job::Rewrite, secrets);
    }

    /// The first failure so far.
    pub fn status(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Waits until every job is done.
    pub fn finish(&mut self) -> Result<()> {
        self.jobs = None;
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            self.note_stopped();
        }
        self.status()
    }
}

impl Drop for TreeWriter {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

struct Worker {
    journal: Arc<Mutex<RedactingWriter>>,
    file: TreeFile,
    /// Each screenshot's path and area, and the line of the tree that it shows.
    screenshots: Vec<(String, Rect, usize)>,
    /// The latest trees, as they came and without `secrets`.
    cache: VecDeque<(Arc<Snapshot>, Arc<Snapshot>)>,
    secrets: Arc<Secrets>,
}

impl Worker {
    fn run(&mut self, job: Job, secrets: Arc<Secrets>) -> Result<()> {
        if !Arc::ptr_eq(&self.secrets, &secrets) {
            self.secrets = secrets;
            self.cache.clear();
        }
        match job {
            Job::Store { tree, whole } => {
                let tree = self.redacted(tree);
                self.file.append(&tree, whole).map_err(|cause| not_written(&self.file.path, cause))?;
            }
            Job::Screenshot(path, area) => self.screenshots.push((path, area, self.file.stored_whole.len())),
            Job::Compare { step, before, after } => {
                let (before, after) = (self.redacted(before), self.redacted(after));
                let changes = if Arc::ptr_eq(&before, &after) { Vec::new() } else { diff_lines(&before, &after) };
                let changes = excerpt_of_changes(changes.into_iter());
                locked(&self.journal).effects.push(Effect { step, changes });
            }
            Job::Rewrite => {
                let lines = locked(&self.journal).rewrite(&self.secrets);
                // The trees are cleaned even if the journal could not be.
                self.rewrite_trees().and(lines)?;
                locked(&self.journal).writer.relist()?;
            }
        }
        Ok(())
    }

    fn redacted(&mut self, tree: Arc<Snapshot>) -> Arc<Snapshot> {
        let same = self.cache.iter().find(|(raw, _)| Arc::ptr_eq(raw, &tree));
        if let Some((_, clean)) = same.or(self.cache.front().filter(|(raw, _)| *raw == tree)) {
            return clean.clone();
        }
        let clean = self.secrets.redact_tree(&tree).map_or_else(|| tree.clone(), Arc::new);
        self.cache.truncate(MAX_CACHED - 1);
        self.cache.push_front((tree, clean.clone()));
        clean
    }

    fn rewrite_trees(&mut self) -> Result<()> {
        if !self.file.text.may_hold(&self.secrets) {
            return Ok(());
        }
        let path = self.file.path.clone();
        let failed = |cause| not_written(&path, cause);
        let mut new = TreeFile::new(path.with_file_name(".trees"));
        let mut copy = || {
            let stored = tree_update::read(BufReader::new(File::open(&path).map_err(failed)?));
            for (tree, whole) in stored.zip(&self.file.stored_whole) {
                let tree = tree.map_err(failed)?;
                let clean = self.secrets.redact_tree(&tree).map(Arc::new);
                new.append(clean.as_ref().unwrap_or(&tree), *whole).map_err(failed)?;
                let shown = self.screenshots.iter().filter(|(.., line)| *line == new.stored_whole.len());
                for (screenshot, area, _) in shown.filter(|_| clean.is_some()) {
                    locked(&self.journal).paint_over(screenshot, *area, &secret_places(&self.secrets, &tree))?;
                }
            }
            // Writing the trees again must not make somebody's edit look genuine.
            if hmac_sha256::Hash::hash(&fs::read(&path).map_err(failed)?) != self.file.hash.finalize() {
                return Err(not_written(&path, "another program has changed it"));
            }
            self.file.handle = None;
            fs::rename(&new.path, &path).map_err(failed)
        };
        if let Err(error) = copy() {
            // What cannot be cleaned must not stay.
            let _ = (fs::remove_file(&new.path), fs::remove_file(&path));
            self.file = TreeFile::new(path);
            return Err(error);
        }
        self.file = TreeFile { path, ..new };
        Ok(())
    }
}

/// `trees.jsonl` while it is written. It is created with its first line.
struct TreeFile {
    path: PathBuf,
    handle: Option<File>,
    length: u64,
    hash: hmac_sha256::Hash,
    bases: Bases,
    /// For each line, whether it was asked to be whole.
    stored_whole: Vec<bool>,
    text: StoredText,
}

impl TreeFile {
    fn new(path: PathBuf) -> Self {
        let (hash, bases, text) = (hmac_sha256::Hash::new(), Bases::default(), StoredText::default());
        TreeFile { path, handle: None, length: 0, hash, bases, stored_whole: Vec::new(), text }
    }

    /// Appends a line, or nothing.
    fn append(&mut self, tree: &Arc<Snapshot>, whole: bool) -> io::Result<()> {
        let base = if whole { &[] } else { self.bases.get(tree.partial) };
        let update = TreeUpdate::between(base, tree);
        let line = safe_json(&update) + "\n";
        let file = match &mut self.handle {
            Some(file) => file,
            none => none.insert(File::create(&self.path)?),
        };
        file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(self.length)))?;
        self.length += line.len() as u64;
        self.hash.update(&line);
        remember_text(&mut self.text, tree, &update, base);
        self.stored_whole.push(whole);
        self.bases.set(tree);
        Ok(())
    }

    fn artifact(&self) -> Option<Artifact> {
        let sha256 = hex(self.hash.finalize());
        self.handle.is_some().then(|| Artifact { path: TREES.to_owned(), sha256, bytes: self.length })
    }
}

/// Notes the texts that an update adds: each by itself, and then what is drawn, run together with what is around it.
fn remember_text(stored: &mut StoredText, tree: &Snapshot, update: &TreeUpdate<'_>, base: &[Node]) {
    /// How many of `nodes` it takes to draw [`CONTEXT`] bytes.
    fn reach<'a>(nodes: impl Iterator<Item = &'a Node>) -> usize {
        let before_each = nodes.scan(0, |bytes, node| Some(std::mem::replace(bytes, *bytes + node.text.len())));
        before_each.take_while(|bytes| *bytes < CONTEXT).count()
    }
    let mut drawn = String::new();
    for part in &update.nodes {
        match part {
            Part::Node(node) => {
                any_text(node, |text| {
                    stored.push(text);
                    false
                });
                drawn += &node.text;
            }
            Part::Range(first, count, ..) => {
                let nodes = &base[*first..][..*count];
                let head = reach(nodes.iter());
                let tail = nodes.len() - reach(nodes[head..].iter().rev());
                drawn.extend(nodes[..head].iter().map(|node| node.text.as_str()));
                drawn.extend((head < tail).then_some('\n'));
                drawn.extend(nodes[tail..].iter().map(|node| node.text.as_str()));
            }
        }
    }
    [&tree.url, &tree.title, &drawn].into_iter().for_each(|text| stored.push(text));
}
