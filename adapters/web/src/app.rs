//! The web's part of an app's config.

use serde::Deserialize;

/// The web's own keys in `[apps.NAME.web]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// Globs for the URLs of requests that are never awaited, such as long polls.
    pub background: Vec<String>,
    /// The attribute that holds test ids.
    pub test_id_attribute: String,
    /// The program and arguments of an Electron app or another Chromium shell, which takes the browser's place.
    pub electron: Option<Vec<String>>,
    /// The program and arguments of a Tauri app, which takes the browser's place.
    pub tauri: Option<Vec<String>>,
}

impl Default for App {
    fn default() -> Self {
        App { background: Vec::new(), test_id_attribute: "data-testid".into(), electron: None, tauri: None }
    }
}
