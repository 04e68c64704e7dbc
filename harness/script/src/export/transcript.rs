//! A session as it happens, kept in the form of a script: refs become locators and passwords become secrets.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;
use uiproof_core::view::count;
use uiproof_core::{
    Action, Area, Check, Claim, Clause, Command, Condition, Entry, Filter, Gesture, Locator, Mask, Node, NodeId,
    Operation, Output, Platform, Result, Snapshot, Source, TreeSource, diff,
};
use uiproof_host::Plan;

use super::{Format, PROPOSED, ad, propose, rust, secrets};
use crate::identity::{self, Identity};
use crate::locate::{Prefer, locator_for};
use crate::script::{Op, Script, Step, invalid};

/// How many screens are kept for finding the element of a ref.
const MAX_SCREENS: usize = 8;

/// What a session has done so far.
pub struct Transcript {
    name: String,
    script: Script,
    base_url: Option<String>,
    /// The latest screens, newest first.
    screens: VecDeque<Arc<Snapshot>>,
    /// The screen that the first action began on.
    first: Option<Arc<Snapshot>>,
    /// The screens that the latest actions began on, newest first, each with the element that was acted on.
    beginnings: VecDeque<(Arc<Snapshot>, Option<NodeId>)>,
    /// The names that were made up for passwords, by the field that took them.
    passwords: Vec<String>,
    /// The checks that did not hold, each in words on one line.
    unmet: Vec<String>,
    /// How many actions reached the app and failed, and how many scripts only read the page.
    failed: usize,
    diagnostic: usize,
    /// Whether the last step is a script that is left out if the next screen is unchanged.
    may_only_read: bool,
}

/// Whether a script has no sign of changing anything: no assignment, and no call that usually writes.
fn looks_like_a_read(script: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let writes = r"[^=!<>]=[^=>]|\+\+|\bdelete |\b(fetch|post|send|set|add|remove|clear|delete|dispatch|click|submit|push|focus|scroll)\w*\(";
        [r"\b(const|let|var) [^=]+=|'[^']*'|\x22[^\x22]*\x22", writes]
            .map(|it| Regex::new(it).expect("a fixed pattern"))
    });
    let [declarations_and_strings, writes] = &*PATTERNS;
    !writes.is_match(&declarations_and_strings.replace_all(script, " "))
}

impl Transcript {
    /// An empty transcript of the session that `plan` opened.
    pub fn new(plan: &Plan, platform: Platform, base_url: Option<&str>) -> Transcript {
        let script = Script {
            platform: Some(platform),
            app: plan.app.clone(),
            start: plan.start.clone(),
            device: plan.device.clone(),
            viewport: plan.viewport,
            ..Script::default()
        };
        let (screens, beginnings) = (VecDeque::new(), VecDeque::new());
        let base_url = base_url.map(str::to_owned);
        Transcript {
            name: plan.name.rsplit("::").next().unwrap_or_default().to_owned(),
            script,
            base_url,
            screens,
            first: None,
            beginnings,
            passwords: Vec::new(),
            unmet: Vec::new(),
            failed: 0,
            diagnostic: 0,
            may_only_read: false,
        }
    }

    /// Notes a settled screen.
    pub fn saw(&mut self, screen: &Arc<Snapshot>) {
        let is_same = |before: &Arc<Snapshot>| before.url == screen.url && diff(before, screen).is_empty();
        if std::mem::take(&mut self.may_only_read) && self.screens.front().is_some_and(is_same) {
            self.script.steps.pop();
            self.diagnostic += 1;
        }
        if self.screens.front() != Some(screen) {
            self.screens.push_front(screen.clone());
            self.screens.truncate(MAX_SCREENS);
        }
    }

