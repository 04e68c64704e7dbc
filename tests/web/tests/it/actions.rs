//! Each kind of action does what a person's would.

use serde_json::json;
use uiproof_core::{Code, Launch, Operation, Output, Theme, Verdict};
use uiproof_engine::Settings;
use uiproof_web::App;

use crate::kit::Browser;

#[test]
fn mouse_buttons_and_modifiers() {
    Browser::open("/kitchen.html").run(
        "click 'label=Mouse' --hold Shift
        ensure text 'role=status' 'mouse shift click'
        double-click 'label=Mouse'
        ensure text 'role=status' dblclick
        right-click 'label=Mouse'
        ensure text 'role=status' contextmenu
        click 'label=Mouse' --middle
        ensure text 'role=status' auxclick
        drag 'text=Knob' 'text=Slot'
        ensure text 'role=status' 'Dropped on slot'",
    );
}

#[test]
fn keys_arrive_one_by_one_with_their_codes() {
    Browser::open("/kitchen.html").run(
        "type 'label=Keys' 'B?1'
        ensure value 'label=Keys' 'aB?1'
        ensure focused 'label=Keys'
        press Control+a
        press 'label=Keys' Backspace
        ensure value 'label=Keys' ''
        ensure text 'role=status' 'KeyB Slash Digit1 ControlLeft ^KeyA Backspace'
        fill 'label=Keys' x
        fill 'label=Keys' ''
        ensure value 'label=Keys' ''",
    );
}

#[test]
fn lists_sliders_and_disclosures() {
    let mut page = Browser::hasty("/kitchen.html");
    page.run(
        "select 'label=Colours' Red Blue
        ensure text 'role=status' Red+Blue
        select 'role=combobox label=Size' Large
        ensure value 'role=combobox label=Size' Large
        fill 'label=Volume' 30
        ensure text 'role=status' 'Volume 30'
        ensure absent 'text=\"Hidden depths\"'
        expand 'label=More'
        ensure visible 'text=\"Hidden depths\"'",
    );
    assert_eq!(page.refuse("select 'label=Colours' Pink").code, Code::TargetMissing);
    assert_eq!(page.refuse("fill 'label=Volume' 300").code, Code::NotReadBack);
    assert_eq!(page.refuse("fill 'label=Mouse' x").code, Code::InvalidArgs);
}

#[test]
fn files_go_up_and_come_down() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.txt", "apple"), ("b.txt", "bread")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let launch = Launch { root: folder.path().into(), ..Launch::default() };
    let mut page = Browser::open_with("/kitchen.html", None, &App::default(), launch, Settings::default());
    page.run(
        "upload 'label=Photo' a.txt
        ensure text 'role=status' 'a.txt: apple'
        upload 'label=Attach' b.txt
        ensure text 'role=status' 'b.txt: bread'
        click 'label=\"Save notes\"'",
    );
    let Output::Json(download) = page.operate(Operation::Download) else { panic!("no download") };
    assert_eq!(download["name"], "notes.txt");
    assert_eq!(std::fs::read_to_string(download["path"].as_str().unwrap()).unwrap(), "Buy milk");
    assert_eq!(page.refuse("upload 'label=Photo' c.txt").code, Code::InvalidArgs);
    assert_eq!(page.refuse("upload 'label=Mouse' a.txt").code, Code::NotReadBack);
}

#[test]
fn the_clipboard_is_read_and_written() {
    let mut page = Browser::open("/kitchen.html");
    page.run("set-clipboard Lisbon\nfill 'label=Keys' ''\npress 'label=Keys' Mod+v\nensure value 'label=Keys' Lisbon");
    page.run("click 'label=\"Copy code\"'\nensure text 'role=status' Copied");
    assert!(matches!(page.attempt("clipboard"), Ok(Output::Text(Some(text))) if text == "SPRING"));
}

#[test]
fn a_dialog_is_in_the_tree_and_blocks_nothing() {
    let mut page = Browser::hasty("/kitchen.html");
    page.run("click 'label=Ask'\nensure visible 'role=alertdialog label=\"Your name?\"'");
    assert_eq!(page.refuse("click 'label=Mouse'").code, Code::DialogOpen);
    assert_eq!(page.refuse("reload").code, Code::DialogOpen);
    page.run(
        "dialog accept Bo
        ensure text 'role=status' Bo
        click 'label=Ask'
        click 'role=button label=Cancel'
        ensure text 'role=status' Nobody",
    );
    assert_eq!(page.refuse("dialog accept").code, Code::TargetMissing);
}

