//! agent-device's commands and options, put in terms of ours. Every other line goes to the grammar as it is.

use std::path::PathBuf;
use std::time::Duration;

use uiproof_core::address::is_url;
use uiproof_core::grammar::{Call, Word, looks_like_selector, parse_selector, parse_words};
use uiproof_core::text::{quote, shorten};
use uiproof_core::{
    Area, Claim, Clause, Command, Direction, Entry, Filter, Gesture, Locator, Operation, Pattern, Platform, Point,
    Read, Result, Role, Source, State, parse_duration_or_millis as time,
};

use crate::script::{Guard, MAX_REPEATS, Op, Script, Step, any_of, invalid, on_screen, parse_platform, unsupported};

/// agent-device's commands that have no counterpart here.
const UNSUPPORTED: &[&str] = &[
    "app-switcher",
    "apps",
    "boot",
    "install-from-source",
    "metro",
    "perf",
    "react-devtools",
    "record",
    "replay",
    "runtime",
    "trace",
    "trigger-app-event",
];
const SNAPSHOT: Op = Op::Run(Command::Read(Read::Snapshot));

/// What one line does.
pub(super) fn translate(mut words: Vec<Word>, script: &mut Script, source: &Source) -> Result<Vec<Op>> {
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let verb = words.remove(0).text.to_ascii_lowercase();
    let mut line = Line { verb, words, script, source };
    // Every step waits for the app to settle.
    line.switch("--settle");
    let first = line.words.first().map(|word| word.text.to_ascii_lowercase()).unwrap_or_default();
    let op = match (line.verb.as_str(), first.as_str()) {
        ("open", _) => line.open()?,
        ("wait", _) => line.wait()?,
        ("is", _) => line.is(&first)?,
        ("find", _) if line.words.len() > 1 && !looks_like_selector(&first) => line.find()?,
        ("click" | "tap" | "press" | "longpress" | "long-press", _) => return line.click(),
        ("fill" | "type", _) => line.enter()?,
        ("scroll", "top") if line.words.len() == 1 => Op::ScrollToEnd(Direction::Up),
        ("scroll", "bottom") if line.words.len() == 1 => Op::ScrollToEnd(Direction::Down),
        ("scroll", _) => return line.scroll(),
        ("swipe", _) => return line.swipe(),
        ("gesture", _) => line.gesture(&first)?,
        ("screenshot", _) => line.screenshot()?,
        // These only print, so their options change nothing in a replay.
        ("snapshot" | "appstate", _) | ("diff", "" | "snapshot") | ("keyboard", "" | "status" | "get") => SNAPSHOT,
        ("alert", "" | "get") => SNAPSHOT,
        ("alert", "wait") => {
            let within = line.words.get(1).map(|word| time(&word.text)).transpose()?;
            Op::check(Clause::Expect, Filter::Role(Role::AlertDialog).into(), Claim::Visible, within)
        }
        ("alert", _) => line.rewrite_as(0, "dialog")?,
        ("keyboard", "dismiss") => line.rewrite_as(1, "hide-keyboard")?,
        ("keyboard", "enter" | "return") => line.rewrite_as(1, "press Enter")?,
        ("get", "text" | "attrs") => line.rewrite_as(1, "get")?,
        ("clipboard", "read") => line.rewrite_as(1, "clipboard")?,
        ("clipboard", "write") => line.rewrite_as(1, "set-clipboard")?,
        ("back", "--system" | "--in-app") => line.rewrite_as(1, "back")?,
        ("install", _) if line.words.len() == 2 => line.rewrite_as(1, "install")?,
        ("reinstall", _) => return Ok(vec![line.rewrite_as(1, "install")?, Op::device(Operation::ClearData)]),
        ("orientation", _) => line.rewrite_as(0, "rotate")?,
        ("viewport", _) => line.viewport()?,
        ("push", _) if line.words.len() == 2 => line.push()?,
        ("settings", _) => line.settings()?,
        ("react-native", "dismiss-overlay") => line.dismiss_overlay(),
        ("keyboard" | "diff" | "react-native", _) => return Err(line.unsupported(1)),
        (verb, _) if UNSUPPORTED.contains(&verb) => return Err(line.unsupported(0)),
        _ => line.parse_as_ours()?,
    };
    Ok(vec![op])
}

pub(super) struct Line<'a> {
    verb: String,
    pub words: Vec<Word>,
    pub script: &'a mut Script,
    pub source: &'a Source,
}

