//! What the sessions of one run share, and how one of them is opened.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use uiproof_core::{Action, Code, Command, Deadline, Launch, Operation, Platform, Result, locked};
use uiproof_engine::Engine;

use crate::choice::Choice;
use crate::debugging::{Debugging, Progress};
use crate::run_folder::RunFolder;
use crate::server::Server;
use crate::{Config, Device, Plan, wiring};

/// The timeout for opening a session on a leased device. A phone may have to install the app.
const OPEN_TIME: Duration = Duration::from_secs(300);

/// An open session. Do not move its fields out: it holds the device's lease and the app's server.
pub struct Opened {
    /// Its engine.
    pub engine: Engine,
    /// On the web, where the app is.
    pub base_url: Option<String>,
    /// The command that starts the app, which has not been run yet.
    pub launch: Command,
    /// The device.
    pub device: Device,
    pub(crate) debugging: Debugging,
    _server: Option<Arc<Server>>,
    _evidence: Option<uiproof_support::Scratch>,
}

type Started = Arc<OnceLock<Result<Arc<Server>>>>;

/// A project, with the servers and browsers that its sessions share. They end with it and its sessions.
pub struct Host {
    config: Config,
    servers: Mutex<HashMap<String, Started>>,
    browsers: Mutex<HashMap<Option<String>, Device>>,
    run_folder: OnceLock<Result<RunFolder>>,
}

impl Host {
    /// A host that has started nothing yet.
    pub fn new(config: Config) -> Host {
        Host { config, servers: Mutex::default(), browsers: Mutex::default(), run_folder: OnceLock::new() }
    }

    /// Its config.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Takes a device, waiting for one that is in use. A browser is shared by all who ask for it.
    pub fn lease(&self, platform: Platform, wanted: Option<&str>) -> Result<Device> {
        let usual = std::env::var(format!("UIPROOF_{}_DEVICE", platform.as_str().to_uppercase())).ok();
        let wanted = wanted.or(usual.as_deref().filter(|name| !name.is_empty()));
        let lease = || Device::lease(platform, wanted, Deadline::after(self.config.timeouts.lease));
        if platform != Platform::Web {
            return lease();
        }
        let mut browsers = locked(&self.browsers);
        let key = wanted.map(str::to_owned);
        let browser = browsers.get(&key).cloned().map_or_else(lease, Ok)?;
        browsers.insert(key, browser.clone());
        Ok(browser)
    }

    /// Starts the app under test if need be, leases a device, and opens a session on it.
    pub fn open(&self, plan: &Plan) -> Result<Opened> {
        self.open_choice(plan, None)
    }

    /// Opens a session on a device that is already leased.
    pub fn open_on(&self, device: &Device, plan: &Plan) -> Result<Opened> {
        self.open_choice(&Plan { platform: Some(device.platform()), ..plan.clone() }, Some(device))
    }

    /// A private file that lasts for this run of tests. Of all who ask for one `key`, in any of the run's processes,
    /// the first has `make` write it, and the others get the same file or error.
    pub fn once_per_run(&self, key: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.run_folder.get_or_init(|| RunFolder::open(&self.config.root));
        folder.as_ref().map_err(Clone::clone)?.once(key, make)
    }

    /// What the start called `name` stands for in the plan's app.
    pub fn start_named(&self, plan: &Plan, name: &str) -> Result<String> {
        Choice::of(&self.config, plan)?.start(name)
    }

    /// Whether the plan names an app that exists and that the policy allows. Nothing is started.
    pub fn admits(&self, plan: &Plan) -> Result<()> {
        self.choose(plan).map(drop)
    }

    fn choose(&self, plan: &Plan) -> Result<Choice> {
        let choice = Choice::of(&self.config, plan)?;
        self.config.policy.admit_app(choice.configured.then_some(&choice.name))?;
        Ok(choice)
    }

    fn open_choice(&self, plan: &Plan, given: Option<&Device>) -> Result<Opened> {
        let choice = self.choose(plan)?;
        let start = plan.start.as_deref().map(|start| choice.start(start)).transpose()?;
        if plan.reduced_motion && choice.platform != Platform::Web {
            return Err(uiproof_core::Error::unsupported("asking for reduced motion"));
        }
        let progress = Progress::start(plan);
        let lease = || given.cloned().map_or_else(|| self.lease(choice.platform, plan.device.as_deref()), Ok);
        // The app and the browser start side by side.
        let (server, device) = std::thread::scope(|scope| {
            let server = scope.spawn(|| self.server(&choice, plan));
            let device = lease();
            (server.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), device)
        });
        let (server, mut device) = (server?, device?);
        let base_url = server.as_ref().map(|server| server.base_url.clone());
        let launch = Launch {
            root: self.config.root.clone(),
            base_url: base_url.clone(),
            viewport: plan.viewport,
            theme: plan.theme,
            locale: plan.locale.clone(),
            time_zone: plan.time_zone.clone(),
            reduced_motion: plan.reduced_motion,
            headed: plan.headed,
            domains: wiring::domains(&self.config, plan, &choice, base_url.as_deref()),
        };
        let open = |device: &Device| device.open(&choice.app.adapter, &launch, Deadline::after(OPEN_TIME));
        let adapter = match open(&device) {
            // The shared browser died under an earlier session. Nothing of this one has happened yet.
            Err(error) if error.code == Code::ConnectionLost && given.is_none() && choice.platform == Platform::Web => {
                locked(&self.browsers).retain(|_, browser| !browser.is(&device));
                device = lease()?;
                open(&device)?
            }
            opened => opened?,
        };
        let output = server.as_ref().and_then(|server| server.output());
        let is_ours = output.is_some();
        let (mut engine, scratch) = wiring::engine(&self.config, plan, &choice, &launch, adapter, output)?;
        if let Some(server) = server.as_ref().filter(|_| is_ours).map(Arc::downgrade) {
            engine = engine.with_server(Box::new(move || server.upgrade().is_some_and(|own| own.check().is_err())));
        }
        let launch = Command::Act(Action::Device(Operation::Launch(start.or_else(|| base_url.clone()))));
        if let Some(progress) = &progress {
            engine = progress.follow(engine);
        }
        let debugging = Debugging::new(&self.config, plan, progress);
        Ok(Opened { engine, base_url, launch, device, debugging, _server: server, _evidence: scratch })
    }

    /// The app's server. A failure to start is cached, so that a suite does not wait for it again and again.
    fn server(&self, choice: &Choice, plan: &Plan) -> Result<Option<Arc<Server>>> {
        let Some(site) = &choice.app.site else { return Ok(None) };
        let slot = locked(&self.servers).entry(choice.name.clone()).or_default().clone();
        let started =
            slot.get_or_init(|| Server::start(site, &self.config.root, self.config.timeouts.start).map(Arc::new));
        let server = started.clone().and_then(|server| server.check().map(|()| server));
        if server.is_err() && plan.agent {
            // An agent may fix the app and open it again, so its failure is not cached.
            locked(&self.servers).remove(&choice.name);
        }
        server.map(Some)
    }
}
