//! One session over BiDi: a fresh user context in a browser that it has to itself, and the driver over it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Capability, Code, Deadline, Error, Operation, Rect, Result, Window};

use super::connection::{Connection, Reply, no_answer};
use super::events::{Frame, LEAVING, World, text};
use crate::actions::{Step, standard_call, steps};
use crate::device::Wanted;
use crate::driver::{Answer, Driver, Input, Realm, Signal, Tab};
use crate::page::nonsense;
use crate::script::Scripts;

/// What a session can observe.
pub(crate) const OBSERVES: &[Capability] =
    &[Capability::Moments, Capability::Requests, Capability::Logs, Capability::PageErrors, Capability::Url];
/// The name of the isolated world.
const SANDBOX: &str = "uiproof";

pub(crate) struct Session {
    pub(super) connection: Arc<Connection>,
    pub(super) user: String,
    scripts: Scripts,
    /// Whether the browser shares our files.
    local: bool,
    /// The commands that leave the browser as it was.
    undo: Vec<(&'static str, Value)>,
    /// Takes the browser back, and is told whether it is fit for another session.
    release: Option<Box<dyn FnOnce(bool) + Send>>,
}

fn no_tab() -> Error {
    Error::new(Code::AppUnavailable, "the last tab has been closed").hint("open a new session")
}

impl Session {
    /// Opens a user context with one blank tab. A browser on this machine has a folder for `downloads`.
    pub fn open(
        connection: Arc<Connection>,
        release: impl FnOnce(bool) + Send + 'static,
        wanted: &Wanted<'_>,
        downloads: Option<&Path>,
    ) -> Result<Session> {
        let Wanted { scripts, launch, size, deadline } = *wanted;
        let created = connection.call("browser.createUserContext", json!({}), deadline)?;
        let user = text(&created["userContext"]).to_owned();
        connection.lock().world = World::new(&user, scripts, launch.domains.clone());
        let undo = vec![("browser.removeUserContext", json!({ "userContext": user }))];
        let (scripts, local) = (scripts.clone(), downloads.is_some());
        let mut session = Session { connection, user, scripts, local, undo, release: Some(Box::new(release)) };
        session.subscribe(&["browsingContext", "script", "network", "log"], deadline)?;
        // The agent comes first, as it must listen for input before anything else does.
        session.preload(session.agent(), deadline)?;
        session
            .preload(json!({ "functionDeclaration": format!("() => {{{}}}", session.scripts.hooks()) }), deadline)?;
        session.resize(size, deadline)?;
        if launch.domains.is_some() {
            session.intercept(deadline)?;
        }
        if let Some(locale) = &launch.locale {
            session.tell_user("emulation.setLocaleOverride", json!({ "locale": locale }), deadline)?;
        }
        if let Some(zone) = &launch.time_zone {
            session.tell_user("emulation.setTimezoneOverride", json!({ "timezone": zone }), deadline)?;
        }
        if let Some(folder) = downloads {
            let saving = json!({ "downloadBehavior": { "type": "allowed", "destinationFolder": folder } });
            // An older browser saves where its profile says.
            drop(session.tell_user("browser.setDownloadBehavior", saving, deadline));
        }
        session.open_tab(deadline)?;
        Ok(session)
    }

    fn subscribe(&mut self, events: &[&str], deadline: Deadline) -> Result<()> {
        let made = self.connection.call("session.subscribe", json!({ "events": events }), deadline)?;
        self.undo.push(("session.unsubscribe", json!({ "subscriptions": [made["subscription"]] })));
        Ok(())
    }

    /// Pauses every request from now on, so that the stubs and the policy have their say.
    pub(super) fn intercept(&mut self, deadline: Deadline) -> Result<()> {
        if !self.undo.iter().any(|(method, _)| *method == "network.removeIntercept") {
            let added =
                self.connection.call("network.addIntercept", json!({ "phases": ["beforeRequestSent"] }), deadline)?;
            self.undo.push(("network.removeIntercept", json!({ "intercept": added["intercept"] })));
        }
        Ok(())
    }

    /// The call that starts an agent.
    fn agent(&self) -> Value {
        let leaving = standard_call("watchLeaving", &format!("url => post('{LEAVING}' + url)"));
        let post = standard_call("messenger", &format!("'{}', channel", self.scripts.channel));
        json!({
            "functionDeclaration": format!("channel => {{const post = {post};{};{leaving}}}", self.scripts.agent("post")),
            "arguments": [{ "type": "channel", "value": { "channel": SANDBOX } }],
            "sandbox": SANDBOX,
        })
    }

