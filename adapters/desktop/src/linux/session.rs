//! One app on one desktop: starting it, reading its tree, and choosing the route for input.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use serde_json::Value;
use uiproof_core::text::quote;
use uiproof_core::{
    Activity, Adapter, Button, Code, Deadline, Delivery, DeviceInfo, Direction, Error, Event, Gesture, Inspection,
    Launch, Node, Observation, Obstacle, Operation, Paint, Picture, Rect, Result, Route, Scope, Shot, Snapshot, Target,
    Window,
};
use uiproof_support::Lock;

use super::aim::{self, Aim};
use super::apps::{Apps, Followed};
use super::atspi::ACCESSIBLE;
use super::connection::{self, AppConnection};
use super::desktop::Desktop;
use super::display::{Display, Frame, wait_for};
use super::endings::Endings;
use super::input::Input;
use super::paint_scrolling::Scroller;
use super::tree::AppTree;
use super::{actions, clipboard, paint, physical, scrolling, translate};
use crate::App;
use crate::process::AppProcess;

/// An app that has shown a window for this long, and no tree, has none.
const TREE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the window manager gets to carry out a request.
const MANAGER_TIMEOUT: Duration = Duration::from_secs(3);

/// A session's settings.
pub(super) struct Setup {
    pub app: App,
    pub launch: Launch,
    pub quiet: Duration,
    pub info: DeviceInfo,
}

/// The fields are dropped in this order, so the app ends before its desktop.
pub(super) struct Session {
    setup: Setup,
    apps: Apps,
    running: Option<AppProcess>,
    endings: Endings,
    /// The time of the input after which the app's events did not come to rest.
    restless_after: Option<Instant>,
    pending: Vec<Event>,
    clipboard: Option<clipboard::Owner>,
    /// The X server, or why there is none.
    input: Result<Input>,
    desktop: Desktop,
    _lease: Option<Lock>,
}

fn not_running() -> Error {
    Error::new(Code::AppUnavailable, "the app is not running").hint("launch it first")
}

impl Session {
    pub fn new(
        setup: Setup,
        desktop: Desktop,
        display: Result<Display>,
        lease: Option<Lock>,
        deadline: Deadline,
    ) -> Result<Session> {
        Ok(Session {
            setup,
            apps: Apps::new(desktop.accessibility_address(deadline)?, deadline)?,
            running: None,
            endings: Endings::default(),
            restless_after: None,
            pending: Vec::new(),
            clipboard: None,
            input: display.map(Input::new),
            desktop,
            _lease: lease,
        })
    }

    fn is_physical(&self) -> bool {
        self.desktop.private || self.setup.launch.headed
    }

    fn display(&self) -> Result<&Display> {
        self.input.as_ref().map(|input| &input.display).map_err(Error::clone)
    }

    fn watchdog(&self, deadline: Deadline) -> Result<Option<Sender<()>>> {
        self.display().ok().map(|display| display.watchdog(deadline)).transpose()
    }

    /// An error if the X server is gone or frozen. The app then dies or hangs too, which must not count as its failure.
    fn check_display(&self) -> Result<()> {
        self.display().map_or(Ok(()), Display::round_trip)
    }

    /// Whether a process is one that the session started. On a private desktop there is no other.
    fn is_ours(&self) -> impl Fn(u32) -> bool + use<> {
        let (group, private) = (self.running.as_ref().map(|running| running.process.group()), self.desktop.private);
        move |pid| private || (group.is_some() && connection::group_of(pid) == group)
    }

    /// The app's X windows, from the bottom. Without an X server there are none to be known.
    fn frames(&self) -> Result<Vec<Frame>> {
        let (mut frames, is_ours) = (self.display().map_or(Ok(Vec::new()), Display::frames)?, self.is_ours());
        frames.retain(|frame| self.apps.has(frame.pid) || is_ours(frame.pid));
        Ok(frames)
    }

    fn front_frame(&self) -> Result<&Frame> {
        self.display()?;
        let top = self.apps.front().and_then(|front| front.tree.front());
        top.and_then(|top| top.frame.as_ref()).ok_or_else(|| Error::new(Code::TargetMissing, "no window"))
    }

