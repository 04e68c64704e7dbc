//! The replies to reads: snapshots, matches, pictures, logs and requests.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::json;
use uiproof_core::grammar::{Call, Ref, Resolve, parse_selector_with};
use uiproof_core::text::{quote, shorten};
use uiproof_core::view::{self, Options, count, tokens};
use uiproof_core::{Code, Command, Error, Filter, Node, Output, Picture, Read, Result, Role, Snapshot};

use super::access::AccessLimits;
use super::session::{Session, budget};
use super::{Envelope, save};

const MAX_BYTES_IN_A_DUMP: u64 = 16 << 20;

/// The view that a `snapshot` call asks for.
fn options(call: &Call, tree: &Snapshot, resolve: Resolve<'_>) -> Result<Options> {
    let root = call.get("root").map(|root| parse_selector_with(root, resolve)).transpose()?;
    let root = root.map(|root| match tree.find_among(&root, &|node| node.unseen.is_none())?[..] {
        [at] => Ok(at),
        [] => Err(Error::new(Code::TargetMissing, format!("nothing matches the root {root}")).hint("take a snapshot")),
        ref several => Err(Error::new(Code::AmbiguousTarget, format!("{} elements match the root", several.len()))
            .hint("use `find` to get the ref of one")),
    });
    let after = call.get("after").map(|after| {
        let after: Ref = after.parse()?;
        resolve(after)?;
        tree.position(after.element).ok_or_else(|| {
            Error::new(Code::StaleRef, format!("e{} is no longer there", after.element)).hint("take a snapshot")
        })
    });
    let (all, skeleton) = (call.has("all"), call.has("skeleton"));
    Ok(Options {
        frame: 0,
        budget: (!all || call.has("budget")).then(|| budget(call)).transpose()?,
        scrolled_out: all || skeleton || root.is_some(),
        covered: all || root.is_some(),
        controls_only: call.has("interactive"),
        skeleton,
        root: root.transpose()?,
        after: after.transpose()?,
    })
}

/// Shows a saved Android or iOS dump. Its frame is `s0`, which no session has.
pub(crate) fn show_dump(call: &Call, file: &Path, reply: &mut Envelope) -> Result<()> {
    let unreadable = |why: &dyn std::fmt::Display| {
        Error::new(Code::InvalidArgs, format!("cannot read {}: {why}", file.display()))
            .hint("give a uiautomator dump or a WebDriverAgent source, of at most 16 MiB")
    };
    let data = file.metadata().map_err(|cause| unreadable(&cause))?;
    if !data.is_file() || data.len() > MAX_BYTES_IN_A_DUMP {
        return Err(unreadable(&"it is too large, or not a file"));
    }
    let bytes = std::fs::read(file).map_err(|cause| unreadable(&cause))?;
    // Skipping zero bytes makes this work for UTF-16 too.
    let is_android = String::from_utf8_lossy(&bytes).replace('\0', "").contains("<hierarchy");
    let tree =
        if is_android { uiproof_phone::android::parse_dump(&bytes)? } else { uiproof_phone::ios::parse_dump(&bytes)? };
    let view = view::snapshot(&tree, &options(call, &tree, &mut |reference| Ok(Filter::Node(reference.element)))?);
    reply.say(format!("@s0 saved {} dump\n{}", if is_android { "Android" } else { "iOS" }, view.text));
    reply.put("left_out", view.left_out);
    Ok(())
}

/// As many of `lines` as fit in `budget`.
fn fitting(lines: impl Iterator<Item = String>, budget: usize) -> Vec<String> {
    let mut spent = 60;
    let fits = |line: &String| {
        spent += tokens(line) + 1;
        spent <= budget
    };
    lines.take_while(fits).collect()
}

/// Replies with the last of `lines` that fit, and gives their number.
fn show_latest(lines: Vec<String>, budget: usize, noun: &str, reply: &mut Envelope) -> usize {
    let mut shown = fitting(lines.iter().rev().cloned(), budget);
    shown.reverse();
    match lines.len() - shown.len() {
        0 if lines.is_empty() => reply.say(format!("no {noun}s")),
        0 => {}
        earlier => reply.say(format!("… {} before these (--budget)", count(earlier, noun))),
    }
    reply.say(shown.join("\n"));
    shown.len()
}

/// A match, with the context that tells it from other matches of the same name.
fn in_context(tree: &Snapshot, at: usize) -> String {
    let mut line = view::element(tree, at, 100);
    let around = tree.ancestors(at).take(3).find(|up| tree[*up].is_control());
    let row = tree.row_of(at).map(|row| tree.text(row)).filter(|row| *row != tree.label(at));
    match (around, row) {
        (Some(control), _) if !tree[at].is_control() => line += &format!(" in {}", view::element(tree, control, 40)),
        (_, Some(row)) => line += &format!(" in {}", quote(&shorten(&row, 60))),
        _ => {}
    }
    if tree[at].scrolled_out { line + " (off screen)" } else { line }
}

