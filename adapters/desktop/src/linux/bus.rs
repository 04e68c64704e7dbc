//! A D-Bus connection that keeps many calls in flight, and never waits past a deadline.

use std::collections::HashMap;
use std::future::Future;
use std::time::Duration;

use async_io::Timer;
use futures_lite::{FutureExt, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use uiproof_core::{Code, Deadline, Error, Result};
use zbus::connection::Builder;
use zbus::message::Type as Kind;
use zbus::zvariant::{DynamicType, OwnedValue, Type};
use zbus::{Connection, Message, MessageStream};

/// Few enough to fit in a socket's buffer, so that giving up on a hung app never leaves half a message sent.
const MAX_IN_FLIGHT: usize = 120;

#[derive(Clone)]
pub(super) struct Bus(Connection);

/// An object on the bus.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Object {
    pub owner: String,
    pub path: String,
}

/// A method call. It is `None` if the app gave a name that no message can carry, and is then answered with an error.
pub(super) struct Call(Option<Message>);

/// A call's reply or error.
#[derive(Clone, Default)]
pub(super) struct Reply(Option<Message>);

impl Object {
    pub fn new(owner: &str, path: &str) -> Object {
        Object { owner: owner.into(), path: path.into() }
    }

    pub fn call(&self, interface: &str, method: &str, arguments: &(impl Serialize + DynamicType)) -> Call {
        let header = Message::method_call(self.path.as_str(), method)
            .and_then(|header| header.destination(self.owner.as_str())?.interface(interface));
        Call(header.and_then(|header| header.build(arguments)).ok())
    }

    pub fn get(&self, interface: &str, property: &str) -> Call {
        self.call("org.freedesktop.DBus.Properties", "Get", &(interface, property))
    }

    pub fn set(&self, interface: &str, property: &str, value: zbus::zvariant::Value<'_>) -> Call {
        self.call("org.freedesktop.DBus.Properties", "Set", &(interface, property, value))
    }
}

impl Call {
    pub fn is_for(&self, owner: &str) -> bool {
        self.0.as_ref().is_some_and(|message| message.header().destination().is_some_and(|name| name.as_str() == owner))
    }
}

impl Reply {
    /// The reply as it came, unless it is an error.
    pub fn message(&self) -> Option<&Message> {
        self.0.as_ref().filter(|message| message.message_type() == Kind::MethodReturn)
    }

    pub fn value<T: DeserializeOwned + Type>(&self) -> Option<T> {
        self.message()?.body().deserialize().ok()
    }

    pub fn property<T: TryFrom<OwnedValue>>(&self) -> Option<T> {
        self.value::<OwnedValue>()?.try_into().ok()
    }

    /// The name of the error, if it is one.
    pub fn error(&self) -> Option<String> {
        match &self.0 {
            Some(message) => message.header().error_name().map(ToString::to_string),
            None => Some("a malformed address".into()),
        }
    }
}

fn lost(error: impl std::fmt::Display) -> Error {
    Error::new(Code::ConnectionLost, format!("the accessibility connection broke: {error}"))
}

fn until<T>(deadline: Deadline, work: impl Future<Output = Result<T>>) -> Result<T> {
    async_io::block_on(work.or(async {
        Timer::after(deadline.left()).await;
        Err(Error::new(Code::DeadlineExceeded, "the app gave no answer in time")
            .hint("it may be busy or hung; see its output in the evidence"))
    }))
}

impl Bus {
    pub fn session(deadline: Deadline) -> Result<Bus> {
        Bus::build(Builder::session(), deadline)
    }

    pub fn connect(address: &str, deadline: Deadline) -> Result<Bus> {
        Bus::build(Builder::address(address), deadline)
    }

    /// Connects straight to an app, with no daemon between.
    pub fn peer(address: &str, deadline: Deadline) -> Result<Bus> {
        // The address comes from the app, and other kinds would run a program or reach the network.
        if !address.starts_with("unix:") {
            return Err(lost("the app's address is not a local socket"));
        }
        Bus::build(Builder::address(address).map(Builder::p2p), deadline)
    }

    fn build(builder: zbus::Result<Builder<'_>>, deadline: Deadline) -> Result<Bus> {
        // The calling thread reads the socket itself, which saves a thread switch for each reply.
        let builder = builder.map_err(lost)?.internal_executor(false);
        until(deadline, async { builder.build().await.map(Bus).map_err(lost) })
    }

    /// Has the bus send this connection every signal of one app.
    pub fn signals_from(self, owner: &str, deadline: Deadline) -> Result<Signals> {
        let daemon = Object::new("org.freedesktop.DBus", "/org/freedesktop/DBus");
        let rule = format!("type='signal',sender='{owner}'");
        self.send(daemon.call("org.freedesktop.DBus", "AddMatch", &rule), deadline)?;
        Ok(Signals { incoming: MessageStream::from(&self.0), bus: self })
    }

    /// Reads the socket, for as long as it is polled.
    async fn read<T>(&self) -> T {
        loop {
            self.0.executor().tick().await;
        }
    }

    pub fn send(&self, call: Call, deadline: Deadline) -> Result<Reply> {
        Ok(self.send_all(&[call], deadline)?.remove(0))
    }

    /// Sends every call without waiting for the one before, and gives the replies in the same order.
    pub fn send_all(&self, calls: &[Call], deadline: Deadline) -> Result<Vec<Reply>> {
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        let exchange = async {
            let mut incoming = MessageStream::from(&self.0);
            let mut replies = vec![Reply::default(); calls.len()];
            let mut unsent = calls.iter().enumerate().filter_map(|(at, call)| Some((at, call.0.as_ref()?)));
            let mut waiting = HashMap::new();
            loop {
                if waiting.len() <= MAX_IN_FLIGHT / 2 {
                    for (at, message) in unsent.by_ref().take(MAX_IN_FLIGHT - waiting.len()) {
                        waiting.insert(message.primary_header().serial_num(), at);
                        self.0.send(message).await.map_err(lost)?;
                    }
                }
                if waiting.is_empty() {
                    return Ok(replies);
                }
                let message = incoming.next().await.ok_or_else(|| lost("it was closed"))?.map_err(lost)?;
                if let Some(at) = message.header().reply_serial().and_then(|serial| waiting.remove(&serial)) {
                    replies[at] = Reply(Some(message));
                }
            }
        };
        until(deadline, exchange.or(self.read()))
    }
}

/// A connection that only receives.
pub(super) struct Signals {
    bus: Bus,
    incoming: MessageStream,
}

impl Signals {
    /// The signals that come together, waiting up to `time` for the first.
    pub fn receive(&mut self, time: Duration) -> Result<Vec<Message>> {
        const GAP: Duration = Duration::from_millis(1);
        const MAX_TOGETHER: usize = 1000;
        let mut received = Vec::new();
        while received.len() < MAX_TOGETHER {
            let next = async { self.incoming.next().await.ok_or_else(|| lost("it was closed"))?.map_err(lost) };
            match until(Deadline::after(if received.is_empty() { time } else { GAP }), next.or(self.bus.read())) {
                Ok(signal) => received.push(signal),
                Err(error) if error.code == Code::DeadlineExceeded => break,
                Err(error) => return Err(error),
            }
        }
        Ok(received)
    }
}
