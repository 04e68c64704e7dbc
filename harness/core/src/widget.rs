//! What a control says about how it is operated. The engine picks its strategy for a verb by these facts and the role.

use serde::Deserialize;

use crate::NodeId;

/// The facts about a control that only acting and reading back need. They are in no output.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Widget {
    /// The number that a slider or spin button stands at, where its value may be in words.
    pub now: Option<f64>,
    /// The greatest number that it takes.
    pub max: Option<f64>,
    /// It is a list that takes several choices.
    pub multiple: bool,
    /// It opens a list, menu or dialog.
    pub has_pop_up: bool,
    /// It acts on each key, so text must be typed and not inserted.
    pub follows_keys: bool,
    /// How many characters at the end of its value are selected after what was typed, as a suggested completion is.
    pub completion: usize,
    /// It is masked, and holds other characters than were typed into it.
    pub altered: bool,
    /// The words that are drawn in it are grey where its own text is not, as a hint is.
    pub shows_hint: bool,
    /// How far the box that a person takes for the field reaches beyond its bounds: left, top, right and bottom.
    pub frame: Option<[f32; 4]>,
    /// An option's words without those that a style adds to them, such as "Press to select". `None` if none are added.
    pub own_words: Option<String>,
}

/// A field that was filled changed its own value as it lost the focus. A masked field gives one `•` a character.
#[derive(Clone, Debug, Deserialize)]
#[allow(missing_docs)]
pub struct ChangeOnBlur {
    pub field: NodeId,
    pub from: String,
    pub to: String,
}
