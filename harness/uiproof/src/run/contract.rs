//! One run of one contract: its body on a thread of its own, and a watchdog on the test's thread.

use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use uiproof_core::{
    Action, Code, Command, Deadline, Error, Operation, Outcome, Platform as Kind, Result, Source, Verdict, locked,
    show_duration,
};
use uiproof_host::{Plan, redact};
use uiproof_support::Lock;

use super::body::Returned;
use super::output::{self, Printed};
use super::sign_in::SignIn;
use crate::project::{host, unstarted};
use crate::session::{Owner, RUNTIME, SharedSession, StepFailure};
use crate::{Options, Platform, Session, Web, panics};

/// How long past the deadline the watchdog waits, so that a running step can report its own, better error first.
const GRACE: Duration = Duration::from_secs(2);
/// How long the watchdog waits for a step that is still collecting evidence to release the engine.
const STEP_END_TIMEOUT: Duration = Duration::from_secs(15);
/// The stack size of a main thread. A spawned thread gets only 2 MiB by default.
const STACK_BYTES: usize = 8 << 20;

/// One test: a contract on one platform and device, with one case.
pub struct Contract {
    /// The test's path, starting with its crate.
    pub path: &'static str,
    /// The doc comment.
    pub description: &'static str,
    /// The file that it is written in.
    pub file: &'static str,
    /// The line of its name.
    pub line: u32,
    /// Whether it has `#[ignore]`.
    pub ignored: bool,
    /// The pinned device.
    pub device: Option<&'static str>,
    /// The group whose contracts run one at a time.
    pub serial: Option<&'static str>,
    /// The function whose sign-in the first session starts with.
    pub signed_in: Option<SignIn>,
    /// The other arguments.
    pub options: fn() -> Options,
    /// Opens the sessions, runs `setup`, and calls the user's function.
    pub body: fn(&Run),
}

inventory::collect!(Contract);

impl Contract {
    /// The crate, and the test's name as libtest has it.
    fn suite_and_name(&self) -> (&'static str, &'static str) {
        self.path.split_once("::").unwrap_or(("", self.path))
    }

    pub(super) fn name(&self) -> &'static str {
        self.suite_and_name().1
    }

    fn source(&self) -> Source {
        Source { file: self.file.to_owned(), line: self.line }
    }
}

/// An action of a contract's body, which the mutation check can leave out.
#[derive(Clone)]
pub(super) struct ActionRecord {
    session: usize,
    index: usize,
    pub words: String,
    pub source: Option<Source>,
}

/// How a run ended, and what its body did.
#[derive(Clone)]
pub(super) struct RunResult {
    pub outcome: Outcome,
    pub actions: Vec<ActionRecord>,
    /// The first session's plan.
    pub plan: Plan,
}

enum Progress {
    ClockStarted(Duration),
    Ended,
}

/// Tells the watchdog that the body's thread is over, however it ended.
struct NotifyOnDrop(mpsc::Sender<Progress>);

impl Drop for NotifyOnDrop {
    fn drop(&mut self) {
        let _ = self.0.send(Progress::Ended);
    }
}

/// What a run is for.
pub(super) enum Purpose {
    /// A test, whose first session starts with this saved state, if any.
    Test(Option<PathBuf>),
    /// Signing in, and saving the state to this file.
    SignIn(PathBuf),
}

/// One run of a contract. The code that `#[contract]` generates calls its methods.
pub struct Run {
    contract: &'static Contract,
    left_out: Option<ActionRecord>,
    purpose: Purpose,
    progress: mpsc::Sender<Progress>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    plans: Vec<Plan>,
    sessions: Vec<Arc<SharedSession>>,
    /// How many actions each session had taken when `setup` was over.
    set_up: Vec<usize>,
    ran: Option<RunResult>,
}

/// The error that ends a run early, its line, and the session whose engine has recorded it already, if any.
struct Cause(Error, Option<Source>, Option<Arc<SharedSession>>);

/// Runs the contract, leaving out one action if asked.
pub(super) fn run_once(
    contract: &'static Contract,
    left_out: Option<&ActionRecord>,
    printed: Option<Printed>,
) -> RunResult {
    match contract.signed_in.as_ref().map(|sign_in| sign_in.state(contract, printed.clone())).transpose() {
        Ok(state) => execute(contract, left_out, printed, Purpose::Test(state)),
        Err(error) => Run::new(contract, left_out, Purpose::Test(None)).0.conclude(Some(Cause(error, None, None))),
    }
}

