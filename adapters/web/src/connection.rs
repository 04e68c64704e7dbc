//! A connection to a browser, for the DevTools protocol and for WebDriver BiDi. Both send numbered JSON commands, and
//! get replies and events back.
//!
//! One thread reads it, so that new pages and paused requests are served at once, even while no session is calling.
//! Another writes it, so that a frozen browser blocks no caller.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Deadline, Error, Result, locked};
use uiproof_support::websocket;

use crate::driver::protocol_error;

/// The DevTools session that stands for the browser itself. BiDi has no other.
pub(crate) const BROWSER: &str = "";

/// What a driver knows about the browser. The reading thread keeps it up to date.
pub(crate) trait Listener: Default + Send + 'static {
    /// Takes in one event. It must not block, but may send commands whose replies nobody awaits.
    fn on_event(&mut self, outbox: &mut Outbox, session: &str, method: &str, params: Value);

    /// Takes in the result of a command that nobody awaits. It is null if the command was refused.
    fn on_reply(&mut self, command: u64, result: &Value);
}

/// The browser's answer that it would not carry out a command.
pub(crate) struct Refusal {
    /// BiDi's name for it, such as `no such frame`. Empty in the DevTools protocol.
    pub error: String,
    pub message: String,
}

pub(crate) type Reply = std::result::Result<Value, Refusal>;

/// The commands that are on their way to the browser.
#[derive(Clone)]
pub(crate) struct Outbox {
    last_id: Arc<AtomicU64>,
    queue: mpsc::Sender<String>,
}

pub(crate) struct Connection<L> {
    state: Mutex<State<L>>,
    changed: Condvar,
}

struct State<L> {
    listener: L,
    outbox: Outbox,
    /// The replies that someone is waiting for, by the id of the command.
    replies: HashMap<u64, Option<Reply>>,
    closed: bool,
}

/// A string in a message, or an empty one.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The picture in the reply to a command for a screenshot.
pub(crate) fn picture(reply: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(reply["data"].as_str().ok_or_else(|| no_answer("taking a picture"))?).map_err(protocol_error)
}

pub(crate) fn no_answer(what: &str) -> Error {
    // The browser answers these only once the server has.
    if matches!(what, "Page.navigate" | "browsingContext.navigate") {
        return Error::new(
            Code::DeadlineExceeded,
            "the page did not load in time, as its server had not finished answering",
        )
        .hint("see the app's output, and whether the address opens by hand");
    }
    Error::new(Code::DeadlineExceeded, format!("the browser did not answer in time ({what})"))
        .hint("the page may be stuck in a script; see the logs in the evidence")
}

impl Refusal {
    /// The error for the user. `what` names the thing that was refused.
    pub fn of(self, what: &str) -> Error {
        let code = if self.error == "invalid argument" { Code::InvalidArgs } else { Code::Unsupported };
        Error::new(code, format!("the browser refused {what}: {}", printable(&shorten(&self.message, 500))))
            .hint("check the value, or use a newer browser")
    }
}

