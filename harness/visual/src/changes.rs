//! The pixels that differ, and their grouping into regions that are judged one by one.

use crate::cause::Cause;
use crate::patch::Patch;
use crate::raster::Raster;

/// The side of a cell, whose pixels are the bits of one `u64`.
const CELL: i32 = 8;

/// Differing pixels that lie together.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub patch: Patch,
    /// Some of its pixels, evenly spread.
    pub samples: Vec<(i32, i32)>,
    /// What happened there, when the comparison already knows.
    pub cause: Option<Cause>,
}

/// Which pixels differ, and how much the differences in each cell weigh.
pub(crate) struct Changes {
    columns: i32,
    rows: i32,
    bits: Vec<u64>,
    weights: Vec<f32>,
}

impl Changes {
    pub fn new(area: Patch) -> Self {
        let (columns, rows) = ((area.right + CELL - 1) / CELL, (area.bottom + CELL - 1) / CELL);
        let cells = (columns * rows) as usize;
        Changes { columns, rows, bits: vec![0; cells], weights: vec![0.0; cells] }
    }

    #[inline(always)]
    fn cell(&self, x: i32, y: i32) -> usize {
        (y / CELL * self.columns + x / CELL) as usize
    }

    /// The weight that the cell of this pixel has gathered.
    #[inline(always)]
    pub fn weight(&self, x: i32, y: i32) -> f32 {
        let weights: &[f32] = &self.weights;
        weights[self.cell(x, y)]
    }

    #[inline(always)]
    pub fn mark(&mut self, x: i32, y: i32, weight: f32) {
        let cell = self.cell(x, y);
        let (bits, weights): (&mut [u64], &mut [f32]) = (&mut self.bits, &mut self.weights);
        bits[cell] |= 1 << (y % CELL * CELL + x % CELL);
        weights[cell] += weight;
    }

    /// Adds what is marked in `other`, which covers the same area.
    pub fn add(&mut self, other: &Changes) {
        for (cell, bits) in other.bits.iter().enumerate().filter(|(_, bits)| **bits != 0) {
            self.bits[cell] |= bits;
            self.weights[cell] += other.weights[cell];
        }
    }

    fn corner(&self, cell: usize) -> (i32, i32) {
        (cell as i32 % self.columns * CELL, cell as i32 / self.columns * CELL)
    }

    fn pixels_of(&self, cell: usize) -> impl Iterator<Item = (i32, i32)> + use<> {
        let (left, top) = self.corner(cell);
        let rest = |bits: &u64| Some(bits & (bits - 1)).filter(|rest| *rest != 0);
        std::iter::successors(Some(self.bits[cell]).filter(|bits| *bits != 0), rest)
            .map(move |bits| (left + bits.trailing_zeros() as i32 % CELL, top + bits.trailing_zeros() as i32 / CELL))
    }

    /// Every marked pixel.
    pub fn pixels(&self) -> impl Iterator<Item = (i32, i32)> + '_ {
        (0..self.bits.len()).filter(|cell| self.bits[*cell] != 0).flat_map(|cell| self.pixels_of(cell))
    }

    /// Whether a pixel in `patch` is marked.
    pub fn any_in(&self, patch: Patch) -> bool {
        let patch = patch.within(Patch::new(0, 0, self.columns * CELL, self.rows * CELL));
        let (right, bottom) = ((patch.right + CELL - 1) / CELL, (patch.bottom + CELL - 1) / CELL);
        let mut cells = Patch { left: patch.left / CELL, top: patch.top / CELL, right, bottom }.positions();
        !patch.is_empty()
            && cells.any(|(column, row)| {
                self.pixels_of((row * self.columns + column) as usize).any(|(x, y)| patch.contains(x, y))
            })
    }

    /// The box around the marked pixels of a cell that has some.
    fn extent(&self, cell: usize) -> Patch {
        let ((left, top), bits) = (self.corner(cell), self.bits[cell]);
        let columns = bits.to_le_bytes().iter().fold(0, |all, row| all | row);
        Patch {
            left: left + columns.trailing_zeros() as i32,
            top: top + bits.trailing_zeros() as i32 / CELL,
            right: left + CELL - columns.leading_zeros() as i32,
            bottom: top + CELL - bits.leading_zeros() as i32 / CELL,
        }
    }

    /// The regions that weigh at least `least`, in reading order. The lighter ones are unmarked.
    pub fn regions(&mut self, least: f32) -> Vec<Region> {
        let mut seen = vec![false; self.bits.len()];
        let mut regions = Vec::new();
        for first in 0..self.bits.len() {
            if self.bits[first] == 0 || std::mem::replace(&mut seen[first], true) {
                continue;
            }
            let (mut cells, mut next) = (vec![first], 0);
            while let Some(&cell) = cells.get(next) {
                let (column, row) = (cell as i32 % self.columns, cell as i32 / self.columns);
                for row in (row - 1).max(0)..(row + 2).min(self.rows) {
                    for column in (column - 1).max(0)..(column + 2).min(self.columns) {
                        let near = (row * self.columns + column) as usize;
                        if self.bits[near] != 0 && !std::mem::replace(&mut seen[near], true) {
                            cells.push(near);
                        }
                    }
                }
                next += 1;
            }
            if cells.iter().map(|cell| self.weights[*cell]).sum::<f32>() < least {
                cells.iter().for_each(|cell| self.bits[*cell] = 0);
                continue;
            }
            let patch = cells.iter().fold(Patch::default(), |all, cell| all.joined(self.extent(*cell)));
            let some = cells.iter().step_by(cells.len().div_ceil(128));
            let samples = sampled(some.flat_map(|cell| self.pixels_of(*cell)).collect(), 400);
            regions.push(Region { patch, samples, cause: None });
        }
        regions
    }
}

/// At most `most` of `items`, evenly spread.
pub(crate) fn sampled<T>(items: Vec<T>, most: usize) -> Vec<T> {
    // An odd step does not keep landing in the same column of a cell.
    let step = if items.len() <= most { 1 } else { items.len().div_ceil(most) | 1 };
    items.into_iter().step_by(step).collect()
}

/// Calls `visit` with each position where two pictures of the same channels have different bytes, in the rows of cells
/// that `takes` picks by their number.
/// Equal rows and stretches are passed over by `memcmp`, which is as fast in a debug build.
#[inline(always)]
pub(crate) fn each_unequal(a: &Raster, b: &Raster, takes: impl Fn(i32) -> bool, mut visit: impl FnMut(i32, i32)) {
    const STRETCH: i32 = 32;
    let shared = a.whole().within(b.whole());
    for y in 0..shared.bottom {
        if !takes(y / CELL) || a.span(y, 0, shared.right) == b.span(y, 0, shared.right) {
            continue;
        }
        for left in (0..shared.right).step_by(STRETCH as usize) {
            let right = (left + STRETCH).min(shared.right);
            let (one, other) = (a.span(y, left, right), b.span(y, left, right));
            let (mut x, mut at) = (if one == other { right } else { left }, 0);
            while x < right {
                let last = at + a.channels - 1;
                if one[at] != other[at]
                    || one[at + 1] != other[at + 1]
                    || one[at + 2] != other[at + 2]
                    || one[last] != other[last]
                {
                    visit(x, y);
                }
                (x, at) = (x + 1, at + a.channels);
            }
        }
    }
}
