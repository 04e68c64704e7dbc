//! Our own rules, for Rust. They read tokens, so comments and strings mislead none of them and macros hide nothing.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use uiproof_core::{Code, Error, Result, Source};
use uiproof_host::{Host, Plan};

use super::finding::{Finding, outside_policy};
use crate::script::invalid;
use crate::variables::sounds_secret;

const MAX_LEVELS: usize = 128;

pub(super) fn findings(file: &Path, host: &Host) -> Result<Vec<Finding>> {
    let tokens: TokenStream = crate::files::read_text(file)?.parse().map_err(|cause: proc_macro2::LexError| {
        invalid(format!("line {} is not Rust", cause.span().start().line)).hint("make it compile first")
    })?;
    let mut reader = Reader { file, host, findings: Vec::new(), functions: HashMap::new(), contracts: Vec::new() };
    reader.read(tokens, None, 0)?;
    for (name, line) in std::mem::take(&mut reader.contracts) {
        if !reader.checks(&name, &mut HashSet::new()) {
            reader.find(line, "no-check", format!("`{name}` checks nothing, so it can never pass"));
        }
    }
    Ok(reader.findings)
}

/// What a function does, as far as checks go.
#[derive(Default)]
struct Function {
    checks: bool,
    calls: Vec<String>,
}

struct Reader<'a> {
    file: &'a Path,
    host: &'a Host,
    findings: Vec<Finding>,
    functions: HashMap<String, Function>,
    contracts: Vec<(String, usize)>,
}

fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

/// The text of a string literal, with its escapes as they are written.
fn literal(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    let written = literal.to_string();
    Some(written.trim_start_matches('r').trim_matches('#').strip_prefix('"')?.strip_suffix('"')?.to_owned())
}

fn arguments(group: &Group) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
    tokens.split(|token| is_mark(Some(token), ',')).filter(|argument| !argument.is_empty()).map(<[_]>::to_vec).collect()
}

