//! Runs the `runner-suite` program in a folder of its own.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use regex_lite::Regex;
use uiproof_core::Deadline;
use uiproof_support::Scratch;

pub const TOKEN: &str = "plum-7731-orchard";

pub fn long_deadline() -> Deadline {
    Deadline::after(Duration::from_secs(900))
}

pub struct Suite {
    pub folder: Scratch,
    config: PathBuf,
}

pub struct Ran {
    pub code: Option<i32>,
    pub text: String,
}

impl Ran {
    pub fn of(command: Command) -> Ran {
        let output = uiproof_support::run(command, long_deadline()).unwrap();
        Ran { code: output.status.code(), text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap() }
    }

    #[track_caller]
    pub fn ended(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
        self
    }

    /// What the runner printed for one red contract, without what differs from run to run.
    pub fn message(&self, name: &str) -> String {
        let (_, after) =
            self.text.split_once(&format!("---- {name} ----\n")).unwrap_or_else(|| panic!("{}", self.text));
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

impl Suite {
    /// Against the pages in `site`.
    pub fn new() -> Suite {
        Suite { folder: Scratch::new().unwrap(), config: concat!(env!("CARGO_MANIFEST_DIR"), "/uiproof.toml").into() }
    }

    pub fn with_config(text: &str) -> Suite {
        let folder = Scratch::new().unwrap();
        let config = folder.path().join("uiproof.toml");
        std::fs::write(&config, text).unwrap();
        Suite { folder, config }
    }

    pub fn evidence(&self) -> PathBuf {
        self.folder.path().join("evidence")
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
        let mut command = Command::new(env!("CARGO_BIN_EXE_runner-suite"));
        command.args(arguments).env("UIPROOF_CONFIG", &self.config).env("UIPROOF_EVIDENCE", self.evidence());
        command.env("SUITE_TOKEN", TOKEN).env("RUST_BACKTRACE", "0");
        for inherited in ["NEXTEST_RUN_ID", "UIPROOF_REPEAT", "UIPROOF_MUTATE", "CLICOLOR_FORCE"] {
            command.env_remove(inherited);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments))
    }
}
