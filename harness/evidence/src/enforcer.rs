//! Checks each command of one session against the policy, and asks a person where the policy says so.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use uiproof_core::text::{fold, quote, shorten};
use uiproof_core::{
    Action, Chord, Code, Command, Deadline, Domains, Error, Gesture, Key, Modifier, NodeId, Operation, Platform, Point,
    PolicyCheck, Result, Snapshot, Target, locked, show_duration,
};

use crate::approval::Question;
use crate::format::Header;
use crate::history::{self, Decision};
use crate::policy::{Policy, denied, malformed, off_the_list};
use crate::recording::{Recording, in_full};
use crate::shared::Shared;
use uiproof_core::address::{Address, admits};

const CONFIRM_TIME: Duration = Duration::from_secs(120);

/// One session's policy, fixed when it opens. No command reaches it.
pub struct PolicyEnforcer {
    policy: Policy,
    domains: Option<Domains>,
    run: Header,
    evidence: PathBuf,
    shared: Arc<Mutex<Shared>>,
    began: Instant,
    steps: usize,
    /// What a person has approved for the command that is under way, so that its retries do not ask again.
    approved: Vec<Vec<(NodeId, String)>>,
}

impl PolicyEnforcer {
    /// The enforcer for the session that `recording` records. `domains` is what [`Policy::domains`] gave for it.
    pub fn new(policy: &Policy, domains: Option<Domains>, recording: &Recording) -> Self {
        PolicyEnforcer {
            policy: policy.clone(),
            domains,
            run: recording.header.clone(),
            evidence: recording.batch.evidence.clone(),
            shared: recording.shared.clone(),
            began: Instant::now(),
            steps: 0,
            approved: Vec::new(),
        }
    }

    fn admit_time(&self) -> Result<()> {
        match self.policy.max_time.filter(|most| self.began.elapsed() > *most) {
            Some(most) => Err(denied(format!("the session has used up its {}", show_duration(most)), "max_time")),
            None => Ok(()),
        }
    }

