//! Telling words from a border or an icon. Letters are not read: words are a line of strokes of like height.
//! Lengths are in logical pixels.

use std::ops::RangeInclusive;

use uiproof_core::Rect;

use super::Place;
use crate::pixels::MAX_BORDER;

/// The room for one letter at a usual size.
const LETTER_WIDTH: f64 = 10.0;
/// The least width and height of a letter.
const MIN_LETTER: (f64, f64) = (4.5, 5.0);
/// The least width of a letter, as a part of its line's height.
const MIN_LETTER_SHAPE: f64 = 0.4;
/// These count as half a letter.
const NARROW_LETTERS: &str = "fijlrtIJ1";
/// This many letters are wider than a usual icon, so no more are asked for.
const ENOUGH_LETTERS: f64 = 7.0;
/// The sides of the usual icons.
const ICON_SIDES: RangeInclusive<f64> = 11.0..=27.0;
/// An icon's width is less than this many times its height.
const MAX_ICON_SHAPE: f64 = 1.3;
/// The parts of an icon are no further apart than this.
const ICON_GAP: f64 = 3.0;

/// Whether some line of strokes is long enough for the longest of the words, as far as that fits, and is no icon.
pub(super) fn has_line(Place { pixels, scale, may_be_cut }: &Place, words: &str) -> bool {
    let logical = |it: Rect| Rect::new(it.x / scale, it.y / scale, it.width / scale, it.height / scale);
    let room = logical(pixels.area);
    let length = |word: &str| word.chars().map(|letter| if NARROW_LETTERS.contains(letter) { 0.5 } else { 1.0 }).sum();
    let longest = words.split(|letter: char| !letter.is_alphanumeric()).map(length).fold(0.0, f64::max);
    let letters = longest.min(room.width.max(room.height) / LETTER_WIDTH).min(ENOUGH_LETTERS);
    // One letter can have the shape of anything.
    if letters <= 1.0 {
        return true;
    }
    let mut strokes = Vec::from_iter(pixels.strokes(*scale).into_iter().map(logical));
    strokes.sort_by(|one, other| one.x.total_cmp(&other.x));
    let may_be_icon = |area: Rect| {
        let is_square = ICON_SIDES.contains(&area.height) && area.width < MAX_ICON_SHAPE * area.height;
        let is_cut = *may_be_cut && area.y.min(room.height - area.bottom()) < MAX_BORDER;
        let has_room_beside = room.width >= area.width + letters * MIN_LETTER.0;
        (is_square || is_cut) && (has_room_beside || room.height >= area.height + 2.0 * LETTER_WIDTH)
    };
    let is_words = |line: Rect| {
        line.height >= MIN_LETTER.1
            && line.width >= letters * MIN_LETTER.0
            && line.width >= letters.min(4.0) * MIN_LETTER_SHAPE * line.height
            && !with_neighbours(line, &strokes).is_some_and(may_be_icon)
    };
    (0..strokes.len()).any(|first| is_words(line_from(&strokes[first..])))
}

/// The area of the first stroke, and of those that follow it as letters do: close, level and of like height.
fn line_from(strokes: &[Rect]) -> Rect {
    let mut line = strokes[0];
    for next in &strokes[1..] {
        if next.x - line.right() > line.height {
            break;
        }
        if line.bottom().min(next.bottom()) - line.y.max(next.y) >= 0.5 * line.height.max(next.height) {
            line = around(line, *next);
        }
    }
    line
}

/// The area of a line with all the strokes that are next to it, unless that is larger than an icon.
fn with_neighbours(line: Rect, strokes: &[Rect]) -> Option<Rect> {
    let mut area = line;
    while area.width.max(area.height) <= *ICON_SIDES.end() {
        let Rect { x, y, width, height } = area;
        let reach = Rect::new(x - ICON_GAP, y - ICON_GAP, width + 2.0 * ICON_GAP, height + 2.0 * ICON_GAP);
        let grown = strokes
            .iter()
            .copied()
            .filter(|it| it.height <= *ICON_SIDES.end() && it.intersection(&reach).is_some())
            .fold(area, around);
        if grown == area {
            return Some(area);
        }
        area = grown;
    }
    None
}

fn around(one: Rect, other: Rect) -> Rect {
    let (x, y) = (one.x.min(other.x), one.y.min(other.y));
    Rect::new(x, y, one.right().max(other.right()) - x, one.bottom().max(other.bottom()) - y)
}
