//! The BiDi connection. One thread reads it, so that paused requests are served even while no session is calling.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};

use serde_json::{Value, json};
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Deadline, Error, Result};

use super::events::World;
use uiproof_support::websocket;

/// The browser's answer that it would not carry out a command.
pub(super) struct Refusal {
    /// The standard's name for it, such as `no such frame`.
    pub error: String,
    pub message: String,
}

pub(super) type Reply = std::result::Result<Value, Refusal>;

pub(super) struct State {
    /// What is known of the one session that has the browser.
    pub world: World,
    pub outbox: Outbox,
    /// The replies that someone is waiting for.
    replies: HashMap<u64, Option<Reply>>,
    closed: bool,
}

/// Commands on their way to the browser. Another thread writes them, so a frozen browser blocks no caller.
pub(super) struct Outbox {
    last_id: u64,
    queue: mpsc::Sender<String>,
}

impl Outbox {
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        // If the writer has ended, so has the reader, which tells those who wait.
        drop(self.queue.send(json!({ "id": self.last_id, "method": method, "params": params }).to_string()));
        self.last_id
    }
}

pub(crate) struct Connection {
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) fn no_answer(what: &str) -> Error {
    Error::new(Code::DeadlineExceeded, format!("the browser did not answer in time ({what})"))
        .hint("the page may be stuck in a script; see the logs in the evidence")
}

impl Refusal {
    pub fn of(self, method: &str) -> Error {
        let code = if self.error == "invalid argument" { Code::InvalidArgs } else { Code::Unsupported };
        Error::new(code, format!("the browser refused {method}: {}", printable(&shorten(&self.message, 500))))
            .hint("check the value, or use a newer browser")
    }
}

impl Connection {
    /// Connects to a `ws://` or `wss://` address.
    pub fn open(url: &str, deadline: Deadline) -> Result<Arc<Self>> {
        let (mut sender, mut receiver) = websocket::connect(url, deadline)
            .map_err(|cause| Error::new(Code::DeviceUnavailable, format!("cannot reach its BiDi port: {cause}")))?;
        let (queue, queued) = mpsc::channel::<String>();
        let outbox = Outbox { last_id: 0, queue };
        let state = State { world: World::default(), outbox, replies: HashMap::new(), closed: false };
        let connection = Arc::new(Connection { state: Mutex::new(state), changed: Condvar::new() });
        std::thread::spawn(move || queued.iter().try_for_each(|text| sender.send(&text)));
        let weak = Arc::downgrade(&connection);
        std::thread::spawn(move || {
            loop {
                let message = receiver.receive().ok().map(|bytes| crate::chromium::parse(&bytes));
                let Some(connection) = weak.upgrade() else { return };
                let mut state = connection.lock();
                state.closed = message.is_none();
                connection.changed.notify_all();
                match message {
                    Some(message) => state.take_in(message),
                    None => return,
                }
            }
        });
        Ok(connection)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until `ready` gives something. `None` at the deadline.
    pub(super) fn wait<T>(
        &self,
        deadline: Deadline,
        mut ready: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut state = self.lock();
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

    /// Sends a command and waits for its reply. `None` as soon as `futile` says that it will not come.
    pub(super) fn exchange(
        &self,
        method: &str,
        params: Value,
        deadline: Deadline,
        futile: impl Fn(&World) -> bool,
    ) -> Result<Option<Reply>> {
        let mut state = self.lock();
        if futile(&state.world) {
            return Ok(None);
        }
        let id = state.outbox.send(method, params);
        state.replies.insert(id, None);
        drop(state);
        let ended = self.wait(deadline, |state| {
            let reply = state.replies.get_mut(&id).and_then(Option::take);
            (reply.is_some() || futile(&state.world)).then_some(reply)
        });
        self.lock().replies.remove(&id);
        ended?.ok_or_else(|| no_answer(method))
    }

    /// Sends one command that nothing in a page can hold up, and waits for its result.
    pub fn call(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        let reply = self.exchange(method, params, deadline, |_| false)?.ok_or_else(|| no_answer(method))?;
        reply.map_err(|refusal| refusal.of(method))
    }
}

impl State {
    fn take_in(&mut self, mut message: Value) {
        let words = |key: &str| message[key].as_str().unwrap_or_default().to_owned();
        let (method, error, text) = (words("method"), words("error"), words("message"));
        match message["id"].as_u64().map(|id| self.replies.get_mut(&id)) {
            Some(Some(slot)) if error.is_empty() => *slot = Some(Ok(message["result"].take())),
            Some(Some(slot)) => *slot = Some(Err(Refusal { error, message: text })),
            None if message["params"].is_object() => {
                self.world.take_in(&mut self.outbox, &method, message["params"].take())
            }
            _ => {}
        }
    }
}
