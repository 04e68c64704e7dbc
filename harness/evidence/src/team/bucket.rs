//! An S3 bucket whose objects are named by the SHA-256 of their content.
//!
//! The endpoint and the keys come only from our own variables. There is no default endpoint, no search for keys, and no
//! redirect is followed.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use rusty_s3::{Credentials, S3Action, UrlStyle};
use uiproof_core::address::{Url, http_url};
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Error, Result};
use ureq::http::{Method, Request};

use super::{BUCKET, ENDPOINT, variable};
use crate::files::MAX_BYTES;
use crate::format::sha256;
use crate::redaction::Secrets;

const REGION: &str = "UIPROOF_S3_REGION";
const KEY_ID: &str = "UIPROOF_S3_ACCESS_KEY_ID";
const SECRET_KEY: &str = "UIPROOF_S3_SECRET_ACCESS_KEY";
const SESSION_TOKEN: &str = "UIPROOF_S3_SESSION_TOKEN";

/// How long the server has to connect, and then to begin its answer.
const TIMEOUT: Duration = Duration::from_secs(15);
/// How long one object may take in all, and so how long its signature holds.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(600);
/// The pauses before a request is sent again. A server may close a connection just as it is reused, or be busy for a moment.
const RETRY_PAUSES: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];
/// How many requests are under way at once.
const CONNECTIONS: usize = 8;
/// An object with nothing to hide, which shows whether the bucket is private.
const PROBE: &[u8] = b"uiproof uploads evidence only if this object cannot be read without a key.\n";

pub(super) struct Bucket {
    bucket: rusty_s3::Bucket,
    credentials: Credentials,
    agent: ureq::Agent,
}

