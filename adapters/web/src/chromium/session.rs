//! One session in Chromium: a fresh browser context, and the driver over it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Event, Operation, Rect, Result, Window};

use super::blocking_proxy;
use super::connection::{Reply, State, no_answer, refused};
use super::context::Context;
use super::launch::Browser;
use super::{events, input};
use crate::device::{CHROMIUM_OBSERVES, Opened, Screen, Wanted};
use crate::driver::{Answer, Driver, Input, Realm, Signal, Tab};
use crate::page::nonsense;
use crate::script::page_call;
use uiproof_support::http::Server;

pub(crate) struct Session {
    pub(super) browser: Arc<Browser>,
    /// The id of its browser context.
    pub(super) id: String,
    pub(super) downloads: PathBuf,
    _proxy: Option<Server>,
}

/// Opens a context with one blank tab.
pub(crate) fn open(screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let Wanted { scripts, launch, deadline, .. } = *wanted;
    let browser = Browser::shared(launch.headed, deadline)?;
    let mut options = json!({ "disposeOnDetach": true });
    let context_id = Arc::new(std::sync::OnceLock::<String>::new());
    let mut proxy = None;
    if let Some(domains) = launch.domains.as_ref().filter(|domains| !domains.navigation_only) {
        let (connection, id) = (browser.connection.clone(), context_id.clone());
        let started = proxy.insert(blocking_proxy::start(move |url| {
            if let Some(context) = connection.lock().contexts.get_mut(id.get().map_or("", String::as_str)) {
                context.report(Event::Blocked(url));
            }
        })?);
        options["proxyServer"] = format!("http://{}", started.address).into();
        options["proxyBypassList"] = blocking_proxy::bypass_list(domains).into();
    }
    let created = browser.connection.call("", "Target.createBrowserContext", options, deadline)?;
    let id = context_id.get_or_init(|| created["browserContextId"].as_str().unwrap_or_default().to_owned()).clone();
    browser.connection.lock().contexts.insert(id.clone(), Context::new(scripts, screen, launch));
    let product = browser.product.clone();
    let mut session = Session::new(browser, id, proxy);
    session.open_tab(deadline)?;
    session.prepare(deadline)?;
    Ok(Opened::new(session, product, CHROMIUM_OBSERVES))
}

pub(super) fn no_tab() -> Error {
    Error::new(Code::AppUnavailable, "the last tab has been closed").hint("open a new session")
}

impl Session {
    pub(super) fn new(browser: Arc<Browser>, id: String, proxy: Option<Server>) -> Session {
        Session { downloads: browser.folder().join(format!("downloads-{id}")), browser, id, _proxy: proxy }
    }

    /// Ends the set-up, once there is a tab.
    pub(super) fn prepare(&self, deadline: Deadline) -> Result<()> {
        let saving = json!({ "behavior": "allowAndName", "downloadPath": self.downloads, "eventsEnabled": true });
        let saved = self.tell_browser("Browser.setDownloadBehavior", saving, deadline);
        // A shell may keep its downloads to itself.
        saved.map(drop).or_else(|error| if self.browser.borrowed { Ok(()) } else { Err(error) })?;
        // These were sent with the rest of the set-up; here a bad locale or time zone gets its error.
        for (method, params) in self.with_context(|context| context.region())? {
            self.tell_tab(method, params, deadline).map_err(|mut error| {
                error.code = if error.code == Code::Unsupported { Code::InvalidArgs } else { error.code };
                error.hint("write a locale as de-DE, and a time zone as Europe/Lisbon")
            })?;
        }
        Ok(())
    }

    pub(super) fn with_context<T>(&self, read: impl FnOnce(&mut Context) -> T) -> Result<T> {
        self.browser.connection.lock().contexts.get_mut(&self.id).map(read).ok_or_else(no_tab)
    }

    /// Waits until `ready` gives something. `None` at the deadline.
    pub(super) fn wait<T>(
        &self,
        deadline: Deadline,
        mut ready: impl FnMut(&mut Context) -> Option<T>,
    ) -> Result<Option<T>> {
        self.browser.connection.wait(deadline, |state| ready(state.contexts.get_mut(&self.id)?))
    }

    /// Sends the browser a command about this context.
    pub(super) fn tell_browser(&self, method: &str, mut params: Value, deadline: Deadline) -> Result<Value> {
        if !self.browser.borrowed {
            params["browserContextId"] = self.id.as_str().into();
        }
        self.browser.connection.call("", method, params, deadline)
    }

    /// Sends commands to a DevTools session. `None` if its tab opens a dialog, crashes or closes first,
    /// or with `while_staying`, if it begins to leave its page.
    pub(super) fn exchange(
        &self,
        session: &str,
        commands: Vec<(&str, Value)>,
        while_staying: bool,
        deadline: Deadline,
    ) -> Result<Option<Vec<Reply>>> {
        let futile = |state: &State| {
            let context = state.contexts.get(&self.id);
            let tab = context.and_then(|context| {
                context.tabs.iter().find(|tab| context.attached.get(session).is_some_and(|own| own.tab == tab.id))
            });
            context.zip(tab).is_none_or(|(context, tab)| {
                tab.dialog.is_some() || tab.crashed || (while_staying && context.is_leaving(&tab.id))
            })
        };
        if futile(&self.browser.connection.lock()) {
            return Ok(None);
        }
        self.browser.connection.exchange(
            commands.into_iter().map(|(method, params)| (session, method, params)).collect(),
            deadline,
            futile,
        )
    }

