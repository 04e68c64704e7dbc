//! Telling words from a border or an icon. Words are a line of strokes of like height, which is either too long for an
//! icon or fits their letters. Lengths are in logical pixels.

use std::ops::Range;

use uiproof_core::Rect;

use super::ink::Ink;
use super::letters::Letters;
use super::{Place, around};
use crate::pixels::MAX_BORDER;

/// The room for one letter at a usual size.
const LETTER_WIDTH: f64 = 10.0;
/// The least width and height of a letter.
const MIN_LETTER: (f64, f64) = (4.5, 5.0);
/// These count as half a letter.
const NARROW_LETTERS: &str = "fijlrtIJ1";
/// This many letters are wider than a usual icon, so no more are asked for.
const ENOUGH_LETTERS: f64 = 7.0;
/// Words fill less than this part of their place's height. A border fills more.
const MAX_LINE: f64 = 0.78;
/// The sides of the usual icons.
const ICON_SIDES: Range<f64> = 11.0..30.0;
/// An icon of any size is less than this many times as wide as it is high.
const MAX_ICON_SHAPE: f64 = 2.5;
/// The same for nearly all icons, which must do for signs, and for letters whose forms are not known.
const USUAL_ICON_SHAPE: f64 = 1.6;
/// The parts of an icon are no further apart than this.
const ICON_GAP: f64 = 3.0;

/// Whether some line of strokes can be the words, and is no border or icon.
pub(super) fn has_line(Place { pixels, scale, may_be_cut }: &Place, words: &str) -> bool {
    let room = pixels.area.scaled(1.0 / scale);
    let mut strokes = Vec::from_iter(pixels.strokes(*scale).into_iter().map(|stroke| stroke.scaled(1.0 / scale)));
    strokes.sort_by(|one, other| one.x.total_cmp(&other.x));
    let length = |word: &str| word.chars().map(|letter| if NARROW_LETTERS.contains(letter) { 0.5 } else { 1.0 }).sum();
    let longest = words.split(|letter: char| !letter.is_alphanumeric()).map(length).fold(0.0, f64::max);
    let min_width = MIN_LETTER.0 * longest.min(room.width.max(room.height) / LETTER_WIDTH).min(ENOUGH_LETTERS);
    let lines = Vec::from_iter((0..strokes.len()).map(|first| lines_from(&strokes[first..])));
    // A sign, such as a dash, may be of any height.
    let is_high = |line: &Rect| longest == 0.0 || line.height >= MIN_LETTER.1;
    let mut whole = lines.iter().map(|lines| lines[0]).filter(|line| is_high(line) && line.width >= min_width);
    let is_long = |line: Rect| line.width >= ICON_SIDES.end.max(MAX_ICON_SHAPE * line.height);
    if whole.clone().any(|line| line.height >= MIN_LETTER.1 && is_long(line)) {
        return true;
    }
    if let Some(letters) = Letters::of(words) {
        let inks = lines.iter().flatten().filter(|line| is_high(line));
        return letters.fit_any(inks.filter_map(|line| Ink::of(pixels, line.scaled(*scale))));
    }
    let may_be_border = |line: Rect| {
        let is_corner = line.bottom().min(room.height - line.y) < (1.0 - MAX_LINE) * room.height;
        line.height >= MAX_LINE * room.height || longest == 0.0 && is_corner
    };
    let may_be_icon = |area: Rect| {
        let is_square = area.height >= ICON_SIDES.start && area.width < USUAL_ICON_SHAPE * area.height;
        let is_cut = *may_be_cut && area.y.min(room.height - area.bottom()) < MAX_BORDER;
        let has_room = room.width >= area.width + LETTER_WIDTH || room.height >= area.height + 2.0 * LETTER_WIDTH;
        has_room && (is_square || is_cut)
    };
    whole.any(|line| !may_be_border(line) && !may_be_icon(with_neighbours(line, &strokes)))
}

/// The area of the first stroke with those that follow it as letters do: close, level and of like height. Then the same
/// with ever fewer of them.
fn lines_from(strokes: &[Rect]) -> Vec<Rect> {
    let (mut line, mut lines) = (strokes[0], vec![strokes[0]]);
    for next in &strokes[1..] {
        if next.x - line.right() > line.height {
            break;
        }
        if line.bottom().min(next.bottom()) - line.y.max(next.y) >= 0.5 * line.height.max(next.height) {
            line = around(line, *next);
            lines.push(line);
        }
    }
    lines.reverse();
    lines
}

/// The area of a line with all the strokes that are next to it, as far as they may be parts of one icon.
fn with_neighbours(line: Rect, strokes: &[Rect]) -> Rect {
    let Rect { x, y, width, height } = line;
    let reach = Rect::new(x - ICON_GAP, y - ICON_GAP, width + 2.0 * ICON_GAP, height + 2.0 * ICON_GAP);
    let near = strokes.iter().copied().filter(|it| it.height < ICON_SIDES.end && it.intersection(&reach).is_some());
    let grown = near.fold(line, around);
    if grown == line || grown.width.max(grown.height) >= ICON_SIDES.end {
        grown
    } else {
        with_neighbours(grown, strokes)
    }
}
