//! What the browser reports, turned into the state of a context and signals for its session.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use serde_json::{Value, json};
use uiproof_core::credential::secrets_in_header;
use uiproof_core::text::shorten;
use uiproof_core::{Event, LogLine};

use super::context::{Attached, Context, Navigation, TabState};
use super::interception::sent_request;
use crate::connection::{Listener, Outbox, text};
use crate::driver::{Dialog, Signal};
use crate::requests::Awaited;

const MAX_LOG_LINE: usize = 10_000;

/// The browser contexts that are our sessions.
#[derive(Default)]
pub(super) struct Contexts {
    pub by_id: HashMap<String, Context>,
    /// The id of the context that each DevTools session belongs to.
    pub owners: HashMap<String, String>,
}

impl Listener for Contexts {
    fn on_reply(&mut self, command: u64, result: &Value) {
        for context in self.by_id.values_mut() {
            let added = context.adding_preludes.remove(&command);
            context
                .added_preludes
                .extend(added.map(|(source, session)| (source, session, result["identifier"].clone())));
        }
    }

    /// Hands an event to the context that it is about.
    fn on_event(&mut self, outbox: &mut Outbox, session: &str, method: &str, params: Value) {
        let Contexts { by_id: contexts, owners } = self;
        match method {
            "Target.attachedToTarget" => {
                let (info, child) = (&params["targetInfo"], text(&params["sessionId"]));
                let owner = owners.get(session).map_or(text(&info["browserContextId"]), String::as_str).to_owned();
                let Some(context) = contexts.get_mut(&owner) else {
                    outbox.send(child, "Runtime.runIfWaitingForDebugger", json!({}));
                    outbox.send(session, "Target.detachFromTarget", json!({ "sessionId": child }));
                    return;
                };
                owners.insert(child.to_owned(), owner);
                context.attach(session, child, info);
                context.set_up(outbox, child, text(&info["type"]));
            }
            "Target.detachedFromTarget" => {
                let child = text(&params["sessionId"]);
                if let Some(context) = owners.remove(child).and_then(|owner| contexts.get_mut(&owner)) {
                    context.detach(child);
                }
            }
            "Browser.downloadProgress" if params["state"] != "inProgress" => {
                for context in contexts.values_mut() {
                    let ended = context.downloading.remove_entry(text(&params["guid"]));
                    context.downloaded.extend(ended.map(|(id, name)| (id, name, params["state"] == "completed")));
                }
            }
            _ => {
                if let Some(context) = owners.get(session).and_then(|owner| contexts.get_mut(owner)) {
                    context.on_event(outbox, session, method, params);
                }
            }
        }
    }
}

impl Context {
    fn attach(&mut self, parent: &str, session: &str, info: &Value) {
        let (kind, id) = (text(&info["type"]).to_owned(), text(&info["targetId"]).to_owned());
        let tab = self.attached.get(parent).filter(|_| kind != "page").map_or(id.clone(), |parent| parent.tab.clone());
        if kind == "page" {
            self.tabs.push(TabState {
                id,
                session: session.to_owned(),
                dialog: None,
                crashed: false,
                loaded: Some(Instant::now()),
            });
        }
        self.attached.insert(session.to_owned(), Attached { kind, tab, realms: HashSet::new() });
        self.report(Event::Invalidated);
    }

    fn detach(&mut self, session: &str) {
        self.leave_documents(session);
        self.attached.remove(session);
        self.tabs.retain(|tab| tab.session != session);
        self.added_preludes.retain(|(_, own, _)| own != session);
        self.requests.forget_sender(session);
        self.navigations.retain(|_, navigation| self.tabs.iter().any(|tab| tab.id == navigation.tab));
    }

    fn leave_documents(&mut self, session: &str) {
        let realms = self.attached.get_mut(session).map(|attached| std::mem::take(&mut attached.realms));
        realms.into_iter().flatten().for_each(|id| self.signals.push(Signal::Gone(format!("{session}/{id}"))));
    }

