//! One app on one device, over adb.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use uiproof_core::text::quote;
use uiproof_core::{
    Chord, Code, Deadline, Delivery, DeviceInfo, Error, Event, Launch, LaunchArguments, Obstacle, Operation,
    PhoneOperation, Result, Route,
};
use uiproof_support::Lock;
use uiproof_support::webdriver::Session;

use super::adb::Shell;
use super::config::App;
use super::display::{Display, keyboard_shown, toast_shown};
use super::input::{self, KeyPress};
use super::logcat::Logcat;
use super::media::Library;
use super::settings::{self, Settings};
use super::uiautomator2::{self, Server};
use super::video::Recording;
use super::{apps, tree};
use crate::driver::{Driver, KILL_AFTER_CLEARING, TextEntry, Touch, not_recording};
use crate::screen::Screen;
use crate::webdriver;

/// A device that is locked against other runs.
pub struct LeasedDevice {
    pub(super) shell: Shell,
    pub(super) info: DeviceInfo,
    /// Its Android API level.
    pub(super) api: u32,
    pub(super) _lock: Lock,
}

pub(crate) struct Android {
    shell: Shell,
    device: DeviceInfo,
    api: u32,
    app: App,
    root: PathBuf,
    /// This session's own folder on the device.
    folder: String,
    dumps: u64,
    logcat: Logcat,
    settings: Settings,
    library: Library,
    server: Option<Server>,
    recording: Option<Recording>,
    launched: bool,
    /// Until when the system may still kill the app, because its data was cleared.
    may_be_killed: Deadline,
    /// Whether the app's process should be alive.
    running: bool,
    /// Whether it has been launched, and has not yet been on the screen.
    starting: bool,
    _lease: Arc<LeasedDevice>,
}

impl Android {
    pub fn open(lease: Arc<LeasedDevice>, app: &App, launch: &Launch, deadline: Deadline) -> Result<Self> {
        let LeasedDevice { shell, info, api, .. } = &*lease;
        settings::check_region(shell, launch, deadline)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let name = format!("uiproof-{:x}-{now:x}", std::process::id());
        // From here on, dropping it undoes whatever has been done.
        let mut android = Android {
            shell: shell.clone(),
            device: info.clone(),
            api: *api,
            app: app.clone(),
            root: launch.root.clone(),
            folder: format!("/data/local/tmp/{name}"),
            dumps: 0,
            logcat: Logcat::start(shell, &app.package, deadline)?,
            settings: Settings::default(),
            library: Library::new(&name),
            server: None,
            recording: None,
            launched: false,
            may_be_killed: Deadline::after(Duration::ZERO),
            running: false,
            starting: false,
            _lease: Arc::clone(&lease),
        };
        shell.query(&["mkdir", "-p", &android.folder], deadline)?;
        if !app.animations {
            let stopped = android.settings.stop_animations(shell, deadline);
            stopped.map_err(|error| {
                if error.code == Code::Unsupported { error.hint("set `animations = true`") } else { error }
            })?;
        }
        if let Some(theme) = launch.theme {
            android.settings.set_theme(shell, theme, deadline)?;
        }
        android.device.theme = settings::theme(shell, deadline)?;
        if let Some(apk) = &app.apk {
            apps::install(shell, &launch.root.join(apk), &android.folder, deadline)?;
        }
        if app.uiautomator2 || !app.uiautomator2_apks.is_empty() {
            let apks: Vec<PathBuf> = app.uiautomator2_apks.iter().map(|apk| launch.root.join(apk)).collect();
            android.server = Some(Server::start(shell, &apks, &android.folder, deadline)?);
            android.device.driver = "UiAutomator2 server".into();
        }
        Ok(android)
    }

