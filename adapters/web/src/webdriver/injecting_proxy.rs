//! A proxy that puts our scripts ahead of a page's own, which plain WebDriver cannot do.
//!
//! It serves one local browser, for `http://` alone. It only adds scripts to each HTML document. A page
//! that it cannot reach, or whose policy forbids inline script, gets the scripts once it has loaded.

use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::LazyLock;

use regex_lite::Regex;
use uiproof_core::address::{Url, http_url};
use uiproof_core::{Code, Error, Result};
use uiproof_support::http::{Request, Server, read_response};

use super::embedding::embedding;
use super::traffic::Traffic;
use crate::script::Scripts;

/// The scripts are inserted within this many bytes of a document's start.
const MAX_PROLOGUE_BYTES: usize = 8 << 10;
/// The attribute that declares a closed shadow root, without its quotes.
const CLOSED_ROOT: &[u8] = b"shadowrootmode=closed";

/// What every connection needs.
struct Shared {
    scripts: Scripts,
    traffic: Traffic,
    /// What is added at the start of a document.
    start: String,
    /// What is added at the end of one that declares a closed shadow root.
    closed_root: String,
}

/// Starts the proxy, which notes the requests that pass it in `traffic`.
pub(super) fn start(scripts: &Scripts, traffic: &Traffic) -> Result<Server> {
    let closed_root = tag(&format!("{}Post.noteClosedRoot()", scripts.channel));
    let start = tag(&embedding(scripts, false));
    let shared = Shared { scripts: scripts.clone(), traffic: traffic.clone(), start, closed_root };
    Server::start(move |request, browser| forward(request, browser, &shared)).map_err(|cause| {
        Error::new(Code::DeviceUnavailable, format!("cannot listen on loopback: {cause}")).hint("allow that")
    })
}

/// A script element that means the same in any encoding that extends ASCII.
fn tag(source: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..128) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let source: String = source.encode_utf16().map(escape).collect();
    format!("<script>{}</script>", source.replace("</script", "<\\/script").replace("<!--", "<\\!--"))
}

/// Carries one request to its server, and the answer back.
fn forward(request: Request, mut browser: &TcpStream, shared: &Shared) -> io::Result<()> {
    let Request { method, target, mut headers, body: mut from_browser } = request;
    let url = if method == "CONNECT" { http_url(&format!("http://{target}")) } else { Url::parse(&target).ok() };
    let url = url.ok_or(io::ErrorKind::InvalidInput)?;
    let path = url.query().map_or(url.path().to_owned(), |query| format!("{}?{query}", url.path()));
    let is_tunnel = method == "CONNECT" || !headers.get("Upgrade").is_empty();
    // A browser sends this header only to loopback and over TLS.
    let destination = headers.get("Sec-Fetch-Dest");
    let is_page = !headers.get("Upgrade-Insecure-Requests").is_empty()
        || matches!(destination.as_str(), "document" | "iframe" | "frame");
    let is_code = matches!(destination.as_str(), "script" | "style" | "worker")
        || [".js", ".mjs", ".css"].iter().any(|ending| url.path().ends_with(ending));
    let is_stream = is_tunnel || headers.get("Accept") == "text/event-stream";
    let is_awaited = !is_page && !is_stream && !shared.scripts.is_background(&target);
    let _pending = is_awaited.then(|| shared.traffic.begin(format!("{method} {path}"), is_code));
    let server = match url.domain() {
        // Browsers know by themselves that these names are loopback.
        Some(name) if name.ends_with(".localhost") => TcpStream::connect(("localhost", url.port().unwrap_or(80)))?,
        _ => TcpStream::connect(&*url.socket_addrs(|| None)?)?,
    };
    server.set_nodelay(true)?;
    if method == "CONNECT" {
        browser.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    } else {
        headers.remove("Proxy-Connection");
        headers.set("Connection", if is_tunnel { "Upgrade" } else { "close" });
        if is_page {
            headers.set("Accept-Encoding", "identity");
        }
        headers.write(&format!("{method} {path} HTTP/1.1"), &server)?;
    }
    let mut to_server = server.try_clone()?;
    std::thread::spawn(move || {
        drop(io::copy(&mut from_browser, &mut to_server).and(to_server.shutdown(Shutdown::Both)))
    });
    let mut from_server = BufReader::new(server);
    if !is_tunnel {
        let (status, mut headers) = read_response(&mut from_server)?;
        headers.set("Connection", "close");
        let is_plain = ["", "identity"].contains(&headers.get("Content-Encoding").as_str());
        let is_shown = !headers.get("Content-Disposition").starts_with("attachment");
        if is_page && is_plain && is_shown && headers.get("Content-Type").starts_with("text/html") {
            if destination == "document" {
                shared.traffic.begin_document();
            }
            let document: Box<dyn Read> = match headers.get("Transfer-Encoding").contains("chunked") {
                true => Box::new(chunked_transfer::Decoder::new(from_server)),
                false => Box::new(from_server.take(headers.get("Content-Length").parse().unwrap_or(u64::MAX))),
            };
            // The document grows, so the end of the connection marks its end.
            ["Transfer-Encoding", "Content-Length"].iter().for_each(|name| headers.remove(name));
            return headers.write(&status, browser).and_then(|()| inject(document, browser, shared));
        }
        headers.write(&status, browser)?;
    }
    io::copy(&mut from_server, &mut browser).map(drop)
}

