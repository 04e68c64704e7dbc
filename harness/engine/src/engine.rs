//! The engine's front: one command in, one recorded step out, and a verdict at the end.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::text::quote;
use uiproof_core::{
    Action, Adapter, Attachment, Check, Clause, Code, Command, Deadline, DeviceInfo, Ending, Entry, Error, Filter,
    Layer, Operation, Outcome, Output, PolicyCheck, Recorder, Result, Route, Snapshot, Source, Step, Verdict,
    VisualComparator, diff,
};

use crate::check::Probe;
use crate::ledger::{Fault, Ledger, Mark};
use crate::observer::Observer;
use crate::read_back::Filled;

/// How long collecting evidence may take. It is allowed after the contract's deadline too.
const EVIDENCE_TIME: Duration = Duration::from_secs(10);
/// How long the last look at the screen may take, and after one that fails, the evidence too.
const LAST_LOOK: Duration = Duration::from_secs(3);

/// What the config can change.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The default deadline of a check.
    pub check_time: Duration,
    /// How long an action waits for its target, and for its result to be read back.
    pub action_time: Duration,
    /// The cap on waiting for a new document's work, and on settling before an action or a read.
    pub load_time: Duration,
    /// Whether an uncaught page error is a failure, and not a warning.
    pub page_errors_fail: bool,
    /// The project's folder, where relative paths start.
    pub root: PathBuf,
    /// For the mutation check: the index in [`Engine::actions`] of an action to leave out.
    pub skip_action: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            check_time: Duration::from_secs(5),
            action_time: Duration::from_secs(5),
            load_time: Duration::from_secs(2),
            page_errors_fail: false,
            root: PathBuf::new(),
            skip_action: None,
        }
    }
}

/// What is learnt about a step while it runs.
#[derive(Default)]
pub(crate) struct Draft {
    pub source: Option<Source>,
    pub before: Option<Arc<Snapshot>>,
    pub target: Option<usize>,
    pub route: Option<Route>,
    pub confirmed: bool,
    /// Plain text went into a masked field.
    pub masked: bool,
    pub attachments: Vec<Attachment>,
}

/// One session with one app.
pub struct Engine {
    pub(crate) observer: Observer,
    pub(crate) ledger: Ledger,
    pub(crate) recorder: Option<Box<dyn Recorder>>,
    pub(crate) gate: Option<Box<dyn PolicyCheck>>,
    pub(crate) eye: Option<Box<dyn VisualComparator>>,
    /// Whether the app has been started.
    pub(crate) running: bool,
    pub(crate) before_last_action: Option<Arc<Snapshot>>,
    pub(crate) last_fill: Option<Filled>,
    server_has_ended: Option<Box<dyn Fn() -> bool + Send>>,
    actions: Vec<(String, Option<Source>)>,
    tracked_css: HashSet<String>,
    has_secrets: bool,
    evidence_time: Duration,
    steps: usize,
    /// The number of the first happening that no step has recorded.
    recorded_until: usize,
    outcome: Option<Outcome>,
}

impl Engine {
    /// An engine over `adapter`.
    pub fn new(adapter: Box<dyn Adapter>, settings: Settings) -> Self {
        Engine {
            observer: Observer::new(adapter, settings),
            ledger: Ledger::default(),
            recorder: None,
            gate: None,
            eye: None,
            running: false,
            before_last_action: None,
            last_fill: None,
            server_has_ended: None,
            actions: Vec::new(),
            tracked_css: HashSet::new(),
            has_secrets: false,
            evidence_time: EVIDENCE_TIME,
            steps: 0,
            recorded_until: 0,
            outcome: None,
        }
    }

    /// Records every step, and keeps secrets out of all that the engine gives back.
    pub fn with_recorder(self, recorder: Box<dyn Recorder>) -> Self {
        Engine { recorder: Some(recorder), ..self }
    }

    /// Asks `gate` before every command and every input.
    pub fn with_policy(self, gate: Box<dyn PolicyCheck>) -> Self {
        Engine { gate: Some(gate), ..self }
    }

    /// Judges visual conditions with `eye`.
    pub fn with_comparator(self, eye: Box<dyn VisualComparator>) -> Self {
        Engine { eye: Some(eye), ..self }
    }

