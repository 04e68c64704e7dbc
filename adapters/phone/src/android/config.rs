//! An Android app's settings.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use uiproof_core::LaunchArguments;

/// `[apps.NAME.android]` in the config.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The application id.
    pub package: String,
    /// The activity to start, when not the launcher's.
    pub activity: Option<String>,
    /// An APK to install when a session opens.
    pub apk: Option<PathBuf>,
    /// Whether the app's data is wiped before a session's first launch.
    #[serde(default)]
    pub clear_data: bool,
    /// The extras that each launch puts in its intent.
    #[serde(default, skip_serializing_if = "LaunchArguments::is_empty")]
    pub arguments: LaunchArguments,
    /// What is granted before a session's first launch.
    #[serde(default)]
    pub permissions: Vec<String>,
    /// Whether the device's animations stay on.
    #[serde(default)]
    pub animations: bool,
    /// Whether Appium's UiAutomator2 server reads the screen and enters text.
    #[serde(default)]
    pub uiautomator2: bool,
    /// That server's two APKs, installed when it is missing. Listing them turns it on.
    #[serde(default)]
    pub uiautomator2_apks: Vec<PathBuf>,
    /// More capabilities for a remote Appium server.
    #[serde(default)]
    pub capabilities: serde_json::Map<String, serde_json::Value>,
}
