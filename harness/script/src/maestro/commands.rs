//! Maestro's plain commands, each as one or a few of ours.

use std::path::{Path, PathBuf};
use std::time::Duration;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{
    Action, Area, Button, Check, Claim, Clause, Command, Condition, Direction, Entry, Gesture, Locator, Operation,
    Orientation, Platform, Read, Result, Source, VisualCheck,
};

use super::fields::Fields;
use super::selector::{locator, nested, on_screen, spot};
use crate::script::{MAX_REPEATS, Op, Script, Spot, Step, any_of, unsupported};

const LONG_PRESS: Duration = Duration::from_millis(800);
const SWIPE: Duration = Duration::from_millis(400);

/// The key that bare text after a command stands for.
pub(super) fn short_key(command: &str) -> &'static str {
    match command {
        "runflow" => "file",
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

/// Maestro's reading of a condition's text.
pub(super) fn is_true(text: &str) -> bool {
    let text = text.trim().to_ascii_lowercase();
    !(matches!(text.as_str(), "" | "false" | "undefined" | "null") || text.parse() == Ok(0.0))
}

fn direction(fields: &mut Fields) -> Result<Option<Direction>> {
    let Some(text) = fields.text("direction")? else { return Ok(None) };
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
    pub fn translate(
        &mut self,
        name: &str,
        label: Option<String>,
        fields: &mut Fields,
        source: &Source,
    ) -> Result<Vec<Op>> {
        let (lower, scope) = (name.to_ascii_lowercase(), fields.scope);
        let op = match lower.as_str() {
            "launchapp" => {
                if fields.flag("stopApp")? == Some(false) {
                    return Err(unsupported("`stopApp: false`").hint("the app always starts afresh"));
                }
                let target = fields.text("appId")?.or(self.app.clone());
                let clear = (fields.flag("clearState")? == Some(true)).then(|| Op::device(Operation::ClearData));
                let open = Op::Open { target, link: None };
                return Ok(clear.into_iter().chain(permissions(fields)?).chain([open]).collect());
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
            "presskey" => press(&fields.need("key")?)?,
            "back" => Op::device(Operation::Back),
            "hidekeyboard" if scope.platform == Platform::Web => return Ok(Vec::new()),
            "hidekeyboard" => Op::device(Operation::HideKeyboard),
            "setorientation" => Op::device(Operation::Rotate(match &*fields.need("orientation")?.to_lowercase() {
                "portrait" => Orientation::Portrait,
                "landscape_left" => Orientation::LandscapeLeft,
                "landscape_right" => Orientation::LandscapeRight,
                "upside_down" => Orientation::PortraitUpsideDown,
                _ => return Err(fields.wrong("needs PORTRAIT, LANDSCAPE_LEFT, LANDSCAPE_RIGHT or UPSIDE_DOWN")),
            })),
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
                let holds = is_true(&scope.text(&written, "`condition`")?);
                Op::Assert(label.unwrap_or_else(|| written.text().unwrap_or_default().to_owned()), holds)
            }
            "waitforanimationtoend" => fields.millis("timeout").map(|_| Op::Run(Command::Read(Read::Snapshot)))?,
            "takescreenshot" => Op::Screenshot(area(fields)?, crate::files::picture_path(fields.need("path")?.into())?),
            "assertscreenshot" => {
                self.no_effect(fields, &["thresholdPercentage"], source);
                let mut file = beside(&self.flow, &fields.need("path")?);
                if file.extension().is_none() {
                    file.set_extension("png");
                }
                let name = std::path::absolute(&file).unwrap_or(file).display().to_string();
                let look = VisualCheck { name, design: true, area: area(fields)?, ..VisualCheck::default() };
                Op::Run(Command::Check(Check {
                    clause: Clause::Ensure,
                    condition: Condition::Looks(look),
                    within: None,
                }))
            }
            "runscript" | "evalscript" => {
                return Err(
                    unsupported(format!("`{name}`")).hint("no JavaScript is run; write this part as a contract")
                );
            }
            _ => return Err(unsupported(format!("the command `{}`", shorten(name, 40)))),
        };
        Ok(vec![op])
    }

    fn own_app(&self, fields: &mut Fields) -> Result<()> {
        match fields.text("appId")? {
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
        let op = match (fields.text("point")?.map(|point| spot(&point)).transpose()?, command) {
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
        return Ok(Op::Swipe(spot(&fields.need("start")?)?, spot(&fields.need("end")?)?, duration));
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
    Ok(if touch { Op::Swipe(from, to, duration) } else { scroll(content, None, None) })
}
