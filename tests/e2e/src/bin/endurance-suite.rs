//! The contracts that the tests run.

use uiproof::prelude::*;

uiproof::main!();

/// The shop refuses this password, so neither claim is true. Both are claims of absence, which a screen that
/// has died or gone blank would seem to bear out.
#[contract(on(Web, Desktop, Android), start = "sign_in", deadline = "15s")]
#[case::absent(role(Role::Alert).absent())]
#[case::gone(button("Sign in").gone())]
fn must_not_pass(app: &mut Session<impl Platform>, claim: Condition<'static>) {
    println!("step");
    app.require(button("Sign in").visible());
    println!("step");
    app.fill(textbox("Email"), "member@example.test");
    println!("step");
    app.fill(textbox("Password"), "battery-staple");
    println!("step");
    app.click(button("Sign in"));
    println!("step");
    app.ensure(claim.within(secs(1)));
}

/// A visitor puts a product in the cart.
#[contract(start = "/products")]
#[case::tea("Tea")]
#[case::honey("Honey")]
#[never(http_error())]
#[ensures(row(product).visible())]
#[ensures(heading("Your cart").visible())]
fn soak(app: &mut Session<Web>, product: &str) {
    app.click(button("Add").inside(row(product)));
    app.expect(role(Role::Status).text(containing(product)));
    app.click(link("Cart"));
    // For the test that shows that the soak run can fail.
    if std::env::var_os("ENDURE_LEAK").is_some() {
        std::mem::forget((std::fs::File::open(".").unwrap(), std::hint::black_box(vec![1u8; 128 << 10])));
    }
    println!("step");
}
