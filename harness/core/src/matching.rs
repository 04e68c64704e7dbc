//! Finding the elements that a locator describes.

use crate::text::{Matcher, fold, likeness};
use crate::{Direction, Filter, Locator, Node, Pattern, Rect, Result, Role, Snapshot};

/// A node with more descendants than this is a container, and is not compared as one text.
const MAX_NODES_IN_A_TEXT: usize = 400;

impl Snapshot {
    /// The positions of the matches that are there for a person. Hidden and inert nodes do not compete.
    pub fn find(&self, locator: &Locator) -> Result<Vec<usize>> {
        self.find_among(locator, &Node::is_present)
    }

    /// The positions of the matches among the nodes that `admit` accepts.
    pub fn find_among(&self, locator: &Locator, admit: &dyn Fn(&Node) -> bool) -> Result<Vec<usize>> {
        self.matches(locator, admit, false)
    }

    /// The positions of what a locator looks inside of.
    pub fn find_scopes(&self, locator: &Locator) -> Result<Vec<usize>> {
        locator.inside.as_ref().map_or(Ok(Vec::new()), |outer| self.matches(outer, &Node::is_present, true))
    }

    /// An [incomplete](Node::incomplete) node can be a scope to look inside of, and no other match.
    fn matches(&self, locator: &Locator, admit: &dyn Fn(&Node) -> bool, is_scope: bool) -> Result<Vec<usize>> {
        let mut found: Vec<usize> = match &locator.inside {
            None => (0..self.nodes().len()).collect(),
            Some(outer) => {
                let mut inside = Vec::new();
                for scope in self.matches(outer, admit, true)? {
                    let start = inside.last().map_or(0, |last| last + 1);
                    inside.extend(self.descendants(scope).filter(|at| *at >= start));
                }
                inside
            }
        };
        found.retain(|at| admit(&self[*at]) && (is_scope || !self[*at].incomplete));
        // Words alone do not find a large container, whose text may run on across a whole page.
        let is_pinned = locator.filters.iter().any(|filter| match filter {
            Filter::Role(role) => !matches!(role, Role::Generic | Role::Document),
            _ => matches!(filter, Filter::TestId(_) | Filter::Css(_) | Filter::Node(_)),
        });
        // Filters that read text cost the most, so they come last.
        let (wordy, plain): (Vec<_>, Vec<_>) = locator.filters.iter().partition(|filter| reads_text(filter));
        for filter in plain.iter().chain(&wordy) {
            self.apply(filter, &mut found, admit, is_pinned)?;
        }
        if wordy.iter().any(|filter| matches!(filter, Filter::Name(_))) && found.iter().any(|at| self.is_named(*at)) {
            // A label, or the words inside a button, folds into the control that bears them as its name.
            let innermost = self.innermost(&found);
            let is_own_words = |at: usize| {
                !matches!(self[at].role, Role::Text | Role::Generic) && innermost.binary_search(&at).is_ok()
            };
            found.retain(|at| self.is_named(*at) || is_own_words(*at));
            let named: Vec<usize> = found.iter().copied().filter(|at| self.is_named(*at)).collect();
            found.retain(|at| self.is_named(*at) || !self.ancestors(*at).any(|up| named.binary_search(&up).is_ok()));
        }
        if !wordy.is_empty() {
            found = self.innermost(&found);
        }
        Ok(match locator.nth {
            None => found,
            Some(nth) => {
                let index = if nth < 0 { found.len() as i64 + nth } else { nth };
                usize::try_from(index).ok().and_then(|index| found.get(index).copied()).into_iter().collect()
            }
        })
    }

    fn is_named(&self, at: usize) -> bool {
        !self[at].name.trim().is_empty()
    }

    fn innermost(&self, found: &[usize]) -> Vec<usize> {
        let holds_next =
            |index: usize| found.get(index + 1).is_some_and(|next| self.descendants(found[index]).contains(next));
        (0..found.len()).filter(|index| !holds_next(*index)).map(|index| found[index]).collect()
    }

    fn shows(&self, at: usize, wanted: &Matcher, is_pinned: bool) -> bool {
        if !is_pinned && self.descendants(at).len() > MAX_NODES_IN_A_TEXT {
            return wanted.matches(&self[at].text);
        }
        !self[at].incomplete && self.has_text(at, wanted)
    }

    /// Whether a node's text fits, in the letter case that it is written in or in the one that is drawn.
    pub fn has_text(&self, at: usize, wanted: &Matcher) -> bool {
        let is_restyled = || (at..self.descendants(at).end).any(|inner| !self[inner].drawn.is_empty());
        wanted.matches(&self.text(at))
            || (wanted.respects_case() && is_restyled() && wanted.matches(&self.drawn_text(at)))
    }

    /// A name has the letter case that is drawn. Where it is the node's text, the case that is written fits too.
    fn has_name(&self, at: usize, wanted: &Matcher) -> bool {
        let is_its_text = || fold(&self.text(at)) == fold(&self[at].name);
        wanted.matches(&self[at].name) || (wanted.respects_case() && is_its_text() && self.has_text(at, wanted))
    }