    fn on_event(&mut self, outbox: &mut Outbox, session: &str, method: &str, mut params: Value) {
        let Some(attached) = self.attached.get_mut(session) else { return };
        let tab = attached.tab.clone();
        match method {
            "Runtime.bindingCalled" => {
                let (Some(id), Value::String(json)) = (params["executionContextId"].as_u64(), params["payload"].take())
                else {
                    return;
                };
                attached.realms.insert(id);
                self.signals.push(Signal::Message { tab, realm: format!("{session}/{id}"), json });
            }
            "Runtime.executionContextDestroyed" => {
                if let Some(id) = params["executionContextId"].as_u64().filter(|id| attached.realms.remove(id)) {
                    self.signals.push(Signal::Gone(format!("{session}/{id}")));
                }
            }
            "Runtime.executionContextsCleared" => self.leave_documents(session),
            "Runtime.consoleAPICalled" => {
                let words: Vec<String> = params["args"].as_array().into_iter().flatten().map(console_text).collect();
                let level = match text(&params["type"]) {
                    "error" | "assert" => "error",
                    level @ ("warning" | "debug") => level,
                    _ => "info",
                };
                self.report(Event::Log(LogLine {
                    source: "console".into(),
                    level: level.into(),
                    text: shorten(&words.join(" "), MAX_LOG_LINE),
                }));
            }
            "Runtime.exceptionThrown" => {
                self.report(Event::PageError(shorten(&thrown(&params["exceptionDetails"]), MAX_LOG_LINE)))
            }
            "Inspector.targetCrashed" => {
                let what = if attached.kind == "page" { "the page's process ended" } else { "a frame's process ended" };
                if let Some(tab) = self.tab_mut(&tab) {
                    tab.crashed = true;
                    self.report(Event::Crash(what.into()));
                }
            }
            "Input.dragIntercepted" => self.drag = Some(params["data"].take()),
            "Fetch.requestPaused" => self.resume_request(outbox, session, &params),
            "Fetch.authRequired" => self.authenticate(outbox, session, &params),
            _ if method.starts_with("Page.") => self.page_event(outbox, session, tab, method, &params),
            _ if method.starts_with("Network.") => self.network_event(session, tab, method, &params),
            _ => {}
        }
    }

    fn page_event(&mut self, outbox: &mut Outbox, session: &str, tab: String, method: &str, params: &Value) {
        let frame = params["frameId"].as_str().unwrap_or(text(&params["frame"]["id"])).to_owned();
        match method {
            "Page.frameRequestedNavigation" if params["disposition"] != "currentTab" => return,
            "Page.frameStartedNavigating"
                if text(&params["navigationType"]).to_ascii_lowercase().ends_with("samedocument") =>
            {
                self.navigations.entry(frame).or_insert(Navigation::asked(tab, text(&params["url"])));
            }
            "Page.frameRequestedNavigation" | "Page.frameStartedNavigating" => {
                let own = self.tab_mut(&tab).is_some_and(|tab| tab.loaded.is_none());
                let (url, begun) = (text(&params["url"]).to_owned(), method == "Page.frameStartedNavigating");
                if !begun && self.conditions.domains.is_some() && url.starts_with("file:") {
                    self.report(Event::Blocked(url.clone()));
                }
                self.navigations.insert(frame, Navigation { tab, url, asked: Instant::now(), begun, own });
            }
            // Browsers before version 135 do not say that they have started navigating.
            "Page.frameStartedLoading" => {
                self.navigations.get_mut(&frame).into_iter().for_each(|navigation| navigation.begun = true)
            }
            "Page.frameNavigated" => {
                self.navigations.remove(&frame);
                if let Some(state) = self.tab_mut(&frame) {
                    (state.loaded, state.dialog) = (Some(Instant::now()), None);
                    self.navigations.retain(|_, navigation| navigation.tab != tab);
                    self.requests.stop_awaiting(&tab);
                }
            }
            // The old page may change its own address, or finish loading, while the next is on its way.
            "Page.navigatedWithinDocument" => {
                if self
                    .navigations
                    .get(&frame)
                    .is_some_and(|navigation| !navigation.begun || navigation.url == params["url"])
                {
                    self.navigations.remove(&frame);
                }
            }
            "Page.frameStoppedLoading" if self.is_leaving(&frame) => drop(self.navigations.remove(&frame)),
            "Page.frameDetached" => drop(self.navigations.remove(&frame)),
            "Page.downloadWillBegin" => {
                self.navigations.remove(&frame);
                self.downloading
                    .insert(text(&params["guid"]).to_owned(), text(&params["suggestedFilename"]).to_owned());
            }
            "Page.javascriptDialogOpening" => {
                self.dialogs += 1;
                let [kind, message, preset] =
                    ["type", "message", "defaultPrompt"].map(|key| text(&params[key]).to_owned());
                let dialog = Dialog { kind, message, preset, number: self.dialogs };
                self.tab_mut(&tab).into_iter().for_each(|tab| tab.dialog = Some(dialog.clone()));
            }
            "Page.javascriptDialogClosed" => self.tab_mut(&tab).into_iter().for_each(|tab| tab.dialog = None),
            "Page.fileChooserOpened" => {
                if let Some(files) = self.files_to_choose.take() {
                    outbox.send(
                        session,
                        "DOM.setFileInputFiles",
                        json!({ "files": files, "backendNodeId": params["backendNodeId"] }),
                    );
                }
            }
            "Page.loadEventFired" | "Page.domContentEventFired" => {}
            _ => return,
        }
        self.report(Event::Invalidated);
    }

