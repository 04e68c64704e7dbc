//! The likely causes of an error: what failed, was thrown or was said since the last action.

use std::collections::HashSet;
use std::sync::Arc;

use uiproof_core::text::{printable, quote, shorten};
use uiproof_core::{Code, Error, Request, Role, Snapshot, Verdict};

use crate::events::AppEvent;
use crate::evidence::Evidence;
use crate::observer::Observer;

/// The most requests, page errors and messages that an error names, of each.
const MAX_LINES: usize = 3;
const MAX_TREES: usize = 100;
const MAX_NODES: usize = 60_000;
/// A message is a small block. Words that are spread over more nodes than this are a part of the page.
const MAX_NODES_IN_A_MESSAGE: usize = 12;

/// The trees since the last action, in which a message may have come and gone. They are searched only after an error.
#[derive(Default)]
pub(crate) struct Shown {
    trees: Vec<Arc<Snapshot>>,
    nodes: usize,
    is_full: bool,
}

impl Shown {
    pub fn add(&mut self, tree: &Arc<Snapshot>) {
        if self.is_full {
            return;
        }
        self.trees.push(tree.clone());
        self.nodes += tree.nodes().len();
        if self.trees.len() > MAX_TREES || self.nodes > MAX_NODES {
            // A clock or an animation gives many trees that say nothing new.
            let mut known = HashSet::new();
            self.trees.retain(|tree| messages(tree).filter(|message| known.insert(message.key())).count() > 0);
            self.nodes = self.trees.iter().map(|tree| tree.nodes().len()).sum();
            self.is_full = self.trees.len() > MAX_TREES / 2 || self.nodes > MAX_NODES / 2;
        }
    }
}

/// Words that a person could see, outside any control.
struct Message {
    /// `Alert`, `Status`, or `Text` for all else.
    role: Role,
    words: String,
}

impl Message {
    /// What stays the same while a clock or a count runs.
    fn key(&self) -> String {
        self.words.replace(|c: char| c.is_ascii_digit(), "")
    }
}

fn messages(tree: &Snapshot) -> impl Iterator<Item = Message> + '_ {
    let mut next = 0;
    (0..tree.nodes().len()).filter_map(move |at| {
        let (node, inside) = (&tree[at], tree.descendants(at));
        if at < next || node.unseen.is_some() || node.incomplete {
            return None;
        }
        let is_announced = matches!(node.role, Role::Alert | Role::Status);
        let is_line = || inside.len() <= MAX_NODES_IN_A_MESSAGE && inside.clone().all(|inner| tree[inner].inline);
        if !(is_announced || node.is_control() || is_line()) {
            return None;
        }
        next = inside.end;
        let words = Some(tree.text(at)).filter(|words| !words.is_empty()).unwrap_or_else(|| tree.label(at));
        let role = if is_announced { node.role } else { Role::Text };
        (!words.is_empty() && (is_announced || !node.is_control())).then_some(Message { role, words })
    })
}

/// What the screen has said since the last action and did not say before it: alerts, and whatever has gone again.
fn new_messages(observer: &Observer, evidence: &Evidence) -> Vec<String> {
    let keys = |tree: Option<Arc<Snapshot>>| -> HashSet<String> {
        tree.map(|tree| messages(&evidence.redact_tree(tree)).map(|message| message.key()).collect())
            .unwrap_or_default()
    };
    let last = observer.last.clone().filter(|last| !last.partial);
    let (knows_end, now) = (last.is_some(), keys(last.clone()));
    let mut known = keys(observer.history.before_last_action());
    let mut found = Vec::new();
    for tree in observer.history.shown.trees.iter().cloned().chain(last.clone()) {
        found.extend(messages(&evidence.redact_tree(tree)).filter(|message| known.insert(message.key())));
    }
    found.sort_by_key(|message| [Role::Alert, Role::Status].map(|role| message.role != role));
    // The words of a control that is still there may have been read apart from it, as while the page was parsed.
    let controls = last.iter().flat_map(|tree| (0..tree.nodes().len()).map(move |at| (tree, at)));
    let controls = controls.filter(|(tree, at)| tree[*at].is_control() && tree[*at].unseen.is_none());
    let labels: HashSet<String> = controls.flat_map(|(tree, at)| [tree.text(at), tree.label(at)]).collect();
    found.retain(|message| message.role != Role::Text || !labels.contains(&message.words));
    let lines = found.iter().filter_map(|message| {
        let is_progress = message.words.ends_with('…') || message.words.ends_with("...");
        let what = match (knows_end && !now.contains(&message.key()), message.role) {
            (true, _) if !is_progress => "came and went",
            (false, Role::Alert) => "appeared",
            _ => return None,
        };
        Some(format!("{} {} {what}", message.role, quote(&shorten(&message.words, 120))))
    });
    lines.collect()
}

