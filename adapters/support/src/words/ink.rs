//! Cutting a line of marks out of its ground, to compare it with letters.

use uiproof_core::Rect;

use crate::pixels::{Pixels, take_groups};

/// Marks are scaled to this many rows.
pub(super) const ROWS: usize = 14;
/// Less ink than this is the blur around a mark.
const FAINT: f64 = 0.35;
/// Words have this much blank room at each end, as a part of their height. The parts of an icon are closer.
const MIN_MARGIN: f64 = 0.25;
/// A mark that is more than this many times as high as the words is a round border.
const MAX_NEIGHBOUR: f64 = 1.5;

/// The ink of each row, from 0 for the ground's colour to 1 for that of the marks.
pub(super) type Column = [f64; ROWS];

/// Some marks, with no room around them.
pub(super) struct Ink {
    rows: Vec<Vec<f64>>,
    /// Where they are on the screen.
    pub area: Rect,
    /// Whether another mark is close before them, and after them.
    pub has_neighbour: [bool; 2],
}

impl Ink {
    /// The marks that reach into `line`, which is the box of some [strokes](Pixels::strokes).
    pub fn of(pixels: &Pixels, line: Rect) -> Option<Ink> {
        let [x, y, width, height] =
            [pixels.area.x + line.x, pixels.area.y + line.y, line.width, line.height].map(f64::round);
        let room = (0.8 * height).ceil();
        let patch = pixels.part(Rect::new(x - room, y - room, width + 2.0 * room, height + 2.0 * room))?;
        // An edge is found two pixels before its mark.
        let line = Rect::new(x + 2.0 - patch.area.x, y - patch.area.y, (width - 2.0).max(1.0), height);
        let mut rows = contrasts(&patch);
        let full = within(&rows, line).concat().into_iter().fold(1.0, f64::max);
        rows.iter_mut().flatten().for_each(|ink| *ink /= full);
        clear_straight_borders(&mut rows, line);

        let mut marked = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|ink| *ink > FAINT))));
        let area = take_groups(&mut marked, line).into_iter().reduce(super::around)?;
        let margin = (MIN_MARGIN * area.height).ceil();
        let has_neighbour = [area.x - margin, area.right()].map(|x| {
            let beside = Rect { x, width: margin, ..area };
            take_groups(&mut marked, beside).iter().any(|mark| mark.height <= MAX_NEIGHBOUR * area.height)
        });
        let on_screen = Rect { x: patch.area.x + area.x, y: patch.area.y + area.y, ..area };
        Some(Ink { rows: within(&rows, area), area: on_screen, has_neighbour })
    }

    /// Scaled to [`ROWS`], with a blank column at each end, and set upright from leaning by `slant`.
    pub fn columns(&self, slant: f64) -> Vec<Column> {
        const SAMPLES: [f64; 3] = [1.0 / 6.0, 0.5, 5.0 / 6.0];
        let height = self.area.height;
        let sample = |x: f64, y: f64| {
            let y = y * height / ROWS as f64;
            let x = (x - 1.0) * height / ROWS as f64 + slant * (height / 2.0 - y);
            self.rows[y as usize].get(x as usize).filter(|_| x >= 0.0).copied().unwrap_or(0.0)
        };
        let mean = |x: usize, y: usize| {
            let samples = SAMPLES.map(|down| SAMPLES.map(|across| sample(x as f64 + across, y as f64 + down)));
            samples.as_flattened().iter().sum::<f64>() / samples.as_flattened().len() as f64
        };
        let width = (self.area.width / height * ROWS as f64).ceil() as usize + 2;
        (0..width).map(|x| std::array::from_fn(|y| mean(x, y))).collect()
    }
}

/// How far each pixel is from the ground, which is taken to be the median colour.
fn contrasts(pixels: &Pixels) -> Vec<Vec<f64>> {
    let rows = pixels.rows();
    let ground: [u8; 3] = std::array::from_fn(|channel| {
        let mut values = Vec::from_iter(rows.iter().flat_map(|row| row.iter().map(|pixel| pixel[channel])));
        let middle = values.len() / 2;
        *values.select_nth_unstable(middle).1
    });
    let contrast = |pixel: &[u8; 4]| (0..3).map(|channel| f64::from(pixel[channel].abs_diff(ground[channel]))).sum();
    rows.iter().map(|row| row.iter().map(contrast).collect()).collect()
}

/// Clears the rows and columns outside `line` that have ink nearly all along, so that they join no letter.
fn clear_straight_borders(rows: &mut [Vec<f64>], line: Rect) {
    let is_full = |inks: &[f64]| 10 * inks.iter().filter(|ink| **ink > FAINT).count() >= 8 * inks.len();
    let is_beside = |x: &usize| !(line.x..line.right()).contains(&(*x as f64));
    let columns = (0..rows[0].len()).filter(is_beside);
    let columns = Vec::from_iter(columns.filter(|x| is_full(&Vec::from_iter(rows.iter().map(|row| row[*x])))));
    for (y, row) in rows.iter_mut().enumerate() {
        if !(line.y..line.bottom()).contains(&(y as f64)) && is_full(row) {
            row.fill(0.0);
        }
        columns.iter().for_each(|x| row[*x] = 0.0);
    }
}

fn within(rows: &[Vec<f64>], area: Rect) -> Vec<Vec<f64>> {
    let part = |row: &Vec<f64>| row.iter().skip(area.x as usize).take(area.width as usize).copied().collect();
    rows.iter().skip(area.y as usize).take(area.height as usize).map(part).collect()
}
