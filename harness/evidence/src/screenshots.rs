//! Takes a run's screenshots with their secrets painted over, and makes its video.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{Adapter, Code, Deadline, Error, Picture, Rect, Result, Scope, Shot, Snapshot};

use crate::files::not_written;
use crate::paint::{paint, secret_places};
use crate::redaction::Secrets;
use crate::video;

/// Encoding is our own work, and does not count against the time that the device is given.
const ENCODING_TIME: Duration = Duration::from_secs(120);

/// A screenshot that still shows any secrets, and the trees that say where those are.
pub(crate) struct Capture {
    pub picture: Picture,
    /// A secret may come, go or move while the picture is taken, so the trees on both sides of it count.
    pub trees: Vec<Arc<Snapshot>>,
}

impl Capture {
    /// `scope` must cover the viewport. `known` is a tree that covers it, and has just been read.
    pub fn take(
        adapter: &mut dyn Adapter,
        (scope, known): (&Scope, Option<Arc<Snapshot>>),
        shot: Shot,
        secrets: &Secrets,
        deadline: Deadline,
    ) -> Result<Capture> {
        let mut trees = Vec::from_iter(known);
        if trees.is_empty() && !secrets.is_empty() {
            trees.push(Arc::new(adapter.observe(scope, deadline)?));
        }
        let picture = adapter.screenshot(shot, deadline)?;
        if trees.is_empty() || !secrets.is_empty() {
            match adapter.observe(scope, deadline) {
                Ok(later) => trees.push(Arc::new(later)),
                // Without the tree nobody knows where the secrets are, and there is no picture.
                Err(cause) if !secrets.is_empty() => return Err(cause),
                Err(_) => {}
            }
        }
        Ok(Capture { picture, trees })
    }

    /// The tree that it shows.
    pub fn tree(&self) -> Option<&Arc<Snapshot>> {
        self.trees.last()
    }

    /// The picture, with `secrets` painted over.
    pub fn painted(&self, secrets: &Secrets) -> Result<Vec<u8>> {
        let places: Vec<_> = self.trees.iter().flat_map(|tree| secret_places(secrets, tree)).collect();
        paint(self.picture.png.clone(), self.picture.area, &places)
    }
}

/// Where an element is on the screen, if it is.
pub(crate) fn outline(tree: &Snapshot, id: u64) -> Option<Rect> {
    tree.position(id).filter(|at| !tree[*at].scrolled_out).and_then(|at| tree[at].bounds)
}

/// Where a run's video comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum VideoSource {
    /// The device has not been asked yet whether it can record.
    Undecided,
    Device,
    Screenshots,
}

impl VideoSource {
    /// Starts the device's recorder the first time, if it has one.
    pub fn start(&mut self, adapter: &mut dyn Adapter, deadline: Deadline) {
        if *self == VideoSource::Undecided {
            *self = if adapter.start_video(deadline).is_ok() { VideoSource::Device } else { VideoSource::Screenshots };
        }
    }

    /// The MP4. `frames` are the screenshots in `folder`, each with its time into the run.
    pub fn finish(
        self,
        folder: &Path,
        frames: &[(String, Duration)],
        adapter: &mut dyn Adapter,
        deadline: Deadline,
    ) -> Result<Vec<u8>> {
        if self == VideoSource::Device {
            let file = folder.join(".video.mp4");
            let stopped = adapter.stop_video(&file, deadline).map_err(|cause| {
                Error::new(Code::EvidenceNotWritten, format!("the device did not hand over its video: {cause}"))
            });
            let bytes = stopped.and_then(|()| fs::read(&file).map_err(|cause| not_written(&file, cause)));
            let _ = fs::remove_file(file);
            return bytes;
        }
        if frames.is_empty() {
            return Err(Error::new(Code::EvidenceNotWritten, "the device gave no picture to make a video from"));
        }
        video::from_frames(folder, frames, Deadline::after(ENCODING_TIME))
    }
}
