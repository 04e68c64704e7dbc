//! YAML as a tree that knows its lines, with limits on size and depth that stop an alias bomb.

use std::collections::HashMap;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle};
use uiproof_core::text::{false_space_in, is_false_space};
use uiproof_core::{Code, Error};

use crate::script::invalid;

const MAX_NODES: usize = 100_000;
const MAX_LEVELS: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub line: u32,
    pub value: Arc<Value>,
    /// Whether it is text without quotes, which may stand for a number or a flag.
    is_plain: bool,
    /// How many nodes it would be with its aliases written out. Long text counts for more.
    size: usize,
    levels: usize,
}

#[derive(Debug)]
pub(super) enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &*self.value { Some(text) } else { None }
    }

    /// The number or the flag that it is to a YAML reader, if it is one.
    pub fn typed(&self) -> Option<serde_json::Value> {
        let value: serde_json::Value = self.text().filter(|_| self.is_plain)?.to_ascii_lowercase().parse().ok()?;
        (value.is_number() || value.is_boolean()).then_some(value)
    }

    pub fn is_null(&self) -> bool {
        matches!(*self.value, Value::Null)
    }

    /// A list as the value of `key` in a map. Anything else stays as it is.
    pub fn list_under(self, key: &str) -> Node {
        let Value::List(_) = &*self.value else { return self };
        let key = Node { value: Arc::new(Value::Text(key.to_owned())), ..Node::null(self.line) };
        Node { value: Arc::new(Value::Map(vec![(key, self.clone())])), ..self }
    }

    pub fn null(line: u32) -> Node {
        Node { line, value: Arc::new(Value::Null), is_plain: false, size: 1, levels: 1 }
    }
}

/// A list or map whose end has not come yet.
struct Open {
    line: u32,
    anchor: usize,
    items: Vec<Node>,
}

/// The start of a line, up to its value: the indentation, any dash, and any key with the character after its colon.
fn structure_of(line: &str) -> &str {
    let is_space = |c: char| c == ' ' || is_false_space(c);
    let rest = line.trim_start_matches(|c| is_space(c) || c == '-');
    let value = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').strip_prefix(':');
    &line[..line.len() - value.map_or(rest, |value| value.trim_start_matches(is_space)).len()]
}

/// The documents in `text`, or what is wrong and its line.
pub(super) fn parse(text: &str) -> Result<Vec<Node>, (u32, Error)> {
    let (mut documents, mut open, mut anchors) = (Vec::new(), Vec::<Open>::new(), HashMap::<usize, Node>::new());
    let too_much = |line, what: String| {
        let error = Error::new(Code::LimitExceeded, format!("the YAML has over {what} with its aliases written out"));
        Err((line, error.hint("use fewer aliases; share steps through `runFlow`")))
    };
    let lines: Vec<&str> = text.lines().collect();
    let false_space = |line: usize| {
        let space = false_space_in(structure_of(lines.get(line.checked_sub(1)?)?), Code::InvalidArgs)?;
        Some((line as u32, space))
    };
    let mut total = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|cause| {
            // The parser may notice only on a later line.
            if let Some(space) = (1..=cause.marker().line()).rev().take(3).find_map(false_space) {
                return space;
            }
            let error = invalid(format!("this is not YAML: {}", cause.info()));
            (
                cause.marker().line() as u32,
                error.hint("indent with spaces, and quote text that holds `: ` or starts with a mark"),
            )
        })?;
        let line = span.start.line() as u32;
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                // YAML takes such a space for a letter, so the line would quietly mean something else.
                let spanned = span.start.line()..=span.end.line();
                spanned.filter(|_| style == ScalarStyle::Plain).find_map(false_space).map_or(Ok(()), Err)?;
                let null = style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null");
                let size = 1 + text.len() / 64;
                total += size;
                let value = Arc::new(if null { Value::Null } else { Value::Text(text.into_owned()) });
                (Node { line, value, is_plain: style == ScalarStyle::Plain, size, levels: 1 }, anchor)
            }
            Event::Alias(anchor) => {
                let inside_itself = || (line, invalid("an alias lies inside its own anchor").hint("remove it"));
                let node = anchors.get(&anchor).cloned().ok_or_else(inside_itself)?;
                total += node.size;
                (node, 0)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push(Open { line, anchor, items: Vec::new() });
                if open.len() > MAX_LEVELS {
                    return too_much(line, format!("{MAX_LEVELS} levels"));
                }
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { line, anchor, items }) = open.pop() else { continue };
                let size = 1 + items.iter().map(|item| item.size).sum::<usize>();
                let levels = 1 + items.iter().map(|item| item.levels).max().unwrap_or(0);
                let value = if matches!(event, Event::MappingEnd) { pairs(&items) } else { Value::List(items) };
                total += 1;
                (Node { line, value: Arc::new(value), is_plain: false, size, levels }, anchor)
            }
            _ => continue,
        };
        if total > MAX_NODES {
            return too_much(line, format!("{MAX_NODES} nodes"));
        }
        if node.levels > MAX_LEVELS {
            return too_much(line, format!("{MAX_LEVELS} levels"));
        }
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        open.last_mut().map_or(&mut documents, |open| &mut open.items).push(node);
    }
    Ok(documents)
}

fn pairs(items: &[Node]) -> Value {
    Value::Map(items.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone())).collect())
}
