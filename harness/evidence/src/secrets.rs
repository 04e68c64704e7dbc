//! Finds secrets in text and trees, however they are encoded, and takes them out.

use std::collections::HashSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use uiproof_core::text::tidy;
use uiproof_core::{Node, Snapshot};

use crate::credentials;
use crate::decode::{ESCAPES, decode};

/// What stands where a secret was.
pub const REDACTED: &str = "[redacted]";

/// A shorter secret is found only as a word of its own: `1` must not eat every number.
const SHORT: usize = 4;
/// How many layers of escapes are undone.
const LAYERS: usize = 3;
/// A page may load thousands of signed URLs. Past this many, their signatures are hidden only inside URLs.
const MAX_LEARNT: usize = 64;
/// A shorter credential is hidden only where its name stands beside it.
const MIN_LEARNT_LENGTH: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Form {
    text: String,
    base64: bool,
}

/// The values that must appear in no output.
#[derive(Clone, Default)]
pub struct Secrets {
    values: HashSet<String>,
    /// The values that are ordinary words too, and so are hidden only where they stand as entered text.
    common: Vec<String>,
    /// How many values came from [`Secrets::learn`].
    learnt: usize,
    forms: Vec<Form>,
    /// Whether any form starts with each pair of bytes, so that most positions cost one look-up.
    heads: Vec<bool>,
}

