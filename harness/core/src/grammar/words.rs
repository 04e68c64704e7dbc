//! Splitting a line into words, and quoting a word so that it splits back.

use crate::text::{printable, quote};
use crate::{Code, Error, Result};

use super::invalid;

/// The longest line that is read.
pub const MAX_BYTES_IN_A_LINE: usize = 1 << 20;

/// One argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Its text, without the quotes around it.
    pub text: String,
    /// Whether it stood in quotes. Such a word is never an option.
    pub quoted: bool,
}

impl Word {
    /// A word that is never taken for an option.
    pub fn literal(text: impl Into<String>) -> Self {
        Word { text: text.into(), quoted: true }
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Word { text: text.to_owned(), quoted: false }
    }
}

/// The words of a line; none for a blank line or one that starts with `#`.
///
/// `"…"` takes JSON's escapes and `'…'` takes none. A quote after `=`, as in `label="Sign in"`, keeps its spaces
/// and stays in the word.
pub fn split_words(line: &str) -> Result<Vec<Word>> {
    if line.len() > MAX_BYTES_IN_A_LINE {
        return Err(Error::new(Code::LimitExceeded, "the line is longer than 1 MiB").hint("shorten it"));
    }
    let mut rest = line.trim_start_matches('\u{feff}').trim_start();
    let mut words = Vec::new();
    if rest.starts_with('#') {
        return Ok(words);
    }
    while !rest.is_empty() {
        let (word, after) = if rest.starts_with('"') {
            read_quoted(rest).map(|(text, after)| (Word::literal(text), after))?
        } else if let Some(inner) = rest.strip_prefix('\'') {
            // Only a quote that ends a word closes it, so `'label="Don't"'` needs no escape.
            let mut quotes = inner.match_indices('\'').map(|(at, _)| at);
            let end = quotes.find(|at| ends_word(&inner[at + 1..])).ok_or_else(|| unclosed('\''))?;
            (Word::literal(&inner[..end]), &inner[end + 1..])
        } else {
            let (text, after) = rest.split_at(bare_length(rest)?);
            (Word::from(text), after)
        };
        if !ends_word(after) {
            return Err(invalid("text follows a closing quote").hint(r#"add a space, or write an inner quote as \""#));
        }
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

fn ends_word(after: &str) -> bool {
    after.chars().next().is_none_or(char::is_whitespace)
}

fn bare_length(text: &str) -> Result<usize> {
    let mut rest = text;
    while let Some(c) = rest.chars().next().filter(|c| !c.is_whitespace()) {
        rest = &rest[c.len_utf8()..];
        if c == '=' && rest.starts_with(['"', '\'']) {
            rest = read_quoted(rest)?.1;
        }
    }
    Ok(text.len() - rest.len())
}

fn unclosed(mark: char) -> Error {
    invalid(format!("a {mark} is not closed")).hint(format!("add the closing {mark}"))
}

/// Reads the quoted text that `text` starts with, and gives what follows it too.
pub(crate) fn read_quoted(text: &str) -> Result<(String, &str)> {
    let mark = if text.starts_with('\'') { '\'' } else { '"' };
    let (mut out, mut rest) = (String::new(), &text[1..]);
    loop {
        let at = rest.find([mark, '\\']).ok_or_else(|| unclosed(mark))?;
        out.push_str(&rest[..at]);
        let closed = rest[at..].starts_with(mark);
        rest = &rest[at + 1..];
        if closed {
            return Ok((out, rest));
        }
        let (c, length) = match rest.chars().next() {
            Some(c @ ('"' | '\'' | '\\' | '/')) => (c, 1),
            Some('n') => ('\n', 1),
            Some('r') => ('\r', 1),
            Some('t') => ('\t', 1),
            Some('u') => code_point(rest).unwrap_or(('\\', 0)),
            // An unknown escape stays, for the `\d` and `\b` of regular expressions.
            _ => ('\\', 0),
        };
        out.push(c);
        rest = &rest[length..];
    }
}

/// The character that `uXXXX`, or a surrogate pair of them, spells, and the length of that spelling.
fn code_point(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 4)?, 16).ok();
    let second = (text.get(5..7) == Some("\\u")).then(|| unit(7)).flatten();
    let c = char::decode_utf16(std::iter::once(unit(1)?).chain(second)).next()?.ok()?;
    Some((c, if c.len_utf16() == 2 { 11 } else { 5 }))
}

/// Whether `text` means itself without quotes, in a line and in a selector.
pub(crate) fn is_plain(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('-') && text.chars().all(|c| c.is_alphanumeric() || "-_./:+,".contains(c))
}

/// `text` as one word of a line, which [`split_words`] reads back.
pub fn quote_word(text: &str) -> String {
    if is_plain(text) {
        text.to_owned()
    } else if text.contains(['"', '=']) && !text.contains('\'') && printable(text) == text {
        format!("'{text}'")
    } else {
        quote(text)
    }
}
