//! Finding and leasing a phone, on this machine or behind an Appium server, and opening an app on it.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use uiproof_core::text::{printable, quote};
use uiproof_core::{
    Adapter, Code, Deadline, DeviceInfo, Error, Finding, Launch, LaunchArguments, Lease, PhoneOperation, Result,
};
use uiproof_support::webdriver::Client;

use crate::adapter::Phone;
use crate::appium::{Appium, Dialect};
use crate::lease::Pin;

/// The tools through which a platform reaches the phones of this machine: an adb server, or Xcode.
pub trait Backend: Sized + 'static {
    /// The platform's part of an app's config.
    type App: DeserializeOwned + Clone + Send + Sync;
    /// A phone, locked against other runs until this is dropped.
    type Leased: Send + Sync;

    /// What `uiproof doctor` calls the tools.
    const NAME: &str;
    /// The environment variable that names an Appium server to use instead of them.
    const APPIUM_VARIABLE: &str;
    /// How that server is spoken to.
    const DIALECT: &Dialect;

    /// Finds the tools as the environment says.
    fn from_env() -> Result<Self>;

    /// The phones that could be leased.
    fn devices(&self, deadline: Deadline) -> Result<Vec<DeviceInfo>>;

    /// Whether there is a phone to use, and if not, why.
    fn doctor(&self, deadline: Deadline) -> Vec<Finding>;

    /// Takes a phone that fits `pin`, waiting while all that do are in use.
    fn lease(&self, pin: Pin<'_>, deadline: Deadline) -> Result<Self::Leased>;

    /// Prepares a session, which keeps `phone` until it has cleaned up.
    fn open(phone: Arc<Self::Leased>, app: &Self::App, launch: &Launch, deadline: Deadline)
    -> Result<Box<dyn Adapter>>;

    /// The settings of `app` that both platforms have.
    fn common(app: &Self::App) -> CommonConfig<'_>;
}

/// The settings of an app that both platforms have.
pub struct CommonConfig<'a> {
    /// The config's key for the app's id: `package` or `bundle`.
    pub id_key: &'static str,
    /// The app's id.
    pub id: &'a str,
    /// What each launch passes to the app.
    pub arguments: &'a LaunchArguments,
    /// Whether the app's data is wiped before a session's first launch.
    pub clear_data: bool,
    /// More capabilities for an Appium server.
    pub capabilities: &'a Map<String, Value>,
    /// The keys that only work with a phone on this machine, each with whether it is set.
    pub local_keys: Vec<(&'static str, bool)>,
}

/// Where phones come from.
#[derive(Clone)]
pub enum Source<B> {
    /// This machine.
    Local(B),
    /// The Appium server at this URL.
    Appium(String),
}

impl<B: Backend> Source<B> {
    fn from_env() -> Result<Self> {
        variable(B::APPIUM_VARIABLE).map_or_else(|| B::from_env().map(Source::Local), |url| Ok(Source::Appium(url)))
    }

    /// The phones that could be leased. An Appium server does not list its phones, so it counts as one.
    pub fn devices(&self, deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        match self {
            Source::Local(backend) => backend.devices(deadline),
            Source::Appium(url) => Ok(vec![Appium::describe(&Client::new(url)?, B::DIALECT.platform)]),
        }
    }

    /// Whether there is a phone to use, and if not, why.
    pub fn doctor(&self, deadline: Deadline) -> Vec<Finding> {
        match self {
            Source::Local(backend) => backend.doctor(deadline),
            Source::Appium(url) => {
                let answering = Client::new(url).and_then(|client| {
                    client.get("/status", deadline)?;
                    Ok(client.url().to_owned())
                });
                vec![finding("Appium server", answering)]
            }
        }
    }

    /// Takes a phone that fits `wanted`, waiting while all that do are in use.
    pub fn lease(&self, wanted: Option<&str>, deadline: Deadline) -> Result<Device<B>> {
        Ok(Device(match self {
            Source::Local(backend) => Location::Local(Arc::new(backend.lease(Pin(wanted), deadline)?)),
            Source::Appium(url) => Location::Remote { client: Client::new(url)?, wanted: wanted.map(str::to_owned) },
        }))
    }
}

/// A leased phone, emulator or simulator.
pub struct Device<B: Backend>(Location<B>);

enum Location<B: Backend> {
    Local(Arc<B::Leased>),
    /// Appium assigns a phone to each session, so `wanted` can only be checked when one opens.
    Remote {
        client: Client,
        wanted: Option<String>,
    },
}

impl<B: Backend> Lease for Device<B> {
    type App = B::App;

    fn devices(deadline: Deadline) -> Result<Vec<DeviceInfo>> {
        Source::<B>::from_env()?.devices(deadline)
    }

    fn doctor(deadline: Deadline) -> Vec<Finding> {
        Source::<B>::from_env()
            .map_or_else(|error| vec![finding(B::NAME, Err(error))], |source| source.doctor(deadline))
    }

    fn lease(wanted: Option<&str>, deadline: Deadline) -> Result<Self> {
        Source::from_env()?.lease(wanted, deadline)
    }

    fn open(&self, app: &B::App, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        let config = B::common(app);
        check_app_id(config.id_key, config.id)?;
        PhoneOperation::Activate(config.arguments.clone()).validate()?;
        if launch.viewport.is_some() {
            return Err(Error::unsupported("setting the viewport").hint("pin a device of that size instead"));
        }
        match &self.0 {
            Location::Local(phone) => B::open(claim(phone)?, app, launch, deadline),
            Location::Remote { client, wanted } => {
                if let Some((key, _)) = config.local_keys.iter().find(|(_, set)| *set) {
                    let hint = "ask the server for it in `capabilities`, such as `appium:app` or `appium:autoGrantPermissions`";
                    let message = format!("`{key}` does not reach a remote Appium server");
                    return Err(Error::new(Code::InvalidConfig, message).hint(hint));
                }
                let pin = Pin(wanted.as_deref());
                let mut appium =
                    Appium::open(client, B::DIALECT, config.id, config.capabilities, pin, launch, deadline)?;
                if config.clear_data {
                    appium.clear_data(deadline)?;
                }
                Ok(Phone::adapter(appium))
            }
        }
    }
}

/// A session's reference to a leased phone. The [`Device`] holds the only other one, so a third is a second session.
fn claim<T>(phone: &Arc<T>) -> Result<Arc<T>> {
    let claimed = Arc::clone(phone);
    if Arc::strong_count(phone) > 2 {
        return Err(Error::new(
            Code::DeviceUnavailable,
            "this phone already has a session, and shows one app at a time",
        )
        .hint("close that session first, or lease a second phone"));
    }
    Ok(claimed)
}

/// Refuses a package name or bundle id that no app can have. `key` is its name in the config.
fn check_app_id(key: &str, id: &str) -> Result<()> {
    let plain = id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'));
    if plain && id.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(Error::new(Code::InvalidConfig, format!("{} is not a {key} id", quote(id)))
        .hint(format!("write it as {key} = \"com.example.shop\"")))
}

/// A line of `uiproof doctor`: what was found of `subject`, or what is wrong with it.
pub(crate) fn finding(subject: &str, found: Result<String>) -> Finding {
    let subject = printable(subject);
    match found {
        Ok(detail) => Finding { subject, detail: printable(&detail), fix: None },
        Err(error) => Finding { subject, detail: error.message.clone(), fix: Some(error.hint.clone()) },
    }
}

/// An environment variable that is set and not blank.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
