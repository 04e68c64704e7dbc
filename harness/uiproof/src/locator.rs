//! Locators: narrowing them down, and making conditions of them.

use std::fmt;
use std::path::PathBuf;

use uiproof_core::{self as core, Claim, Filter, Property, State, TreeSource};

use crate::per_platform::PerPlatform;
use crate::{Condition, Direction, Pattern, Platform, Waiver};

/// A description of elements, looked up anew each time that it is used. [`find`](crate::find) makes them.
///
/// Where one element is needed, two matches are ambiguous, and the run is inconclusive.
#[derive(Clone, Debug)]
#[must_use = "a locator does nothing by itself; pass it to an action, or make a condition of it"]
pub struct Locator {
    pub(crate) inner: PerPlatform<core::Locator>,
    pub(crate) waive: Vec<core::Waiver>,
    pub(crate) position: Option<core::Point>,
}

impl Locator {
    pub(crate) fn of(filter: Filter) -> Self {
        Locator { inner: PerPlatform::new(filter.into()), waive: Vec::new(), position: None }
    }

    /// The locator for a use that has no checks to waive.
    pub(crate) fn unwaived(self) -> PerPlatform<core::Locator> {
        self.inner.with_unused_waiver(!self.waive.is_empty() || self.position.is_some())
    }

    /// Another locator as a part of this one. Only this one's waiver counts.
    fn part(&self, other: impl Locate) -> PerPlatform<core::Locator> {
        let other = other.locator();
        if (&other.waive, other.position) == (&self.waive, self.position) { other.inner } else { other.unwaived() }
    }

    fn and(self, filter: Filter) -> Self {
        Locator { inner: self.inner.map(|own| own.and(filter.clone())), ..self }
    }

    fn join(self, other: impl Locate, join: impl Fn(core::Locator, core::Locator) -> core::Locator) -> Self {
        let other = self.part(other);
        Locator { inner: self.inner.with(other, join), ..self }
    }

    fn pick(self, nth: i64) -> Self {
        let pick = |own: core::Locator| match own.nth {
            None => core::Locator { nth: Some(nth), ..own },
            Some(_) => core::Locator { nth: Some(nth), ..Filter::FirstOf(vec![own]).into() },
        };
        Locator { inner: self.inner.map(pick), ..self }
    }

    fn claim(self, claim: Claim) -> Condition<'static> {
        Condition::new(self.unwaived().map(|target| core::Condition::Element { target, claim: claim.clone() }))
    }

    fn tree(self, pattern: TreeSource) -> Condition<'static> {
        Condition::new(
            self.unwaived().map(|root| core::Condition::MatchesTree { root: Some(root), pattern: pattern.clone() }),
        )
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.for_display().fmt(f)
    }
}

/// An enum of a screen's elements. [`#[screen]`](macro@crate::screen) implements it.
pub trait Screen: Locate + MadeByScreen {
    /// Each element is found once, visible and uncovered. A failure lists every one that is not.
    fn ready() -> Condition<'static>;
}

/// The condition behind [`Screen::ready`](crate::Screen::ready).
pub fn ready(screen: &str, elements: &[(&str, Locator)]) -> Condition<'static> {
    let all = elements.iter().fold(PerPlatform::new(Vec::new()), |all, (name, element)| {
        all.with(element.inner.clone(), |mut all, element| {
            all.push((name.to_string(), element));
            all
        })
    });
    Condition::new(all.map(|elements| core::Condition::Ready { screen: screen.to_owned(), elements }))
}

/// Keeps others from implementing [`Screen`].
pub trait MadeByScreen {}

macro_rules! states {
    ($(#[doc = $doc:literal] $condition:ident $filter:ident $state:ident $has:literal,)*) => {$(
        #[doc = concat!("The condition that the one match", $doc)]
        fn $condition(&self) -> Condition<'static> {
            self.locator().claim(Claim::Is(State::$state, $has))
        }

        #[doc = concat!("Keeps each match that", $doc)]
        fn $filter(&self) -> Locator {
            self.locator().and(Filter::State(State::$state, $has))
        }
    )*};
}

