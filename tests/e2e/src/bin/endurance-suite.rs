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

/// The claim holds until the last poll of `endurance-app`, which only the look-ahead reaches in time.
#[contract(deadline = "15s")]
#[case::absent(role(Role::Alert).absent())]
#[case::text(role(Role::Status).text("Working"))]
fn looks_ahead(app: &mut Session<Web>, claim: Condition<'static>) {
    app.click(button("Start"));
    app.ensure(claim);
}

/// A blank picture would bear out the first claim, and the layout without a picture the second.
#[contract(deadline = "15s")]
#[case::absent(role(Role::Alert).absent())]
#[case::visible(text("Saved").first().visible())]
fn checks_pixels(app: &mut Session<Web>, claim: Condition<'static>) {
    app.click(button("Draw"));
    app.ensure(claim.within(secs(2)));
}

/// The alert is there before the pause, and after it the contract has no deadline.
#[contract(deadline = "15s")]
#[case::absent(role(Role::Alert).absent())]
#[case::gone(button("Draw").gone())]
fn pauses(app: &mut Session<Web>, claim: Condition<'static>) {
    app.click(button("Draw"));
    app.require(button("Draw").visible());
    app.pause();
    app.ensure(claim.within(secs(1)));
}

/// An alert follows as soon as the server has the whole file.
#[contract(deadline = "15s")]
#[case::field(label("Field"))]
#[case::chooser(button("Chooser"))]
#[case::dropped(text("Drop"))]
fn uploads(app: &mut Session<Web>, target: Locator) {
    println!("step");
    app.upload(target, ["large.bin"]);
    app.ensure(role(Role::Alert).absent().within(secs(2)));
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
