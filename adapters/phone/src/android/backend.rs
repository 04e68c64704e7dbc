//! Finding and leasing the devices of an adb server.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use uiproof_core::text::{printable, quote};
use uiproof_core::{Adapter, Capability, Code, Deadline, DeviceInfo, Error, Finding, Launch, Platform, Result};

use super::adb::{Adb, Shell};
use super::config::App;
use super::session::{Android, LeasedDevice};
use super::uiautomator2;
use crate::adapter::Phone;
use crate::appium::Dialect;
use crate::device::{Backend, CommonConfig, finding, variable};
use crate::lease::{Pin, lease_one};

impl Backend for Adb {
    type App = App;
    type Leased = LeasedDevice;

    const NAME: &str = "adb server";
    const APPIUM_VARIABLE: &str = "UIPROOF_ANDROID_APPIUM";
    const DIALECT: &Dialect = &uiautomator2::DIALECT;

    /// The server that `adb` itself would use.
    fn from_env() -> Result<Adb> {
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
        found.map(Adb).ok_or_else(|| {
            Error::new(Code::InvalidConfig, format!("{} is not the address of an adb server", quote(&address)))
                .hint("set ANDROID_ADB_SERVER_PORT to a port, or ADB_SERVER_SOCKET to tcp:HOST:PORT")
        })
    }

    fn devices(&self, deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Ok(inventory(*self, deadline)?.ready.into_iter().map(|(info, _)| info).collect())
    }

    fn doctor(&self, deadline: Deadline) -> Vec<Finding> {
        let Inventory { ready, mut unready, .. } = match inventory(*self, deadline) {
            Ok(inventory) => inventory,
            Err(error) => return vec![finding(Self::NAME, Err(error))],
        };
        if ready.is_empty() && unready.is_empty() {
            unready.push(no_device());
        }
        let mut findings = vec![finding(Self::NAME, Ok(self.0.to_string()))];
        findings.extend(ready.iter().map(|(info, _)| finding(&info.id, Ok(format!("{}, {}", info.name, info.os)))));
        findings.extend(unready.into_iter().map(|error| finding("device", Err(error))));
        findings
    }

    fn lease(&self, pin: Pin<'_>, deadline: Deadline) -> Result<LeasedDevice> {
        let Inventory { mut ready, unready, emulators } = inventory(*self, deadline)?;
        // Beside an emulator, a real phone may well be its owner's own.
        if !emulators.is_empty() {
            ready.retain(|(info, _)| emulators.contains(&info.id) || pin.names(info));
        }
        if ready.is_empty() {
            return Err(unready.into_iter().next().unwrap_or_else(no_device));
        }
        let infos: Vec<DeviceInfo> = ready.iter().map(|(info, _)| info.clone()).collect();
        let (at, lock) = lease_one(&infos, pin, deadline)?;
        let (info, api) = ready.swap_remove(at);
        Ok(LeasedDevice { shell: Shell::new(*self, info.id.clone()), info, api, _lock: lock })
    }

    fn open(phone: Arc<LeasedDevice>, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        Android::open(phone, app, launch, deadline).map(Phone::adapter)
    }

    fn common(app: &App) -> CommonConfig<'_> {
        let App { package, activity, apk, arguments, permissions, clear_data, capabilities, .. } = app;
        let local_keys = vec![
            ("apk", apk.is_some()),
            ("activity", activity.is_some()),
            ("arguments", !arguments.is_empty()),
            ("permissions", !permissions.is_empty()),
        ];
        CommonConfig { id_key: "package", id: package, arguments, clear_data: *clear_data, capabilities, local_keys }
    }
}

fn no_device() -> Error {
    Error::new(Code::DeviceUnavailable, "no Android device is connected")
        .hint("start an emulator, or connect a phone with USB debugging on")
}

/// The devices that are ready, each with its API level, and what is wrong with the others.
struct Inventory {
    ready: Vec<(DeviceInfo, u32)>,
    unready: Vec<Error>,
    /// The serials of the emulators, ready or not.
    emulators: Vec<String>,
}

fn inventory(adb: Adb, deadline: Deadline) -> Result<Inventory> {
    let mut inventory = Inventory { ready: Vec::new(), unready: Vec::new(), emulators: Vec::new() };
    for (serial, state) in adb.list(deadline)? {
        let unready = |cause: &str, hint: &str| {
            Error::new(Code::DeviceUnavailable, printable(&format!("{serial} is not ready: {cause}"))).hint(hint)
        };
        if serial.starts_with("emulator-") {
            inventory.emulators.push(serial.clone());
        }
        if state != "device" {
            inventory.unready.push(unready(&state, "unlock it and allow USB debugging, or connect it again"));
            continue;
        }
        // One device that hangs must not use up the time of the others.
        let asked = Shell::new(adb, serial.clone()).query(&["getprop"], deadline.capped(deadline.left() / 2));
        let properties = match asked {
            Ok(output) => output.text(),
            Err(error) => {
                inventory.unready.push(unready(&error.message, "connect it again; Android 7 or later is needed"));
                continue;
            }
        };
        let property = |name: &str| {
            let start = format!("[{name}]: [");
            properties.lines().find_map(|line| line.trim_end().strip_prefix(&start)?.strip_suffix(']'))
        };
        // One that is reached by its address has no such serial.
        if ["ro.boot.qemu", "ro.kernel.qemu"].into_iter().any(|name| property(name) == Some("1")) {
            inventory.emulators.push(serial.clone());
        }
        if property("sys.boot_completed") != Some("1") {
            inventory.unready.push(unready("it is still booting", "wait for its home screen"));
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
        inventory.ready.push((info, property("ro.build.version.sdk").and_then(|api| api.parse().ok()).unwrap_or(0)));
    }
    Ok(inventory)
}
