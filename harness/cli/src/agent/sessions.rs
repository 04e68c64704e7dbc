//! Named sessions, and the one entry point that every transport calls.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use uiproof_core::address::{is_url, scheme};
use uiproof_core::grammar::{Call, split_words};
use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::view::count;
use uiproof_core::{Code, Deadline, Error, Outcome, Platform, Result, locked};
use uiproof_host::{Config, Host, Paused, Plan};

use super::access::{AccessLimits, denied};
use super::backend::{Backend, paused_named};
use super::frames::Counter;
use super::session::{Session, budget};
use super::{Access, Envelope, Request, reads};

const MAX_SESSIONS: usize = 32;
const MAX_LINES_IN_A_BATCH: usize = 200;

/// The session of one name, if it is open, and when it was last used. The lock runs its commands one at a time.
type Slot = Arc<Mutex<(Option<Session>, Instant)>>;

/// A config's path and content.
type ConfigFile = (PathBuf, Vec<u8>);

/// The sessions of one transport. Each runs one command at a time, and different ones run side by side.
/// Dropping this closes them all.
pub struct Sessions {
    access: Access,
    folder: PathBuf,
    counter: Arc<Counter>,
    slots: Mutex<BTreeMap<String, Slot>>,
    /// Sessions share an app's server for as long as its config stays the same.
    hosts: Mutex<BTreeMap<ConfigFile, Weak<Host>>>,
}

fn platform(call: &Call) -> Result<Option<Platform>> {
    call.choice("platform", &Platform::ALL.map(|platform| (platform.as_str(), platform)))
}

impl Sessions {
    /// No sessions yet, for callers with this access, in the project that `folder` belongs to.
    pub fn new(access: Access, folder: PathBuf) -> Sessions {
        Sessions { access, folder, counter: Arc::default(), slots: Mutex::default(), hosts: Mutex::default() }
    }

    /// Keeps the frames' numbers in `file`, so that a ref from before a restart is refused after it.
    pub fn numbering_in(mut self, file: PathBuf) -> Sessions {
        self.counter = Arc::new(Counter::kept_in(file));
        self
    }

    /// Answers a request in JSON.
    pub fn answer_json(&self, json: &[u8]) -> Envelope {
        Request::parse(json).map_or_else(|error| Envelope::new("").failed(&error), |request| self.answer(&request))
    }

    /// Answers a request. It does not panic.
    pub fn answer(&self, request: &Request) -> Envelope {
        let mut reply = Envelope::new("");
        let result = catch_unwind(AssertUnwindSafe(|| self.dispatch(request, &mut reply))).unwrap_or_else(|_| {
            let error = Error::new(Code::Interrupted, "internal error in uiproof").delivered();
            Err(error
                .hint("close the session and open it again; the cause is in uiproof's standard error or daemon.log"))
        });
        locked(&self.slots).retain(|_, slot| Arc::strong_count(slot) > 1 || locked(slot).0.is_some());
        match result {
            Ok(()) => reply,
            Err(error) => reply.failed(&error),
        }
    }

    /// Closes the sessions that were not used for `idle`, and says whether none is left.
    pub fn close_idle(&self, idle: Duration) -> bool {
        let slots: Vec<Slot> = locked(&self.slots).values().cloned().collect();
        let mut none_left = true;
        for slot in slots {
            let mut slot = match slot.try_lock() {
                Ok(slot) => slot,
                Err(std::sync::TryLockError::Poisoned(slot)) => slot.into_inner(),
                Err(std::sync::TryLockError::WouldBlock) => {
                    none_left = false;
                    continue;
                }
            };
            let is_idle = slot.1.elapsed() >= idle;
            slot.0.take_if(|session| is_idle || session.backend.has_ended()).map(Session::finish);
            none_left &= slot.0.is_none();
        }
        none_left
    }

    /// The file or folder at `path` in the evidence folder, unless that leads out of it.
    pub fn artifact(&self, path: &Path) -> Option<PathBuf> {
        self.limits(&self.folder, self.evidence().ok()?).artifact(path)
    }

    /// The project's evidence folder.
    pub fn evidence(&self) -> Result<PathBuf> {
        Ok(uiproof_host::evidence_root(&Config::find(&self.folder)?))
    }

