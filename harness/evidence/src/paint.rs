//! Paints over the parts of a screenshot that show a secret.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageFormat, Rgba, RgbaImage, imageops};
use uiproof_core::{Code, Error, Rect, Result, Snapshot};

use crate::redaction::Secrets;

/// Glyphs reach a little past their boxes.
const MARGIN: f64 = 2.0;
const COLOUR: Rgba<u8> = Rgba([0x30, 0x30, 0x30, 255]);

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
    let filled = edit(&png, area, |picture, to_pixels| {
        for Rect { x, y, width, height } in inside.iter().map(to_pixels) {
            let size = ((width as u32).min(picture.width()), (height as u32).min(picture.height()));
            imageops::replace(picture, &RgbaImage::from_pixel(size.0, size.1, COLOUR), x as i64, y as i64);
        }
    });
    filled.map_err(|cause| {
        Error::new(Code::EvidenceNotWritten, format!("a secret on the screen could not be painted over: {cause}"))
    })
}

/// Has `draw` change a PNG that shows `area`. It is given a function from a place on the screen to the pixels it touches.
pub(crate) fn edit(
    png: &[u8],
    area: Rect,
    draw: impl FnOnce(&mut RgbaImage, &dyn Fn(&Rect) -> Rect),
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    if area.is_empty() {
        return Err("the picture does not say what it shows".into());
    }
    let mut picture = image::load_from_memory_with_format(png, ImageFormat::Png)?.into_rgba8();
    let scale = f64::from(picture.width()) / area.width;
    draw(&mut picture, &|place| {
        let (left, top) = (((place.x - area.x) * scale).floor(), ((place.y - area.y) * scale).floor());
        let (right, bottom) = (((place.right() - area.x) * scale).ceil(), ((place.bottom() - area.y) * scale).ceil());
        Rect::new(left, top, right - left, bottom - top)
    });
    let mut out = Vec::new();
    picture.write_with_encoder(PngEncoder::new_with_quality(&mut out, CompressionType::Fast, FilterType::Up))?;
    Ok(out)
}
