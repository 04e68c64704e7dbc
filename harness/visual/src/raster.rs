//! A decoded picture.

use crate::colour::{Colour, over};
use crate::patch::Patch;

/// Rows of 8-bit RGB or RGBA pixels. Opaque files stay RGB, which saves a pass over every screenshot.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Raster {
    pub width: i32,
    pub height: i32,
    /// 3 or 4.
    pub channels: usize,
    pub data: Vec<u8>,
}

impl Raster {
    /// An opaque picture of one colour.
    pub fn filled(width: i32, height: i32, colour: Colour) -> Self {
        Raster { width, height, channels: 3, data: colour[..3].repeat(width as usize * height as usize) }
    }

    pub fn whole(&self) -> Patch {
        Patch::new(0, 0, self.width, self.height)
    }

    #[inline(always)]
    fn offset(&self, x: i32, y: i32) -> usize {
        (y as usize * self.width as usize + x as usize) * self.channels
    }

    /// The bytes of row `y`, from `left` up to `right`.
    #[inline(always)]
    pub fn span(&self, y: i32, left: i32, right: i32) -> &[u8] {
        &self.data[self.offset(left, y)..self.offset(right, y)]
    }

    /// A pixel. Past the border, the nearest one.
    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> Colour {
        let (data, at): (&[u8], _) = (&self.data, self.offset(inside(x, self.width), inside(y, self.height)));
        [data[at], data[at + 1], data[at + 2], if self.channels == 4 { data[at + 3] } else { 255 }]
    }

    /// Sets a pixel, if it is inside.
    #[inline(always)]
    pub fn set(&mut self, x: i32, y: i32, colour: Colour) {
        if x >= 0 && y >= 0 && x < self.width && y < self.height {
            let (at, channels) = (self.offset(x, y), self.channels);
            let data: &mut [u8] = &mut self.data;
            (data[at], data[at + 1], data[at + 2]) = (colour[0], colour[1], colour[2]);
            if channels == 4 {
                data[at + 3] = colour[3];
            }
        }
    }

    /// The least and the greatest value of each channel among a pixel and its eight neighbours.
    pub fn range_around(&self, x: i32, y: i32) -> (Colour, Colour) {
        let (mut least, mut most, mut next) = ([255; 4], [0; 4], 0);
        while next < 9 {
            let (colour, mut channel) = (self.at(x + next % 3 - 1, y + next / 3 - 1), 0);
            while channel < 4 {
                if colour[channel] < least[channel] {
                    least[channel] = colour[channel];
                }
                if colour[channel] > most[channel] {
                    most[channel] = colour[channel];
                }
                channel += 1;
            }
            next += 1;
        }
        (least, most)
    }

    /// The part of the picture inside `patch`.
    pub fn cropped(&self, patch: Patch) -> Raster {
        let patch = patch.within(self.whole());
        let mut data = Vec::with_capacity(patch.area() as usize * self.channels);
        if !patch.is_empty() {
            (patch.top..patch.bottom).for_each(|y| data.extend_from_slice(self.span(y, patch.left, patch.right)));
        }
        Raster { width: patch.width(), height: patch.height(), channels: self.channels, data }
    }

    /// Makes `patch` the same as in `other`.
    pub fn copy_from(&mut self, other: &Raster, patch: Patch) {
        let patch = patch.within(self.whole()).within(other.whole());
        if self.channels != other.channels {
            return patch.positions().for_each(|(x, y)| self.set(x, y, other.at(x, y)));
        }
        for y in (patch.top..patch.bottom).filter(|_| !patch.is_empty()) {
            let range = self.offset(patch.left, y)..self.offset(patch.right, y);
            self.data[range].copy_from_slice(other.span(y, patch.left, patch.right));
        }
    }

