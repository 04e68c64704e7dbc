//! One session over BiDi: a fresh user context in a browser that it has to itself, and the ways to send commands.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use uiproof_core::{Deadline, MAX_BODY_BYTES, Result};

use super::events::{Frame, LEAVING, SessionState};
use crate::actions::standard_call;
use crate::connection::{BROWSER, Reply, no_answer, text};
use crate::driver::{Realm, RemoteFiles, no_tab, protocol_error, script_threw};
use crate::opening::Wanted;
use crate::script::Scripts;

pub(crate) type Connection = crate::connection::Connection<SessionState>;

/// The name of the isolated world.
const SANDBOX: &str = "uiproof";

/// Where the browser's files are.
pub(crate) enum Files {
    /// On this machine, with downloads in this folder.
    Local(PathBuf),
    #[cfg_attr(not(feature = "webdriver"), allow(dead_code, reason = "only a remote browser has it"))]
    Remote(Box<dyn RemoteFiles>),
}

pub(crate) struct Session {
    pub(super) connection: Arc<Connection>,
    pub(super) user: String,
    pub(super) scripts: Scripts,
    pub(super) files: Files,
    /// The commands that leave the browser as it was.
    undo: Vec<(&'static str, Value)>,
    /// The phases in which requests are paused.
    intercepted: Vec<&'static str>,
    /// The source of each prelude, and the browser's id for it.
    pub(super) preludes: Vec<(String, Value)>,
    /// Called when the session ends, with whether the browser is clean enough to be reused.
    release: Option<Box<dyn FnOnce(bool) + Send>>,
}

impl Session {
    /// Opens a user context with one blank tab.
    pub fn open(
        connection: Arc<Connection>,
        release: impl FnOnce(bool) + Send + 'static,
        wanted: &Wanted<'_>,
        files: Files,
    ) -> Result<Session> {
        let Wanted { app, scripts, launch, size, deadline } = *wanted;
        // A grid collects the downloads of the default user context only. Its browser is new, so that one is clean too.
        let (user, undo, first_tabs) = if matches!(&files, Files::Remote(remote) if remote.require_downloads().is_ok())
        {
            let tree = connection.call("browsingContext.getTree", json!({ "maxDepth": 0 }), deadline)?;
            ("default".to_owned(), Vec::new(), tree["contexts"].as_array().cloned().unwrap_or_default())
        } else {
            let options = if app.accept_invalid_certs { json!({ "acceptInsecureCerts": true }) } else { json!({}) };
            let created = connection.call("browser.createUserContext", options, deadline)?;
            (text(&created["userContext"]).to_owned(), vec![("browser.removeUserContext", created)], Vec::new())
        };
        connection.with(|state| *state = SessionState::new(&user, scripts, launch.domains.clone()));
        let scripts = scripts.clone();
        let mut session = Session {
            connection,
            user,
            scripts,
            files,
            undo,
            intercepted: Vec::new(),
            preludes: Vec::new(),
            release: Some(Box::new(release)),
        };
        session.subscribe(&["browsingContext", "script", "network", "log"], deadline)?;
        // The page script comes first, as it must listen for input before anything else does.
        session.preload(session.page_script(), deadline)?;
        session
            .preload(json!({ "functionDeclaration": format!("() => {{{}}}", session.scripts.hooks()) }), deadline)?;
        session.resize(size, deadline)?;
        if launch.domains.is_some() {
            session.pause_requests("beforeRequestSent", deadline)?;
        }
        if session.is_local() {
            // Firefox would ask a person for the password, and never load the page.
            session.pause_requests("authRequired", deadline)?;
        }
        session.collect_bodies(deadline);
        if let Some(locale) = &launch.locale {
            session.call_user("emulation.setLocaleOverride", json!({ "locale": locale }), deadline)?;
        }
        if let Some(zone) = &launch.time_zone {
            session.call_user("emulation.setTimezoneOverride", json!({ "timezone": zone }), deadline)?;
        }
        if let Files::Local(folder) = &session.files {
            let saving = json!({ "downloadBehavior": { "type": "allowed", "destinationFolder": folder } });
            // An older browser saves where its profile says.
            drop(session.call_user("browser.setDownloadBehavior", saving, deadline));
        }
        session.open_tab(deadline)?;
        first_tabs.iter().try_for_each(|tab| session.close_tab(text(&tab["context"]), deadline))?;
        Ok(session)
    }

    pub(super) fn close_tab(&self, id: &str, deadline: Deadline) -> Result<()> {
        self.connection.call("browsingContext.close", json!({ "context": id }), deadline)?;
        self.wait(deadline, |state| state.tabs.iter().all(|tab| tab != id).then_some(()))?
            .ok_or_else(|| no_answer("closing a tab"))
    }

