//! The report on one run as a single file, for a bucket, where a page has no folder beside it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{ForPage, Report, Stored, StoredRun, excerpt, page};
use crate::attribution::file_under_actions;
use crate::files::read_file;
use crate::format::safe_json;
use crate::reader::Journal;

/// How many bytes of pictures the page holds, the latest first.
const MAX_BYTES_OF_PICTURES: u64 = 8 << 20;

/// The page, with its pictures inside. The same run always gives the same text, and so the same object.
pub(crate) fn standalone_page(run: &Journal) -> String {
    let (mut pictures, mut room) = (BTreeMap::new(), MAX_BYTES_OF_PICTURES);
    for picture in Vec::from_iter(run.artifacts()).into_iter().rev() {
        if let Ok(format) = image::ImageFormat::from_path(&picture.path)
            && format.reading_enabled()
            && let Some(less) = room.checked_sub(picture.bytes)
            && let Some(bytes) = run.file(&picture.path).and_then(|file| read_file(&file).ok())
        {
            room = less;
            pictures.insert(
                picture.path.as_str(),
                format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(bytes)),
            );
        }
    }
    let mut shown = StoredRun::new(run, String::new(), pictures.keys().copied().collect());
    file_under_actions(&mut shown.steps, &mut shown.end);
    let left_out = excerpt::shorten_run(&mut shown.steps, &mut shown.end);
    shown.for_page = Some(ForPage { left_out, trees: BTreeMap::new() });
    let report = Report::of(vec![run.clone()]);
    page::render(&safe_json(&Stored { embedded: Some(pictures), ..report.stored(run.end.at.clone(), vec![shown]) }))
}
