//! Comparing two pictures from different rasterisers, at one pixel to the logical unit.
//!
//! Surfaces, borders and photographs are compared pixel by pixel, with a pixel of play. Lettering and icons never
//! fit that closely, so each line or icon is compared as a whole, by [`crate::glyphs`].

use crate::changes::{Region, each_unequal};
use crate::colour::{Colour, DistanceCache, distance, gap};
use crate::comparison::Comparison;
use crate::raster::{Raster, nearest_in};
use crate::{glyphs, text_lines};

/// The colour distance that is forgiven unless a check says otherwise. Rasterisers blur shadows differently.
const TOLERANCE: f32 = 2.0;

/// The summed colour distance at which a region counts.
const MIN_WEIGHT: f32 = 120.0;

/// Finds the regions that differ. The pictures must be opaque.
pub(crate) fn compare(mut comparison: Comparison, tolerance: Option<f32>) -> Comparison {
    let tolerance = tolerance.unwrap_or(TOLERANCE);
    comparison.lenient = true;
    let Comparison { expected, actual, changes, .. } = &mut comparison;
    let shared = expected.whole().within(actual.whole());
    let lines = text_lines::find(expected, actual);
    let mut lettered = vec![false; shared.area() as usize];
    for (x, y) in lines.iter().flat_map(|line| line.grown(2).within(shared).positions()) {
        lettered[(y * shared.right + x) as usize] = true;
    }
    let mut distances = DistanceCache::new();
    each_unequal(
        expected,
        actual,
        |_| true,
        |x, y| {
            let (old, new) = (expected.at(x, y), actual.at(x, y));
            if lettered[(y * shared.right + x) as usize] || distances.distance(old, new) <= tolerance {
                return;
            }
            let (around_old, around_new) = (expected.range_around(x, y), actual.range_around(x, y));
            let stray = distances.distance(nearest_in(around_old, new), new);
            let stray = stray.max(distances.distance(nearest_in(around_new, old), old));
            // A thin line between two pixels is drawn wider and paler, but puts down as much ink.
            let on_edge = gap(around_old.0, around_old.1).min(gap(around_new.0, around_new.1)) > 6;
            let blurred = |one: &Raster, other: &Raster| stray_when_blurred(one, other, x, y);
            if stray > tolerance
                && !(on_edge && blurred(expected, actual).max(blurred(actual, expected)) <= tolerance / 2.0)
            {
                changes.mark(x, y, stray);
            }
        },
    );
    let mut regions = changes.regions(MIN_WEIGHT);
    for line in lines {
        let Some(cause) = glyphs::compare(expected, actual, line.grown(2).within(shared), tolerance) else { continue };
        let differs = |&(x, y): &(i32, i32)| gap(expected.at(x, y), actual.at(x, y)) > 8;
        let pixels: Vec<_> = line.within(shared).positions().filter(differs).collect();
        pixels.iter().for_each(|&(x, y)| changes.mark(x, y, 0.0));
        regions.push(Region { patch: line, samples: crate::changes::sampled(pixels, 400), cause: Some(cause) });
    }
    regions.sort_by_key(|region| (region.patch.top, region.patch.left));
    comparison.regions = regions;
    comparison
}

/// How far the mean colour around a pixel of `actual` is from any that `expected` has within a pixel of there.
fn stray_when_blurred(expected: &Raster, actual: &Raster, x: i32, y: i32) -> f32 {
    let means = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)].map(|(right, down)| mean(expected, x + right, y + down));
    let end = |pick: fn(u8, u8) -> u8| {
        std::array::from_fn(|at| means.iter().fold(means[0][at], |end, mean| pick(end, mean[at])))
    };
    let found = mean(actual, x, y);
    distance(nearest_in((end(u8::min), end(u8::max)), found), found)
}

/// The mean colour of the 5×5 pixels around one.
fn mean(picture: &Raster, x: i32, y: i32) -> Colour {
    let mut sum = [12u32; 3];
    for next in 0..25 {
        let colour = picture.at(x + next % 5 - 2, y + next / 5 - 2);
        sum = [sum[0] + u32::from(colour[0]), sum[1] + u32::from(colour[1]), sum[2] + u32::from(colour[2])];
    }
    [(sum[0] / 25) as u8, (sum[1] / 25) as u8, (sum[2] / 25) as u8, 255]
}
