//! Selectors: `role=button label="Sign in"`, read into locators.

use std::fmt;
use std::str::FromStr;

use crate::text::{quote, shorten, suggest};
use crate::{Code, Direction, Error, Filter, Locator, NodeId, Pattern, ROLES, Result, Role, State, role_named};

use super::words::{read_quoted, starts_with_quote};
use crate::verb::invalid;

/// The selector grammar, in the few lines that help and tool descriptions print.
pub const SELECTOR_HELP: &str = "\
A target is a ref (@s7:e3) or a selector, such as 'role=button label=\"Sign in\"'.
Keys: role label text placeholder id value css nth. `=` is the whole text in any case, `*=` a part, `~=` a regex.
States: enabled disabled checked unchecked selected expanded collapsed focused editable onscreen.
`A >> B` is B inside A. `A || B` is the first that matches. Also has(S) without(S), and in line with S: above(S) below(S) leftof(S) rightof(S).";

const MAX_LEVELS: usize = 32;

const TEXT_KEYS: [&str; 11] =
    ["role", "label", "name", "text", "placeholder", "id", "value", "css", "nth", "windowtitle", "appname"];

pub(crate) const STATES: [(&str, State, bool); 10] = [
    ("enabled", State::Enabled, true),
    ("disabled", State::Enabled, false),
    ("checked", State::Checked, true),
    ("unchecked", State::Checked, false),
    ("selected", State::Selected, true),
    ("expanded", State::Expanded, true),
    ("collapsed", State::Expanded, false),
    ("focused", State::Focused, true),
    ("editable", State::Editable, true),
    ("onscreen", State::OnScreen, true),
];

pub(crate) const SIDES: [(&str, Direction); 4] =
    [("above", Direction::Up), ("below", Direction::Down), ("leftof", Direction::Left), ("rightof", Direction::Right)];

/// An element of one snapshot: `@s7:e3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref {
    /// The snapshot's frame.
    pub frame: u64,
    /// The element's number.
    pub element: NodeId,
}

impl FromStr for Ref {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let parts = lower.strip_prefix("@s").and_then(|rest| rest.split_once(":e"));
        parts
            .and_then(|(frame, element)| Some(Ref { frame: frame.parse().ok()?, element: element.parse().ok()? }))
            .ok_or_else(|| {
                invalid(format!("{} is not a ref: a ref names its snapshot", quote(&shorten(text, 40))))
                    .hint("write the frame of the latest reply and then the element, as in @s7:e3")
            })
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@s{}:e{}", self.frame, self.element)
    }
}

/// Turns a ref into the filter that finds its element, or refuses it.
pub type Resolve<'a> = &'a mut dyn FnMut(Ref) -> Result<Filter>;

pub(crate) fn refuse_ref(reference: Ref) -> Result<Filter> {
    Err(invalid(format!("the ref {reference} means nothing outside its session"))
        .hint("use a selector, such as 'role=button label=Save'"))
}

/// The locator that a selector without refs describes.
pub fn parse_selector(text: &str) -> Result<Locator> {
    parse_selector_with(text, &mut refuse_ref)
}

/// The locator that a selector describes.
pub fn parse_selector_with(text: &str, resolve: Resolve<'_>) -> Result<Locator> {
    let mut parser = Parser { rest: text, open: 0, levels: 0, resolve };
    let locator = parser.options()?;
    if parser.rest.is_empty() { Ok(locator) } else { Err(invalid("the selector has a ) too many").hint("remove it")) }
}

/// Whether `text` starts as a selector does, and not as plain words do.
pub fn looks_like_selector(text: &str) -> bool {
    let (key, rest) = split_key(text.trim_start_matches(['(', ' ']));
    let compares = ["=", "*=", "~="].iter().any(|operator| rest.starts_with(operator));
    let nests = matches!(key.as_str(), "has" | "without") || SIDES.iter().any(|(name, _)| *name == key);
    let is_state = STATES.iter().any(|(name, ..)| *name == key) || matches!(key.as_str(), "visible" | "hittable");
    (compares && (is_state || TEXT_KEYS.contains(&key.as_str()))) || (nests && rest.starts_with('('))
}

fn split_key(text: &str) -> (String, &str) {
    let (key, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(text.len()));
    (key.to_ascii_lowercase().replace('-', ""), rest)
}

struct Parser<'a, 'r> {
    rest: &'a str,
    open: usize,
    levels: usize,
    resolve: Resolve<'r>,
}