/// What stands for elements: a [`Locator`], a variant of a [`Screen`], or an [`Element`](crate::Element).
///
/// ```
/// # use uiproof::prelude::*;
/// let delete = button("Delete").inside(row("Milk"));
/// assert_eq!(delete.gone().to_string(), r#"button "Delete" in row with text "Milk" to be gone"#);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe an element",
    note = "use a locator, such as `button(\"Save\")` or `text(\"Saved\")`"
)]
pub trait Locate {
    /// The locator that this stands for. It is the only method for a type of your own to implement.
    fn locator(&self) -> Locator;

    /// Keeps the matches with this accessible name.
    fn named(&self, name: impl Into<Pattern>) -> Locator {
        self.locator().and(Filter::Name(name.into().0))
    }

    /// Keeps the matches that show these words.
    fn with_text(&self, words: impl Into<Pattern>) -> Locator {
        self.locator().and(Filter::Text(words.into().0))
    }

    /// Keeps the matches that hold this value.
    fn with_value(&self, value: impl Into<Pattern>) -> Locator {
        self.locator().and(Filter::Value(value.into().0))
    }

    /// Looks only inside the matches of `outer`.
    fn inside(&self, outer: impl Locate) -> Locator {
        self.locator().join(outer, core::Locator::within)
    }

    /// Keeps the matches that are, or contain, a match of `inner`.
    fn has(&self, inner: impl Locate) -> Locator {
        self.locator().join(inner, |own, inner| own.and(Filter::Has(inner)))
    }

    /// Keeps the matches that neither are nor contain a match of `inner`.
    fn without(&self, inner: impl Locate) -> Locator {
        self.locator().join(inner, |own, inner| own.and(Filter::HasNot(inner)))
    }

    /// Keeps the matches that lie on this side of `anchor`, in the same row or column.
    fn beside(&self, side: Direction, anchor: impl Locate) -> Locator {
        self.locator().join(anchor, |own, anchor| own.and(Filter::Beside(side, anchor)))
    }

    /// Keeps the matches that lie anywhere past this edge of `anchor`, in line with it or not.
    fn beyond(&self, side: Direction, anchor: impl Locate) -> Locator {
        self.locator().join(anchor, |own, anchor| own.and(Filter::Beyond(side, anchor)))
    }

    /// Keeps the matches that `other` matches too.
    fn and(&self, other: impl Locate) -> Locator {
        self.locator().join(other, |own, other| own.and(Filter::FirstOf(vec![other])))
    }

    /// These matches, or those of `other` when there are none.
    fn or(&self, other: impl Locate) -> Locator {
        self.locator().join(other, |own, other| Filter::FirstOf(vec![own, other]).into())
    }

    /// One of the matches, counted from 0 in reading order, after all filters and scopes.
    fn nth(&self, index: usize) -> Locator {
        self.locator().pick(index.try_into().unwrap_or(i64::MAX))
    }

    /// The first match.
    fn first(&self) -> Locator {
        self.nth(0)
    }

    /// The last match.
    fn last(&self) -> Locator {
        self.locator().pick(-1)
    }

    /// Uses `other` instead on one platform.
    fn on<P: Platform>(&self, _platform: P, other: impl Locate) -> Locator {
        let own = self.locator();
        let other = own.part(other);
        Locator { inner: own.inner.replace(P::KIND, other), ..own }
    }

    /// Leaves out one of the checks that come before an action on this target. The evidence records it.
    /// A second waiver is refused, and so is one in a condition, a read, a scope, `drag` or an area to scroll.
    fn waive(&self, check: Waiver) -> Locator {
        let mut locator = self.locator();
        locator.waive.push(check);
        locator
    }

