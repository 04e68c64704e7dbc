//! The paths of two fingers that pinch, turn or pan.

use uiproof_core::{Code, Error, Point, Rect, Result, TwoFingers};

/// The points on each finger's path after the first. Servers move in a straight line between two, and a turn is an arc.
const STEPS: usize = 18;

/// Where each of two fingers is at evenly spaced times.
pub type Paths = [Vec<Point>; 2];

/// The widest paths that keep both fingers on `screen`, and off its edges, where the system has gestures of its own.
pub(crate) fn paths(fingers: &TwoFingers, screen: Rect) -> Result<Paths> {
    let (side, start) = (screen.width.min(screen.height), fingers.at.unwrap_or(screen.center()));
    let edge = side * 0.04;
    let free = Rect::new(screen.x + edge, screen.y + edge, screen.width - 2.0 * edge, screen.height - 2.0 * edge);
    let path = |radius: f64| -> Vec<Point> {
        let at = |step: usize| {
            let done = step as f64 / STEPS as f64;
            let (sin, cos) = (fingers.degrees * done).to_radians().sin_cos();
            let reach = radius * (1.0 + (fingers.scale - 1.0) * done);
            Point { x: start.x + fingers.by.x * done + reach * cos, y: start.y + fingers.by.y * done + reach * sin }
        };
        (0..=STEPS).map(at).collect()
    };
    let radii = [0.3, 0.2, 0.12, 0.06].map(|share| side * share / fingers.scale.max(1.0));
    let mut tries = radii.into_iter().map(|radius| [path(radius), path(-radius)]);
    tries.find(|paths| paths.iter().flatten().all(|point| free.contains(*point))).ok_or_else(|| {
        Error::new(Code::InvalidArgs, "a finger would leave the screen")
            .hint(format!("stay nearer the middle; the screen is {} by {}", screen.width, screen.height))
    })
}