    /// The DevTools session of the tab that is being driven.
    pub(super) fn current(&self) -> Result<String> {
        self.with_context(|context| context.current().map(|tab| tab.session.clone()))?.ok_or_else(no_tab)
    }

    /// Sends the tab a command. The result is null if a dialog or the tab's end came before it.
    pub(super) fn tell_tab(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        let reply = self
            .exchange(&self.current()?, vec![(method, params)], false, deadline)?
            .and_then(|mut replies| replies.pop());
        reply.unwrap_or(Ok(Value::Null)).map_err(|message| refused(method, &message))
    }

    /// Sends a command about a document. `None` if the document has gone, or cannot answer for now.
    fn tell_document(&self, session: &str, method: &str, params: Value, deadline: Deadline) -> Result<Option<Value>> {
        Ok(self.exchange(session, vec![(method, params)], true, deadline)?.and_then(|mut replies| replies.pop()?.ok()))
    }

    /// Evaluates an expression where an agent runs, and gives the DevTools session with the result.
    fn evaluate<'a>(
        &self,
        realm: &'a Realm,
        expression: &str,
        by_value: bool,
        deadline: Deadline,
    ) -> Result<Option<(&'a str, Value)>> {
        let (session, id) = split(realm)?;
        let params =
            json!({ "expression": expression, "contextId": id, "returnByValue": by_value, "awaitPromise": true });
        match self.tell_document(session, "Runtime.evaluate", params, deadline)? {
            Some(reply) if reply["exceptionDetails"].is_object() => {
                Err(nonsense(events::thrown(&reply["exceptionDetails"])))
            }
            reply => Ok(reply.map(|mut reply| (session, reply["result"].take()))),
        }
    }

    /// Opens a blank tab, and drives it from now on.
    pub(super) fn open_tab(&mut self, deadline: Deadline) -> Result<()> {
        let created = self.tell_browser("Target.createTarget", json!({ "url": "about:blank" }), deadline)?;
        self.await_tab(created["targetId"].as_str().unwrap_or_default(), deadline)
    }

    /// Waits for a tab's agent, and drives that tab from now on.
    pub(super) fn await_tab(&mut self, id: &str, deadline: Deadline) -> Result<()> {
        let is_ready = |context: &mut Context| {
            let ready = context.attached.values().any(|attached| attached.tab == id && !attached.agents.is_empty());
            ready.then(|| context.chosen = id.to_owned())
        };
        self.wait(deadline, is_ready)?.ok_or_else(|| no_answer("opening a tab"))
    }
}

fn split(realm: &Realm) -> Result<(&str, u64)> {
    realm.rsplit_once('/').and_then(|(session, id)| Some((session, id.parse().ok()?))).ok_or_else(|| nonsense(realm))
}

/// The backend ids of the closed shadow roots in a node of `DOM.describeNode`, outside its frames.
fn closed_roots(root: &Value) -> Vec<&Value> {
    let (mut nodes, mut found) = (vec![root], Vec::new());
    while let Some(node) = nodes.pop() {
        found.extend((node["shadowRootType"] == "closed").then(|| &node["backendNodeId"]));
        nodes.extend(["children", "shadowRoots"].iter().filter_map(|key| node[key].as_array()).flatten());
    }
    found
}

impl Driver for Session {
    fn signals(&mut self, wait: Duration) -> Result<Vec<Signal>> {
        Ok(self.wait(Deadline::after(wait), |context| context.signals.take())?.unwrap_or_default())
    }

    fn tab(&mut self) -> Result<Tab> {
        let (tab, crashed) = self
            .with_context(|context| context.current().map(|tab| (context.describe(tab), tab.crashed)))?
            .ok_or_else(no_tab)?;
        if crashed {
            Err(Error::new(Code::AppCrashed, "the page has crashed").hint("open a new session"))
        } else {
            Ok(tab)
        }
    }

    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Answer> {
        Ok(match self.evaluate(realm, expression, true, deadline)?.map(|(_, mut result)| result["value"].take()) {
            Some(Value::String(json)) => Answer::Json(json),
            _ => Answer::None,
        })
    }