    fn apply(
        &self,
        filter: &Filter,
        found: &mut Vec<usize>,
        admit: &dyn Fn(&Node) -> bool,
        is_pinned: bool,
    ) -> Result<()> {
        match filter {
            Filter::Role(role) => found.retain(|at| self[*at].has_role(*role)),
            Filter::Name(name) => {
                let name = name.matcher()?;
                found.retain(|at| {
                    if self.is_named(*at) { self.has_name(*at, &name) } else { self.shows(*at, &name, is_pinned) }
                });
            }
            Filter::Text(text) => {
                let text = text.matcher()?;
                found.retain(|at| self.shows(*at, &text, is_pinned));
            }
            Filter::Placeholder(hint) => {
                let hint = hint.matcher()?;
                found.retain(|at| !self[*at].placeholder.is_empty() && hint.matches(&self[*at].placeholder));
            }
            Filter::TestId(Pattern::Whole(id)) => {
                let short = id.split_once(":id/").map_or(id.as_str(), |(_, short)| short);
                found.retain(|at| !id.is_empty() && [id.as_str(), short].contains(&self[*at].test_id.as_str()));
            }
            Filter::TestId(id) => {
                let id = id.matcher()?;
                found.retain(|at| !self[*at].test_id.is_empty() && id.matches(&self[*at].test_id));
            }
            Filter::Value(value) => {
                let value = value.matcher()?;
                found.retain(|at| self[*at].value.as_deref().is_some_and(|held| value.matches(held)));
            }
            Filter::State(state, has) => found.retain(|at| state.of(&self[*at]) == Some(*has)),
            Filter::Css(selector) => found.retain(|at| self[*at].css.contains(selector)),
            Filter::Has(inner) | Filter::HasNot(inner) => {
                let inner = self.find_among(inner, admit)?;
                let has = |at: usize| {
                    inner
                        .get(inner.partition_point(|other| *other < at))
                        .is_some_and(|next| *next < self.descendants(at).end)
                };
                found.retain(|at| {
                    if matches!(filter, Filter::Has(_)) { has(*at) } else { !has(*at) && !self[*at].incomplete }
                });
            }
            Filter::Beside(side, anchor) | Filter::Beyond(side, anchor) => {
                let anywhere = matches!(filter, Filter::Beyond(..));
                let fits = |own, anchor: &Rect| lies(own, *side, anchor) && (anywhere || in_line(own, *side, anchor));
                let anchors: Vec<Rect> =
                    self.find_among(anchor, admit)?.iter().filter_map(|at| self[*at].bounds).collect();
                found.retain(|at| self[*at].bounds.is_some_and(|own| anchors.iter().any(|anchor| fits(own, anchor))));
            }
            Filter::FirstOf(options) => {
                let mut chosen = Vec::new();
                for option in options {
                    chosen = self.find_among(option, admit)?;
                    chosen.retain(|at| found.binary_search(at).is_ok());
                    if !chosen.is_empty() {
                        break;
                    }
                }
                *found = chosen;
            }
            Filter::Node(id) => found.retain(|at| self[*at].id == *id),
        }
        Ok(())
    }

    /// The positions of up to `most` elements that come closest to a locator, best first.
    pub fn nearest(&self, locator: &Locator, most: usize) -> Vec<usize> {
        let role = locator.filters.iter().find_map(|filter| match filter {
            Filter::Role(role) => Some(*role),
            _ => None,
        });
        let score = |at: usize| {
            let node = &self[at];
            let words = locator.filters.iter().map(|filter| match filter {
                Filter::Name(words) | Filter::Text(words) if self.is_named(at) || !node.text.is_empty() => {
                    likeness(words.source(), &self.label(at))
                }
                Filter::TestId(id) if !node.test_id.is_empty() => likeness(id.source(), &node.test_id),
                Filter::Placeholder(hint) if !node.placeholder.is_empty() => likeness(hint.source(), &node.placeholder),
                _ => 0.0,
            });
            let same_role = role.is_some_and(|role| node.has_role(role));
            // An alert usually says why the expected thing is not there.
            let explains = matches!(node.role, Role::Alert | Role::AlertDialog) && !self.label(at).is_empty();
            words.fold(0.0, f64::max) + if same_role { 0.35 } else { 0.0 } + if explains { 0.8 } else { 0.0 }
        };
        let candidates = (0..self.nodes().len()).filter(|at| self[*at].unseen.is_none() && self.is_meaningful(*at));
        let mut scored: Vec<(f64, usize)> =
            candidates.map(|at| (score(at), at)).filter(|(score, _)| *score >= 0.35).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(most).map(|(_, at)| at).collect()
    }
}

fn reads_text(filter: &Filter) -> bool {
    matches!(filter, Filter::Name(_) | Filter::Text(_) | Filter::Has(_))
}

fn lies(own: Rect, side: Direction, anchor: &Rect) -> bool {
    let center = own.center();
    match side {
        Direction::Up => center.y < anchor.y,
        Direction::Down => center.y > anchor.bottom(),
        Direction::Left => center.x < anchor.x,
        Direction::Right => center.x > anchor.right(),
    }
}

fn in_line(own: Rect, side: Direction, anchor: &Rect) -> bool {
    match side {
        Direction::Up | Direction::Down => own.x < anchor.right() && anchor.x < own.right(),
        // Neighbouring lines of text may overlap a little.
        Direction::Left | Direction::Right => {
            own.bottom().min(anchor.bottom()) - own.y.max(anchor.y) >= own.height.min(anchor.height) / 2.0
        }
    }
}
