//! A phone behind a remote Appium server, which is how device farms are reached.

use std::time::Duration;

use serde_json::{Map, Value, json};
use uiproof_core::{
    Chord, Code, Deadline, Delivery, DeviceInfo, Error, Event, Launch, Operation, Orientation, PhoneOperation,
    Platform, Result, Route,
};
use uiproof_support::webdriver::{Client, Fault, Session};

use crate::driver::{Driver, KILL_AFTER_CLEARING, TextEntry, Touch};
use crate::lease::Pin;
use crate::screen::Screen;
use crate::webdriver;

/// What differs between Appium's Android and iOS drivers.
pub struct Dialect {
    /// The platform.
    pub platform: Platform,
    /// The driver's settings, sent once.
    pub settings: fn() -> Value,
    /// Reads the screen, given the id of the app under test.
    pub read: fn(&Session, &str, Deadline) -> Result<Screen>,
    /// Accepts or dismisses the dialog that is open, after entering any text in it.
    pub answer: fn(&Session, bool, Option<&str>, Deadline) -> Result<Delivery>,
    /// Refuses text that the driver would not enter as it is.
    pub check_text: fn(TextEntry<'_>) -> Result<()>,
    /// Refuses a key that the driver does not have.
    pub check_key: fn(&Chord) -> Result<()>,
    /// Presses a key.
    pub press: fn(&Session, &Chord, Deadline) -> Result<()>,
}

/// One app on a phone that Appium drives.
pub struct Appium {
    session: Session,
    dialect: &'static Dialect,
    device: DeviceInfo,
    app: String,
    running: bool,
}

impl Appium {
    /// What is known of the server's phones before a session is granted one.
    pub fn describe(client: &Client, platform: Platform) -> DeviceInfo {
        DeviceInfo {
            platform,
            name: "appium".into(),
            id: client.url().into(),
            driver: "Appium".into(),
            ..DeviceInfo::default()
        }
    }

    /// Stops the app, and wipes its data.
    pub fn clear_data(&mut self, deadline: Deadline) -> Result<()> {
        self.operate(&Operation::Terminate, deadline)?;
        self.run("clearApp", self.app(), deadline)?;
        if self.android() {
            std::thread::sleep(KILL_AFTER_CLEARING.min(deadline.left()));
        }
        Ok(())
    }

    /// Asks the server for a phone, and checks that the one it grants fits `pin`. `extra` overrides our capabilities.
    pub fn open(
        client: &Client,
        dialect: &'static Dialect,
        app: &str,
        extra: &Map<String, Value>,
        pin: Pin<'_>,
        launch: &Launch,
        deadline: Deadline,
    ) -> Result<Self> {
        let conditions = [
            ("theme", launch.theme.is_some()),
            ("locale", launch.locale.is_some()),
            ("time zone", launch.time_zone.is_some()),
        ];
        if let Some((what, _)) = conditions.iter().find(|(_, asked)| *asked) {
            return Err(
                Error::unsupported(format!("setting the {what} through Appium")).hint("ask for it in `capabilities`")
            );
        }
        let android = dialect.platform == Platform::Android;
        let (os, automation, app_key) = if android {
            ("Android", "UiAutomator2", "appium:appPackage")
        } else {
            ("iOS", "XCUITest", "appium:bundleId")
        };
        // Unless it launches the app, the iOS driver does not tell WebDriverAgent of it, and system alerts go unseen.
        let mut wanted = json!({
            "platformName": os, "appium:automationName": automation, app_key: app,
            "appium:autoLaunch": !android, "appium:noReset": true, "appium:newCommandTimeout": 600,
        });
        extra.iter().for_each(|(key, value)| wanted[key] = value.clone());
        let session = client.session(wanted, deadline).map_err(|fault| {
            let mut error = Error::from(fault);
            error.code = Code::DeviceUnavailable;
            error
        })?;

        let granted = |keys: &[&str]| {
            let all = session.capabilities();
            let value = |key: &&str| all[*key].as_str().or(all[format!("appium:{key}")].as_str());
            keys.iter().find_map(value).unwrap_or_default().to_owned()
        };
        let device = DeviceInfo {
            platform: dialect.platform,
            name: granted(&["deviceModel", "deviceName"]),
            id: granted(&["udid", "deviceUDID"]),
            os: format!("{os} {}", granted(&["platformVersion"])).trim_end().to_owned(),
            driver: format!("Appium {automation}"),
            ..DeviceInfo::default()
        };
        if !pin.fits(&device) {
            return Err(pin.unmet([&device]).hint("ask the server for that device in `capabilities`"));
        }
        session.post("/appium/settings", &json!({"settings": (dialect.settings)()}), deadline)?;
        Ok(Appium { session, dialect, device, app: app.to_owned(), running: false })
    }

