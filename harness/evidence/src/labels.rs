//! Draws each control's box and ref onto a screenshot, so that an agent can name an icon that has no words.

use image::{Rgba, RgbaImage, imageops};
use uiproof_core::{Code, Error, NodeId, Picture, Rect, Result};

use crate::paint::edit;

const COLOUR: Rgba<u8> = Rgba([0xc8, 0x00, 0x64, 255]);
const WHITE: Rgba<u8> = Rgba([255; 4]);
const GLYPH: (u32, u32) = (5, 7);

/// The digits and `e`, as seven rows of five dots each.
const FONT: [[u8; 7]; 11] = [
    [0b01110, 0b10001, 0b10001, 0b10001, 0b10001, 0b10001, 0b01110],
    [0b00100, 0b01100, 0b10100, 0b00100, 0b00100, 0b00100, 0b11111],
    [0b01110, 0b10001, 0b00001, 0b00110, 0b01000, 0b10000, 0b11111],
    [0b11110, 0b00001, 0b00001, 0b01110, 0b00001, 0b00001, 0b11110],
    [0b00010, 0b00110, 0b01010, 0b10010, 0b11111, 0b00010, 0b00010],
    [0b11111, 0b10000, 0b11110, 0b00001, 0b00001, 0b10001, 0b01110],
    [0b00111, 0b01000, 0b10000, 0b11110, 0b10001, 0b10001, 0b01110],
    [0b11111, 0b00001, 0b00010, 0b00100, 0b00100, 0b01000, 0b01000],
    [0b01110, 0b10001, 0b10001, 0b01110, 0b10001, 0b10001, 0b01110],
    [0b01110, 0b10001, 0b10001, 0b01111, 0b00001, 0b00010, 0b11100],
    [0b00000, 0b00000, 0b01110, 0b10001, 0b11111, 0b10000, 0b01111],
];

/// The PNG with a box around each of `controls`, and its number beside that, as `e12`.
pub fn draw_labels(picture: &Picture, controls: &[(NodeId, Rect)]) -> Result<Vec<u8>> {
    let drawn = edit(&picture.png, picture.area, |canvas, to_pixels| {
        let dot = (2.0 * f64::from(canvas.width()) / picture.area.width).round().max(2.0) as u32;
        let boxes: Vec<Rect> = controls.iter().map(|(_, bounds)| to_pixels(bounds)).collect();
        boxes.iter().for_each(|place| draw_box(canvas, place, f64::from(dot / 2)));
        let whole = Rect::new(0.0, 0.0, canvas.width().into(), canvas.height().into());
        let mut placed: Vec<Rect> = Vec::new();
        for ((id, _), place) in controls.iter().zip(&boxes) {
            let label = label(*id, dot);
            let spot = best_spot(place, (label.width().into(), label.height().into()), &whole, &boxes, &placed);
            imageops::replace(canvas, &label, spot.x as i64, spot.y as i64);
            placed.push(spot);
        }
    });
    drawn.map_err(|cause| {
        Error::new(Code::EvidenceNotWritten, format!("the refs could not be drawn: {cause}"))
            .hint("take the picture without --refs")
    })
}

/// The place at the edge of a control where its label hides the least of other labels, and then of controls.
fn best_spot(control: &Rect, (width, height): (f64, f64), whole: &Rect, controls: &[Rect], labels: &[Rect]) -> Rect {
    let Rect { x, y, .. } = *control;
    let corners = [(x, y - height), (x, control.bottom()), (x - width, y), (control.right(), y), (x, y)];
    let spots = corners.map(|(x, y)| {
        Rect::new(x.min(whole.width - width).max(0.0), y.min(whole.height - height).max(0.0), width, height)
    });
    let hidden = |spot: &Rect, others: &[Rect]| -> u64 {
        others.iter().filter_map(|other| other.intersection(spot)).map(|part| (part.width * part.height) as u64).sum()
    };
    spots.into_iter().min_by_key(|spot| (hidden(spot, labels), hidden(spot, controls))).expect("there are five")
}

fn draw_box(canvas: &mut RgbaImage, place: &Rect, line: f64) {
    let Rect { x, y, width, height } = *place;
    let (right, bottom) = (place.right() - line, place.bottom() - line);
    for (x, y, width, height) in
        [(x, y, width, line), (x, bottom, width, line), (x, y, line, height), (right, y, line, height)]
    {
        imageops::replace(canvas, &RgbaImage::from_pixel(width as u32, height as u32, COLOUR), x as i64, y as i64);
    }
}

/// `dot` is the size of a glyph's dot in pixels.
fn label(id: NodeId, dot: u32) -> RgbaImage {
    let digits = id.to_string();
    let glyphs: Vec<usize> = [10].into_iter().chain(digits.bytes().map(|digit| usize::from(digit - b'0'))).collect();
    let pitch = GLYPH.0 + 1;
    RgbaImage::from_fn((glyphs.len() as u32 * pitch + 1) * dot, (GLYPH.1 + 2) * dot, |x, y| {
        // A margin of one dot lies around each glyph.
        let (column, row) = (x / dot % pitch, (y / dot).wrapping_sub(1));
        let dots = glyphs.get((x / dot / pitch) as usize).and_then(|glyph| FONT[*glyph].get(row as usize));
        if column > 0 && dots.is_some_and(|dots| dots >> (GLYPH.0 - column) & 1 == 1) { WHITE } else { COLOUR }
    })
}