    /// A failed dump exits with 0 and leaves any older file in place, so each dump goes to a new file.
    fn dump(&mut self, deadline: Deadline) -> Result<Screen> {
        self.dumps += 1;
        let file = format!("{}/{}.xml", self.folder, self.dumps);
        let output = self.shell.query(&["uiautomator", "dump", &file], deadline)?;
        let printed = output.text();
        let failed = |code, hint| {
            Err(Error::new(code, format!("the screen could not be dumped: {}", output.summary())).hint(hint))
        };
        if printed.contains("null root node") {
            return failed(Code::EmptySnapshot, "wake and unlock the device");
        } else if printed.contains("idle state") {
            return failed(Code::PartialSnapshot, "the screen never rests for a second; set `uiautomator2 = true`");
        } else if output.status != 0 || !printed.contains("dumped to") {
            return failed(
                Code::PartialSnapshot,
                "stop other automation tools on the device, such as an Appium server",
            );
        }
        let xml = self.shell.query(&["cat", &file], deadline)?;
        self.shell.query(&["rm", "-f", &file], deadline)?;
        if xml.status != 0 {
            return Err(Error::new(
                Code::PartialSnapshot,
                format!("the screen's dump was not written: {}", xml.summary()),
            )
            .hint("free some storage on the device"));
        }
        tree::read_screen(&xml.stdout, &self.app.package)
    }

    fn clear_data(&mut self, deadline: Deadline) -> Result<()> {
        apps::clear_data(&self.shell, &self.app.package, deadline)?;
        if self.api >= 34 {
            self.may_be_killed = Deadline::after(KILL_AFTER_CLEARING);
        }
        Ok(())
    }

    fn stop(&mut self, deadline: Deadline) -> Result<()> {
        self.running = false;
        apps::stop(&self.shell, &self.app.package, deadline)
    }

    /// Brings the app to the front, at `link` or as the launcher would. An app that is not running starts.
    fn show(&mut self, link: Option<&str>, arguments: &LaunchArguments, deadline: Deadline) -> Result<()> {
        if !self.launched {
            if self.app.clear_data {
                self.clear_data(deadline)?;
            }
            for name in &self.app.permissions {
                apps::set_permission(&self.shell, &self.app.package, name, true, deadline)?;
            }
        }
        self.launched = true;
        std::thread::sleep(self.may_be_killed.left().min(deadline.left()));
        let App { package, activity, arguments: usual, .. } = &self.app;
        let extras = usual.clone().into_iter().filter(|_| !self.running).chain(arguments.clone()).collect();
        match link {
            Some(link) => apps::open_link(&self.shell, package, link, &extras, deadline)?,
            None => apps::start(&self.shell, package, activity.as_deref(), &extras, deadline)?,
        }
        (self.running, self.starting) = (true, true);
        Ok(())
    }

    /// Taps a button of a standard alert or of the system's permission dialog.
    fn answer(&mut self, accept: bool, deadline: Deadline) -> Result<Delivery> {
        let ids: &[&str] = match accept {
            true => &["button1", "permission_allow_button", "permission_allow_foreground_only_button"],
            false => &["button2", "permission_deny_button", "permission_deny_and_dont_ask_again_button"],
        };
        let screen = self.read(deadline)?;
        let is_standard = |id: &str| id.starts_with("android:id/") || id.contains(":id/permission_");
        let buttons = screen.elements.iter().filter(|element| is_standard(element.text("resource-id")));
        let button = buttons.map(|element| &element.node).rfind(|node| ids.contains(&&*node.test_id) && !node.disabled);
        let Some(bounds) = button.and_then(|node| node.bounds) else { return Ok(webdriver::no_dialog()) };
        if let Some(cover) = screen.covers.iter().find(|cover| cover.area.contains(bounds.center())) {
            return Ok(Delivery::Withheld(Obstacle::Covered(cover.name.into())));
        }
        self.touch(Touch::Tap { at: bounds.center(), count: 1 }, deadline)?;
        Ok(Delivery::Sent(Route::Touch))
    }