    /// Aims a click, a long press or a hover at a position from the top left of the element, as on a canvas or a map.
    /// Anywhere else it is refused.
    fn at(&self, x: impl Into<f64>, y: impl Into<f64>) -> Locator {
        Locator { position: Some(core::Point { x: x.into(), y: y.into() }), ..self.locator() }
    }

    /// The condition that a person could see the match, scrolling if need be.
    fn visible(&self) -> Condition<'static> {
        self.locator().claim(Claim::Visible)
    }

    /// The condition that nothing matches, on a settled and complete screen.
    fn absent(&self) -> Condition<'static> {
        self.locator().claim(Claim::Absent)
    }

    /// The condition that nothing matches, and something did earlier. A misspelt name cannot pass it.
    fn gone(&self) -> Condition<'static> {
        self.locator().claim(Claim::Gone)
    }

    /// The condition that the one match shows these words.
    fn text(&self, words: impl Into<Pattern>) -> Condition<'static> {
        self.locator().claim(Claim::Text(words.into().0))
    }

    /// The condition that the one match holds this value.
    fn value(&self, value: impl Into<Pattern>) -> Condition<'static> {
        self.locator().claim(Claim::Value(value.into().0))
    }

    /// The condition that the one match has an attribute, by the platform's own name for it, with this value.
    fn attribute(&self, name: impl Into<String>, value: impl Into<Pattern>) -> Condition<'static> {
        self.locator().claim(Claim::Property(Property::Attribute(name.into()), Some(value.into().0)))
    }

    /// The condition that the one match has an attribute, whatever its value.
    fn has_attribute(&self, name: impl Into<String>) -> Condition<'static> {
        self.locator().claim(Claim::Property(Property::Attribute(name.into()), None))
    }

    /// The condition that a CSS property of the one match computes to this value. A colour is `rgb(255, 0, 0)`.
    fn style(&self, property: impl Into<String>, value: impl Into<Pattern>) -> Condition<'static> {
        self.locator().claim(Claim::Property(Property::Style(property.into()), Some(value.into().0)))
    }

    /// The condition that there are exactly this many matches.
    fn count(&self, matches: usize) -> Condition<'static> {
        self.locator().claim(Claim::Count(matches))
    }

    /// The condition that the tree inside the one match fits `pattern`. See [`matches_tree`](crate::check::matches_tree).
    fn matches_tree(&self, pattern: impl Into<String>) -> Condition<'static> {
        self.locator().tree(TreeSource::Inline(pattern.into()))
    }

    /// [`Locate::matches_tree`], with the pattern in a file.
    fn matches_tree_file(&self, file: impl Into<PathBuf>) -> Condition<'static> {
        self.locator().tree(TreeSource::File(file.into()))
    }

    states! {
        /// can be seen without scrolling.
        on_screen if_on_screen OnScreen true,
        /// takes input.
        enabled if_enabled Enabled true,
        /// refuses input.
        disabled if_disabled Enabled false,
        /// is checked.
        checked if_checked Checked true,
        /// could be checked, and is not.
        unchecked if_unchecked Checked false,
        /// is the chosen tab, option or row.
        selected if_selected Selected true,
        /// is not a chosen tab, option or row.
        unselected if_unselected Selected false,
        /// is expanded.
        expanded if_expanded Expanded true,
        /// could be expanded, and is not.
        collapsed if_collapsed Expanded false,
        /// has the keyboard focus.
        focused if_focused Focused true,
        /// does not have the keyboard focus.
        unfocused if_unfocused Focused false,
        /// takes typed text.
        editable if_editable Editable true,
        /// takes no typed text.
        read_only if_read_only Editable false,
    }
}

impl Locate for Locator {
    fn locator(&self) -> Locator {
        self.clone()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Locate> Locate for &T {
    fn locator(&self) -> Locator {
        T::locator(self)
    }
}
