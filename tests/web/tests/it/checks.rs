//! Each kind of check holds when it should, and says what it found when it does not.

use uiproof_core::{Check, Clause, Code, Command, Condition, Launch, Layer, TreeSource, Verdict};
use uiproof_engine::Settings;
use uiproof_web::App;

use crate::kit::Browser;

fn ensure(condition: Condition) -> Check {
    Check { clause: Clause::Ensure, condition, within: Some(std::time::Duration::ZERO) }
}

#[test]
fn every_kind_of_check_can_fail() {
    let mut page = Browser::open("/kitchen.html");
    page.run("ensure title Kitchen");
    let cases = [
        ("visible 'role=heading label=Bathroom'", "no match"),
        ("on-screen 'id=end'", "text \"The end\", scrolled out of view"),
        ("absent 'role=heading'", "heading \"Kitchen\", still there"),
        ("gone 'role=heading'", "heading \"Kitchen\", still there"),
        ("enabled 'role=listitem has(text=Salad) >> role=button'", "button \"Order\", disabled"),
        ("disabled 'role=listitem has(text=Soup) >> role=button'", "button \"Order\", enabled"),
        ("unchecked 'label=Mouse'", "button \"Mouse\", neither checked nor unchecked"),
        ("expanded 'label=More'", "button \"More\", collapsed"),
        ("selected 'role=option label=Red'", "option \"Red\", not selected"),
        ("focused 'label=Keys'", "textbox \"Keys\", not focused"),
        ("text 'role=status' Read", "\"Ready\""),
        ("value 'label=Keys' b", "\"a\""),
        ("count 'role=listitem' 2", "3"),
        ("title Kitch", "\"Kitchen\""),
        ("response /kitchen.html --status 404", "none"),
        ("log eggs --containing", "none"),
        ("page-error", "none"),
        ("http-error", "none"),
    ];
    for (check, found) in cases {
        let error = page.refuse(&format!("ensure {check} --within 0ms"));
        assert_eq!(
            (error.code, error.message.as_str()),
            (Code::CheckFailed, format!("{found} after 0ms").as_str()),
            "{check}"
        );
    }
    assert_eq!(page.refuse("ensure url /kitchen --within 0ms").code, Code::CheckFailed);
    assert_eq!(
        page.0.holds(&ensure(Condition::Holds("stock".into())), None, &mut || false).unwrap_err().code,
        Code::CheckFailed
    );
    page.0.holds(&ensure(Condition::Holds("stock".into())), None, &mut || true).unwrap();
}

#[test]
fn a_failure_names_what_hides_the_element() {
    let mut page = Browser::open("/unseen-behind.html?broken");
    page.run("click 'label=Pay'");
    let error = page.refuse("ensure visible 'text=\"Payment received\"' --within 0ms");
    assert_eq!(error.message, "text \"Payment received\", but it is behind div \"Basket\" after 0ms");
    assert_eq!(page.0.finish().changed.unwrap(), [""; 0]);
}

#[test]
fn a_failure_points_out_a_field_that_has_no_name() {
    let mut page = Browser::open("/plain-div.html");
    let line = "ensure visible 'role=textbox label=Title' --within 0ms";
    assert_eq!(page.refuse(line).hint, "");
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<p>Title</p><input>')");
    assert!(page.refuse(line).hint.starts_with("a textbox here has no name"));
    page.evaluate("document.body.innerHTML = '<button>Save</button><button style=padding:9px></button>'");
    assert_eq!(page.refuse("ensure visible 'role=button label=Confirm' --within 0ms").hint, "");
}

#[test]
fn a_failure_in_a_scrolling_list_suggests_scrolling() {
    let mut page = Browser::open("/plain-div.html");
    page.evaluate(
        "document.body.innerHTML = `<nav>Menu</nav><ul style='height:50px;overflow:auto'>${'<li>Row'.repeat(9)}`",
    );
    assert!(page.refuse("ensure visible text=Last --within 0ms").hint.contains("`scroll down --until TARGET`"));
    assert_eq!(page.refuse("ensure visible 'role=navigation >> text=Last' --within 0ms").hint, "");
}

