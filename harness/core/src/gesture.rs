//! Gestures on an element: the enum, their rows in the table of verbs, and the conversions between the two.
//!
//! A new gesture is added here, as a method of `Session` in the `uiproof` crate, and in an adapter. Scripts, the CLI,
//! MCP, the help and export then have it.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::text::{quote, shorten};
use crate::verb::{ALL, Call, Form, Group, POINTER, Param, TARGET, Verb, WEB, param, switch, value, verbs, word};
use crate::{Chord, Modifier, Point, Result, exact_duration};

const LONG_PRESS: Duration = Duration::from_millis(800);

/// A mouse button.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

/// What is done to an element. An adapter answers `UNSUPPORTED` to one that it does not know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Gesture {
    /// A click or tap, `count` times in quick succession.
    Click {
        button: Button,
        count: u8,
        modifiers: Vec<Modifier>,
    },
    LongPress(Duration),
    Hover,
    Focus,
    ScrollIntoView,
    /// Replaces the content, or sets a slider. The engine reads it back, against `reads_as` if given.
    Fill {
        text: Entry,
        reads_as: Option<String>,
    },
    /// Adds text key by key.
    Type(Entry),
    /// Focuses the element, and presses a key.
    Press(Chord),
    /// Sent to an adapter only when the state differs, so a click will do.
    Check(bool),
    /// Sent to an adapter only when the state differs. If that answers `UNSUPPORTED` for a tree item, the engine uses
    /// its key or its arrow.
    Expand(bool),
    /// Chooses exactly these options, which may be none. If the adapter answers `UNSUPPORTED`, the engine clicks the list and its options.
    Select(Vec<String>),
    Upload(Vec<PathBuf>),
    /// A click, long press or hover at a position from the top left of the element's bounds.
    At(Point, Box<Gesture>),
}

const ANY_TARGET: Param = param("target", Form::Optional, "ref or selector");
const WAIVE: Param = value("waive", "CHECK", "leave out one check: visible, enabled, still or uncovered");
const HOLD: Param = value("hold", "KEYS", "modifiers to hold, such as Control+Shift");
pub(crate) const SECRET: Param =
    value("secret", "VARIABLE", "in place of text: the environment variable that holds it");
const AT: Param = value("at", "X,Y", "a position from its top left");
const AIMED: &[Param] = &[TARGET, WAIVE];
const CLICK: &[Param] = &[
    TARGET,
    HOLD,
    value("count", "N", "clicks in quick succession"),
    switch("middle", "the middle button"),
    AT,
    WAIVE,
];

/// The verbs that act on an element. All but `drag` and `scroll` are a [`Gesture`].
pub(crate) const ELEMENT_VERBS: &[Verb] = verbs! {
    Element {
        "click" ALL, "Click or tap", CLICK;
        "double-click" ALL, "Click twice", &[TARGET, HOLD, AT, WAIVE];
        "right-click" POINTER, "Click with the right button", &[TARGET, HOLD, value("count", "N", "clicks"), AT, WAIVE];
        "long-press" ALL, "Press and hold", &[TARGET, param("time", Form::Optional, "800ms by default"), AT, WAIVE];
        "hover" POINTER, "Move the pointer over an element", &[TARGET, AT, WAIVE];
        "focus" ALL, "Give an element the keyboard", AIMED;
        "fill" ALL, "Replace a field's text and read it back", &[
            TARGET,
            word("text"),
            SECRET,
            value("reads-as", "TEXT", "what the field shows afterwards, if not the text"),
            WAIVE,
        ];
        "type" ALL, "Add text key by key", &[ANY_TARGET, word("text"), SECRET, WAIVE];
        "press" ALL, "Press a key", &[ANY_TARGET, param("key", Form::Required, "such as Enter or Control+a"), WAIVE];
        "check" ALL, "Turn a check box, radio button or switch on", AIMED;
        "uncheck" ALL, "Turn a check box or switch off", AIMED;
        "select" ALL, "Choose exactly these options", &[TARGET, param("options", Form::Any, ""), WAIVE];
        "expand" ALL, "Open a tree item, menu or section", AIMED;
        "collapse" ALL, "Close a tree item, menu or section", AIMED;
        "upload" WEB, "Give files to a file input or drop zone", &[TARGET, param("files", Form::Many, ""), WAIVE];
        "drag" ALL, "Drag one element onto another", &[
            word("from"),
            word("to"),
            value("hold", "TIME", "how long to hold still before moving"),
        ];
        "scroll" ALL, "Scroll by most of a screen", &[
            param("direction", Form::Required, "up, down, left or right"),
            value("in", "TARGET", "the area to scroll"),
            value("until", "TARGET", "go on until this is on screen"),
        ];
        "scroll-to" ALL, "Bring an element on screen", AIMED;
    }
};

