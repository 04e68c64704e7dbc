//! The commands of the stand-in Android phone. Nothing here runs a program.

use std::time::Instant;

use uiproof_core::Point;

use super::model::{Fault, KEYBOARD, Model, NAVIGATION_BAR, Phone, SCALE, STATUS_BAR};
use super::{dump, picture};

const SERVER: &str = "io.appium.uiautomator2.server";

pub(crate) enum Ending {
    Exit {
        stdout: Vec<u8>,
        stderr: String,
        status: u8,
    },
    /// The stream ends with no exit status.
    Lost,
    /// It goes on for as long as it is among the phone's programs.
    Runs(&'static str),
}

fn prints(text: impl Into<Vec<u8>>) -> Ending {
    Ending::Exit { stdout: text.into(), stderr: String::new(), status: 0 }
}

fn fails(status: u8, text: &str) -> Ending {
    Ending::Exit { stdout: Vec::new(), stderr: text.into(), status }
}

/// The words of a command, or `None` if a shell would have made more of it than words.
fn words(command: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut chars) = (Vec::new(), None::<String>, command.chars());
    while let Some(c) = chars.next() {
        match c {
            ' ' => words.extend(word.take()),
            '\\' => word.get_or_insert_default().push(chars.next()?),
            '\'' => {
                let (quoted, rest) = chars.as_str().split_once('\'')?;
                word.get_or_insert_default().push_str(quoted);
                chars = rest.chars();
            }
            _ if "\"$`;&|<>()*?[]{}~#!\n\t".contains(c) => return None,
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    Some(words)
}

pub(crate) fn run(phone: &Phone, command: &str) -> Ending {
    let words = words(command).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if words.first() == Some(&"uiautomator") {
        // The real one waits for a quiet second, which outlasts every timer that the apps have.
        let arrival = phone.state().app.as_ref().and_then(|app| app.arrival);
        std::thread::sleep(arrival.map(|time| time.saturating_duration_since(Instant::now())).unwrap_or_default());
    }
    let model = &mut phone.state();
    let ending = match words[..] {
        ["input", ref rest @ ..] => input(model, rest),
        ["am" | "pm", ..] | ["cmd", "package", ..] => packages(model, &words),
        ["cmd", "location", "providers", ref rest @ ..] => location(model, rest),
        ["uiautomator", "dump", file] => Some(uiautomator(model, file)),
        ["logcat", "-d", "-b", "main,system,crash", "-v", "threadtime", "-v", "epoch", from, value] => {
            logcat(model, from, value)
        }
        _ => system(model, &words),
    };
    ending.unwrap_or_else(|| {
        model.complaints.push(command.into());
        fails(127, "inaccessible or not found")
    })
}

fn uiautomator(model: &mut Model, file: &str) -> Ending {
    if model.strikes(Fault::KilledDump) || model.programs.contains("instrumentation") {
        return fails(137, "Killed\n");
    } else if model.strikes(Fault::NeverIdle) {
        return fails(0, "ERROR: could not get idle state.\n");
    } else if model.strikes(Fault::NullRoot) {
        return fails(0, "ERROR: null root node returned by UiTestAutomationBridge.\n");
    }
    if !model.strikes(Fault::UnwrittenDump) {
        let xml = dump::xml(model, false);
        model.files.insert(file.into(), xml.into());
    }
    prints(format!("UI hierchary dumped to: {file}\n"))
}

fn input(model: &mut Model, words: &[&str]) -> Option<Ending> {
    if model.strikes(Fault::InputForbidden) {
        return Some(fails(
            255,
            "java.lang.SecurityException: Injecting input events requires the INJECT_EVENTS permission",
        ));
    }
    let point = |x: &str, y: &str| Some(Point { x: x.parse::<f64>().ok()? / SCALE, y: y.parse::<f64>().ok()? / SCALE });
    match *words {
        ["tap", x, y] => model.stroke(point(x, y)?, point(x, y)?, 0),
        ["swipe" | "draganddrop", x, y, to_x, to_y, millis] => {
            model.stroke(point(x, y)?, point(to_x, to_y)?, millis.parse().ok()?)
        }
        ["text", text] if text.is_ascii() => model.edit("text", |held| held.push_str(&text.replace("%s", " "))),
        ["keyevent", ref codes @ ..] => {
            codes.iter().try_for_each(|code| code.parse().ok().map(|code| model.key(code)))?
        }
        ["keycombination", _, _, ..] => model.inputs.push(format!("keys {}", words[1..].join("+"))),
        _ => return None,
    }
    Some(if words[0] == "tap" && model.strikes(Fault::LostAnswer) { Ending::Lost } else { prints("") })
}

fn packages(model: &mut Model, words: &[&str]) -> Option<Ending> {
    let usual = "Starting: Intent { }\nStatus: ok\nLaunchState: COLD\nTotalTime: 253\nComplete\n";
    let report = model.start_report.clone().unwrap_or(usual.into());
    let started = || prints(report);
    if words.starts_with(&["am", "start"]) {
        model.launched_with = words.iter().map(|word| (*word).to_owned()).collect();
    }
    Some(match *words {
        ["cmd", "package", "resolve-activity", "--brief", .., id] if model.installed.contains(id) => {
            prints(format!("priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false\n{id}/.Main\n"))
        }
        ["cmd", "package", "resolve-activity", ..] => prints("No activity found\n"),
        ["am", "start", "-W", .., "-n", component] => match component.strip_suffix("/.Main") {
            Some(id) if model.launch(id) => started(),
            _ => fails(0, &format!("Error type 3\nError: Activity class {{{component}}} does not exist.\n")),
        },
        ["am", "start", "-W", .., "-a", "android.intent.action.VIEW", "-d", link, "-p", _] => match model
            .open_link(link)
        {
            true => started(),
            false => {
                fails(0, "Error: Activity not started, unable to resolve Intent { act=android.intent.action.VIEW }\n")
            }
        },
        ["am", "broadcast", "-a", "android.intent.action.MEDIA_SCANNER_SCAN_FILE", "-d", address] => {
            let (file, name) = (address.strip_prefix("file://")?, address.rsplit('/').next()?);
            model
                .received
                .push(format!("{} {name}", if model.files.contains_key(file) { "media" } else { "no media" }));
            prints("Broadcasting: Intent { }\nBroadcast completed: result=0\n")
        }
        ["am", "force-stop", id] => {
            model.stop(id);
            model.programs.retain(|program| id != SERVER || *program != "instrumentation");
            prints("")
        }
        ["am", "instrument", "-w", .., runner] if model.installed.contains(runner.split('/').next()?) => {
            model.programs.insert("instrumentation");
            Ending::Runs("instrumentation")
        }
        ["pm", "path", id] if model.installed.contains(id) => prints(format!("package:/data/app/{id}/base.apk\n")),
        ["pm", "path", _] => fails(1, ""),
        // A stand-in APK is `PK`, then a line with its id, then anything.
        ["pm", "install", "-r", "-t", file] => match String::from_utf8_lossy(model.files.get(file)?).strip_prefix("PK")
        {
            Some(apk) => {
                model.installed.insert(apk.lines().next()?.into());
                prints("Success\n")
            }
            None => fails(1, "Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse]\n"),
        },
        ["pm", "clear", id] if model.installed.contains(id) => {
            model.wipe(id);
            prints("Success\n")
        }
        ["pm", "clear", _] => fails(1, "Failed\n"),
        ["pm", "grant", _, "android.permission.CAMERA"] => {
            model.granted.insert("camera".into());
            prints("")
        }
        ["pm", "revoke", id, "android.permission.CAMERA"] => {
            if model.granted.remove("camera") {
                model.stop(id);
            }
            prints("")
        }
        ["pm", "grant" | "revoke", id, name] => {
            fails(255, &format!("java.lang.SecurityException: Package {id} has not requested permission {name}\n"))
        }
        _ => return None,
    })
}

/// A test provider is the setting `provider NAME`, which holds its location.
fn location(model: &mut Model, words: &[&str]) -> Option<Ending> {
    if model.setting("android:mock_location") != "allow" {
        return Some(fails(255, "java.lang.SecurityException: uid 2000 not allowed to perform MOCK_LOCATION"));
    }
    let provider = format!("provider {}", words.get(1)?);
    match *words {
        ["add-test-provider", _] => _ = model.settings.insert(provider, String::new()),
        ["remove-test-provider", _] => _ = model.settings.remove(&provider),
        ["set-test-provider-enabled", _, "true"] => _ = model.settings.get(&provider)?,
        ["set-test-provider-location", _, "--location", place] => *model.settings.get_mut(&provider)? = place.into(),
        _ => return None,
    }
    Some(prints(""))
}

/// Two lines share each millisecond, and `-T` includes the lines at its own time.
fn logcat(model: &Model, from: &str, value: &str) -> Option<Ending> {
    let millis = |at: usize| 1_700_000_000_000 + at as u64 / 2;
    let first = match from {
        "-t" => model.log.len().saturating_sub(value.parse().ok()?),
        "-T" => {
            let since: u64 = value.replace('.', "").parse().ok()?;
            (0..model.log.len()).take_while(|at| millis(*at) < since).count()
        }
        _ => return None,
    };
    let lines = model.log.iter().enumerate().skip(first).map(|(at, (pid, tag, message))| {
        format!("{:>19}.{:03} {pid:>5} {pid:>5} {tag:<10}: {message}\n", millis(at) / 1000, millis(at) % 1000)
    });
    Some(prints(format!("--------- beginning of main\n{}", lines.collect::<String>())))
}

fn system(model: &mut Model, words: &[&str]) -> Option<Ending> {
    let stuck = words.first() == Some(&"rm") && model.strikes(Fault::StuckFiles);
    let properties = [
        ("persist.sys.timezone", "GMT"),
        ("ro.boot.qemu", model.setting("emulator")),
        ("ro.build.version.release", "14"),
        ("ro.build.version.sdk", "34"),
        ("ro.product.locale", "en-US"),
        ("ro.product.model", model.settings.get("model").map_or("Pixel 8", String::as_str)),
        ("sys.boot_completed", "1"),
    ];
    match *words {
        ["getprop"] => return Some(prints(properties.map(|(name, value)| format!("[{name}]: [{value}]\n")).concat())),
        ["getprop", wanted] => {
            return Some(prints(properties.iter().find(|(name, _)| *name == wanted).map_or("", |found| found.1)));
        }
        ["pidof", id] => {
            return Some(if model.running() == Some(id) { prints(format!("{}\n", model.pid)) } else { fails(1, "") });
        }
        ["screencap", "-p"] => return Some(prints(picture::png(model))),
        ["dumpsys", "window", "displays"] => return Some(prints(displays(model))),
        ["dumpsys", "window", "InputMethod"] => {
            let edges = dump::bounds(KEYBOARD).replace("][", ",").replace('[', "(").replace(']', ")");
            return Some(prints(format!("    touchable region=SkRegion({edges})\n")));
        }
        ["dumpsys", "window", "Toast"] if model.strikes(Fault::Toast) => {
            return Some(prints("  Window #3 Window{5c1d0e7 u0 Toast}:\n"));
        }
        ["dumpsys", "window", "Toast"] if model.strikes(Fault::WindowListTimesOut) => {
            return Some(prints("\n*** SERVICE 'window' DUMP TIMEOUT (10000ms) EXPIRED ***\n\n"));
        }
        ["dumpsys", "window", "Toast"] => return Some(prints("Bad window command, or no windows match: Toast\n")),
        ["dumpsys", "package", _] => {
            return Some(prints(
                "    runtime permissions:\n      android.permission.CAMERA: granted=false, flags=[]\n\nQueries:\n",
            ));
        }
        ["cat", file] => {
            return Some(
                model.files.get(file).map_or(fails(1, "cat: No such file or directory"), |bytes| prints(&bytes[..])),
            );
        }
        ["settings", "get", _, name] => {
            return Some(prints(format!("{}\n", model.settings.get(name).map_or("null", String::as_str))));
        }
        ["cmd", "uimode", "night"] => {
            return Some(prints(format!("Night mode: {}\n", model.settings.get("night").map_or("no", String::as_str))));
        }
        ["cmd", "connectivity", "airplane-mode"] => {
            return Some(prints(if model.setting("airplane").is_empty() { "disabled\n" } else { "enabled\n" }));
        }
        ["cmd", "connectivity", "airplane-mode", "enable"] => _ = model.settings.insert("airplane".into(), "on".into()),
        ["cmd", "connectivity", "airplane-mode", "disable"] => _ = model.settings.remove("airplane"),
        ["appops", "set", "com.android.shell", name @ "android:mock_location", mode] => match mode {
            "allow" => _ = model.settings.insert(name.into(), mode.into()),
            _ => _ = model.settings.remove(name),
        },
        ["screenrecord", "--help"] => {
            return Some(fails(0, "Default is 180. Set to 0\n    to remove the time limit.\n"));
        }
        ["screenrecord", "--time-limit", _, file] => {
            // Until it is interrupted, its file is not a video.
            model.files.insert(file.into(), Vec::new());
            model.programs.insert("screenrecord");
            return Some(Ending::Runs("screenrecord"));
        }
        ["pkill", "-INT", "-f", file] if model.programs.remove("screenrecord") => {
            *model.files.get_mut(file)? = picture::VIDEO.into()
        }
        ["cmd", "uimode", "night", "no"] => _ = model.settings.remove("night"),
        ["cmd", "uimode", name @ "night", value] | ["settings", "put", _, name, value] => {
            _ = model.settings.insert(name.into(), value.into())
        }
        ["settings", "delete", _, name] => _ = model.settings.remove(name),
        ["mkdir", "-p", _] | ["true"] => {}
        ["rm", ..] if stuck => {}
        ["rm", "-f" | "-rf", path]
            if path.starts_with("/data/local/tmp/") || path.starts_with("/sdcard/Pictures/uiproof-") =>
        {
            model.files.retain(|file, _| !file.starts_with(path))
        }
        _ => return None,
    }
    Some(prints(""))
}

fn displays(model: &mut Model) -> String {
    let inset = if model.strikes(Fault::FloatingKeyboard) { NAVIGATION_BAR } else { KEYBOARD };
    let sources =
        [("statusBars", STATUS_BAR, true), ("navigationBars", NAVIGATION_BAR, true), ("ime", inset, model.keyboard)];
    let sources = sources.map(|(kind, frame, visible)| {
        format!(
            "        InsetsSource id=3 type={kind} frame={} visible={visible} flags= sideHint=NONE\n",
            dump::bounds(frame)
        )
    });
    format!(
        "  Display: mDisplayId=0 (organized)\n    init=720x1440 320dpi cur=720x1440 app=720x1344\n{}",
        sources.concat()
    )
}
