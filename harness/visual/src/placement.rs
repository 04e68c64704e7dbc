//! Laying an exported design over a picture: its scale, where its frame lies in it, and what shows through it.

use uiproof_core::Rect;

use crate::colour::{WHITE, gap, most_common};
use crate::comparison::Comparison;
use crate::figma::Frame;
use crate::patch::Patch;
use crate::raster::Raster;

/// The scales that designs are exported at, the likeliest first.
const EXPORT_SCALES: [f64; 7] = [1.0, 2.0, 3.0, 4.0, 1.5, 0.75, 0.5];

/// Where the frame lies in an export.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placement {
    pub frame: Patch,
    /// The export's pixels to the picture's logical unit.
    pub scale: f64,
}

impl Placement {
    /// The frame's width and height in the picture's logical units.
    pub fn size(&self) -> (f64, f64) {
        let Rect { width, height, .. } = self.frame.to_rect(self.scale);
        (width, height)
    }

    /// The place that the frame's node JSON gives, if that describes this export.
    pub fn from_nodes(export: &Raster, frame: &Frame) -> Option<Placement> {
        // An export holds the render bounds, or with `use_absolute_bounds` just the frame.
        let fit = |exported: Rect| {
            let measured = f64::from(export.width) / exported.width;
            let usual = EXPORT_SCALES.into_iter().find(|scale| (exported.width * (scale - measured)).abs() <= 2.0);
            let scale = usual.unwrap_or(measured);
            let inside = Rect::new(-exported.x, -exported.y, frame.width, frame.height);
            let fits = (exported.height * scale - f64::from(export.height)).abs() <= 2.0;
            fits.then_some((usual.is_none(), Placement { frame: Patch::nearest(&inside, scale), scale }))
        };
        let options = [frame.rendered, Rect::new(0.0, 0.0, frame.width, frame.height)];
        options.into_iter().filter_map(fit).min_by_key(|(unusual, _)| *unusual).map(|(_, placement)| placement)
    }

    /// The place that best fits `actual`, which has `density` pixels to the unit. With `any_scale`, as on Android,
    /// the units of the two have nothing to do with each other, and the widths are taken to be the same.
    pub fn guess(export: &Raster, actual: &Raster, density: f64, any_scale: bool) -> Placement {
        let Rect { width, height, .. } = actual.whole().to_rect(density);
        let solid = solid_part(export);
        let options = [Some(export.whole()), solid].into_iter().flatten().flat_map(|frame| {
            let scales = if any_scale { vec![f64::from(frame.width()) / width] } else { EXPORT_SCALES.to_vec() };
            scales.into_iter().map(move |scale| Placement { frame, scale })
        });
        // A page is often longer or shorter than its design, but seldom of another width.
        let misfit =
            |option: &Placement| 3.0 * (option.size().0 / width).ln().abs() + (option.size().1 / height).ln().abs();
        let best = options.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).expect("the whole export is an option");
        let fits = (best.size().0 - width).abs() <= 1.0 && (best.size().1 - height).abs() <= 1.0;
        if fits || any_scale || !has_clear_corner(export) || Some(best.frame) == solid && misfit(&best) < 0.25 {
            return best;
        }
        // A frame without a fill, whose content reaches past it: only that content tells where it lies.
        let holds =
            |scale: &f64| f64::from(export.width) >= width * scale && f64::from(export.height) >= height * scale;
        let Some(scale) = [4.0, 3.0, 2.0, 1.0].into_iter().find(holds) else { return best };
        let (ours, theirs) =
            (actual.clone().flattened(WHITE).shrunk(density), export.clone().flattened(WHITE).shrunk(scale));
        let [left, top] =
            [true, false].map(|across| best_offset(&steps(&theirs, across), &steps(&ours, across)) as f64);
        Placement { frame: Patch::nearest(&Rect::new(left, top, width, height), scale), scale }
    }

    /// The design and the picture at one size: a pixel for each `unit` logical units, or coarser if one of them is.
    pub fn overlay(self, export: &Raster, actual: Raster, density: f64, unit: f64, masks: &[Rect]) -> Comparison {
        let scale = (1.0 / unit).min(self.scale).min(density);
        let actual = actual.flattened(WHITE).shrunk(density / scale);
        // An export leaves out what is clear, so the frame may reach past it.
        let mut design = export.cropped(self.frame);
        if design.whole().area() < self.frame.area() {
            let (width, height) = (self.frame.width(), self.frame.height());
            design = Raster { width, height, channels: 4, data: vec![0; self.frame.area() as usize * 4] };
            for (x, y) in self.frame.within(export.whole()).positions() {
                design.set(x - self.frame.left, y - self.frame.top, export.at(x, y));
            }
        }
        // Where the design is clearest, the app shows its own background.
        let spots = || {
            Patch::new(0, 0, actual.width.min(200), actual.height.min(200)).positions().map(|(x, y)| {
                let (x, y) = (x * actual.width / actual.width.min(200), y * actual.height / actual.height.min(200));
                let there = |at: i32| ((f64::from(at) + 0.5) * self.scale / scale) as i32;
                (design.at(there(x), there(y))[3], actual.at(x, y))
            })
        };
        let clearest = spots().map(|(alpha, _)| alpha).min().unwrap_or(255);
        let background =
            most_common(spots().filter(|(alpha, _)| *alpha == clearest && *alpha <= 8).map(|(_, colour)| colour));
        let design = design.flattened(background.map_or(WHITE, |(colour, _)| colour)).shrunk(self.scale / scale);
        let masks = masks.iter().map(|mask| Patch::around(mask, scale).grown(1)).collect();
        Comparison::begin(design, actual, scale, masks)
    }
}

