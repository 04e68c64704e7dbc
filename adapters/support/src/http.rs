//! HTTP plumbing: the settings of every client, and the one small server behind the file server and the proxies.
//!
//! The server is a thread for each connection around `httparse`. It hands over the socket after one request's head,
//! because a proxy must stream in both directions, which the synchronous server libraries do not allow.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use uiproof_core::Deadline;
use uiproof_core::address::{Url, is_loopback};
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;

const MAX_HEAD_BYTES: u64 = 256 << 10;
const MAX_HEADERS: usize = 256;
/// Browsers open connections ahead of need. One that stays silent this long is closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// A client that follows no redirect, and takes every status for an answer.
pub(crate) fn client() -> ConfigBuilder<AgentScope> {
    ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0)
}

/// Sends a GET request past any proxy. Gives the status, and as much of the body as comes within a second, up to 1 MiB.
pub fn get(url: &str, deadline: Deadline) -> io::Result<(u16, Vec<u8>)> {
    let config = client().proxy(None).timeout_global(Some(deadline.left().max(Duration::from_millis(1))));
    let agent = config.timeout_recv_body(Some(Duration::from_secs(1))).build().new_agent();
    let mut response = agent.get(url).call().map_err(ureq::Error::into_io)?;
    let mut body = Vec::new();
    drop(response.body_mut().as_reader().take(1 << 20).read_to_end(&mut body));
    Ok((response.status().as_u16(), body))
}

/// A request of any method.
#[allow(missing_docs)]
pub struct Outgoing<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub headers: &'a [(String, String)],
    pub body: Option<&'a str>,
}

/// The whole answer to an [`Outgoing`] request. The names of its headers are in lower case.
#[allow(missing_docs)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// The settings for the server at `url`, which is reached through the environment's proxy unless it is on this machine.
pub fn client_for(url: &Url) -> io::Result<ConfigBuilder<AgentScope>> {
    let mut config = client();
    if url.host_str().is_some_and(is_loopback) {
        config = config.proxy(None);
    }
    #[cfg(feature = "tls")]
    if url.scheme() == "https" {
        config = config.tls_config(crate::tls::for_https()?);
    }
    Ok(config)
}

/// Sends a request with the settings of [`client_for`]. A body over `max_bytes` is an error.
pub fn send(request: &Outgoing<'_>, max_bytes: u64, deadline: Deadline) -> io::Result<Response> {
    let config = client_for(request.url)?.timeout_global(Some(deadline.left().max(Duration::from_millis(1))));
    let head = ureq::http::Request::builder().method(request.method).uri(request.url.as_str());
    let head = request.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    let agent = config.build().new_agent();
    // Servers expect a length with these methods, even of nothing.
    let sent = match request.body.or(["POST", "PUT", "PATCH"].contains(&request.method).then_some("")) {
        Some(body) => agent.run(head.body(body).map_err(io::Error::other)?),
        None => agent.run(head.body(()).map_err(io::Error::other)?),
    };
    let mut response = sent.map_err(ureq::Error::into_io)?;
    let body = response.body_mut().with_config().limit(max_bytes).read_to_vec().map_err(ureq::Error::into_io)?;
    let headers = response.headers().iter();
    let headers = headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    Ok(Response { status: response.status().as_u16(), headers: headers.collect(), body })
}

/// A server on a free loopback port. It stops accepting connections on drop.
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

/// A request whose head has been read. The connection closes when the handler returns.
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// A path with its query; or for a proxy, a whole URL or `host:port`.
    pub target: String,
    /// Its headers.
    pub headers: Headers,
    /// All that the client sends after the head.
    pub body: BufReader<TcpStream>,
}

impl Server {
    /// Starts a server whose `handler` writes each response to the socket. A failure just breaks that connection.
    pub fn start(handler: impl Fn(Request, &TcpStream) -> io::Result<()> + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Server { address: listener.local_addr()?, stopped: Arc::default() };
        let (stopped, handler) = (server.stopped.clone(), Arc::new(handler));
        std::thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let handler = handler.clone();
                std::thread::spawn(move || {
                    drop(read_request(&client).and_then(|request| handler(request, &client)));
                    client.shutdown(Shutdown::Both)
                });
            }
        });
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // A connection wakes the listening thread. If none can be made, it has ended already.
        drop(TcpStream::connect_timeout(&self.address, Duration::from_secs(1)));
    }
}

/// Headers in their order and letter case, so that a proxy passes them on unchanged.
#[derive(Default)]
pub struct Headers(Vec<(String, Vec<u8>)>);

impl Headers {
    fn of(parsed: &[httparse::Header<'_>]) -> Headers {
        Headers(parsed.iter().map(|header| (header.name.to_owned(), header.value.to_vec())).collect())
    }

    /// The first value under a name, in lower case. Empty if there is none.
    pub fn get(&self, name: &str) -> String {
        let found = self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| String::from_utf8_lossy(value).to_ascii_lowercase()).unwrap_or_default()
    }

    /// Removes every value under a name.
    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
    }

    /// Gives a name this one value.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.remove(name);
        self.0.push((name.to_owned(), value.to_string().into_bytes()));
    }

    /// Writes the head of a request or response that starts with `first_line`.
    pub fn write(&self, first_line: &str, mut to: &TcpStream) -> io::Result<()> {
        let lines = self.0.iter().flat_map(|(name, value)| [name.as_bytes(), b": ", value, b"\r\n"]);
        to.write_all(
            &[first_line.as_bytes(), b"\r\n"]
                .into_iter()
                .chain(lines)
                .chain([&b"\r\n"[..]])
                .collect::<Vec<_>>()
                .concat(),
        )
    }
}

/// The bytes up to and including the first empty line.
fn read_head(from: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut head, mut from) = (Vec::new(), from.take(MAX_HEAD_BYTES));
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if from.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

fn read_request(client: &TcpStream) -> io::Result<Request> {
    client.set_nodelay(true)?;
    client.set_read_timeout(Some(IDLE_TIMEOUT))?;
    let mut body = BufReader::new(client.try_clone()?);
    let (head, mut headers) = (read_head(&mut body)?, [httparse::EMPTY_HEADER; MAX_HEADERS]);
    client.set_read_timeout(None)?;
    // On Windows, a clone has a timeout of its own.
    body.get_ref().set_read_timeout(None)?;
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head).map_err(io::Error::other)?;
    let [method, target] = [request.method, request.path].map(|word| word.unwrap_or_default().to_owned());
    Ok(Request { method, target, headers: Headers::of(request.headers), body })
}

/// Reads the head of a response as leniently as a browser does, and gives its first line and headers.
pub fn read_response(from: &mut impl BufRead) -> io::Result<(String, Headers)> {
    let (head, mut headers) = (read_head(from)?, [httparse::EMPTY_HEADER; MAX_HEADERS]);
    let mut response = httparse::Response::new(&mut headers);
    let mut parser = httparse::ParserConfig::default();
    parser.allow_spaces_after_header_name_in_responses(true).allow_obsolete_multiline_headers_in_responses(true);
    parser.ignore_invalid_headers_in_responses(true).allow_multiple_spaces_in_response_status_delimiters(true);
    parser.parse_response(&mut response, &head).map_err(io::Error::other)?;
    let first_line = format!("HTTP/1.1 {} {}", response.code.unwrap_or_default(), response.reason.unwrap_or_default());
    Ok((first_line, Headers::of(response.headers)))
}
