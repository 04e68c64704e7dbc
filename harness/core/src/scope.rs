//! How much of the screen a step needs, so that an adapter can read less than all of it.
//!
//! A [`Prefilter`] is a cheap test that every match of a locator passes. An adapter returns at least the elements that
//! pass it, each with all inside it, and [`Snapshot::find`](crate::Snapshot::find) then decides which of them match.

use crate::{Claim, Condition, Filter, Locator, NodeId, Pattern, Role};

/// The part of the screen to read. An adapter may always read more.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// What is read besides the candidates.
    pub extent: Extent,
    /// The elements that pass any of these are the candidates.
    pub prefilters: Vec<Prefilter>,
    /// The CSS selectors whose matches are to be marked in [`Node::css`](crate::Node::css).
    pub css: Vec<String>,
    /// The [subroles](crate::Node::subrole) whose elements must have nodes of their own, even as mere wrappers of text.
    pub subroles: Vec<Role>,
    /// Whether something is claimed of the candidates, so that their [doubts](crate::Node::doubts) and
    /// [cut-off words](crate::Node::shown) are needed, and the entries of closed lists.
    pub paint: bool,
    /// Whether the lists that [lack some of their rows](crate::Node::items) are needed, with what they hold.
    pub lists: bool,
    /// The [keys](crate::Property::key) of the attributes and styles that the candidates must come with.
    pub properties: Vec<String>,
    /// Whether every node needs its [contrast](crate::Node::contrast) and [access](crate::Node::access).
    pub audit: bool,
}

/// What is read besides the candidates, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// Their ancestors, labels and rows, the open pop-ups, the focused element and the regions that cannot be read.
    #[default]
    Candidates,
    /// Also all that is on screen without scrolling.
    Viewport,
    /// Everything.
    Whole,
}

/// What an element must be like to be a candidate. What is left empty is no demand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prefilter {
    /// It has one of these roles.
    pub roles: Vec<Role>,
    /// It may have these words.
    pub words: Option<Words>,
    /// It has this test id, or with an empty one, any.
    pub test_id: Option<String>,
    /// It matches this selector.
    pub css: Option<String>,
    /// It is this element.
    pub node: Option<NodeId>,
    /// For each of these, it holds a candidate.
    pub has: Vec<Prefilter>,
    /// It lies inside a candidate of this.
    pub inside: Option<Box<Prefilter>>,
    /// It is only looked inside of, so if it has a name, its content is not needed.
    pub is_scope: bool,
}

/// Words to look for, in any letter case.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Words {
    /// The words.
    pub text: String,
    /// Whether they are all that the element says, and not a part.
    pub whole: bool,
    /// Where they are.
    pub kind: WordsKind,
    /// Whether only the innermost element with them can match, and none around it.
    pub innermost: bool,
}

/// Where an element has its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WordsKind {
    /// In its name, or else in its text.
    Name,
    /// In its text.
    Text,
    /// In its placeholder.
    Placeholder,
}

impl Scope {
    /// All of the screen.
    pub fn whole() -> Scope {
        Scope::default().with_extent(Extent::Whole)
    }