impl Session {
    /// Adds elements to a reply's data, for programs.
    pub(crate) fn list(&self, tree: &Snapshot, positions: &[usize], reply: &mut Envelope) {
        let frame = self.frames.current().map_or(0, |(frame, _)| *frame);
        let describe = |at: &usize| {
            let node = &tree[*at];
            let mut element = json!({
                "ref": Ref { frame, element: node.id }.to_string(),
                "role": node.subrole.unwrap_or(node.role),
                "name": shorten(&tree.label(*at), 300),
            });
            if let Some(value) = &node.value {
                element["value"] = json!(shorten(value, 300));
            }
            if !node.states().is_empty() {
                element["states"] = json!(node.states());
            }
            element
        };
        reply.put("elements", positions.iter().map(describe).collect::<Vec<_>>());
    }

    pub(crate) fn read(
        &mut self,
        call: &Call,
        command: &Command,
        limits: &AccessLimits,
        reply: &mut Envelope,
    ) -> Result<()> {
        let budget = budget(call)?;
        if *command == Command::Read(Read::Snapshot) {
            return self.snapshot(call, budget, reply);
        }
        let file = call.get("file").map(|file| limits.for_writing(Path::new(file), "png")).transpose()?;
        match self.step(command)? {
            Output::Elements { snapshot, found } if call.verb.name == "get" => {
                for at in found {
                    self.show_one(&snapshot, at, budget, reply);
                    self.show_options(&snapshot, at, budget, reply);
                }
            }
            Output::Elements { snapshot, found } => self.show_matches(&snapshot, &found, budget, reply),
            Output::Picture(mut picture) => {
                if call.has("refs") {
                    picture.png = self.label_controls(&picture, reply)?;
                }
                let path = file.unwrap_or_else(|| self.picture_file(limits));
                save(&path, &picture.png)?;
                reply.say(format!("saved {}", path.display()));
                reply.attach("screenshot", path);
            }
            Output::Text(text) => {
                reply.say(text.as_deref().map_or("not set".to_owned(), |text| quote(&cut(text, budget))));
                reply.put("value", text);
            }
            Output::Windows(windows) => {
                for window in &windows {
                    let [id, title, url] =
                        [&window.id, &window.title, &window.url].map(|text| quote(&shorten(text, 100)));
                    reply.say(format!("{id} {title} at {url}{}", if window.active { " [active]" } else { "" }));
                }
                reply.put("windows", windows);
            }
            Output::Logs(logs) => {
                let lines = logs.iter().map(|log| format!("{} {}", log.level, quote(&shorten(&log.text, 300))));
                let shown = show_latest(lines.collect(), budget, "log line", reply);
                reply.put("logs", &logs[logs.len() - shown..]);
            }
            Output::Requests(requests) => {
                let lines = requests.iter().map(|request| {
                    let end = request.status.map(|status| status.to_string());
                    let end = end.unwrap_or_else(|| quote(request.failure.as_deref().unwrap_or_default()));
                    format!("{end} {}", quote(&shorten(&format!("{} {}", request.method, request.url), 160)))
                });
                let shown = show_latest(lines.collect(), budget, "request", reply);
                reply.put("requests", &requests[requests.len() - shown..]);
            }
            Output::Done { .. } | Output::Json(_) | Output::Snapshot { .. } => {}
        }
        Ok(())
    }

    fn snapshot(&mut self, call: &Call, budget: usize, reply: &mut Envelope) -> Result<()> {
        let admit =
            |session: &Session, reference| session.frames.admit(reference).map(|_| Filter::Node(reference.element));
        if let Some(root) = call.get("root") {
            // Only the engine can have the adapter mark the matches of a CSS selector.
            let root = parse_selector_with(root, &mut |reference| admit(self, reference))?;
            if root.all_filters().iter().any(|filter| matches!(filter, Filter::Css(_))) {
                self.step(&Command::Read(Read::All(root)))?;
            }
        }
        let needs_whole = call.verb.name == "diff"
            || ["all", "skeleton"].iter().any(|flag| call.has(flag))
            || ["root", "after"].iter().any(|option| call.get(option).is_some());
        let tree = self.observe_with(if needs_whole { Read::Snapshot } else { Read::Viewport })?;
        if call.verb.name == "diff" {
            self.show_change(&tree, budget, reply);
            return Ok(());
        }
        let options = options(call, &tree, &mut |reference| admit(self, reference))?;
        if std::mem::take(&mut self.unreported) {
            self.frames.end();
        }
        self.show(&tree, options, reply);
        Ok(())
    }

