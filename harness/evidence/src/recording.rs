//! The engine's recorder: turns steps into journal lines as they happen.

mod ending;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use uiproof_core::text::shorten;
use uiproof_core::{
    Action, Adapter, Code, Command, Deadline, DeviceInfo, Ending, Error, LogLine, Operation, Outcome, Picture,
    Recorder, Request, Result, Shot, Snapshot, Source, Step, Verdict,
};

use crate::archive::Archive;
use crate::files::not_written;
use crate::format::{Effect, Header, Line, Resolved, Screenshot, Since, StepRecord, VERSION};
use crate::paint::{paint, secret_places};
use crate::prune::prune;
use crate::store::Batch;
use crate::writer::Writer;
use crate::{Config, Level, Policy, Secrets, history, stamp};

/// The most log lines, requests and changes that one journal line holds.
const MAX_ITEMS: usize = 500;
/// The most characters that are kept of each.
const MAX_CHARACTERS: usize = 4000;
/// An app may renew a cookie with every response. Past this many new secrets, what is stored waits for the end.
const EARLY_SCRUBS: usize = 8;

/// The secrets of every session in this process. They share an app, whose output may show any of them.
static ALL_SECRETS: LazyLock<Mutex<Secrets>> = LazyLock::new(Mutex::default);

/// `text` without the secrets of any session in this process, for output that belongs to no one session.
pub fn redact(text: &str) -> String {
    lock(&ALL_SECRETS).clean(text)
}

/// What is about to run.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The test's name, such as `member_signs_in::web`, or the session's.
    pub name: String,
    /// The test binary or script that it belongs to.
    pub suite: String,
    /// The contract's doc comment.
    pub doc: String,
    /// Where the contract is written.
    pub source: Option<Source>,
    /// The app's name in the config, or else its address.
    pub app: String,
    /// The device; only its platform, if none could be leased.
    pub device: DeviceInfo,
    /// The project's folder, whose git commit is noted.
    pub root: PathBuf,
    /// Whether an agent drives it.
    pub agent: bool,
}

/// What the recorder shares with the gate.
#[derive(Default)]
pub(crate) struct Shared {
    pub secrets: Secrets,
    /// Notes for the step that is under way.
    pub notes: Vec<String>,
}

pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where the video comes from.
#[derive(PartialEq)]
enum Film {
    None,
    Undecided,
    Device,
    Frames,
}

/// One run's journal, while it is being written.
pub struct Recording {
    pub(crate) header: Header,
    pub(crate) batch: Arc<Batch>,
    pub(crate) shared: Arc<Mutex<Shared>>,
    archive: Archive,
    began: Instant,
    steps: usize,
    /// The last action's step, and the tree that it began on.
    last_action: Option<(usize, Arc<Snapshot>)>,
    /// The target of the last step that went wrong.
    culprit: Option<u64>,
    shot_before: Option<Result<(Screenshot, Option<Arc<Snapshot>>)>>,
    frames: Vec<(String, Duration)>,
    film: Film,
    app_output: Option<Box<dyn FnMut() -> String + Send>>,
    has_new_secrets: bool,
    scrubs: usize,
    /// The first evidence that was lost. No later success, and no forgiveness, makes the run a pass.
    lost: Option<Error>,
}

impl Recording {
    /// Begins a journal in the `evidence` folder.
    pub fn start(evidence: &Path, config: &Config, policy: &Policy, run: Run) -> Result<Self> {
        let batch =
            if run.agent { Batch::own } else { Batch::shared }(evidence, &|others| prune(evidence, others, config));
        let batch = batch.map_err(|cause| not_written(evidence, cause))?;
        let folder =
            batch.new_run(&run.name, config.has_database()).map_err(|cause| not_written(&batch.folder, cause))?;
        let header = Header {
            version: VERSION,
            id: stamp::uuid(),
            at: stamp::now(),
            name: run.name,
            suite: run.suite,
            doc: run.doc,
            source: run.source,
            app: Secrets::default().clean(&run.app),
            device: run.device,
            commit: commit(&run.root),
            agent: run.agent,
            level: config.level.max(policy.evidence),
            uiproof: env!("CARGO_PKG_VERSION").to_owned(),
        };
        let mut writer = Writer::create(folder)?;
        writer.append(Line::Start(header.clone()), false)?;
        history::note_start(evidence, &header)?;
        Ok(Recording {
            film: if header.level == Level::Audit && config.video { Film::Undecided } else { Film::None },
            header,
            batch,
            shared: Arc::default(),
            archive: Archive::new(writer),
            began: Instant::now(),
            steps: 0,
            last_action: None,
            culprit: None,
            shot_before: None,
            frames: Vec::new(),
            app_output: None,
            has_new_secrets: false,
            scrubs: 0,
            lost: None,
        })
    }

