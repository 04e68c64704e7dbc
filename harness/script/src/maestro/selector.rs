//! Maestro's selectors and points as our locators and spots.

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Direction, Filter, Locator, Pattern, Result, State};

use super::fields::{Fields, Scope};
use super::yaml::{Node, Value};
use crate::script::{Spot, invalid, showing, unsupported};

const STATES: [(&str, State); 4] = [
    ("enabled", State::Enabled),
    ("checked", State::Checked),
    ("focused", State::Focused),
    ("selected", State::Selected),
];
const SIDES: [(&str, Direction); 4] =
    [("above", Direction::Up), ("below", Direction::Down), ("leftOf", Direction::Left), ("rightOf", Direction::Right)];

/// Maestro's text is a regular expression for the whole text, or else that very text, in any letter case.
fn pattern(text: &str) -> Result<Pattern> {
    let is_literal = |text: &str| !text.contains(|c| r"\.+*?()|[]{}^$".contains(c));
    let inner = text.strip_prefix(".*").and_then(|rest| rest.strip_suffix(".*"));
    match inner.filter(|inner| is_literal(inner) && !inner.is_empty() && inner.trim() == *inner) {
        Some(inner) => return Ok(Pattern::Part(inner.to_owned())),
        None if is_literal(text) => return Ok(Pattern::Whole(text.to_owned())),
        None => {}
    }
    // What only Java's dialect has would silently match nothing here, and so prove any absence.
    let only_java = || unsupported(format!("the regular expression {}", quote(&shorten(text, 60))));
    let hint = "there are no look-arounds, back-references, possessive marks or \\p classes";
    let possessive = ["*+", "?+", "}+"].iter().any(|mark| text.contains(mark) && !text.contains(&format!("\\{mark}")));
    match Pattern::Regex(text.to_owned()).matcher() {
        Ok(_) if possessive => Err(only_java().hint(hint)),
        Ok(_) => Ok(Pattern::Regex(format!("(?i)^(?:{text}|{})$", regex_lite::escape(text)))),
        Err(_) if text.contains("(?") || text.contains(['\\', '[']) => Err(only_java().hint(hint)),
        Err(_) => Ok(Pattern::Whole(text.to_owned())),
    }
}

/// A selector that stands by itself: bare text, or a map.
pub(super) fn nested(node: &Node, owner: &str, scope: &Scope) -> Result<Locator> {
    let mut fields = Fields::of(node, owner, "text", scope)?;
    // On a selector these two mean nothing; the command's own count.
    fields.node("optional");
    fields.node("label");
    let locator = locator(&mut fields)?;
    fields.finish().map(|()| locator)
}

/// The selector among a command's keys.
pub(super) fn locator(fields: &mut Fields) -> Result<Locator> {
    let (mut locator, scope) = (Locator::default(), fields.scope);
    let filters = &mut locator.filters;
    if let Some(id) = fields.text("id")? {
        // A package's dots are not meant as wild cards, and the tree holds ids without their package.
        let short = id.split_once(":id/").map_or(id.as_str(), |(_, short)| short);
        filters.push(Filter::TestId(pattern(short)?));
    }
    filters.extend(fields.text("css")?.map(Filter::Css));
    for (key, state) in STATES {
        filters.extend(fields.flag(key)?.map(|has| Filter::State(state, has)));
    }
    for (key, side) in SIDES {
        if let Some(anchor) = fields.node(key) {
            filters.push(Filter::Beyond(side, nested(&anchor, key, scope)?));
        }
    }
    let mut inside = Vec::from_iter(fields.node("containsChild"));
    if let Some(descendants) = fields.node("containsDescendants") {
        let Value::List(each) = &*descendants.value else { return Err(fields.wrong("needs a list of descendants")) };
        inside.extend(each.iter().cloned());
    }
    for inner in &inside {
        filters.push(Filter::Has(nested(inner, "containsChild", scope)?));
    }
    // It comes last, so that it chooses among the elements that pass the other filters.
    if let Some(text) = fields.text("text")? {
        filters.extend(showing(pattern(&text)?).filters);
    }
    locator.inside = fields.node("childOf").map(|outer| nested(&outer, "childOf", scope)).transpose()?.map(Box::new);
    locator.nth = fields.number("index")?;
    if locator.filters.is_empty() {
        fields.finish()?;
        return Err(fields.wrong("needs `text` or `id`"));
    }
    Ok(locator)
}

/// `50%, 75%` or `120, 300`.
pub(super) fn spot(text: &str) -> Result<Spot> {
    let number = |part: &str| part.trim().trim_end_matches('%').trim().parse().ok().filter(|n: &f64| n.is_finite());
    let spot = text.split_once(',').and_then(|(x, y)| match (number(x)?, number(y)?, text.matches('%').count()) {
        (x, y, 0) => Some(Spot { x, y, relative: false }),
        (x @ 0.0..=100.0, y @ 0.0..=100.0, 2) => Some(Spot { x: x / 100.0, y: y / 100.0, relative: true }),
        _ => None,
    });
    spot.ok_or_else(|| {
        invalid(format!("{} is not a point", quote(&shorten(text, 40)))).hint("write 50%, 75% or 120, 300")
    })
}
