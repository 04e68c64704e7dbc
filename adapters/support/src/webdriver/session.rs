//! A session on a server, and the shapes that the standard gives to elements and pictures.

use std::process::Child;
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};
use uiproof_core::Deadline;
use ureq::http::Method;

use super::{Client, Fault, Reply};

const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

/// A WebDriver session. Paths are relative to it, such as `/source`. Dropping it ends it.
pub struct Session {
    client: Client,
    path: String,
    capabilities: Value,
    /// A process that ends the session if this one dies first.
    cleanup: Option<Child>,
}

impl Client {
    /// Starts a session that must have all of `capabilities`.
    pub fn session(&self, capabilities: Value, deadline: Deadline) -> Reply<Session> {
        let body = json!({"capabilities": {"alwaysMatch": capabilities, "firstMatch": [{}]}});
        let mut answer = self.send(Method::POST, "/session", Some(&body), deadline)?;
        let id = answer["value"]["sessionId"].as_str().or(answer["sessionId"].as_str());
        let path = format!("/session/{}", id.ok_or_else(|| Fault::Lost("a new session has no id".into()))?);
        let capabilities = answer["value"].get_mut("capabilities").map(Value::take).unwrap_or_default();
        Ok(Session { client: self.clone(), path, capabilities, cleanup: None })
    }
}

impl Session {
    /// Has the session ended even if this process is killed, where `curl` is installed.
    /// That is for a server that lives on, and would hold the browser or phone until it times out.
    pub fn ended_on_death(mut self) -> Self {
        self.cleanup = self.client.delete_on_death(&self.path);
        self
    }

    /// The server, for commands that need no session.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The capabilities that the server granted.
    pub fn capabilities(&self) -> &Value {
        &self.capabilities
    }

    /// Sends `GET path`.
    pub fn get(&self, path: &str, deadline: Deadline) -> Reply {
        self.client.get(&format!("{}{path}", self.path), deadline)
    }

    /// Sends `POST path`.
    pub fn post(&self, path: &str, body: &Value, deadline: Deadline) -> Reply {
        self.client.post(&format!("{}{path}", self.path), body, deadline)
    }

    /// Sends `DELETE path`.
    pub fn delete(&self, path: &str, deadline: Deadline) -> Reply {
        self.client.delete(&format!("{}{path}", self.path), deadline)
    }

    /// Runs a script, or a server's extension command, with an array of arguments.
    pub fn execute(&self, script: &str, args: Value, deadline: Deadline) -> Reply {
        self.post("/execute/sync", &json!({"script": script, "args": args}), deadline)
    }

    /// The screen, as a PNG file.
    pub fn screenshot(&self, deadline: Deadline) -> Reply<Vec<u8>> {
        decode_base64(&self.get("/screenshot", deadline)?)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A server that does not answer ends the session itself, when it times out.
        let _ = self.delete("", Deadline::after(Duration::from_secs(10)));
        if let Some(cleanup) = &mut self.cleanup {
            let _ = cleanup.kill().and_then(|()| cleanup.wait());
        }
    }
}

/// The bytes in a base64 reply, which some servers break into lines.
pub fn decode_base64(value: &Value) -> Reply<Vec<u8>> {
    let text = value.as_str().map(|text| text.replace(['\r', '\n'], ""));
    text.and_then(|text| base64::engine::general_purpose::STANDARD.decode(text).ok())
        .ok_or_else(|| Fault::Lost("expected base64 text".into()))
}

/// The id in a reference to an element.
pub fn element_id(reference: &Value) -> Option<&str> {
    reference[ELEMENT_KEY].as_str().or(reference["ELEMENT"].as_str())
}