    fn stop(&mut self) {
        if let Some(mut running) = self.running.take() {
            self.pending.extend(running.events());
            running.process.stop(Duration::from_secs(1));
        }
        self.apps.forget_all();
        self.endings = Endings::default();
    }

    fn launch(&mut self, start: Option<&str>, deadline: Deadline) -> Result<()> {
        self.stop();
        if self.setup.app.attach.is_some() {
            if start.is_some_and(|start| !start.is_empty()) {
                return Err(Error::unsupported("giving arguments to an app that is already running"));
            }
            let (mut roots, apps): (Vec<_>, Vec<_>) =
                connection::named_apps(&self.apps.bus, deadline)?.into_iter().unzip();
            let chosen = self.setup.app.choose(&apps)?;
            self.apps.follow(roots.swap_remove(chosen), apps[chosen].pid, deadline)?;
        } else {
            let command = self.setup.app.command(start, &self.setup.launch, |command| {
                if let Some(started) = &self.desktop.started {
                    started.enter(command);
                }
                command.env("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1");
                // Translations follow LANGUAGE even where the system has not generated the locale itself.
                if let Some(locale) = self.setup.launch.locale.as_ref().map(|tag| tag.replace('-', "_")) {
                    command
                        .env("LANGUAGE", &locale)
                        .env("LANG", format!("{locale}.UTF-8"))
                        .env("LC_ALL", format!("{locale}.UTF-8"));
                }
            });
            self.check_locale(deadline)?;
            self.running = Some(AppProcess::start(command)?);
        }
        self.await_window(deadline)?;
        self.setup.launch.viewport.map_or(Ok(()), |(width, height)| self.resize(width, height, deadline))
    }

    /// Refuses a locale that the system lacks, which apps would quietly replace with English.
    fn check_locale(&self, deadline: Deadline) -> Result<()> {
        let Some(tag) = &self.setup.launch.locale else { return Ok(()) };
        let mut command = std::process::Command::new("locale");
        command.arg("-a");
        let wanted = format!("{}.utf8", tag.replace('-', "_"));
        let known = String::from_utf8_lossy(&uiproof_support::run(command, deadline)?.stdout).into_owned();
        if known.lines().any(|line| line.replace('-', "").eq_ignore_ascii_case(&wanted)) {
            return Ok(());
        }
        Err(Error::new(Code::DeviceUnavailable, format!("the locale {} is not installed", quote(tag)))
            .hint("generate it with locale-gen, or install the package locales-all"))
    }

