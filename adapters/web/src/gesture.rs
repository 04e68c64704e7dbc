//! Input for an element: the page script aims and stands guard, the driver sends, and the guard's receipt says what happened.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{
    Button, Chord, Code, Deadline, Delivery, Direction, Error, Gesture, Key, Modifier, Obstacle, Operation, Point,
    Result, Role, Route, Target, Unseen, Waiver,
};

use crate::driver::{Input, protocol_error};
use crate::page::Page;

/// How long the guard's receipt may lag behind the browser's word that the input was handled.
const RECEIPT_TIMEOUT: Duration = Duration::from_secs(2);

/// A page script's answer about a target.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    obstacle: Option<String>,
    detail: String,
    point: Option<(f64, f64)>,
    next: String,
}

/// What a target is aimed at for.
struct Aim<'a> {
    gesture: &'a str,
    /// The kind of input that must reach nothing else.
    guard: Option<&'a str>,
    /// For the keyboard: what to do with the target once nothing is known to cover it.
    engage: Option<Value>,
}

/// A target that has been found in its document.
struct Aimed {
    token: String,
    /// For the keyboard: how to go on.
    next: String,
    /// Where to aim, in the top document. `None` when the gesture needs no point.
    point: Option<Point>,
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

/// The presses that type `text` key by key.
pub(crate) fn keys_for(text: &str) -> Vec<Input<'static>> {
    let key = |c| match c {
        '\n' => Key::Named("Enter"),
        '\t' => Key::Named("Tab"),
        c => Key::Char(c),
    };
    text.chars().filter(|c| *c != '\r').map(|c| Input::Key(Chord { modifiers: Vec::new(), key: key(c) })).collect()
}

impl Page {
    /// Tells every document that an action begins. With a guard, they stop input until one of them is aimed at.
    /// It gives what the document `except` must be told, which is left for the next call to that.
    pub(crate) fn begin(&mut self, guard: Option<&str>, except: Option<&str>, deadline: Deadline) -> Result<Value> {
        self.driver.begin_action();
        let beginning = json!({ "guard": guard, "baseline": self.needs_baseline });
        for token in self.mirror.tokens(&self.driver.tab()?.id).iter().filter(|token| Some(token.as_str()) != except) {
            self.call::<Value>(token, "begin", beginning.clone(), deadline)?;
        }
        self.listen(Duration::ZERO)?;
        self.receipts.clear();
        Ok(beginning)
    }