    fn limits(&self, folder: &Path, evidence: PathBuf) -> AccessLimits {
        AccessLimits { access: self.access, folder: folder.to_owned(), evidence }
    }

    fn folder<'a>(&'a self, request: &'a Request) -> Result<&'a Path> {
        match &request.folder {
            Some(_) if self.access != Access::Machine => {
                Err(denied("this caller cannot choose the project".to_owned(), "leave out `folder`"))
            }
            folder => Ok(folder.as_deref().unwrap_or(&self.folder)),
        }
    }

    fn dispatch(&self, request: &Request, reply: &mut Envelope) -> Result<()> {
        let verb = request.command.split_whitespace().next().and_then(uiproof_core::grammar::verb_named);
        reply.command = verb.map(|verb| verb.name.to_owned()).unwrap_or_default();
        let (call, folder) = (request.call()?, self.folder(request)?);
        match (call.verb.name, call.get("from")) {
            ("sessions", _) => self.list(folder, reply),
            ("devices", _) => list_devices(platform(&call)?, reply),
            ("snapshot", Some(file)) => {
                let evidence = if self.access == Access::Machine { PathBuf::new() } else { self.evidence()? };
                reads::show_dump(&call, &self.limits(folder, evidence).for_reading(Path::new(file))?, reply)?;
            }
            _ => {
                let name = session_name(request)?;
                let slot = self.slot(name)?;
                let (session, used) = &mut *locked(&slot);
                let result = match call.verb.name {
                    "batch" => self.batch(session, &call, request, reply),
                    _ => self.run(session, &call, request, reply),
                };
                *used = Instant::now();
                if let Some(session) = session {
                    session.report(reply);
                    reply.state = session.state();
                }
                result?;
            }
        }
        Ok(())
    }

    fn slot(&self, name: &str) -> Result<Slot> {
        let mut slots = locked(&self.slots);
        if slots.len() >= MAX_SESSIONS && !slots.contains_key(name) {
            return Err(Error::new(Code::LimitExceeded, format!("{MAX_SESSIONS} sessions are open")).hint("close one"));
        }
        Ok(slots.entry(name.to_owned()).or_insert_with(|| Arc::new(Mutex::new((None, Instant::now())))).clone())
    }

    fn run(&self, slot: &mut Option<Session>, call: &Call, request: &Request, reply: &mut Envelope) -> Result<()> {
        if call.verb.name == "open" {
            return self.open(slot, call, request, reply);
        }
        slot.take_if(|session| session.backend.has_ended());
        // A contract is not held to an agent's limits, so only a caller that has this machine anyway may join one.
        if slot.is_none() && self.access == Access::Machine {
            let paused = paused_named(request.session.as_deref(), self.folder(request)?)?;
            *slot = paused.map(|paused| Session::join(paused, self.counter.clone()));
        }
        if let Some(session) = slot.take_if(|_| call.verb.name == "close") {
            if let Backend::Paused(paused) = &session.backend {
                reply.say(format!("{} goes on", printable(&paused.contract)));
                return paused.resume();
            }
            return session.finish().map_or(Ok(()), |outcome| closed(&outcome, reply));
        }
        let Some(session) = slot else {
            return Err(Error::new(Code::NoSession, format!("no session {} is open", quote(session_name(request)?)))
                .hint("start one with `open`; `sessions` lists those that are open"));
        };
        let limits = self.limits(self.folder(request)?, session.evidence.clone());
        let result = match call.verb.name {
            "export" => session.export(call, &limits, reply),
            _ => session.run(call, &limits, request, reply),
        };
        result.map_err(|error| session.record_error(error))
    }

    /// Runs lines as one action: the frame ends, and the change is reported, only after the last.
    fn batch(&self, slot: &mut Option<Session>, call: &Call, request: &Request, reply: &mut Envelope) -> Result<()> {
        let at_line = |number: usize, mut error: Error| {
            error.message = format!("line {number}: {}", error);
            error.expected = None;
            error
        };
        let mut calls = Vec::new();
        for (number, line) in (1..).zip(call.all("lines").into_iter().flat_map(str::lines)) {
            let words = split_words(line).map_err(|error| at_line(number, error))?;
            if !words.is_empty() {
                calls.push((number, batch_line(&words).map_err(|error| at_line(number, error))?));
            }
        }
        if calls.is_empty() {
            return Err(call.wrong("the batch has no commands"));
        }
        if calls.len() > MAX_LINES_IN_A_BATCH {
            let message = format!("the batch has more than {MAX_LINES_IN_A_BATCH} commands");
            return Err(Error::new(Code::LimitExceeded, message).hint("split it, or use `uiproof replay`"));
        }
        let mut delivered = false;
        for (done, (number, call)) in calls.iter().enumerate() {
            reply.put("done", done);
            if let Err(mut error) = self.run(slot, call, request, reply) {
                error.delivered |= delivered;
                return Err(at_line(*number, error));
            }
            delivered |=
                !matches!(call.verb.group, uiproof_core::grammar::Group::Read | uiproof_core::grammar::Group::Check);
        }
        reply.put("done", calls.len());
        Ok(())
    }

