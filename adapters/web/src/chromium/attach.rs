//! Driving a Chromium that is not ours: one with a debugging port, or an Electron app that we start with one.
//!
//! Such a browser has no fresh context to give, so the session takes over the windows that it has.

use std::io::Read;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::{Process, Scratch};

use super::context::{Context, auto_attach};
use super::launch::{Browser, connect, is_root, product};
use super::session::Session;
use crate::device::{Opened, SHELL_OBSERVES, Screen, Wanted};
use crate::program::{announced, did_not_start, own_program, take_turn};
use crate::websocket;

/// The variable with the debugging port to attach to: `9222`, `host:9222` or a `ws://` address.
pub(crate) const ATTACH: &str = "UIPROOF_ATTACH";
const PAUSE: Duration = Duration::from_millis(50);

/// Attaches to a running browser, and leaves it running afterwards.
pub(crate) fn attach(screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let unavailable = |message: String| {
        Error::new(Code::DeviceUnavailable, message)
            .hint(format!("start the browser or app with --remote-debugging-port=9222, and set {ATTACH}=9222"))
    };
    let given = std::env::var(ATTACH).unwrap_or_default().trim().to_owned();
    let address = given.trim_start_matches("http://").trim_end_matches('/');
    let address = address.parse::<u16>().map_or(address.to_owned(), |port| format!("127.0.0.1:{port}"));
    if address.is_empty() {
        return Err(unavailable(format!("{ATTACH} is not set")));
    }
    let turn = take_turn(&address, wanted.deadline)?;
    let url = loop {
        match if address.starts_with("ws://") { Ok(address.clone()) } else { ask_for_socket(&address, wanted.deadline) }
        {
            Ok(url) => break url,
            // The app may have been started just now.
            Err(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused && wanted.deadline.left() > PAUSE => {
                std::thread::sleep(PAUSE)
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
    command.env_remove("ELECTRON_RUN_AS_NODE").env("TMPDIR", profile.path());
    if wanted.launch.root.is_dir() {
        command.current_dir(&wanted.launch.root);
    }
    let mut process = Process::spawn_collecting(command)?;
    let url = announced(&mut process, "DevTools listening on ", wanted.deadline).map_err(|cause| {
        let mut error = did_not_start(&program, &mut process, &cause);
        error.code = Code::AppUnavailable;
        error
    })?;
    take_over(&url, (Some(process), profile, None), screen, wanted)
}

fn ask_for_socket(address: &str, deadline: Deadline) -> std::io::Result<String> {
    let stream = websocket::dial(address, deadline)?;
    // The browser answers only to a host that is an IP address.
    let host = stream.peer_addr()?.to_string();
    let answer = websocket::get(stream, &host, "json/version", "", "200")?.take(64 << 10);
    let version = serde_json::Deserializer::from_reader(answer).into_iter::<Value>().next().and_then(|read| read.ok());
    let url = version.as_ref().and_then(|version| version["webSocketDebuggerUrl"].as_str());
    url.map(str::to_owned).ok_or_else(|| std::io::Error::other("what answers there is not Chromium"))
}

fn take_over(url: &str, owned: super::launch::Owned, screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let deadline = wanted.deadline;
    let connection = connect(url, deadline)?;
    let product = product(&connection, deadline)?;
    // An app opens its port long before its first window.
    let window = loop {
        let mut targets = connection.call("", "Target.getTargets", json!({}), deadline)?;
        let is_window = |info: &&mut Value| {
            info["type"] == "page" && !info["url"].as_str().is_some_and(|url| url.starts_with("devtools:"))
        };
        if let Some(window) = targets["targetInfos"].as_array_mut().into_iter().flatten().find(is_window) {
            break window.take();
        }
        if deadline.left() <= PAUSE {
            return Err(Error::new(Code::AppUnavailable, "the app opened no window").hint("run it by hand to see why"));
        }
        std::thread::sleep(PAUSE);
    };
    let [id, tab] = ["browserContextId", "targetId"].map(|key| window[key].as_str().unwrap_or_default().to_owned());
    connection.lock().contexts.insert(id.clone(), Context::new(wanted.scripts, screen, wanted.launch));
    connection.call("", "Target.setAutoAttach", auto_attach(), deadline)?;
    let browser = Arc::new(Browser { connection, product: product.clone(), borrowed: true, owned });
    let mut session = Session::new(browser, id, None);
    session.await_tab(&tab, deadline)?;
    session.prepare(deadline)?;
    Ok(Opened::new(session, product, SHELL_OBSERVES))
}
