//! One open session: running a command, and telling the agent what came of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use uiproof_core::grammar::{Call, Group};
use uiproof_core::text::{quote, shorten};
use uiproof_core::view::{self, Options, View};
use uiproof_core::{Action, Code, Command, Error, Filter, Locator, Operation, Outcome, Output, Read, Result, Snapshot};
use uiproof_host::{Config, Host, Paused, Plan};
use uiproof_script::{Format, Transcript};

use super::access::AccessLimits;
use super::backend::Backend;
use super::frames::{Counter, Frames};
use super::{Envelope, Request, State, save_new};

/// The smallest budget that has room for a line and the counts of the rest.
const MIN_BUDGET: usize = 200;
/// The pauses, in milliseconds, after each of which a page that is still loading is looked at again.
const PAUSES: &[u64] = &[250, 250, 500, 1000, 1000, 1000, 2000, 2000];

pub(crate) struct Session {
    pub name: String,
    /// The project that it was opened in.
    pub root: PathBuf,
    pub evidence: PathBuf,
    pub frames: Frames,
    /// The screen that the agent was last shown, which a change is measured from.
    pub baseline: Arc<Snapshot>,
    /// Whether an action was delivered that the agent has not been told the result of.
    pub unreported: bool,
    transcript: Transcript,
    latest: Arc<Snapshot>,
    busy: Vec<String>,
    pub backend: Backend,
}

/// The budget that a call asks for.
pub(crate) fn budget(call: &Call) -> Result<usize> {
    match call.number("budget")?.unwrap_or(view::BUDGET) {
        budget if budget < MIN_BUDGET => Err(call.wrong(format!("the budget must be at least {MIN_BUDGET}"))),
        budget => Ok(budget),
    }
}

impl Session {
    /// Takes a device, and gives the session with the command that starts its app.
    pub fn open(name: &str, host: Arc<Host>, plan: Plan, counter: Arc<Counter>) -> Result<(Session, Command)> {
        let opened = Box::new(host.open(&plan)?);
        let transcript = Transcript::new(&plan, opened.engine.device().platform, opened.base_url.as_deref());
        let (launch, config) = (opened.launch.clone(), host.config().clone());
        Ok((Session::new(name, &config, transcript, Backend::Own { opened, _host: host }, counter), launch))
    }

    /// Joins a paused contract.
    pub fn join(paused: Paused, counter: Arc<Counter>) -> Session {
        let (name, config) = (paused.session.clone(), Config::empty(&paused.root));
        let transcript = Transcript::new(&Plan { name: name.clone(), ..Plan::default() }, paused.platform, None);
        Session::new(&name, &config, transcript, Backend::Paused(paused), counter)
    }

    fn new(name: &str, config: &Config, transcript: Transcript, backend: Backend, counter: Arc<Counter>) -> Session {
        Session {
            name: name.to_owned(),
            root: config.root.clone(),
            evidence: uiproof_host::evidence_root(config),
            transcript,
            backend,
            frames: Frames::new(counter),
            baseline: Arc::default(),
            unreported: false,
            latest: Arc::default(),
            busy: Vec::new(),
        }
    }

    /// Starts the app, and shows its screen.
    pub fn launch(&mut self, launch: &Command, call: &Call, reply: &mut Envelope) -> Result<()> {
        let result = match &mut self.backend {
            // An app that does not start decides the verdict.
            Backend::Own { opened, .. } => opened.engine.run(launch, None),
            paused => paused.run(launch),
        };
        self.record(launch, &result);
        result?;
        let tree = self.observe()?;
        let options = Options { budget: Some(budget(call)?), ..Options::screen(0) };
        self.show(&tree, options, reply);
        Ok(())
    }

    /// Ends a session of our own. A paused contract stays paused.
    pub fn finish(self) -> Option<Outcome> {
        match self.backend {
            Backend::Own { mut opened, _host } => Some(opened.engine.finish()),
            Backend::Paused(_) => None,
        }
    }

    pub fn state(&self) -> State {
        let current = self.frames.current();
        State {
            session: Some(self.name.clone()),
            platform: Some(self.backend.platform()),
            frame: current.map(|(frame, _)| format!("s{frame}")),
            url: current.map(|(_, tree)| tree.url.clone()),
            title: current.map(|(_, tree)| tree.title.clone()),
            settled: current.map(|_| self.busy.is_empty()),
        }
    }

    /// Runs a step, and notes the screen that it gives.
    pub fn step(&mut self, command: &Command) -> Result<Output> {
        let result = self.backend.run(command);
        if let Ok(Output::Snapshot { snapshot, .. } | Output::Elements { snapshot, .. }) = &result
            && !snapshot.partial
        {
            self.transcript.saw(snapshot);
        }
        result
    }

