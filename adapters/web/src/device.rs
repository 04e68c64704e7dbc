//! The web's devices: what each can do, and how a session is opened on it.

use std::path::PathBuf;

use serde_json::json;
use uiproof_core::Capability::{self, Domains, Logs, PageErrors, Requests, Updates, Url};
use uiproof_core::text::{quote, suggest};
use uiproof_core::{
    Adapter, Code, Deadline, DeviceInfo, Error, Finding, Launch, Lease, Operation, Platform, Result, Theme,
};

use crate::app::App;
use crate::driver::Driver;
use crate::opening::{
    BIDI_OBSERVES, CHROMIUM_OBSERVES, CLASSIC_OBSERVES, Opened, REMOTE_URL, SHELL_OBSERVES, Screen, WEBKIT_OBSERVES,
    Wanted,
};
use crate::page::Page;
use crate::program::webkit_driver;
use crate::script::Scripts;
use crate::{chromium, firefox};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Chromium,
    Firefox,
    WebKit,
    Safari,
    Remote,
    Attached,
    Electron,
    Tauri,
}

const fn desktop(kind: Kind, name: &'static str) -> Device {
    Device { kind, screen: Screen { name, size: (1280, 720), density: 1.0, touch: false } }
}

const DEVICES: [Device; 8] = [
    desktop(Kind::Chromium, "chromium"),
    Device { kind: Kind::Chromium, screen: Screen { name: "phone", size: (390, 844), density: 2.0, touch: true } },
    Device { kind: Kind::Chromium, screen: Screen { name: "tablet", size: (820, 1180), density: 2.0, touch: true } },
    desktop(Kind::Firefox, "firefox"),
    desktop(Kind::WebKit, "webkit"),
    desktop(Kind::Safari, "safari"),
    desktop(Kind::Remote, "remote"),
    desktop(Kind::Attached, "attached"),
];

/// A browser. Each session has a context or a process of its own, unless the browser is one that was attached to.
#[derive(Clone, Copy)]
pub struct Device {
    kind: Kind,
    screen: Screen,
}

impl Device {
    /// What each way of driving a browser can observe, as a table in Markdown.
    pub fn capability_table() -> String {
        let columns = [
            ("Chromium", CHROMIUM_OBSERVES),
            ("Electron, attached", SHELL_OBSERVES),
            ("Firefox, remote with BiDi", BIDI_OBSERVES),
            ("WebKit", WEBKIT_OBSERVES),
            ("Safari, Tauri, other remote", CLASSIC_OBSERVES),
        ];
        let rows = [
            (Updates, "Every state of the screen, for `expect` and `never`"),
            (Url, "`url`"),
            (Requests, "`request`, `response`, `http_error`"),
            (Logs, "`log`"),
            (PageErrors, "`page_error`"),
            (Domains, "The policy's `domains`"),
        ];
        let row = |(needed, what): (Capability, &str)| {
            let cells = columns.map(|(_, observes)| if observes.contains(&needed) { "yes" } else { "no" });
            format!("| {what} | {} |\n", cells.join(" | "))
        };
        format!(
            "| | {} |\n|---|---|---|---|---|---|\n{}",
            columns.map(|(name, _)| name).join(" | "),
            rows.map(row).concat()
        )
    }

    /// The device's program if it is installed, and what the device can always observe.
    fn installed(&self) -> Option<(String, &'static [Capability])> {
        let shown = |program: Result<PathBuf>| program.ok().map(|program| program.display().to_string());
        let set = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(|_| name.to_owned());
        match self.kind {
            Kind::Chromium => {
                shown(chromium::find_programs(false).map(|mut all| all.remove(0))).zip(Some(CHROMIUM_OBSERVES))
            }
            Kind::Firefox => shown(firefox::find_program()).zip(Some(BIDI_OBSERVES)),
            Kind::Attached => set(chromium::ATTACH).zip(Some(SHELL_OBSERVES)),
            _ if !cfg!(feature = "webdriver") => None,
            Kind::WebKit => shown(webkit_driver()).zip(Some(WEBKIT_OBSERVES)),
            Kind::Safari => cfg!(target_os = "macos").then(|| ("safaridriver".into(), CLASSIC_OBSERVES)),
            Kind::Remote => set(REMOTE_URL).zip(Some(CLASSIC_OBSERVES)),
            Kind::Electron | Kind::Tauri => None,
        }
    }