    pub(super) fn preload(&mut self, script: Value, deadline: Deadline) -> Result<()> {
        let added = self.tell_user("script.addPreloadScript", script, deadline)?;
        self.undo.push(("script.removePreloadScript", json!({ "script": added["script"] })));
        Ok(())
    }

    pub(super) fn with_world<T>(&self, read: impl FnOnce(&mut World) -> T) -> T {
        read(&mut self.connection.lock().world)
    }

    pub(super) fn wait<T>(
        &self,
        deadline: Deadline,
        mut ready: impl FnMut(&mut World) -> Option<T>,
    ) -> Result<Option<T>> {
        self.connection.wait(deadline, |state| ready(&mut state.world))
    }

    pub(super) fn current(&self) -> Result<String> {
        self.with_world(|world| world.current().cloned()).ok_or_else(no_tab)
    }

    fn tell_user(&self, method: &str, mut params: Value, deadline: Deadline) -> Result<Value> {
        params["userContexts"] = json!([self.user]);
        self.connection.call(method, params, deadline)
    }

    /// A pop-up from its opener's origin keeps its first, blank window. chromedriver waits for a new one before it
    /// sends any input or script there, so it is made to hear of the old one again. Other browsers refuse the first call.
    fn wake_pop_up(&self, tab: &str, deadline: Deadline) {
        let is_due = |frame: &mut Frame| frame.navigation.is_none() && std::mem::take(&mut frame.new_pop_up);
        if self.with_world(|world| world.frames.get_mut(tab).is_some_and(is_due))
            && let Ok(found) = self.connection.call("goog:cdp.getSession", json!({ "context": tab }), deadline)
        {
            for method in ["Runtime.disable", "Runtime.enable"] {
                let command = json!({ "method": method, "session": found["session"] });
                drop(self.connection.call("goog:cdp.sendCommand", command, deadline));
            }
        }
    }

    /// Sends a command about the tab. `None` if the tab opens a dialog or closes first.
    pub(super) fn ask_tab(&self, method: &str, mut params: Value, deadline: Deadline) -> Result<Option<Reply>> {
        let tab = self.current()?;
        self.wake_pop_up(&tab, deadline);
        let target = if method.starts_with("script.") { &mut params["target"] } else { &mut params };
        target["context"] = tab.as_str().into();
        self.connection.exchange(method, params, deadline, |world| world.is_blocked(&tab))
    }

    pub(super) fn tell_tab(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        self.ask_tab(method, params, deadline)?.unwrap_or(Ok(Value::Null)).map_err(|refusal| refusal.of(method))
    }

    /// Runs script where an agent runs. Null if the document has gone, or cannot answer for now.
    fn in_realm(&self, realm: &Realm, method: &str, mut params: Value, deadline: Deadline) -> Result<Value> {
        (params["target"], params["awaitPromise"]) = (json!({ "realm": realm }), true.into());
        let futile = |world: &World| {
            let frame = world.frames.values().find(|frame| frame.realm.as_ref() == Some(realm));
            frame.is_none_or(|frame| world.is_blocked(&frame.tab))
        };
        match self.connection.exchange(method, params, deadline, futile)? {
            Some(Ok(reply)) if reply["type"] == "exception" => Err(nonsense(text(&reply["exceptionDetails"]["text"]))),
            Some(Ok(mut reply)) => Ok(reply.get_mut("result").map(Value::take).unwrap_or_default()),
            Some(Err(refusal)) if refusal.error == "no such frame" => {
                self.with_world(|world| world.lose(realm));
                Ok(Value::Null)
            }
            _ => Ok(Value::Null),
        }
    }

    /// Evaluates script in the page's own world.
    pub(super) fn run(&self, script: &str, deadline: Deadline) -> Result<Value> {
        let params = json!({ "expression": script, "awaitPromise": true, "userActivation": true });
        let reply = self.tell_tab("script.evaluate", params, deadline)?;
        if reply["type"] == "exception" {
            let message = quote(text(&reply["exceptionDetails"]["text"]).lines().next().unwrap_or_default());
            return Err(Error::new(Code::ScriptError, format!("the script threw {message}"))
                .hint("try it in the browser's console")
                .delivered());
        }
        Ok(plain(&reply["result"]))
    }

