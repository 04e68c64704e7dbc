//! What the tests of the command line share.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use serde_json::Value;
use uiproof_support::Process;
use uiproof_test_support::Project;

pub const UIPROOF: &str = env!("CARGO_BIN_EXE_uiproof");
pub const PASSWORD: &str = "open-sesame-7";

/// A file beside the tests.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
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

/// What the tests of the command line add to a project.
pub trait CliProject {
    /// A project whose app is the pages in `tests/site`.
    fn web() -> Project;

    /// Runs a session that passes, and gives the reply to its `close`.
    fn pass(&self) -> Value;

    /// Starts `uiproof serve`, and gives it with its port and token.
    fn serve(&self) -> (Process, u64, String);
}

impl CliProject for Project {
    fn web() -> Project {
        let project = Project::new("[apps.desk.web]\ndir = \"site\"\nstarts = { shifty = \"/shifty.html\" }\n");
        for page in ["site/index.html", "site/shifty.html"] {
            project.write(page, std::fs::read_to_string(fixture(page)).unwrap());
        }
        project
    }

    fn pass(&self) -> Value {
        self.ok("batch open 'ensure visible role=heading' close")
    }

    fn serve(&self) -> (Process, u64, String) {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        command.stdout(Stdio::piped());
        let mut server = Process::spawn(command).unwrap();
        let mut lines = BufReader::new(server.child().stdout.take().unwrap()).lines().map(Result::unwrap);
        let port = lines.next().unwrap().rsplit(':').next().unwrap().parse().unwrap();
        let token = std::fs::read_to_string(lines.next().unwrap().strip_prefix("token in ").unwrap()).unwrap();
        (server, port, token)
    }
}