/// Runs the contract's body under the watchdog.
pub(super) fn execute(
    contract: &'static Contract,
    left_out: Option<&ActionRecord>,
    printed: Option<Printed>,
    purpose: Purpose,
) -> RunResult {
    let (run, inbox) = Run::new(contract, left_out, purpose);
    let _lock = match contract.serial.map(lock_serial_group).transpose() {
        Ok(turn) => turn,
        Err(error) => return run.conclude(Some(Cause(error, None, None))),
    };
    let shared = run.clone();
    let thread =
        std::thread::Builder::new().name(contract.name().to_owned()).stack_size(STACK_BYTES).spawn(move || {
            let _notify = NotifyOnDrop(shared.progress.clone());
            panics::silence_this_thread();
            output::capture_in(printed);
            // Pools and clients spawn tasks when they are made and dropped, also in synchronous code.
            let _runtime = RUNTIME.enter();
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (contract.body)(&shared))) {
                shared.conclude(Some(match panic.downcast::<StepFailure>() {
                    Ok(stop) => Cause(stop.error, stop.source, stop.session),
                    Err(panic) => {
                        let (error, source) = panics::caught(&*panic);
                        Cause(error, source, None)
                    }
                }));
            }
        });
    if let Err(error) = thread {
        let error = Error::new(Code::Interrupted, format!("could not start the contract's thread: {error}"));
        return run.conclude(Some(Cause(error, None, None)));
    }
    // Starting the app and the device has limits of its own.
    if let Ok(Progress::ClockStarted(time)) = inbox.recv()
        && let Err(RecvTimeoutError::Timeout) = inbox.recv_timeout(time.saturating_add(GRACE))
    {
        // If there is a verdict already, the thread is only dropping the results of `setup`, so give it more time.
        let has_verdict = locked(&run.state).ran.is_some();
        if locked(&run.state).sessions.iter().any(|session| session.has_paused.load(Ordering::SeqCst)) {
            let _ = inbox.recv();
        } else if !has_verdict || inbox.recv_timeout(STEP_END_TIMEOUT).is_err() {
            return run.time_out(time);
        }
    }
    run.conclude(None)
}

fn lock_serial_group(group: &str) -> Result<Lock> {
    Lock::acquire(&format!("serial group {group}"), Deadline::after(host()?.config().timeouts.lease))
}

/// A phone holds one session, so a contract with too few phones would wait for its own lease.
fn enough_phones(platform: Kind, needed: usize) -> Result<()> {
    if needed == 1 || !matches!(platform, Kind::Android | Kind::Ios) {
        return Ok(());
    }
    let found = uiproof_host::devices(Some(platform), Deadline::after(Duration::from_secs(60))).len();
    if (1..needed).contains(&found) {
        let message = format!("the contract needs {needed} {} devices, and found {found}", platform.as_str());
        return Err(Error::new(Code::DeviceUnavailable, message).hint("connect or start another"));
    }
    Ok(())
}

impl Run {
    fn new(
        contract: &'static Contract,
        left_out: Option<&ActionRecord>,
        purpose: Purpose,
    ) -> (Arc<Run>, mpsc::Receiver<Progress>) {
        let (progress, inbox) = mpsc::channel();
        (Arc::new(Run { contract, left_out: left_out.cloned(), purpose, progress, state: Mutex::default() }), inbox)
    }

    fn plan(&self) -> Plan {
        let (suite, name) = self.contract.suite_and_name();
        let lines = self.contract.description.lines().map(|line| line.strip_prefix(' ').unwrap_or(line));
        Plan {
            name: name.to_owned(),
            suite: suite.to_owned(),
            description: lines.collect::<Vec<_>>().join("\n"),
            source: Some(self.contract.source()),
            device: self.contract.device.map(str::to_owned),
            configured_only: true,
            runs_alone: std::env::args_os().any(|word| word == "--exact")
                && std::env::var_os("NEXTEST_RUN_ID").is_none(),
            mutant: self.left_out.is_some(),
            ..(self.contract.options)().plan
        }
    }

    /// Opens the contract's next session.
    pub fn open<P: Platform>(&self) -> Session<P> {
        let shared = self.open_shared(P::KIND);
        let shared =
            shared.unwrap_or_else(|error| resume_unwind(Box::new(StepFailure { session: None, error, source: None })));
        let is_first = locked(&self.state).sessions.len() == 1;
        if let (Purpose::Test(Some(state)), true) = (&self.purpose, is_first) {
            let (load, source) =
                (Command::Act(Action::Device(Operation::LoadState(state.clone()))), self.contract.source());
            if let Err(error) = shared.engine(|engine| engine.run(&load, Some(source.clone()))).flatten() {
                resume_unwind(Box::new(StepFailure { session: Some(shared), error, source: Some(source) }));
            }
        }
        Session::new(shared)
    }

