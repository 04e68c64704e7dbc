//! Requests as BiDi has them: what they carry, and answering those that are paused.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use uiproof_core::SentRequest;

use super::events::SessionState;
use crate::connection::{BROWSER, Outbox, text};
use crate::network::{Headers, body_text};
use crate::stubs::Decision;

/// A request whose body the browser has been asked for.
pub(super) struct AwaitingBody {
    request: SentRequest,
    /// The id to resume it by, if it stays paused because a stub may want to read the body.
    paused: Option<Value>,
    outbox: Outbox,
}

fn headers_of(headers: &Value) -> Headers {
    let headers = headers.as_array().into_iter().flatten();
    headers.map(|header| (text(&header["name"]).to_owned(), text(&header["value"]["value"]).to_owned())).collect()
}

/// The request of a network event. Its body has to be asked for, unless it has none.
pub(super) fn sent_request(event: &Value) -> SentRequest {
    let request = &event["request"];
    let [method, url] = ["method", "url"].map(|key| text(&request[key]).to_owned());
    let has_body = request["bodySize"] != 0 && !matches!(method.as_str(), "GET" | "HEAD");
    let id = format!("{}/{}", text(&request["request"]), event["redirectCount"]);
    let headers = headers_of(&request["headers"]);
    SentRequest { id, method, url, headers, body: (!has_body).then(String::new), stubbed: false }
}

fn command(id: &Value, decision: Decision) -> (&'static str, Value) {
    let string = |value: String| json!({ "type": "string", "value": value });
    let list = |headers: Headers| -> Value {
        headers.into_iter().map(|(name, value)| json!({ "name": name, "value": string(value) })).collect()
    };
    match decision {
        Decision::Continue(None) => ("network.continueRequest", json!({ "request": id })),
        Decision::Continue(Some(headers)) => {
            ("network.continueRequest", json!({ "request": id, "headers": list(headers) }))
        }
        Decision::Respond { status, headers, body } => (
            "network.provideResponse",
            json!({ "request": id, "statusCode": status, "headers": list(headers), "body": string(body) }),
        ),
        Decision::Fail => ("network.failRequest", json!({ "request": id })),
    }
}

impl SessionState {
    /// Reports what a new request carries, and resumes it if it is paused.
    pub(super) fn take_request(&mut self, outbox: &Outbox, frame: &str, event: &Value) {
        let (mut request, id) = (sent_request(event), &event["request"]["request"]);
        let is_ours = request.url.starts_with("http") && (frame.is_empty() || self.frames.contains_key(frame));
        let collector = self.collector.clone().filter(|_| is_ours && request.body.is_none());
        let mut paused = (event["isBlocked"] == true).then(|| id.clone());
        if let Some(id) = paused.take_if(|_| collector.is_none() || !self.network.stubs.has_one_for(&request)) {
            self.resume_request(outbox, id, &mut request);
        }
        if let Some(collector) = collector {
            let wanted = json!({ "request": id, "dataType": "request", "collector": collector, "disown": true });
            self.awaiting_bodies.insert(
                outbox.send(BROWSER, "network.getData", wanted),
                AwaitingBody { request, paused, outbox: outbox.clone() },
            );
        } else if is_ours {
            self.network.report(request, &mut self.signals);
        }
    }

    /// Goes on with the request whose body the command with this id asked for. `reply` is null if it was refused.
    pub(super) fn take_body(&mut self, command: u64, reply: &Value) {
        let Some(AwaitingBody { mut request, paused, outbox }) = self.awaiting_bodies.remove(&command) else { return };
        let value = text(&reply["bytes"]["value"]);
        request.body = match text(&reply["bytes"]["type"]) {
            // The request has a body, so an empty one is one that the browser could not read.
            _ if value.is_empty() => None,
            "base64" => BASE64_STANDARD.decode(value).ok().and_then(|bytes| body_text(&bytes)),
            _ => body_text(value.as_bytes()),
        };
        if let Some(id) = paused {
            self.resume_request(&outbox, id, &mut request);
        }
        self.network.report(request, &mut self.signals);
    }

    /// Goes on with the requests whose bodies have not come, as requests with unknown bodies.
    pub(super) fn give_up_on_bodies(&mut self) {
        let commands: Vec<u64> = self.awaiting_bodies.keys().copied().collect();
        commands.into_iter().for_each(|command| self.take_body(command, &Value::Null));
    }

    fn resume_request(&mut self, outbox: &Outbox, id: Value, request: &mut SentRequest) {
        let outbox = outbox.clone();
        self.network.resume(request, move |decision| {
            let (method, params) = command(&id, decision);
            outbox.send(BROWSER, method, params);
        });
    }

    /// Notes how a request was answered. False for a challenge that our credentials will answer, which is no response.
    pub(super) fn take_response(&mut self, frame: &str, event: &Value) -> bool {
        self.network.report_faults(&mut self.signals);
        let (request, Some(status)) = (&event["request"], event["response"]["status"].as_u64()) else { return true };
        let headers = headers_of(&event["response"]["headers"]);
        let challenge = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("WWW-Authenticate"));
        if !event["navigation"].is_null() && self.tabs.iter().any(|tab| tab == frame) {
            self.network.note_page(status, challenge.map(|(_, value)| &**value));
        }
        status != 401
            || challenge.is_none()
            || !self.network.can_authenticate(text(&request["request"]), text(&request["url"]))
    }

    /// Answers a server's request for a user and a password. Unanswered, the browser would wait for a person.
    pub(super) fn authenticate(&mut self, outbox: &Outbox, event: &Value) {
        let (id, url) = (text(&event["request"]["request"]), text(&event["request"]["url"]));
        let credentials = (event["response"]["status"] == 401).then(|| self.network.authenticate(id, url));
        let answer = match credentials.flatten() {
            Some((user, password)) => {
                let credentials = json!({ "type": "password", "username": user, "password": password });
                json!({ "request": id, "action": "provideCredentials", "credentials": credentials })
            }
            None => json!({ "request": id, "action": "cancel" }),
        };
        outbox.send(BROWSER, "network.continueWithAuth", answer);
    }
}
