//! What a page sends to its server, the patterns that a check holds it against, and the stubs that answer it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::credential::{is_named_secret, secrets_in_header};
use crate::text::{printable, quote, shorten};
use crate::verb::invalid;
use crate::{Code, Error, Pattern, Result};

/// The longest body of a request that is kept.
pub const MAX_BODY_BYTES: usize = 64 << 10;
const HIDDEN: &str = "[redacted]";

/// A request as the browser sends it. Its `Debug` form hides what is named like a credential.
#[derive(Clone, Default, PartialEq)]
pub struct SentRequest {
    /// The browser's id for it, which a redirect may keep.
    pub id: String,
    /// `GET`, `POST` and so on.
    pub method: String,
    /// The address.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// The body, which is empty if there is none. `None` if it is too long, or the browser does not report it.
    pub body: Option<String>,
    /// Whether a stub answers it.
    pub stubbed: bool,
}

impl SentRequest {
    /// The value of a header, whose name may be in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The names and values of a form, URL-encoded or multipart. `None` if the body is not known to be one.
    pub fn form(&self) -> Option<Vec<(String, String)>> {
        let (kind, body) = (self.header("Content-Type")?, self.body.as_deref()?);
        if kind.to_ascii_lowercase().starts_with("application/x-www-form-urlencoded") {
            return Some(url::form_urlencoded::parse(body.as_bytes()).into_owned().collect());
        }
        let boundary = kind.split_once("boundary=")?.1.split(';').next()?.trim_matches('"');
        let field = |part: &str| {
            let (head, value) = part.split_once("\r\n\r\n")?;
            let name = head.split_once("; name=\"")?.1.split('"').next()?;
            Some((name.to_owned(), value.strip_suffix("\r\n").unwrap_or(value).to_owned()))
        };
        Some(body.split(&format!("--{boundary}")).filter_map(field).collect())
    }

    /// A copy for showing, without the headers and fields that are named like a credential. A form is decoded.
    pub fn without_credentials(&self) -> SentRequest {
        let form = self.form().map(|fields| {
            let pairs = fields.iter().map(|(name, value)| format!("{name}={}", shown_field(name, value)));
            pairs.collect::<Vec<_>>().join("&")
        });
        SentRequest {
            headers: self.headers.iter().map(|(name, value)| (name.clone(), shown_header(name, value))).collect(),
            body: form.or_else(|| self.body.as_deref().map(shown_json)),
            ..self.clone()
        }
    }
}

fn shown_field<'a>(name: &str, value: &'a str) -> &'a str {
    if is_named_secret(name, value) { HIDDEN } else { value }
}

fn shown_header(name: &str, value: &str) -> String {
    secrets_in_header(name, value).into_iter().fold(value.to_owned(), |shown, secret| shown.replace(secret, HIDDEN))
}

/// JSON without the values of keys that are named like a credential. Any other text stays as it is.
fn shown_json(text: &str) -> String {
    fn hide(key: &str, value: &mut Value) {
        match value {
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| hide(key, value)),
            Value::Array(items) => items.iter_mut().for_each(|item| hide(key, item)),
            Value::String(text) if is_named_secret(key, text) => *value = HIDDEN.into(),
            Value::Number(number) if is_named_secret(key, &number.to_string()) => *value = HIDDEN.into(),
            _ => {}
        }
    }
    let Ok(mut json) = serde_json::from_str(text) else { return text.to_owned() };
    hide("", &mut json);
    json.to_string()
}

impl fmt::Debug for SentRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SentRequest { method, url, headers, body, .. } = self.without_credentials();
        f.debug_tuple("SentRequest").field(&method).field(&url).field(&headers).field(&body).finish()
    }
}

/// What a request must be like. What is left empty is no demand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestPattern {
    /// Compared as in [`Condition::Url`](crate::Condition::Url).
    pub url: Pattern,
    /// In upper case.
    pub method: Option<String>,
    /// Headers that it has, by name.
    pub headers: Vec<(String, Pattern)>,
    /// Fields that its form has, by name.
    pub fields: Vec<(String, Pattern)>,
    /// JSON that its body fits. An object fits if it has the keys that are named here, and any others.
    pub json: Option<String>,
    /// A text that is in its body.
    pub body_part: Option<String>,
}

impl RequestPattern {
    /// Any request to this address.
    pub fn to(url: Pattern) -> Self {
        RequestPattern { url, method: None, headers: Vec::new(), fields: Vec::new(), json: None, body_part: None }
    }

