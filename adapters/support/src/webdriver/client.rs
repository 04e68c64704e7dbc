//! Requests to one server.

use std::io::{ErrorKind, Write};
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use uiproof_core::address::is_loopback;
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Deadline, Error, Result};
use ureq::http::{Method, Request, Uri};
use ureq::{Agent, Timeout};

use super::{Fault, Reply};

/// The largest answer that is read.
const MAX_BYTES: u64 = 128 << 20;

/// A WebDriver server.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    base: String,
    authorization: Option<String>,
}

impl Client {
    /// A client for the server at `url`. A `user:key@` in it is sent as basic authentication, and never shown.
    pub fn new(url: &str) -> Result<Client> {
        let invalid = |cause: &str| {
            Error::new(Code::InvalidConfig, format!("the WebDriver server's address {cause}"))
                .hint("write it as http://127.0.0.1:4723, or https://user:key@host/wd/hub")
        };
        let uri: Uri = url.trim().parse().map_err(|_| invalid("is not a URL"))?;
        let scheme = uri.scheme_str().unwrap_or_default().to_ascii_lowercase();
        let Some(authority) = uri.authority().filter(|_| scheme == "http" || scheme == "https") else {
            return Err(invalid("does not start with http:// or https://"));
        };
        if scheme == "https" && !cfg!(feature = "tls") {
            return Err(Error::new(Code::Unsupported, "this build cannot reach a WebDriver server over https")
                .hint("turn on the `tls` feature of uiproof"));
        }
        let (user, host) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        let credentials: Vec<u8> = percent_decode_str(user).collect();
        let authorization = (!user.is_empty()).then(|| format!("Basic {}", BASE64_STANDARD.encode(credentials)));

        let mut config = crate::http::client();
        if is_loopback(authority.host()) {
            config = config.proxy(None);
        }
        #[cfg(feature = "tls")]
        if scheme == "https" {
            config = config.tls_config(crate::tls::for_https().map_err(|cause| {
                Error::new(Code::InvalidConfig, cause.to_string()).hint("name a PEM file in it, or unset it")
            })?);
        }
        let base = format!("{scheme}://{host}{}", uri.path().trim_end_matches('/'));
        Ok(Client { agent: config.build().into(), base, authorization })
    }

    /// The server's address, without credentials.
    pub fn url(&self) -> &str {
        &self.base
    }

    /// Sends `GET path`. A path starts with `/`.
    pub fn get(&self, path: &str, deadline: Deadline) -> Reply {
        Ok(self.send(Method::GET, path, None, deadline)?["value"].take())
    }

    /// Sends `POST path`.
    pub fn post(&self, path: &str, body: &Value, deadline: Deadline) -> Reply {
        Ok(self.send(Method::POST, path, Some(body), deadline)?["value"].take())
    }

    /// Sends `DELETE path`.
    pub fn delete(&self, path: &str, deadline: Deadline) -> Reply {
        Ok(self.send(Method::DELETE, path, None, deadline)?["value"].take())
    }

    /// Starts a `curl` that sends `DELETE path` when this process ends: it waits for the end of its config, which comes through a pipe.
    pub(crate) fn delete_on_death(&self, path: &str) -> Option<Child> {
        // The server chose the session's id, which must not be able to add a line to that config.
        let url =
            format!("{}{path}", self.base).parse::<Uri>().ok().filter(|url| !url.to_string().contains(['"', '\\']))?;
        let header = self.authorization.iter().map(|value| format!("header = \"Authorization: {value}\"\n"));
        let config: String = header.chain([format!("url = \"{url}\"\n")]).collect();
        let mut command = Command::new("curl");
        command.args(["--disable", "--globoff", "--max-time", "10", "--request", "DELETE", "--config", "-"]);
        command.args(self.agent.config().proxy().is_none().then_some(["--noproxy", "*"]).into_iter().flatten());
        // Ctrl-C goes to a whole group.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut curl = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
        let _ = curl.stdin.as_mut().map(|pipe| pipe.write_all(config.as_bytes()));
        Some(curl)
    }

