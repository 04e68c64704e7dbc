//! Remote browsers. The endpoint comes from the environment, so each test runs its sessions in a second process.

use std::time::Duration;

use uiproof_core::{Code, Deadline};
use uiproof_support::Process;
use uiproof_web::App;

use super::features;
use super::grid::{Grid, KEY, Offer};
use super::kit::{Browser, again_with, await_line, await_that, is_inner, patiently, refusal, run_again_with, served};

const URL: &str = "UIPROOF_WEBDRIVER_URL";

/// Runs `sessions` against a grid, and gives how many sessions that was asked for and how many were ended.
fn on_grid(offer: Offer, busy: usize, sessions: impl FnOnce()) -> Option<(usize, usize)> {
    if is_inner() {
        sessions();
        return None;
    }
    let grid = Grid::start(offer, busy);
    run_again_with(&grid.variables());
    Some(grid.sessions())
}

/// Plain WebDriver sees no requests, so these steps pass only over the WebSocket.
#[test]
#[ignore = "needs chromedriver and openssl; scripts/test runs it"]
fn bidi_works_over_tls_with_a_trusted_certificate() {
    if is_inner() && std::env::var("SSL_CERT_FILE").unwrap().is_empty() {
        let error = refusal("remote", &App::default(), &served(), patiently());
        return assert!(error.message.contains("certificate"), "{error:?}");
    } else if is_inner() {
        return features::requests_logs_and_errors("remote");
    }
    let grid = Grid::start(Offer::BidiOverTls, 0);
    for trusted in [("SSL_CERT_FILE", String::new()), grid.certificate()] {
        run_again_with(&[&grid.variables()[..], &[trusted]].concat());
    }
    assert_eq!(grid.sessions(), (1, 1));
}

/// Plays the gauntlet's runs of `cases` on the grid. `browser` is its name in docs/browsers.md.
pub fn gauntlet(browser: &str, cases: &[&str]) {
    let runs: Vec<_> = uiproof_tests_web::runs().into_iter().filter(|run| cases.contains(&run.case.as_str())).collect();
    assert!(runs.len() >= cases.len(), "{cases:?} are not all cases");
    std::thread::scope(|scope| {
        for run in &runs {
            scope.spawn(move || run.check(Some("remote"), browser, false).unwrap());
        }
    });
}

#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn gauntlet_with_bidi() {
    on_grid(Offer::Bidi, 0, || gauntlet("BiDi grid", &["other-origin-frame"]));
}

/// With no proxy of ours in between, this is also how a Tauri app and Safari are read.
#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn gauntlet_without_bidi() {
    on_grid(Offer::Classic, 0, || gauntlet("Classic grid", &["rollback", "shadow-closed"]));
}

#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn cookies_that_a_navigation_kept_back_are_asked_for_again() {
    // More often than the session has new documents.
    let offer = Offer::ClassicWithoutCookies("no such frame", 3);
    on_grid(offer, 0, || features::reports_a_session_cookie("remote"));
}

#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn a_page_is_not_read_while_its_cookies_cannot_be() {
    on_grid(Offer::ClassicWithoutCookies("unknown error", usize::MAX), 0, || {
        let opened = Browser::open_with("remote", &App::default(), &served(), Some("/kitchen.html"));
        let error = opened.and_then(|mut page| page.attempt("snapshot")).map(drop).unwrap_err();
        assert!(error.message.contains("no cookies now"), "{error:?}");
    });
}

#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn a_busy_grid_is_waited_for_and_a_panic_releases_the_session() {
    let counts = on_grid(Offer::Bidi, 2, || {
        let session = std::thread::spawn(|| {
            Browser::open("remote", "/kitchen.html").run("ensure title Kitchen");
        });
        session.join().unwrap();
        std::thread::spawn(|| Browser::open("remote", "/kitchen.html").run("eval null.boom")).join().unwrap_err();
    });
    assert!(counts.is_none_or(|counts| counts == (4, 2)), "{counts:?}");
}

#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn a_grid_that_stays_busy_runs_into_the_deadline() {
    on_grid(Offer::Bidi, usize::MAX, || {
        let error = refusal("remote", &App::default(), &served(), Deadline::after(Duration::from_secs(1)));
        assert_eq!(error.code, Code::DeviceUnavailable);
        assert!(error.message.starts_with("no remote browser came free in time"), "{error:?}");
    });
}

#[cfg(unix)]
#[test]
#[ignore = "needs chromedriver and curl; scripts/test runs it"]
fn a_killed_run_releases_its_session() {
    if is_inner() {
        let _session = Browser::open("remote", "/kitchen.html");
        println!("the session is open");
        await_that("it was killed", || false);
    }
    let grid = Grid::start(Offer::Bidi, 0);
    let mut run = Process::spawn_collecting(again_with(&grid.variables())).unwrap();
    await_line(&mut run, "the session is open");
    assert_eq!(grid.sessions(), (1, 0));
    run.kill();
    await_that("the session was ended", || grid.sessions() == (1, 1));
}

#[test]
#[ignore = "needs chromedriver; scripts/test runs it"]
fn a_bad_endpoint_is_named_without_its_credentials() {
    if is_inner() {
        let error = refusal("remote", &App::default(), &served(), patiently());
        let told = format!("{error:?}");
        assert!(told.contains(&std::env::var("EXPECTED").unwrap()) && !told.contains(KEY), "{told}");
        return;
    }
    let grid = Grid::start(Offer::Bidi, 0);
    let [(_, url), (capabilities, _)] = grid.variables();
    let closed = format!("http://ann:{KEY}@127.0.0.1:{}", uiproof_support::free_port().unwrap());
    for (url, wanted, expected) in [
        (String::new(), String::new(), "UIPROOF_WEBDRIVER_URL is not set"),
        (closed, String::new(), "cannot reach the WebDriver server"),
        (url.replace("ann", "bob"), String::new(), "HTTP 401"),
        (url.clone(), format!("{{accessKey: {KEY}}}"), "is not a JSON object"),
        (url.clone(), "\u{feff}{\"browserName\": \"lynx\"}\r\n".into(), "session not created"),
    ] {
        run_again_with(&[(URL, url), (capabilities, wanted), ("EXPECTED", expected.into())]);
    }
}

mod thorough {
    use super::*;

    #[test]
    #[ignore = "needs chromedriver; scripts/thorough runs it"]
    fn bidi_is_used_where_it_is_offered() {
        let counts = on_grid(Offer::Bidi, 0, || {
            features::input("remote");
            features::tabs_and_history("remote");
            features::requests_logs_and_errors("remote");
            features::stubs_answer_other_origins("remote");
        });
        assert!(counts.is_none_or(|counts| counts == (4, 4)), "{counts:?}");
    }

    #[test]
    #[ignore = "needs chromedriver; scripts/thorough runs it"]
    fn classic_webdriver_is_enough() {
        let counts = on_grid(Offer::Classic, 0, || {
            features::input("remote");
            features::tabs_and_history("remote");
            features::what_cannot_be_observed_is_inconclusive("remote");
        });
        assert!(counts.is_none_or(|counts| counts == (6, 3)), "{counts:?}");
    }
}
