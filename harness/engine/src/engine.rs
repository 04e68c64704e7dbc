//! The engine's front: one command in, one recorded step out, and a verdict at the end.

use std::time::{Duration, Instant};

use uiproof_core::{
    Action, Adapter, Check, Clause, Code, Command, Deadline, DeviceInfo, Ending, Entry, Error, Extent, Operation,
    Outcome, Output, PolicyCheck, Read, Recorder, Result, Scope, Snapshot, Source, Step, Verdict, VisualComparator,
};

use crate::act::Actor;
use crate::check::{Checker, Probe};
use crate::draft::Draft;
use crate::evidence::Evidence;
use crate::history::Sent;
use crate::observer::Observer;
use crate::results::{Fault, Mark, Origin, Results};
use crate::settings::Settings;
use crate::{causes, download, look_ahead, read};

/// How long the last reading of the screen may take, and after one that fails, the evidence too.
const LAST_READING: Duration = Duration::from_secs(3);

/// Is told of each step as it begins: its verb and target, and its line.
pub type OnStep = Box<dyn Fn(&str, Option<&Source>) + Send>;

/// One session with one app.
pub struct Engine {
    observer: Observer,
    evidence: Evidence,
    results: Results,
    policy: Option<Box<dyn PolicyCheck>>,
    comparator: Option<Box<dyn VisualComparator>>,
    server_has_ended: Option<Box<dyn Fn() -> bool + Send>>,
    on_step: Option<OnStep>,
    actions: Vec<(String, Option<Source>)>,
    steps: usize,
    /// The number of the first event that no step has recorded.
    recorded_until: usize,
    outcome: Option<Outcome>,
}

impl Engine {
    /// An engine over `adapter`.
    pub fn new(adapter: Box<dyn Adapter>, settings: Settings) -> Self {
        Engine {
            observer: Observer::new(adapter, settings),
            evidence: Evidence::new(),
            results: Results::default(),
            policy: None,
            comparator: None,
            server_has_ended: None,
            on_step: None,
            actions: Vec::new(),
            steps: 0,
            recorded_until: 0,
            outcome: None,
        }
    }

    /// Records every step, and keeps secrets out of all that the engine gives back.
    pub fn with_recorder(mut self, recorder: Box<dyn Recorder>) -> Self {
        self.evidence.recorder = Some(recorder);
        self
    }

    /// Asks `policy` before every command and every input.
    pub fn with_policy(self, policy: Box<dyn PolicyCheck>) -> Self {
        Engine { policy: Some(policy), ..self }
    }

    /// Judges visual conditions with `comparator`.
    pub fn with_comparator(self, comparator: Box<dyn VisualComparator>) -> Self {
        Engine { comparator: Some(comparator), ..self }
    }

    /// Asks `has_ended` about the app's server after an error and at the end. If it has, the app has crashed.
    pub fn with_server(self, has_ended: Box<dyn Fn() -> bool + Send>) -> Self {
        Engine { server_has_ended: Some(has_ended), ..self }
    }

    /// Tells `on_step` of each step as it begins.
    pub fn with_progress(self, on_step: OnStep) -> Self {
        Engine { on_step: Some(on_step), ..self }
    }

    /// Sets the one deadline that bounds every later step.
    pub fn set_deadline(&mut self, deadline: Option<Deadline>) {
        self.observer.device.deadline = deadline;
    }

    /// The device.
    pub fn device(&self) -> &DeviceInfo {
        &self.observer.device.info
    }

    /// The actions so far, other than starting the app, in words.
    pub fn actions(&self) -> &[(String, Option<Source>)] {
        &self.actions
    }

    /// The present point in the run.
    pub fn mark(&self) -> Mark {
        self.results.mark()
    }

    /// Keeps the errors since `mark` from deciding the verdict. A crash, a `never` that is broken or has lost its
    /// watch, a refusal by the policy, lost evidence and an action whose effect is unknown still do.
    pub fn forgive(&mut self, mark: Mark) {
        self.results.forgive(mark, &[Origin::Step]);
    }

    /// Also forgives an action whose effect is unknown, for a caller that is shown the screen that came of it.
    pub fn forgive_shown(&mut self, mark: Mark) {
        self.results.forgive(mark, &[Origin::Step, Origin::UnknownEffect]);
    }

    /// Says that another session of the same contract made checks, so this one needs none of its own.
    pub fn checked_elsewhere(&mut self) {
        self.results.checked_elsewhere = true;
    }

