//! A session: how a step reaches the engine, how a failed one unwinds, and the clauses.

mod actions;
mod ensures;
mod environment;
mod phone;
mod platform_specific;
mod reads;
mod shared;

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, Mutex};

pub use ensures::{begin_ensures, end_ensures};
pub(crate) use shared::{Owner, SharedSession};
use uiproof_core::{self as core, Action, Check, Clause, Code, Command, Entry, Output, Source};
use uiproof_host::{REDACTED, redact};

use crate::condition::Private;
use crate::per_platform::PerPlatform;
use crate::{Claim, Condition, Error, Outcome, Platform, Verdict};

/// Runs async `setup` functions and [`Session::block_on`].
pub(crate) static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    let built = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    built.expect("the system refused the threads for async fixtures")
});

/// Runs a future to its end, also from inside an async `setup` function.
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::task::block_in_place(|| RUNTIME.block_on(future))
}

/// One app on one device.
///
/// A step that fails is recorded, and then unwinds, so catching the panic cannot hide it.
/// [`attempt`](Session::attempt) is the way to let one fail.
///
/// An action waits for its target to be visible, enabled and still, and returns once the input is delivered.
/// The next action or read first waits for what that input set off.
pub struct Session<P: Platform> {
    shared: Arc<SharedSession>,
    /// How many calls of `attempt` are under way.
    attempts: usize,
    ensures: Mutex<ensures::Ensures>,
    reported: bool,
    platform: PhantomData<P>,
}

/// What a failed step unwinds with. The engine of `session` has recorded the error already.
pub(crate) struct StepFailure {
    pub session: Option<Arc<SharedSession>>,
    pub error: core::Error,
    pub source: Option<Source>,
}

#[track_caller]
fn here() -> Source {
    Location::caller().into()
}

/// Brings a contract's first session to its start page, now that its `never` clauses are watching.
#[track_caller]
pub fn begin<P: Platform>(session: &Session<P>) {
    session.or_unwind(session.shared.launch_if_deferred());
}

impl<P: Platform> Session<P> {
    pub(crate) fn new(shared: Arc<SharedSession>) -> Self {
        Session { shared, attempts: 0, ensures: Mutex::default(), reported: false, platform: PhantomData }
    }

