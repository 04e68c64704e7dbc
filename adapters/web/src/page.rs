//! The adapter for any browser: it talks to the agents through a driver, and keeps what they report.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{
    Activity, Adapter, Code, Deadline, Delivery, DeviceInfo, Direction, Error, Event, Gesture, Launch, Operation,
    Picture, Rect, Result, Shot, Snapshot, Stream, Target, Window, Work,
};

use crate::driver::{Answer, Driver, Signal, protocol_error};
use crate::mirror::{Mirror, Update};

/// How long a snapshot waits for a navigation to end before it says that the page cannot be read.
const NAVIGATION_PATIENCE: Duration = Duration::from_millis(200);

/// What the agent's guard saw of an input.
#[derive(Deserialize)]
pub(crate) struct Receipt {
    /// `received` or `stopped`; and after a press, `released`, or `slipped` when the target moved in between.
    pub outcome: String,
    /// What would have taken the input instead.
    pub detail: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message {
    Hello {
        doc: String,
        top: bool,
    },
    Input(Receipt),
    Mark,
    Gap,
    /// Without an isolated world, the page itself tells of its errors, and of having run before we could listen.
    Error {
        text: String,
    },
    Late {
        scripted: bool,
    },
    Stir,
    Secret {
        value: String,
    },
}

pub(crate) struct Page {
    pub driver: Box<dyn Driver>,
    pub mirror: Mirror,
    pub launch: Launch,
    /// Whether a click is a tap.
    pub touch: bool,
    pub channel: String,
    pub events: Vec<Event>,
    pub receipts: Vec<Receipt>,
    device: DeviceInfo,
    selectors: Vec<String>,
    closely: bool,
}

impl Page {
    pub fn new(driver: Box<dyn Driver>, device: DeviceInfo, launch: &Launch, touch: bool, channel: String) -> Self {
        let (mirror, launch, selectors) = (Mirror::default(), launch.clone(), Vec::new());
        Page {
            driver,
            mirror,
            launch,
            touch,
            channel,
            events: Vec::new(),
            receipts: Vec::new(),
            device,
            selectors,
            closely: false,
        }
    }

    /// Takes in what the browser has reported, waiting up to `wait` for the first of it.
    pub fn listen(&mut self, wait: Duration) -> Result<()> {
        for signal in self.driver.signals(wait)? {
            match signal {
                Signal::Event(event) => self.events.push(event),
                Signal::Gone(realm) => self.mirror.forget(&realm),
                Signal::Message { tab, json, .. } if json.starts_with(r#"{"type":"tree""#) => {
                    let update: Update = serde_json::from_str(&json).map_err(protocol_error)?;
                    let moment = update.moment;
                    self.mirror.update(update);
                    if moment {
                        self.events.push(Event::Moment(Arc::new(self.mirror.snapshot(&tab))));
                    }
                }
                Signal::Message { tab, realm, json } => match serde_json::from_str(&json).map_err(protocol_error)? {
                    Message::Hello { doc, top } => self.mirror.greet(doc, tab, realm, top),
                    Message::Input(receipt) => self.receipts.push(receipt),
                    Message::Mark => self.events.push(Event::Input),
                    Message::Gap => self.events.push(Event::Missed {
                        what: Stream::Screen,
                        why: "the page changed faster than it could be read".into(),
                    }),
                    Message::Error { text } => self.events.push(Event::PageError(text)),
                    Message::Late { scripted } => {
                        let reason = || "a page could be watched only once it had loaded".to_owned();
                        self.events.push(Event::Sampled(reason()));
                        self.events.extend(scripted.then(|| Event::Missed { what: Stream::PageErrors, why: reason() }));
                    }
                    Message::Stir => self.events.push(Event::Invalidated),
                    Message::Secret { value } => self.events.push(Event::Secret(value)),
                },
            }
        }
        Ok(())
    }

    /// Calls a method of one document's agent. `None` if the document cannot answer any more, or for now.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        token: &str,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<Option<T>> {
        let Some(document) = self.mirror.documents.get(token) else { return Ok(None) };
        let settings = json!({ "closely": self.closely, "selectors": self.selectors });
        let expression = format!("{}.call({}, {arguments}, {settings})", self.channel, json!(method));
        let answer = self.driver.call(&document.realm, &expression, deadline)?;
        self.listen(Duration::ZERO)?;
        match answer {
            Answer::Json(json) => serde_json::from_str(&json).map(Some).map_err(protocol_error),
            Answer::None => Ok(None),
        }
    }

