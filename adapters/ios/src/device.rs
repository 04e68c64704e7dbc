//! Finding and leasing simulators and devices, and the config of an app on them.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use uiproof_core::text::printable;
use uiproof_core::{Adapter, Code, Deadline, DeviceInfo, Error, Finding, Launch, Lease, Platform, Result};
use uiproof_phone::{Appium, Phone, Pin, check_app_id, lease_one, refuse_viewport, share, trouble, variable};
use uiproof_support::webdriver::Client;
use uiproof_support::{Lock, Process, find_program};

use crate::agent::{self, DIALECT};
use crate::ios::Ios;
use crate::xcrun::{Unit, Xcrun};

/// `[apps.NAME.ios]` in the config.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The bundle id.
    pub bundle: String,
    /// A built `.app` to install when a session opens.
    #[serde(default)]
    pub path: Option<PathBuf>,
    /// Whether the app's data is wiped before a session's first launch. Simulators only.
    #[serde(default)]
    pub clear_data: bool,
    /// What is granted before a session's first launch. Simulators only.
    #[serde(default)]
    pub permissions: Vec<String>,
    /// More capabilities for a remote Appium server.
    #[serde(default)]
    pub capabilities: serde_json::Map<String, serde_json::Value>,
}

/// How WebDriverAgent is had.
#[derive(Clone)]
pub enum Agent {
    /// It already runs, at this URL.
    Running(String),
    /// It is built from this `WebDriverAgent.xcodeproj`, and runs for as long as a lease.
    Project(PathBuf),
}

/// Where devices come from.
#[derive(Clone)]
pub enum Source {
    /// This machine's Xcode.
    Xcode {
        /// The `xcrun` program.
        xcrun: PathBuf,
        /// Without it, devices can be listed but not leased.
        agent: Option<Agent>,
    },
    /// The Appium server at this URL.
    Appium(String),
}

impl Source {
    /// The Appium server in `UIPROOF_IOS_APPIUM`, or else Xcode with the URL or project in `UIPROOF_WDA`.
    pub fn from_env() -> Result<Source> {
        if let Some(url) = variable("UIPROOF_IOS_APPIUM") {
            return Ok(Source::Appium(url));
        }
        let xcrun = find_program(&["xcrun"]).ok_or_else(|| {
            Error::new(Code::DeviceUnavailable, "there is no `xcrun` on the PATH")
                .hint("use a Mac with Xcode, or set UIPROOF_IOS_APPIUM to the URL of an Appium server")
        })?;
        let agent = variable("UIPROOF_WDA")
            .map(|wda| if wda.contains("://") { Agent::Running(wda) } else { Agent::Project(wda.into()) });
        Ok(Source::Xcode { xcrun, agent })
    }

    /// The simulators, booted or not, and the devices within reach.
    pub fn devices(&self, deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        match self {
            Source::Appium(url) => Ok(vec![Appium::describe(&Client::new(url)?, Platform::Ios)]),
            Source::Xcode { xcrun, .. } => {
                Ok(units(&Xcrun(xcrun.clone()), deadline)?.into_iter().map(|unit| unit.info).collect())
            }
        }
    }

    /// Whether there is a device to use, and a WebDriverAgent for it.
    pub fn doctor(&self, deadline: Deadline) -> Vec<Finding> {
        let (xcrun, agent) = match self {
            Source::Appium(url) => return vec![Appium::doctor(url, deadline)],
            Source::Xcode { xcrun, agent } => (Xcrun(xcrun.clone()), agent),
        };
        let devices = units(&xcrun, deadline).map(|units| {
            let real = units.iter().filter(|unit| !unit.simulator).count();
            format!("{} simulated and {real} real", units.len() - real)
        });
        let agent = agent.as_ref().ok_or_else(no_agent).and_then(|agent| match agent {
            Agent::Running(url) => running_agent(url, deadline).map(|(client, _)| client.url().to_owned()),
            Agent::Project(project) if project.exists() => Ok(project.display().to_string()),
            Agent::Project(_) => Err(no_agent()),
        });
        let finding = |(subject, found): (&str, Result<String>)| match found {
            Ok(detail) => Finding { subject: subject.into(), detail, fix: None },
            Err(error) => trouble(subject, &error),
        };
        [("devices", devices), ("WebDriverAgent", agent)].map(finding).into()
    }

