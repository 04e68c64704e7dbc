//! The end of a run: the last picture, the video, the readable files and, last of all, the verdict.

use std::fs;
use std::time::Duration;

use uiproof_core::{Adapter, Code, Deadline, Ending, Error, Outcome, Result, Snapshot, Verdict};

use super::{ALL_SECRETS, Film, Recording, demote, lock, outline};
use crate::archive::redact_line;
use crate::files::not_written;
use crate::format::{EndRecord, Line, Screenshot};
use crate::{Level, history, plain, video};

/// How much of the end of the app's own output is kept.
const MAX_APP_LINES: usize = 2000;
/// Encoding is our own work, and does not count against the time that the device is given.
const ENCODING_TIME: Duration = Duration::from_secs(120);

impl Recording {
    pub(super) fn close(
        &mut self,
        ending: Ending<'_>,
        adapter: Option<&mut dyn Adapter>,
        deadline: Deadline,
    ) -> Result<()> {
        let Ending { outcome, last, logs, requests, .. } = ending;
        outcome.evidence = Some(self.folder().to_owned());
        let scrubbed = self.scrub();
        self.weigh(scrubbed, outcome);
        let stored = self.tree(last.as_ref());
        let (mut tree, tree_path) = self.weigh(stored, outcome).unwrap_or_default();
        let mut since = self.excerpt(&logs, &requests);
        let (mut screenshot, mut video) = (None, None);
        if let Some(adapter) = adapter {
            if outcome.verdict != Verdict::Pass || self.header.level == Level::Audit {
                let shot = self.shoot("screenshot.png".to_owned(), adapter, deadline);
                match self.weigh(shot, outcome) {
                    Some(Ok((shot, shown))) => {
                        let outline = shown.as_ref().and_then(|shown| outline(shown, self.culprit?));
                        screenshot = Some(Screenshot { outline, ..shot });
                        tree = tree.or(shown);
                    }
                    Some(Err(cause)) => outcome.warnings.push(format!("there is no last screenshot: {cause}")),
                    None => {}
                }
            }
            let filmed = self.finish_video(adapter, deadline);
            video = self.weigh(filmed, outcome).flatten();
        }
        since.effect = self.effect(tree.as_ref());
        let millis = self.began.elapsed().as_millis() as u64;
        let record = |outcome: &Outcome| EndRecord {
            tree: tree_path.clone(),
            screenshot: screenshot.clone(),
            video: video.clone(),
            since: since.clone(),
            ..EndRecord::new(outcome, millis)
        };
        if outcome.verdict != Verdict::Pass {
            let written = self.write_plain_files(record(outcome), tree.as_deref());
            self.weigh(written, outcome);
        }
        let end = record(outcome);
        let durable = self.header.level == Level::Audit;
        let sealed = self.archive.append(&lock(&self.shared).secrets, Line::End(end.clone()), durable);
        if self.weigh(sealed, outcome).is_some() {
            // The journal has the last word, so trouble from here on changes no verdict.
            let noted = history::note_end(&self.batch.evidence, &self.header, &end, &self.archive.writer);
            outcome.warnings.extend(noted.err().map(|error| error.message.clone()));
            #[cfg(feature = "postgres")]
            if let Err(error) = crate::postgres::push_ended(self.folder()) {
                outcome.warnings.push(format!("{error}; {}", error.hint));
            }
        }
        self.lost.clone().map_or(Ok(()), Err)
    }

    /// Lets any evidence that was lost, now or before, count against the outcome.
    fn weigh<T>(&mut self, result: Result<T>, outcome: &mut Outcome) -> Option<T> {
        let value = self.remember(result).ok();
        if let Some(lost) = self.lost.clone() {
            demote(outcome, lost);
        }
        value
    }

    fn finish_video(&mut self, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<Option<String>> {
        let bytes = match self.film {
            Film::None => return Ok(None),
            Film::Device => {
                let file = self.folder().join(".video.mp4");
                let stopped = adapter.stop_video(&file, deadline).map_err(|cause| {
                    Error::new(Code::EvidenceNotWritten, format!("the device did not hand over its video: {cause}"))
                });
                let bytes = stopped.and_then(|()| fs::read(&file).map_err(|cause| not_written(&file, cause)));
                let _ = fs::remove_file(file);
                bytes?
            }
            Film::Undecided | Film::Frames if self.frames.is_empty() => {
                return Err(Error::new(Code::EvidenceNotWritten, "the device gave no picture to make a video from"));
            }
            Film::Undecided | Film::Frames => {
                video::from_frames(self.folder(), &self.frames, Deadline::after(ENCODING_TIME))?
            }
        };
        self.archive.writer.put("video.mp4", &bytes)?;
        Ok(Some("video.mp4".to_owned()))
    }

    fn write_plain_files(&mut self, end: EndRecord, tree: Option<&Snapshot>) -> Result<()> {
        let mut end = Line::End(end);
        redact_line(&lock(&self.shared).secrets, &mut end);
        let Line::End(end) = end else { unreachable!("redaction keeps a line's kind") };
        let lines = self.archive.writer.lines()?;
        let steps = lines.iter().filter_map(|line| if let Line::Step(step) = line { Some(step) } else { None });
        let mut files = plain::files(&self.header, &steps.collect::<Vec<_>>(), &end, tree).to_vec();
        if let Some(output) = self.app_output.as_mut().map(|output| output()).filter(|output| !output.is_empty()) {
            let lines: Vec<&str> = output.lines().collect();
            let clean = lock(&ALL_SECRETS).clean(&lines[lines.len().saturating_sub(MAX_APP_LINES)..].join("\n"));
            files.push(("app.txt", plain::or_else(clean.lines().map(str::to_owned).collect(), "")));
        }
        files.iter().try_for_each(|(name, text)| self.archive.writer.put(name, text.as_bytes()))
    }
}