    fn record(&mut self, command: &Command, result: &Result<Output>) {
        self.transcript.did(command, result, &|text| self.backend.redact(text));
    }

    /// Replies with the session as a test, or writes that to a new file.
    pub fn export(&mut self, call: &Call, limits: &AccessLimits, reply: &mut Envelope) -> Result<()> {
        let file = call.get("file").map(Path::new);
        let format = call.get("as").map(str::parse).transpose()?.or(file.map(Format::of_file)).unwrap_or_default();
        let extension = if format == Format::Ad { "ad" } else { "rs" };
        let file = file.map(|file| limits.for_writing(file, extension)).transpose()?;
        if !self.busy.is_empty() {
            // Clauses are proposed from the last screen, which was still loading, so read it again if the app still runs.
            _ = self.step(&Command::Read(Read::Snapshot));
        }
        let test = self.transcript.export(format, call.get("name"), &self.root, &|text| self.backend.redact(text))?;
        let Some(path) = file else {
            reply.say(test);
            return Ok(());
        };
        save_new(&path, &test)?;
        reply.say(format!("saved {}", path.display()));
        reply.attach("export", path);
        Ok(())
    }

    /// The settled screen.
    pub fn observe(&mut self) -> Result<Arc<Snapshot>> {
        self.observe_with(Read::Snapshot)
    }

    /// As much of the settled screen as `read` asks for.
    pub fn observe_with(&mut self, read: Read) -> Result<Arc<Snapshot>> {
        // Half a page is of no use to an agent, but one that never finishes is waited for only once.
        let mut pauses = if self.is_loading() { &[] } else { PAUSES }.iter();
        while let Output::Snapshot { snapshot, busy } = self.step(&Command::Read(read.clone()))? {
            (self.latest, self.busy) = (snapshot, busy);
            let Some(pause) = pauses.next().filter(|_| self.is_loading()) else { break };
            std::thread::sleep(Duration::from_millis(*pause));
        }
        Ok(self.latest.clone())
    }

    fn is_loading(&self) -> bool {
        !self.busy.is_empty() && self.latest.nodes().iter().any(|node| node.unread.is_some())
    }

    /// The first line of a reply: the frame, whether the app has settled, and the title and URL if they changed.
    pub fn heading(&self, frame: u64, tree: &Snapshot, known: &Snapshot) -> String {
        let mut busy = self.busy.clone();
        busy.dedup();
        let mut line = match &busy[..] {
            [] => format!("@s{frame} settled"),
            busy => format!("@s{frame} not settled, busy with {}", quote(&shorten(&busy.join(", "), 100))),
        };
        if tree.title != known.title {
            line += &format!(" {}", quote(&shorten(&tree.title, 60)));
        }
        if tree.url != known.url {
            // An origin that the agent knows is left out.
            let origin = known.url.match_indices('/').nth(2).map(|(end, _)| end);
            let path = origin.filter(|end| tree.url.starts_with(&known.url[..=*end])).map(|end| &tree.url[end..]);
            line += &format!(" at {}", quote(&shorten(path.unwrap_or(&tree.url), 100)));
        }
        line
    }

    /// Replies with a snapshot.
    pub fn show(&mut self, tree: &Arc<Snapshot>, options: Options, reply: &mut Envelope) {
        let frame = self.frames.enter(tree);
        let is_part = options.root.is_some() || options.after.is_some();
        let known = if is_part { self.baseline.clone() } else { Arc::default() };
        let heading = self.heading(frame, tree, &known);
        let budget = options.budget.map(|budget| budget.saturating_sub(view::tokens(&heading)));
        let view = view::snapshot(tree, &Options { frame, budget, ..options });
        reply.put("left_out", view.left_out);
        self.put_view(tree, &heading, &view, reply);
        if !is_part {
            self.baseline = tree.clone();
        }
    }

    fn put_view(&mut self, tree: &Arc<Snapshot>, heading: &str, view: &View, reply: &mut Envelope) {
        self.frames.record_shown(tree, &view.shown);
        reply.say(heading);
        reply.say(&view.text);
        let mut controls: Vec<usize> = view.shown.iter().copied().filter(|at| tree[*at].is_control()).collect();
        controls.sort_unstable();
        controls.dedup();
        self.list(tree, &controls, reply);
    }

