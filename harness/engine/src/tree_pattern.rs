//! Tree patterns: an outline of the elements that a screen must hold, in order.
//!
//! A line is `role "name" = "value" [state]`, where all but the role is optional and a text may be a `/regex/`.
//! Indenting puts an element inside the one above. Whatever the pattern does not mention is ignored.

use std::ops::Range;
use std::path::Path;

use uiproof_core::text::{Matcher, quote, suggest};
use uiproof_core::{Code, Error, Pattern, ROLES, Result, Role, Snapshot, TreeSource, longest_rising, role_named};

const HEADER: &str = "# uiproof tree ";
const VERSION: &str = "2";
const MAX_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 64;
const STATES: &[&str] =
    &["checked", "unchecked", "mixed", "selected", "expanded", "collapsed", "disabled", "enabled", "modal", "inert"];

pub(crate) struct TreePattern(Vec<Item>);

struct Item {
    line: String,
    role: Role,
    name: Option<Matcher>,
    text: Option<Matcher>,
    value: Option<Matcher>,
    states: Vec<String>,
    children: Vec<Item>,
}

/// The visible part of a snapshot, as a pattern that it fits.
pub(crate) fn write(tree: &Snapshot) -> String {
    let seen = tree.nodes().iter().filter(|node| node.unseen.is_none());
    let nodes = seen.map(|node| uiproof_core::Node { unread: None, ..node.clone() }).collect();
    format!("{HEADER}{VERSION}\n{}", Snapshot::new(tree.viewport, nodes).render())
}

impl TreePattern {
    pub fn load(source: &TreeSource, root: &Path) -> Result<Self> {
        let path = match source {
            TreeSource::Inline(text) => return Self::parse(text, "the tree pattern"),
            TreeSource::File(path) => path,
        };
        let file = root.join(path);
        let text = match std::fs::metadata(&file) {
            Ok(found) if found.len() > MAX_BYTES => {
                return Err(Error::new(Code::LimitExceeded, format!("{} is larger than 1 MiB", path.display()))
                    .hint("match a smaller part of the screen"));
            }
            found => found.and_then(|_| std::fs::read_to_string(&file)),
        };
        let text = text.map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => {
                Error::new(Code::BaselineMissing, format!("{} does not exist", path.display()))
                    .hint("copy actual.tree from the evidence, and delete the lines that do not matter")
            }
            _ => Error::new(Code::InvalidConfig, format!("cannot read {}: {cause}", path.display()))
                .hint("save it as UTF-8 text"),
        })?;
        Self::parse(&text, &path.display().to_string())
    }

    fn parse(text: &str, name: &str) -> Result<Self> {
        let mut open: Vec<(usize, Item)> = Vec::new();
        let mut roots = Vec::new();
        let close = |open: &mut Vec<(usize, Item)>, roots: &mut Vec<Item>, indent: usize| {
            while let Some((_, item)) = open.pop_if(|(own, _)| *own >= indent) {
                open.last_mut().map_or(&mut *roots, |(_, parent)| &mut parent.children).push(item);
            }
        };
        let mut flags = "";
        for (index, line) in text.trim_start_matches('\u{feff}').split('\n').enumerate() {
            let bad = |cause: String| {
                Error::new(Code::InvalidArgs, format!("line {} of {name}: {cause}", index + 1))
                    .hint("write each line as: role \"name\" = \"value\" [state]")
            };
            let words = line.trim();
            match words.strip_prefix(HEADER) {
                // In format 1, regular expressions ignore letter case.
                Some("1") => flags = "(?i)",
                Some(VERSION) | None => {}
                Some(other) => return Err(bad(format!("format {} is not known", quote(other))).hint("update uiproof")),
            }
            if words.is_empty() || words.starts_with('#') {
                continue;
            }
            let indent = line.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum();
            close(&mut open, &mut roots, indent);
            if open.len() == MAX_DEPTH {
                return Err(bad(format!("it is nested more than {MAX_DEPTH} deep")));
            }
            open.push((indent, Item::parse(words, flags).map_err(bad)?));
        }
        close(&mut open, &mut roots, 0);
        if roots.is_empty() {
            return Err(Error::new(Code::InvalidArgs, format!("{name} is empty, and would fit anything"))
                .hint("list an element"));
        }
        Ok(TreePattern(roots))
    }

    /// The nodes that fit a line with none below it, or one that gives a text, each with whether that line has words.
    /// Whether the others are seen follows from these.
    pub fn innermost_matches(&self, tree: &Snapshot) -> Vec<(usize, bool)> {
        let (mut items, mut found) = (Vec::from_iter(&self.0), Vec::new());
        while let Some(item) = items.pop() {
            items.extend(&item.children);
            if item.children.is_empty() || item.text.is_some() {
                let words = item.name.is_some() || item.text.is_some();
                found.extend((0..tree.nodes().len()).filter(|at| item.fits(tree, *at)).map(|at| (at, words)));
            }
        }
        found
    }

    /// What keeps the tree, or the element at `scope`, from fitting: one line each, and none if it fits.
    pub fn differences(&self, tree: &Snapshot, scope: Option<usize>) -> Vec<String> {
        let range = scope.map_or(0..tree.nodes().len(), |at| at..tree.descendants(at).end);
        let mut lines = Vec::new();
        explain(&self.0, tree, range, 0, &mut lines);
        lines
    }
}

