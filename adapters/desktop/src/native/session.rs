//! One app on Windows or macOS.

use std::time::Duration;

use serde_json::Value;
use uiproof_core::{
    Activity, Adapter, Code, Deadline, Delivery, DeviceInfo, Direction, Error, Event, Gesture, Inspection, Launch,
    Node, Obstacle, Operation, Paint, Picture, Result, Role, Route, Shot, Snapshot, Target, Window,
};
use uiproof_support::Lock;
use xa11y::{Element, InputSim};

use super::input::{self, needs_headed, point, sent};
use super::paint;
use super::system::{NO_ACCESS, Worker, listed_apps, translate};
use super::tree::Tree;
use crate::App;
use crate::process::AppProcess;

const CHANGED: Delivery = Delivery::Withheld(Obstacle::Changed);

pub(super) struct Session {
    app: App,
    launch: Launch,
    quiet: Duration,
    info: DeviceInfo,
    running: Option<AppProcess>,
    worker: Worker<Tree>,
    _lease: Option<Lock>,
}

/// The target, followed by the elements that tell it apart from similar ones.
fn facts(target: Target<'_>) -> Vec<Node> {
    let around = target.anchor.into_iter().flat_map(|anchor| target.snapshot.descendants(anchor));
    [target.at].into_iter().chain(around).map(|at| target.snapshot[at].clone()).collect()
}

fn is_window(node: &Node) -> bool {
    matches!(node.role, Role::Window | Role::Dialog) && node.unseen.is_none()
}

impl Session {
    pub fn new(app: App, launch: Launch, quiet: Duration, info: DeviceInfo, lease: Option<Lock>) -> Session {
        Session { app, launch, quiet, info, running: None, worker: Worker::start(), _lease: lease }
    }

    fn stop(&mut self, deadline: Deadline) -> Result<()> {
        if let Some(mut running) = self.running.take() {
            running.process.stop(Duration::from_secs(1));
        }
        self.worker.call(deadline, |tree| {
            tree.restart();
            Ok(())
        })
    }

