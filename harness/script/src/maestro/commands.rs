//! Maestro's plain commands, each as one or a few of ours.

use std::path::{Path, PathBuf};
use std::time::Duration;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{
    Action, Area, Button, Check, Claim, Clause, Command, Condition, Direction, Entry, Gesture, LaunchArguments,
    Locator, Operation, Orientation, PhoneOperation, Platform, Read, Result, Source, VisualCheck,
};

use super::expression::Purpose;
use super::fields::{Fields, Scope};
use super::selector::{locator, nested, spot};
use super::yaml::{Node, Value};
use crate::script::{MAX_REPEATS, Op, Script, Spot, Step, any_of, on_screen, unsupported};

const LONG_PRESS: Duration = Duration::from_millis(800);
const SWIPE: Duration = Duration::from_millis(400);

/// The key that bare text after a command stands for.
pub(super) fn short_key(command: &str) -> &'static str {
    match command {
        "runflow" | "runscript" => "file",
        "evalscript" => "script",
        "setairplanemode" => "value",
        "inputrandomtext" | "inputrandomnumber" => "length",
        "launchapp" | "stopapp" | "killapp" | "clearstate" => "appId",
        "asserttrue" => "condition",
        "erasetext" => "charactersToErase",
        "presskey" => "key",
        "openlink" => "link",
        "takescreenshot" | "assertscreenshot" => "path",
        "setorientation" => "orientation",
        _ => "text",
    }
}

fn direction(fields: &mut Fields) -> Result<Option<Direction>> {
    let Some(text) = fields.text_like("direction", "down")? else { return Ok(None) };
    Ok(Some(match text.to_ascii_lowercase().as_str() {
        "up" => Direction::Up,
        "down" => Direction::Down,
        "left" => Direction::Left,
        "right" => Direction::Right,
        _ => return Err(fields.wrong("needs UP, DOWN, LEFT or RIGHT for `direction`")),
    }))
}

fn scroll(direction: Direction, inside: Option<Locator>, until: Option<Locator>) -> Op {
    Op::Run(Command::Act(Action::Scroll { direction, inside, until }))
}

fn seen(target: Locator, visible: bool, within: Option<Duration>) -> Op {
    match visible {
        true => Op::check(Clause::Expect, any_of(on_screen(target)), Claim::Visible, within),
        false => Op::check(Clause::Expect, on_screen(target), Claim::Absent, within),
    }
}

fn press(key: &str) -> Result<Op> {
    Ok(Op::device(match key.to_ascii_lowercase().as_str() {
        "back" => Operation::Back,
        "home" => Operation::Home,
        "remote dpad up" => return press("ArrowUp"),
        "remote dpad down" => return press("ArrowDown"),
        "remote dpad left" => return press("ArrowLeft"),
        "remote dpad right" => return press("ArrowRight"),
        _ => Operation::Press(key.parse().map_err(|_| unsupported(format!("the key {}", quote(&shorten(key, 40)))))?),
    }))
}

fn permissions(fields: &mut Fields) -> Result<Vec<Op>> {
    let Some(map) = fields.node("permissions") else { return Ok(Vec::new()) };
    let mut each = Fields::of(&map, "permissions", "", fields.scope)?.rest();
    // The particular ones are exceptions to `all`, wherever it stands.
    each.sort_by_key(|(name, _)| name != "all");
    let set = |(name, value): (String, _)| {
        let value = fields.scope.text(&value, &name)?.to_ascii_lowercase();
        let granted = matches!(value.as_str(), "allow" | "always" | "inuse" | "limited");
        Ok(Op::device(Operation::SetPermission { name, granted }))
    };
    each.into_iter().map(set).collect()
}

/// Only iOS has a keychain.
fn clear_keychain(platform: Platform) -> Option<Op> {
    (platform == Platform::Ios).then_some(Op::device(Operation::Phone(PhoneOperation::ClearKeychain)))
}

fn launch_arguments(fields: &mut Fields) -> Result<LaunchArguments> {
    let Some(map) = fields.node("arguments") else { return Ok(LaunchArguments::new()) };
    let read = |(name, value): (String, Node)| {
        let value = value.typed().map_or_else(|| fields.scope.text(&value, &name).map(Into::into), Ok)?;
        Ok((name, value))
    };
    Fields::of(&map, "arguments", "", fields.scope)?.rest().into_iter().map(read).collect()
}

