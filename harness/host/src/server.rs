//! The web app under test: started once for a run, waited for, and never mistaken for another server.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uiproof_core::address::http_url;
use uiproof_core::text::printable;
use uiproof_core::{Code, Deadline, Error, Result, locked, show_duration};
use uiproof_support::{Lock, Process, Scratch, file_name, free_port, http, parent_and_name, runtime_folder, shell};

use crate::files;
use crate::settings::Site;

/// How much of the app's newest output goes into one contract's evidence.
const LOG_BYTES: u64 = 256 * 1024;

/// A web app that answers.
#[derive(Default)]
pub(crate) struct Server {
    pub base_url: String,
    log: Option<PathBuf>,
    process: Option<Mutex<Process>>,
    _files: Option<http::Server>,
    _scratch: Option<Scratch>,
}

/// What the test process that started the app tells the others of its nextest run.
#[derive(Serialize, Deserialize)]
struct Shared {
    base_url: Result<String>,
}

impl Server {
    pub fn start(site: &Site, root: &Path, time: Duration) -> Result<Server> {
        if let Some(dir) = &site.dir {
            let files = files::serve(root.join(dir), site.fallback.clone()).map_err(|error| {
                unavailable(format!("cannot serve the folder {}: {error}", root.join(dir).display()))
                    .hint("build the app first, or correct `dir` in uiproof.toml")
            })?;
            return Ok(Server {
                base_url: format!("http://{}", files.address),
                _files: Some(files),
                ..Server::default()
            });
        }
        if site.run.is_none() {
            let base_url = site.url.clone().unwrap_or_default();
            return Ok(Server { base_url, ..Server::default() });
        }
        if let Some((run, runner)) = nextest_run() {
            return Self::share(site, root, time, &run, runner);
        }
        let scratch = Scratch::new()?;
        let log = scratch.path().join("app.log");
        let (process, base_url) = launch(site, root, time, &log, None)?;
        let process = Some(Mutex::new(process));
        Ok(Server { base_url, log: Some(log), process, _files: None, _scratch: Some(scratch) })
    }

    /// nextest runs each test in a process of its own. The first to get here starts the app, for as long as nextest lives.
    fn share(site: &Site, root: &Path, time: Duration, run: &str, runner: u32) -> Result<Server> {
        let app = format!("app {} {site:?}", root.display());
        let _turn = Lock::acquire(&app, Deadline::after(time.saturating_mul(2)))?;
        let folder = runtime_folder()?.join(file_name(&format!("run {run} {app}")));
        let (log, note) = (folder.join("app.log"), folder.join("app.json"));
        let unwritable = |error| unavailable(format!("cannot write to {}: {error}", folder.display()));
        let shared = match std::fs::read(&note).ok().and_then(|note| serde_json::from_slice(&note).ok()) {
            Some(shared) => shared,
            None => {
                Scratch::leave_to(&folder, runner).map_err(unwritable)?;
                let (process, base_url) = match launch(site, root, time, &log, Some(runner)) {
                    Ok((process, base_url)) => (Some(process), Ok(base_url)),
                    Err(error) => (None, Err(error)),
                };
                let shared = Shared { base_url };
                std::fs::write(&note, serde_json::to_vec(&shared).unwrap_or_default()).map_err(unwritable)?;
                process.into_iter().for_each(Process::release);
                shared
            }
        };
        Ok(Server { base_url: shared.base_url?, log: Some(log), ..Server::default() })
    }

    /// An error if an app that we started has ended since.
    pub fn check(&self) -> Result<()> {
        if self.log.is_none() {
            return Ok(());
        }
        let ended = match &self.process {
            Some(process) => locked(process).try_wait().is_some(),
            None => connect(&self.base_url).is_none(),
        };
        if ended {
            // Its output may hold the secrets of other sessions by now, and only their recorders know them.
            return Err(unavailable("the app ended earlier in this run".to_owned())
                .hint("its last output is in the evidence of the contract that was running then"));
        }
        Ok(())
    }

    /// The app's output from now on.
    pub fn output(&self) -> Option<AppOutput> {
        let file = self.log.clone()?;
        Some(AppOutput { from: file.metadata().map_or(0, |data| data.len()), file })
    }
}

