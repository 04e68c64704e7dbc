//! What the browser reports, turned into the state of a session and signals for it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use uiproof_core::credential::secrets_in_header;
use uiproof_core::text::shorten;
use uiproof_core::{Domains, Event, LogLine, Request, Work};

use super::interception::{AwaitingBody, sent_request};
use crate::connection::{BROWSER, Listener, Outbox, text};
use crate::driver::{Dialog, Realm, Signal, Tab};
use crate::network::Network;
use crate::requests::{Awaited, Requests};
use crate::script::Scripts;
use crate::signals::Signals;

/// The prefix of the message in which a page script reports the URL that its document is about to navigate to.
pub(super) const LEAVING: &str = "leaving ";
/// How long to wait for the browser to begin a navigation that a page asked for. For `mailto:` it never does.
const NAVIGATION_START_TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_RECENT_REQUESTS: usize = 100;
const CRASH_CHECK_INTERVAL: Duration = Duration::from_millis(300);
const MAX_LOG_LINE: usize = 10_000;

/// A tab, or a frame in one.
#[derive(Default)]
pub(super) struct Frame {
    pub tab: String,
    /// Where its page script runs.
    pub realm: Option<Realm>,
    pub navigation: Option<Navigation>,
    /// Whether a page has opened it, and it has had no command since.
    pub new_pop_up: bool,
    /// Of a tab, its open dialog and the frame that opened it.
    pub dialog: Option<(Dialog, String)>,
    /// Of a tab, when its document loaded. `None` once an action has begun.
    loaded: Option<Instant>,
    /// Of a tab without a page script, since when nothing has been done to find out why.
    silent_since: Option<Instant>,
}

pub(super) struct Navigation {
    url: String,
    asked: Instant,
    /// The browser's id for it, once it has begun.
    id: Option<String>,
    /// Whether an action caused it, and not the page load.
    own: bool,
}

/// A page that comes back from Chromium's back-forward cache reports its console again, from the start.
#[derive(Default)]
struct Console {
    /// The browser's time of the newest entry.
    newest: f64,
    repeats_until: f64,
}

#[derive(Default)]
pub(crate) struct SessionState {
    /// The id of the session's user context. What happens in any other is ignored.
    pub user: String,
    pub scripts: Option<Scripts>,
    pub(super) frames: HashMap<String, Frame>,
    /// In the order of opening.
    pub tabs: Vec<String>,
    /// The tab that is being driven, unless it has closed.
    pub chosen: String,
    pub signals: Signals,
    pub network: Network,
    /// The id under which the browser keeps the bodies of requests, if it can.
    pub collector: Option<Value>,
    /// By the id of the command that asks for the body.
    pub(super) awaiting_bodies: HashMap<u64, AwaitingBody>,
    pub files_to_choose: Option<Vec<PathBuf>>,
    /// Whether the page script blocked this action's input, because it would have reached the wrong element.
    pub stopped: bool,
    /// The names of running downloads, and the ended ones with their files if they are whole.
    pub downloading: VecDeque<(Value, String)>,
    pub downloaded: VecDeque<(String, Option<String>)>,
    /// Where pages and frames may come from.
    domains: Option<Domains>,
    requests: Requests,
    /// The methods and URLs of the latest requests.
    latest: VecDeque<(String, String)>,
    workers: HashSet<Realm>,
    consoles: HashMap<Realm, Console>,
    secrets: HashSet<String>,
    dialogs: u64,
}

impl SessionState {
    pub fn new(user: &str, scripts: &Scripts, domains: Option<Domains>) -> SessionState {
        SessionState { user: user.to_owned(), scripts: Some(scripts.clone()), domains, ..SessionState::default() }
    }

    pub fn report(&mut self, event: Event) {
        self.signals.push(Signal::Event(event));
    }

    /// The tab that is being driven. When that closes, the one opened last takes its place.
    pub fn current(&self) -> Option<&String> {
        self.tabs.iter().find(|tab| **tab == self.chosen).or(self.tabs.last())
    }

    /// Whether the current tab has had no page script for a while, though it is not loading.
    pub fn is_due_for_a_crash_check(&mut self) -> bool {
        let Some(tab) = self.current().cloned().and_then(|id| self.frames.get_mut(&id)) else { return false };
        let is_silent = tab.realm.is_none() && tab.navigation.is_none() && tab.dialog.is_none();
        tab.silent_since = is_silent.then(|| tab.silent_since.unwrap_or_else(Instant::now));
        tab.silent_since.take_if(|since| since.elapsed() > CRASH_CHECK_INTERVAL).is_some()
    }