    pub(super) fn subscribe(&mut self, events: &[&str], deadline: Deadline) -> Result<()> {
        let made = self.connection.call("session.subscribe", json!({ "events": events }), deadline)?;
        self.undo.push(("session.unsubscribe", json!({ "subscriptions": [made["subscription"]] })));
        Ok(())
    }

    /// Pauses every request in this phase from now on, so that the session can decide about it.
    pub(super) fn pause_requests(&mut self, phase: &'static str, deadline: Deadline) -> Result<()> {
        if !self.intercepted.contains(&phase) {
            let added = self.connection.call("network.addIntercept", json!({ "phases": [phase] }), deadline)?;
            self.undo.push(("network.removeIntercept", json!({ "intercept": added["intercept"] })));
            self.intercepted.push(phase);
        }
        Ok(())
    }

    /// Has the browser keep the bodies of requests. In an older one, which refuses, they are unknown.
    fn collect_bodies(&mut self, deadline: Deadline) {
        let wanted = json!({ "dataTypes": ["request"], "maxEncodedDataSize": MAX_BODY_BYTES });
        if let Ok(added) = self.connection.call("network.addDataCollector", wanted, deadline) {
            self.with_state(|state| state.collector = Some(added["collector"].clone()));
            self.undo.push(("network.removeDataCollector", added));
        }
    }

    /// The call that starts a page script.
    fn page_script(&self) -> Value {
        let leaving = standard_call("watchLeaving", &format!("url => post('{LEAVING}' + url)"));
        let post = standard_call("messenger", &format!("'{}', channel", self.scripts.channel));
        json!({
            "functionDeclaration": format!("channel => {{const post = {post};{};{leaving}}}", self.scripts.page_script("post")),
            "arguments": [{ "type": "channel", "value": { "channel": SANDBOX } }],
            "sandbox": SANDBOX,
        })
    }

    /// Adds a script to every new document, and gives its id.
    pub(super) fn preload(&mut self, script: Value, deadline: Deadline) -> Result<Value> {
        let id = self.call_user("script.addPreloadScript", script, deadline)?["script"].take();
        self.undo.push(("script.removePreloadScript", json!({ "script": id })));
        Ok(id)
    }

    pub(super) fn remove_preload(&mut self, id: &Value, deadline: Deadline) -> Result<()> {
        self.undo.retain(|(_, params)| params["script"] != *id);
        self.connection.call("script.removePreloadScript", json!({ "script": id }), deadline).map(drop)
    }

    pub(super) fn with_state<T>(&self, read: impl FnOnce(&mut SessionState) -> T) -> T {
        self.connection.with(read)
    }

    pub(super) fn wait<T>(
        &self,
        deadline: Deadline,
        ready: impl FnMut(&mut SessionState) -> Option<T>,
    ) -> Result<Option<T>> {
        self.connection.wait(deadline, ready)
    }

    pub(super) fn current(&self) -> Result<String> {
        self.with_state(|state| state.current().cloned()).ok_or_else(no_tab)
    }

    pub(super) fn call_user(&self, method: &str, mut params: Value, deadline: Deadline) -> Result<Value> {
        params["userContexts"] = json!([self.user]);
        self.connection.call(method, params, deadline)
    }

    /// A pop-up from its opener's origin keeps its first, blank window. chromedriver waits for a new one before it
    /// sends any input or script there, so it is made to report the old one again. Other browsers refuse the first call.
    pub(super) fn wake_pop_up(&self, tab: &str, deadline: Deadline) {
        let is_due = |frame: &mut Frame| frame.navigation.is_none() && std::mem::take(&mut frame.new_pop_up);
        if self.with_state(|state| state.frames.get_mut(tab).is_some_and(is_due))
            && let Ok(found) = self.connection.call("goog:cdp.getSession", json!({ "context": tab }), deadline)
        {
            for method in ["Runtime.disable", "Runtime.enable"] {
                let command = json!({ "method": method, "session": found["session"] });
                drop(self.connection.call("goog:cdp.sendCommand", command, deadline));
            }
        }
    }

    /// Sends a command about the tab. `None` if the tab opens a dialog or closes first.
    pub(super) fn request_tab(&self, method: &str, mut params: Value, deadline: Deadline) -> Result<Option<Reply>> {
        let tab = self.current()?;
        self.wake_pop_up(&tab, deadline);
        let target = if method.starts_with("script.") { &mut params["target"] } else { &mut params };
        target["context"] = tab.as_str().into();
        self.connection.request(BROWSER, (method, params), deadline, |state| state.is_blocked(&tab))
    }

    pub(super) fn call_tab(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        self.request_tab(method, params, deadline)?.unwrap_or(Ok(Value::Null)).map_err(|refusal| refusal.of(method))
    }