/// Whether `items` are found in `range` in their order.
fn fit(items: &[Item], tree: &Snapshot, mut range: Range<usize>) -> bool {
    items.iter().all(|item| {
        let Some(first) = range.clone().find(|at| item.fits_whole(tree, *at)) else { return false };
        // A match inside the first one ends sooner, and leaves more room for the rest.
        let inner = tree.descendants(first).filter(|at| item.fits_whole(tree, *at));
        range.start = inner.chain([first]).map(|at| tree.descendants(at).end).min().unwrap_or(range.end);
        true
    })
}

fn explain(items: &[Item], tree: &Snapshot, range: Range<usize>, depth: usize, lines: &mut Vec<String>) {
    if fit(items, tree, range.clone()) {
        return;
    }
    let mut places: Vec<Option<usize>> = vec![None; items.len()];
    // Whole matches claim their elements first, then those that differ inside, then those that only share a role.
    let tests: [fn(&Item, &Snapshot, usize) -> bool; 4] =
        [Item::fits_whole, Item::fits, Item::is_named, Item::has_role];
    for test in tests {
        for index in 0..items.len() {
            if places[index].is_none() {
                places[index] = range.clone().find(|at| !places.contains(&Some(*at)) && test(&items[index], tree, *at));
            }
        }
    }
    let fitting = items.iter().zip(&places).filter_map(|(item, place)| place.filter(|at| item.fits(tree, *at)));
    let in_order = longest_rising(&fitting.collect::<Vec<_>>());
    let (indent, known) = ("  ".repeat(depth), lines.len());
    for (item, place) in items.iter().zip(places) {
        match place {
            None => lines.push(format!("{indent}- {}", item.line)),
            Some(at) if !item.fits(tree, at) => lines.push(format!("{indent}~ {} → {}", item.line, tree.line(at))),
            Some(at) => {
                if !in_order.contains(&at) {
                    lines.push(format!("{indent}> {} moved", item.line));
                } else if !item.fits_whole(tree, at) {
                    lines.push(format!("{indent}  {}", item.line));
                }
                explain(&item.children, tree, tree.descendants(at), depth + 1, lines);
            }
        }
    }
    if lines.len() == known {
        lines.push(format!("{indent}> elements that should follow each other lie inside one another"));
    }
}

