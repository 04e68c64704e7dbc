//! Running a command line from the config in the system's shell.

use std::path::Path;
use std::process::Command;

/// The command that runs `line` in `folder`: through `/bin/sh`, or on Windows through `cmd`.
pub fn shell(line: &str, folder: &Path) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(unix)]
    command.args(["-c", line]);
    // `cmd` does not follow the quoting rules that `arg` applies.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{}\"", for_cmd(line, folder)));
    command.current_dir(folder);
    command
}

/// `line` as `cmd` needs it, so that one config serves every system: `$PORT` becomes `%PORT%`, and the path of the
/// program gets backslashes, since `cmd` takes a slash for the start of an option.
#[cfg(any(windows, test))]
fn for_cmd(line: &str, folder: &Path) -> String {
    let line = line.trim().replace("${PORT}", "%PORT%");
    let mut parts = line.split("$PORT");
    let mut line = parts.next().unwrap_or_default().to_owned();
    for after in parts {
        let is_longer_name = after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        line.extend([if is_longer_name { "$PORT" } else { "%PORT%" }, after]);
    }
    let (program, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    let is_path = program.split_once('/').is_some_and(|(first, _)| folder.join(first).is_dir());
    if is_path { program.replace('/', "\\") + rest } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_written_for_sh_is_adapted_to_cmd() {
        for (written, adapted) in [
            ("vite --port $PORT", "vite --port %PORT%"),
            ("serve -l :${PORT}/ --also=$PORT,", "serve -l :%PORT%/ --also=%PORT%,"),
            ("serve $PORTAL $PORT_2 %PORT% $env:PORT", "serve $PORTAL $PORT_2 %PORT% $env:PORT"),
            (" ./bin/app --root a/b", r".\bin\app --root a/b"),
            ("src/app", r"src\app"),
            ("dir/w", "dir/w"),
            ("", ""),
        ] {
            assert_eq!(for_cmd(written, Path::new(env!("CARGO_MANIFEST_DIR"))), adapted);
        }
    }
}