fn location(fields: &mut Fields) -> Result<Op> {
    let mut degrees = |key: &str| {
        let text = fields.need_like(key, "0")?;
        text.trim().parse().map_err(|_| fields.wrong(&format!("needs a number for `{key}`")))
    };
    let operation = Operation::SetPosition { latitude: degrees("latitude")?, longitude: degrees("longitude")? };
    operation.validate().map(|()| Op::device(operation))
}

/// The path of a file that `flow` names, which is relative to the flow's folder.
pub(super) fn beside(flow: &Path, file: &str) -> PathBuf {
    flow.parent().unwrap_or(Path::new("")).join(file.replace('\\', "/")).components().collect()
}

/// Translates a command that holds no other commands.
pub(super) struct Translator<'a> {
    pub script: &'a mut Script,
    /// The file that the command is in.
    pub flow: PathBuf,
    /// The id of that flow's app.
    pub app: Option<String>,
}

impl Translator<'_> {
    /// The command `name`, with what follows its colon. Whether it is optional is the caller's to read.
    pub fn command(&mut self, name: &str, argument: &Node, scope: &Scope, source: &Source) -> Result<Vec<Op>> {
        let mut fields = Fields::of(argument, name, short_key(&name.to_ascii_lowercase()), scope)?;
        fields.node("optional");
        let label = fields.text("label")?;
        let ops = self.translate(name, label, &mut fields, source)?;
        fields.finish().map(|()| ops)
    }

    fn translate(
        &mut self,
        name: &str,
        label: Option<String>,
        fields: &mut Fields,
        source: &Source,
    ) -> Result<Vec<Op>> {
        let (lower, scope) = (name.to_ascii_lowercase(), fields.scope);
        let op = match lower.as_str() {
            "launchapp" => return self.launch(fields, source),
            "action" => match fields.fixed_text("text")?.unwrap_or_default().to_ascii_lowercase().as_str() {
                action @ ("back" | "hidekeyboard" | "scroll" | "clearkeychain" | "pastetext") => {
                    return self.translate(action, label, fields, source);
                }
                _ => return Err(fields.wrong("needs back, hideKeyboard, scroll, clearKeychain or pasteText")),
            },
            "clearkeychain" => return Ok(Vec::from_iter(clear_keychain(scope.platform))),
            "setlocation" => location(fields)?,
            "setairplanemode" => match fields.need_like("value", "enabled")?.to_ascii_lowercase().as_str() {
                value @ ("enabled" | "disabled") => Op::device(Operation::SetOffline(value == "enabled")),
                _ => return Err(fields.wrong("needs enabled or disabled")),
            },
            "addmedia" => {
                let files = fields.node("files").map(|files| files.value);
                let Some(Value::List(files)) = files.as_deref() else {
                    return Err(fields.wrong("needs a list of files"));
                };
                let add = |file| {
                    Ok(Op::device(Operation::Phone(PhoneOperation::AddMedia(
                        self.absolute(&scope.text(file, "a file")?),
                    ))))
                };
                return files.iter().map(add).collect();
            }
            _ if lower.starts_with("inputrandom") => {
                let length = fields.number::<u16>("length")?.filter(|length| *length > 0).unwrap_or(8);
                let text = super::random::text(&lower["inputrandom".len()..], length.into());
                let text = text.ok_or_else(|| unsupported(format!("the command `{}`", shorten(name, 40))))?;
                // Each round of a loop gets new text.
                scope.js.shared.borrow_mut().deferred = true;
                Op::device(Operation::Type(Entry::Plain(text)))
            }
            "setpermissions" => return self.own_app(fields).and_then(|()| permissions(fields)),
            "stopapp" | "killapp" => self.own_app(fields).map(|()| Op::device(Operation::Terminate))?,
            "clearstate" => self.own_app(fields).map(|()| Op::device(Operation::ClearData))?,
            "openlink" => Op::device(Operation::Goto(fields.need("link")?)),
            "tapon" | "doubletapon" | "longpresson" => self.tap(&lower, fields, source)?,
            "inputtext" => {
                let text = Entry::Plain(fields.need("text")?);
                match fields.has("id") {
                    true => Op::on(locator(fields)?, Gesture::Type(text)),
                    false => Op::device(Operation::Type(text)),
                }
            }
            "erasetext" => {
                let count = fields.number("charactersToErase")?.unwrap_or(50);
                self.repeated(count, press("Backspace")?, fields, source)?
            }
            "copytextfrom" => Op::Copy(locator(fields)?),
            "pastetext" => Op::Paste,
            "presskey" => press(&fields.need_like("key", "Enter")?)?,
            "back" => Op::device(Operation::Back),
            "hidekeyboard" if scope.platform == Platform::Web => return Ok(Vec::new()),
            "hidekeyboard" => Op::device(Operation::HideKeyboard),
            "setorientation" => {
                Op::device(Operation::Rotate(match &*fields.need_like("orientation", "portrait")?.to_lowercase() {
                    "portrait" => Orientation::Portrait,
                    "landscape_left" => Orientation::LandscapeLeft,
                    "landscape_right" => Orientation::LandscapeRight,
                    "upside_down" => Orientation::PortraitUpsideDown,
                    _ => return Err(fields.wrong("needs PORTRAIT, LANDSCAPE_LEFT, LANDSCAPE_RIGHT or UPSIDE_DOWN")),
                }))
            }
            "scroll" => scroll(Direction::Down, None, None),
            "scrolluntilvisible" => {
                let element = fields.node("element").ok_or_else(|| fields.wrong("needs `element`"))?;
                self.no_effect(fields, &["timeout", "speed", "visibilityPercentage", "centerElement"], source);
                scroll(direction(fields)?.unwrap_or(Direction::Down), None, Some(nested(&element, "element", scope)?))
            }
            "swipe" => swipe(fields)?,
            "assertvisible" | "assertnotvisible" => seen(locator(fields)?, lower == "assertvisible", None),
            "extendedwaituntil" => {
                let (within, mut ops) = (fields.millis("timeout")?, Vec::new());
                for (key, visible) in [("visible", true), ("notVisible", false)] {
                    let target = fields.node(key).map(|target| nested(&target, key, scope)).transpose()?;
                    ops.extend(target.map(|target| seen(target, visible, within)));
                }
                return if ops.is_empty() { Err(fields.wrong("needs `visible` or `notVisible`")) } else { Ok(ops) };
            }
            "asserttrue" => {
                let written = fields.node("condition").ok_or_else(|| fields.wrong("needs `condition`"))?;
                let holds = scope.is_true(&written, "`condition`", Purpose::Assertion)?;
                Op::Assert(label.unwrap_or_else(|| written.text().unwrap_or_default().to_owned()), holds)
            }
            "waitforanimationtoend" => fields.millis("timeout").map(|_| Op::Run(Command::Read(Read::Snapshot)))?,
            "takescreenshot" => Op::Screenshot(area(fields)?, crate::files::picture_path(fields.need("path")?.into())?),
            "assertscreenshot" => {
                self.no_effect(fields, &["thresholdPercentage"], source);
                let mut file = self.absolute(&fields.need("path")?);
                if file.extension().is_none() {
                    file.set_extension("png");
                }
                let name = file.display().to_string();
                let look = VisualCheck { name, design: true, area: area(fields)?, ..VisualCheck::default() };
                Op::Run(Command::Check(Check {
                    clause: Clause::Ensure,
                    condition: Condition::Looks(look),
                    within: None,
                }))
            }
            _ => return Err(unsupported(format!("the command `{}`", shorten(name, 40)))),
        };
        Ok(vec![op])
    }

    fn absolute(&self, file: &str) -> PathBuf {
        let file = beside(&self.flow, file);
        std::path::absolute(&file).unwrap_or(file)
    }

    fn launch(&mut self, fields: &mut Fields, source: &Source) -> Result<Vec<Op>> {
        let (platform, target) = (fields.scope.platform, fields.fixed_text("appId")?.or(self.app.clone()));
        let is_phone = matches!(platform, Platform::Android | Platform::Ios);
        if !is_phone {
            self.no_effect(fields, &["arguments"], source);
        }
        let (stops, arguments) = (fields.flag("stopApp")? != Some(false), launch_arguments(fields)?);
        let mut ops = Vec::from_iter(fields.flag("clearKeychain")?.filter(|it| *it).and(clear_keychain(platform)));
        ops.extend((fields.flag("clearState")? == Some(true)).then(|| Op::device(Operation::ClearData)));
        ops.extend(permissions(fields)?);
        ops.extend((stops && !arguments.is_empty()).then(|| Op::device(Operation::Terminate)));
        let activate = (!stops || !arguments.is_empty()).then_some(arguments);
        ops.push(Op::Open { target, link: None, activate });
        Ok(ops)
    }

    fn own_app(&self, fields: &mut Fields) -> Result<()> {
        match fields.fixed_text("appId")? {
            Some(app) if Some(&app) != self.app.as_ref() => Err(crate::plan::second_app(&app)),
            _ => Ok(()),
        }
    }

    /// Takes out keys that tune how Maestro waits or compares, and says so.
    fn no_effect(&mut self, fields: &mut Fields, keys: &[&str], source: &Source) {
        for key in keys.iter().filter(|key| fields.node(key).is_some()) {
            self.script.note(source, &format!("`{key}` has no effect here"));
        }
    }

    fn repeated(&self, times: u32, op: Op, fields: &Fields, source: &Source) -> Result<Op> {
        match times {
            1 => Ok(op),
            0..=MAX_REPEATS => Ok(Op::Repeat(times, Vec::new(), vec![Step { source: source.clone(), op }])),
            _ => Err(fields.wrong(&format!("can be repeated at most {MAX_REPEATS} times"))),
        }
    }

    fn tap(&mut self, command: &str, fields: &mut Fields, source: &Source) -> Result<Op> {
        self.no_effect(fields, &["delay", "retryTapIfNoChange", "waitToSettleTimeoutMs", "waitUntilVisible"], source);
        let times = fields.number("repeat")?.unwrap_or(1);
        let op = match (fields.text_like("point", "0, 0")?.map(|point| spot(&point)).transpose()?, command) {
            (Some(_), _) if fields.has("text") || fields.has("id") => return Err(unsupported("a point in an element")),
            (Some(spot), "tapon") => Op::TapAt(spot),
            (Some(spot), "longpresson") => Op::Swipe(spot, spot, LONG_PRESS),
            (Some(_), _) => return Err(unsupported("a double tap on a point")),
            (None, _) => {
                let target = locator(fields)?;
                let gesture = match command {
                    "tapon" => Gesture::CLICK,
                    "longpresson" => Gesture::LongPress(LONG_PRESS),
                    _ => Gesture::Click { button: Button::Left, count: 2, modifiers: Vec::new() },
                };
                // An index counts what Maestro sees.
                Op::on(if target.nth.is_some() { on_screen(target) } else { target }, gesture)
            }
        };
        self.repeated(times, op, fields, source)
    }
}

