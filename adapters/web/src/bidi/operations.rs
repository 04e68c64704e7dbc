//! What the browser itself does for a session: navigation, tabs, dialogs, preludes, downloads and cookies.

use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Error, Operation, Result};

use super::events::SessionState;
use super::session::{Files, Session};
use crate::connection::{Reply, no_answer, text};
use crate::driver::{DOWNLOAD_START_TIMEOUT, Prelude, no_download, not_loaded};
use crate::state::Cookie;

impl Session {
    pub(super) fn carry_out(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        use Operation::*;
        match operation {
            Evaluate(script) => return self.run(script, deadline),
            Download => return self.await_download(deadline),
            Goto(url) => self.goto(url, deadline)?,
            Reload => {
                let reply = self.navigate("browsingContext.reload", json!({ "wait": "none" }), deadline)?;
                reply.transpose().map_err(|refusal| refusal.of("reloading"))?;
            }
            Back => self.traverse_history(-1, deadline)?,
            Forward => self.traverse_history(1, deadline)?,
            NewWindow(url) => self.open_tab(deadline).and_then(|()| self.goto(url, deadline))?,
            FocusWindow(id) => {
                self.with_state(|state| state.chosen.clone_from(id));
                self.call_tab("browsingContext.activate", json!({}), deadline)?;
            }
            CloseWindow => self.close_tab(&self.current()?, deadline)?,
            Answer { accept, text } => self.answer(*accept, text.as_ref(), deadline)?,
            Resize { width, height } => self.resize((*width, *height), deadline)?,
            SetPermission { name, granted } => {
                let name = name.trim().to_ascii_lowercase();
                let name = if name == "location" { "geolocation" } else { &name };
                self.set_permission(name, *granted, text(&self.run("location.origin", deadline)?), deadline)?;
            }
            SetOffline(offline) => {
                let conditions = json!({ "networkConditions": offline.then(|| json!({ "type": "offline" })) });
                self.call_user("emulation.setNetworkConditions", conditions, deadline)?;
            }
            other => return Err(Error::unsupported(format!("`{}`", other.words().0))),
        }
        Ok(Value::Null)
    }

    /// Sends a command that navigates. The tab counts as leaving until the browser says how that went.
    fn navigate(&self, method: &str, params: Value, deadline: Deadline) -> Result<Option<Reply>> {
        let tab = self.current()?;
        self.with_state(|state| state.leave(&tab, "the page", None));
        let reply = self.request_tab(method, params, deadline)?;
        if let Some(Err(_)) = reply {
            self.with_state(|state| state.frames.get_mut(&tab).map(|tab| tab.navigation = None));
        }
        Ok(reply)
    }

    fn goto(&self, url: &str, deadline: Deadline) -> Result<()> {
        match self.navigate("browsingContext.navigate", json!({ "url": url, "wait": "interactive" }), deadline)? {
            // A download, or a page that goes on to another at once, is an answer all the same.
            Some(Err(it)) if !["abort", "cancel"].iter().any(|word| it.message.to_lowercase().contains(word)) => {
                Err(not_loaded(url, &it.message))
            }
            _ => Ok(()),
        }
    }

    fn traverse_history(&self, delta: i32, deadline: Deadline) -> Result<()> {
        match self.navigate("browsingContext.traverseHistory", json!({ "delta": delta }), deadline)? {
            Some(Err(refusal)) if refusal.error == "no such history entry" => {
                Err(Error::new(Code::TargetMissing, "no such page in the history"))
            }
            Some(Err(refusal)) => Err(refusal.of("going through the history")),
            _ => Ok(()),
        }
    }