#[test]
fn pop_ups_and_tabs() {
    let mut page = Browser::open("/kitchen.html");
    for opener in ["Pop up", "New tab"] {
        page.run(&format!(
            "click 'label=\"{opener}\"'
            switch-window plain-div
            click 'text=Pay'
            ensure visible 'text=\"Payment received\"'
            close-window
            ensure title Kitchen"
        ));
    }
    page.run("new-window /overlay.html\nensure title overlay\nswitch-window Kitchen\nensure title Kitchen");
}

#[test]
fn history_and_links_that_go_nowhere() {
    Browser::open("/kitchen.html").run(
        "click 'label=Leave'
        ensure url /overlay.html
        back
        ensure title Kitchen
        forward
        click 'label=Pay'
        ensure visible 'text=\"Payment received\"'
        reload
        ensure gone 'text=\"Payment received\"'
        goto /kitchen.html
        ensure on-screen 'id=end' --not
        click 'label=\"To the end\"'
        ensure on-screen 'id=end'
        back
        ensure url '^[^#]*$' --regex
        goto '/kitchen.html#end'
        click 'label=Write'
        ensure title Kitchen",
    );
}

#[test]
fn a_phone_has_touch_and_the_conditions_asked_for() {
    let launch = Launch {
        theme: Some(Theme::Dark),
        locale: Some("de-DE".into()),
        time_zone: Some("Asia/Tokyo".into()),
        ..Launch::default()
    };
    let mut page = Browser::open_with("/kitchen.html", Some("phone"), &App::default(), launch, Settings::default());
    page.run(
        "click 'label=Mouse'\nensure text 'role=status' 'touch click'\nset-clock 1700000000000\ngrant geolocation\nreload",
    );
    let facts = "(async () => [innerWidth, matchMedia('(prefers-color-scheme: dark)').matches, navigator.language, \
        new Date().toLocaleString(), (await navigator.permissions.query({ name: 'geolocation' })).state])()";
    assert_eq!(page.evaluate(facts), json!([390, true, "de-DE", "15.11.2023, 07:13:20", "granted"]));
    page.run("rotate landscape-left\nset-theme light\nrevoke geolocation");
    assert_eq!(page.evaluate(facts), json!([844, false, "de-DE", "15.11.2023, 07:13:20", "denied"]));
    assert_eq!(page.refuse("eval 'null.boom'").code, Code::ScriptError);
}

#[test]
fn responses_are_stubbed_and_failed() {
    Browser::open("/kitchen.html").run(
        "stub /api/200 --status 201 --body Stubbed
        click 'label=Load'
        ensure text 'role=status' Stubbed
        ensure response /api/200 --status 201
        stub '/api/*' --fail
        click 'label=Load'
        ensure text 'role=status' Offline
        ensure http-error",
    );
}

#[test]
fn a_saved_state_signs_in_a_fresh_context() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("auth/state.json");
    let mut first = Browser::open("/kitchen.html");
    first.run("click 'label=Remember'");
    first.operate(Operation::SaveState(file.clone()));
    let mut second = Browser::open("/kitchen.html");
    let remembered = "[document.cookie, localStorage.who ?? null]";
    assert_eq!(second.evaluate(remembered), json!(["", null]));
    let saved = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, format!("\u{feff}{}", saved.replace('\n', "\r\n"))).unwrap();
    second.operate(Operation::LoadState(file));
    second.run("reload");
    assert_eq!(second.evaluate(remembered), json!(["visit=0123456789", "Ada"]));
}

#[test]
fn css_and_coordinates_are_last_resorts() {
    let mut page = Browser::open("/kitchen.html");
    page.run("ensure count 'css=\"ul > li\"' 3\nclick 'css=#mouse'\nensure text 'css=#out' 'mouse click'\nreload");
    let Ok(Output::Elements { snapshot, found }) = page.attempt("get 'label=Mouse'") else { panic!("no button") };
    page.operate(Operation::ClickAt(snapshot[found[0]].bounds.unwrap().center()));
    page.run("ensure text 'role=status' 'mouse click'");
    assert!(
        matches!(page.attempt("get 'label=Mouse' --attribute data-size"), Ok(Output::Text(Some(size))) if size == "large")
    );
    assert_eq!(page.refuse("click 'css=\"a[\"'").code, Code::InvalidArgs);
}

#[test]
fn a_waiver_leaves_out_one_check_and_is_recorded() {
    let mut page = Browser::hasty("/aria-disabled.html?broken");
    assert_eq!(page.refuse("click 'label=Pay' --waive still").code, Code::TargetDisabled);
    let outcome = Browser::open("/aria-disabled.html?broken")
        .play(["click 'label=Pay' --waive enabled", "ensure visible 'text=\"Payment received\"'"]);
    assert_eq!(outcome.verdict, Verdict::Pass);
    assert_eq!(outcome.warnings, ["the check `enabled` was waived for label \"Pay\""]);
}