    fn host(&self, config: Config) -> Arc<Host> {
        let text = config.file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        let mut hosts = locked(&self.hosts);
        hosts.retain(|_, host| host.strong_count() > 0);
        let shared = hosts.entry((config.root.clone(), text)).or_default();
        let host = shared.upgrade().unwrap_or_else(|| Arc::new(Host::new(config)));
        *shared = Arc::downgrade(&host);
        host
    }

    fn open(&self, slot: &mut Option<Session>, call: &Call, request: &Request, reply: &mut Envelope) -> Result<()> {
        let (name, folder) = (session_name(request)?, self.folder(request)?);
        let config = Config::find(folder)?;
        let bare = Plan { name: format!("session::{name}"), platform: platform(call)?, agent: true, ..Plan::default() };
        let journal_refusal = |error: &Error| {
            if error.code == Code::PolicyDenied {
                uiproof_host::unstarted(&config, &bare, error.clone());
            }
        };
        let plan = plan(&bare, call, &config, &self.limits(folder, PathBuf::new())).inspect_err(journal_refusal)?;
        budget(call)?;
        if let Some(other) = slot.as_ref().filter(|session| session.root != config.root) {
            let message = format!("the session {} is open in {}", quote(name), other.root.display());
            return Err(Error::new(Code::DeviceUnavailable, message).hint("close it, or name another with --session"));
        }
        if let Some(error) = slot.take().and_then(|earlier| earlier.finish()?.error).filter(|e| e.code != Code::NoCheck)
        {
            reply.say(format!("the earlier session ended with {}", error.code));
        }
        let host = self.host(config.clone());
        let (mut session, launch) =
            Session::open(name, host, plan, self.counter.clone()).inspect_err(journal_refusal)?;
        match session.launch(&launch, call, reply) {
            Ok(()) => *slot = Some(session),
            Err(error) => {
                session.finish();
                return Err(error);
            }
        }
        Ok(())
    }

    fn list(&self, folder: &Path, reply: &mut Envelope) {
        let slots: Vec<(String, Slot)> = locked(&self.slots).clone().into_iter().collect();
        let mut states = Vec::new();
        for (name, slot) in slots {
            let state = match slot.try_lock() {
                Ok(slot) => slot.0.as_ref().filter(|it| matches!(it.backend, Backend::Own { .. })).map(Session::state),
                Err(_) => Some(super::State { session: Some(name.clone()), ..Default::default() }),
            };
            let Some(state) = state else { continue };
            let url = quote(&shorten(state.url.as_deref().unwrap_or_default(), 100));
            reply.say(state.platform.map_or(format!("{name} busy"), |on| format!("{name} {} at {url}", on.as_str())));
            states.push(state);
        }
        for paused in
            Paused::all().into_iter().filter(|paused| self.access == Access::Machine && paused.is_near(folder))
        {
            reply.say(format!("{} {} {}", paused.session, paused.platform.as_str(), printable(&paused.contract)));
            states.push(super::State {
                session: Some(paused.session),
                platform: Some(paused.platform),
                ..Default::default()
            });
        }
        if states.is_empty() {
            reply.say("no sessions");
        }
        reply.put("sessions", states);
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        self.close_idle(Duration::ZERO);
    }
}

fn session_name(request: &Request) -> Result<&str> {
    let name = request.session.as_deref().unwrap_or("default");
    if (1..=40).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')) {
        return Ok(name);
    }
    Err(Error::new(Code::InvalidArgs, format!("{} cannot name a session", quote(&shorten(name, 50))))
        .hint("use up to 40 letters, digits, - and _"))
}

