//! One session over plain WebDriver. That protocol has no events, so each document keeps its messages until they are collected.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use uiproof_core::credential::is_secret_cookie;
use uiproof_core::text::quote;
use uiproof_core::{Deadline, Error, Event, Point, Result};
use uiproof_support::webdriver::{self, Reply};

use super::embedding::embedding;
use super::grid_files::GridFiles;
use super::traffic::Traffic;
use crate::driver::{Dialog, Realm, Signal, crashed, no_tab, protocol_error};
use crate::opening::Wanted;
use crate::script::Scripts;

/// How often messages are collected while the engine waits for one.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Collecting blocks while a page loads. It gets the deadline of the last call, but at least this long.
pub(super) const MIN_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_FRAME_DEPTH: usize = 16;

/// Adds the capabilities that every session needs.
pub(super) fn capabilities(mut own: Value) -> Value {
    own["unhandledPromptBehavior"] = "ignore".into();
    own["pageLoadStrategy"] = "normal".into();
    own
}

/// The browser's name and version.
pub(super) fn product(session: &webdriver::Session) -> String {
    ["browserName", "browserVersion"].map(|key| session.capabilities()[key].as_str().unwrap_or("unknown")).join(" ")
}

/// The state that `js/embed.js` returns with every call to a document.
#[derive(Deserialize)]
pub(super) struct State {
    pub id: Realm,
    pub frames: usize,
    pub leaving: bool,
    pub restless: bool,
    pub workers: bool,
    pub young: Option<f64>,
    pub answer: Option<String>,
}

pub(super) struct Session {
    pub remote: Arc<webdriver::Session>,
    pub scripts: Scripts,
    /// For a browser on another machine, which cannot read our files.
    pub grid: Option<GridFiles>,
    pub tab: String,
    /// The frame that commands go to, by its index at each level, if that is known.
    pub inside: Option<Vec<usize>>,
    /// The documents of each tab, and where they are.
    documents: HashMap<String, Vec<(Vec<usize>, State)>>,
    pub signals: Vec<Signal>,
    /// What the injecting proxy sees, if there is one.
    pub traffic: Traffic,
    pub dialog: Option<Dialog>,
    dialogs: u64,
    /// The values of the cookies that have been reported as secrets.
    cookies: HashSet<String>,
    /// The documents whose cookies the last attempt did not read.
    with_unread_cookies: HashSet<Realm>,
    /// Whether the page script blocked this action's input, because it would have reached the wrong element.
    pub stopped: bool,
    /// Where and when the last press was.
    pub pressed: Option<(Point, Instant)>,
    pub collected: Instant,
    pub deadline: Deadline,
    /// What must outlive the session: the server, its display.
    _owned: Box<dyn Send>,
}

impl Session {
    pub fn open(
        remote: Arc<webdriver::Session>,
        owned: impl Send + 'static,
        grid: Option<GridFiles>,
        wanted: &Wanted<'_>,
    ) -> Result<Self> {
        let deadline = wanted.deadline;
        let mut session = Session {
            remote,
            scripts: wanted.scripts.clone(),
            grid,
            tab: String::new(),
            inside: None,
            documents: HashMap::new(),
            signals: Vec::new(),
            traffic: Traffic::default(),
            dialog: None,
            dialogs: 0,
            cookies: HashSet::new(),
            with_unread_cookies: HashSet::new(),
            stopped: false,
            pressed: None,
            collected: Instant::now(),
            deadline,
            _owned: Box::new(owned),
        };
        let tab = session.remote.get("/window", deadline)?;
        session.focus(tab.as_str().unwrap_or_default(), deadline)?;
        match wanted.launch.viewport {
            Some(size) => session.resize(size, deadline)?,
            // Unless one is asked for, an app keeps the size that it chose, and a phone's browser the one that it has.
            None if !session.is_named(&["wry"]) => drop(session.resize(wanted.size, deadline)),
            None => {}
        }
        Ok(session)
    }

    pub fn post(&self, path: &str, body: Value, deadline: Deadline) -> Reply {
        self.remote.post(path, &body, deadline)
    }

    pub fn focus(&mut self, tab: &str, deadline: Deadline) -> Reply<()> {
        self.post("/window", json!({ "handle": tab }), deadline)?;
        (self.tab, self.inside) = (tab.to_owned(), Some(Vec::new()));
        Ok(())
    }

    pub fn handles(&self, deadline: Deadline) -> Result<Vec<String>> {
        serde_json::from_value(self.remote.get("/window/handles", deadline)?).map_err(protocol_error)
    }

