//! A command line that names a verb: its options, its secrets and its standard input, made into a request.

use std::io::{IsTerminal, Read};

use uiproof_core::grammar::{Call, Word, split_words, verb_named, words_of_arguments};
use uiproof_core::{Code, Error, Result};

use crate::agent::{Envelope, MAX_BYTES_IN_A_REQUEST, Request};
use crate::client::Transport;
use crate::help;

/// The name under which a secret from standard input is journalled and exported.
const PIPED_SECRET: &str = "SECRET";

/// The arguments, with the options that every verb has taken out.
pub struct Line {
    /// Whether the envelope is wanted.
    pub json: bool,
    help: bool,
    session: Option<String>,
    words: Vec<Word>,
}

fn standard_input() -> Result<String> {
    let mut text = String::new();
    std::io::stdin().take(MAX_BYTES_IN_A_REQUEST as u64 + 1).read_to_string(&mut text).map_err(|cause| {
        Error::new(Code::InvalidArgs, format!("cannot read standard input: {cause}")).hint("send text in UTF-8")
    })?;
    if text.len() > MAX_BYTES_IN_A_REQUEST { Err(Request::too_large()) } else { Ok(text) }
}

impl Line {
    pub fn of(arguments: Vec<String>) -> Line {
        let session = std::env::var("UIPROOF_SESSION").ok().filter(|name| !name.is_empty());
        let mut line = Line { json: false, help: false, session, words: Vec::new() };
        let (before, after) =
            arguments.split_at(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()));
        let mut words = words_of_arguments(before).into_iter();
        while let Some(word) = words.next() {
            match word.text.as_str() {
                _ if word.quoted => line.words.push(word),
                "--json" => line.json = true,
                "--help" | "-h" => line.help = true,
                "help" if line.words.is_empty() => line.help = true,
                "--session" => line.session = Some(words.next().map(|word| word.text).unwrap_or_default()),
                other => match other.strip_prefix("--session=") {
                    Some(name) => line.session = Some(name.to_owned()),
                    None => line.words.push(other.into()),
                },
            }
        }
        line.words.extend(after.iter().skip(1).map(Word::literal));
        line
    }

    pub fn run(&self) -> Envelope {
        let first = self.words.first().map(|word| word.text.as_str());
        let mut reply = Envelope::new(first.and_then(verb_named).map_or("", |verb| verb.name));
        let result = match first {
            Some("--version" | "-V") => Ok(format!("uiproof {}", env!("CARGO_PKG_VERSION"))),
            _ if self.help || first.is_none() => help::text(first),
            Some(tool) if crate::tools::has(tool) => {
                Err(Error::new(Code::InvalidArgs, format!("`{tool}` must be the first argument"))
                    .hint(format!("see `uiproof help {tool}`")))
            }
            _ => {
                let sent = self.request().and_then(|request| Ok(Transport::for_command_line()?.send(request)));
                return sent.unwrap_or_else(|error| reply.failed(&error));
            }
        };
        match result {
            Ok(text) => reply.say(text),
            Err(error) => return reply.failed(&error),
        }
        reply
    }

    fn request(&self) -> Result<Request> {
        let mut words = self.words.clone();
        let is_batch = words[0].text.eq_ignore_ascii_case("batch");
        if is_batch
            && (words.get(1).is_some_and(|word| word.text == "-")
                || words.len() == 1 && !std::io::stdin().is_terminal())
        {
            words.truncate(1);
            words.push(Word::literal(standard_input()?));
        }
        let mut call = Call::from_words(&words).map_err(help::with_tools_in_mind(&words[0].text))?;
        let mut secrets = std::collections::BTreeMap::new();
        if call.get("secret") == Some("-") {
            let piped = standard_input()?;
            let piped = piped.strip_suffix('\n').map_or(piped.as_str(), |line| line.strip_suffix('\r').unwrap_or(line));
            if piped.is_empty() {
                return Err(Error::new(Code::SecretMissing, "standard input is empty").hint("pipe the secret in"));
            }
            secrets.insert(PIPED_SECRET.to_owned(), piped.to_owned());
            call.set("secret", PIPED_SECRET);
        } else {
            // The daemon has another environment than ours, so the values travel with the request.
            let lines = call.all("lines").into_iter().flat_map(str::lines);
            let inner: Vec<Call> = lines.filter_map(|line| Call::from_words(&split_words(line).ok()?).ok()).collect();
            let names = inner.iter().chain([&call]).filter_map(|call| call.get("secret"));
            secrets.extend(names.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?))));
        }
        Ok(Request { session: self.session.clone(), secrets, ..Request::of(&call) })
    }
}
