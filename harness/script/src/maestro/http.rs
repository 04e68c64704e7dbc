//! The requests of a flow's `http`, each of which the policy must allow, and so must each redirect.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use uiproof_core::address::{Url, http_url};
use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::http::{self, Outgoing};

use super::javascript::out_of_time;

const MAX_REDIRECTS: usize = 20;
const MAX_BODY_BYTES: u64 = 8 << 20;

/// Refuses an address that the policy does not allow.
pub(super) type Admit = Box<dyn Fn(&str) -> Result<()>>;

pub(super) struct Http {
    pub admit: Admit,
    /// Where the app under test is, on the web. A path is sent there.
    pub app: Option<Url>,
    pub deadline: Deadline,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Option<String>,
}

/// An error that the script may catch.
fn failed(message: String) -> Error {
    Error::new(Code::ScriptError, printable(&message))
}

impl Http {
    /// Sends a request that is written as JSON, and gives Maestro's response object in the same way.
    pub fn send(&self, request: &str) -> Result<String> {
        let Request { mut method, url, mut headers, mut body } =
            serde_json::from_str(request).map_err(|_| failed("the request is not well-formed text".into()))?;
        let mut url = address(self.app.as_ref(), &url)?;
        for _ in 0..=MAX_REDIRECTS {
            (self.admit)(url.as_str())?;
            let outgoing = Outgoing { method: &method, url: &url, headers: &headers, body: body.as_deref() };
            let response = http::send(&outgoing, MAX_BODY_BYTES, self.deadline).map_err(|cause| {
                let server = url.origin().ascii_serialization();
                if self.deadline.passed() { out_of_time() } else { failed(format!("{method} to {server}: {cause}")) }
            })?;
            let location = response.headers.iter().find(|(name, _)| name == "location");
            let (301..=303 | 307 | 308, Some((_, location))) = (response.status, location) else {
                let mut headers = BTreeMap::<String, String>::new();
                for (name, value) in response.headers {
                    headers.entry(name).and_modify(|all| all.extend([",", &value])).or_insert(value);
                }
                let (status, body) = (response.status, String::from_utf8_lossy(&response.body));
                let ok = (200..300).contains(&status);
                return Ok(json!({"ok": ok, "status": status, "body": body, "headers": headers}).to_string());
            };
            let next = address(Some(&url), location)?;
            if next.origin() != url.origin() {
                // Any of them may hold a credential that was meant for the first server.
                headers.retain(|(name, _)| ["accept", "content-type"].iter().any(|it| name.eq_ignore_ascii_case(it)));
            }
            if response.status <= 303 && method != "HEAD" {
                (method, body) = ("GET".to_owned(), None);
            }
            url = next;
        }
        Err(failed(format!("the request was redirected more than {MAX_REDIRECTS} times")))
    }
}

fn address(base: Option<&Url>, text: &str) -> Result<Url> {
    let url = Url::options().base_url(base).parse(text).ok().and_then(|url| http_url(url.as_str()));
    url.ok_or_else(|| failed(format!("{} is not an http:// or https:// address", quote(&shorten(text, 200)))))
}
