//! Apps that embed an older Chromium, as Qt WebEngine does.

use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Result};

use super::context::WORLD;
use super::events::Contexts;
use super::session::Session;
use crate::connection::{Connection, text};
use crate::script::module_call;

/// The oldest version that has been tried.
const OLDEST: u32 = 102;
/// The first version that has all that the scripts need.
const COMPLETE: u32 = 121;

/// Whether the browser needs what is in this module. One that is too old even so is refused.
pub(super) fn is_older(connection: &Connection<Contexts>, deadline: Deadline) -> Result<bool> {
    // An app gives its own name as the product and may change the user agent. V8 10.2 is in Chromium 102.
    let version = connection.call("Browser.getVersion", json!({}), deadline)?;
    let mut numbers = text(&version["jsVersion"]).split('.').map_while(|number| number.parse::<u32>().ok());
    match numbers.next().zip(numbers.next()).map(|(major, minor)| major.saturating_mul(10).saturating_add(minor)) {
        Some(version @ ..OLDEST) => Err(Error::new(
            Code::Unsupported,
            format!("the app has Chromium {version}, and {OLDEST} or later is needed"),
        )
        .hint("build it with a newer Electron or Qt, or drive it as a desktop app")),
        version => Ok(version.is_some_and(|version| version < COMPLETE)),
    }
}

/// The statement that must run before the page script.
pub(super) fn fill_gaps() -> String {
    module_call(include_str!("older.js"), "fillGaps", &json!([])) + ";"
}

impl Session {
    /// Starts our scripts in the documents that are already there. An older browser adds them only to new ones.
    pub(super) fn start_scripts(&self, deadline: Deadline) -> Result<()> {
        let (sessions, page_script, hooks) = self.with_context(|context| {
            let documents = context.attached.iter().filter(|(_, target)| matches!(&*target.kind, "page" | "iframe"));
            (Vec::from_iter(documents.map(|(id, _)| id.clone())), context.page_script(), context.scripts.hooks())
        })?;
        for session in sessions {
            let call = |method, params| self.call_document(&session, method, params, deadline);
            let mut frames = Vec::from_iter(call("Page.getFrameTree", json!({}))?.map(|it| it["frameTree"].clone()));
            while let Some(frame) = frames.pop() {
                frames.extend(frame["childFrames"].as_array().into_iter().flatten().cloned());
                let wanted = json!({ "frameId": frame["frame"]["id"], "worldName": WORLD });
                let world = call("Page.createIsolatedWorld", wanted)?.unwrap_or(Value::Null);
                if let Some(id) = world["executionContextId"].as_u64() {
                    call("Runtime.evaluate", json!({ "expression": page_script, "contextId": id }))?;
                }
            }
            call("Runtime.evaluate", json!({ "expression": hooks }))?;
        }
        Ok(())
    }
}
