//! WebDriverAgent: starting it, and the commands that are its own.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::text::{printable, quote};
use uiproof_core::{Chord, Code, Deadline, Error, Key, Platform, Rect, Result, Role};
use uiproof_support::webdriver::{Client, Reply, Session};
use uiproof_support::{Process, free_port};

use super::tree;
use super::xcrun::{Destination, Xcrun};
use crate::appium::Dialect;
use crate::driver::TextEntry;
use crate::screen::{Screen, malformed};
use crate::webdriver;

/// Appium's XCUITest driver passes the tree and input to WebDriverAgent.
pub(crate) const DIALECT: Dialect = Dialect {
    platform: Platform::Ios,
    settings,
    read: |session, _, deadline| read_through_appium(session, deadline),
    answer: |session, accept, text, deadline| {
        check_answer(&read_through_appium(session, deadline)?)?;
        webdriver::answer(session, accept, text, deadline)
    },
    check_text: |entry| webdriver::check_text(entry.text),
    check_key: |chord| key_text(chord).map(drop),
    // Appium's own command for keys needs a hardware keyboard on iPadOS 17.
    press: |session, chord, deadline| {
        webdriver::enter(session, TextEntry { text: &key_text(chord)?, field: None, replace: false }, deadline)
    },
};

/// Builds and runs the WebDriverAgent in `project` on a device, and waits until it answers.
pub(crate) fn start(
    xcrun: &Xcrun,
    project: &Path,
    destination: &Destination,
    deadline: Deadline,
) -> Result<(Client, Process)> {
    let mut command = xcrun.command(&["xcodebuild", "build-for-testing", "test-without-building", "-project"]);
    command.arg(project).args([
        "-scheme",
        "WebDriverAgentRunner",
        "-destination",
        &format!("id={}", destination.info.id),
    ]);
    // The project treats warnings as errors, and each Xcode brings new warnings.
    command.args(["GCC_TREAT_WARNINGS_AS_ERRORS=0", "COMPILER_INDEX_STORE_ENABLE=NO"]);
    // A simulator shares this machine's ports, and must not open them to the network. The video stream cannot be kept to
    // loopback, so it gets a port that is taken, and WebDriverAgent goes on without it. It has tried before it answers.
    let everywhere = [SocketAddr::from((Ipv6Addr::UNSPECIFIED, 0)), SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0))];
    let no_port = |cause| Error::new(Code::DeviceUnavailable, format!("no port is free: {cause}"));
    let taken = destination.simulator.then(|| TcpListener::bind(&everywhere[..])).transpose().map_err(no_port)?;
    if let Some(taken) = &taken {
        command.env("USE_IP", "127.0.0.1").env("USE_PORT", free_port()?.to_string());
        command.env("MJPEG_SERVER_PORT", taken.local_addr().map_err(no_port)?.port().to_string());
    }
    let mut process = Process::spawn_collecting(command)?;
    let (mut cursor, mut client) = (0, None);
    while process.try_wait().is_none() && !deadline.passed() {
        for line in process.lines().since(&mut cursor) {
            if let Some((url, _)) =
                line.split_once("ServerURLHere->").and_then(|(_, rest)| rest.split_once("<-ServerURLHere"))
            {
                client = Some(Client::new(url)?);
            }
        }
        if let Some(client) = client.take_if(|client| client.get("/status", deadline).is_ok()) {
            return Ok((client, process));
        }
        std::thread::sleep(deadline.left().min(Duration::from_millis(50)));
    }
    Err(Error::new(
        Code::DeviceUnavailable,
        format!("WebDriverAgent did not start: {}", printable(&process.last_words(5))),
    )
    .hint("build it once in Xcode, signed for a real device; the first build takes minutes"))
}

/// The engine settles by itself, and must see the system's alerts.
fn settings() -> Value {
    json!({
        "respectSystemAlerts": true, "snapshotMaxDepth": tree::MAX_SOURCE_DEPTH,
        "waitForIdleTimeout": 0, "animationCoolOffTimeout": 0,
    })
}