    /// Asks `has_ended` about the app's server after an error and at the end. If it has, the app has crashed.
    pub fn with_server(self, has_ended: Box<dyn Fn() -> bool + Send>) -> Self {
        Engine { server_has_ended: Some(has_ended), ..self }
    }

    /// Sets the one deadline that bounds every later step.
    pub fn set_deadline(&mut self, deadline: Option<Deadline>) {
        self.observer.deadline = deadline;
    }

    /// The device.
    pub fn device(&self) -> &DeviceInfo {
        &self.observer.device
    }

    /// The actions so far, other than starting the app, in words.
    pub fn actions(&self) -> &[(String, Option<Source>)] {
        &self.actions
    }

    /// The present point in the run.
    pub fn mark(&self) -> Mark {
        self.ledger.mark()
    }

    /// Keeps the errors since `mark` from deciding the verdict. A crash, a broken `never`, a refusal by
    /// the policy and lost evidence still do.
    pub fn forgive(&mut self, mark: Mark) {
        self.ledger.forgive(mark);
    }

    /// Says that another session of the same contract made checks, so this one needs none of its own.
    pub fn checked_elsewhere(&mut self) {
        self.ledger.checked_elsewhere = true;
    }

    /// Records an error from outside any step, such as a panic.
    pub fn fail(&mut self, error: Error, source: Option<Source>) {
        self.ledger.fault(Fault { error, source, layer: None });
    }

    /// Keeps `secret` out of every output from now on.
    pub fn conceal(&mut self, secret: &str) {
        if let (Some(recorder), false) = (&mut self.recorder, secret.is_empty()) {
            self.has_secrets = true;
            recorder.conceal(secret);
        }
    }

    /// `text` without secrets.
    pub fn redact(&self, text: &str) -> String {
        self.recorder.as_ref().and_then(|recorder| recorder.redact(text)).unwrap_or_else(|| text.to_owned())
    }

    /// Runs one command as one step. An error is recorded, and decides the verdict unless it is forgiven.
    /// The output is redacted, as it is about to be shown.
    pub fn run(&mut self, command: &Command, source: Option<Source>) -> Result<Output> {
        self.run_unredacted(command, source).map(|output| self.redacted_output(output))
    }

    /// Like [`run`](Self::run), for a contract's own code, which must be able to compare what the app really shows.
    /// The error is redacted all the same.
    pub fn run_unredacted(&mut self, command: &Command, source: Option<Source>) -> Result<Output> {
        self.step(command.clone(), source, None)
    }

    /// Runs a check of [`Condition::Holds`](uiproof_core::Condition), asking `probe` whether it holds.
    pub fn holds(&mut self, check: &Check, source: Option<Source>, probe: &mut dyn FnMut() -> bool) -> Result<()> {
        self.step(Command::Check(check.clone()), source, Some(probe)).map(drop)
    }

    fn step(&mut self, mut command: Command, source: Option<Source>, probe: Option<Probe<'_>>) -> Result<Output> {
        self.observer.adapter_for_evidence()?;
        let began = Instant::now();
        let mut draft = Draft { source: source.clone(), ..Draft::default() };
        let result = self.carry_out(&mut command, probe, &mut draft);
        if let (true, Some(entry)) = (draft.masked, command.entry_mut()) {
            *entry = Entry::Secret { name: String::new(), value: None };
        }
        let layer = match &command {
            Command::Check(check) if check.clause != Clause::Require => Some(check.condition.layer()),
            _ => None,
        };
        let mut result = result.map_err(|error| {
            let error = self.account_for(error, source.clone(), layer);
            if draft.route.is_some() { error.delivered() } else { error }
        });
        self.pass_on_secrets();
        let step = Step {
            index: self.steps,
            command,
            source: source.clone(),
            target: draft.target,
            route: draft.route,
            confirmed: draft.confirmed,
            duration: began.elapsed(),
            error: result.as_ref().err().cloned(),
            before: draft.before,
            after: self.observer.last.clone(),
            changes: None,
            logs: self.observer.happenings.logs_since(self.recorded_until),
            requests: self.observer.happenings.requests_since(self.recorded_until),
            attachments: draft.attachments,
        };
        self.steps += 1;
        self.recorded_until = self.observer.happenings.next_number();
        if let Err(mut error) =
            self.with_recorder_and_adapter(|recorder, adapter, deadline| recorder.step(&step, adapter, deadline))
        {
            error.delivered = step.route.is_some();
            self.fail(error.clone(), source);
            result = result.and(Err(error));
        }
        result.map_err(|error| error.map_text(|text| self.redact(text)))
    }

