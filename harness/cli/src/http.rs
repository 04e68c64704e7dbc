//! The HTTP server behind both the daemon and `uiproof serve`.

use std::convert::Infallible;
use std::io::Write;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN};
use hyper::{Method, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use uiproof_core::{Code, Error, Result, parse_duration};

use crate::agent::{Envelope, MAX_BYTES_IN_A_REQUEST, Request, Sessions};

pub const COMMAND_PATH: &str = "/v1/command";
pub const ARTIFACT_PATH: &str = "/v1/artifacts/";
/// How long a caller may take to send its request.
const SEND_TIME: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(200);

type Response = hyper::Response<Full<Bytes>>;

/// Sessions behind a token.
pub struct Server {
    pub sessions: Sessions,
    pub token: String,
    /// The names that `Host` may have besides loopback; `None` for the daemon, which also offers no artifacts.
    pub public_names: Option<Vec<String>>,
}

pub fn unavailable(what: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ConnectionLost, format!("cannot {what}: {cause}"))
}

/// 32 random bytes, in hexadecimal.
pub fn fresh_token() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|cause| unavailable("get random bytes", cause))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Writes a file that only its owner can read. It appears whole or not at all.
pub fn write_private(file: &Path, text: &str) -> Result<()> {
    let draft = file.with_extension(format!("{}.new", std::process::id()));
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    _ = std::fs::remove_file(&draft);
    let written = options.write(true).create_new(true).open(&draft).and_then(|mut out| out.write_all(text.as_bytes()));
    written.and_then(|()| std::fs::rename(&draft, file)).map_err(|cause| {
        unavailable(&format!("write {}", file.display()), cause).hint("set UIPROOF_HOME to a folder of your own")
    })
}

/// How long an unused session stays open.
pub fn idle_time() -> Result<Duration> {
    std::env::var("UIPROOF_IDLE").map_or(Ok(Duration::from_secs(30 * 60)), |time| parse_duration(&time))
}

pub fn runtime() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|cause| unavailable("start", cause))
}

/// Resolves when the process gets a signal to stop.
pub async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => (), _ = tokio::signal::ctrl_c() => () };
    }
    _ = tokio::signal::ctrl_c().await;
}

fn respond(status: StatusCode, kind: &'static str, body: Vec<u8>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    // An artifact holds an app's text, and must not run in a browser as a page of this server.
    let headers =
        [("x-content-type-options", "nosniff"), ("content-security-policy", "sandbox"), ("cache-control", "no-store")];
    for (name, value) in headers.into_iter().chain([(CONTENT_TYPE.as_str(), kind)]) {
        response.headers_mut().insert(name, hyper::header::HeaderValue::from_static(value));
    }
    response
}

fn envelope(status: StatusCode, reply: &Envelope) -> Response {
    respond(status, "application/json", (reply.to_json() + "\n").into_bytes())
}

fn refuse(status: StatusCode, error: Error) -> Response {
    envelope(status, &Envelope::new("").failed(&error))
}

/// Compares in constant time, so that timing does not reveal the token.
fn same(given: &[u8], wanted: &[u8]) -> bool {
    given.len() == wanted.len()
        && std::hint::black_box(given.iter().zip(wanted).fold(0, |sum, (a, b)| sum | (a ^ b))) == 0
}

impl Server {
    /// Serves until a signal comes or `keep_running` returns false. It is polled, with whether the server is idle.
    pub fn run(self, listener: std::net::TcpListener, mut keep_running: impl FnMut(bool) -> bool) -> Result<()> {
        let (server, idle) = (Arc::new(self), idle_time()?);
        let callers = Arc::new(AtomicUsize::new(0));
        let served = runtime()?.block_on(async {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?;
            let accepting = async {
                loop {
                    match listener.accept().await {
                        Ok((stream, _)) => _ = tokio::spawn(server.clone().converse(stream, callers.clone())),
                        Err(_) => tokio::time::sleep(TICK).await,
                    }
                }
            };
            let tidying = async {
                loop {
                    tokio::time::sleep(TICK).await;
                    let server = server.clone();
                    let empty = tokio::task::spawn_blocking(move || server.sessions.close_idle(idle)).await;
                    if !keep_running(empty.unwrap_or(true) && callers.load(Ordering::SeqCst) == 0) {
                        break;
                    }
                }
            };
            tokio::select! { () = accepting => (), () = tidying => (), () = interrupted() => () }
            Ok::<(), std::io::Error>(())
        });
        server.sessions.close_idle(Duration::ZERO);
        served.map_err(|cause| unavailable("listen", cause))
    }

    async fn converse(self: Arc<Self>, stream: tokio::net::TcpStream, callers: Arc<AtomicUsize>) {
        callers.fetch_add(1, Ordering::SeqCst);
        _ = stream.set_nodelay(true);
        let answer = hyper::service::service_fn(|request| {
            let server = self.clone();
            async { Ok::<_, Infallible>(server.answer(request).await) }
        });
        let mut connection = hyper::server::conn::http1::Builder::new();
        connection.timer(TokioTimer::new()).header_read_timeout(SEND_TIME).max_buf_size(64 << 10);
        _ = connection.serve_connection(TokioIo::new(stream), answer).await;
        callers.fetch_sub(1, Ordering::SeqCst);
    }

