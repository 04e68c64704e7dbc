//! Which app, platform and start page a plan means.

use uiproof_core::address::is_url;
use uiproof_core::text::{quote, suggest};
use uiproof_core::{Code, Error, Platform, Result};

use crate::Plan;
use crate::config::{App, Config};
use crate::platforms::{AdapterApp, available};
use crate::settings::Site;

/// The app that a plan means.
pub(crate) struct Choice {
    /// Its name in the config, or else its URL or id.
    pub name: String,
    pub configured: bool,
    pub platform: Platform,
    pub app: App,
}

impl Choice {
    pub fn of(config: &Config, plan: &Plan) -> Result<Choice> {
        plan.platform.map_or(Ok(()), available)?;
        let on_web = plan.platform.is_none_or(|platform| platform == Platform::Web);
        let fitting = config.apps.iter().filter(|(_, apps)| plan.platform.is_none_or(|on| apps.contains_key(&on)));
        let fitting: Vec<&str> = fitting.map(|(name, _)| name.as_str()).collect();
        let name = match (&plan.app, &fitting[..], &plan.start) {
            (Some(name), ..) => name.as_str(),
            (None, [only], _) => only,
            (None, _, Some(url)) if on_web && is_url(url) => url,
            (None, [], _) => return Err(not_configured(config, "NAME", plan.platform)),
            (None, several, _) => {
                return Err(Error::new(Code::InvalidArgs, format!("there are several apps: {}", several.join(", ")))
                    .hint(format!("name one, as in app = {}", quote(several[0]))));
            }
        };
        if let Some(apps) = config.apps.get(name) {
            let found = apps.iter().find(|(platform, _)| plan.platform.is_none_or(|wanted| wanted == **platform));
            let (platform, app) = found.ok_or_else(|| not_configured(config, name, plan.platform))?;
            available(*platform)?;
            return Ok(Choice { name: name.to_owned(), configured: true, platform: *platform, app: app.clone() });
        }
        let (platform, url) = match plan.platform {
            _ if on_web && (is_url(name) || name == "about:blank") => (Platform::Web, Some(name.to_owned())),
            _ if on_web && ["localhost:", "127.0.0.1:"].iter().any(|host| name.starts_with(host)) => {
                (Platform::Web, Some(format!("http://{name}")))
            }
            Some(platform) if !on_web && !plan.configured_only => (platform, None),
            _ => {
                let hint = match suggest(name, config.app_names()) {
                    Some(near) => format!("did you mean {}?", quote(near)),
                    None if plan.configured_only => "add it to uiproof.toml".to_owned(),
                    None => "give a whole URL, an app in uiproof.toml, or an app id and its platform".to_owned(),
                };
                return Err(Error::new(Code::InvalidArgs, format!("there is no app {}", quote(name))).hint(hint));
            }
        };
        available(platform)?;
        let site = url.map(|url| Site { url: Some(url), ..Site::default() });
        let app = App { starts: Default::default(), site, id: None, adapter: AdapterApp::bare(platform, name)? };
        Ok(Choice { name: name.to_owned(), configured: false, platform, app })
    }

    /// What a start's name stands for. A bare word that is not in `starts` is taken for a typo.
    pub fn start(&self, start: &str) -> Result<String> {
        if let Some(found) = self.app.starts.get(start) {
            return Ok(found.clone());
        }
        if start.starts_with('-') || !start.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
            return Ok(start.to_owned());
        }
        let table = format!("[apps.{}.{}]", self.name, self.platform.as_str());
        let hint = match suggest(start, self.app.starts.keys().map(String::as_str)) {
            Some(near) => format!("did you mean {}?", quote(near)),
            None if self.platform == Platform::Web => format!("add it to `starts`, or write a path: \"/{start}\""),
            None => "add it to `starts`".to_owned(),
        };
        Err(Error::new(Code::InvalidConfig, format!("{table} has no start {}", quote(start))).hint(hint))
    }
}

fn not_configured(config: &Config, name: &str, platform: Option<Platform>) -> Error {
    let platform = platform.unwrap_or_default();
    let table = format!("[apps.{name}.{}]", platform.as_str());
    let keys = match platform {
        Platform::Web => "`run`, `dir` or `url`",
        Platform::Desktop => "`run`",
        Platform::Android => "`package`",
        Platform::Ios => "`bundle`",
    };
    match &config.file {
        Some(_) => Error::new(Code::InvalidConfig, format!("uiproof.toml has no {table}"))
            .hint(format!("add that table, with {keys}")),
        None => Error::new(Code::InvalidConfig, format!("there is no uiproof.toml in {}", config.root.display()))
            .hint(format!("create it, with {table} and {keys}")),
    }
}
