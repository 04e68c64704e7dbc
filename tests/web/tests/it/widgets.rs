//! What the gauntlet cannot say about the verbs: their hints, and the files that they leave.

use uiproof_core::{Code, Launch, Output};
use uiproof_engine::Settings;
use uiproof_web::App;

use crate::kit::Browser;

#[test]
fn a_verb_on_the_wrong_kind_of_control_names_the_right_one_without_waiting() {
    // Waiting for the target would outlast the test.
    let settings = Settings { action_time: std::time::Duration::from_secs(3600), ..Settings::default() };
    let mut page = Browser::open_with("/kitchen.html", None, &App::default(), Launch::default(), settings);
    page.evaluate("document.body.insertAdjacentHTML('afterbegin', '<input type=checkbox aria-label=Agree><input type=radio aria-label=Post checked>')");
    for (line, hint) in [
        ("fill label=Agree yes", "use `check` or `uncheck`"),
        ("select label=Agree yes", "use `check` or `uncheck`"),
        ("uncheck label=Post", "`check` another one of its group"),
        ("fill 'role=combobox label=Size' Large", "use `select`"),
        ("select label=Keys a", "use `fill`"),
        ("check label=Volume", "use `fill`"),
        ("check label=More", "use `expand`, `collapse` or `click`"),
        ("expand label=Mouse", "use `click`"),
        ("select label=Mouse Left", "use `click`"),
        ("fill role=heading x", "name the control itself, or `click` this element"),
        ("select 'role=combobox label=Size'", "name an option, or click the button that clears it"),
    ] {
        let error = page.refuse(line);
        assert_eq!((error.code, error.hint.as_str()), (Code::InvalidArgs, hint), "{line}");
    }
}

#[test]
fn a_read_gives_the_value_that_a_check_would() {
    for (page, target, value) in [("listbox-value", "role=listbox", "Ham"), ("hint-is-no-value", "role=combobox", "")] {
        let read = Browser::open(&format!("/{page}.html")).attempt(&format!("get {target}"));
        let Ok(Output::Elements { snapshot, found }) = read else { panic!("no {target}") };
        assert_eq!(snapshot[found[0]].value.as_deref(), Some(value));
    }
}

#[test]
fn a_finger_cannot_reach_what_only_hovering_shows() {
    let settings = Settings { action_time: std::time::Duration::from_millis(500), ..Settings::default() };
    let mut page =
        Browser::open_with("/action-shown-on-hover.html", Some("phone"), &App::default(), Launch::default(), settings);
    assert_eq!(page.refuse("click 'role=button label=\"Archive Report\"'").code, Code::TargetHidden);
}

#[test]
fn a_download_is_kept_where_it_was_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let launch = Launch { root: folder.path().into(), ..Launch::default() };
    let settings = Settings { root: folder.path().into(), ..Settings::default() };
    let mut page = Browser::open_with("/kitchen.html", None, &App::default(), launch, settings);
    page.run("click 'label=\"Save notes\"'");
    let Ok(Output::Json(download)) = page.attempt("download kept/today.txt") else { panic!("no download") };
    page.run("click 'label=\"Save notes\"'");
    assert_eq!(page.refuse("download kept").code, Code::InvalidArgs);
    drop(page);
    let file = folder.path().join("kept/today.txt");
    assert_eq!((download["name"].as_str(), download["path"].as_str()), (Some("notes.txt"), file.to_str()));
    assert_eq!(std::fs::read_to_string(file).unwrap(), "Buy milk");
}