    /// Runs script where a page script runs. Null if the document has gone, or cannot answer for now.
    pub(super) fn in_realm(&self, realm: &Realm, method: &str, mut params: Value, deadline: Deadline) -> Result<Value> {
        (params["target"], params["awaitPromise"]) = (json!({ "realm": realm }), true.into());
        let is_blocked = |state: &SessionState| {
            let frame = state.frames.values().find(|frame| frame.realm.as_ref() == Some(realm));
            frame.is_none_or(|frame| state.is_blocked(&frame.tab))
        };
        match self.connection.request(BROWSER, (method, params), deadline, is_blocked)? {
            Some(Ok(reply)) if reply["type"] == "exception" => {
                Err(protocol_error(text(&reply["exceptionDetails"]["text"])))
            }
            Some(Ok(mut reply)) => Ok(reply.get_mut("result").map(Value::take).unwrap_or_default()),
            Some(Err(refusal)) if refusal.error == "no such frame" => {
                self.with_state(|state| state.forget_realm(realm));
                Ok(Value::Null)
            }
            _ => Ok(Value::Null),
        }
    }

    /// Evaluates script in the page's own world.
    pub(super) fn run(&self, script: &str, deadline: Deadline) -> Result<Value> {
        let params = json!({ "expression": script, "awaitPromise": true, "userActivation": true });
        let reply = self.call_tab("script.evaluate", params, deadline).map_err(|error| {
            // Firefox refuses the command if a promise is rejected with a value that is no `Error`.
            let thrown = error.message.split_once("exceptionDetails for exception: ");
            thrown.map_or_else(|| error.clone(), |(_, thrown)| script_threw(thrown))
        })?;
        if reply["type"] == "exception" {
            return Err(script_threw(text(&reply["exceptionDetails"]["text"])));
        }
        Ok(to_json(&reply["result"]))
    }

    /// Opens a blank tab, and drives it from now on. A second gets a window, as a tab behind another draws nothing.
    pub(super) fn open_tab(&mut self, deadline: Deadline) -> Result<()> {
        let wanted = json!({ "type": if self.current().is_ok() { "window" } else { "tab" }, "userContext": self.user });
        let id = text(&self.connection.call("browsingContext.create", wanted, deadline)?["context"]).to_owned();
        let opened = self.wait(deadline, |state| {
            state.chosen.clone_from(&id);
            let tab = state.frames.get_mut(&id)?;
            tab.navigation = None;
            Some(tab.realm.is_some())
        })?;
        if !opened.ok_or_else(|| no_answer("opening a tab"))? {
            let mut page_script = self.page_script();
            (page_script["target"], page_script["awaitPromise"]) = (json!({ "sandbox": SANDBOX }), false.into());
            self.call_tab("script.callFunction", page_script, deadline)?;
        }
        Ok(())
    }

    pub(super) fn resize(&self, (width, height): (u32, u32), deadline: Deadline) -> Result<()> {
        let screen = json!({ "viewport": { "width": width, "height": height }, "devicePixelRatio": 1 });
        self.call_user("browsingContext.setViewport", screen, deadline).map(drop)
    }

    /// The frames of the tab that have page scripts, and where those run.
    pub(super) fn realms(&self) -> Vec<(String, Realm)> {
        self.with_state(|state| {
            let frames = state.frames.iter().filter(|(_, frame)| Some(&frame.tab) == state.current());
            frames.filter_map(|(id, frame)| Some((id.clone(), frame.realm.clone()?))).collect()
        })
    }

    fn is_local(&self) -> bool {
        matches!(self.files, Files::Local(_))
    }

    /// The paths at which the browser can read these files.
    pub(super) fn hand_over(&self, files: &[PathBuf], deadline: Deadline) -> Result<Vec<PathBuf>> {
        match &self.files {
            Files::Local(_) => Ok(files.to_vec()),
            Files::Remote(remote) => remote.send(files, deadline),
        }
    }
}

/// A value of the protocol as JSON.
fn to_json(remote: &Value) -> Value {
    let items = remote["value"].as_array().into_iter().flatten();
    match text(&remote["type"]) {
        "array" | "set" => items.map(to_json).collect(),
        "object" | "map" => items.map(|pair| (text(&pair[0]).to_owned(), to_json(&pair[1]))).collect(),
        "string" | "number" | "boolean" | "bigint" | "date" => remote["value"].clone(),
        _ => Value::Null,
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let deadline = Deadline::after(Duration::from_secs(if self.is_local() { 10 } else { 0 }));
        let clean = self.undo.drain(..).all(|(method, params)| self.connection.call(method, params, deadline).is_ok());
        self.with_state(std::mem::take);
        self.release.take().into_iter().for_each(|release| release(clean));
    }
}