    /// Refuses a malformed pattern.
    pub fn validate(&self) -> Result<()> {
        let values = self.headers.iter().chain(&self.fields).map(|(_, value)| value);
        values.chain([&self.url]).try_for_each(|pattern| pattern.matcher().map(drop))?;
        self.wanted_json().map(drop)
    }

    fn wanted_json(&self) -> Result<Option<Value>> {
        let parsed = self.json.as_deref().map(serde_json::from_str).transpose();
        parsed.map_err(|cause| invalid(format!("the JSON to look for is malformed: {cause}")).hint("correct it"))
    }

    /// Whether a request to a fitting address meets the other demands. It is an error if its body is needed and unknown.
    pub fn fits(&self, request: &SentRequest) -> Result<bool> {
        if self.method.as_ref().is_some_and(|method| !method.eq_ignore_ascii_case(&request.method))
            || !has_all(&request.headers, &self.headers, str::eq_ignore_ascii_case)?
        {
            return Ok(false);
        }
        if self.fields.is_empty() && self.json.is_none() && self.body_part.is_none() {
            return Ok(true);
        }
        let body = request.body.as_deref().ok_or_else(|| {
            Error::new(Code::PartialSnapshot, format!("a {} request whose body could not be read", request.method))
                .hint("a body over 64 KiB, or with a file, a blob or a stream, may not be reported; check its effect")
        })?;
        let fits_json = |wanted| serde_json::from_str(body).is_ok_and(|sent| json_fits(&wanted, &sent));
        Ok(self.body_part.as_ref().is_none_or(|part| body.contains(part))
            && self.wanted_json()?.is_none_or(fits_json)
            && has_all(&request.form().unwrap_or_default(), &self.fields, str::eq)?)
    }

    /// A request on one line, with the headers that this pattern names and its body, and without credentials.
    /// `redact` sees the body before it is shortened, which could leave half a secret.
    pub fn show(&self, request: &SentRequest, redact: impl Fn(&str) -> String) -> String {
        let shown = request.without_credentials();
        let header = |(name, _): &(String, Pattern)| match shown.header(name) {
            Some(value) => format!(", {name}: {value}"),
            None => format!(", no {name}"),
        };
        let body = shown
            .body
            .as_deref()
            .filter(|body| !body.is_empty())
            .map(|body| format!(", {}", shorten(&redact(body), 400)));
        let details: String = self.headers.iter().map(header).chain(body).collect();
        printable(&format!("{} {}{details}", shown.method, shown.url))
    }
}

fn has_all(sent: &[(String, String)], wanted: &[(String, Pattern)], is_named: fn(&str, &str) -> bool) -> Result<bool> {
    wanted.iter().try_fold(true, |all, (name, pattern)| {
        let matcher = pattern.strict_matcher()?;
        // White space counts in data, unlike on a screen.
        let fits =
            |value: &str| if let Pattern::Whole(whole) = pattern { value == whole } else { matcher.matches(value) };
        Ok(all && sent.iter().any(|(own, value)| is_named(own, name) && fits(value)))
    })
}

fn json_fits(wanted: &Value, sent: &Value) -> bool {
    match (wanted, sent) {
        (Value::Object(wanted), Value::Object(sent)) => {
            wanted.iter().all(|(key, value)| sent.get(key).is_some_and(|own| json_fits(value, own)))
        }
        (Value::Array(wanted), Value::Array(sent)) => {
            wanted.len() == sent.len() && wanted.iter().zip(sent).all(|(value, own)| json_fits(value, own))
        }
        // JavaScript writes 3.0 as 3.
        _ if wanted.is_f64() || sent.is_f64() => wanted.as_f64() == sent.as_f64(),
        _ => wanted == sent,
    }
}

impl fmt::Display for RequestPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.as_ref().map(|method| format!("{method} ")).unwrap_or_default();
        let pair = |kind: &str, (name, value): &(String, Pattern), is_secret: bool| {
            format!("the {kind} {} {}", quote(name), if is_secret { HIDDEN.to_owned() } else { value.to_string() })
        };
        let headers = self.headers.iter();
        let headers = headers.map(|it| pair("header", it, !secrets_in_header(&it.0, it.1.source()).is_empty()));
        let demands: Vec<String> = headers
            .chain(self.fields.iter().map(|it| pair("field", it, is_named_secret(&it.0, it.1.source()))))
            .chain(self.json.iter().map(|json| format!("the JSON {}", printable(&shown_json(json)))))
            .chain(self.body_part.iter().map(|part| format!("{} in its body", quote(part))))
            .collect();
        let with = if demands.is_empty() { "" } else { " with " };
        write!(f, "{method}request to {}{with}{}", self.url, demands.join(" and "))
    }
}