impl Outbox {
    /// Queues a command, and gives its id.
    pub fn send(&self, session: &str, method: &str, params: Value) -> u64 {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let session = if session == BROWSER { String::new() } else { format!(r#""sessionId":{},"#, json!(session)) };
        // If the writer has ended, so has the reader, which tells those who wait.
        drop(self.queue.send(format!(r#"{{"id":{id},{session}"method":"{method}","params":{params}}}"#)));
        id
    }
}

impl<L: Listener> Connection<L> {
    /// A connection over any transport that carries whole messages.
    pub fn new(
        mut send: impl FnMut(&str) -> io::Result<()> + Send + 'static,
        mut receive: impl FnMut() -> io::Result<Vec<u8>> + Send + 'static,
    ) -> Arc<Self> {
        let (queue, queued) = mpsc::channel::<String>();
        let outbox = Outbox { last_id: Arc::default(), queue };
        let state = State { listener: L::default(), outbox, replies: HashMap::new(), closed: false };
        let connection = Arc::new(Connection { state: Mutex::new(state), changed: Condvar::new() });
        std::thread::spawn(move || queued.iter().try_for_each(|text| send(&text)));
        let weak = Arc::downgrade(&connection);
        std::thread::spawn(move || {
            loop {
                let message = receive().ok().map(|bytes| parse(&bytes));
                let Some(connection) = weak.upgrade() else { return };
                let mut state = locked(&connection.state);
                state.closed = message.is_none();
                connection.changed.notify_all();
                match message {
                    Some(message) => state.on_message(message),
                    None => return,
                }
            }
        });
        connection
    }

    /// Connects to a `ws://` or `wss://` address.
    pub fn open(url: &str, deadline: Deadline) -> Result<Arc<Self>> {
        let (mut sender, mut receiver) = websocket::connect(url, deadline).map_err(|cause| {
            Error::new(Code::DeviceUnavailable, format!("cannot reach its debugging port: {cause}"))
        })?;
        Ok(Self::new(move |text| sender.send(text), move || receiver.receive()))
    }

    /// Reads or changes what is known about the browser.
    pub fn with<T>(&self, access: impl FnOnce(&mut L) -> T) -> T {
        access(&mut locked(&self.state).listener)
    }

    /// Waits until `ready` gives something. `None` at the deadline.
    pub fn wait<T>(&self, deadline: Deadline, mut ready: impl FnMut(&mut L) -> Option<T>) -> Result<Option<T>> {
        self.wait_for_state(deadline, |state| ready(&mut state.listener))
    }

    fn wait_for_state<T>(
        &self,
        deadline: Deadline,
        mut ready: impl FnMut(&mut State<L>) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut state = locked(&self.state);
        loop {
            match ready(&mut state) {
                None if state.closed => {
                    return Err(Error::new(Code::ConnectionLost, "the browser has gone")
                        .hint("it may have run out of memory or been killed; run the contract again"));
                }
                None if !deadline.passed() => {}
                found => return Ok(found),
            }
            state = self.changed.wait_timeout(state, deadline.left()).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Sends the browser a command, and does not wait for its reply.
    pub fn send(&self, method: &str, params: Value) {
        locked(&self.state).outbox.send(BROWSER, method, params);
    }

    /// Sends commands without a pause between them, and waits for all their replies. It gives `None` as soon as
    /// `is_blocked` says that they will not come, and sends nothing if that is so from the start.
    pub fn exchange(
        &self,
        session: &str,
        commands: Vec<(&str, Value)>,
        deadline: Deadline,
        is_blocked: impl Fn(&L) -> bool,
    ) -> Result<Option<Vec<Reply>>> {
        let first = commands.first().map_or("", |(method, _)| method);
        let mut state = locked(&self.state);
        if is_blocked(&state.listener) {
            return Ok(None);
        }
        let ids: Vec<_> =
            commands.into_iter().map(|(method, params)| state.outbox.send(session, method, params)).collect();
        state.replies.extend(ids.iter().map(|id| (*id, None)));
        drop(state);
        let answered = self.wait_for_state(deadline, |state| {
            let all = ids.iter().all(|id| state.replies.get(id).is_some_and(Option::is_some));
            (all || is_blocked(&state.listener)).then_some(all)
        });
        let mut state = locked(&self.state);
        let replies = ids.iter().filter_map(|id| state.replies.remove(id).flatten()).collect();
        Ok(answered?.ok_or_else(|| no_answer(first))?.then_some(replies))
    }

    /// As [`Connection::exchange`], for one command.
    pub fn request(
        &self,
        session: &str,
        (method, params): (&str, Value),
        deadline: Deadline,
        is_blocked: impl Fn(&L) -> bool,
    ) -> Result<Option<Reply>> {
        Ok(self.exchange(session, vec![(method, params)], deadline, is_blocked)?.and_then(|mut replies| replies.pop()))
    }

    /// Sends the browser one command that no page can hold up, and waits for its result.
    pub fn call(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        let reply = self.request(BROWSER, (method, params), deadline, |_| false)?.ok_or_else(|| no_answer(method))?;
        reply.map_err(|refusal| refusal.of(method))
    }
}

impl<L: Listener> State<L> {
    fn on_message(&mut self, mut message: Value) {
        if let Some(id) = message["id"].as_u64() {
            let Some(slot) = self.replies.get_mut(&id) else {
                return self.listener.on_reply(id, &message["result"]);
            };
            *slot = Some(match &message["error"] {
                Value::Null => Ok(message["result"].take()),
                Value::String(error) => {
                    Err(Refusal { error: error.clone(), message: text(&message["message"]).into() })
                }
                error => Err(Refusal { error: String::new(), message: text(&error["message"]).into() }),
            });
        } else if message["params"].is_object() {
            let params = message["params"].take();
            self.listener.on_event(&mut self.outbox, text(&message["sessionId"]), text(&message["method"]), params);
        }
    }
}

/// Reads a message. A browser escapes half of a surrogate pair as it is, which JSON readers refuse.
pub(crate) fn parse(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_else(|_| {
        let escapes =
            regex_lite::Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..").expect("a fixed pattern");
        let mend =
            |found: &regex_lite::Captures<'_>| if found[0].len() == 6 { "\u{fffd}" } else { &found[0] }.to_owned();
        serde_json::from_str(&escapes.replace_all(&String::from_utf8_lossy(bytes), mend)).unwrap_or_default()
    })
}
