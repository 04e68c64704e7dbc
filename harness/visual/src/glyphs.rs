//! Comparing one line of text, or one icon, as two rasterisers drew it.
//!
//! "Ink" is the typographer's word for the pixels that glyphs cover. Rasterisers differ in weight, in hinting and in the
//! advance of each letter, so a line drifts by a few pixels over its length. What they keep is its position, its size,
//! its colour and the sequence of its shapes.

use crate::cause::Cause;
use crate::colour::{Colour, distance, gap, most_common};
use crate::patch::{Patch, without};
use crate::raster::Raster;

/// How far an edge of the ink may be off, in pixels.
const MAX_EDGE_SHIFT: f32 = 1.5;

/// By how much of its length a line may be longer or shorter.
const MAX_LENGTH_CHANGE: f32 = 0.04;

/// How many times more ink one rasteriser may put down than another.
const MAX_WEIGHT_RATIO: f32 = 1.25;

/// The part of a letter's ink that may find no counterpart.
const MAX_MISFIT: f32 = 0.24;

/// What is drawn on the background of a patch.
struct Glyphs {
    background: Colour,
    /// How far each pixel is from the background, column by column.
    columns: Vec<Vec<f32>>,
    /// The sum of those distances in each channel, with their signs.
    total: [f32; 3],
    /// The colour furthest from the background.
    deepest: Colour,
    /// Whether many pixels have that colour, as they do once strokes are thick enough to show it unblended.
    saturated: bool,
}

impl Glyphs {
    fn of(picture: &Raster, patch: Patch) -> Glyphs {
        let rim = without(vec![patch], &[patch.grown(-1)]).into_iter().flat_map(Patch::positions);
        let rim: Vec<Colour> = rim.map(|(x, y)| picture.at(x, y)).collect();
        let background: Colour = std::array::from_fn(|channel| median(rim.iter().map(|colour| colour[channel])));
        // The grain of a textured or shaded background is not ink.
        let grain = 2 + 3 * median(rim.iter().map(|colour| gap(*colour, background)));
        let mut columns = vec![vec![0.0; patch.height() as usize]; patch.width() as usize];
        let (mut total, mut deepest) = ([0.0; 3], background);
        for (x, y) in patch.positions() {
            let colour = picture.at(x, y);
            let depth = gap(colour, background);
            if depth <= grain {
                continue;
            }
            columns[(x - patch.left) as usize][(y - patch.top) as usize] = depth as f32;
            (0..3).for_each(|channel| total[channel] += f32::from(colour[channel]) - f32::from(background[channel]));
            if depth > gap(deepest, background) {
                deepest = colour;
            }
        }
        let deeper_than = |least: i32| columns.iter().flatten().filter(|depth| **depth > least as f32).count();
        let saturated = deeper_than(gap(deepest, background) - 4) >= (deeper_than(0) / 25).max(6);
        Glyphs { background, columns, total, deepest, saturated }
    }

    fn amount(&self) -> f32 {
        self.columns.iter().flatten().sum()
    }

    fn depth(&self) -> f32 {
        gap(self.deepest, self.background) as f32
    }

    /// Where the ink starts and ends from left to right.
    fn across(&self) -> (f32, f32) {
        ends(&self.columns.iter().map(|column| column.iter().sum()).collect::<Vec<f32>>(), self.depth() * 0.6)
    }

    /// The height of the ink's centre, and how far it spreads from there.
    fn down(&self) -> (f32, f32) {
        let moment = |power: i32| {
            let pixels = self.columns.iter().flat_map(|column| column.iter().enumerate());
            pixels.map(|(y, depth)| depth * (y as f32).powi(power)).sum::<f32>() / self.amount()
        };
        (moment(1), (moment(2) - moment(1).powi(2)).max(0.0).sqrt())
    }

