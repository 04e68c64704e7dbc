//! A scratch project: a temporary folder with a `uiproof.toml`, and the programs that run in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use uiproof_support::Scratch;

use crate::programs::program;

/// The variables by which the test's own environment could change what a project's programs do.
const NOT_INHERITED: [&str; 16] = [
    "CLICOLOR_FORCE",
    "NEXTEST_RUN_ID",
    "UIPROOF_CONFIG",
    "UIPROOF_IDLE",
    "UIPROOF_MUTATE",
    "UIPROOF_PAUSE",
    "UIPROOF_POSTGRES_URL",
    "UIPROOF_REMOTE",
    "UIPROOF_REPEAT",
    "UIPROOF_S3_BUCKET",
    "UIPROOF_S3_ENDPOINT",
    "UIPROOF_S3_REGION",
    "UIPROOF_S3_SESSION_TOKEN",
    "UIPROOF_SESSION",
    "UIPROOF_SLOW",
    "UIPROOF_TOKEN",
];

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A user's project. Its programs keep their evidence in `evidence`, and their daemon's files in `home`.
pub struct Project {
    folder: Scratch,
    /// More variables for its programs.
    pub env: Vec<(String, String)>,
}

impl Project {
    /// A project with this `uiproof.toml`.
    pub fn new(config: &str) -> Project {
        let project = Project { folder: Scratch::new().unwrap(), env: Vec::new() };
        project.write("uiproof.toml", config);
        project
    }

    /// A project for the example web shop.
    pub fn shop() -> Project {
        Project::new(&format!("[apps.shop.web]\nrun = '\"{}\" --port {{port}}'\n", program("shop").display()))
    }

    /// Sets a variable for its programs.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.env.push((name.to_owned(), value.into()));
    }

    /// Like [`Project::set`], for a project that is being built.
    pub fn with(mut self, name: &str, value: impl Into<String>) -> Project {
        self.set(name, value);
        self
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// The path of a file in it.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root().join(file)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Copies the files of `folder` into a folder of the same name in the project.
    pub fn copy(&self, folder: &Path) {
        for file in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = file.strip_prefix(folder.parent().unwrap()).unwrap();
            self.write(name.to_str().unwrap(), std::fs::read(&file).unwrap());
        }
    }

    /// The text of a file.
    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    /// Adds tables to the config.
    pub fn configure(&self, tables: &str) {
        self.write("uiproof.toml", self.read("uiproof.toml") + tables);
    }

    /// A command that runs in the project, and keeps its files there.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        command.current_dir(self.root()).env("CARGO_MANIFEST_DIR", self.root()).stdin(Stdio::null());
        command.env("UIPROOF_HOME", self.path("home")).env("UIPROOF_EVIDENCE", self.path("evidence"));
        command.envs(self.env.clone());
        command
    }

    /// Runs a program to its end.
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Ran {
        let mut command = self.program(program);
        command.args(arguments);
        Ran::of(command)
    }

    /// What its daemon, if it has one, wrote about itself.
    pub fn daemon(&self) -> Option<Value> {
        serde_json::from_slice(&std::fs::read(self.path("home/daemon.json")).ok()?).ok()
    }
}

impl Drop for Project {
    /// Leaves no daemon and no browser behind, even after a failure.
    fn drop(&mut self) {
        let Some(daemon) = self.daemon() else { return };
        let Ok(lock) = std::fs::File::open(self.path("home/daemon.lock")) else { return };
        if lock.try_lock_shared().is_err() {
            #[cfg(windows)]
            uiproof_support::PidFile::kill_holder(
                &self.path("home/daemon.pid"),
                daemon["pid"].as_u64().unwrap() as u32,
            );
            #[cfg(unix)]
            let _ = Command::new("sh").arg("-c").arg(format!("kill {}", daemon["pid"])).status();
            _ = lock.lock_shared();
        }
    }
}

/// How a program ended.
pub struct Ran {
    /// Its exit code, or -1 if a signal ended it.
    pub exit: i32,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

impl Ran {
    /// Runs `command` to its end. The timeout leaves time for a build.
    pub fn of(command: Command) -> Ran {
        #[cfg(unix)]
        let output = uiproof_support::run(command, crate::wait::secs(900)).unwrap();
        // A Job object would end a daemon with the command that started it.
        #[cfg(windows)]
        let output = { command }.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { exit: output.status.code().unwrap_or(-1), out, err }
    }

    /// All that it printed.
    pub fn text(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    /// Asserts the exit code, and that each of `words` was printed.
    #[track_caller]
    pub fn is(self, exit: i32, words: &[&str]) -> Ran {
        self.ended(exit);
        for word in words {
            self.says(word);
        }
        self
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn ended(&self, exit: i32) -> &Ran {
        assert_eq!(self.exit, exit, "{}", self.text());
        self
    }

    /// Asserts that `words` were printed.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Ran {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }

    /// Its standard output, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }
}
