//! Leasing a private desktop or the user's own, and opening a session on it.

use std::sync::Arc;

use uiproof_core::text::quote;
use uiproof_core::{Adapter, Capability, Code, Deadline, DeviceInfo, Error, Finding, Launch, Lease, Platform, Result};
use uiproof_support::Lock;

use super::bus::Bus;
use super::connection;
use super::desktop::Desktop;
use super::private::{self, PrivateDesktop};
use super::session::{Session, Setup};
use crate::{App, INPUT_LOCK, RunningApp};

/// A desktop: `private`, which is made afresh for each session, or `user`, the one on the user's screen.
/// When neither is asked for, an app with `attach` gets the user's.
pub struct Device {
    wanted: Option<Kind>,
}

#[derive(Clone)]
enum Kind {
    Private,
    /// The user's desktop, or in tests a private one that is treated as the user's.
    User(Option<Arc<PrivateDesktop>>),
}

impl Device {
    /// A device that treats `desktop` as the user's own: shared, and not to be disturbed.
    pub fn shared(desktop: Arc<PrivateDesktop>) -> Device {
        Device { wanted: Some(Kind::User(Some(desktop))) }
    }

    /// The apps on the user's desktop that can be attached to.
    pub fn apps(&self, deadline: Deadline) -> Result<Vec<RunningApp>> {
        let started = if let Some(Kind::User(started)) = &self.wanted { started.clone() } else { None };
        let bus = Bus::connect(&Desktop { started, private: false }.accessibility_address(deadline)?, deadline)?;
        Ok(connection::named_apps(&bus, deadline)?.into_iter().map(|(_, app)| app).collect())
    }
}

fn describe(private: bool) -> DeviceInfo {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    let os = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME=")).unwrap_or("Linux");
    DeviceInfo {
        platform: Platform::Desktop,
        name: if private { "private" } else { "user" }.into(),
        os: os.trim_matches('"').into(),
        driver: "AT-SPI".into(),
        capabilities: vec![Capability::Logs],
        ..DeviceInfo::default()
    }
}

fn has_user_desktop() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

impl Lease for Device {
    type App = App;

    fn devices(_deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        let private = private::requirements().iter().all(|finding| finding.fix.is_none());
        Ok(private.then(|| describe(true)).into_iter().chain(has_user_desktop().then(|| describe(false))).collect())
    }

    fn doctor(deadline: Deadline) -> Vec<Finding> {
        let mut findings = private::requirements();
        if has_user_desktop() {
            let (detail, fix) = match (Device { wanted: None }).apps(deadline) {
                Ok(apps) => {
                    let names: Vec<String> = apps.iter().map(|app| quote(&app.name)).collect();
                    (format!("{} apps can be attached to: {}", names.len(), names.join(", ")), None)
                }
                Err(error) => (error.message.clone(), Some(error.hint.clone())),
            };
            findings.push(Finding { subject: "the user's desktop".into(), detail, fix });
        }
        findings
    }

    fn lease(wanted: Option<&str>, _deadline: Deadline) -> Result<Device> {
        let wanted = wanted.map(|name| match name.trim().to_lowercase().as_str() {
            "private" => Ok(Kind::Private),
            "user" => Ok(Kind::User(None)),
            _ => Err(Error::new(Code::DeviceUnavailable, format!("there is no desktop called {}", quote(name)))
                .hint("use `private` or `user`")),
        });
        Ok(Device { wanted: wanted.transpose()? })
    }

    fn open(&self, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        let quiet = app.validate(launch)?;
        let fitting = if app.attach.is_some() { Kind::User(None) } else { Kind::Private };
        let desktop = match self.wanted.clone().unwrap_or(fitting) {
            Kind::Private if app.attach.is_some() => {
                return Err(Error::new(Code::InvalidConfig, "a private desktop has no running app to attach to")
                    .hint("use `run`, or the device `user`"));
            }
            Kind::Private => {
                Desktop { started: Some(Arc::new(PrivateDesktop::start(launch, deadline)?)), private: true }
            }
            Kind::User(_) if launch.theme.is_some() => {
                return Err(Error::unsupported("choosing the theme of the user's own desktop"));
            }
            Kind::User(started) => Desktop { started, private: false },
        };
        let mut info = describe(desktop.private);
        info.theme = desktop.private.then(|| launch.theme.unwrap_or_default());
        if app.attach.is_some() {
            info.capabilities.clear();
        }
        let display = desktop.display();
        if desktop.private || launch.headed {
            display.as_ref().map_err(Error::clone)?;
        }
        let lease = (launch.headed && !desktop.private).then(|| Lock::acquire(INPUT_LOCK, deadline)).transpose()?;
        let setup = Setup { app: app.clone(), launch: launch.clone(), quiet, info };
        Ok(Box::new(Session::new(setup, desktop, display, lease, deadline)?))
    }
}