/// What the app has printed since some moment.
pub(crate) struct AppOutput {
    file: PathBuf,
    from: u64,
}

impl AppOutput {
    pub fn lines(&self) -> Vec<String> {
        let mut bytes = Vec::new();
        let _ = File::open(&self.file).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.from.max(file.metadata()?.len().saturating_sub(LOG_BYTES))))?;
            file.take(LOG_BYTES).read_to_end(&mut bytes)
        });
        String::from_utf8_lossy(&bytes).lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect()
    }
}

fn launch(site: &Site, root: &Path, time: Duration, log: &Path, owner: Option<u32>) -> Result<(Process, String)> {
    let port = free_port()?.to_string();
    let with_port = |text: &str| text.replace("{port}", &port);
    let urls = match &site.url {
        Some(url) => vec![with_port(url)],
        // A server that is told to listen on `localhost` may take either address.
        None => vec![format!("http://127.0.0.1:{port}"), format!("http://[::1]:{port}")],
    };
    if let Some(taken) = urls.iter().find(|url| connect(url).is_some()) {
        return Err(unavailable(format!("something that this run did not start already listens at {taken}"))
            .hint("stop it, or use {port}; to test that very server, remove `run` and keep `url`"));
    }
    let written = site.run.as_deref().unwrap_or_default();
    let mut command = shell(&with_port(written), root);
    // What cargo sets for a test would make a nested `cargo run` build some crates again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    let files = File::options().create(true).append(true).open(log).and_then(|file| Ok((file.try_clone()?, file)));
    let (stdout, stderr) = files.map_err(|error| unavailable(format!("cannot write {}: {error}", log.display())))?;
    command.env("PORT", &port).envs(site.env.iter().map(|(name, value)| (name, with_port(value))));
    command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    let process = match owner {
        Some(owner) => Process::spawn_for(command, owner),
        None => Process::spawn(command),
    };
    let mut process = process.map_err(|error| unavailable(error.message.clone()).hint(error.hint.clone()))?;
    let (deadline, written) = (Deadline::after(time), printable(written));
    loop {
        let answering = urls.iter().find(|url| answers(url, deadline));
        if let Some(status) = process.try_wait() {
            return Err(with_output(format!("`{written}` ended before it answered ({status})"), log)
                .hint("`run` must serve the app, and stay in the foreground"));
        }
        if let Some(url) = answering {
            return Ok((process, url.clone()));
        }
        if deadline.passed() {
            return Err(with_output(format!("`{written}` did not answer within {}", show_duration(time)), log)
                .hint("make it listen on the port that it is given, or raise `start` under [timeouts]"));
        }
        process.wait(deadline.capped(Duration::from_millis(20)));
    }
}

/// The id of the nextest run that this process belongs to, and the process id of nextest.
pub(crate) fn nextest_run() -> Option<(String, u32)> {
    let run = std::env::var("NEXTEST_RUN_ID").ok()?;
    let ancestors = std::iter::successors(parent_and_name(std::process::id()).map(|(parent, _)| parent), |pid| {
        parent_and_name(*pid).map(|(parent, _)| parent)
    });
    // A target runner may stand between nextest and us.
    let runner =
        ancestors.take(4).find(|pid| parent_and_name(*pid).is_some_and(|(_, name)| name.contains("nextest")))?;
    Some((run, runner))
}

fn unavailable(message: String) -> Error {
    Error::new(Code::AppUnavailable, message)
}

fn with_output(what: String, log: &Path) -> Error {
    let lines = AppOutput { file: log.to_owned(), from: 0 }.lines();
    let last = lines[lines.len().saturating_sub(12)..].iter();
    let last: Vec<String> = last.map(|line| printable(&uiproof_core::text::shorten(line, 300))).collect();
    unavailable(match last.is_empty() {
        true => format!("{what}, and printed nothing"),
        false => format!("{what}; it printed:\n{}", last.join("\n")),
    })
}

