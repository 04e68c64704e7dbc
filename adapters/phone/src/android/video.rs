//! Screen recording with `screenrecord`.

use std::path::Path;

use uiproof_core::{Code, Deadline, Error, Result};

use super::adb::{Running, Shell};

/// A recording under way. Dropping it ends the recorder.
pub(crate) struct Recording {
    running: Running,
    file: String,
}

impl Recording {
    pub fn start(shell: &Shell, folder: &str, deadline: Deadline) -> Result<Self> {
        let file = format!("{folder}/screen.mp4");
        // Older recorders stop after at most three minutes.
        let endless = shell.query(&["screenrecord", "--help"], deadline)?.text().contains("remove the time limit");
        let limit = if endless { "0" } else { "180" };
        Ok(Recording { running: shell.start(&["screenrecord", "--time-limit", limit, &file], deadline)?, file })
    }

    pub fn stop(self, shell: &Shell, to: &Path, deadline: Deadline) -> Result<()> {
        let unwritten = |cause: String| {
            Error::new(Code::EvidenceNotWritten, format!("the screen recording was not saved: {cause}"))
                .hint("turn video off for devices that cannot record")
        };
        // Only on SIGINT does the recorder finish its file. The pattern is this session's own path.
        shell.execute(&["pkill", "-INT", "-f", &self.file], deadline)?;
        let recorder = self.running.finish(deadline)?;
        let video = shell.query(&["cat", &self.file], deadline)?;
        if video.status != 0 || video.stdout.get(4..8) != Some(b"ftyp") {
            return Err(unwritten(recorder.summary()));
        }
        std::fs::write(to, video.stdout).map_err(|cause| unwritten(format!("{}: {cause}", to.display())))
    }
}
