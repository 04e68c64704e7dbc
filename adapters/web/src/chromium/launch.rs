//! Finding and starting the browser. One browser serves all the sessions of this process.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use uiproof_core::{Code, Deadline, Error, Result, locked};
use uiproof_support::{Lock, Process, Scratch, TEMP_VARIABLE};

use super::context::auto_attach;
use super::events::Contexts;
use crate::connection::Connection;
use crate::program::{Package, announced_url, did_not_start, find_all, need_display, on_windows};

/// A browser that takes longer to report its version is frozen, and is replaced.
const FROZEN_AFTER: Duration = Duration::from_secs(20);
/// The browser closes when our pipe does. On macOS it gets this long for that, as it has files outside its profile to remove.
const CLOSING_TIME: Duration = Duration::from_secs(if cfg!(target_os = "macos") { 2 } else { 0 });
const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];
const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
/// Where Windows keeps them, under one of its folders for programs.
const WINDOWS_BROWSERS: &[&str] = &[r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];
const PACKAGE: Package = Package { apt: "chromium-headless-shell", brew: "google-chrome", winget: "Google.Chrome" };

const NO_SANDBOX: &str = "this system does not let that browser create its sandbox (Ubuntu's AppArmor rules do this): \
    install Google Chrome, which they allow, or name another browser in UIPROOF_BROWSER";

const FLAGS: &[&str] = &[
    // The browser makes no network requests of its own.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-breakpad",
    "--disable-default-apps",
    "--disable-extensions",
    "--no-first-run",
    "--no-default-browser-check",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // On Windows it would otherwise start itself anew and exit: for an administrator, or Edge in a compatibility mode.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    // Every tab runs as if it were in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    // The last holds a page's tasks back from each input until the next frame, which settling would have to wait for.
    // With the first, Chrome on macOS makes a copy of itself at each start, which stays if it is killed.
    "--disable-features=MacAppCodeSignClone,Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,\
     PaintHolding,Prerender2,HttpsUpgrades,DeferRendererTasksAfterInput",
    // A headless browser reports no mouse, so `(hover: hover)` would be false. Touch emulation overrides this.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    // Pictures are the same from run to run.
    "--force-color-profile=srgb",
    "--disable-lcd-text",
    "--font-render-hinting=none",
    "--disable-skia-runtime-opts",
    "--disable-partial-raster",
    "--hide-scrollbars",
    "--mute-audio",
    "--disable-dev-shm-usage",
];

/// The browsers to try, best first: the one in `UIPROOF_BROWSER`, or else all that are installed. Never empty.
pub(crate) fn find_programs(headed: bool) -> Result<Vec<PathBuf>> {
    let names = HEADLESS_SHELLS.iter().filter(|_| !headed).chain(BROWSERS).map(PathBuf::from);
    let names: Vec<_> = names.chain(on_windows(WINDOWS_BROWSERS, |name| std::env::var_os(name))).collect();
    find_all("Chrome, Edge or Chromium", "UIPROOF_BROWSER", &names, PACKAGE)
}

/// In the order of dropping: the browser's process if we started it, its folder, and our lock on an attached browser.
pub(super) type Owned = (Option<Process>, Scratch, Option<Lock>);

/// A running browser.
pub(super) struct Browser {
    pub connection: Arc<Connection<Contexts>>,
    /// Its name and version.
    pub product: String,
    /// Whether its sessions use the context that it came with.
    pub borrowed: bool,
    pub(super) owned: Owned,
}

impl Browser {
    /// The process's browser, started if there is none or if it has died or frozen.
    pub fn shared(headed: bool, deadline: Deadline) -> Result<Arc<Browser>> {
        static RUNNING: Mutex<[Option<Arc<Browser>>; 2]> = Mutex::new([None, None]);
        let slot = &mut locked(&RUNNING)[usize::from(headed)];
        let answers = |browser: &Arc<Browser>| product(&browser.connection, deadline.capped(FROZEN_AFTER)).is_ok();
        match slot.take().filter(answers) {
            Some(browser) => Ok(slot.insert(browser).clone()),
            None => Ok(slot.insert(Arc::new(Self::start(headed, deadline)?)).clone()),
        }
    }

