//! Loading scripts, recording an agent's session, and compiling the code that is exported from it.

use std::path::{Path, PathBuf};

use uiproof_host::Config;
use uiproof_script::{Inputs, Script};
use uiproof_test_support::Project;

pub fn flows() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("flows")
}

/// This package's library, which stands for `uiproof`. Cargo has just brought one build of it up to date, so the
/// newest is current, and every build of it has the features that are needed.
fn library() -> PathBuf {
    let files = std::env::current_exe().unwrap().parent().unwrap().read_dir().unwrap().map(Result::unwrap);
    let is_it = |name: &str| name.starts_with("libuiproof_tests_e2e-") && name.ends_with(".rlib");
    let builds = files.filter(|file| is_it(&file.file_name().to_string_lossy()));
    builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).expect("the library is built").path()
}

/// Whether `UIPROOF_THOROUGH` asks for the long form of the tests that repeat themselves.
pub fn is_thorough() -> bool {
    std::env::var_os("UIPROOF_THOROUGH").is_some()
}

/// What the tests of scripts add to a project.
pub trait ScriptProject {
    /// A project for the GTK app in `apps/notes.py`.
    #[cfg(target_os = "linux")]
    fn notes() -> Project;

    fn config(&self) -> Config;

    fn load(&self, file: &str, content: impl AsRef<[u8]>) -> Script;

    /// Opens an agent's session.
    fn open(&self, arguments: &[&str]);

    /// The ref of the first match, as an agent reads it from a reply.
    fn find(&self, selector: &str) -> String;

    /// Compiles a file of contracts without a warning, and gives the test program.
    fn compile(&self, file: &str) -> PathBuf;

    fn assert_formatted(&self, file: &str);
}

impl ScriptProject for Project {
    #[cfg(target_os = "linux")]
    fn notes() -> Project {
        let app = Path::new(env!("CARGO_MANIFEST_DIR")).join("apps/notes.py");
        Project::new(&format!("[apps.notes.desktop]\nrun = '/usr/bin/python3 \"{}\"'\n", app.display()))
    }

    fn config(&self) -> Config {
        Config::find(self.root()).unwrap()
    }

    fn load(&self, file: &str, content: impl AsRef<[u8]>) -> Script {
        Script::load(&self.write(file, content), &Inputs::default(), &self.config())
    }

    fn open(&self, arguments: &[&str]) {
        self.uiproof(&[&["open"], arguments].concat()).is(0, &[]);
    }

    fn find(&self, selector: &str) -> String {
        let reply = self.uiproof(&["find", selector, "--json"]).is(0, &[]).json();
        let mut words = reply["data"]["text"].as_str().unwrap().split_whitespace();
        let element = words.find(|word| word.strip_prefix('e').is_some_and(|number| number.parse::<u32>().is_ok()));
        let frame = reply["state"]["frame"].as_str().unwrap().trim_start_matches('@');
        format!("@{frame}:{}", element.unwrap_or_else(|| panic!("no {selector}: {reply}")))
    }

    fn compile(&self, file: &str) -> PathBuf {
        let (library, program) = (library(), self.path(&format!("{file}.exe")));
        let dependencies = format!("dependency={}", library.parent().unwrap().display());
        let library = format!("uiproof={}", library.display());
        let mut arguments = vec![file, "--test", "--edition=2024", "-Dwarnings", "-Cstrip=debuginfo"];
        arguments.extend(["-L", &dependencies, "--extern", &library, "-o", program.to_str().unwrap()]);
        let ran = self.run(Path::new(env!("CARGO")).with_file_name("rustc"), &arguments);
        assert_eq!(ran.exit, 0, "{}\n{}", ran.err, self.read(file));
        program
    }

    fn assert_formatted(&self, file: &str) {
        self.run("rustfmt", &["--check", "--edition=2024", file]).is(0, &[]);
    }
}