    fn answer(&self, accept: bool, typed: Option<&String>, deadline: Deadline) -> Result<()> {
        let tab = self.current()?;
        let open = |state: &mut SessionState| state.frames.get(&tab)?.dialog.clone();
        let (dialog, frame) = self.with_state(open).ok_or_else(|| no_answer("the dialog has closed"))?;
        let mut params = json!({ "context": frame, "accept": accept });
        if dialog.kind == "prompt" {
            params["userText"] = typed.unwrap_or(&dialog.preset).as_str().into();
        }
        self.connection.call("browsingContext.handleUserPrompt", params, deadline)?;
        let closed =
            |state: &mut SessionState| open(state).is_none_or(|(it, _)| it.number != dialog.number).then_some(());
        self.wait(deadline, closed)?.ok_or_else(|| no_answer("closing a dialog"))
    }

    fn await_download(&mut self, deadline: Deadline) -> Result<Value> {
        if let Files::Remote(remote) = &self.files {
            remote.require_downloads()?;
        }
        let begun = |state: &mut SessionState| (state.downloading.len() + state.downloaded.len() > 0).then_some(());
        self.wait(deadline.capped(DOWNLOAD_START_TIMEOUT), begun)?.ok_or_else(|| no_download("none after 5s"))?;
        let ended = self.wait(deadline, |state| state.downloaded.pop_front())?;
        match ended.ok_or_else(|| no_answer("the download is still running"))? {
            (name, Some(path)) => match &mut self.files {
                Files::Local(_) => Ok(json!({ "name": name, "path": path })),
                Files::Remote(remote) => Ok(json!({ "name": name, "path": remote.fetch(&path, deadline)? })),
            },
            (name, None) => Err(no_download(format!("{} broken off", quote(&name)))),
        }
    }

    pub(super) fn set_permission(&self, name: &str, granted: bool, origin: &str, deadline: Deadline) -> Result<()> {
        let state = if granted { "granted" } else { "denied" };
        let params =
            json!({ "descriptor": { "name": name }, "state": state, "origin": origin, "userContext": self.user });
        self.connection.call("permissions.setPermission", params, deadline).map(drop)
    }

    pub(super) fn add_script(&mut self, Prelude { source, runs_now }: Prelude, deadline: Deadline) -> Result<()> {
        let id = self.preload(json!({ "functionDeclaration": format!("() => {source}") }), deadline)?;
        self.preludes.push((source.clone(), id));
        for (frame, _) in self.realms().into_iter().filter(|_| runs_now) {
            let now = json!({ "expression": source, "target": { "context": frame }, "awaitPromise": false });
            self.connection.call("script.evaluate", now, deadline)?;
        }
        Ok(())
    }

    fn cookie_jar(&self) -> Value {
        json!({ "type": "storageKey", "userContext": self.user })
    }

    pub(super) fn read_cookies(&self, deadline: Deadline) -> Result<Vec<Cookie>> {
        let found = self.connection.call("storage.getCookies", json!({ "partition": self.cookie_jar() }), deadline)?;
        let cookie = |it: &Value| Cookie {
            name: text(&it["name"]).into(),
            value: text(&it["value"]["value"]).into(),
            domain: text(&it["domain"]).into(),
            path: text(&it["path"]).into(),
            expires: it["expiry"].as_f64().unwrap_or(-1.0),
            http_only: it["httpOnly"] == true,
            secure: it["secure"] == true,
            same_site: ["Strict", "Lax", "None"]
                .into_iter()
                .find(|rule| it["sameSite"] == rule.to_lowercase())
                .map(Into::into),
        };
        Ok(found["cookies"].as_array().into_iter().flatten().map(cookie).collect())
    }

    pub(super) fn write_cookies(&self, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
        for Cookie { name, value, domain, path, expires, http_only, secure, same_site } in cookies {
            let value = json!({ "type": "string", "value": value });
            let mut cookie = json!({
                "name": name, "value": value, "domain": domain, "path": path, "httpOnly": http_only, "secure": secure,
            });
            if *expires >= 0.0 {
                cookie["expiry"] = (*expires as u64).into();
            }
            if let Some(rule) = same_site {
                cookie["sameSite"] = rule.to_lowercase().into();
            }
            self.connection.call(
                "storage.setCookie",
                json!({ "cookie": cookie, "partition": self.cookie_jar() }),
                deadline,
            )?;
        }
        Ok(())
    }
}
