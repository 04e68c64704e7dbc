//! Uploads and downloads through Selenium Grid's file endpoints, which carry each file as a ZIP archive in base64.

use std::collections::HashSet;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::Scratch;
use uiproof_support::webdriver::{Session, decode_base64};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::connection::no_answer;
use crate::driver::{DOWNLOAD_START_TIMEOUT, RemoteFiles, no_download, protocol_error};

/// The capability that has a node keep a session's downloads. It is not asked for by default, since a grid then offers
/// only the nodes that were started with managed downloads.
const DOWNLOADS: &str = "se:downloadsEnabled";
/// The largest file, either way. In base64 it must fit in one WebDriver message.
const MAX_BYTES: u64 = 64 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct GridFiles {
    session: Arc<Session>,
    /// The names of the downloads that were fetched, and the folders that hold them here.
    fetched: HashSet<String>,
    folders: Vec<Scratch>,
}

impl GridFiles {
    pub fn new(session: Arc<Session>) -> GridFiles {
        GridFiles { session, fetched: HashSet::new(), folders: Vec::new() }
    }

    /// Waits for the next download where no event tells of it, by watching the node's folder.
    pub fn await_download(&mut self, deadline: Deadline) -> Result<Value> {
        self.require_downloads()?;
        let mut start = Some(deadline.capped(DOWNLOAD_START_TIMEOUT));
        loop {
            let listed = self.session.get("/se/files", deadline)?;
            let names = listed["names"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let new: Vec<&str> = names.filter(|name| !self.fetched.contains(*name)).collect();
            // Firefox keeps an empty file under the final name, beside the part that it is writing.
            if let Some(name) = new.iter().min().filter(|_| !new.iter().any(|name| is_unfinished(name))) {
                return Ok(json!({ "name": name, "path": self.fetch(name, deadline)? }));
            }
            start = start.filter(|_| new.is_empty());
            if start.is_some_and(|start| start.left() <= POLL_INTERVAL) {
                return Err(no_download("none after 5s"));
            } else if deadline.left() <= POLL_INTERVAL {
                return Err(no_answer("the download is still running"));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

fn is_unfinished(name: &str) -> bool {
    [".crdownload", ".part"].iter().any(|end| name.ends_with(end))
        || [".com.google.Chrome.", ".org.chromium.Chromium.", ".com.microsoft.Edge."]
            .iter()
            .any(|it| name.starts_with(it))
}

impl RemoteFiles for GridFiles {
    fn send(&self, files: &[PathBuf], deadline: Deadline) -> Result<Vec<PathBuf>> {
        let send = |file: &PathBuf| {
            let archive = zip(file).map_err(|cause| {
                Error::new(Code::InvalidArgs, format!("cannot send {}: {cause}", quote(&file.to_string_lossy())))
                    .hint("a remote browser takes files of up to 64 MiB, and no folder")
            })?;
            let path = self.session.post("/se/file", &json!({ "file": BASE64_STANDARD.encode(archive) }), deadline)?;
            path.as_str().map(PathBuf::from).ok_or_else(|| protocol_error("an uploaded file got no path"))
        };
        files.iter().map(send).collect()
    }

    fn require_downloads(&self) -> Result<()> {
        if self.session.capabilities()[DOWNLOADS] == true {
            return Ok(());
        }
        Err(Error::unsupported("downloading in this remote browser").hint(format!(
            "on Selenium Grid, add \"{DOWNLOADS}\": true to the capabilities, and start the nodes with \
             `--enable-managed-downloads true`"
        )))
    }

    fn fetch(&mut self, path: &str, deadline: Deadline) -> Result<PathBuf> {
        // The node's system may not be ours.
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let answer = self.session.post("/se/files", &json!({ "name": name }), deadline)?;
        let (archive, folder) = (decode_base64(&answer["contents"])?, Scratch::new()?);
        let file = folder.path().join(Path::new(name).file_name().unwrap_or("download".as_ref()));
        unzip(&archive).and_then(|content| std::fs::write(&file, content)).map_err(|cause| {
            Error::new(Code::ConnectionLost, format!("cannot fetch the download {}: {cause}", quote(name)))
                .hint("a remote browser gives files of up to 64 MiB")
        })?;
        self.fetched.insert(name.to_owned());
        self.folders.push(folder);
        Ok(file)
    }
}

fn read_within_limit(from: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    from.take(MAX_BYTES + 1).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_BYTES { Err(io::Error::other("it is too large")) } else { Ok(content) }
}

fn zip(file: &Path) -> io::Result<Vec<u8>> {
    let content = read_within_limit(std::fs::File::open(file)?)?;
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(file.file_name().unwrap_or_default().to_string_lossy(), SimpleFileOptions::default())?;
    archive.write_all(&content)?;
    Ok(archive.finish()?.into_inner())
}

fn unzip(archive: &[u8]) -> io::Result<Vec<u8>> {
    read_within_limit(ZipArchive::new(Cursor::new(archive))?.by_index(0)?)
}
