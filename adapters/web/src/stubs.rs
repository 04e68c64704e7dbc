//! Which requests a session answers in place of the server, and with what.

use uiproof_core::Reply;
use uiproof_core::address::http_url;

use crate::script::glob_fits;

/// URL globs with their replies. `None` makes the request fail.
#[derive(Default)]
pub(crate) struct Stubs(Vec<(String, Option<Reply>)>);

/// The part of a request that a stub's answer depends on.
pub(crate) struct Outgoing<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub headers: Vec<(&'a str, &'a str)>,
}

/// What becomes of a request that a stub fits.
pub(crate) enum Stubbed<'a> {
    Respond { status: u16, headers: Vec<(&'static str, String)>, body: &'a str },
    Fail,
}

impl<'a> Outgoing<'a> {
    fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }

    /// The origin of the page that sends it. chromedriver leaves out the `Origin` header, but not `Referer`.
    fn origin(&self) -> Option<String> {
        let of_referrer = || Some(http_url(self.header("Referer")?)?.origin().ascii_serialization());
        self.header("Origin").map(str::to_owned).or_else(of_referrer)
    }

    /// Whether this is a CORS preflight: the browser asking another origin if the page may send its real request.
    pub fn is_preflight(&self) -> bool {
        self.method == "OPTIONS" && self.header("Access-Control-Request-Method").is_some()
    }
}

impl Stubs {
    pub fn add(&mut self, glob: &str, reply: Option<&Reply>) {
        self.0.push((glob.to_owned(), reply.cloned()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The answer of the latest stub that fits. A stub allows every origin, so that the page always gets to read it.
    pub fn answer<'a>(&'a self, request: &Outgoing<'a>) -> Option<Stubbed<'a>> {
        let (_, reply) = self.0.iter().rfind(|(glob, _)| glob_fits(glob, request.url))?;
        let mut headers = vec![
            ("Access-Control-Allow-Origin", request.origin().unwrap_or("*".into())),
            ("Access-Control-Allow-Credentials", "true".into()),
        ];
        if request.is_preflight() {
            let allowed = [
                ("Access-Control-Allow-Methods", request.header("Access-Control-Request-Method")),
                ("Access-Control-Allow-Headers", request.header("Access-Control-Request-Headers")),
                ("Access-Control-Max-Age", Some("0")),
            ];
            headers.extend(allowed.into_iter().filter_map(|(name, value)| Some((name, value?.into()))));
            return Some(Stubbed::Respond { status: 204, headers, body: "" });
        }
        Some(reply.as_ref().map_or(Stubbed::Fail, |reply| {
            headers.push(("Content-Type", reply.content_type.clone()));
            Stubbed::Respond { status: reply.status, headers, body: &reply.body }
        }))
    }
}