    fn open_shared(&self, platform: Kind) -> Result<Arc<SharedSession>> {
        let earlier = locked(&self.state).plans.clone();
        let skip_action =
            self.left_out.as_ref().filter(|action| action.session == earlier.len()).map(|action| action.index);
        let mut plan = Plan { platform: Some(platform), skip_action, ..self.plan() };
        if let Some(first) = earlier.first() {
            plan.name += &format!("_session_{}", earlier.len() + 1);
            if first.platform != plan.platform {
                // These were written for the first session's platform. A start's name may be known here too.
                let known = |start: &String| {
                    host().and_then(|host| host.start_named(&plan, start)).is_ok_and(|to| to != *start)
                };
                plan = Plan { device: None, viewport: None, start: plan.start.clone().filter(known), ..plan };
            }
        }
        enough_phones(platform, earlier.iter().filter(|plan| plan.platform == Some(platform)).count() + 1)?;
        locked(&self.state).plans.push(plan.clone());
        let shared = SharedSession::new(host()?.open(&plan)?, plan, Owner::Contract);
        let mut state = locked(&self.state);
        state.sessions.iter().for_each(|earlier| shared.share_secrets_with(earlier));
        state.sessions.push(shared.clone());
        Ok(shared)
    }

    /// Runs a script as the whole of this test. The first of a folder gets the files that the macro saw there.
    #[cfg(feature = "scripts")]
    pub fn script(&self, file: &str, folder: Option<(&str, &[&str])>) {
        let plan = Plan {
            configured_only: false,
            skip_action: self.left_out.as_ref().map(|action| action.index),
            ..self.plan()
        };
        let (outcome, actions) = super::script::run(file, folder, &plan);
        let actions = actions.into_iter().enumerate().map(|(index, (words, source))| ActionRecord {
            session: 0,
            index,
            words,
            source,
        });
        locked(&self.state).ran = Some(RunResult { outcome, actions: actions.collect(), plan });
    }

    /// Starts the contract's one deadline.
    pub fn start_clock(&self) {
        let usual = || host().map(|host| host.config().timeouts.contract).unwrap_or_default();
        let time = uiproof_host::time_allowed((self.contract.options)().deadline.unwrap_or_else(usual));
        let deadline = Deadline::after(time);
        locked(&self.state).sessions.iter().for_each(|session| session.set_deadline(Some(deadline)));
        let _ = self.progress.send(Progress::ClockStarted(time));
    }

    /// Ends the run as inconclusive if the `setup` function `name` returned an error.
    #[track_caller]
    pub fn check_setup(&self, name: &str, error_text: Option<String>) {
        if let Some(text) = error_text {
            let error = Error::new(Code::PreconditionUnmet, format!("the setup `{name}` returned an error: {text}"))
                .hint("fix that error; the contract's body was not run");
            resume_unwind(Box::new(StepFailure { session: None, error, source: Some(Location::caller().into()) }));
        }
    }

    /// Ends `setup`, and brings each session to its start page.
    pub fn launch(&self) {
        let sessions = locked(&self.state).sessions.clone();
        for (at, session) in sessions.into_iter().enumerate() {
            session.checks.store(0, Ordering::Relaxed);
            let actions = session.engine(|engine| engine.actions().len()).unwrap_or_default();
            locked(&self.state).set_up.push(actions);
            if at == 0 && session.defer_launch(self.contract.source()) {
                continue;
            }
            if let Err(error) = session.launch(self.contract.source()) {
                resume_unwind(Box::new(StepFailure {
                    session: Some(session),
                    error,
                    source: Some(self.contract.source()),
                }));
            }
        }
    }

    /// Decides the verdict, while the results of `setup` are still alive.
    pub fn end(&self, returned: &impl Returned) {
        let checked = locked(&self.state).sessions.iter().any(|session| session.checks.load(Ordering::Relaxed) > 0);
        let error = match returned.problem() {
            Some(problem) => Some(Error::new(Code::Panic, format!("the contract returned an error: {problem}"))),
            // The engine would count the checks of `setup`, which prove nothing about this contract.
            None => (!checked).then(Error::no_check),
        };
        self.conclude(error.map(|error| Cause(error, Some(self.contract.source()), None)));
    }

    /// Saves the state that a `signed_in` function has left, and decides whether that function passed.
    #[track_caller]
    pub fn end_sign_in(&self, session: &mut Session<Web>) {
        if let Purpose::SignIn(file) = &self.purpose {
            session.save_state(file);
        }
        self.end(&());
    }