    /// Says how to get what the app under test has printed. It is kept, without secrets, unless the run passes.
    pub fn with_app_output(mut self, output: impl FnMut() -> String + Send + 'static) -> Self {
        self.app_output = Some(Box::new(output));
        self
    }

    /// The run's folder.
    pub fn folder(&self) -> &Path {
        &self.archive.writer.folder
    }

    /// Ends a run that has no adapter, such as one that could not start, and gives its outcome.
    pub fn end_without_device(mut self, mut outcome: Outcome) -> Outcome {
        let ending =
            Ending { outcome: &mut outcome, before_last_action: None, last: None, logs: vec![], requests: vec![] };
        // A failure to write is in the outcome too.
        let _ = self.close(ending, None, Deadline::after(Duration::ZERO));
        outcome
    }

    fn remember<T>(&mut self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.lost = self.lost.take().or_else(|| Some(error.clone())))
    }

    fn tree(&mut self, tree: Option<&Arc<Snapshot>>) -> Result<(Option<Arc<Snapshot>>, Option<String>)> {
        let stored = tree.map(|tree| self.archive.tree(&lock(&self.shared).secrets, tree));
        Ok(stored.transpose()?.unzip())
    }

    /// Stores a screenshot, and gives the tree with it. The inner error is the device's, the outer one the disk's.
    fn shoot(
        &mut self,
        path: String,
        adapter: &mut dyn Adapter,
        deadline: Deadline,
    ) -> Result<Result<(Screenshot, Option<Arc<Snapshot>>)>> {
        let (picture, tree) = match self.take_picture(adapter, deadline) {
            Ok(taken) => taken,
            Err(cause) => return Ok(Err(cause)),
        };
        let (tree, tree_path) = self.tree(tree.as_ref())?;
        self.frames.push((path.clone(), self.began.elapsed()));
        Ok(Ok((self.archive.screenshot(path, &picture, tree_path)?, tree)))
    }

    fn take_picture(&self, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<(Picture, Option<Arc<Snapshot>>)> {
        // A secret may come, go or move while the picture is taken, so the trees on both sides of it count.
        // Without them nobody knows where the secrets are, and there is no picture.
        let has_secrets = !lock(&self.shared).secrets.is_empty();
        let earlier = if has_secrets { Some(adapter.snapshot(deadline)?) } else { None };
        let mut picture = adapter.screenshot(Shot::default(), deadline)?;
        let later = if has_secrets { Some(adapter.snapshot(deadline)?) } else { adapter.snapshot(deadline).ok() };
        let secrets = &lock(&self.shared).secrets;
        let places: Vec<_> = earlier.iter().chain(&later).flat_map(|tree| secret_places(secrets, tree)).collect();
        picture.png = paint(picture.png, picture.area, &places)?;
        Ok((picture, later.map(Arc::new)))
    }

    /// The last action's effect, given the tree that it led to.
    fn effect(&mut self, now: Option<&Arc<Snapshot>>) -> Option<Effect> {
        let ((step, then), now) = (self.last_action.take()?, now?);
        let then = lock(&self.shared).secrets.redact_tree(&then).map_or(then, Arc::new);
        let changes = if Arc::ptr_eq(&then, now) { Vec::new() } else { uiproof_core::diff(&then, now) };
        let mut lines: Vec<String> =
            changes.iter().take(MAX_ITEMS).map(|change| shorten(&change.line(&then, now), MAX_CHARACTERS)).collect();
        lines.extend(changes.len().checked_sub(MAX_ITEMS + 1).map(|more| format!("… and {} more", more + 1)));
        Some(Effect { step, changes: lines })
    }

    /// The latest of `logs` and `requests`. Secrets go before the cut, which could leave half of one.
    fn excerpt(&self, logs: &[LogLine], requests: &[Request]) -> Since {
        let secrets = &lock(&self.shared).secrets;
        let cut = |text: &str| shorten(&secrets.clean(text), MAX_CHARACTERS);
        let (logs_left, requests_left) =
            (logs.len().saturating_sub(MAX_ITEMS), requests.len().saturating_sub(MAX_ITEMS));
        let left_out = (logs_left + requests_left > 0).then(|| LogLine {
            source: "uiproof".to_owned(),
            level: "info".to_owned(),
            text: format!("{logs_left} earlier log lines and {requests_left} earlier requests are left out"),
        });
        let logs = logs[logs_left..].iter().map(|line| LogLine { text: cut(&line.text), ..line.clone() });
        let requests = requests[requests_left..].iter().map(|sent| Request { url: cut(&sent.url), ..sent.clone() });
        Since { logs: left_out.into_iter().chain(logs).collect(), requests: requests.collect(), ..Since::default() }
    }

    fn scrub(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_new_secrets) {
            self.scrubs += 1;
            self.archive.scrub(&lock(&self.shared).secrets)?;
        }
        Ok(())
    }

    fn write_step(&mut self, step: &Step, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        let urls = step.requests.iter().map(|request| &request.url).chain(step.after.iter().map(|tree| &tree.url));
        for url in urls {
            for secret in lock(&self.shared).secrets.learn(url) {
                lock(&ALL_SECRETS).add(&secret);
                self.has_new_secrets = true;
                self.archive.forget_latest();
            }
        }
        if self.scrubs < EARLY_SCRUBS {
            self.scrub()?;
        }
        self.steps = step.index + 1;
        let (before, before_path) = self.tree(step.before.as_ref())?;
        let target = before.as_ref().zip(step.target).filter(|(tree, at)| *at < tree.nodes().len());
        let notes = std::mem::take(&mut lock(&self.shared).notes);
        let mut record = StepRecord {
            index: step.index,
            at: stamp::now(),
            millis: step.duration.as_millis() as u64,
            verb: step.command.verb().to_owned(),
            command: match &step.command {
                Command::Act(Action::Device(Operation::Evaluate(script))) => format!("eval {script}"),
                command => command.to_string(),
            },
            source: step.source.clone(),
            target: target.map(|(tree, at)| Resolved {
                id: tree[at].id,
                label: tree.describe(at),
                bounds: tree[at].bounds,
            }),
            route: step.route,
            confirmed: step.confirmed,
            status: step.error.as_ref().map_or("ok".to_owned(), |error| error.code.verdict().to_string()),
            error: step.error.clone(),
            before: before_path,
            after: self.tree(step.after.as_ref())?.1,
            notes,
            since: self.excerpt(&step.logs, &step.requests),
            ..StepRecord::default()
        };
        if record.error.is_some() {
            self.culprit = record.target.as_ref().map(|target| target.id);
        }
        record.attachments = self.archive.attach(&lock(&self.shared).secrets, step.index, &step.attachments)?;
        let mut pictured = Ok(());
        match &step.command {
            Command::Check(check) => record.layer = Some(check.condition.layer()),
            Command::Read(_) => {}
            Command::Act(action) => {
                if let Action::Element { waive, .. } = action {
                    record.waived = *waive;
                }
                // An action that never happened leaves the earlier one as the last.
                if step.error.as_ref().is_none_or(|error| error.delivered) {
                    record.since.effect = self.effect(before.as_ref());
                    self.last_action = before.map(|tree| (step.index, tree));
                }
                if self.header.level == Level::Audit {
                    pictured = self.picture_action(action, &mut record, adapter, deadline);
                }
            }
        }
        self.archive.append(&lock(&self.shared).secrets, Line::Step(record), false).and(pictured)
    }

    fn picture_action(
        &mut self,
        action: &Action,
        record: &mut StepRecord,
        adapter: &mut dyn Adapter,
        deadline: Deadline,
    ) -> Result<()> {
        match self.shot_before.take() {
            Some(Ok((shot, tree))) => {
                let outline = tree.zip(record.target.as_ref()).and_then(|(tree, target)| outline(&tree, target.id));
                record.shot_before = Some(Screenshot { outline, ..shot });
            }
            // There is no screen before a launch, but an element that took input was on one.
            Some(Err(cause)) if record.error.is_none() && !matches!(action, Action::Device(_)) => {
                let message = format!("the audit level needs a screenshot before step {}: {cause}", record.index);
                return Err(Error::new(Code::EvidenceNotWritten, message).hint(cause.hint.clone()));
            }
            Some(Err(cause)) if record.verb != "open" => record.notes.push(format!("no screenshot before: {cause}")),
            Some(Err(_)) | None => {}
        }
        match self.shoot(format!("shots/{:03}-after.png", record.index), adapter, deadline)? {
            Ok((shot, _)) => record.shot_after = Some(shot),
            Err(cause) => record.notes.push(format!("no screenshot after: {cause}")),
        }
        Ok(())
    }
}

