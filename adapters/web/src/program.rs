//! What finding and starting any browser or driver program has in common.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::{Lock, Process, find_program};

/// What each system's installer calls a program. Empty where it has none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Package {
    pub apt: &'static str,
    pub brew: &'static str,
    pub winget: &'static str,
}

impl Package {
    /// How to get the program on the system `os`, which is named as in [`std::env::consts::OS`].
    fn hint(self, os: &str, variable: &str) -> String {
        let (installer, package) = match os {
            "windows" => ("winget install", self.winget),
            "macos" => ("brew install --cask", self.brew),
            _ => ("on Debian: apt install", self.apt),
        };
        match package {
            "" => format!("this system has no package for it; use another browser, or name the program in {variable}"),
            _ => format!("install one ({installer} {package}), or name it in {variable}"),
        }
    }
}

/// The places where Windows may keep each of `programs`, given the environment. An MCP client passes on few variables.
pub(crate) fn on_windows(programs: &[&str], variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let named = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter().filter_map(&variable);
    let usual = [r"\Program Files", r"\Program Files (x86)"].map(|folder| {
        let mut path = variable("SystemDrive").unwrap_or("C:".into());
        path.push(folder);
        path
    });
    let folders: Vec<PathBuf> = named.chain(usual).map(PathBuf::from).collect();
    programs.iter().flat_map(|program| folders.iter().map(move |folder| folder.join(program))).collect()
}

/// The program that `variable` names, or else the first of `names` that is installed.
pub(crate) fn find(what: &str, variable: &str, names: &[impl AsRef<Path>], package: Package) -> Result<PathBuf> {
    find_all(what, variable, names, package).map(|mut all| all.remove(0))
}

/// The program that `variable` names, or else each of `names` that is installed. Never empty.
pub(crate) fn find_all(
    what: &str,
    variable: &str,
    names: &[impl AsRef<Path>],
    package: Package,
) -> Result<Vec<PathBuf>> {
    if let Some(given) = std::env::var_os(variable).filter(|given| !given.is_empty()) {
        return find_program(&[&given]).map(|program| vec![program]).ok_or_else(|| {
            let given = quote(&given.to_string_lossy());
            Error::new(Code::DeviceUnavailable, format!("{variable} names {given}, which is not a program"))
                .hint(format!("set it to the path of {what}, or unset it"))
        });
    }
    // Several names are often links to one program.
    let mut seen = HashSet::new();
    let installed = names.iter().filter_map(|name| find_program(&[name]));
    let found: Vec<_> = installed.filter(|path| seen.insert(path.canonicalize().unwrap_or(path.clone()))).collect();
    if found.is_empty() {
        return Err(Error::new(Code::DeviceUnavailable, format!("no {what} was found"))
            .hint(package.hint(std::env::consts::OS, variable)));
    }
    Ok(found)
}

/// The program and arguments that the config gives under `key`. A relative path starts at the project's folder.
pub(crate) fn own_program<'a>(key: &str, words: &'a [String], root: &Path) -> Result<(PathBuf, &'a [String])> {
    let (name, arguments) = words.split_first().ok_or_else(|| {
        Error::new(Code::InvalidConfig, format!("`{key}` names no program"))
            .hint(format!("write {key} = [\"path/to/app\"]"))
    })?;
    let program =
        find_program(&[Path::new(".").join(root).join(name), name.into()]).and_then(|it| std::path::absolute(it).ok());
    let missing = || {
        Error::new(Code::AppUnavailable, format!("`{key}` names {}, which is not a program", quote(name)))
            .hint("build or install the app first; a relative path starts at the folder of uiproof.toml")
    };
    Ok((program.ok_or_else(missing)?, arguments))
}

/// Waits until no other session, in any process, has the browser that goes by `name`.
pub(crate) fn lock_browser(name: &str, deadline: Deadline) -> Result<Lock> {
    Lock::acquire(&format!("browser-{name}"), deadline)
}

/// Waits for the line that starts with `opening`, in which a browser gives the address of its debugging port.
pub(crate) fn announced_url(process: &mut Process, opening: &str, deadline: Deadline) -> Result<String> {
    process.wait_for_line(deadline, |line| Some(line.strip_prefix(opening)?.trim().to_owned())).ok_or_else(no_address)
}

pub(crate) fn no_address() -> Error {
    Error::new(Code::DeviceUnavailable, "it gave no address in time")
}

/// Refuses to show a browser where nothing could show it. The browser's own error would be about something else.
pub(crate) fn need_display(headed: bool) -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if headed && cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err(Error::new(Code::DeviceUnavailable, "a headed browser needs a display, and DISPLAY is not set")
            .hint("run it on a desktop or under `xvfb-run`, or leave it headless"));
    }
    Ok(())
}

/// The error for a program that did not get ready, with the cause that it printed.
pub(crate) fn did_not_start(program: &Path, process: &mut Process, cause: &Error) -> Error {
    let ended = process.wait(Deadline::after(Duration::from_millis(300)));
    let ended = ended.map_or(cause.message.clone(), |status| status.to_string());
    let last = process.last_words(3);
    // Chromium follows the cause of an abort with a long stack trace.
    let fatal = process
        .lines()
        .since(&mut 0)
        .into_iter()
        .find(|line| [":FATAL:", "No usable sandbox", "Missing X server"].iter().any(|cause| line.contains(cause)));
    let output =
        printable(&fatal.map_or(last, |line| shorten(line.split_once("] ").map_or(&line, |(_, cause)| cause), 300)));
    Error::new(Code::DeviceUnavailable, format!("{} did not start ({ended}) {output}", program.display()).trim_end())
        .hint("run it by hand to see why; if it is only slow, allow more time")
}

pub(crate) fn webkit_driver() -> Result<PathBuf> {
    let package = Package { apt: "webkit2gtk-driver", ..Package::default() };
    find("WebKitWebDriver", "UIPROOF_WEBKIT_DRIVER", &["WebKitWebDriver"], package)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_the_installer_of_its_system() {
        let package = Package { apt: "a", brew: "b", winget: "c" };
        assert_eq!(package.hint("linux", "V"), "install one (on Debian: apt install a), or name it in V");
        assert_eq!(package.hint("macos", "V"), "install one (brew install --cask b), or name it in V");
        assert_eq!(package.hint("windows", "V"), "install one (winget install c), or name it in V");
        assert!(!Package { apt: "a", ..Package::default() }.hint("windows", "V").contains("install"));
    }

    #[test]
    fn program_folders_are_found_without_their_variables() {
        let places = on_windows(&["edge.exe"], |name| (name == "SystemDrive").then(|| "D:".into()));
        assert_eq!(places, [r"D:\Program Files", r"D:\Program Files (x86)"].map(|it| Path::new(it).join("edge.exe")));
    }
}
