//! Finds secrets in text and trees, however they are encoded, and takes them out.

use std::collections::HashSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};
use uiproof_core::text::tidy;
use uiproof_core::{Node, Snapshot};

use crate::credentials;
use crate::escapes::{ESCAPES, decode};

/// What stands where a secret was.
pub const REDACTED: &str = "[redacted]";

/// A shorter secret is found only as a word of its own: `1` must not eat every number.
const SHORT: usize = 4;
/// How many layers of escapes are undone.
const LAYERS: usize = 3;
/// A page may load thousands of signed URLs. Past this many secrets, signatures are hidden only inside their URLs.
const MAX_LEARNT: usize = 64;
/// How many bytes of stored text are kept in memory.
const MAX_STORED_TEXT: usize = 1 << 20;
/// How many nodes on each side of an element could hold the rest of a secret that it shows in part.
const NEIGHBOURS: usize = 16;

/// One way in which a secret can be written.
#[derive(Clone)]
struct Form {
    text: SecretString,
    base64: bool,
    /// The number, from 1, of another form that starts with the same two bytes, or 0.
    next: u32,
}

/// The values that must appear in no output.
#[derive(Clone, Default)]
pub struct Secrets {
    values: Vec<SecretString>,
    /// The values that are ordinary words too, and so are hidden only where they stand as entered text.
    common: Vec<SecretString>,
    forms: Vec<Form>,
    /// For each pair of bytes, the number of a form that starts with it, or 0. So most positions cost one look-up.
    heads: Vec<u32>,
}

impl Secrets {
    /// Adds a secret, and says whether it is new. Of an authorization header, the credentials count alone too.
    pub fn add(&mut self, secret: &str) -> bool {
        if secret.trim().is_empty() || REDACTED == secret || self.contains(secret) {
            return false;
        }
        let mut plain = vec![secret.to_owned(), secret.trim().to_owned(), tidy(secret), secret.replace(' ', "+")];
        if secret.len() >= 8 {
            // Style sheets and host names change the case, and a log splits a key into its lines.
            plain.extend([secret.to_uppercase(), secret.to_lowercase()]);
            plain.extend(secret.lines().map(str::trim).filter(|line| line.len() >= 8).map(str::to_owned));
        }
        if credentials::is_common_password(secret) {
            self.common.push(secret.into());
            plain.clear();
        } else {
            self.values.push(secret.into());
        }
        let json = serde_json::Value::from(secret).to_string();
        let inner = [secret, &json[1..json.len() - 1], &percent_encoded(secret)].map(base64_forms);
        let encoded = inner.into_iter().flatten().map(|text| (text, true));
        if self.heads.is_empty() {
            self.heads = vec![0; 1 << 16];
        }
        for (text, base64) in plain.into_iter().map(|text| (text, false)).chain(encoded).collect::<HashSet<_>>() {
            let (first, seconds) = match *text.as_bytes() {
                [] => continue,
                [only] => (only, 0..=255),
                [first, second, ..] => (first, second..=second),
            };
            for second in seconds {
                let head = &mut self.heads[usize::from(first) << 8 | usize::from(second)];
                self.forms.push(Form { text: text.as_str().into(), base64, next: *head });
                *head = self.forms.len() as u32;
            }
        }
        match secret.split_once(' ') {
            Some((scheme, token)) if ["bearer", "token"].contains(&&*scheme.to_ascii_lowercase()) => {
                _ = self.add(token)
            }
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("basic") => {
                self.add(token);
                let pair = STANDARD.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                self.add(pair.as_deref().and_then(|pair| pair.split_once(':')).map_or("", |(_, password)| password));
            }
            _ => {}
        }
        true
    }

    pub(crate) fn contains(&self, secret: &str) -> bool {
        self.values.iter().chain(&self.common).any(|known| known.expose_secret() == secret)
    }

    /// Whether there is room for secrets that were only seen in a URL.
    pub(crate) fn can_learn(&self) -> bool {
        self.values.len() < MAX_LEARNT
    }

    fn is_common(&self, text: &str) -> bool {
        self.common.iter().any(|word| word.expose_secret() == text)
    }