    /// Guards against DNS rebinding: only IP addresses, `localhost` and the configured names are accepted.
    fn is_own(&self, host: &str) -> bool {
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        match (name.trim_matches(['[', ']']).parse::<IpAddr>(), &self.public_names) {
            (Ok(address), names) => address.is_loopback() || names.is_some(),
            (_, names) => names
                .iter()
                .flatten()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|own| own.eq_ignore_ascii_case(name)),
        }
    }

    fn refusal(&self, request: &hyper::Request<Incoming>) -> Option<Response> {
        let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let unauthorized = |message: &str, hint: &str| Error::new(Code::Unauthorized, message).hint(hint);
        if !self.is_own(header(HOST)) {
            let error = unauthorized("the Host header is foreign", "use an address, or `uiproof serve --host NAME`");
            return Some(refuse(StatusCode::FORBIDDEN, error));
        }
        if request.headers().contains_key(ORIGIN) {
            return Some(refuse(
                StatusCode::FORBIDDEN,
                unauthorized("web pages may not call", "send no Origin header"),
            ));
        }
        let bearer = header(AUTHORIZATION).split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if !bearer.is_some_and(|(_, token)| same(token.trim().as_bytes(), self.token.as_bytes())) {
            let hint = "send `Authorization: Bearer TOKEN`, or set UIPROOF_TOKEN";
            let mut response = refuse(StatusCode::UNAUTHORIZED, unauthorized("the token is missing or wrong", hint));
            response.headers_mut().insert("www-authenticate", hyper::header::HeaderValue::from_static("Bearer"));
            return Some(response);
        }
        None
    }

    async fn answer(self: Arc<Self>, request: hyper::Request<Incoming>) -> Response {
        if let Some(refusal) = self.refusal(&request) {
            return refusal;
        }
        let artifact = request.uri().path().strip_prefix(ARTIFACT_PATH).filter(|_| self.public_names.is_some());
        let work: Box<dyn FnOnce() -> Response + Send> = match (request.method(), artifact.map(str::to_owned)) {
            (&Method::GET, Some(path)) => Box::new(move || self.artifact(&path)),
            (&Method::POST, _) if request.uri().path() == COMMAND_PATH => match body(request.into_body()).await {
                Ok(json) => Box::new(move || self.command(&json)),
                Err((status, error)) => return refuse(status, error),
            },
            _ => {
                let error = Error::new(Code::InvalidArgs, "there is no such route");
                return refuse(
                    StatusCode::NOT_FOUND,
                    error.hint(format!("POST {COMMAND_PATH}, or GET {ARTIFACT_PATH}PATH")),
                );
            }
        };
        tokio::task::spawn_blocking(work).await.unwrap_or_else(|cause| {
            refuse(StatusCode::INTERNAL_SERVER_ERROR, Error::new(Code::Interrupted, cause.to_string()).delivered())
        })
    }

    fn command(&self, json: &[u8]) -> Response {
        let mut reply = self.sessions.answer_json(json);
        let offered = self.public_names.is_some() && !reply.artifacts.is_empty();
        if let Some(evidence) = offered.then(|| self.sessions.evidence().ok()).flatten() {
            for artifact in &mut reply.artifacts {
                let inside = artifact.path.strip_prefix(&evidence).ok();
                let parts =
                    inside.map(|path| path.iter().map(|part| encode(&part.to_string_lossy())).collect::<Vec<_>>());
                artifact.url = parts.map(|parts| format!("{ARTIFACT_PATH}{}", parts.join("/")));
            }
        }
        // An orchestrator that looks only at the status must not take a failed check for a success.
        let status = match reply.exit_code() {
            0 => StatusCode::OK,
            2 => StatusCode::BAD_REQUEST,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        envelope(status, &reply)
    }

    /// A file of the evidence, or the names in one of its folders.
    fn artifact(&self, path: &str) -> Response {
        let found =
            self.sessions.artifact(Path::new(&percent_encoding::percent_decode_str(path).decode_utf8_lossy()[..]));
        if let Some(entries) = found.as_ref().and_then(|folder| folder.read_dir().ok()) {
            let mut names: Vec<String> =
                entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
            names.sort();
            let mut reply = Envelope::new("");
            reply.put("files", names);
            return envelope(StatusCode::OK, &reply);
        }
        match found.filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok()) {
            Some(bytes) if path.ends_with(".png") => respond(StatusCode::OK, "image/png", bytes),
            Some(bytes) if path.ends_with(".jpg") => respond(StatusCode::OK, "image/jpeg", bytes),
            Some(bytes) => respond(StatusCode::OK, "application/octet-stream", bytes),
            None => {
                let error = Error::new(Code::InvalidArgs, "the evidence folder has no such file");
                refuse(StatusCode::NOT_FOUND, error.hint("use the `url` of an artifact in a reply"))
            }
        }
    }
}

fn encode(name: &str) -> String {
    const KEPT: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(name, KEPT).to_string()
}

async fn body(body: Incoming) -> Result<Bytes, (StatusCode, Error)> {
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, Request::too_large());
    if body.size_hint().lower() > MAX_BYTES_IN_A_REQUEST as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(SEND_TIME, Limited::new(body, MAX_BYTES_IN_A_REQUEST).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        _ => {
            Err((StatusCode::BAD_REQUEST, Error::new(Code::InvalidArgs, "the request broke off").hint("send it again")))
        }
    }
}
