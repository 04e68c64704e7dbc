//! Finding and leasing devices, and the config of an app on them.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uiproof_core::text::{printable, quote};
use uiproof_core::{Adapter, Capability, Code, Deadline, DeviceInfo, Error, Finding, Launch, Lease, Platform, Result};
use uiproof_phone::{Appium, Phone, Pin, check_app_id, lease_one, refuse_viewport, share, variable};
use uiproof_support::Lock;
use uiproof_support::webdriver::Client;

use crate::adb::{Adb, Shell};
use crate::android::Android;
use crate::remote::DIALECT;

/// `[apps.NAME.android]` in the config.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The application id.
    pub package: String,
    /// The activity to start, when not the launcher's.
    #[serde(default)]
    pub activity: Option<String>,
    /// An APK to install when a session opens.
    #[serde(default)]
    pub apk: Option<PathBuf>,
    /// Whether the app's data is wiped before a session's first launch.
    #[serde(default)]
    pub clear_data: bool,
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

/// Where devices come from.
#[derive(Clone)]
pub enum Source {
    /// An adb server.
    Adb(SocketAddr),
    /// The Appium server at this URL.
    Appium(String),
}

impl Source {
    /// The Appium server in `UIPROOF_ANDROID_APPIUM`, or else the adb server that `adb` itself would use.
    pub fn from_env() -> Result<Source> {
        if let Some(url) = variable("UIPROOF_ANDROID_APPIUM") {
            return Ok(Source::Appium(url));
        }
        let address = match variable("ADB_SERVER_SOCKET") {
            Some(socket) => match socket.strip_prefix("tcp:").unwrap_or_default() {
                address if address.contains(':') => address.to_owned(),
                port => format!("127.0.0.1:{port}"),
            },
            None => {
                let host = variable("ANDROID_ADB_SERVER_ADDRESS").unwrap_or("127.0.0.1".into());
                format!("{host}:{}", variable("ANDROID_ADB_SERVER_PORT").unwrap_or("5037".into()))
            }
        };
        // The server listens on IPv4 where a name has both kinds of address.
        let found = address.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
        found.map(Source::Adb).ok_or_else(|| {
            Error::new(Code::InvalidConfig, format!("{} is not the address of an adb server", quote(&address)))
                .hint("set ANDROID_ADB_SERVER_PORT to a port, or ADB_SERVER_SOCKET to tcp:HOST:PORT")
        })
    }

    /// The devices that are ready.
    pub fn devices(&self, deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        match self {
            Source::Appium(url) => Ok(vec![Appium::describe(&Client::new(url)?, Platform::Android)]),
            Source::Adb(address) => {
                Ok(survey(Adb(*address), deadline)?.ready.into_iter().map(|(info, _)| info).collect())
            }
        }
    }

    /// Whether there is a device to use, and what is wrong with the others.
    pub fn doctor(&self, deadline: Deadline) -> Vec<Finding> {
        let address = match self {
            Source::Appium(url) => return vec![Appium::doctor(url, deadline)],
            Source::Adb(address) => *address,
        };
        let Survey { ready, unready } = match survey(Adb(address), deadline) {
            Ok(survey) => survey,
            Err(error) => return vec![uiproof_phone::trouble("adb server", &error)],
        };
        let found = |subject: &str, detail| Finding { subject: printable(subject), detail, fix: None };
        let mut findings = vec![found("adb server", address.to_string())];
        findings
            .extend(ready.iter().map(|(info, _)| found(&info.id, printable(&format!("{}, {}", info.name, info.os)))));
        findings.extend(unready.iter().map(|error| uiproof_phone::trouble("device", error)));
        findings.extend((findings.len() == 1).then(|| uiproof_phone::trouble("device", &no_device())));
        findings
    }

    /// Takes a device that fits `wanted`, waiting for one that is in use.
    pub fn lease(&self, wanted: Option<&str>, deadline: Deadline) -> Result<Device> {
        let adb = match self {
            Source::Appium(url) => return Ok(Device(Held::Remote(Client::new(url)?, wanted.map(str::to_owned)))),
            Source::Adb(address) => Adb(*address),
        };
        let Survey { mut ready, unready } = survey(adb, deadline)?;
        if ready.is_empty() {
            return Err(unready.into_iter().next().unwrap_or_else(no_device));
        }
        let infos: Vec<DeviceInfo> = ready.iter().map(|(info, _)| info.clone()).collect();
        let (at, lock) = lease_one(&infos, Pin(wanted), deadline)?;
        let (info, api) = ready.swap_remove(at);
        Ok(Device(Held::Local { shell: Shell::new(adb, info.id.clone()), info, api, lock: Arc::new(lock) }))
    }
}