/// Where an element is on the screen, if it is.
fn outline(tree: &Snapshot, id: u64) -> Option<uiproof_core::Rect> {
    tree.position(id).filter(|at| !tree[*at].scrolled_out).and_then(|at| tree[at].bounds)
}

impl Recorder for Recording {
    fn conceal(&mut self, secret: &str) {
        if lock(&self.shared).secrets.add(secret) {
            lock(&ALL_SECRETS).add(secret);
            self.has_new_secrets = true;
            self.archive.forget_latest();
        }
    }

    fn redact(&self, text: &str) -> Option<String> {
        lock(&self.shared).secrets.redact(text)
    }

    fn redact_tree(&self, tree: &Snapshot) -> Option<Snapshot> {
        lock(&self.shared).secrets.redact_tree(tree)
    }

    fn paint_over(&self, picture: Picture, snapshot: &Snapshot) -> Result<Picture> {
        let places = secret_places(&lock(&self.shared).secrets, snapshot);
        Ok(Picture { png: paint(picture.png, picture.area, &places)?, ..picture })
    }

    fn before_action(&mut self, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        if self.film == Film::Undecided {
            self.film = if adapter.start_video(deadline).is_ok() { Film::Device } else { Film::Frames };
        }
        if self.header.level == Level::Audit && self.shot_before.is_none() {
            let shot = self.shoot(format!("shots/{:03}-before.png", self.steps), adapter, deadline);
            self.shot_before = Some(self.remember(shot)?);
        }
        // An action that could not be accounted for is not taken.
        self.lost.clone().map_or(Ok(()), Err)
    }