    /// The columns, moved up by `lift`, blurred, and scaled to a total of 1.
    fn softened(&self, lift: f32) -> Vec<Vec<f32>> {
        let amount = self.amount();
        let soften = |column: &Vec<f32>| {
            let near = |y: usize| {
                let middle = y as f32 + lift;
                let rows = (middle - 1.0).max(0.0) as usize..((middle + 3.0).max(0.0) as usize).min(column.len());
                rows.map(|row| column[row] * (2.0 - (row as f32 - middle).abs()).max(0.0)).sum::<f32>() / 4.0 / amount
            };
            (0..column.len()).map(near).collect::<Vec<f32>>()
        };
        let soft: Vec<Vec<f32>> = self.columns.iter().map(soften).collect();
        let blend = |x: usize| {
            let (left, right) = (&soft[x.saturating_sub(1)], &soft[(x + 1).min(soft.len() - 1)]);
            (0..soft[x].len()).map(|y| (left[y] + 2.0 * soft[x][y] + right[y]) / 4.0).collect()
        };
        (0..soft.len()).map(blend).collect()
    }
}

fn median<T: Ord + Copy + Default>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<T> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or_default()
}

/// The positions, to a fraction of a pixel, at which `amounts` has summed up to `some` from either end.
fn ends(amounts: &[f32], some: f32) -> (f32, f32) {
    fn reach<'a>(amounts: impl Iterator<Item = &'a f32>, mut left: f32) -> f32 {
        for (at, amount) in amounts.enumerate() {
            if *amount >= left {
                return at as f32 + left / amount;
            }
            left -= amount;
        }
        0.0
    }
    (reach(amounts.iter(), some), amounts.len() as f32 - reach(amounts.iter().rev(), some))
}

/// How the line or icon in `patch` differs by more than rasterisers do, if it does.
pub(crate) fn compare(expected: &Raster, actual: &Raster, patch: Patch, tolerance: f32) -> Option<Cause> {
    let equal = |y| expected.span(y, patch.left, patch.right) == actual.span(y, patch.left, patch.right);
    if patch.is_empty() || (patch.top..patch.bottom).all(equal) {
        return None;
    }
    let (old, new) = (Glyphs::of(expected, patch), Glyphs::of(actual, patch));
    if distance(old.background, new.background) > tolerance {
        return Some(Cause::Recoloured(Some((old.background, new.background))));
    }
    let (had, has) = (old.amount(), new.amount());
    if had.max(has) < 200.0 {
        return None;
    } else if has < had / 8.0 {
        return Some(Cause::Missing);
    } else if had < has / 8.0 {
        return Some(Cause::Added);
    }

    let ((old_left, old_right), (new_left, new_right)) = (old.across(), new.across());
    let ((old_middle, old_spread), (new_middle, new_spread)) = (old.down(), new.down());
    let (left, right, lower) = (new_left - old_left, new_right - old_right, new_middle - old_middle);
    // Glyphs that is spread evenly over a height deviates from its centre by that height over √12.
    let (wider, taller) = (right - left, (new_spread - old_spread) * 12f32.sqrt());
    if wider.abs() > MAX_EDGE_SHIFT + MAX_LENGTH_CHANGE * (old_right - old_left) || taller.abs() > MAX_EDGE_SHIFT {
        return Some(Cause::Resized(
            wider.round() as i32,
            if taller.abs() > MAX_EDGE_SHIFT { taller.round() as i32 } else { 0 },
        ));
    }
    // A line that drifts stays put at its left end, its right end or its middle, by how it is aligned.
    let further = [left, right, (left + right) / 2.0].into_iter().min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    if further.abs() > MAX_EDGE_SHIFT || lower.abs() > MAX_EDGE_SHIFT {
        let whole = |by: f32| if by.abs() > MAX_EDGE_SHIFT { by.round() as i32 } else { 0 };
        return Some(Cause::Moved(whole(if further.abs() > MAX_EDGE_SHIFT { left } else { 0.0 }), whole(lower)));
    }
    let misfit = misfit(&old.softened(0.0), &new.softened(lower), left.abs().max(right.abs()) as usize + 4);
    if misfit > MAX_MISFIT {
        return Some(Cause::Other);
    }
    if let Some(colours) = repainted(expected, actual, patch, old.background, tolerance) {
        return Some(Cause::Recoloured(Some(colours)));
    }
    // A rasteriser can draw a thin stroke paler than its colour, but never deeper.
    let paler = |one: &Glyphs, other: &Glyphs| {
        let apart = distance(one.deepest, other.deepest) > 3.0 * tolerance;
        apart && one.saturated && one.depth() * 1.1 < other.depth() && one.amount() * 1.1 < other.amount()
    };
    if paler(&old, &new) || paler(&new, &old) || tint(&old, &new) > 3.0 * tolerance.max(1.0) {
        return Some(Cause::Recoloured(None));
    }
    (has.max(had) > has.min(had) * MAX_WEIGHT_RATIO).then_some(Cause::Heavier(has > had))
}

