//! The engine's `Adapter` for any [`Driver`]: it gives elements ids, aims touches, and focuses a field before typing.

use std::io::Cursor;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;
use uiproof_core::{
    Activity, Adapter, Button, Code, Deadline, Delivery, DeviceInfo, Direction, Error, Event, Gesture, Inspection,
    Node, NodeId, Obstacle, Operation, Paint, PhoneOperation, Picture, Platform, Point, Rect, Result, Role, Route,
    Shot, Snapshot, Target, Unseen, Waiver,
};

use crate::aim::{direction_to, main_scroller, scroll_swipe, tap_point};
use crate::cover::uncovered;
use crate::driver::{Driver, TextEntry, Touch};
use crate::ids::Ids;
use crate::screen::Screen;
use crate::{fingers, paint, slider, webdriver};

/// The screen is read again before a touch if the last reading is older than this.
const MAX_AGE: Duration = Duration::from_millis(500);

/// How long a tapped field has to take the keyboard.
const FOCUS_TIMEOUT: Duration = Duration::from_secs(3);

/// A value, or why input is withheld.
type Aimed<T> = Result<Result<T, Obstacle>>;

/// One reading of the screen. It is discarded when input is sent.
struct Reading {
    screen: Screen,
    snapshot: Snapshot,
    /// The reading before it, when no input came between.
    before: Option<Snapshot>,
    taken: Instant,
}

/// A phone, as the engine sees it.
pub struct Phone<D> {
    driver: D,
    ids: Ids,
    latest: Option<Reading>,
    /// The element that was last scrolled towards, and where it was then.
    last_scroll: Option<(NodeId, Option<Rect>)>,
}

