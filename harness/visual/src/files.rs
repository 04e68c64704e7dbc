//! Comparing two picture files.

use std::path::{Path, PathBuf};

use uiproof_core::{Code, Error, Rect, Result};

use crate::codec::{self, shown};
use crate::colour::WHITE;
use crate::comparison::{Comparison, checked_tolerance};
use crate::differences::{Difference, name};
use crate::masks::Masks;
use crate::patch::Patch;
use crate::placement::Placement;
use crate::{lenient, strict};

/// The colour distance that is forgiven between a PNG and a JPEG, whose compression stains the pixels near each edge.
const JPEG_TOLERANCE: f32 = 4.0;

/// How two files are to be compared.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The expected picture was exported from a design tool.
    pub design: bool,
    /// The actual picture's pixels to a unit of the design. By default 1, unless it is a multiple of the design.
    pub density: Option<f64>,
    /// The colour distance that is forgiven, when not the default.
    pub tolerance: Option<f64>,
    /// What is left out, in pixels of the actual picture.
    pub masks: Vec<Rect>,
    /// Where to write a picture of the differences, if there are any.
    pub diff: Option<PathBuf>,
}

/// How `actual` differs from `expected`. Nothing, when they look the same.
pub fn compare_files(expected: &Path, actual: &Path, options: &Options) -> Result<Vec<Difference>> {
    let tolerance = checked_tolerance(options.tolerance)?;
    if options.density.is_some_and(|density| !(0.5..=8.0).contains(&density)) {
        return Err(
            Error::new(Code::InvalidArgs, "the density is not between 0.5 and 8").hint("give 2 for a 2× screenshot")
        );
    }
    let same_file = |a: &Path, b: &Path| a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b));
    if let Some(diff) = options.diff.as_ref().filter(|diff| same_file(diff, expected) || same_file(diff, actual)) {
        return Err(Error::new(Code::InvalidArgs, format!("the diff would overwrite {}", shown(diff)))
            .hint("give it another name"));
    }
    let (old_file, new_file) = (codec::read(expected)?, codec::read(actual)?);
    // Equal files are decoded too, once: two copies of a corrupt file are not the same picture.
    let (old, new) = match old_file == new_file {
        true => (None, codec::decode(&old_file, &shown(expected))?),
        false => codec::decode_both((&old_file, &shown(expected)), (&new_file, &shown(actual)))
            .map(|(old, new)| (Some(old), new))?,
    };
    let masks: Vec<_> = options.masks.iter().copied().map(uiproof_core::Mask::Rect).collect();
    let cover = Masks::find(&masks, &[], &Default::default(), new.whole().to_rect(1.0), 1.0)?;
    let Some(old) = old else { return Ok(Vec::new()) };

    let lossy = codec::is_jpeg(&old_file) != codec::is_jpeg(&new_file) && tolerance.is_none();
    let comparison = if options.design {
        let multiple = (f64::from(new.width) / f64::from(old.width)).round().clamp(1.0, 4.0);
        let density = options.density.unwrap_or(multiple);
        let masks: Vec<_> = cover.rects().map(|mask| Patch::around(&mask, 1.0).to_rect(density)).collect();
        lenient::compare(
            Placement::guess(&old, &new, density, false).overlay(&old, new, density, 1.0, &masks),
            tolerance,
        )
    } else if lossy {
        let masks = cover.against(&cover, 1.0);
        lenient::compare(
            Comparison::begin(old.flattened(WHITE), new.flattened(WHITE), 1.0, masks),
            Some(JPEG_TOLERANCE),
        )
    } else {
        strict::compare(Comparison::begin(old, new, 1.0, cover.against(&cover, 1.0)), tolerance)
    };
    let differences = name(&comparison, "the picture", None, &[]);
    if let Some(path) = options.diff.as_ref().filter(|_| !differences.is_empty()) {
        let frames = differences.iter().map(|difference| Patch::around(&difference.area, comparison.scale));
        std::fs::write(path, codec::encode(&comparison.diff(frames))?).map_err(|cause| {
            Error::new(Code::EvidenceNotWritten, format!("{} cannot be written: {cause}", shown(path)))
                .hint("check the path")
        })?;
    }
    Ok(differences)
}
