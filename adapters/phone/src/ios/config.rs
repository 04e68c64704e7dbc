//! An iOS app's settings.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use uiproof_core::LaunchArguments;

/// `[apps.NAME.ios]` in the config.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The bundle id.
    pub bundle: String,
    /// A built `.app` to install when a session opens.
    pub path: Option<PathBuf>,
    /// Whether the app's data is wiped before a session's first launch. Simulators only.
    #[serde(default)]
    pub clear_data: bool,
    /// The arguments of each launch.
    #[serde(default, skip_serializing_if = "LaunchArguments::is_empty")]
    pub arguments: LaunchArguments,
    /// What is granted before a session's first launch. Simulators only.
    #[serde(default)]
    pub permissions: Vec<String>,
    /// More capabilities for a remote Appium server.
    #[serde(default)]
    pub capabilities: serde_json::Map<String, serde_json::Value>,
}
