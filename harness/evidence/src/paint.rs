//! Paints over the parts of a screenshot that show a secret.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageFormat, Rgba, RgbaImage, imageops};
use uiproof_core::{Code, Error, Rect, Result, Snapshot};

use crate::redaction::Secrets;

/// Glyphs reach a little past their boxes.
const MARGIN: f64 = 2.0;
/// In a JPEG, traces of a glyph spread over its block of pixels.
const JPEG_MARGIN: f64 = MARGIN + 16.0;
const COLOUR: Rgba<u8> = Rgba([0x30, 0x30, 0x30, 255]);

/// Where `tree` draws secrets.
pub(crate) fn secret_places(secrets: &Secrets, tree: &Snapshot) -> Vec<Rect> {
    let drawn = secrets.shown_in(tree).into_iter().filter(|at| tree[*at].unseen != Some(uiproof_core::Unseen::Hidden));
    let place = |at: usize| std::iter::once(at).chain(tree.ancestors(at)).find_map(|at| tree[at].bounds);
    drawn.map(|at| place(at).unwrap_or(tree.viewport)).filter(|place| !place.is_empty()).collect()
}

pub(crate) fn is_jpeg(picture: &[u8]) -> bool {
    image::guess_format(picture).is_ok_and(|format| format == ImageFormat::Jpeg)
}

/// A picture that shows `area`, with `places` filled in. It is decoded, and made a PNG, only when one of them is in it.
pub(crate) fn paint(png: Vec<u8>, area: Rect, places: &[Rect]) -> Result<Vec<u8>> {
    let margin = if is_jpeg(&png) { JPEG_MARGIN } else { MARGIN };
    let grown = |at: &Rect| Rect::new(at.x - margin, at.y - margin, at.width + 2.0 * margin, at.height + 2.0 * margin);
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

/// Has `draw` change a picture of `area`, and gives a PNG. It is given a function from a place on the screen to the pixels it touches.
pub(crate) fn edit(
    png: &[u8],
    area: Rect,
    draw: impl FnOnce(&mut RgbaImage, &dyn Fn(&Rect) -> Rect),
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    if area.is_empty() {
        return Err("the picture does not say what it shows".into());
    }
    let mut picture = image::load_from_memory(png)?.into_rgba8();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_trace_of_a_secret_is_left_around_it_in_a_jpeg() {
        let (area, secret) = (Rect::new(0.0, 0.0, 96.0, 96.0), Rect::new(37.0, 37.0, 6.0, 6.0));
        let painted = |shade: u8| {
            let mut picture = image::GrayImage::from_pixel(96, 96, image::Luma([200]));
            imageops::replace(&mut picture, &image::GrayImage::from_pixel(6, 6, image::Luma([shade])), 37, 37);
            let mut jpeg = std::io::Cursor::new(Vec::new());
            picture.write_to(&mut jpeg, ImageFormat::Jpeg).unwrap();
            paint(jpeg.into_inner(), area, &[secret]).unwrap()
        };
        assert!(painted(0) == painted(255) && !is_jpeg(&painted(0)));
    }
}
