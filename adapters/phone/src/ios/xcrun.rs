//! Running Xcode's tools, and reading their lists of devices.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use uiproof_core::text::{printable, shorten, tidy};
use uiproof_core::{Capability, Code, Deadline, DeviceInfo, Error, Platform, Result};
use uiproof_support::{Scratch, run};

/// A simulator or a real device, which Xcode calls a destination.
#[derive(Clone)]
pub(crate) struct Destination {
    pub info: DeviceInfo,
    pub simulator: bool,
    pub booted: bool,
}

/// The `xcrun` program.
#[derive(Clone)]
pub(crate) struct Xcrun(pub PathBuf);

impl Xcrun {
    pub fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(words);
        command
    }

    /// What a command printed. If it fails, the error has `code` and the tool's own words.
    pub fn run(&self, words: &[impl AsRef<OsStr>], code: Code, deadline: Deadline) -> Result<String> {
        finish(self.command(words), code, deadline)
    }

    pub fn simulators(&self, deadline: Deadline) -> Result<Vec<Destination>> {
        read_simulators(self.run(&["simctl", "list", "devices", "-j"], Code::DeviceUnavailable, deadline)?.as_bytes())
    }

    /// The real devices that are paired and within reach.
    pub fn hardware(&self, deadline: Deadline) -> Result<Vec<Destination>> {
        let scratch = Scratch::new()?;
        let file = scratch.path().join("devices.json");
        let mut command = self.command(&["devicectl", "list", "devices", "--json-output"]);
        command.arg(&file);
        finish(command, Code::DeviceUnavailable, deadline)?;
        let list: Value = serde_json::from_slice(&std::fs::read(file).map_err(unreadable)?).map_err(unreadable)?;
        let destination = |device: &Value| {
            let (hardware, properties) = (&device["hardwareProperties"], &device["deviceProperties"]);
            // `disconnected` only means that no tunnel is open yet.
            let within_reach = device["connectionProperties"]["tunnelState"] != "unavailable";
            let info = DeviceInfo {
                name: hardware["marketingName"].as_str().or(properties["name"].as_str())?.to_owned(),
                id: hardware["udid"].as_str()?.to_owned(),
                os: format!("iOS {}", properties["osVersionNumber"].as_str()?),
                ..blank()
            };
            let real = hardware["platform"] == "iOS" && hardware["reality"] != "simulated";
            (real && within_reach).then_some(Destination { info, simulator: false, booted: true })
        };
        Ok(list["result"]["devices"].as_array().into_iter().flatten().filter_map(destination).collect())
    }
}

/// Runs a command from [`Xcrun::command`], as [`Xcrun::run`] does.
pub(crate) fn finish(command: Command, code: Code, deadline: Deadline) -> Result<String> {
    let name = command.get_args().take(2).map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    let output = run(command, deadline)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let stderr = printable(&shorten(&tidy(&String::from_utf8_lossy(&output.stderr)), 400));
    let hint = match code {
        Code::AppUnavailable => "check `bundle`, and that the app is installed or `path` is a build for this device",
        Code::InvalidArgs => "see `xcrun simctl help` for what it takes",
        _ => "check that Xcode is installed, and selected with `xcode-select`",
    };
    Err(Error::new(code, format!("`xcrun {name}` failed: {stderr}")).hint(hint))
}

fn blank() -> DeviceInfo {
    DeviceInfo { platform: Platform::Ios, driver: "WebDriverAgent".into(), ..DeviceInfo::default() }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::DeviceUnavailable, format!("Xcode's list of devices cannot be read: {cause}")).hint("update Xcode")
}

/// The usable iOS simulators in the output of `simctl list devices -j`.
pub fn parse_simulators(bytes: &[u8]) -> Result<Vec<DeviceInfo>> {
    Ok(read_simulators(bytes)?.into_iter().map(|destination| destination.info).collect())
}

fn read_simulators(bytes: &[u8]) -> Result<Vec<Destination>> {
    let list: Value = serde_json::from_slice(bytes).map_err(unreadable)?;
    let mut destinations = Vec::new();
    for (runtime, devices) in list["devices"].as_object().ok_or_else(|| unreadable("it has no `devices`"))? {
        // `com.apple.CoreSimulator.SimRuntime.iOS-17-5`, or `iOS 12.1` from older versions.
        let runtime = runtime.trim_start_matches("com.apple.CoreSimulator.SimRuntime.");
        let Some(version) = runtime.strip_prefix("iOS") else { continue };
        let os = format!("iOS {}", version.replace('-', ".").trim_start_matches(['.', ' ']));
        for device in devices.as_array().into_iter().flatten().filter(|device| device["isAvailable"] == true) {
            let Some((name, id)) = device["name"].as_str().zip(device["udid"].as_str()) else { continue };
            let capabilities = vec![Capability::Logs];
            let info = DeviceInfo { name: name.into(), id: id.into(), os: os.clone(), capabilities, ..blank() };
            destinations.push(Destination { info, simulator: true, booted: device["state"] == "Booted" });
        }
    }
    Ok(destinations)
}
