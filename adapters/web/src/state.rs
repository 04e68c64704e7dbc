//! A saved sign-in: its file, and saving and restoring it. Any browser that can load one can load another's.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uiproof_core::address::{http_url, is_loopback};
use uiproof_core::credential::{is_named_secret, is_secret_cookie, looks_random};
use uiproof_core::{Code, Deadline, Error, Event, Operation, Result};

use crate::driver::{Prelude, protocol_error};
use crate::page::Page;
use crate::script::module_call;

const STORAGE: &str = include_str!("../js/storage.js");
/// Version 1 has only cookies and local storage.
const VERSION: u32 = 2;
const MAX_BYTES: u64 = 16 << 20;

type ByOrigin = BTreeMap<String, Value>;

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct SavedState {
    version: u32,
    cookies: Vec<Cookie>,
    /// Local storage.
    storage: ByOrigin,
    #[serde(default)]
    session_storage: ByOrigin,
    #[serde(default)]
    indexed_db: ByOrigin,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Seconds since 1970, or -1 for a cookie that ends with the session.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

/// What `readStorage` gives.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Storage {
    origin: String,
    local: Value,
    session: Value,
    databases: Value,
    left_out: Vec<String>,
}

/// An origin's storage, which a prelude restores when that origin first loads.
pub(crate) struct Restoring {
    prelude: String,
    /// The expression that says whether a document is of that origin.
    take_mark: String,
}

fn unique() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// A regular expression for an origin. An app that we start has another port in each run.
fn origin_pattern(origin: &str) -> String {
    match http_url(origin).filter(|url| url.host_str().is_some_and(is_loopback)) {
        Some(url) => format!(r"^{}://{}(:\d+)?$", url.scheme(), regex_lite::escape(url.host_str().unwrap_or_default())),
        None => format!("^{}$", regex_lite::escape(origin)),
    }
}

/// Adds the tokens in a stored value. Apps often keep theirs in JSON, which is itself a stored text.
fn find_tokens(key: &str, value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| find_tokens(key, value, found)),
        // A record in IndexedDB is its key and its value.
        Value::Array(items) => match &items[..] {
            [Value::String(key), value] => find_tokens(key, value, found),
            _ => items.iter().for_each(|item| find_tokens(key, item, found)),
        },
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Object(_) | Value::String(_))) => find_tokens(key, &inner, found),
            _ => found
                .extend((is_named_secret(key, text) && (text.len() >= 12 || looks_random(text))).then(|| text.clone())),
        },
        _ => {}
    }
}

impl SavedState {
    fn write(&self, file: &Path) -> Result<()> {
        let mut options = std::fs::OpenOptions::new();
        // Whoever can read the file can sign in with it.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        // Contracts that run beside this one must never read half a file.
        let draft = file.with_extension(format!("{:x}.tmp", unique()));
        let written = file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| {
            options.write(true).create_new(true).open(&draft)?.write_all(format!("{}\n", json!(self)).as_bytes())?;
            std::fs::rename(&draft, file)
        });
        written.map_err(|cause| {
            Error::new(Code::InvalidArgs, format!("cannot write {}: {cause}", file.display()))
                .hint("choose another path")
        })
    }

    fn read(file: &Path) -> Result<Self> {
        let bad = |cause: &dyn std::fmt::Display| {
            Error::new(Code::InvalidConfig, format!("{} is not a saved state: {cause}", file.display()))
                .hint("sign in and save the state again")
        };
        if std::fs::metadata(file).map_err(|cause| bad(&cause))?.len() > MAX_BYTES {
            return Err(bad(&"it is larger than 16 MiB"));
        }
        let text = std::fs::read_to_string(file).map_err(|cause| bad(&cause))?;
        // serde's own message may quote a cookie.
        let unreadable = |cause: serde_json::Error| bad(&format!("line {} is not as it was written", cause.line()));
        let state: SavedState = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(unreadable)?;
        if !(1..=VERSION).contains(&state.version) {
            return Err(bad(&format!("its version is {}", state.version)).hint("update uiproof"));
        }
        Ok(state)
    }

    fn stores(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.storage.iter().chain(&self.session_storage).chain(&self.indexed_db)
    }

    /// The events that keep its cookies and tokens out of the evidence.
    fn secrets(&self) -> impl Iterator<Item = Event> {
        let cookies = self.cookies.iter().filter(|it| is_secret_cookie(&it.name, &it.value, it.http_only));
        let mut found: Vec<String> = cookies.map(|cookie| cookie.value.clone()).collect();
        self.stores().for_each(|(_, stored)| find_tokens("", stored, &mut found));
        found.into_iter().map(|secret| Event::Secret(secret.into()))
    }
}

impl Page {
    pub(crate) fn save_state(&mut self, file: &Path, deadline: Deadline) -> Result<()> {
        let mut state =
            SavedState { version: VERSION, cookies: self.driver.cookies(deadline)?, ..SavedState::default() };
        let read = Operation::Evaluate(module_call(STORAGE, "readStorage", &json!([])));
        let json = self.driver.operate(&read, deadline)?;
        if let Some(Storage { origin, local, session, databases, left_out }) =
            serde_json::from_value(crate::connection::parse(json.as_str().unwrap_or_default().as_bytes()))
                .map_err(|_| protocol_error("the page's storage could not be read"))?
        {
            state.storage.insert(origin.clone(), local);
            state.session_storage.insert(origin.clone(), session);
            state.indexed_db.insert(origin, databases);
            self.warnings.extend(left_out.iter().map(|what| format!("the saved state lacks {what}")));
        }
        self.events.extend(state.secrets());
        state.write(file)
    }

    pub(crate) fn load_state(&mut self, file: &Path, deadline: Deadline) -> Result<()> {
        let state = SavedState::read(file)?;
        self.events.extend(state.secrets());
        self.driver.set_cookies(&state.cookies, deadline)?;
        let has_content =
            |stored: &Value| stored.as_object().is_some_and(|it| !it.is_empty()) || stored.get(0).is_some();
        let filled = state.stores().filter(|(_, stored)| has_content(stored));
        for origin in filled.map(|(origin, _)| origin).collect::<BTreeSet<_>>() {
            let [local, session, databases] =
                [&state.storage, &state.session_storage, &state.indexed_db].map(|all| all.get(origin));
            let saved = json!({ "local": local, "session": session, "databases": databases }).to_string();
            let (origin, mark) = (origin_pattern(origin), format!("uiproof-state-{:x}", unique()));
            let prelude = module_call(STORAGE, "writeStorage", &json!([origin, mark, saved]));
            self.driver.add_prelude(Prelude { source: prelude.clone(), runs_now: true }, deadline)?;
            self.restoring
                .push(Restoring { prelude, take_mark: module_call(STORAGE, "takeMark", &json!([origin, mark])) });
        }
        Ok(())
    }

    /// Removes the preludes that have restored their storage. An action may sign out, and the app must stay so.
    pub(crate) fn end_restoring(&mut self, deadline: Deadline) -> Result<()> {
        for restoring in std::mem::take(&mut self.restoring) {
            self.listen(std::time::Duration::ZERO)?;
            let mut is_restored = false;
            for realm in self.mirror.documents.values().map(|document| document.realm.clone()).collect::<Vec<_>>() {
                is_restored |= self.driver.call(&realm, &restoring.take_mark, deadline)?.is_some_and(|it| it == "yes");
            }
            if is_restored {
                self.driver.remove_prelude(&restoring.prelude, deadline)?;
            } else {
                self.restoring.push(restoring);
            }
        }
        Ok(())
    }
}