fn area(fields: &mut Fields) -> Result<Area> {
    fields.node("cropOn").map_or(Ok(Area::Screen), |crop| nested(&crop, "cropOn", fields.scope).map(Area::Element))
}

fn swipe(fields: &mut Fields) -> Result<Op> {
    let duration = fields.millis("duration")?.unwrap_or(SWIPE);
    let Some(direction) = direction(fields)? else {
        return Ok(Op::Swipe(
            spot(&fields.need_like("start", "0, 0")?)?,
            spot(&fields.need_like("end", "0, 0")?)?,
            duration,
        ));
    };
    let at = |x, y| Spot { x, y, relative: true };
    let (from, to, content) = match direction {
        Direction::Left => (at(0.9, 0.5), at(0.1, 0.5), Direction::Right),
        Direction::Right => (at(0.1, 0.5), at(0.9, 0.5), Direction::Left),
        Direction::Up => (at(0.5, 0.5), at(0.5, 0.1), Direction::Down),
        Direction::Down => (at(0.5, 0.2), at(0.5, 0.9), Direction::Up),
    };
    // Under a mouse a drag selects text, and scrolls nothing.
    let touch = matches!(fields.scope.platform, Platform::Android | Platform::Ios);
    let element = fields.node("from").map(|element| nested(&element, "from", fields.scope)).transpose()?;
    Ok(match (touch, element) {
        (true, Some(element)) => Op::SwipeFrom(on_screen(element), direction, duration),
        (true, None) => Op::Swipe(from, to, duration),
        (false, element) => scroll(content, element, None),
    })
}