impl Gesture {
    /// One plain click.
    pub const CLICK: Gesture = Gesture::Click { button: Button::Left, count: 1, modifiers: Vec::new() };

    /// Whether it goes to the located element itself. The others go to the control that the element labels or wraps.
    pub fn targets_element_itself(&self) -> bool {
        use Gesture::*;
        matches!(self, Click { .. } | LongPress(_) | Hover | ScrollIntoView | At(..))
    }

    /// Whether a disabled element refuses it.
    pub fn needs_enabled(&self) -> bool {
        !matches!(self.and_position().0, Gesture::Hover | Gesture::ScrollIntoView)
    }

    /// The gesture itself, and the position within the element that it is for, if any.
    pub fn and_position(&self) -> (&Gesture, Option<Point>) {
        match self {
            Gesture::At(position, gesture) => (gesture, Some(*position)),
            gesture => (gesture, None),
        }
    }

    /// The gesture for a call of one of the verbs above.
    pub(crate) fn from_call(call: &Call) -> Result<Gesture> {
        let click = |button, count| {
            let held = call.get("hold").into_iter().flat_map(|keys| keys.split('+'));
            match call.number("count")?.unwrap_or(count) {
                0 => Err(call.wrong("count must be at least 1")),
                count => Ok(Gesture::Click { button, count, modifiers: held.map(str::parse).collect::<Result<_>>()? }),
            }
        };
        let gesture = match call.verb.name {
            "click" => click(if call.has("middle") { Button::Middle } else { Button::Left }, 1)?,
            "double-click" => click(Button::Left, 2)?,
            "right-click" => click(Button::Right, 1)?,
            "long-press" => Gesture::LongPress(call.time("time")?.unwrap_or(LONG_PRESS)),
            "hover" => Gesture::Hover,
            "focus" => Gesture::Focus,
            "scroll-to" => Gesture::ScrollIntoView,
            "fill" => Gesture::Fill { text: Entry::from_call(call), reads_as: call.get("reads-as").map(str::to_owned) },
            "type" => Gesture::Type(Entry::from_call(call)),
            "press" => Gesture::Press(call.text("key").parse()?),
            verb @ ("check" | "uncheck") => Gesture::Check(verb == "check"),
            verb @ ("expand" | "collapse") => Gesture::Expand(verb == "expand"),
            "select" => Gesture::Select(call.all("options").into_iter().map(str::to_owned).collect()),
            "upload" => Gesture::Upload(call.all("files").into_iter().map(PathBuf::from).collect()),
            verb => return Err(call.wrong(format!("`{verb}` is not a gesture"))),
        };
        let Some(position) = call.get("at") else { return Ok(gesture) };
        let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let point = position.split_once(',').and_then(|(x, y)| Some(Point { x: number(x)?, y: number(y)? }));
        let wrong = || call.wrong(format!("{} is not a position such as 40,25", quote(&shorten(position, 40))));
        Ok(Gesture::At(point.ok_or_else(wrong)?, Box::new(gesture)))
    }