    fn network_event(&mut self, session: &str, tab: String, method: &str, params: &Value) {
        self.note_traffic(&tab, method, params);
        let id = text(&params["requestId"]);
        match method {
            "Network.requestWillBeSent" => {
                let request = &params["request"];
                self.note_secrets(&request["headers"]);
                self.requests.answer(id, params["redirectResponse"]["status"].as_u64(), None, &mut self.signals);
                let url = text(&request["url"]);
                if url.starts_with("data:") || url.starts_with("blob:") {
                    return;
                }
                // A page's own fetches are left to `js/hooks`, which knows what caused them.
                let is_awaited = match (self.attached[session].kind.as_str(), text(&params["type"])) {
                    _ if self.scripts.is_background(url) => false,
                    ("worker", "Fetch" | "XHR") => !self.requests.is_poll(url),
                    ("page" | "iframe", "Script" | "Stylesheet") => params["loaderId"] != "",
                    _ => false,
                };
                let own = self.tab_mut(&tab).is_some_and(|tab| tab.loaded.is_none());
                let is_code = !matches!(text(&params["type"]), "Fetch" | "XHR");
                self.requests.begin(
                    id,
                    session,
                    &sent_request(id, request),
                    is_awaited.then_some(Awaited { by: tab, own, is_code }),
                );
            }
            "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => {
                self.note_secrets(&params["headers"])
            }
            "Network.responseReceived" => {
                self.requests.answer(id, params["response"]["status"].as_u64(), None, &mut self.signals)
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let failure = params["errorText"].as_str().filter(|_| params["canceled"] != true);
                self.requests.answer(id, None, failure, &mut self.signals);
                self.requests.finish(id, &mut self.signals);
            }
            _ => {}
        }
    }

    fn note_secrets(&mut self, headers: &Value) {
        for (name, value) in headers.as_object().into_iter().flatten() {
            for secret in secrets_in_header(name, text(value)) {
                if self.secrets.insert(secret.to_owned()) {
                    self.report(Event::Secret(secret.into()));
                }
            }
        }
    }
}

/// A value that the page logged or threw, as the console shows it.
fn console_text(object: &Value) -> String {
    match (&object["value"], object["preview"]["properties"].as_array()) {
        (Value::String(text), _) => text.clone(),
        (Value::Null, Some(fields)) if object["subtype"] != "error" => {
            let fields: Vec<String> =
                fields.iter().map(|field| format!("{}: {}", text(&field["name"]), text(&field["value"]))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        (Value::Null, _) => ["description", "subtype", "type"]
            .iter()
            .find_map(|key| object[key].as_str())
            .unwrap_or_default()
            .to_owned(),
        (value, _) => value.to_string(),
    }
}

/// The message and stack of an exception.
pub(super) fn thrown(details: &Value) -> String {
    if details["exception"].is_object() {
        console_text(&details["exception"])
    } else {
        text(&details["text"]).to_owned()
    }
}
