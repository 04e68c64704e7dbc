//! The processes that show a session's windows. A launcher may start several, together or one after another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uiproof_core::{Code, Deadline, Error, Node, NodeId, Result, Role, Scope, Snapshot, show_duration};

use super::atspi::Toolkit;
use super::bus::{Bus, Object};
use super::connection::{self, AppConnection};
use super::display::{Display, Frame};
use super::listener::Listener;
use super::reader::{Ids, Reader, Reading};
use super::tree::AppTree;
use super::walk::Item;

/// An app that answers nothing for this long has hung.
const HANG_TIMEOUT: Duration = Duration::from_secs(10);

/// One process on the accessibility bus.
pub(super) struct Followed {
    pub app: AppConnection,
    /// That of the latest snapshot.
    pub tree: Arc<AppTree>,
    reader: Reader,
    listener: Listener,
}

pub(super) struct Apps {
    pub bus: Bus,
    address: String,
    /// The one with the topmost window is last.
    followed: Vec<Followed>,
    ids: Ids,
    pub last_input: Instant,
}

impl Apps {
    pub fn new(address: String, deadline: Deadline) -> Result<Apps> {
        let bus = Bus::connect(&address, deadline)?;
        Ok(Apps { bus, address, followed: Vec::new(), ids: Ids::default(), last_input: Instant::now() })
    }

    pub fn forget_all(&mut self) {
        self.followed.clear();
        self.ids.forget_all();
    }

    pub fn all(&self) -> &[Followed] {
        &self.followed
    }

    /// The one that the user is working in.
    pub fn front(&self) -> Option<&Followed> {
        self.followed.last()
    }

    /// The one that shows an element.
    pub fn showing(&self, id: NodeId) -> Option<&Followed> {
        self.followed.iter().find(|followed| followed.tree.positions.contains_key(&id))
    }

    pub fn has(&self, pid: u32) -> bool {
        self.followed.iter().any(|followed| followed.app.pid == pid)
    }

    pub fn follow(&mut self, root: Object, pid: u32, deadline: Deadline) -> Result<()> {
        let app = AppConnection::open(&self.bus, root, pid, deadline)?;
        let listener = Listener::start(&self.address, &app, self.ids.clone(), deadline)?;
        self.followed.push(Followed { app, tree: Arc::default(), reader: Reader::new(self.ids.clone()), listener });
        Ok(())
    }

    /// Follows the processes that `is_ours` accepts, if `frames` has a window of one that is not followed yet.
    pub fn follow_new(&mut self, frames: &[Frame], is_ours: &dyn Fn(u32) -> bool, deadline: Deadline) -> Result<()> {
        if !self.followed.is_empty() && frames.iter().all(|frame| frame.popup || self.has(frame.pid)) {
            return Ok(());
        }
        let mut ours = connection::apps(&self.bus, deadline)?;
        ours.retain(|(_, pid)| is_ours(*pid));
        // A launcher may join the bus too. But where windows name no process or another, every one must be tried.
        let has_window = |pid: u32| frames.iter().any(|frame| frame.pid == pid);
        if ours.iter().any(|(_, pid)| has_window(*pid)) {
            ours.retain(|(_, pid)| has_window(*pid));
            self.followed.retain(|followed| has_window(followed.app.pid));
        }
        for (root, pid) in ours {
            if self.followed.iter().all(|followed| followed.app.root != root) {
                self.follow(root, pid, deadline)?;
            }
        }
        Ok(())
    }

    /// When the screen last changed or input was last sent, if every process tells of its changes.
    pub fn last_change(&self) -> Option<Instant> {
        let mut changes = self.followed.iter().map(|followed| followed.listener.last_change());
        changes.try_fold(self.last_input, |last, own| Some(last.max(own?))).filter(|_| !self.followed.is_empty())
    }

    pub fn take_appeared(&self) -> Vec<Snapshot> {
        self.followed.iter().flat_map(|followed| followed.listener.take_appeared()).collect()
    }

