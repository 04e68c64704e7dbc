//! Whether the pixels in the place of some words can be those words. No native platform reports that words are
//! transparent, or have the colour of what is behind them.

mod glyphs;
mod ink;
mod letters;
mod shape;

use uiproof_core::{Code, Error, Inspection, Node, Paint, Rect, Role};

use self::shape::has_line;
use crate::pixels::{Content, Pixels};

/// The [doubts](Node::doubts) about an element that draws words.
pub fn doubts() -> Vec<String> {
    vec!["its paint".into()]
}

/// Gives a node its [doubts](Node::doubts), if it draws its text.
pub fn mark(node: &mut Node) {
    node.doubts = (are_drawn_by(node.role) && !node.text.trim().is_empty()).then(doubts);
}

/// Whether an element of this role draws its text or its name, if it has one.
pub fn are_drawn_by(role: Role) -> bool {
    use Role::*;
    let is_entry = matches!(role, Cell | ColumnHeader | RowHeader | ListItem | Option | TreeItem);
    is_entry || may_be_only_an_icon(role) || matches!(role, Text | Heading | Alert | Status | Tooltip)
}

fn may_be_only_an_icon(role: Role) -> bool {
    use Role::*;
    matches!(role, Button | Checkbox | Radio | Link | Tab | MenuItem | MenuItemCheckbox | MenuItemRadio)
}

/// The words that a node's place must show. Those of a control are asked for only by a claim about them.
pub fn needed(node: &Node, how: Inspection) -> Option<&str> {
    let words = if node.text.is_empty() { &node.name } else { &node.text };
    (how.every_word || !may_be_only_an_icon(node.role)).then_some(words)
}

/// The error for a place that proves nothing.
pub fn unknown(found: &str, hint: &str) -> Error {
    Error::new(Code::PartialSnapshot, found).hint(hint)
}

/// The place of an element on the screen.
pub struct Place {
    /// What it shows.
    pub pixels: Pixels,
    /// Its pixels to a logical one.
    pub scale: f64,
    /// Whether a list's edge may have cut off its top or its bottom.
    pub may_be_cut: bool,
}

impl Place {
    /// Whether it shows `words`, or without them anything at all. `false` if it is blank, and an error if it cannot be told.
    pub fn shows(&self, words: Option<&str>) -> Result<bool, Error> {
        let is_upright = self.pixels.area.height > 1.5 * self.pixels.area.width;
        let turned = || Place { pixels: self.pixels.turned(), may_be_cut: false, ..*self };
        match (self.pixels.content(self.scale), words) {
            (Content::Blank, _) => Ok(false),
            (Content::Picture, _) => Err(unknown(
                "a picture in its place, in which words cannot be told from the rest",
                "check it against a baseline with `looks_like`",
            )),
            (Content::Marks, None) => Ok(true),
            (Content::Marks, Some(words)) if has_line(self, words) || is_upright && has_line(&turned(), words) => {
                Ok(true)
            }
            (Content::Marks, Some(_)) => Err(unknown(
                "nothing shaped like its words in its place, as if only a border or an icon were drawn",
                "check the words that are drawn, or check it against a baseline with `looks_like`",
            )),
        }
    }
}

/// A picture of a screen or a window, for a platform that cannot scroll to a node and back.
pub struct Capture {
    /// The picture, from 0, 0.
    pub pixels: Pixels,
    /// What it shows, in the units of the tree.
    pub area: Rect,
    /// Its pixels to a logical one.
    pub scale: f64,
}

impl Capture {
    /// What it shows of a node that must show `words`. A blank place is no failure: the app may forbid pictures, and one
    /// is taken long after the tree.
    pub fn paint_of(&self, node: &Node, words: Option<&str>) -> Paint {
        let to_pixels = |own: Rect| {
            let ratio = self.pixels.area.width / self.area.width;
            let [x, y, width, height] = [own.x - self.area.x, own.y - self.area.y, own.width, own.height]
                .map(|length| (length * ratio).round());
            Rect::new(x, y, width, height)
        };
        let Some(pixels) = node.bounds.filter(|_| !node.scrolled_out).and_then(|own| self.pixels.part(to_pixels(own)))
        else {
            return Paint::Unknown(unknown(
                "it out of view, where no picture shows whether its words are drawn",
                "bring it up with `scroll_into_view` first",
            ));
        };
        match (Place { pixels, scale: self.scale, may_be_cut: true }).shows(words) {
            Ok(true) => Paint::Seen { scrolled_out: false, shown: None },
            Ok(false) => Paint::Unknown(unknown(
                "nothing drawn in its place in a screenshot",
                "its words may be transparent, or cut off by a list's edge; if the app forbids screenshots, test a build \
                 that allows them",
            )),
            Err(error) => Paint::Unknown(error),
        }
    }
}

fn around(one: Rect, other: Rect) -> Rect {
    let (x, y) = (one.x.min(other.x), one.y.min(other.y));
    Rect::new(x, y, one.right().max(other.right()) - x, one.bottom().max(other.bottom()) - y)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Patch = (f64, f64, f64, f64);

    const BORDER: [Patch; 2] = [(81.0, 0.0, 1.0, 15.0), (0.0, 15.0, 82.0, 2.0)];

    /// Whether `words` are seen in a white cell of a spreadsheet with these black patches in it.
    fn shows(words: &str, patches: &[Patch]) -> Result<bool, Error> {
        let is_black = |at: u32| {
            let point = uiproof_core::Point { x: (at % 82).into(), y: (at / 82).into() };
            patches.iter().any(|&(x, y, width, height)| Rect::new(x, y, width, height).contains(point))
        };
        let data = (0..82 * 17).flat_map(|at| [if is_black(at) { 0 } else { 255 }; 4]).collect();
        let pixels = Pixels { area: Rect::new(0.0, 0.0, 82.0, 17.0), data };
        Place { pixels, scale: 1.0, may_be_cut: false }.shows(Some(words))
    }

    #[test]
    fn letters_that_touch_a_border_are_seen_and_are_no_other_letters() {
        let h = [(66.0, 6.0, 1.0, 9.0), (72.0, 6.0, 1.0, 9.0), (66.0, 10.0, 7.0, 1.0)];
        let e = [(75.0, 6.0, 1.0, 9.0), (75.0, 6.0, 5.0, 1.0), (75.0, 10.0, 5.0, 1.0), (75.0, 14.0, 5.0, 1.0)];
        let all = [&h[..], &e, &BORDER].concat();
        assert_eq!(shows("HE", &all), Ok(true));
        for words in ["OK", "42", "7"] {
            assert!(shows(words, &all).is_err(), "{words}");
        }
    }

    #[test]
    fn a_border_or_an_icon_is_no_letter_and_no_sign() {
        let icon = (10.0, 2.0, 12.0, 12.0);
        for words in ["1", "11", "it", "1.5", "42", "-", "+", "是", "Да"] {
            for patches in [&BORDER[..], &[icon], &[BORDER[0], BORDER[1], icon]] {
                assert!(shows(words, patches).is_err(), "{words}");
            }
            assert_eq!(shows(words, &[]), Ok(false));
        }
        assert_eq!(shows("-", &[BORDER[0], BORDER[1], (10.0, 8.0, 5.0, 1.0)]), Ok(true));
    }
}