fn number(word: &Word) -> Option<f64> {
    word.text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whatever shows these words, as agent-device looks for text: a part is enough.
fn showing(words: &str) -> Locator {
    crate::script::showing(Pattern::Part(words.to_owned()))
}

fn joined(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

impl Line<'_> {
    fn all_words(&self) -> Vec<Word> {
        std::iter::once(Word::from(self.verb.as_str())).chain(self.words.clone()).collect()
    }

    fn parse_as_ours(&mut self) -> Result<Op> {
        self.name_ref(0)?;
        parse_words(&self.all_words()).map(Op::Run)
    }

    /// The line with its verb and its first `skip` words replaced by `ours`.
    pub fn rewrite_as(&mut self, skip: usize, ours: &str) -> Result<Op> {
        let (verb, rest) = ours.split_once(' ').map_or((ours, None), |(verb, rest)| (verb, Some(rest)));
        self.words.splice(..skip.min(self.words.len()), rest.map(Word::from));
        verb.clone_into(&mut self.verb);
        self.parse_as_ours()
    }

    pub fn unsupported(&self, words: usize) -> uiproof_core::Error {
        let what = format!("{} {}", self.verb, joined(&self.words[..words.min(self.words.len())]));
        unsupported(format!("`{}`", shorten(what.trim(), 60)))
    }

    pub fn usage(&self, usage: &str) -> uiproof_core::Error {
        invalid(format!("`{}` has the wrong arguments", self.verb)).hint(format!("usage: {} {usage}", self.verb))
    }

    fn position(&self, option: &str) -> Option<usize> {
        let options = self.words.iter().take_while(|word| word.quoted || word.text != "--");
        options.into_iter().position(|word| !word.quoted && word.text.eq_ignore_ascii_case(option))
    }

    fn switch(&mut self, option: &str) -> bool {
        self.position(option).map(|at| self.words.remove(at)).is_some()
    }

    pub fn value(&mut self, option: &str) -> Result<Option<String>> {
        let Some(at) = self.position(option) else { return Ok(None) };
        let value = self.words.drain(at..self.words.len().min(at + 2)).nth(1);
        value.map(|value| Some(value.text)).ok_or_else(|| invalid(format!("{option} needs a value")).hint("add it"))
    }

    fn count(&mut self) -> Result<usize> {
        let Some(count) = self.value("--count")? else { return Ok(1) };
        let count = count.parse().ok().filter(|count| (1..=MAX_REPEATS as usize).contains(count));
        count.ok_or_else(|| invalid("--count is out of range").hint(format!("give 1 to {MAX_REPEATS}")))
    }

    /// Takes out the options that only pace input. The engine waits for the app to settle instead.
    fn drop_pacing(&mut self) -> Result<()> {
        for option in ["--delay-ms", "--interval-ms", "--pause-ms", "--jitter-px"] {
            if self.value(option)?.is_some() {
                self.script.note(self.source, &format!("{option} has no effect: input waits for the app to settle"));
            }
        }
        Ok(())
    }

    /// Replaces a recorded ref, `@e13 "Continue"`, by its label. A ref without a label is refused.
    fn name_ref(&mut self, others: usize) -> Result<()> {
        let is_ref = |word: &Word| word.text.strip_prefix("@e").is_some_and(|rest| rest.parse::<u64>().is_ok());
        if !self.words.first().is_some_and(is_ref) {
            return Ok(());
        }
        if !self.words.get(1).is_some_and(|word| word.quoted) || self.words.len() < 2 + others {
            return Err(unsupported(format!("the bare ref {}", self.words[0].text))
                .hint("it names a place in another tool's snapshot; use a selector, such as 'label=Search'"));
        }
        let label = Word::literal(format!("label={}", quote(&self.words[1].text)));
        self.words.splice(..2, [label]);
        Ok(())
    }

    fn selector(&mut self) -> Result<Locator> {
        self.name_ref(0)?;
        parse_selector(&joined(&self.words))
    }

    /// On a phone, agent-device's claims of absence are about the screen, and not about rows that are scrolled out.
    fn absent_target(&mut self) -> Result<Locator> {
        let is_phone = matches!(self.script.platform, Some(Platform::Android | Platform::Ios));
        self.selector().map(|target| if is_phone { on_screen(target) } else { target })
    }

    /// The numbers that the line consists of, if it does.
    pub fn numbers(&self, skip: usize) -> Vec<f64> {
        self.words.iter().skip(skip).map(number).collect::<Option<_>>().unwrap_or_default()
    }

    fn open(&mut self) -> Result<Op> {
        self.switch("--relaunch");
        let mut link = self.value("--launch-url")?.filter(|link| !link.is_empty());
        if let [_, second, ..] = &self.words[..]
            && is_url(&second.text)
            && !self.words[0].text.starts_with("--")
        {
            link = Some(self.words.remove(1).text);
        }
        let call = Call::from_words(&self.all_words())?;
        if call.has("headed") {
            return Err(unsupported("--headed in a script").hint("give it to `uiproof replay`"));
        }
        let script = &mut *self.script;
        let owned = |name| call.get(name).map(str::to_owned);
        let agreed = agree(&mut script.platform, call.get("platform").map(parse_platform).transpose()?)
            && agree(&mut script.app, owned("app"))
            && agree(&mut script.viewport, call.size("viewport")?);
        if !agreed {
            return Err(unsupported("a second platform, app or viewport").hint("put it in a script of its own"));
        }
        script.device = script.device.take().or(owned("device"));
        Ok(Op::Open { target: owned("target"), link, activate: None })
    }

    fn wait(&mut self) -> Result<Op> {
        let usage = "MILLISECONDS | [text] TEXT [TIME] | [absent] SELECTOR [TIME] | stable";
        let first = self.words.first().filter(|word| !word.quoted).map(|word| word.text.to_ascii_lowercase());
        if matches!(first.as_deref(), Some("stable" | "--stable")) && self.numbers(1).len() == self.words.len() - 1 {
            return Ok(SNAPSHOT);
        }
        // An option must not become part of the text that is waited for.
        if self.words.iter().any(|word| !word.quoted && word.text.starts_with("--") && word.text.len() > 2) {
            return Err(self.usage(usage));
        }
        let keyword = first.filter(|first| matches!(first.as_str(), "text" | "absent") && self.words.len() > 1);
        self.words.drain(..usize::from(keyword.is_some()));
        let last = self.words.last().filter(|word| number(word).is_some() || !word.quoted);
        // Other units are more likely part of the text, as in `wait Sent 5min`.
        let is_time = |text: &String| {
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').to_ascii_lowercase();
            matches!(unit.as_str(), "" | "ms" | "s" | "m" | "h" | "d")
        };
        let within = last.filter(|word| is_time(&word.text)).and_then(|word| time(&word.text).ok());
        let within = within.filter(|_| keyword.is_none() || self.words.len() > 1);
        self.words.truncate(self.words.len() - usize::from(within.is_some()));
        let text = joined(&self.words);
        let target = match within {
            Some(time) if self.words.is_empty() => return Ok(Op::Pause(time)),
            _ if text.trim().is_empty() => return Err(self.usage(usage)),
            _ if keyword.as_deref() == Some("absent") => {
                return Ok(Op::check(Clause::Expect, self.absent_target()?, Claim::Absent, within));
            }
            _ if keyword.is_none() && (looks_like_selector(&text) || text.starts_with("@e")) => self.selector()?,
            _ => showing(&text),
        };
        Ok(Op::check(Clause::Expect, any_of(target), Claim::Visible, within))
    }

    fn is(&mut self, predicate: &str) -> Result<Op> {
        let usage = "visible|hidden|exists|absent|editable|selected|focused SELECTOR, or: is text SELECTOR TEXT";
        let claim = match predicate {
            _ if self.words.len() < 2 => return Err(self.usage(usage)),
            "visible" | "exists" => Claim::Visible,
            "hidden" | "absent" => Claim::Absent,
            "editable" => Claim::Is(State::Editable, true),
            "selected" => Claim::Is(State::Selected, true),
            "focused" => Claim::Is(State::Focused, true),
            "text" if self.words.len() > 2 => Claim::Text(Pattern::Whole(self.words.remove(self.words.len() - 1).text)),
            _ => return Err(self.usage(usage)),
        };
        self.words.remove(0);
        let target = if claim == Claim::Absent { self.absent_target() } else { self.selector() }?;
        Ok(Op::check(Clause::Ensure, if predicate == "exists" { any_of(target) } else { target }, claim, None))
    }

    fn find(&mut self) -> Result<Op> {
        let nth = [("--first", 0), ("--last", -1)].into_iter().find_map(|(name, nth)| self.switch(name).then_some(nth));
        let texts: Vec<&str> = self.words.iter().map(|word| word.text.as_str()).collect();
        let part = |text: &str| Pattern::Part(text.to_owned());
        let keyword = self.words.first().filter(|word| !word.quoted).map(|word| word.text.to_ascii_lowercase());
        let (target, rest): (Locator, _) = match (keyword.as_deref(), &texts[..]) {
            (Some("text"), [_, text, rest @ ..]) => (showing(text), rest),
            (Some("label"), [_, text, rest @ ..]) => (Filter::Name(part(text)).into(), rest),
            (Some("value"), [_, text, rest @ ..]) => (Filter::Value(part(text)).into(), rest),
            (Some("id"), [_, text, rest @ ..]) => (Filter::TestId(part(text)).into(), rest),
            (Some("role"), [_, role, rest @ ..]) => (parse_selector(&format!("role={}", quote(role)))?, rest),
            (_, [text, rest @ ..]) => (showing(text), rest),
            _ => return Err(self.usage("[text|label|value|role|id] WORDS ACTION")),
        };
        let target = Locator { nth, ..target };
        let action = rest.first().map_or("click".to_owned(), |action| action.to_ascii_lowercase());
        let rest = rest.get(1..).unwrap_or_default();
        let entry = Entry::Plain(rest.join(" "));
        Ok(match (action.as_str(), rest) {
            ("click", []) => Op::on(target, Gesture::CLICK),
            ("focus", []) => Op::on(target, Gesture::Focus),
            ("fill", [_, ..]) => Op::on(target, Gesture::Fill { text: entry, reads_as: None }),
            ("type", [_, ..]) => Op::on(target, Gesture::Type(entry)),
            ("exists", []) => Op::check(Clause::Ensure, any_of(target), Claim::Visible, None),
            ("wait", [] | [_]) => {
                let within = rest.first().map(|text| time(text)).transpose()?;
                Op::check(Clause::Expect, any_of(target), Claim::Visible, within)
            }
            ("get", [_]) => Op::Run(Command::Read(Read::One(target))),
            _ => return Err(self.usage("[text|label|value|role|id] WORDS click|focus|fill|type|exists|wait|get")),
        })
    }

    fn click(&mut self) -> Result<Vec<Op>> {
        self.drop_pacing()?;
        self.name_ref(0)?;
        let hold = self.value("--hold-ms")?.map(|text| time(&text)).transpose()?;
        let long = self.verb.starts_with("long");
        if self.words.len() > 1 && self.words.iter().take(2).all(|word| number(word).is_some()) {
            let count = self.count()?;
            let (at, hold) = match self.numbers(0)[..] {
                [x, y] => (Point { x, y }, hold.or(long.then_some(Duration::from_millis(800)))),
                [x, y, millis] if long => (Point { x, y }, Some(Duration::from_millis(millis as u64))),
                _ => return Err(self.usage("X Y [--count N] [--hold-ms N]")),
            };
            let press = hold.map_or(Operation::ClickAt(at), |duration| Operation::Swipe { from: at, to: at, duration });
            return Ok(vec![Op::device(press); count]);
        }
        // `press SELECTOR` is a tap there; here `press` ends in a key.
        let mut positional = self.words.iter().take_while(|word| word.quoted || !word.text.starts_with("--"));
        if self.verb == "press" && positional.all(|word| looks_like_selector(&word.text) || word.text == "||") {
            "click".clone_into(&mut self.verb);
        }
        match self.value("--button")?.map(|button| button.to_ascii_lowercase()).as_deref() {
            None | Some("primary") => {}
            Some("secondary") => "right-click".clone_into(&mut self.verb),
            Some("middle") => self.words.push("--middle".into()),
            Some(_) => return Err(self.usage("SELECTOR --button primary|secondary|middle")),
        }
        if self.switch("--double-tap") {
            "double-click".clone_into(&mut self.verb);
        }
        if let Some(hold) = hold {
            "long-press".clone_into(&mut self.verb);
            self.words.push(Word::literal(hold.as_millis().to_string()));
        }
        Ok(vec![self.parse_as_ours()?])
    }

    fn enter(&mut self) -> Result<Op> {
        self.drop_pacing()?;
        if self.verb == "fill" {
            self.name_ref(1)?;
            if self.words.len() > 2 && self.words.iter().take(2).all(|word| number(word).is_some()) {
                return Err(unsupported("`fill` at coordinates").hint("name the field with a selector"));
            }
        }
        parse_words(&self.all_words()).map(Op::Run)
    }

    fn scroll(&mut self) -> Result<Vec<Op>> {
        let amount = self.words.get(1).and_then(number);
        if amount.is_some() {
            self.words.remove(1);
        }
        let screens = amount.unwrap_or(1.0);
        if !(screens > 0.0 && screens <= f64::from(MAX_REPEATS)) {
            return Err(self.usage(&format!("DIRECTION [SCREENS, up to {MAX_REPEATS}]")));
        }
        if self.value("--pixels")?.is_some() || screens.fract() != 0.0 {
            self.script.note(self.source, "the distance is rounded up to whole scrolls, each most of a screen");
        }
        Ok(vec![self.parse_as_ours()?; screens.ceil() as usize])
    }

    fn swipe(&mut self) -> Result<Vec<Op>> {
        self.drop_pacing()?;
        let (count, pattern) = (self.count()?, self.value("--pattern")?.map(|name| name.to_ascii_lowercase()));
        let there = self.parse_as_ours()?;
        let back = match (pattern.as_deref(), &mut self.words[..]) {
            (None | Some("one-way"), _) => there.clone(),
            (Some("ping-pong"), [x1, y1, x2, y2, ..]) => {
                std::mem::swap(x1, x2);
                std::mem::swap(y1, y2);
                self.parse_as_ours()?
            }
            _ => return Err(self.usage("X1 Y1 X2 Y2 [TIME] [--count N] [--pattern one-way|ping-pong]")),
        };
        Ok([there, back].into_iter().cycle().take(count).collect())
    }

    fn viewport(&mut self) -> Result<Op> {
        let [width, height] = &self.words[..] else { return Err(self.usage("WIDTH HEIGHT")) };
        self.rewrite_as(2, &format!("resize {}x{}", width.text, height.text))
    }

    /// `push APP PAYLOAD`, where the payload is JSON or a file of it beside the script.
    fn push(&mut self) -> Result<Op> {
        if !self.words[1].text.trim_start().starts_with('{') {
            let file = self.script.file.with_file_name("").join(&self.words[1].text);
            self.words[1] = Word::literal(crate::files::read_text(&file)?);
        }
        self.rewrite_as(1, "push")
    }

    fn screenshot(&mut self) -> Result<Op> {
        self.switch("--fullscreen");
        let call = Call::from_words(&self.all_words())?;
        let area = if let Command::Read(Read::Screenshot(area)) = call.command()? { area } else { Area::Screen };
        let named =
            || format!("{}-{}.png", self.script.file.file_stem().unwrap_or_default().display(), self.source.line);
        let file = call.get("file").map_or_else(named, str::to_owned);
        Ok(Op::Screenshot(area, crate::files::picture_path(PathBuf::from(file))?))
    }

    fn settings(&mut self) -> Result<Op> {
        let lower: Vec<String> = self.words.iter().map(|word| word.text.to_ascii_lowercase()).collect();
        match lower.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["appearance", "light" | "dark"] => self.rewrite_as(1, "set-theme"),
            ["permission", "grant", _] => self.rewrite_as(2, "grant"),
            ["permission", "deny", _] => self.rewrite_as(2, "revoke"),
            ["airplane", "on" | "off"] => self.rewrite_as(1, "set-offline"),
            ["location", "set", _, _] => self.rewrite_as(2, "set-position"),
            ["clear-app-state"] => self.rewrite_as(1, "clear-data"),
            _ => Err(self.unsupported(2)),
        }
    }

    /// React Native's LogBox is known by its pair of buttons.
    fn dismiss_overlay(&self) -> Op {
        let named = |name: &str| Locator::from(Filter::Name(name.into()));
        let guards = ["Dismiss", "Minimize"].map(|name| Guard { target: named(name), present: true });
        let dismiss = Step { source: self.source.clone(), op: Op::on(named("Dismiss"), Gesture::CLICK) };
        Op::When(guards.to_vec(), vec![dismiss])
    }
}

/// Stores `new` if nothing is set yet. Returns false if it differs from what is set.
fn agree<T: PartialEq>(set: &mut Option<T>, new: Option<T>) -> bool {
    match (&set, new) {
        (_, None) => true,
        (Some(set), Some(new)) => *set == new,
        (None, new) => {
            *set = new;
            true
        }
    }
}
