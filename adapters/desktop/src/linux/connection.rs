//! Finding an app on the accessibility bus, and the connection to it.

use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Result};

use super::atspi::{self, APPLICATION, Toolkit};
use super::bus::{Bus, Call, Object, Reply};
use crate::RunningApp;

/// How long an app that is not ours may take to give its name.
const NAME_TIMEOUT: Duration = Duration::from_secs(2);
/// How long an app that has just joined the bus gets before it is asked again.
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_millis(500);

/// The root of each app on the bus, with its process id. No app is asked anything, so a hung one does no harm.
pub(super) fn apps(bus: &Bus, deadline: Deadline) -> Result<Vec<(Object, u32)>> {
    let registry = Object::new("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root");
    let reply = bus.send(registry.get_children(), deadline)?;
    let roots = atspi::children(&reply).ok_or_else(|| {
        let cause = reply.error().unwrap_or_default();
        Error::new(Code::DeviceUnavailable, format!("the accessibility registry does not answer ({cause})"))
            .hint("install the package at-spi2-core")
    })?;
    let daemon = Object::new("org.freedesktop.DBus", "/org/freedesktop/DBus");
    let ask = |root: &Object| daemon.call("org.freedesktop.DBus", "GetConnectionUnixProcessID", &root.owner);
    let pids = bus.send_all(&roots.iter().map(ask).collect::<Vec<_>>(), deadline)?;
    Ok(roots.into_iter().zip(pids).filter_map(|(root, pid)| Some((root, pid.value()?))).collect())
}

/// Every app with its name. One that does not answer goes by the name of its program.
pub(super) fn named_apps(bus: &Bus, deadline: Deadline) -> Result<Vec<(Object, RunningApp)>> {
    let name = |(root, pid): (Object, u32)| {
        let reported = bus.send(root.get_name(), deadline.capped(NAME_TIMEOUT)).ok().and_then(|reply| reply.property());
        let program = || std::fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default().trim().to_owned();
        (root, RunningApp { name: reported.filter(|name: &String| !name.is_empty()).unwrap_or_else(program), pid })
    };
    Ok(apps(bus, deadline)?.into_iter().map(name).collect())
}

/// The process group of a process that is still alive.
pub(super) fn group_of(pid: u32) -> Option<u32> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    fields.nth(1)?.parse().ok()
}

/// The connection to one app.
pub(super) struct AppConnection {
    pub root: Object,
    pub pid: u32,
    pub toolkit: Toolkit,
    /// Slint leaves out what is scrolled out of view, and the areas that scroll.
    pub omits_scrolled_out: bool,
    bus: Bus,
    /// GTK 3's own socket, which is faster than the bus, and its address.
    peer: Option<(Bus, String)>,
}

impl AppConnection {
    pub fn open(bus: &Bus, root: Object, pid: u32, deadline: Deadline) -> Result<AppConnection> {
        // AccessKit can join the bus before it listens there. A call that comes between the two is never answered.
        let mut timeout = FIRST_ANSWER_TIMEOUT;
        let about = loop {
            let calls = ["ToolkitName", "Version"].map(|name| root.get(APPLICATION, name));
            match bus.send_all(&calls, deadline.capped(timeout)) {
                Err(error) if error.code == Code::DeadlineExceeded && !deadline.passed() => timeout *= 2,
                about => break about?,
            }
        };
        let text = |at: usize| about[at].property::<String>().unwrap_or_default();
        let toolkit = Toolkit::named(&text(0), &text(1));
        let mut peer = None;
        if toolkit == Toolkit::Gtk3 {
            // Asking for the address is also what makes GTK 3 fill its cache.
            let address = bus.send(root.call(APPLICATION, "GetApplicationBusAddress", &()), deadline)?;
            peer = address.value::<String>().and_then(|address| Some((Bus::peer(&address, deadline).ok()?, address)));
        }
        Ok(AppConnection { root, pid, toolkit, omits_scrolled_out: text(0) == "Slint", bus: bus.clone(), peer })
    }

    pub fn send_all(&self, calls: &[Call], deadline: Deadline) -> Result<Vec<Reply>> {
        match &self.peer {
            // An embedded process, such as a web view, can be reached only over the bus.
            Some((peer, _)) if calls.iter().all(|call| call.is_for(&self.root.owner)) => peer.send_all(calls, deadline),
            _ => self.bus.send_all(calls, deadline),
        }
    }

    pub fn send(&self, call: Call, deadline: Deadline) -> Result<Reply> {
        Ok(self.send_all(&[call], deadline)?.remove(0))
    }

    /// A connection for one action. In GTK 3, an action that runs a modal dialog blocks the connection that sent it.
    pub fn for_action(&self, target: &Object, deadline: Deadline) -> Result<Bus> {
        match &self.peer {
            Some((_, address)) if target.owner == self.root.owner => Bus::peer(address, deadline),
            _ => Ok(self.bus.clone()),
        }
    }

    /// Returns once the app's main loop has had a turn.
    pub fn round_trip(&self, deadline: Deadline) -> Result<()> {
        self.send(self.root.get_name(), deadline).map(drop)
    }
}