    /// Whether no secret is known.
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    /// `text` without secrets, or `None` if it has none.
    pub fn redact(&self, text: &str) -> Option<String> {
        let found = self.find(text);
        (!found.is_empty()).then(|| replace(text, found))
    }

    /// `text` without secrets.
    pub fn clean(&self, text: &str) -> String {
        self.redact(text).unwrap_or_else(|| text.to_owned())
    }

    /// `tree` without secrets, or `None` if it has none. Every node keeps its position.
    pub fn redact_tree(&self, tree: &Snapshot) -> Option<Snapshot> {
        let spread = self.spread(tree.nodes().iter().map(|node| &*node.text));
        let has_hidden_value = || tree.nodes().iter().any(|node| self.hidden_value(node).is_some());
        let holds = |text: &str| !self.find(text).is_empty();
        let has_secret =
            || holds(&tree.url) || holds(&tree.title) || tree.nodes().iter().any(|node| any_text(node, holds));
        if spread.is_empty() && !has_hidden_value() && !has_secret() {
            return None;
        }
        let mut nodes = tree.nodes().to_vec();
        for (at, parts) in spread {
            nodes[at].text = replace(&nodes[at].text, parts);
        }
        for node in &mut nodes {
            node.value = self.hidden_value(node).or(node.value.take());
        }
        let mut copy = Snapshot::new(tree.viewport, nodes);
        (copy.url, copy.title, copy.partial) = (tree.url.clone(), tree.title.clone(), tree.partial);
        Some(copy.map_text(|text| self.redact(text)))
    }

    /// What to store for a field that gives away a password: by not masking it, or by holding a common one.
    fn hidden_value(&self, node: &Node) -> Option<String> {
        let value = node.value.as_ref()?;
        match node.masked {
            true => value.chars().any(|c| c != '•').then(|| "•".repeat(value.chars().count())),
            false => (node.editable && self.is_common(value)).then(|| REDACTED.to_owned()),
        }
    }

    /// The positions of the nodes that draw a secret, or a part of one.
    pub(crate) fn shown_in(&self, tree: &Snapshot) -> Vec<usize> {
        let holds = |text: &str| !self.find(text).is_empty();
        let mut shown: Vec<usize> =
            self.spread(tree.nodes().iter().map(|node| &*node.text)).into_iter().map(|(at, _)| at).collect();
        for (at, node) in tree.nodes().iter().enumerate() {
            let value = node.value.as_deref().filter(|_| !node.masked).unwrap_or_default();
            // A name that comes from the node's content is drawn by that content, which may be far smaller.
            let draws_name = || holds(&node.name) && !holds(&tree.text(at));
            let holds_value = holds(value) || (!node.masked && self.hidden_value(node).is_some());
            if holds(&node.text) || holds_value || holds(&node.placeholder) || draws_name() {
                shown.push(at);
            }
        }
        shown
    }

    /// A node in a few words, as [`Snapshot::describe`] gives it, but without secrets and without reading the whole tree.
    pub(crate) fn describe(&self, tree: &Snapshot, at: usize) -> String {
        let (first, end) = (at.saturating_sub(NEIGHBOURS), tree.descendants(at).end + NEIGHBOURS);
        let around = || Snapshot::new(tree.viewport, tree.nodes()[first..end.min(tree.nodes().len())].to_vec());
        let clean = if self.is_empty() { None } else { self.redact_tree(&around()) };
        clean.map_or_else(|| tree.describe(at), |clean| clean.describe(at - first))
    }

    /// Takes out of a diff the secrets that run across several of its lines.
    pub(crate) fn redact_across(&self, changes: &mut [String]) {
        for (at, parts) in self.spread(changes.iter().map(|line| &line[drawn_in(line)])) {
            let start = drawn_in(&changes[at]).start;
            changes[at] =
                replace(&changes[at], parts.iter().map(|part| start + part.start..start + part.end).collect());
        }
    }

