//! The engine's recorder: turns steps into journal lines as they happen.
//!
//! A step's own line is small, and is written before the step returns, so a kill loses no finished step. All work whose
//! cost grows with the page is left to the [`TreeWriter`].

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use uiproof_core::{
    Action, Adapter, Aim, Code, Command, Deadline, Ending, Error, Operation, Outcome, Picture, Recorder, Result, Scope,
    Snapshot, Step, Verdict, locked,
};

use crate::config::{Config, Level};
use crate::files::not_written;
use crate::format::{
    AfterInput, Effect, EndRecord, Header, Line, Resolved, Screenshot, Since, StepRecord, excerpt_of_changes,
};
use crate::paint::{paint, secret_places};
use crate::policy::Policy;
use crate::prune::prune;
use crate::redacting_writer::{RedactingWriter, redact_line};
use crate::redaction::Secrets;
use crate::run::Run;
use crate::screenshots::{self, Capture, VideoSource};
use crate::shared::Shared;
use crate::step_screens::StepScreens;
use crate::store::Batch;
use crate::tree_writer::TreeWriter;
use crate::writer::Writer;
use crate::{clock, history, text_files};

/// An app may renew a cookie with every response. After this many rewrites for new secrets, the next waits for the end.
const MAX_EARLY_REWRITES: usize = 8;
/// How much of the end of the app's own output is kept.
const MAX_APP_LINES: usize = 2000;

/// The secrets of every session in this process. They share an app, whose output may show any of them.
static ALL_SECRETS: LazyLock<Mutex<Secrets>> = LazyLock::new(Mutex::default);

/// `text` without the secrets of any session in this process, for output that belongs to no one session.
pub fn redact(text: &str) -> String {
    locked(&ALL_SECRETS).clean(text)
}

/// An operation with all of its script, which its usual words cut short.
pub(crate) fn in_full(operation: &Operation) -> String {
    format!("{} {}", operation.words().0, operation.script().unwrap_or_default())
}

/// A stored screenshot, and the tree that it shows.
type Taken = (Screenshot, Option<Arc<Snapshot>>);

/// One run's journal, while it is being written.
pub struct Recording {
    pub(crate) header: Header,
    pub(crate) shared: Arc<Mutex<Shared>>,
    folder: PathBuf,
    journal: Arc<Mutex<RedactingWriter>>,
    trees: TreeWriter,
    /// It comes after `trees`, so that it stays locked until they are written.
    pub(crate) batch: Arc<Batch>,
    began: Instant,
    steps: usize,
    /// The last action's step, and the tree that it began on.
    last_action: Option<(usize, Arc<Snapshot>)>,
    /// The target of the last step that went wrong.
    failed_target: Option<u64>,
    shot_before: Option<Result<Taken>>,
    /// `None` at the audit level, which stores every screen as it goes.
    screens: Option<StepScreens>,
    /// The path of each screenshot, and its time into the run.
    frames: Vec<(String, Duration)>,
    video: Option<VideoSource>,
    app_output: Option<Box<dyn FnMut() -> String + Send>>,
    has_new_secrets: bool,
    rewrites: usize,
    /// The first evidence that was lost. After it, nothing makes the run a pass.
    lost: Option<Error>,
}

impl Recording {
    /// Begins a journal in the `evidence` folder.
    pub fn start(evidence: &Path, config: &Config, policy: &Policy, run: Run) -> Result<Self> {
        let open = if run.agent { Batch::own } else { Batch::shared };
        let batch = open(evidence, &|others| prune(evidence, others, config));
        let batch = batch.map_err(|cause| not_written(evidence, cause))?;
        let folder =
            batch.new_run(&run.name, config.has_database()).map_err(|cause| not_written(&batch.folder, cause))?;
        let screens = StepScreens::new(run.every_screen, run.device.platform);
        let header = run.into_header(config.level.max(policy.evidence));
        let mut journal = RedactingWriter::new(Writer::create(folder.clone())?);
        journal.append(&Secrets::default(), Line::Start(header.clone()), false)?;
        history::note_start(evidence, &header)?;
        let journal = Arc::new(Mutex::new(journal));
        Ok(Recording {
            video: (header.level == Level::Audit && config.video).then_some(VideoSource::Undecided),
            screens: (header.level != Level::Audit && !config.is_scratch).then_some(screens),
            trees: TreeWriter::start(&folder, journal.clone())?,
            header,
            shared: Arc::default(),
            folder,
            journal,
            batch,
            began: Instant::now(),
            steps: 0,
            last_action: None,
            failed_target: None,
            shot_before: None,
            frames: Vec::new(),
            app_output: None,
            has_new_secrets: false,
            rewrites: 0,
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
        &self.folder
    }

    /// Ends a run that has no adapter, such as one that could not start, and gives its outcome.
    pub fn end_without_device(mut self, mut outcome: Outcome) -> Outcome {
        let ending = Ending {
            outcome: &mut outcome,
            before_last_action: None,
            last: None,
            downloads: vec![],
            logs: vec![],
            requests: vec![],
        };
        // A failure to write is in the outcome too.
        let _ = self.close(ending, None, Deadline::after(Duration::ZERO));
        outcome
    }

    fn secrets(&self) -> Arc<Secrets> {
        locked(&self.shared).secrets.clone()
    }

    /// Adds the credentials in these URLs to the secrets.
    fn learn_from<'a>(&mut self, urls: impl Iterator<Item = &'a String>) {
        for secret in urls.flat_map(|url| crate::credentials::values_in(url)) {
            if self.secrets().can_learn() {
                self.conceal(&secret);
            }
        }
    }

    fn rewrite_for_new_secrets(&mut self) {
        if std::mem::take(&mut self.has_new_secrets) {
            self.rewrites += 1;
            self.trees.rewrite(&self.secrets());
        }
    }

    /// Notes a failure to write, so that the run cannot pass.
    fn note_loss<T>(&mut self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.lost = self.lost.take().or_else(|| Some(error.clone())))
    }

