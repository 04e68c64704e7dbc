//! The [`Driver`] for a session over BiDi.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Event, Operation, Rect, Result, Window};

use super::events::SessionState;
use super::session::Session;
use crate::actions::{Step, standard_call, steps};
use crate::connection::{BROWSER, picture, text};
use crate::driver::{Driver, Input, Prelude, Realm, Signal, Tab, crashed, no_tab};
use crate::network::Network;
use crate::state::Cookie;

/// How long the browser may take to hand over the body of a request.
const BODY_TIMEOUT: Duration = Duration::from_secs(5);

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

impl Session {
    /// Firefox sends no event when a tab's process dies. It keeps the tab's address, and shows a page of its own there,
    /// which runs in its main process and has no page script.
    fn look_for_crash(&mut self) -> Result<()> {
        let deadline = Deadline::after(Duration::from_secs(2));
        if self.with_state(SessionState::is_due_for_a_crash_check) {
            let probe = json!({ "expression": "document.documentURI", "awaitPromise": false });
            let is_browsers_own = match self.request_tab("script.evaluate", probe, deadline) {
                Ok(Some(Ok(reply))) => text(&reply["result"]["value"]).starts_with("about:tabcrashed"),
                Ok(Some(Err(refusal))) => refusal.message.contains("parent process"),
                _ => false,
            };
            if is_browsers_own && self.windows(deadline)?.iter().any(|tab| tab.active && !tab.url.starts_with("about:"))
            {
                self.with_state(|state| state.report(Event::Crash("the page's process ended".into())));
                return Err(crashed());
            }
        }
        Ok(())
    }
}

impl Driver for Session {
    fn signals(&mut self, wait: Duration) -> Result<Vec<Signal>> {
        // A request is reported once its body has come, and no check may conclude before that.
        let has_bodies = |state: &mut SessionState| state.awaiting_bodies.is_empty().then_some(());
        if self.wait(Deadline::after(BODY_TIMEOUT), has_bodies)?.is_none() {
            self.with_state(SessionState::give_up_on_bodies);
        }
        Ok(self.wait(Deadline::after(wait), |state| state.signals.take())?.unwrap_or_default())
    }

    fn tab(&mut self) -> Result<Tab> {
        self.look_for_crash()?;
        self.with_state(|state| state.describe(state.current()?)).ok_or_else(no_tab)
    }

    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Option<String>> {
        let result = self.in_realm(realm, "script.evaluate", json!({ "expression": expression }), deadline)?;
        Ok(result["value"].as_str().map(str::to_owned))
    }

    fn begin_action(&mut self) {
        self.with_state(SessionState::begin_action);
    }

    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        let tab = self.current()?;
        self.wake_pop_up(&tab, deadline);
        for step in steps(inputs, |_| true)? {
            let (method, params) = match step {
                Step::Release => ("input.releaseActions", json!({ "context": tab })),
                Step::Perform(sources) => ("input.performActions", json!({ "context": tab, "actions": sources })),
                Step::Insert(text) => {
                    for (_, realm) in self.realms() {
                        if !self.with_state(|state| state.stopped) {
                            self.call(&realm, &standard_call("insertText", &json!(text).to_string()), deadline)?;
                        }
                    }
                    continue;
                }
            };
            match self.connection.request(BROWSER, (method, params), deadline, |state| state.is_blocked(&tab))? {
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

    fn with_network(&mut self, access: &mut dyn FnMut(&mut Network)) {
        self.with_state(|state| access(&mut state.network));
    }

    fn intercept(&mut self, deadline: Deadline) -> Result<()> {
        if self.with_state(|state| state.network.credentials.is_some()) {
            self.pause_requests("authRequired", deadline)?;
        }
        self.pause_requests("beforeRequestSent", deadline)
    }

    fn add_prelude(&mut self, prelude: Prelude, deadline: Deadline) -> Result<()> {
        self.add_script(prelude, deadline)
    }

    fn remove_prelude(&mut self, source: &str, deadline: Deadline) -> Result<()> {
        let added: Vec<_> = self.preludes.extract_if(.., |(own, _)| own == source).collect();
        added.iter().try_for_each(|(_, id)| self.remove_preload(id, deadline))
    }

    fn cookies(&mut self, deadline: Deadline) -> Result<Vec<Cookie>> {
        self.read_cookies(deadline)
    }

    fn set_cookies(&mut self, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
        self.write_cookies(cookies, deadline)
    }

    fn set_position(&mut self, position: Value, origin: &str, deadline: Deadline) -> Result<()> {
        self.set_permission("geolocation", true, origin, deadline)?;
        self.call_user("emulation.setGeolocationOverride", json!({ "coordinates": position }), deadline).map(drop)
    }

    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool> {
        let field = self.in_realm(realm, "script.evaluate", json!({ "expression": expression }), deadline)?;
        let frame = self.realms().into_iter().find(|(_, own)| own == realm).filter(|_| field["sharedId"].is_string());
        let Some((frame, _)) = frame else { return Ok(false) };
        let files = self.hand_over(files, deadline)?;
        let params = json!({ "context": frame, "element": { "sharedId": field["sharedId"] }, "files": files });
        self.connection.call("input.setFiles", params, deadline).map(|_| true)
    }

    fn choose_files(&mut self, files: Option<Vec<PathBuf>>, deadline: Deadline) -> Result<()> {
        let files = files.map(|files| self.hand_over(&files, deadline)).transpose()?;
        if files.is_some() {
            self.subscribe(&["input.fileDialogOpened"], deadline)?;
        }
        self.with_state(|state| state.files_to_choose = files);
        Ok(())
    }

    fn has_files_to_choose(&mut self) -> bool {
        self.with_state(|state| state.files_to_choose.is_some())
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
        picture(&self.call_tab("browsingContext.captureScreenshot", params, deadline)?)
    }

    fn screenshot_of_view(&mut self, part: Rect, deadline: Deadline) -> Result<Option<Vec<u8>>> {
        self.screenshot(Some(part), deadline).map(Some)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let tree = self.connection.call("browsingContext.getTree", json!({ "maxDepth": 0 }), deadline)?;
        let (tabs, current) = self.with_state(|state| (state.tabs.clone(), state.current().cloned()));
        let mut windows = Vec::new();
        for id in tabs {
            let info = tree["contexts"].as_array().into_iter().flatten().find(|info| info["context"] == *id);
            let Some(url) = info.map(|info| text(&info["url"]).to_owned()) else { continue };
            let realm = self.with_state(|state| state.frames.get(&id)?.realm.clone());
            let ask =
                |realm| self.in_realm(&realm, "script.evaluate", json!({ "expression": "document.title" }), deadline);
            let title = text(&realm.map(ask).transpose()?.unwrap_or_default()["value"]).to_owned();
            windows.push(Window { active: current.as_ref() == Some(&id), id, title, url, bounds: None });
        }
        Ok(windows)
    }
}
