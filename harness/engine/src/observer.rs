//! Reading the screen and taking in the app's events. Each goes to the history and to the `never` clauses.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::{
    Adapter, Capability, Code, Deadline, Error, Event, Extent, Result, Scope, SecretString, Snapshot, Stream,
};

use crate::device::Device;
use crate::download::Downloads;
use crate::events::{AppEvent, EventLog};
use crate::history::History;
use crate::recheck::Rechecks;
use crate::results::Fault;
use crate::settings::Settings;
use crate::settle::Settled;
use crate::stillness::Stillness;
use crate::watch::Watches;
use crate::widgets::Fills;
use crate::work::{self, HORIZON};

/// How long to wait between readings when no event comes. A style or a property can change without one.
pub(crate) const POLL: Duration = Duration::from_millis(50);
const MAX_WARNINGS: usize = 20;

pub(crate) struct Observer {
    pub device: Device,
    pub settings: Settings,
    /// The tree that was last read.
    pub last: Option<Arc<Snapshot>>,
    pub history: History,
    pub stillness: Stillness,
    pub events: EventLog,
    /// The number of the first event since the last action began.
    pub action_began: usize,
    pub watches: Watches,
    pub rechecks: Rechecks,
    /// How much time the look-ahead may still skip.
    pub horizon: Duration,
    /// What was seen to be wrong outside any step, and is not yet reported.
    pub faults: VecDeque<Fault>,
    pub secrets: Vec<SecretString>,
    pub warnings: Vec<String>,
    pub fills: Fills,
    pub downloads: Downloads,
}

