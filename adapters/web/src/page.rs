//! One session's tab: it calls the page script of each document through a driver, and keeps what they report.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, DeviceInfo, Error, Event, Extent, Launch, Prefilter, Result, Scope, Stream};

use crate::driver::{Driver, Signal, protocol_error};
use crate::mirror::{Document, Mirror};

/// What the page script's guard saw of an input.
#[derive(Deserialize)]
pub(crate) struct Receipt {
    /// `received` or `stopped`; and after a press, `released`, or `slipped` when the target moved in between.
    /// After a fill, `kept` or `changed`.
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
    ChangeOnBlur(uiproof_core::ChangeOnBlur),
    Begin,
    Mark,
    Gap,
    /// Without an isolated world, the page itself tells of its errors, and of having run before we could listen.
    Error {
        text: String,
    },
    Late {
        scripted: bool,
    },
    /// Some of the page's work has ended.
    Done,
    Trigger(uiproof_core::Trigger),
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
    pub warnings: Vec<String>,
    pub restoring: Vec<crate::state::Restoring>,
    pub receipts: Vec<Receipt>,
    pub drag: Option<crate::drag::Drag>,
    pub device: DeviceInfo,
    pub date: crate::timers::Date,
    /// Every CSS selector that has been asked about. Its matches stay marked, for `gone`.
    pub selectors: Vec<String>,
    pub watched: Option<Scope>,
    /// Whether the last tree was partial, so that the engine knows the rest of the page only from updates.
    pub needs_baseline: bool,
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
            warnings: Vec::new(),
            restoring: Vec::new(),
            receipts: Vec::new(),
            drag: None,
            device,
            date: Default::default(),
            selectors,
            watched: None,
            needs_baseline: false,
        }
    }

    /// Takes in what the browser has reported, waiting up to `wait` for the first of it.
    pub fn listen(&mut self, wait: Duration) -> Result<()> {
        for signal in self.driver.signals(wait)? {
            match signal {
                Signal::Event(event) => self.events.push(event),
                Signal::Gone(realm) => self.mirror.forget(&realm),
                Signal::Message { json, .. } if json.starts_with(r#"{"type":"tree""#) => {
                    let update = self.mirror.receive(serde_json::from_str(&json).map_err(protocol_error)?);
                    self.events.extend(update.map(Event::Update));
                }
                Signal::Message { tab, realm, json } => match serde_json::from_str(&json).map_err(protocol_error)? {
                    Message::Hello { doc, top } => self.mirror.greet(doc, tab, realm, top),
                    Message::Input(receipt) => self.receipts.push(receipt),
                    Message::ChangeOnBlur(change) => self.events.push(Event::ChangeOnBlur(change)),
                    Message::Begin => self.events.push(Event::ActionBegins),
                    Message::Mark => self.events.push(Event::Input),
                    Message::Gap => self.events.push(Event::Missed {
                        what: Stream::Screen,
                        why: "not every change of the page could be reported".into(),
                    }),
                    Message::Error { text } => self.events.push(Event::PageError(text)),
                    Message::Late { scripted } => {
                        let reason = || "a page could be watched only once it had loaded".to_owned();
                        self.events.push(Event::Sampled(reason()));
                        self.events.extend(scripted.then(|| Event::Missed { what: Stream::PageErrors, why: reason() }));
                    }
                    Message::Done => self.events.push(Event::Invalidated),
                    Message::Trigger(trigger) => self.events.push(Event::Trigger(trigger)),
                    Message::Secret { value } => self.events.push(Event::Secret(value.into())),
                },
            }
        }
        Ok(())
    }

    /// Calls a method of one document's page script. `None` if the document cannot answer any more, or for now.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        token: &str,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<Option<T>> {
        let Some(document) = self.mirror.documents.get_mut(token) else { return Ok(None) };
        let watch = self.watched.as_ref().map(|scope| describe_scope(scope, document));
        let settings = json!({ "watch": watch, "selectors": self.selectors });
        let news = if settings == document.settings { &Value::Null } else { &settings };
        let expression = format!("{}.call('{method}', {arguments}, {news})", self.channel);
        let answer = self.driver.call(&document.realm, &expression, deadline)?;
        document.settings = if answer.is_some() { settings } else { Value::Null };
        self.listen(Duration::ZERO)?;
        answer.map(|json| serde_json::from_str(&json).map_err(protocol_error)).transpose()
    }

    /// Calls a method of the top document's page script, waiting for there to be one.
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

    /// Calls a method of every page script in the tab, for its effect.
    pub fn call_all(&mut self, method: &str, arguments: Value, deadline: Deadline) -> Result<Vec<Value>> {
        let tab = self.driver.tab()?;
        let answers =
            self.mirror.tokens(&tab.id).into_iter().map(|token| self.call(&token, method, arguments.clone(), deadline));
        answers.filter_map(Result::transpose).collect()
    }

    pub fn refuse_dialog(&mut self) -> Result<()> {
        self.driver.tab()?.dialog.map_or(Ok(()), |dialog| {
            Err(Error::new(Code::DialogOpen, format!("the dialog {} waits for an answer", quote(dialog.words())))
                .hint("accept or dismiss the dialog first"))
        })
    }
}

/// A scope as the page script of one document takes it.
pub(crate) fn describe_scope(scope: &Scope, document: &Document) -> Value {
    fn describe(filter: &Prefilter, document: &Document) -> Value {
        json!({
            "roles": filter.roles,
            "words": filter.words,
            "test_id": filter.test_id,
            "css": filter.css,
            // No node has the number 0.
            "node": filter.node.map(|id| document.number_of(id).unwrap_or(0)),
            "has": filter.has.iter().map(|inner| describe(inner, document)).collect::<Vec<_>>(),
            "inside": filter.inside.as_ref().map(|outer| describe(outer, document)),
            "is_scope": filter.is_scope,
        })
    }
    let extent = if document.is_read_whole { Extent::Whole } else { scope.extent };
    // In a whole reading they only say whose paint is looked at.
    let prefilters =
        scope.prefilters.iter().filter(|_| !document.is_read_whole && (extent != Extent::Whole || scope.paint));
    json!({
        "extent": extent,
        "prefilters": prefilters.map(|filter| describe(filter, document)).collect::<Vec<_>>(),
        "subroles": scope.subroles,
        "paint": scope.paint,
        "lists": scope.lists,
        "properties": scope.properties,
        "audit": scope.audit,
    })
}
