//! A proxy that puts our scripts ahead of a page's own, which classic WebDriver cannot do.
//!
//! It serves one local browser, for `http://` alone. It only adds scripts to each HTML document. A page
//! that it cannot reach, or whose policy forbids inline script, gets the scripts once it has loaded.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex_lite::Regex;
use uiproof_core::address::split_port;
use uiproof_core::{Code, Error, Result};

use super::traffic::Traffic;
use crate::script::Scripts;

const MAX_HEAD_BYTES: u64 = 256 << 10;
/// The scripts go in within this much of a document.
const MAX_PROLOGUE_BYTES: usize = 8 << 10;
/// The attribute that declares one, without its quotes.
const CLOSED_ROOT: &[u8] = b"shadowrootmode=closed";

pub(super) struct Relay {
    pub address: SocketAddr,
    pub traffic: Traffic,
    ended: Arc<AtomicBool>,
}

/// What every connection needs.
struct Shared {
    scripts: Scripts,
    traffic: Traffic,
    /// What is added at the start of a document.
    start: String,
    /// What is added at the end of one that declares a closed shadow root.
    closed_root: String,
}

impl Relay {
    pub fn start(scripts: &Scripts) -> Result<Relay> {
        let listening = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| Ok((it.local_addr()?, it)));
        let (address, listener) = listening.map_err(|cause| {
            Error::new(Code::DeviceUnavailable, format!("cannot listen on loopback: {cause}")).hint("allow that")
        })?;
        let closed_root = tag(&format!("{}Post.noteClosedRoot()", scripts.channel));
        let (start, traffic) = (tag(&super::session::embedding(scripts, false)), Traffic::default());
        let shared = Arc::new(Shared { scripts: scripts.clone(), traffic: traffic.clone(), start, closed_root });
        let ended = Arc::new(AtomicBool::new(false));
        let stop = ended.clone();
        std::thread::spawn(move || {
            for browser in listener.incoming().flatten().take_while(|_| !stop.load(Ordering::SeqCst)) {
                let shared = shared.clone();
                // The browser learns of any failure as it would without us: the connection breaks.
                std::thread::spawn(move || {
                    drop(pass_on(&browser, &shared));
                    browser.shutdown(Shutdown::Both)
                });
            }
        });
        Ok(Relay { address, traffic, ended })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.ended.store(true, Ordering::SeqCst);
        // A connection wakes the listening thread. If none can be made, it has ended already.
        drop(TcpStream::connect_timeout(&self.address, Duration::from_secs(1)));
    }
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

/// The lines of a request's or a response's head, each with its ending.
struct Head(Vec<Vec<u8>>);

impl Head {
    fn read(from: &mut impl BufRead) -> io::Result<Head> {
        let (mut lines, mut from) = (Vec::new(), from.take(MAX_HEAD_BYTES));
        loop {
            let mut line = Vec::new();
            if from.read_until(b'\n', &mut line)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if line.trim_ascii().is_empty() && !lines.is_empty() {
                return Ok(Head(lines));
            }
            lines.push(line);
        }
    }

    fn value<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
        let (own, rest) = line.split_at_checked(name.len())?;
        rest.strip_prefix(b":").filter(|_| own.eq_ignore_ascii_case(name.as_bytes()))
    }

    /// A header's value in lower case, or nothing.
    fn get(&self, name: &str) -> String {
        let value = self.0.iter().find_map(|line| Self::value(line, name)).unwrap_or_default();
        String::from_utf8_lossy(value).trim().to_ascii_lowercase()
    }

    fn set(&mut self, name: &str, value: Option<&str>) {
        self.0.retain(|line| Self::value(line, name).is_none());
        self.0.extend(value.map(|value| format!("{name}: {value}\r\n").into_bytes()));
    }

    fn write(&self, mut to: &TcpStream) -> io::Result<()> {
        to.write_all(&[&self.0.concat(), b"\r\n".as_slice()].concat())
    }
}