/// A request in a few words. The origin of the page is left out.
fn describe(request: &Request, observer: &Observer, evidence: &Evidence) -> String {
    let page = observer.last.as_ref().map_or("", |tree| &tree.url);
    let origin = page.match_indices('/').nth(2).map_or(page, |(end, _)| &page[..end]);
    let url = request.url.strip_prefix(origin).filter(|path| path.starts_with('/')).unwrap_or(&request.url);
    Request { url: shorten(&evidence.redact(url), 160), ..request.clone() }.to_string()
}

/// The first few of `lines` that differ, and how many more there are.
fn first_few(lines: impl IntoIterator<Item = String>, noun: &str) -> Vec<String> {
    let mut known = HashSet::new();
    let mut lines: Vec<String> = lines.into_iter().filter(|line| known.insert(line.clone())).collect();
    let more = lines.split_off(lines.len().min(MAX_LINES)).len();
    lines.extend((more > 0).then(|| format!("… and {more} more {noun}")));
    lines
}

/// The likely causes of `error`, one line each. One that is not about what the app did has none.
pub(crate) fn likely(error: &Error, observer: &Observer, evidence: &Evidence) -> Vec<String> {
    use Code::*;
    let is_about_app = error.code.verdict() == Verdict::Fail
        || matches!(error.code, Unsettled | PreconditionUnmet | EmptySnapshot | NeverSeen | ReplayDivergence);
    if !is_about_app {
        return Vec::new();
    }
    let (mut requests, mut thrown) = (Vec::new(), Vec::new());
    for event in observer.events.since(observer.history.actions.last().map_or(0, |action| action.first_event)) {
        match event {
            // A browser asks for the icon by itself.
            AppEvent::Request(request) if request.is_error() && !request.url.ends_with("/favicon.ico") => {
                requests.push(request)
            }
            AppEvent::PageError(text) if error.code != PageError => {
                let first = evidence.redact(text.lines().next().unwrap_or_default());
                thrown.push(format!("uncaught page error: {}", printable(&shorten(first.trim(), 600))));
            }
            _ => {}
        }
    }
    requests.sort_by_key(|request| request.status.is_some_and(|status| status < 500));
    let requests = requests.into_iter().map(|request| describe(request, observer, evidence));
    let is_told = |line: &String| {
        line.find('"').zip(line.rfind('"')).is_some_and(|(start, end)| error.message.contains(&line[start..=end]))
    };
    let messages = new_messages(observer, evidence).into_iter().filter(|line| !is_told(line)).take(MAX_LINES);
    [first_few(requests, "failed requests"), first_few(thrown, "page errors"), messages.collect()].concat()
}

/// For a pass: the server errors that actions got, which the contract's checks did not notice.
/// What a stub answered was asked for.
pub(crate) fn server_errors(observer: &Observer, evidence: &Evidence) -> Vec<String> {
    let actions = &observer.history.actions;
    let lines = actions.iter().enumerate().flat_map(|(at, action)| {
        let end = actions.get(at + 1).map_or(usize::MAX, |next| next.first_event);
        let events = observer.events.between(action.first_event, end);
        events.filter_map(|event| match (event, &action.words) {
            (AppEvent::Request(request), Some(words)) if request.status >= Some(500) && !request.stubbed => {
                Some(format!("{}, after {words}", describe(request, observer, evidence)))
            }
            _ => None,
        })
    });
    first_few(lines, "server errors")
}
