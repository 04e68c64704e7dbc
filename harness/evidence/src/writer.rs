//! Writes one run's folder: the files first, and then the line that vouches for them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use uiproof_core::Result;

use crate::files::not_written;
use crate::format::{Artifact, JOURNAL, Line};
use crate::stamp;

pub(crate) struct Writer {
    pub folder: PathBuf,
    /// The hash of the last line.
    pub head: String,
    journal: File,
    length: u64,
    /// In lower case, as some file systems have it.
    paths: HashSet<String>,
    /// The files that the next line will vouch for.
    pub unvouched: Vec<Artifact>,
}

impl Writer {
    pub fn create(folder: PathBuf) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let journal = File::create_new(&path).map_err(|cause| not_written(&path, cause))?;
        let paths = HashSet::from([JOURNAL.to_owned()]);
        Ok(Writer { folder, head: String::new(), journal, length: 0, paths, unvouched: Vec::new() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(&path.to_lowercase())
    }

    /// Writes a file for the next line to vouch for.
    pub fn put(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let artifact = self.write(path, bytes, stamp::digest(&[bytes]))?;
        self.unvouched.push(artifact);
        Ok(())
    }

    /// Writes a tree under its hash, unless it is there already, and gives its path.
    pub fn put_tree(&mut self, json: &str) -> Result<String> {
        let hash = stamp::digest(&[json.as_bytes()]);
        let path = tree_path(&hash);
        if !self.has(&path) {
            let artifact = self.write(&path, json.as_bytes(), hash)?;
            self.unvouched.push(artifact);
        }
        Ok(path)
    }

    /// Writes a file whole or not at all.
    pub fn write(&mut self, path: &str, bytes: &[u8], sha256: String) -> Result<Artifact> {
        let (file, part) = (self.folder.join(path), self.folder.join(".part"));
        let parent = file.parent().unwrap_or(&self.folder);
        let written = fs::create_dir_all(parent).and_then(|()| fs::write(&part, bytes));
        if let Err(cause) = written.and_then(|()| fs::rename(&part, &file)) {
            let _ = fs::remove_file(&part);
            return Err(not_written(&file, cause));
        }
        self.paths.insert(path.to_lowercase());
        Ok(Artifact { path: path.to_owned(), sha256, bytes: bytes.len() as u64 })
    }

    /// Appends a line whole or not at all. With `durable`, it has reached the disk on return.
    pub fn append(&mut self, mut line: Line, durable: bool) -> Result<()> {
        if let Some(since) = line.since_mut() {
            since.files = self.unvouched.clone();
        }
        let (text, hash) = line.seal(&self.head);
        let written = self.journal.write_all(text.as_bytes());
        if let Err(cause) = written.and_then(|()| if durable { self.journal.sync_data() } else { Ok(()) }) {
            // Should this fail too, a reader drops the line for its missing newline.
            let _ = self.journal.set_len(self.length).and_then(|()| self.journal.seek(SeekFrom::Start(self.length)));
            return Err(not_written(&self.folder.join(JOURNAL), cause));
        }
        self.unvouched.clear();
        self.length += text.len() as u64;
        self.head = hash;
        Ok(())
    }

    /// The lines so far. They are read back, since a long session must not hold them all, and so are checked:
    /// sealing them again would otherwise vouch for somebody's edit.
    pub fn lines(&self) -> Result<Vec<Line>> {
        let path = self.folder.join(JOURNAL);
        let text = fs::read_to_string(&path).map_err(|cause| not_written(&path, cause))?;
        let mut head = "";
        let lines = text.lines().map(|line| {
            head = Line::unseal(line, head).filter(|(_, is_true)| *is_true)?.0;
            serde_json::from_str(line).ok()
        });
        let lines: Option<Vec<Line>> = lines.collect();
        lines.filter(|_| head == self.head).ok_or_else(|| not_written(&path, "another program has changed it"))
    }

    /// Replaces the journal with `lines`, in one move.
    pub fn reseal(&mut self, lines: &[Line]) -> Result<()> {
        let (mut text, mut head) = (String::new(), String::new());
        for line in lines {
            let (sealed, hash) = line.seal(&head);
            text += &sealed;
            head = hash;
        }
        self.write(JOURNAL, text.as_bytes(), String::new())?;
        let path = self.folder.join(JOURNAL);
        let reopen = || -> io::Result<File> {
            let mut journal = File::options().write(true).open(&path)?;
            journal.seek(SeekFrom::End(0))?;
            Ok(journal)
        };
        self.journal = reopen().map_err(|cause| not_written(&path, cause))?;
        (self.length, self.head) = (text.len() as u64, head);
        Ok(())
    }
}

pub(crate) fn tree_path(hash: &str) -> String {
    format!("trees/{}.json", &hash[..20])
}
