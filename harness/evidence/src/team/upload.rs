//! Sends the files that the bucket lacks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use uiproof_core::Result;

use super::bucket::{Bucket, for_each};
use super::rows::{self, Parcel};
use crate::format::sha256;
use crate::reader::Journal;

/// Where an object's content is.
enum Content<'a> {
    File(&'a Journal, &'a str),
    Report(&'a Journal),
}

/// Uploads the files and reports of the runs that are over, and says how many objects were new.
pub(super) fn upload(parcels: &[Parcel<'_>]) -> Result<usize> {
    let mut objects = BTreeMap::new();
    for Parcel { run, files, summary } in parcels {
        objects.extend(files.iter().map(|(path, name)| (name, Content::File(run, path))));
        objects.extend(summary.iter().flat_map(|summary| &summary.report).map(|name| (name, Content::Report(run))));
    }
    let added = AtomicUsize::new(0);
    let uploaded = Bucket::from_environment().and_then(|bucket| {
        bucket.require_private()?;
        for_each(&Vec::from_iter(objects), |(name, content)| {
            if !bucket.has(name)? {
                send(&bucket, name, content)?;
                added.fetch_add(1, Ordering::Relaxed);
            }
            Ok(())
        })
    });
    uploaded.map(|()| added.into_inner()).map_err(|mut error| {
        error.message = format!("the files were not uploaded: {}", error.message);
        error.hint = format!("nothing is lost: {}, then run `uiproof journal push`", error.hint);
        error
    })
}

fn send(bucket: &Bucket, name: &str, content: &Content<'_>) -> Result<()> {
    let (run, path, kind, bytes) = match *content {
        Content::File(run, path) => (run, path, content_type(path), rows::read(run, path)?),
        Content::Report(run) => {
            (run, "", "text/html; charset=utf-8", rows::report_page(run).unwrap_or_default().into())
        }
    };
    // An object with the wrong content would stay, as no later push sends one that is there.
    if sha256(&[&bytes]) != name {
        return Err(rows::damaged(run, path, "it has changed"));
    }
    bucket.put(name, kind, &bytes)
}

/// A page that the app has downloaded must not open as a page of the bucket.
fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("png") => "image/png",
        Some("jpg") => "image/jpeg",
        Some("mp4") => "video/mp4",
        Some("txt" | "json" | "jsonl") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}
