//! Builds stubs and patterns for requests from a parsed call.

use crate::verb::Call;
use crate::{Pattern, Reply, RequestPattern, Result, StubRule};

/// The values of an option that is written `name: value` or `name=value`.
fn pairs(call: &Call, option: &str, separator: char) -> Result<Vec<(String, String)>> {
    let pair = |text: &str| {
        // The text is not shown, as it may be a credential.
        let wrong = || call.wrong(format!("--{option} takes a name, then `{separator}`, then a value"));
        let (name, value) = text.split_once(separator).ok_or_else(wrong)?;
        Ok((name.trim().to_owned(), if separator == ':' { value.trim() } else { value }.to_owned()))
    };
    call.all(option).into_iter().map(pair).collect()
}

fn method(call: &Call) -> Option<String> {
    call.get("method").map(|method| method.trim().to_ascii_uppercase())
}

pub(super) fn stub(call: &Call) -> Result<StubRule> {
    if call.has("fail") && ["status", "body", "type", "header"].iter().any(|name| call.has(name)) {
        return Err(call.wrong("a request that fails has no answer"));
    }
    let reply = Reply {
        status: call.number("status")?.unwrap_or(200),
        content_type: call.get("type").unwrap_or("application/json").to_owned(),
        headers: pairs(call, "header", ':')?,
        body: call.text("body"),
    };
    Ok(StubRule {
        url: call.text("url"),
        method: method(call),
        times: call.number("times")?,
        delay: call.time("delay")?.unwrap_or_default(),
        reply: (!call.has("fail")).then_some(reply),
        responder: None,
    })
}

pub(super) fn request(call: &Call, url: Pattern) -> Result<RequestPattern> {
    let whole =
        |pairs: Vec<(String, String)>| pairs.into_iter().map(|(name, value)| (name, Pattern::Whole(value))).collect();
    Ok(RequestPattern {
        url,
        method: method(call),
        headers: whole(pairs(call, "header", ':')?),
        fields: whole(pairs(call, "field", '=')?),
        json: call.get("json-body").map(str::to_owned),
        body_part: call.get("body").map(str::to_owned),
    })
}
