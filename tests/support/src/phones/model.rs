//! The phone itself: its system, its input, and the faults that it can be told to have.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use uiproof_core::{Platform, Point, Rect};

use super::apps::{App, Kind, LIST, Widget};
use super::{LAB, REFERENCE, SHOP};

/// The layout is in points. Android's tree, and every screenshot, is in pixels.
pub(crate) const SCALE: f64 = 2.0;
pub(crate) const SCREEN: Rect = Rect::new(0.0, 0.0, 360.0, 720.0);
pub(crate) const STATUS_BAR: Rect = Rect::new(0.0, 0.0, 360.0, 24.0);
pub(crate) const NAVIGATION_BAR: Rect = Rect::new(0.0, 696.0, 360.0, 24.0);
pub(crate) const KEYBOARD: Rect = Rect::new(0.0, 480.0, 360.0, 240.0);

/// Something that goes wrong on real devices, or in real apps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The shop turns away the right password.
    BrokenSignIn,
    /// The app dies as it starts.
    CrashAtLaunch,
    /// The app starts, and stays behind the home screen.
    StaysBehind,
    /// The tree has no content yet.
    EmptyTree,
    /// The tree breaks off halfway.
    CutTree,
    /// `uiautomator dump` finds no quiet second, exits with 0, and leaves any older file.
    NeverIdle,
    /// `uiautomator dump` finds no window, and exits with 0.
    NullRoot,
    /// `uiautomator dump` reports success without having written its file.
    UnwrittenDump,
    /// `uiautomator dump` is killed, as when another automation client runs.
    KilledDump,
    /// A file cannot be removed.
    StuckFiles,
    /// A touch lands, and the connection breaks before the answer.
    LostAnswer,
    /// The phone does not let adb inject input.
    InputForbidden,
    /// Android's keyboard floats, so its inset is only a strip.
    FloatingKeyboard,
    /// The iOS keyboard has no key that closes it.
    NoDoneKey,
    /// The app dies just after its tree has been read.
    CrashAfterTree,
    /// A panel of another app floats over the screen, as on a Samsung phone.
    EdgePanel,
    /// Every control moves between one reading and the next.
    Drifting,
    /// Android's window manager has a toast, which no tree shows.
    Toast,
    /// Android's window manager is too busy to list its windows.
    WindowListTimesOut,
    /// A screenshot shows none of the words that the tree has.
    NoInk,
}

/// A stand-in's state, shared between the test and the servers that play it.
#[derive(Clone)]
pub struct Phone(Arc<Mutex<Model>>);

impl Phone {
    pub(crate) fn new(platform: Platform) -> Phone {
        let installed = [SHOP, REFERENCE, LAB].map(String::from).into();
        Phone(Arc::new(Mutex::new(Model { platform, installed, ..Model::default() })))
    }

    /// The state, for as long as the guard is held. The phone stands still meanwhile.
    pub fn state(&self) -> MutexGuard<'_, Model> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Has `fault` happen at the next `times` chances. `usize::MAX` is always.
    pub fn inject(&self, fault: Fault, times: usize) {
        self.state().faults.insert(fault, times);
    }
}

