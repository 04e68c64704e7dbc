//! What Chromium itself does for a session: navigation, tabs, emulation, preludes and downloads.

use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Error, Operation, Orientation, Result};

use super::context::{Context, Navigation, adding};
use super::events::thrown;
use super::session::Session;
use crate::connection::no_answer;
use crate::driver::{DOWNLOAD_START_TIMEOUT, Prelude, no_download, not_loaded, script_threw};
use crate::script::page_call;

impl Session {
    pub(super) fn carry_out(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        use Operation::*;
        match operation {
            Evaluate(script) => return self.run(script, deadline),
            Download => return self.await_download(deadline),
            Goto(url) => self.goto(url, deadline)?,
            Reload => self.navigate("Page.reload", json!({}), deadline).map(drop)?,
            Back => self.traverse_history(-1, deadline)?,
            Forward => self.traverse_history(1, deadline)?,
            NewWindow(url) => self.open_tab(deadline).and_then(|()| self.goto(url, deadline))?,
            FocusWindow(id) => self.with_context(|context| context.chosen = id.clone())?,
            CloseWindow => {
                let id = self.current_tab()?.id;
                self.browser.connection.call("Target.closeTarget", json!({ "targetId": id }), deadline)?;
                self.wait(deadline, |context| context.tab_mut(&id).is_none().then_some(()))?
                    .ok_or_else(|| no_answer("closing a tab"))?;
            }
            Answer { accept, text } => {
                let dialog = self.current_tab()?.dialog.ok_or_else(|| no_answer("the dialog has closed"))?;
                let params = json!({ "accept": accept, "promptText": text.as_ref().unwrap_or(&dialog.preset) });
                let command = ("Page.handleJavaScriptDialog", params);
                let reply = self.browser.connection.request(&self.current()?, command, deadline, |_| false)?;
                reply.transpose().map_err(|refusal| refusal.of("to close the dialog"))?;
                let is_closed = |context: &mut Context| {
                    context
                        .current()
                        .and_then(|tab| tab.dialog.as_ref())
                        .is_none_or(|open| open.number != dialog.number)
                };
                self.wait(deadline, |context| is_closed(context).then_some(()))?
                    .ok_or_else(|| no_answer("closing a dialog"))?;
            }
            Resize { width, height } => {
                self.emulate(|context| context.conditions.screen.size = (*width, *height), deadline)?
            }
            SetTheme(theme) => self.emulate(|context| context.conditions.theme = *theme, deadline)?,
            Rotate(orientation) => {
                let upright = matches!(orientation, Orientation::Portrait | Orientation::PortraitUpsideDown);
                let turn = |(a, b): (u32, u32)| if upright { (a.min(b), a.max(b)) } else { (a.max(b), a.min(b)) };
                self.emulate(
                    |context| context.conditions.screen.size = turn(context.conditions.screen.size),
                    deadline,
                )?;
            }
            SetPermission { name, granted } => self.set_permission(name, *granted, deadline)?,
            SetClipboard(text) => {
                self.allow_clipboard(deadline)?;
                self.run(&page_call("useClipboard", &json!([text])), deadline)?;
            }
            SetOffline(offline) => {
                self.with_context(|context| context.offline = *offline)?;
                self.call_all(|context, _| vec![context.connectivity()], deadline)?;
            }
            other => return Err(Error::unsupported(format!("`{}`", other.words().0))),
        }
        Ok(Value::Null)
    }

    /// Evaluates script in the page's own world.
    pub(super) fn run(&self, script: &str, deadline: Deadline) -> Result<Value> {
        let params = json!({ "expression": script, "returnByValue": true, "awaitPromise": true, "userGesture": true });
        let mut reply = self.call_tab("Runtime.evaluate", params, deadline)?;
        if reply["exceptionDetails"].is_object() {
            return Err(script_threw(&thrown(&reply["exceptionDetails"])));
        }
        Ok(reply.pointer_mut("/result/value").map(Value::take).unwrap_or_default())
    }

    /// Sends a command that navigates. The tab counts as leaving until the browser says how that went.
    fn navigate(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        self.with_context(|context| {
            if let Some(tab) = context.current().map(|tab| tab.id.clone()) {
                context.navigations.insert(tab.clone(), Navigation::asked(tab, "the page"));
            }
        })?;
        self.call_tab(method, params, deadline)
    }