    /// Whether a tab has closed, or is frozen by a dialog.
    pub fn is_blocked(&self, tab: &str) -> bool {
        self.frames.get(tab).is_none_or(|tab| tab.dialog.is_some())
    }

    pub fn describe(&self, id: &str) -> Option<Tab> {
        let tab = self.frames.get(id)?;
        let work = |what: String, own: bool, began: Instant| {
            Work::task(what, (!own).then(|| tab.loaded.unwrap_or(began).elapsed()))
        };
        let is_live = |it: &&Navigation| it.id.is_some() || it.asked.elapsed() < NAVIGATION_START_TIMEOUT;
        let frames = self.frames.iter().filter(|(own, frame)| frame.tab == id && *own != id);
        let frames = frames.filter_map(|(_, frame)| frame.navigation.as_ref().filter(is_live));
        let frames = frames.map(|it| work(format!("a frame loading {}", it.url), it.own, it.asked));
        let requests = self.requests.work(|by| self.frames.get(by).is_some_and(|frame| frame.tab == id), tab.loaded);
        Some(Tab {
            id: id.to_owned(),
            dialog: tab.dialog.as_ref().map(|(dialog, _)| dialog.clone()),
            leaving_for: tab.navigation.as_ref().filter(is_live).map(|navigation| navigation.url.clone()),
            work: frames.chain(requests).collect(),
        })
    }

    /// Stops waiting for what the page load started. What starts from now on counts as caused by the action.
    pub fn begin_action(&mut self) {
        self.frames.values_mut().for_each(|frame| frame.loaded = None);
        self.requests.begin_action();
        self.stopped = false;
    }

    fn is_acting_on(&self, frame: &str) -> bool {
        self.frames.get(frame).and_then(|frame| self.frames.get(&frame.tab)).is_some_and(|tab| tab.loaded.is_none())
    }

    /// Notes that a frame is to load another document.
    pub fn leave(&mut self, frame: &str, url: &str, id: Option<&str>) {
        let (own, id) = (self.is_acting_on(frame), id.map(str::to_owned));
        if let Some(frame) = self.frames.get_mut(frame)
            && (id.is_some() || frame.navigation.as_ref().is_none_or(|running| running.id.is_none()))
        {
            frame.navigation = Some(Navigation { url: url.to_owned(), asked: Instant::now(), id, own });
        }
    }

    /// Notes that the page script in `realm` has gone.
    pub fn forget_realm(&mut self, realm: &str) {
        for frame in self.frames.values_mut() {
            self.signals.extend(frame.realm.take_if(|own| own == realm).map(Signal::Gone));
        }
    }
}

impl Listener for SessionState {
    fn on_reply(&mut self, command: u64, result: &Value) {
        self.take_body(command, result);
    }

