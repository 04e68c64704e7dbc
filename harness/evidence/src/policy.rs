//! The `[policy]` table of the config: what a team allows its sessions to do.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use uiproof_core::text::quote;
use uiproof_core::{Capability, Code, DeviceInfo, Domains, Error, Locator, Platform, Result, parse_duration};

use crate::config::Level;
use uiproof_core::address::{Address, admits, is_loopback, split_port};

/// What sessions may do. A list that is left out allows everything, and an empty one nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The devices that may be used, each by its name, its id or its platform.
    pub devices: Option<Vec<String>>,
    /// The apps that may be opened, by their names in the config.
    pub apps: Option<Vec<String>>,
    /// The hosts that a browser may reach: `host`, `host:port`, `*.host` or `loopback`.
    #[serde(deserialize_with = "domains")]
    pub domains: Option<Vec<String>>,
    /// The most actions and checks in one session.
    pub max_steps: Option<usize>,
    /// The longest that one session may last.
    #[serde(deserialize_with = "time")]
    pub max_time: Option<Duration>,
    /// The lowest evidence level.
    pub evidence: Level,
    /// The elements whose actions wait for a person.
    #[serde(deserialize_with = "selectors")]
    pub confirm: Vec<Locator>,
    /// How long they wait, when not two minutes.
    #[serde(deserialize_with = "time")]
    pub confirm_time: Option<Duration>,
    /// Whether a script runs only after a clean `uiproof vet`.
    pub require_vet: bool,
}

impl Policy {
    /// Refuses an app that is not on the list. An address or program that is not in the config has no name.
    pub fn admit_app(&self, name: Option<&str>) -> Result<()> {
        match &self.apps {
            Some(apps) if !apps.iter().any(|app| Some(app.as_str()) == name) => {
                let app =
                    name.map_or("an app outside the config".to_owned(), |name| format!("the app {}", quote(name)));
                Err(not_listed(&app, "apps", apps))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a device that is not on the list, and a browser that could not keep to the domains.
    pub fn admit_device(&self, device: &DeviceInfo) -> Result<()> {
        let names = [device.name.as_str(), device.id.as_str(), device.platform.as_str()];
        let fits =
            |entry: &String| names.iter().any(|name| !name.is_empty() && name.eq_ignore_ascii_case(entry.trim()));
        if let Some(devices) = self.devices.as_ref().filter(|devices| !devices.iter().any(fits)) {
            return Err(not_listed(&format!("the device {}", quote(&device.name)), "devices", devices));
        }
        let is_unbounded = device.platform == Platform::Web && !device.capabilities.contains(&Capability::Domains);
        if self.domains.is_some() && is_unbounded {
            let message = format!("{} cannot be held to the policy's domains", quote(&device.name));
            return Err(Error::new(Code::PolicyDenied, message).hint("use Chromium"));
        }
        Ok(())
    }

    /// Refuses an address whose host is not among the domains, if there is such a list.
    pub fn admit_url(&self, url: &str) -> Result<()> {
        match (Address::parse(url), &self.domains) {
            (Address::Server { host, port }, Some(allowed))
                if !allowed.iter().any(|entry| admits(entry, &host, port)) =>
            {
                Err(off_the_list(&host, port, allowed))
            }
            (Address::Invalid, Some(_)) => Err(malformed()),
            _ => Ok(()),
        }
    }

    /// Where a browser may go. `app_urls` are the addresses of the apps in the config, never one that an agent named.
    pub fn domains(&self, agent: bool, app_urls: &[String]) -> Option<Domains> {
        let apps = app_urls.iter().filter_map(|url| match Address::parse(url) {
            // The port of an app that we start cannot be written in a list. Any other app must be on it.
            Address::Server { host, port } if self.domains.is_none() || is_loopback(&host) => {
                Some(format!("{host}:{port}"))
            }
            _ => None,
        });
        let listed = self.domains.clone().or_else(|| agent.then(|| vec!["loopback".to_owned()]))?;
        Some(Domains { allowed: listed.into_iter().chain(apps).collect(), navigation_only: self.domains.is_none() })
    }
}

pub(crate) fn denied(message: String, key: &str) -> Error {
    Error::new(Code::PolicyDenied, message).hint(format!("a person can change `{key}` under [policy] in uiproof.toml"))
}

pub(crate) fn malformed() -> Error {
    Error::new(Code::PolicyDenied, "the policy does not allow an address whose host or port is malformed")
        .hint("write it as https://HOST:PORT/PATH")
}

pub(crate) fn off_the_list(host: &str, port: u16, allowed: &[String]) -> Error {
    not_listed(&format!("going to {}", quote(&format!("{host}:{port}"))), "domains", allowed)
}

fn not_listed(what: &str, key: &str, list: &[String]) -> Error {
    let allowed = if list.is_empty() { "none".to_owned() } else { list.join(", ") };
    denied(format!("the policy does not allow {what} (allowed: {allowed})"), key)
}

fn with_hint<E: de::Error>(error: Error) -> E {
    E::custom(if error.hint.is_empty() { error.to_string() } else { format!("{error}; {}", error.hint) })
}

fn time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    parse_duration(&String::deserialize(from)?).map(Some).map_err(with_hint)
}

fn selectors<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Locator>, D::Error> {
    let read = |text: &String| {
        let locator = uiproof_core::grammar::parse_selector(text)?;
        // Such a selector would never match, and so would guard nothing.
        let is_blind = |filter: &&uiproof_core::Filter| {
            matches!(filter, uiproof_core::Filter::Css(_) | uiproof_core::Filter::Node(_))
        };
        if locator.all_filters().iter().any(is_blind) {
            return Err(Error::new(Code::InvalidConfig, format!("{} cannot be used in `confirm`", quote(text)))
                .hint("select by role, label, text or id"));
        }
        Ok(locator)
    };
    Vec::<String>::deserialize(from)?.iter().map(|text| read(text).map_err(with_hint)).collect()
}

fn domains<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    let read = |written: &String| {
        let entry = written.trim().to_ascii_lowercase();
        let (host, port) = split_port(&entry);
        let host = host.trim_end_matches('.');
        let is_label =
            |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        let in_brackets = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let is_ipv6 = in_brackets.is_some_and(|host| host.parse::<std::net::Ipv6Addr>().is_ok());
        if !is_ipv6 && !host.strip_prefix("*.").unwrap_or(host).split('.').all(is_label) {
            let forms = "write host, host:port, *.host or loopback, in ASCII and with no scheme or path";
            return Err(de::Error::custom(format!("{} is not a domain; {forms}", quote(written))));
        }
        Ok(port.map_or(host.to_owned(), |port| format!("{host}:{port}")))
    };
    Vec::<String>::deserialize(from)?.iter().map(read).collect::<Result<_, _>>().map(Some)
}
