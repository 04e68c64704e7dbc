//! How text is compared, and how an app's text is shown without letting it pose as our own output.

use std::fmt::{self, Write};

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Code, Error, Result};

/// Characters that draw nothing and do not change how the rest reads. Direction overrides do, so they stay.
fn is_ignorable(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
        || matches!(c, '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}')
}

/// Whether `text` is ASCII words with one space between them, as most is. Users build this without optimisation, where
/// a slice pattern is many times quicker than an iterator.
fn is_plain(text: &str) -> bool {
    let (mut rest, mut last) = (text.as_bytes(), b' ');
    while let [byte, others @ ..] = rest {
        if !matches!((last, *byte), (_, b'!'..=b'~') | (b'!'..=b'~', b' ')) {
            return false;
        }
        (rest, last) = (others, *byte);
    }
    last != b' ' || text.is_empty()
}

/// Text as a person reads it: trimmed, single-spaced, composed, without soft hyphens and direction marks.
pub fn tidy(text: &str) -> String {
    let spaced = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    if is_plain(text) {
        return text.to_owned();
    }
    if text.is_ascii() {
        return spaced(text);
    }
    spaced(&text.chars().filter(|c| !is_ignorable(*c)).nfc().collect::<String>())
}

/// [`tidy`], with letter case removed too. Two texts are the same when their folds are equal.
pub fn fold(text: &str) -> String {
    let mut tidy = tidy(text);
    if tidy.is_ascii() {
        tidy.make_ascii_lowercase();
        return tidy;
    }
    // Going through upper case joins `ß` with `SS`, as `text-transform` draws it.
    tidy.to_uppercase().to_lowercase().replace('ς', "σ")
}

/// Text in double quotes, on one line, with nothing that a terminal would obey.
pub fn quote(text: &str) -> String {
    if is_plain(text) && !text.contains('\\') && !text.contains('"') {
        return format!("\"{text}\"");
    }
    format!("\"{}\"", printable(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// Text on one line, with control characters and direction overrides spelled out.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                write!(out, "\\u{:04x}", c as u32).expect("a String takes any text");
            }
            c => out.push(c),
        }
    }
    out
}

/// At most `limit` characters of `text`, with `…` where it was cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// How alike two texts are, from 0 to 1, by the pairs of letters that they share.
pub fn likeness(a: &str, b: &str) -> f64 {
    let pairs = |text: &str| {
        let letters: Vec<char> = format!(" {} ", fold(&shorten(text, 200))).chars().collect();
        letters.windows(2).map(|pair| (pair[0], pair[1])).collect::<std::collections::HashSet<_>>()
    };
    let (a, b) = (pairs(a), pairs(b));
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()) as f64
}

/// The one of `known` that `word` is most likely a slip for.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|name| (likeness(word, name), name));
    scored.filter(|(score, _)| *score >= 0.34).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// What a text must look like.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// The whole text.
    Whole(String),
    /// A part of the text.
    Part(String),
    /// A regular expression, searched for in the [`tidy`] text. It respects letter case unless it says `(?i)`.
    Regex(String),
}

/// A [`Pattern`] made ready for many comparisons.
#[derive(Debug)]
pub struct Matcher {
    test: Test,
    respects_case: bool,
}

#[derive(Debug)]
enum Test {
    Whole(String),
    Part(String),
    Regex(Regex),
}

impl Pattern {
    /// Prepares the pattern for finding things: plain text is compared by [`fold`].
    /// A malformed regular expression is `INVALID_ARGS`, and so is a pattern that every text fits.
    pub fn matcher(&self) -> Result<Matcher> {
        self.prepare(matches!(self, Pattern::Regex(_)))
    }

    /// Prepares the pattern for a claim about a text or a value, in which letter case matters.
    pub fn strict_matcher(&self) -> Result<Matcher> {
        self.prepare(true)
    }