/// Which requests are answered in place of the server, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StubRule {
    /// A glob for their address.
    pub url: String,
    /// Their method, in upper case, if only one.
    pub method: Option<String>,
    /// How many of them are answered, if not all.
    pub times: Option<u32>,
    /// How long the answer is held back.
    pub delay: Duration,
    /// The answer. Without one, the request fails.
    pub reply: Option<Reply>,
    /// Computes the answer in place of `reply`.
    #[serde(skip)]
    pub responder: Option<Responder>,
}

/// A stubbed response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Reply {
    pub status: u16,
    pub content_type: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// A contract's own code, which gives a request its reply and a further delay.
#[derive(Clone)]
#[allow(clippy::type_complexity, reason = "this is the name for it")]
pub struct Responder(pub Arc<dyn Fn(&SentRequest) -> Result<(Option<Reply>, Duration)> + Send + Sync>);

impl fmt::Debug for Responder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Responder")
    }
}

impl PartialEq for Responder {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl StubRule {
    /// Refuses what a browser would, which leaves the request without any answer.
    pub fn validate(&self) -> Result<()> {
        if self.times == Some(0) {
            return Err(invalid("a stub cannot answer 0 times").hint("give 1 or more, or remove it with `unstub`"));
        }
        let Some(reply) = &self.reply else { return Ok(()) };
        if !(200..600).contains(&reply.status) {
            return Err(invalid(format!("{} is not the status of a response", reply.status)).hint("use 200 to 599"));
        }
        validate_header("Content-Type", &reply.content_type)?;
        reply.headers.iter().try_for_each(|(name, value)| validate_header(name, value))
    }
}

impl fmt::Display for StubRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method.iter().try_for_each(|method| write!(f, "{} ", printable(method)))?;
        f.write_str(&quote(&self.url))
    }
}

/// The name of a header or a cookie. If its value was written into it by mistake, that is left out.
pub(crate) fn up_to_value(name: &str) -> &str {
    name.split_inclusive([' ', ':', '=']).next().unwrap_or_default()
}

/// Refuses a header that HTTP cannot carry. The error does not show the value, which may be a secret.
pub fn validate_header(name: &str, value: &str) -> Result<()> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)) {
        return Err(invalid(format!("{} is not the name of a header", quote(&shorten(up_to_value(name), 40))))
            .hint("write it like X-Tenant, without spaces or a colon"));
    }
    if value.contains(|c: char| c.is_control() && c != '\t') {
        return Err(invalid(format!("the value of {name} has a line break or another control character"))
            .hint("remove it; a value that was read from a file often ends in one"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn posted(kind: &str, body: &str) -> SentRequest {
        let headers = vec![("content-type".into(), kind.into()), ("Authorization".into(), "Bearer abc123".into())];
        SentRequest { method: "POST".into(), headers, body: Some(body.into()), ..SentRequest::default() }
    }

    #[test]
    fn json_fits_by_the_keys_that_are_named() {
        let sent = posted("application/json", r#"{"seats": 3, "to": {"city": "Oslo", "zip": 1}, "tags": [1, 2]}"#);
        let fits =
            |json: &str| RequestPattern { json: Some(json.into()), ..RequestPattern::to("/".into()) }.fits(&sent);
        for json in [r#"{"seats": 3.0}"#, r#"{"to": {"city": "Oslo"}}"#, r#"{"tags": [1, 2]}"#] {
            assert_eq!(fits(json), Ok(true), "{json}");
        }
        for json in [r#"{"seats": "3"}"#, r#"{"tags": [1]}"#, r#"{"missing": null}"#, r#"{"to": 1.5}"#, "[]"] {
            assert_eq!(fits(json), Ok(false), "{json}");
        }
        assert_eq!(fits("{seats: 3}").unwrap_err().code, Code::InvalidArgs);
    }

    #[test]
    fn credentials_are_hidden_in_each_kind_of_body() {
        let part = |name, value| format!("--b\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n");
        for sent in [
            posted("application/json", r#"{"user": {"name": "Ann B", "password": "two words", "pin": 4711}}"#),
            posted("application/x-www-form-urlencoded", "name=Ann+B&password=two+words"),
            posted(
                "multipart/form-data; boundary=b",
                &(part("name", "Ann B") + &part("password", "two words") + "--b--"),
            ),
        ] {
            let shown = format!("{sent:?}");
            assert!(
                shown.contains("Ann B") && !["words", "4711", "abc123"].iter().any(|it| shown.contains(it)),
                "{shown}"
            );
        }
    }
}