    /// Notes a command and how it went. Reads are left out, and so is whatever failed.
    pub fn did(&mut self, command: &Command, result: &Result<Output>, redact: &dyn Fn(&str) -> String) {
        if let (Command::Check(_), Err(_)) = (command, result) {
            self.unmet.push(uiproof_core::text::printable(&redact(&command.to_string())));
        }
        self.failed += usize::from(matches!((command, result), (Command::Act(_), Err(error)) if error.delivered));
        if result.is_err() || matches!(command, Command::Read(_)) {
            return;
        }
        self.may_only_read = match (command, result) {
            // A call that gives nothing back was made for its effect.
            (Command::Act(Action::Device(Operation::Evaluate(script))), Ok(Output::Json(value))) => {
                looks_like_a_read(script) && !(value.is_null() && script.trim_end_matches([';', ' ']).ends_with("()"))
            }
            _ => false,
        };
        let source = Source { file: "step".to_owned(), line: self.script.steps.len() as u32 + 1 };
        let op = match command {
            Command::Act(Action::Device(Operation::Launch(_))) if self.script.steps.is_empty() => {
                Op::Open { target: self.script.start.clone(), link: None, activate: None }
            }
            Command::Act(Action::Device(Operation::Launch(start))) => {
                Op::Open { target: start.as_deref().map(|start| self.relative(start)), link: None, activate: None }
            }
            _ => self.lasting(command.clone(), result, redact),
        };
        self.script.steps.push(Step { source, op });
    }

    /// The command in a form that outlasts the session.
    fn lasting(&mut self, mut command: Command, result: &Result<Output>, redact: &dyn Fn(&str) -> String) -> Op {
        let about_words = matches!(
            &command,
            Command::Check(Check { condition: Condition::Element { claim: Claim::Text(_), .. }, .. })
        );
        for locator in locators(&mut command) {
            self.describe(locator, if about_words { Prefer::Place } else { Prefer::Words });
        }
        let screen = self.screens.front().cloned();
        let found =
            screen.as_ref().zip(identity::target(&command)).and_then(|(screen, target)| screen.find(target).ok());
        let identity = screen.as_ref().zip(found).and_then(|(screen, found)| match found[..] {
            [at] => Some(Identity::of(screen, at)),
            _ => None,
        });
        let element = if let Ok(Output::Done { element }) = result { *element } else { None };
        if let Some(typing) = command.as_typing().filter(|_| self.field(element).is_some_and(|field| field.masked)) {
            command = typing;
        }
        if let Some(entry) = command.entry_mut() {
            self.hide(entry, element, redact);
        }
        if let Command::Act(Action::Device(Operation::Goto(url) | Operation::NewWindow(url))) = &mut command {
            *url = self.relative(url);
        }
        if let (Command::Act(_), Some(screen)) = (&command, screen) {
            self.first.get_or_insert_with(|| screen.clone());
            self.beginnings.push_front((screen, element));
            self.beginnings.truncate(MAX_SCREENS);
        }
        match identity {
            Some(identity) => Op::Recorded(command, identity),
            None => Op::Run(command),
        }
    }

    /// Replaces each ref in a locator by a description of its element.
    fn describe(&self, locator: &mut Locator, prefer: Prefer) {
        let node =
            locator.filters.iter().find_map(|filter| if let Filter::Node(id) = filter { Some(*id) } else { None });
        let showing = |id| {
            let mut found = self.screens.iter().filter_map(|screen| Some((screen, screen.position(id)?)));
            found.clone().find(|(screen, at)| screen[*at].is_present()).or_else(|| found.next())
        };
        if let Some((screen, at)) = node.and_then(showing) {
            *locator = locator_for(screen, at, prefer);
            return;
        }
        locator.inside.iter_mut().for_each(|outer| self.describe(outer, Prefer::Words));
        for filter in &mut locator.filters {
            match filter {
                Filter::Has(inner) | Filter::HasNot(inner) | Filter::Beside(_, inner) | Filter::Beyond(_, inner) => {
                    self.describe(inner, Prefer::Words)
                }
                Filter::FirstOf(options) => options.iter_mut().for_each(|option| self.describe(option, prefer)),
                _ => {}
            }
        }
    }

    /// The element with this number, or else the one that has the focus.
    fn field(&self, element: Option<NodeId>) -> Option<&Node> {
        let is_it = |node: &&Node| element.map_or(node.focused, |id| node.id == id);
        self.screens.iter().find_map(|screen| screen.nodes().iter().find(is_it))
    }

