//! All that a run has stored, kept free of secrets: also of those that are named only later.
//!
//! A page may show a token before the first request carries it as a cookie. What was written meanwhile is
//! then written again without it, which is the one exception to appending.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;

use uiproof_core::{Attachment, Picture, Rect, Result, Snapshot};

use crate::encoder::Encoder;
use crate::files::{file_name, not_written};
use crate::format::{Line, Screenshot, safe_json};
use crate::paint::{paint, secret_places};
use crate::writer::{Writer, tree_path};
use crate::{Secrets, plain, secrets, stamp};

/// How many bytes of trees' words are kept in memory.
const MAX_WORDS: usize = 256 << 10;

pub(crate) struct Archive {
    pub writer: Writer,
    /// The words of each stored tree, by its path, so that a new secret is looked for without reading it back.
    /// Once there is no room, a tree has none, and is read back.
    words: HashMap<String, Option<String>>,
    room: usize,
    /// The latest tree: as it came, as it was stored, and where.
    latest: Option<(Arc<Snapshot>, Arc<Snapshot>, String)>,
    encoder: Encoder,
    /// Each stored screenshot, and the path of the tree that it shows.
    shots: Vec<(String, Rect, String)>,
}

impl Archive {
    pub fn new(writer: Writer) -> Self {
        Archive {
            writer,
            words: HashMap::new(),
            room: MAX_WORDS,
            latest: None,
            encoder: Encoder::default(),
            shots: Vec::new(),
        }
    }

    /// Stores a tree once, and gives it without its secrets, and its path.
    pub fn tree(&mut self, secrets: &Secrets, tree: &Arc<Snapshot>) -> Result<(Arc<Snapshot>, String)> {
        if let Some((_, clean, path)) = self.latest.as_ref().filter(|(raw, ..)| Arc::ptr_eq(raw, tree) || raw == tree) {
            return Ok((clean.clone(), path.clone()));
        }
        let clean = secrets.redact_tree(tree).map_or_else(|| tree.clone(), Arc::new);
        let path = self.writer.put_tree(&self.encoder.json(&clean))?;
        self.note_words(path.clone(), &clean);
        self.latest = Some((tree.clone(), clean.clone(), path.clone()));
        Ok((clean, path))
    }

    fn note_words(&mut self, path: String, tree: &Snapshot) {
        self.words.entry(path).or_insert_with(|| {
            let words = (self.room > 0).then(|| words(tree))?;
            self.room = self.room.saturating_sub(words.len());
            Some(words)
        });
    }

    /// Makes the next tree be redacted anew.
    pub fn forget_latest(&mut self) {
        self.latest = None;
    }

    /// Stores a picture whose secrets are painted over already.
    pub fn screenshot(&mut self, path: String, picture: &Picture, tree: Option<String>) -> Result<Screenshot> {
        self.writer.put(&path, &picture.png)?;
        self.shots.extend(tree.map(|tree| (path.clone(), picture.area, tree)));
        Ok(Screenshot { path, area: picture.area, outline: None })
    }

    /// Stores a step's attachments side by side under their own names, in a folder of the step's if one is taken.
    pub fn attach(&mut self, secrets: &Secrets, step: usize, attachments: &[Attachment]) -> Result<Vec<String>> {
        let names: Vec<String> = attachments.iter().map(|attachment| file_name(&attachment.name)).collect();
        let taken = names.iter().any(|name| self.writer.has(name) || plain::is_reserved(name));
        let mut paths = Vec::new();
        for (name, attachment) in names.into_iter().zip(attachments) {
            let path = if taken { format!("step-{step}/{name}") } else { name };
            let clean = redact_file(secrets, &path, &attachment.bytes);
            self.writer.put(&path, clean.as_deref().unwrap_or(&attachment.bytes))?;
            paths.push(path);
        }
        Ok(paths)
    }