    /// Takes a device that fits `wanted`, waiting for one that is in use. A simulator is booted if none that fits is.
    pub fn lease(&self, wanted: Option<&str>, deadline: Deadline) -> Result<Device> {
        let (xcrun, agent) = match self {
            Source::Appium(url) => return Ok(Device(Held::Remote(Client::new(url)?, wanted.map(str::to_owned)))),
            Source::Xcode { xcrun, agent } => (Xcrun(xcrun.clone()), agent.as_ref().ok_or_else(no_agent)?),
        };
        let (mut units, pin) = (units(&xcrun, deadline)?, Pin(wanted));
        match agent {
            Agent::Running(url) => units = vec![unit_of_agent(units, &running_agent(url, deadline)?.1)?],
            Agent::Project(project) if !project.exists() => return Err(no_agent()),
            Agent::Project(_) if units.iter().any(|unit| unit.booted && pin.fits(&unit.info)) => {
                units.retain(|unit| unit.booted)
            }
            // Tests that start together agree on one simulator, instead of each booting its own.
            Agent::Project(_) => {
                if let Some(last) =
                    units.iter().rposition(|unit| pin.fits(&unit.info) && unit.info.name.starts_with("iPhone"))
                {
                    units = vec![units.swap_remove(last)];
                }
            }
        }
        let infos: Vec<DeviceInfo> = units.iter().map(|unit| unit.info.clone()).collect();
        let (at, lock) = lease_one(&infos, pin, deadline)?;
        let unit = units.swap_remove(at);
        if !unit.booted {
            xcrun.run(&["simctl", "bootstatus", &unit.info.id, "-b"], Code::DeviceUnavailable, deadline)?;
        }
        let (client, process) = match agent {
            Agent::Running(url) => (Client::new(url)?, None),
            Agent::Project(project) => {
                agent::start(&xcrun, project, &unit, deadline).map(|(client, process)| (client, Some(process)))?
            }
        };
        Ok(Device(Held::Local(Arc::new(Local { xcrun, unit, client, agent: Mutex::new(process), _lock: lock }))))
    }
}

fn no_agent() -> Error {
    Error::new(Code::DeviceUnavailable, "WebDriverAgent was not found")
        .hint("set UIPROOF_WDA to the path of WebDriverAgent.xcodeproj, or to the URL of one that is running")
}

/// A WebDriverAgent that runs, and what it says of its device.
fn running_agent(url: &str, deadline: Deadline) -> Result<(Client, serde_json::Value)> {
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
fn unit_of_agent(mut units: Vec<Unit>, about: &serde_json::Value) -> Result<Unit> {
    let os = format!("iOS {}.", about["version"].as_str().unwrap_or_default());
    units.retain(|unit| {
        let same_kind =
            unit.booted && about["isSimulator"] == unit.simulator && os.starts_with(&format!("{}.", unit.info.os));
        // A real device tells an app only that it is an "iPhone".
        same_kind && (!unit.simulator || about["name"] == unit.info.name.as_str())
    });
    if units.len() == 1 {
        return Ok(units.remove(0));
    }
    let message =
        format!("{} of Xcode's devices could be the {} that WebDriverAgent runs on", units.len(), about["name"]);
    Err(Error::new(Code::DeviceUnavailable, printable(&message))
        .hint("leave only that one booted or connected, or set UIPROOF_WDA to WebDriverAgent.xcodeproj"))
}

fn units(xcrun: &Xcrun, deadline: Deadline) -> Result<Vec<Unit>> {
    let mut units = xcrun.simulators(deadline)?;
    // Xcode has `devicectl` from version 15. Without it there are only simulators.
    units.extend(xcrun.hardware(deadline).unwrap_or_default());
    if units.is_empty() {
        return Err(Error::new(Code::DeviceUnavailable, "there is no iOS simulator or device")
            .hint("create a simulator in Xcode"));
    }
    Ok(units)
}

/// A device on this machine, its WebDriverAgent, and the lock that is freed last.
pub(crate) struct Local {
    pub xcrun: Xcrun,
    pub unit: Unit,
    pub client: Client,
    agent: Mutex<Option<Process>>,
    _lock: Lock,
}

impl Drop for Local {
    fn drop(&mut self) {
        // Given the time, xcodebuild ends the runner on the device too.
        if let Ok(Some(agent)) = self.agent.get_mut() {
            agent.stop(std::time::Duration::from_secs(5));
        }
    }
}

/// A leased simulator or iOS device.
pub struct Device(Held);

enum Held {
    Local(Arc<Local>),
    /// The server grants a device to each session, so the pin is checked then.
    Remote(Client, Option<String>),
}

impl Lease for Device {
    type App = App;

    fn devices(deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Source::from_env()?.devices(deadline)
    }

    fn doctor(deadline: Deadline) -> Vec<Finding> {
        Source::from_env().map_or_else(|error| vec![trouble("Xcode", &error)], |source| source.doctor(deadline))
    }

    fn lease(wanted: Option<&str>, deadline: Deadline) -> Result<Self> {
        Source::from_env()?.lease(wanted, deadline)
    }

    fn open(&self, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        check_app_id("bundle", &app.bundle)?;
        refuse_viewport(launch)?;
        match &self.0 {
            Held::Local(local) => Ok(Phone::adapter(Ios::open(share(local)?, app, launch, deadline)?)),
            Held::Remote(client, wanted) => {
                Appium::refuse_local_keys(&[
                    ("path", app.path.is_some()),
                    ("permissions", !app.permissions.is_empty()),
                ])?;
                let pin = Pin(wanted.as_deref());
                let mut appium = Appium::open(client, &DIALECT, &app.bundle, &app.capabilities, pin, launch, deadline)?;
                if app.clear_data {
                    appium.clear_data(deadline)?;
                }
                Ok(Phone::adapter(appium))
            }
        }
    }
}
