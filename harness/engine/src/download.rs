//! Downloads: copying one to a path that lasts, and keeping them for the evidence of a run that does not pass.

use std::path::{Path, PathBuf};

use serde_json::Value;
use uiproof_core::text::quote;
use uiproof_core::{Attachment, Code, Error, Result};

use crate::evidence::Evidence;
use crate::observer::Observer;

/// How many bytes of downloads go into the evidence of one run, the latest first.
const MAX_IN_EVIDENCE: u64 = 32 << 20;

/// The files that a session has downloaded, with the names that the app gave them. They last as long as the adapter.
#[derive(Default)]
pub(crate) struct Downloads(Vec<(String, PathBuf)>);

impl Downloads {
    /// Notes the adapter's reply to a download. With `to`, the file is copied there, and the reply then says so.
    pub fn add(&mut self, reply: &mut Value, to: Option<&Path>) -> Result<()> {
        let (Some(name), Some(file)) = (reply["name"].as_str(), reply["path"].as_str()) else { return Ok(()) };
        self.0.push((name.into(), file.into()));
        let Some(to) = to else { return Ok(()) };
        let copied = to.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::copy(file, to));
        copied.map_err(|cause| {
            Error::new(
                Code::InvalidArgs,
                format!("the download could not be saved as {}: {cause}", quote(&to.to_string_lossy())),
            )
            .hint("name a file, not a folder; a relative path starts at the folder of uiproof.toml")
        })?;
        reply["path"] = to.to_string_lossy().into();
        Ok(())
    }
}

/// The session's downloads as files for its evidence. A warning names each that is left out.
pub(crate) fn for_evidence(observer: &mut Observer, evidence: &Evidence) -> Vec<Attachment> {
    let (mut files, mut room) = (Vec::new(), MAX_IN_EVIDENCE);
    for (index, (name, path)) in std::mem::take(&mut observer.downloads.0).into_iter().enumerate().rev() {
        let fits = std::fs::metadata(&path).is_ok_and(|file| file.len() <= room);
        // The recorder takes secrets out of UTF-8 text. In any other file they stay, and if it is compressed, unseen.
        let may_hide_secret = |bytes: &[u8]| {
            let is_text = std::str::from_utf8(bytes).is_ok() && !bytes.contains(&0) && !bytes.starts_with(b"%PDF");
            let text = String::from_utf8_lossy(bytes).replace('\0', "");
            !is_text && (evidence.has_given_secret || evidence.redact(&text) != text)
        };
        let why = match fits.then(|| std::fs::read(&path).ok()).flatten() {
            Some(bytes) if may_hide_secret(&bytes) => "it is not text, and may hold a secret; `download_to` keeps it",
            Some(bytes) => {
                room = room.saturating_sub(bytes.len() as u64);
                files.push(Attachment { name: format!("download-{}-{}", index + 1, evidence.redact(&name)), bytes });
                continue;
            }
            None => "it is gone, or past the limit of 32 MiB",
        };
        observer.warn(format!("the download {} is not in the evidence: {why}", quote(&name)));
    }
    files
}
