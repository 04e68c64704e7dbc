//! The ways in: a password, a proxy's header and HTTP authentication; and the sign-in page itself.

use uiproof::prelude::*;

use super::fixtures::{Repository, ada, api, repository};

/// The sign-in that was made once is there from the first page on.
#[contract(app = "gitea", signed_in = ada)]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[never(link("Sign In").visible())]
#[ensures(title(containing("ada - Dashboard")))]
fn starts_signed_in(app: &mut Session<Web>) {}

fn behind_a_proxy(app: &mut Session<Web>) {
    app.set_header("X-WebAuth-User", "ada");
}

/// A proxy in front of Gitea can say who the visitor is.
#[contract(app = "gitea", setup(behind_a_proxy))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(title(containing("ada - Dashboard")))]
#[ensures(request("/").header("X-WebAuth-User", "ada"))]
fn trusts_its_proxy(app: &mut Session<Web>) {}

/// Git's own addresses for a private repository ask for a user and a password.
#[contract(app = "gitea", setup(api, repository))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(text(containing("ref: refs/heads/")).visible())]
fn serves_git_to_its_owner(app: &mut Session<Web>, repository: &Repository) {
    app.set_basic_auth("ada", secret("GITEA_PASSWORD"));
    app.goto(&format!("{}.git/HEAD", repository.path));
}

fn in_german(app: &mut Session<Web>) {
    app.set_cookie("lang", "de-DE");
}

/// The language that a visitor chose earlier is used.
#[contract(app = "gitea", start = "/user/login", setup(in_german))]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(heading("Anmelden").visible())]
fn speaks_the_chosen_language(app: &mut Session<Web>) {}

/// The sign-in page can be used with a screen reader and a shaky hand. Gitea's blue has a contrast of only 3.99.
#[contract(app = "gitea", start = "/user/login", motion = "reduced")]
#[ignore = "needs scripts/gitea install; scripts/test runs it"]
#[ensures(accessible().ignore(Rule::Contrast))]
#[ensures(accessible().inside(role(Role::Form)).except(role(Role::Link)).except(role(Role::Button)))]
#[ensures(textbox("Password").attribute("autocomplete", "current-password"))]
#[ensures(textbox("Password").has_attribute("required"))]
fn lets_everyone_sign_in(app: &mut Session<Web>) {}
