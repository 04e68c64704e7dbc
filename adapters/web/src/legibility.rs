//! Whether something is drawn so that it can be made out, from pictures of the screen with and without it.
//!
//! The pixels that differ are the thing as it is really drawn. It is legible where they have sharp edges of enough contrast.

use std::sync::LazyLock;

use uiproof_core::{Rect, Result};
use uiproof_support::pixels::decode_png;

use crate::driver::protocol_error;

/// The least contrast of text with what is behind it, as WCAG measures it. Disabled text has about 1.8.
const MIN_TEXT_CONTRAST: f32 = 1.2;
/// The same for the edges of a control or a picture.
const MIN_EDGE_CONTRAST: f32 = 1.1;
/// Colours of the same lightness are told apart when one of their parts differs by this much.
const MIN_COLOUR_DISTANCE: i16 = 100;
/// An element of which no more than this is left, in either direction, is only a sliver.
const SLIVER: f64 = 6.0;

type Colour = [i16; 3];

/// A decoded picture of a part of the viewport.
pub(crate) struct Pixels {
    data: Vec<u8>,
    channels: usize,
    size: (usize, usize),
    area: Rect,
}

impl Pixels {
    pub fn decode(png: &[u8], area: Rect) -> Result<Pixels> {
        let (info, data) = decode_png(png).map_err(protocol_error)?;
        Ok(Pixels {
            data,
            channels: info.color_type.samples(),
            size: (info.width as usize, info.height as usize),
            area,
        })
    }

    /// Device pixels to a logical one.
    fn scale(&self) -> f64 {
        self.size.0 as f64 / self.area.width
    }

    fn at(&self, x: usize, y: usize) -> Colour {
        let start = (y.min(self.size.1 - 1) * self.size.0 + x.min(self.size.0 - 1)) * self.channels;
        let next = usize::from(self.channels > 2);
        [self.data[start] as i16, self.data[start + next] as i16, self.data[start + 2 * next] as i16]
    }
}

/// The screen with the things in doubt, without them, and where something may have moved meanwhile, with them again.
pub(crate) struct Pictures {
    pub with: Pixels,
    pub without: Pixels,
    pub again: Option<Pixels>,
}

impl Pictures {
    /// Whether a letter can be read. `size` is the longer side of its whole box, of which `cell` is in view.
    pub fn shows_letter(&self, cell: Rect, size: f64, is_punctuation: bool) -> bool {
        // Large letters stay legible under a blur that would wipe out small ones.
        let step = (size * self.with.scale() / 10.0).round().max(1.0) as usize;
        let height = if is_punctuation { 0.0 } else { 0.25 * size };
        // A letter may lie on its side. A mere line is the edge of something else.
        self.has_edges(cell, step, (MIN_TEXT_CONTRAST, 0.5), |wide, high| {
            high >= height || (wide >= 1.5 * height && high >= 3.0)
        })
    }

    /// Whether more than a sliver of an element can be made out. `cell` has a margin of two pixels around it.
    pub fn shows_element(&self, cell: Rect) -> bool {
        let least = |side: f64| (SLIVER + 1.0).min((side - 4.0) / 2.0);
        let step = (2.0 * self.with.scale()).round() as usize;
        self.has_edges(cell, step, (MIN_EDGE_CONTRAST, 0.25), |wide, high| {
            wide >= least(cell.width) && high >= least(cell.height)
        })
    }