impl Observer {
    pub fn new(adapter: Box<dyn Adapter>, settings: Settings) -> Self {
        Observer {
            device: Device::new(adapter),
            watches: Watches { active: Vec::new(), root: settings.root.clone() },
            settings,
            rechecks: Rechecks::default(),
            horizon: HORIZON,
            last: None,
            history: History::default(),
            stillness: Stillness::restarted(),
            events: EventLog::default(),
            action_began: 0,
            faults: VecDeque::new(),
            secrets: Vec::new(),
            warnings: Vec::new(),
            fills: Fills::default(),
            downloads: Downloads::default(),
        }
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Warns of the work that a verdict was reached without.
    pub fn warn_of_unfinished(&mut self, settled: &Settled) {
        if settled.finished().is_ok() {
            work::give_up_on(&settled.pending, settled.purpose, &self.settings)
                .into_iter()
                .for_each(|it| self.warn(it));
        }
    }

    /// What the `never` clauses and the rechecks need of every state of the screen.
    fn watched(&self) -> Option<Scope> {
        self.watches.scope().into_iter().chain(self.rechecks.scope()).reduce(|all, own| all.and(&own))
    }

    /// Has the device report every state of what is [watched](Self::watched), and of `also`.
    pub fn watch(&mut self, also: Option<&Scope>) -> Result<()> {
        let scope = also.map(|also| self.widened(also)).or_else(|| self.watched().map(|own| self.widened(&own)));
        self.device.adapter_for_evidence().map(|adapter| adapter.watch_scope(scope.as_ref()))
    }

    /// A step's scope, with what is watched.
    pub fn widened(&self, scope: &Scope) -> Scope {
        let scope = self.watched().unwrap_or_default().and(scope);
        scope.with_extent(if self.settings.read_whole { Extent::Whole } else { Extent::Candidates })
    }

    /// The screen as it is now. A reading that comes back empty or cut off is tried again until `until`.
    pub fn observe(&mut self, scope: &Scope, until: Deadline) -> Result<Arc<Snapshot>> {
        loop {
            let scope = self.widened(scope);
            let (adapter, deadline) = self.device.adapter()?;
            match adapter.observe(&scope, deadline) {
                Err(error) if matches!(error.code, Code::EmptySnapshot | Code::PartialSnapshot) && !until.passed() => {
                    self.wait(POLL)?;
                }
                result => return self.take_in_tree(result?),
            }
        }
    }

    /// Takes in a tree that was read for a [widened](Self::widened) scope, and the events that came with it.
    pub fn take_in_tree(&mut self, tree: Snapshot) -> Result<Arc<Snapshot>> {
        let tree = match self.last.take() {
            Some(last) if *last == tree => last,
            last => {
                self.stillness.changed(last.as_deref(), &tree);
                let tree = Arc::new(tree);
                self.history.keep(&tree);
                tree
            }
        };
        self.last = Some(tree.clone());
        self.faults.extend(self.watches.see_tree(&tree, &mut self.device));
        self.wait(Duration::ZERO)?;
        // After the events, which say what brought this screen about.
        self.recheck(&tree);
        Ok(tree)
    }

    /// Judges the rechecks on a state of the screen.
    pub fn recheck(&mut self, tree: &Arc<Snapshot>) {
        self.rechecks.see_tree(tree, &mut self.device, &self.history, &self.settings.root);
    }

    /// Takes in events, waiting up to `time` for one. A fault among them ends the step.
    pub fn wait(&mut self, time: Duration) -> Result<()> {
        let (adapter, deadline) = self.device.adapter()?;
        let events = adapter.events(time.min(deadline.left()), deadline)?;
        events.into_iter().for_each(|event| self.take_in(event));
        self.faults.front().map_or(Ok(()), |fault| Err(fault.error.clone()))
    }

    /// Takes in the events that have come, where the step already has its result. A crash among them may explain that.
    pub fn catch_up(&mut self) {
        let deadline = Deadline::after(Duration::from_secs(3));
        let events = self.device.adapter_for_evidence().and_then(|adapter| adapter.events(Duration::ZERO, deadline));
        events.into_iter().flatten().for_each(|event| self.take_in(event));
    }

    fn take_in(&mut self, event: Event) {
        let brief = |text: &str| printable(&shorten(text.trim(), 600));
        match event {
            Event::Update(update) => {
                self.faults.extend(self.watches.see_tree(&update.tree, &mut self.device));
                self.recheck(&update.tree);
                self.history.update(&update);
            }
            Event::Appeared(part) => {
                self.faults.extend(self.watches.see_part(&part));
                self.history.appeared(&part);
            }
            Event::ActionBegins => self.history.action_begins(),
            Event::Input => self.history.since_input.clear(),
            Event::Trigger(trigger) => self.rechecks.see_trigger(trigger),
            Event::Invalidated => {}
            Event::Sampled(why) => {
                self.watches.active.iter_mut().for_each(|watch| watch.sampled = Some(why.clone()));
                self.warn(format!("{why}, so the work that it had begun by then could not be followed"));
            }
            Event::Missed { what, why } => {
                if what == Stream::PageErrors {
                    self.device.info.capabilities.retain(|capability| *capability != Capability::PageErrors);
                    if self.settings.page_errors_fail {
                        self.fault(Error::unsupported(format!("observing uncaught errors here: {why}")));
                    }
                }
                self.log(AppEvent::Missed(what, why));
            }
            Event::Log(line) => self.log(AppEvent::Log(line)),
            Event::Sent(request) => self.log(AppEvent::Sent(request)),
            Event::Fault(error) => self.fault(error),
            Event::Request(request) => self.log(AppEvent::Request(request)),
            Event::PageError(text) => {
                let message = format!("uncaught page error: {}", brief(text.lines().next().unwrap_or_default()));
                self.log(AppEvent::PageError(text));
                self.rechecks.see_page_error();
                if self.settings.page_errors_fail {
                    self.fault(Error::new(Code::PageError, message).hint("the evidence has the stack"));
                } else {
                    self.warn(message);
                }
            }
            Event::Crash(text) => {
                let error = Error::new(Code::AppCrashed, format!("the app crashed: {}", brief(&text)));
                self.fault(error.hint("the evidence has its last log lines"));
            }
            Event::Hang(text) => {
                let error = Error::new(Code::AppHung, format!("the app is not responding: {}", brief(&text)));
                self.fault(error.hint("the evidence has its last log lines"));
            }
            Event::Blocked(url) => {
                let error = Error::new(Code::PolicyDenied, format!("the policy stopped a request to {}", quote(&url)));
                self.fault(error.hint("a person can add its host to `domains` under [policy]"));
            }
            Event::ChangeOnBlur(change) => self.fills.changed_on_blur(change),
            Event::Secret(secret) => self.secrets.push(secret),
        }
    }

    fn fault(&mut self, error: Error) {
        if !self.faults.iter().any(|known| known.error.code == error.code) {
            self.faults.push_back(Fault::of_run(error, None, None));
        }
    }

    fn log(&mut self, event: AppEvent) {
        self.faults.extend(self.watches.see_event(&event));
        self.events.push(event);
    }
}