    /// Records an error from outside any step, such as a panic.
    pub fn fail(&mut self, error: Error, source: Option<Source>) {
        self.results.fault(Fault { error, source, layer: None, origin: Origin::Step });
    }

    /// Adds what a reader should know even on a pass.
    pub fn warn(&mut self, warning: String) {
        self.observer.warn(warning);
    }

    /// Keeps `secret` out of every output from now on.
    pub fn conceal(&mut self, secret: &str) {
        self.evidence.conceal(secret);
    }

    /// `text` without secrets.
    pub fn redact(&self, text: &str) -> String {
        self.evidence.redact(text)
    }

    /// Runs one command as one step. An error is recorded, and decides the verdict unless it is forgiven.
    /// The output is for showing: it is redacted, and elements come with the whole screen around them.
    pub fn run(&mut self, command: &Command, source: Option<Source>) -> Result<Output> {
        let gives_elements = matches!(command, Command::Read(Read::All(_) | Read::One(_)));
        let extent = if gives_elements { Extent::Whole } else { Extent::Candidates };
        self.step(command.clone(), extent, source, None).map(|output| self.evidence.redact_output(output))
    }

    /// Like [`run`](Self::run), for a contract's own code, which must be able to compare what the app really shows.
    /// The error is redacted all the same.
    pub fn run_unredacted(&mut self, command: &Command, source: Option<Source>) -> Result<Output> {
        self.step(command.clone(), Extent::Candidates, source, None)
    }

    /// Like [`run`](Self::run), for someone who tries things while the contract is paused. Their errors are forgiven,
    /// and after anything but a read the run cannot pass: they may have done the app's work for it.
    pub fn run_while_paused(&mut self, command: &Command) -> Result<Output> {
        let mark = self.mark();
        let result = self.run(command, None);
        self.forgive_shown(mark);
        if !matches!(command, Command::Read(_)) {
            let error =
                Error::new(Code::Interrupted, format!("`{}` was used while the contract was paused", command.verb()));
            self.results.fault(Fault::of_run(error.hint("remove the pause, and run it again"), None, None));
        }
        result
    }

    /// Runs a check of [`Condition::Holds`](uiproof_core::Condition), asking `probe` whether it holds.
    pub fn holds(&mut self, check: &Check, source: Option<Source>, probe: &mut dyn FnMut() -> bool) -> Result<()> {
        self.holds_or_why(check, source, &mut || Ok(probe()))
    }

    /// As [`holds`](Self::holds). An error of `probe` says why it does not hold, or why that is not known.
    pub fn holds_or_why(&mut self, check: &Check, source: Option<Source>, probe: Probe<'_>) -> Result<()> {
        self.step(Command::Check(check.clone()), Extent::Candidates, source, Some(probe)).map(drop)
    }

