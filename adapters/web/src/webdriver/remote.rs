//! A browser on a grid or in a cloud. Its address and credentials come only from the environment.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::address::Url;
use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::webdriver::{self, Client, Fault};

use super::grid_files::GridFiles;
use super::session::{Session, capabilities, product};
use crate::bidi;
use crate::opening::{BIDI_OBSERVES, CLASSIC_OBSERVES, Opened, REMOTE_URL, Wanted};

const CAPABILITIES: &str = "UIPROOF_WEBDRIVER_CAPABILITIES";
/// The capability that asks for BiDi, and in the answer gives its address.
const SOCKET: &str = "webSocketUrl";
/// What servers say when they have no browser free. Any other refusal will be the same next time.
const BUSY: &[&str] =
    &["queue", "timed out", "maximum number", "concurren", "parallel", "capacity", "http 429", "http 503"];

pub(crate) fn open_remote(wanted: &Wanted<'_>) -> Result<Opened> {
    let url = std::env::var(REMOTE_URL).ok().filter(|url| !url.trim().is_empty()).ok_or_else(|| {
        Error::new(Code::DeviceUnavailable, format!("{REMOTE_URL} is not set"))
            .hint("set it to the address of a WebDriver server, such as http://127.0.0.1:4444")
    })?;
    let mut asked = read_capabilities(&std::env::var(CAPABILITIES).unwrap_or_default())?;
    if wanted.app.accept_invalid_certs {
        asked["acceptInsecureCerts"] = true.into();
    }
    let session = Arc::new(queue(Client::new(&url)?, capabilities(asked), wanted.deadline)?);
    let files = GridFiles::new(session.clone());
    let product = product(&session);
    // A server may name a socket that cannot be reached from here, or a `wss://` one in a build without TLS.
    let named = session.capabilities()[SOCKET].as_str();
    let sockets = named.and_then(|named| through_hub(named, session.client().url())).into_iter();
    let reach = |url: String| bidi::Connection::open(&url, wanted.deadline.capped(Duration::from_secs(10))).ok();
    let connection = sockets.chain(named.map(str::to_owned)).find_map(reach);
    // Some browsers offer BiDi but lack the commands that we need.
    let is_usable = |it: &bidi::Connection| it.call("browser.getUserContexts", json!({}), wanted.deadline).is_ok();
    match connection.filter(|connection| is_usable(connection)) {
        Some(connection) => {
            let files = bidi::Files::Remote(Box::new(files));
            Ok(Opened::new(bidi::Session::open(connection, |_| drop(session), wanted, files)?, product, BIDI_OBSERVES))
        }
        None => Ok(Opened::new(Session::open(session, (), Some(files), wanted)?, product, CLASSIC_OBSERVES)),
    }
}

/// The socket of a Selenium Grid session, at the hub's address as we know it. A node only guesses that address unless it
/// is told, and behind a container's port or a proxy the guess is wrong.
fn through_hub(named: &str, hub: &str) -> Option<String> {
    let (named, hub) = (Url::parse(named).ok()?, Url::parse(hub).ok()?);
    let scheme = if hub.scheme() == "https" { "wss" } else { "ws" };
    named.path().ends_with("/se/bidi").then(|| format!("{scheme}://{}{}", hub.authority(), named.path()))
}

fn read_capabilities(text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}').trim();
    // The parser's own message might quote an access key.
    let read = serde_json::from_str(if text.is_empty() { "{}" } else { text }).ok().filter(Value::is_object);
    read.ok_or_else(|| {
        Error::new(Code::InvalidConfig, format!("{CAPABILITIES} is not a JSON object"))
            .hint(r#"write it as {"browserName": "firefox"}"#)
    })
}

/// Asks for a session until one is free.
fn queue(client: Client, mut asked: Value, deadline: Deadline) -> Result<webdriver::Session> {
    let busy = |cause: &dyn std::fmt::Display| {
        Error::new(Code::DeviceUnavailable, format!("no remote browser came free in time: {cause}"))
            .hint("run fewer contracts at once, or add browsers to the grid")
    };
    let mut asks_for_bidi = asked[SOCKET].is_null();
    if asks_for_bidi {
        asked[SOCKET] = true.into();
    }
    let mut pause = Duration::from_millis(250);
    loop {
        // The request outlives our wait, so that a session that is granted too late is still released.
        let (tell, told) = std::sync::mpsc::channel();
        let (client, wanted) = (client.clone(), asked.clone());
        let longer = Deadline::after(deadline.left() + Duration::from_secs(600));
        std::thread::spawn(move || {
            drop(tell.send(client.session(wanted, longer).map(webdriver::Session::ended_on_death)))
        });
        let fault = match told.recv_timeout(deadline.left()).map_err(|_| busy(&"the request was still in its queue"))? {
            Ok(session) => return Ok(session),
            Err(fault) => fault,
        };
        let words = fault.to_string().to_lowercase();
        if matches!(fault, Fault::Unreachable(_)) || !BUSY.iter().any(|word| words.contains(word)) {
            // A server with no BiDi, such as WebKit's, refuses a session that asks for it.
            if matches!(fault, Fault::Refused { .. }) && std::mem::take(&mut asks_for_bidi) {
                asked.as_object_mut().map(|asked| asked.remove(SOCKET));
                continue;
            }
            return Err(Error::new(Code::DeviceUnavailable, fault.to_string())
                .hint(format!("check {REMOTE_URL} and {CAPABILITIES}")));
        }
        if deadline.left() <= pause {
            return Err(busy(&fault));
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_secs(4));
    }
}
