//! The video of an audited run: the device's own recording, or else its screenshots strung together by ffmpeg.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Result, poll};

use crate::files::not_written;

/// A frame is shown for as long as the screen stood, within these bounds in seconds, so that each can be seen.
const FRAME_TIME: (f64, f64) = (0.4, 3.0);

/// An MP4 of `frames`: PNG files in `folder`, each with its time into the run.
pub(crate) fn from_frames(folder: &Path, frames: &[(String, Duration)], deadline: Deadline) -> Result<Vec<u8>> {
    let (list, video, log) = (folder.join(".frames"), folder.join(".video.mp4"), folder.join(".ffmpeg"));
    let mut script = String::from("ffconcat version 1.0\n");
    for (index, (path, at)) in frames.iter().enumerate() {
        let stood = frames.get(index + 1).map_or(1.0, |(_, next)| next.saturating_sub(*at).as_secs_f64());
        script += &format!("file {path}\nduration {:.2}\n", stood.clamp(FRAME_TIME.0, FRAME_TIME.1));
    }
    // The demuxer ignores the last duration unless a frame follows it.
    script.extend(frames.last().map(|(path, _)| format!("file {path}\n")));
    let size =
        frames.first().and_then(|(path, _)| image::image_dimensions(folder.join(path)).ok()).unwrap_or((1280, 720));
    let made = fs::write(&list, script).map_err(|cause| not_written(&list, cause));
    let made = made.and_then(|()| encode(folder, size, &log, deadline));
    let bytes = made.and_then(|()| fs::read(&video).map_err(|cause| not_written(&video, cause)));
    for scratch in [list, video, log] {
        let _ = fs::remove_file(scratch);
    }
    bytes
}

fn encode(folder: &Path, (width, height): (u32, u32), log: &Path, deadline: Deadline) -> Result<()> {
    let failed = |cause: String| {
        Error::new(Code::EvidenceNotWritten, format!("the video could not be made: {cause}"))
            .hint("install ffmpeg, or set `video = false` under [evidence] in uiproof.toml")
    };
    // H.264 needs even sides, and the same ones after a resize or a rotation.
    let size = format!("{}:{}", width.next_multiple_of(2), height.next_multiple_of(2));
    let filter = format!("scale={size}:force_original_aspect_ratio=decrease,pad={size}:-1:-1,format=yuv420p");
    let mut ffmpeg = Command::new("ffmpeg")
        .args(["-nostdin", "-y", "-v", "error", "-f", "concat", "-i", ".frames", "-vf", &filter, "-r", "5"])
        .args(["-preset", "ultrafast", "-movflags", "+faststart", ".video.mp4"])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(fs::File::create(log).map_err(|cause| not_written(log, cause))?)
        .spawn()
        .map_err(|cause| failed(format!("ffmpeg did not start: {cause}")))?;
    let Some(Ok(status)) = poll(deadline, Duration::from_millis(10), || ffmpeg.try_wait().transpose()) else {
        let _ = ffmpeg.kill().and_then(|()| ffmpeg.wait());
        return Err(failed("ffmpeg did not finish in time".to_owned()));
    };
    if status.success() {
        return Ok(());
    }
    let said = fs::read_to_string(log).unwrap_or_default();
    Err(failed(format!("ffmpeg ended with {status}: {}", said.lines().last().unwrap_or_default())))
}