    /// Ends a run that is past its deadline. The body's thread cannot be killed, but its next step ends it.
    fn time_out(&self, time: Duration) -> RunResult {
        let error = Error::new(
            Code::DeadlineExceeded,
            format!("the contract's own code was still running after {}", show_duration(time)),
        )
        .hint("look for a sleep, an endless loop or a blocked call; or raise `deadline`");
        let mut state = locked(&self.state);
        let deadline = Deadline::after(STEP_END_TIMEOUT);
        let (free, stuck): (Vec<_>, Vec<_>) =
            state.sessions.drain(..).partition(|session| session.wait_until_free(deadline));
        state.sessions = free;
        // A session that is stuck in a `holds` closure keeps a journal with no end, which reads as inconclusive.
        if !stuck.is_empty() && state.sessions.is_empty() && state.ran.is_none() {
            let outcome = Outcome { source: Some(self.contract.source()), ..Outcome::unstarted(error) };
            return state.ran.insert(RunResult { outcome, actions: Vec::new(), plan: self.plan() }).clone();
        }
        drop(state);
        self.conclude(Some(Cause(error, Some(self.contract.source()), None)))
    }

    /// Ends every session, and gives the worst of their verdicts.
    fn conclude(&self, cause: Option<Cause>) -> RunResult {
        let mut state = locked(&self.state);
        let cause = cause.map(|Cause(error, source, session)| Cause(error.map_text(redact), source, session));
        let ran = match (state.ran.take(), cause) {
            // The contract had passed, and then dropping a result of `setup` panicked or hung.
            (Some(ran), Some(Cause(error, source, None))) if ran.outcome.verdict == Verdict::Pass => {
                let plan = Plan { source, ..ran.plan.clone() };
                RunResult { outcome: unstarted(&plan, error), ..ran }
            }
            (Some(ran), _) => ran,
            (None, cause) => {
                let plan = state.plans.first().cloned().unwrap_or_else(|| self.plan());
                RunResult { actions: state.actions(), outcome: state.finish(cause, &plan), plan }
            }
        };
        state.ran.insert(ran).clone()
    }
}

/// The error for a contract's other sessions. They share its verdict, but did not show what its message says.
fn ended_elsewhere(cause: &Error) -> Error {
    Error::new(cause.code, "the contract ended in another of its sessions").hint("see the evidence of that session")
}

impl State {
    fn actions(&self) -> Vec<ActionRecord> {
        let sessions = self.sessions.iter().zip(&self.set_up).enumerate();
        let actions = sessions.flat_map(|(session, (shared, set_up))| {
            let actions = shared.engine(|engine| engine.actions().to_vec()).unwrap_or_default().into_iter().enumerate();
            actions.skip(*set_up).map(move |(index, (words, source))| ActionRecord { session, index, words, source })
        });
        actions.collect()
    }

    fn finish(&self, mut cause: Option<Cause>, plan: &Plan) -> Outcome {
        // The session that went wrong comes first, since its evidence is the one to show.
        let mut sessions = self.sessions.clone();
        let failed = cause.as_ref().and_then(|cause| cause.2.clone());
        let has_failed =
            |session: &Arc<SharedSession>| failed.as_ref().is_some_and(|failed| Arc::ptr_eq(failed, session));
        sessions.sort_by_key(|session| !has_failed(session));
        let mut worst: Option<Outcome> = None;
        for session in &sessions {
            match &cause {
                Some(_) if has_failed(session) => {}
                Some(Cause(error, source, _)) if worst.is_some() => {
                    session.fail(ended_elsewhere(error), source.clone())
                }
                Some(Cause(error, source, _)) => session.fail(error.clone(), source.clone()),
                None if session.checks.load(Ordering::Relaxed) == 0 => {
                    drop(session.engine(|engine| engine.checked_elsewhere()))
                }
                None => {}
            }
            let outcome = session.finish();
            cause = cause.or_else(|| Some(Cause(outcome.error.clone()?, outcome.source.clone(), None)));
            worst = Some(match worst {
                None => outcome,
                Some(earlier) => {
                    let warnings = [earlier.warnings.clone(), outcome.warnings.clone()].concat();
                    let sampled = earlier.sampled || outcome.sampled;
                    Outcome { warnings, sampled, ..if outcome.verdict > earlier.verdict { outcome } else { earlier } }
                }
            });
        }
        worst.unwrap_or_else(|| {
            let never_opened = || Error::new(Code::Interrupted, "the contract opened no session");
            unstarted(plan, cause.map_or_else(never_opened, |cause| cause.0))
        })
    }
}