fn no_device() -> Error {
    Error::new(Code::DeviceUnavailable, "no Android device is connected")
        .hint("start an emulator, or connect a phone with USB debugging on")
}

/// The devices that are ready, each with its API level, and what is wrong with the others.
struct Survey {
    ready: Vec<(DeviceInfo, u32)>,
    unready: Vec<Error>,
}

fn survey(adb: Adb, deadline: Deadline) -> Result<Survey> {
    let mut survey = Survey { ready: Vec::new(), unready: Vec::new() };
    for (serial, state) in adb.devices(deadline)? {
        let unready = |cause: &str, hint: &str| {
            Error::new(Code::DeviceUnavailable, printable(&format!("{serial} is not ready: {cause}"))).hint(hint)
        };
        if state != "device" {
            survey.unready.push(unready(&state, "unlock it and allow USB debugging, or connect it again"));
            continue;
        }
        // One device that hangs must not use up the time of the others.
        let asked = Shell::new(adb, serial.clone()).ask(&["getprop"], deadline.capped(deadline.left() / 2));
        let properties = match asked {
            Ok(output) => output.text(),
            Err(error) => {
                survey.unready.push(unready(&error.message, "connect it again; Android 7 or later is needed"));
                continue;
            }
        };
        let property = |name: &str| {
            let start = format!("[{name}]: [");
            properties.lines().find_map(|line| line.trim_end().strip_prefix(&start)?.strip_suffix(']'))
        };
        if property("sys.boot_completed") != Some("1") {
            survey.unready.push(unready("it is still booting", "wait for its home screen"));
            continue;
        }
        // All emulators have much the same model, so they go by the name of their virtual device.
        let names = ["ro.boot.qemu.avd_name", "ro.kernel.qemu.avd_name", "ro.product.model"];
        let info = DeviceInfo {
            platform: Platform::Android,
            name: names.into_iter().filter_map(property).find(|name| !name.is_empty()).unwrap_or(&serial).to_owned(),
            os: format!("Android {}", property("ro.build.version.release").unwrap_or_default()),
            id: serial,
            driver: "uiautomator".into(),
            theme: None,
            capabilities: vec![Capability::Logs],
        };
        survey.ready.push((info, property("ro.build.version.sdk").and_then(|api| api.parse().ok()).unwrap_or(0)));
    }
    Ok(survey)
}

/// A leased Android device.
pub struct Device(Held);

enum Held {
    Local {
        shell: Shell,
        info: DeviceInfo,
        api: u32,
        lock: Arc<Lock>,
    },
    /// The server grants a device to each session, so the pin is checked then.
    Remote(Client, Option<String>),
}

impl Lease for Device {
    type App = App;

    fn devices(deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Source::from_env()?.devices(deadline)
    }

    fn doctor(deadline: Deadline) -> Vec<Finding> {
        Source::from_env()
            .map_or_else(|error| vec![uiproof_phone::trouble("adb server", &error)], |source| source.doctor(deadline))
    }

    fn lease(wanted: Option<&str>, deadline: Deadline) -> Result<Self> {
        Source::from_env()?.lease(wanted, deadline)
    }

    fn open(&self, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        check_app_id("package", &app.package)?;
        refuse_viewport(launch)?;
        match &self.0 {
            Held::Local { shell, info, api, lock } => {
                Ok(Phone::adapter(Android::open(shell, (info, *api), share(lock)?, app, launch, deadline)?))
            }
            Held::Remote(client, wanted) => {
                Appium::refuse_local_keys(&[
                    ("apk", app.apk.is_some()),
                    ("activity", app.activity.is_some()),
                    ("permissions", !app.permissions.is_empty()),
                ])?;
                let pin = Pin(wanted.as_deref());
                let mut appium =
                    Appium::open(client, &DIALECT, &app.package, &app.capabilities, pin, launch, deadline)?;
                if app.clear_data {
                    appium.clear_data(deadline)?;
                }
                Ok(Phone::adapter(appium))
            }
        }
    }
}