    /// The picture with an alpha channel.
    pub fn with_alpha(self) -> Raster {
        if self.channels == 4 {
            return self;
        }
        let mut data = vec![255; self.data.len() / 3 * 4];
        for (to, from) in data.chunks_exact_mut(4).zip(self.data.chunks_exact(3)) {
            (to[0], to[1], to[2]) = (from[0], from[1], from[2]);
        }
        Raster { channels: 4, data, ..self }
    }

    /// The picture as it shows over `background`.
    pub fn flattened(self, background: Colour) -> Raster {
        if self.channels == 3 {
            return self;
        }
        let mut data = vec![0; self.data.len() / 4 * 3];
        let (to, from): (&mut [u8], &[u8]) = (&mut data, &self.data);
        let (mut read, mut write) = (0, 0);
        while read < from.len() {
            let colour = [from[read], from[read + 1], from[read + 2], from[read + 3]];
            let colour = if colour[3] == 255 { colour } else { over(colour, background) };
            (to[write], to[write + 1], to[write + 2]) = (colour[0], colour[1], colour[2]);
            (read, write) = (read + 4, write + 3);
        }
        Raster { channels: 3, data, ..self }
    }

    /// The picture made `factor` times smaller. Each new pixel is the mean of the area that it covers.
    pub fn shrunk(self, factor: f64) -> Raster {
        if factor < 1.001 {
            return self;
        }
        let (columns, rows) = (shares(self.width, factor), shares(self.height, factor));
        let mut data = Vec::with_capacity(columns.len() * rows.len() * self.channels);
        let mut line = vec![0f32; self.width as usize * self.channels];
        let mut previous: Option<&[u8]> = None;
        for row in &rows {
            // Most rows of a screen repeat the one above.
            let first = self.span(row[0].0 as i32, 0, self.width);
            let plain = row.iter().all(|(y, _)| self.span(*y as i32, 0, self.width) == first);
            if plain && previous == Some(first) {
                data.extend_from_within(data.len() - columns.len() * self.channels..);
                continue;
            }
            previous = plain.then_some(first);
            line.fill(0.0);
            let line: &mut [f32] = &mut line;
            for &(y, share) in row {
                let (source, mut at) = (self.span(y as i32, 0, self.width), 0);
                while at < line.len() {
                    line[at] += source[at] as f32 * share;
                    at += 1;
                }
            }
            for column in &columns {
                let (column, mut channel): (&[(usize, f32)], _) = (column, 0);
                while channel < self.channels {
                    let (mut sum, mut at) = (0.5, 0);
                    while at < column.len() {
                        sum += line[column[at].0 * self.channels + channel] * column[at].1;
                        at += 1;
                    }
                    data.push(sum as u8);
                    channel += 1;
                }
            }
        }
        Raster { width: columns.len() as i32, height: rows.len() as i32, channels: self.channels, data }
    }
}

#[inline(always)]
fn inside(position: i32, length: i32) -> i32 {
    if position < 0 {
        0
    } else if position < length {
        position
    } else {
        length - 1
    }
}

/// For each position on an axis that is `factor` times shorter, the old positions that it covers and their shares.
fn shares(length: i32, factor: f64) -> Vec<Vec<(usize, f32)>> {
    let length = f64::from(length);
    let share = |at: usize| {
        let (start, end) = (at as f64 * factor, ((at + 1) as f64 * factor).min(length));
        let covered = |old: usize| (end.min(old as f64 + 1.0) - start.max(old as f64)) / (end - start);
        (start as usize..end.ceil() as usize).map(|old| (old, covered(old) as f32)).collect()
    };
    (0..(length / factor).round().max(1.0) as usize).map(share).collect()
}

/// The colour within a range that is nearest to `colour`.
#[inline(always)]
pub(crate) fn nearest_in((least, most): (Colour, Colour), mut colour: Colour) -> Colour {
    let mut at = 0;
    while at < 4 {
        if colour[at] < least[at] {
            colour[at] = least[at];
        } else if colour[at] > most[at] {
            colour[at] = most[at];
        }
        at += 1;
    }
    colour
}