    /// Opens a blank tab, and drives it from now on. A second gets a window, as a tab behind another draws nothing.
    pub(super) fn open_tab(&mut self, deadline: Deadline) -> Result<()> {
        let wanted = json!({ "type": if self.current().is_ok() { "window" } else { "tab" }, "userContext": self.user });
        let id = text(&self.connection.call("browsingContext.create", wanted, deadline)?["context"]).to_owned();
        let opened = self.wait(deadline, |world| {
            world.chosen.clone_from(&id);
            let tab = world.frames.get_mut(&id)?;
            tab.navigation = None;
            Some(tab.realm.is_some())
        })?;
        if !opened.ok_or_else(|| no_answer("opening a tab"))? {
            let mut agent = self.agent();
            (agent["target"], agent["awaitPromise"]) = (json!({ "sandbox": SANDBOX }), false.into());
            self.tell_tab("script.callFunction", agent, deadline)?;
        }
        Ok(())
    }

    pub(super) fn resize(&self, (width, height): (u32, u32), deadline: Deadline) -> Result<()> {
        let screen = json!({ "viewport": { "width": width, "height": height }, "devicePixelRatio": 1 });
        self.tell_user("browsingContext.setViewport", screen, deadline).map(drop)
    }

    /// The frames of the tab that have agents, and where those run.
    pub(super) fn agents(&self) -> Vec<(String, Realm)> {
        self.with_world(|world| {
            let frames = world.frames.iter().filter(|(_, frame)| Some(&frame.tab) == world.current());
            frames.filter_map(|(id, frame)| Some((id.clone(), frame.realm.clone()?))).collect()
        })
    }

    pub(super) fn need_files(&self, what: &str) -> Result<()> {
        if self.local { Ok(()) } else { Err(Error::unsupported(format!("{what} in a remote browser"))) }
    }
}

/// A value of the protocol as JSON.
fn plain(remote: &Value) -> Value {
    let items = remote["value"].as_array().into_iter().flatten();
    match text(&remote["type"]) {
        "array" | "set" => items.map(plain).collect(),
        "object" | "map" => items.map(|pair| (text(&pair[0]).to_owned(), plain(&pair[1]))).collect(),
        "string" | "number" | "boolean" | "bigint" | "date" => remote["value"].clone(),
        _ => Value::Null,
    }
}

/// References to the closed shadow roots in a node.
fn closed_roots(root: &Value) -> Vec<Value> {
    let (mut nodes, mut found) = (vec![root], Vec::new());
    while let Some(node) = nodes.pop() {
        let value = &node["value"];
        found.extend((value["mode"] == "closed").then(|| json!({ "sharedId": node["sharedId"] })));
        nodes.extend(value["children"].as_array().into_iter().flatten().chain(value.get("shadowRoot")));
    }
    found
}

impl Driver for Session {
    fn signals(&mut self, wait: Duration) -> Result<Vec<Signal>> {
        Ok(self.wait(Deadline::after(wait), |world| world.signals.take())?.unwrap_or_default())
    }

    fn tab(&mut self) -> Result<Tab> {
        self.with_world(|world| world.describe(world.current()?)).ok_or_else(no_tab)
    }

    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Answer> {
        let result = self.in_realm(realm, "script.evaluate", json!({ "expression": expression }), deadline)?;
        Ok(result["value"].as_str().map_or(Answer::None, |json| Answer::Json(json.to_owned())))
    }