    fn step(&mut self, step: &Step, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        let written = self.write_step(step, adapter, deadline);
        self.remember(written)
    }

    fn end(&mut self, ending: Ending<'_>, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        self.close(ending, Some(adapter), deadline)
    }
}

/// Journals a run that could not start, and gives its outcome.
pub fn unstarted(evidence: &Path, config: &Config, run: Run, error: Error) -> Outcome {
    let mut outcome = Outcome::unstarted(error);
    match Recording::start(evidence, config, &Policy::default(), run) {
        Ok(recording) => recording.end_without_device(outcome),
        Err(lost) => {
            demote(&mut outcome, lost);
            outcome
        }
    }
}

/// Evidence was lost: a pass becomes inconclusive, and any other verdict says so.
fn demote(outcome: &mut Outcome, lost: Error) {
    if outcome.verdict == Verdict::Pass {
        (outcome.verdict, outcome.error) = (Verdict::Inconclusive, Some(lost));
    } else if outcome.error.as_ref() != Some(&lost) && !outcome.warnings.contains(&lost.message) {
        outcome.warnings.push(lost.message.clone());
    }
}

fn commit(root: &Path) -> Option<String> {
    let mut git = std::process::Command::new("git");
    let said = git.args(["rev-parse", "HEAD"]).current_dir(root).stdin(Stdio::null()).output().ok()?;
    said.status.success().then(|| String::from_utf8_lossy(&said.stdout).trim().to_owned())
}
