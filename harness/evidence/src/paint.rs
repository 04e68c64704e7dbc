//! Paints over the parts of a screenshot that show a secret.

use std::io::Cursor;

use uiproof_core::{Code, Error, Rect, Result, Snapshot};

use crate::redaction::Secrets;

/// Glyphs reach a little past their boxes.
const MARGIN: f64 = 2.0;
const INK: u8 = 0x30;

/// Where `tree` draws secrets.
pub(crate) fn secret_places(secrets: &Secrets, tree: &Snapshot) -> Vec<Rect> {
    let drawn = secrets.shown_in(tree).into_iter().filter(|at| tree[*at].unseen != Some(uiproof_core::Unseen::Hidden));
    let place = |at: usize| std::iter::once(at).chain(tree.ancestors(at)).find_map(|at| tree[at].bounds);
    drawn.map(|at| place(at).unwrap_or(tree.viewport)).filter(|place| !place.is_empty()).collect()
}

/// A PNG that shows `area`, with `places` filled in. It is decoded only when one of them is in it.
pub(crate) fn paint(png: Vec<u8>, area: Rect, places: &[Rect]) -> Result<Vec<u8>> {
    let grown = |at: &Rect| Rect::new(at.x - MARGIN, at.y - MARGIN, at.width + 2.0 * MARGIN, at.height + 2.0 * MARGIN);
    let inside: Vec<Rect> = places.iter().filter_map(|place| grown(place).intersection(&area)).collect();
    if places.is_empty() || (inside.is_empty() && !area.is_empty()) {
        return Ok(png);
    }
    fill(&png, area, &inside).map_err(|cause| {
        Error::new(Code::EvidenceNotWritten, format!("a secret on the screen could not be painted over: {cause}"))
    })
}

fn fill(png: &[u8], area: Rect, places: &[Rect]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    if area.is_empty() {
        return Err("the picture does not say what it shows".into());
    }
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.output_buffer_size().filter(|size| *size <= 1 << 30).ok_or("the picture is too large")?;
    let mut pixels = vec![0; size];
    let frame = reader.next_frame(&mut pixels)?;
    let samples = frame.color_type.samples();
    let ink = &[INK, if samples == 2 { 255 } else { INK }, INK, 255][..samples];
    let scale = f64::from(frame.width) / area.width;
    let span = |from: f64, to: f64, most: u32| {
        ((from * scale).floor() as usize).min(most as usize)..((to * scale).ceil() as usize).min(most as usize)
    };
    for place in places {
        let columns = span(place.x - area.x, place.right() - area.x, frame.width);
        let stripe = ink.repeat(columns.len());
        for row in span(place.y - area.y, place.bottom() - area.y, frame.height) {
            pixels[row * frame.line_size + columns.start * samples..][..stripe.len()].copy_from_slice(&stripe);
        }
    }
    let mut out = Vec::new();
    let mut encoder = png::Encoder::new(&mut out, frame.width, frame.height);
    encoder.set_color(frame.color_type);
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels[..frame.buffer_size()])?;
    writer.finish()?;
    Ok(out)
}
