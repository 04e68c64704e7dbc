//! Locators and conditions as expressions of the `uiproof` crate. Text gets into code only through [`string`].

use std::path::Path;
use std::time::Duration;

use uiproof_core::{
    Area, Check, Claim, Condition, Entry, Error, Filter, Locator, Mask, Pattern, Property, RequestPattern, Result,
    Role, State, StubRule, TreeSource, VisualCheck,
};

use super::secrets;
use crate::script::{showing, unsupported};

/// The roles that have a function of their own.
const SHORT: [(Role, &str); 16] = [
    (Role::Alert, "alert"),
    (Role::Button, "button"),
    (Role::Cell, "cell"),
    (Role::Checkbox, "checkbox"),
    (Role::Combobox, "combobox"),
    (Role::Dialog, "dialog"),
    (Role::Heading, "heading"),
    (Role::Image, "image"),
    (Role::Link, "link"),
    (Role::MenuItem, "menu_item"),
    (Role::Option, "option"),
    (Role::Radio, "radio"),
    (Role::Slider, "slider"),
    (Role::Switch, "switch"),
    (Role::Tab, "tab"),
    (Role::Textbox, "textbox"),
];

pub(super) fn no_rust(what: &str) -> Error {
    unsupported(format!("{what} in a contract")).hint("say it in another way, or keep this part as a script")
}

/// A string literal. Quotes, line ends, control characters and direction overrides are all escaped.
/// Text that had secrets in it becomes an expression that reads them from the environment.
pub(super) fn string(text: &str) -> String {
    if !secrets::has_variable(text) {
        return format!("{text:?}");
    }
    let mut values = String::new();
    let template = secrets::fill_in(&text.replace('{', "{{").replace('}', "}}"), |name| {
        values += &format!(", variable({name:?})");
        "{}".to_owned()
    });
    format!("format!({template:?}{values}).as_str()")
}

pub(super) fn path(path: &Path) -> String {
    string(&path.to_string_lossy())
}

pub(super) fn duration(time: Duration) -> String {
    match time.as_millis() {
        millis if millis % 1000 == 0 => format!("secs({})", millis / 1000),
        millis => format!("millis({millis})"),
    }
}

pub(super) fn entry(entry: &Entry) -> String {
    match entry {
        Entry::Plain(text) => string(text),
        Entry::Secret { name, .. } => format!("secret({})", string(name)),
    }
}

pub(super) fn stub(rule: &StubRule) -> String {
    let mut code = rule.reply.as_ref().map_or("Stub::fail()".to_owned(), |reply| {
        let [kind, body] = [&reply.content_type, &reply.body].map(|text| string(text));
        let headers = reply.headers.iter().map(|(name, value)| format!(".header({}, {})", string(name), string(value)));
        format!("Stub::status({}).content_type({kind}).body({body}){}", reply.status, headers.collect::<String>())
    });
    code.extend((!rule.delay.is_zero()).then(|| format!(".delay({})", duration(rule.delay))));
    code.extend(rule.method.as_ref().map(|method| format!(".method({})", string(method))));
    code.extend(rule.times.map(|times| format!(".times({times})")));
    code
}

fn request(request: &RequestPattern) -> String {
    let mut code = format!("request({})", pattern(&request.url));
    code.extend(request.method.as_ref().map(|method| format!(".method({})", string(method))));
    for (kind, pairs) in [("header", &request.headers), ("field", &request.fields)] {
        code.extend(pairs.iter().map(|(name, value)| format!(".{kind}({}, {})", string(name), pattern(value))));
    }
    code.extend(request.json.as_ref().map(|json| format!(".json({})", string(json))));
    code.extend(request.body_part.as_ref().map(|part| format!(".body_containing({})", string(part))));
    code
}

pub(super) fn pattern(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Whole(text) => string(text),
        Pattern::Part(text) => format!("containing({})", string(text)),
        Pattern::Regex(text) => format!("regex({})", string(text)),
    }
}

fn state(state: State, has: bool) -> Result<&'static str> {
    let (yes, no) = match state {
        State::OnScreen if !has => return Err(no_rust("`not on screen`")),
        State::OnScreen => ("on_screen", ""),
        State::Enabled => ("enabled", "disabled"),
        State::Checked => ("checked", "unchecked"),
        State::Selected => ("selected", "unselected"),
        State::Expanded => ("expanded", "collapsed"),
        State::Focused => ("focused", "unfocused"),
        State::Editable => ("editable", "read_only"),
    };
    Ok(if has { yes } else { no })
}