/// A connection to the server at `url`, if one listens there.
fn connect(url: &str) -> Option<TcpStream> {
    let addresses = http_url(url)?.socket_addrs(|| None).ok()?;
    let stream =
        addresses.iter().find_map(|address| TcpStream::connect_timeout(address, Duration::from_secs(1)).ok())?;
    // Connecting to a closed port in the ephemeral range can connect a socket to itself.
    (stream.local_addr().ok() != stream.peer_addr().ok()).then_some(stream)
}

/// Whether the app itself replies, and not only a proxy in front of it. For `https`, an open port must do.
fn answers(url: &str, deadline: Deadline) -> bool {
    match http_url(url) {
        Some(url) if url.scheme() == "http" => {
            http::get(url.as_str(), deadline).is_ok_and(|(status, _)| !matches!(status, 502..=504))
        }
        _ => connect(url).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn get(server: &Server, target: &str, headers: &str) -> String {
        get_from(server, "localhost:1", target, headers)
    }

    fn get_from(server: &Server, host: &str, target: &str, headers: &str) -> String {
        let mut stream = connect(&server.base_url).unwrap();
        stream.write_all(format!("GET {target} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n").as_bytes()).unwrap();
        std::io::read_to_string(stream).unwrap()
    }

    #[test]
    fn a_folder_is_served_and_nothing_beside_it() {
        let root = Scratch::new().unwrap();
        std::fs::create_dir_all(root.path().join("dist/sub")).unwrap();
        for (file, text) in [("private", "private"), ("dist/index.html", "index"), ("dist/a b.wasm", "012345")] {
            std::fs::write(root.path().join(file), text).unwrap();
        }
        let site = Site { dir: Some("dist".into()), fallback: Some("index.html".into()), ..Site::default() };
        let server = Server::start(&site, root.path(), Duration::ZERO).unwrap();
        assert!(get(&server, "/?query", "").ends_with("index"));
        assert!(get(&server, "/a%20b.wasm", "").contains("application/wasm"));
        assert!(get(&server, "/a%20b.wasm", "Range: bytes=2-3\r\n").ends_with("\r\n23"));
        assert!(get(&server, "/sub?a", "").contains("Location: /sub/?a"));
        assert!(get(&server, "/orders/7", "Accept: text/html\r\n").ends_with("index"));
        for missing in ["/app.js", "/../private", "/%2e%2e/private", "/sub/..%2f..%2fprivate", "/%"] {
            assert!(get(&server, missing, "").starts_with("HTTP/1.1 404"), "{missing}");
        }
    }

    #[test]
    fn dot_files_and_foreign_hosts_are_refused() {
        let root = Scratch::new().unwrap();
        let site = root.path().join(".output");
        for file in ["index.html", ".env", ".git/config", "sub/.npmrc", ".well-known/keys", ".well-known/.env"] {
            std::fs::create_dir_all(site.join(file).parent().unwrap()).unwrap();
            std::fs::write(site.join(file), "content").unwrap();
        }
        let site = Site { dir: Some(".output".into()), fallback: Some("index.html".into()), ..Site::default() };
        let server = Server::start(&site, root.path(), Duration::ZERO).unwrap();
        assert!(get(&server, "/.well-known/keys", "").ends_with("content"));
        for hidden in ["/.env", "/%2Eenv", "//.env", "/.git", "/.git/config", "/sub%2f.npmrc", "/.well-known/.env"] {
            assert!(get(&server, hidden, "Accept: text/html\r\n").starts_with("HTTP/1.1 404"), "{hidden}");
        }
        for own in ["127.0.0.1:80", "LOCALHOST", "shop.localhost:80", "[::1]:80"] {
            assert!(get_from(&server, own, "/", "").ends_with("content"), "{own}");
        }
        for foreign in ["shop.test", "localhost.shop.test:80", "127.0.0.1.shop.test", ""] {
            assert!(get_from(&server, foreign, "/", "").starts_with("HTTP/1.1 421"), "{foreign}");
        }
    }

    #[test]
    fn a_server_that_we_did_not_start_is_not_adopted() {
        let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", other.local_addr().unwrap());
        let site = Site { run: Some("serve".into()), url: Some(url), ..Site::default() };
        let error = Server::start(&site, Path::new("."), Duration::from_secs(60)).err().unwrap();
        assert!(error.message.contains("did not start already listens"), "{error}");
    }
}