    /// The server, if this text goes through it. Text that is added goes as real keys where adb can type it.
    fn server_for(&self, entry: TextEntry<'_>) -> Option<&Server> {
        self.server.as_ref().filter(|_| entry.replace || input::check_text(entry.text).is_err())
    }
}

impl Driver for Android {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn read(&mut self, deadline: Deadline) -> Result<Screen> {
        let mut screen = match &self.server {
            Some(server) => uiautomator2::read(&server.session, &self.app.package, deadline)?,
            None => {
                // A dump takes about as long as a toast lasts.
                let had_toast = toast_shown(&self.shell, deadline)?;
                let mut screen = self.dump(deadline)?;
                if !screen.elements.is_empty() && (had_toast || toast_shown(&self.shell, deadline)?) {
                    screen.elements.push(tree::unread_toast());
                }
                screen
            }
        };
        // `am start` succeeds behind a lock screen, where all of the app would count as absent.
        let is_system = screen.app == "com.android.systemui" || screen.app.contains("launcher");
        if self.starting && self.running && is_system && screen.app != self.app.package {
            let message = format!("{} has not come to the front, where {} is", self.app.package, quote(&screen.app));
            return Err(Error::new(Code::EmptySnapshot, message).hint("wake and unlock the device"));
        }
        self.starting &= screen.app.is_empty();
        let Display { viewport, covers } = Display::read(&self.shell, self.api, deadline)?;
        screen.viewport = viewport;
        if self.api >= 30 || screen.covers.is_empty() {
            screen.covers = covers;
        }
        Ok(screen)
    }

    fn settle_time(&self) -> Duration {
        if self.server.is_some() { webdriver::SETTLE_TIME } else { Duration::ZERO }
    }

    fn poll(&mut self, deadline: Deadline) -> Result<Vec<Event>> {
        // The process is looked for first, so that the log holds the reason for a death that is seen.
        let died = self.running && !self.logcat.find_process(&self.shell, deadline)?;
        let mut events = self.logcat.read(&self.shell, deadline)?;
        if events.iter().any(|event| matches!(event, Event::Crash(_))) {
            self.running = false;
        } else if died {
            self.running = false;
            events.push(Event::Crash(format!("the process of {} has ended", self.app.package)));
        }
        Ok(events)
    }

    fn touch(&mut self, touch: Touch, deadline: Deadline) -> Result<()> {
        match &self.server {
            Some(server) => webdriver::touch(&server.session, touch, deadline),
            None => input::touch(&self.shell, touch, deadline),
        }
    }

    fn server(&self, what: &str) -> Result<&Session> {
        let missing = || Error::unsupported(format!("{what} over adb")).hint(input::NEEDS_SERVER);
        self.server.as_ref().map(|server| &server.session).ok_or_else(missing)
    }

    fn check_text(&self, entry: TextEntry<'_>) -> Result<()> {
        if self.server_for(entry).is_some() { uiautomator2::check_text(entry) } else { input::check_text(entry.text) }
    }

    fn enter(&mut self, entry: TextEntry<'_>, deadline: Deadline) -> Result<()> {
        match self.server_for(entry) {
            Some(server) => webdriver::enter(&server.session, entry, deadline),
            None => input::enter(&self.shell, entry, deadline),
        }
    }

    fn check_key(&self, chord: &Chord) -> Result<()> {
        // Android 12 has `input keycombination`, but does not tell the app which keys are held.
        if KeyPress::of(chord)?.meta != 0 && self.server.is_none() && self.api < 33 {
            return Err(Error::unsupported("held keys over adb before Android 13").hint(input::NEEDS_SERVER));
        }
        Ok(())
    }

