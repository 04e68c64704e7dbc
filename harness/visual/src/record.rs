//! The stored formats: what is kept beside a baseline, and what a check leaves in the evidence for review.

use serde::{Deserialize, Serialize};
use uiproof_core::{Area, Platform, Result, Theme};

use crate::codec::{parse_json, unusable};
use crate::differences::Difference;
use crate::elements::Element;
use crate::masks::Masks;

/// The version of both formats.
pub(crate) const VERSION: u32 = 1;

/// What a picture shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    Screen,
    Page,
    Element,
}

impl Subject {
    pub fn of(area: &Area) -> Self {
        match area {
            Area::Screen => Subject::Screen,
            Area::Page => Subject::Page,
            Area::Element(_) => Subject::Element,
        }
    }

    pub fn noun(self) -> &'static str {
        ["the screen", "the page", "the element"][self as usize]
    }
}

/// The conditions under which a picture was taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conditions {
    pub subject: Subject,
    /// Width and height of the screen, in logical units.
    pub viewport: [f64; 2],
    /// Pixels to the logical unit.
    pub density: f64,
    /// Width and height of the picture.
    pub pixels: [i32; 2],
    pub platform: Platform,
    pub device: String,
    pub theme: Option<Theme>,
    pub os: String,
    pub driver: String,
}

impl Conditions {
    /// What makes a picture taken under these conditions unfit for comparing with one taken under `then`.
    pub fn mismatches(&self, then: &Conditions) -> Vec<String> {
        let aspects = |of: &Conditions| {
            [
                ("the subject", of.subject.noun().to_owned()),
                ("the size", format!("{}×{}", of.viewport[0], of.viewport[1])),
                ("the density", format!("{}×", of.density)),
                ("the theme", of.theme.map_or("unknown", Theme::as_str).to_owned()),
            ]
        };
        let pairs = aspects(self).into_iter().zip(aspects(then)).filter(|(now, then)| now != then);
        pairs.map(|((aspect, now), (_, then))| format!("{aspect} is {now}, and was {then}")).collect()
    }
}

/// What a person decided about a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub by: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

/// What is stored beside a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub version: u32,
    pub conditions: Conditions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// The digest of the design that the picture was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub design: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
    #[serde(default)]
    pub cover: Masks,
    #[serde(default)]
    pub elements: Vec<Element>,
}

/// How a visual check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It held.
    Same,
    /// There is no baseline.
    New,
    /// The picture differs from its baseline.
    Differs,
    /// The picture departs from its design.
    Deviates,
    /// The picture was taken under other conditions than its baseline.
    OtherConditions,
    /// The picture is one that a person rejected.
    Rejected,
    /// The check ended before anything was compared.
    Unjudged,
}

/// The content of `NAME.review.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReviewFile {
    pub version: u32,
    /// The project's folder within its repository. The projects of a workspace share one evidence folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub name: String,
    /// Platform, device and theme.
    pub variant: String,
    pub state: State,
    /// When the check was made, in milliseconds since 1970.
    pub taken: u64,
    /// The digest of the baseline at that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    /// What would be stored with the picture, when there is one to decide on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
}

/// Reads a baseline's record or a review file. `what` names the file in an error.
pub(crate) fn parse<T: serde::de::DeserializeOwned>(bytes: &[u8], what: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let malformed = |cause| unusable(what, format_args!("is damaged: {cause}")).hint("restore the file, or delete it");
    match parse_json::<Versioned>(bytes).map_err(malformed)?.version {
        VERSION => parse_json(bytes).map_err(malformed),
        other => Err(unusable(what, format_args!("has format version {other}, and this uiproof reads {VERSION}"))
            .hint("update uiproof")),
    }
}

/// JSON with a line for each field and for each item of a list, so that a change reads well in a diff.
pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    use serde_json::Value;
    let Ok(Value::Object(fields)) = serde_json::to_value(value) else { unreachable!("records are plain structs") };
    let line = |(key, value): (&String, &Value)| match value {
        Value::Array(items) if !items.is_empty() => {
            let items: Vec<String> = items.iter().map(|item| format!("    {item}")).collect();
            format!("  \"{key}\": [\n{}\n  ]", items.join(",\n"))
        }
        value => format!("  \"{key}\": {value}"),
    };
    let (lists, others): (Vec<_>, Vec<_>) = fields.iter().partition(|(_, value)| value.is_array());
    format!("{{\n{}\n}}\n", others.into_iter().chain(lists).map(line).collect::<Vec<_>>().join(",\n")).into_bytes()
}