/// Carries one request to its server, and the answer back.
fn pass_on(mut browser: &TcpStream, shared: &Shared) -> io::Result<()> {
    let mut from_browser = BufReader::new(browser.try_clone()?);
    let mut request = Head::read(&mut from_browser)?;
    let line = String::from_utf8_lossy(&request.0[0]).into_owned();
    let [method, target, _] = line.split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    let target = target.split_once("://").map_or(target, |(_, rest)| rest);
    let (authority, path) = target.split_at(target.find('/').unwrap_or(target.len()));
    let (host, port) = split_port(authority);
    // Browsers know by themselves that these names are loopback.
    let host = if host.ends_with(".localhost") { "localhost" } else { host.trim_matches(['[', ']']) };
    let is_tunnel = method == "CONNECT" || !request.get("Upgrade").is_empty();
    let is_page = !request.get("Upgrade-Insecure-Requests").is_empty()
        || matches!(request.get("Sec-Fetch-Dest").as_str(), "document" | "iframe" | "frame");
    // A browser names the purpose only to loopback and over TLS.
    let is_code = matches!(request.get("Sec-Fetch-Dest").as_str(), "script" | "style" | "worker")
        || [".js", ".mjs", ".css"]
            .iter()
            .any(|ending| path.split('?').next().is_some_and(|path| path.ends_with(ending)));
    let is_stream = is_tunnel || request.get("Accept") == "text/event-stream";
    let is_awaited = !is_page && !is_stream && !shared.scripts.is_background(&format!("http://{target}"));
    let _flight = is_awaited.then(|| shared.traffic.begin(format!("{method} {path}"), is_code));
    let server = TcpStream::connect((host, port.unwrap_or(80)))?;
    server.set_nodelay(true).and(browser.set_nodelay(true))?;
    if method == "CONNECT" {
        browser.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    } else {
        request.0[0] = format!("{method} {path} HTTP/1.1\r\n").into_bytes();
        request.set("Proxy-Connection", None);
        request.set("Connection", Some(if is_tunnel { "Upgrade" } else { "close" }));
        if is_page {
            request.set("Accept-Encoding", Some("identity"));
        }
        request.write(&server)?;
    }
    let mut to_server = server.try_clone()?;
    std::thread::spawn(move || {
        drop(io::copy(&mut from_browser, &mut to_server).and(to_server.shutdown(Shutdown::Both)))
    });
    let mut from_server = BufReader::new(server);
    if !is_tunnel {
        let mut response = Head::read(&mut from_server)?;
        response.set("Connection", Some("close"));
        let is_plain = ["", "identity"].contains(&response.get("Content-Encoding").as_str());
        let is_shown = !response.get("Content-Disposition").starts_with("attachment");
        if is_page && is_plain && is_shown && response.get("Content-Type").starts_with("text/html") {
            if request.get("Sec-Fetch-Dest") == "document" {
                shared.traffic.begin_document();
            }
            return pass_page(response, from_server, browser, shared);
        }
        response.write(browser)?;
    }
    io::copy(&mut from_server, &mut browser).map(drop)
}

/// Passes on a document as it comes, with the scripts at its start. The end of the connection ends it.
fn pass_page(mut head: Head, mut server: impl BufRead, mut browser: &TcpStream, shared: &Shared) -> io::Result<()> {
    let chunked = head.get("Transfer-Encoding").contains("chunked");
    let mut left = if chunked { 0 } else { head.get("Content-Length").parse().unwrap_or(u64::MAX) };
    ["Transfer-Encoding", "Content-Length"].iter().for_each(|name| head.set(name, None));
    head.write(browser)?;
    let mut start = Some(Vec::new());
    let mut piece = vec![0; 16 << 10];
    let (mut recent, mut has_closed_root) = (Vec::new(), false);
    loop {
        if chunked && left == 0 {
            let mut sizes = (&mut server).take(1024).lines().map_while(io::Result::ok).filter(|line| !line.is_empty());
            let size = sizes.next().unwrap_or_default();
            left = u64::from_str_radix(size.split(';').next().unwrap_or_default().trim(), 16).unwrap_or(0);
        }
        let read = (&mut server).take(left).read(&mut piece)?;
        left -= read as u64;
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
    fn a_script_cannot_end_its_own_element() {
        assert_eq!(tag("'é</script>'"), r"<script>'\u00e9<\/script>'</script>");
    }
}
