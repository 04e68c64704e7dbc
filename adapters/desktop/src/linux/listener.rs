//! Listening to an app's events on a thread of its own. They tell when the screen last changed, and what has just
//! appeared is read at once, as it may be gone before the next snapshot.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use uiproof_core::{Code, Deadline, Error, Result, Role, Snapshot, locked};
use zbus::Message;
use zbus::zvariant::{Structure, Value};

use super::bus::{Bus, Object, Signals};
use super::connection::AppConnection;
use super::reader::{Ids, Reader};
use super::tree::AppTree;

/// The events that GTK 3 and Qt send only once they have been asked for.
const EVENTS: [&str; 5] =
    ["object:state-changed", "object:children-changed", "object:text-changed", "object:property-change", "window:"];
/// How many elements are read for events that come together.
const MAX_READ_AT_ONCE: usize = 16;
/// How many readings are kept until the session takes them.
const MAX_KEPT: usize = 200;
/// How long the thread outlives its session at most, and how long an app gets to describe what has appeared.
const TIMEOUT: Duration = Duration::from_secs(1);

/// The thread ends when this is dropped.
pub(super) struct Listener(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    /// `None` until the app has sent an event, and once the connection has broken.
    last_change: Option<Instant>,
    /// While it reads, later events wait unnoticed.
    is_reading: bool,
    appeared: Vec<Snapshot>,
    latest: Arc<AppTree>,
}

impl Listener {
    pub fn start(address: &str, app: &AppConnection, ids: Ids, deadline: Deadline) -> Result<Listener> {
        let bus = Bus::connect(address, deadline)?;
        let registry = Object::new("org.a11y.atspi.Registry", "/org/a11y/atspi/registry");
        let register = |event| registry.call("org.a11y.atspi.Registry", "RegisterEvent", &(event, &[""; 0][..], ""));
        bus.send_all(&EVENTS.map(register), deadline)?;
        let signals = bus.signals_from(&app.root.owner, deadline)?;
        // Replies have their own connection, so that they never queue behind events.
        let app = AppConnection::open(&Bus::connect(address, deadline)?, app.root.clone(), app.pid, deadline)?;
        let shared = Arc::<Mutex<Shared>>::default();
        let weak = Arc::downgrade(&shared);
        let spawned = std::thread::Builder::new().spawn(move || listen(signals, &app, Reader::new(ids), &weak));
        spawned.map(|_| Listener(shared)).map_err(|cause| {
            Error::new(Code::DeviceUnavailable, format!("cannot listen to the app: {cause}"))
                .hint("raise this process's limit on threads")
        })
    }

    /// When the app last told of a change, if it does tell of them.
    pub fn last_change(&self) -> Option<Instant> {
        let shared = locked(&self.0);
        if shared.is_reading { Some(Instant::now()) } else { shared.last_change }
    }

    /// The parts of the screen that have appeared since the last call, each as it was then.
    pub fn take_appeared(&self) -> Vec<Snapshot> {
        std::mem::take(&mut locked(&self.0).appeared)
    }

    /// Gives it the latest snapshot's tree, which has the ancestors of what appears.
    pub fn set_latest(&self, tree: &Arc<AppTree>) {
        locked(&self.0).latest = tree.clone();
    }
}

fn listen(mut signals: Signals, app: &AppConnection, mut reader: Reader, shared: &Weak<Mutex<Shared>>) {
    loop {
        let received = signals.receive(TIMEOUT);
        let Some(shared) = shared.upgrade() else { return };
        let Ok(received) = received else { return locked(&shared).last_change = None };
        let latest = locked(&shared).latest.clone();
        let changes = Vec::from_iter(received.iter().filter_map(|signal| change(signal, &latest)));
        if changes.is_empty() {
            continue;
        }
        locked(&shared).is_reading = true;
        let (mut read, mut room) = (HashSet::new(), MAX_READ_AT_ONCE);
        for object in changes.into_iter().flatten() {
            if room == 0 || !read.insert(object.clone()) {
                continue;
            }
            room -= 1;
            // What cannot be read just now is left to the snapshots.
            let Ok(Some((part, objects))) = reader.read_part(app, &latest, object, Deadline::after(TIMEOUT)) else {
                continue;
            };
            read.extend(objects);
            let appeared = &mut locked(&shared).appeared;
            appeared.drain(..appeared.len().saturating_sub(MAX_KEPT));
            appeared.push(part);
        }
        let mut shared = locked(&shared);
        (shared.last_change, shared.is_reading) = (Some(Instant::now()), false);
    }
}

/// Whether a signal tells of a change, and then the element that may show something new.
/// Being read makes toolkits create and destroy objects, which is no change.
fn change(signal: &Message, latest: &AppTree) -> Option<Option<Object>> {
    let (header, body) = (signal.header(), signal.body());
    let source = Object::new(header.sender()?.as_str(), header.path()?.as_str());
    let arguments = body.deserialize::<Structure<'_>>().ok()?;
    let [Value::Str(detail), Value::I32(is_on), _, data, ..] = arguments.fields() else { return None };
    let child = || {
        let Value::Value(data) = data else { return None };
        let Value::Structure(reference) = &**data else { return None };
        let [Value::Str(owner), Value::ObjectPath(path)] = reference.fields() else { return None };
        Some(Object::new(owner, path))
    };
    let is_parked = latest.by_object.get(&source).is_some_and(|at| {
        let item = &latest.items[*at];
        item.unseen.is_some() && item.role == Role::Textbox
    });
    let kind = header.interface()?.strip_prefix("org.a11y.atspi.Event.")?.to_owned();
    match (kind.as_str(), header.member()?.as_str(), detail.split([':', '/']).next()?) {
        ("Object", "StateChanged", "defunct") => None,
        // An app may log to a panel that is not shown. Were that to appear, it would say so.
        ("Object", "TextChanged", _) if is_parked => None,
        ("Object", "StateChanged", "showing" | "visible") => Some((*is_on == 1).then_some(source)),
        ("Object", "TextChanged", "insert") | ("Object", "PropertyChange", "accessible-name") => Some(Some(source)),
        ("Object", "ChildrenChanged", "add") => Some(child()),
        ("Object", "StateChanged" | "TextChanged" | "ChildrenChanged", _)
        | ("Object", "PropertyChange", "accessible-value")
        | ("Window", ..) => Some(None),
        _ => None,
    }
}
