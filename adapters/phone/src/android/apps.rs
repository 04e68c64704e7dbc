//! An app's life cycle: install, start, stop, data and permissions.

use std::fs::File;
use std::path::Path;

use serde_json::Value;
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Error, LaunchArguments, Result};

use super::adb::{Output, Shell};

fn unavailable(what: String, output: &Output, hint: &str) -> Error {
    Error::new(Code::AppUnavailable, format!("{what}: {}", output.summary())).hint(hint)
}

/// Installs an APK by way of `folder` on the device.
pub(crate) fn install(shell: &Shell, apk: &Path, folder: &str, deadline: Deadline) -> Result<()> {
    let unreadable = |cause: String| {
        Error::new(Code::AppUnavailable, format!("cannot read {}: {cause}", apk.display())).hint("build the APK first")
    };
    let file = File::open(apk).map_err(|cause| unreadable(cause.to_string()))?;
    if apk.is_dir() {
        return Err(unreadable("it is a folder".into()));
    }
    let copy = format!("{folder}/app.apk");
    shell.push(file, &copy, deadline)?;
    let output = shell.execute(&["pm", "install", "-r", "-t", &copy], deadline)?;
    shell.query(&["rm", "-f", &copy], deadline)?;
    if succeeded(&output) {
        return Ok(());
    }
    Err(unavailable(format!("cannot install {}", apk.display()), &output, "check its signature, version and ABI"))
}

fn succeeded(output: &Output) -> bool {
    output.text().lines().any(|line| line.trim() == "Success")
}

pub(crate) fn is_installed(shell: &Shell, package: &str, deadline: Deadline) -> Result<bool> {
    Ok(shell.query(&["pm", "path", package], deadline)?.text().starts_with("package:"))
}

/// Starts `activity`, or the one that the launcher would.
pub(crate) fn start(
    shell: &Shell,
    package: &str,
    activity: Option<&str>,
    extras: &LaunchArguments,
    deadline: Deadline,
) -> Result<()> {
    const LAUNCHER: [&str; 4] = ["-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"];
    let component = match activity {
        Some(activity) if activity.contains('/') => activity.to_owned(),
        Some(activity) => format!("{package}/{activity}"),
        None => {
            let query = [&["cmd", "package", "resolve-activity", "--brief"][..], &LAUNCHER, &[package]].concat();
            let output = shell.query(&query, deadline)?;
            let (text, prefix) = (output.text(), format!("{package}/"));
            let found = text.lines().map(str::trim).find(|line| line.starts_with(&prefix)).ok_or_else(|| {
                let hint = "install the app or set `apk`; if it has several launcher icons, set `activity`";
                unavailable(format!("{package} has no one activity to start"), &output, hint)
            })?;
            found.to_owned()
        }
    };
    let intent = [&LAUNCHER[..], &["-n", &component]].concat();
    am_start(shell, &intent, extras, &component, "check `package` and `activity`", deadline)
}

pub(crate) fn open_link(
    shell: &Shell,
    package: &str,
    link: &str,
    extras: &LaunchArguments,
    deadline: Deadline,
) -> Result<()> {
    let intent = ["-a", "android.intent.action.VIEW", "-d", link, "-p", package];
    am_start(shell, &intent, extras, link, "check that the app has an intent filter for this link", deadline)
}

/// The words for one extra. An app reads an extra by its type, and finds nothing under another.
fn extra(name: &str, value: &Value) -> [String; 3] {
    let option = match value {
        Value::Bool(_) => "--ez",
        Value::Number(number) => match number.as_i64() {
            Some(whole) if i32::try_from(whole).is_ok() => "--ei",
            Some(_) => "--el",
            None => "--ed",
        },
        _ => "--es",
    };
    [option.to_owned(), name.to_owned(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)]
}

/// `am` exits with 0 on many failures, so its report decides.
fn am_start(
    shell: &Shell,
    intent: &[&str],
    extras: &LaunchArguments,
    what: &str,
    hint: &str,
    deadline: Deadline,
) -> Result<()> {
    let extras: Vec<String> = extras.iter().flat_map(|(name, value)| extra(name, value)).collect();
    let extras: Vec<&str> = extras.iter().map(String::as_str).collect();
    let output = shell.execute(&[&["am", "start", "-W"], &extras[..], intent].concat(), deadline)?;
    // `timeout` only says that the first frame was slow to come.
    if output.text().lines().any(|line| matches!(line.trim(), "Status: ok" | "Status: timeout")) {
        return Ok(());
    }
    Err(unavailable(format!("cannot open {}", quote(what)), &output, hint))
}

pub(crate) fn stop(shell: &Shell, package: &str, deadline: Deadline) -> Result<()> {
    let output = shell.execute(&["am", "force-stop", package], deadline)?;
    if output.status == 0 {
        Ok(())
    } else {
        Err(unavailable(format!("cannot stop {package}"), &output, "restart the device"))
    }
}

pub(crate) fn clear_data(shell: &Shell, package: &str, deadline: Deadline) -> Result<()> {
    let output = shell.execute(&["pm", "clear", package], deadline)?;
    if succeeded(&output) {
        return Ok(());
    }
    Err(unavailable(format!("cannot clear the data of {package}"), &output, "check that the app is installed"))
}

/// Grants or revokes a permission, given by its full name or by the name that every platform has for it, or `all`.
pub(crate) fn set_permission(
    shell: &Shell,
    package: &str,
    name: &str,
    granted: bool,
    deadline: Deadline,
) -> Result<()> {
    let upper = name.to_ascii_uppercase();
    if upper == "ALL" {
        let report = shell.query(&["dumpsys", "package", package], deadline)?.text();
        // A permission that policy has fixed refuses the change, and so is passed over.
        for permission in runtime_permissions(&report) {
            shell.execute(&["pm", if granted { "grant" } else { "revoke" }, package, permission], deadline)?;
        }
        return Ok(());
    }
    let short: &[&str] = match upper.as_str() {
        "MICROPHONE" => &["RECORD_AUDIO"],
        "LOCATION" | "GEOLOCATION" => &["ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION"],
        "NOTIFICATIONS" => &["POST_NOTIFICATIONS"],
        "CONTACTS" => &["READ_CONTACTS"],
        "CALENDAR" => &["READ_CALENDAR"],
        "PHOTOS" => &["READ_MEDIA_IMAGES"],
        other => &[other],
    };
    let mut refusals = Vec::new();
    for permission in short {
        let permission = if name.contains('.') { name.to_owned() } else { format!("android.permission.{permission}") };
        let output =
            shell.execute(&["pm", if granted { "grant" } else { "revoke" }, package, &permission], deadline)?;
        refusals.extend((output.status != 0 || !output.text().trim().is_empty()).then(|| output.summary()));
    }
    // An app need not ask for both kinds of location.
    if refusals.len() < short.len() {
        return Ok(());
    }
    Err(Error::new(Code::InvalidArgs, format!("cannot change the permission {}: {}", quote(name), refusals[0]))
        .hint("name a runtime permission that the app's manifest asks for"))
}

/// The names under the first `runtime permissions:` in the package manager's report.
fn runtime_permissions(report: &str) -> impl Iterator<Item = &str> {
    let listed = report.lines().skip_while(|line| line.trim() != "runtime permissions:").skip(1);
    listed.map_while(|line| Some(line.trim().split_once(": granted=")?.0))
}