    fn step(
        &mut self,
        mut command: Command,
        extent: Extent,
        source: Option<Source>,
        probe: Option<Probe<'_>>,
    ) -> Result<Output> {
        self.observer.device.adapter_for_evidence()?;
        if let Some(on_step) = &self.on_step {
            // Text that is entered may turn out to be a password.
            let target = command.locators().first().map(|target| format!(" {target}")).unwrap_or_default();
            on_step(&self.evidence.redact(&format!("{}{target}", command.verb())), source.as_ref());
        }
        let began = Instant::now();
        let mut draft = Draft { source: source.clone(), ..Draft::default() };
        let result = self.dispatch(&mut command, extent, probe, &mut draft);
        let has_masked_target = |tree: &Snapshot| match draft.target {
            Some(at) => tree[at].masked,
            None => tree.nodes().iter().any(|node| node.focused && node.masked),
        };
        if let Some(typing) = command.as_typing().filter(|_| draft.before.as_deref().is_some_and(has_masked_target)) {
            (command, draft.masked) = (typing, true);
        }
        let found_no_field = result.is_err() && draft.target.is_none() && draft.route.is_none();
        match command.entry_mut() {
            Some(entry) if draft.masked => *entry = Entry::Secret { name: String::new(), value: None },
            // It may have been meant for a password field.
            Some(Entry::Plain(text)) if found_no_field => *text = "•".repeat(text.chars().count()),
            _ => {}
        }
        if let Some((words, _)) = self.actions.last_mut().filter(|(words, _)| words.is_empty()) {
            *words = self.evidence.redact(&command.to_string());
        }
        if draft.route.is_some() {
            let is_launch = matches!(command, Command::Act(Action::Device(Operation::Launch(_))));
            let words = self.actions.last().filter(|_| !is_launch).map(|(words, _)| words.clone());
            self.observer.history.actions.push(Sent { first_event: self.observer.action_began, words });
        }
        let layer = match &command {
            Command::Check(check) if check.clause != Clause::Require => Some(check.condition.layer()),
            _ => None,
        };
        let mut result = result.map_err(|error| {
            let error = if draft.route.is_some() { error.delivered() } else { error };
            let origin = origin_of(&error, &draft);
            let error = self.add_fault(Fault { error, source: source.clone(), layer, origin });
            if draft.route.is_some() { error.delivered() } else { error }
        });
        let after = self.observer.last.clone();
        let changes = self.observer.history.take_step_changes();
        let (events, input) = (&self.observer.events, self.observer.action_began.max(self.recorded_until));
        let step = Step {
            after_input: (events.logs_since(input).len(), events.requests_since(input).len()),
            index: self.steps,
            command,
            source: source.clone(),
            target: draft.target,
            route: draft.route,
            confirmed: draft.confirmed,
            duration: began.elapsed(),
            error: result.as_ref().err().cloned(),
            changes: (!changes.is_empty() || draft.before.iter().chain(&after).any(|tree| tree.partial))
                .then_some(changes),
            before: draft.before,
            after,
            logs: self.observer.events.logs_since(self.recorded_until),
            requests: self.observer.events.requests_since(self.recorded_until),
            attachments: draft.attachments,
        };
        self.steps += 1;
        self.recorded_until = self.observer.events.next_number();
        let observer = &mut self.observer;
        if let Err(mut error) =
            self.evidence.record(observer, |recorder, adapter, time| recorder.step(&step, adapter, time))
        {
            error.delivered = step.route.is_some();
            self.fail(error.clone(), source);
            result = result.and(Err(error));
        }
        result.map_err(|error| self.evidence.redact_error(error))
    }

    fn dispatch(
        &mut self,
        command: &mut Command,
        extent: Extent,
        probe: Option<Probe<'_>>,
        draft: &mut Draft,
    ) -> Result<Output> {
        if let Some(secret @ Entry::Secret { .. }) = command.entry_mut() {
            secret.read_secret()?;
            self.conceal(secret.expose());
        }
        let Engine { observer, evidence, policy, comparator, .. } = self;
        policy.as_mut().map_or(Ok(()), |policy| policy.admit(command))?;
        let scope = Scope::of(command.locators()).with_extent(extent);
        match &*command {
            Command::Act(action) => {
                if !matches!(action, Action::Device(Operation::Launch(_))) {
                    // Its words are added once it is known whether its text is a password.
                    self.actions.push((String::new(), draft.source.clone()));
                }
                if observer.settings.skip_action.take_if(|index| *index + 1 == self.actions.len()).is_some() {
                    return Ok(Output::Done { element: None });
                }
                if observer.device.running {
                    std::thread::sleep(observer.settings.slow_motion);
                }
                Actor { action, scope, observer, evidence, policy, draft }.run()
            }
            Command::Check(check) => {
                let result = Checker { observer, evidence, comparator, probe, draft }.run(check);
                observer.fills.checked(&check.condition, observer.last.as_deref());
                result?;
                if matches!(check.clause, Clause::Expect | Clause::Ensure) {
                    self.results.held(check.condition.layer());
                }
                Ok(Output::Done { element: None })
            }
            Command::Read(what) => read::read(observer, evidence, (what, scope), draft),
        }
    }

    /// Enters a step's fault in the results. A crash or a broken `never` that came with it takes its place.
    fn add_fault(&mut self, fault: Fault) -> Error {
        self.observer.catch_up();
        let source = fault.source.clone();
        let mut faults: Vec<Fault> = self.observer.faults.drain(..).collect();
        faults.extend(self.server_crash());
        if faults.is_empty() {
            faults.push(fault);
        }
        self.evidence.learn_secrets(&mut self.observer);
        for Fault { error, .. } in &mut faults {
            error.causes = causes::likely(error, &self.observer, &self.evidence);
        }
        let first = faults[0].error.clone();
        for fault in faults {
            self.results.fault(Fault { source: fault.source.or_else(|| source.clone()), ..fault });
        }
        first
    }

