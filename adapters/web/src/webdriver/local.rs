//! Starting a WebDriver server on this machine, for one session: WebKit's, for its own browser or a Tauri app, or Safari's.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Result, Theme};
use uiproof_support::webdriver::{self, Client};
use uiproof_support::{Process, Scratch, free_port};

use super::injecting_proxy;
use super::session::{Session, capabilities, product};
use super::traffic::Traffic;
use crate::opening::{CLASSIC_OBSERVES, Opened, WEBKIT_OBSERVES, Wanted};
use crate::program::{Package, did_not_start, find, own_program, webkit_driver};

/// Opens WebKit's own small browser.
pub(crate) fn open_webkit(wanted: &Wanted<'_>) -> Result<Opened> {
    let traffic = Traffic::default();
    let proxy = injecting_proxy::start(wanted.scripts, &traffic)?;
    let settings = json!({ "proxyType": "manual", "httpProxy": proxy.address.to_string() });
    let (session, owned) = start_webkit(wanted, json!({ "proxy": settings }))?;
    finish(session, Some(traffic), (owned, proxy), wanted)
}

/// Starts a Tauri app, and drives its web view.
pub(crate) fn open_tauri(words: &[String], wanted: &Wanted<'_>) -> Result<Opened> {
    if !cfg!(target_os = "linux") {
        return Err(Error::unsupported("`tauri` on this system").hint("on Windows, attach to the app's WebView2"));
    }
    let (program, arguments) = own_program("tauri", words, &wanted.launch.root)?;
    let options = json!({ "webkitgtk:browserOptions": { "binary": program, "args": arguments } });
    let (session, owned) = start_webkit(wanted, options)?;
    finish(session, None, owned, wanted)
}

/// Opens Safari, which allows one session at a time.
pub(crate) fn open_safari(wanted: &Wanted<'_>) -> Result<Opened> {
    let program = find("safaridriver", "UIPROOF_SAFARI_DRIVER", &["safaridriver"], Package::default())
        .map_err(|error| error.hint("Safari runs only on macOS; there, run `safaridriver --enable` once"))?;
    let turn = crate::program::lock_browser("safari", wanted.deadline)?;
    let (session, server) =
        serve(&program, Command::new(&program), json!({ "browserName": "safari" }), wanted.deadline)?;
    finish(session, None, (server, turn), wanted)
}

fn finish(
    session: webdriver::Session,
    traffic: Option<Traffic>,
    owned: impl Send + 'static,
    wanted: &Wanted<'_>,
) -> Result<Opened> {
    let product = product(&session);
    let observes = if traffic.is_some() { WEBKIT_OBSERVES } else { CLASSIC_OBSERVES };
    let mut session = Session::open(session.into(), owned, None, wanted)?;
    session.traffic = traffic.unwrap_or_default();
    Ok(Opened::new(session, product, observes))
}

fn start_webkit(wanted: &Wanted<'_>, own: Value) -> Result<(webdriver::Session, impl Send + use<>)> {
    let (program, home, launch) = (webkit_driver()?, Scratch::new()?, wanted.launch);
    let mut command = Command::new(&program);
    let display =
        (!launch.headed).then(|| super::display::start(home.path(), wanted.size, &mut command, wanted.deadline));
    let display = display.transpose()?;
    for folder in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "TMPDIR"] {
        command.env(folder, home.path());
    }
    command.env("GTK_THEME", if launch.theme == Some(Theme::Dark) { "Adwaita:dark" } else { "Adwaita" });
    command.envs(launch.time_zone.iter().map(|zone| ("TZ", zone)));
    command.envs(launch.locale.iter().map(|locale| ("LC_ALL", format!("{}.UTF-8", locale.replace('-', "_")))));
    // Tauri 1 and 2 let their web views be driven when these are set.
    command.envs([("TAURI_AUTOMATION", "true"), ("TAURI_WEBVIEW_AUTOMATION", "true"), ("GSETTINGS_BACKEND", "memory")]);
    if launch.root.is_dir() {
        command.current_dir(&launch.root);
    }
    let (session, server) = serve(&program, command, own, wanted.deadline)?;
    Ok((session, (server, display, home)))
}

/// Starts a server on a free port, and a session on that.
fn serve(
    program: &Path,
    mut command: Command,
    own: Value,
    deadline: Deadline,
) -> Result<(webdriver::Session, Process)> {
    let port = free_port()?;
    command.args(["-p", &port.to_string()]);
    let mut server = Process::spawn_collecting(command)?;
    let client = Client::new(&format!("http://127.0.0.1:{port}"))?;
    while client.get("/status", deadline).is_err() {
        if server.wait(deadline.capped(Duration::from_millis(20))).is_some() || deadline.passed() {
            let silent = Error::new(Code::DeviceUnavailable, "it did not answer");
            return Err(did_not_start(program, &mut server, &silent));
        }
    }
    match client.session(capabilities(own), deadline) {
        Ok(session) => Ok((session, server)),
        Err(fault) => Err(did_not_start(program, &mut server, &fault.into())),
    }
}
