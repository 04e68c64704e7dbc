//! One session's browser context: its tabs, frames and workers, and how each is set up before it runs.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use uiproof_core::{Domains, Event, MAX_BODY_BYTES, Theme, Work};

use crate::app::App;
use crate::connection::Outbox;
use crate::driver::{Dialog, Prelude, Signal, Tab};
use crate::network::Network;
use crate::opening::{Screen, Wanted};
use crate::requests::Requests;
use crate::script::Scripts;
use crate::signals::Signals;

/// The name of the isolated world, and of the function that the page script sends its messages with.
pub(super) const WORLD: &str = "uiproof";
const POST: &str = "uiproofPost";
/// How long to wait for the browser to begin a navigation that a page asked for. For `mailto:` it never does.
const NAVIGATION_START_TIMEOUT: Duration = Duration::from_millis(1500);

pub(super) fn auto_attach() -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })
}

/// A page, a frame in a process of its own, or a worker.
pub(super) struct Attached {
    /// `page`, `iframe`, `worker`, `service_worker` and so on.
    pub kind: String,
    /// The tab that it belongs to. A tab's id is also that of its top frame.
    pub tab: String,
    /// The ids of the execution contexts that page scripts run in.
    pub realms: HashSet<u64>,
}

pub(super) struct TabState {
    pub id: String,
    pub session: String,
    pub dialog: Option<Dialog>,
    pub crashed: bool,
    /// When its top document loaded. `None` once an action has begun.
    pub loaded: Option<Instant>,
}

pub(super) struct Navigation {
    pub tab: String,
    pub url: String,
    pub asked: Instant,
    /// Whether the browser has begun it.
    pub begun: bool,
    /// Whether an action caused it, and not the page load.
    pub own: bool,
}

impl Navigation {
    /// One that an action has just asked for.
    pub fn asked(tab: String, url: &str) -> Self {
        Navigation { tab, url: url.to_owned(), asked: Instant::now(), begun: false, own: true }
    }
}

/// All that a context's set-up depends on. Two unused contexts with equal conditions are interchangeable.
#[derive(Clone, PartialEq)]
pub(super) struct Conditions {
    /// The scripts are made from this.
    app: App,
    pub screen: Screen,
    pub theme: Theme,
    reduced_motion: bool,
    locale: Option<String>,
    time_zone: Option<String>,
    pub domains: Option<Domains>,
}

impl Conditions {
    pub fn new(screen: Screen, Wanted { app, launch, .. }: &Wanted<'_>) -> Self {
        Conditions {
            app: App::clone(app),
            screen,
            theme: launch.theme.unwrap_or_default(),
            reduced_motion: launch.reduced_motion,
            locale: launch.locale.clone(),
            time_zone: launch.time_zone.clone(),
            domains: launch.domains.clone(),
        }
    }
}

pub(super) struct Context {
    pub scripts: Scripts,
    pub conditions: Conditions,
    /// Whether the browser lacks some of what the scripts need.
    pub is_older: bool,
    pub attached: HashMap<String, Attached>,
    /// In the order of opening.
    pub tabs: Vec<TabState>,
    /// The tab that is being driven, unless it has closed.
    pub chosen: String,
    pub signals: Signals,
    /// By the id of the frame.
    pub navigations: HashMap<String, Navigation>,
    pub requests: Requests,
    pub dialogs: u64,
    pub secrets: HashSet<String>,
    pub network: Network,
    pub offline: bool,
    pub position: Option<Value>,
    pub preludes: Vec<Prelude>,
    /// Each prelude's source, with a DevTools session that has it and its id there.
    pub added_preludes: Vec<(String, String, Value)>,
    /// The same without the id, by the command whose reply brings that.
    pub adding_preludes: HashMap<u64, (String, String)>,
    /// The data of a drag that a page has begun.
    pub drag: Option<Value>,
    pub files_to_choose: Option<Vec<PathBuf>>,
    /// The names of running downloads by their ids, and the ended ones: id, name, and whether it is whole.
    pub downloading: HashMap<String, String>,
    pub downloaded: VecDeque<(String, String, bool)>,
}