    /// The whole answer, which is an object with a `value`.
    pub(super) fn send(&self, method: Method, path: &str, body: Option<&Value>, deadline: Deadline) -> Reply {
        if deadline.passed() {
            return Err(Fault::Late { sent: false });
        }
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.base));
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let sent = match body {
            Some(body) => {
                let request = request.header("Content-Type", "application/json; charset=utf-8");
                self.run(request.body(body.to_string()), deadline)
            }
            None => self.run(request.body(()), deadline),
        };
        let (status, bytes) = sent.map_err(|cause| self.fault(cause))?;
        let text = String::from_utf8_lossy(&bytes);
        let answer: Value = serde_json::from_str(&text).map_err(|cause| {
            Fault::Lost(format!("HTTP {status}, not JSON ({cause}): {}", printable(&shorten(&text, 80))))
        })?;
        let words = |key: &str| answer["value"][key].as_str().map(str::to_owned);
        // Only the status tells an error from a script's result that has a field called `error`.
        match (status, answer.get("value"), words("error")) {
            (200..300, Some(_), _) => Ok(answer),
            (400.., _, Some(error)) => Err(Fault::Refused { error, message: words("message").unwrap_or_default() }),
            _ => Err(Fault::Lost(format!("HTTP {status}: {}", printable(&shorten(&text, 200))))),
        }
    }

    fn run(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
        deadline: Deadline,
    ) -> Result<(u16, Vec<u8>), ureq::Error> {
        let request = self.agent.configure_request(request?).timeout_global(Some(deadline.left())).build();
        let mut response = self.agent.run(request)?;
        Ok((response.status().as_u16(), response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?))
    }

    fn fault(&self, cause: ureq::Error) -> Fault {
        use ureq::Error::{BadUri, ConnectionFailed, HostNotFound, Http, Io};
        let unreachable = || Fault::Unreachable(format!("{} ({cause})", self.base));
        match &cause {
            ureq::Error::Timeout(stage) => Fault::Late { sent: !matches!(stage, Timeout::Resolve | Timeout::Connect) },
            HostNotFound | ConnectionFailed | BadUri(_) | Http(_) => unreachable(),
            Io(io) if io.kind() == ErrorKind::ConnectionRefused => unreachable(),
            _ => Fault::Lost(cause.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    /// Posts once to a server that answers `raw`, and gives the reply and the request that the server saw.
    fn exchange(user: &str, raw: String) -> (Reply, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = Client::new(&format!("http://{user}{}/wd/hub/", listener.local_addr().unwrap())).unwrap();
        assert!(!client.url().contains('@'));
        let server = std::thread::spawn(move || {
            let (mut stream, mut seen, mut byte) = (listener.accept().unwrap().0, Vec::new(), [0]);
            while !seen.ends_with(b"{}") {
                stream.read_exact(&mut byte).unwrap();
                seen.push(byte[0]);
            }
            stream.write_all(raw.as_bytes()).unwrap();
            String::from_utf8(seen).unwrap()
        });
        (client.post("/actions", &json!({}), Deadline::after(Duration::from_secs(60))), server.join().unwrap())
    }

    fn http(status: u16, body: &str) -> String {
        format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len())
    }

    #[test]
    fn credentials_travel_in_a_header() {
        let (reply, seen) = exchange("ann:k%40y@", http(200, r#"{"value":{"error":"only data"}}"#));
        assert_eq!(reply.unwrap(), json!({"error": "only data"}));
        assert!(seen.starts_with("POST /wd/hub/actions ") && seen.contains("Basic YW5uOmtAeQ=="), "{seen}");
    }

    #[test]
    fn a_refusal_keeps_its_name() {
        let fault = exchange("", http(404, r#"{"value":{"error":"no such element","message":"m"}}"#)).0.unwrap_err();
        assert!(fault.is("no such element") && !fault.of_input().delivered);
    }

    #[test]
    fn input_without_a_whole_answer_may_have_arrived() {
        let cut = "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"value\":".to_owned();
        for raw in [String::new(), cut, http(502, "<html>"), http(200, "[]"), http(500, r#"{"value":null}"#)] {
            assert_eq!(exchange("", raw).0.unwrap_err().of_input().code, Code::DeliveryUnknown);
        }
    }

    #[test]
    fn a_silent_server_runs_into_the_deadline() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = Client::new(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
        let get = |time| client.get("/status", Deadline::after(time)).unwrap_err();
        assert!(matches!(get(Duration::from_millis(200)), Fault::Late { .. }));
        assert_eq!(get(Duration::ZERO), Fault::Late { sent: false });
    }

    #[test]
    fn a_bad_address_is_refused_without_showing_it() {
        for url in ["ftp://ann:key@host", "ann:key@host:4723", "http://ann:key @host", ""] {
            let error = Client::new(url).err().unwrap();
            assert!(error.code == Code::InvalidConfig && !error.message.contains("key"));
        }
    }
}
