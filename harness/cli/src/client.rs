//! Sending a request to whoever holds the sessions: the daemon, a remote server, or this process.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use uiproof_core::address::http_url;
use uiproof_core::{Code, Deadline, Error, Result};

use crate::agent::{Access, Envelope, MAX_BYTES_IN_A_REQUEST, Request, Sessions, paused_named, save, save_new};
use crate::daemon::{DaemonFolder, FROZEN_AFTER};
use crate::http::{ARTIFACT_PATH, COMMAND_PATH, unavailable};
use crate::terminal::current_folder;

const MAX_BYTES_IN_A_REPLY: u64 = 256 << 20;
/// While a reply is awaited, the server is asked this often whether it is alive, and has this long to say so.
const PROBE_EVERY: Duration = Duration::from_secs(2);
const PROBE_TIME: Duration = Duration::from_secs(10);
/// Before a daemon is ended it gets this second chance, as it may have been this process or the machine that slept.
const LAST_PROBE_TIME: Duration = Duration::from_secs(5);

type Sent = Result<ureq::http::Response<ureq::Body>, ureq::Error>;

/// Where requests go.
pub enum Transport {
    Daemon(DaemonFolder),
    Remote(Endpoint),
    InProcess(Sessions),
}

/// A server and its token.
pub struct Endpoint {
    url: String,
    token: String,
}

impl Endpoint {
    /// Reads `UIPROOF_REMOTE` and `UIPROOF_TOKEN`. The config cannot set them, as a cloned repository is not trusted.
    pub fn from_environment() -> Result<Option<Endpoint>> {
        let variable = |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|v| !v.is_empty());
        let Some(url) = variable("UIPROOF_REMOTE") else { return Ok(None) };
        if http_url(&url).is_none() {
            return Err(Error::new(Code::InvalidArgs, "UIPROOF_REMOTE is not an HTTP address")
                .hint("write it as http://HOST:PORT or https://HOST"));
        }
        let token = variable("UIPROOF_TOKEN").ok_or_else(|| {
            Error::new(Code::Unauthorized, "UIPROOF_TOKEN is not set").hint("set it to the token of `uiproof serve`")
        })?;
        Ok(Some(Endpoint { url: url.trim_end_matches('/').to_owned(), token }))
    }

    /// No proxy and no redirect may see the token.
    fn agent() -> ureq::Agent {
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        #[allow(deprecated, reason = "the other provider needs a large C build, and the adapters use this one")]
        let crypto = std::sync::Arc::new(rustls::crypto::ring::default_provider());
        let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build();
        config.tls_config(tls).timeout_connect(Some(Duration::from_secs(15))).build().into()
    }

    /// Any answer will do, so the probe needs neither a route nor the token.
    fn is_silent_for(&self, time: Duration) -> bool {
        let probe = Self::agent().get(&self.url).config().timeout_global(Some(time)).build();
        matches!(probe.call(), Err(ureq::Error::Timeout(_)))
    }

    /// The status and body of a reply. It may take any time while the server is alive: a command may wait for a person.
    fn read(&self, send: impl FnOnce() -> Sent + Send + 'static) -> Result<(u16, Vec<u8>)> {
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            _ = sender.send(send().and_then(|mut response| {
                let body = response.body_mut().with_config().limit(MAX_BYTES_IN_A_REPLY).read_to_vec()?;
                Ok((response.status().as_u16(), body))
            }));
        });
        let answer = loop {
            match receiver.recv_timeout(PROBE_EVERY) {
                Ok(answer) => break answer,
                Err(RecvTimeoutError::Timeout) if !self.is_silent_for(PROBE_TIME) => {}
                Err(_) => {
                    break receiver.try_recv().map_err(|_| {
                        let error = unavailable("get a reply", "the server has stopped answering");
                        error.hint("see that the server runs, and restart it").delivered()
                    })?;
                }
            }
        };
        answer.map_err(|cause| {
            let unsent = match &cause {
                ureq::Error::Io(cause) => cause.kind() == std::io::ErrorKind::ConnectionRefused,
                ureq::Error::HostNotFound | ureq::Error::BadUri(_) | ureq::Error::Http(_) => true,
                ureq::Error::ConnectionFailed | ureq::Error::Timeout(ureq::Timeout::Connect) => true,
                _ => false,
            };
            let error =
                unavailable("get a reply", cause).hint("see that the server runs; `sessions` lists what is still open");
            if unsent { error } else { error.delivered() }
        })
    }

    fn post(&self, request: &Request) -> Result<Envelope> {
        let json = serde_json::to_vec(request).map_err(|cause| Error::new(Code::InvalidArgs, cause.to_string()))?;
        if json.len() > MAX_BYTES_IN_A_REQUEST {
            return Err(Request::too_large());
        }
        let post = Self::agent().post(format!("{}{COMMAND_PATH}", self.url)).content_type("application/json");
        let post = post.header("authorization", format!("Bearer {}", self.token));
        let (status, body) = self.read(move || post.send(&json))?;
        serde_json::from_slice(&body).map_err(|_| {
            let error = unavailable("read the reply", format!("it has status {status}, and is no envelope"));
            error.hint("see that UIPROOF_REMOTE is the address of `uiproof serve`").delivered()
        })
    }

    /// Sends a request, and fetches its pictures, so that their paths are valid on this machine.
    fn exchange(&self, mut request: Request, access: Access) -> Result<Envelope> {
        let named = request.args.as_ref().and_then(|args| args.get("file")?.as_str()).map(PathBuf::from);
        if let Some(file) = named.filter(|_| access == Access::Machine && request.command == "export") {
            return self.export(request, &file);
        }
        let ours = access == Access::Machine && request.command == "screenshot";
        let file = request.args.as_mut().filter(|_| ours).and_then(|args| args.remove("file"));
        let mut file = file.as_ref().and_then(|file| file.as_str()).map(PathBuf::from);
        if file.as_ref().is_some_and(|file| !file.extension().is_some_and(|end| end.eq_ignore_ascii_case("png"))) {
            return Err(Error::new(Code::InvalidArgs, "the file does not end in .png").hint("name a .png file"));
        }
        let mut reply = self.post(&request)?;
        let mut text = reply.text().to_owned();
        for artifact in &mut reply.artifacts {
            let Some(url) = artifact.url.as_ref().filter(|url| url.starts_with(ARTIFACT_PATH)) else { continue };
            let (there, url) = (artifact.path.display().to_string(), format!("{}{url}", self.url));
            if artifact.kind != "screenshot" {
                text = text.replace(&there, &url);
                continue;
            }
            let local = match file.take() {
                Some(file) => current_folder()?.join(file),
                None => {
                    let name = Path::new(&there).file_name().unwrap_or_default();
                    let evidence = Sessions::new(access, current_folder()?).evidence()?;
                    evidence.join("remote").join(name).with_extension("png")
                }
            };
            self.download(&url, &local)?;
            text = text.replace(&there, &local.display().to_string());
            artifact.path = local;
        }
        if !text.is_empty() {
            reply.put("text", text);
        }
        Ok(reply)
    }

    fn download(&self, url: &str, file: &Path) -> Result<()> {
        let get = Self::agent().get(url).header("authorization", format!("Bearer {}", self.token));
        let (200, bytes) = self.read(|| get.call())? else {
            return Err(unavailable("fetch the picture", "it was refused"));
        };
        save(file, &bytes)
    }

    /// Has the server print a test, and writes it to a file on this machine.
    fn export(&self, mut request: Request, file: &Path) -> Result<Envelope> {
        let args = request.args.get_or_insert_default();
        args.remove("file");
        let format = file.extension().unwrap_or_default().to_string_lossy();
        args.entry("as").or_insert(format.into());
        let mut reply = self.post(&request)?;
        if reply.ok {
            let path = current_folder()?.join(file);
            save_new(&path, &format!("{}\n", reply.text()))?;
            reply.put("text", format!("saved {}", path.display()));
            reply.attach("export", path);
        }
        Ok(reply)
    }
}