/// A line of a batch, checked as far as it can be before any line runs.
fn batch_line(words: &[uiproof_core::grammar::Word]) -> Result<Call> {
    let call = Call::from_words(words)?;
    match call.verb.name {
        "close" | "export" => {}
        "snapshot" if call.has("from") => return Err(call.wrong("a batch cannot read a dump")),
        _ => _ = call.command_with(&mut |reference| Ok(uiproof_core::Filter::Node(reference.element)))?,
    }
    Ok(call)
}

/// What `open` asks for. Its target is a start of the chosen app if it can be one, and otherwise names the app.
fn plan(bare: &Plan, call: &Call, config: &Config, limits: &AccessLimits) -> Result<Plan> {
    let platform = bare.platform;
    let confined = limits.access != Access::Machine;
    let mut plan = Plan {
        device: call.get("device").map(str::to_owned),
        app: call.get("app").map(str::to_owned),
        // Only on the desktop is an app's id a command line.
        configured_only: confined && platform == Some(Platform::Desktop),
        viewport: call.size("viewport")?,
        headed: call.has("headed"),
        ..bare.clone()
    };
    plan.app.as_deref().map_or(Ok(()), |app| limits.admit_address(app))?;
    let named = plan.app.as_deref().or(call.get("target")).filter(|app| !config.names_app(app));
    let names_start = |name: &str| Host::new(config.clone()).start_named(&plan, name).is_ok_and(|start| start != name);
    if plan.configured_only && named.is_some_and(|name| plan.app.is_some() || !names_start(name)) {
        let message = "this caller can start only the programs in the config".to_owned();
        return Err(denied(message, "add the app to uiproof.toml, and open it by its name"));
    }
    let Some(target) = call.get("target") else { return Ok(plan) };
    limits.admit_address(target)?;
    let is_named = names_start(target);
    let is_page = matches!(scheme(target).as_deref(), Some("http" | "https" | "file"));
    let is_start = match platform {
        _ if plan.app.is_some() => true,
        _ if config.names_app(target) => false,
        Some(Platform::Desktop) => is_named,
        Some(Platform::Android | Platform::Ios) => is_named || is_url(target),
        _ => is_named || target.starts_with(['/', '?', '#']) || (is_url(target) && !is_page),
    };
    if !is_start {
        return Ok(Plan { app: Some(target.to_owned()), ..plan });
    }
    if confined && !is_named {
        // On the desktop a start is more arguments for the program, so a free one must be for another platform.
        plan.platform = Some(platform.unwrap_or(Platform::Web));
        if platform == Some(Platform::Desktop) {
            let message = "this caller cannot give a program arguments".to_owned();
            return Err(denied(message, "add them to `starts` in uiproof.toml, and open that start by its name"));
        }
    }
    Ok(Plan { start: Some(target.to_owned()), ..plan })
}

/// The reply to `close`. Looking around without checking anything is no error, but it is no pass either.
fn closed(outcome: &Outcome, reply: &mut Envelope) -> Result<()> {
    reply.put_outcome(outcome);
    let unchecked = outcome.error.as_ref().is_some_and(|error| error.code == Code::NoCheck);
    let checks = if unchecked { "nothing was checked".to_owned() } else { count(outcome.checks, "check") + " held" };
    reply.say(format!("closed: {}, {checks}{}", outcome.verdict, uiproof_host::sampling_note(outcome)));
    outcome.warnings.iter().take(5).for_each(|warning| reply.say(format!("warning {}", quote(&shorten(warning, 200)))));
    outcome.evidence.iter().for_each(|path| reply.say(format!("evidence {}", path.display())));
    outcome.error.clone().filter(|_| !unchecked).map_or(Ok(()), |mut error| {
        error.delivered = false;
        Err(error)
    })
}

fn list_devices(only: Option<Platform>, reply: &mut Envelope) {
    let devices = uiproof_host::devices(only, Deadline::after(Duration::from_secs(20)));
    for device in &devices {
        let details = [&device.id, &device.os, &device.driver].map(|text| printable(text)).join(" ");
        reply.say(format!("{} {} {}", device.platform.as_str(), quote(&device.name), details.trim()).trim_end());
    }
    if devices.is_empty() {
        reply.say("no devices; `uiproof doctor` says why");
    }
    reply.put("devices", devices);
}
