//! What a failure of `visible` or `absent` says, and what asking the pixels leaves behind.

use uiproof_core::{Code, Command, Filter, Locator, Output, Read, Role, view};

use crate::kit::Browser;

#[test]
fn a_failure_names_what_hides_the_text() {
    let mut browser = Browser::open("/css-mask.html?broken");
    let error = browser.refuse("ensure visible 'text=\"Order placed\"' --within 200ms");
    assert!(error.message.contains("not legible on the screen (mask-image on <p>)"), "{error}");
    let Ok(Output::Elements { found, .. }) = browser.attempt("find 'text=\"Order placed\"'") else { panic!() };
    assert_eq!(found, [0; 0]);
}

#[test]
fn a_virtual_grid_says_how_much_of_it_is_drawn() {
    let mut browser = Browser::open("/gone-beside-a-virtual-grid.html");
    let shown = view::snapshot(&browser.snapshot(), &view::Options::all(0)).text;
    assert!(shown.contains("grid \"Orders\" [2 of 2,000 rows]"), "{shown}");
    for claim in ["absent text=Blocked", "count role=row 2", "count role=row 2000"] {
        let error = browser.refuse(&format!("ensure {claim} --within 200ms"));
        assert_eq!(error.code, Code::NotRuledOut, "{claim}");
        assert!(error.message.contains("only 2 of 2,000 rows of the grid \"Orders\" are drawn"), "{error}");
    }
    assert_eq!(browser.refuse("ensure count role=row 1 --within 200ms").code, Code::CheckFailed);
}

#[test]
fn pictures_leave_the_page_as_it_was() {
    let mut browser = Browser::open("/css-mask.html");
    browser.evaluate(
        "out.style.cssText = 'margin-top: 3000px; filter: sepia(1)'; window.mutations = 0;
        new MutationObserver(records => mutations += records.length)
            .observe(document, { subtree: true, childList: true, attributes: true, characterData: true }); 0",
    );
    browser.run("ensure visible 'text=\"Order placed\"'");
    let traces = "[scrollY, mutations, CSS.highlights.size, document.adoptedStyleSheets.length, document.getAnimations().length]";
    assert_eq!(browser.evaluate(traces), serde_json::json!([0, 0, 0, 0, 0]));
}

#[test]
fn the_entries_of_a_closed_list_do_not_disturb_an_action_under_a_watch() {
    let mut browser = Browser::open("/option-in-a-closed-select.html?broken");
    browser.run("never visible text=Legacy\nselect role=combobox Team\nensure value role=combobox Team");
}

#[test]
fn a_count_is_inconclusive_past_the_elements_that_are_scrolled_to() {
    let mut browser = Browser::open("/css-mask.html");
    // Each row has a paint of its own, so none can stand for another.
    let rows = |count: usize| {
        format!(
            "out.innerHTML = '<ul>' + Array.from({{ length: {count} }}, (_, at) =>
                `<li style='filter: sepia(${{at / 1000}})'>Row</li>`).join('') + '</ul>'; 0"
        )
    };
    browser.evaluate(&rows(100));
    browser.run("ensure count role=listitem 100 --within 60s");
    browser.evaluate(&rows(300));
    assert_eq!(browser.refuse("ensure count role=listitem 300 --within 60s").code, Code::LimitExceeded);
    browser.run("ensure visible role=list --within 60s");
}

#[test]
fn a_far_row_that_is_too_small_to_read_is_not_counted() {
    let mut browser = Browser::open("/count-in-a-feed.html?tiny");
    let rows = Command::Read(Read::Count(Locator::from(Filter::Role(Role::ListItem))));
    let Ok(Output::Elements { found, .. }) = browser.0.run(&rows, None) else { panic!() };
    assert_eq!(found.len(), 79);
    browser.run("ensure count role=listitem 79 --within 200ms");
}
