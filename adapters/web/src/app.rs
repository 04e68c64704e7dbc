//! The web's part of an app's config.

use std::collections::BTreeMap;
use std::path::PathBuf;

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
    /// Whether the app is already running, with its own pages and a debugging port at `UIPROOF_ATTACH`.
    pub attached: bool,
    /// Whether the browser accepts a certificate that is self-signed, expired or for another host.
    pub accept_invalid_certs: bool,
    /// The answer to a request for HTTP authentication.
    pub basic_auth: Option<BasicAuth>,
    /// Headers for each request to the app.
    pub headers: BTreeMap<String, Text>,
    /// The origins that get `basic_auth` and `headers`, besides the app's own.
    pub trusted_origins: Vec<String>,
    /// Cookies that each session starts with.
    pub cookies: BTreeMap<String, Text>,
    /// Where the browser says that it is.
    pub position: Option<Position>,
    /// Whether the page is asked to reduce motion.
    pub reduced_motion: bool,
    /// Files of JavaScript that run before each page's own.
    pub init_scripts: Vec<PathBuf>,
}

/// A text in the config, or the environment variable that holds it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = r#"expected a string, or { secret = "VARIABLE" }"#)]
#[allow(missing_docs)]
pub enum Text {
    Plain(String),
    Secret { secret: String },
}

/// A user and a password.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct BasicAuth {
    pub user: String,
    pub password: Text,
}

/// A place on earth, in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Position {
    pub latitude: f64,
    pub longitude: f64,
}

impl Default for App {
    fn default() -> Self {
        App {
            background: Vec::new(),
            test_id_attribute: "data-testid".into(),
            electron: None,
            tauri: None,
            attached: false,
            accept_invalid_certs: false,
            basic_auth: None,
            headers: BTreeMap::new(),
            trusted_origins: Vec::new(),
            cookies: BTreeMap::new(),
            position: None,
            reduced_motion: false,
            init_scripts: Vec::new(),
        }
    }
}