    /// Calls a method of the top document's agent, waiting for there to be one.
    pub fn call_top<T: DeserializeOwned>(&mut self, method: &str, arguments: Value, deadline: Deadline) -> Result<T> {
        loop {
            self.refuse_dialog()?;
            let tab = self.driver.tab()?;
            if let Some(top) = self.mirror.top(&tab.id).cloned()
                && let Some(answer) = self.call(&top, method, arguments.clone(), deadline)?
            {
                return Ok(answer);
            }
            if deadline.passed() {
                return Err(Error::new(Code::DeadlineExceeded, "the page did not finish loading")
                    .hint("see the requests in the evidence"));
            }
            self.listen(Duration::from_millis(20))?;
        }
    }

    /// Calls a method of every agent in the tab, for its effect.
    pub fn call_all(&mut self, method: &str, arguments: Value, deadline: Deadline) -> Result<Vec<Value>> {
        let tab = self.driver.tab()?;
        let answers =
            self.mirror.tokens(&tab.id).into_iter().map(|token| self.call(&token, method, arguments.clone(), deadline));
        answers.filter_map(Result::transpose).collect()
    }

    pub fn refuse_dialog(&mut self) -> Result<()> {
        self.driver.tab()?.dialog.map_or(Ok(()), |dialog| {
            Err(Error::new(Code::DialogOpen, format!("the dialog {} waits for an answer", quote(&dialog.message)))
                .hint("accept or dismiss the dialog first"))
        })
    }

    /// Brings one document's copy up to date. False if the document did not answer.
    fn refresh(&mut self, token: &str, recent: bool, deadline: Deadline) -> Result<bool> {
        let Some(document) = self.mirror.documents.get(token) else { return Ok(false) };
        let wanted = json!({ "whole": document.sequence.is_none(), "recent": recent });
        let Some(sequence) = self.call::<u64>(token, "snapshot", wanted, deadline)? else { return Ok(false) };
        // Not every protocol delivers the agent's message before its answer.
        let patience = deadline.capped(Duration::from_secs(2));
        while self
            .mirror
            .documents
            .get(token)
            .is_some_and(|document| document.sequence.is_some_and(|own| own < sequence))
        {
            if patience.passed() {
                self.mirror.documents.entry(token.to_owned()).and_modify(|document| document.sequence = None);
            }
            self.listen(Duration::from_millis(10))?;
        }
        let Some(document) = self.mirror.documents.get_mut(token).filter(|document| document.sequence.is_some()) else {
            return Ok(false);
        };
        if !document.head.loading && !std::mem::replace(&mut document.searched_for_roots, true) {
            let realm = document.realm.clone();
            let Some(known) = self.call::<usize>(token, "closedRoots", Value::Null, deadline)? else {
                return Ok(false);
            };
            if self.driver.reveal_declared_roots(&realm, known, deadline)? {
                return self.refresh(token, false, deadline);
            }
        }
        Ok(true)
    }

    /// The tab's tree. With `recent`, an agent may answer with the one that the last input led to.
    fn tree(&mut self, recent: bool, deadline: Deadline) -> Result<Snapshot> {
        let patience = deadline.capped(NAVIGATION_PATIENCE);
        for round in 0.. {
            self.listen(Duration::ZERO)?;
            let tab = self.driver.tab()?;
            if let Some(dialog) = &tab.dialog {
                return Ok(self.mirror.blocked_by(&tab.id, dialog));
            }
            let top = self.mirror.top(&tab.id).cloned().filter(|_| tab.leaving_for.is_none());
            if let Some(top) = top {
                // A frame that has just gone needs no answer; its place in the tree is marked.
                let mut fresh = true;
                for token in self.mirror.tokens(&tab.id) {
                    fresh &= self.refresh(&token, recent, deadline)? || !self.mirror.documents.contains_key(&token);
                }
                if fresh && self.mirror.top(&tab.id) == Some(&top) {
                    return Ok(self.mirror.snapshot(&tab.id));
                }
            }
            if patience.passed() && round > 1 {
                break;
            }
            self.listen(Duration::from_millis(10))?;
        }
        let tab = self.driver.tab()?;
        let why = tab.leaving_for.map_or("it is still loading".into(), |url| format!("it is waiting for {url}"));
        Ok(self.mirror.unreadable(&tab.id, &why))
    }

    fn picture(&mut self, whole_page: bool, deadline: Deadline) -> Result<Picture> {
        let [left, top, width, height, view_width, view_height]: [f64; 6] =
            self.call_top("extent", Value::Null, deadline)?;
        if whole_page && width * height > 64e6 {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("the page is {width}×{height}, past the 64 million pixels of a picture"),
            )
            .hint("take the screen or one element instead"));
        }
        let png = self.driver.screenshot(whole_page.then_some(Rect::new(0.0, 0.0, width, height)), deadline)?;
        let area = if whole_page {
            Rect::new(-left, -top, width, height)
        } else {
            Rect::new(0.0, 0.0, view_width, view_height)
        };
        Ok(Picture { png, area, volatile: Vec::new() })
    }
}

impl Adapter for Page {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn snapshot(&mut self, deadline: Deadline) -> Result<Snapshot> {
        self.tree(false, deadline)
    }