    /// Stores a screenshot. The inner error is the device's, the outer one the disk's.
    fn screenshot(&mut self, path: String, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<Result<Taken>> {
        let secrets = self.secrets();
        let taken = Capture::take(adapter, (&Scope::whole(), None), uiproof_core::Shot::default(), &secrets, deadline);
        let (png, area, tree) =
            match taken.and_then(|it| Ok((it.painted(&secrets)?, it.picture.area, it.tree().cloned()))) {
                Ok(taken) => taken,
                Err(cause) => return Ok(Err(cause)),
            };
        locked(&self.journal).writer.put(&path, &png)?;
        tree.iter().for_each(|tree| self.trees.link_screenshot(&path, area, tree, &secrets));
        self.frames.push((path.clone(), self.began.elapsed()));
        Ok(Ok((Screenshot { path, area, ..Screenshot::default() }, tree)))
    }

    /// Has what the last action changed worked out, and says whether it can be. What a partial tree lacks may well be
    /// on the screen, so only whole trees are compared.
    fn compare_with_last_action(&mut self, now: Option<&Arc<Snapshot>>) -> bool {
        let Some(((step, then), now)) = self.last_action.take().zip(now) else { return false };
        let are_whole = !then.partial && !now.partial;
        if are_whole {
            self.trees.compare(step, then, now.clone(), &self.secrets());
        }
        are_whole
    }

    fn write_step(&mut self, step: &Step, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        self.learn_from(step.requests.iter().map(|sent| &sent.url).chain(step.after.iter().map(|tree| &tree.url)));
        if self.rewrites < MAX_EARLY_REWRITES {
            self.rewrite_for_new_secrets();
        }
        self.steps = step.index + 1;
        let secrets = self.secrets();
        let target = step.before.as_ref().zip(step.target).filter(|(tree, at)| *at < tree.nodes().len());
        let mut record = StepRecord {
            index: step.index,
            at: clock::now(),
            millis: step.duration.as_millis() as u64,
            verb: step.command.verb().to_owned(),
            command: match &step.command {
                Command::Act(Action::Device(operation)) if operation.script().is_some() => in_full(operation),
                command => command.to_string(),
            },
            source: step.source.clone(),
            target: target.map(|(tree, at)| Resolved {
                id: tree[at].id,
                label: secrets.describe(tree, at),
                bounds: tree[at].bounds,
            }),
            route: step.route,
            confirmed: step.confirmed,
            status: step.error.as_ref().map_or("ok".to_owned(), |error| error.code.verdict().to_string()),
            error: step.error.clone(),
            before: step.before.as_ref().map(|tree| self.trees.store(tree, false, &secrets)),
            after: step.after.as_ref().map(|tree| self.trees.store(tree, false, &secrets)),
            changes: step
                .changes
                .as_ref()
                .map(|lines| excerpt_of_changes(lines.iter().map(|line| secrets.clean(line)))),
            notes: std::mem::take(&mut locked(&self.shared).notes),
            after_input: step.route.map(|_| AfterInput { logs: step.after_input.0, requests: step.after_input.1 }),
            since: Since::excerpt(&step.logs, &step.requests, |text| secrets.clean(text)),
            ..StepRecord::default()
        };
        if record.error.is_some() {
            self.failed_target = record.target.as_ref().map(|target| target.id);
        }
        record.attachments = locked(&self.journal).attach(&secrets, step.index, &step.attachments)?;
        let mut pictured = Ok(());
        self.screens.iter_mut().for_each(|screens| screens.step_took(step.duration));
        match &step.command {
            Command::Check(check) => record.layer = Some(check.condition.layer()),
            Command::Read(_) => {}
            Command::Act(action) => {
                if let Action::Element { waive, .. } = action {
                    record.waived = *waive;
                }
                // An action that never happened leaves the earlier one as the last.
                if step.error.as_ref().is_none_or(|error| error.delivered) {
                    self.compare_with_last_action(step.before.as_ref());
                    self.last_action = step.before.clone().map(|tree| (step.index, tree));
                }
                match &mut self.screens {
                    Some(screens) => screens.action_ended(step.index, record.target.as_ref().map(|target| target.id)),
                    None if self.header.level == Level::Audit => {
                        pictured = self.screenshot_action(action, &mut record, adapter, deadline)
                    }
                    None => {}
                }
            }
        }
        locked(&self.journal).append(&secrets, Line::Step(record), false).and(pictured)
    }

    fn screenshot_action(
        &mut self,
        action: &Action,
        record: &mut StepRecord,
        adapter: &mut dyn Adapter,
        deadline: Deadline,
    ) -> Result<()> {
        match self.shot_before.take() {
            Some(Ok((shot, tree))) => {
                let outline =
                    tree.zip(record.target.as_ref()).and_then(|(tree, target)| screenshots::outline(&tree, target.id));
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
        match self.screenshot(format!("shots/{:03}-after.png", record.index), adapter, deadline)? {
            Ok((shot, _)) => record.shot_after = Some(shot),
            Err(cause) => record.notes.push(format!("no screenshot after: {cause}")),
        }
        Ok(())
    }

    /// Writes the last screenshot, the video, the text files and, last of all, the verdict.
    fn close(&mut self, ending: Ending<'_>, mut adapter: Option<&mut dyn Adapter>, deadline: Deadline) -> Result<()> {
        let Ending { outcome, mut last, downloads, logs, requests, .. } = ending;
        outcome.evidence = Some(self.folder.clone());
        self.learn_from(requests.iter().map(|sent| &sent.url).chain(last.iter().map(|tree| &tree.url)));
        self.rewrite_for_new_secrets();
        self.apply_losses(self.trees.status(), outcome);
        let secrets = self.secrets();
        let attached = locked(&self.journal).attach(&secrets, 0, &downloads);
        self.apply_losses(attached, outcome);
        let mut end = EndRecord::new(outcome, 0);
        end.since = Since::excerpt(&logs, &requests, |text| secrets.clean(text));
        if let Some(adapter) = &mut adapter
            && (outcome.verdict != Verdict::Pass || self.header.level == Level::Audit)
        {
            let taken = self.screenshot("screenshot.png".to_owned(), *adapter, deadline);
            match self.apply_losses(taken, outcome) {
                Some(Ok((shot, shown))) => {
                    let outline = shown.as_ref().and_then(|shown| screenshots::outline(shown, self.failed_target?));
                    end.screenshot = Some(Screenshot { outline, ..shot });
                    last = last.clone().filter(|last| !last.partial).or(shown).or(last);
                }
                Some(Err(cause)) => outcome.warnings.push(format!("there is no last screenshot: {cause}")),
                None => {}
            }
        }
        let is_worth_pictures = outcome.error.as_ref().is_some_and(|error| error.code != Code::NoCheck);
        if let Some(screens) = self.screens.take().filter(|_| is_worth_pictures) {
            let (journal, trees) = (&self.journal, &mut self.trees);
            let stored = screens.store(&secrets, end.screenshot.as_ref(), |path, png, tree| {
                locked(journal).writer.put(path, png)?;
                Ok(trees.store(tree, false, &secrets))
            });
            end.screens = self.apply_losses(stored, outcome).unwrap_or_default();
        }
        end.tree = last.as_ref().map(|tree| self.trees.store(tree, outcome.verdict != Verdict::Pass, &secrets));
        let action = self.last_action.as_ref().map(|(step, _)| *step);
        let is_compared = self.compare_with_last_action(last.as_ref());
        // The video is made from the screenshots, which this may still paint over.
        let stored = self.trees.finish();
        self.apply_losses(stored, outcome);
        end.since.effect = match is_compared {
            true => locked(&self.journal).effects.pop_if(|effect| Some(effect.step) == action),
            false => action.zip(outcome.changed.as_ref()).map(|(step, lines)| Effect {
                step,
                changes: excerpt_of_changes(lines.iter().map(|line| secrets.clean(line))),
            }),
        };
        if let Some((source, adapter)) = self.video.zip(adapter) {
            let video = source.finish(&self.folder, &self.frames, adapter, deadline);
            let written = video.and_then(|bytes| locked(&self.journal).writer.put("video.mp4", &bytes));
            end.video = self.apply_losses(written, outcome).map(|()| "video.mp4".to_owned());
        }
        end.millis = self.began.elapsed().as_millis() as u64;
        if outcome.verdict != Verdict::Pass {
            let written = self.write_text_files(end.clone().with_outcome(outcome), last.as_deref());
            self.apply_losses(written, outcome);
        }
        let end = end.with_outcome(outcome);
        let written = locked(&self.journal).append(&secrets, Line::End(end.clone()), self.header.level == Level::Audit);
        if self.apply_losses(written, outcome).is_some() {
            // The verdict is in the journal now, so trouble from here on is only a warning.
            let head = locked(&self.journal).writer.head.clone();
            let noted = history::note_end(&self.batch.evidence, &self.header, &end, &self.folder, head);
            outcome.warnings.extend(noted.err().map(|error| error.message.clone()));
            #[cfg(feature = "postgres")]
            if let Err(error) = crate::team::push_ended(&self.folder) {
                outcome.warnings.push(format!("{error}; {}", error.hint));
            }
        }
        self.lost.clone().map_or(Ok(()), Err)
    }

    /// Lets any evidence that was lost, in `result` or before, count against the outcome.
    fn apply_losses<T>(&mut self, result: Result<T>, outcome: &mut Outcome) -> Option<T> {
        let value = self.note_loss(result).ok();
        if let Some(lost) = self.lost.clone() {
            demote(outcome, lost);
        }
        value
    }

    fn write_text_files(&mut self, end: EndRecord, tree: Option<&Snapshot>) -> Result<()> {
        let (secrets, mut end) = (self.secrets(), Line::End(end));
        redact_line(&secrets, &mut end);
        let Line::End(end) = end else { unreachable!("redaction keeps a line's kind") };
        let clean = tree.and_then(|tree| secrets.redact_tree(tree));
        let writer = &mut locked(&self.journal).writer;
        let lines = writer.lines()?;
        let steps = lines.iter().filter_map(|line| if let Line::Step(step) = line { Some(step) } else { None });
        let mut files =
            text_files::files(&self.header, &steps.collect::<Vec<_>>(), &end, clean.as_ref().or(tree)).to_vec();
        if let Some(output) = self.app_output.as_mut().map(|output| output()).filter(|output| !output.is_empty()) {
            let lines: Vec<&str> = output.lines().collect();
            let clean = locked(&ALL_SECRETS).clean(&lines[lines.len().saturating_sub(MAX_APP_LINES)..].join("\n"));
            files.push(("app.txt", text_files::or_else(clean.lines().map(str::to_owned).collect(), "")));
        }
        files.iter().try_for_each(|(name, text)| writer.put(name, text.as_bytes()))
    }
}

impl Recorder for Recording {
    fn conceal(&mut self, secret: &str) {
        let secrets = &mut locked(&self.shared).secrets;
        if !secrets.contains(secret) && Arc::make_mut(secrets).add(secret) {
            locked(&ALL_SECRETS).add(secret);
            self.has_new_secrets = true;
        }
    }

    fn redact(&self, text: &str) -> Option<String> {
        self.secrets().redact(text)
    }

    fn redact_tree(&self, tree: &Snapshot) -> Option<Snapshot> {
        self.secrets().redact_tree(tree)
    }

    fn paint_over(&self, picture: Picture, snapshot: &Snapshot) -> Result<Picture> {
        let places = secret_places(&self.secrets(), snapshot);
        Ok(Picture { png: paint(picture.png, picture.area, &places)?, ..picture })
    }

    fn before_action(&mut self, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        self.video.iter_mut().for_each(|source| source.start(adapter, deadline));
        if self.header.level == Level::Audit && self.shot_before.is_none() {
            let taken = self.screenshot(format!("shots/{:03}-before.png", self.steps), adapter, deadline);
            self.shot_before = Some(self.note_loss(taken)?);
        }
        // No action is taken once evidence has been lost.
        self.note_loss(self.trees.status())?;
        self.lost.clone().map_or(Ok(()), Err)
    }

    fn before_input(&mut self, aim: Aim<'_>, adapter: &mut dyn Adapter, deadline: Deadline) -> bool {
        let secrets = self.secrets();
        self.screens.as_mut().is_some_and(|screens| screens.before_input(self.steps, aim, &secrets, adapter, deadline))
    }

    fn step(&mut self, step: &Step, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        let written = self.write_step(step, adapter, deadline);
        self.note_loss(written)
    }

    fn end(&mut self, ending: Ending<'_>, adapter: &mut dyn Adapter, deadline: Deadline) -> Result<()> {
        self.close(ending, Some(adapter), deadline)
    }
}

impl Drop for Recording {
    /// A run that is abandoned must not leave a secret behind either.
    fn drop(&mut self) {
        self.rewrite_for_new_secrets();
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
