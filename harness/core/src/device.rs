//! What a device is: its platform, its colour scheme and what it can observe.

use serde::{Deserialize, Serialize};

/// A kind of device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Platform {
    #[default]
    Web,
    Desktop,
    Android,
    Ios,
}

impl Platform {
    /// Every platform.
    pub const ALL: [Platform; 4] = [Platform::Web, Platform::Desktop, Platform::Android, Platform::Ios];

    /// Its name in the config and in test names.
    pub fn as_str(self) -> &'static str {
        ["web", "desktop", "android", "ios"][self as usize]
    }
}

/// A colour scheme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Theme {
    /// Dark on light.
    #[default]
    Light,
    /// Light on dark.
    Dark,
}

impl Theme {
    /// `light` or `dark`.
    pub fn as_str(self) -> &'static str {
        ["light", "dark"][self as usize]
    }
}

/// Something that not every device can observe. A check that needs a missing one is inconclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// Every state of the screen is reported as an [`Event::Update`](crate::Event). Without it, `never` is sampled.
    #[serde(rename = "moments")]
    Updates,
    /// Every request is reported.
    Requests,
    /// The app's log is reported.
    Logs,
    /// Uncaught errors are reported.
    PageErrors,
    /// [`Snapshot::url`](crate::Snapshot) is the page's address.
    Url,
    /// [`Launch::domains`](crate::Launch) is enforced.
    Domains,
}

/// A device, and the conditions that it runs under.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceInfo {
    /// Its kind.
    pub platform: Platform,
    /// The name that a contract pins: `chromium`, `private`, `Pixel 8`.
    pub name: String,
    /// Its serial or UDID, if it has one.
    pub id: String,
    /// Its operating system and version.
    pub os: String,
    /// The browser or automation server, and its version.
    pub driver: String,
    /// Its colour scheme, if known.
    pub theme: Option<Theme>,
    /// What it can observe.
    pub capabilities: Vec<Capability>,
}
