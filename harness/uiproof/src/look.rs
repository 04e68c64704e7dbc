//! Visual conditions.

use std::path::PathBuf;
use std::time::Duration;

use uiproof_core::{self as core, Area, Mask, Rect};

use crate::per_platform::PerPlatform;
use crate::{Condition, Locate};

/// A visual condition. [`looks_like`](crate::check::looks_like) and
/// [`matches_design`](crate::check::matches_design) make it.
#[derive(Clone, Debug)]
#[must_use = "a condition is checked only when it is passed to `app.expect(..)`, `app.ensure(..)` or a clause"]
pub struct Look(PerPlatform<core::VisualCheck>);

impl Look {
    pub(crate) fn new(look: core::VisualCheck) -> Self {
        Look(PerPlatform::new(look))
    }

    /// Compares the whole page, and not only what is on screen.
    pub fn whole_page(self) -> Self {
        Look(self.0.map(|look| core::VisualCheck { area: Area::Page, ..look }))
    }

    /// Compares one element.
    pub fn of(self, element: impl Locate) -> Self {
        Look(self.0.with(element.locator().unwaived(), |look, element| core::VisualCheck {
            area: Area::Element(element),
            ..look
        }))
    }

    /// Ignores the matches of a locator. It is an error if there are none.
    pub fn mask(self, elements: impl Locate) -> Self {
        self.masked(elements.locator().unwaived().map(Mask::Element))
    }

    /// Ignores a rectangle, in logical units from the picture's top left.
    pub fn mask_rect(
        self,
        x: impl Into<f64>,
        y: impl Into<f64>,
        width: impl Into<f64>,
        height: impl Into<f64>,
    ) -> Self {
        self.masked(PerPlatform::new(Mask::Rect(Rect::new(x.into(), y.into(), width.into(), height.into()))))
    }

    fn masked(self, mask: PerPlatform<Mask>) -> Self {
        Look(self.0.with(mask, |mut look, mask| {
            look.masks.push(mask);
            look
        }))
    }

    /// Forgives colours up to this CIELAB distance apart. 0 is exact.
    pub fn tolerance(self, distance: f64) -> Self {
        Look(self.0.map(|look| core::VisualCheck { tolerance: Some(distance), ..look }))
    }

    /// For a design, also compares wording and geometry with the frame's node JSON from Figma.
    pub fn nodes(self, json: impl Into<PathBuf>) -> Self {
        let json = json.into();
        Look(self.0.map(|look| core::VisualCheck { design_nodes: Some(json.clone()), ..look }))
    }

    /// See [`Condition::within`].
    pub fn within(self, time: Duration) -> Condition<'static> {
        Condition::from(self).within(time)
    }
}

impl From<Look> for Condition<'_> {
    fn from(look: Look) -> Self {
        Condition::new(look.0.map(core::Condition::Looks))
    }
}