    /// Appends a line without its secrets.
    pub fn append(&mut self, secrets: &Secrets, mut line: Line, durable: bool) -> Result<()> {
        redact_line(secrets, &mut line);
        self.writer.append(line, durable)
    }

    /// Takes `secrets` out of everything that is stored.
    pub fn scrub(&mut self, secrets: &Secrets) -> Result<()> {
        let (mut lines, mut changed) = (self.writer.lines()?, false);
        for line in &mut lines {
            changed |= redact_line(secrets, line);
        }
        let attachments = lines.iter().flat_map(|line| match line {
            Line::Step(step) => step.attachments.clone(),
            _ => Vec::new(),
        });
        for path in attachments.filter(|path| !path.ends_with(".png")).collect::<Vec<_>>() {
            if let Some(clean) = redact_file(secrets, &path, &self.read(&path)?) {
                self.replace(&mut lines, &path, &path, &clean)?;
                changed = true;
            }
        }
        let suspects =
            self.words.iter().filter(|(_, words)| words.as_ref().is_none_or(|words| secrets.may_be_in(words)));
        let mut replaced = Vec::new();
        for path in suspects.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            if self.scrub_tree(secrets, &mut lines, &path)? {
                replaced.push(self.writer.folder.join(path));
            }
        }
        if changed || !replaced.is_empty() {
            self.writer.reseal(&lines)?;
        }
        replaced.iter().try_for_each(|old| fs::remove_file(old).map_err(|cause| not_written(old, cause)))
    }

    fn scrub_tree(&mut self, secrets: &Secrets, lines: &mut [Line], path: &str) -> Result<bool> {
        let tree: Snapshot =
            serde_json::from_slice(&self.read(path)?).map_err(|cause| not_written(path.as_ref(), cause))?;
        let Some(clean) = secrets.redact_tree(&tree) else { return Ok(false) };
        let json = safe_json(&clean);
        let new_path = tree_path(&stamp::digest(&[json.as_bytes()]));
        if new_path == path {
            return Ok(false);
        }
        let places = secret_places(secrets, &tree);
        for (shot, area, _) in self.shots.clone().into_iter().filter(|(.., shown)| shown == path) {
            let painted = paint(self.read(&shot)?, area, &places)?;
            self.replace(lines, &shot, &shot, &painted)?;
        }
        self.replace(lines, path, &new_path, json.as_bytes())?;
        let in_steps = lines.iter_mut().flat_map(|line| match line {
            Line::Step(step) => [step.before.as_mut(), step.after.as_mut()],
            _ => [None, None],
        });
        let mentions = in_steps.flatten().chain(self.shots.iter_mut().map(|(.., shown)| shown));
        mentions.filter(|mention| *mention == path).for_each(|mention| mention.clone_from(&new_path));
        self.words.remove(path);
        self.note_words(new_path, &clean);
        self.latest = None;
        Ok(true)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let file = self.writer.folder.join(path);
        fs::read(&file).map_err(|cause| not_written(&file, cause))
    }

    fn replace(&mut self, lines: &mut [Line], old: &str, new: &str, bytes: &[u8]) -> Result<()> {
        let written = self.writer.write(new, bytes, stamp::digest(&[bytes]))?;
        let vouched = lines.iter_mut().filter_map(Line::since_mut).flat_map(|since| &mut since.files);
        vouched
            .chain(&mut self.writer.unvouched)
            .filter(|artifact| artifact.path == old)
            .for_each(|artifact| artifact.clone_from(&written));
        Ok(())
    }
}

/// Each text on its own line, and then what is drawn, run together.
fn words(tree: &Snapshot) -> String {
    let apart = secrets::texts(tree).flat_map(|text| [text, "\n"]);
    apart.chain(tree.nodes().iter().map(|node| node.text.as_str())).collect()
}

pub(crate) fn redact_line(secrets: &Secrets, line: &mut Line) -> bool {
    let changes = line.texts().into_iter().filter_map(|text| secrets.redact(text).map(|clean| *text = clean));
    changes.count() > 0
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
