//! Leasing the user's desktop, and opening a session on it.

use uiproof_core::text::quote;
use uiproof_core::{Adapter, Capability, Code, Deadline, DeviceInfo, Error, Finding, Launch, Lease, Platform, Result};
use uiproof_support::Lock;

use super::session::Session;
use super::system::{NO_ACCESS, Worker, listed_apps};
use crate::{App, INPUT_LOCK, RunningApp};

/// The user's desktop, which is called `user`.
pub struct Device(());

impl Device {
    /// The apps that can be attached to.
    pub fn apps(&self, deadline: Deadline) -> Result<Vec<RunningApp>> {
        Worker::<()>::start().call(deadline, |()| Ok(listed_apps()?.into_iter().map(|(_, app)| app).collect()))
    }
}

fn describe() -> DeviceInfo {
    DeviceInfo {
        platform: Platform::Desktop,
        name: "user".into(),
        os: std::env::consts::OS.into(),
        driver: if cfg!(windows) { "UI Automation" } else { "AX" }.into(),
        capabilities: vec![Capability::Logs],
        ..DeviceInfo::default()
    }
}

impl Lease for Device {
    type App = App;

    fn devices(_deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Ok(vec![describe()])
    }

    fn doctor(deadline: Deadline) -> Vec<Finding> {
        let (detail, fix) = match Device(()).apps(deadline) {
            Ok(apps) => (format!("{} apps can be attached to", apps.len()), None),
            Err(error) => (error.message.clone(), Some(NO_ACCESS.into())),
        };
        vec![Finding { subject: "the user's desktop".into(), detail, fix }]
    }

    fn lease(wanted: Option<&str>, _deadline: Deadline) -> Result<Device> {
        match wanted.filter(|name| !name.trim().eq_ignore_ascii_case("user")) {
            None => Ok(Device(())),
            Some(name) => {
                Err(Error::new(Code::DeviceUnavailable, format!("there is no desktop called {}", quote(name)))
                    .hint("use `user`; private desktops exist only on Linux"))
            }
        }
    }

    fn open(&self, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        let quiet = app.validate(launch)?;
        if launch.theme.is_some() || launch.locale.is_some() || (cfg!(windows) && launch.time_zone.is_some()) {
            return Err(Error::unsupported("choosing the theme, locale or time zone of the user's own desktop"));
        }
        let mut info = describe();
        if app.attach.is_some() {
            info.capabilities.clear();
        }
        let lease = launch.headed.then(|| Lock::acquire(INPUT_LOCK, deadline)).transpose()?;
        Ok(Box::new(Session::new(app.clone(), launch.clone(), quiet, info, lease)))
    }
}
