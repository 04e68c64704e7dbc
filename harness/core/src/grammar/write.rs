//! Writes a command as the line that parses to it.

use std::path::Path;

use crate::text::quote;
use crate::{
    Action, Area, Claim, Command, Condition, Filter, Locator, Mask, Operation, Pattern, Point, Property, Read,
    RequestPattern, Result, State, StubRule, TreeSource, exact_duration,
};

use super::build::{DIRECTIONS, ORIENTATIONS, SWIPE, WAIVERS};
use super::selector::{SIDES, STATES};
use super::words::is_plain;
use super::{quote_word, verb_named};
use crate::verb::{Form, invalid};

/// The selector for a locator. One that holds a ref's element has none.
pub fn to_selector(locator: &Locator) -> Result<String> {
    match (&locator.filters[..], &locator.inside, locator.nth) {
        ([Filter::FirstOf(options)], None, None) if options.len() > 1 => alternatives(options),
        _ => scoped(locator),
    }
}

fn alternatives(options: &[Locator]) -> Result<String> {
    Ok(options.iter().map(scoped).collect::<Result<Vec<_>>>()?.join(" || "))
}

fn scoped(locator: &Locator) -> Result<String> {
    if locator.filters.is_empty() {
        return Err(invalid("a locator without filters has no selector").hint("give it a role, label or text"));
    }
    let mut terms = Vec::new();
    if let Some(outer) = &locator.inside {
        terms.push(format!("{} >>", scoped(outer)?));
    }
    for filter in &locator.filters {
        terms.push(term(filter)?);
    }
    terms.extend(locator.nth.map(|nth| format!("nth={nth}")));
    Ok(terms.join(" "))
}

fn term(filter: &Filter) -> Result<String> {
    let value = |text: &str| if is_plain(text) { text.to_owned() } else { quote(text) };
    let compare = |key: &str, pattern: &Pattern| match pattern {
        Pattern::Whole(text) => format!("{key}={}", value(text)),
        Pattern::Part(text) => format!("{key}*={}", value(text)),
        Pattern::Regex(text) => format!("{key}~={}", value(text)),
    };
    Ok(match filter {
        Filter::Role(role) => format!("role={role}"),
        Filter::Name(name) => compare("label", name),
        Filter::Text(text) => compare("text", text),
        Filter::Placeholder(hint) => compare("placeholder", hint),
        Filter::TestId(id) => compare("id", id),
        Filter::Value(held) => compare("value", held),
        Filter::State(state, has) => match state_word(*state, *has) {
            (word, true) => format!("{word}=true"),
            (word, false) => format!("{word}=false"),
        },
        Filter::Css(selector) => format!("css={}", value(selector)),
        Filter::Has(inner) => format!("has({})", to_selector(inner)?),
        Filter::HasNot(inner) => format!("without({})", to_selector(inner)?),
        Filter::Beside(side, anchor) => format!("{}({})", name_of(&SIDES, side), to_selector(anchor)?),
        Filter::Beyond(..) => {
            return Err(
                invalid("no selector stands for `beyond`").hint("use `beside`, or find it by what it lies inside")
            );
        }
        Filter::FirstOf(options) => format!("({})", alternatives(options)?),
        Filter::Node(id) => {
            return Err(invalid(format!("e{id} is a ref, which no selector can stand for"))
                .hint("describe the element by its role and name"));
        }
    })
}

/// The word for a state, and whether it is meant as it stands or negated.
fn state_word(state: State, has: bool) -> (&'static str, bool) {
    let words = STATES.iter().filter(|(_, known, _)| *known == state);
    words.max_by_key(|(.., means)| *means == has).map_or(("", has), |(word, _, means)| (word, *means == has))
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, known)| known == value).map_or("", |(name, _)| name)
}

/// The line for a command. A secret is written by its name; `holds` and refs have no line.
pub fn to_line(command: &Command) -> Result<String> {
    let mut line = Line(vec![command.verb().to_owned()]);
    match command {
        Command::Act(Action::Element { target, gesture, waive }) => {
            line.target(target)?.arguments(gesture.arguments());
            line.option("waive", waive.as_ref().map(|waive| name_of(WAIVERS, waive)));
        }
        Command::Act(Action::Drag { from, to, hold }) => {
            _ = line.target(from)?.target(to)?.option("hold", hold.map(exact_duration))
        }
        Command::Act(Action::Scroll { direction, inside, until }) => {
            line.word(name_of(DIRECTIONS, direction)).scope("in", inside.as_ref())?.scope("until", until.as_ref())?;
        }
        Command::Act(Action::Device(operation)) => _ = line.operation(operation),
        Command::Check(check) => {
            _ = line.condition(&check.condition)?.option("within", check.within.map(exact_duration))
        }
        Command::Read(Read::All(target) | Read::One(target)) => _ = line.target(target)?,
        Command::Read(Read::Attribute { target, name }) => _ = line.target(target)?.option("attribute", Some(name)),
        Command::Read(Read::Screenshot(area)) => _ = line.area(area)?,
        Command::Read(_) => {}
    }
    Ok(line.0.join(" "))
}