    /// A folder that goes when the browser does.
    pub fn folder(&self) -> &Path {
        self.owned.1.path()
    }

    /// Starts the first installed browser that works. If none does, the error gives the cause for each.
    fn start(headed: bool, deadline: Deadline) -> Result<Browser> {
        need_display(headed)?;
        let programs = find_programs(headed)?;
        let mut causes = Vec::new();
        for program in &programs {
            // One that hangs must leave time for the next.
            let share = if Some(program) == programs.last() { deadline } else { deadline.capped(deadline.left() / 2) };
            match Self::start_program(program, headed, share) {
                Ok(browser) => return Ok(browser),
                Err(error) => causes.push(error),
            }
        }
        let message = causes.iter().map(|cause| cause.message.as_str()).collect::<Vec<_>>().join("\n");
        let hint = if message.contains("No usable sandbox") { NO_SANDBOX } else { causes[0].hint.as_str() };
        Err(Error::new(Code::DeviceUnavailable, message).hint(hint))
    }

    fn start_program(program: &Path, headed: bool, deadline: Deadline) -> Result<Browser> {
        let profile = Scratch::for_sockets()?;
        let mut command = if cfg!(unix) {
            // The browser takes its commands on descriptors 3 and 4, which only a shell can set without unsafe code.
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null 1>&2"#])
                .arg(program)
                .arg("--remote-debugging-pipe");
            shell
        } else {
            let mut direct = Command::new(program);
            direct.arg("--remote-debugging-port=0");
            direct
        };
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        command.args((!headed).then_some(["--headless", "--disable-gpu"]).into_iter().flatten());
        command.args(is_root().then_some("--no-sandbox"));
        command.env(TEMP_VARIABLE, profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = Process::spawn_with_grace(command, CLOSING_TIME)?;
        let pipes = process.child().stdin.take().zip(process.child().stdout.take());
        process.collect();
        let connection = match pipes.filter(|_| cfg!(unix)) {
            Some((mut commands, replies)) => {
                let mut replies = BufReader::with_capacity(1 << 16, replies);
                let receive = move || {
                    let mut message = Vec::new();
                    replies.read_until(0, &mut message)?;
                    message
                        .pop_if(|end| *end == 0)
                        .map(|_| message)
                        .ok_or_else(|| std::io::ErrorKind::UnexpectedEof.into())
                };
                Ok(Connection::new(move |text| commands.write_all(&[text.as_bytes(), b"\0"].concat()), receive))
            }
            None => announced_url(&mut process, "DevTools listening on ", deadline)
                .and_then(|url| Connection::open(&url, deadline)),
        };
        let started = connection.and_then(|connection| Ok((initialize(&connection, deadline)?, connection)));
        let (product, connection) = started.map_err(|error| {
            did_not_start(program, &mut process, &error)
                .hint("run it by hand to see why, or name another browser in UIPROOF_BROWSER")
        })?;
        Ok(Browser { connection, product, borrowed: false, owned: (Some(process), profile, None) })
    }
}

/// Asks to be told of every page before it runs, and gives the browser's name.
fn initialize(connection: &Connection<Contexts>, deadline: Deadline) -> Result<String> {
    let product = product(connection, deadline)?;
    connection.call("Target.setAutoAttach", auto_attach(), deadline).map(|_| product)
}

pub(super) fn product(connection: &Connection<Contexts>, deadline: Deadline) -> Result<String> {
    let version = connection.call("Browser.getVersion", json!({}), deadline)?;
    Ok(version["product"].as_str().unwrap_or("Chromium").replace('/', " "))
}

/// Chromium refuses to run as root with its sandbox on.
#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn is_root() -> bool {
    // SAFETY: `geteuid` takes no arguments, touches no memory and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

#[cfg(not(unix))]
pub(super) fn is_root() -> bool {
    false
}