impl Transport {
    pub fn for_command_line() -> Result<Transport> {
        Ok(match Endpoint::from_environment()? {
            Some(endpoint) => Transport::Remote(endpoint),
            None => Transport::Daemon(DaemonFolder::find()?),
        })
    }

    /// The reply to a request from the command line.
    pub fn send(&self, request: Request) -> Envelope {
        self.send_as(request, Access::Machine)
    }

    /// The reply to a request from a caller with this access.
    pub fn send_as(&self, request: Request, access: Access) -> Envelope {
        let unsent = Envelope::new(&request.command);
        let sent = match self {
            Transport::InProcess(sessions) => Ok(sessions.answer(&request)),
            _ if request.command == "snapshot"
                && request.args.as_ref().is_some_and(|args| args.contains_key("from")) =>
            {
                current_folder().map(|folder| Sessions::new(access, folder).answer(&request))
            }
            Transport::Remote(endpoint) => endpoint.exchange(request, access),
            Transport::Daemon(home) => to_daemon(home, request),
        };
        sent.unwrap_or_else(|error| unsent.failed(&error))
    }
}

fn to_daemon(home: &DaemonFolder, mut request: Request) -> Result<Envelope> {
    let folder = current_folder()?;
    request.folder = Some(folder.clone());
    let (mut deadline, mut has_ended_one) = (Deadline::after(FROZEN_AFTER), false);
    loop {
        // The daemon keeps the refs of a paused contract too.
        let joins = || paused_named(request.session.as_deref(), &folder).is_ok_and(|paused| paused.is_some());
        let needed = matches!(request.command.as_str(), "open" | "batch") || joins();
        let Some(address) = home.daemon(needed)?.filter(|_| request.command != "devices") else {
            // Without a daemon there are no sessions, and this process can say so just as well.
            return Ok(Sessions::new(Access::Machine, folder).answer(&request));
        };
        let process = home.process();
        let endpoint = Endpoint { url: format!("http://127.0.0.1:{}", address.port), token: address.token };
        let error = match endpoint.post(&request) {
            Err(error) if error.code == Code::ConnectionLost => error,
            result => return result,
        };
        if !error.delivered && !deadline.passed() {
            // The daemon was ending just as it was found.
            std::thread::sleep(Duration::from_millis(100));
            continue;
        }
        if has_ended_one || error.delivered && !endpoint.is_silent_for(LAST_PROBE_TIME) && home.process() == process {
            return Err(error);
        }
        if !process.is_some_and(|pid| home.end(pid)) {
            let pid = address.pid;
            return Err(error.hint(format!("end `uiproof daemon`, which gave its id as {pid}, and `open` again")));
        }
        // Any other command needs a session that is gone now, or may have been carried out in part.
        if error.delivered && !matches!(request.command.as_str(), "open" | "sessions") {
            let error = unavailable("get a reply", "the daemon stopped answering, and has ended with its sessions");
            return Err(error.hint("`open` again").delivered());
        }
        (deadline, has_ended_one) = (Deadline::after(FROZEN_AFTER), true);
    }
}