#[test]
fn a_modal_dialog_is_one_line_of_change() {
    for (clicks, sign) in [("click label=Delete", '+'), ("click label=Delete\nclick label=Yes", '-')] {
        let mut page = Browser::open("/plain-div.html");
        page.evaluate(
            "document.body.innerHTML = `${'<a href=#>Row</a> '.repeat(40)}<button onclick=ask.showModal()>Delete</button>
                <dialog id=ask><p>Are you sure?</p><button onclick=ask.close()>Yes</button></dialog>`",
        );
        page.run(clicks);
        page.refuse("ensure visible text=Deleted --within 0ms");
        let changed = page.0.finish().changed.unwrap();
        let [line] = &changed[..] else { panic!("{changed:#?}") };
        assert!(line.starts_with(sign) && line.ends_with("with \"Are you sure? Yes\""), "{line}");
    }
}

#[test]
fn twins_that_read_the_same_are_numbered() {
    let mut page = Browser::open("/plain-div.html");
    page.evaluate("document.body.innerHTML = '<input><input>'");
    assert_eq!(page.refuse("ensure visible role=textbox --within 0ms").nearest, ["textbox (nth 0)", "textbox (nth 1)"]);
}

#[test]
fn a_hint_drawn_over_a_field_is_not_some_value() {
    let mut page = Browser::open("/value-drawn-over-the-field.html");
    page.evaluate("document.getElementById('shown').textContent = 'Select one'");
    assert_eq!(page.refuse("ensure value role=combobox .+ --regex --within 0ms").code, Code::Unsupported);
}

#[test]
fn the_button_of_an_open_menu_does_not_stand_for_the_twin_under_it() {
    let mut page = Browser::open("/plain-div.html");
    page.evaluate(
        "document.body.innerHTML = `<button aria-expanded=true>Actions</button><div style='position:relative'>
            <button>Actions</button><div style='position:absolute;inset:0;background:#fff'>Remove</div></div>`",
    );
    assert_eq!(page.refuse("ensure count 'role=button label=Actions' 1 --within 0ms").code, Code::DialogOpen);
}

#[test]
fn a_page_error_is_a_warning_unless_the_config_says_otherwise() {
    let steps = ["click 'label=Throw'", "ensure log 'low on 3 eggs'"];
    let outcome = Browser::open("/kitchen.html").play(steps);
    assert_eq!(outcome.verdict, Verdict::Pass);
    assert!(outcome.warnings[0].starts_with("uncaught page error: TypeError"), "{:?}", outcome.warnings);
    let strict = Settings { page_errors_fail: true, ..Settings::default() };
    let outcome = Browser::open_with("/kitchen.html", None, &App::default(), Launch::default(), strict).play(steps);
    assert_eq!((outcome.verdict, outcome.error.unwrap().code), (Verdict::Fail, Code::PageError));
}

#[test]
fn an_open_request_is_named_unless_the_config_calls_it_background() {
    let steps = ["click 'label=Listen'", "ensure text 'role=status' Listening --within 1s"];
    let error = Browser::open("/kitchen.html").play(steps).error.unwrap();
    assert_eq!((error.code, error.message.as_str()), (Code::Unsettled, "the app still busy: POST /api/200?ms=60000"));
    let app = App { background: vec!["/api/*".into()], ..App::default() };
    let outcome = Browser::open_with("/kitchen.html", None, &app, Launch::default(), Settings::default()).play(steps);
    assert_eq!(outcome.verdict, Verdict::Pass);
}

#[test]
fn a_crash_fails_even_when_the_step_is_forgiven() {
    let mut page = Browser::open("/kitchen.html");
    page.run("ensure title Kitchen");
    let mark = page.0.mark();
    let crashed = page.attempt("goto chrome://crash").err().filter(|error| error.code == Code::AppCrashed);
    let error = crashed.unwrap_or_else(|| page.refuse("ensure title Gone --within 20s"));
    assert_eq!(error.code, Code::AppCrashed, "{error}");
    page.0.forgive(mark);
    assert_eq!(page.0.finish().verdict, Verdict::Fail);
}

#[test]
fn a_page_stuck_in_a_script_ends_at_the_deadline() {
    let mut page = Browser::open("/kitchen.html");
    page.run("eval 'void setTimeout(() => { for (;;); }, 300)'");
    page.0.set_deadline(Some(uiproof_core::Deadline::after(std::time::Duration::from_secs(2))));
    assert_eq!(page.refuse("ensure title Done").code, Code::DeadlineExceeded);
    assert_eq!(page.0.finish().verdict, Verdict::Inconclusive);
}

#[test]
fn ready_reports_every_element_at_once() {
    let mut page = Browser::open("/kitchen.html");
    page.run("ensure ready Kitchen Title 'role=heading' Keys 'label=Keys'");
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<div id=veil style=position:fixed;inset:0></div>')");
    let error = page.refuse("ensure ready Kitchen Title 'role=heading' Oven 'label=Oven' Order 'label=Order' Keys 'label=Keys' --within 0ms");
    let lines = [
        "3 of 4 elements not ready after 0ms",
        "Oven: label \"Oven\": no match",
        "Order: label \"Order\": 2 matches",
        "Keys: label \"Keys\": covered by div#veil",
    ];
    assert_eq!(error.message, lines.join("\n"));
    assert_eq!(page.0.finish().layers[&Layer::Structural], Verdict::Fail);
}

#[test]
fn a_tree_pattern_shows_what_is_missing_changed_and_moved() {
    let mut page = Browser::open("/kitchen.html");
    let mut compare =
        |pattern| page.0.run(&Command::Check(ensure(Condition::MatchesTree { root: None, pattern })), None).map(drop);
    let inline = |text: &str| TreeSource::Inline(text.into());
    compare(inline(
        "heading \"Kitchen\"\ntextbox /^Ke/ = \"a\"\nlist \"Menu\"\n  listitem\n    button \"Order\" [disabled]",
    ))
    .unwrap();
    let wrong = "list \"Menu\"\n  listitem \"Cake\"\n  listitem /Soup/\n  listitem /Salad/\n    button [enabled]\n  image \"Pie\"";
    let lines = [
        "another tree after 0ms",
        "  list \"Menu\"",
        "  > listitem \"Cake\" moved",
        "    listitem /Salad/",
        "    ~ button [enabled] → button \"Order\" [disabled]",
        "  - image \"Pie\"",
    ];
    assert_eq!(compare(inline(wrong)).unwrap_err().message, lines.join("\n"));
    assert_eq!(
        compare(inline("buton")).unwrap_err().message,
        "line 1 of the tree pattern: \"buton\" is not a role; did you mean `button`?"
    );
    assert_eq!(compare(inline("# nothing")).unwrap_err().code, Code::InvalidArgs);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("kitchen.tree");
    assert_eq!(compare(TreeSource::File(file.clone())).unwrap_err().code, Code::BaselineMissing);
    std::fs::write(&file, "\u{feff}# uiproof tree 1\r\nLIST \"menu\"  \r\n\tlistitem \"Cake\"\r\n").unwrap();
    compare(TreeSource::File(file.clone())).unwrap();
    compare(TreeSource::File(uiproof_tests_web::folder().join("pages/kitchen-v2.tree"))).unwrap();
    assert_eq!(compare(inline("# uiproof tree 2\nheading /^kitchen/")).unwrap_err().code, Code::CheckFailed);
    std::fs::write(&file, "# uiproof tree 3\nlist").unwrap();
    assert_eq!(compare(TreeSource::File(file)).unwrap_err().hint, "update uiproof");
}

#[test]
fn a_page_nested_too_deeply_is_marked_and_supports_no_absence() {
    let mut page = Browser::open("/kitchen.html");
    page.evaluate("{ let at = document.body; for (let i = 0; i < 1000; i++) at = at.appendChild(document.createElement('div')); at.innerHTML = '<p role=alert>Deep</p>'; }");
    page.run("ensure visible 'role=heading'");
    assert_eq!(page.refuse("ensure absent 'role=alert' --within 0ms").code, Code::PartialSnapshot);
}