    fn info(&self, driver: String, capabilities: Vec<Capability>, theme: Theme) -> DeviceInfo {
        let os = if self.kind == Kind::Remote { "remote" } else { std::env::consts::OS }.into();
        let name = self.screen.name.into();
        DeviceInfo { platform: Platform::Web, name, id: String::new(), os, driver, theme: Some(theme), capabilities }
    }

    /// The device for an app: an Electron, Tauri or attached app brings its own browser, which replaces the default one.
    fn for_app(self, app: &App) -> Result<Device> {
        let kinds = [
            (app.electron.is_some(), desktop(Kind::Electron, "electron")),
            (app.tauri.is_some(), desktop(Kind::Tauri, "tauri")),
            (app.attached, desktop(Kind::Attached, "attached")),
        ];
        let mut named = kinds.into_iter().filter_map(|(is_named, device)| is_named.then_some(device));
        let Some(own) = named.next() else { return Ok(self) };
        if let Some(other) = named.next() {
            let message = format!("the app has both `{}` and `{}`", own.screen.name, other.screen.name);
            return Err(Error::new(Code::InvalidConfig, message).hint("keep one"));
        }
        match self.screen.name {
            name if name == "chromium" || name == own.screen.name => Ok(own),
            name => Err(Error::new(
                Code::DeviceUnavailable,
                format!("an app with `{}` cannot run on {name}", own.screen.name),
            )
            .hint("name no device for it")),
        }
    }

    fn start(&self, wanted: &Wanted<'_>) -> Result<Opened> {
        let (app, screen) = (wanted.app, Screen { size: wanted.size, ..self.screen });
        match self.kind {
            Kind::Chromium => chromium::open(screen, wanted),
            Kind::Attached => chromium::attach(screen, wanted),
            Kind::Electron => chromium::open_shell(app.electron.as_deref().unwrap_or_default(), screen, wanted),
            Kind::Firefox => firefox::open(wanted),
            #[cfg(feature = "webdriver")]
            Kind::WebKit => crate::webdriver::open_webkit(wanted),
            #[cfg(feature = "webdriver")]
            Kind::Safari => crate::webdriver::open_safari(wanted),
            #[cfg(feature = "webdriver")]
            Kind::Remote => crate::webdriver::open_remote(wanted),
            #[cfg(feature = "webdriver")]
            Kind::Tauri => crate::webdriver::open_tauri(app.tauri.as_deref().unwrap_or_default(), wanted),
            #[cfg(not(feature = "webdriver"))]
            _ => Err(Error::new(Code::DeviceUnavailable, format!("{} needs the `webdriver` feature", screen.name))
                .hint("run `cargo add --dev uiproof --features webdriver`")),
        }
    }

    /// Refuses a list of domains that the browser cannot enforce. The default list for a coding agent restricts only
    /// pages and frames, and any browser that reports its requests can enforce that.
    fn admit(&self, launch: &Launch, observes: &[Capability]) -> Result<()> {
        match &launch.domains {
            None => Ok(()),
            Some(_) if observes.contains(&Domains) => Ok(()),
            Some(domains) if domains.navigation_only && observes.contains(&Requests) => Ok(()),
            Some(_) => Err(Error::new(
                Code::PolicyDenied,
                format!("{} cannot be held to the policy's domains", self.screen.name),
            )
            .hint("use Chromium")),
        }
    }
}

/// Asks the page whether it runs under the conditions that were asked for, and gives its theme.
fn confirm_conditions(driver: &mut dyn Driver, launch: &Launch, deadline: Deadline) -> Result<Theme> {
    let script = crate::actions::standard_call("conditions", &json!([launch.locale, launch.time_zone]).to_string());
    let found = driver.operate(&Operation::Evaluate(script), deadline)?;
    let theme = if found["dark"] == true { Theme::Dark } else { Theme::Light };
    let unmet = [
        launch.theme.filter(|wanted| *wanted != theme).map(|wanted| format!("the {} theme", wanted.as_str())),
        (launch.reduced_motion && found["still"] != true).then(|| "asking for reduced motion".to_owned()),
        launch.locale.as_ref().filter(|_| found["locale"] != true).map(|it| format!("the locale {}", quote(it))),
        launch.time_zone.as_ref().filter(|_| found["zone"] != true).map(|it| format!("the time zone {}", quote(it))),
    ];
    unmet.into_iter().flatten().next().map_or(Ok(theme), |what| Err(Error::unsupported(what)))
}

