//! What these tests share.

use std::path::PathBuf;

use uiproof_support::parent_and_name;
use uiproof_test_support::{Project, program, wait_until};

/// Each project's temporary folder. Its name has what `cmd` gives a meaning to.
const TEMP: &str = "temp of Zoë & (co) 100% !OS! ^";

const CONFIG: &str = r#"
[apps.shop.web]
run = "./bin/shop --port $PORT"

[apps.site.web]
dir = "site"

[timeouts]
check = "30s"
action = "30s"
"#;

/// A project with the example shop as an app that is run, and a folder as another. Its browser is the stand-in.
pub fn project() -> Project {
    let project = Project::new(CONFIG);
    project.write("bin/shop.exe", std::fs::read(program("shop")).unwrap());
    project.write("site/index.html", "<h1>Static</h1><button onclick='this.remove()'>Remove</button>");
    std::fs::create_dir(project.path(TEMP)).unwrap();
    let [temp, pid] = [TEMP, "browser.pid"].map(|name| project.path(name).display().to_string());
    project.with("TMP", temp).with("STAND_IN_PID", pid).with("MEMBER_PASSWORD", "correct-horse")
}

/// The folders that the project's runs have made in its temporary folder.
pub fn temporary_folders(project: &Project) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let runtime = project.path(TEMP).join("uiproof-user-0");
    let all = inside(project.path(TEMP)).chain(inside(runtime.clone()));
    all.filter(|path| path.is_dir() && *path != runtime).collect()
}

pub fn browser_runs(project: &Project) -> bool {
    let name = parent_and_name(project.read("browser.pid").parse().unwrap()).map(|(_, name)| name);
    name.is_some_and(|name| ["stand-in.exe", "msedge.exe"].contains(&name.as_str()))
}

/// Whether the shop runs: Windows lets nobody write to a program that does.
pub fn shop_runs(project: &Project) -> bool {
    std::fs::File::options().write(true).open(project.path("bin/shop.exe")).is_err()
}

#[track_caller]
pub fn leaves_nothing(project: &Project) {
    wait_until("the shop has ended", || !shop_runs(project));
    wait_until("the browser has ended", || !project.path("browser.pid").exists() || !browser_runs(project));
    wait_until("the temporary folders are gone", || temporary_folders(project).is_empty());
}
