//! The adapter, with the deadlines that bound each call to it.

use std::time::Duration;

use uiproof_core::{Adapter, Capability, Code, Deadline, DeviceInfo, Error, Result};

/// How long one call to the adapter may take. A phone's dump alone may wait 10 s for quiet.
const CALL_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct Device {
    adapter: Option<Box<dyn Adapter>>,
    pub info: DeviceInfo,
    /// The deadline of the whole contract.
    pub deadline: Option<Deadline>,
    /// Whether the app has been started.
    pub running: bool,
}

impl Device {
    pub fn new(adapter: Box<dyn Adapter>) -> Self {
        Device { info: adapter.device().clone(), adapter: Some(adapter), deadline: None, running: false }
    }

    /// Whether it reports every state of its screen. One that does not can only be polled.
    pub fn sees_all(&self) -> bool {
        self.info.capabilities.contains(&Capability::Updates)
    }

    /// `time` from now, or the contract's deadline if that is sooner.
    pub fn within(&self, time: Duration) -> Deadline {
        self.deadline.map_or(Deadline::after(time), |deadline| deadline.capped(time))
    }

    /// The adapter, with the deadline for one call to it.
    pub fn adapter(&mut self) -> Result<(&mut dyn Adapter, Deadline)> {
        if self.deadline.is_some_and(Deadline::passed) {
            return Err(Error::new(Code::DeadlineExceeded, "the contract's deadline passed")
                .hint("look at the steps for one that was slow, or allow more time with `deadline = \"2m\"`"));
        }
        let deadline = self.within(CALL_TIMEOUT);
        Ok((self.adapter_for_evidence()?, deadline))
    }

    /// The adapter, even past the contract's deadline.
    pub fn adapter_for_evidence(&mut self) -> Result<&mut dyn Adapter> {
        match &mut self.adapter {
            Some(adapter) => Ok(adapter.as_mut()),
            None => Err(Error::new(Code::NoSession, "the session has ended").hint("open a new one")),
        }
    }

    pub fn close(&mut self) {
        self.adapter = None;
    }
}