struct Line(Vec<String>);

impl Line {
    fn word(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.0.push(quote_word(text.as_ref()));
        self
    }

    fn words(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        texts.into_iter().fold(self, Line::word)
    }

    fn path(&mut self, path: &Path) -> &mut Self {
        self.word(path.to_string_lossy())
    }

    fn point(&mut self, point: &Point) -> &mut Self {
        self.0.push(format!("{} {}", point.x, point.y));
        self
    }

    fn switch(&mut self, name: &str, on: bool) -> &mut Self {
        self.0.extend(on.then(|| format!("--{name}")));
        self
    }

    fn option(&mut self, name: &str, value: Option<impl ToString>) -> &mut Self {
        self.switch(name, value.is_some()).words(value.map(|value| value.to_string()))
    }

    fn target(&mut self, locator: &Locator) -> Result<&mut Self> {
        Ok(self.word(to_selector(locator)?))
    }

    fn scope(&mut self, name: &str, locator: Option<&Locator>) -> Result<&mut Self> {
        Ok(self.option(name, locator.map(to_selector).transpose()?))
    }

    fn pattern(&mut self, pattern: &Pattern) -> &mut Self {
        let (part, regex) = (matches!(pattern, Pattern::Part(_)), matches!(pattern, Pattern::Regex(_)));
        self.word(pattern.source()).switch("containing", part).switch("regex", regex)
    }