/// Whether a filter has only a method in Rust, and no function that a locator could start with.
fn only_narrows(filter: &Filter) -> bool {
    matches!(filter, Filter::State(..) | Filter::Has(_) | Filter::HasNot(_) | Filter::Beside(..) | Filter::Beyond(..))
}

/// Writes expressions, and remembers whether one of them calls the file's own `showing`.
#[derive(Default)]
pub(super) struct Expressions {
    pub uses_showing: bool,
}

impl Expressions {
    pub fn locator(&mut self, locator: &Locator) -> Result<String> {
        let mut filters: Vec<&Filter> = locator.filters.iter().collect();
        filters.sort_by_key(|filter| match filter {
            Filter::Role(_) => 0,
            Filter::State(..) | Filter::Beside(..) | Filter::Beyond(..) | Filter::HasNot(_) => 3,
            Filter::Has(_) => 2,
            _ => 1,
        });
        let pair = match &filters[..] {
            [Filter::Role(role), Filter::Name(name), ..] => short(*role).zip(Some(name)),
            [Filter::Role(Role::Row), Filter::Has(inner), ..] => Some("row").zip(only_text(inner)),
            [Filter::Role(Role::ListItem), Filter::Has(inner), ..] => Some("list_item").zip(only_text(inner)),
            _ => None,
        };
        let (mut code, rest) = match (pair, &filters[..]) {
            (Some((function, words)), _) => (format!("{function}({})", pattern(words)), &filters[2..]),
            (None, all @ [first, ..]) if only_narrows(first) => ("element()".to_owned(), all),
            (None, [first, rest @ ..]) => (self.start(first)?, rest),
            (None, []) => return Err(no_rust("a locator that describes nothing")),
        };
        for filter in rest {
            code += &match filter {
                Filter::Name(name) => format!(".named({})", pattern(name)),
                Filter::Text(words) => format!(".with_text({})", pattern(words)),
                Filter::Value(value) => format!(".with_value({})", pattern(value)),
                Filter::State(which, has) => format!(".if_{}()", state(*which, *has)?),
                Filter::Has(inner) => format!(".has({})", self.locator(inner)?),
                Filter::HasNot(inner) => format!(".without({})", self.locator(inner)?),
                Filter::Beyond(side, anchor) => format!(".beyond(Direction::{side:?}, {})", self.locator(anchor)?),
                Filter::Beside(side, anchor) => format!(".beside(Direction::{side:?}, {})", self.locator(anchor)?),
                other => format!(".and({})", self.start(other)?),
            };
        }
        if let Some(outer) = &locator.inside {
            code += &format!(".inside({})", self.locator(outer)?);
        }
        Ok(match locator.nth {
            None => code,
            Some(0) => code + ".first()",
            Some(-1) => code + ".last()",
            Some(nth @ 1..) => format!("{code}.nth({nth})"),
            Some(_) => return Err(no_rust("counting from the end, other than the last,")),
        })
    }

    /// The locator that has only this filter.
    fn start(&mut self, filter: &Filter) -> Result<String> {
        Ok(match filter {
            Filter::Role(role) => format!("role(Role::{role:?})"),
            Filter::Name(name) => format!("label({})", pattern(name)),
            Filter::Text(words) => format!("text({})", pattern(words)),
            Filter::Placeholder(hint) => format!("placeholder({})", pattern(hint)),
            Filter::TestId(id) => format!("id({})", pattern(id)),
            Filter::Value(value) => format!("value({})", pattern(value)),
            Filter::Css(selector) => format!("css({})", string(selector)),
            Filter::FirstOf(options) => {
                if let Some([Filter::Name(words)]) = options.first().map(|first| &first.filters[..])
                    && showing(words.clone()).filters[0] == *filter
                {
                    self.uses_showing = true;
                    return Ok(format!("showing({})", pattern(words)));
                }
                let options = options.iter().map(|option| self.locator(option)).collect::<Result<Vec<_>>>()?;
                let chain = options.into_iter().reduce(|code, option| format!("{code}.or({option})"));
                chain.ok_or_else(|| no_rust("a locator that describes nothing"))?
            }
            Filter::Node(_) => return Err(no_rust("a ref whose element is no longer known")),
            _ => return Err(no_rust("a locator with no role, words or id")),
        })
    }

