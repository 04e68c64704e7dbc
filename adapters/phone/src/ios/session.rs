//! One app on one simulator or device.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::text::{fold, quote};
use uiproof_core::{
    Chord, Code, Deadline, Delivery, DeviceInfo, Error, Event, Launch, LaunchArguments, Operation, Orientation,
    PhoneOperation, Rect, Result, Route, Theme,
};
use uiproof_support::webdriver::{Client, Fault, Session};
use uiproof_support::{Lock, Process};

use super::config::App;
use super::simulator::{self, Log, Recording};
use super::wda;
use super::xcrun::{Destination, Xcrun, finish};
use crate::cover::Cover;
use crate::driver::{Driver, TextEntry, Touch, not_recording};
use crate::screen::Screen;
use crate::webdriver;

const DEVICE_LAUNCH: [&str; 5] = ["devicectl", "device", "process", "launch", "--device"];

/// A device on this machine, its WebDriverAgent, and the lock that is freed last.
pub struct LeasedDevice {
    pub(super) xcrun: Xcrun,
    pub(super) destination: Destination,
    pub(super) client: Client,
    pub(super) wda: Mutex<Option<Process>>,
    pub(super) _lock: Lock,
}

impl Drop for LeasedDevice {
    fn drop(&mut self) {
        // Given the time, xcodebuild ends the runner on the device too.
        if let Ok(Some(wda)) = self.wda.get_mut() {
            wda.stop(Duration::from_secs(5));
        }
    }
}

pub(crate) struct Ios {
    /// Missing only while it is being replaced. It ends before the lease does.
    session: Option<Session>,
    device: DeviceInfo,
    app: App,
    launch: Launch,
    log: Option<Log>,
    recording: Option<Recording>,
    /// The status bar's height, for the screen that it was measured on.
    status_bar: Option<(Rect, f64)>,
    /// The theme to put back.
    first_theme: Option<Theme>,
    rotated: bool,
    located: bool,
    launched: bool,
    /// Whether the app's process should be alive.
    running: bool,
    lease: Arc<LeasedDevice>,
}

impl Ios {
    pub fn open(lease: Arc<LeasedDevice>, app: &App, launch: &Launch, deadline: Deadline) -> Result<Self> {
        let about = lease.client.get("/wda/device/info", deadline)?;
        let theme = [Theme::Light, Theme::Dark].into_iter().find(|theme| about["userInterfaceStyle"] == theme.as_str());
        if !lease.destination.simulator {
            check_region(&about, launch)?;
        }
        let mut ios = Ios {
            session: Some(wda::session(&lease.client, None, deadline)?),
            device: DeviceInfo { theme, ..lease.destination.info.clone() },
            app: app.clone(),
            launch: launch.clone(),
            log: None,
            recording: None,
            status_bar: None,
            first_theme: theme,
            rotated: false,
            located: false,
            launched: false,
            running: false,
            lease,
        };
        if let Some(theme) = launch.theme.filter(|wanted| Some(*wanted) != theme) {
            ios.set_theme(theme, deadline)?;
        }
        if let Some(path) = &app.path {
            ios.install(path, deadline)?;
        }
        Ok(ios)
    }

    fn session(&self) -> Result<&Session> {
        let lost = || Error::new(Code::ConnectionLost, "WebDriverAgent has no session").hint("open the app again");
        self.session.as_ref().ok_or_else(lost)
    }

    fn send(&self, path: &str, body: Value, deadline: Deadline) -> Result<()> {
        webdriver::send(self.session()?, path, body, deadline)
    }

    fn udid(&self) -> &str {
        &self.lease.destination.info.id
    }

    fn needs_simulator(&self, what: &str) -> Result<()> {
        if self.lease.destination.simulator {
            Ok(())
        } else {
            Err(Error::unsupported(what).hint("only a simulator does"))
        }
    }

