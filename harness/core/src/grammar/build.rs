//! Builds the engine's command from a parsed call.

use std::path::PathBuf;
use std::time::Duration;

use crate::{
    Action, Area, Audit, Check, Claim, Clause, Command, Condition, Direction, Entry, Filter, Gesture, Locator, Mask,
    Operation, Orientation, Pattern, Point, Property, RULES, Read, Rect, Result, Theme, TreeSource, VisualCheck,
    Waiver,
};

use super::selector::{STATES, refuse_ref};
use super::{Resolve, looks_like_selector, network, parse_selector_with};
use crate::verb::{Call, Group, choose, invalid};

pub(crate) const WAIVERS: &[(&str, Waiver)] = &[
    ("visible", Waiver::Visible),
    ("enabled", Waiver::Enabled),
    ("still", Waiver::Still),
    ("uncovered", Waiver::Uncovered),
];
pub(crate) const DIRECTIONS: &[(&str, Direction)] =
    &[("up", Direction::Up), ("down", Direction::Down), ("left", Direction::Left), ("right", Direction::Right)];
pub(crate) const ORIENTATIONS: &[(&str, Orientation)] = &[
    ("portrait", Orientation::Portrait),
    ("landscape-left", Orientation::LandscapeLeft),
    ("landscape-right", Orientation::LandscapeRight),
    ("portrait-upside-down", Orientation::PortraitUpsideDown),
];
pub(crate) const SWIPE: Duration = Duration::from_millis(300);

impl Call {
    /// The engine's command. Refs are refused, and so are the verbs that only a session knows, such as `close`.
    pub fn command(&self) -> Result<Command> {
        self.command_with(&mut refuse_ref)
    }

    /// The engine's command, with each ref turned into a filter by `resolve`.
    pub fn command_with(&self, resolve: Resolve<'_>) -> Result<Command> {
        let mut builder = Builder { call: self, resolve };
        match self.verb.group {
            Group::Read => builder.read().map(Command::Read),
            Group::Element => builder.action().map(Command::Act),
            Group::Check => builder.check().map(Command::Check),
            _ => builder.operation().map(|operation| Command::Act(Action::Device(operation))),
        }
    }
}

struct Builder<'a, 'r> {
    call: &'a Call,
    resolve: Resolve<'r>,
}

