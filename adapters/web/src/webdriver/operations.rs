//! What is done to a tab as a whole: navigating, windows, dialogs and scripts.

use serde_json::{Value, json};
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Deadline, Error, Operation, Result};
use uiproof_support::webdriver::Fault;

use super::session::Session;
use crate::actions::standard_call;
use crate::driver::not_loaded;

impl Session {
    pub(super) fn carry_out(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        use Operation::*;
        if let (Download, Some(grid)) = (operation, &mut self.grid) {
            return grid.await_download(deadline);
        }
        match operation {
            Evaluate(script) => return self.run(script, deadline),
            Goto(url) => self.goto(url, deadline)?,
            Reload => self.navigate("/refresh", deadline)?,
            Back | Forward => {
                let place =
                    |session: &Self| session.places().find(|(path, _)| path.is_empty()).map(|(_, top)| top.id.clone());
                let before = (self.remote.get("/url", deadline)?, place(self));
                self.navigate(if *operation == Back { "/back" } else { "/forward" }, deadline)?;
                self.collect(deadline)?;
                let url = self.remote.get("/url", deadline)?;
                if url == "about:blank" || (url, place(self)) == before {
                    return Err(Error::new(Code::TargetMissing, "no such page in the history"));
                }
            }
            NewWindow(url) => {
                let opened = self.post("/window/new", json!({ "type": "window" }), deadline)?;
                self.focus(opened["handle"].as_str().unwrap_or_default(), deadline)?;
                self.goto(url, deadline)?;
            }
            FocusWindow(id) => self.focus(id, deadline)?,
            CloseWindow => {
                self.remote.delete("/window", deadline)?;
                self.leave_closed_tab(deadline)?;
            }
            Answer { accept, text } => {
                if let Some(text) = text {
                    self.post("/alert/text", json!({ "text": text }), deadline)?;
                }
                self.post(if *accept { "/alert/accept" } else { "/alert/dismiss" }, json!({}), deadline)?;
                self.dialog = None;
            }
            Resize { width, height } => self.resize((*width, *height), deadline)?,
            other => return Err(Error::unsupported(format!("`{}`", other.words().0))),
        }
        self.collect(deadline).map(|()| Value::Null)
    }

    fn run(&mut self, script: &str, deadline: Deadline) -> Result<Value> {
        let refused = json!(self.scripts.channel);
        let mut run = |body: String| {
            // WebKit's driver reports a thrown value that is no `Error` as a fault of its own.
            let rethrow = "thrown => { throw thrown instanceof Error ? thrown : new Error(thrown) }";
            let source = format!("return (async () => {{ {body} }})().catch({rethrow})");
            let reply = self.call_top("/execute/sync", json!({ "script": source, "args": [script] }), deadline);
            reply.map_err(|fault| Error::from(fault).delivered())
        };
        match run(format!("try {{ (0, eval)('') }} catch {{ return {refused} }} return (0, eval)(arguments[0])"))? {
            // Where the page's policy forbids `eval`, only one expression can be run.
            answer if answer == refused => run(format!("return ({}\n)", script.trim_end().trim_end_matches(';'))),
            answer => Ok(answer),
        }
    }

    fn navigate(&mut self, path: &str, deadline: Deadline) -> Result<()> {
        self.inside = None;
        let reply = self.post(path, json!({}), deadline);
        self.recover(reply, deadline).map(drop)
    }

    fn goto(&mut self, url: &str, deadline: Deadline) -> Result<()> {
        self.inside = None;
        let failure = match self.post("/url", json!({ "url": url }), deadline) {
            Err(Fault::Refused { error, message }) if error == "unknown error" => Some(message),
            reply => {
                self.recover(reply, deadline)?;
                // Some drivers take the browser's own error page for an answer.
                let ask = json!({ "script": format!("return {}", standard_call("loadFailure", "")), "args": [] });
                let reply = self.call_top("/execute/sync", ask, deadline);
                let cause = self.recover(reply, deadline)?.filter(|_| !url.starts_with("about:"));
                cause.and_then(|cause| Some(cause.as_str()?.to_owned()))
            }
        };
        let first_line = |cause: &str| printable(&shorten(cause.lines().next().unwrap_or_default(), 200));
        failure.map_or(Ok(()), |cause| Err(not_loaded(url, &first_line(&cause))))
    }
}