impl Reader<'_> {
    fn find(&mut self, line: usize, rule: &str, message: impl Into<String>) {
        let source = Source { file: self.file.display().to_string(), line: line as u32 };
        self.findings.push(Finding::seen(source, rule, message));
    }

    /// Whether the function checks something, by itself or through functions of the same file.
    fn checks(&self, name: &str, seen: &mut HashSet<String>) -> bool {
        let mut open = vec![name];
        while let Some(name) = open.pop() {
            let Some(function) = self.functions.get(name).filter(|_| seen.insert(name.to_owned())) else { continue };
            if function.checks {
                return true;
            }
            open.extend(function.calls.iter().map(String::as_str));
        }
        false
    }

    fn read(&mut self, tokens: TokenStream, inside: Option<&str>, depth: usize) -> Result<()> {
        if depth > MAX_LEVELS {
            return Err(Error::new(Code::LimitExceeded, format!("the code is over {MAX_LEVELS} levels deep")));
        }
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let (mut attributes, mut function) = (Vec::<String>::new(), None::<String>);
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (at.checked_sub(1).map(|at| &tokens[at]), &tokens[at + 1..]);
            match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket && is_mark(before, '#') => {
                    let path = group.stream().into_iter().take_while(|token| !matches!(token, TokenTree::Group(_)));
                    attributes.extend(path.last().map(|name| name.to_string()));
                    self.read(group.stream(), None, depth + 1)?;
                }
                TokenTree::Group(group) => {
                    let own = function.take_if(|_| group.delimiter() == Delimiter::Brace);
                    self.read(group.stream(), own.as_deref().or(inside), depth + 1)?;
                }
                TokenTree::Ident(word) if word == "fn" => {
                    let Some(TokenTree::Ident(name)) = after.first() else { continue };
                    let has = |wanted: &str| attributes.iter().any(|attribute| attribute == wanted);
                    self.functions.entry(name.to_string()).or_default().checks |= has("ensures") || has("never");
                    self.contracts.extend(has("contract").then(|| (name.to_string(), name.span().start().line)));
                    function = Some(name.to_string());
                    attributes.clear();
                }
                TokenTree::Ident(word) => self.word(&word.to_string(), word.span().start().line, before, after, inside),
                _ => {}
            }
        }
        Ok(())
    }

    fn word(&mut self, word: &str, line: usize, before: Option<&TokenTree>, after: &[TokenTree], inside: Option<&str>) {
        let call = match after.first() {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => Some(arguments(group)),
            _ => None,
        };
        let next = after.get(2).filter(|_| is_mark(after.first(), ':') && is_mark(after.get(1), ':'));
        let imports_command = |next: &TokenTree| next.to_string().contains("Command");
        match word {
            "sleep" | "sleep_until" | "sleep_ms" | "park_timeout" if call.is_some() || is_mark(before, ':') => {
                self.find(line, "sleep", "it sleeps; wait for a condition with `expect`");
            }
            "process" if next.is_some_and(imports_command) => self.find(line, "process", "it can start other programs"),
            "Command" if !is_mark(before, ':') && next.is_some_and(|next| next.to_string() == "new") => {
                self.find(line, "process", "it starts another program");
            }
            "libc" | "duct" | "xshell" | "subprocess" if next.is_some() => {
                self.find(line, "process", format!("`{word}` can start other programs"));
            }
            _ => {}
        }
        // `NAME = "…"` and `NAME: &str = "…"`
        let assigned =
            after.iter().take(6).take_while(|token| !is_mark(Some(token), ';') && !is_mark(Some(token), ','));
        let assigned: Vec<&TokenTree> = assigned.collect();
        let value = assigned.windows(2).find(|pair| is_mark(Some(pair[0]), '=')).and_then(|pair| literal(pair[1]));
        let declares = matches!(before, Some(TokenTree::Ident(keyword)) if ["let", "mut", "const", "static"].iter().any(|it| keyword == it));
        match (word, value) {
            (_, Some(value)) if declares && sounds_secret(word) && !value.is_empty() => self.password(line),
            ("app" | "start", Some(value)) if !declares && inside.is_none() => self.target(word, &value, line),
            _ => {}
        }
        let Some(call) = call else { return };
        let is_method = is_mark(before, '.');
        let text = |index: usize| {
            call.get(index).and_then(|argument| literal(argument.iter().find(|token| !is_mark(Some(token), '&'))?))
        };
        let into_secret = || sounds_secret(&call[0].iter().cloned().collect::<TokenStream>().to_string());
        match word {
            "fill" | "type_into" if is_method && text(1).is_some_and(|text| !text.is_empty()) && into_secret() => {
                self.password(line);
            }
            "pause" if is_method && call.is_empty() => {
                self.find(line, "pause", "it pauses; remove that after debugging")
            }
            "goto" | "new_window" | "launch_at" | "open_link" | "start" | "app" if is_method => {
                text(0).into_iter().for_each(|target| self.target(word, &target, line));
            }
            _ => {}
        }
        if let Some(function) = inside.map(|name| self.functions.entry(name.to_owned()).or_default()) {
            // `Result::expect` takes a message, and ours a condition.
            let is_message = text(0).is_some() || call.iter().flatten().any(|token| token.to_string() == "format");
            function.checks |= is_method && (matches!(word, "ensure" | "never") || (word == "expect" && !is_message));
            function.calls.push(word.to_owned());
        }
    }

    fn password(&mut self, line: usize) {
        self.find(line, "literal-password", "a password is written out; use secret(\"NAME\")");
    }

    fn target(&mut self, key: &str, target: &str, line: usize) {
        let plan = Plan { app: Some(target.to_owned()), ..Plan::default() };
        let refused = (key == "app").then(|| self.host.admits(&plan).err()).flatten();
        let refused = refused.filter(|error| error.code == Code::PolicyDenied).map(|error| error.message.clone());
        if let Some(why) = refused.or_else(|| outside_policy(target, self.host)) {
            self.find(line, "outside-policy", why);
        }
    }
}