impl Item {
    fn parse(line: &str, flags: &str) -> Result<Item, String> {
        let words = line.trim_start_matches("- ");
        let (role, mut rest) = words.split_at(words.find(|c: char| !c.is_alphanumeric()).unwrap_or(words.len()));
        let role = role_named(&role.to_ascii_lowercase()).ok_or_else(|| {
            let guess =
                suggest(role, ROLES.iter().map(|role| role.as_str())).map(|role| format!("; did you mean `{role}`?"));
            format!("{} is not a role{}", quote(role), guess.unwrap_or_default())
        })?;
        let mut item = Item {
            line: words.to_owned(),
            role,
            name: None,
            text: None,
            value: None,
            states: Vec::new(),
            children: Vec::new(),
        };
        loop {
            rest = rest.trim_start();
            if rest.is_empty() || rest == ":" {
                return Ok(item);
            } else if let Some(state) = rest.strip_prefix('[') {
                let (state, after) = state.split_once(']').ok_or("a `[` is not closed")?;
                let state = state.trim().to_ascii_lowercase();
                if !STATES.contains(&state.as_str()) {
                    return Err(format!("{} is not one of the states {}", quote(&state), STATES.join(", ")));
                }
                item.states.push(state);
                rest = after;
            } else {
                let value = rest.strip_prefix('=');
                let (matcher, after) = text_at(value.map_or(rest, str::trim_start), flags)?;
                let slot = if value.is_some() {
                    &mut item.value
                } else if item.name.is_none() {
                    &mut item.name
                } else {
                    &mut item.text
                };
                if slot.replace(matcher).is_some() {
                    return Err("it has one text too many".into());
                }
                rest = after;
            }
        }
    }

    fn has_role(&self, tree: &Snapshot, at: usize) -> bool {
        let role = tree[at].role;
        tree[at].unseen.is_none() && (role == self.role || (self.role, role) == (Role::Text, Role::Generic))
    }

    fn is_named(&self, tree: &Snapshot, at: usize) -> bool {
        let own_words =
            |name: &Matcher| tree[at].name.is_empty() && !tree[at].text.is_empty() && name.matches(&tree[at].text);
        self.has_role(tree, at)
            && self.name.as_ref().is_none_or(|name| own_words(name) || name.matches(&tree.label(at)))
    }

    fn fits(&self, tree: &Snapshot, at: usize) -> bool {
        let node = &tree[at];
        let has = |state: &String| match state.as_str() {
            "unchecked" => node.checked == Some(uiproof_core::Checked::Off),
            "enabled" => !node.disabled,
            state => node.states().contains(&state),
        };
        self.is_named(tree, at)
            && self.text.as_ref().is_none_or(|text| text.matches(&node.text) || text.matches(&tree.text(at)))
            && self.value.as_ref().is_none_or(|value| node.value.as_deref().is_some_and(|held| value.matches(held)))
            && self.states.iter().all(has)
    }

    fn fits_whole(&self, tree: &Snapshot, at: usize) -> bool {
        self.fits(tree, at) && fit(&self.children, tree, tree.descendants(at))
    }
}

/// Reads a `"text"` or a `/regex/` from the start of `rest`, and gives what follows it. A regex gets `flags`.
fn text_at<'a>(rest: &'a str, flags: &str) -> Result<(Matcher, &'a str), String> {
    let mark = rest.chars().next().filter(|mark| matches!(mark, '"' | '/'));
    let mark = mark.ok_or_else(|| format!("{} should be in straight double quotes", quote(rest)))?;
    let mut escaped = false;
    let closes = |c: char| {
        !std::mem::replace(&mut escaped, false) && {
            escaped = c == '\\';
            c == mark
        }
    };
    let end = 1 + rest[1..].find(closes).ok_or_else(|| format!("a `{mark}` is not closed"))?;
    let pattern = match mark {
        '/' => Pattern::Regex(flags.to_owned() + &rest[1..end].replace("\\/", "/")),
        _ => Pattern::Whole(
            serde_json::from_str(&rest[..=end]).map_err(|_| format!("{} has a bad escape", quote(&rest[..=end])))?,
        ),
    };
    Ok((pattern.matcher().map_err(|error| error.message.clone())?, &rest[end + 1..]))
}
