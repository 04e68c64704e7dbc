//! A design, and how a picture departs from it.

use std::path::Path;

use uiproof_core::{Code, Error, Platform, Result, VisualCheck};

use crate::baseline_store::StoredPicture;
use crate::capture::Capture;
use crate::codec::{self, shown};
use crate::comparison::Comparison;
use crate::differences::{Difference, name};
use crate::elements::overlap;
use crate::figma::Frame;
use crate::patch::Patch;
use crate::placement::Placement;
use crate::raster::Raster;
use crate::record::Subject;

/// About how many density-independent pixels the short side of a phone has.
const PHONE_WIDTH: f64 = 400.0;

/// An exported frame, with its nodes if they were given.
pub(crate) struct Design {
    export: Raster,
    nodes: Option<(Frame, Placement)>,
    /// Changes with either file, which ends a sign-off.
    pub digest: String,
}

impl Design {
    pub fn read(root: &Path, check: &VisualCheck) -> Result<Design> {
        let path = root.join(&check.name);
        let file = codec::read_if_there(&path)?.ok_or_else(|| {
            Error::new(Code::BaselineMissing, format!("the design {} does not exist", shown(&path)))
                .hint("export the frame as PNG; the path starts at the folder of uiproof.toml")
        })?;
        let export = codec::decode(&file, &shown(&path))?;
        let mut design = Design { export, nodes: None, digest: codec::digest(&file) };
        if let Some(json) = check.design_nodes.as_ref().map(|json| root.join(json)) {
            let frame = Frame::parse(&codec::read(&json)?, &shown(&json))?;
            let placement = Placement::from_nodes(&design.export, &frame).ok_or_else(|| {
                let (nodes, export) = (format!("{}×{}", frame.width, frame.height), &design.export);
                let why =
                    format!("describes a {nodes} frame, but {} is {}×{} px", shown(&path), export.width, export.height);
                codec::unusable(&shown(&json), why).hint("export both files from the same frame")
            })?;
            // The reply also holds dates and links, which change while the frame does not.
            for layer in &frame.layers {
                if let crate::figma::Kind::Text(words) = &layer.kind {
                    design.digest = codec::digest(format!("{}{words}", design.digest).as_bytes());
                }
            }
            design.nodes = Some((frame, placement));
        }
        Ok(design)
    }

    /// Compares the pixels, and with the nodes also the wording and the geometry.
    pub fn compare(&self, capture: &Capture, tolerance: Option<f32>) -> Result<(Comparison, Vec<Difference>)> {
        let (actual, density, conditions) = (capture.pixels()?, capture.scale(), &capture.conditions);
        let (width, height) = (capture.frame.width, capture.frame.height);
        // Android's tree counts pixels, where a design counts dp.
        let any_scale = conditions.platform == Platform::Android;
        let (placement, unit) = match &self.nodes {
            Some((frame, placement)) => {
                let unit = if any_scale { width / frame.width } else { 1.0 };
                (Placement { scale: placement.scale / unit, ..*placement }, unit)
            }
            None => {
                let unit =
                    if any_scale { conditions.viewport[0].min(conditions.viewport[1]) / PHONE_WIDTH } else { 1.0 };
                (Placement::guess(&self.export, actual, density, any_scale), unit.max(1.0))
            }
        };
        let (wide, high) = placement.size();
        let (other_width, other_height) = ((wide - width).abs() > unit, (high - height).abs() > unit);
        let subject = conditions.subject;
        if other_width && subject != Subject::Element || other_height && subject == Subject::Screen {
            let hint = match other_width {
                true => "give the contract the frame's size as its viewport",
                false => "give the contract the frame's size as its viewport, or compare the whole page",
            };
            let sizes =
                format!("{} is {width:.0}×{height:.0}, and the design's frame is {wide:.0}×{high:.0}", subject.noun());
            return Err(Error::new(Code::CaptureMismatch, sizes).hint(hint));
        }
        let masks: Vec<_> = capture.cover.rects().collect();
        let comparison =
            crate::lenient::compare(placement.overlay(&self.export, actual.clone(), density, unit, &masks), tolerance);
        let mut differences = self
            .nodes
            .as_ref()
            .map(|(frame, _)| crate::layer_checks::compare(frame, capture, unit))
            .unwrap_or_default();
        let told = differences.len();
        for seen in name(&comparison, subject.noun(), None, &capture.elements()) {
            // The layers say it more exactly. The area is kept, since a sign-off must cover all that differs.
            let same_place = |told: &&mut Difference| {
                let (a, b) = (told.area, seen.area);
                overlap(&a, &b) * 2.0 > (a.width * a.height).max(b.width * b.height)
            };
            match differences[..told].iter_mut().find(same_place) {
                Some(told) if !seen.text.contains("changed colour") => {
                    told.area = Patch::around(&told.area, 1.0).joined(Patch::around(&seen.area, 1.0)).to_rect(1.0);
                }
                _ => differences.push(seen),
            }
        }
        Ok((comparison, differences))
    }

    /// Gives its reason to each difference that was signed off, and that still looks as it did then.
    pub fn excuse(&self, differences: &mut [Difference], signed: &StoredPicture, capture: &Capture) -> Result<()> {
        let Some(record) = &signed.record else { return Ok(()) };
        if record.design.as_ref() != Some(&self.digest) || !capture.conditions.mismatches(&record.conditions).is_empty()
        {
            return Ok(());
        }
        let since = capture.compare(signed.pixels()?, &record.cover, None)?;
        let shared = since.expected.whole().within(since.actual.whole());
        for difference in differences {
            let patch = Patch::around(&difference.area, since.scale);
            let unchanged = !since.changes.any_in(patch) && (since.growth().is_none() || patch.within(shared) == patch);
            let known = record.differences.iter().find(|known| overlap(&known.area, &difference.area) > 0.0);
            difference.reason = known.filter(|_| unchanged).and_then(|known| known.reason.clone());
        }
        Ok(())
    }
}
