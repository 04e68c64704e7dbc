//! Serves a folder of static files on loopback, for `dir = ".."`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::address::{is_loopback, split_port};

const MAX_HEADER_BYTES: usize = 64 * 1024;

/// A running file server, which stops on drop.
pub(crate) struct Files {
    pub address: SocketAddr,
    folder: Option<Arc<Folder>>,
}

struct Folder {
    root: PathBuf,
    fallback: Option<PathBuf>,
}

impl Files {
    pub fn serve(root: PathBuf, fallback: Option<PathBuf>) -> io::Result<Files> {
        root.read_dir()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let folder = Arc::new(Folder { root, fallback });
        let wanted = Arc::downgrade(&folder);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(folder) = wanted.upgrade() else { return };
                let folder = Folder { root: folder.root.clone(), fallback: folder.fallback.clone() };
                std::thread::spawn(move || folder.answer(stream));
            }
        });
        Ok(Files { address, folder: Some(folder) })
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.folder = None;
        // Wakes the thread that waits for connections, which then finds the folder gone.
        let _ = TcpStream::connect_timeout(&self.address, Duration::from_secs(1));
    }
}

impl Folder {
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.set_nodelay(true)?;
        let (mut bytes, mut chunk) = (Vec::new(), [0; 4096]);
        loop {
            let read = stream.read(&mut chunk)?;
            bytes.extend_from_slice(&chunk[..read]);
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&bytes) {
                Ok(httparse::Status::Complete(_)) => return self.reply(&request, &mut stream),
                Ok(httparse::Status::Partial) if read == 0 => return Ok(()),
                Ok(httparse::Status::Partial) if bytes.len() < MAX_HEADER_BYTES => {}
                _ => return refuse(&mut stream, "400 Bad Request"),
            }
        }
    }

    fn reply(&self, request: &httparse::Request, stream: &mut TcpStream) -> io::Result<()> {
        let header = |name: &str| {
            let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.and_then(|header| std::str::from_utf8(header.value).ok()).unwrap_or_default()
        };
        // A web page can point a name of its own at 127.0.0.1, and would then be allowed to read the answers.
        if !is_loopback(split_port(&header("host").to_ascii_lowercase()).0) {
            return refuse(stream, "421 Misdirected Request");
        }
        if !matches!(request.method, Some("GET" | "HEAD")) {
            return refuse(stream, "405 Method Not Allowed");
        }
        let target = request.path.unwrap_or("/");
        let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
        let Some(mut file) = self.locate(path) else { return refuse(stream, "404 Not Found") };
        if file.is_dir() {
            if !path.ends_with('/') {
                let location = format!("Location: /{}/{query}\r\n", path.trim_start_matches('/'));
                return head(stream, "302 Found", &location, 0);
            }
            file.push("index.html");
        }
        if let Some(fallback) = self.fallback.as_ref().filter(|_| !file.is_file() && header("accept").contains("html"))
        {
            file = self.root.join(fallback);
        }
        let Some(mut content) = file.is_file().then(|| File::open(&file).ok()).flatten() else {
            return refuse(stream, "404 Not Found");
        };
        let size = content.metadata()?.len();
        let mut headers = format!("Content-Type: {}\r\nAccept-Ranges: bytes\r\n", media_type(&file));
        let (status, length) = match range(header("range"), size) {
            Some((first, last)) => {
                content.seek(SeekFrom::Start(first))?;
                headers += &format!("Content-Range: bytes {first}-{last}/{size}\r\n");
                ("206 Partial Content", last - first + 1)
            }
            None => ("200 OK", size),
        };
        head(stream, status, &headers, length)?;
        if request.method == Some("GET") {
            io::copy(&mut content.take(length), stream)?;
        }
        Ok(())
    }

    /// The place that a URL path names, if it stays inside the folder and is not hidden, as `.env` and `.git` are.
    fn locate(&self, path: &str) -> Option<PathBuf> {
        let mut pieces = path.split('%');
        let mut bytes = pieces.next()?.as_bytes().to_vec();
        for piece in pieces {
            bytes.push(u8::from_str_radix(piece.get(..2)?, 16).ok()?);
            bytes.extend_from_slice(&piece.as_bytes()[2..]);
        }
        let path = String::from_utf8(bytes).ok()?;
        let inside = Path::new(path.trim_start_matches('/'));
        let is_public = |name: &OsStr| name == ".well-known" || !name.as_encoded_bytes().starts_with(b".");
        inside
            .components()
            .all(|part| matches!(part, Component::Normal(name) if is_public(name)))
            .then(|| self.root.join(inside))
    }
}

/// The first and last byte of `bytes=A-B` or `bytes=A-`. Any other range is answered with the whole file.
fn range(header: &str, size: u64) -> Option<(u64, u64)> {
    let (first, last) = header.strip_prefix("bytes=")?.split_once('-')?;
    let last = if last.is_empty() { u64::MAX } else { last.parse().ok()? }.min(size.checked_sub(1)?);
    first.parse().ok().filter(|first| *first <= last).map(|first| (first, last))
}

fn head(stream: &mut TcpStream, status: &str, headers: &str, length: u64) -> io::Result<()> {
    let head = format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n");
    stream.write_all(head.as_bytes())
}

fn refuse(stream: &mut TcpStream, status: &str) -> io::Result<()> {
    head(stream, status, "Content-Type: text/plain\r\n", status.len() as u64)?;
    stream.write_all(status.as_bytes())
}

fn media_type(file: &Path) -> &'static str {
    match &*file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase() {
        "html" | "htm" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" | "md" => "text/plain; charset=utf-8",
        "csv" => "text/csv; charset=utf-8",
        "json" | "map" | "webmanifest" => "application/json",
        "xml" => "application/xml",
        "wasm" => "application/wasm",
        "pdf" => "application/pdf",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "ico" => "image/x-icon",
        "woff" => "font/woff",
        "woff2" => "font/woff2",
        "ttf" => "font/ttf",
        "mp4" => "video/mp4",
        "webm" => "video/webm",
        "mp3" => "audio/mpeg",
        _ => "application/octet-stream",
    }
}
