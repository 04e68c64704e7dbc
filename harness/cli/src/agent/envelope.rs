//! The request and the reply, which are the same on every transport.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uiproof_core::grammar::{Call, split_words};
use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Outcome, Platform, Result, Verdict};

const VERSION: u32 = 1;

/// The largest request that is read.
pub const MAX_BYTES_IN_A_REQUEST: usize = 1 << 20;

/// One command for one session. It has no `Debug`, because it may hold secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The format's version, if the caller wants it checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// A whole command line, or with `args` only its verb.
    pub command: String,
    /// The arguments by name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Map<String, Value>>,
    /// The session's name; `default` if none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The values of the secrets that the command names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, String>,
    /// The caller's folder, for finding the config and files. Only a caller on this machine may name one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
}

impl Request {
    /// The request for a call.
    pub fn of(call: &Call) -> Request {
        let (command, args) = (call.verb.name.to_owned(), Some(call.to_json()));
        Request { version: Some(VERSION), command, args, ..Request::default() }
    }

    /// Reads a request from JSON.
    pub fn parse(json: &[u8]) -> Result<Request> {
        if json.len() > MAX_BYTES_IN_A_REQUEST {
            return Err(Request::too_large());
        }
        serde_json::from_slice(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json)).map_err(|cause| {
            // Serde quotes a value of the wrong type, and that may be a secret.
            let cause = cause.to_string();
            let cause = cause
                .split_once(", expected")
                .filter(|_| cause.starts_with("invalid"))
                .map_or_else(|| cause.clone(), |(_, expected)| format!("expected{expected}"));
            Error::new(Code::InvalidArgs, format!("the request is malformed: {cause}"))
                .hint(r#"send JSON such as {"command": "click 'role=button label=Save'"}"#)
        })
    }

    /// The error for a request past the limit.
    pub fn too_large() -> Error {
        Error::new(Code::LimitExceeded, "the request is larger than 1 MiB").hint("send less at a time")
    }

    /// The verb and its arguments.
    pub fn call(&self) -> Result<Call> {
        if let Some(version) = self.version.filter(|version| *version != VERSION) {
            return Err(Error::new(Code::InvalidArgs, format!("the request has version {version}, not {VERSION}"))
                .hint("use the same release of uiproof on both sides"));
        }
        match &self.args {
            Some(args) => Call::from_json(&self.command, args),
            None => Call::from_words(&split_words(&self.command)?),
        }
    }
}

/// A file that a command made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    /// `screenshot`, `export` or `evidence`.
    pub kind: String,
    /// Where it is, on the machine that ran the command.
    pub path: PathBuf,
    /// Where `uiproof serve` offers it, as a path on that server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// Where a session stands after a command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Its platform.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    /// The frame that refs must name, such as `s7`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    /// The address, activity or program in that frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The title in that frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Whether the app had no work pending when it was last looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled: Option<bool>,
}

/// Why a command did not succeed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The stable code.
    pub code: Code,
    /// The cause.
    pub message: String,
    /// The next step.
    pub hint: String,
    /// `safe` when nothing was delivered, and `unsafe` otherwise.
    pub retry: String,
    /// The elements that come closest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<String>,
    /// What failed, was thrown or was said since the last action.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
}

/// The one reply to a request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    /// The format's version.
    pub version: u32,
    /// Whether the command succeeded.
    pub ok: bool,
    /// Its verb, or nothing if the request had none that is known.
    pub command: String,
    /// Its result. `text` is the compact form.
    #[serde(default)]
    pub data: Map<String, Value>,
    /// The files that it made.
    #[serde(default)]
    pub artifacts: Vec<Artifact>,
    /// Where the session stands.
    #[serde(default)]
    pub state: State,
    /// What went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

impl Envelope {
    /// A success with nothing in it yet.
    pub fn new(command: &str) -> Envelope {
        Envelope { version: VERSION, ok: true, command: command.to_owned(), ..Envelope::default() }
    }

    /// The same reply as a failure.
    pub fn failed(mut self, error: &Error) -> Envelope {
        self.ok = false;
        self.error = Some(Failure {
            code: error.code,
            message: error.to_string(),
            hint: error.hint.clone(),
            retry: if error.delivered { "unsafe" } else { "safe" }.to_owned(),
            nearest: error.nearest.clone(),
            causes: error.causes.clone(),
        });
        self
    }

    /// Adds lines to the compact form.
    pub fn say(&mut self, lines: impl AsRef<str>) {
        let text = format!("{}\n{}", self.text(), lines.as_ref());
        self.put("text", text.trim_matches('\n'));
    }

    /// Adds to the result.
    pub fn put(&mut self, key: &str, value: impl Serialize) {
        self.data.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
    }

    /// Adds how a session ended, but for its error.
    pub fn put_outcome(&mut self, outcome: &Outcome) {
        self.put("verdict", outcome.verdict);
        self.put("checks", outcome.checks);
        self.put("warnings", &outcome.warnings);
        if outcome.sampled {
            self.put("sampled", true);
        }
        outcome.evidence.iter().for_each(|path| self.attach("evidence", path.clone()));
    }

    /// Names a file or folder that the command made.
    pub fn attach(&mut self, kind: &str, path: PathBuf) {
        self.artifacts.push(Artifact { kind: kind.to_owned(), path, url: None });
    }

    /// The compact form of the result.
    pub fn text(&self) -> &str {
        self.data.get("text").and_then(Value::as_str).unwrap_or_default()
    }

    /// The compact form of the error, if there is one.
    pub fn error_text(&self) -> Option<String> {
        let error = self.error.as_ref()?;
        // A message may have several lines. They are indented, so that none can pass for a line of the reply.
        let mut message = error.message.lines();
        let mut lines = vec![format!("{}: {}", error.code, message.next().unwrap_or_default())];
        lines.extend(message.map(|line| format!("  {line}")));
        lines.extend(error.causes.iter().map(|cause| format!("likely cause: {cause}")));
        lines.extend(error.nearest.iter().map(|near| format!("nearest: {near}")));
        lines.extend((!error.hint.is_empty()).then(|| format!("hint: {}", error.hint)));
        lines.extend((error.retry != "safe").then(|| "input may have been delivered: look before you retry".into()));
        Some(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
    }

    /// 0 on success, 1 for something seen to be wrong, 2 for bad usage, 3 for what cannot be known.
    pub fn exit_code(&self) -> u8 {
        match &self.error {
            None if self.ok => 0,
            Some(error) if error.code == Code::InvalidArgs => 2,
            Some(error) if error.code.verdict() == Verdict::Fail => 1,
            _ => 3,
        }
    }

    /// The envelope as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_else(|cause| {
            let error = Error::new(Code::Interrupted, format!("the reply cannot be written as JSON: {cause}"));
            Envelope::new(&self.command).failed(&error.hint("use paths that are valid Unicode").delivered()).to_json()
        })
    }
}
