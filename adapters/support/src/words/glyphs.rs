//! The plain forms of Latin letters and digits, which most fonts stay close to.

/// Each form has the characters that may look like it, and its lines. A line is a run of points, each two hexadecimal
/// digits, x and y. Capitals reach from y = 0 to the baseline at b, small letters from 3, and tails down to e.
#[rustfmt::skip]
const FORMS: &[(&str, &[&str])] = &[
    ("AÀÁÂÃÄÅАΑ", &["0b 40 8b", "17 77"]),
    ("BВΒ", &["05 45 63 61 40 00 0b 4b 69 67 45"]),
    ("CÇČС", &["82 60 30 12 04 07 19 3b 6b 89"]),
    ("D", &["00 0b 4b 79 87 84 72 40 00"]),
    ("EÈÉÊËЕΕ", &["60 00 0b 6b", "05 55"]),
    ("F", &["60 00 0b", "05 55"]),
    ("G", &["82 60 30 12 04 07 19 3b 6b 8a 86 56"]),
    ("HНΗ", &["00 0b", "70 7b", "05 75"]),
    ("IÌÍÎÏlłΙ", &["00 0b"]),
    ("Il", &["00 40", "20 2b", "0b 4b"]),
    ("J", &["50 59 3b 1b 09"]),
    ("KКΚ", &["00 0b", "70 06", "24 7b"]),
    ("L", &["00 0b 6b"]),
    ("MМΜ", &["0b 00 5a a0 ab"]),
    ("NÑΝ", &["0b 00 7b 70"]),
    ("OÒÓÔÕÖØОΟ", &["30 12 04 07 19 3b 6b 89 97 94 82 60 30"]),
    ("PРΡ", &["0b 00 40 62 64 46 06"]),
    ("Q", &["30 12 04 07 19 3b 6b 89 97 94 82 60 30", "5a 8d"]),
    ("R", &["0b 00 40 62 64 46 06", "46 7b"]),
    ("SŠ", &["61 40 20 02 04 66 69 4b 2b 0a"]),
    ("TТΤ", &["00 80", "40 4b"]),
    ("UÙÚÛÜ", &["00 08 1a 3b 4b 6a 78 70"]),
    ("V", &["00 4b 80"]),
    ("W", &["00 3b 60 9b c0"]),
    ("XХΧ", &["00 8b", "80 0b"]),
    ("Y", &["00 46 80", "46 4b"]),
    ("ZŽ", &["00 70 0b 7b"]),
    ("aàáâãäåąа", &["14 23 43 55 5b", "56 17 09 1b 3b 59"]),
    ("aàáâãäåąа", &["63 6b", "65 43 23 05 09 2b 4b 69"]),
    ("b", &["00 0b", "05 23 43 65 69 4b 2b 09"]),
    ("cçćčс", &["54 43 23 05 09 2b 4b 5a"]),
    ("d", &["60 6b", "65 43 23 05 09 2b 4b 69"]),
    ("eèéêëęěе", &["07 67 65 43 23 05 09 2b 4b 6a"]),
    ("f", &["1b 11 20 40", "03 43"]),
    ("g", &["63 6c 4e 1e", "65 43 23 05 09 2b 4b 69"]),
    ("h", &["00 0b", "05 23 43 55 5b"]),
    ("iìíîïı", &["00 00", "03 0b"]),
    ("i", &["20 20", "03 23 2b", "0b 4b"]),
    ("j", &["20 20", "23 2d 1e 0e"]),
    ("k", &["00 0b", "53 08", "17 5b"]),
    ("m", &["03 0b", "05 23 43 55 5b", "55 73 93 a5 ab"]),
    ("nñń", &["03 0b", "05 23 43 55 5b"]),
    ("oòóôõöøоο", &["23 05 09 2b 4b 69 65 43 23"]),
    ("pр", &["03 0e", "05 23 43 65 69 4b 2b 09"]),
    ("q", &["63 6e", "65 43 23 05 09 2b 4b 69"]),
    ("r", &["03 0b", "05 23 43"]),
    ("sśš", &["54 43 13 05 16 48 59 4b 1b 0a"]),
    ("t", &["11 1a 2b 4b", "03 43"]),
    ("uùúûü", &["03 09 1b 3b 59", "53 5b"]),
    ("v", &["03 3b 63"]),
    ("w", &["03 2b 53 8b a3"]),
    ("xх", &["03 6b", "63 0b"]),
    ("yýу", &["03 3b", "63 3b 2e 0e"]),
    ("zźżž", &["03 53 0b 5b"]),
    ("0", &["20 11 04 07 1a 2b 4b 5a 67 64 51 40 20"]),
    ("1", &["02 30 3b"]),
    ("1", &["01 30 3b", "0b 6b"]),
    ("2", &["02 20 40 62 64 0a 0b 6b"]),
    ("3", &["01 20 40 62 63 45 25", "45 67 69 4b 2b 0a"]),
    ("4", &["5b 50 08 78"]),
    ("5", &["60 10 05 34 55 67 69 4b 2b 0a"]),
    ("6", &["50 30 12 05 09 2b 4b 69 66 44 24 06"]),
    ("7", &["00 60 2b"]),
    ("8", &["25 03 02 20 40 62 63 45 25 07 09 2b 4b 69 67 45"]),
    ("9", &["1b 3b 59 66 62 40 20 02 05 27 47 65"]),
    (".,", &["0a 0b"]),
    (":", &["04 05", "0a 0b"]),
    ("-", &["07 37"]),
    ("/", &["0b 40"]),
    ("%", &["10 01 04 15 35 44 41 30 10", "2b 90", "86 77 7a 8b ab ba b7 a6 86"]),
    ("$", &["62 41 21 03 25 46 68 4a 2a 09", "30 3c"]),
];