impl Parser<'_, '_> {
    fn eat(&mut self, mark: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn deeper(&mut self) -> Result<()> {
        self.levels += 1;
        if self.levels > MAX_LEVELS {
            return Err(Error::new(Code::LimitExceeded, format!("the selector has over {MAX_LEVELS} scopes"))
                .hint("use fewer parentheses and >>"));
        }
        Ok(())
    }

    fn options(&mut self) -> Result<Locator> {
        let mut options = vec![self.scoped()?];
        while self.eat("||") {
            options.push(self.scoped()?);
        }
        Ok(if options.len() == 1 { options.remove(0) } else { Filter::FirstOf(options).into() })
    }

    fn scoped(&mut self) -> Result<Locator> {
        let mut locator = self.terms()?;
        while self.eat(">>") {
            self.deeper()?;
            locator = self.terms()?.within(locator);
        }
        Ok(locator)
    }

    fn nested(&mut self) -> Result<Locator> {
        self.deeper()?;
        self.open += 1;
        let inner = self.options()?;
        self.open -= 1;
        if self.eat(")") { Ok(inner) } else { Err(invalid("a ( is not closed").hint("add the closing )")) }
    }

    fn terms(&mut self) -> Result<Locator> {
        let mut locator = Locator::default();
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || ["||", ">>", ")"].iter().any(|end| self.rest.starts_with(end)) {
                break;
            }
            self.term(&mut locator)?;
        }
        match (locator.filters.is_empty(), locator.inside.is_some()) {
            (false, _) => Ok(locator),
            // `windowtitle=` alone means the window itself.
            (true, true) => Ok(locator.inside.map(|scope| *scope).unwrap_or_default()),
            (true, false) => Err(invalid("the selector, or a part of it, describes nothing")
                .hint("give a role, label, text or id, as in 'role=button label=Save'")),
        }
    }

    fn bare(&mut self) -> &str {
        let ends = |(at, c): &(usize, char)| {
            c.is_whitespace() || (*c == ')' && self.open > 0) || self.rest[*at..].starts_with("||")
        };
        let (word, rest) = self.rest.split_at(self.rest.char_indices().find(ends).map_or(self.rest.len(), |end| end.0));
        self.rest = rest;
        word
    }