impl Context {
    pub fn new(scripts: &Scripts, conditions: Conditions) -> Self {
        Context {
            scripts: scripts.clone(),
            conditions,
            is_older: false,
            attached: HashMap::new(),
            tabs: Vec::new(),
            chosen: String::new(),
            signals: Signals::default(),
            navigations: HashMap::new(),
            requests: Requests::default(),
            dialogs: 0,
            secrets: HashSet::new(),
            network: Network::default(),
            offline: false,
            position: None,
            preludes: Vec::new(),
            added_preludes: Vec::new(),
            adding_preludes: HashMap::new(),
            drag: None,
            files_to_choose: None,
            downloading: HashMap::new(),
            downloaded: VecDeque::new(),
        }
    }

    pub fn report(&mut self, event: Event) {
        self.signals.push(Signal::Event(event));
    }

    /// The tab that is being driven. When that closes, the one opened last takes its place.
    pub fn current(&self) -> Option<&TabState> {
        self.tabs.iter().find(|tab| tab.id == self.chosen).or(self.tabs.last())
    }

    pub fn tab_mut(&mut self, id: &str) -> Option<&mut TabState> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    fn live_navigations(&self) -> impl Iterator<Item = (&String, &Navigation)> {
        self.navigations
            .iter()
            .filter(|(_, navigation)| navigation.begun || navigation.asked.elapsed() < NAVIGATION_START_TIMEOUT)
    }

    /// Whether the browser holds back calls to a tab: it does while another page is on its way.
    pub fn is_leaving(&self, tab: &str) -> bool {
        self.navigations.get(tab).is_some_and(|navigation| navigation.begun)
    }

    pub fn describe(&self, tab: &TabState) -> Tab {
        let work = |what: String, own: bool, began: Instant| {
            Work::task(what, (!own).then(|| tab.loaded.unwrap_or(began).elapsed()))
        };
        let frames =
            self.live_navigations().filter(|(frame, navigation)| navigation.tab == tab.id && **frame != tab.id);
        let frames = frames.map(|(_, frame)| work(format!("a frame loading {}", frame.url), frame.own, frame.asked));
        let requests = self.requests.work(|by| by == tab.id, tab.loaded);
        Tab {
            id: tab.id.clone(),
            dialog: tab.dialog.clone(),
            leaving_for: self
                .live_navigations()
                .find(|(frame, _)| **frame == tab.id)
                .map(|(_, navigation)| navigation.url.clone()),
            work: frames.chain(requests).collect(),
        }
    }

    /// Stops waiting for what the page load started. What starts from now on counts as caused by the action.
    pub fn begin_action(&mut self) {
        self.tabs.iter_mut().for_each(|tab| tab.loaded = None);
        self.requests.begin_action();
    }

    /// The commands that give a page its screen, theme and position.
    pub fn emulation(&self, kind: &str) -> Vec<(&'static str, Value)> {
        let Screen { size: (width, height), density, touch, .. } = self.conditions.screen;
        let theme = self.conditions.theme.as_str();
        let mut features = vec![json!({ "name": "prefers-color-scheme", "value": theme })];
        features.extend(
            self.conditions.reduced_motion.then(|| json!({ "name": "prefers-reduced-motion", "value": "reduce" })),
        );
        let mut commands = vec![("Emulation.setEmulatedMedia", json!({ "features": features }))];
        commands.extend(self.position.clone().map(|position| ("Emulation.setGeolocationOverride", position)));
        if kind == "page" {
            let metrics = json!({ "width": width, "height": height, "screenWidth": width, "screenHeight": height, "deviceScaleFactor": density, "mobile": touch });
            commands.push(("Emulation.setDeviceMetricsOverride", metrics));
        }
        commands.extend(
            touch.then(|| ("Emulation.setTouchEmulationEnabled", json!({ "enabled": true, "maxTouchPoints": 5 }))),
        );
        commands
    }

