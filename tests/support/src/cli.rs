//! Running the `uiproof` command in a project.

use std::process::Command;

use serde_json::Value;
use uiproof_core::grammar::split_words;

use crate::programs::program;
use crate::project::{Project, Ran};

impl Project {
    /// Runs `uiproof` with these arguments.
    pub fn uiproof(&self, arguments: &[&str]) -> Ran {
        self.run(program("uiproof"), arguments)
    }

    /// `uiproof` with the words of a line as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(program("uiproof"));
        command.args(split_words(line).unwrap().into_iter().map(|word| word.text));
        command
    }

    /// What a line prints. It must succeed.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let ran = Ran::of(self.command(line));
        assert_eq!(ran.exit, 0, "{line}: {}", ran.text());
        ran.text()
    }

    /// A line's exit code and JSON envelope.
    #[track_caller]
    pub fn reply(&self, line: &str) -> (i32, Value) {
        let ran = Ran::of(self.command(&format!("{line} --json")));
        (ran.exit, ran.json())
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
}