    /// Claims that a condition holds before going on. If it does not, the run is inconclusive.
    #[track_caller]
    pub fn require<'a>(&mut self, condition: impl Claim<'a>) {
        self.claim(Clause::Require, condition.condition(Private));
    }

    /// Claims that a condition holds at some moment between the last input and its deadline.
    /// It sees what passes, such as a spinner or a toast.
    #[track_caller]
    pub fn expect<'a>(&mut self, condition: impl Claim<'a>) {
        self.claim(Clause::Expect, condition.condition(Private));
    }

    /// Claims that a condition holds on a settled screen before its deadline.
    #[track_caller]
    pub fn ensure<'a>(&mut self, condition: impl Claim<'a>) {
        self.claim(Clause::Ensure, condition.condition(Private));
    }

    /// Claims that a condition holds at no moment from now to the settled end of the session.
    #[track_caller]
    pub fn never<'a>(&mut self, condition: impl Claim<'a>) {
        self.claim(Clause::Never, condition.condition(Private));
    }

    /// Runs steps that are allowed to fail, and gives the error of the first one that does.
    ///
    /// ```no_run
    /// # use uiproof::prelude::*;
    /// # fn body(app: &mut Session<Web>) {
    /// if app.attempt(|app| app.expect(dialog("Cookies").visible().within(secs(1)))).is_ok() {
    ///     app.click(button("Refuse"));
    /// }
    /// # }
    /// ```
    pub fn attempt<T>(&mut self, steps: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        let mark = self.shared.engine(|engine| engine.mark());
        self.attempts += 1;
        let result = catch_unwind(AssertUnwindSafe(|| steps(self)));
        self.attempts -= 1;
        let stop = match result.map_err(|panic| panic.downcast::<StepFailure>()) {
            Ok(value) => return Ok(value),
            Err(Ok(stop)) => stop,
            Err(Err(panic)) => resume_unwind(panic),
        };
        let own = stop.session.as_ref().is_some_and(|session| Arc::ptr_eq(session, &self.shared));
        match mark {
            Ok(mark) if own && self.shared.engine(|engine| engine.forgive(mark)).is_ok() => {
                Err(Error(stop.error.map_text(redact)))
            }
            _ => resume_unwind(stop),
        }
    }

    /// Stops here while you look at the app, or try locators with `uiproof snapshot`, `find` and `click`.
    ///
    /// It waits only in a headed run, or with `UIPROOF_PAUSE=1`, and is otherwise a warning. A run in which the app could
    /// have been changed meanwhile cannot pass. `uiproof vet` refuses it.
    #[track_caller]
    pub fn pause(&mut self) {
        begin(self);
        self.shared.pause(&here());
    }

    /// Keeps a value, such as a token that `setup` made, out of every message and all evidence from now on.
    pub fn conceal(&mut self, secret: &str) {
        self.shared.conceal(secret);
    }

    /// Runs async code, such as a database fixture, on a tokio runtime that all sessions share.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        block_on(future)
    }

    /// Ends a session that [`Device::open`](crate::Device::open) gave: it settles, writes the evidence and closes the app.
    pub fn finish(mut self) -> Outcome {
        self.reported = true;
        self.outcome()
    }

    fn outcome(&self) -> Outcome {
        Outcome { name: self.shared.plan.name.clone(), inner: self.shared.finish() }
    }

    #[track_caller]
    fn claim(&mut self, clause: Clause, Condition { inner, within, probe }: Condition<'_>) {
        let check = Check { clause, condition: self.resolve(inner), within };
        let source = here();
        let result = match probe {
            None => self.try_run(Command::Check(check)).map(drop),
            Some(mut probe) => {
                self.shared.engine(|engine| engine.holds_or_why(&check, Some(source), &mut probe)).flatten()
            }
        };
        if result.as_ref().is_err_and(|error| self.goes_on_after(error)) {
            return;
        }
        self.or_unwind(result);
        self.shared.checks.fetch_add((clause != Clause::Require).into(), Ordering::Relaxed);
    }

    #[track_caller]
    fn run(&self, command: Command) -> Output {
        self.or_unwind(self.try_run(command))
    }

    #[track_caller]
    fn try_run(&self, mut command: Command) -> core::Result<Output> {
        if let Some(Entry::Secret { name, .. }) = command.entry_mut() {
            self.shared.conceal(&std::env::var(name).unwrap_or_default());
        }
        self.conceal_secrets_of_other_sessions(&mut command);
        if !matches!(command, Command::Check(Check { clause: Clause::Never, .. })) {
            begin(self);
        }
        let prepares = matches!(&command, Command::Act(Action::Device(operation)) if operation.prepares());
        if matches!(command, Command::Act(_)) && !prepares {
            self.shared.end_frame();
        }
        let source = here();
        self.shared.engine(|engine| engine.run_unredacted(&command, Some(source))).flatten()
    }

    /// A contract may read a token in one session and use it in another, whose journal must not show it either.
    fn conceal_secrets_of_other_sessions(&self, command: &mut Command) {
        let mut text = command.to_string();
        text.extend(command.entry_mut().map(|entry| format!(" {}", entry.expose())));
        if redact(&text) != text {
            let words = text.split(|c: char| c.is_whitespace() || "\"'\\/?&=#;".contains(c));
            let whole = command.entry_mut().map(|entry| entry.expose());
            words.chain(whole).filter(|word| redact(word) == REDACTED).for_each(|word| self.shared.conceal(word));
        }
    }

    #[track_caller]
    fn resolve<T: Clone>(&self, per_platform: PerPlatform<T>) -> T {
        self.or_fail(per_platform.resolve(P::KIND, self.shared.frame()))
    }

    /// Unwraps a result that did not come from the engine. An error is recorded in the engine, and then unwinds.
    #[track_caller]
    fn or_fail<T>(&self, result: core::Result<T>) -> T {
        if let Err(error) = &result {
            self.shared.fail(error.clone(), Some(here()));
        }
        self.or_unwind(result)
    }

    /// Unwraps a result of the engine, which has recorded any error. An error unwinds.
    #[track_caller]
    fn or_unwind<T>(&self, result: core::Result<T>) -> T {
        match result {
            Ok(value) => value,
            // Outside a contract no runner catches the unwind and prints the message, so panic with it.
            Err(_) if self.shared.owner == Owner::Caller && self.attempts == 0 => panic!("{}", self.outcome()),
            Err(error) => {
                resume_unwind(Box::new(StepFailure { session: Some(self.shared.clone()), error, source: Some(here()) }))
            }
        }
    }

    /// Ends the run when the engine returns the wrong kind of output for a read.
    #[track_caller]
    fn unexpected_output<T>(&self) -> T {
        self.or_fail(Err(core::Error::new(Code::ConnectionLost, "the step returned an unexpected kind of output")))
    }
}

impl<P: Platform> Drop for Session<P> {
    fn drop(&mut self) {
        if self.shared.owner == Owner::Contract || self.reported {
            return;
        }
        if !std::thread::panicking() {
            let outcome = self.outcome();
            assert!(outcome.verdict() == Verdict::Pass, "{outcome}");
        } else if !self.shared.has_ended() {
            let (error, source) = crate::panics::last_panic();
            self.shared.fail(error, source);
            eprintln!("{}", self.outcome());
        }
    }
}

impl<P: Platform> std::fmt::Debug for Session<P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Session").field(&self.shared.plan.name).finish()
    }
}