/// The old and the new colour of strokes or shapes that are thick enough to show their colour unblended.
fn repainted(
    expected: &Raster,
    actual: &Raster,
    patch: Patch,
    background: Colour,
    tolerance: f32,
) -> Option<(Colour, Colour)> {
    let solid = |picture: &Raster, x: i32, y: i32| {
        let colour = picture.at(x, y);
        let even = || [(1, 0), (0, 1), (1, 1)].iter().all(|(right, down)| picture.at(x + right, y + down) == colour);
        (gap(colour, background) > 24 && even()).then_some(colour)
    };
    let pairs: Vec<_> =
        patch.positions().filter_map(|(x, y)| Some((solid(expected, x, y)?, solid(actual, x, y)?))).collect();
    let (colours, count) = most_common(pairs.iter().copied().filter(|(old, new)| distance(*old, *new) > tolerance))?;
    (count >= 8 && count * 4 >= pairs.iter().filter(|(old, _)| *old == colours.0).count() * 3).then_some(colours)
}

/// The distance between the colours of two inks, were they equally deep.
fn tint(old: &Glyphs, new: &Glyphs) -> f32 {
    let depth = old.depth().min(new.depth());
    let colour = |ink: &Glyphs| {
        let level = |at: usize| (f32::from(old.background[at]) + ink.total[at] / ink.amount() * depth).round() as u8;
        [level(0), level(1), level(2), 255]
    };
    distance(colour(old), colour(new))
}

/// Pairs the columns of two lines in order, letting them slip by up to `slip`. The result is the largest part of
/// the ink, over any stretch as wide as a letter, that is left without a counterpart.
fn misfit(old: &[Vec<f32>], new: &[Vec<f32>], slip: usize) -> f32 {
    let (width, band) = (old.len(), 2 * slip + 1);
    let apart = |x: usize, other: usize| {
        let (a, b, mut sum, mut y): (&[f32], &[f32], _, _) = (&old[x], &new[other], 0.0, 0);
        while y < a.len() {
            sum += if a[y] > b[y] { a[y] - b[y] } else { b[y] - a[y] };
            y += 1;
        }
        sum
    };
    // Each slip has a price, or any letter could be stretched into any other.
    let price = 0.15 / width as f32;
    let slot = |x: usize, other: usize| x * band + other + slip - x;
    let mut best = vec![(f32::INFINITY, (0, 0)); width * band];
    for x in 0..width {
        for other in x.saturating_sub(slip)..(x + slip + 1).min(width) {
            let mut before = if x + other == 0 { (0.0, (0, 0)) } else { (f32::INFINITY, (0, 0)) };
            for (back, back_other, price) in [(1, 1, 0.0), (1, 0, price), (0, 1, price)] {
                if x >= back && other >= back_other && (x - back).abs_diff(other - back_other) <= slip {
                    let from = (x - back, other - back_other);
                    let cost = best[slot(from.0, from.1)].0 + price;
                    before = if cost < before.0 { (cost, from) } else { before };
                }
            }
            best[slot(x, other)] = (before.0 + apart(x, other), before.1);
        }
    }
    let path = std::iter::successors(Some((width - 1, width - 1)), |&(x, other)| {
        (x + other > 0).then(|| best[slot(x, other)].1)
    });
    let ink = |x: usize, other: usize| old[x].iter().chain(&new[other]).sum::<f32>();
    let steps: Vec<(f32, f32)> = path.map(|(x, other)| (apart(x, other), ink(x, other))).collect();
    let letter = (old[0].len() / 2).clamp(1, steps.len());
    // Next to a space there is little ink, so a stretch counts as having at least the line's usual amount.
    let usual = 2.0 * letter as f32 / width as f32;
    let part = |stretch: &[(f32, f32)]| {
        stretch.iter().map(|step| step.0).sum::<f32>() / stretch.iter().map(|step| step.1).sum::<f32>().max(usual)
    };
    steps.windows(letter).map(part).fold(0.0, f32::max)
}
