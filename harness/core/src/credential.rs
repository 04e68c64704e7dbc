//! Decides which values are credentials: those that are named, flagged or shaped like one.
//!
//! Adapters ask this about headers and cookies, and redaction asks it about URL parameters and logged fields.

/// A name that ends in one of these holds a secret, whatever the value looks like.
const SECRET_ENDINGS: &str = "token secret password passwd passphrase passcode signature credential credentials \
    authorization assertion jwt apikey accesskey accesskeyid authkey licensekey privatekey secretkey subscriptionkey \
    sessionid sessid samlresponse codeverifier";
/// The same for a name's last word. These are too short to be looked for at the end of a longer word.
const SECRET_WORDS: &str = "otp pin pwd";
/// A name whose last word is one of these holds a secret, unless the value is short: `auth=on`, `session=2`.
const SESSION_WORDS: &str = "auth bearer csrf hmac pass session sid sig xsrf";
/// These name secrets and plain settings alike, so the value's shape decides: `code=SAVE10`, `key=created_at`.
const AMBIGUOUS_WORDS: &str = "code key nonce state ticket";
/// Values that say that there is no secret.
const PLACEHOLDERS: &str = "true false null none undefined deleted value";

/// A shorter cookie is a setting, and hiding it would hide ordinary words and numbers too.
const MIN_SESSION_LENGTH: usize = 8;
const MIN_HEADER_LENGTH: usize = 4;
const MIN_RANDOM_LENGTH: usize = 16;

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The last word of `connect.sid`, `X-Api-Key` or `userSession`.
fn last_word(name: &str) -> &str {
    let word = name.rsplit(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    &word[hump.map_or(0, |at| at + 1)..]
}

/// Whether `value` is a secret by the name of the parameter, header, cookie or field that holds it.
pub fn is_named_secret(name: &str, value: &str) -> bool {
    if !value.contains(char::is_alphanumeric) || is_among(PLACEHOLDERS, value) {
        return false;
    }
    let joined = name.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_lowercase();
    let word = last_word(name);
    SECRET_ENDINGS.split(' ').any(|ending| joined.ends_with(ending))
        || is_among(SECRET_WORDS, word)
        || (is_among(SESSION_WORDS, word) && value.len() >= MIN_SESSION_LENGTH)
        || (is_among(AMBIGUOUS_WORDS, word) && looks_random(value))
}

/// Whether `value` looks generated, unlike a word, a date or a slug such as `acme-corp-2024`.
pub fn looks_random(value: &str) -> bool {
    let is_random = |run: &str| {
        let pairs = || run.as_bytes().windows(2);
        let mixes_digits = pairs().any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
        let humps = pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
        (run.len() >= 8 && mixes_digits) || humps >= 4 || run.len() >= 24
    };
    value.len() >= MIN_RANDOM_LENGTH
        && !value.contains(' ')
        && value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// Whether a cookie's value is a secret.
pub fn is_secret_cookie(name: &str, value: &str, http_only: bool) -> bool {
    value.len() >= MIN_SESSION_LENGTH && (http_only || is_named_secret(name, value) || looks_random(value))
}

/// The secrets in one header of a request or a response. Several `Set-Cookie` headers may come as lines of one.
pub fn secrets_in_header<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let of_cookie = |cookie: &'a str, http_only: bool| {
        let (name, value) = cookie.split_once('=')?;
        let value = value.trim().trim_matches('"');
        is_secret_cookie(name, value, http_only).then_some(value)
    };
    let of_set_cookie = |line: &'a str| {
        let mut parts = line.split(';');
        of_cookie(parts.next()?, parts.any(|flag| flag.trim().eq_ignore_ascii_case("httponly")))
    };
    match name.to_ascii_lowercase().as_str() {
        "cookie" => value.split(';').filter_map(|cookie| of_cookie(cookie, false)).collect(),
        "set-cookie" => value.lines().filter_map(of_set_cookie).collect(),
        // These are random and new with each request, but give access to nothing.
        "sec-websocket-key" | "idempotency-key" | "x-idempotency-key" => Vec::new(),
        _ if value.len() >= MIN_HEADER_LENGTH && is_named_secret(name, value) => vec![value],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_is_secret_by_its_name_its_flag_or_its_shape() {
        let sent = "country=Netherlands; workspace=acme-corp-2024-eu; seen=2026-12-29T16:00:00Z; sort_key=created_at; \
            auth_provider=microsoft; PHPSESSID=abcdefgh; connect.sid=\"s:keyboard\"; x=9f86d081884c7d65; token=1";
        assert_eq!(secrets_in_header("Cookie", sent), ["abcdefgh", "s:keyboard", "9f86d081884c7d65"]);
        let set = "who=ann-member; Path=/; httponly\ntheme=solarized; Secure\nlang=en; HttpOnly";
        assert_eq!(secrets_in_header("set-cookie", set), ["ann-member"]);
    }

    #[test]
    fn a_header_is_secret_by_its_name() {
        for name in ["Authorization", "X-Api-Key", "apikey", "X-CSRF-Token", "PRIVATE-TOKEN", "X-Amz-Security-Token"] {
            assert_eq!(secrets_in_header(name, "opensesame"), ["opensesame"], "{name}");
        }
        for (name, value) in [
            ("Access-Control-Allow-Credentials", "true"),
            ("ETag", "9f86d081884c7d659a2feaa0"),
            ("Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="),
            ("X-Country-Code", "Netherlands"),
        ] {
            assert_eq!(secrets_in_header(name, value), [""; 0], "{name}");
        }
    }
}