    fn on_event(&mut self, outbox: &mut Outbox, _session: &str, method: &str, mut params: Value) {
        if method == "log.entryAdded" && self.is_repeated(&params) {
            return;
        }
        let id = params["context"].as_str().unwrap_or(text(&params["source"]["context"])).to_owned();
        match method {
            "browsingContext.contextCreated" if params["userContext"] == *self.user => {
                let parent = params["parent"].as_str().and_then(|parent| self.frames.get(parent));
                let tab = parent.map_or(id.clone(), |parent| parent.tab.clone());
                self.tabs.extend(params["parent"].is_null().then(|| id.clone()));
                let new_pop_up = params["originalOpener"].is_string();
                self.frames.insert(id, Frame { tab, new_pop_up, loaded: Some(Instant::now()), ..Frame::default() });
                self.report(Event::Invalidated);
            }
            "script.realmCreated" if params["type"] == "dedicated-worker" => {
                self.workers.insert(text(&params["realm"]).to_owned());
            }
            "script.realmCreated" => {
                self.consoles.entry(text(&params["realm"]).to_owned()).and_modify(|it| it.repeats_until = it.newest);
            }
            "script.realmDestroyed" => {
                self.workers.remove(text(&params["realm"]));
                self.forget_realm(text(&params["realm"]));
            }
            "log.entryAdded" if self.scripts.as_ref().is_some_and(|it| params["args"][0]["value"] == *it.channel) => {
                self.on_message(&id, text(&params["source"]["realm"]), text(&params["args"][1]["value"]).to_owned());
            }
            // A worker may belong to no frame, and the session has the browser to itself.
            "log.entryAdded" if id.is_empty() || self.frames.contains_key(&id) => self.log(&params),
            "network.authRequired" if params["isBlocked"] == true => self.authenticate(outbox, &params),
            "network.beforeRequestSent" => {
                let (request, url) = (&params["request"], text(&params["request"]["url"]));
                let is_page = !params["navigation"].is_null()
                    || matches!(text(&request["destination"]), "document" | "iframe" | "frame" | "object" | "embed");
                if params["isBlocked"] == true
                    && is_page
                    && self.domains.as_ref().is_some_and(|domains| !domains.allows(url))
                {
                    outbox.send(BROWSER, "network.failRequest", json!({ "request": request["request"] }));
                    return self.report(Event::Blocked(url.to_owned()));
                }
                self.take_request(outbox, &id, &params);
                self.network_event(id, method, &params);
            }
            _ if method.starts_with("network.") => self.network_event(id, method, &params),
            _ if !self.frames.contains_key(&id) => {}
            "script.message" => {
                if let Value::String(message) = params["data"]["value"].take() {
                    self.on_message(&id, text(&params["source"]["realm"]), message);
                }
            }
            "input.fileDialogOpened" => {
                if let Some(files) = self.files_to_choose.take() {
                    let element = json!({ "sharedId": params["element"]["sharedId"] });
                    outbox.send(
                        BROWSER,
                        "input.setFiles",
                        json!({ "context": id, "element": element, "files": files }),
                    );
                }
            }
            _ => self.frame_event(&id, method.trim_start_matches("browsingContext."), &params),
        }
    }
}

impl SessionState {
    fn is_repeated(&mut self, entry: &Value) -> bool {
        let Some(time) = entry["timestamp"].as_f64() else { return false };
        let console = self.consoles.entry(text(&entry["source"]["realm"]).to_owned()).or_default();
        console.newest = console.newest.max(time);
        console.repeats_until > 0.0 && time <= console.repeats_until
    }

