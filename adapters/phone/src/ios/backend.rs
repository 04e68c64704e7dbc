//! Finding and leasing Xcode's simulators and devices.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use uiproof_core::text::printable;
use uiproof_core::{Adapter, Code, Deadline, DeviceInfo, Error, Finding, Launch, Result};
use uiproof_support::find_program;
use uiproof_support::webdriver::Client;

use super::config::App;
use super::session::{Ios, LeasedDevice};
use super::wda;
use super::xcrun::{Destination, Xcrun};
use crate::adapter::Phone;
use crate::appium::Dialect;
use crate::device::{Backend, CommonConfig, finding, variable};
use crate::lease::{Pin, lease_one};

/// Where WebDriverAgent comes from.
#[derive(Clone)]
pub enum Wda {
    /// It already runs, at this URL.
    Running(String),
    /// It is built from this `WebDriverAgent.xcodeproj`, and runs for as long as a lease.
    Project(PathBuf),
}

/// This machine's Xcode.
#[derive(Clone)]
pub struct Xcode {
    /// The `xcrun` program.
    pub xcrun: PathBuf,
    /// Without it, devices can be listed but not leased.
    pub wda: Option<Wda>,
}

impl Backend for Xcode {
    type App = App;
    type Leased = LeasedDevice;

    const NAME: &str = "Xcode";
    const APPIUM_VARIABLE: &str = "UIPROOF_IOS_APPIUM";
    const DIALECT: &Dialect = &wda::DIALECT;

    /// The `xcrun` on the `PATH`, with the URL or project in `UIPROOF_WDA`.
    fn from_env() -> Result<Xcode> {
        let xcrun = find_program(&["xcrun"]).ok_or_else(|| {
            Error::new(Code::DeviceUnavailable, "there is no `xcrun` on the PATH")
                .hint("use a Mac with Xcode, or set UIPROOF_IOS_APPIUM to the URL of an Appium server")
        })?;
        let wda = variable("UIPROOF_WDA")
            .map(|wda| if uiproof_core::address::is_url(&wda) { Wda::Running(wda) } else { Wda::Project(wda.into()) });
        Ok(Xcode { xcrun, wda })
    }

    /// The simulators, booted or not, and the devices within reach.
    fn devices(&self, deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Ok(destinations(&Xcrun(self.xcrun.clone()), deadline)?
            .into_iter()
            .map(|destination| destination.info)
            .collect())
    }

    fn doctor(&self, deadline: Deadline) -> Vec<Finding> {
        let devices = destinations(&Xcrun(self.xcrun.clone()), deadline).map(|destinations| {
            let real = destinations.iter().filter(|destination| !destination.simulator).count();
            format!("{} simulated and {real} real", destinations.len() - real)
        });
        let wda = self.wda.as_ref().ok_or_else(no_wda).and_then(|wda| match wda {
            Wda::Running(url) => running_wda(url, deadline).map(|(client, _)| client.url().to_owned()),
            Wda::Project(project) if project.exists() => Ok(project.display().to_string()),
            Wda::Project(_) => Err(no_wda()),
        });
        vec![finding("devices", devices), finding("WebDriverAgent", wda)]
    }

    /// Boots a simulator if none that fits is booted.
    fn lease(&self, pin: Pin<'_>, deadline: Deadline) -> Result<LeasedDevice> {
        let (xcrun, wda) = (Xcrun(self.xcrun.clone()), self.wda.as_ref().ok_or_else(no_wda)?);
        let mut destinations = destinations(&xcrun, deadline)?;
        if matches!(wda, Wda::Project(project) if project.exists()) {
            destinations = without_personal_phones(destinations, pin)?;
        }
        match wda {
            Wda::Running(url) => destinations = vec![destination_of_wda(destinations, &running_wda(url, deadline)?.1)?],
            Wda::Project(project) if !project.exists() => return Err(no_wda()),
            Wda::Project(_)
                if destinations.iter().any(|destination| destination.booted && pin.fits(&destination.info)) =>
            {
                destinations.retain(|destination| destination.booted)
            }
            // Tests that start together agree on one simulator, instead of each booting its own.
            Wda::Project(_) => {
                if let Some(last) = destinations
                    .iter()
                    .rposition(|destination| pin.fits(&destination.info) && destination.info.name.starts_with("iPhone"))
                {
                    destinations = vec![destinations.swap_remove(last)];
                }
            }
        }
        let infos: Vec<DeviceInfo> = destinations.iter().map(|destination| destination.info.clone()).collect();
        let (at, lock) = lease_one(&infos, pin, deadline)?;
        let destination = destinations.swap_remove(at);
        if !destination.booted {
            xcrun.run(&["simctl", "bootstatus", &destination.info.id, "-b"], Code::DeviceUnavailable, deadline)?;
        }
        let (client, process) = match wda {
            Wda::Running(url) => (Client::new(url)?, None),
            Wda::Project(project) => {
                wda::start(&xcrun, project, &destination, deadline).map(|(client, process)| (client, Some(process)))?
            }
        };
        Ok(LeasedDevice { xcrun, destination, client, wda: Mutex::new(process), _lock: lock })
    }

