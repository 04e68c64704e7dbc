//! The example shop's sign-in contract. Only `on(..)` differs from the example's own.

use uiproof::prelude::*;

uiproof::main!();

#[screen]
enum SignIn {
    #[find(textbox("Email"))]
    Email,
    #[find(textbox("Password"))]
    Password,
    #[find(button("Sign in"))]
    Submit,
}

/// A member signs in and lands on the home page.
#[contract(on(Web, Desktop, Android, Ios), start = "sign_in", theme = "light")]
#[requires(SignIn::ready())]
#[never(role(Role::Alert).visible())]
#[ensures(heading("Home").visible())]
#[ensures(SignIn::Submit.gone())]
fn member_signs_in(app: &mut Session<impl Platform>) {
    app.fill(SignIn::Email, "member@example.test");
    app.fill(SignIn::Password, secret("MEMBER_PASSWORD"));
    app.click(SignIn::Submit);
}
