//! Serves a folder of static files on loopback, for `dir = ".."`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::net::TcpStream;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use uiproof_core::address::{is_loopback, split_port};
use uiproof_support::http::{Headers, Request, Server};

/// Serves `root` until the server is dropped. `fallback` is the file for pages that do not exist.
pub(crate) fn serve(root: PathBuf, fallback: Option<PathBuf>) -> io::Result<Server> {
    root.read_dir()?;
    let folder = Folder { root, fallback };
    Server::start(move |request, client| folder.reply(&request, client))
}

struct Folder {
    root: PathBuf,
    fallback: Option<PathBuf>,
}

impl Folder {
    fn reply(&self, request: &Request, mut stream: &TcpStream) -> io::Result<()> {
        let header = |name: &str| request.headers.get(name);
        // A web page can point a name of its own at 127.0.0.1, and would then be allowed to read the answers.
        if !is_loopback(split_port(&header("host")).0) {
            return refuse(stream, "421 Misdirected Request");
        }
        if request.method != "GET" && request.method != "HEAD" {
            return refuse(stream, "405 Method Not Allowed");
        }
        let (path, query) = request.target.split_at(request.target.find('?').unwrap_or(request.target.len()));
        let Some(mut file) = self.locate(path) else { return refuse(stream, "404 Not Found") };
        let mut headers = Headers::default();
        if file.is_dir() {
            if !path.ends_with('/') {
                headers.set("Location", format!("/{}/{query}", path.trim_start_matches('/')));
                return head(stream, "302 Found", headers, 0);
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
        headers.set("Content-Type", media_type(&file));
        headers.set("Accept-Ranges", "bytes");
        let (status, length) = match range(&header("range"), size) {
            Some((first, last)) => {
                content.seek(SeekFrom::Start(first))?;
                headers.set("Content-Range", format!("bytes {first}-{last}/{size}"));
                ("206 Partial Content", last - first + 1)
            }
            None => ("200 OK", size),
        };
        head(stream, status, headers, length)?;
        if request.method == "GET" {
            io::copy(&mut content.take(length), &mut stream)?;
        }
        Ok(())
    }

    /// The place that a URL path names, if it stays inside the folder and is not hidden, as `.env` and `.git` are.
    fn locate(&self, path: &str) -> Option<PathBuf> {
        let path = percent_decode_str(path).decode_utf8().ok()?;
        let inside = Path::new(path.trim_start_matches('/'));
        let is_public = |name: &OsStr| name == ".well-known" || !name.as_encoded_bytes().starts_with(b".");
        // Windows also knows `.env` by a short name, such as `ENV~1`.
        let is_public_in_full = |part: &Path| {
            let may_be_short =
                cfg!(windows) && part.file_name().is_some_and(|it| it.as_encoded_bytes().contains(&b'~'));
            !may_be_short
                || self.root.join(part).canonicalize().ok().is_none_or(|it| it.file_name().is_some_and(is_public))
        };
        let is_plain = inside.components().all(|part| matches!(part, Component::Normal(name) if is_public(name)));
        (is_plain && inside.ancestors().all(is_public_in_full)).then(|| self.root.join(inside))
    }
}

/// The first and last byte of `bytes=A-B` or `bytes=A-`. Any other range is answered with the whole file.
fn range(header: &str, size: u64) -> Option<(u64, u64)> {
    let (first, last) = header.strip_prefix("bytes=")?.split_once('-')?;
    let last = if last.is_empty() { u64::MAX } else { last.parse().ok()? }.min(size.checked_sub(1)?);
    first.parse().ok().filter(|first| *first <= last).map(|first| (first, last))
}

fn head(stream: &TcpStream, status: &str, mut headers: Headers, length: u64) -> io::Result<()> {
    headers.set("Content-Length", length);
    headers.set("Connection", "close");
    headers.write(&format!("HTTP/1.1 {status}"), stream)
}

fn refuse(mut stream: &TcpStream, status: &str) -> io::Result<()> {
    let mut headers = Headers::default();
    headers.set("Content-Type", "text/plain");
    head(stream, status, headers, status.len() as u64)?;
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
