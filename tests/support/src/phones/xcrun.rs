//! A stand-in iPhone: what `xcrun` says of it, and its WebDriverAgent.

use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use uiproof_core::Platform;
use uiproof_support::Scratch;

use super::model::{Model, Phone};
use super::net::Listener;
use super::{picture, webdriver};

/// A booted "iPhone 15" simulator with iOS 17.5. With `hardware` among its settings, it is a real device instead;
/// with `shutdown`, it has yet to boot; with `paired`, its owner's own iPhone 15 is within reach too.
pub struct Iphone {
    /// The phone.
    pub phone: Phone,
    agent: Listener,
    _tools: Listener,
    folder: Scratch,
}

/// What the tools know besides the phone.
#[derive(Clone)]
struct Mac {
    phone: Phone,
    udid: String,
    agent: SocketAddr,
    folder: PathBuf,
}

impl Iphone {
    /// Starts one.
    pub fn start() -> Iphone {
        let (phone, folder) = (Phone::new(Platform::Ios), Scratch::new().expect("a scratch folder"));
        let agent = webdriver::listen(&phone, false);
        let mac = Mac { phone: phone.clone(), udid: udid(&agent), agent: agent.address, folder: folder.path().into() };
        let tools = Listener::start(move |stream| mac.serve(stream));
        std::fs::write(folder.path().join("xcrun.port"), tools.address.port().to_string()).expect("the folder is ours");
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/bin/xcrun");
        std::os::unix::fs::symlink(program, folder.path().join("xcrun")).expect("the folder is ours");
        Iphone { phone, agent, _tools: tools, folder }
    }

    /// Its `xcrun`.
    pub fn xcrun(&self) -> PathBuf {
        self.folder.path().join("xcrun")
    }

    /// The URL of its WebDriverAgent.
    pub fn agent_url(&self) -> String {
        format!("http://{}", self.agent.address)
    }

    /// The folder that holds an app's data.
    pub fn data_container(&self) -> PathBuf {
        container(self.folder.path(), &udid(&self.agent), "Data")
    }

    /// The environment in which a child process finds this phone and no other.
    pub fn env(&self) -> Vec<(String, String)> {
        let path = format!("{}:{}", self.folder.path().display(), std::env::var("PATH").unwrap_or_default());
        vec![
            ("PATH".into(), path),
            ("UIPROOF_WDA".into(), self.agent_url()),
            ("UIPROOF_IOS_APPIUM".into(), String::new()),
        ]
    }
}

fn udid(agent: &Listener) -> String {
    format!("5717A11D-0000-4000-8000-{:012}", agent.address.port())
}

fn container(folder: &Path, udid: &str, kind: &str) -> PathBuf {
    folder.join(format!("{udid}/data/Containers/{kind}/Application/APP"))
}