    /// Runs `simctl VERB UDID REST`, which changes something.
    fn simctl(&self, verb: &str, rest: &[&str], code: Code, deadline: Deadline) -> Result<()> {
        self.lease
            .xcrun
            .run(&[&["simctl", verb, self.udid()], rest].concat(), code, deadline)
            .map(drop)
            .map_err(maybe_delivered)
    }

    fn install(&self, path: &Path, deadline: Deadline) -> Result<()> {
        let path =
            std::path::absolute(self.launch.root.join(path)).ok().filter(|path| path.exists()).ok_or_else(|| {
                Error::new(Code::AppUnavailable, format!("{} does not exist", path.display()))
                    .hint("build the app first")
            })?;
        let mut command = match self.lease.destination.simulator {
            true => self.lease.xcrun.command(&["simctl", "install", self.udid()]),
            false => self.lease.xcrun.command(&["devicectl", "device", "install", "app", "--device", self.udid()]),
        };
        command.arg(path);
        finish(command, Code::AppUnavailable, deadline).map(drop).map_err(maybe_delivered)
    }

    fn terminate(&mut self, deadline: Deadline) -> Result<()> {
        self.running = false;
        // Through WebDriverAgent, which would otherwise take the app's end for a crash.
        self.send("/wda/apps/terminate", json!({"bundleId": self.app.bundle}), deadline)
    }

    fn clear_data(&mut self, deadline: Deadline) -> Result<()> {
        self.needs_simulator("clearing an app's data")?;
        self.terminate(deadline)?;
        simulator::clear_data(&self.lease.xcrun, self.udid(), &self.app.bundle, deadline)?;
        // The first launch grants them itself.
        if self.launched { self.grant_configured(deadline) } else { Ok(()) }
    }

    fn grant_configured(&self, deadline: Deadline) -> Result<()> {
        self.app.permissions.iter().try_for_each(|name| self.set_permission(name, true, deadline))
    }

    fn operate_phone(&mut self, operation: &PhoneOperation, deadline: Deadline) -> Result<()> {
        if !matches!(operation, PhoneOperation::Activate(_)) {
            self.needs_simulator(&format!("`{}`", operation.verb()))?;
        }
        match operation {
            PhoneOperation::Activate(arguments) if !self.running => self.start(None, arguments, deadline),
            PhoneOperation::Activate(arguments) if arguments.is_empty() => {
                self.send("/wda/apps/activate", json!({"bundleId": self.app.bundle}), deadline)
            }
            PhoneOperation::Activate(_) => {
                Err(Error::unsupported("launch arguments for an app that is running").hint("terminate it first"))
            }
            PhoneOperation::Push(payload) => {
                simulator::push(&self.lease.xcrun, self.udid(), &self.app.bundle, payload, deadline)
                    .map_err(maybe_delivered)
            }
            PhoneOperation::AddMedia(file) => {
                let file = self.launch.root.join(file);
                let file = std::path::absolute(&file).unwrap_or(file);
                self.simctl("addmedia", &[&file.to_string_lossy()], Code::InvalidArgs, deadline)
            }
            PhoneOperation::ClearKeychain => self.simctl("keychain", &["reset"], Code::Unsupported, deadline),
            _ => Err(Error::unsupported(format!("`{}`", operation.verb()))),
        }
    }

    fn set_permission(&self, name: &str, granted: bool, deadline: Deadline) -> Result<()> {
        self.needs_simulator("setting permissions")?;
        let service = name.to_ascii_lowercase().replace("geolocation", "location");
        self.simctl(
            "privacy",
            &[if granted { "grant" } else { "revoke" }, &service, &self.app.bundle],
            Code::InvalidArgs,
            deadline,
        )
    }

