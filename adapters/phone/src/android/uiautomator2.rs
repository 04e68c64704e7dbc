//! Appium's UiAutomator2 server, which runs on the device as an instrumentation.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Platform, Result};
use uiproof_support::webdriver::{Client, Session};

use super::adb::{Running, Shell};
use super::input::KeyPress;
use super::{apps, tree};
use crate::appium::Dialect;
use crate::driver::TextEntry;
use crate::screen::{Screen, malformed};
use crate::webdriver;

const PACKAGES: [&str; 2] = ["io.appium.uiautomator2.server", "io.appium.uiautomator2.server.test"];
const RUNNER: &str = "io.appium.uiautomator2.server.test/androidx.test.runner.AndroidJUnitRunner";
const PORT: u16 = 6790;

/// Appium's UiAutomator2 driver passes the tree and text to the same server that runs locally.
pub(crate) const DIALECT: Dialect = Dialect {
    platform: Platform::Android,
    settings,
    read,
    answer: webdriver::answer,
    check_text,
    check_key: |chord| KeyPress::of(chord).map(drop),
    press: |session, chord, deadline| {
        let command = json!({"script": "mobile: pressKey", "args": [KeyPress::of(chord)?.body()]});
        webdriver::send(session, "/execute/sync", command, deadline)
    },
};

/// The running server. The session ends before the instrumentation does.
pub(crate) struct Server {
    pub session: Session,
    _instrumentation: Instrumentation,
}

struct Instrumentation {
    shell: Shell,
    running: Option<Running>,
    forwarded: Option<SocketAddr>,
}

impl Server {
    /// Starts the server, first installing `apks` if it is missing.
    pub fn start(shell: &Shell, apks: &[PathBuf], folder: &str, deadline: Deadline) -> Result<Server> {
        let installed = || -> Result<bool> {
            Ok(apps::is_installed(shell, PACKAGES[0], deadline)? && apps::is_installed(shell, PACKAGES[1], deadline)?)
        };
        if !installed()? {
            apks.iter().try_for_each(|apk| apps::install(shell, apk, folder, deadline))?;
            if !installed()? {
                return Err(Error::new(Code::DeviceUnavailable, "the UiAutomator2 server is not installed")
                    .hint("list the two APKs of appium-uiautomator2-server in `uiautomator2_apks`"));
            }
        }
        // A server that a killed run left behind would answer in place of the new one.
        apps::stop(shell, PACKAGES[0], deadline)?;
        let mut instrumentation = Instrumentation { shell: shell.clone(), running: None, forwarded: None };
        instrumentation.running =
            Some(shell.start(&["am", "instrument", "-w", "-e", "disableAnalytics", "true", RUNNER], deadline)?);
        let address = *instrumentation.forwarded.insert(shell.forward(PORT, deadline)?);
        let client = Client::new(&format!("http://{address}"))?;
        // The forwarded port accepts and closes until the server listens.
        while let Err(fault) = client.get("/status", deadline) {
            if deadline.passed() {
                let output = instrumentation.running.take_if(|running| running.is_readable());
                let output =
                    output.and_then(|running| running.finish(Deadline::after(Duration::from_millis(100))).ok());
                let cause = output.map_or(fault.to_string(), |output| output.summary());
                return Err(Error::new(
                    Code::DeviceUnavailable,
                    format!("the UiAutomator2 server did not start: {cause}"),
                )
                .hint("stop other automation tools on the device; the server needs Android 8 or later"));
            }
            std::thread::sleep(deadline.left().min(Duration::from_millis(100)));
        }
        let session = client.session(json!({}), deadline)?;
        session.post("/appium/settings", &json!({"settings": settings()}), deadline)?;
        Ok(Server { session, _instrumentation: instrumentation })
    }
}

impl Drop for Instrumentation {
    fn drop(&mut self) {
        let deadline = self.shell.cleanup_deadline(Duration::from_secs(10));
        let _ = apps::stop(&self.shell, PACKAGES[0], deadline);
        let _ = self.forwarded.map(|address| self.shell.unforward(address, deadline));
    }
}

/// The engine settles by itself, and needs every window and level.
pub(crate) fn settings() -> Value {
    json!({"waitForIdleTimeout": 0, "enableMultiWindows": true, "snapshotMaxDepth": tree::SERVER_DEPTH})
}

pub(crate) fn read(session: &Session, package: &str, deadline: Deadline) -> Result<Screen> {
    let source = match session.get("/source", deadline) {
        Ok(source) => source,
        // The server says this while no window has a root, as between two activities.
        Err(fault) if fault.is("unknown error") || fault.is("stale element reference") => return Err(malformed(fault)),
        Err(fault) => return Err(fault.into()),
    };
    tree::read_screen(source.as_str().ok_or_else(|| malformed("it is not text"))?.as_bytes(), package)
}

/// The server sets a field's text instead of pressing keys, so it mangles two kinds of input.
pub(crate) fn check_text(entry: TextEntry<'_>) -> Result<()> {
    webdriver::check_text(entry.text)?;
    if entry.text.ends_with("\\n") {
        return Err(Error::unsupported("text that ends in a backslash and `n`, which its server takes for Enter")
            .hint("enter it over adb, without `uiautomator2`"));
    }
    if !entry.replace && entry.field.is_some_and(|field| field.masked) && !entry.current().is_empty() {
        return Err(Error::unsupported(
            "adding this text to a masked field, whose bullets its server would write back",
        )
        .hint("fill the field instead"));
    }
    Ok(())
}