impl Secrets {
    /// Adds a secret, and says whether it is new. Of an authorization header, the credentials count alone too.
    pub fn add(&mut self, secret: &str) -> bool {
        if secret.trim().is_empty() || REDACTED == secret || !self.values.insert(secret.to_owned()) {
            return false;
        }
        let mut plain = vec![secret.to_owned(), secret.trim().to_owned(), tidy(secret), secret.replace(' ', "+")];
        if secret.len() >= 8 {
            // Style sheets and host names change the case, and a log splits a key into its lines.
            plain.extend([secret.to_uppercase(), secret.to_lowercase()]);
            plain.extend(secret.lines().map(str::trim).filter(|line| line.len() >= 8).map(str::to_owned));
        }
        if credentials::is_common_password(secret) {
            self.common.push(secret.to_owned());
            plain.clear();
        }
        let json = serde_json::Value::from(secret).to_string();
        let inner = [secret, &json[1..json.len() - 1], &percent_encoded(secret)].map(base64_forms);
        let plain = plain.into_iter().map(|text| Form { text, base64: false });
        let encoded = inner.into_iter().flatten().map(|text| Form { text, base64: true });
        self.heads.resize(1 << 16, false);
        for form in plain.chain(encoded).collect::<HashSet<_>>() {
            match *form.text.as_bytes() {
                [] => continue,
                [only] => self.heads[usize::from(only) << 8..][..256].fill(true),
                [first, second, ..] => self.heads[usize::from(first) << 8 | usize::from(second)] = true,
            }
            self.forms.push(form);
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

    /// Adds the credentials in a URL, so that they are also hidden where the app shows or logs them by themselves.
    /// Gives those that are new.
    pub(crate) fn learn(&mut self, url: &str) -> Vec<String> {
        let mut new = Vec::new();
        for found in credentials::find(url) {
            let written = &url[found];
            let plain = decode(written.as_bytes(), ESCAPES[0]).and_then(|(plain, _)| String::from_utf8(plain).ok());
            let secret = plain.unwrap_or_else(|| written.to_owned());
            // `?token=Ethereum` may name a thing that the page shows.
            let is_word = secret.len() < 2 * MIN_LEARNT_LENGTH && secret.chars().all(char::is_alphabetic);
            if self.learnt < MAX_LEARNT && secret.len() >= MIN_LEARNT_LENGTH && !is_word && self.add(&secret) {
                self.learnt += 1;
                new.push(secret);
            }
        }
        new
    }

    /// Whether no secret is known.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// `text` without secrets, or `None` if it has none.
    pub fn redact(&self, text: &str) -> Option<String> {
        let found = self.find(text);
        (!found.is_empty()).then(|| replace(text, found))
    }

    /// Whether a tree whose texts are the lines of `words` needs to be redacted.
    pub(crate) fn may_be_in(&self, words: &str) -> bool {
        !self.find(words).is_empty() || words.lines().any(|line| self.common.iter().any(|word| word == line))
    }

    /// `text` without secrets.
    pub fn clean(&self, text: &str) -> String {
        self.redact(text).unwrap_or_else(|| text.to_owned())
    }

    /// `tree` without secrets, or `None` if it has none. Every node keeps its position.
    pub fn redact_tree(&self, tree: &Snapshot) -> Option<Snapshot> {
        let spread = self.spread(tree);
        let has_hidden_value = || tree.nodes().iter().any(|node| self.hidden_value(node).is_some());
        let has_secret = || texts(tree).any(|text| !self.find(text).is_empty());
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
            false => (node.editable && self.common.contains(value)).then(|| REDACTED.to_owned()),
        }
    }

    /// The positions of the nodes that draw a secret, or a part of one.
    pub(crate) fn shown_in(&self, tree: &Snapshot) -> Vec<usize> {
        let holds = |text: &str| !self.find(text).is_empty();
        let mut shown: Vec<usize> = self.spread(tree).into_iter().map(|(at, _)| at).collect();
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

    /// The parts of the secrets that run across several nodes, as `<b>hun</b>ter2` does.
    fn spread(&self, tree: &Snapshot) -> Vec<(usize, Vec<Range<usize>>)> {
        let mut spread: Vec<(usize, Vec<Range<usize>>)> = Vec::new();
        if self.is_empty() {
            return spread;
        }
        let (mut joined, mut pieces) = (String::new(), Vec::new());
        for (at, node) in tree.nodes().iter().enumerate().filter(|(_, node)| !node.text.is_empty()) {
            pieces.push((at, joined.len()..joined.len() + node.text.len()));
            joined.push_str(&node.text);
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

    /// Where the secrets are in `text`, in order and apart.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        if text.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_encoded(text.as_bytes(), LAYERS);
        if !self.is_empty() {
            found.extend(self.cut_short(text));
            found.extend(self.common.iter().flat_map(|word| credentials::find_entered(text, word)));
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
            if !self.heads[(text[at] as usize) << 8 | if next < length { text[next] as usize } else { 0 }] {
                continue;
            }
            for form in self.forms.iter().filter(|form| text[at..].starts_with(form.text.as_bytes())) {
                let end = at + form.text.len();
                if form.base64 && with_base64 {
                    // The characters at both ends hold some of the secret's bits too.
                    let before = text[..at].iter().rev().take(1).take_while(in_base64).count();
                    let after = text[end..].iter().take(1).take_while(in_base64).count();
                    found.push(at - before..end + after);
                } else if !form.base64 && (form.text.len() >= SHORT || !(in_word(at.wrapping_sub(1)) || in_word(end))) {
                    found.push(at..end);
                }
            }
        }
    }

    /// The beginnings of secrets that a message has shortened with `…`.
    fn cut_short(&self, text: &str) -> Vec<Range<usize>> {
        let cuts = text.match_indices('…').flat_map(|(end, _)| {
            self.values.iter().filter(|secret| !self.common.contains(secret)).filter_map(move |secret| {
                let mut lengths = (SHORT + 2..secret.len().min(end + 1)).rev();
                let kept = lengths.find(|kept| text.as_bytes()[..end].ends_with(&secret.as_bytes()[..*kept]))?;
                Some(end - kept..end)
            })
        });
        cuts.collect()
    }
}

/// Every text of the app's in a tree.
pub(crate) fn texts(tree: &Snapshot) -> impl Iterator<Item = &str> {
    let in_nodes = tree.nodes().iter().flat_map(|node| {
        let cover = if let Some(uiproof_core::Unseen::Behind(cover)) = &node.unseen { Some(cover) } else { None };
        let optional = [node.value.as_ref(), node.covered_by.as_ref(), node.unread.as_ref(), cover];
        [&node.name, &node.text, &node.placeholder, &node.test_id, &node.url]
            .into_iter()
            .chain(optional.into_iter().flatten())
    });
    in_nodes.chain([&tree.url, &tree.title]).map(String::as_str).filter(|text| !text.is_empty())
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
