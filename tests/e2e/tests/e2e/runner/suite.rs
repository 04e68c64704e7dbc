//! Runs the `runner-suite` program in a folder of its own.

use std::path::PathBuf;
use std::process::Command;

use regex_lite::Regex;
use uiproof_test_support::{Project, Ran};

pub const TOKEN: &str = "plum-7731-orchard";

pub trait Message {
    /// What the runner printed for one red contract, without what differs from run to run.
    fn message(&self, name: &str) -> String;
}

impl Message for Ran {
    fn message(&self, name: &str) -> String {
        let text = self.text();
        let (_, after) = text.split_once(&format!("---- {name} ----\n")).unwrap_or_else(|| panic!("{}", text));
        let changing = [
            (r"\S*evidence[/\\]runs[/\\][^/\\]+", "EVIDENCE"),
            (r"127\.0\.0\.1:\d+", "HOST"),
            (r"\S*uiproof-[0-9a-f]{12}", "FOLDER"),
        ];
        let message = after.split("\n\n").next().unwrap().to_owned();
        changing
            .iter()
            .fold(message, |text, (pattern, name)| Regex::new(pattern).unwrap().replace_all(&text, *name).into())
    }
}

pub struct Suite {
    pub project: Project,
}

impl Suite {
    /// Against the pages in `site`.
    pub fn new() -> Suite {
        let config = concat!(env!("CARGO_MANIFEST_DIR"), "/uiproof.toml");
        Suite { project: Project::new("").with("UIPROOF_CONFIG", config) }
    }

    pub fn with_config(text: &str) -> Suite {
        Suite { project: Project::new(text) }
    }

    pub fn evidence(&self) -> PathBuf {
        self.project.path("evidence")
    }

    /// The content of every file in the evidence.
    pub fn evidence_texts(&self) -> Vec<String> {
        let (mut paths, mut texts) = (vec![self.evidence()], Vec::new());
        while let Some(path) = paths.pop() {
            match path.read_dir() {
                Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => texts.push(String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned()),
            }
        }
        texts
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.program(env!("CARGO_BIN_EXE_runner-suite"));
        command.args(arguments).env("SUITE_TOKEN", TOKEN).env("RUST_BACKTRACE", "0");
        // As under `cargo test`, the contracts run in their package's folder.
        command.current_dir(env!("CARGO_MANIFEST_DIR"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments))
    }
}