    fn value(&mut self, key: &str) -> Result<String> {
        if starts_with_quote(self.rest) {
            let (value, rest) = read_quoted(self.rest)?;
            self.rest = rest;
            return Ok(value);
        }
        match self.bare() {
            "" => Err(invalid(format!("{key}= has no value")).hint(format!(r#"write {key}="" for the empty text"#))),
            value => Ok(value.to_owned()),
        }
    }

    fn term(&mut self, locator: &mut Locator) -> Result<()> {
        if self.rest.starts_with('@') {
            let reference = self.bare().parse()?;
            locator.filters.push((self.resolve)(reference)?);
            return Ok(());
        }
        let start = self.rest;
        let (key, rest) = split_key(start);
        if let Some(rest) = rest.strip_prefix('(') {
            self.rest = rest;
            let inner = self.nested()?;
            locator.filters.push(match (key.as_str(), SIDES.iter().find(|(name, _)| *name == key)) {
                (_, Some((_, side))) => Filter::Beside(*side, inner),
                ("has", _) => Filter::Has(inner),
                ("without", _) => Filter::HasNot(inner),
                ("", _) => match (&inner.filters[..], &inner.inside, inner.nth) {
                    ([options @ Filter::FirstOf(_)], None, None) => options.clone(),
                    _ => Filter::FirstOf(vec![inner]),
                },
                _ => return Err(unknown_term(start, &key)),
            });
            return Ok(());
        }
        let operator = ["=", "*=", "~="].into_iter().find(|operator| rest.starts_with(operator));
        self.rest = &rest[operator.map_or(0, str::len)..];
        let value = operator.map(|_| self.value(&key)).transpose()?;
        if !TEXT_KEYS.contains(&key.as_str()) {
            locator.filters.extend(state(&key, value.as_deref()).ok_or_else(|| unknown_term(start, &key))??);
            return Ok(());
        }
        let value = value.ok_or_else(|| unknown_term(start, &key))?;
        let pattern = match operator {
            Some("=") => Pattern::Whole(value.clone()),
            _ if matches!(key.as_str(), "role" | "css" | "nth") => {
                return Err(invalid(format!("{key} takes only =")).hint(format!("write {key}=…")));
            }
            Some("*=") => Pattern::Part(value.clone()),
            _ => Pattern::Regex(value.clone()),
        };
        pattern.matcher()?;
        match key.as_str() {
            "role" => locator.filters.push(Filter::Role(role(&value)?)),
            "label" | "name" => locator.filters.push(Filter::Name(pattern)),
            "text" => locator.filters.push(Filter::Text(pattern)),
            "placeholder" => locator.filters.push(Filter::Placeholder(pattern)),
            "id" => locator.filters.push(Filter::TestId(pattern)),
            "value" => locator.filters.push(Filter::Value(pattern)),
            "css" => locator.filters.push(Filter::Css(value)),
            "windowtitle" => *locator = std::mem::take(locator).within(Locator::named(Role::Window, pattern)),
            "appname" => *locator = std::mem::take(locator).within(Locator::named(Role::Application, pattern)),
            _ => {
                let wrong = |_| invalid(format!("nth={} is not a number", quote(&value))).hint("count from 0, or -1");
                locator.nth = Some(value.parse().map_err(wrong)?);
            }
        }
        if matches!(key.as_str(), "windowtitle" | "appname") { self.deeper() } else { Ok(()) }
    }
}

/// The filter for a state term, or `None` if `key` names no state.
fn state(key: &str, value: Option<&str>) -> Option<Result<Option<Filter>>> {
    let known = STATES.iter().find(|(name, ..)| *name == key);
    if known.is_none() && !matches!(key, "visible" | "hidden" | "hittable") {
        return None;
    }
    let Ok(wanted) = value.unwrap_or("true").to_ascii_lowercase().parse::<bool>() else {
        return Some(Err(invalid(format!("{key} is true or false")).hint(format!("write {key} or {key}=false"))));
    };
    Some(match (known, key, wanted) {
        (Some((_, state, has)), ..) => Ok(Some(Filter::State(*state, *has == wanted))),
        (_, "hittable", true) => Ok(Some(Filter::State(State::Enabled, true))),
        (_, "visible", true) | (_, "hidden", false) => Ok(None),
        _ => Err(invalid("a selector matches only what a person can see and reach").hint("use the condition `absent`")),
    })
}

fn unknown_term(term: &str, key: &str) -> Error {
    let word = term.split_whitespace().next().unwrap_or_default();
    let digits = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    if word.rsplit([':', '@']).next().and_then(|last| last.strip_prefix('e')).is_some_and(digits)
        && let Err(error) = word.parse::<Ref>()
    {
        return error;
    }
    let hint = match suggest(key, TEXT_KEYS).filter(|_| word.contains('=')) {
        Some(near) => format!("did you mean {near}=?"),
        None => {
            r#"write key=value, with quotes around spaces: 'role=button label="Sign in"' or 'text="Sign in"'"#.into()
        }
    };
    invalid(format!("{} is not a selector term", quote(&shorten(word, 40)))).hint(hint)
}

/// A role by our name for it, or by the platform's name that agent-device scripts use.
fn role(name: &str) -> Result<Role> {
    let lower = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let short = lower.rsplit('.').next().unwrap_or_default().trim_start_matches("xcuielementtype");
    let alias = match short {
        "textfield" | "securetextfield" | "edittext" | "textarea" | "entry" | "passwordtext" => Some(Role::Textbox),
        "searchfield" => Some(Role::Searchbox),
        "statictext" | "textview" | "label" => Some(Role::Text),
        "imagebutton" | "pushbutton" | "togglebutton" => Some(Role::Button),
        "imageview" | "img" | "icon" => Some(Role::Image),
        "radiobutton" => Some(Role::Radio),
        "seekbar" => Some(Role::Slider),
        "spinner" | "picker" | "popupbutton" | "select" => Some(Role::Combobox),
        "listview" | "recyclerview" | "collectionview" | "collection" => Some(Role::List),
        "tabbar" | "segmentedcontrol" => Some(Role::TabList),
        "navigationbar" => Some(Role::Navigation),
        "progressindicator" | "activityindicator" => Some(Role::ProgressBar),
        "sheet" => Some(Role::Dialog),
        "webview" => Some(Role::Document),
        "other" | "view" | "viewgroup" | "scrollview" | "scrollarea" => Some(Role::Generic),
        _ => None,
    };
    role_named(short).or(alias).ok_or_else(|| {
        let near = suggest(short, ROLES.iter().map(|role| role.as_str())).unwrap_or("button");
        invalid(format!("{} is not a role", quote(&shorten(name, 40))))
            .hint(format!("use a role that snapshots show, such as {near}"))
    })
}