    /// When a tab closes, the one opened last takes its place.
    pub fn leave_closed_tab(&mut self, deadline: Deadline) -> Result<()> {
        let gone = self.documents.remove(&self.tab).into_iter().flatten();
        self.signals.extend(gone.map(|(_, state)| Signal::Gone(state.id)));
        let last = self.handles(deadline).unwrap_or_default().pop();
        Ok(self.focus(&last.ok_or_else(no_tab)?, deadline)?)
    }

    pub fn enter(&mut self, path: &[usize], deadline: Deadline) -> Reply<()> {
        if self.inside.take_if(|inside| inside != path).is_some() || self.inside.is_none() {
            for id in [Value::Null].into_iter().chain(path.iter().map(|index| json!(index))) {
                self.post("/frame", json!({ "id": id }), deadline)?;
            }
            self.inside = Some(path.to_vec());
        }
        Ok(())
    }

    /// Handles a reply that failed because a dialog opened, the tab closed or the document changed: those give `None`.
    pub fn recover<T>(&mut self, reply: Reply<T>, deadline: Deadline) -> Result<Option<T>> {
        let Err(fault) = reply else { return Ok(reply.ok()) };
        self.inside = None;
        let says = |words: &[&str]| words.iter().any(|word| fault.to_string().to_lowercase().contains(word));
        if fault.is("unexpected alert open") {
            self.look_for_dialog(deadline)?;
        } else if fault.is("no such window") {
            self.leave_closed_tab(deadline)?;
        } else if says(&["page crash", "tab crashed"]) {
            return Err(crashed());
        } else if !says(&["no such frame", "unload", "navigat", "context", "detached", "stale"]) {
            return Err(fault.into());
        }
        Ok(None)
    }

    /// The protocol does not tell a dialog's kind, so only what all kinds share is shown.
    fn look_for_dialog(&mut self, deadline: Deadline) -> Result<()> {
        let message = match self.remote.get("/alert/text", deadline) {
            Err(fault) if fault.is("no such alert") => None,
            reply => Some(reply?.as_str().unwrap_or_default().to_owned()),
        };
        if message.as_ref() != self.dialog.as_ref().map(|dialog| &dialog.message) {
            self.dialogs += 1;
            let number = self.dialogs;
            self.dialog =
                message.map(|message| Dialog { kind: "alert".into(), message, preset: String::new(), number });
            self.signals.push(Signal::Event(Event::Invalidated));
        }
        Ok(())
    }