    fn await_window(&mut self, deadline: Deadline) -> Result<()> {
        let (started, mut shown_since) = (Instant::now(), None);
        loop {
            let read = self.read_tree(&Scope::default(), deadline);
            let has_frame = self.front_frame().is_ok() || !self.is_physical();
            if read.as_ref().is_ok_and(|tree| has_frame && !tree.is_blank()) {
                return Ok(());
            }
            if let Some(error) = self.running.as_mut().and_then(AppProcess::failed_to_start) {
                return Err(error);
            }
            // A splash screen is no window in this sense, and a large app may show one for long.
            if self.frames()?.iter().any(|frame| !frame.popup && !frame.splash) || self.running.is_none() {
                shown_since.get_or_insert_with(Instant::now);
            }
            let has_ended = self.running.as_mut().is_some_and(|running| running.process.try_wait().is_some());
            let waited =
                shown_since.or(has_ended.then_some(started)).is_some_and(|since| since.elapsed() > TREE_TIMEOUT);
            if waited || deadline.passed() {
                return Err(self.why_no_tree(shown_since.is_some(), has_ended, read.err()));
            }
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    fn why_no_tree(&mut self, has_window: bool, has_ended: bool, last: Option<Error>) -> Error {
        let output = self.running.as_mut().map(AppProcess::output_suffix).unwrap_or_default();
        match last.filter(|error| !matches!(error.code, Code::AppUnavailable | Code::ConnectionLost)) {
            Some(error) if has_window && error.code != Code::AppHung => error,
            _ if has_window => Error::new(Code::EmptySnapshot, "the app shows a window, but no accessibility tree").hint(
                "its toolkit may have none (Tk, SDL, FLTK) or have it turned off: egui and Slint need their accessibility \
                 feature, Electron --force-renderer-accessibility, Java its ATK wrapper, and the user's own desktop \
                 `gsettings set org.gnome.desktop.interface toolkit-accessibility true`",
            ),
            _ if has_ended => Error::new(Code::AppUnavailable, format!("the command ended and showed no window{output}"))
                .hint("if it hands over to a copy that is already running, use `attach` or a private desktop"),
            _ => Error::new(Code::AppUnavailable, format!("the app showed no window in time{output}"))
                .hint("if `run` builds the app, build it beforehand or allow more time"),
        }
    }

    fn read_tree(&mut self, scope: &Scope, deadline: Deadline) -> Result<Snapshot> {
        let is_ours = self.is_ours();
        if self.running.is_some() {
            self.apps.follow_new(&self.frames()?, &is_ours, deadline)?;
        } else if self.apps.front().is_none() {
            return Err(not_running());
        }
        let display = self.input.as_ref().ok().map(|input| &input.display);
        let tree = self.apps.snapshot(display, &|frame| is_ours(frame.pid), scope, deadline);
        self.check_endings(deadline).and(tree)
    }

    /// An error if a process that the command started has ended badly. The command's own status comes first.
    fn check_endings(&mut self, deadline: Deadline) -> Result<()> {
        let Some(command) = self.running.as_ref().map(|running| running.process.id()) else { return Ok(()) };
        let with_windows = self.apps.all().iter().filter(|followed| !followed.tree.windows.is_empty());
        let showing = Vec::from_iter(with_windows.map(|followed| followed.app.pid).filter(|pid| *pid != command));
        self.endings.check(&showing, |pid| self.apps.has(pid), deadline).map_err(|ending| {
            match self.explain(Error::new(Code::ConnectionLost, "")) {
                cause if cause.code == Code::AppCrashed || self.check_display().is_err() => cause,
                _ => ending,
            }
        })
    }

    /// Replaces a broken connection's error with its cause, such as a crash, where that can be found out.
    fn explain(&mut self, error: Error) -> Error {
        if error.code != Code::ConnectionLost {
            return error;
        }
        if let Err(lost) = self.check_display() {
            return lost;
        }
        let Some(running) = &mut self.running else {
            let gone = self.apps.all().iter().all(|followed| connection::group_of(followed.app.pid).is_none());
            return if gone {
                Error::new(Code::AppUnavailable, "the app that was attached to has ended")
            } else {
                error
            };
        };
        match (running.process.wait(Deadline::after(Duration::from_secs(2))), running.crash()) {
            (_, Some(crash)) => Error::new(Code::AppCrashed, crash).hint("the evidence has its last output"),
            (Some(_), None) => Error::new(Code::AppUnavailable, "the app has exited").hint("launch it again to go on"),
            (None, None) => error,
        }
    }

    /// Waits until the app's events have stopped for the quiet time. False if it sends none, or they do not stop soon.
    fn await_quiet(&mut self, deadline: Deadline) -> bool {
        let (quiet, until) = (self.setup.quiet, deadline.capped(3 * self.setup.quiet));
        while let Some(last) = self.apps.last_change().filter(|_| self.restless_after != Some(self.apps.last_input)) {
            let missing = quiet.saturating_sub(last.elapsed());
            if missing.is_zero() {
                return true;
            }
            if missing > until.left() {
                self.restless_after = Some(self.apps.last_input);
                break;
            }
            std::thread::sleep(missing);
        }
        false
    }

    fn place(&self, wanted: impl FnOnce(Rect) -> Rect, deadline: Deadline) -> Result<()> {
        let frame = self.front_frame()?;
        let wanted = wanted(frame.content());
        match self.display()?.place(frame, wanted, deadline.capped(MANAGER_TIMEOUT))? {
            placed if placed == wanted => Ok(()),
            Rect { x, y, width, height } => {
                let message =
                    format!("the window would not take that place or size: it is {width}x{height} at {x}, {y}");
                Err(Error::new(Code::Unsupported, message)
                    .hint("the app may have a minimum or a fixed size")
                    .delivered())
            }
        }
    }

    fn resize(&self, width: u32, height: u32, deadline: Deadline) -> Result<()> {
        self.place(|now| Rect { width: width.into(), height: height.into(), ..now }, deadline)
    }

    /// Sends input that has no target element, but only if one of the app's windows would receive it.
    fn untargeted_input(&mut self, operation: &Operation, deadline: Deadline) -> Result<Delivery> {
        if !self.is_physical() {
            return Err(actions::needs_headed(format!("`{}`", operation.words().0)));
        }
        let (frames, front) = (self.frames()?, self.front_frame()?.id);
        let tree = &self.apps.front().ok_or_else(not_running)?.tree;
        let input = self.input.as_mut().map_err(|error| error.clone())?;
        let is_ours = |id| frames.iter().any(|frame| frame.id == id);
        let points = match operation {
            Operation::ClickAt(point) => vec![*point],
            Operation::Swipe { from, .. } => vec![*from],
            _ => Vec::new(),
        };
        let wanted = match operation {
            Operation::FocusWindow(id) => id.parse().ok().filter(|id| is_ours(*id)),
            _ => input.display.active()?.filter(|id| is_ours(*id)).or(Some(front)),
        };
        let window = wanted.ok_or_else(|| Error::new(Code::TargetMissing, "no such window"))?;
        if input.display.active()? != Some(window)
            && !input.display.activate(window, deadline.capped(MANAGER_TIMEOUT))?
        {
            return Ok(Delivery::Withheld(Obstacle::FocusLost("another window".into())));
        }
        for point in points {
            if !tree.frame_at(&input.display, point)?.is_some_and(|top| is_ours(top.id)) {
                return Ok(Delivery::Withheld(Obstacle::Missing(format!(
                    "no window of the app at {}, {}",
                    point.x, point.y
                ))));
            }
        }
        let window = Some(window);
        let sent = match operation {
            Operation::Press(chord) => input.press(chord, window, deadline).map(|()| Route::Keyboard),
            Operation::Type(text) => input.write(text.expose(), window, deadline).map(|()| Route::Keyboard),
            Operation::Swipe { from, to, duration } => {
                return physical::swipe(input, window, (*from, *to), *duration, deadline);
            }
            Operation::ClickAt(point) => {
                input.move_to(*point)?;
                input.flush(window, deadline)?;
                input.click(Button::Left, 1, &[]).and_then(|()| input.flush(window, deadline)).map(|()| Route::Pointer)
            }
            _ => input.flush(window, deadline).map(|()| Route::Direct),
        };
        sent.map(Delivery::Sent).map_err(Error::delivered)
    }

    /// Runs `send` with the process that shows `target`, or else the front one. It gets an `Input` only on the physical
    /// route, and gives `None` if its target has gone.
    fn deliver(
        &mut self,
        target: Option<Target<'_>>,
        send: impl FnOnce(&AppConnection, &AppTree, Option<&mut Input>) -> Result<Option<Delivery>>,
    ) -> Result<Delivery> {
        let physical = self.is_physical();
        let shower = target.and_then(|target| self.apps.showing(target.node().id));
        let Followed { app, tree, .. } = shower.or(self.apps.front()).ok_or_else(not_running)?;
        let sent = send(app, tree, self.input.as_mut().ok().filter(|_| physical));
        self.apps.last_input = Instant::now();
        match sent {
            Ok(delivery) => Ok(delivery.unwrap_or(Delivery::Withheld(Obstacle::Changed))),
            Err(error) if error.delivered => Err(self.explain(error).delivered()),
            Err(error) => Err(self.explain(error)),
        }
    }
}

impl Adapter for Session {
    fn device(&self) -> &DeviceInfo {
        &self.setup.info
    }

    fn snapshot(&mut self, deadline: Deadline) -> Result<Snapshot> {
        self.observe(&Scope::whole(), deadline)
    }

    fn observe(&mut self, scope: &Scope, deadline: Deadline) -> Result<Snapshot> {
        if !scope.css.is_empty() {
            return Err(Error::unsupported("CSS locators"));
        }
        let _watchdog = self.watchdog(deadline)?;
        self.read_tree(scope, deadline).map_err(|error| match self.explain(error) {
            // The command goes on, so another of its processes may yet show a window.
            error if error.code == Code::ConnectionLost && self.running.is_some() && self.check_display().is_ok() => {
                Error::new(Code::EmptySnapshot, "the app's command is still running, and shows no window")
                    .hint("see its output in the evidence")
            }
            error => error,
        })
    }

    fn observe_settled(&mut self, scope: &Scope, deadline: Deadline) -> Result<Observation> {
        let mut tree = None;
        if self.await_quiet(deadline) {
            let last_change = self.apps.last_change();
            tree = match self.observe(scope, deadline) {
                Err(error) if error.code == Code::EmptySnapshot => None,
                read => Some(read?).filter(|tree| self.apps.last_change() == last_change && tree.unread().is_none()),
            };
            // Being read makes some apps change, so that is tried only once after each input.
            self.restless_after = tree.is_none().then_some(self.apps.last_input).or(self.restless_after);
        }
        let activity = if tree.is_some() { Activity::Known(Vec::new()) } else { self.activity(deadline)? };
        Ok(Observation { activity, tree })
    }

    fn events(&mut self, wait: Duration, deadline: Deadline) -> Result<Vec<Event>> {
        let mut events = std::mem::take(&mut self.pending);
        wait_for(deadline.capped(wait), || {
            events.extend(self.apps.take_appeared().into_iter().map(|part| Event::Appeared(part.into())));
            events.extend(self.running.iter_mut().flat_map(AppProcess::events));
            Ok(!events.is_empty())
        })?;
        let is_crash = |event: &Event| matches!(event, Event::Crash(_));
        if events.iter().any(is_crash)
            && let Err(lost) = self.check_display()
        {
            events.retain(|event| !is_crash(event));
            self.pending = events;
            return Err(lost);
        }
        Ok(events)
    }

    fn activity(&mut self, _deadline: Deadline) -> Result<Activity> {
        Ok(Activity::Unknown(self.setup.quiet))
    }

    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        let _watchdog = self.watchdog(deadline)?;
        self.deliver(Some(target), |app, app_tree, input| {
            let send = |aim| match input {
                Some(input) => physical::gesture(input, aim, gesture),
                None => actions::gesture(aim, gesture),
            };
            Aim::new(app, app_tree, target, deadline).map(send).transpose()
        })
    }

    fn drag(&mut self, from: Target<'_>, to: Target<'_>, deadline: Deadline) -> Result<Delivery> {
        let _watchdog = self.watchdog(deadline)?;
        self.deliver(Some(from), |app, app_tree, input| {
            let input = input.ok_or_else(|| actions::needs_headed("`drag`"))?;
            let aims = Aim::new(app, app_tree, from, deadline).zip(Aim::new(app, app_tree, to, deadline));
            aims.map(|(from, to)| physical::drag(input, from, to)).transpose()
        })
    }

    fn scroll(&mut self, inside: Option<Target<'_>>, direction: Direction, deadline: Deadline) -> Result<Delivery> {
        let _watchdog = self.watchdog(deadline)?;
        self.deliver(inside, |app, app_tree, input| {
            let inside = inside.map(|inside| app_tree.positions.get(&inside.node().id).copied());
            let send = |pane| match input {
                Some(input) => scrolling::scroll(input, app_tree, pane, (direction, None), deadline)
                    .map(|done| done.map_or_else(Delivery::Withheld, |_| Delivery::Sent(Route::Pointer))),
                None => actions::scroll(app, app_tree, pane, direction, deadline),
            };
            aim::pane(app_tree, inside.flatten()).filter(|_| inside != Some(None)).map(send).transpose()
        })
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, Value)> {
        use Operation::*;
        let (_watchdog, mut delivery) = (self.watchdog(deadline)?, Delivery::Sent(Route::Direct));
        match operation {
            // The earlier app has been ended, so a launch that went wrong is not to be tried again.
            Launch(start) => self.launch(start.as_deref(), deadline).map_err(Error::delivered)?,
            Terminate if self.setup.app.attach.is_some() => {
                return Err(Error::unsupported("ending an app that it did not start").hint("close its windows"));
            }
            Terminate => self.stop(),
            Press(_) | Type(_) | ClickAt(_) | Swipe { .. } | FocusWindow(_) => {
                delivery = self.untargeted_input(operation, deadline)?;
            }
            SetClipboard(text) => {
                self.check_display()?;
                self.clipboard = Some(clipboard::Owner::new(self.desktop.display()?, text.clone())?);
            }
            CloseWindow => self.display()?.close(self.front_frame()?.id)?,
            MoveWindow(to) => self.place(|now| Rect { x: to.x.round(), y: to.y.round(), ..now }, deadline)?,
            Resize { width, height } => self.resize(*width, *height, deadline)?,
            _ => return Err(Error::unsupported(format!("`{}`", operation.words().0))),
        }
        self.apps.last_input = Instant::now();
        Ok((delivery, Value::Null))
    }

    fn screenshot(&mut self, _shot: Shot, deadline: Deadline) -> Result<Picture> {
        let _watchdog = self.watchdog(deadline)?;
        let display = self.display()?;
        let union = |a: Rect, b: Rect| {
            let (x, y) = (a.x.min(b.x), a.y.min(b.y));
            Rect::new(x, y, a.right().max(b.right()) - x, a.bottom().max(b.bottom()) - y)
        };
        display.picture(self.frames()?.iter().map(Frame::content).reduce(union).ok_or_else(not_running)?)
    }

    fn inspect_paint(&mut self, nodes: &[&Node], how: Inspection, deadline: Deadline) -> Result<Vec<Paint>> {
        let (watchdog, is_ours) = (self.watchdog(deadline)?, self.is_ours());
        let has_wheel = self.is_physical();
        let input = match &mut self.input {
            Ok(input) => (input, has_wheel),
            Err(error) => return Ok(vec![paint::without_display(error.clone()); nodes.len()]),
        };
        let is_ours = |frame: &Frame| is_ours(frame.pid);
        let paints = paint::inspect(nodes, how, &mut Scroller::new(&mut self.apps, input, &is_ours, deadline));
        drop(watchdog);
        let paints = paints.map_err(|error| self.explain(error))?;
        if paints.iter().all(paint::is_seen) {
            return Ok(paints);
        }
        let later = self.snapshot(deadline)?;
        Ok(nodes.iter().zip(paints).map(|(node, paint)| paint::unless_changed(paint, node, &later)).collect())
    }

    fn attribute(&mut self, target: Target<'_>, name: &str, deadline: Deadline) -> Result<Option<String>> {
        let stale = || Error::new(Code::StaleRef, "the element went away while it was read");
        let Followed { app, tree, .. } = self.apps.showing(target.node().id).ok_or_else(stale)?;
        let object = &Aim::new(app, tree, target, deadline).ok_or_else(stale)?.item().object;
        if name == "description" {
            return Ok(app.send(object.get(ACCESSIBLE, "Description"), deadline)?.property());
        }
        let reply = app.send(object.call(ACCESSIBLE, "GetAttributes", &()), deadline)?;
        Ok(reply.value::<HashMap<String, String>>().ok_or_else(stale)?.remove(name))
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        self.check_display()?;
        clipboard::read(self.desktop.display()?, deadline)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        self.snapshot(deadline)?;
        let mut windows = Vec::new();
        for Followed { app, tree, .. } in self.apps.all() {
            let is_front = self.apps.front().is_some_and(|front| front.app.root == app.root);
            let shown = tree.windows.iter().filter(|top| !top.frame.as_ref().is_some_and(|frame| frame.popup));
            windows.extend(shown.map(|top| {
                Window {
                    id: top
                        .frame
                        .as_ref()
                        .map_or_else(|| tree.items[top.at].object.path.clone(), |frame| frame.id.to_string()),
                    title: translate::name(&tree.items[top.at], app.toolkit),
                    url: tree.items[0].name.clone(),
                    bounds: top.frame.as_ref().map(Frame::content),
                    active: is_front && tree.front().is_some_and(|front| front.at == top.at),
                }
            }));
        }
        Ok(windows)
    }
}
