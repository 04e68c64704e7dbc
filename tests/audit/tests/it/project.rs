//! A scratch project with its own config, whose sessions share one browser with all the others.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use uiproof_core::{Output, Platform, Result};
use uiproof_host::{Config, Device, Host, Opened, Plan};

pub struct Project {
    host: Host,
    pub folder: tempfile::TempDir,
}

impl Project {
    pub fn new(config: &str) -> Project {
        let folder = tempfile::tempdir().unwrap();
        let patient = "[timeouts]\ncheck = \"30s\"\naction = \"30s\"\n";
        std::fs::write(folder.path().join("uiproof.toml"), format!("{config}\n{patient}")).unwrap();
        Project { host: Host::new(Config::find(folder.path()).unwrap()), folder }
    }

    /// Opens a session, and starts the app.
    pub fn open(&self, plan: Plan) -> Opened {
        static BROWSER: OnceLock<Device> = OnceLock::new();
        let browser = BROWSER.get_or_init(|| self.host.lease(Platform::Web, None).unwrap());
        let mut session = self.host.open_on(browser, &plan).unwrap();
        session.engine.run(&session.launch, None).unwrap();
        session
    }
}

pub fn plan(name: &str) -> Plan {
    Plan { name: name.to_owned(), ..Plan::default() }
}

/// Runs one line of a script.
pub fn play(session: &mut Opened, line: &str) -> Result<Output> {
    session.engine.run(&uiproof_core::grammar::parse_line(line).unwrap().unwrap(), None)
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