impl<D: Driver + 'static> Phone<D> {
    /// The adapter for `driver`.
    pub fn adapter(driver: D) -> Box<dyn Adapter> {
        Box::new(Phone { driver, ids: Ids::default(), latest: None, last_scroll: None })
    }

    fn read(&mut self, deadline: Deadline) -> Result<&Reading> {
        let before = self.latest.take().map(|reading| reading.snapshot);
        let screen = self.driver.read(deadline)?;
        let snapshot = screen.snapshot_with(&mut self.ids);
        Ok(self.latest.insert(Reading { screen, snapshot, before, taken: Instant::now() }))
    }

    /// The latest reading if `usable` accepts it, or else a new one.
    fn reading(&mut self, usable: impl Fn(&Reading) -> bool, deadline: Deadline) -> Result<&Reading> {
        if !self.latest.as_ref().is_some_and(usable) {
            self.read(deadline)?;
        }
        Ok(self.latest.as_ref().expect("a reading was just kept or taken"))
    }

    fn fresh(&mut self, deadline: Deadline) -> Result<&Reading> {
        self.reading(|reading| reading.taken.elapsed() < MAX_AGE, deadline)
    }

    /// The driver, for a command that may change the screen, so that the latest reading is discarded.
    fn driver_for_input(&mut self) -> &mut D {
        self.latest = None;
        &mut self.driver
    }

    fn touch(&mut self, touch: Touch, deadline: Deadline) -> Result<Delivery> {
        self.driver_for_input().touch(touch, deadline)?;
        Ok(Delivery::Sent(Route::Touch))
    }

    /// The point to touch, once the target is seen to be the same, still, and clear of the system's windows.
    fn aim(&mut self, target: Target<'_>, deadline: Deadline) -> Aimed<Point> {
        let (wanted, waits_for_quiet) = (target.node(), self.driver.settle_time().is_zero());
        let usable =
            |reading: &Reading| reading.taken.elapsed() < MAX_AGE && (waits_for_quiet || reading.before.is_some());
        let Reading { screen, snapshot, before, .. } = self.reading(usable, deadline)?;

        let same =
            |at: &usize| (snapshot[*at].role, snapshot.label(*at)) == (wanted.role, target.snapshot.label(target.at));
        let anchored = target.anchor.is_none_or(|anchor| {
            let now = snapshot.position(target.snapshot[anchor].id);
            now.is_some_and(|now| snapshot.text(now) == target.snapshot.text(anchor))
        });
        let Some(at) = snapshot.position(wanted.id).filter(same).filter(|_| anchored) else {
            return Ok(Err(Obstacle::Changed));
        };
        let node = &snapshot[at];
        if (&node.unseen, node.disabled, node.inert) != (&wanted.unseen, wanted.disabled, wanted.inert) {
            return Ok(Err(Obstacle::Changed));
        }
        let earlier = before.as_ref().and_then(|before| before[before.position(node.id)?].bounds);
        if !waits_for_quiet && earlier != node.bounds && target.waive != Some(Waiver::Still) {
            return Ok(Err(Obstacle::Moving));
        }
        let bounds =
            node.bounds.ok_or_else(|| Error::unsupported("touching an element whose place it does not report"))?;
        let cover = screen.cover_of(bounds, |_| true).map(|cover| cover.name.to_owned());
        if let Some(point) = tap_point(snapshot, at, &screen.covers).filter(|_| !node.scrolled_out) {
            let on_screen = snapshot.viewport.contains(point);
            self.last_scroll = None;
            return Ok(if on_screen { Ok(point) } else { Err(Obstacle::Unseen(Unseen::OffScreen)) });
        }
        if cover.is_some() && matches!(target.waive, Some(Waiver::Uncovered | Waiver::Visible)) {
            return Ok(Ok(bounds.center()));
        }

        // Scroll the outermost area that hides the target. If the last swipe did not move it, the area is at its end.
        let scrollers = snapshot.ancestors(at).map(|outer| &snapshot[outer]).filter(|outer| outer.scrollable);
        let areas = scrollers.filter(|outer| outer.is_on_screen()).filter_map(|outer| free_part(screen, outer.bounds?));
        let step = areas.filter_map(|area| Some((area, direction_to(bounds.center(), area)?))).last();
        let last_scroll = Some((node.id, node.bounds));
        match step.filter(|_| self.last_scroll != last_scroll) {
            Some((area, (direction, distance))) => {
                self.last_scroll = last_scroll;
                self.touch(scroll_swipe(area, direction, distance), deadline)?;
                Ok(Err(Obstacle::Changed))
            }
            None => Ok(Err(cover.map_or(Obstacle::Unseen(Unseen::Clipped), Obstacle::Covered))),
        }
    }

    /// Taps a field unless it has the keyboard, and gives it as it is once it has.
    fn focus(&mut self, target: Target<'_>, deadline: Deadline) -> Aimed<Node> {
        let id = target.node().id;
        let with_focus =
            |reading: &Reading| reading.snapshot.nodes().iter().find(|node| node.id == id && node.focused).cloned();
        if let Some(field) = with_focus(self.fresh(deadline)?) {
            return Ok(Ok(field));
        }
        if !target.node().editable {
            return Err(Error::unsupported("giving the focus to what is not a text field").hint("click it instead"));
        }
        match self.aim(target, deadline)? {
            Ok(at) => self.touch(Touch::Tap { at, count: 1 }, deadline)?,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        // The tap has been sent, so from here on a problem is an error: an obstacle would make the engine tap again.
        let timeout = Deadline::after(FOCUS_TIMEOUT);
        loop {
            let last_try = timeout.passed();
            match self.read(deadline) {
                Ok(reading) => match with_focus(reading) {
                    Some(field) => return Ok(Ok(field)),
                    None if last_try && !reading.snapshot.is_blank() => {
                        let field = target.snapshot.describe(target.at);
                        let message = format!("{field} did not take the keyboard when tapped, so no text was sent");
                        let hint = "if it opens another screen, click it and fill the field there";
                        return Err(Error::new(Code::NotReadBack, message).hint(hint).delivered());
                    }
                    None => {}
                },
                Err(error) if matches!(error.code, Code::EmptySnapshot | Code::PartialSnapshot) => {}
                Err(error) => return Err(error.delivered()),
            }
            std::thread::sleep(deadline.left().min(Duration::from_millis(50)));
        }
    }

    fn enter(&mut self, target: Target<'_>, text: &str, replace: bool, deadline: Deadline) -> Aimed<Delivery> {
        if !target.node().editable {
            return Err(
                Error::unsupported(format!("entering text in a {}", target.node().role)).hint("click or swipe it")
            );
        }
        self.driver.check_text(TextEntry { text, field: Some(target.node()), replace })?;
        let field = match self.focus(target, deadline)? {
            Ok(field) => field,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let sent = self.driver_for_input().enter(TextEntry { text, field: Some(&field), replace }, deadline);
        sent.map_err(|error| if target.node().focused { error } else { error.delivered() })?;
        Ok(Ok(Delivery::Sent(Route::Keyboard)))
    }

    fn slide(&mut self, target: Target<'_>, text: &str, deadline: Deadline) -> Aimed<Delivery> {
        const WHAT: &str = "setting a slider";
        self.driver.server(WHAT)?;
        let (id, platform) = (target.node().id, self.driver.device().platform);
        let position = slider::position(text, platform)?;
        let point = match self.aim(target, deadline)? {
            Ok(point) => point,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let Reading { screen, snapshot, .. } = self.reading(|_| true, deadline)?;
        let Some(element) = snapshot.position(id).map(|at| screen.elements[at].clone()) else {
            return Ok(Err(Obstacle::Changed));
        };
        slider::set(self.driver_for_input().server(WHAT)?, &element, point, position, deadline)?;
        // iOS drags the knob, and does not promise to hit the value. A miss is then not the app's fault.
        if platform == Platform::Ios {
            let snapshot = &self.read(deadline).map_err(Error::delivered)?.snapshot;
            let shown = snapshot.position(id).and_then(|at| snapshot[at].value.as_deref()).unwrap_or_default();
            if slider::position(shown, platform).ok() != Some(position) {
                let error = Error::unsupported(format!("setting this slider exactly: it stopped at {shown}"));
                return Err(error.hint("swipe it, and check what the app makes of it").delivered());
            }
        }
        Ok(Ok(Delivery::Sent(Route::Direct)))
    }

    fn touch_target(
        &mut self,
        target: Target<'_>,
        touch: impl Fn(Point) -> Touch,
        deadline: Deadline,
    ) -> Aimed<Delivery> {
        match self.aim(target, deadline)? {
            Ok(at) => self.touch(touch(at), deadline).map(Ok),
            Err(obstacle) => Ok(Err(obstacle)),
        }
    }

    fn on_screen(&mut self, points: &[Point], deadline: Deadline) -> Result<()> {
        let viewport = self.reading(|_| true, deadline)?.snapshot.viewport;
        let Some(Point { x, y }) = points.iter().find(|point| !viewport.contains(**point)) else { return Ok(()) };
        Err(Error::new(Code::InvalidArgs, format!("{x} {y} is off the screen"))
            .hint(format!("the screen is {} by {}, in the units of the tree", viewport.width, viewport.height)))
    }
}

fn free_part(screen: &Screen, area: Rect) -> Option<Rect> {
    uncovered(area, screen.covers.iter().map(|cover| cover.area))
}

impl<D: Driver + 'static> Adapter for Phone<D> {
    fn device(&self) -> &DeviceInfo {
        self.driver.device()
    }

    fn snapshot(&mut self, deadline: Deadline) -> Result<Snapshot> {
        Ok(self.read(deadline)?.snapshot.clone())
    }

    fn events(&mut self, wait: Duration, deadline: Deadline) -> Result<Vec<Event>> {
        // Keep half of the remaining time for the poll itself.
        std::thread::sleep(wait.min(deadline.left() / 2));
        self.driver.poll(deadline)
    }

    fn activity(&mut self, _deadline: Deadline) -> Result<Activity> {
        Ok(Activity::Unknown(self.driver.settle_time()))
    }

    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        let (gesture, position) = gesture.and_position();
        let is_out_of_view = |point: Point| target.node().scrolled_out || !target.snapshot.viewport.contains(point);
        let point = position.zip(target.node().bounds).map(|(at, own)| Point { x: own.x + at.x, y: own.y + at.y });
        if point.is_some_and(is_out_of_view) {
            return Err(Error::unsupported("a position that is out of view").hint("scroll until it shows"));
        }
        let aimed = match gesture {
            Gesture::Click { button: Button::Left, count, modifiers } if modifiers.is_empty() => {
                self.touch_target(target, |at| Touch::Tap { at: point.unwrap_or(at), count: *count }, deadline)
            }
            Gesture::Check(_) | Gesture::Expand(_) => {
                self.touch_target(target, |at| Touch::Tap { at, count: 1 }, deadline)
            }
            Gesture::LongPress(time) => {
                self.touch_target(target, |at| Touch::Hold { at: point.unwrap_or(at), time: *time }, deadline)
            }
            Gesture::ScrollIntoView => Ok(self.aim(target, deadline)?.map(|_| Delivery::Sent(Route::Touch))),
            Gesture::Focus => Ok(self.focus(target, deadline)?.map(|_| Delivery::Confirmed(Route::Touch))),
            Gesture::Fill { text, .. } if target.node().role == Role::Slider => {
                self.slide(target, text.expose(), deadline)
            }
            Gesture::Fill { text, .. } => self.enter(target, text.expose(), true, deadline),
            Gesture::Type(text) => self.enter(target, text.expose(), false, deadline),
            Gesture::Press(chord) => {
                self.driver.check_key(chord)?;
                match self.focus(target, deadline)? {
                    Ok(_) => {
                        self.driver_for_input().press(chord, deadline).map(|()| Ok(Delivery::Sent(Route::Keyboard)))
                    }
                    Err(obstacle) => Ok(Err(obstacle)),
                }
            }
            Gesture::Click { .. } => Err(Error::unsupported("mouse buttons and held keys").hint("long-press instead")),
            _ => Err(Error::unsupported(gesture.words().0)),
        };
        Ok(aimed?.unwrap_or_else(Delivery::Withheld))
    }

    fn drag(&mut self, from: Target<'_>, to: Target<'_>, deadline: Deadline) -> Result<Delivery> {
        if to.node().scrolled_out {
            return Err(Error::unsupported("dragging to what is scrolled out of view").hint("scroll until both show"));
        }
        let aimed = match self.aim(to, deadline)? {
            Ok(to) => self.touch_target(from, |from| Touch::Drag { from, to }, deadline)?,
            Err(obstacle) => Err(obstacle),
        };
        Ok(aimed.unwrap_or_else(Delivery::Withheld))
    }

    fn scroll(&mut self, inside: Option<Target<'_>>, direction: Direction, deadline: Deadline) -> Result<Delivery> {
        if let Some(inside) = inside
            && let Err(obstacle) = self.aim(inside, deadline)?
        {
            return Ok(Delivery::Withheld(obstacle));
        }
        let Reading { screen, snapshot, .. } = self.reading(|_| true, deadline)?;
        let area = inside.and_then(|inside| inside.node().bounds).or_else(|| main_scroller(snapshot));
        match free_part(screen, area.unwrap_or(snapshot.viewport)) {
            Some(area) => self.touch(scroll_swipe(area, direction, f64::INFINITY), deadline),
            None => Ok(Delivery::Withheld(Obstacle::Covered("the keyboard or a system bar".into()))),
        }
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, Value)> {
        operation.validate()?;
        let delivery = match operation {
            Operation::ClickAt(at) => {
                self.on_screen(&[*at], deadline)?;
                self.touch(Touch::Tap { at: *at, count: 1 }, deadline)?
            }
            Operation::Swipe { from, to, duration } => {
                self.on_screen(&[*from, *to], deadline)?;
                self.touch(Touch::Swipe { from: *from, to: *to, time: *duration }, deadline)?
            }
            Operation::Phone(PhoneOperation::TwoFingers(gesture)) => {
                let paths = fingers::paths(gesture, self.reading(|_| true, deadline)?.snapshot.viewport)?;
                webdriver::two_fingers(self.driver_for_input().server("two fingers")?, &paths, deadline)?;
                Delivery::Sent(Route::Touch)
            }
            Operation::Press(chord) => {
                self.driver.check_key(chord)?;
                self.driver_for_input().press(chord, deadline)?;
                Delivery::Sent(Route::Keyboard)
            }
            Operation::Type(text) => {
                let nodes = self.fresh(deadline)?.snapshot.nodes();
                let field = nodes.iter().find(|node| node.focused && node.editable).cloned();
                let entry = TextEntry { text: text.expose(), field: field.as_ref(), replace: false };
                self.driver.check_text(entry)?;
                self.driver_for_input().enter(entry, deadline)?;
                Delivery::Sent(Route::Keyboard)
            }
            _ => {
                if matches!(operation, Operation::Launch(_) | Operation::Terminate) {
                    self.ids.forget();
                }
                self.last_scroll = None;
                self.driver_for_input().operate(operation, deadline)?
            }
        };
        Ok((delivery, Value::Null))
    }

    fn screenshot(&mut self, _shot: Shot, deadline: Deadline) -> Result<Picture> {
        let png = self.driver.png(deadline)?;
        let size = png::Decoder::new(Cursor::new(&png)).read_header_info().map(png::Info::size).ok();
        // A transfer that was cut off has a header, but not the closing chunk.
        let size = size.filter(|_| png.ends_with(b"IEND\xaeB`\x82"));
        let (width, height) = size.map(|(width, height)| (f64::from(width), f64::from(height))).ok_or_else(|| {
            Error::new(Code::ConnectionLost, "the device's screenshot is not a whole PNG file")
                .hint("a window that forbids screenshots, or a locked screen, can cause this")
        })?;
        let screen = &self.reading(|_| true, deadline)?.screen;
        // A picture of another shape would put masks, and the paint over secrets, in the wrong place.
        let area = screen.viewport;
        if area.is_empty() || (width / area.width * area.height / height - 1.0).abs() > 0.01 {
            let message = format!("a {width}x{height} screenshot does not fit a {}x{} screen", area.width, area.height);
            return Err(Error::new(Code::CaptureMismatch, message).hint("wait until the screen has finished turning"));
        }
        let volatile = screen.covers.iter().filter(|cover| !cover.opaque).map(|cover| cover.area).collect();
        Ok(Picture { png, area, volatile })
    }

    fn inspect_paint(&mut self, nodes: &[&Node], how: Inspection, deadline: Deadline) -> Result<Vec<Paint>> {
        let picture = match self.screenshot(Shot::default(), deadline) {
            Err(error) if error.code == Code::CaptureMismatch => return Ok(vec![Paint::Changed; nodes.len()]),
            picture => picture?,
        };
        let Reading { screen, snapshot, .. } = self.reading(|_| true, deadline)?;
        paint::inspect((nodes, how), (screen, snapshot), &picture)
    }

    fn attribute(&mut self, target: Target<'_>, name: &str, deadline: Deadline) -> Result<Option<String>> {
        let reading = self.reading(|_| true, deadline)?;
        let at = reading.snapshot.position(target.node().id);
        let at = at.ok_or_else(|| Error::new(Code::StaleRef, "the element is gone").hint("find it again"))?;
        let value = reading.screen.elements[at].get(name);
        let shows_secret = target.node().masked && matches!(name, "text" | "value");
        Ok(if shows_secret { value.and(target.node().value.clone()) } else { value.map(str::to_owned) })
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        self.driver.clipboard(deadline)
    }

    fn start_video(&mut self, deadline: Deadline) -> Result<()> {
        self.driver.start_video(deadline)
    }

    fn stop_video(&mut self, file: &Path, deadline: Deadline) -> Result<()> {
        self.driver.stop_video(file, deadline)
    }
}