    fn admit_address(&self, url: &str) -> Result<()> {
        let platform = self.run.device.platform;
        match (Address::parse(url), &self.domains) {
            (Address::Server { host, port }, Some(Domains { allowed, .. }))
                if !allowed.iter().any(|entry| admits(entry, &host, port)) =>
            {
                Err(off_the_list(&host, port, allowed))
            }
            (Address::Invalid, Some(_)) => Err(malformed()),
            (Address::Scheme(scheme), _) if self.domains.is_some() || !self.policy.confirm.is_empty() => {
                // On a phone, any other scheme is a deep link.
                let reads_files = matches!(&*scheme, "file" | "content" | "javascript" | "view-source" | "intent");
                if reads_files || (platform == Platform::Web && url != "about:blank") {
                    let message = format!("the policy does not allow `{scheme}:` addresses");
                    return Err(Error::new(Code::PolicyDenied, message)
                        .hint("use http:// or https://; `dir` in uiproof.toml serves a folder of files"));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// An agent's command must not overwrite the policy, the journal or a person's answer.
    fn admit_writing(&self, path: &Path) -> Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if self.run.agent && [".toml", ".jsonl", ".answer"].iter().any(|ending| name.ends_with(ending)) {
            let message = format!("an agent may not write {}", quote(&name));
            return Err(Error::new(Code::PolicyDenied, message).hint("give the file another ending, such as .json"));
        }
        Ok(())
    }

    /// Waits for a person's answer, and notes it in the journal and the history.
    fn ask(&self, action: &Action, elements: &[(NodeId, String)], url: &str, deadline: Deadline) -> Result<()> {
        let (subject, url) = {
            let secrets = &locked(&self.shared).secrets;
            let elements: Vec<&str> = elements.iter().map(|(_, label)| label.as_str()).collect();
            let asked = match action {
                Action::Device(operation) if operation.script().is_some() => in_full(operation),
                action => format!("{}, which reaches {}", Command::Act(action.clone()), elements.join(" and ")),
            };
            (secrets.clean(&asked), secrets.clean(url))
        };
        let deadline = deadline.capped(self.policy.confirm_time.unwrap_or(CONFIRM_TIME));
        let waited = show_duration(deadline.left());
        let Some(answer) = Question::new(&self.run.name, &subject, &url).ask(&self.evidence, deadline)? else {
            let message = format!("nobody approved within {waited}: {}", shorten(&subject, 300));
            return Err(Error::new(Code::PolicyDenied, message)
                .hint("ask a person to run `uiproof approve` in a terminal of their own, and then try again"));
        };
        let said = format!("{} by {}", if answer.approved { "approved" } else { "refused" }, answer.by);
        locked(&self.shared).notes.push(said.clone());
        let decision = Decision { subject: Command::Act(action.clone()).verb().to_owned(), approved: answer.approved };
        history::decided(&self.evidence, &self.run, &decision, &answer.by)?;
        if answer.approved {
            return Ok(());
        }
        Err(Error::new(Code::PolicyDenied, format!("{said}: {}", shorten(&subject, 300))).hint("do not try it again"))
    }
}

impl PolicyCheck for PolicyEnforcer {
    fn admit(&mut self, command: &Command) -> Result<()> {
        self.approved.clear();
        self.admit_time()?;
        // The CLI and MCP read the screen around each action by themselves, and reading does no harm.
        if matches!(command, Command::Read(_)) {
            return Ok(());
        }
        self.steps += 1;
        if let Some(most) = self.policy.max_steps.filter(|most| self.steps > *most) {
            return Err(denied(format!("the session has used up its {most} steps"), "max_steps"));
        }
        match command {
            Command::Act(Action::Device(operation)) => match operation {
                // On the desktop these are a program's arguments.
                Operation::Launch(_) if self.run.device.platform == Platform::Desktop => Ok(()),
                Operation::Launch(Some(url)) | Operation::Goto(url) | Operation::NewWindow(url) => {
                    self.admit_address(url)
                }
                Operation::SaveState(path) | Operation::DownloadTo(path) => self.admit_writing(path),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn reads_screen(&self) -> bool {
        !self.policy.confirm.is_empty()
    }

    fn admit_input(
        &mut self,
        action: &Action,
        screen: &Snapshot,
        targets: &[Target<'_>],
        deadline: Deadline,
    ) -> Result<()> {
        self.admit_time()?;
        if self.policy.confirm.is_empty() {
            return Ok(());
        }
        let mut guarded = Vec::new();
        for locator in &self.policy.confirm {
            // A waiver can aim input at what is hidden, so that is guarded too.
            guarded.extend(screen.find(locator)?.into_iter().chain(screen.find_among(locator, &|_| true)?));
        }
        guarded.sort_unstable();
        guarded.dedup();
        guarded.retain(|at| reaches(action, screen, targets, *at));
        let describe = |at: usize| match screen.row_of(at) {
            Some(row) => format!("{} in {}", screen.describe(at), screen.describe(row)),
            None => screen.describe(at),
        };
        let elements: Vec<_> = guarded.iter().take(5).map(|at| (screen[*at].id, describe(*at))).collect();
        // A script can do all that any element does.
        let is_script = matches!(action, Action::Device(operation) if operation.script().is_some());
        if (is_script || !elements.is_empty()) && !self.approved.contains(&elements) {
            self.ask(action, &elements, &screen.url, deadline)?;
            self.approved.push(elements);
        }
        self.admit_time()
    }
}

/// Whether an action could operate the element at `guarded`, directly or by a way around.
fn reaches(action: &Action, screen: &Snapshot, targets: &[Target<'_>], guarded: usize) -> bool {
    let node = &screen[guarded];
    let inside = |outer: usize, at: usize| at == outer || screen.descendants(outer).contains(&at);
    let lineage = |at: usize| std::iter::once(at).chain(screen.ancestors(at));
    let is_part = |at: usize| inside(guarded, at) || lineage(at).any(|up| screen[up].label_for == Some(node.id));
    let parts = || (0..screen.nodes().len()).filter(|at| is_part(*at));
    let under = |point: Point| {
        parts().any(|at| screen[at].unseen.is_none() && screen[at].bounds.is_some_and(|own| own.contains(point)))
    };
    let aimed = || targets.iter().any(|target| is_part(target.at));
    let clicked = || {
        let over = |target: &Target<'_>| target.node().bounds.is_some_and(|own| under(own.center()));
        // A click on a container lands on whatever is in it, and one on a button's words operates the button.
        let around = |target: &Target<'_>| inside(target.at, guarded) && !node.is_control();
        aimed() || targets.iter().any(|target| around(target) || (over(target) && node.is_present()))
    };
    let focused = || {
        parts().any(|at| screen[at].focused)
            || lineage(guarded).take(3).any(|at| screen[at].focused && screen[at].is_control())
    };
    // Enter submits a form from any of its fields, and shortcuts work from anywhere.
    let sweeps = |chord: &Chord| {
        let is_shortcut = chord.modifiers.iter().any(|modifier| *modifier != Modifier::Shift);
        is_shortcut || matches!(chord.key, Key::Named("Enter" | "Delete") | Key::Char('\n' | '\r'))
    };
    let moves_on = |chord: &Chord| matches!(chord.key, Key::Named("Tab" | "Escape"));
    let has_keys = |text: &str| text.contains(['\n', '\r', '\t']);
    match action {
        Action::Scroll { .. } => false,
        Action::Drag { .. } => clicked(),
        Action::Element { gesture, .. } => match gesture {
            Gesture::Hover | Gesture::Focus | Gesture::ScrollIntoView => false,
            Gesture::At(_, gesture) if **gesture == Gesture::Hover => false,
            Gesture::At(position, _) => {
                let point = |own: uiproof_core::Rect| Point { x: own.x + position.x, y: own.y + position.y };
                aimed() || targets.iter().any(|target| target.node().bounds.map(point).is_none_or(under))
            }
            Gesture::Press(chord) => aimed() || (sweeps(chord) && node.is_present()),
            Gesture::Type(text) | Gesture::Fill { text, .. } => {
                aimed() || (has_keys(text.expose()) && node.is_present())
            }
            Gesture::Select(options) => {
                aimed() || options.iter().any(|option| fold(option) == fold(&screen.label(guarded)))
            }
            _ => clicked(),
        },
        Action::Device(operation) => match operation {
            // Where the fingers land is the adapter's choice.
            Operation::Phone(uiproof_core::PhoneOperation::TwoFingers(_)) => node.is_present(),
            Operation::ClickAt(point) => under(*point),
            Operation::Swipe { from, to, .. } => under(*from) || under(*to),
            Operation::Press(chord) => !moves_on(chord) && (focused() || (sweeps(chord) && node.is_present())),
            Operation::Type(text) => focused() || (has_keys(text.expose()) && node.is_present()),
            Operation::Launch(Some(url)) | Operation::Goto(url) | Operation::NewWindow(url) => {
                node.url.len() > 1 && url.len() > 1 && (node.url.ends_with(url) || url.ends_with(&node.url))
            }
            _ => false,
        },
    }
}
