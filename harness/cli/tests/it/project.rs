//! A scratch project with a daemon of its own, and ways to run commands in it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use uiproof_core::Deadline;
use uiproof_support::Process;

pub const UIPROOF: &str = env!("CARGO_BIN_EXE_uiproof");
pub const PASSWORD: &str = "open-sesame-7";

pub struct Project {
    folder: tempfile::TempDir,
    pub env: Vec<(String, String)>,
}

/// A file beside the tests.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Deadline::after(Duration::from_secs(60));
    while !holds() {
        assert!(!deadline.passed(), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Both streams of a command that has ended.
pub fn said(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// The ref of the element with this name in a reply.
pub fn ref_of(reply: &Value, name: &str) -> String {
    let element = reply["data"]["elements"].as_array().unwrap().iter().find(|element| element["name"] == name);
    element.unwrap_or_else(|| panic!("no {name} in {reply}"))["ref"].as_str().unwrap().to_owned()
}

/// The journal of the session that a reply closed.
pub fn journal_of(closed: &Value) -> PathBuf {
    Path::new(closed["artifacts"][0]["path"].as_str().unwrap()).join("journal.jsonl")
}

/// Sends bytes to a server that the test has started, and gives its whole answer.
pub fn exchange(port: u64, head: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", port as u16)).unwrap();
    let length =
        if head.contains("Content-Length") { String::new() } else { format!("Content-Length: {}\r\n", body.len()) };
    write!(stream, "{head}\r\n{length}Connection: close\r\n\r\n{body}").unwrap();
    let mut answer = Vec::new();
    _ = stream.read_to_end(&mut answer);
    String::from_utf8_lossy(&answer).into_owned()
}

impl Project {
    pub fn with_config(config: &str) -> Project {
        let project = Project { folder: tempfile::tempdir().unwrap(), env: Vec::new() };
        project.write("uiproof.toml", config);
        project
    }

    /// A project whose app is the pages in `tests/site`.
    pub fn web() -> Project {
        let project = Project::with_config("[apps.desk.web]\ndir = \"site\"\nstarts = { shifty = \"/shifty.html\" }\n");
        for page in ["site/index.html", "site/shifty.html"] {
            project.write(page, &std::fs::read_to_string(fixture(page)).unwrap());
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Adds tables to the config.
    pub fn configure(&self, tables: &str) {
        self.write("uiproof.toml", &(std::fs::read_to_string(self.path("uiproof.toml")).unwrap() + tables));
    }

    /// Runs a session that passes, and gives the reply to its `close`.
    pub fn pass(&self) -> Value {
        self.ok("batch open 'ensure visible role=heading' close")
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for inherited in ["UIPROOF_REMOTE", "UIPROOF_TOKEN", "UIPROOF_SESSION", "UIPROOF_IDLE", "UIPROOF_POSTGRES_URL"]
        {
            command.env_remove(inherited);
        }
        command.env("UIPROOF_HOME", self.path("home")).env("UIPROOF_EVIDENCE", self.path("evidence"));
        command.envs(self.env.clone()).current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    /// `uiproof` with the words of a line as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(UIPROOF);
        command.args(uiproof_core::grammar::split_words(line).unwrap().into_iter().map(|word| word.text));
        command
    }

    /// What a line prints. It must succeed.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", said(&output));
        said(&output)
    }

    /// A line's exit code and envelope.
    #[track_caller]
    pub fn reply(&self, line: &str) -> (i32, Value) {
        let output = self.command(&format!("{line} --json")).output().unwrap();
        let envelope = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{line}: {}", said(&output)));
        (output.status.code().unwrap(), envelope)
    }

    /// The envelope of a line that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        let (exit, envelope) = self.reply(line);
        assert_eq!((exit, &envelope["ok"]), (0, &Value::Bool(true)), "{line}: {envelope}");
        envelope
    }

    /// The error of a line that must fail with this code and exit code.
    #[track_caller]
    pub fn refused(&self, line: &str, code: &str, exit: i32) -> Value {
        let (status, envelope) = self.reply(line);
        assert_eq!((envelope["error"]["code"].as_str(), status), (Some(code), exit), "{line}: {envelope}");
        envelope["error"].clone()
    }

    pub fn daemon(&self) -> Option<Value> {
        serde_json::from_slice(&std::fs::read(self.path("home/daemon.json")).ok()?).ok()
    }

    /// Starts `uiproof serve`, and gives it with its port and token.
    pub fn serve(&self) -> (Process, u64, String) {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        command.stdout(Stdio::piped());
        let mut server = Process::spawn(command).unwrap();
        let mut lines = BufReader::new(server.child().stdout.take().unwrap()).lines().map(Result::unwrap);
        let port = lines.next().unwrap().rsplit(':').next().unwrap().parse().unwrap();
        let token = std::fs::read_to_string(lines.next().unwrap().strip_prefix("token in ").unwrap()).unwrap();
        (server, port, token)
    }
}

impl Drop for Project {
    /// Leaves no daemon and no browser behind, even after a failure.
    fn drop(&mut self) {
        let Some(daemon) = self.daemon() else { return };
        let lock = std::fs::File::open(self.path("home/daemon.lock")).unwrap();
        if lock.try_lock_shared().is_err() {
            _ = Command::new("sh").arg("-c").arg(format!("kill {}", daemon["pid"])).status();
            _ = lock.lock_shared();
        }
    }
}