impl Bucket {
    pub fn from_environment() -> Result<Bucket> {
        let needed = |name| {
            variable(name).ok_or_else(|| {
                Error::new(Code::SecretMissing, format!("{name} is not set"))
                    .hint(format!("the bucket needs {ENDPOINT}, {BUCKET}, {KEY_ID} and {SECRET_KEY}"))
            })
        };
        let unusable = |why: &dyn std::fmt::Display| {
            Error::new(Code::InvalidConfig, format!("{ENDPOINT} cannot be used: {why}"))
                .hint("write it as https://s3.REGION.amazonaws.com, without the bucket's name")
        };
        let endpoint = http_url(&needed(ENDPOINT)?).ok_or_else(|| unusable(&"it is not an http:// or https:// URL"))?;
        let name = needed(BUCKET)?;
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_. ".contains(c)) {
            return Err(Error::new(Code::InvalidConfig, format!("{BUCKET} is not the name of a bucket"))
                .hint("write the name alone, without quotes, `s3://` or a folder"));
        }
        let credentials = match (needed(KEY_ID)?, needed(SECRET_KEY)?, variable(SESSION_TOKEN)) {
            (id, secret, Some(token)) => Credentials::new_with_token(id, secret, token),
            (id, secret, None) => Credentials::new(id, secret),
        };
        let config = uiproof_support::http::client_for(&endpoint).map_err(|cause| unusable(&cause))?;
        let config = config.timeout_resolve(Some(TIMEOUT)).timeout_connect(Some(TIMEOUT));
        let config = config.timeout_recv_response(Some(TIMEOUT)).timeout_global(Some(TRANSFER_TIMEOUT));
        let agent = config.max_idle_connections_per_host(CONNECTIONS).build().new_agent();
        let region = variable(REGION).unwrap_or_else(|| "us-east-1".to_owned());
        let bucket = rusty_s3::Bucket::new(endpoint, UrlStyle::Path, name, region).map_err(|cause| unusable(&cause))?;
        Ok(Bucket { bucket, credentials, agent })
    }

    /// Whether the object is known to be there. To a key that may not list the bucket, AWS says 403 for a missing one.
    pub fn has(&self, name: &str) -> Result<bool> {
        let url = self.bucket.head_object(Some(&self.credentials), name).sign(TRANSFER_TIMEOUT);
        Ok(self.send(Method::HEAD, &url, None)?.0 == 200)
    }

    /// Stores an object. It gets no ACL, which Supabase lacks and new AWS buckets refuse, and so is as private as the bucket.
    pub fn put(&self, name: &str, content_type: &str, content: &[u8]) -> Result<()> {
        let url = self.bucket.put_object(Some(&self.credentials), name).sign(TRANSFER_TIMEOUT);
        match self.send(Method::PUT, &url, Some((content_type, content)))? {
            (200..300, _) => Ok(()),
            (status, answer) => Err(self.refusal(status, &answer)),
        }
    }

    /// An object's content. `None` if it is missing, or is not what its name says.
    pub fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        // The name comes from a row or a journal, and must not lead to any other address.
        if name.len() != 64 || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let url = self.bucket.get_object(Some(&self.credentials), name).sign(TRANSFER_TIMEOUT);
        match self.send(Method::GET, &url, None)? {
            (200, content) => Ok(Some(content).filter(|content| sha256(&[content]) == name)),
            (404, answer) if element(&answer, "Code").as_deref() != Some("NoSuchBucket") => Ok(None),
            (status, answer) => Err(self.refusal(status, &answer)),
        }
    }

    /// Refuses a bucket whose objects anybody can read.
    pub fn require_private(&self) -> Result<()> {
        let name = sha256(&[PROBE]);
        if !self.has(&name)? {
            self.put(&name, "text/plain", PROBE)?;
        }
        match self.send(Method::GET, &self.bucket.object_url(&name), None)? {
            (200, _) => Err(Error::new(Code::PolicyDenied, "anybody can read the bucket's objects, without a key")
                .hint("make the bucket private")),
            _ => Ok(()),
        }
    }

    /// Every request can safely be repeated, as an object's name fixes its content.
    fn send(&self, method: Method, url: &Url, body: Option<(&str, &[u8])>) -> Result<(u16, Vec<u8>)> {
        let exchange = || -> Result<_, ureq::Error> {
            let request = Request::builder().method(&method).uri(url.as_str());
            let mut response = match body {
                Some((kind, content)) => self.agent.run(request.header("Content-Type", kind).body(content)?)?,
                None => self.agent.run(request.body(())?)?,
            };
            Ok((response.status().as_u16(), response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?))
        };
        let mut answer = exchange();
        for pause in RETRY_PAUSES {
            if !matches!(answer, Ok((500 | 502..=504, _)) | Err(ureq::Error::Io(_))) {
                break;
            }
            std::thread::sleep(pause);
            answer = exchange();
        }
        answer.map_err(|cause| {
            Error::new(
                Code::ConnectionLost,
                format!("cannot reach the bucket: {}", self.without_keys(&cause.to_string())),
            )
            .hint(format!("check {ENDPOINT} and the server"))
        })
    }

    fn refusal(&self, status: u16, answer: &[u8]) -> Error {
        let words: Vec<String> = ["Code", "Message"].iter().filter_map(|name| element(answer, name)).collect();
        let words = printable(&shorten(&self.without_keys(&words.join(": ")), 300));
        let hint = match status {
            401 | 403 => format!("check {KEY_ID}, {SECRET_KEY}, {REGION}, and that the key may read, write and list"),
            404 => format!("create the bucket, or check {BUCKET} and {ENDPOINT}"),
            _ => format!("check {ENDPOINT}, {REGION} and the server"),
        };
        Error::new(Code::ConnectionLost, format!("the bucket answered {status} {words}").trim_end()).hint(hint)
    }

    fn without_keys(&self, text: &str) -> String {
        let mut secrets = Secrets::default();
        self.credentials.token().into_iter().chain([self.credentials.secret()]).for_each(|key| _ = secrets.add(key));
        secrets.clean(text)
    }
}

/// The text of an element in an S3 error.
fn element(answer: &[u8], name: &str) -> Option<String> {
    let answer = String::from_utf8_lossy(answer);
    Some(answer.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.to_owned())
}

/// Does `work` for each item, several at a time, as most of a request is waiting. The first failure ends it.
pub(super) fn for_each<T: Sync>(items: &[T], work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let worker = || {
        std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)))
            .take_while(|_| !has_failed.load(Ordering::Relaxed))
            .try_for_each(|item| work(item).inspect_err(|_| has_failed.store(true, Ordering::Relaxed)))
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..CONNECTIONS.min(items.len())).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