    /// The commands that set the locale and time zone. A renderer process accepts each only once.
    pub fn region(&self) -> Vec<(&'static str, Value)> {
        let locale = self.conditions.locale.iter().flat_map(|locale| {
            [
                ("Emulation.setLocaleOverride", json!({ "locale": locale })),
                ("Emulation.setUserAgentOverride", json!({ "userAgent": "", "acceptLanguage": locale })),
            ]
        });
        locale
            .chain(
                self.conditions
                    .time_zone
                    .iter()
                    .map(|zone| ("Emulation.setTimezoneOverride", json!({ "timezoneId": zone }))),
            )
            .collect()
    }

    /// The parameters that pause each request which the session decides about, or which the policy may block.
    pub fn interception(&self) -> Option<Value> {
        let pattern = match &self.conditions.domains {
            _ if self.network.intercepts() => json!({ "urlPattern": "*" }),
            Some(_) => json!({ "urlPattern": "*", "resourceType": "Document" }),
            None => return None,
        };
        Some(json!({ "patterns": [pattern], "handleAuthRequests": self.network.credentials.is_some() }))
    }

    /// The command that cuts a target off from the network, or connects it.
    pub fn connectivity(&self) -> (&'static str, Value) {
        let params = json!({ "offline": self.offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
        ("Network.emulateNetworkConditions", params)
    }

    pub fn page_script(&self) -> String {
        let first = if self.is_older { super::older::fill_gaps() } else { String::new() };
        first + &self.scripts.page_script(&format!("message => {POST}(message)"))
    }

    /// Prepares a target that has just been attached and has not run yet.
    pub fn set_up(&mut self, outbox: &mut Outbox, session: &str, kind: &str) {
        let mut commands = vec![
            ("Runtime.enable", json!({})),
            (
                "Network.enable",
                json!({ "maxPostDataSize": MAX_BODY_BYTES, "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 }),
            ),
        ];
        if matches!(kind, "page" | "iframe") {
            let script = |source: &str| json!({ "source": source, "runImmediately": true });
            let mut page_script = script(&self.page_script());
            page_script["worldName"] = WORLD.into();
            commands.extend([
                ("Page.enable", json!({})),
                ("Inspector.enable", json!({})),
                ("Runtime.addBinding", json!({ "name": POST, "executionContextName": WORLD })),
                ("Page.addScriptToEvaluateOnNewDocument", page_script),
                ("Page.addScriptToEvaluateOnNewDocument", script(&self.scripts.hooks())),
                ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
                ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
                ("Input.setInterceptDrags", json!({ "enabled": true })),
            ]);
            let ignore = ("Security.setIgnoreCertificateErrors", json!({ "ignore": true }));
            commands.extend(self.conditions.app.accept_invalid_certs.then_some(ignore));
            commands.extend(self.emulation(kind).into_iter().chain(self.region()));
        }
        commands.extend(self.interception().map(|patterns| ("Fetch.enable", patterns)));
        commands.extend(self.offline.then(|| self.connectivity()));
        for (method, params) in commands {
            outbox.send(session, method, params);
        }
        for prelude in self.preludes.iter().filter(|_| matches!(kind, "page" | "iframe")) {
            // The target's first document has not run yet, so it needs every prelude.
            let (method, params) = adding(&prelude.source, true);
            self.adding_preludes
                .insert(outbox.send(session, method, params), (prelude.source.clone(), session.to_owned()));
        }
        outbox.send(session, "Target.setAutoAttach", auto_attach());
        outbox.send(session, "Runtime.runIfWaitingForDebugger", json!({}));
    }
}

/// The command that adds a script to the page's world of every new document.
pub(super) fn adding(source: &str, runs_now: bool) -> (&'static str, Value) {
    ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source, "runImmediately": runs_now }))
}
