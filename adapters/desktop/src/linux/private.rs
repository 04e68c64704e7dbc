//! A private desktop: its own X server, window manager, buses and home folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use uiproof_core::{Code, Deadline, Error, Finding, Launch, Result, Theme};
use uiproof_support::{Process, Scratch, find_program};

use super::atspi;
use super::bus::Bus;
use super::display::{AUTHORIZATION, Display};

/// Each program that is needed: where it may be, and its Debian package.
const PROGRAMS: [(&[&str], &str); 4] = [
    (&["Xvfb"], "xvfb"),
    (&["dbus-daemon"], "dbus"),
    (&["openbox"], "openbox"),
    (
        &[
            "at-spi-bus-launcher",
            "/usr/libexec/at-spi-bus-launcher",
            "/usr/lib/at-spi2-core/at-spi-bus-launcher",
            "/usr/lib/at-spi-bus-launcher",
        ],
        "at-spi2-core",
    ),
];

/// The variables that would lead an app back to the user's own desktop.
const USER_DESKTOP_VARIABLES: [&str; 10] = [
    "WAYLAND_DISPLAY",
    "SESSION_MANAGER",
    "XDG_CURRENT_DESKTOP",
    "NO_AT_BRIDGE",
    "GTK_A11Y",
    "GTK_IM_MODULE",
    "QT_IM_MODULE",
    "XMODIFIERS",
    "QT_QPA_PLATFORMTHEME",
    "AT_SPI_BUS_ADDRESS",
];

const SCREEN: (u32, u32) = (1920, 1200);
const MAX_SIDE: u32 = 8192;

fn locate((names, package): (&[&str], &str)) -> Result<PathBuf> {
    find_program(names).ok_or_else(|| {
        Error::new(Code::DeviceUnavailable, format!("a private desktop needs {}, which is not installed", names[0]))
            .hint(format!("install the package {package}"))
    })
}

/// Whether each program that a private desktop needs is there.
pub(super) fn requirements() -> Vec<Finding> {
    let finding = |program: (&[&str], &str)| {
        let (detail, fix) = match locate(program) {
            Ok(path) => (path.display().to_string(), None),
            Err(error) => ("not installed".into(), Some(error.hint.clone())),
        };
        Finding { subject: program.0[0].into(), detail, fix }
    };
    PROGRAMS.map(finding).into()
}

/// A desktop that nobody sees. All of it ends when it is dropped, or when this process dies.
pub struct PrivateDesktop {
    /// Newest first, which is the order to end them in.
    processes: Vec<Process>,
    variables: Vec<(&'static str, OsString)>,
    number: u16,
    cookie: [u8; 16],
    accessibility: String,
    home: Scratch,
}

impl PrivateDesktop {
    /// Starts one with the theme and screen size that `launch` asks for.
    pub fn start(launch: &Launch, deadline: Deadline) -> Result<PrivateDesktop> {
        let [server, daemon, manager, launcher] = PROGRAMS.map(locate);
        let (server, daemon, manager, launcher) = (server?, daemon?, manager?, launcher?);
        let (width, height) = launch.viewport.unwrap_or(SCREEN);
        if width.max(height) > MAX_SIDE {
            return Err(Error::new(Code::LimitExceeded, format!("a screen of {width}x{height} is too large"))
                .hint(format!("keep each side within {MAX_SIDE}")));
        }
        let home = Scratch::new()?;
        let cookie = write_home(home.path(), &launcher, launch).map_err(|error| {
            Error::new(Code::DeviceUnavailable, format!("cannot set up {}: {error}", home.path().display()))
        })?;
        let variables = variables(home.path(), launch);
        let mut desktop =
            PrivateDesktop { processes: Vec::new(), variables, number: 0, cookie, accessibility: String::new(), home };
        let folder = desktop.home.path().to_owned();

        // Only the abstract socket is opened, so that a killed server leaves no file behind.
        let mut command = desktop.command(server);
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-dpi", "96", "-auth"]);
        let screen = format!("{}x{}x24", width.max(SCREEN.0), height.max(SCREEN.1));
        command.arg(folder.join("Xauthority")).args(["-screen", "0", &screen]);
        desktop.number = desktop.serve(command, deadline, |line| line.trim().parse().ok())?;
        desktop.variables.push(("DISPLAY", format!(":{}", desktop.number).into()));

        let mut command = desktop.command(daemon);
        command.args(["--nofork", "--print-address=1", "--config-file"]).arg(folder.join("session.conf"));
        let session = desktop.serve(command, deadline, |line| line.starts_with("unix:").then(|| line.to_owned()))?;
        desktop.variables.push(("DBUS_SESSION_BUS_ADDRESS", session.clone().into()));

        let mut command = desktop.command(manager);
        command.arg("--sm-disable").arg("--config-file").arg(folder.join("openbox.xml"));
        command.args(["--startup", "echo ready"]);
        desktop.serve(command, deadline, |line| (line == "ready").then_some(()))?;

        let bus = Bus::connect(&session, deadline)?;
        desktop.accessibility = atspi::bus_address(&bus, deadline)?;
        atspi::turn_on(&bus, deadline)?;
        // Apps ask the session bus for that address. Given it in `AT_SPI_BUS_ADDRESS`, Qt 6.4 never joins.
        Ok(desktop)
    }

