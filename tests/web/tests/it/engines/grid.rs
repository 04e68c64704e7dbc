//! A real chromedriver, behind a front that stands in for a grid: it wants credentials, and can be busy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use uiproof_support::{Process, Scratch};

use super::kit::{CHROMIUM_FLAGS, await_line, root_flag};

pub const KEY: &str = "plum-7731";
/// `ann:` and the key, as basic authentication sends them.
const AUTHORIZATION: &str = "Basic YW5uOnBsdW0tNzczMQ==";
const BUSY: &str = r#"{"value":{"error":"session not created","message":"New session request timed out"}}"#;
const NO_MATCH: &str = r#"{"value":{"error":"session not created","message":"Failed to match capabilities"}}"#;

#[derive(Clone, Copy)]
pub enum Offer {
    Bidi,
    /// The same behind `https://` and `wss://`, with a certificate that only [`Grid::certificate`] vouches for.
    BidiOverTls,
    /// It refuses a session that asks for BiDi, as WebKit's driver does.
    Classic,
    /// The same, and it answers each request for cookies with this error, up to the given number of times.
    ClassicWithoutCookies(&'static str, usize),
}

pub struct Grid {
    url: String,
    /// The first line of each request that came with the credentials.
    requests: Arc<Mutex<Vec<String>>>,
    driver: (Process, Scratch),
}

impl Grid {
    /// A grid that turns away the first `busy` requests for a session.
    pub fn start(offer: Offer, busy: usize) -> Grid {
        let (mut command, folder) = (Command::new("chromedriver"), Scratch::new().unwrap());
        command.arg("--port=0").env("TMPDIR", folder.path());
        let mut driver = Process::spawn_collecting(command).unwrap();
        let port: u16 = await_line(&mut driver, "started successfully on port ").trim_end_matches('.').parse().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut url = format!("http://ann:{KEY}@{}", listener.local_addr().unwrap());
        let mut socket = format!("ws://127.0.0.1:{port}");
        if matches!(offer, Offer::BidiOverTls) {
            let [own, driver] = [listener.local_addr().unwrap().port(), port].map(tls_front(folder.path()));
            (url, socket) = (format!("https://ann:{KEY}@127.0.0.1:{own}"), format!("wss://127.0.0.1:{driver}"));
        }
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (seen, socket) = (seen.clone(), socket.clone());
                std::thread::spawn(move || serve(&client, (port, &socket), (offer, busy), &seen));
            }
        });
        Grid { url, requests, driver: (driver, folder) }
    }

    /// The variables that point a test at it.
    pub fn variables(&self) -> [(&'static str, String); 2] {
        let flags: Vec<_> = CHROMIUM_FLAGS.into_iter().chain(root_flag()).collect();
        let wanted = json!({ "goog:chromeOptions": { "args": flags } });
        [("UIPROOF_WEBDRIVER_URL", self.url.clone()), ("UIPROOF_WEBDRIVER_CAPABILITIES", wanted.to_string())]
    }

    /// The variable that makes a test trust it.
    pub fn certificate(&self) -> (&'static str, String) {
        ("SSL_CERT_FILE", self.driver.1.path().join("certificate.pem").display().to_string())
    }

    /// How many sessions were asked for, and how many were ended.
    pub fn sessions(&self) -> (usize, usize) {
        let requests = self.requests.lock().unwrap();
        let is_end = |line: &&String| line.starts_with("DELETE /session/") && line.matches('/').count() == 3;
        (requests.iter().filter(|line| is_new(line)).count(), requests.iter().filter(is_end).count())
    }
}

fn is_new(request: &str) -> bool {
    request.starts_with("POST /session ")
}

fn asks_for_cookies(request: &str) -> bool {
    request.starts_with("GET ") && request.contains("/cookie HTTP")
}

