//! Stands in for the Windows programs that cannot be had under Wine. The name of its file says for which.

use std::fs::File;
use std::io::{Result, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

fn main() -> Result<ExitCode> {
    let (program, arguments) = (std::env::current_exe()?, std::env::args().skip(1).collect::<Vec<_>>());
    match program.file_stem().and_then(|name| name.to_str()) {
        Some("cargo-nextest") => nextest(&arguments),
        _ => browser(&arguments),
    }
}

/// Runs each of the tests that follow a test program's path in a process of its own, and reads its output to the end.
fn nextest(arguments: &[String]) -> Result<ExitCode> {
    for test in &arguments[1..] {
        let mut command = Command::new(&arguments[0]);
        let output = command.args(["--ignored", "--exact", test]).env("NEXTEST_RUN_ID", "run").output()?;
        std::io::stdout().write_all(&output.stdout)?;
        if !output.status.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Uses its profile as a browser does, and announces the debugging port of the real one in `STAND_IN_BROWSER`.
fn browser(arguments: &[String]) -> Result<ExitCode> {
    // This is all that is seen of a browser that starts itself anew.
    if !["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"]
        .iter()
        .all(|flag| arguments.contains(&flag.to_string()))
    {
        return Ok(ExitCode::SUCCESS);
    }
    let profile = arguments.iter().find_map(|argument| argument.strip_prefix("--user-data-dir="));
    let mut options = File::options();
    // While this file is open, the profile cannot be removed.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    let _held = options.write(true).create_new(true).open(Path::new(profile.expect("a profile")).join("lockfile"))?;
    if let Some(file) = std::env::var_os("STAND_IN_PID") {
        std::fs::write(file, std::process::id().to_string())?;
    }
    eprintln!("DevTools listening on {}", std::env::var("STAND_IN_BROWSER").expect("scripts/wine sets it"));
    loop {
        std::thread::park();
    }
}
