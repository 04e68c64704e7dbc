//! What a page finds around it: stubs, headers, credentials, cookies, a position and scripts that run before its own.
//! Each is an operation, and the config's keys stand for those.

use serde_json::json;
use uiproof_core::address::{Url, http_url};
use uiproof_core::credential::{is_secret_cookie, secrets_in_header};
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Entry, Error, Event, Operation, Result, validate_header};

use crate::app::{App, BasicAuth, Position, Text};
use crate::driver::Prelude;
use crate::network::{Network, Unauthorized};
use crate::page::Page;
use crate::state::Cookie;

/// The browser sets these itself, and would leave a request paused whose headers change one.
const BROWSERS_HEADERS: [&str; 9] =
    ["connection", "content-length", "cookie", "host", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"];

fn invalid(message: impl Into<String>, hint: &str) -> Error {
    Error::new(Code::InvalidArgs, message).hint(hint)
}

/// The error for a start page that asks for a user and a password.
pub(crate) fn needs_password(url: &str) -> Error {
    Error::new(
        Code::AppUnavailable,
        format!("{} answered 401 Unauthorized, and asks for a user and a password", quote(url)),
    )
    .hint("give the right ones with `basic_auth` in uiproof.toml, or with `set_basic_auth` before it loads")
}

impl Page {
    /// Sets up what the config asks for.
    pub(crate) fn configure(&mut self, app: &App, deadline: Deadline) -> Result<()> {
        let operations = self.configured_operations(app)?;
        let origins = app.trusted_origins.iter().map(|origin| {
            http_url(origin).ok_or_else(|| {
                Error::new(Code::InvalidConfig, format!("{} in `trusted_origins` is not an origin", quote(origin)))
                    .hint("write it like https://api.example.com")
            })
        });
        let origins = origins.chain(self.app_url().ok().map(Ok)).map(|url| Ok(url?.origin().ascii_serialization()));
        let origins = origins.collect::<Result<Vec<_>>>()?;
        // A browser without a say in its requests refuses the operations that need one.
        drop(self.with_network(|network| network.origins = origins));
        operations.iter().try_for_each(|operation| self.arrange(operation, deadline)).map_err(|mut error| {
            if matches!(error.code, Code::InvalidArgs | Code::ScriptError) {
                (error.code, error.message) = (Code::InvalidConfig, format!("uiproof.toml: {}", error.message));
            }
            error
        })
    }

    fn configured_operations(&mut self, app: &App) -> Result<Vec<Operation>> {
        let mut entry = |text: &Text| match text {
            Text::Plain(text) => Ok(Entry::Plain(text.clone())),
            Text::Secret { secret } => {
                let mut entry = Entry::Secret { name: secret.clone(), value: None };
                entry.read_secret()?;
                self.events.push(Event::Secret(entry.expose().into()));
                Ok::<_, Error>(entry)
            }
        };
        let mut operations = Vec::new();
        for (name, value) in &app.headers {
            operations.push(Operation::SetHeader { name: name.clone(), value: entry(value)? });
        }
        for (name, value) in &app.cookies {
            operations.push(Operation::SetCookie { name: name.clone(), value: entry(value)? });
        }
        if let Some(BasicAuth { user, password }) = &app.basic_auth {
            operations.push(Operation::SetBasicAuth { user: user.clone(), password: entry(password)? });
        }
        operations.extend(
            app.position.map(|Position { latitude, longitude }| Operation::SetPosition { latitude, longitude }),
        );
        for file in app.init_scripts.iter().map(|file| self.launch.root.join(file)) {
            let source = std::fs::read_to_string(&file).map_err(|cause| {
                Error::new(Code::InvalidConfig, format!("cannot read {}: {cause}", file.display()))
                    .hint("`init_scripts` in uiproof.toml names files of JavaScript, in UTF-8")
            })?;
            operations.push(Operation::AddInitScript(source));
        }
        Ok(operations)
    }

    /// Carries out an operation that [prepares](Operation::prepares) the page.
    pub(crate) fn arrange(&mut self, operation: &Operation, deadline: Deadline) -> Result<()> {
        match operation {
            Operation::Stub(rule) => {
                rule.validate()?;
                let headers = rule.reply.iter().flat_map(|reply| &reply.headers);
                headers.for_each(|(name, value)| self.conceal_header(name, value));
                self.intercept(|network| network.stubs.add(rule), deadline)
            }
            Operation::Unstub(glob) => self.with_network(|network| network.stubs.remove(glob.as_deref()))?,
            Operation::SetHeader { name, value } => self.set_header(name, value.expose(), deadline),
            Operation::SetBasicAuth { user, password } => {
                self.events.push(Event::Secret(password.expose().into()));
                self.app_url()?;
                self.intercept(|network| network.credentials = Some((user.clone(), password.expose().into())), deadline)
            }
            Operation::SetCookie { name, value } => self.set_cookie(name, value.expose(), deadline),
            Operation::SetPosition { latitude, longitude } => {
                operation.validate()?;
                let origin = self.app_url()?.origin().ascii_serialization();
                let position = json!({ "latitude": latitude, "longitude": longitude, "accuracy": 1 });
                self.driver.set_position(position, &origin, deadline)
            }
            Operation::AddInitScript(source) => {
                // BiDi takes only a function, so the script is one in every browser.
                let function = format!("(() => {{\n{source}\n}})");
                // A syntax error would otherwise go unseen.
                self.driver.operate(&Operation::Evaluate(format!("void {function}")), deadline)?;
                self.driver.add_prelude(Prelude { source: function + "()", runs_now: false }, deadline)
            }
            Operation::LoadState(file) => self.load_state(&self.launch.root.join(file), deadline),
            other => self.driver.operate(other, deadline).map(drop),
        }
    }

    fn app_url(&self) -> Result<Url> {
        let url = self.launch.base_url.as_deref().and_then(http_url);
        url.ok_or_else(|| invalid("this is for the app's own origin, and the app has no address", "open it by its URL"))
    }

    pub(crate) fn with_network<T>(&mut self, access: impl FnOnce(&mut Network) -> T) -> Result<T> {
        let (mut access, mut result) = (Some(access), None);
        self.driver.with_network(&mut |network| result = access.take().map(|access| access(network)));
        result.ok_or_else(|| Error::unsupported("stubs, extra headers and HTTP authentication"))
    }

    fn intercept(&mut self, change: impl FnOnce(&mut Network), deadline: Deadline) -> Result<()> {
        self.with_network(change)?;
        self.driver.intercept(deadline)
    }

    fn conceal_header(&mut self, name: &str, value: &str) {
        self.events.extend(secrets_in_header(name, value).into_iter().map(|secret| Event::Secret(secret.into())));
    }

    fn set_header(&mut self, name: &str, value: &str, deadline: Deadline) -> Result<()> {
        self.conceal_header(name, value);
        validate_header(name, value)?;
        let lower = name.to_ascii_lowercase();
        if BROWSERS_HEADERS.contains(&lower.as_str()) || lower.starts_with("proxy-") {
            return Err(invalid(format!("only the browser sets the header {name}"), "for a cookie, use `set_cookie`"));
        }
        self.app_url()?;
        let replace = |network: &mut Network| {
            network.headers.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
            network.headers.push((name.to_owned(), value.to_owned()));
        };
        self.intercept(replace, deadline)
    }

    fn set_cookie(&mut self, name: &str, value: &str, deadline: Deadline) -> Result<()> {
        self.events.extend(is_secret_cookie(name, value, false).then(|| Event::Secret(value.into())));
        let is_bad = |c: char| c == ';' || c.is_control();
        if name.is_empty() || name.contains(|c: char| is_bad(c) || c == '=' || c == ' ') || value.contains(is_bad) {
            let message =
                "a cookie's name cannot be empty or hold `=` or a space, and no part of it `;` or a line break";
            return Err(invalid(message, "give one cookie's name and its value apart"));
        }
        let url = self.app_url()?;
        let cookie = Cookie {
            name: name.to_owned(),
            value: value.to_owned(),
            domain: url.host_str().unwrap_or_default().to_owned(),
            path: "/".into(),
            expires: -1.0,
            http_only: false,
            secure: name.starts_with("__Secure-") || name.starts_with("__Host-"),
            same_site: Some("Lax".into()),
        };
        self.driver.set_cookies(&[cookie], deadline)
    }

    /// Names a start page that the server refused. A page of the app's own may be what the contract is about.
    pub(crate) fn check_start_page(&mut self, url: &str) -> Result<()> {
        match self.with_network(|network| network.unauthorized.take()).ok().flatten() {
            Some(Unauthorized::Challenge) => return Err(needs_password(url)),
            Some(Unauthorized::Page) => {
                self.warnings.push(format!("the start page {} answered 401 Unauthorized", quote(url)))
            }
            None => {}
        }
        Ok(())
    }
}
