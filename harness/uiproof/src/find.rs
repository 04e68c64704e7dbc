//! Locators. Prefer a role and a name, which is how a person, and a screen reader, finds things.
//!
//! Names are compared whole. For less, use [`containing`](crate::containing) or [`regex`](crate::regex).
//! [`Locate`] narrows a locator down.

use uiproof_core::Filter;

use crate::per_platform::PerPlatform;
use crate::{Locate, Locator, Pattern, Role};

/// Elements with this role. [`Locate::named`] adds a name.
pub fn role(role: Role) -> Locator {
    Locator::of(Filter::Role(role))
}

/// Any element, to be narrowed down by a state or a place, as in `element().if_focused()`.
pub fn element() -> Locator {
    Locator { inner: PerPlatform::new(Default::default()), waive: Vec::new(), position: None }
}

macro_rules! named {
    ($($function:ident $role:ident $what:literal,)*) => {$(
        #[doc = concat!("The ", $what, " with this name.")]
        pub fn $function(name: impl Into<Pattern>) -> Locator {
            role(Role::$role).named(name)
        }
    )*};
}

named! {
    alert Alert "alert",
    button Button "button",
    cell Cell "table cell",
    checkbox Checkbox "check box",
    combobox Combobox "drop-down list or combo box",
    dialog Dialog "dialog",
    heading Heading "heading",
    image Image "image",
    link Link "link",
    menu_item MenuItem "menu item",
    option Option "option",
    radio Radio "radio button",
    slider Slider "slider",
    switch Switch "switch",
    tab Tab "tab",
    textbox Textbox "text field or search field",
}

/// The table row in which something says these words.
pub fn row(says: impl Into<Pattern>) -> Locator {
    role(Role::Row).has(text(says))
}

/// The list item in which something says these words.
pub fn list_item(says: impl Into<Pattern>) -> Locator {
    role(Role::ListItem).has(text(says))
}

/// The innermost element that shows these words.
pub fn text(words: impl Into<Pattern>) -> Locator {
    Locator::of(Filter::Text(words.into().0))
}

/// The element with this label or accessible name, whatever its role.
pub fn label(name: impl Into<Pattern>) -> Locator {
    Locator::of(Filter::Name(name.into().0))
}

/// The field that shows this hint while it is empty.
pub fn placeholder(hint: impl Into<Pattern>) -> Locator {
    Locator::of(Filter::Placeholder(hint.into().0))
}

/// The field, list or slider that holds this value.
pub fn value(held: impl Into<Pattern>) -> Locator {
    Locator::of(Filter::Value(held.into().0))
}

/// The element with this `data-testid`, Android resource id or accessibility identifier.
pub fn id(test_id: impl Into<Pattern>) -> Locator {
    Locator::of(Filter::TestId(test_id.into().0))
}

/// The elements that match a CSS selector: a last resort, and inconclusive anywhere but on the web.
pub fn css(selector: impl Into<String>) -> Locator {
    Locator::of(Filter::Css(selector.into()))
}
