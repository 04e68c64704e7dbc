//! Input for an element: the page script aims and stands guard, the driver sends, and the guard's receipt says what happened.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use uiproof_core::{
    Button, Code, Deadline, Delivery, Direction, Error, Gesture, Modifier, Obstacle, Operation, Point, Result, Role,
    Route, Scope, Target, Unseen, Waiver,
};

use crate::driver::{Input, protocol_error};
use crate::page::{Page, describe_scope};

/// How long the guard's receipt may lag behind the browser's word that the input was handled.
pub(crate) const RECEIPT_TIMEOUT: Duration = Duration::from_secs(2);
/// What Pointer Events give a pressed button that cannot sense pressure.
pub(crate) const PRESSURE: f64 = 0.5;
/// How far the wheel turns for a scroll, where the size of what scrolls is not known.
const WHEEL_DISTANCE: f64 = 400.0;

/// A page script's answer about a target.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    obstacle: Option<String>,
    detail: String,
    point: Option<(f64, f64)>,
    pub next: String,
    /// Of the area that the wheel is to scroll.
    size: Option<(f64, f64)>,
}

/// What a target is aimed at for.
#[derive(Default)]
pub(crate) struct Aim<'a> {
    pub gesture: &'a str,
    /// The kind of input that must reach nothing else.
    pub guard: Option<&'a str>,
    /// For the keyboard: what to do with the target once nothing is known to cover it.
    pub engage: Option<Value>,
    /// The one point within the target that will do.
    pub position: Option<Point>,
}

/// A target that has been found in its document.
pub(crate) struct Aimed {
    pub token: String,
    /// For the keyboard: how to go on.
    pub next: String,
    /// Where to aim, in the top document. `None` when the gesture needs no point.
    pub point: Option<Point>,
}

/// Either the input can go on, or this is in its way.
type Cleared<T> = Result<std::result::Result<T, Obstacle>>;

macro_rules! cleared {
    ($result:expr) => {
        match $result? {
            Ok(value) => value,
            Err(obstacle) => return Ok(Delivery::Withheld(obstacle)),
        }
    };
}

pub(crate) use cleared;

impl Page {
    /// Tells every document that an action begins. With a guard, they stop input until one of them is aimed at.
    /// It gives what the document `except` must be told, which is left for the next call to that.
    pub(crate) fn begin(&mut self, guard: Option<&str>, except: Option<&str>, deadline: Deadline) -> Result<Value> {
        self.driver.begin_action();
        let beginning = json!({ "guard": guard, "baseline": std::mem::take(&mut self.needs_baseline) });
        for token in self.mirror.tokens(&self.driver.tab()?.id).iter().filter(|token| Some(token.as_str()) != except) {
            self.call::<Value>(token, "begin", beginning.clone(), deadline)?;
        }
        self.listen(Duration::ZERO)?;
        self.receipts.clear();
        Ok(beginning)
    }

    pub(crate) fn step(&mut self, token: &str, method: &str, arguments: Value, deadline: Deadline) -> Cleared<Step> {
        let Some(step) = self.call::<Step>(token, method, arguments, deadline)? else {
            return Ok(Err(Obstacle::Changed));
        };
        Ok(Err(match step.obstacle.as_deref() {
            None => return Ok(Ok(step)),
            Some("changed") => Obstacle::Changed,
            Some("moving") => Obstacle::Moving,
            Some("unseen") => Obstacle::Unseen(Unseen::OffScreen),
            Some("disabled") => Obstacle::Disabled,
            Some("covered") => Obstacle::Covered(step.detail),
            Some("focus_lost") => Obstacle::FocusLost(step.detail),
            Some("missing") => Obstacle::Missing(step.detail),
            Some("ambiguous") => {
                return Err(Error::new(Code::AmbiguousTarget, step.detail).hint("give the options different labels"));
            }
            Some("one_choice") => {
                return Err(Error::new(Code::InvalidArgs, "the list takes exactly one choice").hint("name one option"));
            }
            Some(other) => return Err(protocol_error(other)),
        }))
    }