/// The y of the baseline, which is also the height of a capital.
pub(super) const CAPITAL: f64 = 11.0;
/// The y of the top of a small letter.
pub(super) const SMALL_TOP: f64 = 3.0;

/// One way to draw a character, as the ends of its straight pieces.
pub(super) struct Glyph(Vec<[(f64, f64); 2]>);

impl Glyph {
    /// The ways to draw a character. None if it is not known.
    pub fn all_of(character: char) -> Vec<Glyph> {
        let point = |digits: &str| {
            let both = u8::from_str_radix(digits, 16).expect("a point is two hexadecimal digits");
            (f64::from(both / 16), f64::from(both % 16))
        };
        let segments = |line: &&str| {
            let points = Vec::from_iter(line.split(' ').map(point));
            Vec::from_iter(points.windows(2).map(|ends| [ends[0], ends[1]]))
        };
        let forms = FORMS.iter().filter(|(characters, _)| characters.contains(character));
        forms.map(|(_, lines)| Glyph(lines.iter().flat_map(segments).collect())).collect()
    }

    pub fn width(&self) -> f64 {
        self.0.iter().flatten().map(|(x, _)| *x).fold(0.0, f64::max)
    }

    /// Its least and its greatest y, without a dot, which stands apart from the line.
    pub fn reach(&self) -> (f64, f64) {
        self.0
            .iter()
            .filter(|[from, to]| from != to)
            .flatten()
            .fold((f64::MAX, 0.0), |(top, bottom), (_, y)| (top.min(*y), bottom.max(*y)))
    }

    /// The same with each point in a new place.
    pub fn moved(&self, place: impl Fn((f64, f64)) -> (f64, f64)) -> Glyph {
        Glyph(self.0.iter().map(|ends| ends.map(&place)).collect())
    }

    /// How far `at` is from its nearest line.
    pub fn distance(&self, at: (f64, f64)) -> f64 {
        let squared = |[from, to]: &[(f64, f64); 2]| {
            let (along, off) = ((to.0 - from.0, to.1 - from.1), (at.0 - from.0, at.1 - from.1));
            let length = (along.0 * along.0 + along.1 * along.1).max(f64::EPSILON);
            let part = ((off.0 * along.0 + off.1 * along.1) / length).clamp(0.0, 1.0);
            (off.0 - part * along.0).powi(2) + (off.1 - part * along.1).powi(2)
        };
        self.0.iter().map(squared).fold(f64::MAX, f64::min).sqrt()
    }
}
