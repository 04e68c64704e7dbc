//! Writes one run's folder: the files first, and then the line that lists their hashes.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use uiproof_core::Result;

use crate::files::not_written;
use crate::format::{Artifact, JOURNAL, Line, sha256};

pub(crate) struct Writer {
    pub folder: PathBuf,
    /// The hash of the last line.
    pub head: String,
    /// `None` after the file was replaced, until the next line.
    journal: Option<File>,
    length: u64,
    /// In lower case, as some file systems have it.
    paths: HashSet<String>,
    /// The files that the next line will list.
    pub unlisted: Vec<Artifact>,
    replaced: HashMap<String, Artifact>,
}

impl Writer {
    pub fn create(folder: PathBuf) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let journal = File::create_new(&path).map_err(|cause| not_written(&path, cause))?;
        let paths = HashSet::from([JOURNAL.to_owned()]);
        Ok(Writer {
            folder,
            head: String::new(),
            journal: Some(journal),
            length: 0,
            paths,
            unlisted: Vec::new(),
            replaced: HashMap::new(),
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(&path.to_lowercase())
    }

    /// Writes a file for the next line to list.
    pub fn put(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let artifact = self.write(path, bytes)?;
        self.unlisted.push(artifact);
        Ok(())
    }

    /// Replaces a file. The lines that list it keep its old hash until [`relist`](Self::relist).
    pub fn replace(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let written = self.write(path, bytes)?;
        self.replaced.insert(path.to_owned(), written);
        Ok(())
    }

    /// Brings the hashes of the replaced files up to date.
    pub fn relist(&mut self) -> Result<()> {
        if self.replaced.is_empty() {
            return Ok(());
        }
        let mut lines = self.lines()?;
        let listed = lines.iter_mut().filter_map(Line::since_mut).flat_map(|since| &mut since.files);
        for file in listed.chain(&mut self.unlisted) {
            *file = self.replaced.remove(&file.path).unwrap_or_else(|| file.clone());
        }
        self.replace_lines(&lines)
    }

    /// Writes a file whole or not at all.
    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<Artifact> {
        let (file, part) = (self.folder.join(path), self.folder.join(".part"));
        let parent = file.parent().unwrap_or(&self.folder);
        let written = fs::create_dir_all(parent).and_then(|()| fs::write(&part, bytes));
        if let Err(cause) = written.and_then(|()| fs::rename(&part, &file)) {
            let _ = fs::remove_file(&part);
            return Err(not_written(&file, cause));
        }
        self.paths.insert(path.to_lowercase());
        Ok(Artifact { path: path.to_owned(), sha256: sha256(&[bytes]), bytes: bytes.len() as u64 })
    }

    /// Appends a line whole or not at all. With `sync`, it has reached the disk on return.
    pub fn append(&mut self, mut line: Line, sync: bool) -> Result<()> {
        if let Some(since) = line.since_mut() {
            since.files = self.unlisted.clone();
        }
        let (text, hash) = line.to_hashed_text(&self.head);
        let path = self.folder.join(JOURNAL);
        let journal = match &mut self.journal {
            Some(journal) => journal,
            closed => closed.insert(open_at_end(&path).map_err(|cause| not_written(&path, cause))?),
        };
        let written = journal.write_all(text.as_bytes());
        if let Err(cause) = written.and_then(|()| if sync { journal.sync_data() } else { Ok(()) }) {
            // Should this fail too, a reader drops the line for its missing newline.
            let _ = journal.set_len(self.length).and_then(|()| journal.seek(SeekFrom::Start(self.length)));
            return Err(not_written(&path, cause));
        }
        self.unlisted.clear();
        self.length += text.len() as u64;
        self.head = hash;
        Ok(())
    }

    /// The lines so far. They are read back, since a long session must not hold them all, and so are checked:
    /// hashing them again would otherwise make somebody's edit look genuine.
    pub fn lines(&self) -> Result<Vec<Line>> {
        let path = self.folder.join(JOURNAL);
        let text = fs::read_to_string(&path).map_err(|cause| not_written(&path, cause))?;
        let mut head = "";
        let lines = text.lines().map(|line| {
            head = Line::check_hash(line, head).filter(|(_, is_true)| *is_true)?.0;
            serde_json::from_str(line).ok()
        });
        let lines: Option<Vec<Line>> = lines.collect();
        lines.filter(|_| head == self.head).ok_or_else(|| not_written(&path, "another program has changed it"))
    }

    /// Replaces the journal with `lines`, in one move.
    pub fn replace_lines(&mut self, lines: &[Line]) -> Result<()> {
        let (mut text, mut head) = (String::new(), String::new());
        for line in lines {
            let (stored, hash) = line.to_hashed_text(&head);
            text += &stored;
            head = hash;
        }
        // Not every file system on Windows can replace a file that is open.
        self.journal = None;
        self.write(JOURNAL, text.as_bytes())?;
        (self.length, self.head) = (text.len() as u64, head);
        Ok(())
    }
}

fn open_at_end(path: &Path) -> io::Result<File> {
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::End(0)).map(|_| file)
}