    fn open(phone: Arc<LeasedDevice>, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        Ios::open(phone, app, launch, deadline).map(Phone::adapter)
    }

    fn common(app: &App) -> CommonConfig<'_> {
        let App { bundle, path, arguments, permissions, clear_data, capabilities } = app;
        let local_keys = vec![
            ("path", path.is_some()),
            ("arguments", !arguments.is_empty()),
            ("permissions", !permissions.is_empty()),
        ];
        CommonConfig { id_key: "bundle", id: bundle, arguments, clear_data: *clear_data, capabilities, local_keys }
    }
}

/// Xcode lists every iPhone that is paired with the Mac, such as its owner's, and a model's name fits a simulator too.
/// So a real device must be asked for by its UDID.
fn without_personal_phones(destinations: Vec<Destination>, pin: Pin<'_>) -> Result<Vec<Destination>> {
    let is_asked_for = |real: &Destination| pin.names(&DeviceInfo { name: String::new(), ..real.info.clone() });
    let (usable, others): (Vec<_>, Vec<_>) = destinations.into_iter().partition(|it| it.simulator || is_asked_for(it));
    match others.iter().find(|real| pin.fits(&real.info)) {
        Some(Destination { info, .. }) if !usable.iter().any(|it| pin.fits(&it.info)) => {
            let message = format!("no simulator fits, and the {} is a real device that was not asked for", info.name);
            Err(Error::new(Code::DeviceUnavailable, printable(&message))
                .hint(printable(&format!("create a simulator in Xcode, or pin the device by its UDID, {}", info.id))))
        }
        _ => Ok(usable),
    }
}

fn no_wda() -> Error {
    Error::new(Code::DeviceUnavailable, "WebDriverAgent was not found")
        .hint("set UIPROOF_WDA to the path of WebDriverAgent.xcodeproj, or to the URL of one that is running")
}

/// A WebDriverAgent that runs, and what it says of its device.
fn running_wda(url: &str, deadline: Deadline) -> Result<(Client, serde_json::Value)> {
    let client = Client::new(url)?;
    let unavailable = |fault: uiproof_support::webdriver::Fault| {
        Error::new(Code::DeviceUnavailable, fault.to_string()).hint("start WebDriverAgent, or correct UIPROOF_WDA")
    };
    let mut about = client.get("/wda/device/info", deadline).map_err(unavailable)?;
    let version = client.get("/status", deadline).map_err(unavailable)?["os"]["version"].clone();
    if let Some(about) = about.as_object_mut() {
        about.insert("version".into(), version);
    }
    Ok((client, about))
}

/// The one device that a running WebDriverAgent can be on. It does not know its UDID, and launching an app on one
/// device while reading the screen of another must not happen.
fn destination_of_wda(mut destinations: Vec<Destination>, about: &serde_json::Value) -> Result<Destination> {
    let os = format!("iOS {}.", about["version"].as_str().unwrap_or_default());
    destinations.retain(|destination| {
        let same_kind = destination.booted
            && about["isSimulator"] == destination.simulator
            && os.starts_with(&format!("{}.", destination.info.os));
        // A real device tells an app only that it is an "iPhone".
        same_kind && (!destination.simulator || about["name"] == destination.info.name.as_str())
    });
    if destinations.len() == 1 {
        return Ok(destinations.remove(0));
    }
    let message =
        format!("{} of Xcode's devices could be the {} that WebDriverAgent runs on", destinations.len(), about["name"]);
    Err(Error::new(Code::DeviceUnavailable, printable(&message))
        .hint("leave only that one booted or connected, or set UIPROOF_WDA to WebDriverAgent.xcodeproj"))
}

fn destinations(xcrun: &Xcrun, deadline: Deadline) -> Result<Vec<Destination>> {
    let mut destinations = xcrun.simulators(deadline)?;
    // Xcode has `devicectl` from version 15. Without it there are only simulators.
    destinations.extend(xcrun.hardware(deadline).unwrap_or_default());
    if destinations.is_empty() {
        return Err(Error::new(Code::DeviceUnavailable, "there is no iOS simulator or device")
            .hint("create a simulator in Xcode"));
    }
    Ok(destinations)
}
