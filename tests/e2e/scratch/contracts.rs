#![forbid(unsafe_code)]

use uiproof::prelude::*;

#[screen]
enum SignIn {
    #[find(textbox("Email"))]
    Email,
    #[find(textbox("Password"))]
    Password,
    #[find(button("Sign in"), android = id("sign_in"))]
    Submit,
}

/// A member signs in and lands on the home page.
#[contract(on(Web), start = "sign_in", theme = "light", deadline = "30s")]
#[requires(SignIn::ready())]
#[never(role(Role::Alert).visible())]
#[ensures(heading("Home").visible().within(secs(10)))]
#[ensures(SignIn::Submit.gone())]
fn member_signs_in(app: &mut Session<impl Platform>) {
    app.fill(SignIn::Email, "member@example.test");
    app.fill(SignIn::Password, secret("MEMBER_PASSWORD"));
    app.click(SignIn::Submit);
}

/// A second test, to see that the two share one server.
#[contract(start = "/products")]
#[ensures(heading("Products").visible())]
fn products_are_listed(app: &mut Session<Web>) {}
