//! Looking at the app: snapshots, events, settling, and the watch that `never` keeps over all of them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::{
    Activity, Adapter, Code, Condition, Deadline, DeviceInfo, Error, Event, Locator, Node, Result, Snapshot, Source,
    Work,
};

use crate::Settings;
use crate::history::{Happening, Happenings, Trees};
use crate::ledger::Fault;
use crate::{judge, resolve};

/// How long to wait between looks when no event comes. A style or a property can change without one.
pub(crate) const POLL: Duration = Duration::from_millis(50);
/// How long one call to the adapter may take. A phone's dump alone may wait 10 s for quiet.
const PATIENCE: Duration = Duration::from_secs(20);
/// After this long, ticking numbers and moving boxes no longer keep a polled screen from being quiet.
const STRICT_QUIET: Duration = Duration::from_secs(1);

/// A `never` clause.
pub(crate) struct Watch {
    pub condition: Condition,
    pub source: Option<Source>,
    pub since: Instant,
    pub samples: u32,
}

/// A snapshot, and what had not finished when it was taken.
pub(crate) struct Settled {
    pub snapshot: Arc<Snapshot>,
    pub busy: Vec<Work>,
}

impl Settled {
    /// The unfinished work that an action set off. A document's own start-up affects no verdict.
    pub fn own_work(&self) -> Vec<&str> {
        self.busy.iter().filter(|work| work.since_load.is_none()).map(|work| work.what.as_str()).collect()
    }
}

/// When a polled screen last changed.
struct Stillness {
    input: Instant,
    any_change: Instant,
    change_of_shape: Instant,
    /// How many readings since the input differed from the one before.
    changes: u32,
}

impl Stillness {
    fn restarted() -> Self {
        let now = Instant::now();
        Stillness { input: now, any_change: now, change_of_shape: now, changes: 0 }
    }

    fn lasted(&self, until: Instant) -> Duration {
        let lenient = self.input.elapsed() > STRICT_QUIET;
        until.saturating_duration_since(if lenient { self.change_of_shape } else { self.any_change })
    }
}

pub(crate) struct Observer {
    adapter: Option<Box<dyn Adapter>>,
    pub device: DeviceInfo,
    pub settings: Settings,
    /// The deadline of the whole contract.
    pub deadline: Option<Deadline>,
    pub last: Option<Arc<Snapshot>>,
    /// The trees that steps looked at, and apart from them the reported moments, which a clock could flood.
    looked_at: Trees,
    moments: Trees,
    /// The moments since the last input that no `expect` has used up.
    pub unspent: Trees,
    pub happenings: Happenings,
    /// The number of the first happening since the last action began.
    pub action_began: usize,
    pub watches: Vec<Watch>,
    /// What was seen to be wrong outside any step, and is not yet reported.
    pub faults: VecDeque<Fault>,
    pub secrets: Vec<String>,
    pub warnings: Vec<String>,
    stillness: Stillness,
}

impl Observer {
    pub fn new(adapter: Box<dyn Adapter>, settings: Settings) -> Self {
        Observer {
            device: adapter.device().clone(),
            adapter: Some(adapter),
            settings,
            deadline: None,
            last: None,
            looked_at: Trees::default(),
            moments: Trees::default(),
            unspent: Trees::default(),
            happenings: Happenings::default(),
            action_began: 0,
            watches: Vec::new(),
            faults: VecDeque::new(),
            secrets: Vec::new(),
            warnings: Vec::new(),
            stillness: Stillness::restarted(),
        }
    }

    /// `time` from now, or the contract's deadline if that is sooner.
    pub fn within(&self, time: Duration) -> Deadline {
        self.deadline.map_or(Deadline::after(time), |deadline| deadline.capped(time))
    }

    /// The adapter, with the deadline for one call to it.
    pub fn adapter(&mut self) -> Result<(&mut dyn Adapter, Deadline)> {
        if self.deadline.is_some_and(Deadline::passed) {
            return Err(Error::new(Code::DeadlineExceeded, "the contract's deadline passed")
                .hint("look at the steps for one that was slow, or allow more time with `deadline = \"2m\"`"));
        }
        let deadline = self.within(PATIENCE);
        Ok((self.adapter_for_evidence()?, deadline))
    }

    /// The adapter, even past the contract's deadline.
    pub fn adapter_for_evidence(&mut self) -> Result<&mut dyn Adapter> {
        match &mut self.adapter {
            Some(adapter) => Ok(adapter.as_mut()),
            None => Err(Error::new(Code::NoSession, "the session has ended").hint("open a new one")),
        }
    }