    /// Draws the number of each control that can be used onto a picture, and makes those refs valid.
    fn label_controls(&mut self, picture: &Picture, reply: &mut Envelope) -> Result<Vec<u8>> {
        let tree = self.observe()?;
        let is_usable = |node: &Node| node.is_control() && node.is_present() && node.covered_by.is_none();
        let is_drawn = |node: &Node| !node.scrolled_out || picture.area.height > tree.viewport.height;
        let controls = tree.nodes().iter().enumerate().filter(|(_, node)| is_usable(node) && is_drawn(node));
        let controls =
            controls.filter_map(|(at, node)| Some((at, (node.id, node.bounds?.intersection(&picture.area)?))));
        let (positions, labels): (Vec<usize>, Vec<_>) = controls.unzip();
        if std::mem::take(&mut self.unreported) {
            self.frames.end();
        }
        let frame = self.frames.enter(&tree);
        self.frames.record_shown(&tree, &positions);
        reply.say(format!("@s{frame} {} labelled", count(labels.len(), "control")));
        self.list(&tree, &positions, reply);
        uiproof_evidence::draw_labels(picture, &labels)
    }

    fn picture_file(&self, limits: &AccessLimits) -> PathBuf {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        limits.files().join(format!("{}-{now}.png", self.name))
    }

    fn show_matches(&mut self, tree: &Arc<Snapshot>, found: &[usize], budget: usize, reply: &mut Envelope) {
        let frame = self.frames.enter(tree);
        let lines = fitting(found.iter().map(|at| in_context(tree, *at)), budget);
        let shown = &found[..lines.len()];
        let around = shown.iter().flat_map(|at| tree.ancestors(*at).take(3).find(|up| tree[*up].is_control()));
        self.frames.record_shown(tree, &around.chain(shown.iter().copied()).collect::<Vec<_>>());
        reply.say(format!("@s{frame} {} found", found.len()));
        reply.say(lines.join("\n"));
        if shown.len() < found.len() {
            reply.say(format!("… {} more (narrow the selector, or --budget)", found.len() - shown.len()));
        }
        reply.put("count", found.len());
        self.list(tree, shown, reply);
    }

    fn show_one(&mut self, tree: &Arc<Snapshot>, at: usize, budget: usize, reply: &mut Envelope) {
        let (node, text) = (&tree[at], tree.text(at));
        let frame = self.frames.enter(tree);
        self.frames.record_shown(tree, &[at]);
        let longest = |text: &str| cut(text, budget / 2).chars().count();
        let longest = longest(&tree.label(at)).max(longest(node.value.as_deref().unwrap_or_default()));
        reply.say(format!("@s{frame} {}", view::element(tree, at, longest.max(40))));
        if !text.is_empty() && text != tree.label(at) {
            reply.say(format!("text {}", quote(&cut(&text, budget / 3))));
        }
        if !node.url.is_empty() {
            reply.say(format!("to {}", quote(&shorten(&node.url, 200))));
        }
        self.list(tree, &[at], reply);
        reply.put("value", node.value.as_ref().unwrap_or(&text));
    }

    /// A closed list hides its options from a snapshot, and `select` needs their names.
    fn show_options(&mut self, tree: &Snapshot, at: usize, budget: usize, reply: &mut Envelope) {
        let inside = tree.descendants(at).filter(|inner| tree[*inner].role == Role::Option);
        let mut options: Vec<String> = inside.map(|option| tree.label(option)).collect();
        if options.is_empty() && tree[at].role == Role::Combobox {
            let read = Read::Attribute { target: Filter::Node(tree[at].id).into(), name: "options".to_owned() };
            if let Ok(Output::Text(Some(labels))) = self.step(&Command::Read(read)) {
                options.extend(labels.lines().map(str::to_owned));
            }
        }
        if !options.is_empty() {
            let names = fitting(options.iter().map(|option| quote(option)), budget / 2);
            let more = if names.len() < options.len() { " …" } else { "" };
            reply.say(format!("{}: {}{more}", count(options.len(), "option"), names.join(" ")));
        }
    }
}

/// As much of `text` as fits in `budget`.
fn cut(text: &str, budget: usize) -> String {
    let mut longest = budget.saturating_mul(5);
    while tokens(&shorten(text, longest)) > budget {
        longest = longest * 4 / 5;
    }
    shorten(text, longest)
}