    /// The parts of the secrets that run across several texts, as in `<b>hun</b>ter2`, by the position of each text.
    fn spread<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Vec<(usize, Vec<Range<usize>>)> {
        let mut spread: Vec<(usize, Vec<Range<usize>>)> = Vec::new();
        if self.is_empty() {
            return spread;
        }
        let (mut joined, mut pieces) = (String::new(), Vec::new());
        for (at, text) in texts.enumerate().filter(|(_, text)| !text.is_empty()) {
            pieces.push((at, joined.len()..joined.len() + text.len()));
            joined.push_str(text);
        }
        let mut found = Vec::new();
        self.scan(joined.as_bytes(), false, &mut found);
        for secret in merge(found).into_iter().filter(|secret| secret.len() >= SHORT) {
            let first = pieces.partition_point(|(_, piece)| piece.end <= secret.start);
            let last = pieces.partition_point(|(_, piece)| piece.start < secret.end);
            for (at, piece) in pieces[first..last].iter().filter(|_| last - first > 1) {
                let part = secret.start.max(piece.start) - piece.start..secret.end.min(piece.end) - piece.start;
                match spread.last_mut() {
                    Some((previous, parts)) if previous == at => parts.push(part),
                    _ => spread.push((*at, vec![part])),
                }
            }
        }
        spread
    }

    /// Rules out most texts in one pass. Every text of every tree comes through here, often in a debug build.
    fn needs_search(&self, text: &str) -> bool {
        let (bytes, heads, length): (&[u8], &[u32], _) = (text.as_bytes(), &self.heads, text.len());
        let (has_heads, mut at, mut word) = (!heads.is_empty(), 0, 0);
        while at < length {
            let (first, second) = (bytes[at], if at + 1 < length { bytes[at + 1] } else { 0 });
            word = if first == b' ' { 0 } else { word + 1 };
            // These begin an escape, a credential's value, entered text, or `…`.
            if matches!(first, b'%' | b'\\' | b'&' | b'=' | b':' | b'"' | 0xe2)
                || word >= credentials::MIN_TOKEN_LENGTH
                || (has_heads && heads[(first as usize) << 8 | second as usize] != 0)
            {
                return true;
            }
            at += 1;
        }
        false
    }

    /// Where the secrets are in `text`, in order and apart.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        if !self.needs_search(text) {
            return Vec::new();
        }
        let mut found = self.find_encoded(text.as_bytes(), LAYERS);
        if !self.is_empty() {
            found.extend(self.cut_short(text));
            found.extend(self.common.iter().flat_map(|word| credentials::find_entered(text, word.expose_secret())));
        }
        if found.is_empty() {
            return found;
        }
        // Redacting twice changes nothing, even when a secret is a part of the marker.
        let markers: Vec<usize> = text.match_indices(REDACTED).map(|(at, _)| at).collect();
        found.retain(|secret| {
            let before = markers[..markers.partition_point(|at| *at <= secret.start)].last();
            before.is_none_or(|at| secret.end > at + REDACTED.len())
        });
        for secret in &mut found {
            secret.start = (0..=secret.start).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0);
            secret.end = (secret.end..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
        }
        merge(found)
    }

    fn find_encoded(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = std::str::from_utf8(text).map(credentials::find).unwrap_or_default();
        if !self.is_empty() {
            self.scan(text, true, &mut found);
        }
        for escape in ESCAPES.into_iter().filter(|_| layers > 0) {
            if let Some((plain, origins)) = decode(text, escape) {
                let inner = self.find_encoded(&plain, layers - 1);
                found.extend(inner.into_iter().map(|secret| origins[secret.start]..origins[secret.end]));
            }
        }
        found
    }

    fn scan(&self, text: &[u8], with_base64: bool, found: &mut Vec<Range<usize>>) {
        let in_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
        let in_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let (mut next, length) = (0, text.len());
        while next < length {
            let at = next;
            next += 1;
            let mut number = self.heads[(text[at] as usize) << 8 | if next < length { text[next] as usize } else { 0 }];
            while number != 0 {
                let form = &self.forms[number as usize - 1];
                let (wanted, end) = (form.text.expose_secret().as_bytes(), at + form.text.expose_secret().len());
                number = form.next;
                if !text[at..].starts_with(wanted) {
                    continue;
                }
                if form.base64 && with_base64 {
                    // The characters at both ends hold some of the secret's bits too.
                    let before = text[..at].iter().rev().take(1).take_while(in_base64).count();
                    let after = text[end..].iter().take(1).take_while(in_base64).count();
                    found.push(at - before..end + after);
                } else if !form.base64 && (wanted.len() >= SHORT || !(in_word(at.wrapping_sub(1)) || in_word(end))) {
                    found.push(at..end);
                }
            }
        }
    }

    /// The beginnings of secrets that a message has shortened with `…`.
    fn cut_short(&self, text: &str) -> Vec<Range<usize>> {
        let cuts = text.match_indices('…').flat_map(|(end, _)| {
            self.values.iter().map(ExposeSecret::expose_secret).filter_map(move |secret| {
                let mut lengths = (SHORT + 2..secret.len().min(end + 1)).rev();
                let kept = lengths.find(|kept| text.as_bytes()[..end].ends_with(&secret.as_bytes()[..*kept]))?;
                Some(end - kept..end)
            })
        });
        cuts.collect()
    }
}

