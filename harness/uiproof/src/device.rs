//! Leasing a device, and opening sessions on it without the macros.

use std::marker::PhantomData;
use std::panic::Location;
use std::time::Duration;

use uiproof_core::{self as core, Deadline};
use uiproof_host::Plan;

use crate::project::{env_flag, host};
use crate::session::{Owner, SharedSession};
use crate::{Error, Platform, Session, Theme};

/// The app and the conditions of a session. These are the arguments of [`#[contract]`](macro@crate::contract).
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) plan: Plan,
    pub(crate) deadline: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl Options {
    /// The only app in `uiproof.toml`, at its usual start.
    pub fn new() -> Self {
        Options { plan: Plan { headed: env_flag("UIPROOF_HEADED"), ..Plan::default() }, deadline: None }
    }

    /// The session's name in the evidence. The default is the name of the thread, and so of the test.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.plan.name = name.into();
        self
    }

    /// An app in `uiproof.toml`; or a URL, an Android package, an iOS bundle id or a desktop command.
    pub fn app(mut self, app: impl Into<String>) -> Self {
        self.plan.app = Some(app.into());
        self
    }

    /// A name in the app's `starts`; or a path, a deep link or a desktop app's arguments.
    pub fn start(mut self, start: impl Into<String>) -> Self {
        self.plan.start = Some(start.into());
        self
    }

    /// The size of the page or window, in logical units.
    pub fn viewport(mut self, width: u32, height: u32) -> Self {
        self.plan.viewport = Some((width, height));
        self
    }

    /// The colour scheme.
    pub fn theme(mut self, theme: Theme) -> Self {
        self.plan.theme = Some(theme);
        self
    }

    /// Asks the app to reduce motion, as a person's system can. Only browsers take it.
    pub fn reduced_motion(mut self) -> Self {
        self.plan.reduced_motion = true;
        self
    }

    /// A language tag, such as `de-DE`.
    pub fn locale(mut self, locale: impl Into<String>) -> Self {
        self.plan.locale = Some(locale.into());
        self
    }

    /// An IANA time zone, such as `Europe/Berlin`.
    pub fn time_zone(mut self, time_zone: impl Into<String>) -> Self {
        self.plan.time_zone = Some(time_zone.into());
        self
    }

    /// The time for all of the session's steps. Outside a contract there is no limit by default.
    pub fn deadline(mut self, time: Duration) -> Self {
        self.deadline = Some(time);
        self
    }
}

/// A leased browser, desktop or phone. The lease ends when it and its sessions are dropped.
///
/// ```no_run
/// use uiproof::prelude::*;
///
/// # fn main() -> Result<(), uiproof::Error> {
/// let browser = Device::<Web>::lease()?;
/// let mut app = browser.open(Options::new().app("http://localhost:3000").start("/login"))?;
/// app.ensure(button("Sign in").enabled());
/// app.finish().assert_pass();
/// # Ok(())
/// # }
/// ```
pub struct Device<P: Platform> {
    leased: uiproof_host::Device,
    wanted: Option<String>,
    platform: PhantomData<P>,
}

impl<P: Platform> Device<P> {
    /// Takes the platform's usual device, waiting if it is in use.
    pub fn lease() -> Result<Self, Error> {
        Self::take(None)
    }

    /// Takes the device of this name, such as `phone` on the web or `Pixel 8` on Android.
    pub fn lease_named(name: &str) -> Result<Self, Error> {
        Self::take(Some(name))
    }

    fn take(wanted: Option<&str>) -> Result<Self, Error> {
        let leased = host().and_then(|host| host.lease(P::KIND, wanted)).map_err(Error)?;
        Ok(Device { leased, wanted: wanted.map(str::to_owned), platform: PhantomData })
    }

    /// Starts the app, and opens a session at its start page.
    ///
    /// End it with [`Session::finish`]. A session that is only dropped panics unless its verdict is pass.
    #[track_caller]
    pub fn open(&self, options: Options) -> Result<Session<P>, Error> {
        let source = core::Source::from(Location::caller());
        let mut plan =
            Plan { platform: Some(P::KIND), device: self.wanted.clone(), source: Some(source.clone()), ..options.plan };
        if plan.name.is_empty() {
            plan.name = format!("{}::{}", std::thread::current().name().unwrap_or("session"), P::KIND.as_str());
        }
        crate::panics::install_hook();
        let opened = host().and_then(|host| host.open_on(&self.leased, &plan)).map_err(Error)?;
        let shared = SharedSession::new(opened, plan, Owner::Caller);
        shared.set_deadline(options.deadline.map(Deadline::after));
        match shared.launch(source) {
            Ok(()) => Ok(Session::new(shared)),
            Err(error) => Err(Error(shared.finish().error.unwrap_or(error))),
        }
    }
}

impl<P: Platform> std::fmt::Debug for Device<P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&P::KIND.as_str()).field(&self.wanted).finish()
    }
}
