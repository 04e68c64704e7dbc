//! Finding, measuring and signalling the processes that belong to a project.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::process::Command;

use uiproof_test_support::{Project, program};

pub const SUITE: &str = env!("CARGO_BIN_EXE_endurance-suite");

/// A live process.
#[derive(Clone, Debug)]
pub struct ProcessInfo {
    pub id: u32,
    parent: u32,
    pub command: String,
}

impl ProcessInfo {
    pub fn of(id: u32) -> Option<ProcessInfo> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let parent = fields.next().filter(|state| *state != "Z").and_then(|_| fields.next()?.parse().ok())?;
        let command = String::from_utf8_lossy(&fs::read(format!("/proc/{id}/cmdline")).ok()?).replace('\0', " ");
        Some(ProcessInfo { id, parent, command })
    }

    /// The file name of its program.
    pub fn program(&self) -> &str {
        self.command.split(' ').next().unwrap_or_default().rsplit('/').next().unwrap_or_default()
    }

    /// Its private memory, in KiB.
    pub fn memory(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id)).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        line.and_then(|line| line.split_whitespace().next()?.parse().ok()).unwrap_or(0)
    }

    pub fn open_files(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.id)).map_or(0, Iterator::count)
    }

    pub fn signal(&self, signal: &str) {
        let mut kill = Command::new("sh");
        kill.args(["-c", r#"kill -s "$0" "$1""#, signal, &self.id.to_string()]);
        // It may have ended by itself just now.
        drop(kill.output());
    }
}

/// A project whose temporary files and evidence are in `disk`, and whose processes are killed when it is dropped.
pub struct Watched(Project);

impl Watched {
    pub fn new(mut project: Project) -> Watched {
        fs::create_dir_all(project.path("disk/temp")).unwrap();
        for (name, folder) in [("TMPDIR", "disk/temp"), ("UIPROOF_EVIDENCE", "disk/evidence")] {
            project.set(name, project.path(folder).to_str().unwrap());
        }
        Watched(project)
    }

    /// The example web shop.
    pub fn web_shop() -> Watched {
        Watched::new(Project::shop())
    }

    /// `endurance-app`, with a file to upload that is larger than a socket's buffers.
    pub fn tasks() -> Watched {
        let app = env!("CARGO_BIN_EXE_endurance-app");
        let project = Project::new(&format!("[apps.tasks.web]\nrun = 'exec \"{app}\" {{port}}'\n"));
        fs::File::create(project.path("large.bin")).unwrap().set_len(8 << 20).unwrap();
        Watched::new(project)
    }

    /// The example shop, on three platforms.
    pub fn shop() -> Watched {
        Watched::new(Project::new(&format!(
            "[apps.shop.web]\nrun = 'exec \"{}\" --port {{port}}'\nstarts = {{ sign_in = '/login' }}\n\
             [apps.shop.desktop]\nrun = 'exec \"{}\"'\nstarts = {{ sign_in = '' }}\n\
             [apps.shop.android]\npackage = 'com.example.shop'\nstarts = {{ sign_in = 'shop://login' }}\n",
            program("shop").display(),
            program("shop-desktop").display()
        )))
    }

    /// The live processes that the project's commands started, even if their parents have died.
    /// They are known by the project's path, which they inherit in their environment.
    pub fn processes(&self) -> Vec<ProcessInfo> {
        let ids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mark = &format!("{}/", self.root().display());
        // A browser overwrites its environment with its title, and names its profile there.
        let is_marked = |process: &ProcessInfo| {
            let environment = fs::read(format!("/proc/{}/environ", process.id)).unwrap_or_default();
            process.command.contains(mark) || String::from_utf8_lossy(&environment).contains(mark)
        };
        let (mut processes, mut others): (Vec<_>, Vec<_>) = ids.filter_map(ProcessInfo::of).partition(is_marked);
        while let Some(at) = others.iter().position(|other| processes.iter().any(|process| process.id == other.parent))
        {
            processes.push(others.swap_remove(at));
        }
        processes
    }

    /// The temporary folders that are left. The one that holds a user's locks is meant to stay.
    pub fn leftover_folders(&self) -> Vec<String> {
        let names = fs::read_dir(self.path("disk/temp")).unwrap().flatten();
        let names = names.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| !name.starts_with("uiproof-user-")).collect()
    }
}

impl Deref for Watched {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl DerefMut for Watched {
    fn deref_mut(&mut self) -> &mut Project {
        &mut self.0
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.processes().iter().for_each(|process| process.signal("KILL"));
    }
}
