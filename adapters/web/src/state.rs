//! The file of a saved sign-in. Any browser that can load one can load another's.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uiproof_core::credential::is_secret_cookie;
use uiproof_core::{Code, Error, Event, Result};

use crate::script::page_call;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Deserialize, Serialize)]
pub(crate) struct SavedState {
    version: u32,
    pub cookies: Vec<Cookie>,
    /// Local storage, by origin.
    storage: Value,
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

fn unique() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

impl SavedState {
    /// The state with these cookies, and the storage of the page in which `run` evaluates a script.
    pub fn gather(cookies: Vec<Cookie>, run: impl FnOnce(&str) -> Result<Value>) -> Result<Self> {
        Ok(SavedState { version: VERSION, cookies, storage: run(&page_call("readStorage", &json!([])))? })
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let mut options = std::fs::OpenOptions::new();
        // Whoever can read the file can sign in with it.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        // Contracts that run beside this one must never read half a file.
        let draft = file.with_extension(format!("{:x}.tmp", unique()));
        let written = file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| {
            options.write(true).create_new(true).open(&draft)?.write_all(format!("{:#}\n", json!(self)).as_bytes())?;
            std::fs::rename(&draft, file)
        });
        written.map_err(|cause| {
            Error::new(Code::InvalidArgs, format!("cannot write {}: {cause}", file.display()))
                .hint("choose another path")
        })
    }

    pub fn read(file: &Path) -> Result<Self> {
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
        if state.version != VERSION {
            return Err(bad(&format!("its version is {}", state.version)).hint("update uiproof"));
        }
        Ok(state)
    }

    /// The events that keep its cookies out of the evidence.
    pub fn secrets(&self) -> impl Iterator<Item = Event> {
        let secret =
            self.cookies.iter().filter(|cookie| is_secret_cookie(&cookie.name, &cookie.value, cookie.http_only));
        secret.map(|cookie| Event::Secret(cookie.value.as_str().into()))
    }

    /// A script for every document, which brings back the storage.
    pub fn prelude(&self) -> String {
        page_call("writeStorage", &json!([self.storage, format!("uiproof-state-{:x}", unique())]))
    }
}