    fn on_message(&mut self, id: &str, realm: &str, json: String) {
        if let Some(url) = json.strip_prefix(LEAVING) {
            return self.leave(id, url, None);
        }
        let Some(frame) = self.frames.get_mut(id) else { return };
        if json.starts_with(r#"{"type":"hello""#) {
            self.signals.extend(frame.realm.replace(realm.to_owned()).filter(|old| old != realm).map(Signal::Gone));
        }
        self.stopped |= json.starts_with(r#"{"type":"input""#) && json.contains(r#""outcome":"stopped""#);
        self.signals.push(Signal::Message { tab: frame.tab.clone(), realm: realm.to_owned(), json });
    }

    fn frame_event(&mut self, id: &str, event: &str, params: &Value) {
        let Some(frame) = self.frames.get_mut(id) else { return };
        let tab = frame.tab.clone();
        let is_this = |it: &mut Navigation| it.id.as_deref() == params["navigation"].as_str();
        match event {
            "contextDestroyed" => {
                let mut gone = vec![params];
                while let Some(info) = gone.pop() {
                    let frame = self.frames.remove(text(&info["context"]));
                    self.signals.extend(frame.and_then(|frame| frame.realm).map(Signal::Gone));
                    gone.extend(info["children"].as_array().into_iter().flatten());
                }
                self.tabs.retain(|tab| tab != id);
            }
            "navigationStarted" => self.leave(id, text(&params["url"]), Some(text(&params["navigation"]))),
            "navigationCommitted" | "domContentLoaded" | "load" => {
                // A page from the back-forward cache is committed under another id.
                let is_back = |it: &Navigation| event == "navigationCommitted" && it.url == params["url"];
                if frame.navigation.take_if(|it| is_this(it) || is_back(it)).is_some() {
                    (frame.loaded, frame.dialog) = (Some(Instant::now()), None);
                    self.requests.stop_awaiting(id);
                }
            }
            "navigationFailed" | "navigationAborted" => drop(frame.navigation.take_if(is_this)),
            // The old page may change its own address while the next is on its way.
            "fragmentNavigated" | "historyUpdated" => {
                frame.navigation.take_if(|it| it.id.is_none() || it.url == params["url"]);
            }
            "downloadWillBegin" => {
                frame.navigation = None;
                self.downloading.push_back((params["url"].clone(), text(&params["suggestedFilename"]).to_owned()));
            }
            "downloadEnd" => {
                let at = self.downloading.iter().position(|(url, _)| *url == params["url"]).unwrap_or_default();
                let file = params["filepath"].as_str().filter(|_| params["status"] == "complete").map(str::to_owned);
                self.downloaded.extend(self.downloading.remove(at).map(|(_, name)| (name, file)));
            }
            "userPromptOpened" => {
                self.dialogs += 1;
                let [kind, message, preset] = ["type", "message", "defaultValue"].map(|key| text(&params[key]).into());
                let dialog = (Dialog { kind, message, preset, number: self.dialogs }, id.to_owned());
                self.frames.entry(tab).and_modify(|tab| tab.dialog = Some(dialog));
            }
            "userPromptClosed" => drop(self.frames.entry(tab).and_modify(|tab| tab.dialog = None)),
            _ => return,
        }
        self.report(Event::Invalidated);
    }

    fn log(&mut self, entry: &Value) {
        let line = shorten(text(&entry["text"]), MAX_LOG_LINE);
        let level = match text(&entry["level"]) {
            "warn" => "warning",
            level => level,
        };
        // Firefox logs its own warnings with the type of a script error, but with no stack and no error name.
        let name = line.split(':').next().unwrap_or_default();
        let was_thrown = entry["stackTrace"].is_object() || name.ends_with("Error") || name == "uncaught exception";
        // A response that CORS hid from the page is reported only in this log entry.
        let blocked = name == "Cross-Origin Request Blocked" && entry["type"] == "javascript";
        if blocked {
            let url = line.split(' ').find(|word| word.starts_with("http")).unwrap_or_default();
            let url = url.strip_suffix('.').unwrap_or(url).to_owned();
            let method = self.latest.iter().rfind(|(_, own)| *own == url).map_or("GET", |(method, _)| method).into();
            self.report(Event::Request(Request { method, url, failure: Some(name.into()), ..Request::default() }));
        }
        self.report(match (entry["type"] == "javascript" && was_thrown && !blocked, level) {
            (true, "error") => Event::PageError(line),
            _ => Event::Log(LogLine { source: "console".into(), level: level.into(), text: line }),
        });
    }

    fn network_event(&mut self, frame: String, method: &str, params: &Value) {
        let request = &params["request"];
        let id = format!("{}/{}", text(&request["request"]), params["redirectCount"]);
        self.note_secrets(&request["headers"]);
        self.note_secrets(&params["response"]["headers"]);
        let url = text(&request["url"]);
        if method == "network.beforeRequestSent" {
            if !url.starts_with("http") || !(frame.is_empty() || self.frames.contains_key(&frame)) {
                return;
            }
            let is_awaited = match (text(&request["destination"]), text(&request["initiatorType"])) {
                _ if self.scripts.as_ref().is_some_and(|scripts| scripts.is_background(url)) => false,
                ("script" | "style", _) => true,
                // A page's own fetches are left to `js/hooks`, but a worker's cannot be told from those.
                ("", kind) if kind != "beacon" && !self.workers.is_empty() => !self.requests.is_poll(url),
                _ => false,
            };
            let is_code = request["destination"] != "";
            let awaited = is_awaited.then(|| Awaited { own: self.is_acting_on(&frame), by: frame.clone(), is_code });
            self.latest.drain(..self.latest.len().saturating_sub(MAX_RECENT_REQUESTS));
            self.latest.push_back((text(&request["method"]).to_owned(), url.to_owned()));
            return self.requests.begin(&id, &frame, &sent_request(params), awaited);
        }
        if !self.take_response(&frame, params) {
            return;
        }
        let failure = params["errorText"].as_str().filter(|cause| !cause.ends_with("_ABORTED"));
        self.requests.answer(&id, params["response"]["status"].as_u64(), failure, &mut self.signals);
        if matches!(method, "network.responseCompleted" | "network.fetchError") {
            self.requests.finish(&id, &mut self.signals);
        }
    }

    fn note_secrets(&mut self, headers: &Value) {
        for header in headers.as_array().into_iter().flatten() {
            for secret in secrets_in_header(text(&header["name"]), text(&header["value"]["value"])) {
                if self.secrets.insert(secret.to_owned()) {
                    self.report(Event::Secret(secret.into()));
                }
            }
        }
    }
}