/// What a phone holds.
#[derive(Default)]
pub struct Model {
    /// Each touch and key that arrived, and what took it: `tap Sign in`, `tap keyboard`, `text`, `key 66`.
    pub inputs: Vec<String>,
    /// Each command that a real device would have refused, or run as something else. It should stay empty.
    pub complaints: Vec<String>,
    /// The system's settings that are not at their defaults.
    pub settings: BTreeMap<String, String>,
    /// The files under `/data/local/tmp`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The apps that are installed.
    pub installed: BTreeSet<String>,
    /// The permissions that are granted.
    pub granted: BTreeSet<String>,
    /// The arguments and environment of the last launch.
    pub launched_with: Vec<String>,
    /// What `am start` prints in place of its usual report.
    pub start_report: Option<String>,
    /// How often an app's data has been wiped.
    pub wipes: usize,
    /// What has been done to the phone as a whole: `push {…}`, `media a.png`, `keychain reset`.
    pub received: Vec<String>,
    /// The UserDefaults that iOS has in its cache, whatever becomes of their file.
    pub cached_defaults: BTreeMap<String, String>,
    /// Whether the keyboard is up.
    pub keyboard: bool,
    pub(crate) platform: Platform,
    pub(crate) app: Option<App>,
    pub(crate) in_front: bool,
    pub(crate) pid: u32,
    /// The log: pid, level and tag, message.
    pub(crate) log: Vec<(u32, &'static str, String)>,
    /// When an app's data was last cleared.
    cleared: Option<Instant>,
    /// The schemes that a simulator opens without asking, each with its app.
    #[cfg_attr(not(unix), expect(dead_code, reason = "the stand-in for xcrun is for Unix"))]
    pub(crate) approved_schemes: BTreeMap<String, String>,
    pub(crate) clipboard: String,
    /// The long-running programs that are on: `screenrecord`, `instrumentation`.
    pub(crate) programs: BTreeSet<&'static str>,
    /// The WebDriver session's number, and the app that it expects to be running.
    pub(crate) session: (u32, Option<String>),
    /// The app that WebDriverAgent ends with the session.
    pub(crate) ends_with_session: Option<String>,
    pub(crate) driver_settings: serde_json::Value,
    drift: f64,
    faults: BTreeMap<Fault, usize>,
}

impl Model {
    /// The id of the app that is running.
    pub fn running(&self) -> Option<&str> {
        self.app.as_ref().map(|app| app.id.as_str())
    }

    /// How many processes apps have had.
    pub fn starts(&self) -> usize {
        self.log.iter().filter(|(_, _, message)| message.starts_with("Start proc ")).count()
    }

    /// What the field with this label holds.
    pub fn field(&self, label: &str) -> String {
        self.app.as_ref().map(|app| app.value(label)).unwrap_or_default()
    }

    /// Whether `fault` happens at this chance.
    pub(crate) fn strikes(&mut self, fault: Fault) -> bool {
        let left = self.faults.entry(fault).or_default();
        std::mem::replace(left, left.saturating_sub(1)) > 0
    }

    pub(crate) fn setting(&self, name: &str) -> &str {
        self.settings.get(name).map_or("", String::as_str)
    }

    /// Starts an app, or brings it forward. False if it is not installed.
    pub(crate) fn launch(&mut self, id: &str) -> bool {
        if !self.installed.contains(id) {
            return false;
        }
        self.in_front = !self.strikes(Fault::StaysBehind);
        if self.running() != Some(id) {
            self.pid = self.pid.max(4000) + 1;
            self.log.push((500, "I ActivityManager", format!("Start proc {}:{id}/u0a77 for top-activity", self.pid)));
            self.log.push((self.pid, "I Shop", "started".into()));
            self.log.push((600, "I Other", "noise from another app".into()));
            (self.app, self.keyboard) = (Some(App::new(id)), false);
            if self.strikes(Fault::CrashAtLaunch) {
                self.crash();
            }
            // Android 14 kills the processes of a removed task a second later, whichever they are by then.
            let is_too_soon = self.cleared.is_some_and(|time| time.elapsed() < Duration::from_secs(1));
            if is_too_soon && self.platform == Platform::Android {
                self.stop(id);
            }
        }
        true
    }

    /// Opens a link. Only the shop has any.
    pub(crate) fn open_link(&mut self, link: &str) -> bool {
        self.launched_with.push(link.into());
        link.starts_with("shop://") && self.launch(SHOP)
    }

    /// Ends an app, if it is the one that runs.
    pub fn stop(&mut self, id: &str) {
        if self.running() == Some(id) {
            (self.app, self.keyboard) = (None, false);
        }
    }

    pub(crate) fn wipe(&mut self, id: &str) {
        self.stop(id);
        self.wipes += 1;
        self.cleared = Some(Instant::now());
        self.cached_defaults.clear();
    }

    fn crash(&mut self) {
        let id = self.running().unwrap_or_default().to_owned();
        let report = [
            "FATAL EXCEPTION: main".into(),
            format!("Process: {id}, PID: {}", self.pid),
            "java.lang.IllegalStateException: boom".into(),
        ];
        self.log.extend(report.map(|line| (self.pid, "E AndroidRuntime", line)));
        self.stop(&id);
    }