    pub fn close(&mut self) {
        self.adapter = None;
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < 20 && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Whether `target` was visible in an earlier tree.
    pub fn has_seen(&self, target: &Locator) -> Result<bool> {
        for tree in self.looked_at.newest_first() {
            if !resolve::seen(tree, target)?.is_empty() {
                return Ok(true);
            }
        }
        // Whether a half-loaded document is ever drawn is a matter of chance, so it counts only where a step saw it.
        for tree in self.moments.newest_first() {
            let had_loaded = |at: &usize| tree.ancestors(*at).all(|up| tree[up].unread.is_none());
            if resolve::seen(tree, target)?.iter().any(had_loaded) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Notes that a step rests on the oldest unspent moment.
    pub fn use_moment(&mut self) {
        self.unspent.oldest().into_iter().for_each(|tree| self.looked_at.keep(tree));
    }

    /// Notes that input is about to be sent: what came before is not its result.
    pub fn expect_input(&mut self) {
        self.unspent = Trees::default();
        self.action_began = self.happenings.next_number();
    }

    /// Notes that input was sent, which starts the quiet window anew.
    pub fn input_sent(&mut self) {
        self.stillness = Stillness::restarted();
    }

    /// Takes in events, waiting up to `time` for one. A fault among them ends the step.
    pub fn wait(&mut self, time: Duration) -> Result<()> {
        let (adapter, deadline) = self.adapter()?;
        let events = adapter.events(time.min(deadline.left()), deadline)?;
        events.into_iter().for_each(|event| self.take_in(event));
        self.faults.front().map_or(Ok(()), |fault| Err(fault.error.clone()))
    }

    /// After an error, looks for a crash that explains it.
    pub fn look_for_faults(&mut self) {
        let deadline = Deadline::after(Duration::from_secs(3));
        // The step already has its error; one from here would say no more.
        let events = self.adapter_for_evidence().and_then(|adapter| adapter.events(Duration::ZERO, deadline));
        events.into_iter().flatten().for_each(|event| self.take_in(event));
    }

    fn take_in(&mut self, event: Event) {
        let brief = |text: &str| printable(&shorten(text.trim(), 600));
        match event {
            Event::Moment(tree) => {
                self.watch_tree(&tree);
                self.moments.keep(&tree);
                self.unspent.keep(&tree);
            }
            Event::Input => self.unspent = Trees::default(),
            Event::Invalidated => {}
            Event::Log(line) => self.happened(Happening::Log(line)),
            Event::Request(request) => self.happened(Happening::Request(request)),
            Event::PageError(text) => {
                let message = format!("uncaught page error: {}", brief(text.lines().next().unwrap_or_default()));
                self.happened(Happening::PageError(text));
                if self.settings.page_errors_fail {
                    self.fault(Error::new(Code::PageError, message).hint("the evidence has the stack"), None);
                } else {
                    self.warn(message);
                }
            }
            Event::Crash(text) => {
                let error = Error::new(Code::AppCrashed, format!("the app crashed: {}", brief(&text)));
                self.fault(error.hint("the evidence has its last log lines"), None);
            }
            Event::Hang(text) => {
                let error = Error::new(Code::AppHung, format!("the app is not responding: {}", brief(&text)));
                self.fault(error.hint("the evidence has its last log lines"), None);
            }
            Event::Blocked(url) => {
                let error = Error::new(Code::PolicyDenied, format!("the policy stopped a request to {}", quote(&url)));
                self.fault(error.hint("a person can add its host to `domains` under [policy]"), None);
            }
            Event::Missed { what: uiproof_core::Stream::PageErrors, why: reason } => {
                self.device.capabilities.retain(|capability| *capability != uiproof_core::Capability::PageErrors);
                let is_watched = self.watches.iter().any(|watch| matches!(watch.condition, Condition::PageError));
                if is_watched || self.settings.page_errors_fail {
                    self.fault(Error::unsupported(format!("observing uncaught errors here: {reason}")), None);
                }
            }
            Event::Missed { .. } | Event::Sampled(_) if self.watches.is_empty() => {}
            Event::Missed { why, .. } | Event::Sampled(why) => {
                self.warn(format!("`never` was sampled at times: {why}"))
            }
            Event::Secret(secret) => self.secrets.push(secret),
        }
    }

    fn fault(&mut self, error: Error, source: Option<Source>) {
        if !self.faults.iter().any(|known| known.error.code == error.code) {
            self.faults.push_back(Fault { error, source, layer: None });
        }
    }

    fn happened(&mut self, happening: Happening) {
        self.watch_happening(&happening);
        self.happenings.push(happening);
    }

    pub fn watch_happening(&mut self, happening: &Happening) {
        self.keep_watch(|watch| judge::happening_fits(&watch.condition, happening));
    }

    fn watch_tree(&mut self, tree: &Snapshot) {
        let root = self.settings.root.clone();
        self.keep_watch(|watch| {
            watch.samples += 1;
            judge::sighting(&watch.condition, tree, &root)
        });
    }

    /// Ends each watch that `look` finds broken, and makes that a fault.
    fn keep_watch(&mut self, mut look: impl FnMut(&mut Watch) -> Result<Option<String>>) {
        let faults = &mut self.faults;
        self.watches.retain_mut(|watch| {
            let error = match look(watch) {
                Ok(None) => return true,
                Ok(Some(found)) => {
                    Error::new(Code::NeverViolated, found).expected(format!("never {}", watch.condition))
                }
                Err(error) => error,
            };
            faults.push_back(Fault { error, source: watch.source.clone(), layer: Some(watch.condition.layer()) });
            false
        });
    }

    /// The screen as it is now. A read that comes back empty or cut off is tried again until `until`.
    pub fn snapshot(&mut self, until: Deadline) -> Result<Arc<Snapshot>> {
        self.look(false, until)
    }

    /// As [`snapshot`](Self::snapshot), but the tree that the last input led to will do. No check is judged on it.
    pub fn recent_snapshot(&mut self, until: Deadline) -> Result<Arc<Snapshot>> {
        self.look(true, until)
    }

    fn look(&mut self, recent: bool, until: Deadline) -> Result<Arc<Snapshot>> {
        let tree = loop {
            let (adapter, deadline) = self.adapter()?;
            match if recent { adapter.recent_snapshot(deadline) } else { adapter.snapshot(deadline) } {
                Err(error) if matches!(error.code, Code::EmptySnapshot | Code::PartialSnapshot) && !until.passed() => {
                    self.wait(POLL)?;
                }
                result => break result?,
            }
        };
        let tree = match self.last.take() {
            Some(last) if *last == tree => last,
            last => {
                self.stillness.any_change = Instant::now();
                self.stillness.changes += 1;
                if !last.is_some_and(|last| same_shape(&last, &tree)) {
                    self.stillness.change_of_shape = Instant::now();
                }
                let tree = Arc::new(tree);
                self.looked_at.keep(&tree);
                tree
            }
        };
        self.last = Some(tree.clone());
        self.watch_tree(&tree);
        self.wait(Duration::ZERO)?;
        Ok(tree)
    }

    /// Waits until nothing is pending or `until` has passed, and takes a snapshot.
    pub fn settle(&mut self, until: Deadline) -> Result<Settled> {
        self.settle_and_look(false, until)
    }

    /// With `recent`, a recent snapshot will do if there was nothing to wait for.
    fn settle_and_look(&mut self, mut recent: bool, until: Deadline) -> Result<Settled> {
        let retry_until = until.max(self.within(self.settings.action_time));
        loop {
            let (adapter, deadline) = self.adapter()?;
            match adapter.activity(deadline)? {
                Activity::Known(busy) => {
                    let is_capped = |work: &Work| work.since_load.is_some_and(|age| age >= self.settings.load_time);
                    recent &= busy.is_empty();
                    if busy.iter().all(is_capped) || until.passed() {
                        return Ok(Settled { snapshot: self.look(recent, retry_until)?, busy });
                    }
                    self.wait(POLL.min(until.left()))?;
                }
                Activity::Unknown(window) => {
                    let began = Instant::now();
                    let snapshot = self.snapshot(retry_until)?;
                    let missing = window.saturating_sub(self.stillness.lasted(began));
                    if missing.is_zero() {
                        return Ok(Settled { snapshot, busy: Vec::new() });
                    }
                    // A first window is always seen through, so that a short deadline can still be met, also on a
                    // device where one reading takes longer than that.
                    let restless =
                        self.stillness.changes > 2 && self.stillness.input.elapsed() > 2 * window + STRICT_QUIET;
                    if until.passed() && restless {
                        let busy = vec![Work { what: "the screen keeps changing".into(), since_load: None }];
                        return Ok(Settled { snapshot, busy });
                    }
                    self.wait(POLL.min(missing))?;
                }
            }
        }
    }

    /// Settles as before an action: running out of time affects no verdict, and the target is checked again on delivery.
    pub fn settle_to_aim(&mut self) -> Result<Settled> {
        self.settle_and_look(true, self.within(self.settings.load_time))
    }

    /// Settles as before a read: running out of time affects no verdict.
    pub fn settle_briefly(&mut self) -> Result<Settled> {
        self.settle(self.within(self.settings.load_time))
    }
}

/// Whether two trees are the same but for digits and positions.
fn same_shape(a: &Snapshot, b: &Snapshot) -> bool {
    fn words(node: &Node) -> impl Iterator<Item = char> + '_ {
        node.name.chars().chain(node.text.chars()).filter(|c| !c.is_ascii_digit())
    }
    let same = |(a, b): (&Node, &Node)| {
        (a.role, a.checked, a.disabled, &a.unseen) == (b.role, b.checked, b.disabled, &b.unseen)
            && words(a).eq(words(b))
    };
    a.nodes().len() == b.nodes().len() && a.nodes().iter().zip(b.nodes()).all(same)
}
