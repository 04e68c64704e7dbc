//! What only phones do: the operations, their rows in the table of verbs, and the conversions between the two.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Platform::Ios;
use crate::text::{quote, shorten};
use crate::verb::{Call, Form, Group, PHONES, Verb, invalid, param, value, verbs, word};
use crate::{Point, Result};

/// What an app is started with: an intent's extras on Android, the program's arguments on iOS.
/// Each is text, a number, or true or false.
pub type LaunchArguments = BTreeMap<String, Value>;

/// An operation that only a phone has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum PhoneOperation {
    /// Brings the app to the front as it is, or starts it if it is not running.
    Activate(LaunchArguments),
    TwoFingers(TwoFingers),
    /// Delivers a push notification with this JSON payload.
    Push(String),
    /// Adds a picture or a video to the phone's library.
    AddMedia(PathBuf),
    ClearKeychain,
}

/// Two fingers that spread, turn and travel at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TwoFingers {
    /// The point between them at the start, when not the middle of the screen.
    pub at: Option<Point>,
    /// Their distance at the end, as a multiple of that at the start.
    pub scale: f64,
    /// How far they turn clockwise.
    pub degrees: f64,
    /// How far the point between them travels.
    pub by: Point,
}

impl Default for TwoFingers {
    fn default() -> Self {
        TwoFingers { at: None, scale: 1.0, degrees: 0.0, by: Point::default() }
    }
}

pub(crate) const PHONE_VERBS: &[Verb] = verbs! {
    Device {
        "activate" PHONES, "Bring the app to the front, starting it if need be", &[
            param("arguments", Form::Optional, "launch arguments, as a JSON object"),
        ];
        "pinch" PHONES, "Zoom, turn or pan with two fingers", &[
            param("scale", Form::Required, "2 zooms in, 0.5 out"),
            value("at", "X,Y", "where, when not in the middle"),
            value("turn", "DEGREES", "clockwise"),
            value("move", "X,Y", "how far both fingers travel"),
        ];
        "push" &[Ios], "Deliver a push notification", &[param("payload", Form::Required, "JSON, with `aps`")];
        "add-media" PHONES, "Add a picture or video to the library", &[word("file")];
        "clear-keychain" &[Ios], "Empty the simulator's keychain", &[];
    }
};

impl PhoneOperation {
    /// [`Activate`](Self::Activate), with the arguments in a JSON object.
    pub fn activate_with(json: &str) -> Result<PhoneOperation> {
        let arguments = serde_json::from_str(json).map_err(|_| {
            invalid("the launch arguments are not a JSON object").hint(r#"write them as {"demo": true, "user": "ada"}"#)
        })?;
        Ok(PhoneOperation::Activate(arguments))
    }

    /// Refuses values that no phone could take.
    pub fn validate(&self) -> Result<()> {
        let need =
            |holds: bool, message: &str, hint: &str| if holds { Ok(()) } else { Err(invalid(message).hint(hint)) };
        match self {
            PhoneOperation::Activate(arguments) => need(
                arguments.values().all(|value| value.is_string() || value.is_number() || value.is_boolean()),
                "a launch argument is not text, a number, true or false",
                "pass a list or a map as text",
            ),
            PhoneOperation::TwoFingers(fingers) => {
                let TwoFingers { at, scale, degrees, by } = *fingers;
                let is_finite = at.iter().chain([&by]).all(|point| point.x.is_finite() && point.y.is_finite());
                let in_range = is_finite && (0.1..=10.0).contains(&scale) && degrees.abs() <= 360.0;
                need(in_range, "two fingers cannot do that", "give a scale from 0.1 to 10, and up to 360 degrees")?;
                let moves = *fingers != TwoFingers { at, ..TwoFingers::default() };
                need(moves, "the fingers would not move", "give a scale other than 1, a turn or a distance")
            }
            PhoneOperation::Push(payload) => need(
                serde_json::from_str::<Value>(payload).is_ok_and(|payload| payload["aps"].is_object()),
                "the payload is not a JSON object with `aps`",
                r#"write it as {"aps": {"alert": "Hello"}}"#,
            ),
            _ => Ok(()),
        }
    }

    /// The operation for a call, if its verb is one of those above.
    pub(crate) fn from_call(call: &Call) -> Result<Option<PhoneOperation>> {
        let number = |name| call.number::<f64>(name).map(Option::unwrap_or_default);
        let point = |name| {
            let read = |text: &str| {
                let (x, y) = text.split_once(',')?;
                Some(Point { x: x.trim().parse().ok()?, y: y.trim().parse().ok()? })
            };
            let wrong = |text| call.wrong(format!("{} is not two numbers such as 40,25", quote(&shorten(text, 40))));
            call.get(name).map(|text| read(text).ok_or_else(|| wrong(text))).transpose()
        };
        let operation = match call.verb.name {
            "activate" => PhoneOperation::activate_with(call.get("arguments").unwrap_or("{}"))?,
            "pinch" => PhoneOperation::TwoFingers(TwoFingers {
                at: point("at")?,
                scale: number("scale")?,
                degrees: number("turn")?,
                by: point("move")?.unwrap_or_default(),
            }),
            "push" => PhoneOperation::Push(call.text("payload")),
            "add-media" => PhoneOperation::AddMedia(call.text("file").into()),
            "clear-keychain" => PhoneOperation::ClearKeychain,
            _ => return Ok(None),
        };
        operation.validate().map(|()| Some(operation))
    }

    /// Its verb.
    pub fn verb(&self) -> &'static str {
        match self {
            PhoneOperation::Activate(_) => "activate",
            PhoneOperation::TwoFingers(_) => "pinch",
            PhoneOperation::Push(_) => "push",
            PhoneOperation::AddMedia(_) => "add-media",
            PhoneOperation::ClearKeychain => "clear-keychain",
        }
    }

    /// The named arguments that `from_call` reads back, without defaults.
    pub fn arguments(&self) -> Vec<(&'static str, String)> {
        let pair = |Point { x, y }: Point| format!("{x},{y}");
        match self {
            PhoneOperation::Activate(arguments) if arguments.is_empty() => vec![],
            PhoneOperation::Activate(arguments) => vec![("arguments", Value::from_iter(arguments.clone()).to_string())],
            PhoneOperation::TwoFingers(TwoFingers { at, scale, degrees, by }) => {
                let turn = (*degrees != 0.0).then(|| ("turn", degrees.to_string()));
                let travel = (*by != Point::default()).then(|| ("move", pair(*by)));
                let all = [Some(("scale", scale.to_string())), at.map(|at| ("at", pair(at))), turn, travel];
                all.into_iter().flatten().collect()
            }
            PhoneOperation::Push(payload) => vec![("payload", payload.clone())],
            PhoneOperation::AddMedia(file) => vec![("file", file.display().to_string())],
            PhoneOperation::ClearKeychain => vec![],
        }
    }

    /// What follows its verb in a message.
    pub(crate) fn details(&self) -> String {
        let described = |(name, value): (&str, String)| match name {
            "at" | "turn" | "move" => format!("{name} {value}"),
            "file" | "payload" => quote(&value),
            _ => value,
        };
        self.arguments().into_iter().map(described).collect::<Vec<_>>().join(" ")
    }
}