impl Lease for Device {
    type App = App;

    fn devices(_deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        let info =
            |device: &Device| device.installed().map(|(driver, can)| device.info(driver, can.to_vec(), Theme::Light));
        Ok(DEVICES.iter().filter_map(info).collect())
    }

    /// Only Chromium is needed. Any other browser is tried when a contract names it.
    fn doctor(deadline: Deadline) -> Vec<Finding> {
        let opened = DEVICES[0].open(&App::default(), &Launch::default(), deadline);
        let (detail, fix) =
            match opened.and_then(|mut page| page.snapshot(deadline).map(|_| page.device().driver.clone())) {
                Ok(driver) => (format!("{driver} starts and can be read"), None),
                Err(error) => (error.message.clone(), Some(error.hint.clone())),
            };
        let others = DEVICES.iter().filter(|device| device.kind != Kind::Chromium).filter_map(|device| {
            Some(Finding {
                subject: device.screen.name.into(),
                detail: format!("found {}", device.installed()?.0),
                fix: None,
            })
        });
        [Finding { subject: "chromium".into(), detail, fix }].into_iter().chain(others).collect()
    }

    fn lease(wanted: Option<&str>, _deadline: Deadline) -> Result<Self> {
        let wanted = wanted.unwrap_or("chromium");
        DEVICES.into_iter().find(|device| device.screen.name.eq_ignore_ascii_case(wanted.trim())).ok_or_else(|| {
            let names = DEVICES.map(|device| device.screen.name);
            let hint = suggest(wanted, names)
                .map_or(format!("use one of {}", names.join(", ")), |name| format!("did you mean `{name}`?"));
            Error::new(Code::DeviceUnavailable, format!("the web has no device {}", quote(wanted))).hint(hint)
        })
    }

    fn open(&self, app: &App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        let device = self.for_app(app)?;
        let launch = &Launch { reduced_motion: launch.reduced_motion || app.reduced_motion, ..launch.clone() };
        let scripts = if device.kind == Kind::Attached { Scripts::apart(app) } else { Scripts::new(app) };
        // An app that starts with its own page must not start at all under a policy that it cannot enforce.
        match device.kind {
            Kind::Chromium => {}
            Kind::Firefox | Kind::Remote | Kind::Attached | Kind::Electron => device.admit(launch, SHELL_OBSERVES)?,
            Kind::WebKit | Kind::Safari | Kind::Tauri => device.admit(launch, CLASSIC_OBSERVES)?,
        }
        let size = launch.viewport.unwrap_or(device.screen.size);
        let Opened { mut driver, product, observes } =
            device.start(&Wanted { app, scripts: &scripts, launch, size, deadline })?;
        device.admit(launch, &observes)?;
        // The browsers that we can tell to accept them are those that report their requests.
        if app.accept_invalid_certs && !observes.contains(&Requests) {
            return Err(Error::unsupported("`accept_invalid_certs`"));
        }
        let theme = match device.kind {
            Kind::Chromium | Kind::Attached | Kind::Electron => launch.theme.unwrap_or_default(),
            _ => confirm_conditions(driver.as_mut(), launch, deadline)?,
        };
        let mut launch = launch.clone();
        if matches!(device.kind, Kind::Attached | Kind::Electron | Kind::Tauri) && launch.base_url.is_none() {
            launch.base_url = Some(own_page(driver.as_mut(), device.kind == Kind::Attached, deadline)?);
        }
        let info = device.info(product, observes, theme);
        let mut page = Page::new(driver, info, &launch, device.screen.touch, scripts.channel);
        page.configure(app, deadline)?;
        Ok(Box::new(page))
    }
}

/// The address of the page that an app shows by itself. One that has only just started may show none yet.
fn own_page(driver: &mut dyn Driver, may_be_blank: bool, deadline: Deadline) -> Result<String> {
    loop {
        let shown = driver.windows(deadline)?.into_iter().find(|window| window.active).map(|window| window.url);
        if let Some(url) = shown.filter(|url| may_be_blank || !["", "about:blank"].contains(&url.as_str())) {
            return Ok(url);
        }
        if deadline.passed() {
            return Err(
                Error::new(Code::AppUnavailable, "the app's window stayed blank").hint("run it by hand to see why")
            );
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
