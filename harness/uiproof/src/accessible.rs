//! The condition that a screen is accessible.

use std::time::Duration;

use uiproof_core::{self as core, Audit};

use crate::per_platform::PerPlatform;
use crate::{Condition, Locate, Rule};

/// The condition that no [`Rule`] is broken. [`accessible`](crate::check::accessible) makes it.
#[derive(Clone, Debug)]
#[must_use = "a condition is checked only when it is passed to `app.expect(..)`, `app.ensure(..)` or a clause"]
pub struct Accessible(pub(crate) PerPlatform<Audit>);

impl Accessible {
    /// Looks only inside one element.
    pub fn inside(self, root: impl Locate) -> Self {
        Accessible(self.0.with(root.locator().unwaived(), |audit, root| Audit { root: Some(root), ..audit }))
    }

    /// Leaves out the matches of a locator, with all inside them.
    pub fn except(self, elements: impl Locate) -> Self {
        Accessible(self.0.with(elements.locator().unwaived(), |mut audit, elements| {
            audit.except.push(elements);
            audit
        }))
    }

    /// Leaves out a rule.
    pub fn ignore(self, rule: Rule) -> Self {
        Accessible(self.0.map(|audit| Audit { ignored: [audit.ignored, vec![rule]].concat(), ..audit }))
    }

    /// See [`Condition::within`].
    pub fn within(self, time: Duration) -> Condition<'static> {
        Condition::from(self).within(time)
    }

    /// See [`Condition::not`].
    #[allow(clippy::should_implement_trait, reason = "it must work at the end of a chain, without an import")]
    pub fn not(self) -> Condition<'static> {
        Condition::from(self).not()
    }
}

impl From<Accessible> for Condition<'_> {
    fn from(accessible: Accessible) -> Self {
        Condition::new(accessible.0.map(core::Condition::Accessible))
    }
}