    fn set_theme(&mut self, theme: Theme, deadline: Deadline) -> Result<()> {
        if self.lease.destination.simulator {
            self.simctl("ui", &["appearance", theme.as_str()], Code::Unsupported, deadline)?;
        } else {
            let body = json!({"name": theme.as_str()});
            self.lease.client.post("/wda/device/appearance", &body, deadline).map_err(Fault::of_input)?;
        }
        self.device.theme = Some(theme);
        Ok(())
    }

    fn start(&mut self, link: Option<&str>, arguments: &LaunchArguments, deadline: Deadline) -> Result<()> {
        let (lease, bundle) = (Arc::clone(&self.lease), self.app.bundle.clone());
        if self.session.is_none() {
            self.session = Some(wda::session(&lease.client, None, deadline)?);
        }
        self.terminate(deadline)?;
        if !self.launched {
            if self.app.clear_data {
                self.clear_data(deadline)?;
            }
            self.grant_configured(deadline)?;
        }
        if lease.destination.simulator && self.log.is_none() {
            self.log = Some(Log::start(&lease.xcrun, self.udid(), &bundle, deadline)?);
        }
        let arguments = program_arguments(self.app.arguments.clone().into_iter().chain(arguments.clone()).collect());
        let mut command;
        if lease.destination.simulator {
            command = lease.xcrun.command(&["simctl", "launch", self.udid(), &bundle]);
            if let Some(tag) = &self.launch.locale {
                command.args(["-AppleLanguages", &format!("({tag})"), "-AppleLocale", &tag.replace('-', "_")]);
            }
            command.envs(self.launch.time_zone.iter().map(|zone| ("SIMCTL_CHILD_TZ", zone)));
        } else {
            command = lease.xcrun.command(&DEVICE_LAUNCH);
            command.args([self.udid(), &bundle]);
            // devicectl would take the app's arguments for its own.
            command.args((!arguments.is_empty()).then_some("--"));
        }
        command.args(arguments);
        self.launched = true;
        finish(command, Code::AppUnavailable, deadline).map_err(maybe_delivered)?;
        self.running = true;
        // A new session would start an app that died at once, and so hide the crash. XCTest hears of a start late.
        let timeout = Deadline::after(Duration::from_secs(3));
        while !self.is_alive(deadline)? {
            if timeout.passed() {
                return Err(Error::new(Code::AppCrashed, format!("{bundle} ended as soon as it started"))
                    .hint("see the app's log"));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        self.session = None;
        self.session = Some(wda::session(&lease.client, Some(&bundle), deadline)?);
        link.map_or(Ok(()), |link| self.open_link(link, deadline))
    }

    fn open_link(&self, link: &str, deadline: Deadline) -> Result<()> {
        if !link.starts_with(|c: char| c.is_ascii_alphabetic()) || !link.contains(':') {
            return Err(Error::new(Code::InvalidArgs, format!("{} is not a link", quote(link)))
                .hint("write it as shop://login"));
        }
        if self.lease.destination.simulator {
            simulator::approve_scheme(&self.lease.xcrun, self.udid(), &self.app.bundle, link, deadline);
            return self.simctl("openurl", &[link], Code::AppUnavailable, deadline);
        }
        let mut command = self.lease.xcrun.command(&DEVICE_LAUNCH);
        command.args([self.udid(), "--payload-url", link, &self.app.bundle]);
        finish(command, Code::AppUnavailable, deadline).map(drop).map_err(maybe_delivered)
    }

    fn is_alive(&self, deadline: Deadline) -> Result<bool> {
        const NOT_RUNNING: u64 = 1;
        Ok(self.session()?.post("/wda/apps/state", &json!({"bundleId": self.app.bundle}), deadline)? != NOT_RUNNING)
    }

    fn hide_keyboard(&self, deadline: Deadline) -> Result<()> {
        let keys = json!({"keyNames": webdriver::CLOSING_KEYS});
        webdriver::keyboard_hidden(self.session()?.post("/wda/keyboard/dismiss", &keys, deadline))
    }
}

/// `-name value` puts a value into the app's UserDefaults. A flag goes by its bare name, as Maestro passes it.
fn program_arguments(arguments: LaunchArguments) -> Vec<String> {
    let words = |(name, value): (String, Value)| {
        let name = if value.is_boolean() || name.starts_with('-') { name } else { format!("-{name}") };
        [name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)]
    };
    arguments.into_iter().flat_map(words).collect()
}

/// Marks a timeout as delivered, since a tool that was killed at the deadline may have done its work.
fn maybe_delivered(error: Error) -> Error {
    if error.code == Code::DeadlineExceeded { error.delivered() } else { error }
}

/// A real device must already have the language and time zone that are asked for.
fn check_region(about: &Value, launch: &Launch) -> Result<()> {
    for (wanted, key, what) in
        [(&launch.locale, "currentLocale", "locale"), (&launch.time_zone, "timeZone", "time zone")]
    {
        let has = about[key].as_str().unwrap_or_default();
        if let Some(wanted) =
            wanted.as_ref().filter(|wanted| fold(&wanted.replace('_', "-")) != fold(&has.replace('_', "-")))
        {
            return Err(Error::unsupported(format!("changing the {what} from {} to {}", quote(has), quote(wanted)))
                .hint("change it in the device's settings, or use a simulator"));
        }
    }
    Ok(())
}

impl Driver for Ios {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn read(&mut self, deadline: Deadline) -> Result<Screen> {
        let mut screen = wda::read(self.session()?, deadline)?;
        let front = self.session()?.get("/wda/activeAppInfo", deadline).map_err(|fault| wda::as_crash(fault.into()));
        screen.app = front?["bundleId"].as_str().unwrap_or_default().into();
        // The status bar belongs to the system, and is not in the app's tree.
        if self.status_bar.is_none_or(|(measured_on, _)| measured_on != screen.viewport) {
            let height = self.session()?.get("/wda/screen", deadline)?["statusBarSize"]["height"].as_f64();
            // Turned sideways, it is hidden, or measured along its length.
            let height = height.filter(|height| *height < screen.viewport.height / 8.0);
            self.status_bar = Some((screen.viewport, height.unwrap_or_default()));
        }
        let bar = self.status_bar.map(|(viewport, height)| Rect { height, ..viewport });
        screen.covers.extend(bar.filter(|bar| !bar.is_empty()).map(Cover::status_bar));
        Ok(screen)
    }