    /// Whether the edges that the hidden things make in a cell have a width and height that `suffice`. An edge is a change
    /// within `step` pixels that has this `contrast`, and is this `share` of all the change in the cell.
    fn has_edges(
        &self,
        cell: Rect,
        step: usize,
        (contrast, share): (f32, f32),
        suffice: impl Fn(f64, f64) -> bool,
    ) -> bool {
        let (area, scale) = (self.with.area, self.with.scale());
        let Some(cell) = cell.intersection(&area) else { return false };
        let pixels = |from: f64, to: f64| (from * scale).round() as usize..(to * scale).round() as usize;
        let (columns, rows) =
            (pixels(cell.x - area.x, cell.right() - area.x), pixels(cell.y - area.y, cell.bottom() - area.y));
        let drawn = |x, y| difference(self.with.at(x, y), self.without.at(x, y));
        let points = || rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y)));
        // A sample of a large cell tells its range well enough.
        let sample = points().step_by(if columns.len() * rows.len() > 10_000 { 37 } else { 1 });
        let amounts = sample.map(|(x, y)| magnitude(drawn(x, y)));
        let (least, most) = amounts.fold((i16::MAX, 0), |(least, most), amount| (least.min(amount), most.max(amount)));
        let sharp = (f32::from(most.saturating_sub(least)) * share) as i16;
        let mut bounds: Option<[usize; 4]> = None;
        for (x, y) in points() {
            let (colour, own) = (self.with.at(x, y), drawn(x, y));
            if magnitude(own) < 3
                || self.again.as_ref().is_some_and(|again| magnitude(difference(again.at(x, y), colour)) > 24)
            {
                continue;
            }
            let is_edge = |(to_x, to_y): (usize, usize)| {
                // The colour that this pixel would have with only as much drawn on it as on the other.
                let change = difference(own, drawn(to_x, to_y));
                magnitude(change) >= sharp.max(3)
                    && are_distinct(colour, difference(colour, change), contrast)
                    && are_distinct(colour, self.with.at(to_x, to_y), contrast)
            };
            if [(x + step, y), (x.saturating_sub(step), y), (x, y + step), (x, y.saturating_sub(step))]
                .into_iter()
                .any(is_edge)
            {
                let [left, top, right, _] = bounds.unwrap_or([x, y, x, y]);
                let [left, top, right, bottom] = *bounds.insert([left.min(x), top, right.max(x), y]);
                if suffice((right + 1 - left) as f64 / scale, (bottom + 1 - top) as f64 / scale) {
                    return true;
                }
            }
        }
        false
    }
}

fn difference(a: Colour, b: Colour) -> Colour {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn magnitude(colour: Colour) -> i16 {
    colour[0].abs().max(colour[1].abs()).max(colour[2].abs())
}

fn are_distinct(a: Colour, b: Colour, contrast: f32) -> bool {
    static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
        std::array::from_fn(|part| {
            if part <= 10 { part as f32 / 3294.0 } else { ((part as f32 / 255.0 + 0.055) / 1.055).powf(2.4) }
        })
    });
    let lightness = |colour: Colour| {
        let [red, green, blue] = colour.map(|part| LINEAR[part.clamp(0, 255) as usize]);
        0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
    };
    let (one, other) = (lightness(a), lightness(b));
    one.max(other) / one.min(other) >= contrast || magnitude(difference(a, b)) >= MIN_COLOUR_DISTANCE
}

#[cfg(test)]
mod tests {
    use super::*;

    const CELL: Rect = Rect::new(0.0, 0.0, 20.0, 20.0);

    fn picture(grey: impl Fn(usize, usize) -> u8) -> Pixels {
        Pixels { data: (0..400).map(|at| grey(at % 20, at / 20)).collect(), channels: 1, size: (20, 20), area: CELL }
    }

    fn on_white(grey: impl Fn(usize, usize) -> u8) -> Pictures {
        Pictures { with: picture(grey), without: picture(|_, _| 255), again: None }
    }

    fn stem(grey: u8) -> impl Fn(usize, usize) -> u8 {
        move |x, y| if x == 10 && (5..15).contains(&y) { grey } else { 255 }
    }

    #[test]
    fn grey_text_is_legible_and_near_white_text_is_not() {
        let shows = |grey| on_white(stem(grey)).shows_letter(CELL, 20.0, false);
        assert!(shows(0) && shows(0xdd));
        assert!(!shows(0xee) && !shows(255));
    }

    #[test]
    fn a_dark_smear_is_no_letter() {
        assert!(!on_white(|x, _| 105 + 15 * x.abs_diff(10) as u8).shows_letter(CELL, 20.0, false));
    }

    #[test]
    fn what_moved_between_the_pictures_is_no_letter() {
        let pictures = Pictures { again: Some(picture(|_, _| 255)), ..on_white(stem(0)) };
        assert!(!pictures.shows_letter(CELL, 20.0, false));
    }

    #[test]
    fn a_sliver_is_not_the_element() {
        let shows =
            |width: usize| on_white(move |x, _| if (2..2 + width).contains(&x) { 0 } else { 255 }).shows_element(CELL);
        assert!(shows(16) && !shows(4));
    }
}
