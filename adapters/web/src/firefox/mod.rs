//! Finding and starting Firefox, which speaks BiDi with no driver program.
//!
//! Only one of its windows has the focus, so a session has a process to itself. The next session takes it over.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::json;
use uiproof_core::{Code, Deadline, Error, Result, Theme, locked};
use uiproof_support::{Process, Scratch, TEMP_VARIABLE};

use crate::bidi::{Connection, Files, Session};
use crate::opening::{BIDI_OBSERVES, Opened, Wanted};
use crate::program::{Package, announced_url, did_not_start, find, need_display, on_windows};

const PROGRAMS: &[&str] = &["firefox", "firefox-esr", "/Applications/Firefox.app/Contents/MacOS/firefox"];

/// The browser to start: `UIPROOF_FIREFOX`, or the first that is installed.
pub(crate) fn find_program() -> Result<PathBuf> {
    let installed = on_windows(&[r"Mozilla Firefox\firefox.exe"], |name| std::env::var_os(name));
    let names: Vec<_> = PROGRAMS.iter().map(PathBuf::from).chain(installed).collect();
    find(
        "Firefox",
        "UIPROOF_FIREFOX",
        &names,
        Package { apt: "firefox-esr", brew: "firefox", winget: "Mozilla.Firefox" },
    )
}

struct Browser {
    connection: Arc<Connection>,
    product: String,
    /// What only a start can set: whether it is shown, its theme, and whether it asks for reduced motion.
    kind: (bool, Theme, bool),
    /// The process, and after it its profile, which must outlive it.
    owned: (Process, Scratch),
}

static IDLE: Mutex<Vec<Browser>> = Mutex::new(Vec::new());

/// Opens a session in a browser that is idle, or else in a new one.
pub(crate) fn open(wanted: &Wanted<'_>) -> Result<Opened> {
    let Wanted { launch, deadline, .. } = *wanted;
    let kind = (launch.headed, launch.theme.unwrap_or_default(), launch.reduced_motion);
    let idle = {
        let mut idle = locked(&IDLE);
        idle.retain_mut(|browser| browser.owned.0.try_wait().is_none());
        idle.iter().position(|browser| browser.kind == kind).map(|at| idle.swap_remove(at))
    };
    let browser = idle.map_or_else(|| start(kind, deadline), Ok)?;
    let (connection, product) = (browser.connection.clone(), browser.product.clone());
    let downloads = browser.owned.1.path().join("downloads");
    // The folder is there only if an earlier session downloaded something.
    drop(std::fs::remove_dir_all(&downloads));
    std::fs::create_dir(&downloads).map_err(unwritable)?;
    let release = move |clean: bool| locked(&IDLE).extend(clean.then_some(browser));
    Ok(Opened::new(Session::open(connection, release, wanted, Files::Local(downloads))?, product, BIDI_OBSERVES))
}

/// Firefox writes to the home folder even when it is given a profile. If it cannot, it waits on a dialog that nobody sees,
/// and as root it refuses the folder of another user.
#[cfg(target_os = "linux")]
fn has_usable_home() -> bool {
    let owner = |path: &std::path::Path| path.metadata().map(|data| std::os::unix::fs::MetadataExt::uid(&data)).ok();
    let home = std::env::var_os("HOME").map(PathBuf::from).filter(|home| home.is_absolute());
    home.is_some_and(|home| Scratch::inside(&home).is_ok_and(|ours| owner(ours.path()) == owner(&home)))
}

fn unwritable(cause: std::io::Error) -> Error {
    Error::new(Code::DeviceUnavailable, format!("cannot write Firefox's profile: {cause}"))
        .hint(format!("free some space, or set {TEMP_VARIABLE} to another folder"))
}

fn start(kind @ (headed, theme, reduced_motion): (bool, Theme, bool), deadline: Deadline) -> Result<Browser> {
    need_display(headed)?;
    let (program, profile) = (find_program()?, Scratch::new()?);
    let own = [
        ("layout.css.prefers-color-scheme.content-override", json!(u8::from(theme != Theme::Dark))),
        ("ui.prefersReducedMotion", json!(u8::from(reduced_motion))),
        ("browser.download.folderList", json!(2)),
        ("browser.download.dir", json!(profile.path().join("downloads"))),
    ];
    let own = own.map(|(name, value)| format!("user_pref(\"{name}\", {value});\n")).concat();
    std::fs::write(profile.path().join("user.js"), [include_str!("prefs.txt"), &own].concat()).map_err(unwritable)?;
    let mut command = Command::new(&program);
    command.args(["--no-remote", "--remote-debugging-port=0", "--profile"]).arg(profile.path());
    if cfg!(windows) {
        // Otherwise the program only starts the browser and exits, and for an administrator starts it outside our reach.
        command.args(["--wait-for-browser", "--no-deelevate"]);
    }
    command.args((!headed).then_some("--headless")).arg("about:blank");
    // Without the last, a release build ignores the address that it is given for remote settings.
    command.envs(["MOZ_CRASHREPORTER_DISABLE", "MOZ_REMOTE_SETTINGS_DEVTOOLS"].map(|name| (name, "1")));
    command.env(TEMP_VARIABLE, profile.path());
    #[cfg(target_os = "linux")]
    if !has_usable_home() {
        command.env("HOME", profile.path());
    }
    let mut process = Process::spawn_collecting(command)?;
    let started = announced_url(&mut process, "WebDriver BiDi listening on ", deadline).and_then(|url| {
        let connection = Connection::open(&format!("{url}/session"), deadline)?;
        let wanted =
            json!({ "alwaysMatch": { "unhandledPromptBehavior": { "default": "ignore", "file": "dismiss" } } });
        let granted = connection.call("session.new", json!({ "capabilities": wanted }), deadline)?;
        Ok((connection, format!("Firefox {}", granted["capabilities"]["browserVersion"].as_str().unwrap_or_default())))
    });
    let (connection, product) = started.map_err(|error| did_not_start(&program, &mut process, &error))?;
    Ok(Browser { connection, product, kind, owned: (process, profile) })
}
