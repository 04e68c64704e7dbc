//! Comparing marks with the letters of a short text. Each letter is drawn at several widths and weights, and the marks
//! must fit some row of those drawings.

use std::cell::OnceCell;

use super::glyphs::{CAPITAL, Glyph, SMALL_TOP};
use super::ink::{Column, Ink, ROWS};

/// A longer text is wider than an icon in any font.
const MAX_LETTERS: usize = 8;
/// The part of the marks' variance that the letters must explain.
const MIN_FIT: f64 = 0.5;
/// How much narrower and how much wider than its plain form a letter may be.
const STRETCH: (f64, f64) = (0.75, 1.25);
/// How far upright and italic letters lean, as a part of their height.
const SLANTS: [f64; 2] = [0.0, 0.2];
/// A stroke's edge fades over this many rows, which forgives a font's own curves.
const BLUR: f64 = 2.0;

/// A kind of font.
#[derive(Clone, Copy)]
struct Style {
    /// The width of a stroke, in rows.
    weight: f64,
    /// How much shorter its small letters are than the plain forms, in their units.
    lowered: f64,
}

/// The most usual come first.
const STYLES: [Style; 6] = [
    Style { weight: 1.6, lowered: 0.0 },
    Style { weight: 2.3, lowered: 0.0 },
    Style { weight: 1.0, lowered: 0.0 },
    Style { weight: 1.6, lowered: 0.9 },
    Style { weight: 2.3, lowered: 0.9 },
    Style { weight: 1.0, lowered: 0.9 },
];

/// The drawings of one letter.
type Drawings = Vec<Vec<Column>>;

/// The letters of a text, without its spaces and the punctuation at its ends.
pub(super) struct Letters {
    /// The forms of each letter.
    forms: Vec<Vec<Glyph>>,
    /// Whether punctuation was left out before them, and after them.
    has_neighbour: [bool; 2],
    /// For each style, once it is needed.
    drawings: [OnceCell<Vec<Drawings>>; STYLES.len()],
}

impl Letters {
    /// `None` if it has no letters, or the form of one is not known.
    pub fn of(text: &str) -> Option<Letters> {
        let is_punctuation = |character: char| !character.is_alphanumeric() && !"%$".contains(character);
        let text = text.trim();
        let letters = text.trim_matches(is_punctuation).chars().filter(|character| !character.is_whitespace());
        let forms = Vec::from_iter(letters.take(MAX_LETTERS + 1).map(Glyph::all_of));
        let has_neighbour = [text.starts_with(is_punctuation), text.ends_with(is_punctuation)];
        let are_known = !forms.is_empty() && !forms.iter().any(Vec::is_empty);
        are_known.then(|| Letters { forms, has_neighbour, drawings: Default::default() })
    }

    /// Whether one of these groups of marks is these letters.
    pub fn fit_any(&self, mut inks: impl Iterator<Item = Ink>) -> bool {
        let mut tried = Vec::new();
        self.forms.len() <= MAX_LETTERS
            && inks.any(|ink| {
                let is_new = !tried.contains(&ink.area);
                tried.push(ink.area);
                is_new && self.fit(&ink)
            })
    }

    fn fit(&self, ink: &Ink) -> bool {
        let is_alone = (0..2).all(|end| self.has_neighbour[end] || !ink.has_neighbour[end]);
        let fits_at = |slant: f64| {
            let columns = ink.columns(slant);
            let max_error = (1.0 - MIN_FIT) * spread(columns.as_flattened());
            STYLES
                .iter()
                .zip(&self.drawings)
                .any(|(style, drawings)| fit_in_order(drawings.get_or_init(|| self.drawn(*style)), &columns, max_error))
        };
        is_alone && SLANTS.into_iter().any(fits_at)
    }

    /// Each letter at each width, so high that together they fill the rows.
    fn drawn(&self, Style { weight, lowered }: Style) -> Vec<Drawings> {
        let lower = |y: f64| y + lowered * (y / SMALL_TOP).min((CAPITAL - y) / (CAPITAL - SMALL_TOP)).max(0.0);
        let reaches = self.forms.iter().map(|forms| forms[0].reach());
        let (top, bottom) = reaches.fold((SMALL_TOP, CAPITAL), |all, own| (own.0.min(all.0), own.1.max(all.1)));
        let unit = (ROWS as f64 - weight) / (bottom - lower(top));
        let at_width = |glyph: &Glyph, width: usize| {
            let across = (width as f64 - weight).max(0.0) / glyph.width().max(1.0);
            let left = (width as f64 - across * glyph.width()) / 2.0;
            let glyph = glyph.moved(|(x, y)| (left + x * across, weight / 2.0 + (lower(y) - lower(top)) * unit));
            let ink = |x: usize, y: usize| {
                let distance = glyph.distance((x as f64 + 0.5, y as f64 + 0.5));
                (0.5 + (weight / 2.0 - distance) / BLUR).clamp(0.0, 1.0)
            };
            Vec::from_iter((0..width).map(|x| std::array::from_fn(|y| ink(x, y))))
        };
        let at_each_width = |glyph: &Glyph| {
            let width = |stretch: f64| (stretch * glyph.width() * unit + weight).round() as usize;
            Vec::from_iter((width(STRETCH.0)..=width(STRETCH.1) + 1).map(|width| at_width(glyph, width)))
        };
        self.forms.iter().map(|forms| forms.iter().flat_map(at_each_width).collect()).collect()
    }
}

/// Whether one drawing of each letter, with blank room between them, differs from the columns by less than `max_error`.
fn fit_in_order(letters: &[Drawings], columns: &[Column], max_error: f64) -> bool {
    let blank = Vec::from_iter(columns.iter().map(|column| error(&[*column], &[[0.0; ROWS]])));
    // For each number of columns, the least error of the letters so far in those columns.
    let mut errors = vec![0.0];
    for (at, own) in blank.iter().enumerate() {
        errors.push(errors[at] + own);
    }
    for drawings in letters {
        let mut next = vec![f64::INFINITY];
        for end in 1..=columns.len() {
            let mut least = next[end - 1] + blank[end - 1];
            for drawing in drawings.iter().filter(|drawing| drawing.len() <= end) {
                let start = end - drawing.len();
                if errors[start] < least.min(max_error) {
                    least = least.min(errors[start] + error(drawing, &columns[start..end]));
                }
            }
            next.push(least);
        }
        errors = next;
    }
    errors[columns.len()] < max_error
}

/// The sum of the squared differences.
fn error(one: &[Column], other: &[Column]) -> f64 {
    one.as_flattened().iter().zip(other.as_flattened()).map(|(one, other)| (one - other) * (one - other)).sum()
}

/// The sum of the squared differences from the mean.
fn spread(inks: &[f64]) -> f64 {
    let mean = inks.iter().sum::<f64>() / inks.len() as f64;
    inks.iter().map(|ink| (ink - mean) * (ink - mean)).sum()
}
