//! A device for tests of what the engine makes of one tree.

use std::time::Duration;

use uiproof_core::{
    Activity, Adapter, Deadline, Delivery, DeviceInfo, Direction, Error, Event, Gesture, Operation, Picture, Result,
    Route, Shot, Snapshot, Target,
};

/// A screen that never changes. It takes gestures, and ignores them.
pub struct StillScreen(DeviceInfo, Snapshot);

impl StillScreen {
    /// The screen that shows `tree`.
    pub fn new(tree: Snapshot) -> StillScreen {
        StillScreen(DeviceInfo::default(), tree)
    }
}

impl Adapter for StillScreen {
    fn device(&self) -> &DeviceInfo {
        &self.0
    }

    fn snapshot(&mut self, _: Deadline) -> Result<Snapshot> {
        Ok(self.1.clone())
    }

    fn events(&mut self, _: Duration, _: Deadline) -> Result<Vec<Event>> {
        Ok(Vec::new())
    }

    fn activity(&mut self, _: Deadline) -> Result<Activity> {
        Ok(Activity::Known(Vec::new()))
    }

    fn gesture(&mut self, _: Target<'_>, _: &Gesture, _: Deadline) -> Result<Delivery> {
        Ok(Delivery::Sent(Route::Direct))
    }

    fn scroll(&mut self, _: Option<Target<'_>>, _: Direction, _: Deadline) -> Result<Delivery> {
        Err(Error::unsupported("scrolling"))
    }

    fn operate(&mut self, _: &Operation, _: Deadline) -> Result<(Delivery, serde_json::Value)> {
        Err(Error::unsupported("operations"))
    }

    fn screenshot(&mut self, _: Shot, _: Deadline) -> Result<Picture> {
        Err(Error::unsupported("pictures"))
    }
}