    fn settle_time(&self) -> Duration {
        webdriver::SETTLE_TIME
    }

    fn poll(&mut self, deadline: Deadline) -> Result<Vec<Event>> {
        let died = self.running && !self.is_alive(deadline)?;
        let mut events = self.log.as_mut().map(Log::read).transpose()?.unwrap_or_default();
        if died {
            self.running = false;
            events.push(Event::Crash(format!("{} is no longer running", self.app.bundle)));
        }
        Ok(events)
    }

    fn touch(&mut self, touch: Touch, deadline: Deadline) -> Result<()> {
        webdriver::touch(self.session()?, touch, deadline)
    }

    fn server(&self, _what: &str) -> Result<&Session> {
        self.session()
    }

    fn check_text(&self, entry: TextEntry<'_>) -> Result<()> {
        webdriver::check_text(entry.text)
    }

    fn enter(&mut self, entry: TextEntry<'_>, deadline: Deadline) -> Result<()> {
        webdriver::enter(self.session()?, entry, deadline)
    }

    fn check_key(&self, chord: &Chord) -> Result<()> {
        wda::key_text(chord).map(drop)
    }

    fn press(&mut self, chord: &Chord, deadline: Deadline) -> Result<()> {
        self.send("/wda/keys", json!({"value": [wda::key_text(chord)?]}), deadline)
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Delivery> {
        match operation {
            Operation::Launch(link) => self.start(link.as_deref(), &LaunchArguments::new(), deadline)?,
            Operation::Goto(link) if !self.running => self.start(Some(link), &LaunchArguments::new(), deadline)?,
            Operation::Goto(link) => self.open_link(link, deadline)?,
            Operation::Phone(operation) => self.operate_phone(operation, deadline)?,
            Operation::SetPosition { latitude, longitude } => {
                self.needs_simulator("setting the position")?;
                self.located = true;
                self.simctl("location", &["set", &format!("{latitude},{longitude}")], Code::Unsupported, deadline)?;
            }
            Operation::Terminate => self.terminate(deadline)?,
            Operation::ClearData => self.clear_data(deadline)?,
            Operation::Install(path) => {
                self.terminate(deadline)?;
                self.install(path, deadline)?;
            }
            Operation::SetPermission { name, granted } => {
                // iOS ends the app on some changes and not on others, so it is ended on all.
                self.needs_simulator("setting permissions")?;
                self.terminate(deadline)?;
                self.set_permission(name, *granted, deadline)?;
            }
            Operation::Home => {
                self.lease.client.post("/wda/homescreen", &json!({}), deadline).map(drop).map_err(Fault::of_input)?
            }
            Operation::HideKeyboard => self.hide_keyboard(deadline)?,
            Operation::Answer { accept, text } => {
                wda::check_answer(&wda::read(self.session()?, deadline)?)?;
                return webdriver::answer(self.session()?, *accept, text.as_deref(), deadline);
            }
            Operation::Rotate(to) => {
                let name = match to {
                    Orientation::LandscapeLeft => "LANDSCAPE",
                    Orientation::LandscapeRight => "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT",
                    Orientation::PortraitUpsideDown => "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
                    _ => "PORTRAIT",
                };
                self.rotated = *to != Orientation::Portrait;
                self.send("/orientation", json!({"orientation": name}), deadline)?;
            }
            Operation::SetTheme(theme) => self.set_theme(*theme, deadline)?,
            Operation::SetClipboard(text) => {
                self.needs_simulator("the clipboard")?;
                self.send("/wda/setPasteboard", webdriver::clipboard_body(text), deadline)?;
            }
            _ => return Err(Error::unsupported(format!("`{}`", operation.words().0))),
        }
        Ok(Delivery::Sent(Route::Direct))
    }

    fn png(&mut self, deadline: Deadline) -> Result<Vec<u8>> {
        Ok(self.session()?.screenshot(deadline)?)
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        // On a real device WebDriverAgent is in the background, where it reads an empty clipboard.
        self.needs_simulator("the clipboard")?;
        webdriver::clipboard_text(&self.session()?.post(
            "/wda/getPasteboard",
            &json!({"contentType": "plaintext"}),
            deadline,
        )?)
    }

    fn start_video(&mut self, deadline: Deadline) -> Result<()> {
        self.needs_simulator("screen recording")?;
        self.recording = Some(Recording::start(&self.lease.xcrun, self.udid(), deadline)?);
        Ok(())
    }

    fn stop_video(&mut self, file: &Path, deadline: Deadline) -> Result<()> {
        self.recording.take().ok_or_else(not_recording)?.stop(file, deadline)
    }
}

impl Drop for Ios {
    fn drop(&mut self) {
        let deadline = Deadline::after(Duration::from_secs(20));
        // A recorder that is killed leaves the simulator unable to record until it restarts.
        if let Some(recording) = self.recording.take() {
            recording.discard(deadline);
        }
        if self.rotated {
            let _ = self.operate(&Operation::Rotate(Orientation::Portrait), deadline);
        }
        if self.located {
            let _ = self.simctl("location", &["clear"], Code::Unsupported, deadline);
        }
        if self.launched {
            let _ = self.terminate(deadline);
        }
        if let Some(theme) = self.first_theme.filter(|first| Some(*first) != self.device.theme) {
            let _ = self.set_theme(theme, deadline);
        }
    }
}
