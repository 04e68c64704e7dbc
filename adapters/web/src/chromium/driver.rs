//! The [`Driver`] for a session in Chromium.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Operation, Rect, Result, Window};

use super::context::Context;
use super::input;
use super::session::{Session, split};
use crate::connection::{no_answer, picture};
use crate::driver::{Driver, Input, Prelude, Realm, Signal, Tab, protocol_error};
use crate::network::Network;
use crate::script::page_call;
use crate::state::Cookie;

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
        self.current_tab()
    }

    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Option<String>> {
        Ok(match self.evaluate(realm, expression, true, deadline)?.map(|(_, mut result)| result["value"].take()) {
            Some(Value::String(json)) => Some(json),
            _ => None,
        })
    }

    fn begin_action(&mut self) {
        drop(self.with_context(Context::begin_action));
    }

    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        let drag = match inputs {
            [Input::Drop(_)] => {
                self.wait(deadline, |context| context.drag.take())?.ok_or_else(|| no_answer("beginning a drag"))?
            }
            _ => Value::Null,
        };
        let session = self.current()?;
        // Events keep their order when they are sent without waiting. Text and the click that follows a tap take other
        // routes through the browser, so they are awaited, except that keys queue up behind text.
        let keeps_order = |first: &Input<'_>, next: &Input<'_>| match (first, next) {
            (Input::Text(_), Input::Key(_)) => true,
            _ => ![first, next].iter().any(|input| matches!(input, Input::Text(_) | Input::TouchEnd)),
        };
        for batch in inputs.chunk_by(keeps_order) {
            let commands = batch.iter().flat_map(|input| input::commands(input, &drag)).collect();
            let Some(replies) = self.exchange(&session, commands, false, deadline)? else { break };
            // A page that closes itself on a click cuts off the reply.
            if let Some(Err(refusal)) = replies
                .into_iter()
                .find(|reply| reply.as_ref().is_err_and(|refusal| !refusal.message.contains("closed")))
            {
                return Err(Error::new(Code::DeliveryUnknown, refusal.of("input").message.clone()));
            }
        }
        Ok(())
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        self.carry_out(operation, deadline)
    }

    fn with_network(&mut self, access: &mut dyn FnMut(&mut Network)) {
        drop(self.with_context(|context| access(&mut context.network)));
    }

    fn intercept(&mut self, deadline: Deadline) -> Result<()> {
        self.call_all(
            |context, _| Vec::from_iter(context.interception().map(|params| ("Fetch.enable", params))),
            deadline,
        )
    }

    fn add_prelude(&mut self, prelude: Prelude, deadline: Deadline) -> Result<()> {
        self.add_script(prelude, deadline)
    }

    fn remove_prelude(&mut self, source: &str, deadline: Deadline) -> Result<()> {
        self.remove_script(source, deadline)
    }

    fn cookies(&mut self, deadline: Deadline) -> Result<Vec<Cookie>> {
        let cookies = self.call_browser("Storage.getCookies", json!({}), deadline)?["cookies"].take();
        serde_json::from_value(cookies).map_err(protocol_error)
    }

    fn set_cookies(&mut self, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
        self.call_browser("Storage.setCookies", json!({ "cookies": cookies }), deadline).map(drop)
    }

    fn set_position(&mut self, position: Value, _origin: &str, deadline: Deadline) -> Result<()> {
        self.set_permission("geolocation", true, deadline)?;
        self.emulate(|context| context.position = Some(position), deadline)
    }

    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool> {
        let field =
            self.evaluate(realm, expression, false, deadline)?.filter(|(_, field)| field["objectId"].is_string());
        let Some((session, field)) = field else { return Ok(false) };
        let command = ("DOM.setFileInputFiles", json!({ "files": files, "objectId": field["objectId"] }));
        let reply = self.exchange(session, vec![command], false, deadline)?.and_then(|mut replies| replies.pop());
        reply.transpose().map(|_| true).map_err(|refusal| refusal.of("the files"))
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
        let markup = self.call_document(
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
            .call_document(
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
            if let Some(root) = self.call_document(session, "DOM.resolveNode", params, deadline)? {
                self.call_document(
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
        picture(&self.call_tab("Page.captureScreenshot", params, deadline)?)
    }

    fn lossy_screenshot(&mut self, deadline: Deadline) -> Result<Vec<u8>> {
        picture(&self.call_tab("Page.captureScreenshot", json!({ "format": "jpeg", "quality": 75 }), deadline)?)
    }

    fn screenshot_of_view(
        &mut self,
        Rect { x, y, width, height }: Rect,
        deadline: Deadline,
    ) -> Result<Option<Vec<u8>>> {
        let clip = json!({ "x": x, "y": y, "width": width, "height": height, "scale": 1 });
        let params = json!({ "format": "png", "optimizeForSpeed": true, "clip": clip });
        picture(&self.call_tab("Page.captureScreenshot", params, deadline)?).map(Some)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let targets = self.browser.connection.call("Target.getTargets", json!({}), deadline)?;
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
