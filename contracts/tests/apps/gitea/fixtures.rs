//! The sign-in, and data that is made through Gitea's API.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use uiproof::prelude::*;
use ureq::tls::TlsConfig;

pub type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn ada(app: &mut Session<Web>) {
    app.goto("/user/login");
    app.fill(textbox(containing("Username")), "ada");
    app.fill(textbox("Password"), secret("GITEA_PASSWORD"));
    app.click(button("Sign In"));
    app.ensure(title(containing("Dashboard")));
}

/// An async client for the API.
pub struct Api {
    agent: ureq::Agent,
    address: String,
}

pub fn api(app: &mut Session<Web>) -> Fallible<Api> {
    #[allow(deprecated, reason = "the other provider needs a large C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).disable_verification(true).build();
    let agent = ureq::Agent::config_builder().proxy(None).tls_config(tls).build().new_agent();
    let with_user = format!("://ada:{}@", std::env::var("GITEA_PASSWORD")?);
    Ok(Api { agent, address: app.base_url().replace("://", &with_user) + "/api/v1" })
}

impl Api {
    /// A POST if there is a body, and otherwise a GET.
    async fn call(&self, path: &str, body: Option<Value>) -> Fallible<Value> {
        let (agent, url) = (self.agent.clone(), format!("{}{path}", self.address));
        let send = move || match body {
            Some(body) => agent.post(url).content_type("application/json").send(body.to_string()),
            None => agent.get(url).call(),
        };
        let text = tokio::task::spawn_blocking(|| send()?.into_body().read_to_string()).await??;
        Ok(serde_json::from_str(&text)?)
    }

    /// How many of an issue's comments say this.
    pub async fn comments_saying(&self, issue: &Issue, words: &str) -> Fallible<usize> {
        let comments = self.call(&format!("/repos{}/comments", issue.path), None).await?;
        Ok(comments.as_array().ok_or("no list of comments")?.iter().filter(|comment| comment["body"] == words).count())
    }
}

/// A private repository that no other contract uses.
pub struct Repository {
    pub path: String,
}

pub async fn repository(api: &Api) -> Fallible<Repository> {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let name = format!("kitchen-{}-{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    api.call("/user/repos", Some(json!({ "name": name, "private": true }))).await?;
    Ok(Repository { path: format!("/ada/{name}") })
}

pub struct Issue {
    pub path: String,
}

/// An issue with no comments.
pub async fn issue(api: &Api, repository: &Repository) -> Fallible<Issue> {
    let issues = format!("{}/issues", repository.path);
    let made = api.call(&format!("/repos{issues}"), Some(json!({ "title": "The kettle leaks" }))).await?;
    Ok(Issue { path: format!("{issues}/{}", made["number"]) })
}