/// A session, on an app that is already running if one is named. Only then are system alerts looked for.
pub(crate) fn session(client: &Client, bundle: Option<&str>, deadline: Deadline) -> Result<Session> {
    // By default a session's end ends its app, which at a second launch is the one that has just been started.
    let capabilities = bundle.map(|bundle| {
        json!({
            "bundleId": bundle, "forceAppLaunch": false, "shouldTerminateApp": false, "shouldWaitForQuiescence": false,
        })
    });
    let session = client.session(capabilities.unwrap_or(json!({})), deadline)?;
    session.post("/appium/settings", &json!({"settings": settings()}), deadline)?;
    Ok(session)
}

pub(crate) fn read(session: &Session, deadline: Deadline) -> Result<Screen> {
    screen(session, session.get("/source?format=json", deadline), deadline).map_err(as_crash)
}

fn read_through_appium(session: &Session, deadline: Deadline) -> Result<Screen> {
    screen(session, session.execute("mobile: source", json!([{"format": "json"}]), deadline), deadline)
        .map_err(as_crash)
}

/// Any command that looks at the app may be the one that finds it dead.
pub(crate) fn as_crash(error: Error) -> Error {
    if error.message.contains("is not running, possibly crashed") {
        return Error::new(Code::AppCrashed, "the app is no longer running").hint("see the app's log");
    }
    error
}

/// WebDriverAgent answers with the first or the last button. That is the right one for a pair in a row, and on a
/// sheet. In a column, as on the alert that asks for the location, accepting would press `Don't Allow`.
pub(crate) fn check_answer(screen: &Screen) -> Result<()> {
    let tree = screen.snapshot();
    let Some(dialog) = tree.nodes().iter().rposition(|node| node.modal && node.is_on_screen()) else { return Ok(()) };
    let buttons: Vec<usize> = tree.descendants(dialog).filter(|at| tree[*at].role == Role::Button).collect();
    let top = |at: usize| tree[at].bounds.map(|bounds| bounds.y);
    match buttons[..] {
        [] | [_] => Ok(()),
        [first, last] if top(first) == top(last) || tree[dialog].role == Role::Dialog => Ok(()),
        _ => {
            let names: Vec<String> = buttons.iter().map(|at| quote(&tree.label(*at))).collect();
            Err(Error::unsupported("telling which of this dialog's buttons accepts it")
                .hint(format!("click one by name: {}", names.join(", "))))
        }
    }
}

fn screen(session: &Session, source: Reply, deadline: Deadline) -> Result<Screen> {
    let mut screen = match source {
        Ok(source) => tree::read_source(&source)?,
        Err(fault) if fault.is("unknown error") || fault.is("stale element reference") => return Err(malformed(fault)),
        Err(fault) => return Err(fault.into()),
    };
    // The source's `isFocused` is the focus of a remote control. The keyboard's has to be asked for.
    let has_fields = screen.elements.iter().any(|element| element.node.editable);
    if has_fields && let Some(active) = webdriver::focused(session, deadline)? {
        let rect = session
            .get(&format!("{active}/rect"), deadline)
            .map_err(|fault| if fault.is("stale element reference") { malformed(fault) } else { fault.into() })?;
        let side = |name: &str| rect[name].as_f64().unwrap_or_default();
        let place = Rect::new(side("x"), side("y"), side("width"), side("height"));
        let nodes = screen.elements.iter_mut().map(|element| &mut element.node);
        // Of fields in one place, as on stacked screens, the visible one has it.
        if let Some(field) =
            nodes.filter(|node| node.editable && node.bounds == Some(place)).max_by_key(|node| node.unseen.is_none())
        {
            field.focused = true;
        }
    }
    Ok(screen)
}

/// The text that stands for a key. A phone has no keys to hold, and none that move the caret.
pub(crate) fn key_text(chord: &Chord) -> Result<String> {
    match chord.key {
        _ if !chord.modifiers.is_empty() => None,
        Key::Char(c) => Some(c),
        Key::Named("Enter") => Some('\n'),
        Key::Named("Tab") => Some('\t'),
        Key::Named("Backspace") => Some('\u{8}'),
        Key::Named(_) => None,
    }
    .map(String::from)
    .ok_or_else(|| Error::unsupported(format!("the key {chord}")).hint("iOS has Enter, Tab, Backspace and characters"))
}
