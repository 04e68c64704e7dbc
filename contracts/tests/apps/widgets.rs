//! Pages that are hard to drive: a code editor, web components, a long document, and tabs that are frames.

use uiproof::prelude::*;

/// Monaco takes a new text, and replaces a word through its own dialog.
#[contract(app = "widgets", start = "/monaco.html")]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
#[requires(textbox("Editor content").value(containing("type JSONObject")).within(secs(60)))]
#[ensures(textbox("Editor content").value("let sum = 6 * 7; // the sum"))]
fn monaco_replaces_a_word(app: &mut Session<Web>) {
    app.fill(textbox("Editor content"), "let total = 6 * 7;");
    app.type_into(textbox("Editor content"), " // the total");
    app.press("Control+h");
    app.fill(textbox("Find"), "total");
    app.expect(text(regex("of 2$")).visible());
    app.fill(textbox("Replace"), "sum");
    app.click(button(containing("Replace All")));
}

/// Shoelace's controls, each in a shadow root, take input and keep it while another tab shows.
#[contract(app = "widgets", start = "/shoelace.html")]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
#[requires(textbox("Name 9").value("User 9").within(secs(30)))]
#[ensures(textbox("Name 9").value("Ninth member"))]
#[ensures(combobox("Role 9").value("Operator"))]
#[ensures(switch("Active").if_checked().count(11))]
#[ensures(checkbox("Notify").if_checked().count(1))]
fn shoelace_keeps_a_form(app: &mut Session<Web>) {
    app.fill(textbox("Name 9"), "Ninth member");
    app.select(combobox("Role 9"), "Operator");
    app.uncheck(switch("Active").nth(8));
    app.check(checkbox("Notify").nth(8));
    app.click(tab("Billing"));
    app.ensure(text("No invoices").visible());
    app.ensure(button("Save 9").gone());
    app.click(tab("Members"));
}

/// Swagger UI opens an operation far down a list that is drawn as it scrolls, and shows its schema.
#[contract(app = "widgets", start = "/swagger.html")]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
#[requires(heading(containing("STAPI")).visible().within(secs(60)))]
#[ensures(tab("Schema").inside(row("200")).selected())]
#[ensures(text("WeaponBaseResponse").inside(role(Role::TabPanel)).visible())]
fn swagger_shows_an_operation(app: &mut Session<Web>) {
    app.scroll_until(Direction::Down, button("get /weapon/search"));
    app.expand(button("get /weapon/search"));
    app.ensure(text("Pagination over weapons").visible());
    app.ensure(textbox("pageSize").inside(row("Page size")).disabled());
    app.click(tab("Schema").inside(row("200")));
}

/// AdminLTE's own demo script raises an alert at some later time.
fn without_the_demo_alert(app: &mut Session<Web>) {
    app.stub("*/demo.js", Stub::status(200).content_type("text/javascript"));
}

/// AdminLTE opens each page in a frame of its own, and a frame keeps its form while another is in front.
#[contract(app = "widgets", start = "/frames/iframe.html", setup(without_the_demo_alert))]
#[ignore = "needs scripts/apps install; scripts/test runs it"]
#[requires(heading("No tab selected!").visible().within(secs(30)))]
#[ensures(textbox("Email address").value("member@example.test"))]
#[ensures(checkbox("Check me out").checked())]
#[ensures(url("/frames/iframe.html"))]
fn adminlte_keeps_a_frame(app: &mut Session<Web>) {
    let in_frame = |name| heading(name).inside(role(Role::Frame));
    app.click(link("Forms"));
    app.click(link("General Elements"));
    app.expect(in_frame("General Form").visible().within(secs(30)));
    app.fill(textbox("Email address"), "member@example.test");
    app.check(checkbox("Check me out"));
    app.click(link(containing("Widgets")));
    app.expect(in_frame("Widgets").visible().within(secs(30)));
    app.ensure(textbox("Email address").gone());
    app.click(tab("General Elements"));
}
