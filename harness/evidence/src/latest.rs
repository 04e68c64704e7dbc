//! Which runs are the latest result of a contract. The report shows these, and pruning spares them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use uiproof_core::Platform;

use crate::format::Header;

/// A contract on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    suite: String,
    name: String,
    platform: Platform,
    /// The device's name. For a run that got no device: the name that it asked for, which may be empty.
    device: String,
    had_device: bool,
}

impl Subject {
    pub fn of(header: Header) -> Subject {
        let Header { suite, name, device, .. } = header;
        let had_device = !device.driver.is_empty() || !device.capabilities.is_empty();
        Subject { suite, name, platform: device.platform, device: device.name.to_lowercase(), had_device }
    }

    /// Whether this run's result takes the place of an earlier one of the same contract.
    fn replaces(&self, earlier: &Subject) -> bool {
        self.platform == earlier.platform
            && match (self.had_device, earlier.had_device) {
                // A device is asked for by any part of its name.
                (true, false) => self.device.contains(&earlier.device),
                _ => self.device == earlier.device,
            }
    }
}

/// Sorts out runs that are given to it from the newest batch to the oldest.
pub(crate) struct Latest<Batch> {
    by_contract: HashMap<(String, String), Vec<(Subject, Batch)>>,
}

impl<Batch: PartialEq> Latest<Batch> {
    pub fn new() -> Self {
        Latest { by_contract: HashMap::new() }
    }

    /// Whether no newer batch ran this contract on this device.
    pub fn admits(&mut self, run: &Subject, batch: Batch) -> bool {
        let newer = self.by_contract.entry((run.suite.clone(), run.name.clone())).or_default();
        let is_latest = !newer.iter().any(|(later, its_batch)| *its_batch != batch && later.replaces(run));
        if is_latest {
            newer.push((run.clone(), batch));
        }
        is_latest
    }
}
