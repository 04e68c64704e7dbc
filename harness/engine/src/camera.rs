//! Taking pictures, for screenshots and for the visual layer.

use std::sync::Arc;

use uiproof_core::{
    Area, Camera, Code, Delivery, DeviceInfo, Error, Extent, Gesture, Picture, Rect, Result, Scope, Shot, Snapshot,
    Target,
};

use crate::evidence::Evidence;
use crate::observer::Observer;
use crate::stillness::Stillness;
use crate::{find, resolve, settle};

pub(crate) struct ScreenCamera<'a> {
    observer: &'a mut Observer,
    evidence: &'a mut Evidence,
    scope: Scope,
    /// Whether the app is held still for each picture.
    steady: bool,
}

impl<'a> ScreenCamera<'a> {
    pub fn new(observer: &'a mut Observer, evidence: &'a mut Evidence, scope: Scope, steady: bool) -> Self {
        // A secret to paint over may be anywhere.
        ScreenCamera { observer, evidence, scope: scope.with_extent(Extent::Whole), steady }
    }
}

impl Camera for ScreenCamera<'_> {
    fn device(&self) -> &DeviceInfo {
        &self.observer.device.info
    }

    fn shoot(&mut self, area: &Area) -> Result<(Picture, Rect, Arc<Snapshot>)> {
        let ScreenCamera { observer, evidence, scope, steady } = self;
        let until = observer.device.within(observer.settings.action_time);
        if let Area::Element(locator) = area {
            let tree = observer.observe(scope, until)?;
            let (tree, at) = find::one(observer, locator, scope, tree)?;
            let in_view = tree[at].bounds.is_some_and(|bounds| bounds.intersection(&tree.viewport) == Some(bounds));
            if !in_view || !tree[at].is_on_screen() {
                let (adapter, deadline) = observer.device.adapter()?;
                let target = Target { snapshot: &tree, at, anchor: None, waive: None };
                // Whether it came into view is judged on the next tree.
                let _: Delivery = adapter.gesture(target, &Gesture::ScrollIntoView, deadline)?;
                observer.stillness = Stillness::restarted();
                settle::briefly(observer, scope)?;
            }
        }
        let (adapter, deadline) = observer.device.adapter()?;
        let picture =
            adapter.screenshot(Shot { whole_page: *area == Area::Page, steady: *steady, lossy: false }, deadline)?;
        let tree = observer.observe(scope, until)?;
        evidence.learn_secrets(observer);
        let picture = evidence.redact_picture(picture, &tree)?;
        let part = match area {
            Area::Element(locator) => {
                let bounds = tree[resolve::one(&tree, locator)?].bounds;
                bounds.and_then(|bounds| bounds.intersection(&picture.area)).ok_or_else(|| {
                    Error::new(Code::Unsupported, format!("{locator} has no place in the picture"))
                        .hint("take the whole screen instead")
                })?
            }
            Area::Screen | Area::Page => picture.area,
        };
        Ok((picture, part, evidence.redact_tree(tree)))
    }
}