    fn start(&mut self, start: Option<&str>, deadline: Deadline) -> Result<()> {
        self.stop(deadline)?;
        let mut others: Vec<_> =
            self.worker.call(deadline, |_| Ok(listed_apps()?.into_iter().map(|(_, app)| app).collect()))?;
        let mut pid = match (&self.app.attach, start) {
            (Some(_), Some(_)) => return Err(Error::unsupported("giving arguments to an app that is already running")),
            (Some(_), None) => Some(others[self.app.choose(&others)?].pid),
            (None, _) => {
                self.running = Some(AppProcess::start(self.app.command(start, &self.launch, |_| ()))?);
                None
            }
        };
        while !deadline.passed() {
            if let Some(error) = self.running.as_mut().and_then(AppProcess::failed_to_start) {
                return Err(error);
            }
            let apps: Vec<_> = self.worker.call(deadline, move |tree| {
                let (apps, running): (Vec<_>, Vec<_>) = listed_apps()?.into_iter().unzip();
                tree.app = apps.into_iter().find(|app| pid.is_some() && app.pid == pid);
                Ok(running)
            })?;
            if pid.is_some() && self.snapshot(deadline).is_ok_and(|tree| !tree.is_blank()) {
                let resize = self.launch.viewport.map(|(width, height)| Operation::Resize { width, height });
                return resize.map_or(Ok(()), |resize| self.operate(&resize, deadline).map(drop));
            }
            for app in apps {
                if let (None, Some(running), false) = (pid, &self.running, others.contains(&app)) {
                    pid = running.process.includes(app.pid).then_some(app.pid);
                    others.push(app);
                }
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Err(Error::new(Code::EmptySnapshot, "the app showed no accessibility tree in time")
            .hint(format!("its toolkit may have none; or {NO_ACCESS}")))
    }

    /// Sends input. If the answer does not come in time, nobody knows whether the input did.
    fn send(
        &self,
        deadline: Deadline,
        send: impl FnOnce(&mut Tree) -> Result<Delivery> + Send + 'static,
    ) -> Result<Delivery> {
        self.worker.call(deadline, send).map_err(|error| match error.code {
            Code::DeadlineExceeded => Error::new(Code::DeliveryUnknown, error.message.clone()),
            _ => error,
        })
    }

    fn send_physically(
        &self,
        what: &str,
        deadline: Deadline,
        send: impl FnOnce(&mut Tree, &InputSim) -> Result<Delivery> + Send + 'static,
    ) -> Result<Delivery> {
        if !self.launch.headed {
            return Err(needs_headed(what));
        }
        self.send(deadline, |tree| {
            input::devices(tree)?.map_or(Ok(input::not_in_front()), |devices| send(tree, &devices))
        })
    }

    fn on_window(
        &self,
        id: Option<String>,
        deadline: Deadline,
        act: impl FnOnce(&Element) -> xa11y::Result<()> + Send + 'static,
    ) -> Result<Delivery> {
        self.send(deadline, move |tree| {
            let now = tree.read()?;
            let fits = |node: &&Node| id.as_ref().map_or(node.name == now.title, |id| node.id.to_string() == *id);
            let window = now.nodes().iter().filter(|node| is_window(node)).find(fits);
            window.map_or(Ok(CHANGED), |window| sent(act(&tree.elements[&window.id]), Route::Accessibility))
        })
    }
}

impl Adapter for Session {
    fn device(&self) -> &DeviceInfo {
        &self.info
    }

    fn snapshot(&mut self, deadline: Deadline) -> Result<Snapshot> {
        self.worker.call(deadline, Tree::read)
    }

    fn events(&mut self, wait: Duration, deadline: Deadline) -> Result<Vec<Event>> {
        std::thread::sleep(wait.min(deadline.left()));
        Ok(self.running.iter_mut().flat_map(AppProcess::events).collect())
    }

    fn activity(&mut self, _deadline: Deadline) -> Result<Activity> {
        Ok(Activity::Unknown(self.quiet))
    }

    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        let (nodes, verb, gesture) = (facts(target), gesture.words().0, gesture.clone());
        let send = move |tree: &mut Tree, devices: Option<&InputSim>| match (input::unchanged(tree, &nodes)?, devices) {
            (None, _) => Ok(CHANGED),
            (Some(element), None) => input::assisted(&element, &nodes[0], &gesture),
            (Some(element), Some(devices)) => input::physical(devices, &element, &nodes[0], &gesture),
        };
        if self.launch.headed {
            self.send_physically(verb, deadline, move |tree, devices| send(tree, Some(devices)))
        } else {
            self.send(deadline, move |tree| send(tree, None))
        }
    }

    fn drag(&mut self, from: Target<'_>, to: Target<'_>, deadline: Deadline) -> Result<Delivery> {
        let (from, to) = (facts(from), facts(to));
        self.send_physically("drag", deadline, move |tree, devices| {
            let ends = input::unchanged(tree, &from)?.zip(input::unchanged(tree, &to)?);
            ends.map_or(Ok(CHANGED), |(from, to)| sent(devices.mouse().drag(&from, &to), Route::Pointer))
        })
    }

    fn scroll(&mut self, inside: Option<Target<'_>>, direction: Direction, deadline: Deadline) -> Result<Delivery> {
        let area = inside.and_then(|inside| inside.node().bounds);
        self.send_physically("scroll", deadline, move |tree, devices| {
            input::scroll(devices, area.unwrap_or(tree.read()?.viewport).center(), direction)
        })
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, Value)> {
        use Operation::*;
        let (verb, direct) = (operation.words().0, |()| Delivery::Sent(Route::Direct));
        let delivery = match operation.clone() {
            Launch(start) => self.start(start.as_deref(), deadline).map(direct).map_err(Error::delivered),
            Terminate if self.app.attach.is_none() => self.stop(deadline).map(direct),
            Press(chord) => self.send_physically(verb, deadline, move |_, devices| {
                sent(input::press(devices, &chord), Route::Keyboard)
            }),
            Type(text) => self.send_physically(verb, deadline, move |_, devices| {
                sent(devices.keyboard().type_text(text.expose()), Route::Keyboard)
            }),
            ClickAt(at) => self.send_physically(verb, deadline, move |tree, devices| {
                if !tree.read()?.viewport.contains(at) {
                    return Ok(Delivery::Withheld(Obstacle::Missing("no window of the app there".into())));
                }
                sent(devices.mouse().click(point(at)), Route::Pointer)
            }),
            FocusWindow(_) if !self.launch.headed => Err(needs_headed(verb)),
            FocusWindow(id) => self.on_window(Some(id), deadline, Element::activate),
            CloseWindow => self.on_window(None, deadline, Element::close),
            MoveWindow(to) => self.on_window(None, deadline, move |window| window.move_to(to.x as i32, to.y as i32)),
            Resize { width, height } => self.on_window(None, deadline, move |window| window.resize_to(width, height)),
            _ => Err(Error::unsupported(format!("`{verb}`"))),
        };
        Ok((delivery?, Value::Null))
    }

    fn screenshot(&mut self, _shot: Shot, deadline: Deadline) -> Result<Picture> {
        self.worker.call(deadline, |tree| {
            let area = tree.read()?.viewport;
            let region = xa11y::Rect {
                x: area.x as i32,
                y: area.y as i32,
                width: area.width as u32,
                height: area.height as u32,
            };
            let png = xa11y::screenshot_region(region).and_then(|shot| shot.to_png()).map_err(translate)?;
            Ok(Picture { png, area, volatile: Vec::new() })
        })
    }

    fn inspect_paint(&mut self, nodes: &[&Node], how: Inspection, deadline: Deadline) -> Result<Vec<Paint>> {
        let nodes = Vec::from_iter(nodes.iter().copied().cloned());
        self.worker.call(deadline, move |tree| {
            Ok(paint::inspect(&nodes, how, &tree.read()?, tree.app.as_ref().and_then(|app| app.pid)))
        })
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let tree = self.snapshot(deadline)?;
        let window = |node: &Node| Window {
            id: node.id.to_string(),
            title: node.name.clone(),
            url: tree.url.clone(),
            bounds: node.bounds,
            active: node.name == tree.title,
        };
        Ok(tree.nodes().iter().filter(|node| is_window(node)).map(window).collect())
    }
}
