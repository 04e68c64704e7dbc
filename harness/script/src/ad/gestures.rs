//! agent-device's `gesture` command, put in terms of our swipes, drags and two fingers.

use std::time::Duration;

use uiproof_core::{Operation, PhoneOperation, Point, Result, TwoFingers};

use super::dialect::Line;
use crate::script::{Op, Spot};

const PRESET_SWIPE: Duration = Duration::from_millis(300);

fn swipe(x: f64, y: f64, (right, down): (f64, f64), millis: f64) -> Op {
    let (from, to) = (Point { x, y }, Point { x: x + right, y: y + down });
    Op::device(Operation::Swipe { from, to, duration: Duration::from_millis(millis as u64) })
}

impl Line<'_> {
    pub fn gesture(&mut self, kind: &str) -> Result<Op> {
        let fingers = self.value("--pointer-count")?;
        match (kind, fingers.as_deref()) {
            ("pan", None | Some("1")) | ("fling" | "swipe", None) => self.one_finger(kind),
            ("pan", Some("2")) | ("pinch" | "rotate" | "transform", None) => self.two_fingers(kind),
            ("drag", None) => self.drag(),
            (_, Some(_)) => Err(self.usage("pan X Y DX DY [MILLISECONDS] --pointer-count 1|2")),
            _ => Err(self.unsupported(1)),
        }
    }

    fn one_finger(&self, kind: &str) -> Result<Op> {
        let way = self.words.get(1).map(|word| word.text.to_ascii_lowercase()).unwrap_or_default();
        match (kind, &self.numbers(1)[..], &self.numbers(2)[..]) {
            ("pan", &[x, y, right, down, ref rest @ ..], _) if rest.len() < 2 => {
                Ok(swipe(x, y, (right, down), rest.first().copied().unwrap_or(500.0)))
            }
            ("fling", _, &[x, y, ref rest @ ..]) if rest.len() < 3 => {
                let far = rest.first().copied().unwrap_or(180.0);
                let by = match way.as_str() {
                    "left" => (-far, 0.0),
                    "right" => (far, 0.0),
                    "up" => (0.0, -far),
                    "down" => (0.0, far),
                    _ => return Err(self.usage("fling up|down|left|right X Y [DISTANCE] [MILLISECONDS]")),
                };
                Ok(swipe(x, y, by, rest.get(1).copied().unwrap_or(50.0)))
            }
            ("swipe", _, millis) if millis.len() < 2 && self.words.len() == millis.len() + 2 => {
                // A name says which way the finger goes: `left-edge` goes left, from the edge on the right.
                let (from, to) = match way.as_str() {
                    "left" => (0.85, 0.15),
                    "right" => (0.15, 0.85),
                    "left-edge" => (0.99, 0.15),
                    "right-edge" => (0.01, 0.85),
                    _ => return Err(self.usage("swipe left|right|left-edge|right-edge")),
                };
                let [from, to] = [from, to].map(|x| Spot { x, y: 0.5, relative: true });
                Ok(Op::Swipe(from, to, millis.first().map_or(PRESET_SWIPE, |it| Duration::from_millis(*it as u64))))
            }
            _ => Err(self.usage("pan X Y DX DY [MILLISECONDS] | fling DIRECTION X Y [DISTANCE] | swipe left|right")),
        }
    }

    fn two_fingers(&self, kind: &str) -> Result<Op> {
        let (still, point) = (TwoFingers::default(), |x, y| Point { x, y });
        let fingers = match (kind, &self.numbers(1)[..]) {
            ("pinch", &[scale]) => TwoFingers { scale, ..still },
            ("pinch", &[scale, x, y]) => TwoFingers { scale, at: Some(point(x, y)), ..still },
            ("rotate", &[degrees]) => TwoFingers { degrees, ..still },
            ("rotate", &[degrees, x, y] | &[degrees, x, y, _]) => {
                TwoFingers { degrees, at: Some(point(x, y)), ..still }
            }
            ("pan", &[x, y, right, down] | &[x, y, right, down, _]) => {
                TwoFingers { at: Some(point(x, y)), by: point(right, down), ..still }
            }
            ("transform", &[x, y, right, down, scale, degrees] | &[x, y, right, down, scale, degrees, _]) => {
                TwoFingers { at: Some(point(x, y)), by: point(right, down), scale, degrees }
            }
            _ => return Err(self.usage("pinch SCALE [X Y] | rotate DEGREES [X Y] | transform X Y DX DY SCALE DEGREES")),
        };
        let operation = PhoneOperation::TwoFingers(fingers);
        operation.validate().map(|()| Op::device(Operation::Phone(operation)))
    }

    fn drag(&mut self) -> Result<Op> {
        let times = self.numbers(3);
        if times.len() > 3 || self.words.len() != times.len() + 3 {
            return Err(self.usage("drag SELECTOR SELECTOR [MILLISECONDS]..."));
        }
        if !times.is_empty() {
            self.script.note(self.source, "the times of a drag have no effect");
        }
        self.words.truncate(3);
        self.rewrite_as(1, "drag")
    }
}