/// Streams a document to the browser, with the scripts at its start.
fn inject(mut document: impl Read, mut browser: &TcpStream, shared: &Shared) -> io::Result<()> {
    let mut start = Some(Vec::new());
    let mut piece = vec![0; 16 << 10];
    let (mut recent, mut has_closed_root) = (Vec::new(), false);
    loop {
        let read = document.read(&mut piece)?;
        // The attribute may lie across two pieces.
        recent.drain(..recent.len().saturating_sub(64));
        recent.extend(piece[..read].iter().filter(|byte| !b" \t\r\n\"'".contains(byte)).map(u8::to_ascii_lowercase));
        has_closed_root |= recent.windows(CLOSED_ROOT.len()).any(|bytes| bytes == CLOSED_ROOT);
        match &mut start {
            None => browser.write_all(&piece[..read])?,
            Some(held) => {
                held.extend(&piece[..read]);
                match place(held) {
                    Some(at) => browser.write_all(&[&held[..at], shared.start.as_bytes(), &held[at..]].concat())?,
                    None if read == 0 || held.len() > MAX_PROLOGUE_BYTES => browser.write_all(held)?,
                    None => continue,
                }
                start = None;
            }
        }
        if read == 0 {
            return browser.write_all(if has_closed_root { shared.closed_root.as_bytes() } else { b"" });
        }
    }
}

/// Where the scripts go: after what must come first, which is the doctype, the opening tags and the encoding.
fn place(start: &[u8]) -> Option<usize> {
    static PROLOGUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)^(?:\s|~|<!--.*?-->|<(?:!doctype|\?xml|html|head)(?:\s[^>]*)?>|<meta\s[^>]*charset[^>]*>)*")
            .expect("a fixed pattern")
    });
    // One character stands for each byte, and `~` for those of a byte order mark.
    let text: String = start.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '~' }).collect();
    let at = PROLOGUE.find(&text)?.end();
    let rest = &text[at..];
    (rest.contains('>') && !rest.starts_with("<!--") && !text.contains('\0')).then_some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_go_after_the_prologue_and_never_into_half_of_it() {
        let prologue = "\u{feff}<!DOCTYPE html>\r\n<!-- a > b --><html lang=de><head><meta charset=\"utf-8\">";
        assert_eq!(place(format!("{prologue}<header>").as_bytes()), Some(prologue.len()));
        assert!((0..prologue.len()).all(|cut| place(&prologue.as_bytes()[..cut]).is_none()));
        assert_eq!(place(b"\xff\xfe<\0p\0>\0"), None);
    }

    #[test]
    fn a_chunked_document_streams_through_with_the_scripts_and_its_request_intact() {
        let (release, released) = std::sync::mpsc::channel::<()>();
        let released = std::sync::Mutex::new(released);
        let app = Server::start(move |mut request, mut proxy| {
            let mut form = [0; 3];
            request.body.read_exact(&mut form)?;
            assert_eq!((&*request.target, &*request.headers.get("Cookie"), &form), ("/a|b?c={d}", "n=é", b"x=1"));
            let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n";
            proxy.write_all(format!("{head}5\r\n<!doc\r\nD\r\ntype html><p>\r\n").as_bytes())?;
            released.lock().unwrap().recv().unwrap();
            proxy.write_all(b"3\r\nEnd\r\n0\r\n\r\n")
        });
        let (app, proxy) = (app.unwrap(), start(&Scripts::new(&Default::default()), &Traffic::default()).unwrap());
        let mut browser = BufReader::new(TcpStream::connect(proxy.address).unwrap());
        let headers = "Sec-Fetch-Dest: document\r\nCookie: n=é\r\nContent-Length: 3";
        write!(browser.get_mut(), "POST http://{}/a|b?c={{d}} HTTP/1.1\r\n{headers}\r\n\r\nx=1", app.address).unwrap();
        assert_eq!(read_response(&mut browser).unwrap().1.get("Transfer-Encoding"), "");
        let mut shown = Vec::new();
        while !shown.ends_with(b"</script><p>") {
            assert_ne!(io::BufRead::read_until(&mut browser, b'>', &mut shown).unwrap(), 0);
        }
        assert!(shown.starts_with(b"<!doctype html><script>"));
        release.send(()).unwrap();
        assert_eq!(io::read_to_string(browser).unwrap(), "End");
    }

    #[test]
    fn a_script_cannot_end_its_own_element() {
        assert_eq!(tag("'é</script>'"), r"<script>'\u00e9<\/script>'</script>");
    }
}