    /// What is needed to find every match of these locators.
    pub fn of<'a>(locators: impl IntoIterator<Item = &'a Locator>) -> Scope {
        let mut scope = Scope::default();
        for locator in locators {
            scope.add(locator, false);
            scope.css.extend(locator.all_filters().into_iter().filter_map(|filter| match filter {
                Filter::Css(selector) => Some(selector.clone()),
                _ => None,
            }));
            scope.subroles.extend(locator.all_filters().into_iter().filter_map(|filter| match filter {
                Filter::Role(role) => role.wider().map(|_| *role),
                _ => None,
            }));
        }
        scope
    }

    /// What is needed to judge a condition.
    pub fn of_condition(condition: &Condition) -> Scope {
        let paint =
            matches!(condition, Condition::Element { .. } | Condition::Ready { .. } | Condition::MatchesTree { .. });
        let scope = Scope { paint, ..Scope::of(condition.locators()) };
        match condition {
            Condition::Element { target, claim: Claim::Absent | Claim::Gone | Claim::Count(_) } => {
                let without_role = target.without_role().map(|(_, words)| words);
                Scope { lists: true, ..scope.and(&Scope::of(&without_role)) }
            }
            Condition::Element { claim: Claim::Property(property, _), .. } => {
                Scope { properties: vec![property.key()], ..scope }
            }
            Condition::Not(inner) => Scope { lists: true, ..Scope::of_condition(inner) },
            Condition::Accessible(_) => Scope { audit: true, ..scope.with_extent(Extent::Whole) },
            // Any element may be the one that a line is about.
            Condition::MatchesTree { root: None, .. } => {
                Scope { prefilters: vec![Prefilter::default()], ..scope.with_extent(Extent::Whole) }
            }
            Condition::Tokens(_) => scope.with_extent(Extent::Whole),
            _ => scope,
        }
    }

    /// The same scope, with at least this extent.
    pub fn with_extent(self, extent: Extent) -> Scope {
        Scope { extent: extent.max(self.extent), ..self }
    }

    /// Both scopes together.
    pub fn and(mut self, other: &Scope) -> Scope {
        for prefilter in &other.prefilters {
            if !self.prefilters.contains(prefilter) {
                self.prefilters.push(prefilter.clone());
            }
        }
        self.css.extend(other.css.iter().cloned());
        self.subroles.extend(&other.subroles);
        self.properties.extend(other.properties.iter().cloned());
        self.audit |= other.audit;
        (self.paint, self.lists) = (self.paint || other.paint, self.lists || other.lists);
        self.with_extent(other.extent)
    }

    /// `is_scope` says that the locator's matches are only looked inside of.
    fn add(&mut self, locator: &Locator, is_scope: bool) {
        let mut has_options = false;
        for filter in &locator.filters {
            match filter {
                // The content of a candidate is read anyway.
                Filter::Has(inner) | Filter::HasNot(inner) if needs_only_content(inner) => {}
                Filter::Has(other) | Filter::HasNot(other) | Filter::Beside(_, other) | Filter::Beyond(_, other) => {
                    self.add(other, false)
                }
                Filter::FirstOf(options) => {
                    has_options = true;
                    options.iter().for_each(|option| self.add(option, false));
                }
                _ => {}
            }
        }
        locator.inside.iter().for_each(|outer| self.add(outer, true));
        // An ancestor of a candidate comes with its role, name, test id and CSS marks, but not with its content.
        let is_mark =
            |filter: &Filter| matches!(filter, Filter::TestId(_) | Filter::Css(_)) || !roles(filter).is_empty();
        let is_scope = is_scope
            && locator.nth.is_none()
            && locator.filters.iter().all(|filter| is_mark(filter) || matches!(filter, Filter::Name(_)));
        if has_options || (is_scope && !locator.filters.is_empty() && locator.filters.iter().all(is_mark)) {
            return;
        }
        let prefilter = Prefilter { is_scope, ..Prefilter::of(locator) };
        if !prefilter.is_exact() && prefilter.words.is_none() && prefilter.inside.is_none() {
            self.extent = Extent::Whole;
        }
        self.prefilters.push(prefilter);
    }
}

impl Prefilter {
    fn of(locator: &Locator) -> Prefilter {
        let mut prefilter = Prefilter::default();
        let mut look_for = |kind, pattern: &Pattern| {
            let (text, whole) = match pattern {
                Pattern::Whole(text) => (text.clone(), true),
                Pattern::Part(text) => (text.clone(), false),
                Pattern::Regex(source) => (longest_literal(source), false),
            };
            // A regular expression may ask for more than its literal, which only an outer element has.
            let innermost = locator.filters.len() == 1 && !matches!(pattern, Pattern::Regex(_));
            if !text.trim().is_empty() {
                prefilter.words = Some(Words { text, whole, kind, innermost });
            }
        };
        for filter in &locator.filters {
            match filter {
                Filter::Name(name) => look_for(WordsKind::Name, name),
                Filter::Text(text) => look_for(WordsKind::Text, text),
                Filter::Placeholder(hint) => look_for(WordsKind::Placeholder, hint),
                Filter::Role(_) => prefilter.roles = roles(filter),
                Filter::TestId(Pattern::Whole(id)) if !id.contains(":id/") => prefilter.test_id = Some(id.clone()),
                Filter::TestId(_) => prefilter.test_id = Some(String::new()),
                Filter::Css(selector) => prefilter.css = Some(selector.clone()),
                Filter::Node(id) => prefilter.node = Some(*id),
                Filter::Has(inner) => prefilter.has.push(Prefilter { inside: None, ..Prefilter::of(inner) }),
                _ => {}
            }
        }
        prefilter.inside = locator.inside.as_deref().map(Prefilter::of).filter(Prefilter::is_exact).map(Box::new);
        prefilter
    }

    /// Whether its candidates are the very elements that may match, and not pieces of their text.
    fn is_exact(&self) -> bool {
        !self.roles.is_empty() || self.test_id.is_some() || self.css.is_some() || self.node.is_some()
    }
}

/// Whether the matches of `inner` in an element depend on nothing outside it. Words with no role yield to any element
/// on the screen that has them as its name.
fn needs_only_content(inner: &Locator) -> bool {
    let is_label = matches!(inner.filters[..], [Filter::Name(_), ..]);
    inner.is_local() && inner.inside.is_none() && !is_label
}

