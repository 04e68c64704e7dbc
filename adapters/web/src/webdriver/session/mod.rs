//! The driver over classic WebDriver. That has no events, so each document keeps its messages until they are collected.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Button, Code, Deadline, Error, Event, Operation, Point, Rect, Result, Window, Work};
use uiproof_support::webdriver::{Fault, Reply, element_id};

use super::embedding::embedding;
use super::traffic::Traffic;
use crate::actions::{Step, standard_call, steps};
use crate::device::Wanted;
use crate::driver::{Answer, Dialog, Driver, Input, Realm, Signal, Tab};
use crate::page::nonsense;
use crate::script::Scripts;

mod operations;

/// How often messages are collected while the engine waits for one.
const PAUSE: Duration = Duration::from_millis(20);
/// Collecting waits for a page that is loading, and has no deadline of its own. It gets the last one, or this long.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// WebKitGTK takes a press within this time of the last, and at its place, for more of the same click.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(550);
const WEBKIT_GTK: &[&str] = &["MiniBrowser", "Epiphany", "wry"];
const MAX_FRAME_DEPTH: usize = 16;

/// `own`, with what every session needs.
pub(super) fn capabilities(mut own: Value) -> Value {
    own["unhandledPromptBehavior"] = "ignore".into();
    own["pageLoadStrategy"] = "normal".into();
    own
}

/// The browser's name and version.
pub(super) fn product(session: &uiproof_support::webdriver::Session) -> String {
    ["browserName", "browserVersion"].map(|key| session.capabilities()[key].as_str().unwrap_or("unknown")).join(" ")
}

/// What a document says of itself whenever it is reached.
#[derive(Deserialize)]
struct State {
    id: Realm,
    frames: usize,
    leaving: bool,
    restless: bool,
    workers: bool,
    young: Option<f64>,
    answer: Option<String>,
}

pub(super) struct Session {
    remote: uiproof_support::webdriver::Session,
    scripts: Scripts,
    /// Whether the browser shares our files.
    local: bool,
    tab: String,
    /// The frame that commands go to, by its index at each level, if that is known.
    inside: Option<Vec<usize>>,
    /// The documents of each tab, and where they are.
    documents: HashMap<String, Vec<(Vec<usize>, State)>>,
    signals: Vec<Signal>,
    /// What the injecting proxy sees, if there is one.
    traffic: Traffic,
    dialog: Option<Dialog>,
    dialogs: u64,
    /// Whether a guard has stopped the input of this action.
    stopped: bool,
    /// Where and when the last press was.
    pressed: Option<(Point, Instant)>,
    collected: Instant,
    deadline: Deadline,
    /// What must outlive the session: the server, its display.
    _owned: Box<dyn Send>,
}