    /// Starts a server, and waits for the line in which it says that it is ready.
    fn serve<T>(&mut self, command: Command, deadline: Deadline, ready: impl Fn(&str) -> Option<T>) -> Result<T> {
        let name = command.get_program().to_string_lossy().into_owned();
        let mut process = Process::spawn_collecting(command)?;
        let Some(answer) = process.wait_for_line(deadline, ready) else {
            let message = format!("{name} did not start: {}", process.last_words(3));
            return Err(Error::new(Code::DeviceUnavailable, message).hint("run `uiproof doctor`"));
        };
        self.processes.insert(0, process);
        Ok(answer)
    }

    /// The process id of its X server.
    pub fn server_id(&self) -> u32 {
        self.processes.last().expect("the X server is the first to start").id()
    }

    /// A command that will run on this desktop.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        self.enter(&mut command);
        command
    }

    pub(super) fn enter(&self, command: &mut Command) {
        // Until this desktop's own are known, the user's display and bus must not be inherited either.
        for name in USER_DESKTOP_VARIABLES.iter().chain(&["DISPLAY", "DBUS_SESSION_BUS_ADDRESS"]) {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
    }

    pub(super) fn accessibility_address(&self) -> &str {
        &self.accessibility
    }

    pub(super) fn display(&self) -> Result<Display> {
        Display::private(self.number, &self.cookie)
    }
}

fn variables(home: &Path, launch: &Launch) -> Vec<(&'static str, OsString)> {
    let fixed = [
        ("LANG", "C.UTF-8"),
        ("LC_ALL", "C.UTF-8"),
        ("XDG_SESSION_TYPE", "x11"),
        ("GSETTINGS_BACKEND", "keyfile"),
        ("GDK_BACKEND", "x11"),
        ("GDK_SCALE", "1"),
        ("GSK_RENDERER", "cairo"),
        ("GIO_USE_VFS", "local"),
        ("GTK_USE_PORTAL", "0"),
        ("QT_QPA_PLATFORM", "xcb"),
        ("QT_SCALE_FACTOR", "1"),
        ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
        ("ACCESSIBILITY_ENABLED", "1"),
        ("WINIT_X11_SCALE_FACTOR", "1"),
        ("GTK_THEME", if launch.theme == Some(Theme::Dark) { "Adwaita:dark" } else { "Adwaita" }),
    ];
    let folders = [
        ("XDG_RUNTIME_DIR", "run"),
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_CACHE_HOME", ".cache"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
        ("XAUTHORITY", "Xauthority"),
    ];
    let mut variables: Vec<(&str, OsString)> = fixed.map(|(name, value)| (name, value.into())).into();
    variables.push(("HOME", home.into()));
    variables.extend(folders.map(|(name, folder)| (name, home.join(folder).into())));
    // `cargo run` must still find its toolchain and its downloads.
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        if let (None, Some(real)) = (std::env::var_os(name), std::env::home_dir()) {
            variables.push((name, real.join(folder).into()));
        }
    }
    variables
}

/// Writes the desktop's files, and gives the cookie that its X server asks for.
fn write_home(home: &Path, launcher: &Path, launch: &Launch) -> std::io::Result<[u8; 16]> {
    let write = |name: &str, content: &[u8]| {
        let file = home.join(name);
        let mut folders = std::fs::DirBuilder::new();
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700).recursive(true);
        folders.create(file.parent().unwrap_or(home)).and_then(|()| std::fs::write(file, content))
    };
    let scheme = if launch.theme == Some(Theme::Dark) { "prefer-dark" } else { "default" };
    let settings = format!(
        "[org/gnome/desktop/interface]\ntoolkit-accessibility=true\nenable-animations=false\ncursor-blink=false\n\
         color-scheme='{scheme}'\n"
    );
    write(".config/glib-2.0/settings/keyfile", settings.as_bytes())?;
    for version in ["3.0", "4.0"] {
        let still = b"[Settings]\ngtk-enable-animations=false\ngtk-cursor-blink=false\n";
        write(&format!(".config/gtk-{version}/settings.ini"), still)?;
    }
    write("openbox.xml", include_bytes!("openbox.xml"))?;

    // The bus can start nothing but accessibility: no portals, key rings or settings daemons.
    let service = format!("[D-BUS Service]\nName=org.a11y.Bus\nExec={}\n", launcher.display());
    write("run/services/org.a11y.Bus.service", service.as_bytes())?;
    let run = home.join("run");
    let socket = percent_encode(run.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let config = format!(
        "<busconfig><type>session</type><listen>unix:path={socket}/bus</listen><auth>EXTERNAL</auth>\
         <servicedir>run/services</servicedir><policy context=\"default\"><allow own=\"*\"/>\
         <allow send_destination=\"*\"/><allow receive_sender=\"*\"/></policy></busconfig>"
    );
    write("session.conf", config.as_bytes())?;

    let mut cookie = [0; 16];
    getrandom::fill(&mut cookie)?;
    // One entry, for any address and any display number.
    let mut authority = vec![0xff, 0xff];
    for field in [&[][..], &[], AUTHORIZATION, &cookie] {
        authority.extend((field.len() as u16).to_be_bytes().iter().chain(field));
    }
    write("Xauthority", &authority)?;
    Ok(cookie)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_program_is_inconclusive_and_names_its_package() {
        let error = locate((&["no-such-x-server"], "xvfb")).unwrap_err();
        assert_eq!((error.code, error.hint.as_str()), (Code::DeviceUnavailable, "install the package xvfb"));
    }
}
