//! A piece of the screen, and what can be told from it about words.

use uiproof_core::{Point, Rect};

/// Between a letter and its ground, some channel changes by this much within two pixels. `#ddd` on white has 34.
const MIN_EDGE: u8 = 20;
/// A gradient's steps, with its dithering, differ from each other by no more than this.
const MAX_DITHER: i16 = 4;
/// A row of plain ground may cross the borders of a widget, which disturb this many of its pixels.
const MAX_AT_BORDERS: usize = 12;

/// An area of the screen, in whole pixels.
pub struct Pixels {
    /// Where it is.
    pub area: Rect,
    /// Three colours in any order and a byte of padding for each pixel, row by row.
    pub data: Vec<u8>,
}

/// What the place of some words shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// One colour or a gradient.
    Blank,
    /// Sharp marks on such a ground, with the most turns from darker to lighter or back that one row or column has.
    Marks(usize),
    /// Detail in every row, as in a photograph, among which words cannot be told.
    Picture,
}

impl Pixels {
    /// Whether `part` has pixels outside the areas `left_out`, and all of those are equal.
    pub fn is_one_colour(&self, part: Rect, left_out: &[Rect]) -> bool {
        let Some(part) = part.intersection(&self.area) else { return false };
        let steps = |from: f64, length: f64| (0..length as u32).map(move |step| from + f64::from(step));
        let points = steps(part.y, part.height).flat_map(|y| steps(part.x, part.width).map(move |x| Point { x, y }));
        let mut colours = points.filter(|point| !left_out.iter().any(|area| area.contains(*point))).map(|point| {
            let at =
                4 * ((point.y - self.area.y) as usize * self.area.width as usize + (point.x - self.area.x) as usize);
            self.data.get(at..at + 3)
        });
        colours.next().is_some_and(|first| colours.all(|colour| colour == first))
    }

    /// The pixels that it has of `area`.
    pub fn part(&self, area: Rect) -> Option<Pixels> {
        let area = area.intersection(&self.area)?;
        let (left, top) = ((area.x - self.area.x) as usize, (area.y - self.area.y) as usize);
        let rows = self.rows().into_iter().skip(top).take(area.height as usize);
        let rows: Option<Vec<_>> =
            rows.map(|row| Some(row.get(left..left + area.width as usize)?.as_flattened())).collect();
        Some(Pixels { area, data: rows?.concat() })
    }

    fn rows(&self) -> Vec<&[[u8; 4]]> {
        self.data.as_chunks().0.chunks((self.area.width as usize).max(1)).collect()
    }

    /// Whether it is one colour or a gradient.
    pub fn is_blank(&self) -> bool {
        let rows = self.rows();
        let differ = |(one, other): (&[u8; 4], &[u8; 4])| (0..3).any(|at| one[at].abs_diff(other[at]) >= MIN_EDGE);
        let across = |row: &&[[u8; 4]]| row.iter().zip(row.iter().skip(2)).any(differ);
        let down = |three: &[&[[u8; 4]]]| three[0].iter().zip(three[2]).any(differ);
        !rows.iter().any(across) && !rows.windows(3).any(down)
    }

    /// What all of the area shows.
    pub fn content(&self) -> Content {
        let rows = self.rows();
        let bends = |three: &&[[u8; 4]]| {
            let step = |from: usize, at: usize| i16::from(three[from + 1][at]) - i16::from(three[from][at]);
            (0..3).any(|at| (step(1, at) - step(0, at)).abs() > MAX_DITHER)
        };
        let is_ground = |row: &&[[u8; 4]]| row.windows(3).filter(bends).count() <= MAX_AT_BORDERS;
        if self.is_blank() {
            Content::Blank
        } else if rows.iter().any(is_ground) {
            let columns = (0..rows[0].len()).map(|x| swings(rows.iter().map(|row| row[x])));
            Content::Marks(rows.iter().map(|row| swings(row.iter().copied())).chain(columns).max().unwrap_or(0))
        } else {
            Content::Picture
        }
    }
}

/// How often a line of pixels turns from darker to lighter or back, in the channel that does so most. A stroke makes two.
fn swings(line: impl Iterator<Item = [u8; 4]> + Clone) -> usize {
    let in_channel = |at: usize| {
        let mut values = line.clone().map(|pixel| pixel[at]);
        let (mut count, mut peak, mut is_rising) = (0, values.next().unwrap_or(0), None);
        for value in values {
            if is_rising == Some(value > peak) {
                peak = value;
            } else if value.abs_diff(peak) >= MIN_EDGE {
                (count, is_rising, peak) = (count + 1, Some(value > peak), value);
            }
        }
        count
    };
    (0..3).map(in_channel).max().unwrap_or(0)
}