/// The head and the body of a request or a response.
fn read_message(from: &TcpStream) -> io::Result<(String, Vec<u8>)> {
    let mut from = BufReader::new(from);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if from.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    from.read_exact(&mut body).map(|()| (head, body))
}

fn serve(
    mut client: &TcpStream,
    (port, socket): (u16, &str),
    (offer, busy): (Offer, usize),
    seen: &Mutex<Vec<String>>,
) -> io::Result<()> {
    let response = |status, body: &str| format!("HTTP/1.1 {status} -\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    loop {
        let (head, body) = read_message(client)?;
        if !head.contains(AUTHORIZATION) {
            return client.write_all(response(401, "Unauthorized").as_bytes());
        }
        let mut requests = seen.lock().unwrap();
        requests.extend(head.lines().next().map(str::to_owned));
        let is_busy = is_new(&head) && requests.iter().filter(|line| is_new(line)).count() <= busy;
        let cookie_requests = requests.iter().filter(|line| asks_for_cookies(line)).count();
        drop(requests);
        if let Offer::ClassicWithoutCookies(error, times) = offer
            && asks_for_cookies(&head)
            && cookie_requests <= times
        {
            let fault = json!({ "value": { "error": error, "message": "no cookies now" } });
            client.write_all(response(500, &fault.to_string()).as_bytes())?;
            continue;
        }
        let has_bidi = matches!(offer, Offer::Bidi | Offer::BidiOverTls);
        if is_busy || (!has_bidi && String::from_utf8_lossy(&body).contains("webSocketUrl")) {
            client.write_all(response(500, if is_busy { BUSY } else { NO_MATCH }).as_bytes())?;
            continue;
        }
        let mut driver = TcpStream::connect(("127.0.0.1", port))?;
        // The driver names its BiDi socket after the host that it was asked by.
        let host = head.lines().find(|line| line.to_lowercase().starts_with("host:")).unwrap();
        let head = head.replace(host, &format!("Host: 127.0.0.1:{port}"));
        driver.write_all(&[head.as_bytes(), &body].concat())?;
        let (head, body) = read_message(&driver)?;
        let body = String::from_utf8_lossy(&body).replace(&format!("ws://127.0.0.1:{port}"), socket);
        client.write_all(response(head[9..12].parse().unwrap(), &body).as_bytes())?;
    }
}

/// Makes a certificate in `folder`, and gives a function that puts TLS in front of a port and returns the new port.
pub fn tls_front(folder: &Path) -> impl Fn(u16) -> u16 {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=grid -keyout key.pem \
        -out certificate.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    assert!(Command::new("openssl").args(arguments.split(' ')).current_dir(folder).output().unwrap().status.success());
    let certificate = PemObject::from_pem_file(folder.join("certificate.pem")).unwrap();
    let key = PemObject::from_pem_file(folder.join("key.pem")).unwrap();
    #[allow(deprecated, reason = "the other provider needs a large C build")]
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![certificate], key).unwrap());
    move |port| {
        let (listener, config) = (TcpListener::bind("127.0.0.1:0").unwrap(), config.clone());
        let front = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let tls = ServerConnection::new(config.clone()).unwrap();
                std::thread::spawn(move || decrypt(StreamOwned::new(tls, client), port));
            }
        });
        front
    }
}

/// Copies both ways in turn, as a TLS stream cannot be split between two threads.
fn decrypt(mut client: StreamOwned<ServerConnection, TcpStream>, port: u16) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    for socket in [&client.sock, &server] {
        socket.set_nodelay(true).and(socket.set_read_timeout(Some(Duration::from_millis(1))))?;
    }
    let mut buffer = vec![0; 1 << 16];
    let mut copy = |from: &mut dyn Read, to: &mut dyn Write| match from.read(&mut buffer) {
        Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
        Ok(read) => to.write_all(&buffer[..read]),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => Ok(()),
        Err(cause) => Err(cause),
    };
    loop {
        copy(&mut client, &mut server)?;
        copy(&mut server, &mut client)?;
    }
}