    fn prepare(&self, respects_case: bool) -> Result<Matcher> {
        let text = if respects_case { tidy(self.source()) } else { fold(self.source()) };
        let test = match self {
            Pattern::Whole(_) => Test::Whole(text),
            Pattern::Part(source) | Pattern::Regex(source)
                if source.is_empty() || (text.is_empty() && matches!(self, Pattern::Part(_))) =>
            {
                return Err(Error::new(Code::InvalidArgs, format!("every text fits {self}"))
                    .hint("give the words to look for; if they come from a variable, see that it is set"));
            }
            Pattern::Part(_) => Test::Part(text),
            Pattern::Regex(source) => Test::Regex(Regex::new(source).map_err(|cause| {
                Error::new(Code::InvalidArgs, format!("{self} is not a regular expression: {cause}"))
                    .hint("escape literal punctuation with a backslash")
            })?),
        };
        Ok(Matcher { test, respects_case })
    }

    /// The text that the pattern was made from.
    pub fn source(&self) -> &str {
        let (Pattern::Whole(text) | Pattern::Part(text) | Pattern::Regex(text)) = self;
        text
    }
}

impl Matcher {
    /// Whether `text` fits.
    pub fn matches(&self, text: &str) -> bool {
        let text = if self.respects_case { tidy(text) } else { fold(text) };
        match &self.test {
            Test::Whole(wanted) => text == *wanted,
            Test::Part(wanted) => text.contains(wanted),
            Test::Regex(regex) => regex.is_match(&text),
        }
    }

    /// Whether a text in another letter case may not fit.
    pub fn respects_case(&self) -> bool {
        self.respects_case
    }
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        Pattern::Whole(text.to_owned())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Pattern::Whole(text) => f.write_str(&quote(text)),
            Pattern::Part(text) => write!(f, "containing {}", quote(text)),
            Pattern::Regex(source) => write!(f, "/{}/", printable(source)),
        }
    }
}

/// The text of a file in UTF-8, or in the UTF-16 that PowerShell writes, without its byte order mark.
pub fn decode(bytes: &[u8]) -> String {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned(),
    };
    String::from_utf16_lossy(&Vec::from_iter(bytes[2..].as_chunks().0.iter().copied().map(unit)))
}

/// Whether a character looks like a space or like nothing, and is neither to TOML or YAML. Such come with pasted text.
pub fn is_false_space(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}' | '\u{2060}')
}

/// The error for a [false space](is_false_space) in `text`, if it has one.
pub fn false_space_in(text: &str, code: crate::Code) -> Option<crate::Error> {
    let found = text.chars().find(|c| is_false_space(*c))?;
    let name =
        if matches!(found, '\u{a0}' | '\u{2007}' | '\u{202f}') { "a no-break space" } else { "an unusual space" };
    let error = crate::Error::new(code, format!("this line has {name} (U+{:04X})", u32::from(found)));
    Some(error.hint("replace it with an ordinary space; it may have come with text that was pasted"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_what_a_reader_cannot_see() {
        assert_eq!(fold(" Cafe\u{301}\u{a0}be\u{ad}zahlen\u{200f}\n"), fold("CAFÉ bezahlen"));
        assert_eq!(fold("Straße"), fold("STRASSE"));
    }

    #[test]
    fn a_direction_override_changes_the_text() {
        assert_ne!(fold("\u{202e}12"), fold("12"));
    }

    #[test]
    fn quoted_text_cannot_steer_a_terminal() {
        assert_eq!(quote("a\"\n\u{1b}[2J\\"), r#""a\"\n\u001b[2J\\""#);
    }

    #[test]
    fn a_part_is_not_the_whole() {
        let matches = |pattern: Pattern| pattern.matcher().unwrap().matches("No payment received");
        assert!(!matches("Payment received".into()));
        assert!(matches(Pattern::Part("Payment received".into())));
        assert!(matches(Pattern::Regex("^No .*d$".into())));
        assert!(!matches(Pattern::Regex("^no .*d$".into())));
        assert_eq!(Pattern::Regex("(".into()).matcher().unwrap_err().code, Code::InvalidArgs);
    }
}