    fn carry_out(&mut self, command: &mut Command, probe: Option<Probe<'_>>, draft: &mut Draft) -> Result<Output> {
        if let Some(Entry::Secret { name, value }) = command.entry_mut() {
            let secret = value.take().or_else(|| std::env::var(&*name).ok().filter(|secret| !secret.is_empty()));
            let secret = secret.ok_or_else(|| {
                Error::new(Code::SecretMissing, format!("the secret {} is not set", quote(name)))
                    .hint(format!("set the environment variable {}", uiproof_core::text::printable(name)))
            })?;
            self.conceal(value.insert(secret));
        }
        if let Some(gate) = &mut self.gate {
            gate.admit(command)?;
        }
        for filter in command.locators().into_iter().flat_map(|locator| locator.all_filters()) {
            if let Filter::Css(selector) = filter
                && !self.tracked_css.contains(selector)
            {
                let (adapter, deadline) = self.observer.adapter()?;
                adapter.track_css(selector, deadline)?;
                self.tracked_css.insert(selector.clone());
            }
        }
        match &*command {
            Command::Act(action) => {
                if !matches!(action, Action::Device(Operation::Launch(_))) {
                    self.actions.push((String::new(), draft.source.clone()));
                }
                let skipped = self.observer.settings.skip_action.take_if(|index| *index + 1 == self.actions.len());
                let result =
                    if skipped.is_some() { Ok(Output::Done { element: None }) } else { self.act(action, draft) };
                // Only now is it known whether the text was a password.
                let words = self.redact(&command.to_string());
                if let Some((last, _)) = self.actions.last_mut().filter(|(last, _)| last.is_empty()) {
                    *last = words;
                }
                result
            }
            Command::Check(check) => {
                // A check takes over from reading back: it may well be about a value that the app rejects.
                self.last_fill = None;
                self.check(check, probe, draft).map(|()| Output::Done { element: None })
            }
            Command::Read(read) => self.read(read, draft),
        }
    }

    /// Enters a step's error in the ledger. A crash or a broken `never` that came with it takes its place.
    fn account_for(&mut self, error: Error, source: Option<Source>, layer: Option<Layer>) -> Error {
        self.observer.look_for_faults();
        let mut faults: Vec<Fault> = self.observer.faults.drain(..).collect();
        faults.extend(self.server_crash());
        if faults.is_empty() {
            faults.push(Fault { error, source: None, layer });
        }
        let first = faults[0].error.clone();
        for fault in faults {
            self.ledger.fault(Fault { source: fault.source.or_else(|| source.clone()), ..fault });
        }
        first
    }

    fn server_crash(&mut self) -> Option<Fault> {
        self.server_has_ended.take_if(|has_ended| has_ended()).map(|_| {
            let error = Error::new(Code::AppCrashed, "the app crashed: its server ended");
            Fault { error: error.hint("the evidence has its last output"), source: None, layer: None }
        })
    }

    pub(crate) fn pass_on_secrets(&mut self) {
        for secret in std::mem::take(&mut self.observer.secrets) {
            self.conceal(&secret);
        }
    }

    pub(crate) fn with_recorder_and_adapter(
        &mut self,
        record: impl FnOnce(&mut dyn Recorder, &mut dyn Adapter, Deadline) -> Result<()>,
    ) -> Result<()> {
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        record(recorder.as_mut(), self.observer.adapter_for_evidence()?, Deadline::after(self.evidence_time))
    }

    pub(crate) fn redacted(&self, tree: Arc<Snapshot>) -> Arc<Snapshot> {
        match &self.recorder {
            Some(recorder) if self.has_secrets || recorder.redact(&tree.url).is_some() => {
                recorder.redact_tree(&tree).map_or(tree, Arc::new)
            }
            _ => tree,
        }
    }