/// The text that a run has stored, so that a new secret is looked for without reading the files back.
#[derive(Default)]
pub(crate) struct StoredText {
    lines: String,
    has_overflowed: bool,
}

impl StoredText {
    pub fn push(&mut self, text: &str) {
        self.has_overflowed |= self.lines.len() + text.len() > MAX_STORED_TEXT;
        if !self.has_overflowed {
            self.lines.extend([text, "\n"]);
        }
    }

    /// Whether the files need to be read back and redacted.
    pub fn may_hold(&self, secrets: &Secrets) -> bool {
        let has_common = |line: &str| secrets.is_common(line) || secrets.redact(line).is_some();
        self.has_overflowed
            || secrets.redact(&self.lines).is_some()
            || (!secrets.common.is_empty() && self.lines.lines().any(has_common))
    }
}

/// Whether `test` holds for any text of the app's in a node.
pub(crate) fn any_text(node: &Node, mut test: impl FnMut(&str) -> bool) -> bool {
    let mut holds = |text: &String| !text.is_empty() && test(text);
    holds(&node.name)
        || holds(&node.text)
        || holds(&node.placeholder)
        || holds(&node.test_id)
        || holds(&node.url)
        || matches!(&node.value, Some(text) if holds(text))
        || matches!(&node.covered_by, Some(text) if holds(text))
        || matches!(&node.unread, Some(text) if holds(text))
        || matches!(&node.unseen, Some(uiproof_core::Unseen::Behind(text) | uiproof_core::Unseen::Illegible(text)) if holds(text))
}

/// Where a diff's line has the words that its node draws: in its last pair of quotes.
fn drawn_in(line: &str) -> Range<usize> {
    let end = line.rfind('"').unwrap_or(0);
    line[..end].rfind(" \"").map_or(end, |start| start + 2)..end
}

/// The words that the nodes of a diff draw, run together.
pub(crate) fn drawn_in_changes(changes: &[String]) -> String {
    changes.iter().map(|line| &line[drawn_in(line)]).collect()
}

fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
    ranges
}

fn replace(text: &str, secrets: Vec<Range<usize>>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for secret in secrets {
        out.push_str(&text[done..secret.start]);
        out.push_str(REDACTED);
        done = secret.end;
    }
    out + &text[done..]
}

fn percent_encoded(text: &str) -> String {
    let kept = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte);
    text.bytes().map(|byte| if kept(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }).collect()
}

/// The characters that depend on `secret` alone, at each of the three offsets that it can have in longer data.
fn base64_forms(secret: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        for offset in 0..3 {
            let data = [&[0; 2][..offset], secret.as_bytes()].concat();
            let encoded = alphabet.encode(&data);
            forms.extend(encoded.get((offset * 8).div_ceil(6)..data.len() * 8 / 6).map(str::to_owned));
        }
    }
    forms.retain(|form| form.len() >= SHORT);
    forms
}