    pub(crate) fn front(&self) -> Option<&App> {
        self.app.as_ref().filter(|_| self.in_front)
    }

    /// What the app in front shows, or the home screen.
    pub(crate) fn widgets(&self) -> Vec<Widget> {
        let home = || vec![Widget::new(Kind::Button, "Settings", Rect::new(20.0, 100.0, 80.0, 80.0))];
        let mut widgets = self.front().map_or_else(home, |app| app.widgets(self.platform));
        widgets.iter_mut().for_each(|widget| widget.area.x += self.drift);
        widgets
    }

    /// The widgets for one reading of the tree.
    pub(crate) fn read(&mut self) -> Vec<Widget> {
        if self.strikes(Fault::Drifting) {
            self.drift = (self.drift + 1.0) % 9.0;
        }
        if self.strikes(Fault::EmptyTree) { Vec::new() } else { self.widgets() }
    }

    /// What takes a touch at `point`.
    fn hit(&self, point: Point) -> Result<Widget, &'static str> {
        if self.keyboard && KEYBOARD.contains(point) {
            return Err("keyboard");
        }
        if STATUS_BAR.contains(point) || (self.platform == Platform::Android && NAVIGATION_BAR.contains(point)) {
            return Err("system bar");
        }
        let widgets = self.widgets();
        let modal = widgets.iter().any(|widget| widget.in_dialog);
        let reachable = |widget: &Widget| widget.in_dialog == modal && (!widget.in_list || LIST.contains(point));
        let takes_input = |widget: &Widget| !matches!(widget.kind, Kind::Title | Kind::Text | Kind::Glass);
        widgets
            .into_iter()
            .rfind(|widget| reachable(widget) && takes_input(widget) && widget.area.contains(point))
            .ok_or("nothing")
    }

    /// A finger goes down at `from` and up at `to`, in points.
    pub(crate) fn stroke(&mut self, from: Point, to: Point, millis: u64) {
        let name = |hit: Result<Widget, &str>| hit.map_or_else(str::to_owned, |widget| widget.label);
        let (start, end) = (self.hit(from), self.hit(to));
        if from != to {
            self.inputs.push(format!("stroke {} to {}", name(start.clone()), name(end)));
            if let Some(app) = self.app.as_mut().filter(|_| LIST.contains(from) && start.err() != Some("keyboard")) {
                app.scroll_by(from.y - to.y);
            }
            return;
        }
        self.inputs.push(format!("{} {}", if millis >= 500 { "hold" } else { "tap" }, name(start.clone())));
        if let Some(widget) = start.ok().filter(|widget| millis < 500 && !widget.disabled) {
            self.activate(&widget);
        }
    }

    pub(crate) fn activate(&mut self, widget: &Widget) {
        let id = self.running().unwrap_or_default().to_owned();
        match widget.label.as_str() {
            "Crash" => return self.crash(),
            "Vanish" => return self.stop(&id),
            "Freeze" => {
                let report = [
                    format!("ANR in {id} ({id}/.Main)"),
                    format!("PID: {}", self.pid),
                    "Reason: Input dispatching timed out".into(),
                ];
                self.log.extend(report.map(|line| (500, "E ActivityManager", line)));
            }
            "Allow" => _ = self.granted.insert("camera".into()),
            _ => {}
        }
        let broken = widget.label == "Sign in" && self.strikes(Fault::BrokenSignIn);
        if let Some(app) = &mut self.app {
            app.tap(widget, broken);
            self.keyboard = app.focus.is_some() && (self.keyboard || matches!(widget.kind, Kind::Field | Kind::Secret));
        }
    }

    /// Changes the text of the field that has the focus.
    pub(crate) fn edit(&mut self, what: &str, change: impl FnOnce(&mut String)) {
        self.inputs.push(what.into());
        if let Some(app) = &mut self.app {
            app.edit(change);
        }
    }

    /// Presses a key, by its Android code.
    pub(crate) fn key(&mut self, code: u64) {
        let what = format!("key {code}");
        match code {
            67 => return self.edit(&what, |text| _ = text.pop()),
            4 if self.keyboard => self.keyboard = false,
            3 | 4 => (self.in_front, self.keyboard) = (false, false),
            _ => {}
        }
        self.inputs.push(what);
    }
}