    /// Turns a password into a secret that is named after its field.
    fn hide(&mut self, entry: &mut Entry, element: Option<NodeId>, redact: &dyn Fn(&str) -> String) {
        let field = self.field(element);
        let is_secret = match &mut *entry {
            Entry::Secret { name, value } => {
                *value = None;
                name.is_empty()
            }
            Entry::Plain(text) => {
                !text.is_empty() && (redact(text) != *text || field.is_some_and(|field| field.masked))
            }
        };
        if !is_secret {
            return;
        }
        let words = field.map(|field| rust::identifier(&field.name)).filter(|name| name != rust::NAMELESS);
        let name = words.map_or("PASSWORD".to_owned(), |name| name.trim_end_matches('_').to_ascii_uppercase());
        // The values are not kept, so two entries into fields of one name may have been two passwords.
        let earlier = self.passwords.iter().filter(|known| **known == name).count();
        self.passwords.push(name.clone());
        *entry =
            Entry::Secret { name: if earlier == 0 { name } else { format!("{name}_{}", earlier + 1) }, value: None };
    }

    /// A URL of the app without its origin, whose port changes from run to run.
    fn relative(&self, url: &str) -> String {
        let base = self.base_url.as_deref().unwrap_or_default();
        let origin = base.match_indices('/').nth(2).map_or(base, |(end, _)| &base[..end]);
        let path =
            url.strip_prefix(origin).filter(|path| !origin.is_empty() && (path.is_empty() || path.starts_with('/')));
        path.map_or(url, |path| if path.is_empty() { "/" } else { path }).to_owned()
    }

    /// The script so far, with the clauses that its screens suggest.
    fn with_clauses(&self) -> Script {
        let mut script = self.script.clone();
        let step = |clause, condition| Step {
            source: Source { file: PROPOSED.to_owned(), line: 0 },
            op: Op::Run(Command::Check(Check { clause, condition, within: None })),
        };
        let checks: Vec<Check> = (self.script.steps.iter().filter_map(|step| step.op.command()))
            .filter_map(|command| if let Command::Check(check) = command { Some(check.clone()) } else { None })
            .collect();
        if let Some(last) = self.screens.front() {
            // A last action that changed nothing, such as a hover, leaves the proof to the one before.
            let changed = (self.beginnings.iter().filter(|(before, _)| !before.is_blank()))
                .filter(|(before, _)| !diff(before, last).is_empty() || before.url != last.url);
            let on_web = script.platform == Some(Platform::Web);
            let mut proposals = changed.map(|(before, element)| propose::ensures(before, last, *element, on_web));
            let ensures = proposals.find(|conditions| !conditions.is_empty()).unwrap_or_default();
            let is_new = |condition: &Condition| {
                !checks.iter().any(|check| check.clause == Clause::Ensure && check.condition == *condition)
            };
            script.steps.extend(ensures.into_iter().filter(is_new).map(|condition| step(Clause::Ensure, condition)));
        }
        let first_action = script.steps.iter().position(|step| matches!(step.op.command(), Some(Command::Act(_))));
        if let (Some(first), Some(at), false) =
            (&self.first, first_action, checks.iter().any(|check| check.clause == Clause::Require))
        {
            let target = script.steps[at].op.command().and_then(identity::target);
            let requires = propose::requires(first, target).map(|condition| step(Clause::Require, condition));
            let after_open = script.steps[..at]
                .iter()
                .rposition(|step| matches!(step.op, Op::Open { .. }))
                .map_or(0, |open| open + 1);
            script.steps.splice(after_open..after_open, requires);
        }
        script
    }

