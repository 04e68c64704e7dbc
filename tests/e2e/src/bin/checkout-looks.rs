//! A user's visual checks, for the tests of `uiproof review` to run. It exits with the verdict's code.
//!
//! The examples in docs/visual.md are these lines.

use uiproof::prelude::*;

fn main() -> Result<uiproof::Outcome, uiproof::Error> {
    let which = std::env::args().nth(1).unwrap_or_default();
    let mut app =
        Device::<Web>::lease()?.open(Options::new().name(&which).start("/checkout.html").viewport(800, 520))?;
    // A failed step unwinds. The session keeps its verdict, which is to become the exit code.
    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match which.as_str() {
        "screen" => {
            app.ensure(looks_like("checkout").mask(textbox("Email")));
        }
        "parts" => {
            app.ensure(looks_like("whole checkout").whole_page().mask_rect(0, 0, 800, 56));
            app.ensure(looks_like("pay button").of(button("Pay now")).tolerance(3.0));
        }
        _ => {
            app.ensure(matches_design("design/checkout@2x.png").nodes("design/checkout.json"));
            app.ensure(matches_design("design/order@2x.png").of(id("order")));
        }
    }));
    Ok(app.finish())
}
