//! The HTTP server for the gauntlet's pages.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use uiproof_core::address::Url;

use crate::live;

/// The folder with `kit.js`, the `cases`, and the `pages` that other tests use.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("gauntlet")
}

/// The address of this process's server, with no slash at its end.
///
/// It serves the cases and pages at its root. `/api/STATUS?ms=N` answers with that status after N milliseconds,
/// and `?ms=N` delays a file too. `/hang-up` gives no answer at all. `/ws` is a socket. `/stream?ms=N&say=A|B` sends
/// its parts N ms apart. `/hold?key=K` is answered N ms after `/release?key=K&ms=N`.
pub fn server() -> &'static str {
    static ADDRESS: LazyLock<String> =
        LazyLock::new(|| serve(["cases", "pages", ""].map(|inner| folder().join(inner)).to_vec()));
    &ADDRESS
}

/// Serves another folder until the process ends, and gives its address. Its pages may load nothing from elsewhere.
pub fn serve_folder(folder: PathBuf) -> String {
    serve(vec![folder])
}

fn serve(folders: Vec<PathBuf>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let folders = folders.clone();
            std::thread::spawn(move || answer(stream, &folders));
        }
    });
    address
}

fn answer(mut stream: TcpStream, folders: &[PathBuf]) -> std::io::Result<()> {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or("/");
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let url = Url::parse(&format!("http://server/?{query}")).map_err(std::io::Error::other)?;
    let option = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
    let delay = Duration::from_millis(option("ms").and_then(|ms| ms.parse().ok()).unwrap_or(0));
    let key = option("key").unwrap_or_default();
    match path {
        "/stream" => {
            let kind = option("type").unwrap_or("text/event-stream".into());
            return live::stream(stream, &option("say").unwrap_or_default(), delay, &kind);
        }
        "/hold" => live::hold(&key),
        "/release" => live::release(key, delay),
        _ => std::thread::sleep(delay),
    }
    let path = match path {
        "/hang-up" => return Ok(()),
        "/ws" => {
            let mut headers = head.iter().filter_map(|line| line.split_once(": "));
            let key = headers.find(|(name, _)| name.eq_ignore_ascii_case("Sec-WebSocket-Key"));
            return live::socket(stream, key.unwrap_or_default().1);
        }
        "/hold" | "/release" => "/api/200",
        path => path,
    };
    let name = path.trim_start_matches('/');
    let file = folders.iter().filter(|_| !name.contains("..")).find_map(|folder| std::fs::read(folder.join(name)).ok());
    let own_origin = "Content-Security-Policy: default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:\r\n";
    let policy = if folders.len() == 1 { own_origin } else { "" };
    let (status, kind, body) = match (path.strip_prefix("/api/"), file) {
        (Some(status), _) => (status, "application/json", b"{}".to_vec()),
        (None, Some(body)) if name.ends_with(".js") => ("200", "text/javascript", body),
        (None, Some(body)) if name.ends_with(".css") => ("200", "text/css", body),
        (None, Some(body)) => ("200", "text/html; charset=utf-8", body),
        (None, None) => (if name == "favicon.ico" { "200" } else { "404" }, "text/plain", Vec::new()),
    };
    let head = format!(
        "HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n{policy}Connection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat())
}