    fn step(&mut self, token: &str, method: &str, arguments: Value, deadline: Deadline) -> Cleared<Step> {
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
            Some(other) => return Err(protocol_error(other)),
        }))
    }

    /// Finds a point that hits the target, through every frame around it. Outside frames, all of it is one call.
    fn aim(&mut self, target: Target<'_>, aim: Aim<'_>, deadline: Deadline) -> Cleared<Aimed> {
        let Aim { gesture, guard, engage } = aim;
        let tab = self.driver.tab()?.id;
        let Some(mut home) = self.mirror.home(&tab, target.node().id) else { return Ok(Err(Obstacle::Changed)) };
        let anchor = target
            .anchor
            .and_then(|at| self.mirror.home(&tab, target.snapshot[at].id))
            .filter(|anchor| anchor.path == home.path);
        let mut wanted = json!({ "id": home.number, "anchor": anchor.map(|anchor| anchor.number), "waive": target.waive, "gesture": gesture });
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
            return Ok(Ok(Aimed { token, next, point: point.map(|(x, y)| Point { x, y }) }));
        }
        Ok(Err(obstacle))
    }

    /// What the guard saw of the input that was just sent.
    fn receipt(&mut self, route: Route, deadline: Deadline) -> Result<Delivery> {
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
        let guarded = target.waive != Some(Waiver::Uncovered);
        let kind = match gesture {
            Gesture::Click { .. } | Gesture::LongPress(_) | Gesture::Check(_) | Gesture::Expand(_) => "pointer",
            Gesture::Hover => "hover",
            Gesture::ScrollIntoView => "reveal",
            Gesture::Upload(files) => return self.upload(target, files, deadline),
            _ => return self.use_keyboard(target, gesture, deadline),
        };
        let guard = (kind == "pointer" && guarded).then_some("pointer");
        let aimed = cleared!(self.aim(target, Aim { gesture: kind, guard, engage: None }, deadline));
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

    fn use_keyboard(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        let mut wanted = json!({ "gesture": gesture.words().0 });
        match gesture {
            // Only a picker is set by script; what is typed does not pass through the page's script.
            Gesture::Fill { text, .. } if !target.node().masked => wanted["text"] = text.expose().into(),
            Gesture::Select(options) => wanted["options"] = json!(options),
            _ => {}
        }
        let aim = Aim { gesture: "keys", guard: Some("keys"), engage: Some(wanted) };
        let next = cleared!(self.aim(target, aim, deadline)).next;
        let mut inputs = Vec::new();
        match (next.as_str(), gesture) {
            // The engine tries again, and then the field can take the focus.
            ("click", _) => {
                return Ok(match self.deliver(target, &Gesture::CLICK, deadline)? {
                    Delivery::Withheld(obstacle) => Delivery::Withheld(obstacle),
                    _ => Delivery::Withheld(Obstacle::Changed),
                });
            }
            ("unsupported", _) => {
                return Err(Error::unsupported(format!("`{}` on this kind of element", gesture.words().0)));
            }
            ("set", _) | (_, Gesture::Focus) => return Ok(Delivery::Confirmed(Route::Direct)),
            (_, Gesture::Press(chord)) => inputs.push(Input::Key(chord.clone())),
            (_, Gesture::Type(text)) => inputs = keys_for(text.expose()),
            (_, Gesture::Fill { text, reads_as }) => {
                if next == "select_all" {
                    inputs.push(Input::Key("Mod+a".parse()?));
                }
                let text = text.expose();
                match text.char_indices().last() {
                    None => inputs.push(Input::Key("Delete".parse()?)),
                    // Tag inputs and code boxes act on each key.
                    Some(_) if reads_as.is_some() => inputs.extend(keys_for(text)),
                    // The last character is a real key, for forms that listen to keys and not to input.
                    Some((at, last)) if last.is_ascii_graphic() && next == "selected" => {
                        inputs.extend((at > 0).then_some(Input::Text(&text[..at])));
                        inputs.extend(keys_for(&text[at..]));
                    }
                    Some(_) => inputs.extend([
                        Input::Text(text),
                        Input::Key(Chord { modifiers: Vec::new(), key: Key::Named("Unidentified") }),
                    ]),
                }
            }
            _ => return Err(protocol_error(next)),
        }
        if inputs.is_empty() {
            return Ok(Delivery::Confirmed(Route::Direct));
        }
        self.send(&inputs, deadline)?;
        self.receipt(Route::Keyboard, deadline)
    }

    fn upload(&mut self, target: Target<'_>, files: &[std::path::PathBuf], deadline: Deadline) -> Result<Delivery> {
        let find = |file: &std::path::PathBuf| {
            let path = std::path::absolute(self.launch.root.join(file)).ok().filter(|path| path.exists());
            path.ok_or_else(|| {
                Error::new(Code::InvalidArgs, format!("the file {} does not exist", quote(&file.to_string_lossy())))
                    .hint("a relative path starts at the folder of uiproof.toml")
            })
        };
        let files = files.iter().map(find).collect::<Result<Vec<_>>>()?;
        self.begin(None, None, deadline)?;
        let home = self.mirror.home(&self.driver.tab()?.id, target.node().id);
        let document =
            home.as_ref().and_then(|home| Some((self.mirror.documents.get(home.path.last()?)?, home.number)));
        let Some((document, number)) = document else { return Ok(Delivery::Withheld(Obstacle::Changed)) };
        if self.driver.set_files(&document.realm, &format!("{}.fileField({number})", self.channel), &files, deadline)? {
            return Ok(Delivery::Confirmed(Route::Direct));
        }
        // Anything else may be a button that opens the file chooser.
        self.driver.choose_files(Some(files), deadline)?;
        let delivery = self.deliver(Target { waive: None, ..target }, &Gesture::CLICK, deadline)?;
        let timeout = deadline.capped(RECEIPT_TIMEOUT);
        while matches!(delivery, Delivery::Confirmed(_)) && self.driver.has_files_to_choose() && !timeout.passed() {
            self.listen(Duration::from_millis(10))?;
        }
        let unused = self.driver.has_files_to_choose();
        self.driver.choose_files(None, deadline)?;
        if unused && matches!(delivery, Delivery::Confirmed(_)) {
            let found =
                format!("{}, which was clicked and opened no file chooser", target.snapshot.describe(target.at));
            return Err(Error::new(Code::NotReadBack, found)
                .hint("name the file field, its label or its button")
                .delivered());
        }
        Ok(delivery)
    }

    pub(crate) fn drag_between(&mut self, from: Target<'_>, to: Target<'_>, deadline: Deadline) -> Result<Delivery> {
        self.refuse_dialog()?;
        let start = cleared!(self.aim(from, Aim { gesture: "grab", guard: Some("pointer"), engage: None }, deadline));
        let at = start.point.ok_or_else(|| protocol_error("no point to drag from"))?;
        let (button, count, held) = (Button::Left, 1, [].as_slice());
        self.send(&[Input::Move(at), Input::Down { at, button, count, held }], deadline)?;
        let delivery = self.receipt(Route::Pointer, deadline)?;
        let mut end = Ok(at);
        let mut native = false;
        if let Delivery::Confirmed(_) = delivery {
            // A drag begins only once the pointer has gone some way.
            for step in [3.0, 8.0] {
                self.send(&[Input::Pull(Point { x: at.x + step, y: at.y + step })], deadline)?;
            }
            native = self.call(&start.token, "isDragging", Value::Null, deadline)? == Some(true);
            end = self
                .aim(to, Aim { gesture: "drop", guard: None, engage: None }, deadline)?
                .map(|aimed| aimed.point.unwrap_or(at));
        }
        let goal = *end.as_ref().unwrap_or(&at);
        if native {
            self.send(&[Input::Drop(goal)], deadline)?;
        } else {
            for part in [0.25, 0.5, 0.75, 1.0, 1.0].into_iter().filter(|_| goal != at) {
                self.send(
                    &[Input::Pull(Point { x: at.x + (goal.x - at.x) * part, y: at.y + (goal.y - at.y) * part })],
                    deadline,
                )?;
            }
        }
        self.send(&[Input::Up { at: goal, button, count, held }], deadline)?;
        // Over the standard protocols, some browsers begin such a drag and then take no more notice of the pointer.
        let timeout = deadline.capped(RECEIPT_TIMEOUT);
        while native && self.call(&start.token, "isDragging", Value::Null, deadline)? == Some(true) {
            if timeout.passed() {
                return Err(Error::unsupported("dropping a `draggable` element").hint("use Chromium").delivered());
            }
            self.listen(Duration::from_millis(10))?;
        }
        end.map(|_| delivery).map_err(|_| {
            Error::new(
                Code::DeliveryUnknown,
                "the drag began, and then the place to drop changed or could not be reached",
            )
            .hint("it was let go where it began")
        })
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
        self.send(&[Input::Move(at), Input::Wheel { at, by: Point { x: x * 400.0, y: y * 400.0 } }], deadline)?;
        self.call_all("nextFrame", Value::Null, deadline).map(|_| Delivery::Sent(Route::Pointer))
    }
}
