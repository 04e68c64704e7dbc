//! Taking a steady picture: frame after frame, until two are equal outside the masks.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::{Area, Camera, Code, Deadline, Error, Rect, Result, Snapshot, VisualCheck};

use crate::codec;
use crate::comparison::Comparison;
use crate::differences::{name, summary};
use crate::elements::{Element, elements_in, relative};
use crate::masks::Masks;
use crate::patch::Patch;
use crate::raster::Raster;
use crate::record::{Conditions, Record, Subject};

/// A screen counts as unsettled once it has changed for this long, and over this many frames.
const UNSETTLED_AFTER: (Duration, usize) = (Duration::from_secs(5), 6);

const WHAT: &str = "the screenshot";

/// A frame, with all that is known about it.
pub(crate) struct Capture {
    /// The file as the device gave it. It is decoded only when its bytes do not settle a question.
    png: Vec<u8>,
    /// The part of it to keep, unless that is all of it.
    crop: Option<Patch>,
    pixels: OnceCell<Raster>,
    /// What the kept part shows, in the units of the tree's bounds.
    pub frame: Rect,
    pub whole_page: bool,
    pub tree: Arc<Snapshot>,
    pub cover: Masks,
    pub conditions: Conditions,
}

impl Capture {
    /// The first frame that is equal to the one before it.
    pub fn steady(check: &VisualCheck, camera: &mut dyn Camera, deadline: Deadline) -> Result<Capture> {
        let started = Instant::now();
        let mut last = Capture::take(check, camera)?;
        for frames in 2.. {
            let next = Capture::take(check, camera)?;
            if (&next.png, next.crop) == (&last.png, last.crop) {
                return Ok(Capture { pixels: last.pixels, ..next });
            }
            let motion = next.compare(last.pixels()?.clone(), &last.cover, None)?;
            if motion.is_same() {
                return Ok(next);
            }
            if deadline.passed() || started.elapsed() >= UNSETTLED_AFTER.0 && frames >= UNSETTLED_AFTER.1 {
                let moving =
                    summary(&name(&motion, next.conditions.subject.noun(), Some(&last.elements()), &next.elements()));
                return Err(Error::new(
                    Code::Unsettled,
                    format!("no two of {frames} frames were equal; in the last,\n{moving}"),
                )
                .expected("a steady picture")
                .hint("mask what changes by itself, or wait for it to end"));
            }
            last = next;
        }
        unreachable!("the loop ends by returning")
    }

    fn take(check: &VisualCheck, camera: &mut dyn Camera) -> Result<Capture> {
        let (mut picture, mut frame, mut tree) = camera.shoot(&check.area)?;
        let mut whole_page = check.area == Area::Page;
        if let Area::Element(locator) = &check.area {
            let bounds = |tree: &Snapshot| tree.find(locator).ok()?.first().and_then(|at| tree[*at].bounds);
            let fits = |bounds: &Rect, shown: &Rect| {
                bounds
                    .intersection(shown)
                    .is_some_and(|seen| seen.width + 1.0 >= bounds.width && seen.height + 1.0 >= bounds.height)
            };
            // What is cut off would go unchecked, so an element that is larger than the screen needs the page.
            if bounds(&tree).is_some_and(|bounds| !fits(&bounds, &picture.area)) {
                (picture, _, tree) = camera.shoot(&Area::Page)?;
                whole_page = true;
                frame = bounds(&tree).filter(|bounds| fits(bounds, &picture.area)).ok_or_else(|| {
                    Error::new(Code::Unsupported, format!("{locator} does not fit into a picture"))
                        .hint("use a larger viewport, or compare the screen or a smaller element")
                })?;
            }
        }
        let (width, height) = codec::png_size(&picture.png, WHAT)?;
        let whole = Patch::new(0, 0, width, height);
        let scale = if picture.area.is_empty() { 0.0 } else { f64::from(width) / picture.area.width };
        let kept = if frame == picture.area {
            whole
        } else {
            Patch::nearest(&relative(frame, picture.area), scale).within(whole)
        };
        if kept.is_empty() || scale == 0.0 {
            return Err(
                Error::new(Code::EmptySnapshot, "the picture has no size").hint("compare something that is on screen")
            );
        }
        let device = camera.device();
        let conditions = Conditions {
            subject: Subject::of(&check.area),
            viewport: [tree.viewport.width.round(), tree.viewport.height.round()],
            density: (scale * 100.0).round() / 100.0,
            pixels: [kept.width(), kept.height()],
            platform: device.platform,
            device: device.name.clone(),
            theme: device.theme,
            os: device.os.clone(),
            driver: device.driver.clone(),
        };
        let cover = Masks::find(&check.masks, &picture.volatile, &tree, frame, scale)?;
        let crop = (kept != whole).then_some(kept);
        Ok(Capture { png: picture.png, crop, pixels: OnceCell::new(), frame, whole_page, tree, cover, conditions })
    }

    /// Pixels to the logical unit.
    pub fn scale(&self) -> f64 {
        match self.crop {
            None => f64::from(self.conditions.pixels[0]) / self.frame.width,
            Some(_) => self.conditions.density,
        }
    }

    pub fn pixels(&self) -> Result<&Raster> {
        if self.pixels.get().is_none() {
            let all = codec::decode(&self.png, WHAT)?;
            return Ok(self.pixels.get_or_init(|| if let Some(crop) = self.crop { all.cropped(crop) } else { all }));
        }
        Ok(self.pixels.get().expect("it was just seen to be set"))
    }

    /// Whether `file` is this very picture, byte for byte. This is how most checks pass, with nothing decoded.
    pub fn is_file(&self, file: &[u8]) -> bool {
        self.crop.is_none() && self.png == file
    }

    /// The picture as a PNG file.
    pub fn file(&self) -> Result<Vec<u8>> {
        if self.crop.is_none() { Ok(self.png.clone()) } else { codec::encode(self.pixels()?) }
    }

    pub fn elements(&self) -> Vec<Element> {
        elements_in(&self.tree, self.frame, self.whole_page)
    }

    /// A strict comparison with an earlier picture, whose masks were `cover`.
    pub fn compare(&self, earlier: Raster, cover: &Masks, tolerance: Option<f32>) -> Result<Comparison> {
        let masks = self.cover.against(cover, self.scale());
        Ok(crate::strict::compare(Comparison::begin(earlier, self.pixels()?.clone(), self.scale(), masks), tolerance))
    }

    /// What would be stored beside this picture.
    pub fn record(&self) -> Record {
        Record {
            version: crate::record::VERSION,
            conditions: self.conditions.clone(),
            decision: None,
            design: None,
            differences: Vec::new(),
            cover: self.cover.clone(),
            elements: self.elements(),
        }
    }
}