    fn redacted_output(&self, mut output: Output) -> Output {
        let mut texts: Vec<&mut String> = Vec::new();
        match &mut output {
            Output::Snapshot { snapshot, busy } => {
                *snapshot = self.redacted(snapshot.clone());
                texts.extend(busy);
            }
            Output::Elements { snapshot, .. } => *snapshot = self.redacted(snapshot.clone()),
            Output::Text(text) => texts.extend(text),
            Output::Json(value) => {
                let mut values = vec![value];
                while let Some(value) = values.pop() {
                    match value {
                        serde_json::Value::String(text) => texts.push(text),
                        serde_json::Value::Array(items) => values.extend(items),
                        serde_json::Value::Object(fields) => {
                            let all = std::mem::take(fields).into_iter();
                            fields.extend(all.map(|(key, value)| (self.redact(&key), value)));
                            values.extend(fields.values_mut());
                        }
                        _ => {}
                    }
                }
            }
            Output::Windows(windows) => {
                texts.extend(windows.iter_mut().flat_map(|window| [&mut window.title, &mut window.url]))
            }
            Output::Logs(lines) => texts.extend(lines.iter_mut().map(|line| &mut line.text)),
            Output::Requests(requests) => texts.extend(requests.iter_mut().map(|request| &mut request.url)),
            Output::Done { .. } | Output::Picture(_) => {}
        }
        texts.into_iter().for_each(|text| *text = self.redact(text));
        output
    }

    /// Ends the run: settles under any `never` clauses, writes the evidence and closes the app.
    /// Later calls give the same outcome.
    pub fn finish(&mut self) -> Outcome {
        if let Some(outcome) = &self.outcome {
            return outcome.clone();
        }
        if self.ledger.is_clean() {
            let ended = if self.observer.watches.is_empty() { self.await_late_errors() } else { self.end_watches() };
            if let Err(error) = ended {
                self.account_for(error, None, None);
            }
            self.server_crash().into_iter().for_each(|fault| self.ledger.fault(fault));
        }
        if !self.ledger.is_clean() && self.running {
            // The evidence should show the screen as it ended. If it cannot be read, the last tree must do.
            self.observer.watches.clear();
            self.observer.deadline = Some(Deadline::after(LAST_LOOK));
            if self.observer.snapshot(Deadline::after(Duration::ZERO)).is_err() {
                self.evidence_time = LAST_LOOK;
            }
            self.observer.faults.drain(..).for_each(|fault| self.ledger.fault(fault));
        }
        self.pass_on_secrets();
        let mut outcome = self.redacted_outcome();
        let ending = Ending {
            outcome: &mut outcome,
            before_last_action: self.before_last_action.clone(),
            last: self.observer.last.clone(),
            logs: self.observer.happenings.logs_since(self.recorded_until),
            requests: self.observer.happenings.requests_since(self.recorded_until),
        };
        if let Err(error) =
            self.with_recorder_and_adapter(|recorder, adapter, deadline| recorder.end(ending, adapter, deadline))
        {
            self.observer.warn(format!("the evidence is incomplete: {error}"));
            self.fail(error, None);
            outcome = Outcome { evidence: outcome.evidence, ..self.redacted_outcome() };
        }
        self.observer.close();
        self.outcome.insert(outcome).clone()
    }

    /// A crash after the last check still fails, and so does a page error when the config says so.
    fn await_late_errors(&mut self) -> Result<()> {
        if self.running && self.observer.settings.page_errors_fail {
            self.observer.settle_briefly()?;
        }
        self.observer.wait(Duration::ZERO)
    }

    fn redacted_outcome(&self) -> Outcome {
        let mut outcome = self.ledger.outcome();
        outcome.error = outcome.error.map(|error| error.map_text(|text| self.redact(text)));
        outcome.warnings = self.observer.warnings.iter().map(|warning| self.redact(warning)).collect();
        if let (true, Some(before), Some(last)) =
            (outcome.verdict != Verdict::Pass, &self.before_last_action, &self.observer.last)
        {
            let (before, last) = (self.redacted(before.clone()), self.redacted(last.clone()));
            outcome.changed = Some(diff(&before, &last).iter().map(|change| change.line(&before, &last)).collect());
        }
        outcome
    }
}