    /// Replies with what differs from the screen that the agent last saw. After an action, that ends the frame.
    pub fn show_change(&mut self, tree: &Arc<Snapshot>, budget: usize, reply: &mut Envelope) {
        if std::mem::take(&mut self.unreported) {
            self.frames.end();
        }
        let frame = self.frames.enter(tree);
        let before = std::mem::replace(&mut self.baseline, tree.clone());
        let heading = self.heading(frame, tree, &before);
        let budget = Some(budget.saturating_sub(view::tokens(&heading)));
        let view = view::change(&before, tree, &Options { budget, ..Options::screen(frame) });
        if view.whole_change {
            self.frames.carry_over(&before, tree);
        }
        self.put_view(tree, &heading, &view, reply);
    }

    /// Ends the frame if input was delivered, and says what that input changed.
    pub fn report(&mut self, reply: &mut Envelope) {
        if self.unreported {
            self.show_change(&self.latest.clone(), view::BUDGET, reply);
        }
    }

    /// A call's command, with each ref admitted and turned into its element.
    pub fn command(&self, call: &Call) -> Result<Command> {
        call.command_with(&mut |reference| self.frames.admit(reference).map(|_| Filter::Node(reference.element)))
    }

    /// Runs a call. The result of an action is left for [`Session::report`], so that a batch reports once.
    pub fn run(&mut self, call: &Call, limits: &AccessLimits, request: &Request, reply: &mut Envelope) -> Result<()> {
        let command = self.command(call)?;
        if call.verb.group == Group::Read {
            return self.read(call, &command, limits, reply);
        }
        if call.verb.group != Group::Check && (self.baseline.partial || self.baseline.nodes().is_empty()) {
            self.complete_baseline()?;
        }
        let mut sent = if call.verb.group == Group::Check { command.clone() } else { self.aimed(call)? };
        limits.admit(&mut sent, request)?;
        let result = self.step(&sent);
        self.record(&command, &result);
        if call.verb.group == Group::Check {
            result?;
            reply.say(if call.verb.name == "never" { "watching" } else { "holds" });
            return Ok(());
        }
        let output = match result {
            Err(error) if !error.delivered => {
                // A ref's element may have changed while the engine waited for it.
                let stale = (error.code == Code::TargetMissing).then(|| self.aimed(call).err()).flatten();
                return Err(stale.filter(|stale| stale.code == Code::StaleRef).unwrap_or(error));
            }
            delivered => delivered,
        };
        let stopped = matches!(command, Command::Act(Action::Device(Operation::Terminate | Operation::ClearData)));
        let after = if stopped { Ok(Arc::default()) } else { self.observe() };
        self.unreported = after.is_ok() && !stopped;
        if !self.unreported {
            self.frames.end();
        }
        let output = output?;
        after.map_err(Error::delivered)?;
        if stopped {
            reply.say("done; `open` starts the app again");
        }
        if let Output::Json(value) = output {
            reply.say(format!("= {}", quote_json(&value)));
            reply.put("value", value);
        }
        Ok(())
    }

    /// Reads all of the screen that the agent has seen the viewport of, so that changes out of view can be told too.
    fn complete_baseline(&mut self) -> Result<()> {
        let whole = self.observe()?;
        let is_first = self.baseline.nodes().is_empty();
        if is_first || view::change(&self.baseline, &whole, &Options::screen(0)).text == view::NO_CHANGE {
            self.frames.carry_over(&self.baseline, &whole);
            self.baseline = whole;
        }
        Ok(())
    }

    /// An action's command, after each ref's element is seen to be what the agent was shown.
    fn aimed(&mut self, call: &Call) -> Result<Command> {
        let mut now = None;
        call.command_with(&mut |reference| {
            let now = match &mut now {
                Some(now) => now,
                none => none.insert(self.observe()?),
            };
            let node = &now[self.frames.confirm(reference, now)?];
            // The name is part of the target, so it must still hold when the input goes out, and the journal has it.
            let element = Filter::Node(node.id);
            let pinned = !node.name.trim().is_empty() && !node.name.contains(uiproof_evidence::REDACTED);
            let named = || Locator::named(node.role, node.name.as_str()).and(element.clone());
            Ok(if pinned { Filter::FirstOf(vec![named()]) } else { element })
        })
    }

    /// A command's error without secrets. A refusal decides the verdict, also when the engine never saw the command.
    pub fn record_error(&mut self, error: Error) -> Error {
        let error = error.map_text(|text| self.backend.redact(text));
        if let (Code::PolicyDenied, Backend::Own { opened, .. }) = (error.code, &mut self.backend) {
            opened.engine.fail(error.clone(), None);
        }
        error
    }
}

/// A script's value on one line, cut to a size that a reply can carry.
fn quote_json(value: &serde_json::Value) -> String {
    uiproof_core::text::printable(&shorten(&value.to_string(), 2000))
}