    fn press(&mut self, chord: &Chord, deadline: Deadline) -> Result<()> {
        let key = KeyPress::of(chord)?;
        match &self.server {
            Some(server) => webdriver::send(&server.session, "/appium/device/press_keycode", key.body(), deadline),
            None => input::press(&self.shell, &key.codes, deadline),
        }
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Delivery> {
        let (shell, package) = (&self.shell, &self.app.package);
        // Each of these ends the app's process, which is then no crash.
        if let Operation::ClearData | Operation::Install(_) | Operation::SetPermission { granted: false, .. } =
            operation
        {
            self.running = false;
        }
        match operation {
            Operation::Launch(start) => {
                self.stop(deadline)?;
                self.show(start.as_deref(), &LaunchArguments::new(), deadline)?;
            }
            Operation::Goto(link) => self.show(Some(link), &LaunchArguments::new(), deadline)?,
            Operation::Phone(PhoneOperation::Activate(arguments)) => self.show(None, arguments, deadline)?,
            Operation::SetPosition { latitude, longitude } => {
                self.settings.set_location(shell, *latitude, *longitude, deadline)?
            }
            Operation::SetOffline(on) => self.settings.set_airplane_mode(shell, *on, deadline)?,
            Operation::Phone(PhoneOperation::AddMedia(file)) => {
                self.library.add(shell, &self.root.join(file), deadline)?
            }
            Operation::Terminate => self.stop(deadline)?,
            Operation::Install(apk) => apps::install(shell, &self.root.join(apk), &self.folder, deadline)?,
            Operation::ClearData => self.clear_data(deadline)?,
            Operation::SetPermission { name, granted } => {
                apps::set_permission(shell, package, name, *granted, deadline)?
            }
            Operation::Back => input::press(shell, &[input::BACK], deadline)?,
            Operation::Home => input::press(shell, &[input::HOME], deadline)?,
            // Without a keyboard, Back would leave the screen.
            Operation::HideKeyboard if keyboard_shown(shell, self.api, deadline)? => {
                input::press(shell, &[input::BACK], deadline)?
            }
            Operation::HideKeyboard => {}
            Operation::Answer { accept, text: None } => return self.answer(*accept, deadline),
            Operation::Answer { .. } => {
                return Err(Error::unsupported("answering with text").hint("fill the dialog's field first"));
            }
            Operation::Rotate(to) => self.settings.rotate(shell, *to, deadline)?,
            Operation::SetTheme(theme) => {
                self.settings.set_theme(shell, *theme, deadline)?;
                self.device.theme = Some(*theme);
            }
            Operation::SetClipboard(text) => {
                let server = self.server("the clipboard")?;
                webdriver::send(server, "/appium/device/set_clipboard", webdriver::clipboard_body(text), deadline)?;
            }
            _ => return Err(Error::unsupported(format!("`{}`", operation.words().0))),
        }
        Ok(Delivery::Sent(Route::Direct))
    }

    fn png(&mut self, deadline: Deadline) -> Result<Vec<u8>> {
        let mut png = self.shell.query(&["screencap", "-p"], deadline)?.stdout;
        // A device with several displays prints a warning first.
        png.drain(..png.windows(4).position(|bytes| bytes == b"\x89PNG").unwrap_or(0));
        Ok(png)
    }

    fn start_video(&mut self, deadline: Deadline) -> Result<()> {
        self.recording = Some(Recording::start(&self.shell, &self.folder, deadline)?);
        Ok(())
    }

    fn stop_video(&mut self, file: &Path, deadline: Deadline) -> Result<()> {
        self.recording.take().ok_or_else(not_recording)?.stop(&self.shell, file, deadline)
    }
}

impl Drop for Android {
    fn drop(&mut self) {
        (self.recording, self.server) = (None, None);
        let deadline = self.shell.cleanup_deadline(Duration::from_secs(20));
        if self.launched {
            let _ = apps::stop(&self.shell, &self.app.package, deadline);
        }
        self.library.remove(&self.shell, deadline);
        self.settings.restore(&self.shell, deadline);
        let _ = self.shell.query(&["rm", "-rf", &self.folder], deadline);
        // The next session would not know of it.
        std::thread::sleep(self.may_be_killed.left());
    }
}
