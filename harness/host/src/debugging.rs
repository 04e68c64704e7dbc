//! What helps a person follow a run: pauses, slow motion, and lines of progress on a terminal.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Error, Outcome, Platform, Result, Source, Verdict, parse_duration_or_millis};
use uiproof_engine::Engine;

use crate::{Config, Opened, Plan, describe_outcome, pause};

/// A run says what it is doing this often, so a shorter one says nothing.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);
const MAX_SLOW_MOTION: Duration = Duration::from_secs(60);

/// Whether an environment variable is set, to anything but a word for "no".
pub fn env_flag(variable: &str) -> bool {
    let value = std::env::var(variable).unwrap_or_default();
    !["", "0", "false", "no", "off"].contains(&value.trim().to_ascii_lowercase().as_str())
}

/// The wait before each action that `UIPROOF_SLOW` asks for.
pub(crate) fn slow_motion() -> Result<Duration> {
    if !env_flag("UIPROOF_SLOW") {
        return Ok(Duration::ZERO);
    }
    let time = parse_duration_or_millis(std::env::var("UIPROOF_SLOW").unwrap_or_default().trim());
    time.ok().filter(|time| *time <= MAX_SLOW_MOTION).ok_or_else(|| {
        Error::new(Code::InvalidConfig, "UIPROOF_SLOW is not a time of up to a minute")
            .hint("write it as UIPROOF_SLOW=500ms")
    })
}

/// The time that a run with this deadline gets. In slow motion, it is as good as unlimited.
pub fn time_allowed(deadline: Duration) -> Duration {
    if env_flag("UIPROOF_SLOW") { deadline.max(Duration::from_secs(24 * 3600)) } else { deadline }
}

/// Prints what a run is doing every few seconds, until it is dropped. `None` silences it.
pub(crate) struct Progress(Sender<Option<String>>);

impl Progress {
    /// There is none unless a person is at the terminal.
    pub fn start(plan: &Plan) -> Option<Progress> {
        if plan.agent || !std::io::stderr().is_terminal() {
            return None;
        }
        let ((sender, news), name) = (channel(), printable(&plan.name));
        std::thread::spawn(move || {
            let (began, mut doing) = (Instant::now(), Some("starting the app and the device".to_owned()));
            let mut due = PROGRESS_EVERY;
            loop {
                match news.recv_timeout(due.saturating_sub(began.elapsed())) {
                    Ok(now) => doing = now,
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {}
                }
                if began.elapsed() >= due {
                    let line = doing.as_ref().map(|doing| format!("  {:>3}s {name}: {doing}\n", due.as_secs()));
                    let _ = std::io::stderr().write_all(line.unwrap_or_default().as_bytes());
                    due += PROGRESS_EVERY;
                }
            }
        });
        Some(Progress(sender))
    }

    /// Has `engine` report each step as it begins.
    pub fn follow(&self, engine: Engine) -> Engine {
        let sender = self.0.clone();
        engine.with_progress(Box::new(move |step, source| {
            let source = source.map(|source| format!("  {source}")).unwrap_or_default();
            let _ = sender.send(Some(printable(&(shorten(step, 80) + &source))));
        }))
    }
}

/// What a session needs to be paused.
pub(crate) struct Debugging {
    name: String,
    root: PathBuf,
    /// Whether `UIPROOF_PAUSE` is set, and the run is a contract's or a script's own.
    is_asked: bool,
    is_headed: bool,
    progress: Option<Progress>,
}

impl Debugging {
    pub fn new(config: &Config, plan: &Plan, progress: Option<Progress>) -> Debugging {
        let may_pause = !plan.agent && !plan.mutant;
        Debugging {
            name: plan.name.clone(),
            root: config.root.clone(),
            is_asked: may_pause && env_flag("UIPROOF_PAUSE"),
            is_headed: may_pause && plan.headed,
            progress,
        }
    }

    fn serve(&self, engine: &mut Engine, why: &str) -> Result<()> {
        self.progress.iter().for_each(|progress| drop(progress.0.send(None)));
        engine.set_deadline(None);
        pause::serve(engine, &self.name, &self.root, why)
    }
}

impl Opened {
    /// Whether [`pause`](Self::pause) will wait.
    pub fn can_pause(&self) -> bool {
        self.debugging.is_asked || (self.debugging.is_headed && !env_flag("CI"))
    }

    /// Lets a person or an agent drive the session until they end the pause. After that it has no deadline.
    pub fn pause(&mut self, source: &Source) {
        if !self.can_pause() {
            return self.engine.warn(format!("the pause at {source} was skipped; set UIPROOF_PAUSE=1 to stop there"));
        }
        if let Err(error) = self.debugging.serve(&mut self.engine, &printable(&source.to_string())) {
            return self.engine.fail(error, Some(source.clone()));
        }
        if self.debugging.is_headed || self.engine.device().platform != Platform::Web {
            let error = Error::new(Code::Interrupted, "the app could be used by hand while the contract was paused");
            self.engine.fail(error.hint("remove the pause, and run it again"), Some(source.clone()));
        }
    }

    /// Ends the run. If it did not pass and `UIPROOF_PAUSE` is set, the app stays open once the verdict is recorded.
    pub fn finish(&mut self) -> Outcome {
        let outcome = self.engine.conclude();
        let has_stopped_before = outcome.error.as_ref().is_some_and(|error| error.code == Code::Interrupted);
        let is_asked = std::mem::take(&mut self.debugging.is_asked);
        let mut held = Ok(());
        if is_asked && outcome.verdict != Verdict::Pass && !has_stopped_before {
            let message = describe_outcome(&self.debugging.name, &outcome, "", false);
            let _ = std::io::stderr().write_all(format!("\n{message}\n").as_bytes());
            held = self.debugging.serve(&mut self.engine, "after its verdict");
        }
        let mut outcome = self.engine.finish();
        outcome.warnings.extend(held.err().map(|error| error.to_string()));
        outcome
    }
}
