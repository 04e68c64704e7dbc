//! Works out from the pixels what happened in a region: a move, a new colour, something missing.

use crate::cause::Cause;
use crate::changes::sampled;
use crate::colour::{Colour, gap, most_common};
use crate::comparison::Comparison;
use crate::patch::Patch;
use crate::raster::Raster;

/// The furthest move that is looked for, in logical units.
const MAX_MOVE: f64 = 12.0;

/// The likeliest cause of the differences at `samples`, which belong to something that fills `extent`.
pub(crate) fn likeliest_cause(comparison: &Comparison, samples: &[(i32, i32)], extent: Patch) -> Cause {
    let Comparison { expected, actual, .. } = comparison;
    let samples = sampled(samples.to_vec(), 400);
    let around = samples.iter().fold(Patch::default(), |all, &(x, y)| all.joined(Patch::new(x, y, 1, 1)));
    let shift = shift(comparison, &samples);
    if let Some((right, down)) = shift {
        // What moved as a whole has every one of its edges at the new place, and has at least two.
        let step = |&(x, y): &(i32, i32)| gap(actual.at(x, y), actual.at(x - right.signum(), y - down.signum()));
        let edges: Vec<_> = grid(extent.joined(around)).filter(|at| step(at) > 8).collect();
        let fits = |&&(x, y): &&(i32, i32)| agrees(comparison, expected, (x - right, y - down), actual.at(x, y));
        let thick = around.width() > right.abs() && around.height() > down.abs();
        if thick && edges.iter().filter(fits).count() * 10 >= edges.len() * 9 {
            return Cause::Moved(right, down);
        }
    }
    let contrast = samples.iter().map(|&(x, y)| gap(expected.at(x, y), actual.at(x, y))).max().unwrap_or(0);
    let grain = (contrast / 12).max(2);
    // Something has gone when what is left is the background beside it.
    let is_bare = |picture: &Raster| {
        let inside = samples.iter().map(|&(x, y)| picture.at(x, y));
        let Some((colour, _)) = most_common(inside.clone()) else { return false };
        let is_background = |near: &Colour| gap(*near, colour) <= grain;
        let rim = crate::patch::without(vec![around.grown(2)], &[around.grown(1)]);
        let rim: Vec<_> = rim.into_iter().flat_map(grid).map(|(x, y)| picture.at(x, y)).collect();
        inside.filter(is_background).count() * 10 >= samples.len() * 9
            && rim.iter().filter(|near| is_background(near)).count() * 10 >= rim.len() * 6
    };
    let (thickness, length) = (around.width().min(around.height()), around.width().max(around.height()));
    // A strip is as thick as the move, and a little more where it bends around a corner.
    let is_strip = |moved: i32| f64::from(thickness - moved) <= 8.0 * comparison.scale && length >= 3 * thickness;
    match (shift, is_bare(expected), is_bare(actual)) {
        (Some((right, down)), ..) if is_strip(right.abs().max(down.abs())) => Cause::PartMoved(right, down),
        (_, false, true) => Cause::Missing,
        (_, true, false) => Cause::Added,
        _ => recolouring(comparison, &samples)
            .or(shift.filter(|_| length > 16).map(|(right, down)| Cause::PartMoved(right, down)))
            .unwrap_or(Cause::Other),
    }
}

/// Up to some thousands of positions, evenly spread over `patch`.
fn grid(patch: Patch) -> impl Iterator<Item = (i32, i32)> {
    let (step, width) = ((patch.area() / 4_000) as usize | 1, i64::from(patch.width()));
    (0..patch.area()).step_by(step).map(move |at| (patch.left + (at % width) as i32, patch.top + (at / width) as i32))
}

/// Whether `picture` has `colour` at a position, as closely as the comparison can ask.
fn agrees(comparison: &Comparison, picture: &Raster, (x, y): (i32, i32), colour: Colour) -> bool {
    gap(picture.at(x, y), colour) <= 2
        || comparison.lenient && gap(crate::raster::nearest_in(picture.range_around(x, y), colour), colour) <= 48
}

/// The shortest move that turns the expected picture into the actual one at `samples`.
fn shift(comparison: &Comparison, samples: &[(i32, i32)]) -> Option<(i32, i32)> {
    let Comparison { expected, actual, .. } = comparison;
    let samples = sampled(samples.to_vec(), 100);
    let reach = (MAX_MOVE * comparison.scale).min(36.0) as i32;
    let mut moves: Vec<_> = Patch::new(0, 0, 1, 1).grown(reach).positions().collect();
    moves.sort_by_key(|(right, down)| right.abs() + down.abs());
    let unmoved: i32 = samples.iter().map(|&(x, y)| gap(expected.at(x, y), actual.at(x, y))).sum();
    let (mut best, mut least) = (None, 2 * unmoved / if comparison.lenient { 4 } else { 10 });
    for (right, down) in moves {
        let cost = samples.iter().try_fold(0, |cost, &(x, y)| {
            let from = gap(actual.at(x, y), expected.at(x - right, y - down));
            let to = gap(expected.at(x, y), actual.at(x + right, y + down));
            Some(cost + from + to).filter(|cost| *cost < least)
        });
        if let Some(cost) = cost {
            (best, least) = (Some((right, down)), cost * 4 / 5);
        }
    }
    best
}

/// A change of colour, if the shapes stayed: then equal colours are still equal, and the edges are where they were.
pub(crate) fn recolouring(comparison: &Comparison, samples: &[(i32, i32)]) -> Option<Cause> {
    let Comparison { expected, actual, .. } = comparison;
    let kept = |&&(x, y): &&(i32, i32)| {
        [(1, 0), (0, 1), (-1, 0), (0, -1)].iter().all(|(right, down)| {
            let step = |picture: &Raster| gap(picture.at(x, y), picture.at(x + right, y + down));
            let (old, new) = (step(expected), step(actual));
            old.min(new) > 0 || old.max(new) <= 6
        })
    };
    let pairs: Vec<_> = samples.iter().map(|&(x, y)| (expected.at(x, y), actual.at(x, y))).collect();
    let lighter = pairs
        .iter()
        .filter(|(old, new)| {
            new[..3].iter().map(|v| u32::from(*v)).sum::<u32>() >= old[..3].iter().map(|v| u32::from(*v)).sum()
        })
        .count();
    let one_way = lighter.max(pairs.len() - lighter) * 10 >= pairs.len() * 9;
    if !one_way || samples.iter().filter(kept).count() * 10 < samples.len() * 7 {
        return None;
    }
    // A surface has one pair of colours. In text, only a thick stroke shows its colour unblended.
    let surface = most_common(pairs.iter().copied()).filter(|(_, count)| count * 2 > pairs.len());
    let thick = |&&(x, y): &&(i32, i32)| {
        [(1, 0), (0, 1), (1, 1)].iter().all(|(right, down)| actual.at(x + right, y + down) == actual.at(x, y))
    };
    let stroke = || most_common(samples.iter().filter(thick).map(|&(x, y)| (expected.at(x, y), actual.at(x, y))));
    Some(Cause::Recoloured(surface.or_else(stroke).map(|(pair, _)| pair)))
}
