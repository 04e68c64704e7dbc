//! Requests as the DevTools protocol has them: what they carry, and answering those that are paused.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use uiproof_core::{Event, SentRequest};

use super::context::Context;
use crate::connection::{Outbox, text};
use crate::network::{Headers, body_text};
use crate::stubs::Decision;

fn headers_of(headers: &Value) -> Headers {
    // HTTP/2 lists the method and the path as headers whose names start with a colon.
    let headers = headers.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with(':'));
    headers.map(|(name, value)| (name.clone(), text(value).to_owned())).collect()
}

/// An entry without bytes is a file, a blob or a stream.
fn body_of(request: &Value) -> Option<String> {
    let Some(entries) = request["postDataEntries"].as_array().filter(|entries| !entries.is_empty()) else {
        return (request["hasPostData"] != true).then(String::new);
    };
    let parts = entries.iter().map(|entry| BASE64_STANDARD.decode(entry["bytes"].as_str()?).ok());
    body_text(&parts.collect::<Option<Vec<_>>>()?.concat())
}

pub(super) fn sent_request(id: &str, request: &Value) -> SentRequest {
    let [method, url] = ["method", "url"].map(|key| text(&request[key]).to_owned());
    let headers = headers_of(&request["headers"]);
    SentRequest { id: id.to_owned(), method, url, headers, body: body_of(request), stubbed: false }
}

fn command(id: &Value, decision: Decision) -> (&'static str, Value) {
    let list = |headers: Headers| -> Value {
        headers.into_iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
    };
    match decision {
        Decision::Continue(None) => ("Fetch.continueRequest", json!({ "requestId": id })),
        Decision::Continue(Some(headers)) => {
            ("Fetch.continueRequest", json!({ "requestId": id, "headers": list(headers) }))
        }
        Decision::Respond { status, headers, body } => {
            let mut params = json!({ "requestId": id, "responseCode": status, "responseHeaders": list(headers) });
            params["body"] = BASE64_STANDARD.encode(body).into();
            // Without a phrase, the browser refuses a status that it does not know.
            params["responsePhrase"] = if status == 200 { "OK" } else { "Stubbed" }.into();
            ("Fetch.fulfillRequest", params)
        }
        Decision::Fail => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "ConnectionFailed" })),
    }
}

impl Context {
    /// Takes from an event of the `Network` domain what a request carries, and how a tab's page was answered.
    pub(super) fn note_traffic(&mut self, tab: &str, method: &str, params: &Value) {
        let id = text(&params["requestId"]);
        match method {
            "Network.requestWillBeSent" if text(&params["request"]["url"]).starts_with("http") => {
                self.network.report(sent_request(id, &params["request"]), &mut self.signals)
            }
            "Network.requestWillBeSentExtraInfo" => {
                self.network.report_final_headers(id, headers_of(&params["headers"]), &mut self.signals)
            }
            "Network.responseReceived" if params["type"] == "Document" && params["frameId"] == tab => {
                let (status, headers) = (&params["response"]["status"], headers_of(&params["response"]["headers"]));
                let challenge = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("WWW-Authenticate"));
                self.network.note_page(status.as_u64().unwrap_or_default(), challenge.map(|(_, value)| &**value));
            }
            _ => self.network.report_faults(&mut self.signals),
        }
    }

    /// Stops, answers or lets through a paused request.
    pub(super) fn resume_request(&mut self, outbox: &Outbox, session: &str, params: &Value) {
        let id = params["requestId"].clone();
        let mut request = sent_request(params["networkId"].as_str().unwrap_or(text(&id)), &params["request"]);
        let is_forbidden = params["resourceType"] == "Document"
            && self.conditions.domains.as_ref().is_some_and(|domains| !domains.allows(&request.url));
        if is_forbidden && !self.network.stubs.has_one_for(&request) {
            self.report(Event::Blocked(request.url));
            outbox.send(session, "Fetch.failRequest", json!({ "requestId": id, "errorReason": "Aborted" }));
            return;
        }
        let (outbox, session) = (outbox.clone(), session.to_owned());
        self.network.resume(&mut request, move |decision| {
            let (method, params) = command(&id, decision);
            outbox.send(&session, method, params);
        });
        if request.stubbed {
            self.network.report(request, &mut self.signals);
        }
    }

    /// Answers a server's request for a user and a password.
    pub(super) fn authenticate(&mut self, outbox: &Outbox, session: &str, params: &Value) {
        let (id, challenge) = (text(&params["requestId"]), &params["authChallenge"]);
        let credentials =
            (challenge["source"] != "Proxy").then(|| self.network.authenticate(id, text(&challenge["origin"])));
        let answer = match credentials.flatten() {
            Some((user, password)) => {
                json!({ "response": "ProvideCredentials", "username": user, "password": password })
            }
            None => json!({ "response": "CancelAuth" }),
        };
        outbox.send(session, "Fetch.continueWithAuth", json!({ "requestId": id, "authChallengeResponse": answer }));
    }
}
