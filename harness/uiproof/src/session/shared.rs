//! The part of a session that its contract's body and its watchdog share.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, TryLockError, Weak};
use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Outcome, Result, Source, locked, poll};
use uiproof_engine::Engine;
use uiproof_host::{Opened, Plan};

use crate::per_platform::Frame;

/// Who ends the session and reports its verdict: the runner, or the code that called `Device::open`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Contract,
    Caller,
}

pub(crate) struct SharedSession {
    pub plan: Plan,
    pub owner: Owner,
    pub base_url: Option<String>,
    /// How many checks have held, `require` aside.
    pub checks: AtomicUsize,
    /// Whether it has been paused, after which the contract has no deadline.
    pub has_paused: AtomicBool,
    /// The launch that waits until the `never` clauses are watching, so that they see the first page load.
    deferred_launch: Mutex<Option<Source>>,
    /// The contract's other sessions, whose pages may show this one's secrets.
    peers: Mutex<Vec<Weak<SharedSession>>>,
    first_frame: Frame,
    frame: AtomicU64,
    stage: Mutex<Stage>,
}

enum Stage {
    Open(Box<Opened>),
    Ended(Outcome),
}

fn next_frame() -> Frame {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl SharedSession {
    pub fn new(opened: Opened, plan: Plan, owner: Owner) -> Arc<SharedSession> {
        let base_url = opened.base_url.clone();
        let stage = Mutex::new(Stage::Open(Box::new(opened)));
        let (deferred_launch, first_frame) = (Mutex::default(), next_frame());
        Arc::new(SharedSession {
            plan,
            owner,
            base_url,
            checks: 0.into(),
            has_paused: false.into(),
            deferred_launch,
            peers: Mutex::default(),
            first_frame,
            frame: first_frame.into(),
            stage,
        })
    }

    /// Uses the engine, unless the session has ended.
    pub fn engine<T>(&self, using: impl FnOnce(&mut Engine) -> T) -> Result<T> {
        match &mut *locked(&self.stage) {
            Stage::Open(opened) => Ok(using(&mut opened.engine)),
            Stage::Ended(..) => Err(ended()),
        }
    }

    pub fn frame(&self) -> Frame {
        self.frame.load(Ordering::Relaxed)
    }

    pub fn end_frame(&self) {
        self.frame.store(next_frame(), Ordering::Relaxed);
    }

    pub fn set_deadline(&self, deadline: Option<Deadline>) {
        let _ = self.engine(|engine| engine.set_deadline(deadline));
    }

    /// Defers the launch, unless `setup` has acted: a `never` must not see what `setup` left on the screen.
    pub fn defer_launch(&self, source: Source) -> bool {
        let untouched = self.frame() == self.first_frame;
        *locked(&self.deferred_launch) = untouched.then_some(source);
        untouched
    }

    /// Starts the app if its launch was deferred.
    pub fn launch_if_deferred(&self) -> Result<()> {
        let source = locked(&self.deferred_launch).take();
        source.map_or(Ok(()), |source| self.launch(source))
    }

    /// Starts the app afresh, at the plan's start.
    pub fn launch(&self, source: Source) -> Result<()> {
        self.end_frame();
        match &mut *locked(&self.stage) {
            Stage::Open(opened) => opened.engine.run(&opened.launch, Some(source)).map(drop),
            Stage::Ended(..) => Err(ended()),
        }
    }

    /// Waits while someone drives the session, if that was asked for.
    pub fn pause(&self, source: &Source) {
        if let Stage::Open(opened) = &mut *locked(&self.stage) {
            self.has_paused.fetch_or(opened.can_pause(), Ordering::SeqCst);
            opened.pause(source);
        }
        if self.has_paused.load(Ordering::SeqCst) {
            locked(&self.peers).iter().filter_map(Weak::upgrade).for_each(|peer| peer.set_deadline(None));
            self.end_frame();
        }
    }

    /// Records an error that the engine did not see itself.
    pub fn fail(&self, error: Error, source: Option<Source>) {
        let _ = self.engine(|engine| engine.fail(error, source));
    }

    /// Makes a secret that either session conceals a secret of the other too.
    pub fn share_secrets_with(self: &Arc<SharedSession>, other: &Arc<SharedSession>) {
        for (one, peer) in [(self, other), (other, self)] {
            locked(&one.peers).push(Arc::downgrade(peer));
        }
    }

    /// Keeps a secret out of the output of this session and its peers.
    pub fn conceal(&self, secret: &str) {
        let peers: Vec<_> = locked(&self.peers).iter().filter_map(Weak::upgrade).collect();
        for session in peers.iter().map(Arc::as_ref).chain([self]) {
            let _ = session.engine(|engine| engine.conceal(secret));
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(*locked(&self.stage), Stage::Ended(..))
    }

    /// Waits for the engine's lock, and returns false at the deadline, as when a `holds` closure hangs.
    pub fn wait_until_free(&self, deadline: Deadline) -> bool {
        let is_free = || !matches!(self.stage.try_lock(), Err(TryLockError::WouldBlock));
        poll(deadline, Duration::from_millis(10), || is_free().then_some(())).is_some()
    }

    /// Ends the session and frees its device. Later calls give the same outcome.
    pub fn finish(&self) -> Outcome {
        let mut stage = locked(&self.stage);
        let outcome = match &mut *stage {
            Stage::Open(opened) => opened.finish(),
            Stage::Ended(outcome) => return outcome.clone(),
        };
        *stage = Stage::Ended(outcome.clone());
        outcome
    }
}

fn ended() -> Error {
    Error::new(Code::NoSession, "the session has ended").hint("use `attempt` for a step that is allowed to fail")
}