    /// Finds a point that hits the target, through every frame around it. Outside frames, all of it is one call.
    pub(crate) fn aim(&mut self, target: Target<'_>, aim: Aim<'_>, deadline: Deadline) -> Cleared<Aimed> {
        let Aim { gesture, guard, engage, position } = aim;
        let tab = self.driver.tab()?.id;
        let Some(mut home) = self.mirror.home(&tab, target.node().id) else { return Ok(Err(Obstacle::Changed)) };
        let anchor = target
            .anchor
            .and_then(|at| self.mirror.home(&tab, target.snapshot[at].id))
            .filter(|anchor| anchor.path == home.path);
        let mut wanted = json!({ "id": home.number, "anchor": anchor.map(|anchor| anchor.number), "waive": target.waive, "gesture": gesture, "position": position });
        let Some(token) = home.path.pop() else { return Ok(Err(Obstacle::Changed)) };
        let engage = engage.map(|mut fields| {
            ["id", "anchor"].into_iter().for_each(|key| fields[key] = wanted[key].clone());
            fields
        });
        // The place to drop is aimed at in the middle of its action.
        if gesture != "drop" {
            wanted["begin"] = self.begin(guard, Some(&token), deadline)?;
        }
        if home.path.is_empty() {
            wanted["engage"] = json!(engage);
        }
        let mut obstacle = Obstacle::Changed;
        // A point that is in view in its frame may still need the page around it scrolled.
        'tries: for scroll in [false, true] {
            wanted["scroll"] = scroll.into();
            let Step { mut point, mut next, .. } = match self.step(&token, "prepare", wanted.clone(), deadline)? {
                Ok(step) => step,
                Err(obstacle) => return Ok(Err(obstacle)),
            };
            wanted["begin"] = Value::Null;
            let mut inner = &token;
            for outer in home.path.iter().rev().filter(|_| gesture != "reveal") {
                let Some(local) = point else { break };
                match self.step(
                    outer,
                    "throughFrame",
                    json!({ "token": inner, "point": local, "scroll": scroll }),
                    deadline,
                )? {
                    Ok(step) => (point, inner) = (step.point, outer),
                    Err(found) => {
                        obstacle = found;
                        continue 'tries;
                    }
                }
            }
            if let Some(engage) = engage.filter(|_| !home.path.is_empty()) {
                next = match self.step(&token, "engage", engage, deadline)? {
                    Ok(step) => step.next,
                    Err(obstacle) => return Ok(Err(obstacle)),
                };
            }
            // What the page said late about an earlier input is not about this one.
            self.receipts.clear();
            return Ok(Ok(Aimed { token, next, point: point.map(|(x, y)| Point { x, y }) }));
        }
        Ok(Err(obstacle))
    }

    /// What the guard saw of the input that was just sent.
    pub(crate) fn receipt(&mut self, route: Route, deadline: Deadline) -> Result<Delivery> {
        let timeout = deadline.capped(RECEIPT_TIMEOUT);
        self.listen(Duration::ZERO)?;
        while self.receipts.is_empty() && !timeout.passed() {
            self.listen(Duration::from_millis(10))?;
        }
        if route != Route::Keyboard && self.receipts.last().is_some_and(|receipt| receipt.outcome == "received") {
            // Word of the release may lag as well. The answer to any call comes after it.
            self.call_all("ping", Value::Null, deadline).map_err(Error::delivered)?;
        }
        let receipts = std::mem::take(&mut self.receipts);
        let unknown = |what: &str| {
            Err(Error::new(Code::DeliveryUnknown, what)
                .hint("it was not sent again; see the screenshot for what it did"))
        };
        match receipts.iter().rfind(|receipt| receipt.outcome != "stopped").or(receipts.first()) {
            None => unknown("input was sent, and no element reported it"),
            Some(receipt) if receipt.outcome == "slipped" => {
                unknown("the target moved away between the press and the release")
            }
            Some(receipt) if receipt.outcome == "kept" => Ok(Delivery::Kept(route)),
            Some(receipt) if receipt.outcome != "stopped" => Ok(Delivery::Confirmed(route)),
            Some(receipt) => Ok(Delivery::Withheld(match (receipt.detail.clone(), route) {
                (None, _) => Obstacle::Changed,
                (Some(thief), Route::Keyboard) => Obstacle::FocusLost(thief),
                (Some(cover), _) => Obstacle::Covered(cover),
            })),
        }
    }

    /// Sends input. Whatever goes wrong from here on, it may have arrived.
    pub(crate) fn send(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        self.driver.input(inputs, deadline).map_err(Error::delivered)
    }

    /// Waits while a button or finger is down, still taking in what the page reports.
    pub(crate) fn hold(&mut self, time: Duration, deadline: Deadline) -> Result<()> {
        let until = deadline.capped(time);
        while !until.passed() {
            self.listen(until.left())?;
        }
        Ok(())
    }

    /// Clicks or taps at a point, and says which it was.
    pub(crate) fn click(
        &mut self,
        at: Point,
        (button, count, held): (Button, u8, &[Modifier]),
        deadline: Deadline,
    ) -> Result<Route> {
        if self.touch && button == Button::Left && held.is_empty() {
            let taps: Vec<_> = (0..count).flat_map(|_| [Input::TouchStart(at), Input::TouchEnd]).collect();
            self.send(&taps, deadline)?;
            // The browser makes the click from the tap a moment later.
            return self.call_all("nextFrame", Value::Null, deadline).map(|_| Route::Touch);
        }
        let clicks = (1..=count)
            .flat_map(|count| [Input::Down { at, button, count, held }, Input::Up { at, button, count, held }]);
        self.send(&[Input::Move(at)].into_iter().chain(clicks).collect::<Vec<_>>(), deadline).map(|()| Route::Pointer)
    }

    pub(crate) fn deliver(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        if self.driver.tab()?.dialog.is_some() {
            let node = target.node();
            if node.role != Role::Button || node.bounds.is_some() || *gesture != Gesture::CLICK {
                self.refuse_dialog()?;
            }
            return Ok(self.carry_out(&Operation::Answer { accept: node.name == "OK", text: None }, deadline)?.0);
        }
        let (gesture, position) = gesture.and_position();
        let guarded = target.waive != Some(Waiver::Uncovered);
        let kind = match gesture {
            // A click on a tree item may do something else, so the engine looks for its key or its arrow.
            Gesture::Expand(_) if matches!(target.node().role, Role::TreeItem | Role::Row | Role::Cell) => {
                return Err(Error::unsupported("expanding a tree item in one input"));
            }
            Gesture::Click { .. } | Gesture::LongPress(_) | Gesture::Check(_) | Gesture::Expand(_) => "pointer",
            Gesture::Hover => "hover",
            Gesture::ScrollIntoView => "reveal",
            Gesture::Upload(files) => return self.upload(target, files, deadline),
            _ => return self.use_keyboard(target, gesture, deadline),
        };
        let guard = (kind == "pointer" && guarded).then_some("pointer");
        let aimed = cleared!(self.aim(target, Aim { gesture: kind, guard, engage: None, position }, deadline));
        let Some(at) = aimed.point.filter(|_| kind != "reveal") else {
            return self.call_all("nextFrame", Value::Null, deadline).map(|_| Delivery::Confirmed(Route::Direct));
        };
        let plain = (Button::Left, 1, [].as_slice());
        let route = match gesture {
            Gesture::Click { button, count, modifiers } => self.click(at, (*button, *count, modifiers), deadline)?,
            Gesture::Hover => self.send(&[Input::Move(at)], deadline).map(|()| Route::Pointer)?,
            Gesture::LongPress(time) => {
                let (button, count, held) = plain;
                let (down, up) = match self.touch {
                    true => (Input::TouchStart(at), Input::TouchEnd),
                    false => (Input::Down { at, button, count, held }, Input::Up { at, button, count, held }),
                };
                self.send(&[down], deadline)?;
                self.hold(*time, deadline)?;
                self.send(&[up], deadline)?;
                if self.touch { Route::Touch } else { Route::Pointer }
            }
            _ => self.click(at, plain, deadline)?,
        };
        if guarded { self.receipt(route, deadline) } else { Ok(Delivery::Sent(route)) }
    }

    /// Moves the pointer onto the element that holds a match of the scope which is not drawn.
    pub(crate) fn hover_near(&mut self, scope: &Scope, deadline: Deadline) -> Result<()> {
        self.refuse_dialog()?;
        let Some(top) = self.mirror.top(&self.driver.tab()?.id).cloned() else { return Ok(()) };
        let Some(scope) = self.mirror.documents.get(&top).map(|document| describe_scope(scope, document)) else {
            return Ok(());
        };
        match self.step(&top, "nearUndrawn", scope, deadline)? {
            Ok(Step { point: Some((x, y)), .. }) if !self.touch => {
                self.driver.input(&[Input::Move(Point { x, y })], deadline)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn scroll_once(
        &mut self,
        inside: Option<Target<'_>>,
        direction: Direction,
        deadline: Deadline,
    ) -> Result<Delivery> {
        self.refuse_dialog()?;
        self.begin(None, None, deadline)?;
        let (x, y) = match direction {
            Direction::Up => (0.0, -1.0),
            Direction::Down => (0.0, 1.0),
            Direction::Left => (-1.0, 0.0),
            Direction::Right => (1.0, 0.0),
        };
        let tab = self.driver.tab()?.id;
        // A frame scrolls by its document, which is its first child.
        let inside = inside.map(|inside| match inside.snapshot.children(inside.at).next() {
            Some(at) if inside.node().role == Role::Frame => Target { at, ..inside },
            _ => inside,
        });
        let place = match inside {
            None => self.mirror.top(&tab).map(|token| (token.clone(), None)),
            Some(inside) => self
                .mirror
                .home(&tab, inside.node().id)
                .and_then(|mut home| Some((home.path.pop()?, Some(home.number)))),
        };
        let Some((token, id)) = place else { return Ok(Delivery::Withheld(Obstacle::Changed)) };
        let step = cleared!(self.step(&token, "scroll", json!({ "id": id, "toward": [x, y] }), deadline));
        let Some(point) = step.point else { return Ok(Delivery::Confirmed(Route::Direct)) };
        // Editors and maps scroll by script, and only on the wheel.
        let bounds = inside.and_then(|inside| inside.node().bounds?.intersection(&inside.snapshot.viewport));
        let at = bounds.map_or(Point { x: point.0, y: point.1 }, |bounds| bounds.center());
        let (across, down) =
            step.size.map_or((WHEEL_DISTANCE, WHEEL_DISTANCE), |(width, height)| (0.8 * width, 0.8 * height));
        self.send(&[Input::Move(at), Input::Wheel { at, by: Point { x: x * across, y: y * down } }], deadline)?;
        self.call_all("nextFrame", Value::Null, deadline).map(|_| Delivery::Sent(Route::Pointer))
    }
}