    /// Collects a document's messages, after evaluating an expression there if it is the one that `call` names.
    pub fn visit(
        &mut self,
        path: &[usize],
        call: Option<(&Realm, &str)>,
        deadline: Deadline,
    ) -> Result<Option<&mut State>> {
        let (realm, expression) = call.map_or(("", "null"), |(realm, expression)| (realm.as_str(), expression));
        let reach = format!(
            "const [id, done] = arguments, own = window.{}Post; if (own?.document !== document) return done('');\
             (async () => own.id === id ? {expression} : null)()\
             .then(answer => done(own.collect(answer)), error => done({{ thrown: String(error) }}));",
            self.scripts.channel
        );
        let mut ask = |script: &str| {
            self.enter(path, deadline)?;
            self.post("/execute/async", json!({ "script": script, "args": [realm] }), deadline)
        };
        let mut reply = ask(&reach);
        if reply.as_ref().is_ok_and(|reply| reply == "") {
            let script = format!("{};{reach}", embedding(&self.scripts, true));
            reply = self.post("/execute/async", json!({ "script": script, "args": [realm] }), deadline);
        }
        let reply = self.recover(reply, deadline)?.unwrap_or_default();
        if let Some(thrown) = reply["thrown"].as_str() {
            return Err(Error::unsupported(format!("reading this page ({})", quote(thrown)))
                .hint("it has replaced something built in; Chromium and Firefox can still read it"));
        }
        let Some(mut lines) = reply.as_str().filter(|text| !text.is_empty()).map(|text| text.split('\n')) else {
            return Ok(None);
        };
        let state: State = serde_json::from_str(lines.next().unwrap_or_default()).map_err(protocol_error)?;
        // A cookie comes with a new document or with an answer.
        let mut may_have_cookies = self.with_unread_cookies.contains(&state.id);
        for json in lines {
            may_have_cookies |= json.starts_with(r#"{"type":"hello""#) || json.contains(r#""kind":"answer""#);
            self.stopped |= json.starts_with(r#"{"type":"input""#) && json.contains(r#""outcome":"stopped""#);
            self.signals.push(Signal::Message { tab: self.tab.clone(), realm: state.id.clone(), json: json.into() });
        }
        if may_have_cookies {
            self.report_cookies(&state.id, deadline)?;
        }
        let documents = self.documents.entry(self.tab.clone()).or_default();
        // A frame keeps its document when one before it is removed.
        for (_, old) in
            documents.extract_if(.., |(place, old)| old.id == state.id || (path.is_empty() && place.is_empty()))
        {
            self.signals.extend((old.id != state.id).then_some(Signal::Gone(old.id)));
        }
        documents.push((path.to_vec(), state));
        Ok(documents.last_mut().map(|(_, state)| state))
    }

    /// Collects the messages of every document in the tab.
    pub fn collect(&mut self, deadline: Deadline) -> Result<()> {
        if self.dialog.is_some() {
            self.look_for_dialog(deadline)?;
        }
        let (mut paths, mut seen, mut whole) = (vec![Vec::new()], Vec::new(), true);
        while let Some(path) = paths.pop().filter(|_| self.dialog.is_none()) {
            let state = self.visit(&path, None, deadline)?;
            whole &= state.is_some();
            let frames = state.as_ref().filter(|_| path.len() < MAX_FRAME_DEPTH).map_or(0, |state| state.frames);
            seen.extend(state.map(|state| state.id.clone()));
            paths.extend((0..frames).map(|index| [&path[..], &[index]].concat()));
        }
        if let Some(documents) = self.documents.get_mut(&self.tab).filter(|_| whole && self.dialog.is_none()) {
            let gone = documents.extract_if(.., |(_, state)| !seen.contains(&state.id));
            self.signals.extend(gone.map(|(_, state)| Signal::Gone(state.id)));
        }
        self.collected = Instant::now();
        Ok(())
    }

    /// Reports the secrets among the cookies of the document that commands go to. The protocol shows no headers.
    fn report_cookies(&mut self, document: &Realm, deadline: Deadline) -> Result<()> {
        self.with_unread_cookies.insert(document.clone());
        let cookies = match self.remote.get("/cookie", deadline) {
            // A `data:` page or a sandboxed frame can have none.
            Err(fault) if fault.is("invalid cookie domain") => Some(Value::Null),
            reply => self.recover(reply, deadline)?,
        };
        if cookies.is_some() {
            self.with_unread_cookies.remove(document);
        }
        for cookie in cookies.iter().filter_map(Value::as_array).flatten() {
            let [name, value] = ["name", "value"].map(|key| cookie[key].as_str().unwrap_or_default());
            if is_secret_cookie(name, value, cookie["httpOnly"] == true) && self.cookies.insert(value.to_owned()) {
                self.signals.insert(0, Signal::Event(Event::Secret(value.into())));
            }
        }
        Ok(())
    }

    pub fn places(&self) -> impl Iterator<Item = &(Vec<usize>, State)> {
        self.documents.get(&self.tab).into_iter().flatten()
    }

    pub fn path_of(&self, realm: &Realm) -> Option<Vec<usize>> {
        self.places().find(|(_, state)| state.id == *realm).map(|(path, _)| path.clone())
    }

    /// Sends a command about the top document.
    pub fn call_top(&mut self, path: &str, body: Value, deadline: Deadline) -> Reply {
        self.enter(&[], deadline)?;
        self.post(path, body, deadline)
    }

    /// Sizes the window so that the page inside it has this size.
    pub fn resize(&mut self, (width, height): (u32, u32), deadline: Deadline) -> Result<()> {
        let (wanted, timeout) = ([i64::from(width), i64::from(height)], deadline.capped(MIN_TIMEOUT));
        let mut last = None;
        loop {
            let inner = self.call_top(
                "/execute/sync",
                json!({ "script": "return [innerWidth, innerHeight]", "args": [] }),
                deadline,
            )?;
            let inner: [i64; 2] = serde_json::from_value(inner).map_err(protocol_error)?;
            if inner == wanted {
                return Ok(());
            }
            if timeout.passed() {
                return Err(Error::unsupported(format!("a viewport of {width}×{height}")));
            }
            // The page learns of a new size a moment after the window has it.
            if last.replace(inner) == Some(inner) {
                std::thread::sleep(POLL_INTERVAL);
                continue;
            }
            let outer = self.remote.get("/window/rect", deadline)?;
            let side = |name: &str, at: usize| outer[name].as_i64().unwrap_or_default() + wanted[at] - inner[at];
            self.post("/window/rect", json!({ "width": side("width", 0), "height": side("height", 1) }), deadline)?;
        }
    }

    pub fn is_named(&self, names: &[&str]) -> bool {
        let name = self.remote.capabilities()["browserName"].as_str().unwrap_or_default();
        names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}
