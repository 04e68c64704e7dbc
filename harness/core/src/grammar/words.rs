//! Splitting a line into words, and quoting a word so that it splits back.

use crate::text::{printable, quote};
use crate::verb::{Word, invalid};
use crate::{Code, Error, Result};

/// The longest line that is read.
pub const MAX_BYTES_IN_A_LINE: usize = 1 << 20;

/// The words of a line; none for a blank line or one that starts with `#`.
///
/// `"…"` takes JSON's escapes and `'…'` takes none. A quote after `=`, as in `label="Sign in"`, keeps its spaces
/// and stays in the word. The curly quotes that editors put in their place mean the same.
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
        let (word, after) = match opening_quote(rest) {
            Some((mark, closers)) if closers.contains(&'’') || mark == '\'' => {
                // Only a quote that ends a word closes it, so `'label="Don't"'` needs no escape.
                let inner = &rest[mark.len_utf8()..];
                let mut quotes =
                    inner.match_indices(closers).map(|(at, quote)| (&inner[..at], &inner[at + quote.len()..]));
                let (text, after) =
                    quotes.find(|(_, after)| ends_word(after)).ok_or_else(|| unclosed(mark, closers))?;
                (Word::literal(text), after)
            }
            Some(_) => read_quoted(rest).map(|(text, after)| (Word::literal(text), after))?,
            None => {
                let (text, after) = rest.split_at(bare_length(rest)?);
                (Word::from(text), after)
            }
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
        if c == '=' && starts_with_quote(rest) {
            rest = read_quoted(rest)?.1;
        }
    }
    Ok(text.len() - rest.len())
}

/// The quotation mark that `text` starts with, and the marks that can close it.
fn opening_quote(text: &str) -> Option<(char, &'static [char])> {
    let mark = text.chars().next()?;
    let closers: &[char] = match mark {
        '"' => &['"'],
        '\'' => &['\''],
        // Autocorrect often picks the wrong one of a pair, above all after `=`.
        '“' | '”' | '„' => &['”', '“'],
        '‘' | '’' | '‚' => &['’', '‘'],
        // By itself, `«` is the label of a pager's button.
        '«' if text.contains('»') && !text.starts_with("« ") => &['»'],
        _ => return None,
    };
    Some((mark, closers))
}

/// Whether `text` starts with a quotation mark, straight or curly.
pub fn starts_with_quote(text: &str) -> bool {
    opening_quote(text).is_some()
}

fn unclosed(mark: char, closers: &[char]) -> Error {
    let literal = if mark.is_ascii() { "" } else { ", or put straight quotes around text that starts with this mark" };
    invalid(format!("a {mark} is not closed")).hint(format!("add the closing {}{literal}", closers[0]))
}

/// The words for a program's arguments. A shell does not know curly quotes: it leaves them in, and splits the text
/// between them at its spaces. Both are undone here.
pub fn words_of_arguments(mut arguments: &[String]) -> Vec<Word> {
    let is_curly = |text: &str| text.starts_with(|c: char| !c.is_ascii()) && starts_with_quote(text);
    let mut words = Vec::new();
    while let [first, ..] = arguments {
        let opens = is_curly(first) || first.split_once('=').is_some_and(|(_, value)| is_curly(value));
        let quoted = (1..=if opens { arguments.len() } else { 0 }).find_map(|count| {
            let [word] = split_words(&arguments[..count].join(" ")).ok()?.try_into().ok()?;
            Some((word, count))
        });
        let (word, count) = quoted.unwrap_or_else(|| (first.as_str().into(), 1));
        words.push(word);
        arguments = &arguments[count..];
    }
    words
}

/// Reads the quoted text that `text` starts with, and gives what follows it too.
pub(crate) fn read_quoted(text: &str) -> Result<(String, &str)> {
    let (mark, closers) = opening_quote(text).ok_or_else(|| invalid("a quotation mark is missing"))?;
    let (mut out, mut rest) = (String::new(), &text[mark.len_utf8()..]);
    loop {
        let mut chars = rest.chars();
        let next = chars.next().ok_or_else(|| unclosed(mark, closers))?;
        rest = chars.as_str();
        // A curly mark inside a word is an apostrophe, or belongs to an inner pair.
        if closers.contains(&next) && (mark.is_ascii() || ends_word(rest) || rest.starts_with([')', '|', '>'])) {
            return Ok((out, rest));
        }
        if next != '\\' {
            out.push(next);
            continue;
        }
        let (c, length) = match rest.chars().next() {
            Some(c @ ('"' | '\'' | '\\' | '/')) => (c, 1),
            Some(c) if closers.contains(&c) => (c, c.len_utf8()),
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