    /// The session so far as a contract or a script. Rust is formatted as the project at `root` formats it.
    pub fn export(
        &self,
        format: Format,
        name: Option<&str>,
        root: &Path,
        redact: &dyn Fn(&str) -> String,
    ) -> Result<String> {
        if self.script.steps.iter().all(|step| matches!(step.op, Op::Open { .. })) {
            return Err(invalid("the session has done nothing yet").hint("act on the app or check it, and then export"));
        }
        let mut script = self.with_clauses();
        for step in &mut script.steps {
            let (Op::Run(command) | Op::Recorded(command, _)) = &mut step.op else { continue };
            // A session makes its paths whole, and a test must find them in any checkout.
            for file in files(command) {
                *file = file.strip_prefix(root).unwrap_or(file).to_owned();
            }
        }
        // This waits until now, as a value may have turned out to be a secret after its step.
        let variables = secrets::replace_by_variables(&mut script, redact);
        if let Some(name) = name {
            script.description = sentence(name);
        }
        let name = name.or((self.name != "default").then_some(&self.name)).unwrap_or("recorded_session");
        let written = match format {
            Format::Rust => rust::write(&script, name, &variables).map(|code| rust::formatted(code, root)),
            Format::Ad => ad::write(&script),
        };
        // The test will pass where the session did not, so its reader must know.
        let mark = if format == Format::Rust { "//" } else { "#" };
        let unmet = self.unmet.iter().map(|check| format!("{mark} Left out, as it did not hold: {}\n", redact(check)));
        let left_out = [(self.failed, "action", "that failed"), (self.diagnostic, "script", "that only read the page")];
        let left_out = left_out.into_iter().filter(|(number, ..)| *number > 0);
        let unmet = unmet
            .chain(left_out.map(|(number, noun, why)| format!("{mark} Left out: {} {why}.\n", count(number, noun))));
        let prefix = if format == Format::Ad { "AD_VAR_" } else { "" };
        let needs =
            variables.iter().map(|name| format!("{mark} Needs a secret in the environment variable {prefix}{name}.\n"));
        written.map(|test| unmet.chain(needs).chain([test]).collect()).map_err(|mut problems| {
            let first = problems.remove(0);
            let mut error = first.error;
            error.message = format!("step {} cannot be exported: {}", first.source.line, error.message);
            error
        })
    }
}

/// `member_signs_in` as `Member signs in.`
fn sentence(name: &str) -> String {
    let words = name.replace(['_', '-'], " ");
    let mut letters = words.trim().trim_end_matches('.').chars();
    letters.next().map(|first| format!("{}{}.", first.to_uppercase(), letters.as_str())).unwrap_or_default()
}

fn files(command: &mut Command) -> &mut [PathBuf] {
    use Operation::{DownloadTo, Install, LoadState, SaveState};
    match command {
        Command::Act(Action::Element { gesture: Gesture::Upload(files), .. }) => files,
        Command::Act(Action::Device(Operation::Phone(uiproof_core::PhoneOperation::AddMedia(file))))
        | Command::Act(Action::Device(Install(file) | LoadState(file) | SaveState(file) | DownloadTo(file))) => {
            std::slice::from_mut(file)
        }
        Command::Check(check) => match check.condition.positive_mut() {
            Condition::MatchesTree { pattern: TreeSource::File(file), .. } => std::slice::from_mut(file),
            _ => &mut [],
        },
        _ => &mut [],
    }
}

fn locators(command: &mut Command) -> Vec<&mut Locator> {
    match command {
        Command::Act(Action::Element { target, .. }) => vec![target],
        Command::Act(Action::Drag { from, to, .. }) => vec![from, to],
        Command::Act(Action::Scroll { inside, until, .. }) => inside.iter_mut().chain(until).collect(),
        Command::Check(check) => match check.condition.positive_mut() {
            Condition::Element { target, .. } => vec![target],
            Condition::Ready { elements, .. } => elements.iter_mut().map(|(_, locator)| locator).collect(),
            Condition::MatchesTree { root, .. } => root.iter_mut().collect(),
            Condition::Accessible(audit) => audit.root.iter_mut().chain(&mut audit.except).collect(),
            Condition::Looks(look) => {
                let masks =
                    look.masks.iter_mut().filter_map(|mask| if let Mask::Element(it) = mask { Some(it) } else { None });
                masks.chain(if let Area::Element(target) = &mut look.area { Some(target) } else { None }).collect()
            }
            _ => Vec::new(),
        },
        Command::Act(Action::Device(_)) | Command::Read(_) => Vec::new(),
    }
}
