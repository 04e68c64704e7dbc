//! Stand-in Android phones behind a real adb server that knows no other device.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Command;
use std::time::Duration;

use uiproof_core::{Deadline, Platform};
use uiproof_support::{Process, Scratch, find_program, free_port};

use super::adbd;
use super::model::Phone;
use super::net::Listener;

/// A private adb server, and the phones that are connected to it.
pub struct Android {
    /// The first phone: a "Pixel 8" with Android 14.
    pub phone: Phone,
    address: SocketAddr,
    // The server ends first, or it would go on dialling the phones' ports.
    server: Process,
    listeners: Vec<Listener>,
    _home: Scratch,
}

impl Android {
    /// Starts the server with one phone. Panics if `adb` is not installed.
    pub fn start() -> Android {
        let adb = find_program(&["adb"]).expect("adb is installed; scripts/test installs it");
        let (home, port) = (Scratch::new().expect("a scratch folder"), free_port().expect("a free port"));
        let mut command = Command::new(adb);
        command.args(["-L", &format!("tcp:{port}"), "server", "nodaemon"]).env_clear();
        // It must find nothing by itself: no USB, no mDNS, no scan of the emulators' ports.
        command.envs(["ADB_USB", "ADB_MDNS", "ADB_EMU", "ADB_MDNS_AUTO_CONNECT"].map(|switch| (switch, "0")));
        command.envs(["HOME", "TMPDIR", "ANDROID_SDK_HOME", "ANDROID_USER_HOME"].map(|folder| (folder, home.path())));
        let server = Process::spawn_collecting(command).expect("adb starts");
        let address = SocketAddr::from(([127, 0, 0, 1], port));
        let mut android =
            Android { phone: Phone::new(Platform::Android), address, server, listeners: Vec::new(), _home: home };
        android.wait_for("host:version", "OKAY");
        android.connect(android.phone.clone());
        android
    }

    /// Connects another phone of this model.
    pub fn add_phone(&mut self, model: &str) -> Phone {
        let phone = Phone::new(Platform::Android);
        phone.state().settings.insert("model".into(), model.into());
        self.connect(phone.clone());
        phone
    }

    /// Where the adb server listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The environment in which a child process finds these phones and no others.
    pub fn env(&self) -> Vec<(String, String)> {
        vec![
            ("ADB_SERVER_SOCKET".into(), format!("tcp:{}", self.address)),
            ("UIPROOF_ANDROID_APPIUM".into(), String::new()),
        ]
    }

    /// The process id of the adb server.
    pub fn server_id(&self) -> u32 {
        self.server.id()
    }

    /// Ends the adb server, as when a cable is pulled.
    pub fn unplug(&mut self) {
        self.server.kill();
    }

    fn connect(&mut self, phone: Phone) {
        let listener = Listener::start(move |socket| adbd::serve(&phone, socket));
        self.wait_for(&format!("host:connect:{}", listener.address), "connected to");
        self.wait_for("host:devices", &format!("{}\tdevice", listener.address));
        self.listeners.push(listener);
    }

    fn wait_for(&mut self, request: &str, wanted: &str) {
        let deadline = Deadline::after(Duration::from_secs(60));
        loop {
            let running = self.server.try_wait().is_none() && !deadline.passed();
            assert!(running, "adb did not answer {request}: {}", self.server.lines().tail(10));
            let mut answer = String::new();
            let asked = TcpStream::connect(self.address).and_then(|mut socket| {
                socket.set_read_timeout(Some(Duration::from_secs(30)))?;
                socket.write_all(format!("{:04x}{request}", request.len()).as_bytes())?;
                socket.read_to_string(&mut answer)
            });
            if asked.is_ok() && answer.contains(wanted) {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}
