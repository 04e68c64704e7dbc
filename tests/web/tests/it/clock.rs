//! `advance_clock`, and what the look-ahead says of a check that it has seen undone.

use uiproof_core::{Check, Clause, Code, Condition, Verdict};

use crate::kit::Browser;

#[test]
fn advancing_runs_the_timers_that_fall_due_and_no_others() {
    let mut page = Browser::open("/clock.html");
    page.run(
        "advance-clock 870s
        ensure absent 'role=alert'
        ensure text 'id=polls' 14
        advance-clock 30s
        ensure visible 'role=alert'
        click 'label=Fade'
        ensure visible 'text=\"Faded in\"'",
    );
    assert_eq!(page.0.finish().verdict, Verdict::Pass);
}

#[test]
fn never_watches_while_the_clock_advances() {
    let outcome = Browser::open("/clock.html").play(["never visible 'role=alert'", "advance-clock 1h"]);
    assert_eq!(outcome.error.unwrap().code, Code::NeverViolated);
}

#[test]
fn time_passes_over_a_request_that_was_already_open() {
    let mut page = Browser::open("/clock.html");
    page.run("click 'label=Slow'\nadvance-clock 40s\nexpect text 'role=status' TimeoutError");
}

#[test]
fn later_documents_have_the_advanced_date() {
    let mut page = Browser::open("/clock.html");
    let date = |page: &mut Browser| page.evaluate("new Date().getTime()").as_f64().unwrap();
    let before = date(&mut page);
    page.run("advance-clock 10m\nreload");
    assert!((600_000.0..900_000.0).contains(&(date(&mut page) - before)));
    page.run("set-clock 1700000000000\nadvance-clock 90s");
    assert_eq!(date(&mut page), 1_700_000_090_000.0);
    page.run("reload");
    assert_eq!(date(&mut page), 1_700_000_090_000.0);
}

#[test]
fn an_undone_check_names_the_timer_and_the_request() {
    let outcome = Browser::open("/clock.html").play(["click 'label=Save'", "ensure text 'role=status' Saved"]);
    let found = r#""Not saved", after a 20000 ms timer and POST /api/500?ms=5 (failed)"#;
    assert_eq!((outcome.verdict, &*outcome.error.unwrap().message), (Verdict::Fail, found));
}

#[test]
fn nothing_more_is_skipped_after_advancing() {
    let lines = ["click 'label=Save'", "advance-clock 2s", "ensure text 'role=status' Saved"];
    assert_eq!(Browser::open("/clock.html").play(lines).verdict, Verdict::Pass);
}

#[test]
fn a_closure_that_said_no_is_not_trusted_past_a_later_write() {
    let not_stored = Condition::Not(Box::new(Condition::Holds("it is stored".into())));
    let check = Check { clause: Clause::Ensure, condition: not_stored, within: None };
    for (lines, code) in [
        ("click label=Store", Some(Code::Unsettled)),
        ("click label=Store\nadvance-clock 21s", None),
        ("click label=Fade", None),
    ] {
        let mut page = Browser::open("/clock.html");
        page.run(lines);
        page.0.holds(&check, None, &mut || false).unwrap();
        assert_eq!(page.0.finish().error.map(|error| error.code), code, "{lines}");
    }
}