    /// The windows of them all. `is_ours` says which X windows are the session's. A process that has left the bus is
    /// forgotten, and the last to do so gives `CONNECTION_LOST`.
    pub fn snapshot(
        &mut self,
        display: Option<&Display>,
        is_ours: &dyn Fn(&Frame) -> bool,
        scope: &Scope,
        deadline: Deadline,
    ) -> Result<Snapshot> {
        let pids = Vec::from_iter(self.followed.iter().map(|followed| followed.app.pid));
        let (mut read, mut lost) = (Vec::new(), None);
        for followed in &mut self.followed {
            let pid = followed.app.pid;
            let is_own = |frame: &Frame| frame.pid == pid || (is_ours(frame) && !pids.contains(&frame.pid));
            match followed.snapshot(Reading { display, is_own: &is_own, scope, last_input: self.last_input, deadline })
            {
                Ok(snapshot) => read.push((followed.app.root.clone(), snapshot)),
                Err(error) if error.code == Code::ConnectionLost => lost = Some(error),
                Err(error) => return Err(error),
            }
        }
        self.followed.retain(|followed| read.iter().any(|(root, _)| *root == followed.app.root));
        let frames = display.map_or(Ok(Vec::new()), Display::frames)?;
        let stacking = |followed: &Followed| {
            let front = followed.tree.front()?.frame.as_ref()?;
            frames.iter().position(|frame| frame.id == front.id)
        };
        self.followed.sort_by_key(stacking);
        let Some((_, front)) = read.iter().find(|(root, _)| self.front().is_some_and(|front| front.app.root == *root))
        else {
            return Err(
                lost.unwrap_or_else(|| Error::new(Code::ConnectionLost, "the app is not on the accessibility bus"))
            );
        };
        let is_read = |frame: &Frame| {
            let mut windows = self.followed.iter().flat_map(|followed| &followed.tree.windows);
            frame.popup
                || self.has(frame.pid)
                || windows.any(|top| top.frame.as_ref().is_some_and(|own| own.id == frame.id))
        };
        let unread = frames.iter().filter(|frame| is_ours(frame) && !is_read(frame)).map(|frame| self.unread(frame));
        let nodes = read.iter().flat_map(|(_, snapshot)| snapshot.nodes().iter().cloned()).chain(unread);
        let mut all = Snapshot::new(front.viewport, nodes.collect());
        (all.url, all.title) = (front.url.clone(), front.title.clone());
        Ok(all)
    }

    /// The node for a window whose process has not joined the bus.
    fn unread(&self, frame: &Frame) -> Node {
        let window = Item { object: Object::new("", &frame.id.to_string()), ..Item::default() };
        Node {
            id: self.ids.of(&window, false),
            role: Role::Window,
            name: frame.title.clone(),
            bounds: Some(frame.content()),
            unread: Some("its program gives no accessibility tree".into()),
            ..Node::default()
        }
    }
}

impl Followed {
    fn snapshot(&mut self, reading: Reading<'_>) -> Result<Snapshot> {
        let answer = self.app.round_trip(reading.deadline.capped(HANG_TIMEOUT));
        if answer.is_err_and(|error| error.code == Code::DeadlineExceeded) && !reading.deadline.passed() {
            // Without its X server an app hangs too, which must not count as its failure.
            reading.display.map_or(Ok(()), Display::round_trip)?;
            return Err(self.no_answer());
        }
        let (snapshot, tree) = self.reader.read(&self.app, reading)?;
        self.tree = Arc::new(tree);
        self.listener.set_latest(&self.tree);
        Ok(snapshot)
    }

    fn no_answer(&self) -> Error {
        let found = format!("answered nothing for {}", show_duration(HANG_TIMEOUT));
        match self.app.toolkit {
            // It answers from a thread of its own, so its silence does not show that the app would hang for a person.
            Toolkit::AccessKit => Error::new(Code::AppUnavailable, format!("the app's accessibility tree {found}"))
                .hint("the app may be stopped, or its AccessKit deadlocked while it was read: use egui 0.34 or later"),
            _ => Error::new(Code::AppHung, format!("the app is not responding: it {found}"))
                .hint("the evidence has its last output"),
        }
    }
}
