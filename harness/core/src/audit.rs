//! The accessibility audit: what it covers, its rules, and the facts that only it needs.

use serde::{Deserialize, Serialize};

use crate::Locator;

/// What an audit covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The one element to look inside of, if not the whole screen.
    pub root: Option<Locator>,
    /// Their matches, with all inside them, are left out.
    pub except: Vec<Locator>,
    /// The rules that are left out.
    pub ignored: Vec<Rule>,
}

/// One rule of the accessibility audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// A button, link or other control has a name.
    ControlName,
    /// A field has a label.
    FieldLabel,
    /// A picture has a name, or is marked as decoration.
    ImageName,
    /// What the Tab key reaches is not hidden from assistive technology.
    HiddenFocus,
    /// A control is 24 by 24 units, or has that much room to itself.
    TargetSize,
    /// Text has a contrast of 4.5 to 1, or if it is large, 3 to 1.
    Contrast,
}

/// Each rule, with its name in lines and messages.
pub const RULES: &[(&str, Rule)] = &[
    ("control-name", Rule::ControlName),
    ("field-label", Rule::FieldLabel),
    ("image-name", Rule::ImageName),
    ("hidden-focus", Rule::HiddenFocus),
    ("target-size", Rule::TargetSize),
    ("contrast", Rule::Contrast),
];

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(RULES[*self as usize].0)
    }
}

/// How an element appears to assistive technology, on a platform whose tree holds more than that is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    /// It is hidden from assistive technology.
    pub hidden: bool,
    /// The Tab key reaches it.
    pub focusable: bool,
    /// Its text is at least 18 points, or 14 in bold.
    pub large_text: bool,
}
