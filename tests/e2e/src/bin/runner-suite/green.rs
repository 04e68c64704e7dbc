//! Every action, read and condition of the web, each reaching the page as what its name says.

use std::time::{Duration, SystemTime};

use uiproof::Code;
use uiproof::prelude::*;

fn says(words: &str) -> Condition<'static> {
    role(Role::Status).text(words)
}

#[contract]
fn pointer(app: &mut Session<Web>) {
    app.hover(button("Mouse"));
    app.ensure(says("hover"));
    app.double_click(button("Mouse"));
    app.ensure(says("double"));
    app.right_click(button("Mouse"));
    app.ensure(says("right"));
    app.middle_click(button("Mouse"));
    app.ensure(says("middle"));
    app.click_with(id("save"), "Shift");
    app.ensure(says("saved with shift"));
    let uiproof::Bounds { x, y, width, height, .. } = app.one(css("button.main")).bounds().unwrap();
    app.click_at(x + width / 2.0, y + height / 2.0);
    app.ensure(says("saved"));
    app.ensure(log("save pressed"));
    assert!(app.logs().iter().any(|line| (line.level(), line.text()) == ("info", "save pressed")));
    app.scroll_until(Direction::Down, text("The end"));
    app.ensure(text("The end").on_screen());
    app.scroll_to(heading("Controls"));
    app.ensure(heading("Controls").on_screen());
}

#[contract]
fn forms(app: &mut Session<Web>) {
    app.fill(placeholder("A few words"), app.text(role(Role::Heading)));
    app.type_into(label("Title"), "!");
    app.type_text("?");
    app.press_on(label("Title"), "Enter");
    app.ensure(says("entered Controls!?"));
    app.fill(textbox("Code"), "a1b2".reads_as("12"));
    assert_eq!(app.value(textbox("Code")), "12");
    app.focus(textbox("Token"));
    app.ensure(textbox("Token").focused());
    app.check(checkbox("Public"));
    app.ensure(role(Role::Checkbox).if_checked().count(1));
    app.uncheck(checkbox("Public"));
    app.ensure(checkbox("Public").unchecked());
    app.select(combobox("Size"), "Large");
    app.ensure(combobox("Size").value("Large"));
    app.select_many(label("Colours"), ["Red", "Blue"]);
    app.ensure(option("Blue").selected());
    app.ensure(option("Green").unselected());
    app.upload(label("Attachment"), [concat!(env!("CARGO_MANIFEST_DIR"), "/site/docs/data.json")]);
    app.ensure(says("data.json"));
    app.expand(label("More"));
    app.ensure(text("Small print").visible());
    app.collapse(label("More"));
    app.ensure(text("Small print").gone());
    app.ensure(button("Publish").disabled());
}

