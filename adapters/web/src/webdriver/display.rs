//! A private X server, for WebKit, which has no mode without a window.

use std::io::Read;
use std::path::Path;
use std::process::Command;

use uiproof_core::{Code, Deadline, Error, Result};
use uiproof_support::Process;

use crate::program::{Package, did_not_start, find, no_address};

/// Starts a server that only those who can read `folder` may use, and points `client` at it.
pub(super) fn start(folder: &Path, size: (u32, u32), client: &mut Command, deadline: Deadline) -> Result<Process> {
    let program = find("Xvfb", "UIPROOF_XVFB", &["Xvfb"], Package { apt: "xvfb", ..Package::default() })?;
    let authority = folder.join("Xauthority");
    let mut cookie = [0; 16];
    let written = std::fs::File::open("/dev/urandom").and_then(|mut random| random.read_exact(&mut cookie));
    // One entry, for any address and display.
    let entry = [b"\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10".as_slice(), &cookie].concat();
    written.and_then(|()| std::fs::write(&authority, entry)).map_err(|cause| {
        Error::new(Code::DeviceUnavailable, format!("cannot write the key of a private display: {cause}"))
            .hint("free some space, or set TMPDIR to another folder")
    })?;
    let mut command = Command::new(&program);
    command.args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-dpi", "96"]);
    let screen = format!("{}x{}x24", size.0.max(1920) + 100, size.1.max(1080) + 200);
    command.args(["-screen", "0", &screen, "-auth"]).arg(&authority);
    let mut server = Process::spawn_collecting(command)?;
    let number = server.wait_for_line(deadline, |line| line.trim().parse::<u32>().ok());
    let number = number.ok_or_else(|| did_not_start(&program, &mut server, &no_address()))?;
    client.env("DISPLAY", format!(":{number}")).env("XAUTHORITY", authority).env_remove("WAYLAND_DISPLAY");
    client.envs([("GDK_BACKEND", "x11"), ("DBUS_SESSION_BUS_ADDRESS", "disabled:"), ("NO_AT_BRIDGE", "1")]);
    // There is no graphics card. Turning compositing off too would be faster, but a screenshot may then never be answered.
    client.env("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1");
    Ok(server)
}