impl Session {
    pub fn open(
        remote: uiproof_support::webdriver::Session,
        owned: impl Send + 'static,
        local: bool,
        wanted: &Wanted<'_>,
    ) -> Result<Self> {
        let deadline = wanted.deadline;
        let mut session = Session {
            remote,
            scripts: wanted.scripts.clone(),
            local,
            tab: String::new(),
            inside: None,
            documents: HashMap::new(),
            signals: Vec::new(),
            traffic: Traffic::default(),
            dialog: None,
            dialogs: 0,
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

    pub fn watching(self, traffic: Traffic) -> Self {
        Session { traffic, ..self }
    }

    fn post(&self, path: &str, body: Value, deadline: Deadline) -> Reply {
        self.remote.post(path, &body, deadline)
    }

    fn focus(&mut self, tab: &str, deadline: Deadline) -> Reply<()> {
        self.post("/window", json!({ "handle": tab }), deadline)?;
        (self.tab, self.inside) = (tab.to_owned(), Some(Vec::new()));
        Ok(())
    }

    fn handles(&self, deadline: Deadline) -> Result<Vec<String>> {
        serde_json::from_value(self.remote.get("/window/handles", deadline)?).map_err(nonsense)
    }

    /// When a tab closes, the one opened last takes its place.
    fn leave_closed_tab(&mut self, deadline: Deadline) -> Result<()> {
        let gone = self.documents.remove(&self.tab).into_iter().flatten();
        self.signals.extend(gone.map(|(_, state)| Signal::Gone(state.id)));
        let last = self.handles(deadline).unwrap_or_default().pop();
        let none = || Error::new(Code::AppUnavailable, "the last tab has been closed").hint("open a new session");
        Ok(self.focus(&last.ok_or_else(none)?, deadline)?)
    }

    fn enter(&mut self, path: &[usize], deadline: Deadline) -> Reply<()> {
        if self.inside.take_if(|inside| inside != path).is_some() || self.inside.is_none() {
            for id in [Value::Null].into_iter().chain(path.iter().map(|index| json!(index))) {
                self.post("/frame", json!({ "id": id }), deadline)?;
            }
            self.inside = Some(path.to_vec());
        }
        Ok(())
    }

    /// Takes note of what a fault says about the tab. `None` if it means only that a document cannot answer for now.
    fn excuse<T>(&mut self, reply: Reply<T>, deadline: Deadline) -> Result<Option<T>> {
        let Err(fault) = reply else { return Ok(reply.ok()) };
        self.inside = None;
        let says = |words: &[&str]| words.iter().any(|word| fault.to_string().to_lowercase().contains(word));
        if fault.is("unexpected alert open") {
            self.look_for_dialog(deadline)?;
        } else if fault.is("no such window") {
            self.leave_closed_tab(deadline)?;
        } else if says(&["page crash", "tab crashed"]) {
            return Err(Error::new(Code::AppCrashed, "the page has crashed").hint("open a new session"));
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
    fn visit(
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
        let reply = self.excuse(reply, deadline)?.unwrap_or_default();
        if let Some(thrown) = reply["thrown"].as_str() {
            return Err(Error::unsupported(format!("reading this page ({})", quote(thrown)))
                .hint("it has replaced something built in; Chromium and Firefox can still read it"));
        }
        let Some(mut lines) = reply.as_str().filter(|text| !text.is_empty()).map(|text| text.split('\n')) else {
            return Ok(None);
        };
        let state: State = serde_json::from_str(lines.next().unwrap_or_default()).map_err(nonsense)?;
        for json in lines {
            self.stopped |= json.starts_with(r#"{"type":"input""#) && json.contains(r#""outcome":"stopped""#);
            self.signals.push(Signal::Message { tab: self.tab.clone(), realm: state.id.clone(), json: json.into() });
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
    fn collect(&mut self, deadline: Deadline) -> Result<()> {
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

    fn places(&self) -> impl Iterator<Item = &(Vec<usize>, State)> {
        self.documents.get(&self.tab).into_iter().flatten()
    }

    fn path_of(&self, realm: &Realm) -> Option<Vec<usize>> {
        self.places().find(|(_, state)| state.id == *realm).map(|(path, _)| path.clone())
    }

    /// Sends a command about the top document.
    fn tell_top(&mut self, path: &str, body: Value, deadline: Deadline) -> Reply {
        self.enter(&[], deadline)?;
        self.post(path, body, deadline)
    }

    fn is_named(&self, names: &[&str]) -> bool {
        let name = self.remote.capabilities()["browserName"].as_str().unwrap_or_default();
        names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

impl Driver for Session {
    fn signals(&mut self, wait: Duration) -> Result<Vec<Signal>> {
        let until = Deadline::after(wait);
        while self.signals.is_empty() {
            let pause = PAUSE.saturating_sub(self.collected.elapsed());
            std::thread::sleep(pause.min(until.left()));
            if self.collected.elapsed() >= PAUSE {
                self.collect(self.deadline.max(Deadline::after(LEAST_PATIENCE)))?;
            }
            if until.passed() {
                break;
            }
        }
        Ok(std::mem::take(&mut self.signals))
    }

    fn tab(&mut self) -> Result<Tab> {
        let mut tab = Tab { id: self.tab.clone(), dialog: self.dialog.clone(), ..Tab::default() };
        for (path, state) in self.places() {
            let mut busy = |what: &str, since_load| tab.work.push(Work { what: what.into(), since_load });
            match state {
                State { leaving: true, .. } if path.is_empty() => tab.leaving_for = Some("the next page".into()),
                State { leaving: true, .. } => busy("a frame loading", None),
                State { restless: true, .. } => busy("a changing screen", None),
                State { young: Some(age), .. } => busy("a new page", Duration::try_from_secs_f64(age / 1000.0).ok()),
                _ => {}
            }
        }
        tab.work.extend(self.traffic.work(self.places().any(|(_, state)| state.workers)));
        Ok(tab)
    }

    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Answer> {
        self.deadline = deadline;
        let Some(path) = self.path_of(realm).filter(|_| self.dialog.is_none()) else { return Ok(Answer::None) };
        let state = self.visit(&path, Some((realm, expression)), deadline)?;
        let frames = state.as_ref().map_or(0, |state| state.frames);
        let answer = state.and_then(|state| state.answer.take());
        // A frame may have come that nobody has looked into yet.
        let known =
            self.places().filter(|(place, _)| place.split_last().is_some_and(|(_, outer)| outer == path)).count();
        if answer.is_none() || known != frames {
            self.collect(deadline)?;
        } else if path.is_empty() && frames == 0 {
            self.collected = Instant::now();
        }
        Ok(answer.map_or(Answer::None, Answer::Json))
    }

    fn begin_action(&mut self) {
        self.stopped = false;
        self.traffic.begin_action();
    }

    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        let is_other_button =
            |input: &Input<'_>| matches!(input, Input::Down { button, .. } if *button != Button::Left);
        // WebKitGTK's driver lets go of the left button, whichever it pressed, and so clicks with that.
        if inputs.iter().any(is_other_button) && self.is_named(WEBKIT_GTK) {
            return Err(Error::unsupported("the right and middle buttons").hint("use Chromium or Firefox"));
        }
        // The guard's word on a press is collected before the release, which may leave the page or open a dialog.
        let press = inputs.iter().position(|input| matches!(input, Input::Down { count: 1, .. }));
        let place = inputs.iter().find_map(|input| if let Input::Down { at, .. } = input { Some(*at) } else { None });
        if let Some((at, (last, when))) = place.zip(self.pressed).filter(|_| self.is_named(WEBKIT_GTK))
            && (at.x - last.x).hypot(at.y - last.y) < 20.0
        {
            std::thread::sleep(DOUBLE_CLICK_TIME.saturating_sub(when.elapsed()));
        }
        let is_single = press.is_some_and(|at| at + 2 == inputs.len());
        let (first, second) = inputs.split_at(inputs.len() - usize::from(is_single));
        for part in [first, second].into_iter().filter(|part| !part.is_empty()) {
            // Drivers type only what the keyboard has.
            for step in steps(part, |c| c.is_ascii())? {
                let reply = match step {
                    _ if self.dialog.is_some() => return Ok(()),
                    Step::Release => self.remote.delete("/actions", deadline),
                    Step::Perform(sources) => self.tell_top("/actions", json!({ "actions": sources }), deadline),
                    Step::Insert(text) => {
                        self.collect(deadline)?;
                        let realms: Vec<Realm> = self.places().map(|(_, state)| state.id.clone()).collect();
                        for realm in realms.iter().take(if self.stopped { 0 } else { usize::MAX }) {
                            self.call(realm, &standard_call("insertText", &json!(text).to_string()), deadline)?;
                        }
                        continue;
                    }
                };
                match reply {
                    Err(fault) if !fault.is("unexpected alert open") && !fault.is("no such window") => {
                        return Err(fault.of_input());
                    }
                    reply => drop(self.excuse(reply, deadline)?),
                }
            }
            self.pressed = place.map(|at| (at, Instant::now())).or(self.pressed);
            self.collect(deadline)?;
        }
        Ok(())
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        self.deadline = deadline;
        self.carry_out(operation, deadline)
    }

    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool> {
        if !self.local {
            return Err(Error::unsupported("uploading in a remote browser"));
        }
        let Some(path) = self.path_of(realm) else { return Ok(false) };
        self.enter(&path, deadline)?;
        let field = self.remote.execute(&format!("return {expression}"), json!([]), deadline)?;
        let Some(field) = element_id(&field) else { return Ok(false) };
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        let sent = self.post(&format!("/element/{field}/value"), json!({ "text": files.join("\n") }), deadline);
        sent.map(|_| true).map_err(Fault::of_input)
    }

    fn screenshot(&mut self, part: Option<Rect>, deadline: Deadline) -> Result<Vec<u8>> {
        if part.is_some() {
            return Err(Error::unsupported("a picture of the whole page"));
        }
        self.enter(&[], deadline)?;
        Ok(self.remote.screenshot(deadline)?)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let (own, handles) = (self.tab.clone(), self.handles(deadline)?);
        let mut windows = Vec::new();
        for id in handles {
            // One that closes meanwhile is left out.
            let read = self
                .focus(&id, deadline)
                .and_then(|()| Ok([self.remote.get("/title", deadline)?, self.remote.get("/url", deadline)?]));
            let texts = read.ok().map(|texts| texts.map(|text| text.as_str().unwrap_or_default().to_owned()));
            windows.extend(texts.map(|[title, url]| Window { active: id == own, id, title, url, bounds: None }));
        }
        self.tab.clone_from(&own);
        let back = self.focus(&own, deadline);
        self.excuse(back, deadline).map(|_| windows)
    }

    fn clipboard(&mut self, _deadline: Deadline) -> Result<String> {
        Err(Error::unsupported("reading the clipboard"))
    }
}