#[contract]
fn locators_and_reads(app: &mut Session<Web>) {
    let items = role(Role::ListItem);
    assert_eq!(app.count(button("Delete")), 2);
    assert_eq!(app.text(items.first()), "Milk Delete");
    assert_eq!(app.text(items.last()), "Eggs Delete");
    assert_eq!(app.text(items.without(text("Milk"))), "Eggs Delete");
    assert_eq!(app.text(button("Nothing").or(id("save")).on(Android, button("Mouse"))), "Save");
    assert_eq!(app.text(button("Nothing").on(Web, button("Mouse"))), "Mouse");
    assert_eq!(app.attribute(button("Save"), "class").as_deref(), Some("main"));
    assert!(app.is_visible(heading(regex("^Contr"))) && !app.is_visible(text("Small print")));
    assert!(app.snapshot().to_string().contains(r#"button "Publish" [disabled]"#));
    assert!(app.screenshot().starts_with(b"\x89PNG"));

    let [milk, eggs] = &app.all(button("Delete"))[..] else { panic!("there are two") };
    app.click(milk);
    assert_eq!(app.attempt(|app| app.click(eggs)).unwrap_err().code(), Code::StaleRef);
    app.ensure(list_item("Milk").gone());
    app.ensure(role(Role::List).matches_tree("list \"Groceries\"\n  listitem\n    button \"Delete\""));
}

#[contract]
fn dialogs(app: &mut Session<Web>) {
    app.click(button("Confirm"));
    app.accept_dialog();
    app.ensure(says("yes"));
    app.click(button("Confirm"));
    app.dismiss_dialog();
    app.ensure(says("no"));
    app.click(button("Prompt"));
    app.answer_dialog("you");
    app.ensure(says("hello you"));
}

#[contract]
fn history_and_windows(app: &mut Session<Web>) {
    app.click(link("Docs"));
    app.ensure(url(format!("{}/docs/", app.base_url())));
    app.back();
    app.ensure(title("Controls"));
    app.forward();
    app.reload();
    app.ensure(title("Docs"));
    app.new_window("/");
    app.ensure(title("Controls"));
    assert_eq!(app.windows().len(), 2);
    app.switch_window("Docs");
    app.ensure(heading("Docs").visible());
}

#[contract]
fn network(app: &mut Session<Web>) -> std::io::Result<()> {
    app.click(link("Export"));
    let file = app.download();
    assert_eq!((file.name(), &*std::fs::read_to_string(file.path())?), ("data.json", "[1,2,3]"));
    app.click(button("Fetch"));
    app.ensure(response("/docs/data.json").method("get").status(200));
    assert!(app.requests().iter().any(|request| request.url().ends_with("data.json")));
    app.stub("**/data.json", Stub::status(200).content_type("text/plain").body("stubbed"));
    app.click(button("Fetch"));
    app.ensure(says("stubbed"));
    app.stub("**/data.json", Stub::fail());
    app.click(button("Fetch"));
    app.ensure(says("offline"));
    app.ensure(http_error());
    Ok(())
}

#[contract(viewport = "700x500", theme = "dark", locale = "de-DE", time_zone = "Asia/Tokyo")]
#[ensures(heading("Controls").visible())]
fn conditions(app: &mut Session<Web>) {
    app.set_clock(SystemTime::UNIX_EPOCH + Duration::from_secs(3600));
    let script =
        "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches, navigator.language, new Date().getHours()]";
    assert_eq!(app.eval(script).to_string(), r#"[700,true,"de-DE",10]"#);
    app.resize(600, 400);
    assert_eq!(app.eval("innerWidth").as_f64(), Some(600.0));
}

fn answer() -> u32 {
    42
}

fn visit_docs(app: &mut Session<impl can::Browse>) -> Vec<String> {
    app.goto("/docs/");
    vec![app.text(role(Role::Heading))]
}

/// A clause may stand above `#[contract]`.
#[ensures(holds("the values arrived", || (word, *number, &seen[..]) == ("first", 42, &["Docs".into(), "more".into()][..])))]
#[contract(on(Web), setup(answer, visit_docs), serial = "fixtures")]
#[case("first")]
#[requires(heading("Controls").visible())]
fn fixtures<P: can::Browse>(app: &mut Session<P>, word: &str, number: &u32, seen: &mut Vec<String>) {
    seen.push(app.block_on(async { "more".to_owned() }));
}

#[contract]
#[ensures(says("nothing yet"))]
fn two_sessions(watcher: &mut Session<Web>, actor: &mut Session<Web>) {
    actor.click(button("Save"));
}

#[contract]
#[cfg(any())]
fn configured_away(app: &mut Session<Web>) {
    this_does_not_compile(app);
}

#[contract]
#[ignore = "it shows that the attribute carries over"]
fn left_out(_app: &mut Session<Web>) {
    panic!("it ran");
}

#[contract(setup(visit_docs))]
#[never(heading("Docs").visible())]
fn never_starts_after_setup(app: &mut Session<Web>) {}