    fn recent_snapshot(&mut self, deadline: Deadline) -> Result<Snapshot> {
        self.tree(true, deadline)
    }

    fn events(&mut self, wait: Duration, _deadline: Deadline) -> Result<Vec<Event>> {
        let listened = self.listen(if self.events.is_empty() { wait } else { Duration::ZERO });
        // What came before the connection broke may say why.
        if self.events.is_empty() { listened.map(|()| Vec::new()) } else { Ok(std::mem::take(&mut self.events)) }
    }

    fn activity(&mut self, deadline: Deadline) -> Result<Activity> {
        #[derive(Deserialize)]
        struct Pending {
            what: String,
            age: Option<f64>,
        }
        let loading = |url: &str| Ok(Activity::Known(vec![Work { what: format!("loading {url}"), since_load: None }]));
        self.listen(Duration::ZERO)?;
        let tab = self.driver.tab()?;
        let tokens = self.mirror.tokens(&tab.id);
        let mut work = Vec::new();
        let mut answered = self.mirror.top(&tab.id).is_some();
        for token in tokens.iter().filter(|_| tab.dialog.is_none() && tab.leaving_for.is_none()) {
            let pending: Option<Vec<Pending>> = self.call(token, "activity", Value::Null, deadline)?;
            answered &= pending.is_some();
            let since_load = |age: f64| Duration::try_from_secs_f64(age / 1000.0).unwrap_or_default();
            work.extend(
                pending
                    .into_iter()
                    .flatten()
                    .map(|pending| Work { what: pending.what, since_load: pending.age.map(since_load) }),
            );
        }
        // The calls above let queued tasks run, and one of them may have begun a navigation.
        let tab = self.driver.tab()?;
        match (tab.dialog, tab.leaving_for) {
            (Some(_), _) => Ok(Activity::Known(Vec::new())),
            (None, Some(url)) => loading(&url),
            (None, None) if !answered || self.mirror.tokens(&tab.id).iter().any(|token| !tokens.contains(token)) => {
                work.push(Work { what: "loading a document".into(), since_load: answered.then_some(Duration::ZERO) });
                Ok(Activity::Known(work))
            }
            (None, None) => Ok(Activity::Known([work, tab.work].concat())),
        }
    }

    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        self.deliver(target, gesture, deadline)
    }

    fn drag(&mut self, from: Target<'_>, to: Target<'_>, deadline: Deadline) -> Result<Delivery> {
        self.drag_between(from, to, deadline)
    }

    fn scroll(&mut self, inside: Option<Target<'_>>, direction: Direction, deadline: Deadline) -> Result<Delivery> {
        self.scroll_once(inside, direction, deadline)
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, Value)> {
        self.carry_out(operation, deadline)
    }

    fn screenshot(&mut self, shot: Shot, deadline: Deadline) -> Result<Picture> {
        if !shot.steady {
            return self.picture(shot.whole_page, deadline);
        }
        let loaded = self.call_all("holdStill", Value::Null, deadline)?.iter().all(|loaded| *loaded == true);
        let picture = self.picture(shot.whole_page, deadline);
        self.call_all("letGo", Value::Null, deadline)?;
        if !loaded {
            return Err(Error::new(Code::Unsettled, "fonts or images still loading after 5s")
                .hint("see the requests in the evidence"));
        }
        picture
    }

    fn watch_closely(&mut self, deadline: Deadline) -> Result<()> {
        self.closely = true;
        // Any call carries the setting.
        self.call_all("closedRoots", Value::Null, deadline).map(drop)
    }

    fn track_css(&mut self, selector: &str, deadline: Deadline) -> Result<()> {
        if !self.call_top::<bool>("isSelector", json!({ "selector": selector }), deadline)? {
            return Err(Error::new(Code::InvalidArgs, format!("{} is not a CSS selector", quote(selector)))
                .hint("write it as for `querySelector`"));
        }
        self.selectors.push(selector.to_owned());
        Ok(())
    }

    fn attribute(&mut self, target: Target<'_>, name: &str, deadline: Deadline) -> Result<Option<String>> {
        let home = self.mirror.home(&self.driver.tab()?.id, target.node().id);
        let answer = match home.as_ref().and_then(|home| Some((home.path.last()?, home.number))) {
            Some((token, id)) => self.call::<Value>(token, "attribute", json!({ "id": id, "name": name }), deadline)?,
            None => None,
        };
        let value = answer.as_ref().and_then(|answer| answer.get("value")).ok_or_else(|| {
            Error::new(Code::StaleRef, "the element changed while it was read")
                .hint("wait for the page to come to rest first")
        })?;
        Ok(value.as_str().map(str::to_owned))
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        self.refuse_dialog()?;
        self.driver.clipboard(deadline)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        self.driver.windows(deadline)
    }
}
