//! Finds credentials that nobody registered as secrets, by the text around them or by their own shape.

use std::ops::Range;

use uiproof_core::credential::{is_named_secret, looks_random};

use crate::escapes::percent_decoded;

/// How widely used API keys and JSON web tokens begin.
const TOKEN_PREFIXES: [&str; 12] =
    ["eyJ", "AIza", "AKIA", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk_live_", "sk_test_", "xoxb-", "xoxp-"];
pub(crate) const MIN_TOKEN_LENGTH: usize = 20;
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];

/// Where `text` holds a credential: in a URL, in a header or field that is written out, or as a well-known token.
/// The ranges may overlap.
pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found) = (text.as_bytes(), Vec::<Range<usize>>::new());
    // Every text of every tree comes through here, also in debug builds, where this loop is far faster than iterators.
    let (mut at, mut word) = (0, 0);
    while at <= bytes.len() {
        let byte = if at < bytes.len() { bytes[at] } else { b' ' };
        if !matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.') {
            if at - word >= MIN_TOKEN_LENGTH && is_token(&text[word..at]) {
                found.push(word..word + text[word..at].trim_end_matches('.').len());
            }
            if matches!(byte, b'=' | b':') && found.last().is_none_or(|last| last.end <= at) {
                found.extend(match byte {
                    b'=' => parameter(text, &text[word..at], at),
                    _ if text[at..].starts_with("://") => user_info(text, at + 3),
                    _ => field(text, at),
                });
            }
            word = at + 1;
        }
        at += 1;
    }
    found
}

/// The credentials in a URL that should also be hidden where the app shows or logs them by themselves.
pub(crate) fn values_in(url: &str) -> Vec<String> {
    let values = find(url).into_iter().map(|found| percent_decoded(&url[found]));
    // A short value may well be a word or a number of the page's, as in `?token=Ethereum`.
    values.filter(|value| value.len() >= if value.chars().all(char::is_alphabetic) { 16 } else { 8 }).collect()
}

fn is_token(word: &str) -> bool {
    let is_whole_jwt = || word.trim_end_matches('.').split('.').count() >= 3;
    TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix) && (*prefix != "eyJ" || is_whole_jwt()))
}

/// The password in `user:password@host`, and a user that is itself a token.
fn user_info(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = text[start..].split(|c: char| c.is_whitespace() || "/?#\"".contains(c)).next()?;
    let info = &authority[..authority.rfind('@')?];
    let user = info.split(':').next()?;
    let from = if looks_random(user) { 0 } else { user.len() + 1 };
    (from < info.len()).then_some(start + from..start + info.len())
}

/// The value in `name=value`: in a query, a fragment, a path parameter, a form's body or a log line.
fn parameter(text: &str, name: &str, equals: usize) -> Option<Range<usize>> {
    let name = if name.is_empty() { last_name(text[..equals].strip_suffix(']')?) } else { name };
    let rest = text[equals + 1..].trim_start_matches(QUOTES);
    let value = rest.split(|c: char| c.is_whitespace() || "&#\"`\\<>…".contains(c)).next()?;
    // Punctuation at the end belongs to the sentence or the script around it.
    let value = value.trim_end_matches([')', ',', '.', ';', '\'']);
    let start = text.len() - rest.len();
    (!value.starts_with(['{', '=']) && !value.starts_with("${") && is_named_secret(name, value))
        .then_some(start..start + value.len())
}

fn last_name(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next().unwrap_or_default()
}

/// The value in `name: value`, with or without quotes: a header, or a field of JSON or of a script's object.
fn field(text: &str, colon: usize) -> Option<Range<usize>> {
    let name = last_name(text[..colon].trim_end_matches(QUOTES));
    if !name.contains(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let after = text[colon + 1..].trim_start_matches(' ');
    let rest = after.trim_start_matches(QUOTES);
    let (start, is_quoted) = (text.len() - rest.len(), rest.len() < after.len());
    let value = rest.split(|c| matches!(c, '\n' | '\r') || QUOTES.contains(&c)).next()?.trim_end();
    let (first, others) = value.split_once(' ').unwrap_or((value, ""));
    let lower = name.to_ascii_lowercase();
    // Prose such as "Cookie: chocolate" or "Authorization: pending" is left alone.
    if lower.ends_with("cookie") {
        return first.contains('=').then_some(start..start + value.len());
    }
    let has_scheme = ["bearer", "basic", "token", "negotiate"].iter().any(|scheme| first.eq_ignore_ascii_case(scheme));
    if has_scheme && lower.ends_with("authorization") {
        let token = others.split(' ').next().filter(|token| !token.is_empty())?;
        return Some(start + first.len() + 1..start + first.len() + 1 + token.len());
    }
    // So are labels, such as "Password: required". A name that is no plain word is a header's or a key's.
    let first = if is_quoted { first } else { first.split([',', '}', ';']).next()? };
    let is_data = if is_quoted { others.is_empty() } else { name.contains(['-', '_']) || looks_random(first) };
    (is_data && is_named_secret(name, first)).then_some(start..start + first.len())
}

/// Words that test accounts have for a password, and that apps also use in labels, ids and URLs.
const COMMON_PASSWORDS: &str = "password passwords passwort passwd pass pwd passphrase passcode secret secrets token \
    key pin admin administrator root user username member owner manager guest customer staff editor viewer test tests \
    testing tester demo example sample default local localhost dev developer development staging login signin \
    welcome hello home dashboard account access private public changeme postgres mysql \
    0000 1111 123 1234 12345 123456";

/// Whether a secret is such a word. Hiding it everywhere would garble the evidence, and the gaps would give it away.
pub(crate) fn is_common_password(secret: &str) -> bool {
    COMMON_PASSWORDS.split(' ').any(|common| common.eq_ignore_ascii_case(secret))
}

/// Where `text` gives `word` as what was entered: at the end of a `fill` or `type` command, or as a field's value in
/// a line of a tree.
pub(crate) fn find_entered(text: &str, word: &str) -> Vec<Range<usize>> {
    let is_entered = |at: &usize| {
        let (Some(before), Some(after)) = (text[..*at].strip_suffix('"'), text[at + word.len()..].strip_prefix('"'))
        else {
            return false;
        };
        let is_entry = before.starts_with("fill ") || before.starts_with("type ");
        before.ends_with(" = ") || (is_entry && (after.is_empty() || after.starts_with(',')))
    };
    text.match_indices(word).map(|(at, _)| at).filter(is_entered).map(|at| at..at + word.len()).collect()
}