    pub fn check(&mut self, check: &Check) -> Result<String> {
        let within = check.within.map(|time| format!(".within({})", duration(time)));
        Ok(self.condition(&check.condition)? + &within.unwrap_or_default())
    }

    fn condition(&mut self, condition: &Condition) -> Result<String> {
        Ok(match condition {
            Condition::Element { target, claim } => {
                let claim = match claim {
                    Claim::Visible => "visible()".to_owned(),
                    Claim::Absent => "absent()".to_owned(),
                    Claim::Gone => "gone()".to_owned(),
                    Claim::Is(which, has) => format!("{}()", state(*which, *has)?),
                    Claim::Text(words) => format!("text({})", pattern(words)),
                    Claim::Value(value) => format!("value({})", pattern(value)),
                    Claim::Count(count) => format!("count({count})"),
                    Claim::Property(Property::Attribute(name), Some(value)) => {
                        format!("attribute({}, {})", string(name), pattern(value))
                    }
                    Claim::Property(Property::Attribute(name), None) => format!("has_attribute({})", string(name)),
                    Claim::Property(Property::Style(name), Some(value)) => {
                        format!("style({}, {})", string(name), pattern(value))
                    }
                    Claim::Property(Property::Style(_), None) => return Err(no_rust("a style without a value")),
                };
                format!("{}.{claim}", self.locator(target)?)
            }
            Condition::Url(url) => format!("url({})", pattern(url)),
            Condition::Title(title) => format!("title({})", pattern(title)),
            Condition::Log(line) => format!("log({})", pattern(line)),
            Condition::Response { method, url, status } => {
                let method = method.as_ref().map(|method| format!(".method({})", string(method)));
                let status = status.map(|status| format!(".status({status})"));
                format!("response({}){}{}", pattern(url), method.unwrap_or_default(), status.unwrap_or_default())
            }
            Condition::Request(wanted) => request(wanted),
            Condition::Not(inner) => self.condition(inner)? + ".not()",
            Condition::Accessible(audit) => {
                let mut code = "accessible()".to_owned();
                for (method, locator) in
                    audit.root.iter().map(|it| ("inside", it)).chain(audit.except.iter().map(|it| ("except", it)))
                {
                    code += &format!(".{method}({})", self.locator(locator)?);
                }
                code.extend(audit.ignored.iter().map(|rule| format!(".ignore(Rule::{rule:?})")));
                code
            }
            Condition::Tokens(most) => format!("tokens_at_most({most})"),
            Condition::PageError => "page_error()".to_owned(),
            Condition::HttpError => "http_error()".to_owned(),
            Condition::MatchesTree { root, pattern } => {
                let root = root.as_ref().map(|root| self.locator(root)).transpose()?;
                let root = root.map(|root| root + ".").unwrap_or_default();
                match pattern {
                    TreeSource::Inline(text) => format!("{root}matches_tree({})", string(text)),
                    TreeSource::File(file) => format!("{root}matches_tree_file({})", path(file)),
                }
            }
            Condition::Looks(look) => self.look(look)?,
            Condition::Holds(_) => return Err(no_rust("a closure")),
            Condition::Ready { .. } => return Err(no_rust("`ready`").hint("write the elements as a #[screen] enum")),
        })
    }

    fn look(&mut self, look: &VisualCheck) -> Result<String> {
        let mut code = format!("{}({})", if look.design { "matches_design" } else { "looks_like" }, string(&look.name));
        code += &match &look.area {
            Area::Screen => String::new(),
            Area::Page => ".whole_page()".to_owned(),
            Area::Element(target) => format!(".of({})", self.locator(target)?),
        };
        for mask in &look.masks {
            code += &match mask {
                Mask::Element(target) => format!(".mask({})", self.locator(target)?),
                Mask::Rect(r) => format!(".mask_rect({:?}, {:?}, {:?}, {:?})", r.x, r.y, r.width, r.height),
            };
        }
        code.extend(look.tolerance.map(|distance| format!(".tolerance({distance:?})")));
        code.extend(look.design_nodes.as_ref().map(|file| format!(".nodes({})", path(file))));
        Ok(code)
    }
}

fn short(role: Role) -> Option<&'static str> {
    SHORT.iter().find(|(known, _)| *known == role).map(|(_, function)| *function)
}

fn only_text(locator: &Locator) -> Option<&Pattern> {
    match (&locator.filters[..], &locator.inside, locator.nth) {
        ([Filter::Text(words)], None, None) => Some(words),
        _ => None,
    }
}
