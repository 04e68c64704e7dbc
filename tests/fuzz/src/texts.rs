//! The parsers that need neither a file nor a device.

use uiproof_core::address::{Address, after_host, http_url};
use uiproof_core::grammar::{Call, parse_line, split_words, to_line};
use uiproof_core::{Command, SentRequest};
use uiproof_evidence::Secrets;
use uiproof_visual::Frame;

use crate::Parser;
use crate::screens::android_screen;

pub fn every_verb() -> impl Iterator<Item = &'static str> {
    include_str!("../../../harness/core/tests/it/every-verb.ad").lines().filter(|line| !line.starts_with('#'))
}

/// A command from a line, or from a verb and the JSON that MCP and HTTP carry.
fn command_of(text: &str) -> Option<Command> {
    match text.split_once(' ').and_then(|(verb, json)| Some((verb, serde_json::from_str(json).ok()?))) {
        Some((verb, arguments)) => Call::from_json(verb, &arguments).ok()?.command().ok(),
        None => parse_line(text).ok()?,
    }
}

/// Commands with their selectors, keys and times. One that is written out and read again is written the same way.
pub fn lines() -> Parser {
    let as_json = |line| {
        let call = Call::from_words(&split_words(line).ok()?).ok()?;
        Some(format!("{} {}", call.verb.name, serde_json::Value::from(call.to_json())))
    };
    let (screen, calls) = (android_screen(), Vec::from_iter(every_verb().filter_map(as_json)));
    let mut seeds: Vec<&str> = every_verb().collect();
    seeds.extend(calls.iter().map(String::as_str));
    Parser::new(&seeds, move |bytes| {
        let Some(command) = command_of(&String::from_utf8_lossy(bytes)) else { return false };
        for locator in command.locators() {
            drop((screen.find(locator), screen.nearest(locator, 3)));
        }
        assert!(!command.to_string().contains(['\n', '\u{1b}']), "a command is shown on one line");
        if let Ok(line) = to_line(&command) {
            let again = parse_line(&line).unwrap_or_else(|error| panic!("{line}: {error}")).unwrap();
            assert_eq!(to_line(&again).unwrap(), line);
        }
        true
    })
}

/// Figma's node JSON.
pub fn designs() -> Parser {
    Parser::new(&[include_str!("../../e2e/design/order.json")], |bytes| Frame::parse(bytes, "the design").is_ok())
}

/// What an app sends: an address, a content type and a body, on a line each. No secret in them outlasts redaction.
pub fn requests() -> Parser {
    const SECRET: &str = "p@ss \"wörd\"/42";
    let seeds = [
        "https://me:pw@shop.test:81/in?token=abc123XYZ789&p=p%40ss+%22w%C3%B6rd%22%2F42#key=1\n\
         application/x-www-form-urlencoded\nname=Ann&password=p@ss \"wörd\"/42",
        "http://[::1]/a?X-Amz-Signature=0f9e8d7c6b5a43210f9e\nmultipart/form-data; boundary=\"b\"\n\
         --b\r\nContent-Disposition: form-data; name=\"pin\"\r\n\r\np&#64;ss &quot;w&#xf6;rd&quot;/42\r\n--b--",
        "//bücher.test/\napplication/json\n\
         {\"a\":[{\"secret\":1}],\"b\":\"p@ss \\\"w\\u00f6rd\\\"\\/42 \\ud83d\\ude00 \\u{f6} \\x41 cEBzcyAid8O2cmQiLzQy\"}",
    ];
    let mut secrets = Secrets::default();
    secrets.add(SECRET);
    Parser::new(&seeds, move |bytes| {
        let text = String::from_utf8_lossy(bytes);
        assert!(!secrets.clean(&text).contains(SECRET));
        let [url, kind, body] = Vec::from_iter(text.splitn(3, '\n'))[..] else { return false };
        let headers = ["Content-Type", "Cookie", "Authorization"].map(|name| (name.to_owned(), kind.to_owned()));
        let request = SentRequest { headers: headers.into(), body: Some(body.into()), ..SentRequest::default() };
        drop((request.without_credentials(), after_host(url)));
        let address = Address::parse(url);
        assert!(http_url(url).is_none() || matches!(address, Address::Server { .. }), "{address:?}");
        address != Address::Invalid
    })
}
