//! Contracts for Debian's own GTK 3, GTK 4 and Qt apps.

use uiproof::prelude::*;
use uiproof_support::Scratch;

/// More characters that no key has than the keyboard has spare keys.
const WORDS: &str = "Grüße, 世界! ½ € ñ 🙂 абвгдеёжзийклмнопрстуфхцчшщ ΑΒΓ\nsecond line";

fn file_holds(file: &std::path::Path, words: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|saved| saved.trim_end() == words)
}

/// `UIPROOF_TEST_SUMS=20` makes it a long run.
#[contract(app = "calculator", deadline = "10m")]
#[ignore = "needs gnome-calculator; scripts/test runs it"]
fn the_calculator_adds_time_after_time(app: &mut Session<Desktop>) {
    let display = || role(Role::Textbox).nth(0);
    for _ in 0..std::env::var("UIPROOF_TEST_SUMS").map_or(2, |count| count.parse().unwrap()) {
        for key in ["1", "1", "+", "2", "2", "="] {
            app.click(button(key));
        }
        app.ensure(display().value("33"));
        app.press("Escape");
        app.expect(display().value(""));
    }
}

#[contract(app = "calculator", deadline = "3m")]
#[ignore = "needs gnome-calculator; scripts/test runs it"]
fn the_calculator_changes_mode_through_its_popover(app: &mut Session<Desktop>) {
    app.require(button("cos").absent());
    app.click(button("Basic"));
    app.click(menu_item("Advanced"));
    app.ensure(button("cos").visible());
}

#[contract(app = "mousepad", deadline = "3m")]
#[ignore = "needs mousepad; scripts/test runs it"]
fn mousepad_saves_unicode_through_its_dialog(app: &mut Session<Desktop>) {
    let folder = Scratch::new().unwrap();
    let file = folder.path().join("note.txt");
    app.fill(role(Role::Textbox), WORDS);
    app.menu(["File", "Save As..."]);
    app.fill(textbox("Name:"), file.to_str().unwrap());
    app.click(button("Save"));
    app.ensure(holds("the file has the words", || file_holds(&file, WORDS)));
    app.ensure(dialog("Save As").gone());
    app.ensure(title(containing("note.txt")));
}

#[contract(app = "mousepad", deadline = "3m")]
#[ignore = "needs mousepad; scripts/test runs it"]
fn mousepad_shares_the_clipboard_and_its_windows(app: &mut Session<Desktop>) {
    app.set_clipboard("pasted ✓");
    app.right_click(role(Role::Textbox));
    app.click(menu_item("Paste"));
    app.type_into(role(Role::Textbox), " twice");
    app.press("Control+a");
    app.press("Control+c");
    assert_eq!(app.clipboard(), "pasted ✓ twice");

    app.resize(700, 400);
    app.move_window(40, 30);
    let window = app.one(role(Role::Window)).bounds().unwrap();
    assert_eq!([window.x, window.y, window.width, window.height], [40.0, 30.0, 700.0, 400.0]);
    app.menu(["File", "New Window"]);
    app.ensure(role(Role::Window).count(2));
    app.switch_window(containing("Untitled 1"));
    app.ensure(title(containing("Untitled 1")));
    app.switch_window(containing("Untitled 2"));
    app.close_window();
    app.ensure(role(Role::Window).count(1));
}

#[contract(app = "featherpad", deadline = "3m")]
#[ignore = "needs featherpad; scripts/test runs it"]
fn featherpad_saves_and_opens_a_tab(app: &mut Session<Desktop>) {
    let folder = Scratch::new().unwrap();
    let file = folder.path().join("note.txt");
    app.require(button("Save").disabled());
    app.fill(role(Role::Textbox).nth(0), WORDS);
    app.check(checkbox("Match Case (F5)"));
    app.menu(["File", "Save As"]);

    app.fill(textbox("File name:"), file.to_str().unwrap());
    app.click(button("Save"));
    app.ensure(holds("the file has the words", || file_holds(&file, WORDS)));
    app.click(button("New"));
    app.ensure(tab("Untitled").selected());
    app.click(tab("note.txt"));
    app.ensure(tab("note.txt").selected());
}

#[contract(app = "gtk3", deadline = "3m")]
#[ignore = "needs gtk-3-examples; scripts/test runs it"]
fn the_gtk3_widgets_respond(app: &mut Session<Desktop>) {
    app.check(checkbox("checkbutton").nth(4));
    app.fill(role(Role::Slider).nth(0), "72");
    app.fill(role(Role::SpinButton).nth(0), "13");
    app.select(combobox("Left"), "Right");
    app.click(role(Role::Cell).inside(row(containing("Otto"))).nth(3));
    app.ensure(row(containing("Otto")).selected());
    app.click(tab("page 2").nth(0));
    app.ensure(tab("page 2").nth(0).selected());
    let before = app.value(role(Role::Slider).nth(0));
    app.drag(role(Role::Slider).nth(0), role(Role::SpinButton).nth(0));
    assert_ne!(app.value(role(Role::Slider).nth(0)), before);
    app.click(radio("Page 2"));
    app.ensure(checkbox("checkbutton").gone());
    app.collapse(button("Expander"));
    app.ensure(button("Expander").collapsed());
}

#[contract(app = "gtk4", deadline = "3m")]
#[ignore = "needs gtk-4-examples; scripts/test runs it"]
fn the_gtk4_widgets_respond(app: &mut Session<Desktop>) {
    app.check(checkbox("checkbutton").nth(1));
    app.fill(role(Role::Slider).nth(0), "72");
    app.fill(role(Role::SpinButton).nth(0), "13");
    app.fill(role(Role::Textbox).nth(0), "Grüße");
    app.ensure(button("togglebutton").nth(1).disabled());
    app.click(tab("Page 2").last());
    app.ensure(checkbox("checkbutton").gone());
    app.click(button("Inform"));
    app.expect(text("Do something?").visible());
    app.click(button("Cancel"));
    app.ensure(role(Role::Dialog).gone());
}