impl Mac {
    /// Serves one run of `xcrun`.
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let words = BufReader::new(&stream).split(0).map_while(Result::ok).take_while(|word| !word.is_empty());
        let all: Vec<String> = words.map(|word| String::from_utf8_lossy(&word).into()).collect();
        let words: Vec<&str> = all.iter().map(String::as_str).skip_while(|word| *word != "xcrun").skip(1).collect();
        match words[..] {
            ["xcodebuild", ..] if !words.contains(&"GCC_TREAT_WARNINGS_AS_ERRORS=0") => {
                write!(stream, "err error: this is deprecated [-Werror]\nerr ** TEST BUILD FAILED **\nexit 65\n")
            }
            ["xcodebuild", "build-for-testing", "test-without-building", ..]
                if words.contains(&format!("id={}", self.udid).as_str()) =>
            {
                self.phone.state().settings.insert("xcodebuild".into(), all.join(" "));
                let port = all.iter().find_map(|word| word.strip_prefix("MJPEG_SERVER_PORT=")?.parse().ok());
                let streams = std::net::TcpListener::bind(("127.0.0.1", port.unwrap_or(0))).is_ok();
                self.phone.state().settings.insert("video stream".into(), if streams { "open" } else { "off" }.into());
                writeln!(stream, "out ServerURLHere->http://{}<-ServerURLHere", self.agent)?;
                let _ = stream.read(&mut [0]);
                self.phone.state().settings.remove("xcodebuild");
                Ok(())
            }
            ["simctl", "spawn", udid, "log", "stream", ..] if udid == self.udid => self.follow_log(stream),
            ["simctl", "io", udid, "recordVideo", .., file] if udid == self.udid => {
                writeln!(stream, "err Recording started")?;
                stream.read_exact(&mut [0])?;
                std::fs::write(file, picture::VIDEO)?;
                writeln!(stream, "exit 0")
            }
            _ => match self.answer(&mut self.phone.state(), &words, &all) {
                Ok(text) => write!(stream, "out {text}\nexit 0\n"),
                Err(text) => write!(stream, "err {text}\nexit 1\n"),
            },
        }
    }

    fn follow_log(&self, mut stream: TcpStream) -> io::Result<()> {
        let mut sent = self.phone.state().log.len();
        writeln!(stream, "out Filtering the log data using \"senderImagePath CONTAINS ...\"")?;
        stream.set_read_timeout(Some(Duration::from_millis(20)))?;
        // A read with a timeout is also interrupted when a child of another test ends.
        while stream.read(&mut [0]).is_err_and(|cause| matches!(cause.kind(), WouldBlock | Interrupted)) {
            let log = self.phone.state().log.clone();
            for (_, _, message) in log[sent..].iter().filter(|(_, tag, _)| tag.ends_with("Shop")) {
                writeln!(
                    stream,
                    "out {}",
                    json!({"messageType": "Default", "eventMessage": format!("Shop: {message}")})
                )?;
            }
            sent = log.len();
        }
        Ok(())
    }

    fn answer(&self, model: &mut Model, words: &[&str], all: &[String]) -> Result<String, String> {
        let (real, off) = (!model.setting("hardware").is_empty(), !model.setting("shutdown").is_empty());
        let launch = |model: &mut Model, id: &str| {
            model.launched_with = all.to_vec();
            model
                .launch(id)
                .then(|| format!("{id}: {}", model.pid))
                .ok_or(format!("The request to open \"{id}\" failed."))
        };
        let install = |model: &mut Model, path: &str| {
            // A stand-in app is a folder with a file that holds its id.
            model
                .installed
                .insert(std::fs::read_to_string(Path::new(path).join("id")).map_err(|_| "Missing bundle ID.")?);
            Ok(String::new())
        };
        match *words {
            ["simctl", "list", "devices", "-j"] => {
                let own = json!({"name": "iPhone 15", "udid": self.udid, "isAvailable": !real, "state": if off { "Shutdown" } else { "Booted" }});
                let other = json!({"name": "iPad mini", "udid": "0", "isAvailable": true, "state": "Shutdown"});
                return Ok(
                    json!({"devices": {"com.apple.CoreSimulator.SimRuntime.iOS-17-5": [own, other]}}).to_string()
                );
            }
            ["devicectl", "list", "devices", "--json-output", file] => {
                let device = json!({
                    "hardwareProperties": {"udid": self.udid, "marketingName": "iPhone 15 Pro", "platform": "iOS"},
                    "deviceProperties": {"name": "Test phone", "osVersionNumber": "17.5"},
                    "connectionProperties": {"tunnelState": if real { "disconnected" } else { "unavailable" }},
                });
                let personal = json!({
                    "hardwareProperties": {"udid": "00008120-OWN", "marketingName": "iPhone 15", "platform": "iOS"},
                    "deviceProperties": {"name": "My iPhone", "osVersionNumber": "18.1"},
                    "connectionProperties": {"tunnelState": "disconnected"},
                });
                let devices = if model.setting("paired").is_empty() { vec![device] } else { vec![personal, device] };
                std::fs::write(file, json!({"result": {"devices": devices}}).to_string())
                    .map_err(|cause| cause.to_string())?;
            }
            _ if !words.contains(&self.udid.as_str()) || real != (words[0] == "devicectl") => {
                return Err("Invalid device".into());
            }
            ["simctl", "bootstatus", _, "-b"] => _ = model.settings.remove("shutdown"),
            _ if off => return Err("Unable to lookup in current state: Shutdown".into()),
            ["simctl", "launch", _, id, ..] | ["devicectl", "device", "process", "launch", "--device", _, id] => {
                return launch(model, id);
            }
            ["simctl", "install", _, path] | ["devicectl", "device", "install", "app", "--device", _, path] => {
                return install(model, path);
            }
            [
                "simctl",
                "spawn",
                _,
                "defaults",
                "write",
                "com.apple.launchservices.schemeapproval",
                key,
                "-string",
                id,
            ] => {
                let scheme = key.strip_prefix("com.apple.CoreSimulator.CoreSimulatorBridge-->").ok_or("Unknown key")?;
                model.approved_schemes.insert(scheme.into(), id.into());
            }
            // The command succeeds, and the link waits behind `Open in "Shop"?`.
            ["simctl", "openurl", _, link]
                if link.starts_with("shop:")
                    && model.approved_schemes.get("shop").is_none_or(|id| id != super::SHOP) => {}
            ["simctl", "openurl", _, link]
            | ["devicectl", "device", "process", "launch", "--device", _, "--payload-url", link, _] => {
                model
                    .open_link(link)
                    .then_some(())
                    .ok_or("An error was encountered processing the command (code=-10814)")?;
            }
            ["simctl", "get_app_container", _, id, _] if !model.installed.contains(id) => {
                return Err("No such file or directory".into());
            }
            ["simctl", "get_app_container", _, id, "app"] => {
                let app = container(&self.folder, &self.udid, "Bundle").join("Shop.app");
                let made = std::fs::create_dir_all(&app).and_then(|()| std::fs::write(app.join("id"), id));
                return made.map(|()| app.display().to_string()).map_err(|cause| cause.to_string());
            }
            ["simctl", "uninstall", _, id] => {
                model.wipe(id);
                model.installed.remove(id);
                model.granted.clear();
                for kind in ["Bundle", "Data"] {
                    let _ = std::fs::remove_dir_all(container(&self.folder, &self.udid, kind));
                }
            }
            ["simctl", "location", _, "set", place] => _ = model.settings.insert("location".into(), place.into()),
            ["simctl", "location", _, "clear"] => _ = model.settings.remove("location"),
            ["simctl", "keychain", _, "reset"] => model.received.push("keychain reset".into()),
            ["simctl", "push", _, _, file] => {
                let payload = std::fs::read_to_string(file).map_err(|cause| cause.to_string())?;
                model.received.push(format!("push {payload}"));
            }
            ["simctl", "addmedia", _, file] if Path::new(file).is_file() => {
                model.received.push(format!("media {}", file.rsplit('/').next().unwrap_or_default()))
            }
            ["simctl", "addmedia", ..] => return Err("No such file or directory".into()),
            ["simctl", "ui", _, "appearance", "light"] => _ = model.settings.remove("appearance"),
            ["simctl", "ui", _, "appearance", "dark"] => _ = model.settings.insert("appearance".into(), "dark".into()),
            ["simctl", "privacy", _, "grant", "camera" | "all", _] => _ = model.granted.insert("camera".into()),
            ["simctl", "privacy", _, "revoke", "camera" | "all", _] => _ = model.granted.remove("camera"),
            ["simctl", "privacy", ..] => return Err("Failed to create TCC authorization record".into()),
            _ => {
                model.complaints.push(words.join(" "));
                return Err("Unrecognized subcommand".into());
            }
        }
        Ok(String::new())
    }
}
