//! One session in Chromium: a fresh browser context, and the ways to send commands about it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Result};
use uiproof_support::http::Server;

use super::context::Context;
use super::events::{Contexts, thrown};
use super::launch::Browser;
use crate::connection::{Reply, no_answer};
use crate::driver::{Realm, Tab, crashed, no_tab, protocol_error};

pub(super) struct Session {
    pub(super) browser: Arc<Browser>,
    /// The id of its browser context.
    pub(super) id: String,
    pub(super) downloads: PathBuf,
    _proxy: Option<Server>,
}

impl Session {
    /// Takes over the browser context `id`. Each page that is attached in it from now on is set up by `context`.
    pub(super) fn new(browser: Arc<Browser>, id: String, context: Context, proxy: Option<Server>) -> Session {
        browser.connection.with(|all| all.by_id.insert(id.clone(), context));
        Session { downloads: browser.folder().join(format!("downloads-{id}")), browser, id, _proxy: proxy }
    }

    /// Ends the set-up, once there is a tab.
    pub(super) fn prepare(&self, deadline: Deadline) -> Result<()> {
        let saving = json!({ "behavior": "allowAndName", "downloadPath": self.downloads, "eventsEnabled": true });
        let saved = self.call_browser("Browser.setDownloadBehavior", saving, deadline);
        // An Electron app may keep its downloads to itself.
        saved.map(drop).or_else(|error| if self.browser.borrowed { Ok(()) } else { Err(error) })?;
        // The page's set-up sent these without waiting. Sending them again gives the error for a bad locale or time zone.
        for (method, params) in self.with_context(|context| context.region())? {
            self.call_tab(method, params, deadline).map_err(|mut error| {
                error.code = if error.code == Code::Unsupported { Code::InvalidArgs } else { error.code };
                error.hint("write a locale as de-DE, and a time zone as Europe/Lisbon")
            })?;
        }
        Ok(())
    }

    pub(super) fn with_context<T>(&self, read: impl FnOnce(&mut Context) -> T) -> Result<T> {
        self.browser.connection.with(|all| all.by_id.get_mut(&self.id).map(read)).ok_or_else(no_tab)
    }

    /// Waits until `ready` gives something. `None` at the deadline.
    pub(super) fn wait<T>(
        &self,
        deadline: Deadline,
        mut ready: impl FnMut(&mut Context) -> Option<T>,
    ) -> Result<Option<T>> {
        self.browser.connection.wait(deadline, |all| ready(all.by_id.get_mut(&self.id)?))
    }

    /// Makes a command's parameters name this context. A browser that is not ours has only its default one.
    fn in_context(&self, mut params: Value) -> Value {
        if !self.browser.borrowed {
            params["browserContextId"] = self.id.as_str().into();
        }
        params
    }

    /// Sends the browser a command about this context.
    pub(super) fn call_browser(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        self.browser.connection.call(method, self.in_context(params), deadline)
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
        let is_blocked = |all: &Contexts| {
            let context = all.by_id.get(&self.id);
            let tab = context.and_then(|context| {
                context.tabs.iter().find(|tab| context.attached.get(session).is_some_and(|own| own.tab == tab.id))
            });
            context.zip(tab).is_none_or(|(context, tab)| {
                tab.dialog.is_some() || tab.crashed || (while_staying && context.is_leaving(&tab.id))
            })
        };
        self.browser.connection.exchange(session, commands, deadline, is_blocked)
    }

    /// The tab that is being driven, unless it has crashed.
    pub(super) fn current_tab(&self) -> Result<Tab> {
        let describe =
            |context: &mut Context| context.current().map(|tab| (!tab.crashed).then(|| context.describe(tab)));
        self.with_context(describe)?.ok_or_else(no_tab)?.ok_or_else(crashed)
    }

    /// The DevTools session of the tab that is being driven.
    pub(super) fn current(&self) -> Result<String> {
        self.with_context(|context| context.current().map(|tab| tab.session.clone()))?.ok_or_else(no_tab)
    }

    /// Sends the tab a command. The result is null if a dialog or the tab's end came before it.
    pub(super) fn call_tab(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        let replies = self.exchange(&self.current()?, vec![(method, params)], false, deadline)?;
        replies.unwrap_or_default().pop().unwrap_or(Ok(Value::Null)).map_err(|refusal| refusal.of(method))
    }

    /// Sends a command about a document. `None` if the document has gone, or cannot answer for now.
    pub(super) fn call_document(
        &self,
        session: &str,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Option<Value>> {
        Ok(self.exchange(session, vec![(method, params)], true, deadline)?.and_then(|mut replies| replies.pop()?.ok()))
    }

    /// Evaluates an expression where a page script runs, and gives the DevTools session with the result.
    pub(super) fn evaluate<'a>(
        &self,
        realm: &'a Realm,
        expression: &str,
        by_value: bool,
        deadline: Deadline,
    ) -> Result<Option<(&'a str, Value)>> {
        let (session, id) = split(realm)?;
        let params =
            json!({ "expression": expression, "contextId": id, "returnByValue": by_value, "awaitPromise": true });
        match self.call_document(session, "Runtime.evaluate", params, deadline)? {
            Some(reply) if reply["exceptionDetails"].is_object() => {
                Err(protocol_error(thrown(&reply["exceptionDetails"])))
            }
            reply => Ok(reply.map(|mut reply| (session, reply["result"].take()))),
        }
    }

    /// Opens a blank tab, and drives it from now on.
    pub(super) fn open_tab(&mut self, deadline: Deadline) -> Result<()> {
        let created = self.call_browser("Target.createTarget", json!({ "url": "about:blank" }), deadline)?;
        self.await_tab(created["targetId"].as_str().unwrap_or_default(), deadline)
    }

    /// Waits for a tab's page script, and drives that tab from now on.
    pub(super) fn await_tab(&mut self, id: &str, deadline: Deadline) -> Result<()> {
        let is_ready = |context: &mut Context| {
            let ready = context.attached.values().any(|attached| attached.tab == id && !attached.realms.is_empty());
            ready.then(|| context.chosen = id.to_owned())
        };
        self.wait(deadline, is_ready)?.ok_or_else(|| no_answer("opening a tab"))
    }
}

/// The DevTools session and the id of the execution context that a realm's name is made of.
pub(super) fn split(realm: &Realm) -> Result<(&str, u64)> {
    realm
        .rsplit_once('/')
        .and_then(|(session, id)| Some((session, id.parse().ok()?)))
        .ok_or_else(|| protocol_error(realm))
}

impl Drop for Session {
    fn drop(&mut self) {
        self.browser.connection.with(|all| {
            all.by_id.remove(&self.id);
            all.owners.retain(|_, owner| *owner != self.id);
        });
        if !self.browser.borrowed {
            self.browser.connection.send("Target.disposeBrowserContext", self.in_context(json!({})));
        }
        // Most sessions download nothing, and the folder goes with the browser's profile in any case.
        drop(std::fs::remove_dir_all(&self.downloads));
    }
}