    fn begin_action(&mut self) {
        self.browser.connection.lock().contexts.get_mut(&self.id).into_iter().for_each(Context::begin_action);
    }

    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        let drag = match inputs {
            [Input::Drop(_)] => {
                self.wait(deadline, |context| context.drag.take())?.ok_or_else(|| no_answer("beginning a drag"))?
            }
            _ => Value::Null,
        };
        let session = self.current()?;
        // Mouse and key events keep their order when they are sent without waiting. Text takes another way.
        for batch in
            inputs.chunk_by(|a, b| ![a, b].iter().any(|input| matches!(input, Input::Text(_) | Input::TouchEnd)))
        {
            let commands = batch.iter().flat_map(|input| input::commands(input, &drag)).collect();
            let Some(replies) = self.exchange(&session, commands, false, deadline)? else { break };
            // A page that closes itself on a click cuts off the reply.
            if let Some(Err(message)) =
                replies.into_iter().find(|reply| reply.as_ref().is_err_and(|message| !message.contains("closed")))
            {
                return Err(Error::new(Code::DeliveryUnknown, format!("the browser refused input: {message}")));
            }
        }
        Ok(())
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        self.carry_out(operation, deadline)
    }

    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool> {
        let field =
            self.evaluate(realm, expression, false, deadline)?.filter(|(_, field)| field["objectId"].is_string());
        let Some((session, field)) = field else { return Ok(false) };
        let command = ("DOM.setFileInputFiles", json!({ "files": files, "objectId": field["objectId"] }));
        let reply = self.exchange(session, vec![command], false, deadline)?.and_then(|mut replies| replies.pop());
        reply.transpose().map(|_| true).map_err(|message| refused("the files", &message))
    }

    fn choose_files(&mut self, files: Option<Vec<PathBuf>>, _deadline: Deadline) -> Result<()> {
        self.with_context(|context| context.files_to_choose = files)
    }

    fn has_files_to_choose(&mut self) -> bool {
        self.with_context(|context| context.files_to_choose.is_some()).unwrap_or(true)
    }

    fn reveal_declared_roots(&mut self, realm: &Realm, known: usize, deadline: Deadline) -> Result<bool> {
        let Some((session, document)) = self.evaluate(realm, "document", false, deadline)? else { return Ok(false) };
        // The markup is far cheaper to get than the browser's tree, and nearly always shows that there are none.
        let object = &document["objectId"];
        let markup = self.tell_document(
            session,
            "DOM.getOuterHTML",
            json!({ "objectId": object, "includeShadowDOM": true }),
            deadline,
        )?;
        let count = markup
            .as_ref()
            .and_then(|markup| markup["outerHTML"].as_str())
            .map_or(0, |html| html.matches("<template shadowrootmode=\"closed\"").count());
        if count <= known {
            return Ok(false);
        }
        let tree = self
            .tell_document(
                session,
                "DOM.describeNode",
                json!({ "objectId": object, "depth": -1, "pierce": true }),
                deadline,
            )?
            .unwrap_or_default();
        let add = format!(
            "function () {{ {}.addRoot(this); }}",
            self.with_context(|context| context.scripts.channel.clone())?
        );
        for root in closed_roots(&tree["node"]) {
            let params = json!({ "backendNodeId": root, "executionContextId": split(realm)?.1 });
            if let Some(root) = self.tell_document(session, "DOM.resolveNode", params, deadline)? {
                self.tell_document(
                    session,
                    "Runtime.callFunctionOn",
                    json!({ "objectId": root["object"]["objectId"], "functionDeclaration": add }),
                    deadline,
                )?;
            }
        }
        Ok(true)
    }

    fn screenshot(&mut self, part: Option<Rect>, deadline: Deadline) -> Result<Vec<u8>> {
        let mut params = json!({ "format": "png", "optimizeForSpeed": true, "captureBeyondViewport": part.is_some() });
        if let Some(Rect { x, y, width, height }) = part {
            params["clip"] = json!({ "x": x, "y": y, "width": width, "height": height, "scale": 1 });
        }
        let reply = self.tell_tab("Page.captureScreenshot", params, deadline)?;
        BASE64_STANDARD.decode(reply["data"].as_str().ok_or_else(|| no_answer("taking a picture"))?).map_err(nonsense)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let targets = self.browser.connection.call("", "Target.getTargets", json!({}), deadline)?;
        self.with_context(|context| {
            let current = context.current().map(|tab| &tab.id);
            let window = |id: &String| {
                let info = targets["targetInfos"].as_array()?.iter().find(|info| info["targetId"] == **id)?;
                let [title, url] = ["title", "url"].map(|key| info[key].as_str().unwrap_or_default().to_owned());
                Some(Window { id: id.clone(), title, url, bounds: None, active: current == Some(id) })
            };
            context.tabs.iter().filter_map(|tab| window(&tab.id)).collect()
        })
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        self.allow_clipboard(deadline)?;
        Ok(self.run(&page_call("useClipboard", &json!([null])), deadline)?.as_str().unwrap_or_default().to_owned())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let mut state = self.browser.connection.lock();
        state.contexts.remove(&self.id);
        state.owners.retain(|_, owner| *owner != self.id);
        if !self.browser.borrowed {
            state.outbox.send("", "Target.disposeBrowserContext", json!({ "browserContextId": self.id }));
        }
        drop(state);
        // Most sessions download nothing, and the folder goes with the browser's profile in any case.
        drop(std::fs::remove_dir_all(&self.downloads));
    }
}
