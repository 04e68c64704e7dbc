//! Taking pictures, for screenshots and for the visual layer.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{
    Area, Camera, Code, Delivery, DeviceInfo, Error, Gesture, Picture, Rect, Result, Shot, Snapshot, Target,
    VisualCheck,
};

use crate::engine::{Draft, Engine};

/// Comparing large pictures takes a while in a debug build, whatever the check's own deadline.
const LEAST_TIME_FOR_A_LOOK: Duration = Duration::from_secs(30);

impl Engine {
    pub(crate) fn judge_look(&mut self, look: &VisualCheck, time: Duration, draft: &mut Draft) -> Result<()> {
        let mut eye = self.eye.take().ok_or_else(|| Error::unsupported("visual checks"))?;
        let deadline = self.observer.within(time.max(LEAST_TIME_FOR_A_LOOK));
        let result = eye.judge(look, &mut Lens(self), &mut draft.attachments, deadline);
        self.eye = Some(eye);
        result
    }

    /// A screenshot. For an element, it is of the screen with that element in view.
    pub(crate) fn picture_of(&mut self, area: &Area) -> Result<Picture> {
        Ok(self.shoot(area, false)?.0)
    }

    fn shoot(&mut self, area: &Area, steady: bool) -> Result<(Picture, Rect, Arc<Snapshot>)> {
        let until = self.observer.within(self.observer.settings.action_time);
        if let Area::Element(locator) = area {
            let tree = self.observer.snapshot(until)?;
            let (tree, at) = self.await_one(locator, tree)?;
            let in_view = tree[at].bounds.is_some_and(|bounds| bounds.intersection(&tree.viewport) == Some(bounds));
            if !in_view || !tree[at].is_on_screen() {
                let (adapter, deadline) = self.observer.adapter()?;
                let target = Target { snapshot: &tree, at, anchor: None, waive: None };
                // Whether it came into view is judged on the next tree.
                let _: Delivery = adapter.gesture(target, &Gesture::ScrollIntoView, deadline)?;
                self.observer.input_sent();
                self.observer.settle_briefly()?;
            }
        }
        let (adapter, deadline) = self.observer.adapter()?;
        let picture = adapter.screenshot(Shot { whole_page: *area == Area::Page, steady }, deadline)?;
        let tree = self.observer.snapshot(until)?;
        self.pass_on_secrets();
        let picture = match &self.recorder {
            Some(recorder) => recorder.paint_over(picture, &tree)?,
            None => picture,
        };
        let part = match area {
            Area::Element(locator) => {
                let bounds = tree[crate::resolve::one(&tree, locator)?].bounds;
                bounds.and_then(|bounds| bounds.intersection(&picture.area)).ok_or_else(|| {
                    Error::new(Code::Unsupported, format!("{locator} has no place in the picture"))
                        .hint("take the whole screen instead")
                })?
            }
            Area::Screen | Area::Page => picture.area,
        };
        Ok((picture, part, self.redacted(tree)))
    }
}

struct Lens<'a>(&'a mut Engine);

impl Camera for Lens<'_> {
    fn device(&self) -> &DeviceInfo {
        self.0.device()
    }

    fn shoot(&mut self, area: &Area) -> Result<(Picture, Rect, Arc<Snapshot>)> {
        self.0.shoot(area, true)
    }
}