    fn goto(&self, url: &str, deadline: Deadline) -> Result<()> {
        // An app may have put its own page there directly, and refuse to load it by its address.
        if self.browser.borrowed && !url.starts_with("http") {
            let shown = json!({ "targetId": self.current_tab()?.id });
            if self.browser.connection.call("Target.getTargetInfo", shown, deadline)?["targetInfo"]["url"] == url {
                return self.navigate("Page.reload", json!({}), deadline).map(drop);
            }
        }
        let reply = self.navigate("Page.navigate", json!({ "url": url }), deadline)?;
        // A download, or an error status with no page, is an answer all the same.
        let cause = reply["errorText"].as_str();
        let cause = cause.filter(|cause| reply["isDownload"] != true && !cause.contains("HTTP_RESPONSE_CODE"));
        cause.map_or(Ok(()), |cause| Err(not_loaded(url, cause)))
    }

    fn traverse_history(&self, step: i64, deadline: Deadline) -> Result<()> {
        let history = self.call_tab("Page.getNavigationHistory", json!({}), deadline)?;
        let index = history["currentIndex"].as_i64().and_then(|index| usize::try_from(index + step).ok());
        let entry = index.and_then(|index| history["entries"].get(index)).filter(|entry| entry["url"] != "about:blank");
        let entry = entry.ok_or_else(|| Error::new(Code::TargetMissing, "no such page in the history"))?;
        self.navigate("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }), deadline).map(drop)
    }

    /// Sends every page, frame and worker the commands for its kind. A command that the kind lacks is refused, which is ignored.
    pub(super) fn call_all(
        &self,
        commands: impl Fn(&Context, &str) -> Vec<(&'static str, Value)>,
        deadline: Deadline,
    ) -> Result<()> {
        let all: Vec<_> = self.with_context(|context| {
            context
                .attached
                .iter()
                .map(|(session, attached)| (session.clone(), commands(context, &attached.kind)))
                .collect()
        })?;
        all.into_iter().try_for_each(|(session, commands)| self.exchange(&session, commands, false, deadline).map(drop))
    }

    pub(super) fn emulate(&self, change: impl FnOnce(&mut Context), deadline: Deadline) -> Result<()> {
        self.with_context(change)?;
        self.call_all(Context::emulation, deadline)
    }

    pub(super) fn add_script(&self, prelude: Prelude, deadline: Deadline) -> Result<()> {
        let sessions: Vec<String> = self.with_context(|context| {
            context.preludes.push(prelude.clone());
            context.attached.keys().cloned().collect()
        })?;
        for session in sessions {
            let replies = self.exchange(&session, vec![adding(&prelude.source, prelude.runs_now)], false, deadline)?;
            // A worker has no documents, and refuses it.
            if let Some(Ok(mut added)) = replies.and_then(|mut replies| replies.pop()) {
                let added = (prelude.source.clone(), session, added["identifier"].take());
                self.with_context(|context| context.added_preludes.push(added))?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_script(&self, source: &str, deadline: Deadline) -> Result<()> {
        let added: Vec<_> = self.with_context(|context| {
            context.preludes.retain(|prelude| prelude.source != source);
            context.added_preludes.extract_if(.., |(own, ..)| own == source).collect()
        })?;
        added.into_iter().try_for_each(|(_, session, id)| {
            let command = ("Page.removeScriptToEvaluateOnNewDocument", json!({ "identifier": id }));
            self.exchange(&session, vec![command], false, deadline).map(drop)
        })
    }

    pub(super) fn set_permission(&self, name: &str, granted: bool, deadline: Deadline) -> Result<()> {
        let name = name.trim().to_ascii_lowercase();
        let name = if name == "location" { "geolocation" } else { &name };
        let params = json!({ "permission": { "name": name }, "setting": if granted { "granted" } else { "denied" } });
        let set = self.call_browser("Browser.setPermission", params, deadline);
        set.map(drop).map_err(|error| {
            error.hint("use a name from the Permissions API, such as geolocation, camera or notifications")
        })
    }

    pub(super) fn allow_clipboard(&self, deadline: Deadline) -> Result<()> {
        ["clipboard-read", "clipboard-write"].iter().try_for_each(|name| self.set_permission(name, true, deadline))
    }

    fn await_download(&self, deadline: Deadline) -> Result<Value> {
        let begun =
            |context: &mut Context| (!context.downloading.is_empty() || !context.downloaded.is_empty()).then_some(());
        self.wait(deadline.capped(DOWNLOAD_START_TIMEOUT), begun)?.ok_or_else(|| no_download("none after 5s"))?;
        let (id, name, whole) = self
            .wait(deadline, |context| context.downloaded.pop_front())?
            .ok_or_else(|| no_answer("the download is still running"))?;
        if !whole {
            return Err(no_download(format!("{} broken off", quote(&name))));
        }
        Ok(json!({ "name": name, "path": self.downloads.join(id) }))
    }
}
