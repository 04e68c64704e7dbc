//! A piece of the screen, and the marks in it.

use uiproof_core::{Point, Rect};

/// Between a letter and its ground, some channel changes by this much within two pixels. `#ddd` on white has 34.
const MIN_EDGE: u8 = 20;
/// A gradient's steps, with its dithering, differ from each other by no more than this.
const MAX_DITHER: i16 = 4;
/// A row of plain ground may cross the borders of a widget, which disturb this many of its logical pixels.
const MAX_AT_BORDERS: f64 = 12.0;
/// A border along a side lies within this many logical pixels of it.
pub(crate) const MAX_BORDER: f64 = 3.0;

/// An area of the screen, in whole pixels.
pub struct Pixels {
    /// Where it is.
    pub area: Rect,
    /// Three colours in any order and a byte of padding for each pixel, row by row.
    pub data: Vec<u8>,
}

/// What the place of some words shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Content {
    /// One colour or a gradient.
    Blank,
    /// Sharp marks on such a ground.
    Marks,
    /// Detail in every row, as in a photograph, among which words cannot be told.
    Picture,
}

/// A PNG file's size and kind, and its samples, of one byte each.
pub fn decode_png(file: &[u8]) -> Result<(png::OutputInfo, Vec<u8>), png::DecodingError> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or(png::DecodingError::LimitsExceeded)?];
    Ok((reader.next_frame(&mut samples)?, samples))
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

    pub(crate) fn rows(&self) -> Vec<&[[u8; 4]]> {
        self.data.as_chunks().0.chunks((self.area.width as usize).max(1)).collect()
    }

    /// The same with rows and columns swapped, in which words that run up or down lie level.
    pub(crate) fn turned(&self) -> Pixels {
        let (rows, Rect { x, y, width, height }) = (self.rows(), self.area);
        let data = (0..width as usize).flat_map(|column| rows.iter().flat_map(move |row| row[column])).collect();
        Pixels { area: Rect::new(y, x, height, width), data }
    }

    /// What all of the area shows. `scale` is its pixels to a logical one.
    pub(crate) fn content(&self, scale: f64) -> Content {
        let rows = self.rows();
        let down = |three: &[&[[u8; 4]]]| three[0].iter().zip(three[2]).any(is_edge);
        let bends = |three: &&[[u8; 4]]| {
            let step = |from: usize, at: usize| i16::from(three[from + 1][at]) - i16::from(three[from][at]);
            (0..3).any(|at| (step(1, at) - step(0, at)).abs() > MAX_DITHER)
        };
        let is_ground = |row: &&[[u8; 4]]| row.windows(3).filter(bends).count() as f64 <= MAX_AT_BORDERS * scale;
        if !rows.iter().any(|row| edges(row).any(|is_edge| is_edge)) && !rows.windows(3).any(down) {
            Content::Blank
        } else if rows.iter().any(is_ground) {
            Content::Marks
        } else {
            Content::Picture
        }
    }

    /// The box of each connected group of left and right edges, from the area's corner. A level line has no such edges,
    /// and a border along either side is left out, so neither joins the letters that touch it.
    pub(crate) fn strokes(&self, scale: f64) -> Vec<Rect> {
        let mut rows = Vec::from_iter(self.rows().into_iter().map(|row| Vec::from_iter(edges(row))));
        let (width, border) = (rows.first().map_or(0, Vec::len), (MAX_BORDER * scale) as usize);
        for x in (0..width).filter(|x| *x < border || x + border >= width) {
            if 3 * rows.iter().filter(|row| row[x]).count() > 2 * rows.len() {
                rows.iter_mut().for_each(|row| row[x] = false);
            }
        }
        take_groups(&mut rows, Rect { x: 0.0, y: 0.0, ..self.area })
    }
}

fn is_edge((one, other): (&[u8; 4], &[u8; 4])) -> bool {
    one[0].abs_diff(other[0]).max(one[1].abs_diff(other[1])).max(one[2].abs_diff(other[2])) >= MIN_EDGE
}

/// Whether there is an edge at each place along a row.
fn edges(row: &[[u8; 4]]) -> impl Iterator<Item = bool> {
    row.iter().zip(row.iter().skip(2)).map(is_edge)
}

/// Clears each group of connected marks that reaches into `area`, and gives their boxes.
pub(crate) fn take_groups(rows: &mut [Vec<bool>], area: Rect) -> Vec<Rect> {
    let mut groups = Vec::new();
    for y in area.y as usize..rows.len().min(area.bottom() as usize) {
        for x in area.x as usize..rows[y].len().min(area.right() as usize) {
            if rows[y][x] {
                groups.push(take_group(rows, (x, y)));
            }
        }
    }
    groups
}

fn take_group(rows: &mut [Vec<bool>], first: (usize, usize)) -> Rect {
    let (mut from, mut to, mut waiting) = (first, first, vec![first]);
    while let Some((x, y)) = waiting.pop() {
        (from, to) = ((from.0.min(x), from.1.min(y)), (to.0.max(x), to.1.max(y)));
        for (y, row) in rows.iter_mut().enumerate().skip(y.saturating_sub(1)).take(2 + y.min(1)) {
            for x in x.saturating_sub(1)..row.len().min(x + 2) {
                if std::mem::take(&mut row[x]) {
                    waiting.push((x, y));
                }
            }
        }
    }
    Rect::new(from.0 as f64, from.1 as f64, (to.0 - from.0 + 1) as f64, (to.1 - from.1 + 1) as f64)
}
