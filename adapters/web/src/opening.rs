//! What a session asks of a browser when it opens, and what it gets back.

use uiproof_core::Capability::{self, Domains, Logs, PageErrors, Requests, Updates, Url};
use uiproof_core::{Deadline, Launch};

use crate::app::App;
use crate::driver::Driver;
use crate::script::Scripts;

/// The variable with the address of a WebDriver server.
pub(crate) const REMOTE_URL: &str = "UIPROOF_WEBDRIVER_URL";

pub(crate) const CHROMIUM_OBSERVES: &[Capability] = &[Updates, Requests, Logs, PageErrors, Url, Domains];
/// Enforcing a list of domains takes a context with our own proxy, which an Electron app or attached browser lacks.
pub(crate) const SHELL_OBSERVES: &[Capability] = &[Updates, Requests, Logs, PageErrors, Url];
pub(crate) const BIDI_OBSERVES: &[Capability] = &[Updates, Requests, Logs, PageErrors, Url];
/// The injecting proxy makes our scripts run before the page's, so they see what it throws.
pub(crate) const WEBKIT_OBSERVES: &[Capability] = &[Updates, PageErrors, Url];
pub(crate) const CLASSIC_OBSERVES: &[Capability] = &[Updates, Url];

/// A screen for a browser to imitate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Screen {
    pub name: &'static str,
    pub size: (u32, u32),
    pub density: f64,
    pub touch: bool,
}

/// What a session asks of a browser.
pub(crate) struct Wanted<'a> {
    pub app: &'a App,
    pub scripts: &'a Scripts,
    pub launch: &'a Launch,
    pub size: (u32, u32),
    pub deadline: Deadline,
}

/// A browser that is ready to be driven.
pub(crate) struct Opened {
    pub driver: Box<dyn Driver>,
    /// Its name and version.
    pub product: String,
    pub observes: Vec<Capability>,
}

impl Opened {
    pub fn new(driver: impl Driver + 'static, product: String, observes: &[Capability]) -> Opened {
        Opened { driver: Box::new(driver), product, observes: observes.to_vec() }
    }
}