    fn begin_action(&mut self) {
        self.with_world(World::begin_action);
    }

    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        let tab = self.current()?;
        self.wake_pop_up(&tab, deadline);
        for step in steps(inputs, |_| true)? {
            let (method, params) = match step {
                Step::Release => ("input.releaseActions", json!({ "context": tab })),
                Step::Perform(sources) => ("input.performActions", json!({ "context": tab, "actions": sources })),
                Step::Insert(text) => {
                    for (_, realm) in self.agents() {
                        if !self.with_world(|world| world.stopped) {
                            self.call(&realm, &standard_call("insertText", &json!(text).to_string()), deadline)?;
                        }
                    }
                    continue;
                }
            };
            match self.connection.exchange(method, params, deadline, |world| world.is_blocked(&tab))? {
                Some(Ok(_)) => {}
                // A page that closes itself on a click cuts off the reply.
                Some(Err(refusal)) if refusal.error != "no such frame" => {
                    return Err(Error::new(Code::DeliveryUnknown, refusal.of("input").message.clone()));
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        self.carry_out(operation, deadline)
    }

    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool> {
        self.need_files("uploading")?;
        let field = self.in_realm(realm, "script.evaluate", json!({ "expression": expression }), deadline)?;
        let frame = self.agents().into_iter().find(|(_, own)| own == realm).filter(|_| field["sharedId"].is_string());
        let Some((frame, _)) = frame else { return Ok(false) };
        let params = json!({ "context": frame, "element": { "sharedId": field["sharedId"] }, "files": files });
        self.connection.call("input.setFiles", params, deadline).map(|_| true)
    }

    fn choose_files(&mut self, files: Option<Vec<PathBuf>>, deadline: Deadline) -> Result<()> {
        if files.is_some() {
            self.subscribe(&["input.fileDialogOpened"], deadline)?;
        }
        self.with_world(|world| world.files_to_choose = files);
        Ok(())
    }

    fn has_files_to_choose(&mut self) -> bool {
        self.with_world(|world| world.files_to_choose.is_some())
    }

    fn reveal_declared_roots(&mut self, realm: &Realm, known: usize, deadline: Deadline) -> Result<bool> {
        // The hosts come as a flat list, as a reply as deep as the document could not be read.
        let shallow = json!({ "maxDomDepth": 0, "includeShadowTree": "all" });
        let mut roots = vec![];
        let mut searched = 0;
        loop {
            let hosts = format!("(...roots) => {}", standard_call("possibleHosts", "roots"));
            let params = json!({ "functionDeclaration": hosts, "arguments": roots[searched..], "serializationOptions": shallow });
            let hosts = self.in_realm(realm, "script.callFunction", params, deadline)?;
            searched = roots.len();
            roots.extend(hosts["value"].as_array().into_iter().flatten().flat_map(closed_roots));
            if roots.len() == searched {
                break;
            }
        }
        if roots.len() <= known {
            return Ok(false);
        }
        let add = format!("(...roots) => roots.forEach(root => {}.addRoot(root))", self.scripts.channel);
        self.in_realm(realm, "script.callFunction", json!({ "functionDeclaration": add, "arguments": roots }), deadline)
            .map(|_| true)
    }

    fn screenshot(&mut self, part: Option<Rect>, deadline: Deadline) -> Result<Vec<u8>> {
        let params = part.map_or(json!({}), |Rect { x, y, width, height }| {
            json!({ "origin": "document", "clip": { "type": "box", "x": x, "y": y, "width": width, "height": height } })
        });
        let reply = self.tell_tab("browsingContext.captureScreenshot", params, deadline)?;
        BASE64_STANDARD.decode(reply["data"].as_str().ok_or_else(|| no_answer("taking a picture"))?).map_err(nonsense)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let tree = self.connection.call("browsingContext.getTree", json!({ "maxDepth": 0 }), deadline)?;
        let (tabs, current) = self.with_world(|world| (world.tabs.clone(), world.current().cloned()));
        let mut windows = Vec::new();
        for id in tabs {
            let info = tree["contexts"].as_array().into_iter().flatten().find(|info| info["context"] == *id);
            let Some(url) = info.map(|info| text(&info["url"]).to_owned()) else { continue };
            let realm = self.with_world(|world| world.frames.get(&id)?.realm.clone());
            let ask =
                |realm| self.in_realm(&realm, "script.evaluate", json!({ "expression": "document.title" }), deadline);
            let title = text(&realm.map(ask).transpose()?.unwrap_or_default()["value"]).to_owned();
            windows.push(Window { active: current.as_ref() == Some(&id), id, title, url, bounds: None });
        }
        Ok(windows)
    }

    fn clipboard(&mut self, _deadline: Deadline) -> Result<String> {
        Err(Error::unsupported("reading the clipboard"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let deadline = Deadline::after(Duration::from_secs(if self.local { 10 } else { 0 }));
        let clean = self.undo.drain(..).all(|(method, params)| self.connection.call(method, params, deadline).is_ok());
        self.connection.lock().world = World::default();
        self.release.take().into_iter().for_each(|release| release(clean));
    }
}