impl Builder<'_, '_> {
    fn need<T>(&self, name: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.call.wrong(format!("{name} is missing")))
    }

    fn optional(&mut self, name: &str) -> Result<Option<Locator>> {
        self.call.get(name).map(|text| parse_selector_with(text, self.resolve)).transpose()
    }

    fn locator(&mut self, name: &str) -> Result<Locator> {
        let locator = self.optional(name)?;
        self.need(name, locator)
    }

    fn point(&self, x: &str, y: &str) -> Result<Point> {
        Ok(Point { x: self.need(x, self.call.number(x)?)?, y: self.need(y, self.call.number(y)?)? })
    }

    fn pattern(&self, name: &str) -> Result<Pattern> {
        let pattern = match (self.call.has("containing"), self.call.has("regex")) {
            (true, true) => return Err(self.call.wrong("give --containing or --regex, not both")),
            (true, _) => Pattern::Part(self.call.text(name)),
            (_, true) => Pattern::Regex(self.call.text(name)),
            _ => Pattern::Whole(self.call.text(name)),
        };
        pattern.matcher().map(|_| pattern)
    }

    fn area(&mut self) -> Result<Area> {
        match (self.optional("of")?, self.call.has("whole-page")) {
            (Some(_), true) => Err(self.call.wrong("give --of or --whole-page, not both")),
            (Some(target), _) => Ok(Area::Element(target)),
            (None, page) => Ok(if page { Area::Page } else { Area::Screen }),
        }
    }

    fn read(&mut self) -> Result<Read> {
        Ok(match self.call.verb.name {
            "find" => match self.call.text("target") {
                text if text.starts_with('@') || looks_like_selector(&text) => Read::All(self.locator("target")?),
                words => Read::All(Filter::Name(Pattern::Part(words)).into()),
            },
            "get" if self.call.has("attribute") => {
                Read::Attribute { target: self.locator("target")?, name: self.call.text("attribute") }
            }
            "get" => Read::One(self.locator("target")?),
            "screenshot" => Read::Screenshot(self.area()?),
            "logs" => Read::Logs,
            "network" => Read::Requests,
            "windows" => Read::Windows,
            "clipboard" => Read::Clipboard,
            _ => Read::Snapshot,
        })
    }

    fn action(&mut self) -> Result<Action> {
        let call = self.call;
        let gesture = match call.verb.name {
            "drag" => {
                return Ok(Action::Drag {
                    from: self.locator("from")?,
                    to: self.locator("to")?,
                    hold: call.time("hold")?,
                });
            }
            "scroll" => {
                let direction = self.need("direction", call.choice("direction", DIRECTIONS)?)?;
                return Ok(Action::Scroll { direction, inside: self.optional("in")?, until: self.optional("until")? });
            }
            "type" if !call.has("target") => return Ok(Action::Device(Operation::Type(Entry::from_call(call)))),
            "press" if !call.has("target") => {
                return Ok(Action::Device(Operation::Press(self.call.text("key").parse()?)));
            }
            _ => Gesture::from_call(call)?,
        };
        Ok(Action::Element { target: self.locator("target")?, gesture, waive: call.choice("waive", WAIVERS)? })
    }

    fn no_step(&self) -> crate::Error {
        invalid(format!("`{}` is not a step", self.call.verb.name)).hint("run it on its own, from the command line")
    }

    fn operation(&mut self) -> Result<Operation> {
        let call = self.call;
        if let Some(operation) = crate::PhoneOperation::from_call(call)? {
            return Ok(Operation::Phone(operation));
        }
        Ok(match call.verb.name {
            "open" => Operation::Launch(call.get("target").map(str::to_owned)),
            "goto" => Operation::Goto(self.call.text("url")),
            "back" => Operation::Back,
            "forward" => Operation::Forward,
            "reload" => Operation::Reload,
            "home" => Operation::Home,
            "hide-keyboard" => Operation::HideKeyboard,
            "click-at" => Operation::ClickAt(self.point("x", "y")?),
            "swipe" => Operation::Swipe {
                from: self.point("x1", "y1")?,
                to: self.point("x2", "y2")?,
                duration: self.call.time("time")?.unwrap_or(SWIPE),
            },
            "dialog" => Operation::Answer {
                accept: call.choice("answer", &[("accept", true), ("dismiss", false)])? == Some(true),
                text: call.get("text").map(str::to_owned),
            },
            "set-clipboard" => Operation::SetClipboard(self.call.text("text")),
            "new-window" => Operation::NewWindow(self.call.text("url")),
            "switch-window" if call.has("id") => Operation::FocusWindow(self.call.text("window")),
            "switch-window" => Operation::SwitchWindow(self.pattern("window")?),
            "close-window" => Operation::CloseWindow,
            "move-window" => Operation::MoveWindow(self.point("x", "y")?),
            "resize" => {
                self.need("size", call.size("size")?).map(|(width, height)| Operation::Resize { width, height })?
            }
            "rotate" => Operation::Rotate(self.need("orientation", call.choice("orientation", ORIENTATIONS)?)?),
            "set-theme" => Operation::SetTheme(
                call.choice("theme", &[("light", Theme::Light), ("dark", Theme::Dark)])?.unwrap_or_default(),
            ),
            verb @ ("grant" | "revoke") => {
                Operation::SetPermission { name: self.call.text("permission"), granted: verb == "grant" }
            }
            "terminate" => Operation::Terminate,
            "install" => Operation::Install(self.call.text("file").into()),
            "clear-data" => Operation::ClearData,
            "stub" => Operation::Stub(network::stub(call)?),
            "unstub" => Operation::Unstub(call.get("url").map(str::to_owned)),
            "set-offline" => {
                Operation::SetOffline(call.choice("state", &[("on", true), ("off", false)])? == Some(true))
            }
            "set-header" => Operation::SetHeader { name: call.text("name"), value: Entry::from_call(call) },
            "set-basic-auth" => Operation::SetBasicAuth { user: call.text("user"), password: Entry::from_call(call) },
            "set-cookie" => Operation::SetCookie { name: call.text("name"), value: Entry::from_call(call) },
            "set-position" => {
                let Point { x: latitude, y: longitude } = self.point("latitude", "longitude")?;
                Operation::SetPosition { latitude, longitude }
            }
            "add-init-script" => Operation::AddInitScript(call.text("script")),
            "set-clock" => Operation::SetClock(self.need("time", call.number("time")?)?),
            "advance-clock" => Operation::AdvanceClock(self.need("time", call.time("time")?)?),
            "eval" => Operation::Evaluate(self.call.text("script")),
            "save-state" => Operation::SaveState(self.call.text("file").into()),
            "load-state" => Operation::LoadState(self.call.text("file").into()),
            "download" => call.get("file").map_or(Operation::Download, |file| Operation::DownloadTo(file.into())),
            _ => return Err(self.no_step()),
        })
    }

    fn check(&mut self) -> Result<Check> {
        let clauses = [Clause::Require, Clause::Expect, Clause::Ensure, Clause::Never];
        let clause = clauses.into_iter().find(|clause| clause.verb() == self.call.verb.name);
        let condition = Builder { call: &self.call.condition()?, resolve: self.resolve }.condition()?;
        Ok(Check { clause: clause.ok_or_else(|| self.no_step())?, condition, within: self.call.time("within")? })
    }

    fn condition(&mut self) -> Result<Condition> {
        let call = self.call;
        let claim = match call.verb.name {
            "url" => return self.pattern("text").map(Condition::Url),
            "title" => return self.pattern("text").map(Condition::Title),
            "log" => return self.pattern("text").map(Condition::Log),
            "page-error" => return Ok(Condition::PageError),
            "http-error" => return Ok(Condition::HttpError),
            "response" => {
                let method = call.get("method").map(str::to_ascii_uppercase);
                return Ok(Condition::Response { method, url: self.pattern("text")?, status: call.number("status")? });
            }
            "request" => return network::request(call, self.pattern("text")?).map(Condition::Request),
            "ready" => return self.ready(),
            "matches-tree" => {
                let text = self.call.text("pattern");
                let pattern = if call.has("file") { TreeSource::File(text.into()) } else { TreeSource::Inline(text) };
                return Ok(Condition::MatchesTree { root: self.optional("root")?, pattern });
            }
            "tokens-at-most" => return self.need("count", call.number("count")?).map(Condition::Tokens),
            "looks-like" | "matches-design" => return self.look().map(Condition::Looks),
            "accessible" => return self.audit().map(Condition::Accessible),
            "not" => {
                let call = &call.condition()?;
                if call.verb.name == "not" {
                    return Err(invalid("`not` is given twice").hint("leave both out"));
                }
                return Builder { call, resolve: self.resolve }.condition().map(Condition::negated);
            }
            "attribute" => {
                let value = call.has("text").then(|| self.pattern("text")).transpose()?;
                Claim::Property(Property::Attribute(call.text("name")), value)
            }
            "style" => Claim::Property(Property::Style(call.text("name")), Some(self.pattern("text")?)),
            "visible" => Claim::Visible,
            "absent" => Claim::Absent,
            "gone" => Claim::Gone,
            "text" => Claim::Text(self.pattern("text")?),
            "value" => Claim::Value(self.pattern("text")?),
            "count" => Claim::Count(self.need("count", call.number("count")?)?),
            name => {
                let state = STATES.iter().find(|(word, ..)| *word == name.replace('-', ""));
                let (_, state, has) = state.ok_or_else(|| self.no_step())?;
                Claim::Is(*state, *has != call.has("not"))
            }
        };
        Ok(Condition::Element { target: self.locator("target")?, claim })
    }

    fn ready(&mut self) -> Result<Condition> {
        let call = self.call;
        let mut elements = Vec::new();
        for pair in call.all("elements").chunks(2) {
            let [name, selector] = pair else { return Err(call.wrong("each element needs a name and a selector")) };
            elements.push(((*name).to_owned(), parse_selector_with(selector, self.resolve)?));
        }
        Ok(Condition::Ready { screen: self.call.text("screen"), elements })
    }

    fn audit(&mut self) -> Result<Audit> {
        let (root, call) = (self.optional("root")?, self.call);
        let except = call.all("except").into_iter().map(|selector| parse_selector_with(selector, self.resolve));
        let ignored = call.all("ignore").into_iter().map(|rule| choose("a rule", rule, RULES));
        Ok(Audit { root, except: except.collect::<Result<_>>()?, ignored: ignored.collect::<Result<_>>()? })
    }

    fn look(&mut self) -> Result<VisualCheck> {
        let call = self.call;
        let mut masks = Vec::new();
        for mask in call.all("mask") {
            let numbers: Option<Vec<f64>> =
                mask.split(',').map(|part| part.trim().parse().ok().filter(|n: &f64| n.is_finite())).collect();
            masks.push(match numbers.as_deref() {
                Some(&[x, y, width, height]) => Mask::Rect(Rect::new(x, y, width, height)),
                _ => Mask::Element(parse_selector_with(mask, self.resolve)?),
            });
        }
        Ok(VisualCheck {
            name: self.call.text("name"),
            design: call.verb.name == "matches-design",
            design_nodes: call.get("nodes").map(PathBuf::from),
            area: self.area()?,
            masks,
            tolerance: call.number("tolerance")?,
        })
    }
}