/// The roles that a filter admits, if the markup alone gives them. Any element can end up as plain text or a container.
fn roles(filter: &Filter) -> Vec<Role> {
    match filter {
        Filter::Role(Role::Generic | Role::Text | Role::Document) => Vec::new(),
        Filter::Role(wanted) => match wanted.wider() {
            Some(Role::Generic) => Vec::new(),
            Some(wider) => vec![wider],
            None => crate::ROLES.iter().copied().filter(|role| role.fits(*wanted)).collect(),
        },
        _ => Vec::new(),
    }
}

/// The longest run of characters that every match of a regular expression holds. It may be empty.
fn longest_literal(source: &str) -> String {
    let source = source.strip_prefix("(?i)").unwrap_or(source);
    if source.contains(['|', '(', '[']) {
        // What comes before the first group or class still counts, unless there is an alternative to it.
        let plain = source.split(['(', '[']).next().filter(|_| !source.contains('|'));
        return longest_literal(plain.unwrap_or_default().trim_end_matches('\\'));
    }
    let (mut runs, mut chars) = (vec![String::new()], source.chars());
    while let Some(c) = chars.next() {
        let literal = match c {
            '\\' => match chars.next() {
                // Digits follow, which are no text.
                Some('x' | 'u' | 'U') => break,
                escaped => escaped.filter(|c| c.is_ascii_punctuation() && !matches!(c, '<' | '>')),
            },
            '*' | '?' | '{' => {
                runs.last_mut().and_then(String::pop);
                _ = c == '{' && chars.any(|c| c == '}');
                None
            }
            '.' | '^' | '$' | '+' => None,
            c => Some(c),
        };
        match (literal, runs.last_mut()) {
            (Some(c), Some(run)) => run.push(c),
            _ => runs.push(String::new()),
        }
    }
    runs.into_iter().max_by_key(|run| run.trim().len()).unwrap_or_default()
}

impl Locator {
    /// For a locator that asks for a role and for words: the role, and a locator for those words as plain text.
    /// Only the roles count whose name is what they show, and that apps are known to leave off.
    pub fn without_role(&self) -> Option<(Role, Locator)> {
        use Role::*;
        let (role, words) = match &self.filters[..] {
            [Filter::Role(role), words] | [words, Filter::Role(role)] => (*role, words),
            _ => return None,
        };
        let words = match words {
            Filter::Has(inner) if inner.inside.is_none() && inner.filters.len() == 1 => &inner.filters[0],
            words => words,
        };
        let (Filter::Name(words) | Filter::Text(words)) = words else { return None };
        let shows_its_name = matches!(role, Option | MenuItem | MenuItemCheckbox | MenuItemRadio | Tab | TreeItem)
            || matches!(role, ListItem | Row | Cell | GridCell | Heading | Alert | Status | Tooltip | Button | Link);
        let text = Locator { inside: self.inside.clone(), ..Filter::Text(words.clone()).into() };
        shows_its_name.then_some((role, text))
    }

    /// Whether a match is decided by the element, its content and its ancestors alone, whatever else is on the screen.
    pub fn is_local(&self) -> bool {
        let is_local = |filter: &Filter| match filter {
            Filter::Has(inner) | Filter::HasNot(inner) => inner.is_local(),
            Filter::Beside(..) | Filter::Beyond(..) | Filter::FirstOf(_) => false,
            _ => true,
        };
        self.nth.is_none() && self.filters.iter().all(is_local) && self.inside.as_deref().is_none_or(Locator::is_local)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_every_match_holds_is_a_literal() {
        let cases = [
            (r"^Order \d+ was saved$", " was saved"),
            (r"(?i)5 MB/s", "5 MB/s"),
            (r"colou?rs", "colo"),
            (r"ab{0,2}c\.txt", "c.txt"),
            (r"Total \(3\)", "Total "),
            (r"Saved|Sent", ""),
            (r"Saved( again)?", "Saved"),
            (r"\x41BC", ""),
        ];
        for (source, literal) in cases {
            assert_eq!(longest_literal(source), literal, "{source}");
        }
    }

    #[test]
    fn a_locator_that_anything_may_match_needs_the_whole_screen() {
        let extent = |locator: Locator| Scope::of([&locator]).extent;
        let any_words = || Locator::from(Filter::Text(Pattern::Regex(r"\d+".into())));
        assert_eq!(extent(any_words()), Extent::Whole);
        assert_eq!(extent(any_words().within(Filter::Role(Role::Dialog).into())), Extent::Candidates);
        assert_eq!(extent(Locator::named(Role::Button, "Save").within(any_words())), Extent::Whole);
    }
}