    fn server_crash(&mut self) -> Option<Fault> {
        self.server_has_ended.take_if(|has_ended| has_ended()).map(|_| {
            let error = Error::new(Code::AppCrashed, "the app crashed: its server ended");
            Fault::of_run(error.hint("the evidence has its last output"), None, None)
        })
    }

    /// [Concludes](Self::conclude) the run, and closes the app.
    pub fn finish(&mut self) -> Outcome {
        let outcome = self.conclude();
        self.observer.device.close();
        outcome
    }

    /// Ends the run: looks ahead, and writes the evidence. Later calls give the same outcome,
    /// whatever steps are taken in between.
    pub fn conclude(&mut self) -> Outcome {
        if let Some(outcome) = &self.outcome {
            return outcome.clone();
        }
        if self.results.is_clean() {
            if let Err(error) = look_ahead::end(&mut self.observer, &mut self.results) {
                self.add_fault(Fault::of_run(error, None, None));
            }
            self.observer.fills.take_faults().into_iter().for_each(|fault| self.results.fault(fault));
            self.server_crash().into_iter().for_each(|fault| self.results.fault(fault));
        }
        if !self.results.is_clean() && self.observer.device.running {
            // The evidence should show the screen as it ended. If it cannot be read, the last tree must do.
            self.observer.watches.active.clear();
            self.observer.device.deadline = Some(Deadline::after(LAST_READING));
            if self.observer.observe(&Scope::whole(), Deadline::after(Duration::ZERO)).is_err() {
                self.evidence.time = LAST_READING;
            }
            self.observer.faults.drain(..).for_each(|fault| self.results.fault(fault));
        }
        self.evidence.learn_secrets(&mut self.observer);
        let warnings = self.observer.device.adapter_for_evidence().map(|adapter| adapter.warnings());
        warnings.into_iter().flatten().for_each(|warning| self.observer.warn(warning));
        let passed = self.results.outcome().verdict == Verdict::Pass;
        let downloads = if passed { Vec::new() } else { download::for_evidence(&mut self.observer, &self.evidence) };
        let mut outcome = self.redacted_outcome();
        let ending = Ending {
            outcome: &mut outcome,
            before_last_action: (!passed).then(|| self.observer.history.before_last_action()).flatten(),
            last: self.observer.last.clone(),
            downloads,
            logs: self.observer.events.logs_since(self.recorded_until),
            requests: self.observer.events.requests_since(self.recorded_until),
        };
        let observer = &mut self.observer;
        if let Err(error) =
            self.evidence.record(observer, |recorder, adapter, time| recorder.end(ending, adapter, time))
        {
            self.observer.warn(format!("the evidence is incomplete: {error}"));
            self.fail(error, None);
            outcome = Outcome { evidence: outcome.evidence, ..self.redacted_outcome() };
        }
        self.evidence.has_ended = true;
        self.outcome.insert(outcome).clone()
    }

    fn redacted_outcome(&self) -> Outcome {
        let Engine { observer, evidence, .. } = self;
        let mut outcome = self.results.outcome();
        if let Some(error) = outcome.error.as_mut().filter(|error| error.code == Code::Panic) {
            error.causes = causes::likely(error, observer, evidence);
        }
        outcome.error = outcome.error.map(|error| evidence.redact_error(error));
        outcome.other_errors.iter_mut().for_each(|(error, _)| *error = evidence.redact_error(error.clone()));
        let unnoticed = if outcome.error.is_none() { causes::server_errors(observer, evidence) } else { Vec::new() };
        outcome.warnings = observer.warnings.iter().chain(&unnoticed).map(|warning| evidence.redact(warning)).collect();
        outcome.warnings.retain(|warning| outcome.error.as_ref().is_none_or(|error| !error.causes.contains(warning)));
        if outcome.verdict != Verdict::Pass
            && let (Some(before), Some(last)) = (observer.history.before_last_action(), &observer.last)
        {
            let lines =
                observer.history.action_changes(&evidence.redact_tree(before), &evidence.redact_tree(last.clone()));
            outcome.changed = Some(lines.iter().map(|line| evidence.redact(line)).collect());
        }
        outcome
    }
}

/// Whether it is known what a step that went wrong did to the app.
fn origin_of(error: &Error, draft: &Draft) -> Origin {
    match error.code {
        Code::DeliveryUnknown => Origin::UnknownEffect,
        Code::ConnectionLost | Code::DeadlineExceeded if draft.attempted => Origin::UnknownEffect,
        Code::Unsupported if error.delivered => Origin::UnknownEffect,
        _ => Origin::Step,
    }
}