    /// The named arguments that `from_call` reads back, without defaults. A switch has an empty value.
    pub fn arguments(&self) -> Vec<(&'static str, String)> {
        let given = match self {
            Gesture::Click { button, count, modifiers } => {
                let held: Vec<String> = modifiers.iter().map(|held| format!("{held:?}")).collect();
                let implied = if self.words().0 == "double-click" { 2 } else { 1 };
                vec![
                    (!held.is_empty()).then(|| ("hold", held.join("+"))),
                    (*count != implied).then(|| ("count", count.to_string())),
                    (*button == Button::Middle).then(|| ("middle", String::new())),
                ]
            }
            Gesture::LongPress(time) => vec![(*time != LONG_PRESS).then(|| ("time", exact_duration(*time)))],
            Gesture::Fill { text, reads_as } => {
                vec![Some(text.argument()), reads_as.clone().map(|it| ("reads-as", it))]
            }
            Gesture::Type(text) => vec![Some(text.argument())],
            Gesture::Press(chord) => vec![Some(("key", chord.to_string()))],
            Gesture::Select(options) => options.iter().map(|option| Some(("options", option.clone()))).collect(),
            Gesture::Upload(files) => files.iter().map(|file| Some(("files", file.display().to_string()))).collect(),
            Gesture::At(Point { x, y }, gesture) => {
                gesture.arguments().into_iter().chain([("at", format!("{x},{y}"))]).map(Some).collect()
            }
            Gesture::Hover | Gesture::Focus | Gesture::ScrollIntoView | Gesture::Check(_) | Gesture::Expand(_) => {
                vec![]
            }
        };
        given.into_iter().flatten().collect()
    }

    /// The verb, and what follows the target in a message.
    pub fn words(&self) -> (&'static str, String) {
        let bare = |verb| (verb, String::new());
        match self {
            Gesture::Click { button: Button::Right, .. } => bare("right-click"),
            Gesture::Click { button: Button::Left, count: 2, .. } => bare("double-click"),
            Gesture::Click { .. } => bare("click"),
            Gesture::LongPress(_) => bare("long-press"),
            Gesture::Hover => bare("hover"),
            Gesture::Focus => bare("focus"),
            Gesture::ScrollIntoView => bare("scroll-to"),
            Gesture::Fill { text, .. } => ("fill", format!("{text:?}")),
            Gesture::Type(text) => ("type", format!("{text:?}")),
            Gesture::Press(chord) => ("press", chord.to_string()),
            Gesture::Check(on) => bare(if *on { "check" } else { "uncheck" }),
            Gesture::Expand(open) => bare(if *open { "expand" } else { "collapse" }),
            Gesture::Select(options) => ("select", quoted(options)),
            Gesture::Upload(files) => ("upload", quoted(files.iter().map(|file| file.to_string_lossy()))),
            Gesture::At(Point { x, y }, gesture) => (gesture.words().0, format!("at {x},{y}")),
        }
    }
}

pub(crate) fn quoted(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| quote(text.as_ref())).collect::<Vec<_>>().join(" ")
}

/// Text to enter. A secret's value is in no debug output and no serialised form.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// Ordinary text.
    Plain(String),
    /// A secret.
    Secret {
        /// The environment variable that holds it.
        name: String,
        /// Its value. When `None`, the engine reads the variable; adapters always get `Some`.
        #[serde(skip)]
        value: Option<SecretString>,
    },
}

impl Entry {
    pub(crate) fn from_call(call: &Call) -> Entry {
        match call.get("secret") {
            Some(name) => Entry::Secret { name: name.to_owned(), value: None },
            None => Entry::Plain(call.text("text")),
        }
    }

    /// The argument that [`Entry::from_call`] reads back. A secret is written by its name.
    pub(crate) fn argument(&self) -> (&'static str, String) {
        match self {
            Entry::Plain(text) => ("text", text.clone()),
            Entry::Secret { name, .. } => ("secret", name.clone()),
        }
    }

    /// Fills in a secret's value from its variable, unless it has one.
    pub fn read_secret(&mut self) -> Result<()> {
        if let Entry::Secret { name, value: value @ None } = self {
            let secret = std::env::var(&*name).ok().filter(|secret| !secret.is_empty()).ok_or_else(|| {
                crate::Error::new(crate::Code::SecretMissing, format!("the secret {} is not set", quote(name)))
                    .hint(format!("set the environment variable {}", crate::text::printable(name)))
            })?;
            *value = Some(secret.into());
        }
        Ok(())
    }

    /// The text itself, for sending to the app.
    pub fn expose(&self) -> &str {
        match self {
            Entry::Plain(text) => text,
            Entry::Secret { value, .. } => value.as_ref().map_or("", ExposeSecret::expose_secret),
        }
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Entry) -> bool {
        self.argument() == other.argument() && self.expose() == other.expose()
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Entry::Plain(text) => f.write_str(&quote(text)),
            Entry::Secret { name, .. } if name.is_empty() => f.write_str("•••"),
            Entry::Secret { name, .. } => write!(f, "secret({})", quote(name)),
        }
    }
}
