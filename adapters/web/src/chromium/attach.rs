//! Driving a Chromium that is not ours: one with a debugging port, or an Electron app that we start with one.
//!
//! Such a browser has no fresh context to give, so the session takes over its existing windows.

use std::io;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::address::{Url, is_url};
use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::{Process, Scratch, TEMP_VARIABLE, http};

use super::context::{Conditions, Context, auto_attach};
use super::launch::{Browser, Owned, is_root, product};
use super::session::Session;
use crate::connection::Connection;
use crate::opening::{Opened, SHELL_OBSERVES, Screen, Wanted};
use crate::program::{announced_url, did_not_start, lock_browser, own_program};

/// The variable with the debugging port to attach to: `9222`, `host:9222` or a `ws://` address.
pub(crate) const ATTACH: &str = "UIPROOF_ATTACH";
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Attaches to a running browser, and leaves it running afterwards.
pub(crate) fn attach(screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let unavailable = |message: String| {
        Error::new(Code::DeviceUnavailable, message)
            .hint(format!("start the browser or app with --remote-debugging-port=9222, and set {ATTACH}=9222"))
    };
    let given = std::env::var(ATTACH).unwrap_or_default().trim().to_owned();
    let address = match given.parse::<u16>() {
        _ if given.is_empty() => return Err(unavailable(format!("{ATTACH} is not set"))),
        Ok(port) => format!("http://127.0.0.1:{port}"),
        _ if is_url(&given) => given,
        _ => format!("http://{given}"),
    };
    let address = Url::parse(&address).map_err(|cause| unavailable(format!("{ATTACH} is not an address: {cause}")))?;
    let turn = lock_browser(address.authority(), wanted.deadline)?;
    let url = loop {
        match socket_url(&address, wanted.deadline) {
            Ok(url) => break url,
            // The app may have been started just now.
            Err(cause)
                if cause.kind() == io::ErrorKind::ConnectionRefused && wanted.deadline.left() > POLL_INTERVAL =>
            {
                std::thread::sleep(POLL_INTERVAL)
            }
            Err(cause) => return Err(unavailable(format!("no debugging port answers at {ATTACH}: {cause}"))),
        }
    };
    take_over(&url, (None, Scratch::new()?, Some(turn)), screen, wanted)
}

/// Starts an app with a debugging port, for this session alone.
pub(crate) fn open_shell(words: &[String], screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let (program, arguments) = own_program("electron", words, &wanted.launch.root)?;
    let profile = Scratch::for_sockets()?;
    let mut command = Command::new(&program);
    command.args(arguments).arg("--remote-debugging-port=0");
    command.arg(format!("--user-data-dir={}", profile.path().display())).args(is_root().then_some("--no-sandbox"));
    // An editor's terminal may have set this, and it turns Electron into plain Node.
    command.env_remove("ELECTRON_RUN_AS_NODE").env(TEMP_VARIABLE, profile.path());
    if wanted.launch.root.is_dir() {
        command.current_dir(&wanted.launch.root);
    }
    let mut process = Process::spawn_collecting(command)?;
    let url = announced_url(&mut process, "DevTools listening on ", wanted.deadline).map_err(|cause| {
        let mut error = did_not_start(&program, &mut process, &cause);
        error.code = Code::AppUnavailable;
        error
    })?;
    take_over(&url, (Some(process), profile, None), screen, wanted)
}

/// The WebSocket address of the debugging port at `address`.
fn socket_url(address: &Url, deadline: Deadline) -> io::Result<String> {
    if address.scheme() != "http" {
        return Ok(address.to_string());
    }
    let mut answer = Err(io::Error::other("the host has no address"));
    // The browser answers only to a host that is an IP address.
    for socket in address.socket_addrs(|| None)? {
        answer = answer.or_else(|_| http::get(&format!("http://{socket}/json/version"), deadline));
    }
    let version: Value = serde_json::from_slice(&answer?.1).unwrap_or_default();
    let url = version["webSocketDebuggerUrl"].as_str();
    url.map(str::to_owned).ok_or_else(|| io::Error::other("what answers there is not Chromium"))
}

fn take_over(url: &str, owned: Owned, screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let deadline = wanted.deadline;
    let connection = Connection::open(url, deadline)?;
    let product = product(&connection, deadline)?;
    // An app opens its port long before its first window.
    let window = loop {
        let mut targets = connection.call("Target.getTargets", json!({}), deadline)?;
        let is_window = |info: &&mut Value| {
            info["type"] == "page" && !info["url"].as_str().is_some_and(|url| url.starts_with("devtools:"))
        };
        if let Some(window) = targets["targetInfos"].as_array_mut().into_iter().flatten().find(is_window) {
            break window.take();
        }
        if deadline.left() <= POLL_INTERVAL {
            return Err(Error::new(Code::AppUnavailable, "the app opened no window").hint("run it by hand to see why"));
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    let [id, tab] = ["browserContextId", "targetId"].map(|key| window[key].as_str().unwrap_or_default().to_owned());
    let is_older = super::older::is_older(&connection, deadline)?;
    let context = Context { is_older, ..Context::new(wanted.scripts, Conditions::new(screen, wanted)) };
    let browser = Arc::new(Browser { connection, product: product.clone(), borrowed: true, owned });
    let mut session = Session::new(browser, id, context, None);
    session.browser.connection.call("Target.setAutoAttach", auto_attach(), deadline)?;
    if is_older {
        session.start_scripts(deadline)?;
    }
    session.await_tab(&tab, deadline)?;
    session.prepare(deadline)?;
    Ok(Opened::new(session, product, SHELL_OBSERVES))
}