    fn android(&self) -> bool {
        self.dialect.platform == Platform::Android
    }

    /// The argument that names the app.
    fn app(&self) -> Value {
        json!({ if self.android() { "appId" } else { "bundleId" }: self.app })
    }

    fn run(&self, command: &str, arguments: Value, deadline: Deadline) -> Result<()> {
        self.session
            .execute(&format!("mobile: {command}"), json!([arguments]), deadline)
            .map(drop)
            .map_err(Fault::of_input)
    }

    fn open_link(&self, url: &str, deadline: Deadline) -> Result<()> {
        self.run(
            "deepLink",
            json!({"url": url, if self.android() { "package" } else { "bundleId" }: self.app}),
            deadline,
        )
    }
}

impl Drop for Appium {
    fn drop(&mut self) {
        // With `noReset`, the end of the session leaves the app running.
        if self.running {
            let _ = self.operate(&Operation::Terminate, Deadline::after(Duration::from_secs(10)));
        }
    }
}

impl Driver for Appium {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn read(&mut self, deadline: Deadline) -> Result<Screen> {
        (self.dialect.read)(&self.session, &self.app, deadline)
    }

    fn settle_time(&self) -> Duration {
        webdriver::SETTLE_TIME
    }

    fn poll(&mut self, deadline: Deadline) -> Result<Vec<Event>> {
        const NOT_RUNNING: u64 = 1;
        if self.running && self.session.execute("mobile: queryAppState", json!([self.app()]), deadline)? == NOT_RUNNING
        {
            self.running = false;
            return Ok(vec![Event::Crash(format!("{} is no longer running", self.app))]);
        }
        Ok(Vec::new())
    }

    fn touch(&mut self, touch: Touch, deadline: Deadline) -> Result<()> {
        webdriver::touch(&self.session, touch, deadline)
    }

    fn server(&self, _what: &str) -> Result<&Session> {
        Ok(&self.session)
    }

    fn check_text(&self, entry: TextEntry<'_>) -> Result<()> {
        (self.dialect.check_text)(entry)
    }

    fn enter(&mut self, entry: TextEntry<'_>, deadline: Deadline) -> Result<()> {
        webdriver::enter(&self.session, entry, deadline)
    }

    fn check_key(&self, chord: &Chord) -> Result<()> {
        (self.dialect.check_key)(chord)
    }

    fn press(&mut self, chord: &Chord, deadline: Deadline) -> Result<()> {
        (self.dialect.press)(&self.session, chord, deadline)
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Delivery> {
        match operation {
            Operation::Launch(start) => {
                self.operate(&Operation::Terminate, deadline)?;
                match start {
                    Some(url) => self.open_link(url, deadline)?,
                    None => self.run("activateApp", self.app(), deadline)?,
                }
                self.running = true;
            }
            Operation::Goto(url) => {
                self.open_link(url, deadline)?;
                self.running = true;
            }
            Operation::Phone(PhoneOperation::Activate(arguments)) if arguments.is_empty() => {
                self.run("activateApp", self.app(), deadline)?;
                self.running = true;
            }
            Operation::Terminate => {
                self.running = false;
                self.run("terminateApp", self.app(), deadline)?;
            }
            Operation::ClearData => self.clear_data(deadline)?,
            Operation::Back if self.android() => webdriver::send(&self.session, "/back", json!({}), deadline)?,
            Operation::Home if self.android() => self.run("pressKey", json!({"keycode": 3}), deadline)?,
            Operation::Home => self.run("pressButton", json!({"name": "home"}), deadline)?,
            Operation::HideKeyboard => {
                let keys = if self.android() { json!({}) } else { json!({"keys": webdriver::CLOSING_KEYS}) };
                webdriver::keyboard_hidden(self.session.execute("mobile: hideKeyboard", json!([keys]), deadline))?;
            }
            Operation::Answer { accept, text } => {
                return (self.dialect.answer)(&self.session, *accept, text.as_deref(), deadline);
            }
            Operation::Rotate(to @ (Orientation::Portrait | Orientation::LandscapeLeft)) => {
                let name = if *to == Orientation::Portrait { "PORTRAIT" } else { "LANDSCAPE" };
                webdriver::send(&self.session, "/orientation", json!({"orientation": name}), deadline)?;
            }
            Operation::SetClipboard(text) => self.run("setClipboard", webdriver::clipboard_body(text), deadline)?,
            _ => return Err(Error::unsupported(format!("this `{}` through Appium", operation.words().0))),
        }
        Ok(Delivery::Sent(Route::Direct))
    }

    fn png(&mut self, deadline: Deadline) -> Result<Vec<u8>> {
        Ok(self.session.screenshot(deadline)?)
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        webdriver::clipboard_text(&self.session.execute("mobile: getClipboard", json!([{}]), deadline)?)
    }
}
