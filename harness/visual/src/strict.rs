//! Comparing two pictures from the same rasteriser. Only slight colour noise and anti-aliasing are forgiven.

use crate::changes::{Changes, each_unequal};
use crate::colour::{DistanceCache, gap};
use crate::comparison::Comparison;
use crate::raster::{Raster, nearest_in};

/// The colour distance that is forgiven unless a check says otherwise.
const TOLERANCE: f32 = 1.5;

/// The summed colour distance at which a region counts: one clear pixel, or a dozen faint ones.
const MIN_WEIGHT: f32 = 20.0;

/// The same change over this many pixels in a line is a border or a rule, and not the smoothing of a curve.
const LINE: i32 = 12;

/// Finds the regions that differ. With a tolerance of 0, every visible difference counts.
pub(crate) fn compare(mut comparison: Comparison, tolerance: Option<f32>) -> Comparison {
    let tolerance = tolerance.unwrap_or(TOLERANCE);
    let Comparison { expected, actual, changes, .. } = &mut comparison;
    let mark = |changes: &mut Changes, parity: i32| {
        let mut distances = DistanceCache::new();
        each_unequal(
            expected,
            actual,
            |row| row % 2 == parity,
            |x, y| {
                let distance = distances.distance(expected.at(x, y), actual.at(x, y));
                if distance > tolerance {
                    // Once a cell is known to count, the costly look at the neighbours adds nothing.
                    let open = tolerance > 0.0 && changes.weight(x, y) < MIN_WEIGHT;
                    changes.mark(x, y, if open && is_smoothing(expected, actual, x, y) { 0.0 } else { distance });
                }
            },
        );
    };
    let mut odd = Changes::new(expected.whole().within(actual.whole()));
    crate::threads::both(|| mark(changes, 0), || mark(&mut odd, 1));
    changes.add(&odd);
    comparison.regions = comparison.changes.regions(if tolerance > 0.0 { MIN_WEIGHT } else { 0.0 });
    comparison
}

/// Whether a pixel lies on an edge that both pictures have, and is merely covered a little more or less by it.
fn is_smoothing(expected: &Raster, actual: &Raster, x: i32, y: i32) -> bool {
    let (old, new) = (expected.at(x, y), actual.at(x, y));
    let blends = |picture: &Raster, colour| {
        let (least, most) = picture.range_around(x, y);
        gap(nearest_in((least, most), colour), colour) <= 2 && gap(old, new) * 100 <= gap(least, most) * 55
    };
    let run = |across: i32, down: i32| {
        let same = |step: &i32| {
            let (x, y) = (x + across * step, y + down * step);
            expected.whole().contains(x, y) && expected.at(x, y) == old && actual.at(x, y) == new
        };
        (1..LINE).take_while(same).count() as i32 + 1
    };
    // No edge is strong enough to explain more.
    gap(old, new) * 100 <= 255 * 55
        && blends(expected, new)
        && blends(actual, old)
        && run(1, 0) < LINE
        && run(0, 1) < LINE
}
