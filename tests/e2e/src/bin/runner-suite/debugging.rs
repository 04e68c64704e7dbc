//! Contracts whose failures, pauses and reports the tests look at. The orders page's server answers its calls with 500.

use uiproof::prelude::*;

/// A clerk deletes an order, and it leaves the list.
#[contract(start = "/orders.html", viewport = "800x600")]
#[ensures(row("Order 3").gone().within(secs(3)))]
fn deletes_an_order(app: &mut Session<Web>) {
    app.fill(textbox("Note"), secret("SUITE_TOKEN"));
    app.click(button("Delete").inside(row("Order 3")));
    app.click(button("Confirm"));
}

#[contract(start = "/orders.html")]
#[ensures(role(Role::Status).text("Synced"))]
fn syncs_an_order(app: &mut Session<Web>) {
    let _ = app.attempt(|app| app.expect(dialog("Cookies").visible().within(millis(10))));
    app.click(button("Sync"));
}

#[contract(start = "/orders.html")]
#[ensures(text("Flooded").visible().within(millis(10)))]
fn floods_an_order_log(app: &mut Session<Web>) {
    for _ in 0..3 {
        app.click(button("Flood"));
    }
}

#[contract(start = "/orders.html")]
fn shares_an_order(app: &mut Session<Web>, other: &mut Session<Web>) {
    other.ensure(heading("Orders").visible());
    app.ensure(heading("Shared").visible().within(millis(10)));
}

#[contract]
#[ensures(role(Role::Status).text("saved").within(secs(2)))]
fn pauses_and_forgets_to_save(app: &mut Session<Web>) {
    app.pause();
}

#[contract]
#[ensures(role(Role::Status).text("saved"))]
fn pauses_and_saves(app: &mut Session<Web>) {
    app.pause();
    app.click(button("Save"));
}

#[contract]
#[ensures(text("Never there").visible().within(secs(60)))]
fn waits_long(app: &mut Session<Web>) {}
