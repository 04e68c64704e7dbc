//! The kinds of difference, and how each is put into words.

use crate::colour::{Colour, hex};

/// A kind of difference. Lengths are in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// To the right and down.
    Moved(i32, i32),
    /// Only an edge or a part moved.
    PartMoved(i32, i32),
    /// Wider and taller.
    Resized(i32, i32),
    /// From one colour to another, when they are known.
    Recoloured(Option<(Colour, Colour)>),
    /// Text is drawn heavier, or lighter.
    Heavier(bool),
    Missing,
    Added,
    Other,
}

fn amounts(parts: [(f64, &str, &str); 2]) -> String {
    let say = |(by, more, less): &(f64, &str, &str)| {
        format!("{} px {}", (by.abs() * 10.0).round() / 10.0, if *by > 0.0 { more } else { less })
    };
    parts.iter().filter(|(by, ..)| by.abs() >= 0.25).map(say).collect::<Vec<_>>().join(" and ")
}

/// `4 px lower and 2 px further left`; empty for no move.
pub(crate) fn moved(right: f64, down: f64) -> String {
    amounts([(down, "lower", "higher"), (right, "further right", "further left")])
}

/// `4 px wider and 2 px shorter`; empty for the same size.
pub(crate) fn resized(wider: f64, taller: f64) -> String {
    amounts([(wider, "wider", "narrower"), (taller, "taller", "shorter")])
}

impl Cause {
    /// A sentence about `subject`. `whole` tells whether the difference covers all of it.
    pub fn sentence(self, subject: &str, whole: bool, scale: f64) -> String {
        let unit = |pixels: i32| f64::from(pixels) / scale;
        let part = if whole { subject.to_owned() } else { format!("part of {subject}") };
        match self {
            Cause::Moved(right, down) => format!("{part} is {}", moved(unit(right), unit(down))),
            Cause::PartMoved(right, down) => format!("an edge in {subject} is {}", moved(unit(right), unit(down))),
            Cause::Resized(wider, taller) => format!("{part} is {}", resized(unit(wider), unit(taller))),
            Cause::Recoloured(Some((old, new))) => {
                format!("{subject} changed colour from {} to {}", hex(old), hex(new))
            }
            Cause::Recoloured(None) => format!("{subject} changed colour"),
            Cause::Heavier(true) => format!("{subject} is bolder or has a stronger colour"),
            Cause::Heavier(false) => format!("{subject} is thinner or has a fainter colour"),
            Cause::Missing if whole => format!("{subject} is missing"),
            Cause::Missing => format!("{part} is missing or cut off"),
            Cause::Added if whole => format!("{subject} is new"),
            Cause::Added => format!("{subject} shows something new"),
            Cause::Other => format!("{subject} looks different"),
        }
    }
}