fn has_clear_corner(export: &Raster) -> bool {
    let (right, bottom) = (export.width - 1, export.height - 1);
    [(0, 0), (right, 0), (0, bottom), (right, bottom)].iter().any(|&(x, y)| export.at(x, y)[3] < 255)
}

/// The filled frame within its shadow: the rows and columns that are opaque for at least half of their length.
fn solid_part(export: &Raster) -> Option<Patch> {
    if !has_clear_corner(export) {
        return None;
    }
    let solid_range = |length: i32, breadth: i32, alpha: &dyn Fn(i32, i32) -> u8| {
        let step = (breadth as usize / 64).max(1);
        let opaque = |at: i32| (0..breadth).step_by(step).filter(|other| alpha(at, *other) >= 250).count();
        let counts: Vec<usize> = (0..length).map(opaque).collect();
        let enough = counts.iter().max()?.div_ceil(2).max(1);
        let first = counts.iter().position(|count| *count >= enough)?;
        Some((first as i32, counts.iter().rposition(|count| *count >= enough)? as i32 + 1))
    };
    let (left, right) = solid_range(export.width, export.height, &|x, y| export.at(x, y)[3])?;
    let (top, bottom) = solid_range(export.height, export.width, &|y, x| export.at(x, y)[3])?;
    Some(Patch { left, top, right, bottom })
}

/// How much each column, or each row, differs from the one before.
fn steps(picture: &Raster, across: bool) -> Vec<f64> {
    let mut steps = vec![0.0; if across { picture.width } else { picture.height } as usize];
    for (x, y) in picture.whole().positions() {
        let before = if across { picture.at(x - 1, y) } else { picture.at(x, y - 1) };
        steps[if across { x } else { y } as usize] += f64::from(gap(picture.at(x, y), before));
    }
    steps
}

/// Where `short` fits best within `long`.
fn best_offset(long: &[f64], short: &[f64]) -> usize {
    let fit = |offset: &usize| -long[*offset..].iter().zip(short).map(|(a, b)| a * b).sum::<f64>();
    (0..=long.len().saturating_sub(short.len())).min_by(|a, b| fit(a).total_cmp(&fit(b))).unwrap_or(0)
}
