//! The system windows that lie over an app: the keyboard, the status bar and the navigation bar.

use uiproof_core::Rect;

/// A part of the screen that the system takes from the app.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    /// What it is, such as `the keyboard`.
    pub name: &'static str,
    /// Where it is.
    pub area: Rect,
    /// Whether it hides what lies under it. A system bar may be transparent, and only takes the touches.
    pub opaque: bool,
}

impl Cover {
    /// The soft keyboard.
    pub fn keyboard(area: Rect) -> Self {
        Cover { name: "the keyboard", area, opaque: true }
    }

    /// The status bar.
    pub fn status_bar(area: Rect) -> Self {
        Cover { name: "the status bar", area, opaque: false }
    }

    /// The navigation bar.
    pub fn navigation_bar(area: Rect) -> Self {
        Cover { name: "the navigation bar", area, opaque: false }
    }
}

/// The largest part of `area` that `covers` leave, cutting one away at a time.
pub(crate) fn uncovered(area: Rect, covers: impl IntoIterator<Item = Rect>) -> Option<Rect> {
    covers.into_iter().try_fold(area, |area, cover| {
        let Some(lost) = area.intersection(&cover) else { return Some(area) };
        let sides = [
            Rect { height: lost.y - area.y, ..area },
            Rect { y: lost.bottom(), height: area.bottom() - lost.bottom(), ..area },
            Rect { width: lost.x - area.x, ..area },
            Rect { x: lost.right(), width: area.right() - lost.right(), ..area },
        ];
        let sides = sides.into_iter().filter(|side| side.width >= 2.0 && side.height >= 2.0);
        sides.max_by(|a, b| (a.width * a.height).total_cmp(&(b.width * b.height)))
    })
}
