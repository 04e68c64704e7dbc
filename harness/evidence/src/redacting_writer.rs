//! Keeps a run's journal lines, attachments and screenshots free of secrets, also of those that are learnt later.
//!
//! A page may show a token before the first request carries it as a cookie. What was written meanwhile is
//! then written again without it, which is the one exception to appending.

use std::fs;

use uiproof_core::{Attachment, Rect, Result};

use crate::files::{file_name, not_written};
use crate::format::{Artifact, Effect, Line, safe_json};
use crate::paint::paint;
use crate::redaction::{Secrets, StoredText, drawn_in_changes};
use crate::text_files;
use crate::writer::Writer;

pub(crate) struct RedactingWriter {
    pub writer: Writer,
    /// What earlier actions changed, for the next line.
    pub effects: Vec<Effect>,
    text: StoredText,
    /// The paths of the attachments that are not pictures.
    text_attachments: Vec<String>,
}

impl RedactingWriter {
    pub fn new(writer: Writer) -> Self {
        RedactingWriter { writer, effects: Vec::new(), text: StoredText::default(), text_attachments: Vec::new() }
    }

    /// Has the next line list files that were written in another way.
    pub fn list_files(&mut self, files: impl IntoIterator<Item = Artifact>) {
        self.writer.unlisted.extend(files);
    }

    /// Stores a step's attachments side by side under their own names, in a folder of the step's if one is taken.
    pub fn attach(&mut self, secrets: &Secrets, step: usize, attachments: &[Attachment]) -> Result<Vec<String>> {
        let names: Vec<String> = attachments.iter().map(|attachment| file_name(&attachment.name)).collect();
        let taken = names.iter().any(|name| self.writer.has(name) || text_files::is_reserved(name));
        let mut paths = Vec::new();
        for (name, attachment) in names.into_iter().zip(attachments) {
            let path = if taken { format!("step-{step}/{name}") } else { name };
            let clean = redact_file(secrets, &path, &attachment.bytes);
            self.writer.put(&path, clean.as_deref().unwrap_or(&attachment.bytes))?;
            self.text_attachments.extend((!path.ends_with(".png")).then(|| path.clone()));
            paths.push(path);
        }
        Ok(paths)
    }

    /// Appends a line without its secrets. With `sync`, it has reached the disk on return.
    pub fn append(&mut self, secrets: &Secrets, mut line: Line, sync: bool) -> Result<()> {
        if let Some(since) = line.since_mut() {
            since.effects.append(&mut self.effects);
        }
        redact_line(secrets, &mut line);
        self.remember_text(&mut line);
        self.writer.append(line, sync)
    }

    fn remember_text(&mut self, line: &mut Line) {
        line.texts().into_iter().for_each(|text| self.text.push(text));
        line.changes().into_iter().for_each(|changes| self.text.push(&drawn_in_changes(changes)));
    }

    /// Takes `secrets` out of the lines and attachments that are stored.
    pub fn rewrite(&mut self, secrets: &Secrets) -> Result<()> {
        for path in self.text_attachments.clone() {
            if let Some(clean) = redact_file(secrets, &path, &self.read(&path)?) {
                self.writer.replace(&path, &clean)?;
            }
        }
        if self.text.may_hold(secrets) {
            let mut lines = self.writer.lines()?;
            self.text = StoredText::default();
            for line in &mut lines {
                redact_line(secrets, line);
                self.remember_text(line);
            }
            self.writer.replace_lines(&lines)?;
        }
        Ok(())
    }

    /// Paints over `places` in a stored screenshot that shows `area`.
    pub fn paint_over(&mut self, path: &str, area: Rect, places: &[Rect]) -> Result<()> {
        let painted = paint(self.read(path)?, area, places)?;
        self.writer.replace(path, &painted)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let file = self.writer.folder.join(path);
        fs::read(&file).map_err(|cause| not_written(&file, cause))
    }
}

pub(crate) fn redact_line(secrets: &Secrets, line: &mut Line) {
    line.changes().into_iter().for_each(|changes| secrets.redact_across(changes));
    for text in line.texts() {
        if let Some(clean) = secrets.redact(text) {
            *text = clean;
        }
    }
}

/// A text file without its secrets. Of JSON only the strings change, so that it stays JSON.
fn redact_file(secrets: &Secrets, path: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    fn redact_value(secrets: &Secrets, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = secrets.clean(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| redact_value(secrets, item)),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(|item| redact_value(secrets, item)),
            _ => {}
        }
    }
    let clean = secrets.redact(std::str::from_utf8(bytes).ok()?)?;
    match serde_json::from_slice(bytes) {
        Ok(mut json) if path.ends_with(".json") => {
            redact_value(secrets, &mut json);
            Some(safe_json(&json).into_bytes())
        }
        _ => Some(clean.into_bytes()),
    }
}