    /// Writes named arguments in the form that the table gives them for this line's verb.
    fn arguments(&mut self, arguments: impl IntoIterator<Item = (&'static str, String)>) -> &mut Self {
        let params = verb_named(&self.0[0]).map_or(&[][..], |verb| verb.params);
        arguments.into_iter().fold(self, |line, (name, value)| {
            match params.iter().find(|param| param.name == name && !param.is_positional()).map(|param| param.form) {
                None => line.word(value),
                Some(Form::Switch) => line.switch(name, true),
                Some(_) => line.option(name, Some(value)),
            }
        })
    }

    fn area(&mut self, area: &Area) -> Result<&mut Self> {
        match area {
            Area::Element(target) => self.scope("of", Some(target)),
            _ => Ok(self.switch("whole-page", *area == Area::Page)),
        }
    }

    fn operation(&mut self, operation: &Operation) -> &mut Self {
        use Operation::*;
        match operation {
            Launch(start) => self.words(start),
            Goto(text) | SetClipboard(text) | NewWindow(text) | Evaluate(text) | AddInitScript(text) => self.word(text),
            Install(path) | SaveState(path) | LoadState(path) | DownloadTo(path) => self.path(path),
            Phone(operation) => self.arguments(operation.arguments()),
            Press(chord) => self.word(chord.to_string()),
            Type(text) => self.arguments([text.argument()]),
            ClickAt(point) | MoveWindow(point) => self.point(point),
            Swipe { from, to, duration } => {
                self.point(from).point(to).words((*duration != SWIPE).then(|| exact_duration(*duration)))
            }
            Answer { accept, text } => self.word(if *accept { "accept" } else { "dismiss" }).words(text),
            SwitchWindow(which) => self.pattern(which),
            FocusWindow(id) => self.word(id).switch("id", true),
            Resize { width, height } => self.word(format!("{width}x{height}")),
            Rotate(orientation) => self.word(name_of(ORIENTATIONS, orientation)),
            SetTheme(theme) => self.word(theme.as_str()),
            SetPermission { name, .. } => self.word(name),
            Stub(rule) => self.stub(rule),
            Unstub(glob) => self.words(glob),
            SetOffline(offline) => self.word(if *offline { "on" } else { "off" }),
            SetHeader { name, value } | SetCookie { name, value } | SetBasicAuth { user: name, password: value } => {
                self.word(name).arguments([value.argument()])
            }
            SetPosition { latitude, longitude } => self.point(&Point { x: *latitude, y: *longitude }),
            SetClock(time) => self.word(time.to_string()),
            AdvanceClock(time) => self.word(exact_duration(*time)),
            Terminate | ClearData | Back | Forward | Reload | Home | HideKeyboard | CloseWindow | Download => self,
        }
    }

    fn stub(&mut self, rule: &StubRule) -> &mut Self {
        self.word(&rule.url).switch("fail", rule.reply.is_none());
        if let Some(reply) = &rule.reply {
            self.option("status", (reply.status != 200).then_some(reply.status))
                .option("body", (!reply.body.is_empty()).then_some(&reply.body))
                .option("type", (reply.content_type != "application/json").then_some(&reply.content_type));
            reply.headers.iter().for_each(|(name, value)| _ = self.option("header", Some(format!("{name}: {value}"))));
        }
        let delay = (!rule.delay.is_zero()).then(|| exact_duration(rule.delay));
        self.option("delay", delay).option("method", rule.method.as_ref()).option("times", rule.times)
    }

    fn request(&mut self, request: &RequestPattern) -> Result<&mut Self> {
        self.word("request").pattern(&request.url).option("method", request.method.as_ref());
        for (option, separator, pairs) in [("header", ": ", &request.headers), ("field", "=", &request.fields)] {
            for (name, value) in pairs {
                let Pattern::Whole(value) = value else {
                    return Err(invalid(format!("a line takes only the whole value of a {option}"))
                        .hint("keep it in a contract"));
                };
                self.option(option, Some(format!("{name}{separator}{value}")));
            }
        }
        Ok(self.option("json-body", request.json.as_ref()).option("body", request.body_part.as_ref()))
    }

    fn condition(&mut self, condition: &Condition) -> Result<&mut Self> {
        Ok(match condition {
            Condition::Element { target, claim } => match claim {
                Claim::Visible => self.word("visible").target(target)?,
                Claim::Absent => self.word("absent").target(target)?,
                Claim::Gone => self.word("gone").target(target)?,
                Claim::Is(state, has) => {
                    let (word, plain) = state_word(*state, *has);
                    self.word(word.replace("onscreen", "on-screen")).target(target)?.switch("not", !plain)
                }
                Claim::Text(text) => self.word("text").target(target)?.pattern(text),
                Claim::Value(value) => self.word("value").target(target)?.pattern(value),
                Claim::Count(count) => self.word("count").target(target)?.word(count.to_string()),
                Claim::Property(property, value) => {
                    let line = match property {
                        Property::Attribute(name) => self.word("attribute").target(target)?.word(name),
                        Property::Style(name) => self.word("style").target(target)?.word(name),
                    };
                    value.iter().fold(line, Line::pattern)
                }
            },
            Condition::Url(url) => self.word("url").pattern(url),
            Condition::Title(title) => self.word("title").pattern(title),
            Condition::Log(line) => self.word("log").pattern(line),
            Condition::Response { method, url, status } => {
                self.word("response").pattern(url).option("method", method.as_ref()).option("status", *status)
            }
            Condition::Request(request) => self.request(request)?,
            Condition::Not(inner) => self.word("not").condition(inner)?,
            Condition::Accessible(audit) => {
                let line = self.word("accessible").scope("root", audit.root.as_ref())?;
                let line = audit.except.iter().try_fold(line, |line, locator| line.scope("except", Some(locator)))?;
                audit.ignored.iter().fold(line, |line, rule| line.option("ignore", Some(rule)))
            }
            Condition::Tokens(most) => self.word("tokens-at-most").word(most.to_string()),
            Condition::PageError => self.word("page-error"),
            Condition::HttpError => self.word("http-error"),
            Condition::Holds(label) => {
                return Err(invalid(format!("the closure {} has no line", quote(label))).hint("keep it in a contract"));
            }
            Condition::Ready { screen, elements } => {
                let line = self.word("ready").word(screen);
                elements.iter().try_fold(line, |line, (name, locator)| line.word(name).target(locator))?
            }
            Condition::MatchesTree { root, pattern } => match pattern {
                TreeSource::Inline(text) => self.word("matches-tree").word(text),
                TreeSource::File(path) => self.word("matches-tree").path(path).switch("file", true),
            }
            .scope("root", root.as_ref())?,
            Condition::Looks(look) => {
                self.word(if look.design { "matches-design" } else { "looks-like" })
                    .word(&look.name)
                    .area(&look.area)?;
                for mask in &look.masks {
                    match mask {
                        Mask::Element(locator) => self.scope("mask", Some(locator))?,
                        Mask::Rect(r) => self.option("mask", Some(format!("{},{},{},{}", r.x, r.y, r.width, r.height))),
                    };
                }
                let nodes = look.design_nodes.as_ref().map(|path| path.display());
                self.option("tolerance", look.tolerance).option("nodes", nodes)
            }
        })
    }
}
