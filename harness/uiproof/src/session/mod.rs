//! A session: how a step reaches the engine, how a failed one unwinds, and the clauses.

mod actions;
mod live;
mod particular;
mod reads;

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

pub(crate) use live::{Live, Owner};
use uiproof_core::{self as core, Check, Clause, Code, Command, Entry, Output, Source};
use uiproof_host::{REDACTED, redact};

use crate::condition::Private;
use crate::portable::Portable;
use crate::{Claim, Condition, Error, Outcome, Platform, Verdict};

/// Runs async `setup` functions and [`Session::block_on`].
pub(crate) static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    let built = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    built.expect("the system refused the threads for async fixtures")
});

/// One app on one device.
///
/// A step that fails is recorded, and then unwinds, so catching the panic cannot hide it.
/// [`attempt`](Session::attempt) is the way to let one fail.
///
/// An action waits for its target to be visible, enabled and still, and returns once the input is delivered.
/// The next action or read first waits for what that input set off.
pub struct Session<P: Platform> {
    live: Arc<Live>,
    /// How many calls of `attempt` are under way.
    attempts: usize,
    reported: bool,
    platform: PhantomData<P>,
}

/// What a failed step unwinds with. The engine of `session` has recorded the error already.
pub(crate) struct Stop {
    pub session: Option<Arc<Live>>,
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
    session.or_stop(session.live.catch_up());
}

impl<P: Platform> Session<P> {
    pub(crate) fn new(live: Arc<Live>) -> Self {
        Session { live, attempts: 0, reported: false, platform: PhantomData }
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
        let mark = self.live.engine(|engine| engine.mark());
        self.attempts += 1;
        let result = catch_unwind(AssertUnwindSafe(|| steps(self)));
        self.attempts -= 1;
        let stop = match result.map_err(|panic| panic.downcast::<Stop>()) {
            Ok(value) => return Ok(value),
            Err(Ok(stop)) => stop,
            Err(Err(panic)) => resume_unwind(panic),
        };
        let own = stop.session.as_ref().is_some_and(|session| Arc::ptr_eq(session, &self.live));
        match mark {
            Ok(mark) if own && self.live.engine(|engine| engine.forgive(mark)).is_ok() => {
                Err(Error(stop.error.map_text(redact)))
            }
            _ => resume_unwind(stop),
        }
    }

    /// Keeps a value, such as a token that `setup` made, out of every message and all evidence from now on.
    pub fn conceal(&mut self, secret: &str) {
        self.live.conceal(secret);
    }

    /// Runs async code, such as a database fixture, on a tokio runtime that all sessions share.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        RUNTIME.block_on(future)
    }

    /// Ends a session that [`Device::open`](crate::Device::open) gave: it settles, writes the evidence and closes the app.
    pub fn finish(mut self) -> Outcome {
        self.reported = true;
        self.outcome()
    }

    fn outcome(&self) -> Outcome {
        Outcome { name: self.live.plan.name.clone(), inner: self.live.finish() }
    }

    #[track_caller]
    fn claim(&mut self, clause: Clause, Condition { inner, within, probe }: Condition<'_>) {
        let check = Check { clause, condition: self.resolve(inner), within };
        match probe {
            None => drop(self.run(Command::Check(check))),
            Some(mut probe) => {
                let source = here();
                self.or_stop(self.live.engine(|engine| engine.holds(&check, Some(source), &mut probe)).flatten());
            }
        }
        self.live.checks.fetch_add((clause != Clause::Require).into(), Ordering::Relaxed);
    }

    #[track_caller]
    fn run(&self, mut command: Command) -> Output {
        if let Some(Entry::Secret { name, .. }) = command.entry_mut() {
            self.live.conceal(&std::env::var(name).unwrap_or_default());
        }
        self.conceal_secrets_of_other_sessions(&mut command);
        if !matches!(command, Command::Check(Check { clause: Clause::Never, .. })) {
            begin(self);
        }
        if matches!(command, Command::Act(_)) {
            self.live.end_frame();
        }
        let source = here();
        self.or_stop(self.live.engine(|engine| engine.run_unredacted(&command, Some(source))).flatten())
    }

    /// A contract may read a token in one session and use it in another, whose journal must not show it either.
    fn conceal_secrets_of_other_sessions(&self, command: &mut Command) {
        let mut text = command.to_string();
        text.extend(command.entry_mut().map(|entry| format!(" {}", entry.expose())));
        if redact(&text) != text {
            let words = text.split(|c: char| c.is_whitespace() || "\"'\\/?&=#;".contains(c));
            let whole = command.entry_mut().map(|entry| entry.expose());
            words.chain(whole).filter(|word| redact(word) == REDACTED).for_each(|word| self.live.conceal(word));
        }
    }

    #[track_caller]
    fn resolve<T: Clone>(&self, portable: Portable<T>) -> T {
        self.or_fail(portable.resolve(P::KIND, self.live.frame()))
    }

    /// Unwraps what the engine has not seen, recording an error first.
    #[track_caller]
    fn or_fail<T>(&self, result: core::Result<T>) -> T {
        if let Err(error) = &result {
            self.live.fail(error.clone(), Some(here()));
        }
        self.or_stop(result)
    }

    /// Unwraps what the engine has recorded.
    #[track_caller]
    fn or_stop<T>(&self, result: core::Result<T>) -> T {
        match result {
            Ok(value) => value,
            // Nobody waits to catch this and write the message, so it is an ordinary panic.
            Err(_) if self.live.owner == Owner::Caller && self.attempts == 0 => panic!("{}", self.outcome()),
            Err(error) => {
                resume_unwind(Box::new(Stop { session: Some(self.live.clone()), error, source: Some(here()) }))
            }
        }
    }

    /// Ends a read whose answer is of the wrong kind.
    #[track_caller]
    fn no_answer<T>(&self) -> T {
        self.or_fail(Err(core::Error::new(Code::ConnectionLost, "the step gave no answer of the expected kind")))
    }
}

impl<P: Platform> Drop for Session<P> {
    fn drop(&mut self) {
        if self.live.owner == Owner::Contract || self.reported {
            return;
        }
        if !std::thread::panicking() {
            let outcome = self.outcome();
            assert!(outcome.verdict() == Verdict::Pass, "{outcome}");
        } else if !self.live.has_ended() {
            let (error, source) = crate::run::last_panic();
            self.live.fail(error, source);
            eprintln!("{}", self.outcome());
        }
    }
}

impl<P: Platform> std::fmt::Debug for Session<P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Session").field(&self.live.plan.name).finish()
    }
}
